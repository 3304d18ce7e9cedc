"""The search over width and C, and the nested cross-validation that scores it honestly."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.linalg.lapack import dpotrf
from scipy.stats import rankdata
from sklearn.exceptions import ConvergenceWarning

from spherekernels.base.arrays import Array
from spherekernels.base.errors import InputError, check_choice, check_positive
from spherekernels.base.sampling import sample_rows
from spherekernels.base.threads import run_interruptibly, serial_blas, thread_count
from spherekernels.kernels.pairwise import map_matrix
from spherekernels.learner.grid import ScaledKernel, best_cell, grid_cells, grid_results
from spherekernels.learner.memory import CHOLESKY_UP_TO, libsvm_threads
from spherekernels.svm.solver import Predictions, Problem, solve_by_libsvm, solve_by_smo
from spherekernels.validation.metrics import pooled_scores, score_of, tally
from spherekernels.validation.plan import Fit, Plan, Split

_ENTRY_ERROR = 1e-9  # relative; well below the rounding of K to float32


@dataclass(frozen=True)
class GridScores:
    """One fit: a tally for each (test set, width, C), and `converged` for each (width, C).

    `said` has the classes of the first test set, or under ROC AUC its margins, (width, C, rows).
    """

    tallies: Array
    converged: Array
    said: Array


@dataclass(frozen=True)
class FoldResult:
    """What one split chose on its inner folds, and what that predicts for its test rows."""

    split: Split
    width: int
    C: float
    inner_scores: Array
    inner_converged: Array
    classes: Array
    margins: Array
    converged: bool


def weights_by_class(class_weight: Any, names: Array) -> Array | str | None:
    """Return a user's `class_weight` as `Search` takes it."""
    if not isinstance(class_weight, Mapping):
        if class_weight is None or str(class_weight) == "balanced":
            return class_weight
        raise InputError(
            f"class_weight must be 'balanced' or map classes to weights, but is {class_weight!r}."
        )
    known = names.tolist()
    for name in class_weight:
        check_choice("class in class_weight", name, known)
    return np.array([check_positive("A class's weight", class_weight.get(k, 1)) for k in known])


def among_all_classes(pairs: Array, trained: Array, classes: int) -> Array:
    """Return margins for every pair of the classes. One that was not `trained` on loses to all."""
    (first, second), seen = np.triu_indices(classes, 1), np.isin(np.arange(classes), trained)
    margins = np.tile(seen[first] * np.float32(1) - seen[second], (len(pairs), 1))
    margins[:, seen[first] & seen[second]] = pairs
    return margins


def class_factors(class_weight: Array | str | None, sizes: Array) -> Array:
    """Return each class's factor on C, for training rows of classes of these sizes."""
    if isinstance(class_weight, str):
        return sizes.sum() / (np.count_nonzero(sizes) * np.where(sizes, sizes, 1))
    return np.ones(len(sizes)) if class_weight is None else class_weight


@dataclass(frozen=True)
class Search:
    """A grid on one data set: `kernels` widest first, `costs` ascending."""

    H: Array
    y: Array
    kernels: Sequence[ScaledKernel]
    costs: Array
    metric: str = "accuracy"
    class_weight: Array | str | None = None
    n_jobs: int | None = None
    progress: Callable[[str], None] = lambda message: None
    sample_weight: Array | None = None
    _definite: dict[int, bool] = field(init=False, default_factory=dict)  # by width, once known

    def cells(self) -> pd.DataFrame:
        """Return one row per width and C."""
        return grid_cells(self.kernels, "C", self.costs)

    def cv_results(self, grids: Sequence[GridScores]) -> dict[str, Any]:
        """Return an ordinary cross-validation, under the keys that `GridSearchCV` uses."""
        splits = [score_of(self.metric, grid.tallies[0]).ravel() for grid in grids]
        mean = pooled_scores(self.metric, [grid.tallies[0] for grid in grids]).ravel()
        return {
            **grid_results(self.cells(), mean),
            **{f"split{index}_test_score": scores for index, scores in enumerate(splits)},
            "std_test_score": np.ma.masked_invalid(splits).std(axis=0).filled(0.0),
            "rank_test_score": rankdata(-np.round(mean, 12), method="min"),
            "converged": np.min([grid.converged for grid in grids], axis=0).ravel(),
        }

    def score_grid(self, fits: Sequence[Fit]) -> list[GridScores]:
        """Score every fit at every cell of the grid, with one kernel pass per width."""
        if self.metric == "roc_auc" and self.y.max() != 1:
            raise InputError("roc_auc is defined for two classes. Select by balanced_accuracy.")
        problems = [self._problem(fit.train, np.concatenate(fit.tests), self.costs) for fit in fits]
        by_width = []
        for width, kernel in enumerate(self.kernels):
            by_width.append(list(map(self._scores, fits, self._solve(width, problems))))
            self.progress(f"{kernel.name}: searched width {width + 1} of {len(self.kernels)}")
        by_fit = (map(np.array, zip(*own, strict=True)) for own in zip(*by_width, strict=True))
        return [GridScores(tallies.swapaxes(0, 1), *others) for tallies, *others in by_fit]

    def nested(self, plan: Plan) -> list[FoldResult]:
        """Return each split's result. Its test rows take no part in its choice."""
        grids = self.score_grid(plan.fits)
        tallies = [grid.tallies for grid in grids]
        inner = {split: plan.inner_scores(self.metric, tallies, split) for split in plan.splits}
        cells, results = {split: best_cell(scores) for split, scores in inner.items()}, {}
        for width in sorted({width for width, _ in cells.values()}):
            own = {split: cost for split, (at, cost) in cells.items() if at == width}
            problems = [self._problem(one.train, one.test, self.costs[[own[one]]]) for one in own]
            for split, refit in zip(own, self._solve(width, problems), strict=True):
                converged = np.min([grids[fit].converged for fit, _ in plan.inner_fits(split)], 0)
                chosen = width, float(self.costs[own[split]]), inner[split], converged
                said = refit.classes[0], refit.margins[0], bool(refit.converged[0])
                results[split] = FoldResult(split, *chosen, *said)
        return [results[split] for split in plan.splits]

    def held_out_pairs(
        self, fits: Sequence[Fit], width: int, cost: int, at_most: int
    ) -> tuple[Array, Array]:
        """Return some held-out rows, and their margins for every pair of classes at one cell."""
        problems: list[Problem] = []
        for fit in fits:
            if (room := at_most - sum(len(problem.test) for problem in problems)) > 0:
                test = fit.tests[0][np.isin(self.y[fit.tests[0]], self.y[fit.train])]
                test = test[sample_rows(len(test), room, 0, self.y[test])]
                problems.append(self._problem(fit.train, test, self.costs[[cost]], True))
        margins = [
            among_all_classes(found.pairs.T, self.y[self._order[problem.train]], self.y.max() + 1)
            for problem, found in zip(problems, self._solve(width, problems), strict=True)
        ]
        return self._order[np.concatenate([one.test for one in problems])], np.vstack(margins)

    def weights(self, train: Array) -> Array:
        """Return each class's factor on C. "balanced" counts the training rows alone."""
        sizes = np.bincount(self.y[train], self._weights_of(train), self.y.max() + 1)
        return class_factors(self.class_weight, sizes)

    @cached_property
    def _order(self) -> Array:
        """Rows by class: a pair of classes then reads two short stretches of each row of K."""
        return np.argsort(self.y, kind="stable")

    @cached_property
    def _places(self) -> Array:
        return np.argsort(self._order)

    def _problem(
        self, train: Array, test: Array, costs: Array, keep_pairs: bool = False
    ) -> Problem:
        own = 1.0 if self.sample_weight is None else self.sample_weight[train]
        sides = self._places[train], self._places[test]
        return Problem(*sides, costs, self.weights(train), own, keep_pairs)

    def _weights_of(self, rows: Array) -> Array | None:
        return None if self.sample_weight is None else self.sample_weight[rows]

    def _solve(self, width: int, problems: list[Problem]) -> list[Predictions]:
        K, solver, threads = self._gram(width), solve_by_smo, thread_count(self.n_jobs)
        if not self._definite[width]:
            solver, threads = solve_by_libsvm, libsvm_threads(len(self.y), threads)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # the results record it
            return run_interruptibly(partial(solver, K, self.y[self._order]), problems, threads)

    def _gram(self, width: int) -> Array:
        """Return K in float32. Cholesky's method may show it definite where theory cannot."""
        kernel = self.kernels[width]
        if kernel.kernel.positive_definite or len(self.H) > CHOLESKY_UP_TO:
            self._definite.setdefault(width, kernel.kernel.positive_definite)
        if width in self._definite:
            return map_matrix(kernel, self.H, np.float32, self.n_jobs, self._order)
        K = map_matrix(kernel, self.H, np.float64, self.n_jobs, self._order)
        single = K.astype(np.float32)
        K += 1 / kernel.scale
        K[np.diag_indices_from(K)] += _ENTRY_ERROR * len(K)
        with serial_blas():
            self._definite[width] = dpotrf(K.T, overwrite_a=True, clean=False)[1] == 0
        return single

    def _scores(self, fit: Fit, found: Predictions) -> tuple[list[list[Array]], Array, Array]:
        """Return the fields of `GridScores` at one width."""
        ends, count = np.cumsum([len(test) for test in fit.tests])[:-1], self.y.max() + 1
        classes, margins = (np.split(one, ends, axis=1) for one in (found.classes, found.margins))
        tallies = [
            [
                tally(self.metric, self.y[test], chosen, margin, count, self._weights_of(test))
                for chosen, margin in zip(*predicted, strict=True)
            ]
            for test, *predicted in zip(fit.tests, classes, margins, strict=True)
        ]
        return tallies, found.converged, (margins if self.metric == "roc_auc" else classes)[0]
