"""Which rows repeat an earlier one."""

import hashlib
from collections.abc import Iterable
from itertools import chain, pairwise

import numpy as np
from scipy import sparse

from spherekernels.base.arrays import Array, Matrix, inverse_power_of_two, row_ranges
from spherekernels.base.threads import slices
from spherekernels.maps.sphere import scale_rows

_CELLS_PER_BLOCK = 1 << 15


def proportional_copies(X: Matrix) -> Array:
    """Return, for each row, the first that is its copy on the sphere: a positive multiple."""
    lowest, highest = row_ranges(X)
    peaks = np.maximum(highest, -lowest)
    return first_copies(scale_rows(X.astype(np.float64), np.divide, np.where(peaks > 0, peaks, 1)))


def first_copies(rows: Matrix, exact: bool = False) -> Array:
    """Return, for each row, the number of the first row that equals it, which may be its own.

    Unless `exact`, rows are compared in float32. That hides the last bits, in which the maps of
    two proportional rows differ.
    """
    kind = np.float64 if exact else np.float32
    if sparse.issparse(rows):
        rows = sparse.csr_array(rows.astype(kind))
        rows.sum_duplicates()
        rows.eliminate_zeros()
        cells = np.column_stack([rows.indices, rows.data])
        contents: Iterable[Array] = [
            cells[start:end] for start, end in pairwise(rows.indptr.tolist())
        ]
    else:
        scale = 1.0 if exact else inverse_power_of_two(max(rows.max(), -rows.min()))
        blocks = (rows[at] for at in slices(len(rows), 1 + _CELLS_PER_BLOCK // rows.shape[1]))
        # Adding 0 turns −0 into 0.
        contents = chain.from_iterable((scale * block).astype(kind) + 0 for block in blocks)
    first: dict[bytes, int] = {}
    keys = (hashlib.sha256(content.tobytes()).digest() for content in contents)
    return np.array([first.setdefault(key, row) for row, key in enumerate(keys)])
