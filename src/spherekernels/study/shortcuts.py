"""Ways in which the class can be read off the data without any real pattern.

One column may encode the class, or one class may simply have been sequenced deeper. Each is tested
by a small decision tree on that one number, on the study's own folds.
"""

import warnings
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.feature_selection import f_classif, f_regression
from sklearn.tree import DecisionTreeClassifier

from spherekernels.base.arrays import Array, Matrix, dense
from spherekernels.maps.depth import at_equal_depth, uneven_depths
from spherekernels.maps.views import View
from spherekernels.study.methods import HeldOut, Method, Task
from spherekernels.validation.intervals import ALPHA
from spherekernels.validation.rules import ends, main_score
from spherekernels.validation.scores import pooled_score
from spherekernels.validation.targets import Target

ONE_COLUMN, ROW_TOTAL = "one column", "row total"
COLUMNS = "check column score score_low score_high chance significant"
_SHORTLIST = 10  # columns


def shortcuts(task: Task, columns: Array) -> pd.DataFrame:
    """Return how well the most telling column, and the rows' depth, predict the target alone.

    `significant` allows for the number of columns: among thousands, one will split a dozen rows by
    luck.
    """
    X = task.view.rows.astype(np.float64, copy=False)
    candidates = [
        {"check": ONE_COLUMN, "column": columns[j], **_judged(task, values, X.shape[1])}
        for j in _shortlist(X, task.target)
        if np.ptp(values := dense(X[:, [j]]).ravel()) > 0
    ]
    best = sorted(candidates, key=lambda row: -row["score"])[:1]
    return pd.DataFrame([*best, *_depth_check(task)], columns=COLUMNS.split())


def _depth_check(task: Task) -> Iterator[dict[str, Any]]:
    if (totals := uneven_depths(task.view.rows)) is not None:
        values = totals if len(task.target.names) else np.log(totals)
        yield {"check": ROW_TOTAL, **_judged(task, values, 1)}


def _judged(task: Task, values: Array, tries: int) -> dict[str, Any]:
    """Return a small tree's held-out balanced accuracy, or for a number a straight line's R²."""
    y, classes = task.target.y, len(task.target.names)
    if not classes:
        r, p = stats.pearsonr(values, y)
        return {"score": r**2, "chance": 0.0, "significant": p * tries < ALPHA}
    tree = DecisionTreeClassifier(max_leaf_nodes=classes, class_weight="balanced", random_state=0)
    x = (values - values.min())[:, None] / np.ptp(values)  # a tree computes in float32
    splits = task.plan.once.splits
    parts = [HeldOut(s, tree.fit(x[s.train], y[s.train]).predict(x[s.test])) for s in splits]
    found = task.plan.rule.score(task.predictions(parts), task.target.even_metric)
    p = stats.kruskal(*(values[y == k] for k in range(classes))).pvalue
    return ends("score", found) | {"chance": 1 / classes, "significant": p * tries < ALPHA}


def follows_depth(found: pd.DataFrame, best: float) -> list[Any]:
    """Return the row of the depth, if it alone gets half as far above chance as the best score."""
    rows = (row for row in found.itertuples() if row.check == ROW_TOTAL and row.significant)
    return [row for row in rows if row.chance < row.score >= (best + row.chance) / 2]


def score_at_equal_depth(task: Task, method: Method, predictions: pd.DataFrame) -> pd.DataFrame:
    """Return the method's score on rarefied rows, where depth could explain its `predictions`."""
    X, metric = task.view.rows, task.target.even_metric
    if not follows_depth(pd.DataFrame(_depth_check(task)), pooled_score(predictions, metric)):
        return pd.DataFrame()
    if (rarefied := at_equal_depth(X, task.seed_for("depth"))) is None:
        return pd.DataFrame()
    task = replace(task, view=View("none", rarefied[0], X.shape[1]))
    again = task.predictions(method.held_out(task, task.plan.once.splits))
    return pd.DataFrame([{"depth": rarefied[1], **main_score(again, task.metric, task.plan.rule)}])


def _shortlist(X: Matrix, target: Target) -> Array:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # a constant column, or a perfect one, divides by zero
        ratio = (f_classif if len(target.names) else f_regression)(X, target.y)[0]
    # Rounding can leave a perfect column's variance within the classes just below zero.
    return np.argsort(-np.nan_to_num(np.abs(ratio)), kind="stable")[:_SHORTLIST]
