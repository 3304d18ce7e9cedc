"""What all compared methods share: the task that they meet, and what they return.

A method gets a view, a target and folds, and predicts each fold's test rows without having seen
them. So a kernel SVM, a forest and a user's estimator all meet one test.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from spherekernels.base.arrays import Array
from spherekernels.base.sampling import seed_for
from spherekernels.kernels.registry import Family
from spherekernels.learner.memory import is_approximate
from spherekernels.maps.duplicates import first_copies
from spherekernels.maps.views import View
from spherekernels.study.stages import DefinitenessSettings, SvmSettings
from spherekernels.validation.folds import (
    OuterFold,
    Plan,
    fold_novelty,
    most_freedom,
    nested_plan,
    search_sample,
)
from spherekernels.validation.targets import Target

OWN_DATA = "data"  # the name of a user's one data set. Seeds follow from it, and so do the folds


@dataclass(frozen=True)
class Task:
    """One view of a data set, its target and its folds. Seeds follow from `seed` and `dataset`."""

    view: View
    target: Target
    assignment: Array
    settings: SvmSettings
    groups: Array | None = None
    class_weight: Any = None
    seed: int = 0
    dataset: str = OWN_DATA
    checked_rows: int = DefinitenessSettings().max_rows
    progress: Callable[[str], None] = lambda message: None
    shared: dict[Any, Any] = field(default_factory=dict)  # work that one method leaves the next

    @cached_property
    def plan(self) -> Plan:
        return nested_plan(self.assignment)

    @property
    def is_large(self) -> bool:
        """Whether settings are chosen on a sample, and kernels fitted through landmarks."""
        return is_approximate(self.settings.approximate, len(self.target.y))

    @cached_property
    def search_rows(self) -> Array:
        """The rows on which a method chooses its settings."""
        if self.is_large:
            return search_sample(self.assignment, self.target.y, self.seed_for("curve"))
        return np.arange(len(self.target.y))

    @cached_property
    def first_copies(self) -> Array | None:
        """Each row's first copy, or None where a user's estimator gets rows as they were given."""
        return first_copies(self.view.rows) if self.view.n else None

    def seed_for(self, purpose: str) -> int:
        return seed_for(self.seed, purpose, self.dataset)


@dataclass(frozen=True)
class HeldOut:
    """A method's predictions for one fold's test rows.

    `margins` favours the second of two classes, and is else NaN. `choice` has what the inner folds
    selected, and `flags` what a reader should know of that, both as columns of a table. A method
    may add the classes' `probabilities` or a number's `half_widths` by level, and
    the columns' `influence` as `SphereSVC` gives it.
    """

    fold: OuterFold
    predicted: Array
    margins: Array
    converged: bool = True
    choice: dict[str, Any] = field(default_factory=dict)
    flags: dict[str, Any] = field(default_factory=dict)
    probabilities: Array | None = None
    half_widths: dict[float, Array] | None = None
    influence: pd.DataFrame | None = None


@dataclass(frozen=True)
class Outcome:
    """`grid` has the inner score of each setting tried, and `curve` the folds with fewer rows."""

    folds: list[HeldOut]
    grid: pd.DataFrame = field(default_factory=pd.DataFrame)
    curve: list[HeldOut] = field(default_factory=list)


class Method(ABC):
    """A learner under a map. Its contrasts follow from `family`, which a baseline lacks."""

    map: str
    name: str
    family: Family | None = None

    def takes(self, target: Target) -> bool:
        """Whether it can predict this kind of target."""
        return True

    def require_memory(self, task: Task) -> None:  # noqa: B027  (most methods need little)
        """Refuse, before anything large is allocated, a task that cannot fit."""

    @abstractmethod
    def cross_validate(self, task: Task) -> Outcome | None:
        """Predict every outer fold of the task, or return None if the method cannot take it."""


def draw_folds(
    target: Target,
    settings: SvmSettings,
    seed: int,
    rows_of: str = OWN_DATA,
    groups: Array | None = None,
    is_test: Array | None = None,
) -> Array:
    """Return the folds that every method meets, on the rows of the data set `rows_of`."""
    target.main_metric(settings.metric)
    folds_seed = seed_for(seed, "folds", rows_of)
    return target.draw_folds(settings.folds, settings.repeats, folds_seed, groups, is_test)


def tabulate(task: Task, outcome: Outcome, ids: Array) -> dict[str, pd.DataFrame]:
    """Return an outcome as tidy tables, under the names that a study gives them."""
    target, copies = task.target, task.first_copies
    novelty, freedom = fold_novelty(task.assignment, task.groups), most_freedom(task.groups)

    def scored(part: HeldOut) -> dict[str, Any]:
        predictions = part.fold.test, part.predicted, part.margins
        return {
            "fold": part.fold.fold,
            "train_rows": len(part.fold.train),
            **{metric: target.score(metric, *predictions) for metric in target.metrics},
            **part.choice,
            "converged": part.converged,
        }

    def duplicates(fold: OuterFold) -> float:
        return np.nan if copies is None else np.isin(copies[fold.test], copies[fold.train]).sum()

    folds = [
        {
            "repeat": part.fold.repeat,
            "test_rows": len(part.fold.test),
            "duplicates": duplicates(part.fold),
            "novelty": novelty[part.fold.repeat, part.fold.fold],
            "most_freedom": freedom,
            **target.blind_scores(part.fold),
            **scored(part),
            **({"indefinite": False} | part.flags),
        }
        for part in outcome.folds
    ]
    predictions = [
        pd.DataFrame(
            {
                "repeat": part.fold.repeat,
                "fold": part.fold.fold,
                "id": ids[part.fold.test],
                **target.as_columns(part.fold.test, part.predicted),
                "margin": part.margins,
                "group": None if task.groups is None else task.groups[part.fold.test],
            }
        )
        for part in outcome.folds
    ]
    curve = [{"rows_per_class": part.fold.rows_per_class, **scored(part)} for part in outcome.curve]
    return {
        "svm_folds": pd.DataFrame(folds),
        "svm_grid": outcome.grid,
        "svm_predictions": pd.concat(predictions, ignore_index=True),
        "learning_curves": pd.DataFrame(curve),
    }


def grid_edge(index: int, length: int, first: str, last: str) -> str | None:
    """Return the name of the grid's end at which this choice lies, if it does."""
    return None if length == 1 else {0: first, length - 1: last}.get(index)
