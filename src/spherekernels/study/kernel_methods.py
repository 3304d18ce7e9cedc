"""The methods "a kernel in an SVM" and "a kernel in a ridge regression".

Each split chooses its own width, and C or penalty. Of large data the search sees a sample, and each
split is then refitted on all its rows.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from spherekernels.base.arrays import Array
from spherekernels.base.sampling import sample_rows
from spherekernels.base.threads import map_blocks, thread_count
from spherekernels.definiteness.spectrum import check_definiteness
from spherekernels.kernels.heat import Heat
from spherekernels.kernels.pairwise import CLOSE, map_matrix, pairwise
from spherekernels.kernels.registry import Family
from spherekernels.kernels.widths import heat_vmf_gap, typical_distance
from spherekernels.learner.grid import ScaledKernel, time_grid, width_grid
from spherekernels.learner.memory import is_approximate, require_features, require_memory
from spherekernels.ridge.search import EXACT_ROWS, RidgeFit, RidgeSearch, predictions_of
from spherekernels.study.methods import HeldOut, Method, Outcome, Task, grid_edge
from spherekernels.svm.nystroem import refit_on_all_rows
from spherekernels.svm.search import FoldResult, Search, weights_by_class
from spherekernels.validation.plan import Plan, Split
from spherekernels.validation.targets import Classes, Numbers

_SEARCHED_ROWS = 1000  # half the estimator's, since a study makes dozens of searches
_CURE = "set max_rows to {} or fewer; or keep all rows with svm.approximate: true"


@dataclass(frozen=True)
class _Distances:
    """What all kernels on one view share: H on the searched rows, and on the eigen-checked ones."""

    sample: Array
    plan: Plan
    H: Array
    typical: float
    H_checked: Array


class KernelMethod(Method):
    """A kernel under a map. Landmarks need a definite one, so on large data others give None."""

    family: Family

    def __init__(self, map: str, family: Family) -> None:
        self.map, self.name, self.family = map, family.name, family


class KernelSvm(KernelMethod):
    targets = (Classes,)

    def require_memory(self, task: Task) -> None:
        rows = len(task.target.y)
        if task.is_large:
            require_features(rows, task.settings.landmarks)
        else:
            share = max(len(split.train) for split in task.plan.splits) / rows
            require_memory(rows, self.family.positive_definite, thread_count(), share, _CURE)

    def cross_validate(self, task: Task) -> Outcome | None:
        svm, y, outer = task.settings, task.target.y, task.plan.splits
        if task.is_large and not self.family.positive_definite:
            return None
        self.require_memory(task)
        if _Distances not in task.shared:
            task.shared[_Distances] = _measure(task)
        shared = task.shared[_Distances]
        if svm.t_star and task.view.on_sphere:
            kernels = time_grid(self.family, task.view.n, shared.typical, svm.t_star)
        else:
            kernels = width_grid(self.family, task.view.n, shared.typical, svm.width_steps)
        search = Search(
            shared.H,
            y[shared.sample],
            kernels,
            np.unique(svm.costs).astype(float),
            task.metric,
            weights_by_class(task.class_weight, task.target.names),
            progress=task.progress,
        )
        key = (self.family.same_as or self.name) if self.family.is_named else self
        if key not in task.shared:
            task.shared[key] = search.nested(shared.plan)
        whole, curve = task.shared[key][: len(outer)], task.shared[key][len(outer) :]
        flags = {"n": task.view.n, "landmarks": None}
        if task.is_large:
            on_all, seed = replace(search, y=y), task.seed_for("curve")
            whole = refit_on_all_rows(on_all, task.view.rows, whole, outer, svm.landmarks, seed)
            flags["landmarks"] = min(svm.landmarks, len(outer[0].train))
        by_width = {
            width: flags | _diagnose(search.kernels[width], shared.H_checked)
            for width in {result.width for result in whole}
        }
        return Outcome(
            folds=[_held_out(search, result, by_width[result.width]) for result in whole],
            grid=search.cells().assign(
                metric=task.metric,
                inner_score=np.mean([result.inner_scores for result in whole], axis=0).ravel(),
                converged=np.min([result.inner_converged for result in whole], axis=0).ravel(),
            ),
            # The curve's folds count rows within the sample.
            curve=[_held_out(search, _among(shared.sample, result), {}) for result in curve],
        )


class KernelRidge(KernelMethod):
    """Its inner score is the leave-one-out R², or with groups that over the other outer folds."""

    targets = (Numbers,)

    def cross_validate(self, task: Task) -> Outcome | None:
        svm, view, y = task.settings, task.view, task.target.y
        landmarks = svm.landmarks if is_approximate(svm.approximate, len(y), EXACT_ROWS) else None
        if landmarks and not self.family.positive_definite:
            return None
        grid, seed = (svm.ridge_steps, np.unique(svm.penalties)), task.seed_for("ridge")
        search = RidgeSearch(self.family, *grid, _SEARCHED_ROWS, landmarks, seed, 1)
        H_checked = _checked_distances(task)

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
                **_diagnose(fit.margin.kernel, H_checked),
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


def _measure(task: Task) -> _Distances:
    y, rows, seed = task.target.y, task.view.rows, task.seed_for("curve")
    sample = task.search_rows
    sizes = task.settings.learning_curve
    plan = task.plan.among(sample).with_learning_curve(y[sample], sizes, seed)
    H_checked, H = _checked_distances(task), pairwise(rows[sample])
    return _Distances(sample, plan, H, typical_distance(H, task.view.on_sphere), H_checked)


def _checked_distances(task: Task) -> Array:
    """Return H on the rows of the study's eigen-checks."""
    checked = sample_rows(len(task.target.y), task.checked_rows, task.seed_for("gram"))
    return pairwise(task.view.rows[checked], close=CLOSE)


def _among(sample: Array, result: FoldResult) -> FoldResult:
    split = replace(result.split, train=sample[result.split.train], test=sample[result.split.test])
    return replace(result, split=split)


def _held_out(search: Search, result: FoldResult, flags: dict[str, Any]) -> HeldOut:
    cost = int(np.searchsorted(search.costs, result.C))
    edges = {
        "width_edge": grid_edge(result.width, len(search.kernels), "wide", "narrow"),
        "cost_edge": grid_edge(cost, len(search.costs), "low", "high"),
    }
    choice = search.kernels[result.width].describe() | {"C": result.C}
    predictions = result.classes, result.margins, result.converged
    inner = {"inner_score": result.inner_scores.max()}
    return HeldOut(result.split, *predictions, choice, flags | edges | inner)


def _diagnose(scaled: ScaledKernel, H_sample: Array) -> dict[str, Any]:
    """Return whether a sample refutes the kernel at this width, and how far heat is from vMF."""
    kernel, n = scaled.kernel, scaled.n
    refuted = (
        not kernel.positive_definite
        and check_definiteness(map_matrix(kernel.of_distance(n), H_sample)).indefinite
    )
    gap = heat_vmf_gap(max(scaled.concentration, 1e-200), n) if type(kernel) is Heat else np.nan
    return {"indefinite": refuted, "heat_vmf_gap": gap}
