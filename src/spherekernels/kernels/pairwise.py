"""Matrices of H = ½‖x − y‖², or of a function of it, made tile by tile.

A tile is multiplied, transformed and stored while it is in the cache, so the result is the only
large array. Of a symmetric matrix only half is computed.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse
from scipy.spatial.distance import cdist

from spherekernels.base.arrays import Array, Matrix, squared_norms
from spherekernels.base.jit import compiled
from spherekernels.base.threads import map_blocks, slices

Elementwise: TypeAlias = Callable[[Array], Array]  # may overwrite its argument

_TILE = 256
_CELLS_PER_BATCH = 1 << 17
_TERMS_PER_RUN = 32
_TERMS_PER_BLAS_CALL = 8192

# ½‖x‖² + ½‖y‖² − x·y cancels for close rows. Below these shares of its first two terms, H is
# taken from x − y instead. The first keeps 9 digits of H, the second 13.
NEARLY_EQUAL = 1e-6
CLOSE = 4e-3


def angles(H: Array) -> Array:
    """θ for unit rows. Unlike arccos(1 − H), this keeps small angles accurate."""
    return 2 * np.arcsin(np.sqrt(np.minimum(H / 2, 1.0)))


def half_squared_chords(angle: Array) -> Array:
    return 2 * np.sin(angle / 2) ** 2


def pairwise(
    X: Matrix,
    Y: Matrix | None = None,
    function: Elementwise | None = None,
    close: float = NEARLY_EQUAL,
    n_jobs: int | None = None,
) -> Array:
    """function(H) for the float64 rows of X against those of Y, or of X: shape (len X, len Y)."""
    symmetric = Y is None
    other = X if Y is None else Y
    row_slices, column_slices = slices(X.shape[0], _TILE), slices(other.shape[0], _TILE)
    left = [_Block(X[rows]) for rows in row_slices]
    right = left if symmetric else [_Block(other[columns]) for columns in column_slices]
    result = np.empty((X.shape[0], other.shape[0]))

    def fill(i: int) -> None:
        for j in range(i if symmetric else 0, len(right)):
            on_diagonal = symmetric and i == j
            tile = _tile(left[i], right[j], close, on_diagonal)
            if function is not None:
                tile = function(tile)
            result[row_slices[i], column_slices[j]] = tile
            if symmetric and not on_diagonal:
                result[column_slices[j], row_slices[i]] = tile.T

    map_blocks(fill, range(len(left)), n_jobs)
    return result


def map_matrix(
    function: Elementwise,
    H: Array,
    dtype: Any = np.float64,
    n_jobs: int | None = None,
    order: Array | None = None,
) -> Array:
    """function(H), leaving H as it is. `order` permutes both the rows and the columns."""
    result = np.empty(H.shape, dtype)

    def fill(rows: slice) -> None:
        part = H[rows] if order is None else H[order[rows]].take(order, axis=1, mode="clip")
        result[rows] = function(np.array(part, np.float64, order="C", copy=order is None or None))

    map_blocks(fill, slices(len(H), max(1, _CELLS_PER_BATCH // H.shape[1])), n_jobs)
    return result


class _Block:
    def __init__(self, rows: Matrix) -> None:
        self.rows = rows
        self.transposed = rows.T.tocsr() if sparse.issparse(rows) else rows.T
        self.half_squares = squared_norms(rows) / 2


def _tile(left: _Block, right: _Block, close: float, on_diagonal: bool) -> Array:
    H = _product(left.rows, right.transposed)
    np.subtract(left.half_squares[:, None], H, out=H)
    H += right.half_squares
    limit, lowest = close * (left.half_squares.max() + right.half_squares.max()), H.min()
    if close and lowest < limit:
        i, j = np.divmod(np.flatnonzero(limit > H), H.shape[1])
        cancelled = close * (left.half_squares[i] + right.half_squares[j]) > H[i, j]
        if on_diagonal:
            cancelled &= i < j
        _recompute(H, i[cancelled], j[cancelled], left.rows, right.rows)
    if lowest < 0:
        np.maximum(H, 0.0, out=H)
    if on_diagonal:
        H = np.triu(H, 1)
        H = H + H.T
    return H


def _product(A: Matrix, B: Matrix) -> Array:
    """A @ B as a dense array, without long running sums.

    Those drift by nε over n equal entries, as in binary rows, which is enough to make the matrix
    of a positive definite kernel indefinite.
    """
    if sparse.issparse(A) and sparse.issparse(B):
        product = np.zeros((A.shape[0], B.shape[1]))
        _add_sparse_product(product, A.indptr, A.indices, A.data, B.indptr, B.indices, B.data)
        return product
    if A.shape[1] <= _TERMS_PER_BLAS_CALL:
        return np.ascontiguousarray(A @ B)
    half = A.shape[1] // 2
    return _product(A[:, :half], B[:half]) + _product(A[:, half:], B[half:])


@compiled
def _add_sparse_product(
    product: Array,
    a_starts: Array,
    a_columns: Array,
    a_values: Array,
    b_starts: Array,
    b_columns: Array,
    b_values: Array,
) -> None:
    """Short runs of terms, joined by Kahan's compensated sum."""
    run = np.empty(product.shape[1])
    for i in range(len(product)):
        total = product[i]
        run[:] = 0.0
        for first in range(a_starts[i], a_starts[i + 1], _TERMS_PER_RUN):
            for a in range(first, min(first + _TERMS_PER_RUN, a_starts[i + 1])):
                k, value = a_columns[a], a_values[a]
                for b in range(b_starts[k], b_starts[k + 1]):
                    run[np.uint32(b_columns[b])] += value * b_values[b]
            for j in range(len(run)):
                updated = total[j] + run[j]
                run[j] -= updated - total[j]  # what the sum lost opens the next run
                total[j] = updated


def _recompute(H: Array, i: Array, j: Array, A: Matrix, B: Matrix) -> None:
    if sparse.issparse(A) or sparse.issparse(B):
        A, B = sparse.csr_array(A), sparse.csr_array(B)
        width = 1 + A.nnz // A.shape[0] + B.nnz // B.shape[0]
    elif len(i) > H.size // 8:
        H[:] = cdist(A, B, "sqeuclidean") / 2
        return
    else:
        width = A.shape[1]
    for batch in slices(len(i), max(1, _CELLS_PER_BATCH // width)):
        H[i[batch], j[batch]] = squared_norms(A[i[batch]] - B[j[batch]]) / 2
