"""From a table of taxa to a paper's figure: how well the classes can be told apart, and by what.

Usage: python microbiome.py COUNTS LABELS COLUMN FIGURE.pdf
"""

import sys

from matplotlib.figure import Figure
from sklearn.model_selection import train_test_split

from spherekernels import SphereSVC, compare, read_dataset

counts, labels, column, out = sys.argv[1:]

# The reader finds out whether samples are in rows or columns, and matches the labels by id.
data = read_dataset(counts, label=column, labels=labels, min_rows=3)
print(*data.notes, sep="\n")

# All methods meet the same held-out folds, so their differences can be tested.
methods = {"sphere model": "auto", "random forest": "forest", "logistic": "logistic"}
result = compare(data.X, data.y, methods, repeats=1)
print(result.contrasts[["rival", "difference", "low", "high", "verdict"]].round(3).to_string())

# Influence is measured on rows that the model has not seen.
X, X_new, y, _ = train_test_split(data.X, data.y, stratify=data.y, random_state=0)
influence = SphereSVC().fit(X, y).influence(X_new)
influence["taxon"] = [name.rstrip(";").split(";")[-1] for name in data.columns]
top = influence.nlargest(10, "influence").reset_index()

figure = Figure(figsize=(7, 2.6), layout="constrained")
left, right = figure.subplots(1, 2)
scores = result.scores.set_index("method")[["accuracy", "accuracy_low", "accuracy_high"]] * 100
left.hlines(scores.index, scores.accuracy_low, scores.accuracy_high, color="black")
left.plot(scores.accuracy, scores.index, "ko")
left.axvline(100 * result.scores.chance.iloc[0], color="grey", linestyle="--", label="a guess")
left.set(xlabel="held-out accuracy (%), with 95% interval", ylim=(len(scores) - 0.5, -0.5))
for name, rows in top.groupby("toward"):
    right.barh(rows.index, 100 * rows.influence, label=f"toward {name}")
right.set_yticks(top.index, top.taxon, fontsize=6, parse_math=False)
right.set(xlabel="influence (%)", ylim=(len(top) - 0.5, -0.5))
figure.legend(loc="outside upper right", ncols=3, frameon=False, fontsize=8)
figure.savefig(out, dpi=300)
print("The most influential taxon:", top.taxon[0])
