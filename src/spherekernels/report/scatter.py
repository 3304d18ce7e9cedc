"""Rows as dots in a figure, coloured by class or by target, with a key to the colours."""

from itertools import product

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize, to_rgb, to_rgba_array
from matplotlib.figure import Figure
from matplotlib.patches import Ellipse
from matplotlib.patheffects import withStroke
from matplotlib.transforms import Bbox

from spherekernels.base.arrays import Array
from spherekernels.base.sampling import sample_rows
from spherekernels.report.colours import (
    FEW_CLASSES,
    GREY,
    TARGET_COLOURS,
    class_colours,
    colour_range,
)
from spherekernels.report.geometry import anchors, flattened, places_of
from spherekernels.report.lettering import can_draw, drawn_names, literal
from spherekernels.report.style import key, lay_out
from spherekernels.study.tables import Tables
from spherekernels.study.wording import predicted_name

_NAME_SIZE = 5.5  # points
_MOST_NAMES, _COUNTED_DOTS = 200, 3000
# Where a name may stand, in its own widths and heights from its cluster.
_SHIFTS = list(product((0, 0.3, -0.3, 0.6, -0.6), (0, 1, -1, 1.5, -1.5, 2, -2, 3, -3, 4, -4)))


class Scatter:
    """Draws one data set's rows into a figure's panels, in the same colours throughout."""

    def __init__(self, tables: Tables, points: pd.DataFrame) -> None:
        classes = [*tables["classes"].label, *points.label.unique()]
        self.colours, self.names = class_colours(classes), drawn_names(classes)
        self.targets = tables["samples"].set_index("id").target.dropna()
        name = literal(predicted_name(tables, "target"))
        self.target_name = name if can_draw(name) else "target"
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
            figure.colorbar(
                self.scale, ax=axes, label=self.target_name, extend="both", shrink=shrink
            )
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
            panel = _Names(ax, places)
            for label in order:
                if label in row_of and panel.covered < cover:
                    panel.write(self.names[label], self.colours[label], row_of[label])


class _Names:
    """The names in one panel. Each stands near its cluster, off the others, and on few dots."""

    def __init__(self, ax: Axes, places: Array) -> None:
        ax.apply_aspect()
        self.ax, self.frame = ax, ax.get_window_extent()
        self.pixels = ax.transData.transform(places)
        self.dots = self.pixels[sample_rows(len(places), _COUNTED_DOTS, 0)]
        self.taken: list[Bbox] = []

    @property
    def covered(self) -> float:
        return float(sum(np.prod(box.size) for box in self.taken) / np.prod(self.frame.size))

    def write(self, name: str, colour: str, row: int) -> None:
        """Write the name with a line to the row's dot, unless there is no room near it."""
        anchor, to_data = self.pixels[row], self.ax.transData.inverted().transform
        dark = tuple(0.6 * part for part in to_rgb(colour))
        x, y = to_data(anchor)
        text = self.ax.text(x, y, name, size=_NAME_SIZE, color=dark, ha="center", va="center")
        text.set(path_effects=[withStroke(linewidth=1.6, foreground="white")], in_layout=False)
        if (box := self._best_box(text.get_window_extent().padded(0.8), anchor)) is None:
            text.remove()
            return
        self.taken.append(box)
        text.set_position(tuple(to_data(box.get_points().mean(axis=0))))
        line = to_data(np.array([anchor, np.clip(anchor, box.min, box.max)]))
        self.ax.plot(*line.T, color=dark, linewidth=0.4, scalex=False, scaley=False)

    def _best_box(self, own: Bbox, anchor: Array) -> Bbox | None:
        """A line's height away from the cluster is as bad as hiding 1 in 300 of the dots."""
        room = self.frame.p0 - own.p0, self.frame.p1 - own.p1
        shifts = np.clip(np.multiply(_SHIFTS, own.size), *room)
        boxes = (own.translated(*shift) for shift in shifts)
        costs = {
            box: np.linalg.norm(box.get_points().mean(axis=0) - anchor) / box.height
            + 300 * box.count_contains(self.dots) / len(self.dots)
            for box in boxes
            if not box.count_overlaps(self.taken)
        }
        return min(costs, key=costs.__getitem__, default=None)
