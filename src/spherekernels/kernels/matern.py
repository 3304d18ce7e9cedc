"""The Matérn kernel of the sphere."""

import math
from functools import lru_cache
from numbers import Real
from typing import Any, Self

import numpy as np
from scipy.optimize import brentq
from sklearn.gaussian_process.kernels import Hyperparameter

from spherekernels.base.arrays import Array
from spherekernels.base.errors import InputError, check_positive
from spherekernels.kernels import heat_tables
from spherekernels.kernels.base import SphereKernel, check_dimension, checked
from spherekernels.kernels.bounds import Bounds, width_hyperparameter
from spherekernels.kernels.matern_mixture import Mixture, mixture
from spherekernels.kernels.pairwise import Elementwise, half_squared_chords

ROUGHEST, SMOOTHEST = 0.5, 100.0
SHORTEST, LONGEST = 1e-6, 1e4
LARGEST_DIMENSION = 100_000
_TAIL = 1e-4  # below this, 1 − (1 − K) has too few digits for a logarithm
_SMALLEST_WITH_LOGARITHM = 1e-12


class Matern(SphereKernel):
    """The Matérn kernel of the sphere, for fields that are rougher than the heat kernel's.

    K(θ) ∝ Σ_l (2ν/ℓ² + l(l+n−2))^(−ν−(n−1)/2) · N_l · P_l(cos θ), with K(0) = 1. It is positive
    definite, and right to 1e-8 for n from 2 to 100,000.

    Parameters
    ----------
    nu : float
        The smoothness ν, from 0.5 to 100. As it grows, the kernel tends to `Heat(ℓ²/2)`.
    length_scale : float or None
        ℓ, in radians, from 1e-6 to 1e4. In high dimension the kernel is nearly constant unless ℓ
        is below about 6√ν/n, so choose it with `Matern.from_concentration`. With None, this
        package's estimators search it.
    length_scale_bounds : (float, float) or "fixed"
        The range in which a Gaussian process learns ℓ.

    References
    ----------
    Borovitskiy, Terenin, Mostowsky and Deisenroth (2020). Matérn Gaussian processes on Riemannian
    manifolds. NeurIPS.

    Examples
    --------
    >>> Matern(nu=0.5, length_scale=1.0).profile([0.0, 1.0, 3.0], n=2).round(4).tolist()
    [1.0, 0.3723, 0.0871]
    """

    positive_definite = True

    _width_name = "length_scale"

    def __init__(
        self,
        nu: float = 1.5,
        length_scale: float | None = 1.0,
        length_scale_bounds: Bounds = (1e-2, 1e1),
    ) -> None:
        self.nu = nu
        self.length_scale = length_scale
        self.length_scale_bounds = length_scale_bounds

    @property
    def hyperparameter_length_scale(self) -> Hyperparameter:
        found = width_hyperparameter("length_scale", self.length_scale, self.length_scale_bounds)
        if not found.fixed and not SHORTEST <= found.bounds.min() <= found.bounds.max() <= LONGEST:
            raise InputError(
                f"length_scale_bounds must lie within {SHORTEST:g} and {LONGEST:g}, but are "
                f"{self.length_scale_bounds!r}."
            )
        return found

    @classmethod
    def from_concentration(cls, c: float, n: int, nu: float = 1.5, **others: Any) -> Self:
        """Return the kernel of this smoothness whose `concentration(n)` is c."""
        c = check_positive("The concentration", c)
        return cls(nu, _length_scale_for(c, _check_dimension(n), _check_nu(nu)), **others)

    def concentration(self, n: int) -> float:
        """Return the κ of the vMF kernel that is as wide: the two fall to 1/e at the same angle.

        If K is still above 1/e at a right angle, they agree there. The other kernels' measure, the
        curvature at θ = 0, would be infinite for ν ≤ 1.
        """
        drop = self._mixture(n).drop

        def excess(log_H: float) -> float:
            return float(drop(np.array(math.exp(log_H)))) + math.expm1(-1)

        if excess(0.0) <= 0:
            return -math.log1p(-float(drop(np.array(1.0))))
        return math.exp(-brentq(excess, -50, 0, xtol=1e-14))

    @checked
    def profile(self, angle: Array, n: int) -> Array:
        return self._value_and_drop(angle, n)[0]

    @checked
    def log_profile(self, angle: Array, n: int) -> Array:
        K, drop = self._value_and_drop(angle, n)
        if (lost := K < _SMALLEST_WITH_LOGARITHM).any():
            raise InputError(
                f"{self!r} is below {_SMALLEST_WITH_LOGARITHM:g} at the angle "
                f"{angle[lost].min():.3g}, where its logarithm is not computed. "
                "Use a larger length_scale, or Heat, whose logarithm has no such limit."
            )
        return np.where(drop < 0.5, np.log1p(-np.minimum(drop, 0.5)), np.log(K)) + 0.0

    def of_distance(self, n: int) -> Elementwise:
        return self._mixture(n).drop.complement

    def _with_gradient(self, n: int) -> list[Elementwise]:
        return [self.of_distance(n), self._mixture(n).gradient]

    def _is_steep(self, n: int) -> bool:
        return True  # at ν = ½ an error ε in H becomes √ε in K, at any width

    def _value_and_drop(self, angle: Array, n: int) -> tuple[Array, Array]:
        parts = self._mixture(n)
        drop = parts.drop(half_squared_chords(angle))
        K = np.array(1 - drop)
        if (small := K < _TAIL).any():
            K[small] = parts.tail(angle[small])
        return K, drop

    def _mixture(self, n: int) -> Mixture:
        nu = _check_nu(self.nu)
        if self.length_scale is None:
            raise InputError(
                "length_scale=None is for estimators that search it, such as SphereSVC. "
                "Give a number, or use Matern.from_concentration."
            )
        length_scale = check_positive("length_scale", self.length_scale)
        # An optimiser returns a bound as exp(log(bound)), which may lie just outside it.
        if not SHORTEST * (1 - 1e-12) <= length_scale <= LONGEST * (1 + 1e-12):
            raise InputError(
                f"The Matérn kernel is computed for length_scale from {SHORTEST:g} to {LONGEST:g}, "
                f"but it is {length_scale:g}. Keep it, and its bounds, in that range."
            )
        return mixture(_check_dimension(n), nu, length_scale)


def _check_nu(nu: Any) -> float:
    is_infinite = isinstance(nu, Real) and math.isinf(nu)
    if is_infinite or not ROUGHEST <= check_positive("nu", nu) <= SMOOTHEST:
        raise InputError(
            f"The Matérn kernel is computed for nu from {ROUGHEST:g} to {SMOOTHEST:g}, but nu is "
            f"{nu:g}. Choose one in that range; for nu = inf use Heat(t=length_scale**2 / 2)."
        )
    return float(nu)


def _check_dimension(n: int) -> int:
    if (n := check_dimension(n)) > LARGEST_DIMENSION:
        raise InputError(
            f"The Matérn kernel is computed for n up to {LARGEST_DIMENSION:,}, but n is {n:,}. "
            "Drop columns, or use Heat, which it nearly equals in such dimensions."
        )
    return n


@lru_cache(maxsize=256)
def _length_scale_for(c: float, n: int, nu: float) -> float:
    H = min(1.0, 1 / c)
    wanted = -math.expm1(-c * H)

    def mismatch(log_scale: float) -> float:
        drop = float(mixture(n, nu, math.exp(log_scale)).drop(np.array(H)))
        return math.log(max(drop, 1e-300) / wanted)

    # Start where the weights peak at the heat kernel of this concentration, and leave in small
    # strides: in high dimension every ℓ that is far off would need heat kernels of its own.
    near = min(max(c, 1e-200), 1e11)
    rate = (nu + (n - 1) / 2) / heat_tables.time_for(near, n) - (n - 1) * near
    ends = math.log(SHORTEST), math.log(LONGEST)
    here = float(np.clip(math.log(2 * nu / rate) / 2, *ends))
    stride = math.copysign(1 / n, mismatch(here))
    while c >= 1e-200 and (there := float(np.clip(here + stride, *ends))) != here:
        if mismatch(there) * stride <= 0:
            return math.exp(brentq(mismatch, here, there, xtol=1e-15))
        here, stride = there, 3 * stride
    side, cure = ("narrow", "lower") if c > 1 else ("wide", "higher")
    raise InputError(
        f"No Matérn kernel with length_scale from {SHORTEST:g} to {LONGEST:g} is as {side} as the "
        f"concentration {c:.3g} at n = {n}. Use a {cure} one, or {cure} width_steps."
    )
