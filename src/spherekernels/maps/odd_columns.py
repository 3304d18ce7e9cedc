"""Columns that are unlike the composition around them, such as an age or a depth among taxa.

One such column can decide a row's direction, or make a table of counts look signed. Only numbers
are used here. Where they leave a doubt, as with a taxon that dominates every row, nothing is odd.
"""

import numpy as np
from scipy import sparse

from spherekernels.base.arrays import Array, Matrix, squared_norms

_MOST_ODD = 20
_FEWEST_PARTS = 5  # three shares beside two other columns are a table of measurements
_FEWEST_OPEN_PARTS = 15  # where no constant total shows that the columns are parts of a whole
_FEWEST_ROWS = 5
_CELLS, _ROWS = 2_000_000, 200  # rows are sampled down to about so many cells, but no further
_ROUNDING = 0.02  # of a row's total
_DWARFS = 1000


def odd_columns(X: Matrix) -> Array:
    """Return the numbers of the few columns that are no part of the counts or shares in X.

    Such a column is signed, is fractional among counts or whole among shares, spoils totals that
    are otherwise constant, or equals or dwarfs the sum of the others. If the other columns are no
    composition, the result is empty. X is dense or CSR, and NaN counts as zero.
    """
    none, most = np.array([], dtype=int), min(_MOST_ODD, X.shape[1] // 5)
    if X.shape[0] < _FEWEST_ROWS or not most:
        return none
    if sparse.issparse(X):
        X = X.tocsr()
        is_odd = np.bincount(X.indices[X.data < 0], minlength=X.shape[1]) > 0
    else:
        is_odd = np.fmin.reduce(X, axis=0) < 0
    if is_odd.sum() > most:
        return none
    rows = _some_rows(X)
    for rule in (_of_another_kind, _beyond_the_whole, _sum_of_the_others):
        rest = np.flatnonzero(~is_odd)
        if len(found := rule(rows[:, rest] if is_odd.any() else rows, most)) + is_odd.sum() <= most:
            is_odd[rest[found]] = True
    return np.flatnonzero(is_odd) if is_odd.any() and is_composition(rows[:, ~is_odd]) else none


def is_composition(X: Matrix) -> bool:
    """Whether the rows are shares of a whole, or many counts or amounts that vary as counts do."""
    rows = _some_rows(X)
    if rows.shape[1] < _FEWEST_PARTS or not rows.nnz or rows.data.min() < 0:
        return False
    are_whole = (rows.data % 1 == 0).all()
    # Indicators and ratings are whole numbers too, and one-hot columns have a constant total.
    beyond_one = _per_column(rows, rows.data > 1) > 0
    if are_whole and (rows.data.max() <= 10 or beyond_one.mean() < 0.1):
        return False
    if _is_closed(rows.sum(axis=1)):
        return True
    graded = _per_column(rows, rows.data != 1) > 0
    means, squares = rows.mean(axis=0)[graded], (rows * rows).mean(axis=0)[graded]
    if len(means) < _FEWEST_OPEN_PARTS:
        return False
    has_zeros = np.median(_per_column(rows, rows.data > 0)[graded]) < 0.8 * rows.shape[0]
    return bool(has_zeros or (are_whole and np.median(squares / means**2) > 1.25))


def _some_rows(X: Matrix) -> sparse.csr_array:
    """Return evenly spread rows as a sparse copy, with zeros for the missing cells."""
    step = max(1, min(X.size // _CELLS, X.shape[0] // _ROWS))
    rows = sparse.csr_array(X[::step], dtype=np.float64, copy=True)
    rows.data[~np.isfinite(rows.data)] = 0
    rows.eliminate_zeros()
    return rows


def _per_column(rows: sparse.csr_array, holds: Array) -> Array:
    return np.bincount(rows.indices[holds], minlength=rows.shape[1])


def _is_closed(totals: Array) -> bool:
    """Whether nearly all totals are equal, or but for rounding are 1, 100 or the like."""
    if not (totals := totals[totals > 0]).size:
        return False
    usual = np.median(totals)
    is_round = abs(totals / 10 ** np.round(np.log10(usual)) - 1) < _ROUNDING
    return bool(max(np.mean(is_round), np.mean(abs(totals / usual - 1) < 1e-6)) >= 0.95)


def _of_another_kind(rows: sparse.csr_array, most: int) -> Array:
    """Return the well-filled columns of fractions among counts, or of integers among shares."""
    is_fraction = rows.data % 1 != 0
    fractions, filled = _per_column(rows, is_fraction), _per_column(rows, rows.data != 0)
    is_filled = filled >= max(_FEWEST_ROWS, rows.shape[0] / 4)
    if _is_closed(rows.sum(axis=1)):
        is_filled[:] = False
    if np.count_nonzero(fractions) <= min(most, np.count_nonzero(filled) / 5):
        return np.flatnonzero(is_filled & (fractions > filled / 4))
    # Estimated counts are whole in many cells, and so by chance in a few columns.
    are_shares = is_fraction.sum() > 0.85 * filled[fractions > 0].sum()
    return np.flatnonzero(is_filled & (fractions == 0) & are_shares)


def _beyond_the_whole(rows: sparse.csr_array, most: int) -> Array:
    """Return the columns without which the rows' totals are constant, or are at most 1."""
    totals, found = rows.sum(axis=1), list[int]()
    if _is_closed(totals) or not rows.nnz:
        return np.array(found, dtype=int)
    is_large = _per_column(rows, rows.data > 1 + _ROUNDING) > rows.shape[0] / 2
    rest = rows @ (1.0 - is_large)
    if is_large.any() and rest.max() <= 1 + _ROUNDING and np.median(rest) > 0.5:
        return np.flatnonzero(is_large)
    spread, columns = totals.std(), rows.T.tocsr()
    variances = squared_norms(columns) / len(totals) - columns.mean(axis=1) ** 2
    # Among few rows, some columns would even out the totals by chance.
    for _ in range(min(most, len(totals) // _FEWEST_ROWS - 1)):
        # Var(total) − Var(total − column) = 2 Cov(total, column) − Var(column)
        gains = 2 * (columns @ (totals - totals.mean())) / len(totals) - variances
        gains[found] = -np.inf
        found.append(int(gains.argmax()))
        totals = totals - columns[found[-1:]].toarray().ravel()
        if _is_closed(totals) and totals.std() < spread / 10:
            return np.array(found)
    return np.array([], dtype=int)


def _sum_of_the_others(rows: sparse.csr_array, _: int) -> Array:
    """Return the largest column, if in nearly every row it equals or dwarfs all others together."""
    largest, totals = rows.sum(axis=0).argmax(keepdims=True), rows.sum(axis=1)
    own = rows[:, largest].toarray().ravel()
    others = totals - own
    is_beyond = np.isclose(own, others, rtol=1e-4, atol=0) | (own > _DWARFS * others)
    return largest if is_beyond.mean() >= 0.95 and not _is_closed(totals) else largest[:0]
