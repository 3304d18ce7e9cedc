"""One look for all figures: print sizes, embedded fonts, and the files that they are saved as."""

import io
import math
from collections.abc import Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import seaborn as sns
from matplotlib import rc_context, rcParams
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.text import Text
from PIL import Image

from spherekernels.report.colours import SAFE
from spherekernels.report.lettering import FONT, can_draw, fonts, small_font

ONE_COLUMN, TWO_COLUMNS = 3.4, 7.0  # inches
SCREEN_DPI, _PRINT_DPI = 200, 400

_FONT_SIZES = {
    7: ("xtick.labelsize", "ytick.labelsize", "legend.fontsize", "legend.title_fontsize"),
    8: ("font.size", "axes.labelsize", "axes.titlesize", "figure.labelsize"),
    9: ("figure.titlesize",),
}
_STYLE: dict[Any, Any] = {
    **dict.fromkeys(["axes.linewidth", "xtick.major.width", "ytick.major.width"], 0.6),
    **dict.fromkeys(["xtick.major.size", "ytick.major.size"], 2.5),
    **dict.fromkeys(["axes.spines.top", "axes.spines.right", "legend.frameon"], False),
    "axes.titley": 1.0,  # or matplotlib would measure a panel's ticks anew to place its title
    "lines.linewidth": 1.1,
    "lines.markersize": 3.8,
    "pdf.fonttype": 42,
    "svg.hashsalt": "spherekernels",  # or an SVG's ids would be random
}


def use_style(own: Mapping[Any, Any] | None = None) -> None:
    """Set our style, and lay the user's `own` settings over it."""
    own = own or {}
    point = own.get("font.size", 8.0) / 8  # all sizes follow the user's base size
    sizes: dict = {name: size * point for size, names in _FONT_SIZES.items() for name in names}
    sns.set_theme("paper", "ticks", SAFE, FONT, rc=_STYLE | sizes | dict(own))
    rcParams["savefig.bbox"] = "standard"  # "tight" would change a figure's width
    # Our fonts follow the user's, for the letters that theirs lack.
    first = [] if own else [small_font()]
    if any(name.startswith(("font.family", "font.sans-serif")) for name in own):
        first = rcParams["font.family"]
    rcParams["font.family"] = [*first, *fonts()]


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


def lay_out(figure: Figure) -> None:
    """Settle the panels' sizes, once for all formats."""
    if engine := figure.get_layout_engine():
        for axis in (axis for ax in figure.axes for axis in (ax.xaxis, ax.yaxis)):
            if not axis.get_label_text():  # or each drawing would measure the ticks to place it
                axis.set_label_coords(0.5, 0.5)
        FigureCanvasAgg(figure)
        engine.execute(figure)
        figure.set_layout_engine(None)  # "none" would leave a stand-in engine, and a dry run


def save(figure: Figure, path: Path, dpi: int | None = None) -> None:
    """Write a PDF, PNG, SVG or TIFF. It holds no date, so that equal tables give equal files."""
    dpi = dpi or (SCREEN_DPI if path.suffix == ".png" else _PRINT_DPI)
    lay_out(figure)
    if path.suffix == ".pdf":
        # As Type 42, an OpenType font such as Noto CJK would be embedded as the wrong kind.
        words = "".join(text.get_text() for text in figure.findobj(Text))
        with rc_context({} if can_draw(words, [FONT]) else {"pdf.fonttype": 3}):
            figure.savefig(path, dpi=dpi, metadata={"CreationDate": None})
    elif path.suffix == ".svg":
        figure.savefig(path, dpi=dpi, metadata={"Date": None})
    elif path.suffix == ".tiff":  # journals ask for LZW, and for no alpha channel
        _on_white(_pixels(figure, dpi)).save(path, dpi=(dpi, dpi), compression="tiff_lzw")
    else:
        _pixels(figure, dpi).save(path, dpi=(dpi, dpi), compress_level=3)


def save_for_page(figure: Figure, path: Path) -> None:
    """Write a PNG with a palette, which makes the page a third of the size."""
    figure.set_dpi(SCREEN_DPI)  # so that the layout measures each text as the picture needs it
    lay_out(figure)
    has_shades = any(ax.images for ax in figure.axes)  # the fast method would merge pale cells
    method = Image.Quantize.MAXCOVERAGE if has_shades else Image.Quantize.FASTOCTREE
    small = _on_white(_pixels(figure, SCREEN_DPI)).quantize(method=method)
    small.putpalette([255 if part > 252 else part for part in small.getpalette() or ()])  # white
    small.save(path)


@lru_cache(maxsize=1)  # the page's picture and the figure's PNG are the same pixels
def _pixels(figure: Figure, dpi: int) -> Image.Image:
    figure.savefig(unpacked := io.BytesIO(), format="tiff", dpi=dpi)
    return Image.open(unpacked).convert("RGBA")


def _on_white(image: Image.Image) -> Image.Image:
    return Image.alpha_composite(Image.new("RGBA", image.size, "white"), image).convert("RGB")
