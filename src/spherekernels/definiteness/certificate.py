"""A proof, for any κ and n, that the geodesic Gaussian is not positive definite.

Put m points evenly on a great circle, m a multiple of 4. Their Gram matrix is circulant, and the
weights +1, −1, +1, … are an eigenvector with λ = Σ_j (−1)^j exp(−κθ_j²). λ turns negative near
m = 4πκ, and is about −exp(−κπ²): far too small for floating point, so it is summed in ball
arithmetic, which carries a proven bound on its error.
"""

import math
from dataclasses import dataclass, field

import numpy as np
from flint import arb, ctx

from spherekernels.base.arrays import Array
from spherekernels.base.errors import InputError, check_positive
from spherekernels.kernels.base import check_dimension

_LARGEST_KAPPA = 5000
_MOST_COORDINATES = 500_000_000


@dataclass(frozen=True)
class Counterexample:
    """Points whose Gram matrix K has a negative eigenvalue λ.

    Attributes
    ----------
    m : the number of points.
    points : shape (m, n). The proof is for the exact angles 2πj/m: from κ ≈ 4 on, λ is too small
        to see in a float64 K, and from κ ≈ 8 on, rounding the points outweighs it.
    weights : +1, −1, …, for which wᵀKw = mλ.
    log10_violation : log₁₀(−λ).
    certified : the ball that encloses λ lies wholly below zero.
    """

    m: int
    points: Array = field(repr=False, compare=False)
    weights: Array = field(repr=False, compare=False)
    log10_violation: float
    certified: bool


def geodesic_counterexample(kappa: float, n: int = 3) -> Counterexample:
    """Return points on a great circle which prove that exp(−κθ²) is not positive definite.

    They are the fewest evenly spaced ones that do, and the proof is in ball arithmetic.

    Parameters
    ----------
    kappa : float
        The geodesic Gaussian's κ, up to 5,000.
    n : int
        The number of coordinates, so that the sphere is Sⁿ⁻¹.

    Returns
    -------
    Counterexample
        With the `m` `points`, the `weights` w for which wᵀKw < 0, `log10_violation` (the
        logarithm of the negative eigenvalue's size) and `certified`.

    References
    ----------
    Feragen, Lauze and Hauberg (2015). Geodesic exponential kernels: when curvature and linearity
    conflict. CVPR.

    Examples
    --------
    >>> geodesic_counterexample(kappa=10).certified
    True
    """
    kappa, n = check_positive("kappa", kappa), check_dimension(n)
    if kappa > _LARGEST_KAPPA:
        raise InputError(
            f"kappa is {kappa:g}, and the certificate's cost grows faster than its square. "
            f"Use a kappa of at most {_LARGEST_KAPPA:,}."
        )
    first = 4 * max(1, math.floor(math.pi * kappa))
    if first * n > _MOST_COORDINATES:
        raise InputError(
            f"{first:,} points in {n:,} dimensions would not fit in memory. Use n=3: the points "
            "lie on one great circle, so columns of zeros carry them into any dimension."
        )
    with ctx.workprec(int(15 * kappa + 200 + max(0.0, -math.log2(kappa)))):
        for m in range(first, first + 40, 4):
            if (eigenvalue := _alternating_eigenvalue(kappa, m)) < 0:
                break
        size = float(abs(eigenvalue).log() / arb(10).log())
    angle = 2 * np.pi * np.arange(m) / m
    points = np.zeros((m, n))
    points[:, 0], points[:, 1] = np.cos(angle), np.sin(angle)
    return Counterexample(m, points, (-1.0) ** np.arange(m), size, bool(eigenvalue < 0))


def _alternating_eigenvalue(kappa: float, m: int) -> arb:
    """Return λ as a ball. Its terms are ±q^(j²), so each takes two products and no exponential."""
    q = (-arb(kappa) * (2 * arb.pi() / m) ** 2).exp()
    q_squared, factor, term, total = q * q, -q, arb(1), arb(0)
    for _ in range(m // 2):
        term *= factor
        factor *= q_squared
        total += term
    return 1 + 2 * total - term  # the opposite point counts once
