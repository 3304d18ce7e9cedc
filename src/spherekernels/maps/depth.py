"""Rows of counts as reads: how many each has, and the rows at one common depth."""

import numpy as np
from scipy import sparse

from spherekernels.base.arrays import Array, Matrix
from spherekernels.maps.compositions import least_values

_SPARSE_ENOUGH = 0.1  # the share of zeros from which fractions pass for estimated counts
_FEW_READS, _NEARLY_WHOLE = 10, 0.1
_MOST_READS = 9e8  # NumPy draws from no more


def as_reads(X: Matrix) -> sparse.csr_array | None:
    """Return the counts behind the rows, or None if they are neither counts nor shares of counts.

    Shares still tell their depth, since the smallest of a row is one read.
    """
    if X.min() < 0:
        return None
    counts = sparse.csr_array(X, dtype=np.float64, copy=True)
    counts.eliminate_zeros()
    if not (counts.data % 1).any():
        return counts
    reads = counts.data / np.repeat(least_values(counts), np.diff(counts.indptr))
    few = reads[(reads > 1 + 1e-9) & (reads < _FEW_READS)]
    if few.size and np.mean(np.abs(few - np.rint(few)) < _NEARLY_WHOLE) > 0.9:
        counts.data = np.rint(reads)
        return counts
    return counts if counts.nnz <= (1 - _SPARSE_ENOUGH) * np.prod(X.shape) else None


def uneven_depths(X: Matrix) -> Array | None:
    """Return each row's reads, if the rows are counts and their totals differ."""
    totals = None if (reads := as_reads(X)) is None else reads.sum(axis=1)
    return totals if totals is not None and np.ptp(totals) > 0.01 * totals.max() else None


def at_equal_depth(X: Matrix, seed: int) -> tuple[Matrix, int] | None:
    """Return the counts rarefied to their least depth, and that depth; None if they are no reads.

    A few rows that are far shallower than all others stay as they are.
    """
    if (reads := as_reads(X)) is None:
        return None
    reads.data = np.rint(reads.data)
    totals, rng = reads.sum(axis=1), np.random.default_rng(seed)
    if totals.min() < 1 or totals.max() > _MOST_READS:
        return None
    depth = int(max(totals.min(), np.quantile(totals, 0.05) / 2))
    for row in np.flatnonzero(totals > depth):
        cells = reads.data[reads.indptr[row] : reads.indptr[row + 1]]
        cells[:] = rng.multivariate_hypergeometric(cells.astype(np.int64), depth)
    reads.eliminate_zeros()
    return reads if sparse.issparse(X) else reads.toarray(), depth
