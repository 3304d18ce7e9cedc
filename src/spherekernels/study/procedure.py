"""The method behind the headline: all that leads to the saved model, redone in each split.

Nothing that it learns or chooses has seen the split's test rows, so its score is that of the whole
procedure, and not that of the luckiest of several.
"""

from abc import abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import partial
from statistics import mode
from typing import Any

import numpy as np
import pandas as pd

from spherekernels.base.arrays import Array, Matrix
from spherekernels.kernels.registry import Family, sphere_kernels
from spherekernels.learner.grid import WIDEST_STEP
from spherekernels.learner.memory import is_approximate
from spherekernels.maps.kinds import AUTO, candidate_maps
from spherekernels.maps.named import SPHERE_MAPS
from spherekernels.ridge.estimator import SphereRidge
from spherekernels.ridge.search import EXACT_ROWS
from spherekernels.study import assessment
from spherekernels.study.methods import HeldOut, Method, Outcome, Task
from spherekernels.study.tables import Tables
from spherekernels.svm.estimator import SphereSVC
from spherekernels.validation.plan import Split, plain_fits
from spherekernels.validation.plans import holds_out_cohorts, inner_folds

MODEL = "model"  # its name among the methods of a study
USUAL_LEVEL = 0.9
LEVELS = (0.5, 0.7, 0.8, USUAL_LEVEL, 0.95)  # of the prediction intervals that a study checks


def model_kernels(among: Iterable[str] | None = None) -> list[str]:
    """Return the kernels that a saved model may have: the definite ones, heat first."""
    definite = [name for name, family in sphere_kernels().items() if family.positive_definite]
    return definite if among is None else [name for name in definite if name in set(among)]


@dataclass(frozen=True, eq=False)
class Procedure(Method):
    """The estimator with map="auto" and a kernel's `family`, or else the best of the `searched`.

    `searched` has their rows of the table `svm_folds`. A split takes the map, kernel, width and C
    with the best score on its inner folds. If it `explains`, it measures doubt and influence too.
    """

    family: Family | None = None
    searched: pd.DataFrame | None = None
    explains: bool = False
    fixed: tuple[Any, str] | None = None  # a kernel and a map, for splits that nothing searched
    map = AUTO

    @property
    def name(self) -> str:  # type: ignore[override]
        return self.family.name if self.family else MODEL

    @classmethod
    def estimator(cls, task: Task, kernel: Any, map: str, **options: Any) -> Any:
        """Return the estimator that a task's settings stand for. `options` come on top of those."""
        given = {"map": AUTO} if map == AUTO else SPHERE_MAPS[map].arguments
        given |= {"keep_rows": task.settings.keep_rows}
        given |= {"landmarks": task.settings.landmarks, "random_state": task.seed_for(MODEL)}
        model = cls._blank(task).set_params(kernel=kernel, **given | options)
        model._finds_odd_columns = False  # the reader, or `compare`, has taken those out
        return model

    def cross_validate(self, task: Task) -> Outcome:
        splits = task.plan.splits
        parts = task.run_all([partial(self._predict, task, split) for split in splits])
        # One from another process has a copy of its split, and a split is known by its identity.
        return Outcome([replace(p, split=split) for p, split in zip(parts, splits, strict=True)])

    def settled(self, outcome: Outcome) -> "Procedure":
        """Return the procedure for any other splits: a search gives way to its usual choice."""
        choices = [(part.choice["kernel"], part.choice["map"]) for part in outcome.folds]
        return replace(self, explains=False, fixed=None if self.family else mode(choices))

    def usual_fit(self, task: Task) -> Any:
        """Return the model of all rows that a settled procedure makes."""
        return self.fit_all(task, *self._choice(task, task.plan.splits[0])[:2])

    @classmethod
    def fit_all(cls, task: Task, kernel: Any, map: str, **options: Any) -> Any:
        """Return the model of all rows. With cohorts it chooses as the held-out models did."""
        model, rows = cls.estimator(task, kernel, map, **options), np.arange(len(task.facts))
        if task.facts.cohorts is not None:
            inner = inner_folds(task.target, task.facts, rows, task.settings.folds, task.seed)
            cls._give_folds(model, task, rows, inner)
        return model.fit(task.view.rows, task.target.given, groups=task.named_groups)

    @abstractmethod
    def assess(self, task: Task, predictions: pd.DataFrame, doubt: pd.DataFrame) -> Tables:
        """Return the tables on how good the model is, from its held-out predictions and doubts."""

    @staticmethod
    @abstractmethod
    def row_scores(folds: pd.DataFrame, metric: str) -> pd.Series:
        """Return for rows of `svm_folds` a score that adds up over their test rows."""

    @staticmethod
    @abstractmethod
    def _blank(task: Task) -> Any: ...

    @staticmethod
    @abstractmethod
    def _give_folds(model: Any, task: Task, train: Array, inner: Array) -> None:
        """Let the model choose its settings on these folds of the training rows."""

    @abstractmethod
    def _cell(self, best: pd.Series) -> dict[str, Any]:
        """Return the estimator's arguments that a search has fixed, beside the width."""

    @abstractmethod
    def _said(self, task: Task, model: Any, rows: Matrix) -> dict[str, Any]:
        """Return the `margins` and the `doubt` of held-out rows."""

    def _choice(self, task: Task, split: Split) -> tuple[Any, str, pd.Series | None]:
        """Return the split's kernel and map, and the search that chose them, if one did."""
        if self.family is not None:
            # Training rows without a negative value may get a map that the test rows would not fit.
            X = task.view.rows
            is_signed_in_test = X.min() < 0 <= X[split.train].min()
            map = candidate_maps(X)[0].name if is_signed_in_test else AUTO
            return self.family.kernel, map, None
        if self.fixed is not None:
            return *self.fixed, None
        assert self.searched is not None
        own = self.searched.query("repeat == @split.repeat and fold == @split.fold")
        best = own.iloc[own.inner_score.round(9).argmax()]
        return best.kernel, best["map"], best

    def _predict(self, task: Task, split: Split) -> HeldOut:
        X, (kernel, map, best) = task.view.rows, self._choice(task, split)
        self._give_folds(model := self.estimator(task, kernel, map), task, split.train, split.inner)
        if best is not None:
            step = np.clip(np.nan_to_num(best.width_step), -WIDEST_STEP, WIDEST_STEP)
            model.set_params(width_steps=[float(step)], **self._cell(best))
        groups, rows = task.named_groups, X[split.test]
        # Of two groups, the one that trains has only its own rows to choose on.
        groups = groups[split.train] if groups is not None and len(set(groups)) > 2 else None
        model.fit(X[split.train], task.target.given[split.train], groups=groups)
        task.progress(f"scored {split.name}")
        return HeldOut(
            split,
            task.target.encoded(model.predict(rows), MODEL),
            choice={"map": map, "kernel": self.name if best is None else kernel}
            | model.best_params_,
            flags={"landmarks": model.n_landmarks_, "inner_score": model.best_score_},
            influence=model.influence(rows) if self.explains else None,
            **self._said(task, model, rows),
        )


class SvmProcedure(Procedure):
    """For classes. It chooses on the split's inner folds, as every method does."""

    def assess(self, task: Task, predictions: pd.DataFrame, doubt: pd.DataFrame) -> Tables:
        winners = task.target.encoded(predictions.predicted, MODEL)
        probability = doubt.to_numpy()[predictions.index, winners]
        return {
            "model_predictions": predictions.assign(probability=probability).join(
                doubt.add_prefix("probability_")
            ),
            "model_classes": assessment.class_rates(
                predictions, doubt, task.plan.rule, task.metric
            ),
            "model_curves": assessment.curves(predictions, doubt),
        }

    @staticmethod
    def row_scores(folds: pd.DataFrame, metric: str) -> pd.Series:
        return folds[metric]

    @staticmethod
    def _blank(task: Task) -> SphereSVC:
        svm = task.settings
        grid = {"width_steps": svm.width_steps, "costs": svm.costs, "scoring": task.metric}
        model = SphereSVC(cv=svm.folds, class_weight=task.class_weight, approximate=task.is_large)
        return model.set_params(**grid)

    @staticmethod
    def _give_folds(model: Any, task: Task, train: Array, inner: Array) -> None:
        model.set_params(cv=[(fit.train, fit.tests[0]) for fit in plain_fits(inner)])

    def _cell(self, best: pd.Series) -> dict[str, Any]:
        return {"costs": [best.C]}

    def _said(self, task: Task, model: SphereSVC, rows: Matrix) -> dict[str, Any]:
        doubt = pd.DataFrame(model.predict_proba(rows), columns=model.classes_)
        margins = model.decision_function(rows) if len(task.target.names) == 2 else np.nan
        return {"margins": margins, "doubt": doubt.reindex(columns=task.target.names, fill_value=0)}


class RidgeProcedure(Procedure):
    """For a number."""

    def assess(self, task: Task, predictions: pd.DataFrame, doubt: pd.DataFrame) -> Tables:
        low, high = (predictions.estimate + sign * doubt[USUAL_LEVEL] for sign in (-1, 1))
        return {
            "model_predictions": predictions.assign(low=low, high=high),
            "model_curves": assessment.number_curves(predictions, doubt),
        }

    @staticmethod
    def row_scores(folds: pd.DataFrame, metric: str) -> pd.Series:
        """A small fold's R² is erratic, where its squared error adds up."""
        return -(folds.rmse**2) / (folds.rmse**2).mean()

    @staticmethod
    def _blank(task: Task) -> SphereRidge:
        svm = task.settings
        is_large = is_approximate(svm.approximate, len(task.target.y), EXACT_ROWS)
        return SphereRidge(
            width_steps=svm.ridge_steps, penalties=svm.penalties, approximate=is_large
        )

    @staticmethod
    def _give_folds(model: Any, task: Task, train: Array, inner: Array) -> None:
        if holds_out_cohorts(task.facts, train, inner):  # else single rows tell more
            model._folds = inner[0]

    def _cell(self, best: pd.Series) -> dict[str, Any]:
        return {"penalties": [best.penalty]}

    def _said(self, task: Task, model: SphereRidge, rows: Matrix) -> dict[str, Any]:
        ends = {level: model.predict_interval(rows, level) for level in LEVELS * self.explains}
        return {"doubt": pd.DataFrame({k: np.ptp(two, axis=1) / 2 for k, two in ends.items()})}
