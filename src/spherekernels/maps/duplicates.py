"""Which rows repeat an earlier one."""

import hashlib

import numpy as np
from scipy import sparse

from spherekernels.base.arrays import Array, Matrix, inverse_power_of_two, row_ranges
from spherekernels.maps.sphere import scale_rows


def proportional_copies(X: Matrix) -> Array:
    """Return, for each row, the first that is its copy on the sphere: a positive multiple."""
    lowest, highest = row_ranges(X)
    rows, peaks = X.astype(np.float64), np.maximum(highest, -lowest)
    scale_rows(rows, np.divide, np.where(peaks > 0, peaks, 1.0))
    return first_copies(rows)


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
        ends = rows.indptr[1:-1]
        parts = zip(np.split(rows.indices, ends), np.split(rows.data, ends), strict=True)
        contents = (columns.tobytes() + values.tobytes() for columns, values in parts)
    else:
        scale = 1.0 if exact else inverse_power_of_two(max(rows.max(), -rows.min()))
        contents = (((scale * row).astype(kind) + 0).tobytes() for row in rows)  # −0 becomes 0
    first: dict[bytes, int] = {}
    keys = (hashlib.blake2b(content).digest() for content in contents)
    return np.array([first.setdefault(key, row) for row, key in enumerate(keys)])
