"""Maps for compositions, in which rare parts count for more than under the square root.

Each starts from the shares p = x / Σx, so counts and proportions give the same point. m is half of
the smallest share above zero in the training rows.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from spherekernels.base.arrays import (
    Array,
    Matrix,
    Places,
    dense,
    inverse_power_of_two,
    squared_norms,
)
from spherekernels.maps.sphere import UnfitMapError, require_directions, scale_rows

_FORMULAS: dict[str, Callable[[Array, float], Array]] = {
    "fourth_root": lambda p, m: np.sqrt(np.sqrt(p)),
    "eighth_root": lambda p, m: np.sqrt(np.sqrt(np.sqrt(p))),
    "presence": lambda p, m: np.sign(p),
    "log_share": lambda p, m: np.log1p(p / m),
}
BLENDED = ("fourth_root", "presence", "log_ratio")
COMPOSITION_MAPS = (*_FORMULAS, "log_ratio", "blend")
WITH_PSEUDOSHARE = ("log_share", "log_ratio", "blend")
_LEAST_SHARE = 1e-300


def shares(X: Matrix, places: Places) -> Matrix:
    """Return x / Σx as a new float64 matrix."""
    rows = X.astype(np.float64) if sparse.issparse(X) else np.array(X, np.float64, order="C")
    peaks = np.ravel(dense(rows.max(axis=1)))
    require_directions(peaks, places)
    scale_rows(rows, np.multiply, inverse_power_of_two(peaks))  # so that no sum overflows
    scale_rows(rows, np.divide, np.ravel(rows.sum(axis=1)))
    return rows


def pseudoshare(X: Matrix, places: Places) -> float:
    """Return m."""
    p = _values(shares(X, places))
    return max(float(np.where(p > 0, p, 1.0).min()) / 2, _LEAST_SHARE)


def composition_rows(X: Matrix, map: str, m: float, places: Places) -> Matrix:
    """Return unit rows. Sparse stays sparse, but for log_ratio and blend.

    log_share is log(1 + p/m). log_ratio is that less its mean over the row, the centred log-ratio.
    blend joins fourth_root, presence and log_ratio, so its cosine is the mean of theirs.
    """
    p = shares(X, places)
    if map == "blend":
        p = dense(p)
        return _unit(np.hstack([_unit(_part(p.copy(), name, m)) for name in BLENDED]))
    rows = _part(p, map, m)
    if map == "log_ratio" and (even := np.flatnonzero(~rows.any(axis=1))).size:
        raise UnfitMapError(
            f"All values are equal in {places.row(even[0])}, so its log-ratios are all zero. "
            "Drop the row, or use the log_share map."
        )
    return _unit(rows)


def _part(p: Matrix, map: str, m: float) -> Matrix:
    """Return the map's values before they are scaled. It overwrites `p`."""
    if map == "log_ratio":
        logs = dense(_part(p, "log_share", m))
        logs -= logs.min(axis=1, keepdims=True)  # equal values then give exact zeros
        return logs - logs.mean(axis=1, keepdims=True)
    values = _values(p)
    values[:] = _FORMULAS[map](values, m)
    return p


def _unit(rows: Matrix) -> Matrix:
    lengths = np.sqrt(squared_norms(rows))
    scale_rows(rows, np.divide, np.where(lengths > 0, lengths, 1.0))
    return rows


def _values(X: Matrix) -> Array:
    return X.data if sparse.issparse(X) else X
