"""Ways in which the class can be read off the data without any real pattern.

One column may encode the class, or one class may simply have been sequenced deeper. Each is tested
by a small decision tree on that one number, on the study's own folds.
"""

import warnings
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from scipy import sparse, stats
from sklearn.feature_selection import f_classif, f_regression, r_regression
from sklearn.tree import DecisionTreeClassifier

from spherekernels.base.arrays import Array, Matrix, dense
from spherekernels.study.methods import HeldOut, predictions_table
from spherekernels.study.scored import ends
from spherekernels.validation.facts import Facts
from spherekernels.validation.intervals import ALPHA
from spherekernels.validation.plan import Plan
from spherekernels.validation.targets import Classes, Numbers, Target

ONE_COLUMN, ROW_TOTAL = "one column", "row total"
_SHORTLIST = 10  # columns
_SPARSE_ENOUGH = 0.1  # the share of zeros from which fractions pass for estimated counts


def _of_classes(
    X: Matrix, columns: Array, target: Target, facts: Facts, plan: Plan
) -> Iterator[dict[str, Any]]:
    """Yield the held-out balanced accuracy of the most telling column, and of the rows' totals.

    `significant` is a rank test that allows for the number of columns: among thousands, one will
    split a dozen rows by luck.
    """
    y, splits = target.y, [split for split in plan.splits if split.repeat == 0]
    tree = DecisionTreeClassifier(
        max_leaf_nodes=len(target.names), class_weight="balanced", random_state=0
    )

    def judged(values: Array, tries: int) -> dict[str, Any]:
        x = (values - values.min())[:, None] / np.ptp(values)  # a tree computes in float32
        parts = [HeldOut(s, tree.fit(x[s.train], y[s.train]).predict(x[s.test])) for s in splits]
        found = plan.rule.score(predictions_table(target, facts, parts), target.even_metric)
        is_real = stats.kruskal(*(values[y == k] for k in np.unique(y))).pvalue * tries < ALPHA
        return ends("score", found) | {"chance": 1 / len(target.names), "significant": is_real}

    candidates = [
        {"check": ONE_COLUMN, "column": columns[j], **judged(values, X.shape[1])}
        for j in _shortlist(X, y)
        if np.ptp(values := dense(X[:, [j]]).ravel()) > 0
    ]
    yield from sorted(candidates, key=lambda row: -row["score"])[:1]
    if (totals := _uneven_totals(X)) is not None:
        yield {"check": ROW_TOTAL, **judged(totals, 1)}


def _of_numbers(
    X: Matrix, columns: Array, target: Target, facts: Facts, plan: Plan
) -> Iterator[dict[str, Any]]:
    """Yield the R² of a straight line through the most telling column, and the totals' logs."""

    def judged(values: Matrix) -> tuple[int, dict[str, Any]]:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # a constant column divides by zero
            squares, p = r_regression(values, target.y) ** 2, f_regression(values, target.y)[1]
        best = int(squares.argmax())
        is_real = bool(squares[best] >= 1 or p[best] * len(p) < ALPHA)
        return best, {"score": min(1.0, squares[best]), "chance": 0.0, "significant": is_real}

    best, found = judged(X.astype(np.float64, copy=False))
    yield {"check": ONE_COLUMN, "column": columns[best], **found}
    if (totals := _uneven_totals(X)) is not None:
        yield {"check": ROW_TOTAL, **judged(np.log(totals)[:, None])[1]}


SHORTCUTS: dict[type[Target], Callable[..., Iterator[dict[str, Any]]]] = {
    Classes: _of_classes,
    Numbers: _of_numbers,
}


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
