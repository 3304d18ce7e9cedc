"""The short-time expansion of the heat kernel: G ≈ G_euc(θ; t) · (u₀ + t·u₁ + …), d = n − 1.

u₀ = (θ / sin θ)^((d−1)/2),   u₁/u₀ = (d−1)/4 · (d − 1 − (d−3)(1 − θ cot θ)/θ²).
"""

import math
from typing import Self

import numpy as np
from numpy.polynomial.polynomial import polyval
from numpy.typing import ArrayLike
from scipy.optimize import brentq
from scipy.special import zeta

from spherekernels.base.arrays import Array
from spherekernels.base.errors import InputError, check_choice
from spherekernels.kernels.base import (
    KernelWithWidth,
    check_angles,
    check_dimension,
    checked,
    diffusion_time,
)
from spherekernels.kernels.pairwise import Elementwise, angles

_LARGEST_LOG = math.log(np.finfo(np.float64).max)
_OPPOSITE = 2 - 1e-14  # H of opposite rows, less its rounding error

# 1 − θ cot θ = Σ c_k θ^2k and log(θ / sin θ) = Σ c_k θ^2k / 2k. Below θ = 1 closed forms cancel.
_POWERS = 2.0 * np.arange(1, 20)
_COTANGENT_SERIES = 2 * zeta(_POWERS) / np.pi**_POWERS


def euclidean_log_density(distance: Array, d: int, t: float) -> Array:
    """log G_euc = −(d/2) log 4πt − r²/4t: the heat kernel of flat Rᵈ."""
    return -d / 2 * math.log(4 * math.pi * t) - distance**2 / (4 * t)


class Parametrix(KernelWithWidth):
    """The heat kernel's short-time expansion, over its value at θ = 0. Not positive definite.

    Parameters
    ----------
    t : float or None
        The diffusion time. None means ln(n)/n.
    order : {0, 1, 2}
        Order 0 is exp(−θ²/4t), the geodesic Gaussian with κ = 1/4t; it is the Euclidean heat
        kernel of the arc. Orders 1 and 2 are closer to the heat kernel while nt is small. For
        n > 2 they diverge at θ = π, and order 2 can turn negative before it.

    References
    ----------
    Minakshisundaram and Pleijel (1949). Some properties of the eigenfunctions of the
    Laplace-operator on Riemannian manifolds. Canadian Journal of Mathematics 1, 242-256.

    Examples
    --------
    >>> Parametrix(t=0.25).profile([0.0, 1.0], n=3).round(4).tolist()
    [1.0, 0.3679]
    """

    def __init__(self, t: float | None = None, order: int = 0) -> None:
        self.t = t
        self.order = order

    @classmethod
    def _width_for(cls, c: float, n: int) -> float:
        return 1 / (2 * c)

    @classmethod
    def from_concentration(cls, c: float, n: int, order: int = 0) -> Self:  # type: ignore[override]
        """The parametrix of this order whose `concentration(n)` is c."""
        longest = super().from_concentration(c, n)._time(n)
        if order == 0 or n == 2:
            return cls(longest, order)
        # The higher orders lower the concentration, by less than n.
        shortest = 0.999 / (2 * (c + n))
        t = brentq(
            lambda t: cls(t, order).concentration(n) - c, shortest, 1.001 * longest, xtol=1e-300
        )
        return cls(t, order)

    def concentration(self, n: int) -> float:
        t, d = self._time(n), n - 1
        c = 1 / (2 * t)
        if self.order >= 1:
            c -= (d - 1) / 6
        if self.order == 2:
            c += t * (d - 1) * (d - 3) / 90 / (1 + t * d * (d - 1) / 6)
        return c

    @checked
    def profile(self, angle: Array, n: int) -> Array:
        log_size, factor = self._parts(angle, n)
        with np.errstate(divide="ignore"):
            log_size = log_size + np.log(np.abs(factor))
        if (overflows := log_size > _LARGEST_LOG).any():
            raise InputError(
                f"{self!r} overflows at θ = {angle[overflows].min():.6g} for n = {n}. "
                "Use log_profile, order 0, or Heat."
            )
        return np.sign(factor) * np.exp(log_size)

    def of_distance(self, n: int) -> Elementwise:
        # Otherwise rounding would decide between the error at θ = π and a huge, meaningless entry.
        return lambda H: self.profile(angles(np.where(H > _OPPOSITE, 2.0, H)), n)

    @checked
    def log_profile(self, angle: Array, n: int) -> Array:
        log_size, factor = self._parts(angle, n)
        if (negative := factor <= 0).any():
            raise InputError(
                f"{self!r} is not positive at θ = {angle[negative].min():.6g} for n = {n}, so it "
                "has no logarithm there. Use smaller angles, a lower order, or Heat."
            )
        return log_size + np.log(factor)

    def log_density(self, angle: ArrayLike, n: int) -> Array:
        """The logarithm of this approximation to the heat kernel's density G."""
        t, d = self._time(check_dimension(n)), n - 1
        log_peak = euclidean_log_density(check_angles(0.0), d, t)
        if self.order == 2:
            log_peak = log_peak + math.log1p(t * d * (d - 1) / 6)
        return self.log_profile(angle, n) + log_peak

    def _time(self, n: int) -> float:
        check_choice("order", self.order, (0, 1, 2))
        return diffusion_time(self.t, n)

    def _parts(self, angle: Array, n: int) -> tuple[Array, Array]:
        """K as exp(first) · second. Only the second can be negative."""
        t, d = self._time(n), n - 1
        log_size, factor = -(angle**2) / (4 * t), np.ones_like(angle)
        if self.order == 0 or d == 1:
            return log_size, factor
        if (angle >= math.pi).any():
            raise InputError(
                f"{self!r} is infinite at θ = π, between opposite points. Use order 0, or Heat."
            )
        small, x = angle < 1, angle**2
        large = np.maximum(angle, 1.0)
        log_stretch = np.where(
            small, x * polyval(x, _COTANGENT_SERIES / _POWERS), np.log(large / np.sin(large))
        )
        if self.order == 2:
            bend = np.where(
                small, polyval(x, _COTANGENT_SERIES), (1 - large / np.tan(large)) / large**2
            )
            weight = t * (d - 1) * (d - 3) / 4 / (1 + t * d * (d - 1) / 6)
            factor = 1 - weight * (bend - _COTANGENT_SERIES[0])
        return log_size + (d - 1) / 2 * log_stretch, factor
