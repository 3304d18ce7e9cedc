"""Scores of predictions. A search takes thousands, so these skip all validation.

A score is computed from a *tally*: sums over rows, which add up over folds. So every row weighs the
same, however uneven the folds are.
"""

import numpy as np

from spherekernels.base.arrays import Array
from spherekernels.base.errors import check_choice

METRICS = ("accuracy", "balanced_accuracy", "macro_f1", "roc_auc")
NUMBER_METRICS = ("r2", "rmse", "mae")


def metric_named(name: str) -> str:
    """Return our name of a metric, which may be given in scikit-learn's spelling."""
    name = "macro_f1" if name == "f1_macro" else name
    check_choice("metric", name, METRICS)
    return name


def score(
    metric: str, truth: Array, predicted: Array, margin: Array, weights: Array | None = None
) -> float:
    """Return the score as scikit-learn defines it. ROC AUC ranks `margin`, for two classes."""
    classes = int(max(truth.max(), predicted.max())) + 1
    return float(score_of(metric, tally(metric, truth, predicted, margin, classes, weights)))


def tally(
    metric: str,
    truth: Array,
    predicted: Array,
    margin: Array,
    classes: int,
    weights: Array | None = None,
) -> Array:
    """Return each class's hits, rows and predictions, with shape (3, classes).

    Under ROC AUC a row's hit is the share of the other class that its margin is on the right side
    of. Margins of different fits are never ranked together, since their scales differ.
    """
    weights = np.ones(len(truth)) if weights is None else weights
    hits = truth == predicted
    if metric == "roc_auc" and np.isnan(hits := placements(truth == 1, margin, weights)).any():
        return np.zeros((3, classes))
    parts = [(truth, weights * hits), (truth, weights), (predicted, weights)]
    return np.array([np.bincount(labels, amounts, classes) for labels, amounts in parts])


def error_terms(observed: Array, estimate: Array) -> Array:
    """Return each row's part of a number's tally: 1, y, y², the error squared, and its size."""
    error = np.abs(observed - estimate)
    return np.column_stack([np.ones(len(error)), observed, observed**2, error**2, error])


def score_of(metric: str, tallies: Array) -> Array:
    """Return the scores of tallies of shape (..., 3, classes), or of a number (..., 5, 1).

    One without rows gives NaN.
    """
    with np.errstate(invalid="ignore", divide="ignore"):
        if metric in NUMBER_METRICS:
            rows, total, squares, squared_error, error = np.moveaxis(tallies[..., 0], -1, 0)
            if metric != "r2":
                return np.sqrt(squared_error / rows) if metric == "rmse" else error / rows
            variation = squares - total**2 / rows
            return np.where(variation > 1e-12 * squares, 1 - squared_error / variation, np.nan)
        hits, rows, predicted = np.moveaxis(tallies, -2, 0)
        if metric in ("accuracy", "roc_auc"):
            return hits.sum(axis=-1) / rows.sum(axis=-1)
        involved = rows if metric == "balanced_accuracy" else (rows + predicted) / 2
        present = involved > 1e-9 * involved.sum(axis=-1, keepdims=True)
        return np.where(present, hits / involved, 0).sum(axis=-1) / present.sum(axis=-1)


def chance_level(metric: str, sizes: Array) -> float:
    """Return what a guess that ignores the features scores, for classes of these sizes."""
    return {"accuracy": sizes.max() / sizes.sum(), "roc_auc": 0.5}.get(metric, 1 / len(sizes))


def placements(is_positive: Array, margin: Array, weights: Array) -> Array:
    """Return for each row the share of the other class that it is rightly ranked against.

    A tie counts half. The mean over either class is the ROC AUC (DeLong et al. 1988).
    """
    if is_positive.all() or not is_positive.any() or np.isnan(margin).any():
        return np.full(len(margin), np.nan)
    levels = np.unique(margin, return_inverse=True)[1]
    positive, negative = (np.bincount(levels, weights * s) for s in (is_positive, ~is_positive))
    below = [(np.cumsum(side) - side / 2)[levels] / side.sum() for side in (negative, positive)]
    return np.where(is_positive, below[0], 1 - below[1])
