"""The chapter on the kernels: how well each method scores, and how its search went."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import Normalize, PowerNorm
from matplotlib.figure import Figure

from spherekernels.kernels.registry import KERNELS
from spherekernels.report.chapter import Cells, Chapter, by_row, plot
from spherekernels.report.chapters import contrasts
from spherekernels.report.colours import DARK_TO_LIGHT, look
from spherekernels.report.lettering import columns_of, drawn_names
from spherekernels.report.marks import draw_matrix, draw_score, key, keys_for, legend_above
from spherekernels.report.style import ONE_COLUMN, TWO_COLUMNS, panels
from spherekernels.study.procedure import MODEL
from spherekernels.study.tables import Tables, stack
from spherekernels.study.wording import is_kernel, listed, method_name, number, percent, spelled

_SIDE_BY_SIDE, _MOST_NAMED = 15, 80  # classes in a confusion matrix


def _remarks(tables: Tables) -> Iterator[str]:
    svm = tables["svm"].assign(accuracy=tables["svm"].accuracy.fillna(tables["svm"].r2))
    for row in svm.dropna(subset="landmarks").drop_duplicates("dataset").itertuples():
        yield (
            f"{row.dataset}: the kernels are approximate, on {row.landmarks:,.0f} landmarks, with "
            "width and C chosen on a sample. Only definite kernels can be run so."
        )
    # A wide kernel at a large C can still bend, so ask whether the flat one really keeps up.
    without_width = svm[is_kernel(svm) & svm.concentration.isna()]
    flat = without_width.groupby(["dataset", "map"]).accuracy.max()
    lead = svm.accuracy - svm.join(flat.rename("flat"), on=["dataset", "map"]).flat
    wide, narrow = svm.width_edge == "wide", svm.width_edge == "narrow"
    enough, improvable = lead < 0.01, svm.accuracy < 1
    for flagged, warning in [
        (svm.indefinite_folds > 0, "The kernel is indefinite at a width that it selected"),
        (wide & enough, "The widest kernel was selected; the kernel without a width is enough"),
        (wide & ~enough & improvable, "The widest kernel of the grid was selected"),
        (narrow & improvable, "The narrowest kernel of the grid was selected"),
        ((svm.cost_edge == "high") & improvable, "The largest C of the grid was selected"),
        ((svm.cost_edge == "low") & improvable, "The smallest C of the grid was selected"),
        (svm.unconverged_folds > 0, "A selected fit stopped at the cap on iterations"),
    ]:
        if flagged.any():
            yield f"{warning}: {_methods(svm[flagged])}."
    cells = tables["svm_grid"]
    if stopped := int((~cells.converged.astype(bool)).sum()):
        yield (
            f"In {stopped} of the searches' {len(cells):,} cells a fit stopped at the cap on "
            "iterations, and was scored as it stood; svm_grid.csv marks them."
        )


def _methods(svm: pd.DataFrame) -> str:
    """Return the methods' names, data set by data set."""
    names = svm["map"].combine(svm.kernel, method_name)
    by_dataset = names.groupby(svm.dataset, sort=False)
    return "; ".join(f"{dataset} ({listed(part, 4)})" for dataset, part in by_dataset)


@by_row("svm", latex=True, too_wide=["macro-F1 (%)", "ROC AUC", "t", "grid's edge"])
def _scores(row: Any) -> Cells:
    ends = row.accuracy_low, row.accuracy_high
    ends = (row.score_low, row.score_high) if pd.isna(ends[0]) else ends
    edges = [(row.width_edge, ""), (row.cost_edge, " C")]
    return {
        "map": spelled(row.map) if row.kernel in KERNELS else "",
        "kernel": spelled(row.kernel),
        "accuracy (%)": percent(row.accuracy),
        "R² (%)": percent(row.r2),
        "95% interval": " to ".join(map(percent, ends)),
        "mean absolute error": number(row.mae),
        "balanced (%)": percent(row.balanced_accuracy),
        "macro-F1 (%)": percent(row.macro_f1),
        "ROC AUC": number(row.roc_auc, ".3f"),
        "concentration": number(row.concentration),
        "t": number(row.t),
        "C": number(row.C, "g"),
        "grid's edge": ", ".join(edge + what for edge, what in edges if isinstance(edge, str)),
    }


@plot("svm")
def accuracy(tables: Tables) -> Figure:
    """Accuracy or R² on held-out rows, with 95% intervals. Two intervals can overlap where the
    paired difference is clear, so judge a pair by its contrast.
    """
    svm = tables["svm"]
    groups = list(svm.groupby("dataset", sort=False))
    longest = max(len(part) for _, part in groups)
    width = ONE_COLUMN if len(groups) == 1 else TWO_COLUMNS
    figure, axes = panels(len(groups), 0.6 + 0.12 * longest, width=width)
    for ax, (dataset, part) in zip(axes, groups, strict=True):
        top, centres = 0, {}
        label = f"{spelled(part.metric.iloc[0])} (%)"
        if part.accuracy.notna().any():  # else the study's own score stands in
            label = f"accuracy (%)\nmajority class: {100 * part.majority_accuracy.iloc[0]:.1f}"
            part = part.assign(
                score=part.accuracy, score_low=part.accuracy_low, score_high=part.accuracy_high
            )
        for name, rows in part.groupby(part["map"].where(is_kernel(part), part.kernel), sort=False):
            for place, row in enumerate(rows.itertuples(), top):
                draw_score(ax, place, row, row.kernel)
            if top:
                ax.axhline(top - 1, color="#dddddd", linewidth=0.6)
            centres[spelled(name)] = top + (len(rows) - 1) / 2
            top += len(rows) + 1
        ax.set_yticks(list(centres.values()), list(centres))
        ax.tick_params(axis="y", length=0)
        ax.set(ylim=(top - 1, -1), title=dataset, xlabel=label)
    legend_above(figure, keys_for(svm.kernel[is_kernel(svm)]) or keys_for(svm.kernel))
    return figure


@plot("svm_grid", per_dataset=True)
def grid(tables: Tables) -> Figure | None:
    """The score on the inner folds over width and C; wider kernels are on the left. Dots mark the
    cells that the outer folds chose.
    """
    cells = _main_methods(tables["svm_grid"].dropna(subset="width_step"))
    if cells.empty:
        return None
    chosen = tables["svm_folds"]
    groups = list(cells.groupby(["map", "kernel"], sort=False))
    figure, axes = panels(len(groups), 1.6, columns=4, sharey=True)
    scale = Normalize(100 * cells.inner_score.max() - 8, 100 * cells.inner_score.max())
    for ax, ((map, kernel), part) in zip(axes, groups, strict=True):
        scores = 100 * part.pivot_table("inner_score", "C", "width_step")
        steps, costs = list(scores.columns), list(scores.index)
        image = ax.imshow(scores, DARK_TO_LIGHT, scale, origin="lower", aspect="auto")
        picks = chosen[(chosen["map"] == map) & (chosen.kernel == kernel)]
        dots = picks.groupby(["width_step", "C"], as_index=False).size()
        x, y = dots.width_step.map(steps.index), dots.C.map(costs.index)
        ax.scatter(x, y, 4 + 40 * dots["size"] / len(picks), look("heat")["color"], linewidths=0)
        shown = range(0, len(steps), 1 + len(steps) // 10)
        ax.set_xticks(shown, [f"{steps[k]:.2g}".replace("-", "−") for k in shown], size=6)
        marked = range(0, len(costs), 1 if len(costs) <= 10 else 4)
        ax.set_yticks(marked, [f"{costs[k]:g}" for k in marked])
        ax.set(title=method_name(map, kernel), xlabel="width step")
    axes[0].set_ylabel("C" if cells.penalty.isna().all() else "C = 1 / penalty")
    label = f"{spelled(cells.metric.iloc[0])} (%)"
    figure.colorbar(image, ax=axes, label=label, extend="min", aspect=14, pad=0.01)
    return figure


@plot("learning_curves", per_dataset=True)
def learning(tables: Tables) -> Figure:
    """Learning curves, with width and C chosen anew at each size. A band is one standard deviation
    over the folds.
    """
    curves = _main_methods(tables["learning_curves"])
    figure, (ax,) = panels(1, 2.3, width=ONE_COLUMN)
    groups = list(curves.groupby(["map", "kernel"], sort=False))
    for place, ((_, kernel), part) in enumerate(groups):
        scores = (100 * part.balanced_accuracy).groupby(part.rows_per_class)
        mean, spread, style = scores.mean(), scores.std(), look(kernel)
        x = mean.index * 1.04 ** (place - len(groups) / 2)  # curves often coincide
        ax.plot(x, mean, markeredgewidth=0, **style)
        ax.fill_between(x, mean - spread, mean + spread, color=style["color"], alpha=0.12, lw=0)
    sizes = sorted(set(curves.rows_per_class))
    ax.set(xscale="log", xlabel="training rows per class", ylabel="balanced accuracy (%)")
    ax.set_title(curves.dataset.iloc[0])
    ax.set_xticks(sizes, [f"{size:g}" for size in sizes])
    ax.minorticks_off()
    legend_above(figure, [key(method_name(*method), **look(method[1])) for method, _ in groups])
    return figure


@plot("confusion", per_dataset=True)
def confusion(tables: Tables) -> Figure | None:
    """Where held-out rows of each class went, in percent of the class. Our model is first. Of the
    kernels under one map the most accurate is shown, and with over 15 classes only one method.
    """
    if (svm := _main_methods(tables["svm"])).empty:
        return None
    best = svm.accuracy.groupby(svm["map"].where(is_kernel(svm), svm.kernel), sort=False).idxmax()
    ours = tables["confusion"].loc[lambda rows: rows.kernel == MODEL]
    cells = stack([ours, svm.loc[best, ["map", "kernel"]].merge(tables["confusion"])])
    groups = list(cells.groupby(["map", "kernel"], sort=False))
    classes = sorted({*cells.label, *cells.predicted})
    drawn = drawn_names([*tables["classes"].label, *classes])
    if len(classes) > _SIDE_BY_SIDE:
        top = stack([ours, svm.loc[[svm.accuracy.idxmax()]]])[["map", "kernel"]].head(1)
        return _large_confusion(top.merge(cells), {name: drawn[name] for name in classes})
    names = [drawn[name] for name in classes]
    room = 0.06 * max([12, *map(columns_of, names)])  # for upright names
    figure, axes = panels(len(groups), 2.0 + room, columns=2, sharey=True)
    for ax, (method, part) in zip(axes, groups, strict=True):
        shares = _shares(part, classes)
        draw_matrix(ax, shares, names, 0, numbered=shares >= 0.5)
        ax.spines[:].set_visible(False)
        ax.set(title=f"{part.dataset.iloc[0]}: {method_name(*method)}", xlabel="predicted class")
    for ax in axes[::2]:
        ax.set_ylabel("true class")
    return figure


def _large_confusion(cells: pd.DataFrame, names: dict[str, str]) -> Figure:
    """Draw one method's matrix as wide as the page, with the classes that are most mistaken."""
    first, shares = cells.iloc[0], _shares(cells, list(names))
    kept = np.sort(np.argsort(shares.diagonal(), kind="stable")[:_MOST_NAMED])
    ticks = np.array(list(names.values()))[kept]
    figure, (ax,) = panels(1, min(6.4, 3.0 + 0.08 * len(kept)))
    # On a linear scale, mistakes that are spread over many classes would all look white.
    image = ax.imshow(shares[np.ix_(kept, kept)], norm=PowerNorm(0.5, 0, 100), cmap="Blues")
    ax.set_xticks(range(len(kept)), ticks, rotation=90)
    ax.set_yticks(range(len(kept)), ticks)
    ax.grid(color="#00000012", linewidth=0.3)  # leads the eye from a cell to its names
    ax.set_axisbelow(False)
    ax.tick_params(labelsize=min(7, 370 / len(kept)), length=1.5, width=0.3, pad=1)
    ax.spines[:].set_visible(False)
    title = f"{first.dataset}: {method_name(first['map'], first.kernel)}"
    if len(kept) < len(names):
        title += f", the {len(kept)} most mistaken of {len(names):,} classes"
    ax.set(title=title, xlabel="predicted class", ylabel="true class")
    bar = ax.inset_axes((1.02, 0.3, 0.02, 0.4))
    figure.colorbar(image, bar, label="% of the true class", ticks=[0, 5, 20, 50, 100])
    return figure


def _shares(cells: pd.DataFrame, classes: list[str]) -> np.ndarray:
    """Return the confusion matrix in percent of each row, which is a true class."""
    counts = cells.pivot_table("count", "label", "predicted", aggfunc="sum")
    counts = counts.reindex(index=classes, columns=classes).fillna(0).to_numpy()
    return 100 * counts / np.maximum(counts.sum(axis=1, keepdims=True), 1)


def _main_methods(rows: pd.DataFrame) -> pd.DataFrame:
    """Return the rows of the main map (the first), of unmapped kernels and of other learners."""
    return rows[rows["map"].isin([*rows["map"].iloc[:1], "none"]) | ~is_kernel(rows)]


CHAPTER = Chapter(
    "classification",
    "Kernels compared",
    needs="svm",
    findings=[contrasts.map_effect, contrasts.kernel_effect],
    remarks=[_remarks],
    figures=[contrasts.effects, contrasts.contrasts, accuracy, grid, learning, confusion],
    tables=[_scores, contrasts.table],
    helpers={"other_learners": lambda svm: svm.kernel[~is_kernel(svm)]},
)
