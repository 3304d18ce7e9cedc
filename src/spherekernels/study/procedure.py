"""The method behind the headline: all that leads to the saved model, redone in each outer fold.

Nothing that it learns or chooses has seen the fold's test rows, so its score is that of the whole
procedure, and not that of the luckiest of several.
"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from spherekernels.kernels.registry import Family, sphere_kernels
from spherekernels.learner.grid import WIDEST_STEP
from spherekernels.learner.memory import is_approximate
from spherekernels.maps.kinds import AUTO, candidate_maps
from spherekernels.maps.named import SPHERE_MAPS
from spherekernels.ridge.estimator import SphereRidge
from spherekernels.study.kernel_ridge import needs_landmarks
from spherekernels.study.methods import HeldOut, Method, Outcome, Task
from spherekernels.study.stages import SvmSettings
from spherekernels.svm.estimator import SphereSVC
from spherekernels.validation.folds import OuterFold
from spherekernels.validation.targets import Numbers, Target

MODEL = "model"  # its name among the methods of a study
USUAL_LEVEL = 0.9
LEVELS = (0.5, 0.7, 0.8, USUAL_LEVEL, 0.95)  # of the prediction intervals that a study checks


def estimator_for(
    target: Target, kernel: Any, map: str, svm: SvmSettings, class_weight: Any, **options: Any
) -> Any:
    """Return the estimator that a study's settings stand for. `options` come on top of those."""
    given: dict[str, Any] = {"map": AUTO} if map == AUTO else SPHERE_MAPS[map].arguments
    if isinstance(target, Numbers):
        given |= {"width_steps": svm.ridge_steps, "penalties": svm.penalties}
        given["approximate"] = needs_landmarks(svm, len(target.y))
        return SphereRidge(kernel, **given | options)
    given |= {"width_steps": svm.width_steps, "costs": svm.costs, "scoring": svm.metric}
    given |= {"cv": svm.folds, "class_weight": class_weight}
    given["approximate"] = is_approximate(svm.approximate, len(target.y))
    return SphereSVC(kernel, **given | options)


def model_kernels(among: Iterable[str] | None = None) -> list[str]:
    """Return the kernels that a saved model may have: the definite ones, heat first."""
    definite = [name for name, family in sphere_kernels().items() if family.positive_definite]
    return definite if among is None else [name for name in definite if name in set(among)]


@dataclass(frozen=True, eq=False)
class Procedure(Method):
    """The estimator with map="auto" and a kernel's `family`, or else the best of the `searched`.

    `searched` has their rows of the table `svm_folds`. A fold takes the map, kernel, width and C
    with the best score on its inner folds. If it `explains`, it measures influence too.
    """

    family: Family | None = None
    searched: pd.DataFrame | None = None
    explains: bool = False
    map = AUTO

    @property
    def name(self) -> str:  # type: ignore[override]
        return self.family.name if self.family else MODEL

    def cross_validate(self, task: Task) -> Outcome:
        return Outcome([self._predict(task, fold) for fold in task.plan.outer])

    def estimator(self, task: Task, fold: OuterFold) -> tuple[dict[str, str], Any]:
        """Return the names of the fold's map and kernel, and its estimator."""
        options: dict[str, Any] = {
            "landmarks": task.settings.landmarks,
            "random_state": task.seed_for(MODEL),
        }
        settings = task.settings, task.class_weight
        if self.family is not None:
            # Training rows without a negative value may get a map that the test rows would not fit.
            X = task.view.rows
            map = candidate_maps(X)[0].name if X.min() < 0 <= X[fold.train].min() else AUTO
            model = estimator_for(task.target, self.family.kernel, map, *settings, **options)
            return {"map": map, "kernel": self.family.name}, model
        assert self.searched is not None
        own = self.searched.query("repeat == @fold.repeat and fold == @fold.fold")
        best = own.iloc[own.inner_score.round(9).argmax()]
        step = float(np.clip(np.nan_to_num(best.width_step), -WIDEST_STEP, WIDEST_STEP))
        cell: dict[str, Any] = (
            {"costs": [best.C]} if pd.isna(best.penalty) else {"penalties": [best.penalty]}
        )
        model = estimator_for(
            task.target, best.kernel, best["map"], *settings, width_steps=[step], **cell | options
        )
        return {"map": best["map"], "kernel": best.kernel}, model

    def _predict(self, task: Task, fold: OuterFold) -> HeldOut:
        X, (chosen, model) = task.view.rows, self.estimator(task, fold)
        if isinstance(model, SphereSVC):
            # It chooses on the other outer folds, as every method does.
            fits = [(task.plan.fits[i], part) for i, part in fold.inner]
            splits = [(fit.train, fit.tests[part]) for fit, part in fits]
            model.set_params(
                cv=[[np.searchsorted(fold.train, rows) for rows in two] for two in splits]
            )
        groups, rows = None if task.groups is None else task.groups[fold.train], X[fold.test]
        model.fit(X[fold.train], task.target.given[fold.train], groups)
        task.progress(f"scored fold {fold.fold + 1} of repeat {fold.repeat + 1}")
        found = HeldOut(
            fold,
            model.predict(rows),
            np.full(len(fold.test), np.nan),
            choice=chosen | model.best_params_,
            flags={"landmarks": model.n_landmarks_, "inner_score": model.best_score_},
            influence=model.influence(rows) if self.explains else None,
        )
        if isinstance(model, SphereRidge):
            ends = {level: model.predict_interval(rows, level) for level in LEVELS * self.explains}
            return replace(
                found, half_widths={k: np.ptp(two, axis=1) / 2 for k, two in ends.items()}
            )
        names = np.unique(task.target.given)
        probabilities = np.zeros((len(fold.test), len(names)))
        probabilities[:, np.searchsorted(names, model.classes_)] = model.predict_proba(rows)
        return replace(
            found,
            predicted=np.searchsorted(names, found.predicted),
            margins=model.decision_function(rows) if len(names) == 2 else found.margins,
            probabilities=probabilities,
        )
