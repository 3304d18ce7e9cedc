"""Nearest neighbours among dense rows: candidates from float32 products, ranked in float64.

A row's result is kept only if float32's rounding error cannot have hidden a neighbour. If it can,
as in a very tight cluster, that row is compared with every other directly. H is ½‖x − y‖².
"""

import math
from functools import partial

import numpy as np
from scipy import sparse

from spherekernels.base.arrays import Array
from spherekernels.base.jit import compiled
from spherekernels.base.threads import map_blocks, serial_blas, slices
from spherekernels.neighbours.ranking import ranked, spread_over_copies
from spherekernels.neighbours.shortlists import as_queries, extended, shortlists

EXACT_ROWS = 10_000  # above this, only the cells near a row's own are searched

_BLOCK = 256
_SPARE = 16  # candidates beyond the k wanted
_ROWS_PER_CENTRE, _LLOYD_STEPS = 48, 5
_RECALL, _TRIAL_ROWS = 0.99, 500
_NEAR_ENOUGH = 1e-3  # as a share of H; a search by cells need not settle closer ties


class DenseSearch:
    """Finds neighbours among float64 rows, (N, n), whose entries are of size about 1 or less."""

    strip_rows = _BLOCK

    def __init__(self, rows: Array, n_jobs: int | None) -> None:
        self._rows, self._n_jobs = np.ascontiguousarray(rows), n_jobs
        self._centre = rows.mean(axis=0)
        self._single = np.empty((len(rows), rows.shape[1] + 2), np.float32)
        for block in slices(len(rows), _BLOCK):
            self._single[block] = extended(rows[block] - self._centre)
        # Cell c is `_single` from _spans[c, 0] to _spans[c, 1]. At first, one cell has all rows.
        self._numbers, self._spans = np.arange(len(rows)), np.array([[0, len(rows)]])
        self._centres, self._probes = self._single[:1], 1

    def among_themselves(self, k: int) -> tuple[Array, Array]:
        """Return the row numbers and H of each row's k nearest others, nearest first: (N, k)."""
        N = len(self._rows)
        index, H = np.empty((N, k), np.int32), np.empty((N, k))

        def search(own: Array) -> None:
            index[own], H[own] = self.nearest(self._rows[own], k, own)

        if N > EXACT_ROWS:
            self._divide_into_cells(k)
        cells = [self._numbers[start:stop] for start, stop in self._spans]
        map_blocks(search, [own for cell in cells for own in _blocks(cell)], self._n_jobs)
        spread_over_copies(index, H)
        return index, H

    def nearest(self, queries: Array, k: int, own: Array | None = None) -> tuple[Array, Array]:
        """Return the same for any rows. `own` holds their own row numbers, which are left out.

        Until the rows are divided into cells, the result is exact, so no query affects another's.
        """
        own = np.full(len(queries), -1) if own is None else own
        centred, size = queries - self._centre, min(k + _SPARE, len(self._rows))
        single = as_queries(extended(centred))
        spans, is_wanted = self._near_cells(single, size)
        places, limits = shortlists(single, self._single, spans, is_wanted, size)
        index, H = self._ranked(queries, own, self._numbers[places], k)
        last = H[:, -1]
        lengths = 2 * np.sqrt(2 * single[:, -1]) + np.sqrt(2 * last)  # a query's and a neighbour's
        error = (queries.shape[1] + 8) * 2.0**-25 * lengths**2 + 1e-35
        is_sure = last + error < limits
        is_sure |= (last == 0) & (own >= 0)  # any k of a fitted row's duplicates will do
        if len(self._spans) > 1:
            is_sure |= error < _NEAR_ENOUGH * last
        for i in np.flatnonzero(~is_sure):
            pool = np.concatenate([self._numbers[a:b] for a, b in spans[is_wanted[:, i]]])
            index[i], H[i] = self._ranked(queries[i : i + 1], own[i : i + 1], pool[None], k)
        return index, H

    def _ranked(self, queries: Array, own: Array, candidates: Array, k: int) -> tuple[Array, Array]:
        H = np.empty(candidates.shape)
        _fill_half_squares(
            np.ascontiguousarray(queries), self._rows, np.ascontiguousarray(candidates), H
        )
        return ranked(candidates, H, own, k)

    def _near_cells(self, queries: Array, size: int) -> tuple[Array, Array]:
        """Return the spans of the cells to search, and which queries want each: (cells, queries).

        The nearest come first, so that the shortlists' limits are tight from the start.
        """
        H = queries @ self._centres.T
        is_wanted = np.partition(H, self._probes - 1)[:, self._probes - 1, None] >= H
        order = H.sum(axis=0).argsort(kind="stable")
        enough = np.searchsorted(np.diff(self._spans)[order].cumsum(), size) + 1
        is_wanted[:, order[:enough]] = True
        order = order[is_wanted[:, order].any(axis=0)]
        return self._spans[order], np.ascontiguousarray(is_wanted.T[order])

    def _divide_into_cells(self, k: int) -> None:
        """Sort the rows into k-means cells, and choose how many of them a query searches.

        It searches as many as hold 99% of the true neighbours of a sample of rows.
        """
        N, n_jobs, random = len(self._rows), self._n_jobs, np.random.default_rng(0)
        trial = random.choice(N, _TRIAL_ROWS, replace=False)
        true = map_blocks(
            lambda own: self.nearest(self._rows[own], k, own)[0], np.array_split(trial, 8), n_jobs
        )
        centres = _k_means(self._single, math.isqrt(N), random, n_jobs)
        labels = _closest(self._single, centres, n_jobs)
        sizes = np.bincount(labels, minlength=len(centres))
        with serial_blas():
            H = np.where(sizes > 0, as_queries(self._single[trial]) @ centres.T, np.inf)
        needed = np.take_along_axis(H, labels[np.vstack(true)], axis=1)
        ranks = list(map(np.searchsorted, np.sort(H), needed))
        self._centres, self._probes = centres[sizes > 0], int(np.quantile(ranks, _RECALL)) + 1
        self._numbers = labels.argsort(kind="stable")
        self._single = self._single[self._numbers]
        self._spans = np.column_stack([sizes.cumsum() - sizes, sizes.cumsum()])[sizes > 0]


def _blocks(numbers: Array) -> list[Array]:
    return np.array_split(numbers, math.ceil(len(numbers) / _BLOCK))


def _k_means(rows: Array, count: int, random: np.random.Generator, n_jobs: int | None) -> Array:
    """Return up to `count` centres of extended rows, from a few of Lloyd's steps on a sample."""
    sample = rows[random.choice(len(rows), min(len(rows), _ROWS_PER_CENTRE * count), replace=False)]
    centres = sample[:count]
    for _ in range(_LLOYD_STEPS):
        labels = np.unique(_closest(sample, centres, n_jobs), return_inverse=True)[1]
        shares = 1 / np.bincount(labels)[labels]
        means = sparse.csc_array((shares, labels, np.arange(len(sample) + 1))) @ sample[:, :-2]
        centres = extended(means)
    return centres


def _closest(rows: Array, centres: Array, n_jobs: int | None) -> Array:
    queries, blocks = as_queries(centres).T, slices(len(rows), 4 * _BLOCK)
    return np.concatenate(map_blocks(lambda s: (rows[s] @ queries).argmin(axis=1), blocks, n_jobs))


@partial(compiled, fastmath={"reassoc", "contract"})
def _fill_half_squares(queries: Array, rows: Array, candidates: Array, H: Array) -> None:
    for i in range(len(queries)):
        for m in range(candidates.shape[1]):
            j, total = candidates[i, m], 0.0
            for column in range(rows.shape[1]):
                gap = queries[i, column] - rows[j, column]
                total += gap * gap  # ** 2 would round as in whichever loop numba compiled first
            H[i, m] = total / 2
