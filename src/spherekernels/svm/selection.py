"""Choosing the map, the width and C of one model, by cross-validation on its training rows.

Under `map="auto"` each of them starts from a default, and leaves it only on clear evidence.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from spherekernels.base.arrays import Array, Matrix, Places
from spherekernels.kernels.base import check_dimension
from spherekernels.kernels.pairwise import pairwise
from spherekernels.kernels.registry import Family
from spherekernels.kernels.widths import typical_distance
from spherekernels.learner.grid import best_cell, width_grid
from spherekernels.learner.screening import CLEAR, Trial, is_clear, screen_maps
from spherekernels.maps.named import SphereMap
from spherekernels.svm.calibration import Calibration
from spherekernels.svm.search import GridScores, Search
from spherekernels.validation.arguments import among, fold_numbers
from spherekernels.validation.metrics import pooled_scores
from spherekernels.validation.plan import Fit, search_sample

_USUAL_STEP, _USUAL_COST = -1.0, 1.0
_SCREENED_STEPS, _SCREENED_COSTS = (_USUAL_STEP, 1.0), (_USUAL_COST, 10.0, 100.0)


@dataclass(frozen=True)
class Choice:
    """The chosen cell of `search`, which ran on the `sample` of the mapped `rows`, over `fits`."""

    map: SphereMap
    rows: Matrix
    sample: Array
    search: Search
    fits: list[Fit]
    cv_results: dict[str, Any]
    width: int
    cost: int


@dataclass(frozen=True)
class Selection:
    """The training rows with their splits, and the grid to search. `y` numbers the classes.

    `units` numbers each row's group, or the row itself.
    """

    X: Matrix
    places: Places
    y: Array
    units: Array
    weights: Array | None
    fits: list[Fit]
    family: Family
    steps: Sequence[float]
    costs: Array
    metric: str
    class_weight: Array | str | None
    seed: int
    n_jobs: int | None
    progress: Callable[[str], None]

    def choose(self, map: SphereMap | None, on_a_sample: bool) -> Choice:
        """Return the best cell under this map. With None, choose the map too, and with caution."""
        cautious, sample = map is None, self._sample() if on_a_sample else np.arange(len(self.y))
        fitted, work = self._screen_maps() if map is None else (self._fitted(map), None)
        rows, H = work or (None, None)
        if H is None or len(H) < len(self.y):
            rows = fitted.apply(self.X, self.places)
            H = pairwise(rows[sample] if on_a_sample else rows, n_jobs=self.n_jobs)
        search, fits = self._search(fitted, H, sample), among(self.fits, sample)
        grids = search.score_grid(fits, keep_hits=cautious)
        results = search.cv_results(grids)
        scores = results["mean_test_score"].reshape(len(search.kernels), -1)
        if cautious:
            scores = np.where(self._clear_cells(search, fits, grids, scores), scores, -np.inf)
        return Choice(fitted, rows, sample, search, fits, results, *best_cell(scores))

    def _clear_cells(
        self, search: Search, fits: list[Fit], grids: list[GridScores], scores: Array
    ) -> Array:
        """Return which cells may be chosen: the usual one, and those that are clearly better."""
        steps = sorted(set(self.steps))[: len(search.kernels)]
        usual = _nearest(steps, _USUAL_STEP), _nearest(np.log(self.costs), np.log(_USUAL_COST))
        hits = _hits_by_row(search, fits, grids)
        worth = _worth(search, ~np.isnan(hits[usual]))
        allowed = is_clear(scores - scores[usual], hits - hits[usual], worth)
        allowed[usual] = True
        if not allowed[best := best_cell(scores)]:  # the log loss may see what errors cannot
            allowed[best] = _trial(search, fits, best).gain_over(_trial(search, fits, usual)) > 0
        return allowed

    def _screen_maps(self) -> tuple[SphereMap, tuple[Matrix, Array] | None]:
        """Return the map, and the mapped rows of the sample that it was tried on with their H."""
        steps = {self.steps[_nearest(self.steps, step)] for step in _SCREENED_STEPS}
        costs = self.costs[[_nearest(np.log(self.costs), np.log(C)) for C in _SCREENED_COSTS]]
        small, sample = replace(self, steps=list(steps), costs=np.unique(costs)), self._sample()
        X, fits = self.X if len(sample) == len(self.y) else self.X[sample], among(self.fits, sample)

        def attempt(map: SphereMap) -> Trial:
            self.progress(f"trying the {map.name} map")
            rows = map.apply(X, self.places.of(sample))
            search = small._search(map, pairwise(rows, n_jobs=self.n_jobs), sample)
            tallies = [grid.tallies[0] for grid in search.score_grid(fits)]
            scores = pooled_scores(self.metric, tallies)
            is_unbeatable = (1 - scores.max()) * len(sample) <= CLEAR**2
            trial = _trial(search, fits, best_cell(scores))
            return replace(trial, is_unbeatable=is_unbeatable, work=(rows, search.H))

        return screen_maps(self.X, self._fitted, attempt)

    def _fitted(self, map: SphereMap) -> SphereMap:
        return map.fit(self.X, self.places, self.weights)

    def _sample(self) -> Array:
        return search_sample(fold_numbers(self.fits, len(self.y)), self.y, self.seed)

    def _search(self, map: SphereMap, H: Array, sample: Array) -> Search:
        n = check_dimension(map.dimension(self.X.shape[1]))
        weights = None if self.weights is None else self.weights[sample]
        grid = width_grid(self.family, n, typical_distance(H, weights=weights), self.steps)
        scoring = self.metric, self.class_weight, self.n_jobs, self.progress, weights
        return Search(H, self.y[sample], grid, self.costs, *scoring)


def _nearest(values: Any, wanted: float) -> int:
    return int(np.abs(np.subtract(values, wanted)).argmin())


def _hits_by_row(search: Search, fits: list[Fit], grids: list[GridScores]) -> Array:
    """Return each row's mean hit while it was held out, with shape (widths, costs, rows)."""
    sums = np.zeros((len(search.kernels), len(search.costs), len(search.y)))
    times = np.zeros(len(search.y))
    for fit, grid in zip(fits, grids, strict=True):
        sums[..., fit.tests[0]] += grid.hits
        times[fit.tests[0]] += 1
    return np.where(times > 0, sums / np.maximum(times, 1), np.nan)


def _trial(search: Search, fits: list[Fit], cell: tuple[int, int]) -> Trial:
    """Return each row's held-out log loss at one cell. It sees more than a few errors can."""
    rows, pairs = search.held_out_pairs(fits, *cell, len(search.y))
    calibration = Calibration.fit(pairs, rows, search.y, search.sample_weight, roughly=True)
    losses, p = np.full(len(search.y), np.nan), calibration.probabilities(pairs)
    losses[rows] = -np.log(np.maximum(p[np.arange(len(rows)), search.y[rows]], 1e-12))
    return Trial(losses, _worth(search, ~np.isnan(losses)))


def _worth(search: Search, tested: Array) -> Array:
    """Return each row's weight in the score."""
    counts = tested * (1.0 if search.sample_weight is None else search.sample_weight)
    sizes = np.bincount(search.y, counts)
    if search.metric == "accuracy":
        return counts / sizes.sum()
    # The classes weigh alike; under ROC AUC, each of the two brings its own error.
    parts = 1 if search.metric == "roc_auc" else np.count_nonzero(sizes)
    return counts / np.maximum(parts * sizes[search.y], 1e-300)
