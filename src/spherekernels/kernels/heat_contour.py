"""Narrow heat kernels for n > 2, from a contour integral in which nothing cancels.

With α = n/2 − 1 and D(u) = 2(cos √u − cos θ),

    G = exp(α²t) / (A √(4πt) 4tα) · ∫ exp(−u/4t) D(u)^(−α) (1 − 2icv) dv,   u = u₀ + iv + cv²,

along the parabola through the saddle point u₀ < θ². The trapezoid rule needs at most a few
hundred nodes, however small t is. Differentiating under the integral gives
d log G / d cos θ = 2α · mean(1/D), in which the large factors have dropped out.

Points are held as their depth θ² − u below the branch point: at small t, u itself would have no
digits left for it. s is √u.
"""

import cmath
import math

import numpy as np

from spherekernels.base.arrays import Array
from spherekernels.base.jit import compiled
from spherekernels.kernels.harmonics import log_area

_PI_REMAINDER = 1.2246467991473532e-16  # π − math.pi
_MOST_NODES = 2000


def decay(angle: Array, n: int, t: float) -> Array:
    """−d log K / d(θ²)."""
    flat = np.ascontiguousarray(angle, dtype=np.float64).ravel()
    return _decays(flat, n / 2 - 1, t).reshape(angle.shape)


def log_peak(n: int, t: float) -> float:
    """log G(0; t)."""
    alpha = n / 2 - 1
    depth, D, integral, _ = _integrate(0.0, alpha, t)
    return math.fsum(
        [
            alpha**2 * t,
            depth / (4 * t),
            -alpha * math.log(D),
            -log_area(n),
            math.log(integral / (math.sqrt(4 * math.pi * t) * 4 * t * alpha)),
        ]
    )


@compiled
def _decays(angles: Array, alpha: float, t: float) -> Array:
    result = np.empty_like(angles)
    for index, theta in enumerate(angles):
        _, D, _, mean_ratio = _integrate(theta, alpha, t)
        result[index] = alpha * mean_ratio / D * (math.sin(theta) / theta if theta else 1.0)
    return result


@compiled
def _sine(x: complex, theta: float, shortfall: complex) -> complex:
    """sin x, where x = θ − shortfall. Near π only the shortfall has the digits."""
    if x.real > math.pi / 2:
        return cmath.sin((math.pi - theta) + _PI_REMAINDER + shortfall)
    return cmath.sin(x)


@compiled
def _root(theta: float, depth: complex) -> tuple[complex, complex]:
    """s, with Im s ≥ 0, and θ − s."""
    s = cmath.sqrt(complex(theta * theta - depth.real, abs(depth.imag)))
    return s, depth / (theta + s)


@compiled
def _denominator(theta: float, s: complex, shortfall: complex) -> float:
    """D at a real u."""
    return (4 * _sine((theta + s) / 2, theta, shortfall / 2) * cmath.sin(shortfall / 2)).real


@compiled
def _saddle_depth(theta: float, alpha: float, t: float) -> float:
    """The root of α · (sin s / s) / D = 1/4t, by bisection of the depth's logarithm."""
    low = 4 * t * alpha
    high = 2 * (3 * low + low * low)
    for _ in range(30):
        depth = math.sqrt(low * high)
        s, shortfall = _root(theta, complex(depth))
        sinc = (_sine(s, theta, shortfall) / s).real if s != 0 else 1.0
        if 4 * t * alpha * sinc > _denominator(theta, s, shortfall):
            low = depth
        else:
            high = depth
    return low


@compiled
def _step_and_curvature(theta: float, alpha: float, depth: float) -> tuple[float, float]:
    squares = cubes = 0.0
    for k in range(-40, 41):
        closeness = 1 / (depth + 4 * math.pi * k * (theta + math.pi * k))
        squares += closeness**2
        cubes += closeness**3
    return min(0.3 / math.sqrt(alpha * squares), 0.12 * depth), cubes / (3 * squares)


@compiled
def _integrate(theta: float, alpha: float, t: float) -> tuple[float, float, float, float]:
    """The saddle's depth, D₀ there, the integral over its value there, and the mean of D₀/D."""
    depth = _saddle_depth(theta, alpha, t)
    step, curvature = _step_and_curvature(theta, alpha, depth)
    s0, shortfall0 = _root(theta, complex(depth))
    D0 = _denominator(theta, s0, shortfall0)
    total, excess, phase = 0.5, 0.0, 0.0
    for node in range(1, _MOST_NODES):
        v = node * step
        shift = complex(curvature * v * v, v)
        s, shortfall = _root(theta, depth - shift)
        # D/D₀ − 1 as a product: α would magnify the rounding of a difference of logarithms.
        sine = _sine((s + s0) / 2, theta, (shortfall + shortfall0) / 2)
        change = -4 * sine * cmath.sin(shift / (s + s0) / 2) / D0
        log_size = math.log1p(change.real * (2 + change.real) + change.imag**2) / 2
        turn = math.atan2(change.imag, 1 + change.real)
        phase = turn + 2 * math.pi * round((phase - turn) / (2 * math.pi))
        term = cmath.exp(-shift / (4 * t) - alpha * complex(log_size, phase))
        term *= complex(1, -2 * curvature * v)
        total += term.real
        excess -= (term * change / (1 + change)).real
        if abs(term) < 1e-18:
            return depth, D0, 2 * step * total, 1 + excess / total
    raise ArithmeticError("The heat kernel's contour integral did not converge.")
