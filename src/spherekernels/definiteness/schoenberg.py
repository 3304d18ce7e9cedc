"""Schoenberg's test: K = Σ b_l P_l(cos θ) is positive definite exactly when no b_l is negative.

b_l = N_l · E[K·P_l] over the uniform sphere. The mean cancels more as N_l grows, so closed forms
are used where they exist, and the integral comes with a bound on its rounding error.
"""

import math
from itertools import islice
from typing import Any

import numpy as np
from numpy.polynomial.legendre import leggauss

from spherekernels.base.arrays import Array
from spherekernels.base.errors import InputError, check_count
from spherekernels.kernels import harmonics
from spherekernels.kernels.base import SphereKernel, check_dimension, diffusion_time
from spherekernels.kernels.closed_forms import Cosine, VonMisesFisher
from spherekernels.kernels.harmonics import log_vmf_mass
from spherekernels.kernels.heat import Heat
from spherekernels.kernels.matern import Matern
from spherekernels.kernels.registry import family_of

_LARGEST_ERROR = 1e-8
_MOST_PANELS = 50_000


def schoenberg_coefficients(
    kernel: str | type[SphereKernel] | SphereKernel, n: int, count: int
) -> Array:
    """Return the coefficients of K(θ) = Σ b_l · P_l(cos θ), to 1e-8.

    P_l is the Gegenbauer polynomial with P_l(1) = 1. A kernel is positive definite exactly when no
    coefficient is negative.

    Parameters
    ----------
    kernel : SphereKernel, or its class or name
        A class or a name means the default arguments: "vmf" is `VonMisesFisher()`.
    n : int
        The number of coordinates, so that the sphere is Sⁿ⁻¹.
    count : int
        How many coefficients to return.

    Returns
    -------
    array of shape (count,)
        b_0 to b_(count−1).

    References
    ----------
    Schoenberg (1942). Positive definite functions on spheres. Duke Mathematical Journal 9, 96-108.

    Examples
    --------
    >>> schoenberg_coefficients("cosine", n=3, count=3).tolist()
    [0.0, 1.0, 0.0]
    """
    given: Any = kernel if isinstance(kernel, SphereKernel) else family_of(kernel).kernel()
    return _coefficients(given, check_dimension(n), check_count("count", count, 1))


def _coefficients(kernel: SphereKernel, n: int, count: int) -> Array:
    degree, log_sizes = np.arange(count), harmonics.log_multiplicities(n, count)
    log_area = harmonics.log_area(n)
    if type(kernel) is Cosine:
        return (degree == 1).astype(np.float64)
    if type(kernel) is Heat:
        decay = harmonics.eigenvalues(n, count) * diffusion_time(kernel.t, n)
        return np.exp(log_sizes - decay - log_area - kernel.log_density(0.0, n))
    if type(kernel) is VonMisesFisher:
        kappa = kernel.concentration(n)
        masses = np.array([log_vmf_mass(kappa, n + 2 * extra) for extra in range(count)])
        return np.exp(log_sizes + degree * math.log(kappa / (2 * math.pi)) + masses - log_area)
    if type(kernel) is Matern:
        parts, power = kernel._mixture(n), kernel.nu + (n - 1) / 2
        log_total = parts.log_mass - (n - 1) / 2 * math.log(4 * math.pi) + log_area
        decay = power * np.log(parts.rate + harmonics.eigenvalues(n, count))
        return np.exp(log_sizes - decay + math.lgamma(power) - log_total)
    coefficients, errors = integrated_coefficients(kernel, n, count)
    if (lost := np.flatnonzero(~(errors <= _LARGEST_ERROR))).size:
        raise InputError(
            f"At n = {n}, rounding hides the coefficients of {kernel!r} from degree {lost[0]} on. "
            + (f"Ask for a count of at most {lost[0]}, or a smaller n." if lost[0] else "Lower n.")
        )
    return coefficients


def integrated_coefficients(kernel: SphereKernel, n: int, count: int) -> tuple[Array, Array]:
    """Return the b_l from the kernel's profile alone, and a bound on each one's rounding error."""
    panels = 8 + int(count / 2 + math.sqrt(n) + math.sqrt(abs(kernel.concentration(n))))
    if panels > _MOST_PANELS:
        raise InputError(f"{kernel!r} is too narrow to integrate. Use a concentration below 1e9.")
    nodes, weights = leggauss(24)
    v = ((np.arange(panels)[:, None] + (nodes + 1) / 2) / panels).ravel()
    # θ = πv(2 − v) smooths the parametrix's half-integer powers of π − θ.
    angle = np.pi * v * (2 - v)
    measure = np.tile(weights, panels) * (1 - v) * np.sin(angle) ** (n - 2)
    try:
        weighted = kernel.profile(angle, n) * measure / measure.sum()
    except InputError as error:
        raise InputError(f"{kernel!r} overflows near θ = π at n = {n}. Lower n.") from error
    terms = (weighted * P for P in islice(harmonics.polynomials(np.cos(angle), n), count))
    means, sizes = np.array([(term.sum(), np.abs(term).sum()) for term in terms]).T
    with np.errstate(over="ignore", invalid="ignore"):
        multiplicities = np.exp(harmonics.log_multiplicities(n, count))
        rounding = 4e-15 * (4 + np.arange(count) + math.sqrt(n))
        return multiplicities * means, multiplicities * (sizes + 1e-290) * rounding
