"""What many figures draw alike: legends, intervals, named rows and matrices."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from spherekernels.base.arrays import Array
from spherekernels.report.colours import GREY, INK, LOOKS, look
from spherekernels.report.lettering import columns_of
from spherekernels.study.wording import number, spelled


def key(label: str, **style: Any) -> Line2D:
    """Return an entry for a legend."""
    style.setdefault("linestyle", "none")
    return Line2D([], [], label=label, **style)


def legend_above(figure: Figure, keys: Sequence[Line2D]) -> None:
    letters = 5 + max(columns_of(str(entry.get_label())) for entry in keys)
    columns = max(2, int(19 * figure.get_figwidth() / letters))
    # The figure has room for one line. More must not squeeze the axes' titles out.
    figure.set_figheight(figure.get_figheight() + 0.16 * ((len(keys) - 1) // columns))
    figure.legend(
        handles=keys, loc="outside upper center", ncols=columns, handletextpad=0.3, columnspacing=1
    )


def keys_for(names: Iterable[str], **style: Any) -> list[Line2D]:
    unique = sorted(dict.fromkeys(names), key=lambda name: [*LOOKS, name].index(name))
    return [key(spelled(name), **look(name), **style) for name in unique]


def draw_interval(
    ax: Axes, place: float, estimate: float, low: float, high: float, style: dict[str, Any]
) -> None:
    """Draw a share and its interval in percent. The dot is filled if the interval excludes 0."""
    fill: dict[str, Any] = {} if low > 0 or high < 0 else {"markerfacecolor": "white"}
    ax.plot([100 * low, 100 * high], [place, place], color=style["color"])
    ax.plot(100 * estimate, place, **(fill | style))


def draw_score(ax: Axes, place: float, row: Any, name: str, **style: Any) -> None:
    """Draw a row's `score` and its interval, as the method of this name. R² is cut at −100%."""
    ends = max(row.score_low, -1), max(row.score_high, -1)
    draw_interval(ax, place, row.score, *ends, look(name) | style | {"markerfacecolor": None})


def draw_matrix(
    ax: Axes, cells: Array, names: Sequence[str], least: float, numbered: Array
) -> None:
    """Draw percentages in blue, from `least` to 100, with the same names on both sides."""
    ax.imshow(cells, "Blues", vmin=least, vmax=100)
    for y, x in np.argwhere(numbered):
        colour = "white" if cells[y, x] > least + 0.55 * (100 - least) else INK
        ax.text(x, y, number(cells[y, x], ".0f"), color=colour, size=6, ha="center", va="center")
    is_long = max(map(columns_of, names)) * len(names) > 35
    ax.set_xticks(range(len(names)), names, rotation=90 * is_long)
    ax.set_yticks(range(len(names)), names)


def name_rows(ax: Axes, names: Sequence[str], zero_line: bool = False) -> None:
    """Label the places 0, 1, … from the top down."""
    ax.set_yticks(range(len(names)), names)
    ax.set_ylim(len(names) - 0.5, -0.5)
    if zero_line:
        ax.axvline(0, color=GREY, linewidth=0.6, zorder=0)


def offsets(names: Iterable[str], gap: float) -> dict[str, float]:
    """Return shifts about 0 that keep the marks of these names apart within one row."""
    unique = list(dict.fromkeys(names))
    return {name: gap * (place - (len(unique) - 1) / 2) for place, name in enumerate(unique)}
