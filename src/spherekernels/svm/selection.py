"""Choosing the map, the width and C of one model, by cross-validation on its training rows.

Under `map="auto"` each of them starts from a default, and leaves it only on clear evidence.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from spherekernels.base.arrays import Array
from spherekernels.base.threads import map_blocks
from spherekernels.kernels.base import check_dimension
from spherekernels.kernels.registry import Family
from spherekernels.kernels.widths import typical_distance
from spherekernels.learner.grid import ScaledKernel, best_cell, width_grid
from spherekernels.learner.screening import CLEAR, Trial, is_clear, screen_maps
from spherekernels.learner.training import Training
from spherekernels.maps.named import SphereMap
from spherekernels.svm.calibration import Calibration
from spherekernels.svm.search import GridScores, Search
from spherekernels.validation.arguments import among, fold_numbers
from spherekernels.validation.metrics import placements, pooled_scores
from spherekernels.validation.plan import Fit, search_sample

_USUAL_STEP, _USUAL_COST = -1.0, 1.0
_SCREENED_STEPS, _SCREENED_COSTS = (_USUAL_STEP, 1.0), (_USUAL_COST, 10.0, 100.0)


@dataclass(frozen=True)
class Choice:
    """The chosen map, not yet fitted, the `kernel` and `C`, and their `cell` in `cv_results`."""

    map: SphereMap
    kernel: ScaledKernel
    C: float
    cv_results: dict[str, Any]
    cell: int


@dataclass(frozen=True)
class _Distances:
    """H between the rows of `part` under one map, each with the splits that it may serve."""

    part: Training
    by_fits: list[tuple[Array, list[Fit]]]
    n: int
    typical: float


@dataclass(frozen=True)
class _Grid:
    """The scores of every cell under one map. All `searches` have the same rows and cells."""

    searches: list[tuple[Search, list[Fit]]]
    units: Array
    grids: list[GridScores]

    @property
    def search(self) -> Search:
        return self.searches[0][0]

    @property
    def scores(self) -> Array:
        return pooled_scores(self.search.metric, [grid.tallies[0] for grid in self.grids])

    def clear_cells(self, usual: tuple[int, int]) -> Array:
        """Return which cells may be chosen: the usual one, and those that are clearly better."""
        scores, hits = self.scores, self._hits_by_row()
        worth = self._worth(~np.isnan(hits[usual]))
        allowed = is_clear(scores - scores[usual], hits - hits[usual], worth, self.units)
        allowed[usual] = True
        if not allowed[best := best_cell(scores)]:  # the log loss may see what errors cannot
            allowed[best] = self.trial(best).gain_over(self.trial(usual)) > 0
        return allowed

    def trial(self, cell: tuple[int, int]) -> Trial:
        """Return each row's held-out log loss at one cell. It sees more than a few errors can."""
        y = self.search.y
        found = [search.held_out_pairs(fits, *cell, len(y)) for search, fits in self.searches]
        rows, pairs = map(np.concatenate, zip(*found, strict=True))
        calibration = Calibration.fit(pairs, rows, y, self.search.sample_weight, roughly=True)
        losses, p = np.full(len(y), np.nan), calibration.probabilities(pairs)
        losses[rows] = -np.log(np.maximum(p[np.arange(len(rows)), y[rows]], 1e-12))
        return Trial(losses, self._worth(~np.isnan(losses)), self.units)

    def _hits_by_row(self) -> Array:
        """Return each row's mean hit while it was held out, with shape (widths, costs, rows)."""
        sums, times = np.zeros((*self.scores.shape, len(self.units))), np.zeros(len(self.units))
        fits = (fit for _, own in self.searches for fit in own)
        for fit, grid in zip(fits, self.grids, strict=True):
            sums[..., fit.tests[0]] += self._hits(grid.said, self.search.y[fit.tests[0]])
            times[fit.tests[0]] += 1
        return np.where(times > 0, sums / np.maximum(times, 1), np.nan)

    def _hits(self, said: Array, y: Array) -> Array:
        if self.search.metric != "roc_auc":
            return said == y
        hits = np.apply_along_axis(lambda one: placements(y == 1, one, np.ones(len(y))), 2, said)
        return np.nan_to_num(hits)

    def _worth(self, tested: Array) -> Array:
        """Return each row's weight in the score."""
        search = self.search
        counts = tested * (1.0 if search.sample_weight is None else search.sample_weight)
        sizes = np.bincount(search.y, counts)
        if search.metric == "accuracy":
            return counts / sizes.sum()
        # The classes weigh alike; under ROC AUC, each of the two brings its own error.
        parts = 1 if search.metric == "roc_auc" else np.count_nonzero(sizes)
        return counts / np.maximum(parts * sizes[search.y], 1e-300)


@dataclass(frozen=True)
class Selection:
    """The training rows with their splits, and the grid to search."""

    training: Training
    fits: list[Fit]
    family: Family
    steps: Sequence[float]
    costs: Array
    metric: str
    class_weight: Array | str | None

    def choose(self, maps: list[SphereMap], is_cautious: bool) -> Choice:
        """Return the best of the maps with its best cell; if cautious, the clearly best cell."""
        training, y = self.training, self.training.y
        sample = search_sample(fold_numbers(self.fits, len(y)), y, training.seed)
        map, distances = screen_maps(maps, lambda map: self._attempt(map, sample))
        # An H for each split takes too much memory for more rows than the sample's.
        rows = sample if training.landmarks or map.learns_from_labels else np.arange(len(y))
        if distances is None or len(rows) > len(sample):
            distances = self._distances(map, rows)
        grid = self._scored(distances, self.steps, self.costs)
        scores, kernels = grid.scores, grid.search.kernels
        if is_cautious:
            width = _nearest(sorted(set(self.steps))[: len(kernels)], _USUAL_STEP)
            usual = width, _nearest(np.log(self.costs), np.log(_USUAL_COST))
            scores = np.where(grid.clear_cells(usual), scores, -np.inf)
        (width, cost), results = best_cell(scores), grid.search.cv_results(grid.grids)
        cell = width * len(self.costs) + cost
        return Choice(map, kernels[width], self.costs[cost], results, cell)

    def _attempt(self, map: SphereMap, sample: Array) -> Trial:
        """Try a map on the sample, at a few cells."""
        self.training.progress(f"trying the {map.name} map")
        steps = {self.steps[_nearest(self.steps, step)] for step in _SCREENED_STEPS}
        costs = self.costs[[_nearest(np.log(self.costs), np.log(C)) for C in _SCREENED_COSTS]]
        distances = self._distances(map, sample)
        grid = self._scored(distances, list(steps), np.unique(costs))
        is_unbeatable = (1 - grid.scores.max()) * len(sample) <= CLEAR**2
        trial = grid.trial(best_cell(grid.scores))
        return replace(trial, is_unbeatable=is_unbeatable, work=distances)

    def _distances(self, map: SphereMap, rows: Array) -> _Distances:
        part, fits = self.training.take(rows), among(self.fits, rows)
        each = part.distances(map, self.training, fits)
        served = [[fit] for fit in fits] if map.learns_from_labels else [fits]
        n = check_dimension(map.dimension(part.X.shape[1]))
        typical = typical_distance(each[0], weights=part.weights)
        return _Distances(part, list(zip(each, served, strict=True)), n, typical)

    def _scored(self, distances: _Distances, steps: Sequence[float], costs: Array) -> _Grid:
        part = distances.part
        kernels = width_grid(self.family, distances.n, distances.typical, steps)
        how = self.metric, self.class_weight, part.n_jobs, part.progress, part.weights
        searches = [(Search(H, part.y, kernels, costs, *how), own) for H, own in distances.by_fits]
        found = map_blocks(lambda one: one[0].score_grid(one[1]), searches, part.n_jobs)
        return _Grid(searches, part.units, [grid for grids in found for grid in grids])


def _nearest(values: Any, wanted: float) -> int:
    return int(np.abs(np.subtract(values, wanted)).argmin())
