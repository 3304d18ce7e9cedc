"""Piecewise polynomials, fitted once per kernel and evaluated in one compiled pass."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from numpy.polynomial import chebyshev, legendre

from spherekernels.base.arrays import Array
from spherekernels.base.jit import compiled

_INTEGRAL_DEGREE = 24
_INTEGRAL_TOLERANCE = 4e-15
_MOST_PIECES = 2000
_UNIFORM_PIECES = 1024
_UNIFORM_DEGREE = 5  # _evaluate_uniform is written out for this degree


def _nodes(degree: int) -> Array:
    """Chebyshev points on [0, 1]. They include both ends, so a thin layer there is noticed."""
    return (chebyshev.chebpts2(degree + 1) + 1) / 2


@cache
def _integral_operators() -> tuple[Array, Array]:
    """Matrices from f at the nodes to the Chebyshev coefficients of f, and of its running mean."""
    nodes = _nodes(_INTEGRAL_DEGREE)
    interpolate = np.linalg.inv(chebyshev.chebvander(2 * nodes - 1, _INTEGRAL_DEGREE))
    points, weights = legendre.leggauss(_INTEGRAL_DEGREE)
    basis = chebyshev.chebvander(np.outer(nodes, points + 1) - 1, _INTEGRAL_DEGREE)
    means = np.einsum("g,ngk->nk", weights / 2, basis)
    return interpolate, interpolate @ means @ interpolate


@dataclass(frozen=True)
class IntegralTable:
    """F(x) = ∫₀ˣ f, for f ≥ 0, to a small *relative* error, on pieces that adapt to f.

    On the piece that starts at a, F(x) = F(a) + (x − a) · (the mean of f over [a, x]).
    """

    edges: Array
    starts: Array
    coefficients: Array

    @classmethod
    def fit(cls, f: Callable[[Array], Array], end: float) -> Self:
        interpolate, running_mean = _integral_operators()
        nodes = _nodes(_INTEGRAL_DEGREE)
        edges, starts, coefficients = [0.0], [0.0], []
        pending = [end]
        while pending:
            width = pending[-1] - edges[-1]
            values = f(np.minimum(edges[-1] + width * nodes, end))
            level = float(values.mean())  # fitting the rest keeps rounding away from the bulk
            error = np.abs(interpolate[-3:] @ (values - level)).max() * width
            if error <= _INTEGRAL_TOLERANCE * (starts[-1] + level * width) + 1e-300:
                coefficients.append(running_mean @ (values - level))
                coefficients[-1][0] += level
                starts.append(starts[-1] + width * coefficients[-1].sum())
                edges.append(pending.pop())
            elif len(edges) + len(pending) < _MOST_PIECES:
                pending.append(edges[-1] + width / 2)
            else:
                raise ArithmeticError("The kernel's table did not reach its tolerance.")
        return cls(np.array(edges), np.array(starts), np.array(coefficients))

    def __call__(self, x: Array) -> Array:
        flat = np.array(x, dtype=np.float64, order="C").reshape(-1)
        _evaluate_integral(flat, self.edges, self.starts, self.coefficients)
        return flat.reshape(np.shape(x))


@compiled
def _evaluate_integral(values: Array, edges: Array, starts: Array, coefficients: Array) -> None:
    for index, x in enumerate(values):
        piece = min(np.searchsorted(edges, x, side="right"), len(coefficients)) - 1
        offset = x - edges[piece]
        z = 2 * offset / (edges[piece + 1] - edges[piece]) - 1
        later = current = 0.0
        for degree in range(coefficients.shape[1] - 1, 0, -1):  # Clenshaw's recurrence
            later, current = current, coefficients[piece, degree] - later + 2 * z * current
        values[index] = starts[piece] + offset * (coefficients[piece, 0] - later + z * current)


@dataclass(frozen=True)
class UniformTable:
    """f on [0, end] to a small *absolute* error, and 0 beyond. Equal pieces need no search."""

    pieces_per_unit: float
    coefficients: Array

    @classmethod
    def fit(cls, f: Callable[[Array], Array], end: float) -> Self:
        nodes = _nodes(_UNIFORM_DEGREE)
        values = f((np.arange(_UNIFORM_PIECES)[:, None] + nodes) * (end / _UNIFORM_PIECES))
        rises = values[:, 1:] - values[:, :1]
        coefficients = np.zeros((_UNIFORM_PIECES + 1, _UNIFORM_DEGREE + 1))
        # The constant term is f at the piece's start, so that f(0) comes back exactly.
        coefficients[:-1, 0] = values[:, 0]
        powers = np.vander(nodes[1:], _UNIFORM_DEGREE + 1, increasing=True)[:, 1:]
        coefficients[:-1, 1:] = np.linalg.solve(powers, rises.T).T
        return cls(_UNIFORM_PIECES / end, coefficients)

    def __call__(self, x: Array) -> Array:
        """f(x) for x ≥ 0, in place where x is contiguous."""
        x = np.ascontiguousarray(x, dtype=np.float64)
        _evaluate_uniform(x.reshape(-1), self.pieces_per_unit, self.coefficients)
        return x


@compiled
def _evaluate_uniform(values: Array, pieces_per_unit: float, c: Array) -> None:
    # Rounding can put the end itself just past the last piece, where it would read as 0.
    last = len(c) - 1.0
    for index in range(len(values)):
        position = values[index] * pieces_per_unit
        position = last if position > last + 1e-6 else min(position, last - 1e-13)
        p = np.uint32(position)
        z = position - p
        high = c[p, 3] + z * (c[p, 4] + z * c[p, 5])
        values[index] = c[p, 0] + z * (c[p, 1] + z * (c[p, 2] + z * high))
