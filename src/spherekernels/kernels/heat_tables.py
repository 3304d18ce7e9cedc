"""The heat kernel's arithmetic: a route for each (n, t), and the tables made from it.

Every route gives the decay −d log K / d(θ²), which is positive and of moderate size wherever K
itself overflows its terms or underflows. Its integral is −log K, to full relative accuracy, and
the table for Gram matrices follows from that.
"""

import math
from collections.abc import Callable
from functools import lru_cache
from types import ModuleType

import numpy as np
from scipy.optimize import brentq

from spherekernels.base.arrays import Array
from spherekernels.base.errors import InputError
from spherekernels.kernels import heat_contour, heat_images, heat_series
from spherekernels.kernels.pairwise import Elementwise, angles
from spherekernels.kernels.table import IntegralTable, UniformTable

SHORTEST_TIME = 1e-12
LONGEST_TIME = 1e6
LARGEST_DIMENSION = 2_000_000
_NEGLIGIBLE = 40.0  # K < exp(−40) = 4e-18 is stored as 0 in a Gram matrix
_FAR = 70.0  # `near_log_profile` ends where K < exp(−70)


def _route(n: int, t: float) -> ModuleType:
    if n > LARGEST_DIMENSION:
        raise InputError(
            f"The heat kernel is computed for n up to {LARGEST_DIMENSION:,}, but n is {n:,}. "
            "Drop columns, or use VonMisesFisher, which it equals to 1e-5 in such dimensions."
        )
    if not SHORTEST_TIME <= t <= LONGEST_TIME:
        raise InputError(
            f"The heat kernel is computed for t from {SHORTEST_TIME:g} to {LONGEST_TIME:g}, "
            f"but t is {t:g}. Choose a t in that range; t=None means ln(n)/n."
        )
    if heat_series.serves(n, t):
        return heat_series
    return heat_images if n == 2 else heat_contour


@lru_cache(maxsize=128)
def _log_table(n: int, t: float) -> IntegralTable:
    route = _route(n, t)
    return IntegralTable.fit(lambda x: route.decay(np.sqrt(x), n, t), math.pi**2)


def log_profile(angle: Array, n: int, t: float) -> Array:
    """log K at angles in [0, π]."""
    return 0.0 - _log_table(n, t)(np.square(angle))


def _reach(n: int, t: float, depth: float) -> float:
    """Return an H beyond which K < exp(−depth), or 2. K is below the vMF of its concentration."""
    return depth / max(concentration(n, t), depth / 2)


@lru_cache(maxsize=4)
def near_log_profile(n: int, t: float) -> Callable[[Array], Array]:
    """Return log K as a function of the angle, with −∞ where K is surely below exp(−70).

    A narrow kernel's full table spends nearly all its time on a thin layer at θ = π.
    """
    route, end = _route(n, t), float(angles(np.array(_reach(n, t, _FAR))))
    table = IntegralTable.fit(lambda x: route.decay(np.sqrt(x), n, t), end**2)
    return lambda angle: np.where(angle <= end, -table(np.minimum(angle, end) ** 2), -np.inf)


def log_peak(n: int, t: float) -> float:
    """log G(0; t)."""
    return _route(n, t).log_peak(n, t)


def concentration(n: int, t: float) -> float:
    """K′(w = 1), since K ≈ 1 − cθ²/2."""
    return 2 * float(_route(n, t).decay(np.zeros(1), n, t)[0])


def time_for(c: float, n: int) -> float:
    """The t whose concentration is c."""
    highest = concentration(n, SHORTEST_TIME)
    if not 1e-250 <= c <= highest:
        raise InputError(
            f"The heat kernel's concentration can be 1e-250 to {highest:.2g}, but is {c:g}."
        )
    # c(t) lies below 1/2t, and below 2n·exp(−(n−1)t) once that is small.
    longest = min(1 / c, (math.log(4 * n) + max(0.0, -math.log(c))) / (n - 1) + 1 / n)

    def mismatch(log_t: float) -> float:
        return math.log(concentration(n, max(math.exp(log_t), SHORTEST_TIME)) / c)

    log_t = brentq(mismatch, math.log(SHORTEST_TIME) - 1, math.log(longest), xtol=1e-15)
    return max(math.exp(log_t), SHORTEST_TIME)


@lru_cache(maxsize=128)
def gram_table(n: int, t: float) -> UniformTable:
    """K as a function of H = 1 − cos θ."""
    profile = near_log_profile(n, t)
    return UniformTable.fit(lambda H: np.exp(profile(angles(H))), _reach(n, t, _NEGLIGIBLE))


def gradient_tables(n: int, t: float) -> list[Elementwise]:
    """Return K and ∂K/∂log t as functions of H.

    ∂G/∂t = ΔG, and with w = cos θ the derivative of K_n by w is c_n·K_(n+2). So

        ∂K_n/∂t = c_n · [(1 − w²)·c_(n+2)·K_(n+4) + (n − 1)(K_n − w·K_(n+2))].
    """
    profiles = [near_log_profile(n + more, t) for more in (0, 2, 4)]
    c, next_c = concentration(n, t), concentration(n + 2, t)

    def gradient(H: Array) -> Array:
        angle = angles(H)
        K, second, third = (np.exp(profile(angle)) for profile in profiles)
        return t * c * (H * (2 - H) * next_c * third + (n - 1) * (K - (1 - H) * second))

    return [gram_table(n, t), UniformTable.fit(gradient, _reach(n, t, _NEGLIGIBLE))]
