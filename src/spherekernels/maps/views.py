"""A view is a data set's rows under one map: on the sphere, or left in flat space as a baseline."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from spherekernels.base.arrays import (
    BY_POSITION,
    Array,
    Matrix,
    Places,
    as_matrix,
    dense,
    inverse_power_of_two,
    row_ranges,
)
from spherekernels.base.errors import check_choice
from spherekernels.maps.compositions import deep_least_value
from spherekernels.maps.named import SPHERE_MAPS
from spherekernels.maps.sphere import require_counts, scale_columns

FLAT_MAPS = ("none", "standardized", "clr")


@dataclass(frozen=True)
class View:
    map: str
    rows: Matrix
    n: int

    @property
    def on_sphere(self) -> bool:
        return self.map not in FLAT_MAPS

    def in_own_dimension(self, rows: Array) -> Matrix:
        """Return these rows in n columns, for code that takes n from their number.

        Centred rows have one column more. A reflection that turns (1, …, 1) onto the last axis
        empties that column, and keeps every angle.
        """
        X = self.rows[rows]
        if X.shape[1] == self.n:
            return X
        return X[:, :-1] - X[:, -1:] / (1 + np.sqrt(X.shape[1]))


def make_view(X: Matrix, map: str, places: Places = BY_POSITION) -> View:
    if map == "clr":
        return View(map, euclidean_rows(centred_log_ratio(X, places)), X.shape[1])
    if map in FLAT_MAPS:
        return View(map, euclidean_rows(X, standardize=map == "standardized"), X.shape[1])
    check_choice("map", map, SPHERE_MAPS)
    fitted = SPHERE_MAPS[map].fit(X, places)
    return View(map, fitted.apply(X, places), fitted.dimension(X.shape[1]))


def centred_log_ratio(X: Matrix, places: Places = BY_POSITION) -> Array:
    """log(x + p), less its mean over the row: the usual baseline for compositions. It is dense.

    The pseudocount p is half of a deep row's smallest value above zero, so ½ for counts.
    """
    require_counts(X, "the centred log-ratio", places)
    values = dense(X).astype(np.float64)
    logs = np.log(values + deep_least_value(values) / 2)
    return logs - logs.mean(axis=1, keepdims=True)


def usual_map(X: Matrix) -> str:
    """Return the map that suits these rows at first sight: sqrt for counts, and else l2."""
    return "l2" if X.min() < 0 else "sqrt"


def euclidean_rows(X: Matrix, standardize: bool = False) -> Matrix:
    """Return unmapped rows for the Euclidean baselines: dense columns centred, scaled on request.

    Distances ignore a shift of the columns, so sparse rows need no centring and stay sparse.
    """
    rows = as_matrix(X).astype(np.float64)
    if standardize:
        lowest, highest = row_ranges(rows.T)
        varies = highest > lowest
        scale_columns(rows, inverse_power_of_two(np.maximum(highest, -lowest)) * varies)
    if not sparse.issparse(rows):
        rows -= rows.mean(axis=0)
    if standardize:
        variance = _column_variances(rows)
        scale_columns(rows, 1 / np.sqrt(np.where(variance > 0, variance, 1.0)))
    return rows


def _column_variances(rows: Matrix) -> Array:
    """Return them from deviations: the mean square less the squared mean can cancel."""
    if not sparse.issparse(rows):
        return rows.var(axis=0)
    count, columns = rows.shape
    mean = np.bincount(rows.indices, rows.data, columns) / count
    stored = np.bincount(rows.indices, (rows.data - mean[rows.indices]) ** 2, columns)
    zeros = count - np.bincount(rows.indices, minlength=columns)
    return (stored + zeros * mean**2) / count
