"""The map weighted_ranks, which learns from the labels which columns count.

It joins two unit rows. The first is log_share. In the second, each share becomes its rank among the
training rows of its column, times the column's correlation with the target. A rank is counted from
that of zero, so sparse rows stay sparse. It comes from a normal law on the column's logarithms,
so the map holds no training row's value.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse
from scipy.special import ndtr

from spherekernels.base.arrays import Array, Matrix, Places, squared_norms
from spherekernels.maps.compositions import pseudoshare, shares
from spherekernels.maps.sphere import unit_rows

RANKS = "weighted_ranks"
_FEWEST_ROWS = 5  # with a share in a column, or it gets no weight
_LEAST_SPREAD = 1e-3


@dataclass(frozen=True)
class RankWeights:
    """A share p > 0 becomes `step` + `rise` · Φ((log(1 + p/m) − `mean`) / `spread`), by column.

    `balance` is the length of the weighted ranks at which they part the rows as far as the log
    shares do.
    """

    step: Array
    rise: Array
    mean: Array
    spread: Array
    balance: float = 1.0

    @classmethod
    def fit(
        cls, X: Matrix, labels: Array, weights: Array, places: Places
    ) -> tuple[Self, float, Matrix]:
        """Return the weights, m and the mapped rows.

        `labels` has a column for each class with 1 in its rows, or one column of numbers.
        """
        p = _shares(X, places)
        logs = _like(p, np.log1p(p.data / (m := pseudoshare(p, weights))))
        total, filled = weights.sum(), weights @ _like(logs, np.ones(logs.nnz))
        counts = np.maximum(filled, 1e-300)
        mean = weights @ logs / counts
        variance = weights @ _like(logs, logs.data**2) / counts - mean**2
        spread, present = np.sqrt(np.maximum(variance, _LEAST_SPREAD**2)), filled / total
        plain = cls((1 - present) / 2, present, mean, spread)
        ranks = plain._ranks(logs)
        factors = _correlations(ranks, labels, weights) * (filled >= _FEWEST_ROWS)
        ranks.data *= factors.take(ranks.indices)
        apart = [_mean_distance(unit_rows(part), weights) for part in (logs, ranks)]
        balance = float(np.sqrt(apart[0] / apart[1])) if min(apart) > 1e-12 else 0.0
        # A column with no weight needs no law, and a rare one's would be some row's own share.
        mean, spread = np.where(factors > 0, mean, 0.0), np.where(factors > 0, spread, 1.0)
        fitted = cls(factors * plain.step, factors * plain.rise, mean, spread, balance)
        return fitted, m, fitted._joined(logs, ranks, X)

    def apply(self, X: Matrix, m: float, places: Places) -> Matrix:
        """Return unit rows with twice the columns, dense or sparse as X is."""
        p = _shares(X, places)
        ranks = self._ranks(logs := _like(p, np.log1p(p.data / m)))
        return self._joined(unit_rows(logs), unit_rows(ranks), X)

    def _joined(self, logs: sparse.csr_array, ranks: sparse.csr_array, X: Matrix) -> Matrix:
        ranks.data *= self.balance
        rows = unit_rows(sparse.hstack([logs, ranks], format="csr"))
        return rows if sparse.issparse(X) else rows.toarray()

    def _ranks(self, logs: sparse.csr_array) -> sparse.csr_array:
        at = logs.indices.astype(np.intp)
        above = ndtr((logs.data - self.mean[at]) / self.spread[at])
        return _like(logs, self.step[at] + self.rise[at] * above)


def _shares(X: Matrix, places: Places) -> sparse.csr_array:
    p = shares(sparse.csr_array(X), places)
    p.eliminate_zeros()
    return p


def _correlations(ranks: sparse.csr_array, labels: Array, weights: Array) -> Array:
    """Return each column's correlation ratio with the classes, or its |r| with a number."""
    if labels.shape[1] == 1:
        labels = labels - np.average(labels, axis=0, weights=weights)
    sums, total = weights @ ranks, weights.sum()
    along = (labels.T * weights) @ ranks - np.outer(weights @ labels, sums / total)
    explained = (1 / np.maximum(weights @ labels**2, 1e-300)) @ along**2
    variation = weights @ _like(ranks, ranks.data**2) - sums**2 / total
    return np.sqrt(explained / np.where(variation > 1e-9 * total, variation, np.inf))


def _mean_distance(rows: sparse.csr_array, weights: Array) -> float:
    """Return the mean of ½‖x − y‖² over all pairs of rows."""
    mean = weights @ rows / weights.sum()
    return float(np.average(squared_norms(rows), weights=weights) - mean @ mean)


def _like(rows: sparse.csr_array, values: Array) -> sparse.csr_array:
    return sparse.csr_array((values, rows.indices, rows.indptr), rows.shape)
