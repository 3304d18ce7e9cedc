"""What the linear baselines make of each kind of data, as is usual in its field."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.preprocessing import StandardScaler, normalize

from spherekernels.base.arrays import Array, Matrix
from spherekernels.base.threads import serial_blas
from spherekernels.maps.compositions import deep_least_value
from spherekernels.maps.kinds import kind_of
from spherekernels.maps.views import euclidean_rows

LOG_SHARES, TF_IDF, STANDARDIZED = "log_shares", "tf_idf", "standardized"
Form: TypeAlias = Callable[[Array], Matrix]  # all rows, in a form learnt from these training rows

# Where there are two, the inner folds choose.
_BY_KIND = {
    "compositions": [LOG_SHARES],
    "amounts": [LOG_SHARES, STANDARDIZED],
    "documents": [TF_IDF],
}
_LEAST_VARIANCE = 1e-20  # of a logarithm that varies by more than rounding


def forms_for(X: Matrix) -> list[str]:
    """Return the names of the forms that suit these rows."""
    return _BY_KIND.get(kind_of(X), [STANDARDIZED])


def form_of(X: Matrix, name: str) -> Form:
    return {LOG_SHARES: _log_shares, TF_IDF: _tf_idf, STANDARDIZED: _standardized}[name](X)


def _log_shares(X: Matrix) -> Form:
    """log(p + m) over its standard deviation, for shares p and the pseudoshare m of the maps.

    An intercept takes up any shift of a column. So log(1 + p/m) serves, which keeps zeros, and only
    the columns that are mostly filled are centred, where a solver would else crawl.
    """
    shares = normalize(_used_columns(X), "l1")

    def learnt(train: Array) -> Matrix:
        logs = shares.copy()
        logs.data = np.log1p(logs.data / (deep_least_value(shares[train]) / 2))
        scaler = StandardScaler(with_mean=False).fit(seen := logs[train])
        logs.data *= np.where(scaler.var_ > _LEAST_VARIANCE, 1 / scaler.scale_, 0)[logs.indices]
        is_filled = np.bincount(seen.indices, minlength=logs.shape[1]) > len(train) / 2
        filled = logs[:, is_filled].toarray()
        filled -= filled[train].mean(axis=0)
        return sparse.hstack([logs[:, ~is_filled], sparse.csr_array(filled)], format="csr")

    return learnt


def _tf_idf(X: Matrix) -> Form:
    counts = _used_columns(X)
    return lambda train: sparse.csr_array(
        TfidfTransformer(sublinear_tf=True).fit(counts[train]).transform(counts)
    )


def _standardized(X: Matrix) -> Form:
    """The columns are scaled once, on all rows, as for the linear and RBF kernels."""
    rows = in_fewer_columns(euclidean_rows(X, standardize=True))
    return lambda train: rows


def _used_columns(X: Matrix) -> Matrix:
    rows = sparse.csr_array(X, dtype=np.float64, copy=True)
    rows.eliminate_zeros()
    return in_fewer_columns(rows)


def in_fewer_columns(X: Matrix) -> Matrix:
    """Return rows with the same inner products, on which alone a penalised linear model depends."""
    if sparse.issparse(X):
        return X[:, np.unique(X.indices)] if X.nnz else X
    if X.shape[1] <= 2 * len(X):
        return X
    with serial_blas():
        return np.ascontiguousarray(np.transpose(np.linalg.qr(X.T, mode="r")))
