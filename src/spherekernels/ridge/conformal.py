"""Conformal intervals that are wide where the model errs much (Papadopoulos et al. 2011).

A row's scale is the mean error near it, plus a share of the overall one, times a Gaussian process's
spread there, which grows away from the training rows. An interval is as many scales wide as the
stated share of training rows needed, while they were held out of the whole fit.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg import lu_factor, lu_solve

from spherekernels.base.arrays import Array, Matrix
from spherekernels.base.threads import serial_blas, slices
from spherekernels.kernels.pairwise import pairwise
from spherekernels.learner.familiarity import Reference
from spherekernels.learner.grid import ScaledKernel

NEAR_ROWS = 25
_MOST_VECTORS = 500
OVERALL = 0.5  # steadies the scale where a few neighbours were lucky


@dataclass(frozen=True)
class ErrorBands:
    """The absolute error at each kept vector in `sizes`, and sorted error / scale `ratios`.

    So many vectors are `near` a row. `noise` is the ridge's penalty, or 0 to leave out the spread.
    """

    sizes: Array
    ratios: Array
    near: int = NEAR_ROWS
    noise: float = 0.0

    def scales(
        self, rows: Matrix, reference: Reference, kernel: ScaledKernel, n_jobs: int | None
    ) -> Array:
        count = max(1, min(int(self.near), len(self.sizes) // 3))
        local = [
            self.sizes[np.argpartition(H, count - 1, axis=1)[:, :count]].mean(axis=1)
            for H in reference.distances(rows, n_jobs)
        ]
        scales = np.concatenate(local) + OVERALL * self.sizes.mean() + 1e-300
        return scales * (self._spreads(rows, reference.rows, kernel, n_jobs) if self.noise else 1)

    def _spreads(
        self, rows: Matrix, kept: Matrix, kernel: ScaledKernel, n_jobs: int | None
    ) -> Array:
        """Return the spread given the kept vectors and a free mean, in that of a typical pair."""
        kept = kept[:: 1 + kept.shape[0] // _MOST_VECTORS].astype(np.float64)
        system = np.pad(pairwise(kept, None, kernel, n_jobs=n_jobs), (0, 1), constant_values=1)
        system[np.diag_indices(kept.shape[0])] += self.noise * self.near / NEAR_ROWS
        system[-1, -1] = 0
        with serial_blas():
            factor, found = lu_factor(system), []
            for block in slices(rows.shape[0], 4 * _MOST_VECTORS):
                k = pairwise(rows[block], kept, kernel, n_jobs=n_jobs)
                k = np.pad(k, ((0, 0), (0, 1)), constant_values=1).T
                found.append(-np.sum(k * lu_solve(factor, k), axis=0))
        return np.sqrt((self.noise + np.concatenate(found).clip(0)) / (self.noise + 1))


def ratio_at(ratios: Array, level: float) -> float:
    """Return how many scales an interval reaches: infinity, if rows were too few to tell."""
    rank = math.ceil(round(level * (len(ratios) + 1), 9))
    return ratios[rank - 1] if rank <= len(ratios) else np.inf
