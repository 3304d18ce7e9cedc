"""Rank tests of whether values follow the target, within strata such as cohorts.

The null law is that of shuffling the target within each stratum (van Elteren 1960). Rows of one
group are not shuffled apart: see `_independent`.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy import sparse, stats

from spherekernels.base.arrays import Array, Matrix, dense, membership
from spherekernels.validation.targets import target_for

FEW_GROUPS = 10
# Rows that are held out in turn also train each other's models, which doubles a null variance.
SHARED_TRAINING = 2.0


@dataclass(frozen=True)
class Association:
    """Each has a row for each class, or one for a number, and a column for each feature.

    `effect` is the ROC AUC of the class against the rest, or the rank correlation with the number.
    """

    effect: Array
    z: Array
    skew: Array

    @property
    def p(self) -> Array:
        """Two-sided. A rare feature in a small class has a longer tail than the normal law."""
        size, skew = np.abs(self.z), np.maximum(np.sign(self.z) * self.skew, 0)
        return np.minimum(1, 2 * np.maximum(stats.norm.sf(size), stats.pearson3.sf(size, skew)))


def truth_vectors(values: Array) -> Array:
    """Return a column for each class in sorted order, or one column with a number's ranks."""
    if values.dtype.kind == "f":
        return stats.rankdata(values)[:, None]
    codes = np.unique(values, return_inverse=True)[1]
    return np.eye(codes.max() + 1)[codes]


def associate(X: Matrix, truth: Array, strata: Array, groups: Array | None = None) -> Association:
    """Test each column of X against each of `truth`. Sparse rows stay sparse."""
    means, strata = _independent(truth, strata, groups)
    ranks, centred = _ranks(means @ sparse.csr_array(X), strata), _centred(means @ truth, strata)
    members, n = membership(strata), np.bincount(strata).astype(float)[:, None]
    r1, r2, r3 = (members @ ranks.power(k) for k in (1, 2, 3))
    t2, t3 = members @ centred**2, members @ centred**3
    squares = r2 - r1.power(2) / n
    cubes = r3 - 3 * r2 * r1 / n + 2 * r1.power(3) / n**2
    gain, variance = centred.T @ ranks, (t2 / np.maximum(n - 1, 1)).T @ squares
    third = (t3 * n / np.maximum((n - 1) * (n - 2), 1)).T @ cubes
    variance = np.where(variance > 1e-12, variance, np.inf)
    with np.errstate(all="ignore"):
        if truth.shape[1] > 1:
            effect = 0.5 + gain / (t2 * n / (n + 1)).sum(axis=0)[:, None]
        else:
            effect = gain / np.sqrt(t2.sum() * (t2[:, 0] > 0) @ squares)
    return Association(effect, gain / np.sqrt(variance), third / variance**1.5)


def signal_within(
    predictions: pd.DataFrame, metric: str, strata: Array | pd.Series
) -> tuple[float, float]:
    """Return how well one repeat's predictions rank the rows within strata, and a one-sided p.

    That is the mean ROC AUC of the classes, or a number's rank correlation. NaN means that the
    target varies in no stratum.
    """
    truth, said = prediction_vectors(predictions, metric)
    codes, groups = pd.factorize(np.asarray(strata))[0], groups_of(predictions)
    effects = associate(said, truth, codes).effect.diagonal()
    means, codes = _independent(truth, codes, groups)
    ranks = _ranks(sparse.csr_array(means @ said), codes).toarray()
    gains, variances = gains_by_stratum(means @ truth, ranks, codes)
    if not len(gains):
        return np.nan, np.nan
    z = gains.sum() / np.sqrt(max(SHARED_TRAINING * variances.sum(), 1e-12))
    return float(pd.Series(effects).mean()), float(stats.norm.sf(z))


def prediction_vectors(predictions: pd.DataFrame, metric: str) -> tuple[Array, Array]:
    """Return the truth as `truth_vectors` does, and what speaks for each of its columns."""
    true, said = (predictions[name].to_numpy() for name in target_for(metric).columns)
    if not target_for(metric).is_stratified:
        return truth_vectors(true.astype(float)), said.astype(float)[:, None]
    names, truth = np.unique(true), truth_vectors(true.astype(object))
    stated = predictions.reindex(columns=[f"probability_{name}" for name in names])
    if len(names) == 2 and predictions.margin.notna().all():
        return truth, np.outer(predictions.margin.astype(float), [-1, 1])
    if stated.notna().all(axis=None):
        return truth, stated.to_numpy(float)
    return truth, (said[:, None] == names).astype(float)


def groups_of(predictions: pd.DataFrame) -> Array | None:
    groups = predictions.group
    return groups.to_numpy() if groups.notna().all() and groups.nunique() > 1 else None


def gains_by_stratum(true: Array, said: Array, strata: Array) -> Array:
    """Return Σ true · said about the means, and its variance, for strata in which `true` varies."""
    codes, found = pd.factorize(strata)[0], []
    true, said = _centred(true, codes), _centred(said, codes)
    for rows in pd.Series(codes).groupby(codes).indices.values():
        if (own := true[rows]).any():
            spread = np.sum((own.T @ own) * (said[rows].T @ said[rows])) / (len(rows) - 1)
            found.append((np.sum(own * said[rows]), spread))
    return np.reshape(found, (-1, 2)).T


def _independent(
    truth: Array, strata: Array, groups: Array | None
) -> tuple[sparse.csr_array, Array]:
    """Return a matrix that averages rows into ones that may be shuffled, and their strata.

    If the target varies mostly within groups, each group is a stratum. Else it becomes one row.
    """
    strata, each = pd.factorize(strata)[0], sparse.eye_array(len(strata), format="csr")
    if groups is None:
        return each, strata
    units = pd.factorize(pd.factorize(groups)[0] * (strata.max() + 1) + strata)[0]
    if np.sum(_centred(truth, units) ** 2) > np.sum(_centred(truth, strata) ** 2) / 2:
        return each, units
    means = sparse.csr_array(membership(units) / np.bincount(units)[:, None])
    return means, strata[np.unique(units, return_index=True)[1]]


def _centred(values: Array, codes: Array) -> Array:
    found = values - (dense(membership(codes) @ values) / np.bincount(codes)[:, None])[codes]
    return np.where(np.abs(found) > 1e-9 * np.abs(values).max(), found, 0)


def _ranks(X: sparse.csr_array, strata: Array) -> sparse.csr_array:
    """Return each cell's mid-rank in its column and stratum, less that of zero, over rows + 1."""
    cells = sparse.coo_array(X)
    cells.eliminate_zeros()
    blocks = strata[cells.row].astype(np.int64) * X.shape[1] + cells.col
    _, block, filled = np.unique(blocks, return_inverse=True, return_counts=True)
    order = np.unique(cells.data, return_inverse=True)[1]
    ranks = stats.rankdata(block * (cells.nnz + 1) + order) - (np.cumsum(filled) - filled)[block]
    rows = np.bincount(strata)[strata[cells.row]]
    zeros, negative = rows - filled[block], np.bincount(block, cells.data < 0)[block]
    ranks += zeros * (cells.data > 0) - negative - (zeros + 1) / 2
    return sparse.csr_array((ranks / (rows + 1), (cells.row, cells.col)), X.shape)
