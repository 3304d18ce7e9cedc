"""A regression's figures: predicted against observed, and the intervals' coverage."""

from matplotlib.figure import Figure

from spherekernels.report.chapter import plot
from spherekernels.report.colours import GREY, INK, look
from spherekernels.report.lettering import can_draw, literal
from spherekernels.report.style import panels
from spherekernels.study.assessment import COVERAGE, OBSERVED
from spherekernels.study.tables import Tables
from spherekernels.study.wording import number, percent, predicted_name


@plot("model_curves", per_dataset=True, shows_rows=True)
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
    name = literal(predicted_name(tables, ""))
    labels = {"xlabel": "observed", "ylabel": "predicted"}
    labels = {axis: f"{words} {name * can_draw(name)}".strip() for axis, words in labels.items()}
    scatter.set(title=title, aspect="equal", **labels)
    coverage.plot([45, 100], [45, 100], "--", color=GREY, linewidth=0.8)
    coverage.vlines(100 * levels.x, 100 * levels.y_low, 100 * levels.y_high, INK, linewidth=0.8)
    coverage.plot(100 * levels.x, 100 * levels.y, "o", color=INK)
    coverage.set(title="prediction intervals", xlabel="stated level (%)", ylabel="rows inside (%)")
    return figure


FIGURES = [fit]
