"""A claim and its evidence: checks for the verdict, and curves for the figure."""

import math
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from spherekernels.base.errors import InputError


@dataclass(frozen=True)
class Check:
    """A measured figure and its upper bound, or with `at_least` its lower one. NaN never passes."""

    what: str
    measured: float
    tolerance: float
    at_least: bool = False

    @property
    def passed(self) -> bool:
        if self.at_least:
            return bool(self.measured >= self.tolerance)
        return bool(self.measured <= self.tolerance)

    def __str__(self) -> str:
        bound = f"{'at least' if self.at_least else 'at most'} {self.tolerance:.3g}"
        return f"{self.what}: {self.measured:.3g} ({bound}{'' if self.passed else ', missed'})"


class Evidence:
    """The checks and the curves of one claim, which holds if it has checks and all of them pass.

    In a `with` block, a kernel's refusal to give a value becomes a failed check.
    """

    def __init__(self, slug: str, statement: str = "") -> None:
        self._slug, self._statement = slug, statement
        self.checks: list[Check] = []
        self._rows: list[dict[str, Any]] = []

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        if isinstance(error, InputError):
            self.at_most(f"refusals by the kernel ({error})", 1, 0)
        return isinstance(error, InputError)

    def add(self, quantity: str, x: ArrayLike, value: ArrayLike, **labels: Any) -> None:
        """Record points of a curve. The labels are kernel, n, t, concentration and order."""
        shared = {"claim": self._slug, "quantity": quantity, **labels}
        self._rows += [{**shared, "x": a, "value": b} for a, b in np.broadcast(x, value)]

    def values(self, quantity: str) -> list[float]:
        return [row["value"] for row in self._rows if row["quantity"] == quantity]

    def at_most(self, what: str, measured: ArrayLike, tolerance: float) -> None:
        self.checks.append(Check(what, float(np.max(measured)), tolerance))

    def at_least(self, what: str, measured: ArrayLike, tolerance: float) -> None:
        self.checks.append(Check(what, float(np.min(measured)), tolerance, at_least=True))

    def near(self, what: str, measured: ArrayLike, target: float, tolerance: float) -> None:
        """Check that every measured value lies within `tolerance` of `target`."""
        values = np.ravel(measured)
        worst = values[np.argmax(np.abs(values - target))]
        self.at_most(f"{what} is {worst:.4g}, off {target:g} by", abs(worst - target), tolerance)

    @property
    def holds(self) -> bool:
        return bool(self.checks) and all(check.passed for check in self.checks)

    def row(self) -> dict[str, str]:
        """Return the claim's row of the table `claims`."""
        return {
            "claim": self._slug,
            "statement": self._statement,
            "verdict": "holds" if self.holds else "fails",
            "evidence": " | ".join(map(str, self.checks)),
        }

    @property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(self._rows)


def decay_slope(x: ArrayLike, error: ArrayLike) -> float:
    """Return the least-squares slope of log |error| on x; NaN if an error is zero or not finite."""
    sizes = np.abs(np.asarray(error, dtype=np.float64))
    if not (np.isfinite(sizes) & (sizes > 0)).all():
        return math.nan
    return float(np.polyfit(np.asarray(x, dtype=np.float64), np.log(sizes), 1)[0])


def first_crossing(x: ArrayLike, y: ArrayLike, level: float) -> float:
    """Return the x at which y first rises through `level`, interpolated; NaN if it never does."""
    xs, ys = np.asarray(x, dtype=np.float64), np.asarray(y, dtype=np.float64)
    places = np.flatnonzero((ys[:-1] < level) & (ys[1:] >= level))
    if not len(places):
        return math.nan
    pair = slice(places[0], places[0] + 2)
    return float(np.interp(level, ys[pair], xs[pair]))
