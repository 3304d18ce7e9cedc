"""Sums of a tail over all pairs of points, on a grid: in time N, plus that of an FFT.

Each point spreads a unit of mass over the nodes around it, with the weights of a B-spline. An FFT
convolves the masses with the tail, and each point reads φ(y) = Σⱼ f(‖y − yⱼ‖²) back through the
same spline. The spline's slope gives the repulsion, Σⱼ f·g·(y − yⱼ) = −½∇φ.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial, reduce
from typing import Any

import numpy as np
from scipy import fft
from scipy.interpolate import BSpline

from spherekernels.base.arrays import Array
from spherekernels.base.threads import slices
from spherekernels.embedding.forces.tails import fast
from spherekernels.embedding.forces.thread_pool import ThreadPool

_BLOCK = 128  # points whose weights are computed together, which vectorises
_MOST_PARTS = 4
_NODES_PER_PART = 40_000  # on fewer, a thread costs more to wake than it saves
_SIDE_STEP = 8  # sides grow by this many nodes at once, so that the tail is seldom transformed anew


@dataclass(frozen=True)
class Layer:
    """A function f of the squared distance, and the grid that resolves it."""

    f: Callable[[Array], Array]
    spacing: float
    reach: float = math.inf  # beyond this distance, f counts as 0
    order: int = 4  # a point touches this many nodes per axis
    dtype: Any = np.float32

    def sides(self, spans: Array) -> tuple[int, ...]:
        """Return the number of nodes per axis that points of these spans touch."""
        nodes = spans / self.spacing + self.order + 1
        return tuple(_SIDE_STEP * math.ceil(side / _SIDE_STEP) for side in nodes)

    def periods(self, sides: tuple[int, ...]) -> tuple[int, ...]:
        """Return the FFT's lengths: with these, no point feels another around the edge."""
        if math.isinf(self.reach):
            wanted = [2 * side + _SIDE_STEP for side in sides]
        else:
            reach = math.ceil(self.reach / self.spacing)
            wanted = [max(side, reach) + reach for side in sides]
        return tuple(fft.next_fast_len(length, real=True) for length in wanted)

    def fits(self, spans: Array, most_nodes: float) -> bool:
        return bool(np.prod(spans / self.spacing + self.order) <= most_nodes)


class GridSum:
    """Sums a layer over all pairs of the points Y, (axes, N), each point with itself too."""

    def __init__(self, pool: ThreadPool) -> None:
        self._pool = pool
        self._key: tuple[Layer, tuple[int, ...]] | None = None

    def __call__(self, Y: Array, corner: Array, spans: Array, layer: Layer) -> tuple[Array, float]:
        """Return Σⱼ f·g·(yᵢ − yⱼ), of Y's shape, and Σᵢⱼ f."""
        sides, pool = layer.sides(spans), self._pool
        periods = layer.periods(sides)
        if self._key != (layer, periods):
            self._key, self._spectrum = (layer, periods), _spectrum(layer, periods)
        spread, read = _loops(len(Y), layer.order, layer.dtype)
        work = Y.shape[1] * layer.order ** len(Y)
        parts = int(np.clip(work // (2 * math.prod(sides)), 1, min(pool.parts, _MOST_PARTS)))
        masses = np.empty((parts, *sides), layer.dtype)
        pool.run(spread, Y, corner, 1 / layer.spacing, masses, most=parts)
        forces, totals = np.empty(Y.shape, layer.dtype), np.empty(-(-Y.shape[1] // _BLOCK))
        field = self._convolved(masses, periods)
        threads = 1 + work // _NODES_PER_PART // 4
        pool.run(read, Y, corner, 1 / layer.spacing, field, forces, totals, most=threads)
        return forces, float(totals.sum())

    def _convolved(self, masses: Array, periods: tuple[int, ...]) -> Array:
        """Strips of fixed size are transformed on their own, so threads cannot change a bit."""
        sides, spectrum = masses.shape[1:], self._spectrum
        rows = np.empty((sides[0], *spectrum.shape[1:]), np.result_type(masses, np.complex64))
        field, inner = masses[0], tuple(range(1, len(sides)))
        count = 2 ** int(math.log2(max(1, math.prod(periods) // _NODES_PER_PART)))

        def forward(strip: slice) -> None:
            rows[strip] = fft.rfftn(reduce(np.add, masses[:, strip]), periods[1:], inner)

        def across(strip: slice) -> None:
            waves = fft.fft(rows[:, strip], periods[0], 0)
            waves *= spectrum[:, strip]
            rows[:, strip] = fft.ifft(waves, axis=0, overwrite_x=True)[: sides[0]]

        def back(strip: slice) -> None:
            whole = fft.irfftn(rows[strip], periods[1:], inner, overwrite_x=True)
            field[strip] = whole[(slice(None), *map(slice, sides[1:]))]

        for stage, length in ((forward, sides[0]), (across, rows.shape[1]), (back, sides[0])):
            self._pool.each(stage, slices(length, -(-length // count)))
        return field


def box(Y: Array) -> tuple[Array, Array]:
    """Return the lowest corner of the points, and their span along each axis."""
    corner = Y.min(axis=1).astype(np.float64)
    return corner, Y.max(axis=1) - corner


def _spectrum(layer: Layer, periods: tuple[int, ...]) -> Array:
    """Return the transform of f at the nodes, with the blur of the two splines divided out."""
    steps = np.ix_(*(fft.fftfreq(period, 1 / period) for period in periods))
    s = reduce(np.add, ((layer.spacing * step) ** 2 for step in steps))
    spectrum = fft.rfftn(layer.f(s)).real
    nodes = np.arange(layer.order + 1) - layer.order / 2
    spline = BSpline.basis_element(nodes)(nodes)
    for axis, step in enumerate(steps):
        angles = (2 * np.pi / periods[axis] * step)[..., : spectrum.shape[-1]]
        spectrum = spectrum / (np.cos(angles[..., None] * nodes) @ spline) ** 2
    return spectrum.astype(layer.dtype)


def _spline_pieces(order: int) -> Array:
    """Return c, (order, order): a point t past its node gives node m the weight Σₖ c[m, k]·tᵏ."""
    pieces = np.zeros((order, order))
    for m, k in np.ndindex(order, order):
        piece = order - 1 - m
        terms = (
            (-1) ** j * math.comb(order, j) * (piece - j) ** (order - 1 - k)
            for j in range(piece + 1)
        )
        pieces[m, k] = sum(terms) * math.comb(order - 1, k) / math.factorial(order - 1)
    return pieces


@partial(fast, inline="always")
def _fill_weights(
    Y: Array,
    start: int,
    corner: Array,
    scale: float,
    pieces: Array,
    nodes: Array,
    weights: Array,
    slopes: Array,
) -> int:
    """Fill in a block of points' first nodes, weights and slopes. Return the number of points."""
    order, count = len(pieces), min(_BLOCK, Y.shape[1] - start)
    for axis in range(len(Y)):
        y, past = Y[axis, start:], weights[axis, order]
        for i in range(count):
            position = (y[i] - corner[axis]) * scale
            nodes[axis, i] = np.int32(position)
            past[i] = position - np.int32(position)
        for m in range(order):
            for i in range(count):
                value = pieces[m, order - 1]
                slope = value - value
                for k in range(order - 2, -1, -1):
                    slope, value = slope * past[i] + value, value * past[i] + pieces[m, k]
                weights[axis, m, i], slopes[axis, m, i] = value, slope
    return count


@cache
def _loops(axes: int, order: int, dtype: Any) -> tuple[Callable[..., None], Callable[..., None]]:
    # All that a loop closes over is a constant to the compiler, which then unrolls the nodes.
    pieces, zero, one = _spline_pieces(order).astype(dtype), dtype(0), dtype(1)
    deep, x, y = axes == 3, axes - 2, axes - 1
    depth = order if deep else 1
    unsigned = np.uint64

    def spread(
        Y: Array, corner: Array, scale: float, masses: Array, first: int, stride: int
    ) -> None:
        nodes = np.empty((axes, _BLOCK), np.int32)
        w, slopes = np.empty((2, axes, order + 1, _BLOCK), masses.dtype)
        rows, columns = masses.shape[-2:]
        for part in range(first, len(masses), stride):
            grid = masses[part].ravel()
            grid[:] = 0
            for start in range(part * _BLOCK, Y.shape[1], len(masses) * _BLOCK):
                for i in range(_fill_weights(Y, start, corner, scale, pieces, nodes, w, slopes)):
                    for c in range(depth):
                        top = (nodes[0, i] + c) * rows + nodes[x, i] if deep else nodes[x, i]
                        for a in range(order):
                            at = unsigned((top + a) * columns + nodes[y, i])
                            weight = w[x, a, i] * (w[0, c, i] if deep else one)
                            for b in range(order):
                                grid[at + unsigned(b)] += weight * w[y, b, i]

    def read(
        Y: Array,
        corner: Array,
        scale: float,
        field: Array,
        forces: Array,
        totals: Array,
        first: int,
        stride: int,
    ) -> None:
        nodes = np.empty((axes, _BLOCK), np.int32)
        w, slopes = np.empty((2, axes, order + 1, _BLOCK), field.dtype)
        (rows, columns), grid = field.shape[-2:], field.ravel()
        for block in range(first * len(totals) // stride, (first + 1) * len(totals) // stride):
            start, total = block * _BLOCK, 0.0
            for i in range(_fill_weights(Y, start, corner, scale, pieces, nodes, w, slopes)):
                on_z = on_x = on_y = zero
                for c in range(depth):
                    top = (nodes[0, i] + c) * rows + nodes[x, i] if deep else nodes[x, i]
                    sheet = sheet_x = sheet_y = zero
                    for a in range(order):
                        at = unsigned((top + a) * columns + nodes[y, i])
                        line = line_y = zero
                        for b in range(order):
                            line += grid[at + unsigned(b)] * w[y, b, i]
                            line_y += grid[at + unsigned(b)] * slopes[y, b, i]
                        sheet += line * w[x, a, i]
                        sheet_x += line * slopes[x, a, i]
                        sheet_y += line_y * w[x, a, i]
                    weight = w[0, c, i] if deep else one
                    total += weight * sheet
                    on_x, on_y = on_x + weight * sheet_x, on_y + weight * sheet_y
                    on_z += slopes[0, c, i] * sheet
                place = unsigned(start + i)
                if deep:
                    forces[0, place] = -0.5 * scale * on_z
                forces[x, place], forces[y, place] = -0.5 * scale * on_x, -0.5 * scale * on_y
            totals[block] = total

    for loop in (spread, read):
        # numba names cache files and symbols after this, and the variants must not share them.
        loop.__qualname__ = f"{loop.__name__}_{axes}_{order}_{dtype.__name__}"
    return fast(spread), fast(read)
