"""P = (C + Cᵀ) / 2N from each row's neighbours, a strip of rows at a time.

SciPy's sum would take one thread, and hold all of Cᵀ and room for twice C beside the result.
"""

import math

import numpy as np
from scipy import sparse

from spherekernels.base.arrays import Array, Matrix
from spherekernels.base.jit import compiled
from spherekernels.base.threads import map_blocks, slices, thread_count

_LEAST_STRIPS = 8


def symmetrised(columns: Array, shares: Array, n_jobs: int | None) -> Matrix:
    """Return P in CSR form, where C has shares[i, m] at (i, columns[i, m]).

    Both are (N, k), and each row of `columns` rises. Zeros are not stored.
    """
    N, k = columns.shape
    indptr = np.zeros(N + 1, np.int32 if 2 * N * k < 2**31 else np.int64)

    def of_strip(rows: slice) -> tuple[Array, Array]:
        ends, counts = np.empty((N, 2), np.int64), np.zeros(rows.stop - rows.start + 1, np.int64)
        _count_incoming(columns, rows.start, rows.stop, ends, counts)
        starts = counts.cumsum() + (k + 1) * np.arange(len(counts))
        indices, data = np.empty(starts[-1], np.int32), np.empty(starts[-1])
        _merge(columns, shares, rows.start, ends, starts, indices, data, counts)
        indptr[rows.start + 1 : rows.stop + 1] = counts[1:]
        for entries in (indices, data):  # a slice would hold on to the third that is now spare
            entries.resize(counts[1:].sum(), refcheck=False)
        return indices, data

    # An entry is a sum of two numbers, so the strips may depend on the threads.
    strips = slices(N, math.ceil(N / max(_LEAST_STRIPS, thread_count(n_jobs))))
    parts = dict(enumerate(map_blocks(of_strip, strips, n_jobs)))
    np.cumsum(indptr, out=indptr)
    indices, data = np.empty(indptr[-1], indptr.dtype), np.empty(indptr[-1])

    def move(number: int) -> None:
        entries = slice(indptr[strips[number].start], indptr[strips[number].stop])
        indices[entries], data[entries] = parts.pop(number)

    map_blocks(move, range(len(strips)), n_jobs)
    return sparse.csr_array((data, indices, indptr), shape=(N, N))


@compiled
def _count_incoming(columns: Array, first: int, stop: int, ends: Array, counts: Array) -> None:
    """Find the part of each row that points into the strip, and count it in counts[1:]."""
    for j in range(len(columns)):
        low = high = 0
        for m in range(columns.shape[1]):
            low, high = low + (columns[j, m] < first), high + (columns[j, m] < stop)
        ends[j, 0], ends[j, 1] = low, high
        for m in range(low, high):
            counts[columns[j, m] - first + 1] += 1


@compiled
def _merge(
    columns: Array,
    shares: Array,
    first: int,
    ends: Array,
    starts: Array,
    indices: Array,
    data: Array,
    counts: Array,
) -> None:
    """Write the strip's rows of P without gaps, and their lengths into counts[1:].

    Row i has room from starts[i]. Its entries of Cᵀ go k places further on, where the merged
    entries cannot overtake them, and end with a column N.
    """
    N, k = columns.shape
    for i in range(len(starts)):
        counts[i] = starts[i] + k
    for j in range(N):
        for m in range(ends[j, 0], ends[j, 1]):
            i = columns[j, m] - first
            indices[counts[i]], data[counts[i]] = j, shares[j, m]
            counts[i] += 1
    filled, factor = 0, 0.5 / N
    for i in range(len(starts) - 1):
        before, m, entry, last = filled, 0, starts[i] + k, starts[i + 1] - 1
        indices[last], data[last] = N, 0.0
        while (m < k) | (entry < last):  # without branches, which no processor could predict
            a, b = np.uint64(min(m, k - 1)), np.uint64(entry)
            ours, theirs = max(columns[first + i, a], N * (m == k)), indices[b]
            is_ours, is_theirs = ours <= theirs, theirs <= ours
            p = (shares[first + i, a] * is_ours + data[b] * is_theirs) * factor
            indices[np.uint64(filled)], data[np.uint64(filled)] = min(ours, theirs), p
            filled, m, entry = filled + (p > 0), m + is_ours, entry + is_theirs
        counts[i + 1] = filled - before
