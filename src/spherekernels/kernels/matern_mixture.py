"""The Matérn kernel as a weighted mean of heat kernels.

With d = n − 1, a = 2ν/ℓ² and t = eˢ,

    K(θ) ∝ ∫ t^(ν + d/2) · exp(−at) · G(0; t) · K_heat(θ; t) ds.

The trapezoid rule takes s at the multiples of a power of two, so all ν and ℓ share the heat
kernels of one dimension. The weights are positive, so the sum is positive definite too. What is
tabulated is the drop 1 − K, which keeps its digits however wide the kernel is.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from spherekernels.base.arrays import Array
from spherekernels.kernels import heat_tables
from spherekernels.kernels.octaves import GRID, OctaveTable
from spherekernels.kernels.pairwise import angles

_FLAT = 1e-6  # below this d·t, the first corrections to the Euclidean kernel leave under 1e-13
_UNIFORM = 600.0  # beyond this d·t the heat kernel is 1, and its drop would underflow
_LONGEST_STEP = 1 / 8
_SHARPEST_BEND = 0.15  # of the log weights, from node to node: the rule is then right to 1e-11
# How far the log weights are followed down. Long times carry the kernel's tail, which has to be
# right relative to its own size.
_SHORT_DEPTH, _LONG_DEPTH = 37.0, 60.0
_LINEAR_DEPTH = 500.0  # a drop below exp(−500) is proportional to 1 − cos θ

_GRID_ANGLES = angles(GRID)


@dataclass(frozen=True)
class Mixture:
    """The heat kernels that make up one Matérn kernel in Rⁿ. The weights sum to 1."""

    n: int
    rate: float  # a
    log_times: Array
    weights: Array
    log_mass: float  # of the integral at θ = 0, with G(0; t) times (4π)^(d/2)

    @cached_property
    def drop(self) -> OctaveTable:
        """1 − K as a function of H = 1 − cos θ."""
        return self._table(self.weights)

    @cached_property
    def gradient(self) -> OctaveTable:
        """∂K/∂log ℓ as a function of H. Only the weights depend on ℓ."""
        times = np.exp(self.log_times)
        return self._table(2 * self.rate * (self.weights @ times - times) * self.weights)

    def tail(self, angle: Array) -> Array:
        """Return K by the sum itself, which is slower than the table but keeps small values."""
        total = np.zeros_like(angle)
        for s, weight in zip(self.log_times.tolist(), self.weights, strict=True):
            total += weight * np.exp(_log_heat(self.n, s)(angle))
        return total

    def _table(self, weights: Array) -> OctaveTable:
        total = np.zeros_like(GRID)
        for s, weight in zip(self.log_times.tolist(), weights.tolist(), strict=True):
            total += weight * _heat_drop(self.n, s)
        return OctaveTable.fit(total)


@lru_cache(maxsize=64)
def mixture(n: int, nu: float, length_scale: float) -> Mixture:
    """Return the nodes and weights for this kernel."""
    rate, power = 2 * nu / length_scale**2, nu + (n - 1) / 2

    def log_weight(s: float) -> float:
        return nu * s - rate * math.exp(s) + _log_excess(n, s)

    peak, step = _peak_and_step(log_weight, math.log(power / rate))
    top = log_weight(peak)
    # A wide kernel's drop is about n·(1 + d/a)^(−ν−d/2), and comes from weights as small as that.
    smallness = power * math.log1p((n - 1) / rate) - math.log(n)
    further = smallness if 0 < smallness < _LINEAR_DEPTH else 0.0
    found = {peak: top}
    for stride, depth in ((-step, _SHORT_DEPTH + further), (step, _LONG_DEPTH)):
        s = peak + stride
        while (value := log_weight(s)) > top - depth:
            found[s] = value
            s += stride
    log_times, log_weights = np.array(sorted(found.items())).T
    weights = np.exp(log_weights - top)
    total = math.fsum(weights)
    return Mixture(n, rate, log_times, weights / total, top + math.log(step * total))


def _peak_and_step(log_weight: Callable[[float], float], start: float) -> tuple[float, float]:
    """Return the heaviest node, and a step that resolves the one peak of the weights."""
    step = _LONGEST_STEP
    s = round(start / step) * step
    while True:
        below, here, above = (log_weight(s + side * step) for side in (-1, 0, 1))
        if max(below, above) > here:
            s += step if above > below else -step
        elif 2 * here - below - above > _SHARPEST_BEND:
            step /= 2
        else:
            return s, step


@lru_cache(maxsize=1 << 16)
def _log_excess(n: int, s: float) -> float:
    """Return log[(4πt)^(d/2) · G(0; t)]: how far the peak is above the Euclidean one."""
    d, t = n - 1, math.exp(s)
    if d * t < _FLAT:
        return d * (d - 1) * t * (1 / 6 - (d - 3) * t / 180)
    return d / 2 * (math.log(4 * math.pi) + s) + heat_tables.log_peak(n, min(t, _UNIFORM / d))


@lru_cache(maxsize=4096)
def _log_heat(n: int, s: float) -> Callable[[Array], Array]:
    """Return log K of the heat kernel at t = eˢ, as a function of the angle."""
    d, t = n - 1, math.exp(s)
    if d * t < _FLAT:
        decay = 1 / (4 * t) - (d - 1) / 12 + (d - 1) * (d - 3) * t / 180
        return lambda angle: -decay * angle**2
    return heat_tables.near_log_profile(n, min(t, _UNIFORM / d))


@lru_cache(maxsize=4096)  # 22 kB each
def _heat_drop(n: int, s: float) -> Array:
    return -np.expm1(_log_heat(n, s)(_GRID_ANGLES))
