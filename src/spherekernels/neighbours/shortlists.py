"""Each query's nearest candidates, by float32 products that estimate H = ½‖x − y‖².

A list takes every candidate below its limit. When it is full, it is cut to the best and the limit
falls. Unlike a heap, that needs no branch for each candidate. Estimates are compared as int32,
which sort as floats of one sign do.
"""

import numpy as np

from spherekernels.base.arrays import Array
from spherekernels.base.jit import compiled

_TILE = 256  # rows in one product, which then stays in the cache
_WORD = 8  # flags that one load tests


def extended(rows: Array, halves: Array | None = None) -> Array:
    """Return (y, ½‖y‖², 1) for each row y, in float32. `halves` can stand in for ½‖y‖²."""
    result = np.ones((len(rows), rows.shape[1] + 2), np.float32)
    result[:, :-2] = rows
    result[:, -2] = np.einsum("ij,ij->i", rows, rows) / 2 if halves is None else halves
    return result


def as_queries(rows: Array) -> Array:
    """Return (−x, 1, ½‖x‖²) for extended rows. Its product with an extended row is their H."""
    queries = -rows
    queries[:, -2], queries[:, -1] = 1, rows[:, -2]
    return queries


def shortlists(
    queries: Array, rows: Array, spans: Array, is_wanted: Array, size: int
) -> tuple[Array, Array]:
    """Return the `size` rows of least q·r for each query, and the least q·r of any row left out.

    Query q sees the rows from spans[s, 0] to spans[s, 1] if is_wanted[s, q], and must see at least
    `size`. Of rows with equal products, it keeps the first. Products below 0 count as 0.
    """
    M = len(queries)
    keys, places = np.empty((2, M, 2 * size + _TILE + _WORD), np.int32)
    limits = np.full(M, np.inf, np.float32)
    lists = keys, places, np.zeros(M, np.int64), limits.view(np.int32)
    # Allocating and viewing these here saves a second of compilation.
    products, flags = np.zeros(M * _TILE + _WORD, np.float32), np.zeros(_TILE + _WORD, np.uint8)
    chosen, hits = np.empty(M, np.int64), np.empty(_TILE // _WORD, np.int64)
    room = np.empty_like(queries), chosen, products, products.view(np.int32)
    _fill(queries, rows, spans, is_wanted, size, lists, room, (flags, flags.view(np.uint64), hits))
    _cut(*lists, size, size)
    return places[:, :size], limits


@compiled
def _fill(
    queries: Array,
    rows: Array,
    spans: Array,
    is_wanted: Array,
    size: int,
    lists: tuple[Array, Array, Array, Array],
    room: tuple[Array, Array, Array, Array],
    marks: tuple[Array, Array, Array],
) -> None:
    keys, places, counts, limits = lists
    gathered, chosen, products, estimates = room
    flags, words, hits = marks
    for s in range(len(spans)):
        M = 0
        for q in range(len(queries)):
            if is_wanted[s, q]:
                chosen[M] = q
                for column in range(queries.shape[1]):
                    gathered[M, column] = queries[q, column]
                M += 1
        for first in range(spans[s, 0], spans[s, 1], _TILE):
            width = min(_TILE, spans[s, 1] - first)
            np.dot(
                gathered[:M], rows[first : first + width].T, products[: M * width].reshape(M, -1)
            )
            words[width // _WORD] = 0
            for i in range(M):
                q = chosen[i]
                limit, count, found = limits[q], np.uint64(counts[q]), np.uint64(0)
                for j in range(width):
                    flags[j] = estimates[np.uint64(i * width + j)] < limit
                for word in range((width + _WORD - 1) // _WORD):
                    hits[found] = word * _WORD
                    found += np.uint64(words[word] != 0)
                for hit in range(found):
                    start = hits[hit]
                    for step in range(_WORD):
                        keys[q, count] = estimates[np.uint64(i * width + start + step)]
                        places[q, count] = first + start + step
                        count += flags[np.uint64(start + step)]
                counts[q] = count
            _cut(keys, places, counts, limits, size, 2 * size)


@compiled
def _cut(keys: Array, places: Array, counts: Array, limits: Array, size: int, most: int) -> None:
    """Cut each list longer than `most` to its `size` least, at a limit found by bisection."""
    for q in range(len(keys)):
        if counts[q] <= most:
            continue
        low = below = np.int32(0)  # `below` keys are less than `low`
        high = np.int32(limits[q] + 1)
        for m in range(counts[q]):
            keys[q, m] = max(keys[q, m], np.int32(0))
        while high - low > 1 and below < size:
            middle, less = np.int32(low + (high - low) // 2), np.int32(0)
            for m in range(counts[q]):
                less = np.int32(less + (keys[q, m] < middle))
            low, high, below = (low, middle, below) if less > size else (middle, high, less)
        kept, ties = np.uint64(0), size - below
        for m in range(counts[q]):
            key = keys[q, m]
            keys[q, kept], places[q, kept] = key, places[q, m]
            kept += np.uint64((key < low) | ((key == low) & (ties > 0)))
            ties -= key == low
        counts[q], limits[q] = size, low
