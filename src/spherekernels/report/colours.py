"""The colours of classes and of numbers, which the figures and the explorer share."""

from collections.abc import Iterable
from itertools import cycle, product

import numpy as np
from matplotlib.colors import to_hex, to_rgb

from spherekernels.base.arrays import Array

# Okabe and Ito's colours, and Tol's: they differ for colour-blind readers too.
_SAFE = ["#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7", "#56B4E9", "#332288"]
_SAFE += ["#999933", "#882255", "#222222"]
FEW_CLASSES = len(_SAFE)  # with more, a legend is no help, and the clusters get names
TARGET_COLOURS = "viridis"
_MOST_COLOURS = 256
_TO_CONES = [[0.4122, 0.5363, 0.0514], [0.2119, 0.6807, 0.1074], [0.0883, 0.2817, 0.6300]]
_TO_OKLAB = [[0.2105, 0.7936, -0.0041], [1.9780, -2.4286, 0.4506], [0.0259, 0.7828, -0.8087]]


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
    places, colours = _oklab(candidates), list(_SAFE)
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
