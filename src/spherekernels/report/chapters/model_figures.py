"""The model's figures: its score beside the baselines', its curves, and its top features."""

from collections.abc import Iterable

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from spherekernels.report.chapter import plot
from spherekernels.report.colours import FEW_CLASSES, GREY, GUIDE, INK, class_colours, look
from spherekernels.report.lettering import can_draw, drawable, drawn_names, literal
from spherekernels.report.marks import draw_score, key, keys_for, legend_above, name_rows, offsets
from spherekernels.report.style import ONE_COLUMN, panels
from spherekernels.ridge.estimator import HIGHER, LOWER
from spherekernels.study import wording
from spherekernels.study.assessment import CALIBRATION, COVERAGE, OBSERVED, PRECISION_RECALL, ROC
from spherekernels.study.tables import Tables, stack
from spherekernels.study.wording import number, percent, predicted_name, side_name, spelled

SHOWN = 15  # features
_WEAKEST = 3  # classes that are named among many


def _draw_bars(ax: Axes, x: pd.Series, y: pd.Series, low: pd.Series, high: pd.Series) -> None:
    ax.vlines(x, low, high, INK, linewidth=0.8)
    ax.plot(x, y, "o", color=INK)


def feature_names(columns: Iterable[str], width: int) -> list[str]:
    """Return the names of ranked features as a figure can show them."""
    briefs = wording.brief_names(columns)
    names = [literal(one[: width - 1] + "…" if len(one) > width else one, width) for one in briefs]
    if len(set(names)) < len(set(briefs)):  # they differ only at their ends
        names = [literal(name, width) for name in briefs]
    return [name if can_draw(name) else f"feature of rank {k}" for k, name in enumerate(names, 1)]


@plot("headline")
def headline(tables: Tables) -> Figure:
    """Scores on held-out rows, with 95% intervals. The dashed line is what a guess gets."""
    rows = tables["headline"].query("method != 'mean'")  # that is the guess
    datasets = list(dict.fromkeys(rows.dataset))
    if is_one := len(datasets) == 1:
        rows = stack([rows, tables["equal_depth"].assign(method="ours at equal depth")])
    names = list(rows.method) if is_one else datasets
    height = 0.35 + (0.36 if is_one else 0.16 + 0.08 * rows.method.nunique()) * len(names)
    figure, (ax,) = panels(1, height, width=ONE_COLUMN if is_one else 5.0)
    shifts = offsets(rows.method, 0.22)
    for row in rows.itertuples():
        place = names.index(row.method) if is_one else names.index(row.dataset) + shifts[row.method]
        draw_score(ax, place, row, row.method, markersize=5 if is_one else 4)
        if is_one:
            ax.text(100 * row.score, place - 0.17, percent(row.score), ha="center", size=7)
    for place, chance in enumerate(100 * rows.groupby("dataset", sort=False).chance.first()):
        ends = (-0.7, len(names) - 0.5) if is_one else (place - 0.42, place + 0.42)
        ax.plot([chance, chance], ends, **GUIDE)
    name_rows(ax, [spelled(name) for name in names] if is_one else names)
    ax.set(xlabel=f"{wording.named(rows.metric)} on held-out rows (%)")
    ax.margins(x=0.09)
    ax.set_xlim(max(ax.get_xlim()[0], -3 if rows.chance.all() else -50), min(ax.get_xlim()[1], 104))
    if is_one:
        ax.set_ylim(top=-0.7)
        ax.text(100 * rows.chance.iloc[0], -0.75, "guess", color=GREY, size=7, ha="center")
    else:
        legend_above(figure, [*keys_for(rows.method), key("guess", **GUIDE)])
    return figure


@plot("model_curves", per_dataset=True)
def curves(tables: Tables) -> Figure | None:
    """How well the held-out probabilities rank the rows of each class against the rest (left and
    middle; higher is better), and whether they can be taken at their word (right: points on the
    diagonal mean that what is called 80% likely happens 80% of the time).
    """
    lines, classes = tables["model_curves"], tables["model_classes"].set_index("label")
    if classes.empty:
        return None
    figure, (roc, recall, calibration) = panels(3, 2.4)
    names, is_few = drawn_names(classes.index), len(classes) <= FEW_CLASSES
    colours = class_colours(classes.index if is_few else classes.auc.nsmallest(_WEAKEST).index)
    faint = {"color": INK, "alpha": 0.2, "linewidth": 0.5, "zorder": 1}
    if len(classes) == 2:  # the second's ROC curve is the first's, mirrored
        shown = next(iter(tables["decision"].label), classes.index[0])
        lines = lines[(lines.label == shown) | (lines.curve == CALIBRATION)]
        colours, classes = {shown: colours[shown]}, classes.loc[[shown]]
    for ax, curve in [(roc, ROC), (recall, PRECISION_RECALL)]:
        for label, line in lines[lines.curve == curve].groupby("label"):
            ax.plot(line.x, line.y, **({"color": colours[label]} if label in colours else faint))
    mean = "mean " if len(classes) > 2 else ""
    roc.set(title=f"ROC: {mean}AUC {classes.auc.mean():.3f}", xlabel="1 − specificity")
    roc.set_ylabel("sensitivity")
    recall.set(title=f"precision-recall: {mean}AP {classes.average_precision.mean():.3f}")
    recall.set(xlabel="recall (sensitivity)", ylabel="precision")
    bins = lines[lines.curve == CALIBRATION]
    _draw_bars(calibration, bins.x, bins.y, bins.y_low, bins.y_high)
    what = names.get(bins.label.iloc[0], "the likeliest class")
    calibration.set(title="calibration", ylabel="how often it was so")
    calibration.set_xlabel(
        f"probability of {what}" if len(what) < 20 else f"probability of\n{what}"
    )
    for ax in (roc, calibration):
        ax.plot([0, 1], [0, 1], zorder=0, **GUIDE)
    for ax in (roc, recall, calibration):
        ax.set(xlim=(-0.03, 1.03), ylim=(-0.03, 1.03), aspect="equal")
    keys = [key(names[name], color=colour, linestyle="-") for name, colour in colours.items()]
    others = key(f"{len(classes) - len(colours)} classes of higher AUC", linestyle="-", **faint)
    legend_above(figure, keys if is_few else [*keys, others])
    return figure


@plot("influence", per_dataset=True)
def influence(tables: Tables) -> Figure:
    """The features that drive the model's decisions on held-out rows (feature importance). A line
    spans the middle half of the folds, and the colour is the side that more of the feature speaks
    for. Features that rise and fall together share their influence, and none need be a cause.
    """
    top, labels = tables["influence"].head(SHOWN), tables["model_classes"].label
    labels = labels if len(labels) else [HIGHER, LOWER]
    colours, sides = class_colours(labels), drawn_names(side_name(tables, k) for k in labels)
    names = {label: sides[side_name(tables, label)] for label in labels}
    figure, (ax,) = panels(1, 0.35 + 0.17 * len(top))
    is_few, places = len(labels) <= FEW_CLASSES, range(len(top))
    ax.barh(places, 100 * top.influence, 0.7, color=top.toward.map(colours) if is_few else GREY)
    ax.hlines(places, 100 * top.influence_low, 100 * top.influence_high, INK)
    ticks = zip(feature_names(top.column, 56), top.toward, strict=True)
    name_rows(ax, [name if is_few else f"{name} → {names[side]}" for name, side in ticks])
    ax.set_xlabel("share of all influence (%)")
    if is_few:
        used = sorted(set(top.toward))
        legend_above(
            figure, [key(f"toward {names[k]}", color=colours[k], marker="s") for k in used]
        )
    return figure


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
    scatter.plot([low, high], [low, high], **GUIDE)
    title = f"R² {percent(ours.score)}%, mean absolute error {number(ours.mae)}"
    name = drawable(predicted_name(tables, ""), "")
    scatter.set(xlabel=f"observed {name}".strip(), ylabel=f"predicted {name}".strip())
    scatter.set(title=title, aspect="equal")
    coverage.plot([45, 100], [45, 100], **GUIDE)
    _draw_bars(coverage, *(100 * levels[name] for name in ("x", "y", "y_low", "y_high")))
    coverage.set(title="prediction intervals", xlabel="stated level (%)", ylabel="rows inside (%)")
    return figure


FIGURES = [headline, curves, influence, fit]
