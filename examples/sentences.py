"""Classify sentence embeddings, and say "unsure" where the model should not be trusted.

Usage: python sentences.py TABLE COLUMN

TABLE has a column with each sentence's vector, from any encoder, and the class in COLUMN.
"""

import sys

import numpy as np
import pandas as pd
from sklearn.model_selection import train_test_split

from spherekernels import SphereSVC, read_dataset

data = read_dataset(sys.argv[1], label=sys.argv[2])
X, X_new, y, y_new = train_test_split(data.X, data.y, stratify=data.y, random_state=0)

# Real users ask things that no class covers. To play that, train on two thirds of the classes.
classes = np.unique(y)
known = np.delete(classes, slice(None, None, 3))
model = SphereSVC().fit(X[np.isin(y, known)], y[np.isin(y, known)])

# There are two reasons for doubt: a row lies between classes, or far from all of them.
is_torn = model.predict_proba(X_new).max(axis=1) < 0.8
is_strange = model.familiarity(X_new) < 0.05
answers = np.where(is_torn | is_strange, "unsure", model.predict(X_new))

outcome = np.select([answers == "unsure", answers == y_new], ["unsure", "right"], "wrong")
kind = np.where(np.isin(y_new, known), "known class", "new class")
table = pd.crosstab(kind, outcome, normalize="index", rownames=["rows of a"], colnames=["%"])
print((100 * table.reindex(columns=["right", "unsure", "wrong"], fill_value=0)).round().astype(int))
