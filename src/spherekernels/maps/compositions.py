"""Maps for compositions, in which rare parts count for more than under the square root.

Each starts from the shares p = x / Σx, so counts and proportions give the same point. m is half of
the smallest share above zero in a deep training row: the one that 5% of the rows undercut, so that
no single cell can move it.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from spherekernels.base.arrays import Array, Matrix, Places, dense
from spherekernels.maps.sphere import UnfitMapError, rescaled, scale_rows, unit_rows

_FORMULAS: dict[str, Callable[[Array, float], Array]] = {
    "fourth_root": lambda p, m: np.sqrt(np.sqrt(p)),
    "eighth_root": lambda p, m: np.sqrt(np.sqrt(np.sqrt(p))),
    "presence": lambda p, m: np.sign(p),
    "log_share": lambda p, m: np.log1p(p / m),
}
BLENDED = ("fourth_root", "presence", "log_ratio")
COMPOSITION_MAPS = (*_FORMULAS, "log_ratio", "blend")
WITH_PSEUDOSHARE = ("log_share", "log_ratio", "blend")
_LEAST_SHARE, _DEEP = 1e-300, 0.05


def shares(X: Matrix, places: Places) -> Matrix:
    """Return x / Σx as a new float64 matrix."""
    rows = rescaled(X, np.ravel(dense(X.max(axis=1))).astype(np.float64), places)
    return scale_rows(rows, np.divide, np.ravel(rows.sum(axis=1)))


def pseudoshare(p: Matrix, weights: Array | None) -> float:
    """Return m, from the shares of the rows that have a weight."""
    return max(deep_least_value(p, weights) / 2, _LEAST_SHARE)


def deep_least_value(X: Matrix, weights: Array | None = None) -> float:
    least = least_values(X) if weights is None else least_values(X)[weights > 0]
    return float(np.quantile(least, _DEEP, method="higher"))


def least_values(X: Matrix) -> Array:
    """Return each row's smallest value above zero, or infinity."""
    if not sparse.issparse(X):
        return X.min(axis=1, where=X > 0, initial=np.inf)
    least, filled = np.full(X.shape[0], np.inf), np.diff(X.indptr) > 0
    least[filled] = np.minimum.reduceat(np.where(X.data > 0, X.data, np.inf), X.indptr[:-1][filled])
    return least


def composition_rows(X: Matrix, map: str, m: float, places: Places) -> Matrix:
    """Return unit rows. Sparse stays sparse, but for log_ratio and blend.

    log_share is log(1 + p/m). log_ratio is that less its mean over the row, the centred log-ratio.
    blend joins fourth_root, presence and log_ratio, so its cosine is the mean of theirs.
    """
    p = shares(X, places)
    if map == "blend":
        p = dense(p)
        return unit_rows(np.hstack([unit_rows(_part(p.copy(), name, m)) for name in BLENDED]))
    rows = _part(p, map, m)
    if map == "log_ratio" and (even := np.flatnonzero(~rows.any(axis=1))).size:
        raise UnfitMapError(
            f"All values are equal in {places.row(even[0])}, so its log-ratios are all zero. "
            "Drop the row, or use the log_share map."
        )
    return unit_rows(rows)


def _part(p: Matrix, map: str, m: float) -> Matrix:
    """Return the map's values before they are scaled. It overwrites `p`."""
    if map == "log_ratio":
        logs = dense(_part(p, "log_share", m))
        logs -= logs.min(axis=1, keepdims=True)  # equal values then give exact zeros
        return logs - logs.mean(axis=1, keepdims=True)
    values = p.data if sparse.issparse(p) else p
    values[:] = _FORMULAS[map](values, m)
    return p
