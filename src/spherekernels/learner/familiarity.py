"""How like the training rows a new one is: a conformal p-value on its nearest neighbours.

A row's strangeness is its mean distance to the two nearest training rows. Its p-value is the
share of training rows that are at least as far from *their* neighbours. So of new rows from the
same source, about 5% fall below 0.05 (Vovk, Gammerman and Shafer 2005).
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from spherekernels.base.arrays import Array, Matrix
from spherekernels.base.sampling import sample_rows
from spherekernels.base.threads import slices
from spherekernels.kernels.pairwise import pairwise

_NEIGHBOURS = 2
MOST_KEPT, _MOST_MEASURED = 20_000, 5_000  # training rows
_CELLS_PER_BLOCK = 1 << 22
_ROUNDING = 1e-12  # of H, from keeping the rows in float32


@dataclass(frozen=True)
class Reference:
    """The mapped training `rows` in float32, their own `strangeness`, sorted, and any `classes`."""

    rows: Matrix
    strangeness: Array
    classes: Array | None = None

    @classmethod
    def of(
        cls,
        rows: Matrix,
        H: Array | None,
        units: Array,
        seed: int,
        n_jobs: int | None,
        y: Array | None = None,
    ) -> Self:
        """`H` has the rows' distances, if known. Rows of one of the `units` are no neighbours."""
        if H is None:
            kept = sample_rows(len(units), MOST_KEPT, seed)
            rows, units, y = rows[kept], units[kept], None if y is None else y[kept]
        measured, found = sample_rows(len(units), _MOST_MEASURED, seed), []
        for block in slices(len(measured), max(256, _CELLS_PER_BLOCK // len(units))):
            own = measured[block]
            distances = pairwise(rows[own], rows, n_jobs=n_jobs) if H is None else H[own]
            distances[units[own, None] == units] = 2.0
            found.append(_strangeness(distances))
        return cls(rows.astype(np.float32), np.sort(np.concatenate(found)), y)

    @property
    def mean(self) -> Array:
        return np.ravel(self.rows.sum(axis=0, dtype=np.float64)) / self.rows.shape[0]

    def p_values(self, rows: Matrix, n_jobs: int | None) -> Array:
        known = self.rows.astype(np.float64)
        found = [
            _strangeness(pairwise(rows[block], known, n_jobs=n_jobs))
            for block in slices(rows.shape[0], max(256, _CELLS_PER_BLOCK // known.shape[0]))
        ]
        nearer = np.searchsorted(self.strangeness, (1 - 1e-6) * np.concatenate(found) - _ROUNDING)
        return 1 - nearer / (len(self.strangeness) + 1)


def class_distances(H: Array, y: Array, classes: int, typical: float) -> Array:
    """Return each row's distance to the nearest row of each class, in `typical` ones, up to 2."""
    nearest = [H[:, y == k].min(axis=1, initial=np.inf) for k in range(classes)]
    return np.minimum(np.column_stack(nearest) / typical, 2.0)


def _strangeness(H: Array) -> Array:
    count = min(_NEIGHBOURS, H.shape[1] - 1)
    return np.partition(H, count - 1, axis=1)[:, :count].mean(axis=1)
