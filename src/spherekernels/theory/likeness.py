"""How alike the kernels are: vMF and the Gaussian RBF, heat and vMF, and all side by side."""

import math
from itertools import product

import numpy as np
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import rbf_kernel

from spherekernels.base.arrays import Array
from spherekernels.kernels.base import KernelWithWidth, SphereKernel
from spherekernels.kernels.closed_forms import Cosine, GeodesicGaussian, VonMisesFisher
from spherekernels.kernels.heat import Heat
from spherekernels.kernels.parametrix import Parametrix
from spherekernels.kernels.widths import largest_gap
from spherekernels.theory.evidence import Evidence, claim

# As c grows, heat − vMF → −exp(−u)·u²/6c with u = cθ²/2, which is largest at u = 2.
NARROW_GAP = 2 / (3 * math.e**2)


@claim
def vmf_is_rbf(found: Evidence, vmf: type[KernelWithWidth], seed: int) -> None:
    """The von Mises-Fisher kernel is the Gaussian RBF on the chord, with γ = κ/2.

    Compare the Gram matrices of `vmf(κ)` with scikit-learn's RBF.
    """
    rng = np.random.default_rng(seed)
    for n in (2, 3, 10, 64, 768):
        X = _points_at_all_angles(n, rng)
        for kappa in (0.5, 4.0, 32.0):
            K, reference = vmf(kappa)(X), rbf_kernel(X, gamma=kappa / 2)
            labels = {"n": n, "concentration": kappa}
            found.add("difference", n, np.abs(K - reference).max(), kernel="vmf", **labels)
            if n == 64:
                chord = cdist(X[:1], X)[0]
                found.add("entry", chord, reference[0], kernel="rbf", **labels)
                found.add("entry", chord[::4], K[0, ::4], kernel="vmf", **labels)
    found.at_most("largest difference from rbf_kernel", found.values("difference"), 1e-12)


def _points_at_all_angles(n: int, rng: np.random.Generator) -> Array:
    """Return unit rows at chords 0 to 2 from the first. Random ones are nearly orthogonal."""
    pole, *others = rng.standard_normal((82, n))
    pole /= np.linalg.norm(pole)
    across = others - np.outer(others @ pole, pole)
    angle = 2 * np.arcsin(np.linspace(0, 1, len(across)))[:, None]
    X = np.cos(angle) * pole + np.sin(angle) * across / np.linalg.norm(across, axis=1)[:, None]
    return X / np.linalg.norm(X, axis=1, keepdims=True)


@claim
def heat_near_vmf(found: Evidence, heat: type[KernelWithWidth], vmf: type[KernelWithWidth]) -> None:
    """At equal concentration c, the heat and vMF kernels differ much only where c is near 1 and the
    dimension is low: the gap falls with n, and like 0.09/c for narrow kernels.
    """
    dimensions, c = np.array([3, 10, 30, 100, 768, 10_000]), 2.0 ** np.arange(-4, 11)
    for n, each in product(dimensions.tolist(), c):
        gap = largest_gap(heat.from_concentration(each, n), vmf.from_concentration(each, n), n)
        found.add("gap", each, gap, kernel="heat", n=n, concentration=each)
    gaps = np.reshape(found.values("gap"), (len(dimensions), len(c)))
    found.add("narrow_limit", c[c >= 1], NARROW_GAP / c[c >= 1])
    at_one = gaps[:, c == 1].ravel()
    found.at_least("gap at n = 3, c = 1", at_one[0], 0.01)
    found.at_most("its ratio from one n to the next", at_one[1:] / at_one[:-1], 1)
    found.at_most("largest gap for n ≥ 768", gaps[dimensions >= 768], 0.01)
    found.at_most("largest c·gap for c ≥ 16", (c * gaps)[:, c >= 16], 0.1)
    narrowest = c[-1] * gaps[dimensions <= 30, -1]
    found.near("c·gap at c = 1024, n ≤ 30", narrowest, round(NARROW_GAP, 4), 0.002)


def profiles() -> Evidence:
    """Record each kernel against θ, at one concentration and at one t, where vMF has κ = 1/2t."""
    found = Evidence("profiles")
    angle, c = math.pi * np.linspace(0, 1, 60) ** 1.5, 1.0
    for n in (3, 768):
        t = math.log(n) / n
        equal_c: dict[str, SphereKernel] = {
            "cosine": Cosine(),
            "vmf": VonMisesFisher.from_concentration(c, n),
            "geodesic": GeodesicGaussian.from_concentration(c, n),
            "parametrix": Parametrix.from_concentration(c, n),
            "heat": Heat.from_concentration(c, n),
        }
        equal_t: dict[str, SphereKernel] = {
            "vmf": VonMisesFisher(1 / (2 * t)),
            "geodesic": GeodesicGaussian(1 / (4 * t)),
            "parametrix": Parametrix(t),
            "heat": Heat(t),
        }
        for quantity, kernels, time in (("equal_c", equal_c, math.nan), ("equal_t", equal_t, t)):
            for name, kernel in kernels.items():
                labels = {"kernel": name, "n": n, "concentration": kernel.concentration(n)}
                found.add(quantity, angle, kernel.profile(angle, n), t=time, **labels)
    return found
