"""The exact forces, summed over all pairs of points in float32.

Each pair i < j is visited once and acts on both its points, so no self term ever enters a sum. The
rows are dealt into len(out) parts, and part p writes to out[p], (axes, N), alone.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from llvmlite import ir
from numba import float32
from numba.extending import intrinsic
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from spherekernels.base.arrays import Array, Matrix
from spherekernels.base.threads import map_blocks, slices
from spherekernels.embedding.forces.tails import ZERO, Tail, compile_for, inlined, single_affinities
from spherekernels.embedding.forces.thread_pool import ThreadPool

_SMALLEST_SAFE_Z = 1e-6
_NO_FORCE = ZERO, ZERO, ZERO


class PairRepulsion:
    """The repulsion and log Z, in time N² and memory N."""

    def __init__(self, tail: Tail, axes: int, N: int, pool: ThreadPool) -> None:
        self._tail, self._pool = tail, pool
        self._loop = _repulsion_loop(tail, axes)
        self._parts = np.empty((pool.parts, axes, N), np.float32)
        self._totals = np.empty(pool.parts)

    def __call__(self, Y: Array) -> tuple[Array, float]:
        shift = 0.0
        Z = self._sum(Y, shift)
        if self._tail.exponential and Z < _SMALLEST_SAFE_Z:
            # Even the closest pair is far apart. Q is the same when s is counted from there.
            shift = float(np.float32(KDTree(Y.T).query(Y.T, k=[2])[0].min() ** 2))
            Z = self._sum(Y, shift)
        return self._parts.sum(axis=0).astype(np.float64) / Z, math.log(Z) - shift

    def _sum(self, Y: Array, shift: float) -> float:
        self._pool.run(self._loop, Y, np.float32(shift), self._parts, self._totals)
        return 2 * float(self._totals.sum())


class DenseAttraction:
    """The attraction from a dense P, and the energy −Σ p_ij log f(s_ij) that it comes from."""

    def __init__(self, P: Matrix, tail: Tail, axes: int, pool: ThreadPool) -> None:
        self._tail, self._pool = tail, pool
        self._parts = np.empty((pool.parts, axes, P.shape[0]), np.float32)
        self._loop = _attraction_loop(tail, axes)
        self._upper = np.triu(single_affinities(P), 1)

    def __call__(self, Y: Array) -> Array:
        self._pool.run(self._loop, Y, self._upper, self._parts)
        return self._parts.sum(axis=0).astype(np.float64)

    def energy(self, Y: Array, rough: bool = False) -> float:
        """If `rough`, the logarithms are in float32."""

        def of_strip(rows: slice) -> float:
            s = cdist(Y.T[rows], Y.T[rows.start :], "sqeuclidean")
            minus_log_f = self._tail.minus_log_f(s.astype(np.float32) if rough else s)
            return 2 * float((self._upper[rows, rows.start :] * minus_log_f).sum())

        return sum(map_blocks(of_strip, slices(len(self._upper), 128), self._pool.size))


def _fused_multiply_add(context: Any, a: Any, b: Any, c: Any) -> Any:
    """a·b + c as one instruction. Left alone, the compiler shares a·b between two additions.

    That would make SNE's loop half as slow again.
    """

    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        kind = arguments[0].type
        function = ir.FunctionType(kind, [kind] * 3)
        return builder.call(
            builder.module.declare_intrinsic("llvm.fmuladd", [kind], function), arguments
        )

    return float32(float32, float32, float32), build


_fused: Any = intrinsic(_fused_multiply_add)


@inlined
def _sum_of_squares(start: Any, a: Any, b: Any, third_axis: bool) -> Any:
    """Return start + ‖a − b‖². Points are triples."""
    dx, dy, dz = a[0] - b[0], a[1] - b[1], a[2] - b[2]
    total = _fused(dy, dy, _fused(dx, dx, start))
    return _fused(dz, dz, total) if third_axis else total


@inlined
def _push(w: Any, a: Any, b: Any, on_a: Any, on_b: Any, third_axis: bool) -> Any:
    """Return the forces on a and b with ±w·(a − b) added. Forces are triples too."""
    dx, dy, dz = a[0] - b[0], a[1] - b[1], a[2] - b[2]
    az, bz = (_fused(w, dz, on_a[2]), _fused(-w, dz, on_b[2])) if third_axis else (ZERO, ZERO)
    on_a = _fused(w, dx, on_a[0]), _fused(w, dy, on_a[1]), az
    return on_a, (_fused(-w, dx, on_b[0]), _fused(-w, dy, on_b[1]), bz)


@cache
def _repulsion_loop(tail: Tail, axes: int) -> Callable[..., None]:
    # All that a loop closes over is a constant to the compiler.
    offset, f_of, times_g, third_axis = tail.offset, tail.f, tail.times_g, axes == 3

    def repel(Y: Array, shift: Any, out: Array, totals: Array, first: int, stride: int) -> None:
        """out = Σⱼ f·g·(yᵢ − yⱼ), and Σ totals = Σ_{i<j} f, with s counted from `shift`.

        Four rows go through the later points together, which saves loads and stores.
        """
        N, start = Y.shape[1], offset - shift

        def repel_pair(a: Any, b: Any, on_a: Any, on_b: Any) -> Any:
            f = f_of(_sum_of_squares(start, a, b, third_axis))
            on_a, on_b = _push(times_g(f, f), a, b, on_a, on_b, third_axis)
            return f, on_a, on_b

        for part in range(first, len(out), stride):
            F = out[part]
            F[:] = 0
            totals[part] = 0
            for i in range(4 * part, N, 4 * len(out)):
                end = min(i + 4, N)
                for m in range(i, end):
                    for n in range(m + 1, end):
                        one, other = (Y[0, m], Y[1, m], Y[-1, m]), (Y[0, n], Y[1, n], Y[-1, n])
                        f, force, _ = repel_pair(one, other, _NO_FORCE, _NO_FORCE)
                        totals[part] += f
                        for axis in range(len(Y)):
                            F[axis, m] += force[axis]
                            F[axis, n] -= force[axis]
                if end == N:
                    break
                x, y, z = Y[0, end:], Y[1, end:], Y[-1, end:]
                fx, fy, fz = F[0, end:], F[1, end:], F[-1, end:]
                a, b = (Y[0, i], Y[1, i], Y[-1, i]), (Y[0, i + 1], Y[1, i + 1], Y[-1, i + 1])
                c = Y[0, i + 2], Y[1, i + 2], Y[-1, i + 2]
                d = Y[0, i + 3], Y[1, i + 3], Y[-1, i + 3]
                total, on_a, on_b, on_c, on_d = ZERO, _NO_FORCE, _NO_FORCE, _NO_FORCE, _NO_FORCE
                for j in range(len(x)):
                    point, on_j = (x[j], y[j], z[j]), (fx[j], fy[j], fz[j])
                    f_a, on_a, on_j = repel_pair(a, point, on_a, on_j)
                    f_b, on_b, on_j = repel_pair(b, point, on_b, on_j)
                    f_c, on_c, on_j = repel_pair(c, point, on_c, on_j)
                    f_d, on_d, on_j = repel_pair(d, point, on_d, on_j)
                    total += f_a + f_b + f_c + f_d
                    fx[j], fy[j] = on_j[0], on_j[1]
                    if third_axis:
                        fz[j] = on_j[2]
                totals[part] += total
                for row, sums in enumerate((on_a, on_b, on_c, on_d)):
                    for axis in range(len(Y)):
                        F[axis, i + row] += sums[axis]

    return compile_for(repel, tail, axes)


@cache
def _attraction_loop(tail: Tail, axes: int) -> Callable[..., None]:
    pull, third_axis = tail.pull, axes == 3

    def attract_dense(Y: Array, P: Array, out: Array, first: int, stride: int) -> None:
        """out = Σⱼ p·g·(yᵢ − yⱼ), from the upper triangle of P."""
        for part in range(first, len(out), stride):
            F = out[part]
            F[:] = 0
            for i in range(part, Y.shape[1], len(out)):
                x, y, z, p = Y[0, i + 1 :], Y[1, i + 1 :], Y[-1, i + 1 :], P[i, i + 1 :]
                fx, fy, fz = F[0, i + 1 :], F[1, i + 1 :], F[-1, i + 1 :]
                xi, yi, zi = Y[0, i], Y[1, i], Y[-1, i]
                sum_x = sum_y = sum_z = ZERO
                for j in range(len(x)):
                    dx, dy, dz = xi - x[j], yi - y[j], zi - z[j] if third_axis else ZERO
                    w = pull(p[j], dx, dy, dz)
                    sum_x += w * dx
                    sum_y += w * dy
                    fx[j] -= w * dx
                    fy[j] -= w * dy
                    if third_axis:
                        sum_z += w * dz
                        fz[j] -= w * dz
                F[0, i] += sum_x
                F[1, i] += sum_y
                F[-1, i] += sum_z

    return compile_for(attract_dense, tail, axes)
