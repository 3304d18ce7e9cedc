"""The features that differ between the classes one by one, and how far a few of them get."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse, stats
from sklearn.linear_model import RidgeClassifierCV, RidgeCV
from sklearn.preprocessing import StandardScaler, normalize

from spherekernels.base.arrays import Array, Matrix, dense
from spherekernels.base.sampling import sample_rows
from spherekernels.maps.compositions import deep_least_value
from spherekernels.maps.kinds import kind_of
from spherekernels.study.baselines import class_weights, said_by
from spherekernels.study.methods import HeldOut, Task
from spherekernels.validation.association import associate, truth_vectors
from spherekernels.validation.plan import SEARCH_SAMPLE
from spherekernels.validation.rules import ends

COLUMNS = (
    "column label effect log2_fold_change prevalence prevalence_rest p fdr cohorts agreeing cluster"
)
FALSE_DISCOVERIES = 0.05
PANEL_SIZES = (1, 2, 5, 10, 20, 50, 100)
_FEWEST_ROWS = 5  # in which a feature is not zero, or it is not tested
_MOST_ROWS = 20_000
_PENALTIES = np.geomspace(1, 1e4, 9)


def markers(task: Task, columns: Array, strata: Array, cohorts: Array | None) -> pd.DataFrame:
    """Return each feature's test against each class, within `strata`, the plainest first.

    `effect` is the ROC AUC, or the rank correlation with a number. Each of the `cohorts` gets a
    column of its own effect, and `agreeing` counts those on the same side.
    """
    rows = sample_rows(len(strata), _MOST_ROWS, task.seed, strata)
    X, logs = _values(task.view.rows[rows])
    tested = np.flatnonzero((X != 0).sum(axis=0) >= _FEWEST_ROWS)
    X, given, strata = X[:, tested], task.target.given[rows], strata[rows]
    truth, groups = truth_vectors(given), None if task.groups is None else task.groups[rows]
    if not len(tested) or not (found := associate(X, truth, strata, groups)).z.any():
        return pd.DataFrame(columns=COLUMNS.split())
    is_class, p, present = truth.shape[1] > 1, found.p, (X != 0).astype(float)
    middle, by_column = 0.5 * is_class, {"effect": found.effect, "p": p}
    # Two classes have one test between them.
    tests = p[:1] if len(p) == 2 else p
    by_column["fdr"] = stats.false_discovery_control(tests.ravel()).reshape(tests.shape)
    sides = truth if is_class else np.ones((len(rows), 1))
    by_column["prevalence"] = (sides / sides.sum(axis=0)).T @ present
    if is_class:
        by_column["prevalence_rest"] = ((1 - sides) / (1 - sides).sum(axis=0)).T @ present
    if logs is not None:
        steps = pd.DataFrame(truth if is_class else stats.zscore(given))
        steps = (steps - steps.groupby(strata).transform("mean")).to_numpy()
        slopes = steps / np.maximum(np.sum(steps**2, axis=0), 1e-300)
        by_column["log2_fold_change"] = slopes.T @ logs[:, tested]
    if cohorts is not None:
        own = {
            f"effect_{name}": associate(X[at], truth[at], strata[at]).effect
            for name, at in pd.Series(rows).groupby(cohorts[rows]).indices.items()
        }
        each = np.array(list(own.values())) - middle
        by_column |= own | {"cohorts": np.sum(~np.isnan(each), axis=0)}
        by_column["agreeing"] = np.sum(each * (found.effect - middle) > 1e-12, axis=0)
    table = pd.DataFrame({k: np.broadcast_to(v, p.shape).ravel() for k, v in by_column.items()})
    table["column"] = np.tile(columns[tested], len(p))
    table["label"] = np.repeat(np.unique(given), len(tested)) if is_class else ""
    table["size"] = -np.abs(found.z).round(9).ravel()
    table = table.sort_values(["p", "size", "effect"], ascending=[True, True, False])
    return table.drop(columns="size")


def panel_scores(task: Task, strata: Array) -> Iterator[dict[str, Any]]:
    """Yield the held-out score of a linear rule on the top markers, which each split finds anew."""
    X, logs = _values(task.view.rows)
    target, values = task.target, X if logs is None else logs
    sizes = [size for size in PANEL_SIZES if size < X.shape[1]]
    parts: dict[int, list[HeldOut]] = {size: [] for size in sizes}
    learner = RidgeCV(_PENALTIES)
    if len(target.names):
        learner = RidgeClassifierCV(_PENALTIES, class_weight=class_weights(task))
    for split in task.plan.once.splits:
        train = split.train[sample_rows(len(split.train), SEARCH_SAMPLE, task.seed)]
        z = np.abs(associate(X[train], truth_vectors(target.y[train]), strata[train]).z)
        # The classes take turns, so that each gets its best markers.
        order = np.lexsort((-z.max(axis=0), stats.rankdata(-z, axis=1).min(axis=0)))
        known, new = (dense(values[at][:, order[: sizes[-1]]]) for at in (train, split.test))
        scaler = StandardScaler().fit(known)
        known, new = scaler.transform(known), scaler.transform(new)
        for size in sizes:
            learner.fit(known[:, :size], target.y[train])
            parts[size].append(HeldOut(split, *said_by(learner, new[:, :size], target)))
    for size in sizes:
        predictions = task.predictions(parts[size])
        yield {"features": size, **ends("score", task.plan.rule.score(predictions, task.metric))}


def _values(X: Matrix) -> tuple[sparse.csr_array, sparse.csr_array | None]:
    """Return the values to rank, which for counts are shares, and their log₂(1 + p/m) if any."""
    values = sparse.csr_array(X, dtype=np.float64)
    if kind_of(X) not in ("compositions", "documents"):
        return values, None
    logs = (values := sparse.csr_array(normalize(values, "l1"))).copy()
    logs.data = np.log2(1 + logs.data / (deep_least_value(values) / 2))
    return values, logs
