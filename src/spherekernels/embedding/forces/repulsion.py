"""The repulsion and log Z of all points, by whichever route is the fastest for where they lie."""

import math

import numpy as np

from spherekernels.arrays import Array
from spherekernels.embedding.forces.grid import GridSum, Layer, box
from spherekernels.embedding.forces.pairs import PairRepulsion
from spherekernels.embedding.forces.tails import Tail
from spherekernels.embedding.forces.thread_pool import ThreadPool
from spherekernels.embedding.forces.tree import TreeRepulsion

GRID_ROWS = {2: 1500, 3: 10_000}  # by axes: from here on, SNE's grid is faster than all pairs
_GAUSSIAN = Layer(lambda s: np.exp(-s), 0.15, reach=4.8, order=8, dtype=np.float64)

# t-SNE's tail is the sum of a near part, which needs a fine grid but no wide margin, and a far
# part, which is smooth and changes slowly. They cross at a distance of about 4.
_NEAR = Layer(lambda s: np.exp(-(1 + s) / 16) / (1 + s), 0.4, reach=9.0)
_FAR = Layer(lambda s: -np.expm1(-(1 + s) / 16) / (1 + s), 2.0)
_SMALL_SIDE = 64  # nodes across an embedding that is too small to need the two parts
_MOST_NODES_PER_POINT = 24  # with more, the tree is faster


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
    """t-SNE's repulsion and log Z to about 1%: from grids in the plane, or else from the tree."""

    def __init__(self, axes: int, N: int, pool: ThreadPool) -> None:
        self._tree = TreeRepulsion(axes, N, pool)
        self._near_grid, self._far_grid = GridSum(pool), GridSum(pool)
        self._far: tuple[Array, float] | None = None

    def __call__(self, Y: Array, keep_far: bool = False) -> tuple[Array, float]:
        """With `keep_far`, the far field may be that of the last call."""
        N, (corner, spans) = Y.shape[1], box(Y)
        far, self._far = self._far if keep_far else None, None
        is_line = spans.min() < spans.max() / 100  # whose points would all share a grid's error
        if len(Y) == 3 or is_line or not _NEAR.fits(spans, _MOST_NODES_PER_POINT * N):
            return self._tree(Y)
        if spans.max() <= _SMALL_SIDE * _NEAR.spacing:
            spacing = 2 ** (math.ceil(2 * math.log2(max(spans.max(), 1e-12) / _SMALL_SIDE)) / 2)
            forces, total = self._near_grid(Y, corner, spans, Layer(_tail_less_one, spacing))
            total += N * N
        else:
            self._far = far or self._far_grid(Y, corner, spans, _FAR)
            forces, total = self._near_grid(Y, corner, spans, _NEAR)
            forces += self._far[0]
            total += self._far[1]
        Z = total - N
        if Z < N:  # too small beside the error of each point's term with itself
            return self._tree(Y)
        forces *= 1 / Z
        return forces, math.log(Z)


def _tail_less_one(s: Array) -> Array:
    """Return 1/(1 + s) − 1, whose slope float32 holds however small the embedding is."""
    return -s / (1 + s)
