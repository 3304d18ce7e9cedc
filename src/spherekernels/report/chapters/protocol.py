"""The chapter on one shared grid of t: the best score on it, for heat and the parametrix."""

from collections.abc import Iterator
from typing import Any

from matplotlib.figure import Figure

from spherekernels.kernels.registry import KERNELS
from spherekernels.report.chapter import Cells, Chapter, Finding, by_row, plot
from spherekernels.report.colours import INK, look
from spherekernels.report.marks import draw_interval, key, legend_above, name_rows
from spherekernels.report.style import panels
from spherekernels.study import wording
from spherekernels.study.tables import Tables
from spherekernels.study.wording import number, percent, points, points_with_ends, span, spelled


def _optimism(tables: Tables) -> Iterator[Finding]:
    heat = tables["protocols"].query("kernel == 'heat'")
    if heat.empty:
        return
    ends = dict.fromkeys(map(points, (heat.flattery.min(), heat.flattery.max())))
    answer = (
        f"The best cross-validated score is {' to '.join(ends)} points above the nested one. "
        "On this study's shared grid, "
        f"heat leads the parametrix on {(heat.lead_low > 0).sum()} of "
        f"{wording.counted(len(heat), 'data set')}, by up to {points(heat.lead.max())} points; "
        "but at one t the two can have very different widths."
    )
    evidence = [
        f"{row.dataset}: flatters heat by {points_with_ends(row, 'flattery')}; "
        f"heat leads by {points_with_ends(row, 'lead')}."
        for row in heat.itertuples()
    ]
    yield Finding("How much do the best score and one shared grid of t flatter?", answer, evidence)


@by_row("protocols", latex=True)
def _cells(row: Any) -> Cells:
    return {
        "kernel": spelled(row.kernel),
        "best t*": number(row.t_star),
        "concentration": number(row.concentration),
        "best (%)": percent(row.best_cv),
        "nested (%)": percent(row.nested_same_grid),
        "flattery": span(row.flattery_low, row.flattery_high),
        "equal widths (%)": percent(row.nested_equal_widths),
    }


@plot("protocols")
def protocols(tables: Tables) -> Figure | None:
    """One shared grid of t against equal widths, with 95% intervals. At one t the two kernels can
    have very different widths; at equal concentration only their shapes differ.
    """
    heat = tables["protocols"].query("kernel == 'heat'")
    if heat.empty:
        return None
    datasets = list(heat.dataset)
    figure, (flattery, lead) = panels(2, 0.6 + 0.22 * len(datasets), sharey=True)
    theirs, ours = {"color": INK, "marker": "s"}, look("parametrix")
    for place, row in enumerate(heat.itertuples()):
        ends = row.flattery_low, row.flattery_high
        draw_interval(flattery, place, row.flattery, *ends, look("heat"))
        draw_interval(lead, place - 0.18, row.lead, row.lead_low, row.lead_high, theirs)
    equal = tables["contrasts"].merge(heat[["dataset", "map", "kernel"]])
    parametrix = ["parametrix", KERNELS["parametrix"].same_as]
    for row in equal[equal.rival_kernel.isin(parametrix)].itertuples():
        place = datasets.index(row.dataset)
        draw_interval(lead, place + 0.18, row.difference, row.low, row.high, ours)
    for ax in (flattery, lead):
        name_rows(ax, datasets, zero_line=True)
    flattery.set_title("how much the best score flatters")
    flattery.set_xlabel("best − nested, for heat (points)")
    lead.set(title="heat against the parametrix", xlabel="heat − parametrix (points)")
    best = key("one shared grid of t, best score", **theirs)
    legend_above(figure, [best, key("equal concentrations, nested", **ours)])
    return figure


CHAPTER = Chapter(
    "protocol",
    "One shared grid of t",
    needs="protocols",
    template="""
        <p>Here the heat kernel and the parametrix get the same diffusion times t = t*·ln(n)/n, and
        each is given its best cross-validated score. The nested score makes that choice without
        the rows that it is tested on. The grid is this study's own, and so are the leads.</p>
        {{ figure("protocols") }}
        {% call(name, own) each_dataset("protocols", open_first=False) %}
        {{ table("protocols", own) }}
        {% endcall %}
    """,
    findings=[_optimism],
    figures=[protocols],
    tables=[_cells],
)
