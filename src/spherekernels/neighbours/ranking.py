"""Ranks candidate neighbours by H = ½‖x − y‖², and breaks ties so that no row becomes a hub."""

import numpy as np
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from spherekernels.base.arrays import Array

INDEX_MASK = (1 << 26) - 1  # the low half of a float64's digits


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


def stacked(strips: list[tuple[Array, Array]]) -> tuple[Array, Array]:
    """Join the strips' row numbers, and their H."""
    index, H = zip(*strips, strict=True)
    return np.vstack(index), np.vstack(H)
