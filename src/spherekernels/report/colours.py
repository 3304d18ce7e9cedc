"""The colours of methods, classes and numbers, which the figures and the explorer share."""

import zlib
from collections.abc import Iterable
from itertools import cycle, product
from typing import Any

import numpy as np
import seaborn as sns
from matplotlib.colors import to_hex, to_rgb

from spherekernels.base.arrays import Array

INK, GREY = "#222222", "#8c8c8c"
GUIDE: dict[str, Any] = {"color": GREY, "linestyle": "--", "linewidth": 0.8}  # chance, or theory
# Okabe and Ito's palette. Markers repeat the distinction for print in grey.
LOOKS = {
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
# Okabe and Ito's colours, and Tol's: they differ for colour-blind readers too.
SAFE = ["#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#332288"]
SAFE += ["#999933", "#882255", "#222222"]
FEW_CLASSES = len(SAFE)  # with more, a legend is no help, and the clusters get names
TARGET_COLOURS = "viridis"
DARK_TO_LIGHT = sns.color_palette("mako", as_cmap=True)
_MOST_COLOURS = 256
_TO_CONES = [[0.4122, 0.5363, 0.0514], [0.2119, 0.6807, 0.1074], [0.0883, 0.2817, 0.6300]]
_TO_OKLAB = [[0.2105, 0.7936, -0.0041], [1.9780, -2.4286, 0.4506], [0.0259, 0.7828, -0.8087]]


def look(name: str) -> dict[str, Any]:
    """Return a method's colour and marker. They follow from its name, so all figures agree."""
    code = zlib.crc32(name.encode())
    spare = _SPARE_COLOURS[code % len(_SPARE_COLOURS)], _SPARE_MARKERS[code % len(_SPARE_MARKERS)]
    colour, marker = LOOKS.get(name, spare)
    return {"color": colour, "marker": marker}


def class_colours(labels: Iterable[str]) -> dict[str, str]:
    """Return a colour for each class, in the order of their names. They repeat only after 256."""
    classes = sorted(set(labels))
    return dict(zip(classes, cycle(_palette(min(len(classes), _MOST_COLOURS)))))


def colour_range(values: Array) -> tuple[float, float]:
    """Return the ends of a colour bar. It omits 1% on each side, lest an outlier take it all."""
    for ends in ([1, 99], [0, 100]):
        low, high = np.nanpercentile(values, ends, method="nearest")
        if low < high:
            break
    return float(low), float(high if low < high else low + 1)


def _palette(count: int) -> list[str]:
    """Extend the safe colours, each time by the one that looks farthest from all before it."""
    candidates = np.array(list(product(np.linspace(0.05, 0.95, 12), repeat=3)))
    lightness = _oklab(candidates)[:, 0]
    candidates = candidates[(lightness > 0.42) & (lightness < 0.8)]  # a small dot shows its hue
    places, colours = _oklab(candidates), list(SAFE)
    gaps = np.full(len(candidates), np.inf)
    for index in range(count):
        if index == len(colours):
            colours.append(to_hex(candidates[gaps.argmax()]))
        taken = _oklab(np.array([to_rgb(colours[index])]))
        gaps = np.minimum(gaps, np.linalg.norm(places - taken, axis=1))
    return colours


def _oklab(rgb: Array) -> Array:
    """Return sRGB colours in the Oklab space, where distance follows what the eye sees."""
    return np.cbrt(rgb**2.2 @ np.transpose(_TO_CONES)) @ np.transpose(_TO_OKLAB)
