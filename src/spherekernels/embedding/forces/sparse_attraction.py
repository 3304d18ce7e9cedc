"""The attraction from a sparse P. Each row sums its own entries, so threads share no output.

A quarter of a row's entries hold three quarters of its affinity. These strong ones are stored apart
from the weak, so that a step can sum the strong alone.
"""

from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np
from scipy.sparse.csgraph import reverse_cuthill_mckee

from spherekernels.base.arrays import Array, Matrix
from spherekernels.base.jit import compiled
from spherekernels.base.threads import map_blocks, slices
from spherekernels.embedding.forces.tails import NEGLIGIBLE, ZERO, Tail, compile_for
from spherekernels.embedding.forces.thread_pool import ThreadPool

_CACHED_ROWS = 100_000  # more rows are renumbered, so that neighbours are close in memory
_LANES = 32  # rows are padded to a multiple of this, which leaves no scalar remainder
_BLOCK = 16
_STRONG_SHARE = 0.72
_ENTRIES_PER_THREAD = 100_000  # on fewer, a thread costs more to wake than it saves


class SparseAttraction:
    """The attraction from a symmetric P, and the energy −Σ p_ij log f(s_ij) that it comes from."""

    def __init__(self, P: Matrix, tail: Tail, axes: int, pool: ThreadPool) -> None:
        P, N = P.tocsr(), P.shape[0]
        self._P = P.indptr.astype(np.int64), P.indices.astype(np.int32, copy=False), P.data
        self._order = np.arange(N)
        if N > _CACHED_ROWS:
            self._order = reverse_cuthill_mckee(P, symmetric_mode=True).astype(np.int64)
        self._tail, self._pool, self._loop = tail, pool, _attraction_loop(tail, axes)
        self._strong, self._weak = self._split()
        self._weak_forces: Array | None = None
        # A point is one word of 8 or 16 bytes, which one load fetches.
        self._points = np.zeros((N, 2 if axes == 2 else 4), np.float32)
        self._words = self._points.view(np.int64 if axes == 2 else np.complex128).ravel()

    def __call__(self, Y: Array, keep_weak: bool = False) -> Array:
        """With `keep_weak`, the weak entries pull as they did when they were last summed."""
        _interleave(Y, self._order, self._points)
        if self._weak_forces is None or not keep_weak:
            self._weak_forces = self._sum(self._weak, len(Y), energy=False)
        forces = self._sum(self._strong, len(Y), energy=False)
        forces += self._weak_forces
        return forces

    def energy(self, Y: Array, rough: bool = False) -> float:
        """If `rough`, it is summed in float32, ten times faster."""
        if rough:
            _interleave(Y, self._order, self._points)
            sums = (self._sum(part, len(Y), energy=True)[0] for part in (self._strong, self._weak))
            return float(sum(rows.sum(dtype=np.float64) for rows in sums))
        starts, columns, p = self._P

        def of_strip(rows: slice) -> float:
            ends = starts[rows.start : rows.stop + 1]
            entries, counts = slice(ends[0], ends[-1]), np.diff(ends)
            s = sum((y[rows].repeat(counts) - y.take(columns[entries])) ** 2 for y in Y)
            return float(p[entries] @ self._tail.minus_log_f(s))

        return sum(map_blocks(of_strip, slices(Y.shape[1], 256), self._pool.size))

    def _sum(self, entries: tuple[Array, ...], axes: int, energy: bool) -> Array:
        out = np.empty((axes, len(self._points)), np.float32)
        arguments = self._points, self._words, *entries, self._order, energy, out
        self._pool.run(self._loop, *arguments, most=1 + len(entries[1]) // _ENTRIES_PER_THREAD)
        return out

    def _split(self) -> list[tuple[Array, ...]]:
        """Return the starts, columns and values of the strong entries, and those of the weak."""
        N, sizes = len(self._order), np.diff(self._P[0])[self._order]
        least, counts = np.empty(N), np.empty(N, np.int64)
        self._pool.run(_find_strong, self._P[0], self._P[2], self._order, least, counts)
        parts: list[tuple[Array, ...]] = []
        for wanted in (counts, sizes - np.minimum(sizes, -(-counts // _LANES) * _LANES)):
            starts = np.concatenate([[0], np.cumsum(-(-wanted // _LANES) * _LANES)])
            parts.append(
                (starts, np.zeros(starts[-1], np.uint32), np.zeros(starts[-1], np.float32))
            )
        places = self._order.argsort().astype(np.uint32)
        self._pool.run(_deal, self._P, self._order, places, least, counts, *parts)
        return parts


@partial(compiled, fastmath={"reassoc"})
def _find_strong(
    starts: Array, p: Array, order: Array, least: Array, counts: Array, first: int, stride: int
) -> None:
    """Find the least value of each row's strong entries, and their number."""
    for i in range(first * len(order) // stride, (first + 1) * len(order) // stride):
        row, total = p[starts[order[i]] : starts[order[i] + 1]], 0.0
        for m in range(len(row)):
            total += row[m]
        least[i], counts[i], held = 4 * total / max(len(row), 1), 0, 0.0
        while held < _STRONG_SHARE * total:
            bar, count, held = least[i] / 1.3, 0, 0.0
            for m in range(len(row)):
                count += row[m] >= bar
                held += row[m] if row[m] >= bar else 0.0
            least[i], counts[i] = bar, count


@compiled
def _deal(
    P: Any,
    order: Array,
    places: Array,
    least: Array,
    counts: Array,
    strong: Any,
    weak: Any,
    first: int,
    stride: int,
) -> None:
    """Copy each entry to its part. Weak ones fill what would be the padding of the strong."""
    starts, columns, p = P
    for i in range(first * len(order) // stride, (first + 1) * len(order) // stride):
        next_strong, next_weak = strong[0][i], weak[0][i]
        spare = strong[0][i + 1] - next_strong - counts[i]
        for entry in range(starts[order[i]], starts[order[i] + 1]):
            value = p[entry] if p[entry] >= NEGLIGIBLE else 0.0
            is_strong = counts[i] > 0 and p[entry] >= least[i]
            if is_strong or spare:
                strong[1][next_strong], strong[2][next_strong] = places[columns[entry]], value
                next_strong, spare = next_strong + 1, spare - (not is_strong)
            else:
                weak[1][next_weak], weak[2][next_weak] = places[columns[entry]], value
                next_weak += 1


@compiled
def _interleave(Y: Array, order: Array, points: Array) -> None:
    for axis in range(len(Y)):
        for i in range(len(order)):
            points[i, axis] = Y[axis, np.uint64(order[i])]


@cache
def _attraction_loop(tail: Tail, axes: int) -> Callable[..., None]:
    pull, minus_log_f, third_axis = tail.pull, tail.single_minus_log_f, axes == 3
    width = 4 if third_axis else 2

    def attract_rows(
        points: Array,
        words: Any,
        starts: Array,
        columns: Array,
        p: Array,
        order: Array,
        energy: bool,
        out: Array,
        first: int,
        stride: int,
    ) -> None:
        """out = Σⱼ p·g·(yᵢ − yⱼ), or for the energy out[0] = −Σⱼ p·log f.

        The neighbours of a few rows are first copied side by side, so that the sums vectorise.
        """
        stop = (first + 1) * len(points) // stride
        copies = np.empty(128 * _BLOCK, words.dtype)
        for block in range(first * len(points) // stride, stop, _BLOCK):
            end, base = min(block + _BLOCK, stop), starts[block]
            if starts[end] - base > len(copies):
                copies = np.empty(starts[end] - base, words.dtype)
            for m in range(starts[end] - base):
                copies[m] = words[columns[np.uint64(base + m)]]
            near = copies.view(np.float32)
            for i in range(block, end):
                x, y, z = points[i, 0], points[i, 1], points[i, width // 2]
                on_x = on_y = on_z = ZERO
                for m in range(starts[i] - base, starts[i + 1] - base):
                    dx, dy = x - near[np.uint64(width * m)], y - near[np.uint64(width * m + 1)]
                    dz = z - near[np.uint64(width * m + 2)] if third_axis else ZERO
                    if energy:
                        on_x += p[np.uint64(base + m)] * minus_log_f(dx * dx + dy * dy + dz * dz)
                    else:
                        w = pull(p[np.uint64(base + m)], dx, dy, dz)
                        on_x, on_y, on_z = on_x + w * dx, on_y + w * dy, on_z + w * dz
                out[-1, order[i]] = on_z
                out[0, order[i]], out[1, order[i]] = on_x, on_y

    return compile_for(attract_rows, tail, axes)
