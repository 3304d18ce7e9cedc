"""How well `familiarity` tells unknown kinds from known ones, and how often it cries wolf.

Run `python benchmarks/unknown_kinds.py DATA_FOLDER [PART ...]`. real_data.py names the files.
"""

import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import spearmanr
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold

import real_data
from best_model import CACHE, Rows, few_of_each, run_parts
from spherekernels import SphereSVC, load_model, read_dataset
from spherekernels.base.arrays import Array, Matrix
from spherekernels.study.saved_model import SavedModel


def areas(is_known: Array, familiarity: Array, top: Array) -> dict[str, float]:
    return {
        "familiarity's AUC": roc_auc_score(is_known, familiarity),
        "top probability's AUC": roc_auc_score(is_known, top),
        "known rows flagged": np.mean(familiarity[is_known] <= 0.05),
    }


def shown(name: str, found: Any) -> dict[str, str]:
    return {"data": name} | {key: f"{value:.3f}" for key, value in dict(found).items()}


def intents(folder: Path) -> Rows:
    """Banking77: 60 rows of each of 30 intents, and the test sentences of all. Means of 3 draws."""
    parts = ("train", "test")
    (X, y), (new, truth) = (real_data.banking(folder, part, CACHE) for part in parts)
    texts = [pd.read_csv(real_data.located(folder, f"banking77-{part}")).text for part in parts]
    words = CountVectorizer().fit(pd.concat(texts))
    forms = {"embeddings": (X, new), "words": list(map(words.transform, texts))}
    for name, (X, new) in forms.items():
        found = []
        for rng in map(np.random.default_rng, range(3)):
            known, order = rng.permutation(np.unique(y))[:30], rng.permutation(len(y))
            train = order[few_of_each(y[order], known, 60)]
            model = SphereSVC().fit(X[train], y[train])
            top = model.predict_proba(new).max(axis=1)
            found.append(areas(np.isin(truth, known), model.familiarity(new), top))
        yield shown(name, pd.DataFrame(found).mean())


def flagged_at_home(X: Matrix, y: Array) -> float:
    splits = StratifiedKFold(10, shuffle=True, random_state=0).split(X, y)
    found = [SphereSVC().fit(X[train], y[train]).familiarity(X[test]) for train, test in splits]
    return float(np.mean(np.concatenate(found) <= 0.05))


def cell_lines(folder: Path) -> Rows:
    """A model of three cell lines, on another plate with those and two more, as `predict` does."""
    (counts, labels), (new, truth) = (
        [real_data.located(folder, f"{plate}.{part}") for part in ("count", "metadata")]
        for plate in ("sc_celseq2", "sc_celseq2_5cl_p1")
    )
    data = read_dataset(counts, "cell_line_demuxlet", labels)
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "model.npz")
        SavedModel(SphereSVC().fit(data.X, data.y), data.columns, data.recipe).save(path)
        options: dict[str, Any] = {"label": "cell_line_demuxlet", "labels": truth}
        table = load_model(path).predict(new, allow_mismatch=True, **options)
    is_known, depth = (
        table.label.isin(data.y).to_numpy(),
        read_dataset(new, "cell_line_demuxlet", truth).X.sum(axis=1),
    )
    found = areas(is_known, table.familiarity, table.filter(like="probability_").max(axis=1))
    found["Spearman with depth"] = spearmanr(table.familiarity[is_known], depth[is_known]).statistic
    found["flagged on the first plate"] = flagged_at_home(data.X, np.asarray(data.y))
    yield shown("cell lines", found)


def same_source(folder: Path) -> Rows:
    """The share of held-out rows with a familiarity of 0.05 or less, over 10 folds."""
    tasks = [real_data.microbiome(folder, task) for task in real_data.MICROBIOMES]
    rates, sizes = [flagged_at_home(*task) for task in tasks], [len(y) for _, y in tasks]
    found = {"flagged": np.average(rates, weights=sizes), "least": min(rates), "most": max(rates)}
    yield shown("seven microbiome tasks", found)


if __name__ == "__main__":
    run_parts(__doc__, intents, cell_lines, same_source)
