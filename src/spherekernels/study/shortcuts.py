"""Ways in which the class can be read off the data without any real pattern.

One column may encode the class, or one class may simply have been sequenced deeper. Each is tested
by a small decision tree on that one number, on the study's own folds.
"""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.feature_selection import f_classif, f_regression, r_regression
from sklearn.tree import DecisionTreeClassifier

from spherekernels.base.arrays import Array, Matrix, dense
from spherekernels.maps.depth import at_equal_depth, uneven_depths
from spherekernels.maps.views import View
from spherekernels.study.methods import HeldOut, Method, Task, predictions_table
from spherekernels.validation.facts import Facts
from spherekernels.validation.intervals import ALPHA
from spherekernels.validation.plan import Plan
from spherekernels.validation.rules import ends, main_score
from spherekernels.validation.scores import pooled_score
from spherekernels.validation.targets import Classes, Numbers, Target

ONE_COLUMN, ROW_TOTAL = "one column", "row total"
COLUMNS = "check column score score_low score_high chance significant"
_SHORTLIST = 10  # columns


def _of_classes(
    X: Matrix, columns: Array, target: Target, facts: Facts, plan: Plan
) -> Iterator[dict[str, Any]]:
    """Yield the held-out balanced accuracy of the most telling column, and of the rows' totals.

    `significant` is a rank test that allows for the number of columns: among thousands, one will
    split a dozen rows by luck.
    """
    y, splits = target.y, plan.once.splits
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
    if (totals := uneven_depths(X)) is not None:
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
    if (totals := uneven_depths(X)) is not None:
        yield {"check": ROW_TOTAL, **judged(np.log(totals)[:, None])[1]}


_CHECKS: dict[type[Target], Callable[..., Iterator[dict[str, Any]]]] = {
    Classes: _of_classes,
    Numbers: _of_numbers,
}


def shortcuts(X: Matrix, columns: Array, target: Target, facts: Facts, plan: Plan) -> pd.DataFrame:
    """Return how well the most telling column, and the rows' depth, predict the target alone."""
    found = _CHECKS[type(target)](X, columns, target, facts, plan)
    return pd.DataFrame(found, columns=COLUMNS.split())


def follows_depth(found: pd.DataFrame, best: float) -> pd.DataFrame:
    """Return the row of the depth, if it alone gets half as far above chance as the best score."""
    rows = found[found.check == ROW_TOTAL]
    gain = rows.score - rows.chance
    return rows[rows.significant.astype(bool) & (gain > 0) & (gain >= (best - rows.chance) / 2)]


def score_at_equal_depth(task: Task, method: Method, predictions: pd.DataFrame) -> pd.DataFrame:
    """Return the method's score on rarefied rows, where depth could explain its `predictions`."""
    X, metric = task.view.rows, task.target.even_metric
    found = shortcuts(X, np.arange(X.shape[1]), task.target, task.facts, task.plan)
    if follows_depth(found, pooled_score(predictions, metric)).empty:
        return pd.DataFrame()
    if (rarefied := at_equal_depth(X, task.seed_for("depth"))) is None:
        return pd.DataFrame()
    once = task.plan.once
    outcome = method.cross_validate(
        replace(task, view=View("none", rarefied[0], X.shape[1]), plan=once)
    )
    assert outcome is not None
    again = predictions_table(task.target, task.facts, outcome.folds)
    return pd.DataFrame([{"depth": rarefied[1], **main_score(again, task.metric, once.rule)}])


def _shortlist(X: Matrix, y: Array) -> Array:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # a constant column, or a perfect one, divides by zero
        ratio = f_classif(X.astype(np.float64, copy=False), y)[0]
    # Rounding can leave a perfect column's variance within the classes just below zero.
    return np.argsort(-np.nan_to_num(np.abs(ratio)), kind="stable")[:_SHORTLIST]
