"""A regression's figures: predicted against observed, the intervals' coverage, and the globe."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke

from spherekernels.report.chapter import plot
from spherekernels.report.style import GREY, INK, TWO_COLUMNS, look, panels
from spherekernels.study.assessment import COVERAGE, OBSERVED
from spherekernels.study.tables import Tables
from spherekernels.study.wording import number, percent

_UNFAMILIAR = 0.01


@plot("model_curves", per_dataset=True)
def fit(tables: Tables) -> Figure | None:
    """Each held-out row's prediction against its true value (left; on the diagonal it is right),
    and how many of those rows fell inside their prediction intervals (right; on the diagonal, an
    interval holds as often as it says).
    """
    lines = tables["model_curves"]
    rows, levels = (lines[lines.curve == name] for name in (OBSERVED, COVERAGE))
    if rows.empty:
        return None
    ours, (figure, (scatter, coverage)) = tables["headline"].iloc[0], panels(2, 2.5, width=5.8)
    size = min(12, max(1.5, 2500 / len(rows)))
    scatter.scatter(rows.x, rows.y, size, look("model")["color"], alpha=0.6, linewidths=0)
    low, high = min(rows.x.min(), rows.y.min()), max(rows.x.max(), rows.y.max())
    scatter.plot([low, high], [low, high], "--", color=GREY, linewidth=0.8)
    title = f"R² {percent(ours.score)}%, mean absolute error {number(ours.mae)}"
    scatter.set(title=title, xlabel="observed", ylabel="predicted", aspect="equal")
    coverage.plot([45, 100], [45, 100], "--", color=GREY, linewidth=0.8)
    coverage.vlines(100 * levels.x, 100 * levels.y_low, 100 * levels.y_high, INK, linewidth=0.8)
    coverage.plot(100 * levels.x, 100 * levels.y, "o", color=INK)
    coverage.set(title="prediction intervals", xlabel="stated level (%)", ylabel="rows inside (%)")
    return figure


@plot("model_field", per_dataset=True)
def field(tables: Tables) -> Figure:
    """The prediction over the globe, from the model of all rows, and the half-width of its 90%
    interval, in an equal-area projection. Grey places are too far from any row to say.
    """
    cells = tables["model_field"]
    # The least possible familiarity is 1 / (rows + 1): farther out than any training row.
    is_near = cells.familiarity > max(_UNFAMILIAR, 1.5 / (tables["datasets"].rows.iloc[0] + 1))
    known = cells.assign(**cells[["estimate", "half_width"]].where(is_near))
    figure = Figure(figsize=(TWO_COLUMNS, 2.5), layout="constrained")
    axes = figure.subplots(1, 2, subplot_kw={"projection": "mollweide"})
    shown = [("estimate", "prediction", "viridis"), ("half_width", "uncertainty (±)", "magma_r")]
    for ax, (column, title, colours) in zip(axes, shown, strict=True):
        grid = known.pivot(index="latitude", columns="longitude", values=column)
        east, north = (np.radians(axis.to_numpy(float)) for axis in (grid.columns, grid.index))
        image = ax.pcolormesh(
            east, north, np.ma.masked_invalid(grid), cmap=colours, rasterized=True
        )
        ax.set(title=title, facecolor="#e6e6e6", axisbelow=False)
        ax.set_longitude_grid(60)
        ax.set_latitude_grid(30)
        ax.tick_params(labelsize=6)
        for label in ax.get_xticklabels():
            label.set_path_effects([withStroke(linewidth=1.5, foreground="white")])
        ax.grid(True, color="white", linewidth=0.3)
        figure.colorbar(image, ax=ax, location="bottom", shrink=0.7, aspect=30)
    return figure


FIGURES = [fit, field]
