"""Choosing the map, the width and C of one model, by cross-validation on its training rows.

On a hundred rows the best of many cells is mostly the luckiest, and does worse on new rows than a
sound default. So `map="auto"` starts from a default, and leaves it only on clear evidence.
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
from spherekernels.learner.grid import width_grid
from spherekernels.maps.kinds import candidate_maps
from spherekernels.maps.named import SphereMap
from spherekernels.svm.calibration import Calibration
from spherekernels.svm.search import GridScores, Search, best_cell, pooled_scores
from spherekernels.validation.arguments import among, fold_numbers
from spherekernels.validation.folds import Fit, search_sample

_USUAL_STEP, _USUAL_COST = -1.0, 1.0
_SCREENED_STEPS, _SCREENED_COSTS = (_USUAL_STEP, 1.0), (_USUAL_COST, 10.0, 100.0)
CLEAR = 2.0  # standard errors of the paired difference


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
        fitted, rows, H = self._screen_maps() if map is None else (self._fitted(map), None, None)
        if rows is None or H is None or len(H) < len(self.y):
            rows = fitted.apply(self.X, self.places)
            H = pairwise(rows[sample] if on_a_sample else rows, n_jobs=self.n_jobs)
        search = self._search(fitted, H, sample)
        fits = among(self.fits, sample)
        grids = search.score_grid(fits, keep_hits=cautious)
        results = search.cv_results(grids)
        scores = results["mean_test_score"].reshape(len(search.kernels), -1)
        if cautious:
            steps = sorted(set(self.steps))[: len(search.kernels)]
            usual = _nearest(steps, _USUAL_STEP), _nearest(np.log(self.costs), np.log(_USUAL_COST))
            hits = _hits_by_row(search, fits, grids)
            is_clear = _is_clear_gain(search, scores - scores[usual], hits - hits[usual])
            is_clear[usual] = True
            if not is_clear[best := best_cell(scores)]:  # the log loss may see what errors cannot
                is_clear[best] = (
                    _gain_in_loss(
                        search, *(_log_losses(search, fits, *cell) for cell in (usual, best))
                    )
                    > 0
                )
            scores = np.where(is_clear, scores, -np.inf)
        return Choice(fitted, rows, sample, search, fits, results, *best_cell(scores))

    def _screen_maps(self) -> tuple[SphereMap, Matrix, Array]:
        """Return the usual map for this kind of data, or one whose log loss is clearly lower.

        With it come the mapped rows of the sample that it was tried on, and their distances.
        """
        steps = {self.steps[_nearest(self.steps, step)] for step in _SCREENED_STEPS}
        costs = self.costs[[_nearest(np.log(self.costs), np.log(C)) for C in _SCREENED_COSTS]]
        small, sample = replace(self, steps=list(steps), costs=np.unique(costs)), self._sample()
        X, fits = self.X if len(sample) == len(self.y) else self.X[sample], among(self.fits, sample)
        maps, usual, best_gain = candidate_maps(self.X), None, 0.0
        for map in (self._fitted(one) for one in maps):
            rows = map.apply(X, self.places.of(sample))
            H = pairwise(rows, n_jobs=self.n_jobs)
            if len(maps) == 1:
                return map, rows, H
            self.progress(f"trying the {map.name} map")
            search = small._search(map, H, sample)
            grids = search.score_grid(fits)
            scores = pooled_scores(self.metric, [grid.tallies[0] for grid in grids])
            losses = _log_losses(search, fits, *best_cell(scores))
            if usual is None:
                usual, best = losses, (map, rows, H)
                if (1 - scores.max()) * len(sample) <= CLEAR**2:
                    break  # not even a perfect score would be a clear gain
            if (gain := _gain_in_loss(search, usual, losses)) > best_gain:
                best, best_gain = (map, rows, H), gain
        return best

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


def _log_losses(search: Search, fits: list[Fit], width: int, cost: int) -> Array:
    """Return each row's held-out log loss at one cell. It sees more than a few errors can."""
    rows, pairs = search.held_out_pairs(fits, width, cost, len(search.y))
    calibration = Calibration.fit(pairs, rows, search.y, search.sample_weight, roughly=True)
    losses, p = np.full(len(search.y), np.nan), calibration.probabilities(pairs)
    losses[rows] = -np.log(np.maximum(p[np.arange(len(rows)), search.y[rows]], 1e-12))
    return losses


def _gain_in_loss(search: Search, usual: Array, other: Array) -> float:
    """Return by how much the other's mean loss is lower, or 0 if that could be luck."""
    gain = _worth(search, ~np.isnan(other)) @ np.nan_to_num(usual - other)
    return float(gain * _is_clear_gain(search, gain, usual - other))


def _is_clear_gain(search: Search, gains: Array, changes: Array) -> Array:
    """Return which gains exceed their luck, given the change in each row's hit or loss."""
    worth = _worth(search, ~np.isnan(changes.reshape(-1, changes.shape[-1])[0]))
    return gains > 1e-12 + CLEAR * np.sqrt(np.nan_to_num(changes) ** 2 @ worth**2)


def _worth(search: Search, tested: Array) -> Array:
    """Return each row's weight in the score."""
    counts = tested * (1.0 if search.sample_weight is None else search.sample_weight)
    sizes = np.bincount(search.y, counts)
    if search.metric == "accuracy":
        return counts / sizes.sum()
    # The classes weigh alike; under ROC AUC, each of the two brings its own error.
    parts = 1 if search.metric == "roc_auc" else np.count_nonzero(sizes)
    return counts / np.maximum(parts * sizes[search.y], 1e-300)
