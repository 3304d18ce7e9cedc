"""Narrow heat kernels on the circle: G = (4πt)^(−1/2) Σ_k exp(−(θ + 2πk)² / 4t), for t < 1."""

import math

import numpy as np

from spherekernels.base.arrays import Array

_SHIFTS = 2 * np.pi * np.arange(1, 5)


def decay(angle: Array, n: int, t: float) -> Array:
    """−d log K / d(θ²). Images k and −k are taken together, so that θ = 0 is no 0/0."""
    theta = angle[..., None]
    nearer = np.exp(-_SHIFTS * (_SHIFTS - 2 * theta) / (4 * t))
    exponent = np.maximum(_SHIFTS * theta / t, 1e-300)
    total = 1 + (nearer * (1 + np.exp(-exponent))).sum(axis=-1)
    pull = (nearer * _SHIFTS**2 / t * np.expm1(-exponent) / exponent).sum(axis=-1)
    return (1 + pull / total) / (4 * t)


def log_peak(n: int, t: float) -> float:
    """log G(0; t)."""
    return math.log1p(2 * np.exp(-(_SHIFTS**2) / (4 * t)).sum()) - math.log(4 * math.pi * t) / 2
