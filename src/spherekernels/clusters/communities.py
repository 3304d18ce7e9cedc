"""Communities of the neighbour graph at several levels, and how far each can be trusted.

Leiden (Traag et al. 2019) is that of graspologic-native, whose licence is MIT.
"""

from dataclasses import dataclass
from math import ceil
from typing import Self

import numpy as np
from graspologic_native import leiden_csr
from scipy import sparse
from scipy.spatial.distance import cdist

from spherekernels.base.arrays import Array, membership
from spherekernels.base.threads import map_blocks
from spherekernels.learner.training import SMALLEST_CLUMP
from spherekernels.neighbours.distances import Distances, neighbour_graph

RESOLUTIONS = 2.0 ** np.arange(-5, 4.5, 0.5)
_NEIGHBOURS = 15
_RESAMPLES, _RESAMPLED = 5, 0.5


@dataclass(frozen=True)
class Graph:
    """The `points`, joined to their nearest by the Jaccard overlap of their neighbourhoods."""

    points: Array
    edges: sparse.csr_array
    smallest: int  # points in a community

    @classmethod
    def of(cls, points: Array, n_jobs: int | None, share: float = 1) -> Self:
        """Of a `share` of the rows, it asks that share of the neighbours, to reach as far."""
        rows = len(points)
        k = (near := neighbours(points, n_jobs, share)).shape[1]
        with_own = neighbour_graph(np.column_stack([np.arange(rows), near]), np.ones((rows, k + 1)))
        edges = sparse.csr_array((with_own @ with_own.T).multiply((with_own + with_own.T) > 0))
        edges.setdiag(0)
        edges.eliminate_zeros()
        edges.data /= 2 * (k + 1) - edges.data
        return cls(points, edges, ceil(share * SMALLEST_CLUMP))

    def communities(self, resolution: float, seed: int, at_most: int | None = None) -> Array:
        """Return each point's community, from the largest. None is too small for a mean."""
        parts = self.edges.indptr.astype(np.int64), self.edges.indices.astype(np.int32)
        rows = len(self.points)
        found = leiden_csr(*parts, self.edges.data, rows, resolution, iterations=2, seed=seed)[1]
        labels = _by_size(np.array([found[row] for row in range(rows)]))
        if (is_small := np.bincount(labels)[labels] < self.smallest).all():
            return 0 * labels
        if is_small.any():
            centres = centres_of(self.points[~is_small], labels[~is_small])
            labels[is_small] = squares(self.points[is_small], centres).argmin(axis=1)
        return _by_size(self._merged(labels, at_most or rows))

    def _merged(self, labels: Array, count: int) -> Array:
        """Join the two clusters that add the least variance (Ward), until so many are left."""
        while labels.max() >= count:
            centres, sizes = centres_of(self.points, labels), np.bincount(labels)
            costs = squares(centres, centres) / np.add.outer(1 / sizes, 1 / sizes)
            np.fill_diagonal(costs, np.inf)
            one, other = divmod(costs.argmin(), len(sizes))
            labels = _by_size(np.where(labels == one, other, labels))
        return labels

    def stability(
        self, labels: Array, resolution: float, at_most: int | None, seed: int, n_jobs: int | None
    ) -> Array:
        """Return each cluster's mean Jaccard overlap with its best match, in halves of the rows."""

        def once(draw: int) -> Array:
            rng = np.random.default_rng([seed, draw])
            rows = rng.permutation(len(labels))[: int(_RESAMPLED * len(labels))]
            half = Graph.of(self.points[rows], 1, _RESAMPLED)
            again = half.communities(resolution, draw, at_most)
            both = np.zeros((labels.max() + 1, again.max() + 1))
            np.add.at(both, (labels[rows], again), 1)
            return np.max(both / (both.sum(axis=1)[:, None] + both.sum(axis=0) - both), axis=1)

        return np.mean(map_blocks(once, range(_RESAMPLES), n_jobs), axis=0)


def neighbours(points: Array, n_jobs: int | None, share: float = 1) -> Array:
    """Return each point's nearest others: fewer of few points, so that small clusters show."""
    k = np.clip(len(points) // 6, ceil(3 * share), ceil(_NEIGHBOURS * share))
    return Distances(points).search(int(k), n_jobs)[0]


def _by_size(labels: Array) -> Array:
    _, codes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    return np.argsort(np.argsort(-sizes, kind="stable"))[codes]


def centres_of(points: Array, labels: Array) -> Array:
    return membership(labels) @ points / np.bincount(labels)[:, None]


def squares(points: Array, others: Array) -> Array:
    return cdist(points, others, "sqeuclidean")
