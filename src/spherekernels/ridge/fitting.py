"""One ridge model from its training rows: the map, the search, and the fit without rows."""

from dataclasses import dataclass, replace

import numpy as np

from spherekernels.base.arrays import Array, Matrix
from spherekernels.base.sampling import sample_rows
from spherekernels.base.threads import map_blocks, serial_blas
from spherekernels.kernels.base import check_dimension
from spherekernels.kernels.pairwise import map_matrix
from spherekernels.learner.clumps import Kept
from spherekernels.learner.expansion import Expansion
from spherekernels.learner.familiarity import Reference
from spherekernels.learner.grid import ScaledKernel, best_cell
from spherekernels.learner.screening import Trial, screen_maps
from spherekernels.learner.subspace import Subspace
from spherekernels.learner.training import SMALLEST_CLUMP, Training
from spherekernels.maps.named import SphereMap
from spherekernels.ridge.conformal import NEAR_ROWS, ErrorBands
from spherekernels.ridge.search import SEARCHED_ROWS, RidgeFit, RidgeSearch, predictions_of
from spherekernels.ridge.solver import solve_exactly
from spherekernels.validation.folds import assign_folds
from spherekernels.validation.plan import Fit, plain_fits

_FOLDS = 5
_SCREENED_ROWS = 1000
_HELD_OUT_ROWS = 1000
_FEW_ROWS = 100  # with so few, the luck of the chosen cell would narrow intervals


@dataclass(frozen=True)
class Machine:
    """One fit, with the search that it came from. Its `bands` have scales, but no ratios yet."""

    map: SphereMap
    expansion: Expansion
    reference: Reference
    bands: ErrorBands
    found: RidgeFit


@dataclass(frozen=True)
class Regression:
    """The training rows and the grid. With groups, whole folds are left out, and else rows."""

    training: Training
    search: RidgeSearch
    has_groups: bool

    @property
    def folds(self) -> Array:
        units, given = self.training.units, self.training.folds
        if given is not None and np.ptp(given):
            return np.unique(given, return_inverse=True)[1]
        count = len(np.unique(units))
        groups = units if 1 < count < len(units) else None
        folds = min(_FOLDS, len(units) if groups is None else count)
        return assign_folds(np.zeros(len(units)), folds, 1, self.training.seed, groups)[0]

    def best_map(self, maps: list[SphereMap]) -> SphereMap:
        """Return the usual map for this kind of data, or one whose error is clearly smaller."""
        steps = sorted(set(self.search.steps))
        search = replace(self.search, steps=steps[min(2, len(steps) - 1) :: 3], landmarks=None)
        small = replace(self._sample(_SCREENED_ROWS), search=search)
        # All maps must meet the same folds, and one that learns from labels cannot leave one out.
        by_folds = self.has_groups or any(map.learns_from_labels for map in maps)
        part, y = small.training, small.training.y

        def attempt(map: SphereMap) -> Trial:
            part.progress(f"trying the {map.name} map")
            if map.learns_from_labels:
                errors = small._refitting(map)[2]
            else:
                rows = part.mapped(map.fit(self.training.X, self.training.places))
                n = map.dimension(part.X.shape[1])
                errors = search.fit(rows, n, y, small.folds if by_folds else None).errors
            return Trial(errors**2, np.full(len(y), 1 / len(y)), part.units)

        return screen_maps(maps, attempt)[0]

    def fit(self, blank: SphereMap) -> Machine:
        """Choose the width and the penalty under this map, and fit all rows with them."""
        training, search, y = self.training, self.search, self.training.y
        map, rows = training.fitted(blank)
        n, kept = check_dimension(map.dimension(training.X.shape[1])), Kept.of(training, rows)
        is_one_cell = len(search.kernels or ()) == len(search.penalties) == 1
        if is_refitted := map.learns_from_labels and not is_one_cell:
            kernels, scores, errors = self._sample(SEARCHED_ROWS)._refitting(blank)
            width, penalty = best_cell(scores)
            search = replace(search, kernels=[kernels[width]], penalties=self._penalties[[penalty]])
        if search.landmarks and kept.vectors.shape[0] < 2:  # too few groups for any mean
            exact = replace(search, landmarks=None)
            return replace(self._sample(SEARCHED_ROWS), search=exact).fit(blank)
        means = None if training.keeps_rows else kept.vectors
        found = search.fit(rows, n, y, self.folds if self.has_groups else None, means=means)
        near = NEAR_ROWS // (1 if training.keeps_rows else SMALLEST_CLUMP)
        sizes = kept.means_of(np.abs(found.errors))
        bands = ErrorBands(sizes, np.empty(0), near, found.params["penalty"])
        is_final = training.keeps_rows or search.landmarks
        expansion = found.margin if is_final else _without_rows(training, rows, kept, found)
        if is_refitted:
            grid = kernels, self._penalties, scores, width, penalty
            found = RidgeFit(found.margin, found.mean, errors, *grid)
        return Machine(map, expansion, Reference.of(training, map, rows, kept), bands, found)

    def held_out(self, blank: SphereMap, found: RidgeFit) -> list[Array]:
        """Return some rows, with their predictions, scales and measures while held out."""
        search, training, parts = replace(self.search, kernels=found.kernels), self.training, []
        if len(training.y) > _FEW_ROWS:
            kernels, penalties = [found.kernels[found.width]], found.penalties[[found.penalty]]
            most = _FEW_ROWS if search.landmarks else len(training.y)  # one cell needs no sample
            search = replace(search, kernels=kernels, penalties=penalties, searched_rows=most)
        for part, test in training.held_out(plain_fits(self.folds[None]), _HELD_OUT_ROWS):
            machine, n_jobs = replace(self, training=part, search=search).fit(blank), part.n_jobs
            reference = machine.reference
            rows, measures = reference.held_out(machine.map, training.take(test))
            predicted = predictions_of(machine.expansion, machine.found.mean, rows, n_jobs)
            scales = machine.bands.scales(rows, reference, machine.expansion.kernel, n_jobs)
            parts.append([test, predicted, scales, measures])
        return [np.concatenate(part) for part in zip(*parts, strict=True)]

    @property
    def _penalties(self) -> Array:
        return np.sort(self.search.penalties)[::-1]

    def _sample(self, at_most: int) -> "Regression":
        rows = sample_rows(len(self.training.y), at_most, self.training.seed, self.folds, 2)
        return replace(self, training=self.training.take(rows))

    def _refitting(self, map: SphereMap) -> tuple[list[ScaledKernel], Array, Array]:
        """Return the kernels, each cell's R² and the best one's errors, with a map a fold."""
        training, y, fits = self.training, self.training.y, plain_fits(self.folds[None])
        distances = training.distances(map, training, fits)
        kernels = self.search.grid(distances[0], map.dimension(training.X.shape[1]))
        errors = np.empty((len(kernels), len(self._penalties), len(y)))

        def fill(job: tuple[Array, Fit]) -> None:
            H, (train, (test,)) = job[0], (job[1].train, job[1].tests)
            for width, kernel in enumerate(kernels):
                K = map_matrix(kernel, H, n_jobs=1)[:, train]
                path = solve_exactly(K[train], y[train], self._penalties, None)
                predicted = path.coefficients @ K[test].T + path.intercepts[:, None]
                errors[width][:, test] = y[test] - predicted

        map_blocks(fill, zip(distances, fits, strict=True), training.n_jobs)
        scores = 1 - np.mean(errors**2, axis=2) / (y.var() or 1.0)
        return kernels, scores, errors[best_cell(scores)]


def _without_rows(training: Training, rows: Matrix, kept: Kept, exact: RidgeFit) -> Expansion:
    """Fit again, within the kept means and the exact fit's own linear direction."""
    weights = exact.margin.coefficients @ rows
    space = Subspace.for_means(exact.margin.kernel, kept, weights, training.n_jobs)
    features = space.features(rows, training.n_jobs)
    features -= (centre := features.mean(axis=0))
    with serial_blas():
        scatter = features.T @ features + exact.params["penalty"] * np.eye(len(centre))
        weights = np.linalg.solve(scatter, features.T @ (training.y - exact.mean))
    return space.expansion(weights[None], -weights[None] @ centre)
