"""A table of a function of H = 1 − cos θ that may have a kink at H = 0.

Such a function is smooth on each octave [2^k, 2^(k+1)], so its values at one fixed grid determine
it, whatever its width. For speed each octave is then cut into pieces of low degree, and the bits
of H say which piece holds it: no logarithm, root or search is needed.
"""

from dataclasses import dataclass
from functools import cache
from typing import Self

import numpy as np
from numpy.polynomial import chebyshev

from spherekernels.base.arrays import Array
from spherekernels.base.jit import compiled

_LOWEST = -128  # H = 2^−128 is the angle 8e-20
_DEGREE = 20
_PIECES = 16  # per octave: the first four bits of the mantissa
_PIECE_DEGREE = 7  # _evaluate is written out for this degree
_OTHER_BITS = 48

_NODES = chebyshev.chebpts1(_DEGREE + 1)
GRID = np.outer(2.0 ** np.arange(_LOWEST, 1), (_NODES + 3) / 2).ravel()


@cache
def _operators() -> tuple[Array, Array]:
    """Return the matrices from an octave's values to its pieces', and from those to powers."""
    nodes = chebyshev.chebpts1(_PIECE_DEGREE + 1) / 2
    places = (np.arange(_PIECES)[:, None] + 0.5 + nodes).ravel() * 2 / _PIECES - 1
    to_series = np.linalg.inv(chebyshev.chebvander(_NODES, _DEGREE))
    refine = chebyshev.chebvander(places, _DEGREE) @ to_series
    return refine.T, np.linalg.inv(np.vander(nodes, increasing=True)).T


@dataclass(frozen=True)
class OctaveTable:
    """f on [0, 2], for f(0) = 0, to about 1e-14 of its size in each octave."""

    coefficients: Array  # (pieces, 8), of the powers of the distance from a piece's middle

    @classmethod
    def fit(cls, values: Array) -> Self:
        """Return the table of the function that has these values on `GRID`."""
        refine, to_powers = _operators()
        octaves = values.reshape(-1, _DEGREE + 1)
        # Fitting only the changes keeps a constant exact, and the powers free of its rounding.
        pieces = (octaves[:, :1] + (octaves - octaves[:, :1]) @ refine).reshape(-1, len(to_powers))
        coefficients = (pieces - pieces[:, :1]) @ to_powers
        coefficients[:, 0] += pieces[:, 0]
        return cls(coefficients)

    def __call__(self, H: Array) -> Array:
        """Return f(H) for H ≥ 0, in place where H is contiguous."""
        return self._apply(H, False)

    def complement(self, H: Array) -> Array:
        """Return 1 − f(H), or 0 where rounding makes that negative, in the same one pass."""
        return self._apply(H, True)

    def _apply(self, H: Array, complement: bool) -> Array:
        H = np.asarray(H, dtype=np.float64, order="C")
        flat = H.reshape(-1)
        _evaluate(flat, flat.view(np.int64), self.coefficients, complement)
        return H


@compiled
def _evaluate(values: Array, bits: Array, c: Array, complement: bool) -> None:
    first = (1023 + _LOWEST) << 52
    last = (len(c) << _OTHER_BITS) - 1  # rounding can put H just past 2
    for index in range(len(values)):
        position = min(bits[index] - first, last)
        if values[index] < 2.0**_LOWEST:
            values[index] = 1.0 if complement else 0.0
            continue
        p = np.uint32(position >> _OTHER_BITS)
        z = (position & ((1 << _OTHER_BITS) - 1)) * 2.0**-_OTHER_BITS - 0.5
        square = z * z
        low = c[p, 0] + z * c[p, 1] + square * (c[p, 2] + z * c[p, 3])
        high = c[p, 4] + z * c[p, 5] + square * (c[p, 6] + z * c[p, 7])
        f = low + square * square * high
        values[index] = max(1 - f, 0.0) if complement else f
