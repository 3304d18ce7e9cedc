"""The method "a kernel in a ridge regression", with its width and penalty chosen in each fold."""

from dataclasses import replace

import numpy as np

from spherekernels.base.threads import map_blocks
from spherekernels.kernels.registry import Family
from spherekernels.learner.memory import is_approximate
from spherekernels.ridge.search import EXACT_ROWS, RidgeFit, RidgeSearch, predictions_of
from spherekernels.study.kernel_svm import checked_distances, diagnose
from spherekernels.study.methods import HeldOut, Method, Outcome, Task, grid_edge
from spherekernels.validation.plan import Split
from spherekernels.validation.targets import Numbers

_SEARCHED_ROWS = 1000  # half the estimator's, since a study makes dozens of searches


class KernelRidge(Method):
    """Its inner score is the leave-one-out R², or with groups that over the other outer folds."""

    family: Family
    targets = (Numbers,)

    def __init__(self, map: str, family: Family) -> None:
        self.map, self.name, self.family = map, family.name, family

    def cross_validate(self, task: Task) -> Outcome | None:
        """Landmarks need a definite kernel, so on large data any other gives None."""
        svm, view, y = task.settings, task.view, task.target.y
        landmarks = svm.landmarks if is_approximate(svm.approximate, len(y), EXACT_ROWS) else None
        if landmarks and not self.family.positive_definite:
            return None
        grid = svm.ridge_steps, np.unique(svm.penalties)
        search = RidgeSearch(
            self.family, *grid, _SEARCHED_ROWS, landmarks, task.seed_for("ridge"), 1
        )

        H_checked = checked_distances(task)

        def predict(split: Split) -> tuple[HeldOut, RidgeFit]:
            is_plain = task.named_groups is None and task.facts.cohorts is None
            inner = None if is_plain else split.inner[0]
            fit = search.fit(view.rows[split.train], view.n, y[split.train], inner, view.on_sphere)
            predicted = predictions_of(fit.margin, fit.mean, view.rows[split.test], 1)
            flags = {
                "n": view.n,
                "landmarks": landmarks and fit.margin.vectors.shape[0],
                "inner_score": 1 - np.mean(fit.errors**2) / (y[split.train].var() or 1.0),
                "width_edge": grid_edge(fit.width, len(fit.kernels), "wide", "narrow"),
                "cost_edge": grid_edge(fit.penalty, len(fit.penalties), "low", "high"),
                **diagnose(fit.margin.kernel, H_checked),
            }
            task.progress(f"{self.name}: fitted {split.name}")
            choice = fit.params | {"C": 1 / fit.params["penalty"]}
            held_out = HeldOut(split, predicted, choice=choice, flags=flags)
            return held_out, replace(fit, margin=replace(fit.margin, vectors=None))

        folds, fits = zip(*map_blocks(predict, task.plan.splits), strict=True)
        fewest = min(fits, key=lambda fit: len(fit.kernels))  # a split may have skipped a width
        shared = [fit.scores[: len(fewest.kernels)] for fit in fits]
        cells, inner_score = fewest.cells(), np.mean(shared, axis=0).ravel()
        cells = cells.assign(
            C=1 / cells.penalty, metric="r2", inner_score=inner_score, converged=True
        )
        return Outcome(list(folds), cells)
