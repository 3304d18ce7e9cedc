"""Classification's paired comparisons: what the map, the kernel and other learners are worth."""

from collections.abc import Iterator
from statistics import fmean
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from spherekernels.maps.views import FLAT_MAPS
from spherekernels.report.chapter import Cells, Finding, by_row, plot
from spherekernels.report.colours import look
from spherekernels.report.marks import draw_interval, name_rows
from spherekernels.report.style import panels
from spherekernels.study import wording
from spherekernels.study.tables import Tables
from spherekernels.study.wording import listed, method_name, number, percent, points, span, spelled
from spherekernels.validation.intervals import BETTER, IDENTICAL, NO_DIFFERENCE, WORSE

_SMALL = 0.04  # a difference in score


def map_effect(tables: Tables) -> Iterator[Finding]:
    rows = _against_flat_views(tables["contrasts"])
    if rows.empty:
        return
    # One pair speaks for each data set, fixed beforehand: its main map against no map.
    headline = rows.groupby("dataset", sort=False).head(1)
    evidence = []
    for row in headline.itertuples():
        same = rows.query("dataset == @row.dataset and map == @row.map and kernel == @row.kernel")
        against = ", and ".join(
            f"{_difference(one)} against {method_name(one.rival_map, one.rival_kernel)}"
            for one in same.itertuples()
        )
        evidence.append(f"{row.dataset}, {spelled(row.kernel)} under {row.map}: {against}.")
    answer = wording.sentence(
        _verdicts(headline, "it helps", "it hurts", "these rows show no clear gain")
    )
    if len(headline) == 1:
        answer = _one_map_effect(headline.iloc[0])
    yield Finding("Does it help to put the rows on a sphere?", answer, evidence)


def _one_map_effect(row: pd.Series) -> str:
    size = f"{spelled(row.metric)} by {percent(abs(row.difference))} points"
    raw = "the raw numbers" if row.rival_map == "none" else f"{spelled(row.rival_map)} rows"
    change = f"the {row['map']} map {'lowers' if row.difference < 0 else 'raises'} {size}"
    if row.verdict == IDENTICAL:
        return f"No: the {row['map']} map gives the same predictions as {raw}."
    if row.verdict == NO_DIFFERENCE:
        return f"Not clearly: against {raw}, {change}, which could be luck."
    return f"{'Yes' if row.verdict == BETTER else 'No, it hurts'}: against {raw}, {change}."


def kernel_effect(tables: Tables) -> Iterator[Finding]:
    of_kernels = tables["contrasts"].query("effect == 'kernel'")
    for kernel, rows in of_kernels.groupby("kernel", sort=False):
        wins, losses = (rows[rows.verdict == verdict] for verdict in (BETTER, WORSE))
        parts = [
            f"it {words} {wording.named(part.rival_kernel)} in {len(part)} of "
            f"{wording.counted(len(rows), 'comparison')}"
            for words, part in [("beats", wins), ("loses to", losses)]
            if len(part)
        ]
        if parts:
            answer = wording.sentence(", and ".join(parts))
            if len(wins) + len(losses) < len(rows):
                answer += " The other differences could be luck."
        elif (rows.verdict == IDENTICAL).all():
            answer = "No: they all make the same predictions."
        else:
            largest = rows.difference.abs().max()
            verdict = "No: simpler measures do about as well"
            verdict = verdict if largest < _SMALL else "These rows cannot tell"
            answer = f"{verdict}. The largest difference, {percent(largest)} points, could be luck."
        evidence = [_one_rival(part) for _, part in rows.groupby("rival_kernel", sort=False)]
        question = f"Does the {spelled(kernel)} kernel beat other measures of similarity?"
        yield Finding(question, answer, evidence)


def _one_rival(rows: pd.DataFrame) -> str:
    differing, outcome = rows[rows.verdict != IDENTICAL], f"{IDENTICAL}."
    if len(differing):
        largest = _difference(differing.loc[differing.difference.abs().idxmax()])
        outcome = f"{_verdicts(rows, BETTER, WORSE)}. The largest difference is {largest}."
    if gap := number(rows.heat_vmf_gap.max(), ".2g"):
        outcome += f" Where heat was selected, vMF of equal concentration is within {gap} of it."
    return f"Against {spelled(rows.rival_kernel.iloc[0])}: {outcome}"


def _against_flat_views(rows: pd.DataFrame) -> pd.DataFrame:
    return rows[(rows.effect == "map") & rows.rival_map.isin(FLAT_MAPS)]


def _verdicts(rows: pd.DataFrame, better: str, worse: str, neither: str = NO_DIFFERENCE) -> str:
    """Return the words for each verdict that occurs, with its data sets if there are several."""
    won, lost = (list(rows.dataset[rows.verdict == verdict]) for verdict in (BETTER, WORSE))
    undecided = [name for name in rows.dataset if name not in won + lost]
    return "; ".join(
        f"{words} on {listed(names)}" if rows.dataset.nunique() > 1 else words
        for words, names in [(better, won), (worse, lost), (neither, undecided)]
        if names
    )


def _difference(row: Any) -> str:
    if row.verdict == IDENTICAL:
        return IDENTICAL
    return f"{points(row.difference)} points ({span(row.low, row.high)})"


def _name(row: Any) -> str:
    if row.effect == "kernel":
        return f"{spelled(row.kernel)} − {spelled(row.rival_kernel)}, {row.map}"
    return f"{method_name(row.map, row.kernel)} − {method_name(row.rival_map, row.rival_kernel)}"


@by_row("contrasts", latex=True, too_wide=["gap to vMF"])
def table(row: Any) -> Cells:
    return {
        "contrast": _name(row),
        "points": points(row.difference),
        "interval": span(row.low, row.high),
        "verdict": row.verdict,
        "gap to vMF": number(row.heat_vmf_gap, ".2g"),
    }


@plot("contrasts")
def effects(tables: Tables) -> Figure:
    """What the main map is worth, and what the choice of kernel or learner adds after it. A data
    set's intervals hold together at 95%; a filled dot marks one that excludes zero.
    """
    rows = tables["contrasts"]
    main = rows.merge(rows.groupby("dataset").head(1)[["dataset", "map"]])
    of_map = _against_flat_views(main).groupby("dataset").head(1)
    if (shown := pd.concat([of_map, main[main.effect != "map"]])).empty:
        shown = main
    rivals = shown.rival_map.combine(shown.rival_kernel, method_name)
    rivals = rivals.where(shown.effect == "map", shown.rival_kernel.map(spelled))
    groups = list(shown.groupby(["effect", "kernel", rivals], sort=False))
    # A panel lists only its own data sets, so those of like length share a line.
    groups.sort(key=lambda group: (group[0][0] != "map", -len(group[1])))
    heights = [4 + max(len(one) for _, one in groups[k : k + 3]) for k in range(0, len(groups), 3)]
    figure, axes = panels(len(groups), 0.17 * fmean(heights), height_ratios=heights)
    for ax, ((effect, kernel, rival), part) in zip(axes, groups, strict=True):
        datasets = list(dict.fromkeys(part.dataset))
        for row in part.itertuples():
            place = datasets.index(row.dataset)
            draw_interval(ax, place, row.difference, row.low, row.high, look(row.rival_kernel))
        name_rows(ax, datasets, zero_line=True)
        ax.set_title(f"the {effect}\n{spelled(kernel)} − {rival}")
    metric = wording.named(shown.metric)
    figure.supxlabel(f"difference in {metric} (points; each panel has its own scale)")
    return figure


@plot("contrasts", per_dataset=True)
def contrasts(tables: Tables) -> Figure:
    """Paired differences on the same folds. The intervals hold together at 95%; a filled dot marks
    one that excludes zero. In brackets, the largest |heat − vMF| at equal concentration, over the
    widths that heat selected.
    """
    groups = list(tables["contrasts"].groupby(["dataset", "effect"], sort=False))
    heights = [len(part) + 0.5 for _, part in groups]
    figure, axes = panels(len(groups), 0.25 + 0.16 * fmean(heights), 1, height_ratios=heights)
    for ax, ((dataset, effect), part) in zip(axes, groups, strict=True):
        names = []
        for place, row in enumerate(part.itertuples()):
            style = look(row.kernel if effect == "map" else row.rival_kernel)
            draw_interval(ax, place, row.difference, row.low, row.high, style)
            gap = number(row.heat_vmf_gap, ".1g")
            names.append(f"{_name(row)} [{gap}]" if gap else _name(row))
        name_rows(ax, names, zero_line=True)
        ax.set_title(f"{dataset}: the {effect}")
    axes[-1].set_xlabel(f"difference in {spelled(part.metric.iloc[0])} (points)")
    return figure
