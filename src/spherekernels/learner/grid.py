"""The kernels that a search tries, each on the scale that C refers to.

An SVM with a bias term is unchanged by K → (K − 1)/s with C → C·s. With s the median of 1 − K,
one grid of C suits every kernel, and a wide kernel's signal survives the solver's float32.
"""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from spherekernels.base.arrays import Array
from spherekernels.base.errors import InputError
from spherekernels.kernels.base import SphereKernel, in_dimension
from spherekernels.kernels.closed_forms import Cosine
from spherekernels.kernels.heat import Heat
from spherekernels.kernels.matern import Matern
from spherekernels.kernels.pairwise import Elementwise
from spherekernels.kernels.registry import Family
from spherekernels.kernels.widths import concentration_at
from spherekernels.migrations import Migrating

WIDTH_STEPS = (-6, -4, -2, -1, 0, 1, 2, 4, 6)
WIDEST_STEP = 20
COSTS = (0.1, 1, 10, 100, 1000, 10000)
LANDMARKS = 3000

# Below this drop 1 − K has under 8 digits, and the kernel is the cosine to as many.
_LEAST_DROP = 1e-8


class ScaledKernel(Migrating):
    """(K − 1)/s as a function of H. `typical` is the median of H."""

    _drop: Elementwise | None = None  # 1 − K, from a kernel that knows it to all digits

    def __init__(
        self, name: str, kernel: SphereKernel, n: int, typical: float, step: float | None = None
    ) -> None:
        """`step` is the grid's step that asked for this kernel, if one did."""
        self.name, self.kernel, self.n, self.typical, self.step = name, kernel, n, typical, step
        is_cosine = type(kernel) is Cosine
        self.concentration = np.nan if is_cosine else kernel.concentration(n)
        self._function = kernel.of_distance(n)
        drop = 1.0 - float(self._function(np.array([typical]))[0])
        if type(kernel) is Matern:  # however wide, it need not be near the cosine
            self._drop = kernel._mixture(n).drop
            drop = float(self._drop(np.array([typical]))[0])
        # A kernel that is flat at θ = 0 has no concentration, and is yet far from linear.
        is_wide = 0 <= self.concentration * typical <= _LEAST_DROP and drop <= 10 * _LEAST_DROP
        self._is_linear = is_cosine or (is_wide and self._drop is None)
        self.scale = typical if self._is_linear else drop
        if not self.scale > 0:
            raise InputError(
                f"{kernel!r} is {1 - drop:g} between typical rows. It must be below 1."
            )

    def __reduce__(self) -> tuple[type, tuple]:
        """A closure cannot be pickled, so the function is made anew."""
        return type(self), (self.name, self.kernel, self.n, self.typical, self.step)

    def __call__(self, H: Array) -> Array:
        if self._is_linear:
            return np.divide(H, -self.scale, out=H)
        if self._drop is not None:
            return np.divide(self._drop(H), -self.scale, out=H)
        K = self._function(H)
        K -= 1.0
        K /= self.scale
        return K

    def slope(self, H: Array) -> Array:
        """Return the derivative by H, as a difference quotient."""
        step = 1e-4 * self.typical
        below, above = np.maximum(H - step, 0.0), np.minimum(H + step, 2.0)
        reach = above - below
        return (self(above) - self(below)) / reach

    def for_rows(self, columns: int) -> SphereKernel:
        """Return the kernel as it was fitted, for mapped rows of so many columns."""
        return self.kernel if columns == self.n else in_dimension(self.kernel, self.n)

    def describe(self) -> dict[str, float]:
        """Return the width three ways: as a step of the grid, as a concentration, and as a time."""
        step = np.log2(np.maximum(self.concentration * self.typical, 1e-300))
        step = step if self.step is None else self.step
        return {
            "width_step": round(float(step), 9) + 0.0,
            "concentration": self.concentration,
            "t": getattr(self.kernel, "t", np.nan),
        }


def width_grid(
    family: Family, n: int, typical: float, steps: Sequence[float]
) -> list[ScaledKernel]:
    """Return the kernel at each step, widest first. One without a width is a grid of one.

    The grid ends before a step that is too narrow to be computed.
    """
    # These concentrations come from a quotient or a root, and would not give the step back exactly.
    is_rounded = family.has_width and (family.is_own or family.name == "matern")
    grid: list[ScaledKernel] = []
    for step in sorted(set(steps)) if family.has_width else [0.0]:
        try:
            kernel = family.at(concentration_at(step, typical), n)
            grid.append(ScaledKernel(family.name, kernel, n, typical, step if is_rounded else None))
        except InputError:
            if not grid:
                raise
            break
    return grid


def grid_cells(kernels: Sequence[ScaledKernel], name: str, values: Array) -> pd.DataFrame:
    """Return one row for each width and each of the `values`, such as C, under that `name`."""
    return pd.DataFrame(
        {**kernel.describe(), name: value} for kernel in kernels for value in values
    )


def grid_results(cells: pd.DataFrame, scores: Array) -> dict[str, Any]:
    """Return the cells and their scores under the keys that `GridSearchCV` uses."""
    cells = cells.dropna(axis=1)
    settings = {f"param_{name}": cells[name].to_numpy() for name in cells}
    return {"params": cells.to_dict("records"), **settings, "mean_test_score": scores.ravel()}


def best_cell(scores: Array) -> tuple[int, int]:
    """Return the best row and column. A tie goes to the wider kernel, then to the smoother fit."""
    return divmod(int(np.round(scores, 12).argmax()), scores.shape[1])


def time_grid(
    family: Family, n: int, typical: float, t_stars: Sequence[float]
) -> list[ScaledKernel]:
    """Return the kernel on Zhao and Song's times, t = t*·ln(n)/n, widest first.

    Other kernels get c = 1/2t, which makes the geodesic Gaussian their parametrix kernel. In high
    dimension that is far narrower than the heat kernel at the same t.
    """
    times = [t_star * math.log(n) / n for t_star in sorted(set(t_stars), reverse=True)]
    kernels = [Heat(t) if family.kernel is Heat else family.at(1 / (2 * t), n) for t in times]
    return [
        ScaledKernel(family.name, k, n, typical) for k in kernels[: None if family.has_width else 1]
    ]
