"""Nearest neighbours among sparse rows: candidates from float32 products, ranked in float64.

The exact search multiplies the frequent columns by BLAS, and the rare ones through an inverted
index. Every row that rounding could have hidden is a candidate. Where that is slow, candidates
come from principal components instead, if a sample shows that to work. H is ½‖x − y‖².
"""

from functools import partial

import numpy as np
from scipy import sparse

from spherekernels.base.arrays import Array, Matrix, squared_norms
from spherekernels.base.jit import compiled
from spherekernels.base.threads import map_blocks, serial_blas, slices
from spherekernels.kernels.pairwise import CLOSE
from spherekernels.neighbours.ranking import ranked, spread_over_copies, stacked
from spherekernels.neighbours.shortlists import as_queries, extended, shortlists

EXACT_WORK = 5e9  # in multiply-adds through the index, each of about a nanosecond

_BLAS_COST, _PAIR_COST = 0.03, 3.0  # of a multiply-add by BLAS, and of sifting one estimate
_TILE = 1008  # 256 queries' products with a tile fit in the cache; 1024 would collide in it
_QUERIES, _CELLS_PER_STRIP, _RANKED_AT_ONCE = 256, 1 << 24, 32
_COMPONENTS, _ROWS_FOR_COMPONENTS = 64, 4096
_RECALL, _TRIAL_ROWS, _NEAREST = 0.95, 256, 10


class SparseSearch:
    """Finds neighbours among sparse float64 rows, (N, n), whose entries are of size 1 or less."""

    def __init__(self, rows: Matrix, n_jobs: int | None) -> None:
        self._rows, self._n_jobs = _canonical(rows), n_jobs
        N, n = rows.shape
        blocks = slices(N, _TILE)
        self._halves = np.concatenate([squared_norms(self._rows[block]) for block in blocks]) / 2
        self._arrays = *_arrays(self._rows), self._halves
        # Two rows meet in a column with the square of its density.
        meetings = (np.bincount(self._rows.indices, minlength=n) / N) ** 2
        self._frequent = np.flatnonzero(meetings > _BLAS_COST)
        self._work_per_row = N * (np.minimum(meetings, _BLAS_COST).sum() + _PAIR_COST)
        self._tiles = map_blocks(self._tile, blocks, n_jobs)
        self.strip_rows = int(np.clip(_CELLS_PER_STRIP // N, _RANKED_AT_ONCE, _QUERIES))

    def among_themselves(self, k: int) -> tuple[Array, Array]:
        """Return the row numbers and H of each row's k nearest others, nearest first: (N, k)."""
        N = self._rows.shape[0]
        if N * self._work_per_row > EXACT_WORK:
            projected = self._projected()
            size = self._shortlist_size(projected, k)
            work = N * (_COMPONENTS * _BLAS_COST) + size * (self._rows.nnz / N + 10 * _PAIR_COST)
            if 1.5 * work < self._work_per_row:  # a small saving is not worth lost neighbours
                return self._by_projection(projected, size, k)
        return self._exactly(np.arange(N), k)

    def nearest(self, queries: Matrix, k: int, own: Array | None = None) -> tuple[Array, Array]:
        """Return the same, exactly, for any rows. `own` holds their row numbers, to leave out."""
        queries, M = _canonical(queries), queries.shape[0]
        wanted, own = (k, np.full(M, -1)) if own is None else (k + 1, own)
        halves = squared_norms(queries) / 2
        estimates, found = self._estimates(queries), []
        rounding = (np.diff(queries.indptr) + 8) * 2.0**-24
        for block in slices(M, _RANKED_AT_ONCE):  # few, since all rows may tie
            last = np.partition(estimates[block], wanted - 1)[:, wanted - 1]
            # An estimate is within rounding · (½‖x‖² + ½‖y‖²), and ½‖y‖² ≤ ‖x‖² + 2H.
            error = rounding[block] * (5 * halves[block] + 2 * np.abs(last)) + 1e-35
            limits = (last + 3 * error).astype(np.float32)
            i, j = np.divmod(np.flatnonzero(estimates[block] <= limits[:, None]), len(self._halves))
            counts = np.bincount(i)
            candidates = np.full((len(counts), counts.max()), -1, np.int32)
            candidates[np.arange(counts.max()) < counts[:, None]] = j
            found.append(self._ranked(queries[block], halves[block], own[block], candidates, k))
        return stacked(found)

    def _exactly(self, numbers: Array, k: int) -> tuple[Array, Array]:
        def search(strip: slice) -> tuple[Array, Array]:
            return self.nearest(self._rows[numbers[strip]], k, numbers[strip])

        return stacked(map_blocks(search, slices(len(numbers), self.strip_rows), self._n_jobs))

    def _split(self, rows: Matrix) -> tuple[Array, Matrix]:
        """Return the frequent columns as an array, and the others in CSC form, both in float32."""
        rare = rows.astype(np.float32).tocsc()
        frequent = rare[:, self._frequent].toarray(order="F")
        is_frequent = np.zeros(rows.shape[1], bool)
        is_frequent[self._frequent] = True
        rare.data[np.repeat(is_frequent, np.diff(rare.indptr))] = 0
        rare.eliminate_zeros()
        return frequent, rare

    def _tile(self, block: slice) -> tuple[slice, Array, tuple[Array, ...]]:
        """Return the block, its frequent columns, and an inverted index of its rare ones."""
        frequent, rare = self._split(self._rows[block])
        columns = np.flatnonzero(np.diff(rare.indptr))  # so that empty columns take no memory
        starts = np.append(rare.indptr[columns], rare.nnz).astype(np.uint64)
        return block, frequent, (columns, starts, rare.indices.astype(np.uint16), rare.data.copy())

    def _estimates(self, queries: Matrix) -> Array:
        """Return ½‖y‖² − x·y for each query x and row y, in float32: (len queries, N)."""
        frequent, rare = self._split(queries)
        arrays, halves = _arrays(rare), self._halves.astype(np.float32)
        estimates = np.empty((queries.shape[0], len(halves)), np.float32)
        for block, their_frequent, index in self._tiles:
            products = frequent @ their_frequent.T
            _add_products(*arrays, *index, products)
            np.subtract(halves[block], products, out=estimates[:, block])
        return estimates

    def _ranked(
        self, queries: Matrix, halves: Array, own: Array, candidates: Array, k: int
    ) -> tuple[Array, Array]:
        H, room = np.full(candidates.shape, np.inf), np.zeros(queries.shape[1])
        _fill_half_squares((*_arrays(queries), halves), self._arrays, candidates, room, H)
        return ranked(candidates.clip(0), H, own, k)

    def _projected(self) -> Array:
        """Return extended rows of principal components, with the whole rows' own ½‖y‖²."""
        N, random = self._rows.shape[0], np.random.default_rng(0)
        sample = self._rows[random.permutation(N)[:_ROWS_FOR_COMPONENTS]].astype(np.float32)
        used = np.flatnonzero(np.bincount(sample.indices))  # there can be millions of others
        sample = sample[:, used]
        scores = random.standard_normal((sample.shape[0], _COMPONENTS), np.float32)
        with serial_blas():
            for _ in range(3):
                scores = np.linalg.qr(sample @ (sample.T @ scores))[0]
            axes = np.linalg.qr(sample.T @ scores)[0]

        def project(block: slice) -> Array:
            rows = self._rows[block][:, used].astype(np.float32)
            return extended(rows @ axes, self._halves[block])

        return np.vstack(map_blocks(project, slices(N, _TILE), self._n_jobs))

    def _shortlist_size(self, projected: Array, k: int) -> int:
        """Return how many candidates hold 95% of a sample's neighbours, and of its 10 nearest."""
        trial = np.random.default_rng(1).permutation(len(projected))[:_TRIAL_ROWS]
        true = self._exactly(trial, k)[0]

        def ranks_of(block: slice) -> Array:
            H = as_queries(projected[trial[block]]) @ projected.T
            needed = np.take_along_axis(H, true[block], axis=1)
            return np.array(list(map(partial(np.searchsorted, side="right"), np.sort(H), needed)))

        ranks = np.vstack(map_blocks(ranks_of, slices(len(trial), _RANKED_AT_ONCE), self._n_jobs))
        size = max(np.quantile(ranks, _RECALL), np.quantile(ranks[:, :_NEAREST], _RECALL), 2 * k)
        return min(int(size), len(projected))

    def _by_projection(self, projected: Array, size: int, k: int) -> tuple[Array, Array]:
        numbers, everyone = np.arange(len(projected)), np.array([[0, len(projected)]])

        def search(strip: slice) -> tuple[Array, Array]:
            queries, own = as_queries(projected[strip]), numbers[strip]
            places = shortlists(queries, projected, everyone, np.ones((1, len(own)), bool), size)[0]
            return self._ranked(self._rows[strip], self._halves[strip], own, places.copy(), k)

        index, H = stacked(map_blocks(search, slices(len(numbers), _QUERIES), self._n_jobs))
        spread_over_copies(index, H)
        return index, H


def _canonical(rows: Matrix) -> Matrix:
    """Return the rows in CSR form, with no cell stored twice."""
    rows = sparse.csr_array(rows)
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    return rows


def _arrays(X: Matrix) -> tuple[Array, Array, Array]:
    """Return a compressed matrix's arrays, in one set of types, so that loops compile once."""
    values = np.require(X.data, requirements=["C", "W"])
    return X.indptr.astype(np.uint64), X.indices.astype(np.uint32), values


@partial(compiled, fastmath={"contract"})
def _add_products(
    query_starts: Array,
    queries: Array,
    query_values: Array,
    columns: Array,
    starts: Array,
    rows: Array,
    values: Array,
    products: Array,
) -> None:
    """For each column, add the outer product of the queries' and the rows' entries in it."""
    for c in range(len(columns)):
        for a in range(query_starts[columns[c]], query_starts[columns[c] + 1]):
            i, value = queries[a], query_values[a]
            for b in range(starts[c], starts[c + 1]):
                products[i, rows[b]] += value * values[b]


@partial(compiled, fastmath={"reassoc", "contract"})
def _fill_half_squares(
    queries: tuple[Array, ...], rows: tuple[Array, ...], candidates: Array, x: Array, H: Array
) -> None:
    """Fill H at each candidate other than −1. `x` is n zeros, in which a query is laid out."""
    query_starts, query_columns, query_values, query_halves = queries
    starts, columns, values, halves = rows
    for i in range(len(candidates)):
        for a in range(query_starts[i], query_starts[i + 1]):
            x[query_columns[a]] = query_values[a]
        for m in range(candidates.shape[1]):
            j, product = candidates[i, m], 0.0
            if j < 0:
                break
            for b in range(starts[j], starts[j + 1]):
                product += values[b] * x[columns[b]]
            H[i, m] = query_halves[i] + halves[j] - product
            if H[i, m] < CLOSE * product:  # the difference has cancelled, so sum (x − y)² itself
                total = 0.0
                for b in range(starts[j], starts[j + 1]):
                    gap = values[b] - x[columns[b]]
                    total, x[columns[b]] = total + gap * gap, 0.0
                for a in range(query_starts[i], query_starts[i + 1]):
                    gap = x[query_columns[a]]
                    total, x[query_columns[a]] = total + gap * gap, query_values[a]
                H[i, m] = total / 2
        for a in range(query_starts[i], query_starts[i + 1]):
            x[query_columns[a]] = 0.0
