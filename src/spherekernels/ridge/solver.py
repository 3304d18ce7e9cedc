"""Kernel ridge regression with a free intercept, for every penalty at once, with held-out errors.

It minimises Σ (yᵢ − f(xᵢ) − b)² + α‖f‖². With the centred K = U Λ Uᵀ, the residuals are M y, for
M = U diag(α / (λ + α)) Uᵀ. Without the rows R, their errors are M_RR⁻¹ (M y)_R exactly, so one
eigendecomposition gives the leave-one-out or the cross-validated error of every α.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from spherekernels.base.arrays import Array, Matrix
from spherekernels.base.threads import map_blocks, slices
from spherekernels.learner.grid import ScaledKernel
from spherekernels.learner.subspace import Subspace

_SMALLEST_EIGENVALUE = 1e-12  # relative; a landmark's direction below it is rounding
_ROWS_PER_BLOCK = 2048


@dataclass(frozen=True)
class RidgePath:
    """A row per penalty: f = Σ coefficients · K(x, vector) + intercept, and each row's `errors`.

    An error is the row's value less what the fit without it, or without its fold, predicts.
    """

    coefficients: Array
    intercepts: Array
    errors: Array

    @property
    def mean_squares(self) -> Array:
        return np.mean(self.errors**2, axis=1)


def solve_exactly(K: Array, y: Array, penalties: Array, folds: Array | None) -> RidgePath:
    """`folds` has each row's fold, or is None to leave out one row at a time.

    Of an indefinite K, the directions with a negative eigenvalue are left unfitted.
    """
    means = K.mean(axis=0)
    # Centring leaves the constant vector with the eigenvalue 0. Sinking that keeps it apart.
    sunk = means.mean() - 2 * (1 + np.abs(K).max())
    values, U = np.linalg.eigh(K - means - means[:, None] + sunk)
    values, U = np.maximum(values[1:], 0.0), U[:, 1:]
    kept, along = penalties[:, None] / (values + penalties[:, None]), (y - y.mean()) @ U
    errors = (kept * along) @ U.T
    coefficients = ((values > 0) * kept * along) @ U.T / penalties[:, None]
    folds = np.arange(len(y)) if folds is None else np.unique(folds, return_inverse=True)[1]
    sizes = np.bincount(folds)
    errors /= np.where(sizes[folds] == 1, kept @ np.square(U).T, 1.0)
    for rows in (np.flatnonzero(folds == fold) for fold in np.flatnonzero(sizes > 1)):
        for some in slices(len(penalties), max(1, _ROWS_PER_BLOCK // 4 // len(rows))):
            roots = U[rows] * np.sqrt(kept[some, None])
            errors[some, rows] = np.linalg.solve(roots @ roots.mT, errors[some, rows, None])[..., 0]
    return RidgePath(coefficients, y.mean() - coefficients @ means, errors)


def solve_on_landmarks(
    rows: Matrix,
    landmarks: Matrix,
    kernel: ScaledKernel,
    y: Array,
    penalties: Array,
    folds: Array,
    n_jobs: int | None,
) -> RidgePath:
    """The same within the span of the landmarks (Nyström), in two passes over blocks of rows."""
    space = Subspace.of(kernel, landmarks, n_jobs, _SMALLEST_EIGENVALUE)
    members, centred = [np.flatnonzero(folds == fold) for fold in np.unique(folds)], y - y.mean()
    projection = space.projection

    def blocks(among: Array) -> Iterator[tuple[Array, Array]]:
        """Yield some of the rows at a time, with their centred kernels."""
        for block in slices(len(among), _ROWS_PER_BLOCK):
            yield among[block], space.centred(rows[among[block]])

    def moments(among: Array) -> Array:
        """Return Σ zzᵀ, for z = (1, y, features)."""
        total = np.zeros((projection.shape[1] + 2,) * 2)
        for block, K in blocks(among):
            z = np.column_stack([np.ones(len(block)), centred[block], K @ projection])
            total += z.T @ z
        return total

    by_fold = map_blocks(moments, members, n_jobs)
    whole = np.sum(by_fold, axis=0)
    *without, (coefficients, shifts) = map_blocks(
        lambda own: _from_moments(whole - own, projection, penalties), [*by_fold, 0.0], n_jobs
    )
    errors = np.empty((len(penalties), len(y)))

    def fill(fold: int) -> None:
        weights, biases = without[fold]
        for block, K in blocks(members[fold]):
            errors[:, block] = centred[block] - weights @ K.T - biases[:, None]

    map_blocks(fill, range(len(members)), n_jobs)
    return RidgePath(coefficients, y.mean() + shifts - coefficients @ space.means, errors)


def _from_moments(moments: Array, projection: Array, penalties: Array) -> tuple[Array, Array]:
    """Return each penalty's coefficients on the landmarks, and its bias."""
    mean = moments[0, 1:] / moments[0, 0]
    scatter = moments[1:, 1:] - moments[0, 0] * np.outer(mean, mean)
    values, V = np.linalg.eigh(scatter[1:, 1:])
    weights = (scatter[0, 1:] @ V / (np.maximum(values, 0.0) + penalties[:, None])) @ V.T
    return weights @ projection.T, mean[0] - weights @ mean[1:]
