"""What all compared methods share: the task that they meet, and what they return.

A method gets a view, a target and a plan, and predicts each split's test rows without having seen
them. So a kernel SVM, a forest and a user's estimator all meet one test.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from spherekernels.base.arrays import Array
from spherekernels.base.errors import check_choice
from spherekernels.base.sampling import seed_for
from spherekernels.kernels.registry import Family
from spherekernels.learner.memory import is_approximate
from spherekernels.maps.duplicates import first_copies
from spherekernels.maps.views import View
from spherekernels.study.stages import DefinitenessSettings, SvmSettings
from spherekernels.validation.facts import GROUP, Facts
from spherekernels.validation.folds import most_freedom
from spherekernels.validation.plan import Plan, Split
from spherekernels.validation.plans import plan_for
from spherekernels.validation.targets import Classes, Numbers, Target

OWN_DATA = "data"  # the name of a user's one data set. Seeds follow from it, and so do the folds


@dataclass(frozen=True)
class Task:
    """One view of a data set, its target and its plan. Seeds follow from `seed` and `dataset`."""

    view: View
    target: Target
    facts: Facts
    plan: Plan
    settings: SvmSettings
    asked_weights: Any = None
    seed: int = 0
    dataset: str = OWN_DATA
    checked_rows: int = DefinitenessSettings().max_rows
    progress: Callable[[str], None] = lambda message: None
    run_all: Callable[[list[Callable[[], Any]]], list[Any]] = lambda jobs: [job() for job in jobs]
    shared: dict[Any, Any] = field(default_factory=dict)  # work that one method leaves the next

    @cached_property
    def groups(self) -> Array | None:
        return self.facts.groups

    @cached_property
    def named_groups(self) -> Array | None:
        """The groups without the copies, for an estimator that finds those itself."""
        return self.facts.in_role(GROUP)

    @property
    def metric(self) -> str:
        return self.plan.metric or self.settings.metric_for(self.target)

    @property
    def class_weight(self) -> Any:
        return self.settings.weights_for(self.target, self.asked_weights)

    @property
    def is_large(self) -> bool:
        """Whether settings are chosen on a sample, and kernels fitted through landmarks."""
        return is_approximate(self.settings.approximate, len(self.target.y))

    @cached_property
    def search_rows(self) -> Array:
        """The rows on which a method chooses its settings."""
        if self.is_large:
            return self.plan.search_sample(self.target.y, self.seed_for("curve"))
        return np.arange(len(self.target.y))

    @cached_property
    def first_copies(self) -> Array | None:
        """Each row's first copy, or None where a user's estimator gets rows as they were given."""
        return first_copies(self.view.rows) if self.view.n else None

    def seed_for(self, purpose: str) -> int:
        return seed_for(self.seed, purpose, self.dataset)

    def predictions(self, parts: "list[HeldOut]") -> pd.DataFrame:
        """Return a row for each held-out prediction, with the columns that the scores need."""
        rows = np.concatenate([part.split.test for part in parts])
        sizes, (true, predicted) = [len(part.predicted) for part in parts], self.target.columns
        table = pd.DataFrame(
            {
                "repeat": np.repeat([part.split.repeat for part in parts], sizes),
                "fold": np.repeat([part.split.fold for part in parts], sizes),
                "id": self.facts.ids[rows],
                true: self.target.given[rows],
                predicted: self.target.decoded(np.concatenate([part.predicted for part in parts])),
                "margin": np.concatenate([part.row_margins for part in parts]),
                "group": None if self.groups is None else self.groups[rows],
            }
        )
        cohorts = self.facts.cohorts
        return table if cohorts is None else table.assign(cohort=cohorts[rows])


@dataclass(frozen=True)
class HeldOut:
    """A method's predictions for one split's test rows.

    `margins` favours the second of two classes, and is else NaN. `choice` has what the inner folds
    selected, and `flags` what a reader should know of that, both as columns of a table. A method
    may add its `doubt` of each row (the classes' probabilities, or a number's half-widths by
    level), and the columns' `influence` as `SphereSVC` gives it.
    """

    split: Split
    predicted: Array
    margins: Array | float = np.nan
    converged: bool = True
    choice: dict[str, Any] = field(default_factory=dict)
    flags: dict[str, Any] = field(default_factory=dict)
    doubt: pd.DataFrame | None = None
    influence: pd.DataFrame | None = None

    @property
    def row_margins(self) -> Array:
        return np.broadcast_to(self.margins, len(self.predicted))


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
    targets: tuple[type[Target], ...] = (Classes, Numbers)

    def takes(self, target: Target) -> bool:
        """Whether it can predict this kind of target."""
        return type(target) in self.targets

    def require_memory(self, task: Task) -> None:  # noqa: B027  (most methods need little)
        """Refuse, before anything large is allocated, a task that cannot fit."""

    @abstractmethod
    def cross_validate(self, task: Task) -> Outcome | None:
        """Predict every split of the task, or return None if the method cannot take it."""

    def held_out(self, task: Task, splits: Sequence[Split]) -> list[HeldOut]:
        """Return the predictions for these splits, of a method that has taken the task before."""
        plan = replace(task.plan, splits=splits)
        outcome = self.cross_validate(replace(task, plan=plan, shared={}))
        assert outcome is not None
        return outcome.folds


def draw_plan(
    target: Target,
    facts: Facts,
    settings: SvmSettings,
    seed: int,
    rows_of: str = OWN_DATA,
    positive: str | None = None,
) -> Plan:
    """Return the plan that every method meets, on the rows of the data set `rows_of`."""
    if positive is not None:
        check_choice("class for --positive", positive, target.names.tolist())
    metric = settings.metric_for(target, positive is not None or facts.cohorts is not None)
    repeats = settings.repeats_for(len(facts))
    plan = plan_for(target, facts, settings.folds, repeats, seed_for(seed, "folds", rows_of))
    return replace(plan, metric=metric)


def tabulate(task: Task, outcome: Outcome) -> dict[str, pd.DataFrame]:
    """Return an outcome as tidy tables, under the names that a study gives them."""
    target, copies, freedom = task.target, task.first_copies, most_freedom(task.groups)

    def scored(part: HeldOut) -> dict[str, Any]:
        predictions = part.split.test, part.predicted, part.row_margins
        return {
            "fold": part.split.fold,
            "train_rows": len(part.split.train),
            **{metric.name: target.score(metric.name, *predictions) for metric in target.metrics},
            **part.choice,
            "converged": part.converged,
        }

    def duplicates(split: Split) -> float:
        return np.nan if copies is None else np.isin(copies[split.test], copies[split.train]).sum()

    folds = [
        {
            "repeat": part.split.repeat,
            "test_rows": len(part.split.test),
            "duplicates": duplicates(part.split),
            "novelty": part.split.novelty,
            "most_freedom": freedom,
            **target.blind_scores(part.split.test),
            **scored(part),
            **({"indefinite": False} | part.flags),
        }
        for part in outcome.folds
    ]
    curve = [{"rows_per_class": one.split.rows_per_class, **scored(one)} for one in outcome.curve]
    return {
        "svm_folds": pd.DataFrame(folds),
        "svm_grid": outcome.grid,
        "svm_predictions": task.predictions(outcome.folds),
        "learning_curves": pd.DataFrame(curve),
    }


def grid_edge(index: int, length: int, first: str, last: str) -> str | None:
    """Return the name of the grid's end at which this choice lies, if it does."""
    return None if length == 1 else {0: first, length - 1: last}.get(index)
