"""Distances that the user gives: a full matrix, or a sparse graph of each row's neighbours."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from spherekernels.base.arrays import Array, Matrix, first_cell, inverse_power_of_two
from spherekernels.base.errors import InputError
from spherekernels.base.threads import serial_blas
from spherekernels.embedding.space import principal_scores
from spherekernels.neighbours.distances import Distances, neighbour_graph, search_by_strips

_ROUNDING = 1e-3  # as a share of the largest distance; float32's x² + y² − 2xy is no better
_AXES_SEARCHED = 10


@dataclass(frozen=True)
class DistanceMatrix(Distances):
    """The distances of all pairs, as given. `rows` holds H = ½D² itself, (N, N)."""

    def matrix(self, n_jobs: int | None = None) -> Array:
        return 2 * self.rows

    def features(self) -> Matrix:
        """Return the points of classical scaling: its leading eigenvectors, each times √λ."""
        means = self.rows.mean(axis=0)
        gram = means + means[:, None] - means.mean() - self.rows
        with serial_blas():
            basis = np.linalg.qr(principal_scores(gram, _AXES_SEARCHED))[0]
            values, vectors = np.linalg.eigh(basis.T @ gram @ basis)
            # Distances that are not Euclidean give negative eigenvalues, which are no axes.
            return basis @ vectors * np.sqrt(values.clip(0))

    def search(self, k: int, n_jobs: int | None) -> tuple[Array, Array]:
        return search_by_strips(self.rows.__getitem__, len(self), k, n_jobs)


@dataclass(frozen=True, kw_only=True)
class DistanceGraph(Distances):
    """Each row's given neighbours: their numbers in `index`, and D² in `rows`, nearest first."""

    index: Array

    @property
    def known(self) -> int:
        return self.index.shape[1]

    def matrix(self, n_jobs: int | None = None) -> Array:
        squared = neighbour_graph(*self.nearest(len(self) - 1)).toarray()
        return (squared + squared.T) / 2

    def nearest(self, k: int, n_jobs: int | None = None) -> tuple[Array, Array]:
        return self.index[:, :k], self.rows[:, :k]

    def features(self) -> Matrix:
        """Return the adjacency matrix, so rows that share neighbours start near each other."""
        graph = neighbour_graph(self.index, np.ones(self.index.shape))
        return graph + graph.T + sparse.eye_array(len(self), format="csr")


def given_distances(D: Matrix) -> Distances:
    """Check and copy the user's distances, which are finite and not squared."""
    if D.shape[0] != D.shape[1]:
        raise InputError(
            f"With metric='precomputed', X must be a square matrix of distances, but has shape "
            f"{D.shape}. For rows of features, use metric='euclidean'."
        )
    D = _without_negatives(D)
    scale = float(inverse_power_of_two(float(D.max())))
    D = D.astype(np.float64) * scale
    if (diagonal := D.diagonal()).max() > _ROUNDING:
        raise InputError(
            f"Row {diagonal.argmax()} has a distance other than 0 from itself. "
            "Pass distances, not similarities."
        )
    distances = _from_graph(D, scale) if sparse.issparse(D) else _from_matrix(D, scale)
    if distances.known == len(distances) - 1 and not distances.rows.any():
        raise InputError("All distances are 0, so there is nothing to embed. Check the matrix.")
    return distances


def nearest_given(D: Matrix, k: int) -> tuple[Array, Array]:
    """Return the columns of each new row's k least distances, and their scaled squares."""
    D = _without_negatives(D)
    index, least = np.empty((D.shape[0], k), np.int64), np.empty((D.shape[0], k))
    for i in range(D.shape[0]):
        if sparse.issparse(D):
            stored = slice(D.indptr[i], D.indptr[i + 1])
            columns, values = D.indices[stored], D.data[stored]
        else:
            columns, values = np.arange(D.shape[1]), D[i]
        if len(values) < k:
            raise InputError(
                f"Row {i} of the sparse distances has {len(values)} entries. Store its distances "
                f"to at least {k} of the fitted rows."
            )
        chosen = np.lexsort((columns, values))[:k]
        index[i], least[i] = columns[chosen], values[chosen]
    return index, (least * inverse_power_of_two(least[:, -1:])) ** 2


def _without_negatives(D: Matrix) -> Matrix:
    """Return D with 0 where rounding went below it, as in 1 − XXᵀ. Stop at any lower value."""
    if first_cell(D, lambda values: values < 0) is None:
        return D
    least = -_ROUNDING * max(float(D.max()), 0.0)
    if cell := first_cell(D, lambda values: values < least):
        raise InputError(f"Negative values in data: the distance at {cell} must be at least 0.")
    D = D.copy()
    values = D.data if sparse.issparse(D) else D
    values[values < 0] = 0
    return D


def _from_matrix(D: Array, scale: float) -> Distances:
    if cell := first_cell(np.abs(D - D.T), lambda gaps: gaps > _ROUNDING):
        raise InputError(
            f"The distances at {cell} and {cell[::-1]} differ. Pass (D + D.T) / 2, or a sparse "
            "matrix if only the distances to neighbours are known."
        )
    H = np.square(D + D.T, order="C") / 8
    np.fill_diagonal(H, 0)
    return DistanceMatrix(H, scale)


def _from_graph(D: Matrix, scale: float) -> Distances:
    """Return a sparse graph's neighbours. A stored 0 is a distance, and a missing entry is not."""
    entries = D.tocoo()
    row, column, data = (
        part[entries.row != entries.col] for part in (*entries.coords, entries.data)
    )
    counts = np.bincount(row, minlength=D.shape[0])
    if counts.min() == 0:
        raise InputError(
            f"Row {counts.argmin()} of the sparse distances has no neighbour, since a missing "
            "entry is unknown, not 0. Store each row's nearest neighbours, or pass a dense matrix."
        )
    places = (counts.cumsum() - counts)[:, None] + np.arange(counts.min())
    chosen = np.lexsort((column, data, row))[places]
    return DistanceGraph(data[chosen] ** 2, scale, index=column[chosen])
