"""The repulsion and log Z of all points, by whichever route is the fastest for where they lie."""

import math

import numpy as np

from spherekernels.base.arrays import Array
from spherekernels.embedding.forces.grid import GridSum, Layer, box
from spherekernels.embedding.forces.near_pairs import REACH, NearPairs, near_part
from spherekernels.embedding.forces.pairs import PairRepulsion
from spherekernels.embedding.forces.tails import Tail
from spherekernels.embedding.forces.thread_pool import ThreadPool
from spherekernels.embedding.forces.tree import TreeRepulsion

GRID_ROWS = {2: 1500, 3: 10_000}  # by axes: from here on, SNE's grid is faster than all pairs
_GAUSSIAN = Layer(lambda s: np.exp(-s), 0.15, reach=4.8, order=8, dtype=np.float64)

# t-SNE's tail is the sum of a near part, which takes close pairs or a fine grid, and a far part,
# which is smooth and changes slowly. They cross at a distance of about 2.
_NEAR = Layer(near_part, 0.4, reach=REACH)
_FAR = Layer(lambda s: 1 / (1 + s) - near_part(s), REACH / 4)
_SMALL_SPAN = 25.6  # up to this, an embedding needs no two parts
_FEWEST_NODES = 12  # across it
_MOST_NODES_PER_POINT, _MOST_FAR_NODES_PER_POINT = 24, 8  # with more, the tree is faster
_PAIRS_PER_NODE = 40  # that many near pairs cost as much as a node


class ExactRepulsion:
    """The repulsion and log Z to float32's rounding: in time N², or N where SNE's grid applies."""

    def __init__(self, tail: Tail, axes: int, N: int, pool: ThreadPool) -> None:
        self._pairs = PairRepulsion(tail, axes, N, pool)
        self._grid = GridSum(pool) if tail.exponential and GRID_ROWS[axes] <= N else None

    def __call__(self, Y: Array) -> tuple[Array, float]:
        return (self._grid and gaussian_repulsion(Y, self._grid)) or self._pairs(Y)


def gaussian_repulsion(Y: Array, grid: GridSum) -> tuple[Array, float] | None:
    """Return SNE's repulsion and log Z, or None if the points are too far apart for the grid."""
    N, (corner, spans) = Y.shape[1], box(Y)
    if not _GAUSSIAN.fits(spans, 256 * N):
        return None
    forces, total = grid(Y, corner, spans, _GAUSSIAN)
    Z = total - N
    # Each point has met itself too, and a smaller Z would drown in the error of those terms.
    return (forces / Z, math.log(Z)) if Z > N / 10 else None


class StudentRepulsion:
    """t-SNE's repulsion and log Z to about 1%: in two parts in the plane, or from the tree."""

    def __init__(self, axes: int, N: int, pool: ThreadPool) -> None:
        self._tree, self._pool = TreeRepulsion(axes, N, pool), pool
        self._near_grid, self._far_grid = GridSum(pool), GridSum(pool)
        self._far: tuple[Array, float] | None = None

    def __call__(self, Y: Array, keep_far: bool = False) -> tuple[Array, float]:
        """With `keep_far`, the far field may be that of the last call."""
        N, (corner, spans) = Y.shape[1], box(Y)
        far, self._far = self._far if keep_far else None, None
        is_line = spans.min() < spans.max() / 100  # whose points would all share a grid's error
        if len(Y) == 3 or is_line or not _FAR.fits(spans, _MOST_FAR_NODES_PER_POINT * N):
            return self._tree(Y)
        if spans.max() <= _SMALL_SPAN:
            spacing = 2 ** math.floor(math.log2(max(spans.max(), 1e-12) / _FEWEST_NODES))
            whole = Layer(_tail_less_one, min(spacing, _NEAR.spacing))
            forces, total = self._near_grid(Y, corner, spans, whole)
            total += N * N
        elif near := self._near(Y, corner, spans):
            self._far = far or self._far_grid(Y, corner, spans, _FAR)
            forces, total = near[0] + self._far[0], near[1] + self._far[1]
        else:
            return self._tree(Y)
        Z = total - N
        if Z < N:  # too small beside the error of each point's term with itself
            return self._tree(Y)
        forces *= 1 / Z
        return forces, math.log(Z)

    def _near(self, Y: Array, corner: Array, spans: Array) -> tuple[Array, float] | None:
        """Sum the near part by the cheaper route. Return None if the tree is cheaper than both."""
        N, pairs = Y.shape[1], NearPairs(Y, corner, spans)
        nodes, most_nodes = math.prod(_NEAR.sides(spans)), _MOST_NODES_PER_POINT * N
        if pairs.count < _PAIRS_PER_NODE * min(nodes, most_nodes):
            return pairs.sum(self._pool)
        return self._near_grid(Y, corner, spans, _NEAR) if _NEAR.fits(spans, most_nodes) else None


def _tail_less_one(s: Array) -> Array:
    """Return 1/(1 + s) − 1, whose slope float32 holds however small the embedding is."""
    return -s / (1 + s)
