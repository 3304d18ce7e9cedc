"""Wide heat kernels, from the series K = Σ b_l P_l(cos θ), b_l ∝ N_l exp(−l(l+n−2)t), Σ b_l = 1.

The terms cancel where K is small, so this route is kept for kernels that are nowhere small. Those
need few terms in any dimension.
"""

from functools import lru_cache

import numpy as np

from spherekernels.base.arrays import Array
from spherekernels.kernels import harmonics

_TERMS = 40
_SMALLEST_VALUE = 0.05
_NEGLIGIBLE = 1e-20


def _log_weights(n: int, t: float) -> Array:
    return harmonics.log_multiplicities(n, _TERMS) - harmonics.eigenvalues(n, _TERMS) * t


@lru_cache(maxsize=1)  # `serves` and `decay` ask in turn
def _weights(n: int, t: float) -> Array:
    log_weights = _log_weights(n, t)
    return np.exp(log_weights - np.logaddexp.reduce(log_weights))


def serves(n: int, t: float) -> bool:
    """Whether the series has converged, and K(π), its smallest value, keeps its digits."""
    b = _weights(n, t)
    return bool(b[-1] < _NEGLIGIBLE and b[::2].sum() - b[1::2].sum() > _SMALLEST_VALUE)


def decay(angle: Array, n: int, t: float) -> Array:
    """−d log K / d(θ²), by P_l′ = l(l+n−2)/(n−1) · P_(l−1) of dimension n + 2."""
    b, w = _weights(n, t), np.cos(angle)
    slopes = (b * harmonics.eigenvalues(n, _TERMS))[1:] / (n - 1)
    if not angle.any():  # every P_l is 1 there, and the search for a width asks for nothing else
        return np.full(angle.shape, slopes.sum() / 2)
    terms = np.count_nonzero(slopes >= _NEGLIGIBLE * slopes[0])
    slope = harmonics.expand(slopes[:terms], w, n + 2)
    return slope / harmonics.expand(b[: terms + 1], w, n) * np.sinc(angle / np.pi) / 2


def log_peak(n: int, t: float) -> float:
    """log G(0; t)."""
    return float(np.logaddexp.reduce(_log_weights(n, t))) - harmonics.log_area(n)
