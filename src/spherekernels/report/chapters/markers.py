"""The chapter on single features that differ, and on how many of them are enough."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from spherekernels.report.chapter import Chapter, ShownTable, plot
from spherekernels.report.chapters.model_figures import feature_names
from spherekernels.report.colours import FEW_CLASSES, GREY, INK, class_colours, look
from spherekernels.report.lettering import drawn_names
from spherekernels.report.marks import key, legend_above, name_rows
from spherekernels.report.style import ONE_COLUMN, panels
from spherekernels.study.markers import FALSE_DISCOVERIES
from spherekernels.study.tables import Tables
from spherekernels.study.wording import number, percent, spelled

_SHOWN = 20


def found_markers(tables: Tables) -> pd.DataFrame:
    """Return the markers under the false discovery rate: each once, for a class that has more."""
    rows = tables["markers"]
    rows = rows[(rows.fdr < FALSE_DISCOVERIES) & ((rows.label == "") | (rows.effect > 0.5))]
    return rows.drop_duplicates("column")


def _top(tables: Tables) -> pd.DataFrame:
    rows = found_markers(tables)
    if tables["markers"].label.nunique() > 2:  # the classes take turns
        rows = rows.iloc[np.argsort(rows.groupby("label").cumcount().to_numpy(), kind="stable")]
    return rows.head(_SHOWN)


@plot("markers", per_dataset=True)
def markers(tables: Tables) -> Figure | None:
    """The plainest markers, each for the class that has more of it. The panels show how large the
    difference is, how many rows have the feature at all (open dots: the other classes), and where
    there are cohorts, whether each points the same way (red) or the other way (blue).
    """
    if (top := _top(tables)).empty:  # as for clusters, which have no p-values
        return None
    by_cohort = top.filter(regex="^effect_").dropna(axis=1, how="all")
    labels, has_gaps = tables["markers"].label, bool((top.prevalence_rest < 0.95).any())
    count, is_class = 1 + has_gaps + (not by_cohort.empty), bool(labels.iloc[0])
    figure, axes = panels(count, 0.6 + 0.16 * len(top), sharey=True)
    names, is_few = drawn_names(labels), labels.nunique() <= FEW_CLASSES
    palette, places = class_colours(labels), np.arange(len(top))
    colours = [palette[label] if is_few else GREY for label in top.label]
    middle, measure = (0.5, "ROC AUC") if is_class else (0.0, "rank correlation")
    if top.log2_fold_change.notna().all():
        axes[0].barh(places, top.log2_fold_change, 0.7, color=colours, linewidth=0)
        axes[0].set_xlabel("log₂ fold change" + " per SD of the target" * (not is_class))
    else:
        axes[0].barh(places, top.effect - middle, 0.7, middle, color=colours, linewidth=0)
        axes[0].set_xlabel(measure)
    if has_gaps:
        own, rest = 100 * top.prevalence, 100 * top.prevalence_rest
        axes[1].hlines(places, rest, own, GREY, linewidth=0.6, zorder=0)
        axes[1].scatter(rest, places, 14, "white", edgecolors=INK, linewidths=0.6)
        axes[1].scatter(own, places, 16, colours, linewidths=0)
        axes[1].set(xlabel="prevalence (%)", xlim=(-5, 105))
    if not by_cohort.empty:
        sides = (by_cohort - middle).mul(np.sign(top.effect - middle), axis=0).to_numpy(float)
        reach, ax = np.nanmax(np.abs(sides)), axes[-1]
        image = ax.imshow(middle + sides, "RdBu_r", vmin=middle - reach, vmax=middle + reach)
        shown = drawn_names(cohorts := [name.removeprefix("effect_") for name in by_cohort])
        ax.set_xticks(range(len(cohorts)), [shown[name] for name in cohorts], rotation=90)
        ax.set_aspect("auto")
        figure.colorbar(image, ax=ax, label=f"{measure} in the cohort", shrink=0.7)
    ticks = zip(feature_names(top.column, 44), top.label, strict=True)
    name_rows(axes[0], [name if is_few else f"{name} → {names[label]}" for name, label in ticks])
    if is_class and is_few:
        used = sorted(set(top.label))
        legend_above(
            figure, [key(f"more in {names[k]}", color=palette[k], marker="s") for k in used]
        )
    return figure


@plot("panels", per_dataset=True)
def panel(tables: Tables) -> Figure:
    """The held-out score of a linear rule on the top markers, with its 95% interval. Each split
    chose its markers from its own training rows. The level line is our model, on all features.
    """
    rows, ours = tables["panels"], tables["headline"].iloc[0]
    figure, (ax,) = panels(1, 1.8, width=ONE_COLUMN)
    low, high = (100 * rows[end].clip(-1) for end in ("score_low", "score_high"))
    ax.vlines(rows.features, low, high, INK, linewidth=0.8)
    ax.plot(rows.features, 100 * rows.score, color=INK, marker="o")
    ax.axhline(100 * ours.score, color=(colour := look("model")["color"]), zorder=0)
    ax.set(xscale="log", xlabel="markers in the panel", ylabel=f"{spelled(ours.metric)} (%)")
    ax.set_xticks(rows.features, [f"{size:.0f}" for size in rows.features])
    ax.minorticks_off()
    legend_above(figure, [key("our model, all features", color=colour, linestyle="-")])
    return figure


def _markers(tables: Tables) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "feature": row.column,
            "more in": row.label,
            "ROC AUC" if row.label else "rank correlation": number(row.effect, ".2f"),
            "log₂ fold change": number(row.log2_fold_change, ".2f"),
            "prevalence, %": percent(row.prevalence),
            "in the rest": percent(row.prevalence_rest),
            "FDR": number(row.fdr, ".1g"),
            "cohorts that agree": f"{row.agreeing:.0f} of {row.cohorts:.0f}" * (row.cohorts > 0),
        }
        for row in _top(tables).itertuples()
    )


CHAPTER = Chapter(
    "markers",
    "Markers",
    needs="markers",
    unless="clusters",
    is_answer=True,
    figures=[markers, panel],
    tables=[ShownTable("markers", _markers)],
    helpers={"found_markers": found_markers},
)
