"""The joint affinities P: symmetric, (N, N), zero on the diagonal, with sum 1.

P is a dense array while that is cheap, and otherwise a CSR matrix on each row's nearest
3 · perplexity neighbours.
"""

import math
import warnings
from functools import partial

import numpy as np
from scipy import sparse
from scipy.spatial.distance import squareform
from scipy.special import entr

from spherekernels.base.arrays import Array, Matrix
from spherekernels.base.errors import InputError
from spherekernels.base.jit import compiled
from spherekernels.base.threads import map_blocks, slices
from spherekernels.neighbours.distances import Distances, neighbour_graph
from spherekernels.neighbours.ranking import take_in_rows

DENSE_ROWS = 500
# One variance gives a row in a dense region far more neighbours than the average.
DENSE_ROWS_ONE_VARIANCE = 5000

_ROWS_PER_BLOCK, _ROWS_PER_STRIP = 512, 1 << 15
_TIED = 1e-11  # distances this close, as a share of their size, differ only by rounding
_VANISHING = 700.0  # exp(−700) is nothing, and still a normal float64
_NEGLIGIBLE = 64.0  # exp(−64) adds nothing to a sum of 1 or more
_SERIES = np.array([(-1 / 256) ** power / math.factorial(power) for power in range(10, -1, -1)])


def perplexity_affinities(
    distances: Distances, perplexity: float, n_jobs: int | None = None
) -> Matrix:
    """Return p_ij = (p_j|i + p_i|j) / 2N."""
    if _is_dense(distances, DENSE_ROWS):
        conditional = conditional_affinities(distances, perplexity, n_jobs)
        return (conditional + conditional.T) / (2 * len(distances))
    return symmetrised(*_conditional_rows(distances, perplexity, n_jobs))


def conditional_affinities(
    distances: Distances, perplexity: float, n_jobs: int | None = None
) -> Matrix:
    """Return p_j|i ∝ exp(−βᵢD_ij²), with βᵢ such that row i has this perplexity and sum 1.

    A row with more tied nearest neighbours than the perplexity spreads evenly over them.
    """
    index, shares = _conditional_rows(distances, perplexity, n_jobs)
    return _rows(index, shares, _is_dense(distances, DENSE_ROWS))


def neighbour_shares(squared: Array, perplexity: float, n_jobs: int | None = None) -> Array:
    """Return p_j|i from each row's D² to its neighbours, (M, k). No row affects another's."""
    blocks = slices(len(squared), _ROWS_PER_BLOCK)
    return np.vstack(map_blocks(lambda rows: _shares(squared[rows], perplexity), blocks, n_jobs))


def one_variance_affinities(
    distances: Distances, sigma: float | None, perplexity: float, n_jobs: int | None = None
) -> tuple[Matrix, float]:
    """Return p_ij ∝ exp(−D_ij² / 2σ²), and σ in the user's units.

    With `sigma` None, σ is such that P as a whole has perplexity N · `perplexity`: rows have that
    many neighbours on average. Tied nearest pairs, such as duplicates, come on top of that.
    """
    N = len(distances)
    if sigma is None:
        _check_perplexity(perplexity, distances)
    if _is_dense(distances, DENSE_ROWS_ONE_VARIANCE):
        index, squared = None, squareform(distances.matrix(n_jobs), checks=False)
    else:
        index, squared = distances.nearest(_neighbour_count(distances, perplexity), n_jobs)
    gaps = _gaps(squared.reshape(1, -1))
    if sigma is None:
        ties = gaps.size - np.count_nonzero(gaps)
        pairs = N * perplexity / (2 if index is None else 1)
        width = _calibrate(gaps, ties + min(pairs, (gaps.size - ties) / 2))
        sigma = math.sqrt(width.item() / 2) / distances.scale
        weights = _weights(gaps, width)
    else:
        weights = _weights(gaps, _width(sigma, distances))
        _warn_of_unfit_sigma(weights, sigma, N, bool(gaps.any()))
    if index is None:
        P = squareform(weights[0])
    else:
        P = neighbour_graph(index, weights)
        P = P.maximum(P.T)
    P /= P.sum()
    return P, sigma


def one_variance_conditionals(
    distances: Distances, sigma: float | None, perplexity: float, n_jobs: int | None = None
) -> tuple[Matrix, float]:
    """Return p_j|i ∝ exp(−D_ij² / 2σ²), whose rows sum to 1, and σ, which is found as above."""
    sigma = one_variance_affinities(distances, sigma, perplexity, n_jobs)[1]
    is_dense = _is_dense(distances, DENSE_ROWS_ONE_VARIANCE)
    index, squared = distances.nearest(_neighbour_count(distances, perplexity, is_dense), n_jobs)
    return _rows(index, _weights(_gaps(squared), _width(sigma, distances)), is_dense), sigma


def symmetrised(columns: Array, shares: Array) -> Matrix:
    """Return (C + Cᵀ) / 2N in CSR form, where C has shares[i, m] at (i, columns[i, m]).

    It is summed a strip at a time: holding all of Cᵀ would add 0.7 GiB at a million rows.
    """
    N, k = columns.shape
    kind = sparse.get_index_dtype(maxval=2 * N * k)
    C = sparse.csr_array(
        (shares.ravel(), columns.ravel(), k * np.arange(N + 1, dtype=kind)), (N, N)
    )
    # What stays unwritten of this room takes no memory.
    data, indices, ends = np.empty(2 * N * k), np.empty(2 * N * k, kind), np.zeros(N + 1, kind)
    for rows in slices(N, max(_ROWS_PER_STRIP, N // 16 + 1)):
        strip = (C[rows] + C[:, rows].T) / (2 * N)
        ends[rows.start : rows.stop + 1] = ends[rows.start] + strip.indptr
        stored = slice(ends[rows.start], ends[rows.stop])
        data[stored], indices[stored] = strip.data, strip.indices
    return sparse.csr_array((data, indices, ends), (N, N))


def _conditional_rows(
    distances: Distances, perplexity: float, n_jobs: int | None
) -> tuple[Array, Array]:
    """Return each row's neighbours, by rising row number, and their p_j|i: (N, k)."""
    _check_perplexity(perplexity, distances)
    k = _neighbour_count(distances, perplexity, _is_dense(distances, DENSE_ROWS))
    index, squared = distances.nearest(k, n_jobs)
    columns, shares = np.empty(index.shape, np.int32), np.empty(index.shape)

    def fill(rows: slice) -> None:
        # A place in the low half of each number sorts along with it, faster than by an argsort.
        keys = np.sort(index[rows].astype(np.int64) << 32 | np.arange(k))
        columns[rows] = keys >> 32
        shares[rows] = _shares(take_in_rows(squared[rows], keys & 0xFFFFFFFF), perplexity)

    map_blocks(fill, slices(len(index), _ROWS_PER_BLOCK), n_jobs)
    return columns, shares


def _shares(squared: Array, perplexity: float) -> Array:
    gaps = _gaps(squared)
    weights = _weights(gaps, _calibrate(gaps, perplexity))
    return weights / weights.sum(axis=1, keepdims=True)


def _check_perplexity(perplexity: float, distances: Distances) -> None:
    N, known = len(distances), distances.known
    if not 1 <= perplexity <= known:
        limit = f"{N} rows" if known == N - 1 else f"only {known} distances stored in some row"
        raise InputError(
            f"perplexity is a number of neighbours, so with {limit} it must be from 1 to "
            f"{known}, but is {perplexity:g}. Try perplexity={min(30, max(1, known // 3))}."
        )


def _is_dense(distances: Distances, most_rows: int) -> bool:
    return distances.known + 1 == len(distances) <= most_rows


def _neighbour_count(distances: Distances, perplexity: float, is_dense: bool = False) -> int:
    return distances.known if is_dense else min(distances.known, math.ceil(3 * perplexity))


def _rows(index: Array, weights: Array, is_dense: bool) -> Matrix:
    conditional = neighbour_graph(index, weights / weights.sum(axis=1, keepdims=True))
    return conditional.toarray() if is_dense else conditional


def _width(sigma: float, distances: Distances) -> Array:
    return 2 * np.clip([[sigma * distances.scale]], 1e-150, 1e150) ** 2


def _gaps(squared: Array) -> Array:
    """Return D² less its row's smallest, so the largest weight is 1 and no sum underflows."""
    smallest = squared.min(axis=1, keepdims=True)
    gaps = squared - smallest
    gaps[gaps <= _TIED * np.abs(smallest)] = 0.0
    return gaps


def _weights(gaps: Array, width: Array) -> Array:
    with np.errstate(over="ignore"):
        exponents = np.minimum(gaps / width, _VANISHING)
    return np.exp(-exponents) * (exponents < _VANISHING)


def _calibrate(gaps: Array, perplexity: float) -> Array:
    """Return each row's w at which exp(−gap / w) has this perplexity. Shape (len gaps, 1)."""
    widths = np.empty((len(gaps), 1))
    _fill_widths(np.ascontiguousarray(gaps), float(perplexity), widths)
    return widths


@partial(compiled, fastmath={"reassoc", "contract"})
def _fill_widths(gaps: Array, perplexity: float, widths: Array) -> None:
    """Newton's method on log w, kept inside a bracket; d entropy / d log w = Var(gap / w)."""
    k = gaps.shape[1]
    for i in range(len(gaps)):
        ties, total = 0, 0.0
        for m in range(k):
            ties, total = ties + (gaps[i, m] == 0), total + gaps[i, m]
        if ties >= perplexity:  # then the width shuts out every other neighbour
            smallest = 1e300
            for m in range(k):
                smallest = min(smallest, gaps[i, m]) if gaps[i, m] > 0 else smallest
            widths[i, 0] = smallest / (2 * _VANISHING) + 1e-300
            continue
        log_width, low, high = math.log(total / (4 * k) + 1e-300), -np.inf, np.inf
        for _ in range(500):
            rate, total, first, second = math.exp(min(-log_width, _VANISHING)), 0.0, 0.0, 0.0
            for m in range(k):
                # exp(−x) = exp(−x / 256)²⁵⁶ to 13 digits. A call to exp would not vectorise.
                x, weight = gaps[i, m] * rate, 0.0
                x = x if x < _NEGLIGIBLE else _NEGLIGIBLE
                for term in range(len(_SERIES)):
                    weight = weight * x + _SERIES[term]
                for _ in range(8):
                    weight *= weight
                total, first, second = total + weight, first + weight * x, second + weight * x * x
            mean = first / total
            excess = math.log(total / perplexity) + mean
            if abs(excess) <= 1e-10:
                break
            low, high = (low, log_width) if excess > 0 else (log_width, high)
            step = excess / max(second / total - mean * mean, 1e-300)
            proposal = log_width - max(-3.0, min(step, 3.0))
            log_width = proposal if low < proposal < high else (low + high) / 2
        widths[i, 0] = math.exp(max(log_width, -_VANISHING))


def _warn_of_unfit_sigma(weights: Array, sigma: float, N: int, distances_vary: bool) -> None:
    if distances_vary and weights.min() > 0.99:
        fault = "so wide that all pairs of rows are equally near"
    elif math.exp(entr(weights / weights.sum()).sum()) < N / 10:
        fault = "so narrow that most rows have no neighbour"
    else:
        return
    warnings.warn(f"sigma={sigma:g} is {fault}. Try sigma='auto'.", stacklevel=2)
