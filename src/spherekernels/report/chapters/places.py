"""The chapter on places: how far from its stations the model reaches, and its map."""

from typing import Any

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import Normalize, to_rgba_array
from matplotlib.figure import Figure
from scipy.spatial import KDTree

from spherekernels.maps.globe import Chart, points_on_globe
from spherekernels.report.chapter import Cells, Chapter, by_row, plot
from spherekernels.report.charts import draw_ground
from spherekernels.report.colours import (
    FEW_CLASSES,
    GUIDE,
    INK,
    TARGET_COLOURS,
    class_colours,
    colour_range,
)
from spherekernels.report.lettering import drawable, drawn_names
from spherekernels.report.marks import key, legend_above
from spherekernels.report.style import TWO_COLUMNS, panels
from spherekernels.study.places import USELESS
from spherekernels.study.tables import Tables
from spherekernels.study.wording import distance, listed, percent, predicted_name, share

_PIXELS, _MOST_DOTS = 480, 5000
_PALE = 0.6  # of white, where the model is no better than a guess


def reach_in_words(tables: Tables) -> str:
    """Return how far the model reaches, as "good within 250 km of a station, weak to …"."""
    bands, parts = tables["distances"], list[str]()
    guess = "no better than " + ("a guess" if len(tables["classes"]) else "the mean")
    useful = bands[bands.verdict != USELESS]
    for verdict, end in useful.groupby("verdict", sort=False).km_to.max().items():
        where = f"to {distance(end)}" if parts else f"within {distance(end)} of a station"
        parts.append(f"{verdict} {where}")
    if not parts:
        return f"It is {guess} at any distance from a station."
    parts.append(f"{guess} beyond" if len(useful) < len(bands) else "untested beyond")
    shares = useful.groupby("verdict", sort=False).map_share.sum().items()
    on_map = listed(f"{verdict} on {share(part)}" for verdict, part in shares)
    return f"It is {', '.join(parts[:-1])}, and {parts[-1]}. So it is {on_map} of the map."


@plot("model_field", per_dataset=True, shows_rows=True)
def field(tables: Tables) -> Figure:
    """The prediction of the model of all stations (dots), and how sure it is, in an equal-area
    view. Pale places are farther from a station than the model was shown to reach.
    """
    cells, stations = tables["model_field"], tables["samples"].dropna(subset="latitude")
    places = points_on_globe(*stations[["latitude", "longitude"]].to_numpy(float).T)
    chart, name = Chart.of(places), drawable(predicted_name(tables), "the target")
    pixels = chart.cells(_PIXELS)
    is_earth = ~np.isnan(pixels[..., 0])
    nearest = KDTree(points_on_globe(cells.latitude, cells.longitude)).query(pixels[is_earth])[1]
    cells, bands = cells.iloc[nearest], tables["distances"]
    is_far = cells.km > np.max(bands.km_to[bands.verdict != USELESS].to_numpy(), initial=0)
    height = 0.5 * TWO_COLUMNS * min(1.2, pixels.shape[0] / pixels.shape[1])
    figure, axes = panels(2, 2.9, 1) if chart.is_whole else panels(2, height + 0.6)
    side = "right" if chart.is_whole else "bottom"
    layers = [("estimate", name, TARGET_COLOURS), ("half_width", "± of the 90% interval", "YlOrBr")]
    if cells.estimate.isna().all():
        layers = [("predicted", name, ""), ("probability", "its probability", "YlGn")]
    for ax, (column, title, palette) in zip(axes, layers, strict=True):
        if palette:
            values = cells[column].replace(np.inf, np.nan).to_numpy(float)
            # Most of a map may lie at the mean, which must not take the scale from the rest.
            seen = values[~is_far] if ax is axes[0] and not is_far.all() else values
            scale = Normalize(*(colour_range(seen) if np.isfinite(seen).any() else (0, 1)))
            colours = colormaps[palette](scale(values))
            bar = ax.imshow([[0]], palette, scale, visible=False)
            figure.colorbar(bar, ax=ax, location=side, shrink=0.7, aspect=30)
        else:
            by_class = class_colours(tables["classes"].label)
            colours = to_rgba_array(cells.predicted.map(by_class))
            names = drawn_names(by_class)
            if len(names) <= 2 * FEW_CLASSES:
                legend_above(figure, [key(names[k], color=by_class[k], marker="s") for k in names])
        if ax is axes[0]:
            colours[is_far.to_numpy(), :3] += _PALE * (1 - colours[is_far.to_numpy(), :3])
        image = np.zeros((*is_earth.shape, 4))
        image[is_earth] = colours
        ax.imshow(image, origin="lower", extent=chart.box, interpolation="nearest")
        size = float(np.clip(1200 / max(len(places), 1), 0.3, 6))
        dots = chart.project(places[:: max(1, len(places) // _MOST_DOTS)])
        ax.scatter(*dots, size, INK, edgecolors="white", linewidths=0.1 * size**0.5, zorder=3)
        draw_ground(ax, chart)
        ax.set(title=title, anchor="N")
    return figure


@plot("distances", per_dataset=True)
def reach(tables: Tables) -> Figure:
    """How much of a guess's error the model takes away, by the distance from a held-out station to
    the nearest one that trained. From the upper line it is good, and from the lower one weak.
    """
    bands, (figure, (ax,)) = tables["distances"], panels(1, 1.7, width=5)
    ax.plot(100 * bands.skill.clip(-0.5).to_numpy(), color=INK, marker="o")
    for level in (50, 10):
        ax.axhline(level, **GUIDE)
    ax.set_xticks(range(len(bands)), map(distance, bands.km_to))
    ax.set(xlabel="distance to the nearest station, up to", ylabel="skill (%)")
    return figure


@by_row("distances")
def _bands(row: Any) -> Cells:
    return {
        "from a station": f"up to {distance(row.km_to)}",
        "stations tested": f"{row.rows:,.0f}",
        "skill, %": percent(row.skill),
        "inside 90% intervals, %": percent(row.coverage),
        "verdict": row.verdict,
        "of the map": share(row.map_share),
    }


CHAPTER = Chapter(
    "places",
    "The map",
    needs="model_field",
    is_answer=True,
    figures=[field, reach],
    tables=[_bands],
)
