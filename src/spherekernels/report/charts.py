"""The ground of a map: its frame, graticule and coastlines.

The coastlines are Natural Earth's land at 1:110 million (public domain), by way of world-atlas
2.0.2 (ISC licence, © Michael Bostock), rounded to 0.1°.
"""

from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.patches import Ellipse
from matplotlib.ticker import MaxNLocator

from spherekernels.base.arrays import Array
from spherekernels.maps.globe import Chart, points_on_globe
from spherekernels.report.colours import INK
from spherekernels.study.wording import distance

COASTS_FROM = 300  # km across; in a smaller view, so coarse a line would mislead


@cache
def coastlines() -> pd.DataFrame:
    """Return the `longitude` and `latitude` of the points of each `line`."""
    with files(__package__).joinpath("coastlines.csv").open() as file:
        return pd.read_csv(file)


def draw_ground(ax: Axes, chart: Chart) -> None:
    left, right, bottom, top = chart.box
    south, north, west, east = chart.degrees()
    if right - left > COASTS_FROM:
        coasts = coastlines()
        x, y = _path(chart, coasts.latitude, coasts.longitude, np.diff(coasts.line) != 0)
        ax.plot(x, y, color=INK, linewidth=0.35)
    ticks = MaxNLocator(6 if chart.is_whole else 5, steps=[1, 2, 3, 5, 6, 10])
    across, along = np.linspace(west, east, 300), np.linspace(south, north, 300)
    lines: list = [
        (ax.yaxis, "NS", y, y + 0 * across, across) for y in ticks.tick_values(south, north)
    ]
    lines += [(ax.xaxis, "EW", x, along, x + 0 * along) for x in ticks.tick_values(west, east)]
    marks: dict = {ax.xaxis: {}, ax.yaxis: {}}
    for axis, sides, value, *degrees in lines:
        x, y = _path(chart, *degrees)
        ax.plot(x, y, color="white", linewidth=0.3, alpha=0.7)
        inside = np.flatnonzero((x > left) & (x < right) & (y > bottom) & (y < top))
        edge, off = (y, x - left) if axis is ax.yaxis else (x, y - bottom)
        if len(inside) and off[at := inside[off[inside].argmin()]] < 0.03 * (right - left):
            value = (value + 180) % 360 - 180
            marks[axis][edge[at]] = f"{abs(round(value, 8)):.8g}°{sides[int(value < 0)]}"
    for axis, own in marks.items():
        axis.set_ticks(*(([], []) if chart.is_whole else (list(own), list(own.values()))), size=6)
    ax.set(xlim=(left, right), ylim=(bottom, top), aspect="equal")
    ax.spines[:].set_visible(not chart.is_whole)
    if chart.is_whole:
        outline = Ellipse((0, 0), right - left, top - bottom, fill=False, color=INK, linewidth=0.5)
        ax.add_patch(outline).set_clip_on(False)
    else:
        ax.set_xlabel(f"{distance(float(f'{right - left:.2g}'))} across", size=7)


def _path(chart: Chart, latitudes: Array, longitudes: Array, ends: Any = False) -> list[Array]:
    """Return lines' x and y, broken at their `ends`, and from one edge of the view to the other."""
    x, y = chart.project(points_on_globe(np.clip(latitudes, -90, 90), longitudes))
    is_cut = ends | (np.hypot(np.diff(x), np.diff(y)) > 1500)
    if chart.is_whole:  # near a pole, the two edges are close
        is_cut |= np.abs(np.diff(np.asarray(longitudes))) > 180
    return [np.insert(values, np.flatnonzero(is_cut) + 1, np.nan) for values in (x, y)]
