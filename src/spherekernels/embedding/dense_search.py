"""Nearest neighbours among dense rows: candidates from float32 products, ranked in float64.

A row's result is kept only if float32's rounding error cannot have hidden a neighbour. If it can,
as in a very tight cluster, that row is compared with every other directly. H is ½‖x − y‖².
"""

import math
from functools import partial

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from spherekernels.arrays import Array
from spherekernels.embedding.shortlists import shortlists
from spherekernels.jit import compiled
from spherekernels.threads import map_blocks, serial_blas, slices

INDEX_MASK = (1 << 26) - 1  # the low half of a float64's digits
EXACT_ROWS = 10_000  # above this, only the cells near a row's own are searched

_BLOCK = 256
_SPARE = 16  # candidates beyond the k wanted
_ROWS_PER_CENTRE, _LLOYD_STEPS = 48, 5
_RECALL, _TRIAL_ROWS = 0.99, 500
_NEAR_ENOUGH = 1e-3  # as a share of H; a search by cells need not settle closer ties


def sort_keys(H: Array, index: Array) -> Array:
    """Return distinct integers that sort as H does, with ties broken by `index`."""
    # Floats of one sign sort as their bits do. Rounding to 8 digits makes ties of distances that
    # differ only by rounding error, and frees the low bits for the number that breaks them.
    keys = H.view(np.int64) + (INDEX_MASK + 1) // 2
    keys &= np.iinfo(np.int64).max ^ INDEX_MASK
    keys |= index
    return keys


def k_least(H: Array, keys: Array, k: int) -> tuple[Array, Array]:
    """Return the columns of each row's k least keys, in order, and H at them."""
    if keys.shape[1] <= 2 * k:
        index = keys.argsort(axis=1)[:, :k]
    else:
        index = keys.argpartition(k - 1, axis=1)[:, :k]
        index = take_in_rows(index, take_in_rows(keys, index).argsort(axis=1))
    return index, take_in_rows(H, index)


def ranked(candidates: Array, H: Array, own: Array, k: int) -> tuple[Array, Array]:
    """Return each query's k nearest candidates other than itself, nearest first, and their H."""
    H[candidates == own[:, None]] = np.inf
    best, H = k_least(H, sort_keys(H, tie_breakers(own, candidates)), k)
    return take_in_rows(candidates, best), H


def take_in_rows(values: Array, columns: Array) -> Array:
    """Return values[i, columns[i, m]], as `np.take_along_axis` does, in a third of its time."""
    return values.take(columns + values.shape[1] * np.arange(len(values))[:, None])


def tie_breakers(own: Array, others: Array) -> Array:
    """Return a shuffle of the numbers `others`, (M, any), that differs for each row in `own`.

    By row number alone, all tied rows would pick the first rows of the file, and make hubs of them.
    New rows, whose number is −1, do go by row number, so that their order does not matter.
    """
    if own[0] < 0:
        return others
    mixed = others.astype(np.uint32) + (own[:, None] * 2654435761).astype(np.uint32)
    for odd in (0x85EBCA6B, 0xC2B2AE35):  # each step permutes the numbers up to the mask
        mixed *= odd
        mixed &= INDEX_MASK
        mixed ^= mixed >> 13
    return mixed


class DenseSearch:
    """Finds neighbours among float64 rows, (N, n), whose entries are of size about 1 or less."""

    def __init__(self, rows: Array) -> None:
        self._rows = np.ascontiguousarray(rows)
        self._centre = rows.mean(axis=0)
        self._single = np.empty((len(rows), rows.shape[1] + 2), np.float32)
        for block in slices(len(rows), _BLOCK):
            self._single[block] = _extended(rows[block] - self._centre)
        # Cell c is `_single` from _spans[c, 0] to _spans[c, 1]. At first, one cell has all rows.
        self._numbers, self._spans = np.arange(len(rows)), np.array([[0, len(rows)]])
        self._centres, self._probes = self._single[:1], 1

    def among_themselves(self, k: int, n_jobs: int | None) -> tuple[Array, Array]:
        """Return the row numbers and H of each row's k nearest others, nearest first: (N, k)."""
        N = len(self._rows)
        index, H = np.empty((N, k), np.int32), np.empty((N, k))

        def search(own: Array) -> None:
            index[own], H[own] = self.nearest(self._rows[own], k, own)

        if N > EXACT_ROWS:
            self._divide_into_cells(k, n_jobs)
        cells = [self._numbers[start:stop] for start, stop in self._spans]
        map_blocks(search, [own for cell in cells for own in _blocks(cell)], n_jobs)
        spread_over_copies(index, H)
        return index, H

    def nearest(self, queries: Array, k: int, own: Array | None = None) -> tuple[Array, Array]:
        """Return the same for any rows. `own` holds their own row numbers, which are left out.

        Until the rows are divided into cells, the result is exact, so no query affects another's.
        """
        own = np.full(len(queries), -1) if own is None else own
        centred, size = queries - self._centre, min(k + _SPARE, len(self._rows))
        single = _as_queries(_extended(centred))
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

    def _divide_into_cells(self, k: int, n_jobs: int | None) -> None:
        """Sort the rows into k-means cells, and choose how many of them a query searches.

        It searches as many as hold 99% of the true neighbours of a sample of rows.
        """
        N, random = len(self._rows), np.random.default_rng(0)
        trial = random.choice(N, _TRIAL_ROWS, replace=False)
        true = map_blocks(
            lambda own: self.nearest(self._rows[own], k, own)[0], np.array_split(trial, 8), n_jobs
        )
        centres = _k_means(self._single, math.isqrt(N), random, n_jobs)
        labels = _closest(self._single, centres, n_jobs)
        sizes = np.bincount(labels, minlength=len(centres))
        with serial_blas():
            H = np.where(sizes > 0, _as_queries(self._single[trial]) @ centres.T, np.inf)
        needed = np.take_along_axis(H, labels[np.vstack(true)], axis=1)
        ranks = list(map(np.searchsorted, np.sort(H), needed))
        self._centres, self._probes = centres[sizes > 0], int(np.quantile(ranks, _RECALL)) + 1
        self._numbers = labels.argsort(kind="stable")
        self._single = self._single[self._numbers]
        self._spans = np.column_stack([sizes.cumsum() - sizes, sizes.cumsum()])[sizes > 0]


def _extended(rows: Array) -> Array:
    """Return (y, ½‖y‖², 1) for each row y, in float32."""
    extended = np.ones((len(rows), rows.shape[1] + 2), np.float32)
    extended[:, :-2], extended[:, -2] = rows, np.einsum("ij,ij->i", rows, rows) / 2
    return extended


def _as_queries(extended: Array) -> Array:
    """Return (−x, 1, ½‖x‖²), whose product with an extended row is their H."""
    queries = -extended
    queries[:, -2], queries[:, -1] = 1, extended[:, -2]
    return queries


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
        centres = _extended(means)
    return centres


def _closest(rows: Array, centres: Array, n_jobs: int | None) -> Array:
    queries, blocks = _as_queries(centres).T, slices(len(rows), 4 * _BLOCK)
    return np.concatenate(map_blocks(lambda s: (rows[s] @ queries).argmin(axis=1), blocks, n_jobs))


def spread_over_copies(index: Array, H: Array) -> None:
    """Among more than k equal rows, make each the neighbour of k; the search keeps the first."""
    k, crowded = index.shape[1], np.flatnonzero(H[:, -1] == 0)
    if not crowded.size:
        return
    links = (np.repeat(crowded, k), index[crowded].ravel())
    graph = sparse.coo_array((np.ones(len(links[0]), bool), links), shape=(len(H), len(H)))
    groups = connected_components(graph, directed=False)[1][crowded]
    order, random = groups.argsort(kind="stable"), np.random.default_rng(0)
    for copies in np.split(crowded[order], np.flatnonzero(np.diff(groups[order])) + 1):
        if len(copies) > k:
            shifts = 1 + random.choice(len(copies) - 1, k, replace=False)
            index[copies] = copies[(np.arange(len(copies))[:, None] + shifts) % len(copies)]


@partial(compiled, fastmath={"reassoc", "contract"})
def _fill_half_squares(queries: Array, rows: Array, candidates: Array, H: Array) -> None:
    for i in range(len(queries)):
        for m in range(candidates.shape[1]):
            j, total = candidates[i, m], 0.0
            for column in range(rows.shape[1]):
                gap = queries[i, column] - rows[j, column]
                total += gap * gap  # ** 2 would round as in whichever loop numba compiled first
            H[i, m] = total / 2
