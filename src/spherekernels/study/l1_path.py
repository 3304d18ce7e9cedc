"""Logistic regression with an L1 penalty, along a path of C.

It minimises Σ|slope| plus C times the weighted log loss. A wide table goes to liblinear. On a tall
one, Newton steps that each solve a small lasso (Friedman, Hastie and Tibshirani 2010) are several
times faster, since each fit starts from the last.
"""

from collections.abc import Iterator
from typing import TypeAlias

import numpy as np
from scipy.special import expit
from sklearn.linear_model import LogisticRegression

from spherekernels.base.arrays import Array, Matrix, dense
from spherekernels.base.jit import compiled

Fits: TypeAlias = Iterator[tuple[Array, float, bool]]

_STEPS, _SWEEPS, _HALVINGS = 100, 1000, 30
_TOLERANCE = 0.01  # on each slope's gradient, where the penalty's own is 1
_ON_INTERCEPT = 0.01  # its penalty
_MOST_COLUMNS, _ROWS_A_COLUMN = 100, 4  # of a tall table
# scikit-learn renamed the option in 1.8.
_L1 = {"penalty": "l1"} if LogisticRegression().l1_ratio is None else {"l1_ratio": 1}


def l1_path(X: Matrix, is_own: Array, weights: Array, costs: list[float]) -> Fits:
    """Yield for each C the slopes, the intercept, and whether they converged."""
    if X.shape[1] <= min(_MOST_COLUMNS, len(is_own) / _ROWS_A_COLUMN):
        yield from _newton_path(X, is_own, weights, costs)
        return
    options = {"tol": 1e-3, "max_iter": _STEPS, "intercept_scaling": 1 / _ON_INTERCEPT, **_L1}
    for C in costs:
        model = LogisticRegression(C=C, solver="liblinear", random_state=0, **options)
        model.fit(X, is_own, weights)
        yield model.coef_[0], model.intercept_[0], model.n_iter_.max() < _STEPS


def _newton_path(X: Matrix, is_own: Array, weights: Array, costs: list[float]) -> Fits:
    columns, signs = np.vstack([dense(X.T), np.ones(len(is_own))]), np.where(is_own, 1.0, -1.0)
    penalties = np.append(np.ones(X.shape[1]), _ON_INTERCEPT)
    slopes, margins = np.zeros(len(columns)), np.zeros(len(signs))

    def objective(slopes: Array, margins: Array) -> float:
        return penalties @ np.abs(slopes) + C * (weights @ np.logaddexp(0, -signs * margins))

    for C in costs:
        lowest = objective(slopes, margins)
        for _ in range(_STEPS):
            wrong = expit(-signs * margins)
            gradient = columns @ (-C * weights * signs * wrong)
            gaps = np.abs(gradient + penalties * np.sign(slopes)) - penalties * (slopes == 0)
            if converged := gaps.max() < _TOLERANCE:
                break
            at = (slopes != 0) | (gaps > 0)
            scaled = (used := columns[at]) * np.sqrt(C * weights * wrong * (1 - wrong))
            step, hessian = np.zeros(len(slopes)), scaled @ scaled.T
            step[at] = _lasso(hessian, gradient[at], slopes[at], penalties[at], gaps.max() / 30)
            shift = step[at] @ used
            for size in 0.5 ** np.arange(_HALVINGS):
                if (value := objective(slopes + size * step, margins + size * shift)) <= lowest:
                    break
            slopes, margins, lowest = slopes + size * step, margins + size * shift, value
        yield slopes[:-1], slopes[-1], converged


@compiled
def _lasso(hessian: Array, gradient: Array, start: Array, penalties: Array, gap: float) -> Array:
    """Return the step from `start` that minimises the penalised quadratic, a slope at a time."""
    slopes = start.copy()
    for _ in range(_SWEEPS):
        largest = 0.0
        for j in range(len(slopes)):
            curvature = hessian[j, j] + 1e-12
            pull = curvature * slopes[j] - gradient[j]
            best = (pull - min(max(pull, -penalties[j]), penalties[j])) / curvature
            change = best - slopes[j]
            if change != 0:
                slopes[j] = best
                largest = max(largest, abs(change) * curvature)
                for k in range(len(slopes)):
                    gradient[k] += change * hessian[j, k]
        if largest < gap:
            break
    return slopes - start
