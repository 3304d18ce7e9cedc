"""Classification's paired comparisons: what the map, the kernel and other learners are worth."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from spherekernels.maps.views import FLAT_MAPS
from spherekernels.report.chapter import Finding, ShownTable, plot
from spherekernels.report.colours import look
from spherekernels.report.style import draw_interval, name_rows, panels
from spherekernels.study.tables import Tables
from spherekernels.study.wording import (
    counted,
    listed,
    method_name,
    named,
    number,
    percent,
    points,
    sentence,
    span,
    spelled,
)
from spherekernels.validation.intervals import BETTER, IDENTICAL, NO_DIFFERENCE, WORSE

_SMALL = 0.04  # a difference in score


def _map_effect(tables: Tables) -> Iterator[Finding]:
    rows = _against_flat_views(tables["contrasts"])
    if rows.empty:
        return
    # One pair speaks for each data set, fixed beforehand: its main map against no map.
    headline = rows.groupby("dataset", sort=False).head(1)
    evidence = []
    for row in headline.itertuples():
        same = rows.query("dataset == @row.dataset and map == @row.map and kernel == @row.kernel")
        evidence.append(f"{row.dataset}, {spelled(row.kernel)} under {row.map}: {_against(same)}.")
    answer = sentence(_verdicts(headline, "it helps", "it hurts", "these rows show no clear gain"))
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


def _kernel_effect(tables: Tables) -> Iterator[Finding]:
    for kernel, rows in (
        tables["contrasts"].query("effect == 'kernel'").groupby("kernel", sort=False)
    ):
        wins, losses = (rows[rows.verdict == verdict] for verdict in (BETTER, WORSE))
        parts = [
            f"it {words} {named(part.rival_kernel)} in {len(part)} of "
            f"{counted(len(rows), 'comparison')}"
            for words, part in [("beats", wins), ("loses to", losses)]
            if len(part)
        ]
        if parts:
            answer = sentence(", and ".join(parts))
            answer += " The other differences could be luck." * (
                len(wins) + len(losses) < len(rows)
            )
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


def _against(rows: pd.DataFrame) -> str:
    return ", and ".join(
        f"{_difference(row)} against {method_name(row.rival_map, row.rival_kernel)}"
        for row in rows.itertuples()
    )


def _difference(row: Any) -> str:
    if row.verdict == IDENTICAL:
        return IDENTICAL
    return f"{points(row.difference)} points ({span(row.low, row.high)})"


def _name(row: Any) -> str:
    if row.effect == "kernel":
        return f"{spelled(row.kernel)} − {spelled(row.rival_kernel)}, {row.map}"
    return f"{method_name(row.map, row.kernel)} − {method_name(row.rival_map, row.rival_kernel)}"


def _cells(tables: Tables) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "contrast": _name(row),
            "points": points(row.difference),
            "interval": span(row.low, row.high),
            "verdict": row.verdict,
            "gap to vMF": number(row.heat_vmf_gap, ".2g"),
        }
        for row in tables["contrasts"].itertuples()
    )


@plot("contrasts")
def effects(tables: Tables) -> Figure:
    """What the main map is worth, and what the choice of kernel or learner adds after it. A data
    set's intervals hold together at 95%; a filled dot marks one that excludes zero.
    """
    rows = tables["contrasts"]
    main = rows.merge(rows.groupby("dataset").head(1)[["dataset", "map"]])
    shown = pd.concat(
        [_against_flat_views(main).groupby("dataset").head(1), main[main.effect != "map"]]
    )
    if shown.empty:
        shown = main
    rivals = shown.rival_map.combine(shown.rival_kernel, method_name)
    rivals = rivals.where(shown.effect == "map", shown.rival_kernel.map(spelled))
    groups = list(shown.groupby(["effect", "kernel", rivals], sort=False))
    # A panel lists only its own data sets, so those of like length share a line.
    groups.sort(key=lambda group: (group[0][0] != "map", -len(group[1])))
    heights = [
        4 + max(len(part) for _, part in groups[k : k + 3]) for k in range(0, len(groups), 3)
    ]
    figure, axes = panels(len(groups), 0.17 * sum(heights) / len(heights), height_ratios=heights)
    for ax, ((effect, kernel, rival), part) in zip(axes, groups, strict=True):
        datasets = list(dict.fromkeys(part.dataset))
        for row in part.itertuples():
            place = datasets.index(row.dataset)
            draw_interval(ax, place, row.difference, row.low, row.high, look(row.rival_kernel))
        name_rows(ax, datasets, zero_line=True)
        ax.set_title(f"the {effect}\n{spelled(kernel)} − {rival}")
    metric = named(shown.metric)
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
    figure, axes = panels(
        len(groups), 0.25 + 0.16 * sum(heights) / len(groups), 1, height_ratios=heights
    )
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


FINDINGS = [_map_effect, _kernel_effect]
FIGURES = [effects, contrasts]
TABLE = ShownTable("contrasts", _cells, latex=True, too_wide=["gap to vMF"])
