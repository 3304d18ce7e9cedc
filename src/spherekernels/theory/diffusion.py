"""Claims that the heat kernel's density G is a diffusion.

It obeys the heat equation, ends uniform, and is where random walks go. Integrals over the sphere
are taken in logarithms, since its area A underflows.
"""

import math
from functools import cache

import numpy as np
from scipy.integrate import cumulative_trapezoid
from scipy.special import logsumexp, roots_legendre
from scipy.stats import ks_1samp

from spherekernels.base.arrays import Array
from spherekernels.kernels.harmonics import log_area
from spherekernels.kernels.heat import Heat
from spherekernels.theory.evidence import Evidence, claim, decay_slope

# Five-point central differences.
_OFFSETS = np.arange(-2.0, 3.0)
_FIRST = np.array([1, -8, 0, 8, -1]) / 12
_SECOND = np.array([-1, 16, -30, 16, -1]) / 12

_WALKERS, _STEPS = 20_000, 120
_FALSE_ALARM = 1e-7  # the chance that sampling alone fails one comparison
_STEP_BIAS = 0.01  # allowance for finite steps; it is of the order √n·((n−1)t)² / steps


@claim
def heat_equation(found: Evidence, heat: type[Heat]) -> None:
    """G integrates to 1, solves the heat equation and obeys the semigroup law."""
    for n in (2, 3, 10, 64, 768):
        for t in np.array([0.1, 0.5, 2.0]) * math.log(n) / n:
            labels = {"kernel": "heat", "n": n, "t": t}
            found.add("mass_error", t, abs(log_mass(heat(t), n)), **labels)
            found.add("equation_error", t, _equation_error(heat, n, t), **labels)
            if n > 2:
                found.add("semigroup_error", t, _semigroup_error(heat, n, t), **labels)
    found.at_most("|log ∫G|", found.values("mass_error"), 1e-9)
    found.at_most("relative residual of ∂G/∂t = ΔG", found.values("equation_error"), 1e-6)
    found.at_most("error of log (G_s ∗ G_t)", found.values("semigroup_error"), 1e-9)


def _equation_error(heat: type[Heat], n: int, t: float) -> float:
    """Return the largest relative residual of ∂L/∂t = L″ + L′² + (n−2) cot θ·L′, for L = log G."""
    # The step grows with n, as the rounding of L does; a short one would magnify that.
    angle, step, tick = np.linspace(0.1, 3.0, 30), 2e-3 * n**0.25, 2e-3 * t
    in_space = heat(t).log_density(angle + step * _OFFSETS[:, None], n)
    in_time = np.array([heat(t + tick * offset).log_density(angle, n) for offset in _OFFSETS])
    slope, bend = _FIRST @ in_space / step, _SECOND @ in_space / step**2
    terms = np.array([-_FIRST @ in_time / tick, bend, slope**2, (n - 2) * slope / np.tan(angle)])
    return float(np.max(np.abs(terms.sum(axis=0)) / np.abs(terms).sum(axis=0)))


def _semigroup_error(heat: type[Heat], n: int, t: float) -> float:
    first, second, angles = heat(0.4 * t), heat(0.6 * t), (0.0, 1.0, 2.5)
    joined = [log_convolution(first, second, angle, n) for angle in angles]
    return float(np.abs(joined - heat(t).log_density(angles, n)).max())


@claim
def uniform_limit(found: Evidence, heat: type[Heat]) -> None:
    """G tends to the uniform density 1/A as t grows, at the rate exp(−(n−1)t)."""
    angle, rates, amplitudes, remainders = np.linspace(0, math.pi, 65), [], [], []
    lateness = np.array([-0.5, 0, 1, 2, 4, 6, 8, 10, 12, 14, 30])  # (n−1)t − ln n
    fitted = (lateness >= 8) & (lateness <= 14)
    for n in (2, 3, 10, 64, 768):
        times = (lateness + math.log(n)) / (n - 1)
        logs = np.array([heat(t).log_density(angle, n) for t in times]) + log_area(n)
        distance = np.abs(np.expm1(np.minimum(logs, 700))).max(axis=1)
        for t, value in zip(times[:-1], distance[:-1], strict=True):
            found.add("distance", (n - 1) * t, value, kernel="heat", n=n, t=t)
            found.add("leading_term", (n - 1) * t, n * math.exp(-(n - 1) * t), n=n, t=t)
        rates.append(-decay_slope(times[fitted], distance[fitted]) / (n - 1))
        amplitudes.append(distance[-2] * math.exp(lateness[-2]))
        remainders.append(distance[-1])
    found.at_most("max |A·G − 1| at (n−1)t = 30 + ln n", remainders, 1e-10)
    found.near("the rate over n − 1", rates, 1, 1e-3)
    found.near("the distance over n·exp(−(n−1)t)", amplitudes, 1, 1e-3)


def walk(cosine: Array, n: int, duration: float, steps: int, rng: np.random.Generator) -> Array:
    """Return cos θ of each walker after a geodesic random walk on Sⁿ⁻¹, n ≥ 3.

    Each step follows a great circle along a tangent vector drawn from N(0, 2·dt·I). By symmetry
    only its part toward the pole (a normal) and the rest's squared length (a χ²) move θ.
    """
    scale = math.sqrt(2 * duration / steps)
    for _ in range(steps):
        toward = rng.standard_normal(len(cosine))
        length = np.sqrt(toward**2 + rng.chisquare(n - 2, len(cosine)))
        arc, sine = scale * length, np.sqrt(1 - cosine**2)
        cosine = np.clip(cosine * np.cos(arc) + sine * np.sin(arc) * toward / length, -1, 1)
    return cosine


@claim
def brownian_motion(found: Evidence, heat: type[Heat], seed: int) -> None:
    """G is the density of Brownian motion on the sphere.

    Compare G with random walks, within the Dvoretzky–Kiefer–Wolfowitz bound and a step bias.
    """
    tolerance = math.sqrt(math.log(2 / _FALSE_ALARM) / (2 * _WALKERS)) + _STEP_BIAS
    rng = np.random.default_rng(seed)
    for n in (3, 30, 768):
        cosine, now, distances = np.ones(_WALKERS), 0.0, []
        for t in np.array([0.1, 0.4, 1.2]) / (n - 1):
            cosine, now = walk(cosine, n, t - now, _STEPS, rng), t
            distances.append(_compare_walkers(found, np.arccos(cosine), heat, n, t))
        found.at_most(f"Kolmogorov–Smirnov distance at n = {n}", distances, tolerance)


def _compare_walkers(found: Evidence, walked: Array, heat: type[Heat], n: int, t: float) -> float:
    grid = np.linspace(0, math.pi, 20_001)[1:-1]
    density = np.exp(np.minimum(heat(t).log_density(grid, n) + log_ring(grid, n), 700))
    cumulative = cumulative_trapezoid(density, grid, initial=0)
    heights, edges = np.histogram(walked, bins=30, density=True)
    shown = np.linspace(edges[0], edges[-1], 50)
    found.add("walks", (edges[:-1] + edges[1:]) / 2, heights, n=n, t=t)
    found.add("formula", shown, np.interp(shown, grid, density), kernel="heat", n=n, t=t)
    return float(ks_1samp(walked, lambda x: np.interp(x, grid, cumulative), method="asymp")[0])


def log_ring(angle: Array, n: int) -> Array:
    """Return the log size of the ring on Sⁿ⁻¹ at this angle from a pole, for 0 < θ < π."""
    return log_area(n - 1) + (n - 2) * np.log(np.sin(angle))


def log_mass(density: Heat, n: int) -> float:
    """Return log ∫ G over the sphere. The mass must spread over about 0.005 radians or more."""
    angle, log_weight = _gauss_rule(1024)
    return float(logsumexp(density.log_density(angle, n) + log_ring(angle, n) + log_weight))


def log_convolution(first: Heat, second: Heat, angle: float, n: int) -> float:
    """Return log ∫ G₁(x, z) G₂(z, y) dz for x and y at this angle, n ≥ 3.

    z lies at the angle φ from x, in a direction at the angle ψ from that of y.
    """
    nodes, log_weight = _gauss_rule(320)
    polar, turn = nodes[:, None], nodes[None, :]
    w = math.cos(angle) * np.cos(polar) + math.sin(angle) * np.sin(polar) * np.cos(turn)
    terms = second.log_density(np.arccos(np.clip(w, -1, 1)), n)
    terms += first.log_density(polar, n) + (n - 2) * np.log(np.sin(polar)) + log_weight[:, None]
    return float(logsumexp(terms + log_ring(turn, n - 1) + log_weight))


@cache
def _gauss_rule(count: int) -> tuple[Array, Array]:
    """Return Gauss–Legendre nodes in (0, π), and the logarithms of their weights."""
    nodes, weights = roots_legendre(count)
    return (nodes + 1) * math.pi / 2, np.log(weights * math.pi / 2)
