"""The Student tail's repulsion from a tree, in time N log N.

Every cell is halved at the median of its longest side, so the depth depends on N alone, wherever
the points lie. The points of one group of cells share a list of sources: far cells as their mass
at their centre, near points one by one. The sum over that list vectorises.

Cell 1 is the root, and cell c has the halves 2c and 2c + 1. Points have 3 axes here, of which the
last may be all zero.
"""

import math
from functools import partial
from typing import Any

import numpy as np

from spherekernels.base.arrays import Array
from spherekernels.base.jit import compiled
from spherekernels.embedding.forces.tails import ONE, ZERO, fast
from spherekernels.embedding.forces.thread_pool import ThreadPool

_LEAF = 8  # points, within a factor of √2
_LEAVES_PER_GROUP = 4
# A cell counts as one mass if its diagonal is below this share of √(_FLAT + distance²): the tail
# is flat at its top, so a small enough cell needs no distance.
_OPENING, _FLAT = np.float32(0.45), np.float32(0.25)
_STEPS_PER_SPLIT = 6  # in between, the cells follow their points: that costs time, not accuracy
_LANES = 32  # lists are padded to a multiple of this, which leaves no scalar remainder
_PLACING_STEPS = 100
_MASS, _REACH, _LOW, _HIGH, _FIELDS = 3, 4, 5, 8, 11  # columns of a cell, after its centre

# Unless it is inlined, a callee rounds differently in the process that compiles it than in those
# that load it from the cache.
_callee = partial(fast, forceinline=True)


class Tree:
    """Nested cells over float32 points Y, (axes, N). points[:, m] is Y[:, order[m]]."""

    def __init__(self, N: int) -> None:
        leaves = _LEAVES_PER_GROUP * 2 ** max(0, round(math.log2(N / _LEAF / _LEAVES_PER_GROUP)))
        self.order = np.arange(N)
        self.bounds = np.arange(leaves + 1) * N // leaves  # of each leaf's points
        self.points = np.zeros((3, N), np.float32)
        self.cells = np.zeros((2 * leaves, _FIELDS), np.float32)

    def update(self, Y: Array, split: bool = True) -> None:
        """Move the points to Y. Unless `split`, each stays in the cell that it had."""
        Y.take(self.order, axis=1, out=self.points[: len(Y)], mode="clip")
        if split:
            _split(self.points, self.order, self.bounds)
        _measure(self.points, self.bounds, self.cells)

    def place(self, neighbours: Array, p: Array, radius: float) -> Array:
        """Return each new point's minimum of KL(p‖q), with qⱼ ∝ 1 / (1 + ‖y − yⱼ‖²): (M, 3).

        `neighbours`, (M, k, 3), are the places of the points to which it has affinities p, (M, k).
        Unless `radius` is 0, the points stay that far from the origin.
        """
        places = np.empty((len(p), 3), np.float32)
        _place(self.points, self.bounds, self.cells, neighbours, p, radius, places)
        return places


class TreeRepulsion:
    """The repulsion and log Z, each to within 3%, and mostly 0.3%."""

    def __init__(self, axes: int, N: int, pool: ThreadPool) -> None:
        self._tree, self._pool, self._calls = Tree(N), pool, 0
        self._forces, self._totals = np.empty((axes, N)), np.empty(N)

    def __call__(self, Y: Array) -> tuple[Array, float]:
        tree = self._tree
        tree.update(Y, split=self._calls % _STEPS_PER_SPLIT == 0)
        self._calls += 1
        arrays = tree.points, tree.bounds, tree.cells, tree.order
        self._pool.run(_repel, *arrays, self._forces, self._totals)
        Z = float(self._totals.sum())
        return self._forces * (1 / Z), math.log(Z)


@compiled
def _split(points: Array, order: Array, bounds: Array) -> None:
    span = len(bounds) - 1
    while span > 1:
        for leaf in range(0, len(bounds) - 1, span):
            low, middle, high = bounds[leaf], bounds[leaf + span // 2], bounds[leaf + span] - 1
            if low >= high:
                continue
            longest, keys = ZERO, points[0]
            for axis in range(3):
                least = most = points[axis, low]
                for m in range(np.uint64(low), np.uint64(high + 1)):
                    least, most = min(least, points[axis, m]), max(most, points[axis, m])
                if most - least > longest:
                    longest, keys = most - least, points[axis]
            while low < high:  # Hoare's selection, which halves a run of equal keys too
                pivot, i, j = keys[middle], low, high
                while i <= j:
                    while keys[i] < pivot:
                        i += 1
                    while pivot < keys[j]:
                        j -= 1
                    if i <= j:
                        order[i], order[j] = order[j], order[i]
                        for axis in range(3):
                            points[axis, i], points[axis, j] = points[axis, j], points[axis, i]
                        i, j = i + 1, j - 1
                if j < middle:
                    low = i
                if middle < i:
                    high = j
        span //= 2


@fast
def _measure(points: Array, bounds: Array, cells: Array) -> None:
    """Store each cell's centre, mass and box, and the squared distance that makes it one mass."""
    leaves = len(bounds) - 1
    for c in range(2 * leaves - 1, 0, -1):
        mass = diagonal = ZERO
        for axis in range(3):
            moment, low, high = ZERO, np.float32(1e18), np.float32(-1e18)
            if c >= leaves:
                mass = np.float32(bounds[c - leaves + 1] - bounds[c - leaves])
                for m in range(np.uint64(bounds[c - leaves]), np.uint64(bounds[c - leaves + 1])):
                    value = points[axis, m]
                    moment, low, high = moment + value, min(low, value), max(high, value)
            else:
                mass = cells[2 * c, _MASS] + cells[2 * c + 1, _MASS]
                for half in range(2 * c, 2 * c + 2):
                    moment += cells[half, _MASS] * cells[half, axis]
                    low = min(low, cells[half, _LOW + axis])
                    high = max(high, cells[half, _HIGH + axis])
            # Rounding must not move the centre of equal points off them: it would push them.
            cells[c, axis] = min(max(moment / max(mass, ONE), low), high) if mass else ZERO
            cells[c, _LOW + axis], cells[c, _HIGH + axis] = low, high
            diagonal += max(high - low, ZERO) ** 2
        cells[c, _MASS], cells[c, _REACH] = mass, diagonal / _OPENING**2 - _FLAT


@_callee
def _list_sources(
    points: Array, bounds: Array, cells: Array, box: Array, own: int, sources: Array, count: int
) -> int:
    """Append (x, y, z, mass) of all that acts on `box`, except the cell `own`; give the count."""
    leaves, c, depth, own_depth = len(bounds) - 1, 1, 0, 0
    while own >> own_depth > 1:
        own_depth += 1
    while c:
        gap = ZERO
        for axis in range(3):
            centre = cells[c, axis]
            gap += max(box[_LOW + axis] - centre, centre - box[_HIGH + axis], ZERO) ** 2
        holds_own = depth <= own_depth and own >> (own_depth - depth) == c
        if c == own:
            pass
        elif gap > cells[c, _REACH] and not holds_own:
            for field in range(4):
                sources[field, count] = cells[c, field]
            count += 1
        elif c < leaves:
            c, depth = 2 * c, depth + 1
            continue
        else:
            count = _list_points(points, bounds[c - leaves], bounds[c - leaves + 1], sources, count)
        while c & 1:
            c, depth = c >> 1, depth - 1
        c += c > 0
    while count % _LANES:
        for field in range(4):
            sources[field, count] = ZERO
        count += 1
    return count


@partial(fast, inline="always")
def _list_points(points: Array, start: int, stop: int, sources: Array, count: int) -> int:
    for m in range(start, stop):
        for axis in range(3):
            sources[axis, np.uint64(count)] = points[axis, np.uint64(m)]
        sources[_MASS, np.uint64(count)] = ONE
        count += 1
    return count


@_callee
def _field(sources: Array, count: int, x: Any, y: Any, z: Any, third_axis: bool) -> Any:
    """Return Σ mass·f, and the three components of Σ mass·f²·(point − source)."""
    total = on_x = on_y = on_z = ZERO
    if third_axis:
        for j in range(count):
            dx, dy, dz = x - sources[0, j], y - sources[1, j], z - sources[2, j]
            f = ONE / (ONE + dx * dx + dy * dy + dz * dz)
            w = sources[_MASS, j] * f
            total += w
            w *= f
            on_x, on_y, on_z = on_x + w * dx, on_y + w * dy, on_z + w * dz
    else:
        for j in range(count):
            dx, dy = x - sources[0, j], y - sources[1, j]
            f = ONE / (ONE + dx * dx + dy * dy)
            w = sources[_MASS, j] * f
            total += w
            w *= f
            on_x, on_y = on_x + w * dx, on_y + w * dy
    return total, on_x, on_y, on_z


@fast
def _repel(
    points: Array,
    bounds: Array,
    cells: Array,
    order: Array,
    forces: Array,
    totals: Array,
    first: int,
    stride: int,
) -> None:
    groups = (len(bounds) - 1) // _LEAVES_PER_GROUP
    sources = np.empty((4, len(order) + _LANES + _LEAVES_PER_GROUP), np.float32)
    for group in range(first, groups, stride):
        start, stop = bounds[group * _LEAVES_PER_GROUP], bounds[(group + 1) * _LEAVES_PER_GROUP]
        own = groups + group
        count = _list_points(points, start, stop, sources, np.int64(0))
        count = _list_sources(points, bounds, cells, cells[own], own, sources, count)
        for m in range(start, stop):
            sources[_MASS, m - start] = ZERO  # subtracting the self term would cancel a small Z
            sums = _field(
                sources, count, points[0, m], points[1, m], points[2, m], len(forces) == 3
            )
            sources[_MASS, m - start] = ONE
            totals[m] = sums[0]
            for axis in range(len(forces)):
                forces[axis, order[m]] = sums[1 + axis]


@fast
def _place(
    points: Array,
    bounds: Array,
    cells: Array,
    neighbours: Array,
    p: Array,
    radius: float,
    places: Array,
) -> None:
    sources = np.empty((4, points.shape[1] + _LANES + _LEAVES_PER_GROUP), np.float32)
    box, pull = np.empty(_FIELDS, np.float32), np.empty(3)
    for i in range(len(places)):
        y, near, least = places[i], neighbours[i], 1e300
        # Start on the neighbour that suits the others best: their mean may lie between clusters.
        for a in range(len(near)):
            energy = 0.0
            for b in range(len(near)):
                energy += p[i, b] * math.log1p(_squared_distance(near[a], near[b]))
            if energy < least:
                least, y[0], y[1], y[2] = energy, near[a, 0], near[a, 1], near[a, 2]
        for _ in range(_PLACING_STEPS):
            for axis in range(3):
                box[_LOW + axis], box[_HIGH + axis], pull[axis] = y[axis], y[axis], 0.0
            count = _list_sources(points, bounds, cells, box, np.int64(0), sources, np.int64(0))
            sums, stiffness = _field(sources, count, y[0], y[1], y[2], len(y) == 3), 0.0
            for b in range(len(near)):
                w = p[i, b] / (1 + _squared_distance(y, near[b]))
                stiffness += w
                for axis in range(3):
                    pull[axis] += w * (near[b, axis] - y[axis])
            for axis in range(3):
                step = (pull[axis] + sums[1 + axis] / sums[0]) / (2 * stiffness)
                y[axis] += min(max(step, -0.5), 0.5)
            if radius:
                y *= radius / math.sqrt(y[0] ** 2 + y[1] ** 2 + y[2] ** 2)


@_callee
def _squared_distance(a: Array, b: Array) -> float:
    return (a[0] - b[0]) ** 2 + (a[1] - b[1]) ** 2 + (a[2] - b[2]) ** 2
