"""A kernel's width as a hyperparameter, which scikit-learn's Gaussian processes then learn."""

import math
from typing import Literal, TypeAlias

import numpy as np
from sklearn.gaussian_process.kernels import Hyperparameter

from spherekernels.base.errors import InputError, check_positive

Bounds: TypeAlias = tuple[float, float] | Literal["fixed"]


def width_hyperparameter(name: str, width: float | None, bounds: Bounds) -> Hyperparameter:
    """Return scikit-learn's description of a width, after checking its bounds and its start."""
    if isinstance(bounds, str) and bounds == "fixed":
        return Hyperparameter(name, "numeric", "fixed")
    try:
        low, high = np.asarray(bounds, dtype=np.float64).ravel().tolist()
    except (TypeError, ValueError):
        low = high = math.nan
    if not 0 < low <= high < math.inf:
        raise InputError(
            f'{name}_bounds must be "fixed", or (low, high) with 0 < low ≤ high, but is {bounds!r}.'
        )
    if width is None:
        raise InputError(
            f"To learn {name} within {name}_bounds, a Gaussian process needs a value to start "
            f"from, but {name} is None. Give one, such as {name}={math.sqrt(low * high):.2g}."
        )
    check_positive(name, width)
    return Hyperparameter(name, "numeric", (low, high))
