"""Rows as dots in a figure: their colours, their classes' names, and a sphere on flat paper."""

from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_rgb, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse
from matplotlib.patheffects import withStroke
from matplotlib.transforms import Bbox
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

from spherekernels.base.arrays import Array
from spherekernels.base.sampling import sample_rows
from spherekernels.report.colours import (
    FEW_CLASSES,
    GREY,
    TARGET_COLOURS,
    class_colours,
    colour_range,
)
from spherekernels.report.lettering import drawable, drawn_names
from spherekernels.report.marks import key
from spherekernels.report.style import lay_out
from spherekernels.study.tables import SPHERE, Tables
from spherekernels.study.wording import predicted_name

_HALO = [withStroke(linewidth=1.6, foreground="white")]
_NAME: dict[str, Any] = {"size": 5.5, "ha": "center", "va": "center", "path_effects": _HALO}
_MOST_NAMES, _COUNTED_DOTS = 200, 3000
# Where a name may stand, in its own widths and heights from its cluster.
_SHIFTS = list(product((0, 0.3, -0.3, 0.6, -0.6), (0, 1, -1, 1.5, -1.5, 2, -2, 3, -3, 4, -4)))
_ROWS_PER_CLASS, _ROWS_PER_SPHERE = 200, 2000  # enough to find a dense place, or an empty one
_TURNS = 1500
_SEAM_WIDTH = 0.15  # in chords of the unit sphere


class Scatter:
    """Draws one data set's rows into a figure's panels, in the same colours throughout."""

    def __init__(self, tables: Tables, points: pd.DataFrame) -> None:
        classes = [*tables["classes"].label, *points.label.unique()]
        self.colours, self.names = class_colours(classes), drawn_names(classes)
        self.targets = tables["samples"].set_index("id").target.dropna()
        self.target = drawable(predicted_name(tables, "target"), "target")
        self.scale = ScalarMappable(cmap=TARGET_COLOURS)
        if len(self.targets):
            self.scale.set_norm(Normalize(*colour_range(self.targets.to_numpy(float))))
        self.names_clusters = len(self.colours) > FEW_CLASSES
        self._drawn: list[tuple[Axes, Array, Array]] = []

    def draw(self, ax: Axes, points: pd.DataFrame, ink: float) -> None:
        """Draw one embedding on equal and bare axes. The dots share `ink` pt²."""
        places = places_of(points)
        if is_sphere := places.shape[1] == 3:
            places = flattened(places)
            # Only the outline: under meridians, the picture would pass for the Earth.
            ax.add_patch(Ellipse((0, 0), 32**0.5, 8**0.5, fill=False, color=GREY, linewidth=0.6))
        if len(self.targets):
            colours = self.scale.to_rgba(points.id.map(self.targets).to_numpy(float))
        else:
            codes = pd.Categorical(points.label, list(self.colours)).codes
            colours = to_rgba_array(list(self.colours.values()))[codes]
        order = np.random.default_rng(0).permutation(len(points))  # so that no class covers all
        size = min(14.0, max(0.4, ink / len(points)))
        x, y = places[order].T
        ax.scatter(x, y, size, colours[order], linewidths=0, rasterized=len(points) > 5000)
        ax.set_aspect("equal", adjustable="datalim")
        ax.margins(0.01 if is_sphere else 0.05)
        ax.set(xticks=[], yticks=[])
        ax.spines[:].set_visible(False)
        self._drawn.append((ax, places, points.label.to_numpy()))

    def explained(self, figure: Figure, cover: float = 0.1) -> Figure:
        """Return the figure with a colour bar, a legend, or names on each panel's clusters.

        The names take up at most the share `cover` of a panel, the most compact classes first.
        """
        if len(self.targets):
            axes = [ax for ax, _, _ in self._drawn]
            shrink = min(1, 2 / figure.get_figheight())
            figure.colorbar(self.scale, ax=axes, label=self.target, extend="both", shrink=shrink)
        elif self.names_clusters:
            lay_out(figure)  # names must fit into the panels' final sizes
            self._name_clusters(cover)
        elif len(self.colours) > 1:
            keys = [key("", color=colour, marker="o") for colour in self.colours.values()]
            figure.legend(keys, list(self.names.values()), loc="outside right center")
        return figure

    def _name_clusters(self, cover: float) -> None:
        rows = [anchors(places, labels) for _, places, labels in self._drawn]
        # One order for all panels, so that a class can be followed from one to the next.
        ranks = pd.DataFrame({label: rank for rank, label in enumerate(one)} for one in rows).mean()
        order = ranks.sort_values(kind="stable").index[:_MOST_NAMES]
        for (ax, places, _), row_of in zip(self._drawn, rows, strict=True):
            ax.apply_aspect()
            dots = ax.transData.transform(places[sample_rows(len(places), _COUNTED_DOTS, 0)])
            taken: list[Bbox] = []
            for label in order[order.isin(row_of)]:
                if sum(np.prod(box.size) for box in taken) < cover * np.prod(ax.bbox.size):
                    taken += self._write(ax, label, places[row_of[label]], dots, taken)

    def _write(self, ax: Axes, label: str, at: Array, dots: Array, taken: list[Bbox]) -> list[Bbox]:
        """Write a name near its cluster, off the others and on few dots. Return its box, if any."""
        anchor, to_data = ax.transData.transform(at), ax.transData.inverted().transform
        dark = tuple(0.6 * part for part in to_rgb(self.colours[label]))
        text = ax.text(at[0], at[1], self.names[label], color=dark, **_NAME)
        own = text.get_window_extent().padded(0.8)
        shifts = np.clip(np.multiply(_SHIFTS, own.size), ax.bbox.p0 - own.p0, ax.bbox.p1 - own.p1)
        # A line's height away from the cluster is as bad as hiding 1 in 300 of the dots.
        costs = {
            box: np.linalg.norm(box.get_points().mean(axis=0) - anchor) / box.height
            + 300 * box.count_contains(dots) / len(dots)
            for box in (own.translated(*shift) for shift in shifts)
            if not box.count_overlaps(taken)
        }
        if not costs:
            text.remove()
            return []
        box = min(costs, key=costs.__getitem__)
        text.set_position(tuple(to_data(box.get_points().mean(axis=0))))
        line = to_data(np.array([anchor, np.clip(anchor, box.min, box.max)]))
        ax.plot(*line.T, color=dark, linewidth=0.4, scalex=False, scaley=False)
        return [box]


def places_of(points: pd.DataFrame) -> Array:
    """Return one embedding's x and y, or its unit vectors with the seam where they are fewest."""
    if "form" in points and points.form.iloc[0] == SPHERE:
        return turned_from_seam(points[["x", "y", "z"]].to_numpy(float))
    return points[["x", "y"]].to_numpy(float)


def turned_from_seam(vectors: Array) -> Array:
    """Rotate unit vectors so that few lie near the meridian of 180°, where a map is cut open."""
    sample = vectors[sample_rows(len(vectors), _ROWS_PER_SPHERE, 0)]
    turns = Rotation.from_quat(np.random.default_rng(0).normal(size=(_TURNS, 4))).as_matrix()
    x, _, z = (turns @ sample.T).transpose(1, 0, 2)
    # The seam's nearest point is at the same latitude on the far side, and else a pole.
    cosines = np.where(x < 0, np.hypot(x, z), abs(z))
    crowding = np.exp((cosines - 1) / _SEAM_WIDTH**2).sum(axis=1)
    return vectors @ turns[crowding.argmin()].T


def flattened(vectors: Array) -> Array:
    """Return unit vectors in Hammer's equal-area projection, with x at the centre and z on top."""
    x, y, z = vectors.T
    half_longitude, ring = np.arctan2(y, x) / 2, np.hypot(x, y)
    scale = np.sqrt(2 / (1 + ring * np.cos(half_longitude)))
    return np.column_stack([scale * 2 * ring * np.sin(half_longitude), scale * z])


def anchors(places: Array, labels: Array) -> dict[str, int]:
    """Return the row at each class's densest place, the most compact class first.

    A class's mean would not do: for a class in two clusters, it lies in neither.
    """
    found = []
    for label, rows in pd.Series(labels).groupby(labels).indices.items():
        rows = rows[sample_rows(len(rows), _ROWS_PER_CLASS, 0)]
        distances = np.sort(cdist(places[rows], places[rows]), axis=1)
        best = distances[:, : 2 + len(rows) // 3].sum(axis=1).argmin()
        # Without the root, a class of one or two rows would always count as the most compact.
        spread = np.median(distances[best]) / np.sqrt(len(rows)) if len(rows) > 2 else np.inf
        found.append((spread, label, int(rows[best])))
    return {label: row for _, label, row in sorted(found)}
