"""Which kernels are inner products: the geodesic Gaussian is not, and the heat kernel is."""

import math
from collections.abc import Callable, Iterable
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import factorial, lpmv, softmax

from spherekernels.base.arrays import Array
from spherekernels.base.sampling import seed_for
from spherekernels.definiteness.certificate import geodesic_counterexample
from spherekernels.definiteness.schoenberg import integrated_coefficients
from spherekernels.definiteness.spectrum import check_definiteness
from spherekernels.kernels.base import KernelWithWidth, SphereKernel
from spherekernels.kernels.closed_forms import Cosine, VonMisesFisher
from spherekernels.kernels.harmonics import eigenvalues, log_multiplicities
from spherekernels.kernels.parametrix import Parametrix
from spherekernels.theory.evidence import Evidence, claim

_SEARCHED_WIDTHS = (0.1, 0.25, 0.5, 1.0, 2.0, 5.0, 20.0)
_SEARCHED_DIMENSIONS = (3, 5, 10, 64)
_CERTIFIED_WIDTHS = (*_SEARCHED_WIDTHS, 100.0)
_VISIBLE_UP_TO = 2.0  # past this κ, the violation nears the rounding of a float64 Gram matrix
_DEGREES, _POINTS = 16, 200


@claim
def geodesic_indefinite(found: Evidence, geodesic: type[KernelWithWidth], seed: int) -> None:
    """The geodesic Gaussian is not positive definite, so it has no reproducing kernel Hilbert
    space, although random points show that only where it is wide.

    Refute that `geodesic(κ)` is definite: on a circle, at random, and by Schoenberg's test.
    """
    _alternate_on_a_circle(found, geodesic)
    search = search_for_violations(geodesic, _SEARCHED_WIDTHS, _SEARCHED_DIMENSIONS, 2, seed)
    for n, part in search.groupby("n"):
        found.add("min_eigenvalue", part.width, part.min_eigenvalue, kernel="geodesic", n=n)
        found.add("refuted", part.width, part.refuted.astype(float), kernel="geodesic", n=n)
    wide, narrow = search[search.width == 0.1], search[search.width >= 5]
    found.at_least("share of dimensions refuted at random, κ = 0.1", wide.refuted.mean(), 0.75)
    found.at_most("share refuted at random, κ ≥ 5", narrow.refuted.mean(), 0)
    margin = _coefficients(found, "geodesic", geodesic(0.5), 3)[1]
    found.at_most("lowest Schoenberg coefficient, in rounding errors", margin.min(), -1)
    _coefficients(found, "parametrix", Parametrix(t=1.0), 3)


def search_for_violations(
    family: Callable[[float], SphereKernel],
    widths: Iterable[float],
    dimensions: Iterable[int],
    trials: int,
    seed: int,
) -> pd.DataFrame:
    """Return the worst eigenvalue of `trials` random samples, which all widths at one n share."""
    rows = []
    for n, width in product(dimensions, widths):
        samples = np.random.default_rng(seed_for(seed, n)).standard_normal((trials, _POINTS, n))
        checks = [check_definiteness(family(width)(sample)) for sample in samples]
        worst = min(checks, key=lambda check: check.min_eigenvalue / check.tolerance)
        rows.append((n, width, worst.min_eigenvalue, worst.indefinite))
    return pd.DataFrame(rows, columns=["n", "width", "min_eigenvalue", "refuted"])


def _alternate_on_a_circle(found: Evidence, geodesic: type[KernelWithWidth]) -> None:
    """Check that aᵀKa < 0 for alternating weights a, by the kernel and by ball arithmetic."""
    uncertified, mismatches = 0, []
    for kappa in _CERTIFIED_WIDTHS:
        example = geodesic_counterexample(kappa)
        labels = {"kernel": "geodesic", "n": 3}
        uncertified += not example.certified
        found.add("log10_violation", kappa, example.log10_violation, **labels)
        found.add("circle_points", kappa, example.m, **labels)
        if kappa <= _VISIBLE_UP_TO:
            weights = example.weights / np.linalg.norm(example.weights)
            squared_norm = weights @ geodesic(kappa)(example.points) @ weights
            found.add("squared_norm", kappa, squared_norm, **labels)
            mismatches.append(abs(squared_norm + 10.0**example.log10_violation))
    found.at_most("largest squared norm, κ ≤ 2", found.values("squared_norm"), -1e-12)
    found.at_most("its distance from ball arithmetic", mismatches, 1e-12)
    found.at_most("widths up to κ = 100 without a certificate", uncertified, 0)


@claim
def heat_is_mercer(found: Evidence, heat: type[KernelWithWidth], seed: int) -> None:
    """The heat kernel is a Mercer kernel: it is the inner product of spherical harmonics with
    positive weights.

    Check the Schoenberg coefficients, Gram eigenvalues and explicit features of `heat(t)`.
    """
    margins, mismatches = [], []
    for n in (3, 10):
        kernel = heat.from_concentration(2.0, n)
        coefficients, margin = _coefficients(found, "heat", kernel, n)
        _coefficients(found, "vmf", VonMisesFisher(2.0), n)
        _coefficients(found, "cosine", Cosine(), n)
        t = kernel.get_params()["t"]
        margins.append(margin.min())
        mismatches.append(np.abs(coefficients - _heat_weights(n, t)[:_DEGREES]).max())
    lowest = [_lowest_eigenvalues(heat, n, seed) for n in (3, 10, 64, 768)]
    found.at_least("lowest Schoenberg coefficient, in rounding errors", margins, -1)
    found.at_most("distance of the coefficients from N_l·exp(−l(l+n−2)t)", mismatches, 1e-8)
    found.at_least("lowest Gram eigenvalue, in rounding errors", lowest, -1)
    found.at_most("error of explicit features at n = 3", _feature_errors(found, heat, seed), 1e-12)


def _coefficients(found: Evidence, name: str, kernel: SphereKernel, n: int) -> tuple[Array, Array]:
    """Record and return the Schoenberg coefficients, also in units of their rounding errors."""
    values, errors = integrated_coefficients(kernel, n, _DEGREES)
    labels = {"kernel": name, "n": n, "concentration": kernel.concentration(n)}
    found.add("coefficient", np.arange(_DEGREES), values, **labels)
    found.add("rounding_error", np.arange(_DEGREES), errors, **labels)
    return values, values / errors


def _heat_weights(n: int, t: float) -> Array:
    return softmax(log_multiplicities(n, 200) - t * eigenvalues(n, 200))


def _lowest_eigenvalues(heat: type[KernelWithWidth], n: int, seed: int) -> list[float]:
    """Return the lowest eigenvalues, in rounding errors, on random points and a great circle."""
    turns = np.arange(64) * math.pi / 32
    circle = np.pad(np.column_stack([np.cos(turns), np.sin(turns)]), [(0, 0), (0, n - 2)])
    scattered = np.random.default_rng(seed).standard_normal((200, n))
    kernels = [heat.from_concentration(c, n) for c in (0.2, 2.0, 20.0)]
    spectra = [check_definiteness(kernel(X)) for kernel in kernels for X in (circle, scattered)]
    return [spectrum.min_eigenvalue / spectrum.tolerance for spectrum in spectra]


def _feature_errors(found: Evidence, heat: type[KernelWithWidth], seed: int) -> list[float]:
    """Record max |K − ΦΦᵀ| on S² as features Φ = √(4π b_l/N_l)·Y_lm join; return the last."""
    X = np.random.default_rng(seed).standard_normal((60, 3))
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    by_degree = [_unit_harmonics(X, degree) for degree in range(29)]
    last = []
    for t in (0.05, 0.2, 1.0):
        rest, weights = heat(t)(X), _heat_weights(3, t)
        for degree, harmonics in enumerate(by_degree):
            features = math.sqrt(weights[degree]) * harmonics
            rest -= features @ features.T
            found.add("feature_error", degree, np.abs(rest).max(), kernel="heat", n=3, t=t)
        last.append(float(np.abs(rest).max()))
    return last


def _unit_harmonics(X: Array, degree: int) -> Array:
    """Return the real Y_lm of one degree at unit rows of R³, each row scaled to length 1."""
    order = np.arange(degree + 1)
    scale = np.sqrt(np.where(order, 2, 1) * factorial(degree - order) / factorial(degree + order))
    height, turn = scale * lpmv(order, degree, X[:, 2:]), order * np.arctan2(X[:, 1:2], X[:, :1])
    return np.hstack([height * np.cos(turn), (height * np.sin(turn))[:, 1:]])
