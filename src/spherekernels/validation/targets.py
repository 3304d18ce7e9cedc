"""What is predicted: classes or numbers. Code above this package leaves the difference to these."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from scipy import sparse

from spherekernels.base.arrays import Array, Matrix
from spherekernels.base.errors import InputError
from spherekernels.validation.folds import FEWEST_FOLDS, assign_folds, require_classes
from spherekernels.validation.metrics import (
    CLASS_METRICS,
    METRICS,
    NUMBER_METRICS,
    Metric,
    error_terms,
    placements,
    score_of,
    tally,
)

_UNEVEN = 3  # the largest class over the smallest
_SAME_NUMBER = 1e-4  # of the target's standard deviation


class Target(ABC):
    """`given` has the user's values, and `y` the same as the methods take and predict them.

    A table of predictions has the true and the predicted value in `columns`. `even_metric` is the
    one under which no class outweighs another, and `side_metrics` go with any headline.
    """

    noun: ClassVar[str]
    estimator_type: ClassVar[str]
    columns: ClassVar[tuple[str, str]]
    metrics: ClassVar[tuple[Metric, ...]]
    even_metric: ClassVar[str]
    side_metrics: ClassVar[tuple[str, str]]
    is_stratified: ClassVar[bool]
    given: Array
    y: Array
    names: Array = np.array([], dtype=str)  # of the classes, and their rows
    sizes: Array = np.array([], dtype=int)

    @abstractmethod
    def __init__(self, given: Array) -> None: ...

    @abstractmethod
    def main_metric(self, asked: str | None, may_shift: bool = False) -> str:
        """Return the metric that selects and compares, or raise an `InputError` for this one.

        Where the threshold or the classes' shares `may_shift`, the usual one depends on neither.
        """

    @abstractmethod
    def draw_folds(
        self, folds: int, repeats: int, seed: int, groups: Array | None, train: Array | None = None
    ) -> Array:
        """Return the fold in each repeat of each row, or of each of the rows to `train` on.

        Where there are fewer groups than folds, there are as many folds as the groups can fill.
        """

    @abstractmethod
    def tally(self, metric: str, rows: Array, predicted: Array, margins: Array) -> Array:
        """Return the sums from which a score of these rows follows. They add up over folds."""

    @property
    def is_uneven(self) -> bool:
        """Whether the classes differ so much in size that accuracy would pass the small ones by."""
        return bool(len(self.sizes) and self.sizes.max() >= _UNEVEN * self.sizes.min())

    def varies(self, rows: Array) -> bool:
        return len(np.unique(self.y[rows])) > 1

    def score(self, metric: str, rows: Array, predicted: Array, margins: Array) -> float:
        return float(score_of(metric, self.tally(metric, rows, predicted, margins)))

    def blind_scores(self, rows: Array) -> dict[str, float]:
        """Return what a guess that ignores the features scores on these rows, as columns."""
        return {}

    def encoded(self, values: Array, method: str) -> Array:
        """Return a method's predictions, which are in the user's terms, as `y` has them."""
        return values

    def decoded(self, values: Array) -> Array:
        return values

    @staticmethod
    @abstractmethod
    def as_vectors(values: Array) -> Matrix:
        """Return a row for each value, such that the product of two grows with their agreement."""

    @staticmethod
    @abstractmethod
    def row_terms(predictions: pd.DataFrame, metric: str) -> tuple[Array, Array]:
        """Return what each row adds to each kind of sum in a tally, and for which class."""

    @staticmethod
    @abstractmethod
    def differ(ours: pd.DataFrame, theirs: pd.DataFrame) -> Array:
        """Return for each row whether two methods' predictions differ by more than rounding."""


class Classes(Target):
    """One class a row. The methods number the classes in the order of their `names`."""

    noun, estimator_type, columns = "class", "classifier", ("label", "predicted")
    metrics, even_metric = CLASS_METRICS, "balanced_accuracy"
    side_metrics = ("accuracy", "balanced_accuracy")
    is_stratified = True

    def __init__(self, labels: Array) -> None:
        self.given = labels
        self.names, self.y, self.sizes = np.unique(labels, return_inverse=True, return_counts=True)

    def main_metric(self, asked: str | None, may_shift: bool = False) -> str:
        if asked == "roc_auc" and len(self.names) > 2:
            raise InputError(
                f"The metric is roc_auc, which needs two classes, but there are {len(self.names)}. "
                "Use balanced_accuracy."
            )
        if may_shift and not asked and len(self.names) == 2:
            return "roc_auc"
        return asked or (self.even_metric if self.is_uneven or may_shift else "accuracy")

    def draw_folds(
        self, folds: int, repeats: int, seed: int, groups: Array | None, train: Array | None = None
    ) -> Array:
        y, groups = _among(train, self.y, groups)
        units = pd.Series(np.arange(len(y)) if groups is None else groups).groupby(y).nunique()
        sizes = units.reindex(range(len(self.names)), fill_value=0).to_numpy()
        unit = "training " * (train is not None) + ("row" if groups is None else "group")
        folds = _fewer_folds(folds, sizes.min(), groups)
        require_classes(self.names, sizes, folds, unit, len(y))
        return assign_folds(y, folds, repeats, seed, groups)

    def tally(self, metric: str, rows: Array, predicted: Array, margins: Array) -> Array:
        return tally(metric, self.y[rows], predicted, margins, len(self.names))

    def blind_scores(self, rows: Array) -> dict[str, float]:
        return {"majority_accuracy": float(np.mean(self.y[rows] == self.sizes.argmax()))}

    def encoded(self, values: Array, method: str) -> Array:
        if ((numbers := pd.Index(self.names).get_indexer(values)) < 0).any():
            raise InputError(f"{method} predicts values that are no classes. Use a classifier.")
        return numbers

    def decoded(self, values: Array) -> Array:
        return self.names[values]

    @staticmethod
    def as_vectors(values: Array) -> Matrix:
        codes = pd.factorize(values)[0]
        return sparse.csr_array((np.ones(len(codes)), (np.arange(len(codes)), codes)))

    @staticmethod
    def row_terms(predictions: pd.DataFrame, metric: str) -> tuple[Array, Array]:
        both = np.concatenate([predictions.label, predictions.predicted])
        truth, predicted = np.split(pd.factorize(both, sort=True)[0], 2)
        hit = (truth == predicted).astype(float)
        if metric == "roc_auc":
            margin = predictions.margin.to_numpy(float)
            for at in predictions.groupby(["repeat", "fold"]).indices.values():
                hit[at] = placements(truth[at] == 1, margin[at], np.ones(len(at)))
        amounts = np.column_stack([np.nan_to_num(hit), ~np.isnan(hit), ~np.isnan(hit)])
        return amounts, np.column_stack([truth, truth, predicted])

    @staticmethod
    def differ(ours: pd.DataFrame, theirs: pd.DataFrame) -> Array:
        return ours.predicted.to_numpy() != theirs.predicted.to_numpy()


class Numbers(Target):
    """One number a row. It is always judged by R²."""

    noun, estimator_type, columns = "target", "regressor", ("observed", "estimate")
    metrics, even_metric, side_metrics = NUMBER_METRICS, "r2", ("rmse", "mae")
    is_stratified = False

    def __init__(self, values: Array) -> None:
        self.given = self.y = values

    def main_metric(self, asked: str | None, may_shift: bool = False) -> str:
        return "r2"

    def draw_folds(
        self, folds: int, repeats: int, seed: int, groups: Array | None, train: Array | None = None
    ) -> Array:
        y, groups = _among(train, self.y, groups)
        count = len(y if groups is None else np.unique(groups))
        if count < (folds := _fewer_folds(folds, count, groups)):
            raise InputError(
                f"There are {count} {'rows' if groups is None else 'groups'} to train on, fewer "
                f"than the {folds} folds. Collect more, or use fewer folds (--folds)."
            )
        return assign_folds(np.zeros(len(y)), folds, repeats, seed, groups)

    def tally(self, metric: str, rows: Array, predicted: Array, margins: Array) -> Array:
        centre = self.y.mean()  # so that the sum of squares keeps its digits
        return error_terms(self.y[rows] - centre, predicted - centre).sum(axis=0)[:, None]

    @staticmethod
    def as_vectors(values: Array) -> Matrix:
        return np.asarray(values, float)[:, None]

    @staticmethod
    def row_terms(predictions: pd.DataFrame, metric: str) -> tuple[Array, Array]:
        centre = predictions.observed.mean()
        amounts = error_terms(predictions.observed - centre, predictions.estimate - centre)
        return amounts, np.zeros(amounts.shape, int)

    @staticmethod
    def differ(ours: pd.DataFrame, theirs: pd.DataFrame) -> Array:
        gaps = np.abs(ours.estimate.to_numpy() - theirs.estimate.to_numpy())
        return gaps > _SAME_NUMBER * ours.observed.std()


def _fewer_folds(folds: int, most: int, groups: Array | None) -> int:
    """Return the folds that `most` groups of each class can fill: 3 or more, or 2 of 2 groups."""
    if groups is None or most >= folds:
        return folds
    return max(most, 2 if len(np.unique(groups)) == 2 else min(folds, FEWEST_FOLDS))


def _among(rows: Array | None, *columns: Any) -> list[Any]:
    return [column if column is None or rows is None else column[rows] for column in columns]


def target_of(y: Array) -> Target:
    """Return the target of a data set, whose classes are text and whose numbers are floats."""
    return Numbers(y) if y.dtype.kind == "f" else Classes(y)


def target_for(metric: str) -> type[Target]:
    """Return the kind of target that this metric scores."""
    return Numbers if METRICS[metric] in NUMBER_METRICS else Classes
