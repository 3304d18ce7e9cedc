"""Maps onto the unit sphere. Each works row by row, so none can leak between folds."""

from typing import Any

import numpy as np
from scipy import sparse

from spherekernels.base.arrays import (
    BY_POSITION,
    Array,
    Matrix,
    Places,
    as_matrix,
    dense,
    first_cell,
    inverse_power_of_two,
    row_ranges,
    squared_norms,
)
from spherekernels.base.errors import InputError, check_choice

MAPS = ("l2", "sqrt", "correlation")


class UnfitMapError(InputError):
    """This map cannot take these rows, though another may."""


def to_sphere(X: Any, map: str = "l2", places: Places = BY_POSITION) -> Matrix:
    """Return unit rows, as a new float64 matrix. Sparse stays sparse, except under `correlation`.

    l2: x / ‖x‖.   sqrt: √(x / Σx).   correlation: (x − mean x) / ‖x − mean x‖.
    """
    check_choice("map", map, MAPS)
    X = as_matrix(X, places)
    if map == "sqrt":
        require_counts(X, "the sqrt map", places)
        X = X.sqrt() if sparse.issparse(X) else np.sqrt(X, dtype=np.float64)
    lowest, highest = row_ranges(X)
    rows = rescaled(X, np.maximum(highest, -lowest), places)
    if map == "correlation":
        if (constant := np.flatnonzero(lowest == highest)).size:
            raise UnfitMapError(
                f"All values are equal in {places.row(constant[0])}, so it has no correlation "
                "with any other. Drop the row, or use the l2 map."
            )
        rows = dense(rows)
        for _ in range(2):  # the second pass removes the rounding error of a large mean
            rows -= rows.mean(axis=1, keepdims=True)
    return unit_rows(rows)


def rescaled(X: Matrix, peaks: Array, places: Places) -> Matrix:
    """Return a float64 copy with each row's peak near 1, so that no square or sum overflows."""
    require_directions(peaks, places)
    rows = X.astype(np.float64) if sparse.issparse(X) else np.array(X, np.float64, order="C")
    return scale_rows(rows, np.multiply, inverse_power_of_two(peaks))


def unit_rows(rows: Matrix) -> Matrix:
    """Scale the rows to unit length, in place. A row of zeros stays one."""
    lengths = np.sqrt(squared_norms(rows))
    return scale_rows(rows, np.divide, np.where(lengths > 0, lengths, 1.0))


def require_directions(peak: Array, places: Places) -> None:
    """Stop at rows whose largest absolute entry, `peak`, is zero."""
    if (zero := np.flatnonzero(peak == 0)).size:
        others = f" (and in {zero.size - 1} more)" if zero.size > 1 else ""
        raise InputError(
            f"All values are zero in {places.row(zero[0])}{others}. "
            "A zero row has no direction on the sphere: drop it."
        )


def require_counts(X: Matrix, user: str, places: Places) -> None:
    if cell := first_cell(X, lambda values: values < 0):
        raise UnfitMapError(
            f"Negative values in data: {X[cell]:g} at {places.cell(*cell)}, but {user} takes "
            "counts or proportions. Use the l2 or the correlation map on signed data."
        )


def scale_rows(rows: Matrix, operation: np.ufunc, factors: Array) -> Matrix:
    if sparse.issparse(rows):
        operation(rows.data, np.repeat(factors, np.diff(rows.indptr)), out=rows.data)
    else:
        operation(rows, factors[:, None], out=rows)
    return rows


def scale_columns(rows: Matrix, factors: Array) -> None:
    if sparse.issparse(rows):
        rows.data *= factors[rows.indices]
    else:
        rows *= factors
