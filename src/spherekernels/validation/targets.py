"""What is predicted. A target knows how to draw its folds and how to score predictions of it."""

from abc import ABC, abstractmethod
from typing import ClassVar

import numpy as np

from spherekernels.base.arrays import Array
from spherekernels.base.errors import InputError
from spherekernels.validation.folds import OuterFold, assign_folds, assign_number_folds
from spherekernels.validation.metrics import (
    METRICS,
    NUMBER_METRICS,
    error_terms,
    score,
    score_of,
    tally,
)


class Target(ABC):
    """`given` has the user's values, and `y` the same as the methods take and predict them."""

    metrics: ClassVar[tuple[str, ...]]
    given: Array
    y: Array

    @abstractmethod
    def main_metric(self, asked: str) -> str:
        """Return the metric that selects and compares, or raise an `InputError` for this one."""

    @abstractmethod
    def draw_folds(
        self, folds: int, repeats: int, seed: int, groups: Array | None, is_test: Array | None
    ) -> Array:
        """Return each row's fold in each repeat."""

    @abstractmethod
    def score(self, metric: str, rows: Array, predicted: Array, margins: Array) -> float:
        """Return one score of the predictions for these rows. Higher is better."""

    @abstractmethod
    def tally(self, metric: str, rows: Array, predicted: Array, margins: Array) -> Array:
        """Return the sums from which that score follows. They add up over folds."""

    @abstractmethod
    def blind_scores(self, fold: OuterFold) -> dict[str, float]:
        """Return what a guess that ignores the features scores on this fold."""

    @abstractmethod
    def as_columns(self, rows: Array, predicted: Array) -> dict[str, Array]:
        """Return these rows' true and predicted values in the user's terms, for a table."""


class Classes(Target):
    """One class a row. The methods number the classes in the order of their `names`."""

    metrics = METRICS

    def __init__(self, labels: Array) -> None:
        self.given = labels
        self.names, self.y = np.unique(labels, return_inverse=True)

    def main_metric(self, asked: str) -> str:
        if asked == "roc_auc" and len(self.names) > 2:
            raise InputError(
                f"The metric is roc_auc, which needs two classes, but there are {len(self.names)}. "
                "Use balanced_accuracy."
            )
        return asked

    def draw_folds(
        self, folds: int, repeats: int, seed: int, groups: Array | None, is_test: Array | None
    ) -> Array:
        return assign_folds(self.given, folds, repeats, seed, groups, is_test)

    def score(self, metric: str, rows: Array, predicted: Array, margins: Array) -> float:
        return score(metric, self.y[rows], predicted, margins)

    def tally(self, metric: str, rows: Array, predicted: Array, margins: Array) -> Array:
        return tally(metric, self.y[rows], predicted, margins, len(self.names))

    def blind_scores(self, fold: OuterFold) -> dict[str, float]:
        majority = np.bincount(self.y).argmax()
        return {"majority_accuracy": float(np.mean(self.y[fold.test] == majority))}

    def as_columns(self, rows: Array, predicted: Array) -> dict[str, Array]:
        return {"label": self.given[rows], "predicted": self.names[predicted]}


class Numbers(Target):
    """One number a row. It is always judged by R²."""

    metrics = NUMBER_METRICS

    def __init__(self, values: Array) -> None:
        self.given = self.y = values

    def main_metric(self, asked: str) -> str:
        return "r2"

    def draw_folds(
        self, folds: int, repeats: int, seed: int, groups: Array | None, is_test: Array | None
    ) -> Array:
        return assign_number_folds(len(self.y), folds, repeats, seed, groups, is_test)

    def score(self, metric: str, rows: Array, predicted: Array, margins: Array) -> float:
        return float(score_of(metric, self.tally(metric, rows, predicted, margins)))

    def tally(self, metric: str, rows: Array, predicted: Array, margins: Array) -> Array:
        centre = self.y.mean()
        return error_terms(self.y[rows] - centre, predicted - centre).sum(axis=0)[:, None]

    def blind_scores(self, fold: OuterFold) -> dict[str, float]:
        return {}

    def as_columns(self, rows: Array, predicted: Array) -> dict[str, Array]:
        return {"observed": self.y[rows], "estimate": predicted}


def target_of(y: Array) -> Target:
    """Return the target of a data set, whose classes are text and whose numbers are floats."""
    return Numbers(y) if y.dtype.kind == "f" else Classes(y)
