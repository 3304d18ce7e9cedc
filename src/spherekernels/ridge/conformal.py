"""Conformal intervals that are wide where the model errs much (Papadopoulos et al. 2011).

A row's scale is the mean held-out error of its nearest training rows, plus a share of the overall
one. An interval is as many scales wide as the stated share of training rows needed.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from spherekernels.base.arrays import Array, Matrix
from spherekernels.base.sampling import sample_rows
from spherekernels.base.threads import slices
from spherekernels.kernels.pairwise import pairwise

_NEIGHBOURS = 25
_OVERALL = 0.5  # steadies the scale where a few neighbours were lucky
_MOST_MEASURED = 5000
_CELLS_PER_BLOCK = 1 << 22


@dataclass(frozen=True)
class ErrorBands:
    """The training rows' absolute held-out error in `sizes`, and sorted error / scale `ratios`."""

    sizes: Array
    ratios: Array

    @classmethod
    def of(cls, rows: Matrix, errors: Array, units: Array, seed: int, n_jobs: int | None) -> Self:
        """Rows of one of the `units` were held out together, and are no neighbours."""
        sizes, own = np.abs(errors), sample_rows(len(errors), _MOST_MEASURED, seed)
        scales = _scales(rows[own], rows, sizes, n_jobs, (units[own], units))
        return cls(sizes, np.sort(sizes[own] / scales))

    def half_widths(self, rows: Matrix, known: Matrix, level: float, n_jobs: int | None) -> Array:
        """They are infinite where there were too few training rows for this level."""
        rank = math.ceil(round(level * (len(self.ratios) + 1), 9))
        ratio = self.ratios[rank - 1] if rank <= len(self.ratios) else np.inf
        return ratio * _scales(rows, known.astype(np.float64), self.sizes, n_jobs)


def _scales(
    rows: Matrix,
    known: Matrix,
    sizes: Array,
    n_jobs: int | None,
    units: tuple[Array, Array] | None = None,
) -> Array:
    count, found = max(1, min(_NEIGHBOURS, len(sizes) // 3)), []
    for block in slices(rows.shape[0], max(256, _CELLS_PER_BLOCK // len(sizes))):
        H = pairwise(rows[block], known, n_jobs=n_jobs)
        if units is not None:
            H[units[0][block, None] == units[1]] = np.inf
        found.append(sizes[np.argpartition(H, count - 1, axis=1)[:, :count]].mean(axis=1))
    return np.concatenate(found) + _OVERALL * sizes.mean() + 1e-300
