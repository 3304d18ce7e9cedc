"""The near part of the Student tail in the plane, summed over the pairs that it reaches.

Where points are few for their area, that is less work than a grid that resolves them. They are
sorted into strips as high as the reach, so a point's partners lie in three runs of that order.
"""

import numpy as np

from spherekernels.base.arrays import Array
from spherekernels.embedding.forces.tails import ONE, ZERO, fast
from spherekernels.embedding.forces.thread_pool import ThreadPool

REACH = 6.0
_FADE = np.float32(1 / (1 + REACH**2))
_CELLS_PER_REACH = 4  # along a strip
_GROUP = 16  # points that share one list of partners
_LANES = 32  # lists are padded to a multiple of this, which leaves no scalar remainder


def near_part(s: Array) -> Array:
    """Return 1/(1 + s), faded out so that it ends at the reach and leaves a smooth remainder."""
    return (np.maximum(1 - float(_FADE) * (1 + s), 0) ** 2) ** 2 / (1 + s)


class NearPairs:
    """The points Y, (2, N), dealt into cells. `count` estimates the pairs that a sum will visit."""

    def __init__(self, Y: Array, corner: Array, spans: Array) -> None:
        strips, squares = (spans / REACH).astype(int) + 3  # with an empty border
        self._Y, self._width = Y, int(squares) * _CELLS_PER_REACH
        self._cells = np.empty(Y.shape[1], np.uint32)
        self._starts = np.zeros(strips * self._width + 1, np.int64)
        self.count = _count(Y, corner - REACH, self._width, self._cells, self._starts)

    def sum(self, pool: ThreadPool) -> tuple[Array, float]:
        """Return Σⱼ f·g·(yᵢ − yⱼ) and Σᵢⱼ f of the near part, each point with itself too."""
        Y, N = self._Y, len(self._cells)
        order, points = np.empty(N, np.uint32), np.empty_like(Y)
        _sort(Y, self._cells, self._starts.copy(), order, points)
        forces, totals = np.empty_like(Y), np.empty(N)
        pool.run(_sum_near, points, order, self._cells, self._starts, self._width, forces, totals)
        return forces, float(totals.sum())


@fast
def _count(Y: Array, origin: Array, width: int, cells: Array, starts: Array) -> int:
    for i in range(len(cells)):
        strip = int((Y[0, i] - origin[0]) * (1 / REACH))
        column = int((Y[1, i] - origin[1]) * (_CELLS_PER_REACH / REACH))
        cells[i] = max(strip, 1) * width + max(column, _CELLS_PER_REACH)
    for cell in cells:
        starts[cell + 1] += 1
    for cell in range(1, len(starts)):
        starts[cell] += starts[cell - 1]
    pairs = 0
    for cell in range(width, len(starts) - width - 1):
        run = starts[cell + _CELLS_PER_REACH + 1] - starts[cell - _CELLS_PER_REACH]
        pairs += 3 * run * (starts[cell + 1] - starts[cell])
    return pairs


@fast
def _sort(Y: Array, cells: Array, places: Array, order: Array, points: Array) -> None:
    for i in range(len(cells)):
        m = np.uint64(places[cells[i]])
        order[m], points[0, m], points[1, m] = i, Y[0, i], Y[1, i]
        places[cells[i]] += 1


@fast
def _sum_near(
    points: Array,
    order: Array,
    cells: Array,
    starts: Array,
    width: int,
    forces: Array,
    totals: Array,
    first: int,
    stride: int,
) -> None:
    xs, ys = np.empty(len(order) + _LANES, np.float32), np.empty(len(order) + _LANES, np.float32)
    for strip in range(1 + first, len(starts) // width - 1, stride):
        end = starts[(strip + 1) * width]
        for start in range(starts[strip * width], end, _GROUP):
            stop, count = min(start + _GROUP, end), 0
            low = cells[order[start]] - _CELLS_PER_REACH
            high = cells[order[stop - 1]] + _CELLS_PER_REACH + 1
            for shift in (-width, 0, width):
                run = starts[low + shift]
                for j in range(starts[high + shift] - run):
                    xs[np.uint64(count + j)] = points[0, np.uint64(run + j)]
                    ys[np.uint64(count + j)] = points[1, np.uint64(run + j)]
                count += starts[high + shift] - run
            while count % _LANES:
                xs[count], ys[count], count = points[0, start] + 3 * REACH, ZERO, count + 1
            for m in range(start, stop):
                x, y = points[0, m], points[1, m]
                total = on_x = on_y = ZERO
                for j in range(count):
                    dx, dy = x - xs[j], y - ys[j]
                    u = ONE + dx * dx + dy * dy
                    fade, f = max(ONE - _FADE * u, ZERO), ONE / u
                    part = fade * fade * fade * f
                    total += part * fade
                    part *= f + np.float32(3) * _FADE
                    on_x, on_y = on_x + part * dx, on_y + part * dy
                totals[m], forces[0, order[m]], forces[1, order[m]] = total, on_x, on_y
