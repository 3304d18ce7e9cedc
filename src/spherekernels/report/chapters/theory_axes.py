"""What the theory's figures share: their evidence, logarithmic axes and a shade per dimension."""

import math
from collections.abc import Callable
from functools import wraps
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import FuncFormatter, LogLocator, NullLocator

from spherekernels.report.chapter import Plot, plot
from spherekernels.report.colours import GREY
from spherekernels.report.style import key
from spherekernels.study.tables import Tables

Evidence: TypeAlias = Callable[[str], pd.DataFrame]  # one claim's rows for a quantity

GUIDE: dict[str, Any] = {"color": GREY, "linestyle": "--", "linewidth": 0.8}
DASHES = ("-", "--", ":")
ROUNDING = 1e-16  # smaller errors, and exact zeros, are drawn here
_RAISED = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")


def evidence_plot(draw: Callable[[Evidence], Figure]) -> Plot:
    """Like `plot`, for a function claim_NAME that draws that claim's rows of the theory table."""

    @wraps(draw)
    def from_tables(tables: Tables) -> Figure | None:
        rows = tables["theory"][tables["theory"].claim == draw.__name__.removeprefix("claim_")]
        return draw(lambda quantity: rows[rows.quantity == quantity]) if len(rows) else None

    return plot("theory")(from_tables)


def _power_of_ten(value: float, _: object) -> str:
    exponent = round(math.log10(value))
    return f"{value:g}" if exponent in (0, 1) else "10" + str(exponent).translate(_RAISED)


def log_scale(ax: Axes, which: str) -> None:
    """Make axes logarithmic, with plain labels and no minor ticks, which are slow to draw."""
    for name in which:
        ax.set(**{f"{name}scale": "log"})
        axis = getattr(ax, f"{name}axis")
        axis.set_major_locator(LogLocator(numticks=6))
        axis.set_major_formatter(FuncFormatter(_power_of_ten))
        axis.set_minor_locator(NullLocator())


def dimension_looks(rows: pd.DataFrame) -> dict[float, dict[str, Any]]:
    """Return shades of the heat kernel's colour, darker with n."""
    dimensions = sorted(set(rows.n))
    shades = colormaps["Oranges"](np.linspace(0.4, 1, len(dimensions)))
    return {
        n: {"color": shade, "marker": "os^DvP"[place % 6], "markersize": 3}
        for place, (n, shade) in enumerate(zip(dimensions, shades, strict=True))
    }


def dimension_keys(looks: dict[float, dict[str, Any]]) -> list[Line2D]:
    return [key(f"n = {n:,.0f}", linestyle="-", **style) for n, style in looks.items()]


def plot_by_dimension(ax: Axes, rows: pd.DataFrame, looks: dict[float, dict[str, Any]]) -> None:
    """Draw the sizes of errors, a curve for each n, for a logarithmic axis."""
    for n, part in rows.groupby("n"):
        ax.plot(part.x, part.value.abs().clip(lower=ROUNDING), **looks[n])
