"""One scale of width for all kernels: step k means the concentration c = 2^k / median(H).

At equal t, or on unequal grids, a comparison of kernels would be a comparison of widths.
"""

import math

import numpy as np

from spherekernels.base.arrays import Array
from spherekernels.base.errors import InputError
from spherekernels.kernels.base import SphereKernel
from spherekernels.kernels.closed_forms import VonMisesFisher
from spherekernels.kernels.heat import Heat

_SAMPLE_ROWS = 2000
_ROUNDING = 1e-28  # H between unit rows that differ only in their last bits


def typical_distance(H: Array, on_sphere: bool = True, weights: Array | None = None) -> float:
    """Return the median of H over pairs of distinct rows, from at most 2,000 evenly spaced rows.

    With `weights`, a row counts as often as its weight says.
    """
    rows = np.linspace(0, len(H) - 1, min(len(H), _SAMPLE_ROWS)).astype(int)
    sample = H if len(rows) == len(H) else H[np.ix_(rows, rows)]
    distinct = np.triu(sample > (_ROUNDING if on_sphere else 0.0))
    if not distinct.any():
        what = "point in the same direction" if on_sphere else "are equal"
        raise InputError(f"All rows {what}, so no kernel can tell them apart. Check the columns.")
    if weights is None:
        return float(np.median(sample[distinct]))
    pairs = np.outer(weights[rows], weights[rows])[distinct]
    lower, upper = (
        sign * np.quantile(sign * sample[distinct], 0.5, method="inverted_cdf", weights=pairs)
        for sign in (1, -1)
    )
    return float(lower + upper) / 2


def concentration_at(step: float, typical: float) -> float:
    return 2.0**step / typical


def largest_gap(first: SphereKernel, second: SphereKernel, n: int) -> float:
    """Return max |K₁ − K₂| over θ, on a grid that is fine where a narrow kernel falls."""
    reach = min(math.pi, 10 / math.sqrt(max(1.0, first.concentration(n), second.concentration(n))))
    angle = np.concatenate([np.linspace(0, reach, 2000), np.linspace(reach, math.pi, 500)])
    return float(np.abs(first.profile(angle, n) - second.profile(angle, n)).max())


def heat_vmf_gap(concentration: float, n: int) -> float:
    """Return how far the heat kernel is from the vMF kernel of the same concentration."""
    return largest_gap(Heat.from_concentration(concentration, n), VonMisesFisher(concentration), n)
