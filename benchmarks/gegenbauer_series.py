"""The heat kernel as the textbook sums it, with scipy's Gegenbauer polynomials."""

import numpy as np
from scipy.special import eval_chebyt, eval_gegenbauer, gammaln, softmax

from spherekernels.base.arrays import Array

TOLERANCE = 1e-12  # of K


def series_weights(n: int, t: float, terms: int | None = None) -> Array:
    """The share b_l of each term in K(0). By default, cut where the rest is under the tolerance."""
    degree = np.arange(terms or 1000)
    if n == 2:
        log_count = np.where(degree > 0, np.log(2), 0)
    else:
        log_at_one = gammaln(degree + n - 2) - gammaln(degree + 1) - gammaln(n - 2)
        log_count = log_at_one + np.log(2 * degree + n - 2)
    b = softmax(log_count - degree * (degree + n - 2) * t)
    return b if terms else b[np.cumsum(b[::-1])[::-1] > TOLERANCE]


def series_gram(X: Array, t: float, Y: Array | None = None, terms: int | None = None) -> Array:
    n = X.shape[1]
    w = np.clip(X @ (X if Y is None else Y).T, -1, 1)
    K = np.zeros_like(w)
    for degree, b in enumerate(series_weights(n, t, terms)):
        if n == 2:  # Gegenbauer's polynomials vanish on the circle; their limit is Chebyshev's.
            K += b * eval_chebyt(degree, w)
        else:
            at_one = eval_gegenbauer(degree, n / 2 - 1, 1.0)
            K += b / at_one * eval_gegenbauer(degree, n / 2 - 1, w)
    return K
