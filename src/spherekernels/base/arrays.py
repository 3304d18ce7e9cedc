"""Users' rows as one of two forms, a dense array or a CSR matrix, and the place of a bad cell."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from spherekernels.base.errors import InputError

Array: TypeAlias = NDArray[Any]
Matrix: TypeAlias = Any  # an Array or a scipy CSR matrix, one row per sample

_CELLS_PER_BATCH = 1 << 15


@dataclass(frozen=True)
class Places:
    """How a message names a row or a cell: by id and column name if known, else by position."""

    ids: Sequence[str] | Array | None = None
    columns: Sequence[str] | Array | None = None

    def row(self, row: int) -> str:
        if self.ids is None:
            return f"row {row} (counting from 0)"
        return f"row {str(self.ids[row])!r}"

    def of(self, rows: Array) -> "Places":
        """Return the places in a table of these rows alone, named as they were in the whole."""
        return Places(rows if self.ids is None else np.asarray(self.ids)[rows], self.columns)

    def cell(self, row: int, column: int) -> str:
        name = column if self.columns is None else repr(str(self.columns[column]))
        return f"{self.row(row)}, column {name}"


BY_POSITION = Places()


def places_of(X: Any) -> Places:
    """A DataFrame's own names for its rows and columns, where they are more than positions."""
    if not hasattr(X, "iloc") or X.ndim != 2:
        return BY_POSITION
    ids, columns = (None if np.array_equal(axis, range(len(axis))) else axis for axis in X.axes)
    return Places(ids, columns)


def first_cell(X: Matrix, is_bad: Callable[[Array], Array]) -> tuple[int, int] | None:
    """Row and column of the first stored entry for which `is_bad` holds."""
    bad = is_bad(X.data if sparse.issparse(X) else X)
    if not bad.any():
        return None
    first = int(bad.argmax())
    if sparse.issparse(X):
        return int(np.searchsorted(X.indptr, first, side="right")) - 1, int(X.indices[first])
    return divmod(first, X.shape[1])


def as_matrix(X: Any, places: Places = BY_POSITION) -> Matrix:
    """Finite real rows, dense or CSR. Dense numbers keep their type, so that nothing is copied."""
    X = densify_filled_frame(X)
    if sparse.issparse(X) and X.ndim == 2 and X.dtype.kind != "c":
        X = X.tocsr().astype(np.float64)
        X.sum_duplicates()
    elif _is_sparse_frame(X):
        return as_matrix(X.sparse.to_coo(), places)
    else:
        X = _as_real_array(X)
    if X.ndim != 2 or 0 in X.shape:
        raise InputError(
            f"Expected a table with one row per sample, but its shape is {X.shape}. "
            "For a single sample, use X.reshape(1, -1)."
        )
    if cell := first_cell(X, lambda values: ~np.isfinite(values)):
        what = "NaN" if np.isnan(X[cell]) else "infinity"
        raise InputError(f"Found {what} at {places.cell(*cell)}. Fill the cell or drop the row.")
    return X


def densify_filled_frame(X: Any) -> Any:
    """A sparse DataFrame whose gaps stand for NaN, or any value but 0, is no sparse matrix."""
    if _is_sparse_frame(X) and any(dtype.fill_value != 0 for dtype in X.dtypes):
        return X.sparse.to_dense()
    return X


def _is_sparse_frame(X: Any) -> bool:
    return hasattr(X, "columns") and hasattr(getattr(X, "sparse", None), "to_coo")


def _as_real_array(X: Any) -> Array:
    if isinstance(X, np.ma.MaskedArray):
        X = np.where(np.ma.getmaskarray(X), np.nan, X.data)
    if hasattr(X, "isna") and X.isna().to_numpy().any():
        X = np.where(X.isna(), np.nan, X.to_numpy(dtype=object))
    try:
        array = np.asarray(X.toarray() if sparse.issparse(X) else X)
        if array.dtype.kind == "c":
            raise TypeError("some are complex")
        if array.dtype.kind in "mM":
            raise TypeError("these are dates or durations")
        return array if array.dtype.kind in "fiu" else array.astype(np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(
            f"Expected rows of real numbers ({error}). Leave out ids, labels and other text."
        ) from None


def dense(X: Matrix) -> Array:
    return X.toarray() if sparse.issparse(X) else X


def squared_norms(X: Matrix) -> Array:
    """Σx² of each row, summed pairwise: a running sum of n equal entries drifts by nε."""
    norms = np.zeros(X.shape[0])
    if sparse.issparse(X):
        X = X.tocsr()
        filled = np.diff(X.indptr) > 0
        norms[filled] = np.add.reduceat(np.square(X.data[: X.nnz]), X.indptr[:-1][filled])
        return norms
    batch = max(1, _CELLS_PER_BATCH // max(1, X.shape[1]))
    for start in range(0, len(X), batch):
        norms[start : start + batch] = np.square(X[start : start + batch], order="C").sum(axis=1)
    return norms


def row_ranges(X: Matrix) -> tuple[Array, Array]:
    """The smallest and the largest entry of each row, as float64."""
    lowest, highest = (dense(ends).ravel().astype(np.float64) for ends in (X.min(1), X.max(1)))
    return lowest, highest


def inverse_power_of_two(size: Array | float) -> Array:
    """A factor that brings `size` near 1. Multiplying by it rounds nothing."""
    return np.ldexp(1.0, -np.clip(np.frexp(size)[1], -1000, 1000))


def membership(codes: Array) -> sparse.csr_array:
    """Return a row for each code, with ones where it stands. A product with it sums by code."""
    return sparse.csr_array((np.ones(len(codes)), (codes, np.arange(len(codes)))))
