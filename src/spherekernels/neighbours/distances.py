"""Squared distances between rows and nearest neighbours, a strip of rows at a time."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from spherekernels.base.arrays import Array, Matrix, dense, inverse_power_of_two, row_ranges
from spherekernels.base.errors import InputError, suggest
from spherekernels.base.threads import map_blocks, slices
from spherekernels.kernels.base import SphereKernel
from spherekernels.kernels.closed_forms import Cosine
from spherekernels.kernels.pairwise import angles, map_matrix, pairwise
from spherekernels.kernels.registry import family_of, sphere_kernels
from spherekernels.kernels.widths import concentration_at, typical_distance
from spherekernels.maps.sphere import to_sphere
from spherekernels.neighbours.dense_search import DenseSearch
from spherekernels.neighbours.ranking import INDEX_MASK, k_least, sort_keys, stacked, tie_breakers
from spherekernels.neighbours.sparse_search import SparseSearch

_CELLS_PER_STRIP, _CELLS_PER_BATCH = 1 << 22, 1 << 17
# Symmetry halves the products of the whole matrix. That pays for wide rows, up to 200 MB.
_WHOLE_MATRIX_ROWS, _WHOLE_MATRIX_COLUMNS = 5000, 256
_ROWS_FOR_WIDTH = 2000
_ROUNDING = 4 * np.finfo(np.float64).eps
_FURTHEST = 1e12  # a new row's entries are cut to this, so that no product overflows in float32


@dataclass(frozen=True)
class Distances:
    """The squared distances D² between rows: ‖x − y‖², or −log K on the sphere.

    Both rise with H = ½‖x − y‖², so neighbours are searched by H.
    """

    rows: Matrix
    scale: float = 1.0  # a distance here is the user's distance times this
    kernel: SphereKernel | None = None
    origin: Array | None = None  # a dense row here is the user's times the scale, less this

    def __len__(self) -> int:
        return self.rows.shape[0]

    @property
    def known(self) -> int:
        """The number of others to which each row's distance is known."""
        return len(self) - 1

    def features(self) -> Matrix:
        """Return a row for each point, whose principal components make a start."""
        return self.rows

    def matrix(self, n_jobs: int | None = None) -> Array:
        """Return D² of all pairs, (N, N)."""
        return pairwise(self.rows, None, self._squared_from, n_jobs=n_jobs)

    def order(self, strip: slice) -> Array:
        """Return all row numbers by distance from each row of the strip, with its own last."""
        keys = _order_keys(self._half_squares(strip), strip, np.arange(len(self)))
        return np.sort(keys) & INDEX_MASK

    def nearest(self, k: int, n_jobs: int | None = None) -> tuple[Array, Array]:
        """Return the row numbers and D² of each row's k nearest others, nearest first: (N, k).

        Above 10,000 dense rows, about 99% of them are the true ones. Of sparse rows too many to
        search exactly, about 95% are.
        """
        index, H = self.search(k, n_jobs)

        def convert(rows: slice) -> None:
            H[rows] = self._squared_from(H[rows])

        map_blocks(convert, slices(len(H), 1 + _CELLS_PER_BATCH // k), n_jobs)
        return index, H

    def nearest_to(self, X: Matrix, k: int, n_jobs: int | None = None) -> tuple[Array, Array]:
        """Return the same, exactly, for new rows: (len X, k). No row affects another's."""
        search = self._search(n_jobs)
        form = sparse.csr_array if sparse.issparse(self.rows) else dense

        def of_strip(strip: slice) -> tuple[Array, Array]:
            return search.nearest(self._new_rows(form(X[strip])), k)

        if self.kernel is not None:
            X = to_sphere(X)
        index, H = stacked(map_blocks(of_strip, slices(X.shape[0], search.strip_rows), n_jobs))
        squared = map_matrix(self._squared_from, H, n_jobs=n_jobs)
        is_same = np.sqrt(H) <= (0.0 if self.kernel is None else _ROUNDING)
        return index, np.where(is_same, 0.0, squared)

    def _new_rows(self, X: Matrix) -> Matrix:
        with np.errstate(over="ignore"):
            rows = X.astype(np.float64) * self.scale
        if self.origin is not None:
            rows -= self.origin
        values = rows.data if sparse.issparse(rows) else rows
        np.clip(values, -_FURTHEST, _FURTHEST, out=values)
        return rows

    def search(self, k: int, n_jobs: int | None) -> tuple[Array, Array]:
        """Return the row numbers and H of each row's k nearest others."""
        N, n = self.rows.shape
        if 4 * k <= N:
            return self._search(n_jobs).among_themselves(k)
        if N <= _WHOLE_MATRIX_ROWS and n >= _WHOLE_MATRIX_COLUMNS:
            return search_by_strips(pairwise(self.rows, n_jobs=n_jobs).__getitem__, N, k, n_jobs)
        return search_by_strips(self._half_squares, N, k, n_jobs)

    def _search(self, n_jobs: int | None) -> DenseSearch | SparseSearch:
        return (SparseSearch if sparse.issparse(self.rows) else DenseSearch)(self.rows, n_jobs)

    def _half_squares(self, strip: slice) -> Array:
        return pairwise(self.rows[strip], self.rows, n_jobs=1)

    def _squared_from(self, H: Array) -> Array:
        if self.kernel is None:
            return 2 * H
        squared = -self.kernel.log_profile(angles(H), self.rows.shape[1])
        if not np.isfinite(squared).all():
            raise InputError(
                f"{self.kernel!r} has no finite logarithm for some pairs of rows. "
                "Use VonMisesFisher, GeodesicGaussian or Heat."
            )
        return squared


def euclidean_distances(X: Matrix) -> Distances:
    """Return the rows' distances, scaled by powers of two so that no square overflows or is 0."""
    rows = X.astype(np.float64) if sparse.issparse(X) else np.array(X, np.float64, order="C")
    scale = _rescale(rows)
    if sparse.issparse(rows):
        return Distances(rows, scale)
    # Centring on values of the data, unlike on their mean, keeps whole numbers' ties exact.
    sample = np.sort(rows[:: max(1, len(rows) // 64)], axis=0)
    centre = sample[len(sample) // 2]
    rows -= centre
    factor = _rescale(rows)
    return Distances(rows, scale * factor, origin=centre * factor)


def kernel_distances(X: Matrix, kernel: Any) -> Distances:
    """Return D² = −log K on unit rows. A kernel's name or class means its reference width."""
    _check_kernel(kernel)
    rows = to_sphere(X)
    if not isinstance(kernel, SphereKernel):
        kernel = at_reference_width(kernel, rows)
    return Distances(rows, kernel=kernel)


def at_reference_width(kernel: str | type[SphereKernel], unit_rows: Matrix) -> SphereKernel:
    """Return the kernel of this name or class whose concentration is 1 / median(H) on the rows."""
    N, n = unit_rows.shape
    typical = typical_distance(pairwise(unit_rows[:: 1 + N // _ROWS_FOR_WIDTH]))
    return family_of(kernel).at(concentration_at(0, typical), n)


def search_by_strips(
    half_squares: Callable[[slice], Array], N: int, k: int, n_jobs: int | None
) -> tuple[Array, Array]:
    """Return each row's k nearest others and their H, from each strip's H against all N rows."""

    def of_strip(strip: slice) -> tuple[Array, Array]:
        H, ties = half_squares(strip), tie_breakers(np.arange(N)[strip], np.arange(N))
        return k_least(H, _order_keys(H, strip, ties), k)

    strips = slices(N, int(np.clip(_CELLS_PER_STRIP // N, 64, 512)))
    return stacked(map_blocks(of_strip, strips, n_jobs))


def neighbour_graph(index: Array, values: Array) -> Matrix:
    """Return a CSR matrix, (N, N), with values[i, m] at (i, index[i, m])."""
    N, k = index.shape
    graph = sparse.csr_array((values.ravel(), index.ravel(), np.arange(N + 1) * k), shape=(N, N))
    return graph.sorted_indices()


def require_spread(distances: Distances) -> None:
    lowest, highest = row_ranges(distances.rows.T)
    on_sphere = distances.kernel is not None
    if (highest - lowest).max() <= (_ROUNDING if on_sphere else 0.0):
        raise InputError(
            f"All {len(distances)} rows {'point the same way' if on_sphere else 'are equal'}, so "
            "there is nothing to embed. Check that the right columns were read."
        )


def _check_kernel(kernel: Any) -> None:
    names = [name for name, family in sphere_kernels().items() if family.has_width]
    kind = kernel if isinstance(kernel, type) else type(kernel)
    if isinstance(kernel, str):
        is_usable = kernel in names
    else:
        is_usable = issubclass(kind, SphereKernel) and not issubclass(kind, Cosine)
    if not is_usable:
        raise InputError(
            f"kernel must be None or a sphere kernel that has a logarithm, but is {kernel!r}. "
            + suggest(kernel, names)
        )


def _rescale(rows: Matrix) -> float:
    factor = float(inverse_power_of_two(max(rows.max(), -rows.min())))
    rows *= factor
    return factor


def _order_keys(H: Array, strip: slice, ties: Array) -> Array:
    keys = sort_keys(H, ties)
    np.fill_diagonal(own := keys[:, strip], own.diagonal() | np.iinfo(np.int64).max ^ INDEX_MASK)
    return keys
