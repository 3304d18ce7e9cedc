"""A claim and its evidence: checks for the verdict, and curves for the figure."""

import math
from collections.abc import Callable
from functools import wraps
from typing import Any, Concatenate, NamedTuple, ParamSpec

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from spherekernels.base.errors import InputError

Given = ParamSpec("Given")


class Check(NamedTuple):
    what: str
    figures: str  # the measured one and its bound
    passed: bool


class Evidence:
    """The checks and the curves of one claim, which holds if it has checks and all of them pass."""

    def __init__(self, slug: str, statement: str = "") -> None:
        self._slug, self._statement = slug, statement
        self.checks: list[Check] = []
        self._rows: list[dict[str, Any]] = []

    def add(self, quantity: str, x: ArrayLike, value: ArrayLike, **labels: Any) -> None:
        """Record points of a curve. The labels are kernel, n, t, concentration and order."""
        shared = {"claim": self._slug, "quantity": quantity, **labels}
        self._rows += [{**shared, "x": a, "value": b} for a, b in np.broadcast(x, value)]

    def values(self, quantity: str) -> list[float]:
        return [row["value"] for row in self._rows if row["quantity"] == quantity]

    def at_most(self, what: str, measured: ArrayLike, tolerance: float) -> None:
        worst = np.max(measured)
        self._check(what, f"{worst:.3g} (at most {tolerance:.3g}", worst <= tolerance)

    def at_least(self, what: str, measured: ArrayLike, tolerance: float) -> None:
        worst = np.min(measured)
        self._check(what, f"{worst:.3g} (at least {tolerance:.3g}", worst >= tolerance)

    def _check(self, what: str, figures: str, passed: bool) -> None:  # NaN never passes
        self.checks.append(Check(what, figures + (")" if passed else ", missed)"), bool(passed)))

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
            "evidence": " | ".join(f"{what}: {figures}" for what, figures, _ in self.checks),
        }

    @property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(self._rows)


def claim(measure: Callable[Concatenate[Evidence, Given], None]) -> Callable[Given, Evidence]:
    """Make a claim of a function that gathers evidence. Its docstring opens with the statement.

    A kernel's refusal to give a value becomes a failed check.
    """

    @wraps(measure)
    def measured(*args: Given.args, **kwargs: Given.kwargs) -> Evidence:
        statement = (measure.__doc__ or "").partition("\n\n")[0]
        found = Evidence(measure.__name__, " ".join(statement.split()))
        try:
            measure(found, *args, **kwargs)
        except InputError as error:
            found.at_most(f"refusals by the kernel ({error})", 1, 0)
        return found

    return measured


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
