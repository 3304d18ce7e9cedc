"""One look for all figures: print sizes, embedded fonts and a colour-blind-safe palette."""

import io
import math
import zlib
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import seaborn as sns
from matplotlib import rc_context, rcParams
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text
from PIL import Image

from spherekernels.report.lettering import FONT, can_draw, columns_of, fonts
from spherekernels.study.wording import spelled

ONE_COLUMN, TWO_COLUMNS = 3.4, 7.0  # inches
SCREEN_DPI, _PRINT_DPI = 200, 400
INK, GREY = "#222222", "#8c8c8c"

_FONT_SIZES = {
    7: ("xtick.labelsize", "ytick.labelsize", "legend.fontsize", "legend.title_fontsize"),
    8: ("font.size", "axes.labelsize", "axes.titlesize", "figure.labelsize"),
    9: ("figure.titlesize",),
}
_FONT_KEYS = ("font.family", "font.sans-serif")

# Okabe and Ito's palette. Markers repeat the distinction for print in grey.
_LOOKS = {
    "linear": (GREY, "s"),
    "rbf": (INK, "h"),
    "cosine": ("#E69F00", "v"),
    "vmf": ("#0072B2", "D"),
    "geodesic": ("#009E73", "^"),
    "parametrix": ("#CC79A7", ">"),
    "heat": ("#D55E00", "o"),
    "matern": ("#56B4E9", "X"),
    "model": ("#D55E00", "o"),
    "forest": ("#117733", "p"),
    "ridge": ("#AA4499", "X"),
    "mean": (GREY, "x"),
    "total": ("#999933", "*"),
    "logistic": ("#332288", "d"),
    "sne": ("#56B4E9", "s"),
    "tsne": ("#882255", "o"),
}
_SPARE_COLOURS, _SPARE_MARKERS = ["#44AA99", "#999933", "#AA4499", "#661100", "#6699CC"], "*<H8"


def use_style(own: Mapping[Any, Any] | None = None) -> None:
    """Set our style, and lay the user's `own` settings over it."""
    own = own or {}
    point = own.get("font.size", 8.0) / 8  # all sizes follow the user's base size
    sizes = {name: size * point for size, names in _FONT_SIZES.items() for name in names}
    rc: dict[str, Any] = {
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.linewidth": 0.6,
        "xtick.major.width": 0.6,
        "ytick.major.width": 0.6,
        "xtick.major.size": 2.5,
        "ytick.major.size": 2.5,
        "lines.linewidth": 1.1,
        "lines.markersize": 3.8,
        "legend.frameon": False,
        "pdf.fonttype": 42,
        "svg.hashsalt": "spherekernels",  # or an SVG's ids would be random
    }
    sns.set_theme("paper", "ticks", font=FONT, rc=sizes | rc)
    rcParams.update(own)
    rcParams["savefig.bbox"] = "standard"  # "tight" would change a figure's width
    # Our fonts follow the user's, for the letters that theirs lack.
    names_font = any(name.startswith(_FONT_KEYS) for name in own)
    rcParams["font.family"] = [*rcParams["font.family"] * names_font, *fonts()]


def look(name: str) -> dict[str, Any]:
    """Return a method's colour and marker. They follow from its name, so all figures agree."""
    code = zlib.crc32(name.encode())
    spare = _SPARE_COLOURS[code % len(_SPARE_COLOURS)], _SPARE_MARKERS[code % len(_SPARE_MARKERS)]
    colour, marker = _LOOKS.get(name, spare)
    return {"color": colour, "marker": marker}


def panels(
    count: int, height: float, columns: int = 3, width: float = TWO_COLUMNS, **shared: Any
) -> tuple[Figure, list[Axes]]:
    """Return a figure of `count` panels in rows of `height` inches, with room for a legend."""
    columns = min(columns, count)
    rows = math.ceil(count / columns)
    figure = Figure(figsize=(width, 0.45 + rows * height), layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **shared).flat)
    for unused in axes[count:]:
        unused.remove()
    return figure, axes[:count]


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
    unique = sorted(dict.fromkeys(names), key=lambda name: [*_LOOKS, name].index(name))
    return [key(spelled(name), **look(name), **style) for name in unique]


def draw_interval(
    ax: Axes, place: float, estimate: float, low: float, high: float, style: dict[str, Any]
) -> None:
    """Draw a share and its interval in percent. The dot is filled if the interval excludes 0."""
    fill: dict[str, Any] = {} if low > 0 or high < 0 else {"markerfacecolor": "white"}
    ax.plot([100 * low, 100 * high], [place, place], color=style["color"])
    ax.plot(100 * estimate, place, **(fill | style))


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


def save(figure: Figure, path: Path, dpi: int | None = None) -> None:
    """Write a PDF, PNG, SVG or TIFF. It holds no date, so that equal tables give equal files."""
    dpi = dpi or (SCREEN_DPI if path.suffix == ".png" else _PRINT_DPI)
    if path.suffix == ".pdf":
        # As Type 42, an OpenType font such as Noto CJK would be embedded as the wrong kind.
        words = "".join(text.get_text() for text in figure.findobj(Text))
        with rc_context({} if can_draw(words, [FONT]) else {"pdf.fonttype": 3}):
            figure.savefig(path, dpi=dpi, metadata={"CreationDate": None})
    elif path.suffix == ".svg":
        figure.savefig(path, dpi=dpi, metadata={"Date": None})
    elif path.suffix == ".tiff":  # journals ask for LZW, and for no alpha channel
        figure.savefig(pixels := io.BytesIO(), format="png", dpi=dpi, transparent=False)
        Image.open(pixels).convert("RGB").save(path, dpi=(dpi, dpi), compression="tiff_lzw")
    else:
        figure.savefig(path, dpi=dpi)
    # The next format reuses this layout. "none" would leave a stand-in engine, and a dry run.
    figure.set_layout_engine(None)
