"""Transforms of counts, applied before a map or in place of one."""

import numpy as np
from scipy import sparse

from spherekernels.base.arrays import BY_POSITION, Array, Matrix, Places, dense
from spherekernels.base.errors import check_choice
from spherekernels.maps.compositions import deep_least_value
from spherekernels.maps.sphere import require_counts

COUNT_TRANSFORMS = {"log1p": np.log1p, "presence": np.sign}


def inverse_document_frequency(X: Matrix, weights: Array | None = None) -> Array:
    """1 + ln((1 + rows) / (1 + rows in which the column is not zero)), as scikit-learn has it."""
    if weights is None:
        return 1 + np.log((1 + X.shape[0]) / (1 + np.asarray((X != 0).sum(axis=0)).ravel()))
    return 1 + np.log((1 + weights.sum()) / (1 + weights @ (X != 0)))


def transform_counts(
    X: Matrix, counts: str | None, idf: Array | None, places: Places = BY_POSITION
) -> Matrix:
    """log(1 + x) or presence, then each column times its `idf`. Sparse stays sparse."""
    check_choice("counts", counts, (None, *COUNT_TRANSFORMS))
    if counts is None and idf is None:
        return X
    require_counts(X, counts or "idf", places)
    X = X.astype(np.float64)
    values = X.data if sparse.issparse(X) else X
    if counts is not None:
        COUNT_TRANSFORMS[counts](values, out=values)
    if idf is not None:
        values *= idf[X.indices] if sparse.issparse(X) else idf
    return X


def centred_log_ratio(X: Matrix, places: Places = BY_POSITION) -> Array:
    """log(x + p), less its mean over the row: the usual baseline for compositions. It is dense.

    The pseudocount p is half of a deep row's smallest value above zero, so ½ for counts.
    """
    require_counts(X, "the centred log-ratio", places)
    values = dense(X).astype(np.float64)
    logs = np.log(values + deep_least_value(values) / 2)
    return logs - logs.mean(axis=1, keepdims=True)
