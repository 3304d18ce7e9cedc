"""Whether the rows have clusters at all. Any cloud can be cut into communities, noise too.

Two signs tell that a part is set off: a valley in the density between it and all its neighbours,
and a boundary that fewer edges cross than a cut through its middle. Either is enough where it is
strong, and else both are needed. A gradient that bends shows both by its shape alone, so
communities that form one unbroken chain are no clusters.
"""

from collections.abc import Iterable, Iterator

import numpy as np
from scipy import sparse, stats
from scipy.sparse.csgraph import connected_components

from spherekernels.base.arrays import Array, membership
from spherekernels.clusters.communities import centres_of, neighbours, squares
from spherekernels.neighbours.distances import neighbour_graph

_DEEP, _SHALLOW = 1e-3, 0.03  # p-values of a valley
_LOW = 0.7  # of the lower peak's rows, at most, lie in a valley
_THINNEST, _THIN = 0.3, 0.6  # a boundary's edges over those across the middle
_LINKS, _TOUCHING = 4, 0.01  # communities in a chain; and a share of one's edges


def has_clusters(points: Array, levels: Iterable[Array], n_jobs: int | None) -> bool:
    """Whether some of the communities at these levels are set off from the rest."""
    near = neighbours(points, n_jobs)
    edges = neighbour_graph(near, np.ones(near.shape))
    edges, is_deep, is_shallow, boundary = edges + edges.T, False, False, np.inf
    for labels in (labels for labels in levels if labels.any()):
        members = membership(labels)
        between = (members @ edges @ members.T).toarray()
        # That no edge joins two communities is worth a factor of ten.
        p = _valleys(points, labels) * np.where(between > 0, 1, 0.1)
        touch = between > _TOUCHING * np.minimum.outer(*[between.sum(axis=1)] * 2)
        is_chain = len(p) >= _LINKS and touch.sum(axis=1).max() <= 3  # itself, and two more
        if is_chain and _is_whole(touch & (p > _SHALLOW)):
            return False
        is_deep |= not _is_whole(p > _DEEP)
        is_shallow |= not _is_whole(p > _SHALLOW)
        boundary = min(boundary, *_boundaries(points, labels, edges, between))
    return is_deep or boundary < (_THIN if is_shallow else _THINNEST)


def _is_whole(joined: Array) -> bool:
    return connected_components(joined, directed=False)[0] == 1


def _valleys(points: Array, labels: Array) -> Array:
    """Return for each pair of communities the p-value of a valley between their centres."""
    centres, sizes, count = centres_of(points, labels), np.bincount(labels), labels.max() + 1
    # Without the row itself, which would pull its centre toward it.
    own = centres[labels] + (centres[labels] - points) / (sizes[labels, None] - 1)
    apart, home = squares(own, centres), np.sum((points - own) ** 2, axis=1)[:, None]
    along = (home - squares(points, centres) + apart) / np.maximum(2 * apart, 1e-300)
    # Sixths of the way from a row's centre to each other one, with two bins beyond each end.
    bins = np.floor(6 * along.clip(-0.25, 1.25)).astype(int) + 2
    cells = (labels[:, None] * count + np.arange(count)) * 10 + bins
    counts = np.bincount(cells.ravel(), minlength=10 * count**2).reshape(count, count, 10)
    counts = counts + counts.transpose(1, 0, 2)[..., ::-1]
    thirds = counts[..., 1:] + counts[..., :-1]
    valley, peak = thirds[..., 3:6].min(axis=2), thirds[..., [1, 7]].min(axis=2)
    return np.where(valley <= _LOW * peak, stats.binom.cdf(valley, valley + peak, 0.5), 1.0)


def _boundaries(
    points: Array, labels: Array, edges: sparse.csr_array, between: Array
) -> Iterator[float]:
    """Yield each community's edges to the rest, and a few, over those across its middle."""
    for name, leaving in enumerate(between.sum(axis=1) - between.diagonal()):
        own = points[rows := np.flatnonzero(labels == name)]
        own = own - own.mean(axis=0)
        along = own @ np.linalg.eigh(own.T @ own)[1][:, -1]
        is_high = along > np.median(along)
        yield (leaving + 3) / max(1, edges[rows[is_high]][:, rows[~is_high]].sum())
