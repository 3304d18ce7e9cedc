"""The forces from whole rows of pairs, in float32: for batches, and for a conditional Q.

Each source row j meets every point i ≠ j. The source rows are dealt into len(out) parts, and part p
writes to out[p] alone.
"""

import math
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np
from scipy import sparse

from spherekernels.base.arrays import Array, Matrix
from spherekernels.embedding.forces.tails import ONE, ZERO, Tail, compile_for, single_affinities
from spherekernels.embedding.forces.thread_pool import ThreadPool

_FAR = np.float32(1e30)
_LOG_OF_NOTHING = -25.0  # a smaller share of Z would make subnormal products, which are slow


class ConditionalRepulsion:
    """The repulsion for q_ij = (q_j|i + q_i|j) / 2N, where q_j|i = f(s_ij) / Zᵢ.

    Zᵢ = Σ_{k≠i} f(s_ik), and the mean of log NZᵢ is returned in place of log Z. Given `rows`, only
    their terms are summed.
    """

    def __init__(self, tail: Tail, axes: int, N: int, pool: ThreadPool) -> None:
        self._pool, self._all = pool, np.arange(N)
        self._loop = _repulsion_loop(tail, axes)
        self._parts = np.empty((pool.parts, axes, N), np.float32)
        self._log_totals, self._recoils = np.empty(N), np.zeros((axes, N))

    def __call__(self, Y: Array, rows: Array | None = None) -> tuple[Array, float]:
        rows, N = self._all if rows is None else rows, len(self._all)
        self._pool.run(self._loop, Y, rows, None, self._parts, self._log_totals, self._recoils)
        log_Z = float(self._log_totals[rows].mean()) + math.log(N)
        # A recoil is felt a share at each step: all at once, it would be too hard a kick.
        return (self._parts.sum(axis=0) + len(rows) / N * self._recoils) / (2 * N), log_Z


class BatchRepulsion:
    """The repulsion from `rows` alone, and log Z: the sum of each row's total when last drawn."""

    def __init__(self, tail: Tail, axes: int, N: int, pool: ThreadPool) -> None:
        self._pool, self._loop = pool, _repulsion_loop(tail, axes)
        self._parts = np.empty((pool.parts, axes, N), np.float32)
        self._log_totals, self._no_recoils = np.zeros(N), np.empty((axes, 0))

    def __call__(self, Y: Array, rows: Array) -> tuple[Array, float]:
        largest = self._log_totals.max()
        log_Z = largest + math.log(np.exp(self._log_totals - largest).sum())
        self._pool.run(self._loop, Y, rows, log_Z, self._parts, self._log_totals, self._no_recoils)
        return self._parts.sum(axis=0).astype(np.float64), log_Z


class BatchAttraction:
    """The attraction from `rows` alone, and each point's Σⱼ p_ij·g_ij over them. P is symmetric."""

    def __init__(self, P: Matrix, tail: Tail, axes: int, pool: ThreadPool) -> None:
        self._pool = pool
        self._parts = np.empty((pool.parts, axes + 1, P.shape[0]), np.float32)
        self._loop = _attraction_loop(tail, axes)
        if sparse.issparse(P):
            P = P.tocsr()
            starts, columns, p = P.indptr, P.indices.astype(np.uint32), P.data
        else:
            starts, columns, p = len(P) * np.arange(len(P) + 1), None, P.ravel()
        self._P = starts.astype(np.uint64), columns, single_affinities(p)

    def __call__(self, Y: Array, rows: Array) -> tuple[Array, Array]:
        self._pool.run(self._loop, Y, rows, *self._P, self._parts)
        sums = self._parts.sum(axis=0).astype(np.float64)
        return sums[:-1], sums[-1]


@cache
def _repulsion_loop(tail: Tail, axes: int) -> Callable[..., None]:
    offset, f_of, times_g = tail.offset, tail.f, tail.times_g
    exponential, third_axis = tail.exponential, axes == 3

    def repel(
        Y: Array,
        rows: Array,
        log_Z: Any,
        out: Array,
        log_totals: Array,
        recoils: Array,
        first: int,
        stride: int,
    ) -> None:
        """out_i = Σⱼ f·g·(yᵢ − yⱼ) / Z, and log_totals[j] = log Zⱼ with Zⱼ = Σᵢ f.

        No row's share Zⱼ / Z counts for more than 1. With `log_Z` None, Q is conditional: Z is
        Zⱼ, and recoils[:, j] is the opposite of all the force that row j exerts.
        """
        N = Y.shape[1]
        x, y, z = Y[0], Y[1], Y[-1]
        f = np.empty(N, np.float32)
        bits = f.view(np.int32)
        for part in range(first, len(out), stride):
            F = out[part]
            F[:] = 0
            fx, fy, fz = F[0], F[1], F[-1]
            for j in rows[part :: len(out)]:
                xj, yj, zj = x[j], y[j], z[j]
                for i in range(N):
                    dx, dy, dz = x[i] - xj, y[i] - yj, z[i] - zj if third_axis else ZERO
                    f[i] = dx * dx + dy * dy + dz * dz
                f[j] = _FAR
                shift = total = ZERO
                if exponential:
                    # Counted from the nearest point, an outlier's Zⱼ cannot underflow. Floats of
                    # one sign sort as their bits do, and a minimum of integers vectorises.
                    least = bits[j]
                    for i in range(N):
                        least = min(least, bits[i])
                    shift = np.int32(least).view(np.float32)
                for i in range(N):
                    f[i] = f_of(offset - shift + f[i])
                    total += f[i]
                f[j] = ZERO
                log_totals[j] = math.log(np.float64(total)) - shift
                weight = ONE / total
                if log_Z is not None:
                    log_share = min(max(log_totals[j] - log_Z, _LOG_OF_NOTHING), 0.0)
                    weight *= np.float32(math.exp(log_share))
                sum_x = sum_y = sum_z = ZERO
                for i in range(N):
                    w = times_g(weight * f[i], f[i])
                    push_x, push_y = w * (x[i] - xj), w * (y[i] - yj)
                    fx[i] += push_x
                    fy[i] += push_y
                    sum_x += push_x
                    sum_y += push_y
                    if third_axis:
                        fz[i] += w * (z[i] - zj)
                        sum_z += w * (z[i] - zj)
                if log_Z is None:
                    recoils[-1, j] = -sum_z
                    recoils[0, j], recoils[1, j] = -sum_x, -sum_y

    return compile_for(repel, tail, axes)


@cache
def _attraction_loop(tail: Tail, axes: int) -> Callable[..., None]:
    pull, third_axis = tail.pull, axes == 3

    def attract(
        Y: Array,
        rows: Array,
        starts: Array,
        columns: Any,
        values: Array,
        out: Array,
        first: int,
        stride: int,
    ) -> None:
        """out_i = Σⱼ p·g·(yᵢ − yⱼ), for a symmetric P. One more row of `out` gets Σⱼ p·g.

        P is in CSR form. With `columns` None its rows are full, and the loop vectorises.
        """
        x, y, z = Y[0], Y[1], Y[-1]
        for part in range(first, len(out), stride):
            F = out[part]
            F[:] = 0
            fx, fy, fz, weights = F[0], F[1], F[len(Y) - 1], F[len(Y)]
            for j in rows[part :: len(out)]:
                xj, yj, zj, start = x[j], y[j], z[j], starts[j]
                p = values[start : starts[j + 1]]
                for m in range(len(p)):
                    i = m if columns is None else columns[start + np.uint64(m)]
                    dx, dy, dz = x[i] - xj, y[i] - yj, z[i] - zj if third_axis else ZERO
                    w = pull(p[m], dx, dy, dz)
                    weights[i] += w
                    fx[i] += w * dx
                    fy[i] += w * dy
                    if third_axis:
                        fz[i] += w * dz

    return compile_for(attract, tail, axes)
