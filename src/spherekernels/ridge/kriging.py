"""Kriging on the sphere: the kernel, its width and the noise by their likelihood, and the spread.

A ridge's prediction is a Gaussian process's mean, and its penalty that process's noise. All here
conditions a place on its nearest stations alone (Vecchia 1988). So the cost grows with the number
of places, and not with its cube.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import numpy as np
from scipy import linalg, optimize, stats
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from spherekernels.base.arrays import Array
from spherekernels.base.errors import InputError
from spherekernels.base.sampling import sample_rows
from spherekernels.base.threads import map_blocks, serial_blas, slices
from spherekernels.kernels.matern import Matern
from spherekernels.kernels.pairwise import pairwise
from spherekernels.kernels.registry import Family
from spherekernels.learner.expansion import Expansion
from spherekernels.learner.grid import ScaledKernel, width_grid
from spherekernels.learner.screening import CLEAR
from spherekernels.ridge.conformal import OVERALL, ratio_at

NEIGHBOURS = 24
_SCORED, _EARLY = 1000, 200  # stations in the likelihood; the early ones of its order see far
_CELLS_PER_BLOCK, _PLACES_PER_BLOCK = 1 << 21, 2000
_NARROWEST = 4e11  # a concentration, of 14 m; narrower kernels are not computed
_LONG_RANGE = 6.0  # the deviance that a range as long as the typical distance must earn


@dataclass(frozen=True)
class Patches:
    """Sets of stations by `members`, each with the place to predict last, and their `H`."""

    members: Array
    H: Array

    @classmethod
    def of(cls, stations: Array, near: Array, places: Array, own: Array | int = 0) -> Self:
        """`near` has the stations of each of the `places`, and `own` its number if it is one."""
        points = np.concatenate([stations[near], places[:, None]], axis=1)
        points -= places[:, None]  # so that short distances keep their digits
        products = points @ points.mT
        halves = products.diagonal(axis1=1, axis2=2) / 2
        H = np.clip(halves[:, None] + halves[..., None] - products, 0, 2)
        return cls(np.column_stack([near, np.broadcast_to(own, len(near))]), H)

    def krige(self, kernel: ScaledKernel, noise: float, y: Array) -> tuple[Array, Array]:
        """Return each member's error given those before it, and its spread. `y` has the mean 0."""
        count, size = self.members.shape
        C, (i, j) = np.zeros((count, size + 1, size + 1)), np.tril_indices(size, -1)
        C[:, i, j] = kernel(self.H[:, i, j].ravel()).reshape(count, -1) + 1 / kernel.scale
        C[:, range(size), range(size)] = 1 / kernel.scale + noise
        # The factor's last row then solves for the values. It reads the lower triangle alone.
        C[:, -1, :-1], C[:, -1, -1] = y[self.members], 1e300
        L = np.linalg.cholesky(C)
        spreads = L.diagonal(axis1=1, axis2=2)[:, :-1]
        return L[:, -1, :-1] * spreads, spreads


@dataclass(frozen=True)
class Process:
    """A `kernel` and its `noise`, with each scored station's part in the deviance."""

    kernel: ScaledKernel
    noise: float
    deviances: Array


def patches_of(stations: Array, chosen: Array, is_barred: Callable[[Array], Array]) -> Patches:
    """Return the `chosen` stations with their nearest, but for those that are barred to each."""
    found = []
    for block in slices(len(chosen), max(1, _CELLS_PER_BLOCK // len(stations))):
        chords = cdist(stations[chosen[block]], stations)
        chords[is_barred(chosen[block, None])] = np.inf
        count = min(NEIGHBOURS, np.isfinite(chords).sum(axis=1).min())
        near = np.argpartition(chords, count - 1, axis=1)[:, :count]
        found.append(np.take_along_axis(near, np.take_along_axis(chords, near, 1).argsort(), 1))
    count = min(part.shape[1] for part in found)
    near = np.concatenate([part[:, :count] for part in found])
    return Patches.of(stations, near, stations[chosen], chosen)


def likeliest(
    stations: Array,
    y: Array,
    families: Sequence[Family],
    typical: float,
    bounds: Array,
    seed: int,
    n_jobs: int | None,
) -> list[Process]:
    """Return each family's best process. `bounds` has the least and most step, and noise."""
    order = np.random.default_rng(seed).permutation(len(y))
    stations, y, first = stations[order], y[order] - y.mean(), min(NEIGHBOURS, len(y) - 1)
    later = _EARLY + sample_rows(max(0, len(y) - _EARLY), _SCORED - _EARLY, seed)
    chosen = np.concatenate([np.arange(first, min(_EARLY, len(y))), later])
    patches = patches_of(stations, chosen, lambda own: np.arange(len(y)) >= own)
    is_scored = np.zeros(patches.members.shape, bool)
    is_scored[0] = is_scored[:, -1] = True
    low, high = np.transpose([bounds[0], np.log2(bounds[1])])
    high[0] = np.clip(np.log2(_NARROWEST * typical), low[0], high[0])
    anchor = np.clip(0, low[0], high[0])

    def best_of(family: Family) -> Process:
        middle = width_grid(family, 3, typical, [anchor])[0].kernel

        @cache
        def kernel_at(step: float) -> ScaledKernel:
            if not isinstance(middle, Matern) or step == anchor or not family.has_width:
                return width_grid(family, 3, typical, [step])[0]
            # Two steps about halve the length. To solve for it would take most of a fit's time.
            length = middle.length_scale * 2 ** ((anchor - step) / 2)
            return ScaledKernel(family.name, Matern(middle.nu, length), 3, typical)

        @cache
        def at(step: float, log_noise: float) -> Process:
            kernel, noise = kernel_at(step), float(2**log_noise)
            errors, spreads = (part[is_scored] for part in patches.krige(kernel, noise, y))
            squares = (errors / spreads) ** 2 + 1e-300
            deviances = squares / squares.mean() + np.log(squares.mean() * spreads**2)
            return Process(kernel, noise, deviances)

        def deviance(x: Array) -> float:
            try:
                # Stations say little of a range beyond their own extent.
                return float(at(*x).deviances.sum() + _LONG_RANGE * 2 ** (-x[0] / 2))
            except (InputError, np.linalg.LinAlgError):  # too narrow, or too little noise
                return 1e300

        start = min((np.clip([step, -4], low, high) for step in (0, 3, 6, 9, 12)), key=deviance)
        corners = start + np.vstack([[0, 0], np.diag(np.where(start > (low + high) / 2, -2, 2))])
        options = {"initial_simplex": corners.clip(low, high), "xatol": 0.3, "fatol": 0.3}
        limits = optimize.Bounds(low, high)
        best = optimize.minimize(deviance, start, (), "Nelder-Mead", bounds=limits, options=options)
        return at(*best.x)

    return map_blocks(best_of, families, n_jobs)


def clearly_best(processes: Sequence[Process]) -> int:
    """Return the first process, unless another is clearly likelier."""
    gains = [processes[0].deviances - one.deviances for one in processes]
    return int(np.argmax([gain.mean() * (gain.mean() > CLEAR * stats.sem(gain)) for gain in gains]))


def exact_mean(stations: Array, y: Array, process: Process, n_jobs: int | None) -> Expansion:
    """Return the ridge's fit at the process's kernel and noise, by one Cholesky factor."""
    plain, level = _solved(stations, np.column_stack([y, np.ones(len(y))]), process, n_jobs).T
    bias = plain.sum() / level.sum()
    return Expansion(process.kernel, stations, None, (plain - bias * level)[None], np.array([bias]))


def _solved(stations: Array, sides: Array, process: Process, n_jobs: int | None) -> Array:
    K = pairwise(stations, None, process.kernel, n_jobs=n_jobs)
    K += 1 / process.kernel.scale
    K[np.diag_indices_from(K)] += process.noise
    with serial_blas():
        return linalg.cho_solve(linalg.cho_factor(K.T, overwrite_a=True), sides)


@dataclass(frozen=True)
class PlaceBands:
    """Intervals that are so many posterior spreads wide, which grow with the distance to stations.

    Among the stations that number is conformal: `sizes` has the held-out error over the spread at
    some `sites`, and `ratios` the same over its neighbours'. Far away it is Student's t times the
    process's `amplitude`, on the number of independent `regions` that the stations are worth. The
    first holds where a share `near` of the variance is left, and gives way as all of it is.
    """

    sites: Array
    sizes: Array
    ratios: Array
    noise: float
    near: float
    amplitude: float
    regions: float

    @classmethod
    def of(
        cls, stations: Array, y: Array, patches: Patches, process: Process, errors: Array | None
    ) -> tuple[Self, Array]:
        """Return the bands, and the held-out errors. Given `errors` stand in for the process's."""
        kernel, noise, sites = process.kernel, process.noise, patches.members[:, -1]
        own, spreads = (part[:, -1] for part in patches.krige(kernel, noise, y - y.mean()))
        errors, sill = own if errors is None else errors, 1 / kernel.scale + noise
        some = stations[sites[sample_rows(len(sites), _SCORED, 0)]]
        regions = sill * _solved(some, np.ones(len(some)), process, 1).sum()
        # A field without noise errs less than its spreads say, but varies far away as it does here.
        amplitude = np.sqrt(max(np.mean((own / spreads) ** 2), y.var() / sill))
        numbers = np.median(spreads**2) / sill, amplitude, regions
        bands = cls(stations[sites], np.abs(errors) / spreads, np.empty(0), noise, *numbers)
        ratios = np.sort(bands.sizes / bands._scales(bands.sites, skip=1))
        return replace(bands, ratios=ratios), errors

    def half_widths(
        self, places: Array, level: float, stations: Array, kernel: ScaledKernel
    ) -> Array:
        if np.isinf(ratio := ratio_at(self.ratios, level)):
            return np.full(len(places), np.inf)
        tree, count = KDTree(stations), np.arange(min(NEIGHBOURS, len(stations))) + 1

        def spread(block: slice) -> Array:
            patches = Patches.of(stations, tree.query(places[block], count)[1], places[block])
            return patches.krige(kernel, self.noise, np.zeros(len(stations)))[1][:, -1]

        spreads = np.concatenate(list(map(spread, slices(len(places), _PLACES_PER_BLOCK))))
        left = spreads**2 / (1 / kernel.scale + self.noise)
        far = np.sqrt(np.clip((left - self.near) / max(1 - self.near, 1e-9), 0, 1))
        t = stats.t.ppf((1 + level) / 2, max(self.regions - 1, 2))
        beyond = t * self.amplitude * np.sqrt(1 + 1 / self.regions)
        return spreads * ((1 - far) * ratio * self._scales(places) + far * beyond)

    def _scales(self, places: Array, skip: int = 0) -> Array:
        count = np.arange(min(NEIGHBOURS, len(self.sites) - 1)) + 1 + skip
        near = KDTree(self.sites).query(places, count)[1]
        return self.sizes[near].mean(axis=1) + OVERALL * self.sizes.mean() + 1e-300
