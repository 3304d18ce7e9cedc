"""Ways in which the class can be read off the data without any real pattern.

One column may encode the class, or one class may simply have been sequenced deeper. Each is tested
by a small decision tree on that one number, on the study's own folds.
"""

import warnings
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse, stats
from sklearn.feature_selection import f_classif, f_regression, r_regression
from sklearn.tree import DecisionTreeClassifier

from spherekernels.base.arrays import Array, Matrix, dense
from spherekernels.study.scores import score_interval
from spherekernels.validation.folds import OuterFold, nested_plan
from spherekernels.validation.intervals import ALPHA

ONE_COLUMN, ROW_TOTAL = "one column", "row total"
_METRIC = "balanced_accuracy"
_SHORTLIST = 10  # columns
_SPARSE_ENOUGH = 0.1  # the share of zeros from which fractions pass for estimated counts


def shortcuts(
    X: Matrix, y: Array, columns: Array, assignment: Array, groups: Array | None
) -> Iterator[dict[str, Any]]:
    """Yield the held-out balanced accuracy of the most telling column, and of the rows' totals.

    `significant` is a rank test that allows for the number of columns: among thousands, one will
    split a dozen rows by luck.
    """
    folds = nested_plan(assignment[:1]).outer

    def judged(values: Array, tries: int) -> dict[str, Any]:
        found = score_interval(_held_out(values, y, folds, groups), _METRIC)
        p = stats.kruskal(*(values[y == label] for label in np.unique(y))).pvalue
        return {
            "score": found.estimate,
            "score_low": found.low,
            "score_high": found.high,
            "chance": 1 / (y.max() + 1),
            "significant": bool(p * tries < ALPHA),
        }

    candidates = [
        {"check": ONE_COLUMN, "column": columns[j], **judged(values, X.shape[1])}
        for j in _shortlist(X, y)
        if np.ptp(values := dense(X[:, [j]]).ravel()) > 0
    ]
    yield from sorted(candidates, key=lambda row: -row["score"])[:1]
    if (totals := _uneven_totals(X)) is not None:
        yield {"check": ROW_TOTAL, **judged(totals, 1)}


def number_shortcuts(X: Matrix, y: Array, columns: Array) -> Iterator[dict[str, Any]]:
    """Yield the R² of a straight line through the most telling column, and the totals' logs."""

    def judged(values: Matrix) -> tuple[int, dict[str, Any]]:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # a constant column divides by zero
            squares, p = r_regression(values, y) ** 2, f_regression(values, y)[1]
        best = int(squares.argmax())
        is_real = bool(squares[best] >= 1 or p[best] * len(p) < ALPHA)
        return best, {"score": min(1.0, squares[best]), "chance": 0.0, "significant": is_real}

    best, found = judged(X.astype(np.float64, copy=False))
    yield {"check": ONE_COLUMN, "column": columns[best], **found}
    if (totals := _uneven_totals(X)) is not None:
        yield {"check": ROW_TOTAL, **judged(np.log(totals)[:, None])[1]}


def _shortlist(X: Matrix, y: Array) -> Array:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # a constant column, or a perfect one, divides by zero
        ratio = f_classif(X.astype(np.float64, copy=False), y)[0]
    # Rounding can leave a perfect column's variance within the classes just below zero.
    return np.argsort(-np.nan_to_num(np.abs(ratio)), kind="stable")[:_SHORTLIST]


def _uneven_totals(X: Matrix) -> Array | None:
    """Return the rows' totals, if the rows are counts and their totals differ."""
    values = X.data if sparse.issparse(X) else X
    zeros = 1 - np.count_nonzero(values) / (X.shape[0] * X.shape[1])
    are_counts = values.min() >= 0 and (zeros >= _SPARSE_ENOUGH or not (values % 1).any())
    totals = np.asarray(X.sum(axis=1), dtype=float).ravel()
    return totals if are_counts and np.ptp(totals) > 0.01 * totals.max() else None


def _held_out(
    values: Array, y: Array, folds: list[OuterFold], groups: Array | None
) -> pd.DataFrame:
    scaled = (values - values.min())[:, None] / np.ptp(values)  # a tree computes in float32
    tree = DecisionTreeClassifier(
        max_leaf_nodes=int(y.max()) + 1, class_weight="balanced", random_state=0
    )
    return pd.concat(
        pd.DataFrame(
            {
                "repeat": 0,
                "fold": fold.fold,
                "label": y[fold.test],
                "predicted": tree.fit(scaled[fold.train], y[fold.train]).predict(scaled[fold.test]),
                "group": None if groups is None else groups[fold.test],
            }
        )
        for fold in folds
    )
