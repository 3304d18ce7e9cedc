"""The sphere's own constants and polynomials.

P_l is the Gegenbauer polynomial C_l^(n/2−1) divided by its value at 1, so |P_l| ≤ 1 in every
dimension and nothing overflows. At n = 2 it is cos lθ.
"""

import math
from collections.abc import Iterator

import numpy as np
from numpy.polynomial.polynomial import polyval

from spherekernels.base.arrays import Array

# Debye's u_k(p) / p^k, as polynomials in p² (DLMF 10.41.10).
_DEBYE = [
    np.array([3, -5]) / 24,
    np.array([81, -462, 385]) / 1152,
    np.array([30375, -369603, 765765, -425425]) / 414720,
]
_DEBYE_FROM = 2000.0  # the first term left out is then below 1e-14


def log_area(n: int) -> float:
    """log A, for A = 2π^(n/2) / Γ(n/2)."""
    return math.log(2) + n / 2 * math.log(math.pi) - math.lgamma(n / 2)


def eigenvalues(n: int, count: int) -> Array:
    """l(l + n − 2) for l < count: the spectrum of −Δ."""
    degree = np.arange(count, dtype=np.float64)
    return degree * (degree + n - 2)


def log_multiplicities(n: int, count: int) -> Array:
    """log N_l for l < count, where N_l counts the spherical harmonics of degree l."""
    degree = np.arange(1.0, count)
    ratios = (2 * degree + n) * (degree + n - 2) / ((2 * degree + n - 2) * (degree + 1))
    return np.cumsum(np.log(np.concatenate([[1.0, n], ratios])))[:count]


def polynomials(w: Array, n: int) -> Iterator[Array]:
    """P_0(w), P_1(w), … without end."""
    previous, current = np.ones_like(w), w
    yield previous
    degree = 1
    while True:
        yield current
        following = ((2 * degree + n - 2) * w * current - degree * previous) / (degree + n - 2)
        previous, current = current, following
        degree += 1


def expand(coefficients: Array, w: Array, n: int) -> Array:
    """Σ_l coefficients[l] · P_l(w)."""
    total = np.zeros_like(w)
    for coefficient, polynomial in zip(coefficients, polynomials(w, n), strict=False):
        total += coefficient * polynomial
    return total


def log_vmf_mass(kappa: float, n: int) -> float:
    """log ∫ exp(κ(cos θ − 1)) over Sⁿ⁻¹ = log[(2π)^(n/2) κ^(−α) e^(−κ) I_α(κ)], α = n/2 − 1.

    That normalises the von Mises-Fisher density. I_α(κ) itself underflows at large n.
    """
    alpha = n / 2 - 1
    radius = math.hypot(alpha, kappa)
    if radius < _DEBYE_FROM:
        k = np.arange(1.0, kappa + 40)
        log_terms = np.cumsum(2 * (math.log(kappa) - math.log(2)) - np.log(k * (alpha + k)))
        return log_area(n) - kappa + float(np.logaddexp.reduce(log_terms, initial=0.0))
    correction = sum(
        polyval((alpha / radius) ** 2, u) * radius**-k for k, u in enumerate(_DEBYE, 1)
    )
    return (
        (n - 1) / 2 * math.log(2 * math.pi)
        + alpha**2 / (radius + kappa)
        - alpha * math.log(alpha + radius)
        - math.log(radius) / 2
        + math.log1p(correction)
    )
