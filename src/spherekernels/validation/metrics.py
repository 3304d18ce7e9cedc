"""Scores of predictions. A search takes thousands, so these skip all validation.

A score is computed from a *tally*: sums over rows, which add up over folds. So every row weighs the
same, however uneven the folds are.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from spherekernels.base.arrays import Array
from spherekernels.base.errors import check_choice


@dataclass(frozen=True)
class Metric:
    """A score, which `of` computes from tallies. It is NaN for a tally without rows.

    `chance` takes the classes' sizes to what a guess gets. A share is shown in percent, and any
    other score is in the target's units.
    """

    name: str
    words: str
    of: Callable[[Array], Array]
    chance: Callable[[Array], float] = lambda sizes: np.nan
    is_share: bool = True

    def format(self, value: float) -> str:
        """Return the value as a reader sees it, such as "86.2" for a share in percent."""
        form = ".1f" if self.is_share else ",.0f" if 1000 <= abs(value) < 1e7 else ".3g"
        text = format(100 * value if self.is_share else value, form).replace("-", "−")
        return "" if np.isnan(value) else text


def _share_right(tallies: Array) -> Array:
    return tallies[..., 0, :].sum(axis=-1) / tallies[..., 1, :].sum(axis=-1)


def _mean_over_classes(hits: Array, involved: Array) -> Array:
    present = involved > 1e-9 * involved.sum(axis=-1, keepdims=True)
    return np.where(present, hits / involved, 0).sum(axis=-1) / present.sum(axis=-1)


def _balanced(tallies: Array) -> Array:
    return _mean_over_classes(tallies[..., 0, :], tallies[..., 1, :])


def _macro_f1(tallies: Array) -> Array:
    return _mean_over_classes(tallies[..., 0, :], tallies[..., 1:, :].sum(axis=-2) / 2)


def _r2(tallies: Array) -> Array:
    rows, total, squares, squared_error, _ = np.moveaxis(tallies[..., 0], -1, 0)
    variation = squares - total**2 / rows
    return np.where(variation > 1e-12 * squares, 1 - squared_error / variation, np.nan)


def _rmse(tallies: Array) -> Array:
    return np.sqrt(tallies[..., 3, 0] / tallies[..., 0, 0])


def _mae(tallies: Array) -> Array:
    return tallies[..., 4, 0] / tallies[..., 0, 0]


# A tally of classes has the shape (3, classes), and one of a number (5, 1).
CLASS_METRICS = (
    Metric("accuracy", "accuracy", _share_right, lambda sizes: sizes.max() / sizes.sum()),
    Metric("balanced_accuracy", "balanced accuracy", _balanced, lambda sizes: 1 / len(sizes)),
    Metric("macro_f1", "macro-F1", _macro_f1, lambda sizes: 1 / len(sizes)),
    Metric("roc_auc", "ROC AUC", _share_right, lambda sizes: 0.5),
)
NUMBER_METRICS = (
    Metric("r2", "R²", _r2, lambda sizes: 0.0),
    Metric("rmse", "root mean squared error", _rmse, is_share=False),
    Metric("mae", "mean absolute error", _mae, is_share=False),
)
METRICS = {metric.name: metric for metric in (*CLASS_METRICS, *NUMBER_METRICS)}


def metric_named(name: str) -> str:
    """Return our name of a metric for classes, which may be given in scikit-learn's spelling."""
    name = "macro_f1" if name == "f1_macro" else name
    check_choice("metric", name, [metric.name for metric in CLASS_METRICS])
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
    """Return the scores of tallies, which may be stacked along leading axes."""
    with np.errstate(invalid="ignore", divide="ignore"):
        return METRICS[metric].of(tallies)


def pooled_scores(metric: str, tallies: list[Array]) -> Array:
    """Return the scores of these test sets' rows together. One class has no ROC AUC: that is ½."""
    return np.nan_to_num(score_of(metric, np.sum(tallies, axis=0)), nan=0.5)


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
