"""Conformal intervals that are wide where the model errs much (Papadopoulos et al. 2011).

A row's scale is the mean error near it, plus a share of the overall one. An interval is as many
scales wide as the stated share of training rows needed, while they were held out of the whole fit.
"""

import math
from dataclasses import dataclass

import numpy as np

from spherekernels.base.arrays import Array, Matrix
from spherekernels.learner.familiarity import Reference

NEAR_ROWS = 25
_OVERALL = 0.5  # steadies the scale where a few neighbours were lucky


@dataclass(frozen=True)
class ErrorBands:
    """The absolute error at each kept vector in `sizes`, and sorted error / scale `ratios`.

    So many vectors are `near` a row.
    """

    sizes: Array
    ratios: Array
    near: int = NEAR_ROWS

    def scales(self, rows: Matrix, reference: Reference, n_jobs: int | None) -> Array:
        count = max(1, min(int(self.near), len(self.sizes) // 3))
        local = [
            self.sizes[np.argpartition(H, count - 1, axis=1)[:, :count]].mean(axis=1)
            for H in reference.distances(rows, n_jobs)
        ]
        return np.concatenate(local) + _OVERALL * self.sizes.mean() + 1e-300


def ratio_at(ratios: Array, level: float) -> float:
    """Return how many scales an interval reaches: infinity, if rows were too few to tell."""
    rank = math.ceil(round(level * (len(ratios) + 1), 9))
    return ratios[rank - 1] if rank <= len(ratios) else np.inf
