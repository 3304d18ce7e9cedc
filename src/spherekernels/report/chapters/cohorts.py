"""The chapter on whether the score will hold elsewhere: cohorts, confounders and covariates."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from spherekernels.report.chapter import Cells, Chapter, ShownTable, by_row, plot
from spherekernels.report.colours import GREY, GUIDE, INK
from spherekernels.report.lettering import drawn_names
from spherekernels.report.marks import (
    draw_matrix,
    draw_score,
    key,
    keys_for,
    legend_above,
    name_rows,
    offsets,
)
from spherekernels.report.style import panels
from spherekernels.study.confounders import UNCHECKED
from spherekernels.study.covariates import ALONE, BOTH, DATA
from spherekernels.study.procedure import MODEL
from spherekernels.study.tables import Tables, stack
from spherekernels.study.wording import number, percent, points_with_ends, spelled, with_ends

_MEAN = "mean: a new cohort"
_INPUTS = {ALONE: "the covariates alone", DATA: "the data alone", BOTH: "both"}
_MOST_NUMBERED = 12  # cohorts, whose cells have room for their scores


@plot("cohorts", per_dataset=True)
def cohorts(tables: Tables) -> Figure:
    """Left: the score in each cohort while it was held out, with its 95% interval. A cross is the
    score there when folds mix all cohorts, so the gap to it is the cost of moving. Right: our model
    trained on one cohort alone and tested on another; on the diagonal, by folds within the cohort.
    """
    rows, means = (tables[name].query("method != 'mean'") for name in ("cohorts", "headline"))
    names, shifts = drawn_names(rows.cohort), offsets(rows.method, 0.22)
    places = {name: place for place, name in enumerate(names)}
    height = max(2.4, (len(names) + 1) * (0.14 + 0.09 * len(shifts)))
    figure, (forest, matrix) = panels(2, min(height, 9), width_ratios=[1.35, 1])
    for row in stack([rows, means]).dropna(subset="score").itertuples():
        draw_score(forest, places.get(row.cohort, len(names)) + shifts[row.method], row, row.method)
    ours = rows[rows.method == MODEL]
    cross: dict[str, Any] = {"color": INK, "marker": "x", "linestyle": "none"}
    forest.plot(100 * ours.pooled, ours.cohort.map(places) + shifts[MODEL], **cross)
    forest.axvline(chance := 100 * means.chance.iloc[0], **GUIDE)
    forest.axhline(len(names) - 0.5, color=GREY, linewidth=0.5)
    sizes = ours.set_index("cohort").rows
    name_rows(forest, [*(f"{names[name]} ({sizes[name]:,.0f})" for name in names), _MEAN])
    forest.set_xlabel(f"{spelled(means.metric.iloc[0])} in the held-out cohort (%)")
    grid = tables["transfer"].pivot(index="training", columns="test", values="score")
    grid = 100 * grid.reindex(index=list(names), columns=list(names)).to_numpy(float)
    numbered = ~np.isnan(grid) & (len(grid) <= _MOST_NUMBERED)
    draw_matrix(matrix, grid, list(names.values()), chance, numbered)
    matrix.set(xlabel="tested on", ylabel="trained on")
    legend_above(figure, [*keys_for(rows.method), key("ours, cohorts pooled", **cross)])
    return figure


def _scores(tables: Tables) -> pd.DataFrame:
    rows = tables["cohorts"].query("method != 'mean'")
    means = tables["headline"].assign(cohort=_MEAN).query("method != 'mean'")
    means = means.assign(pooled=rows.pooled[rows.score.notna()].mean())
    return pd.DataFrame(
        {
            "cohort": name,
            "rows": number(part.rows.iloc[0], ",.0f"),
            **{spelled(one.method): with_ends(one, "score") or "none" for one in part.itertuples()},
            "ours, cohorts pooled": percent(part.pooled.iloc[0]),
        }
        for name, part in stack([rows, means]).groupby("cohort", sort=False)
    )


def _decision(tables: Tables) -> pd.DataFrame:
    rates = ("sensitivity", "specificity")
    return pd.DataFrame(
        {"cohort": row.cohort, **{rate: with_ends(row, rate) for rate in rates}}
        for _, row in tables["decision"].iloc[1:].iterrows()
    )


def _confounders(tables: Tables) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "fact": row.fact,
            "verdict": row.verdict,
            "link to the label, %": percent(row.with_label),
            "to the predictions, %": percent(row.with_predictions),
            "score within it, %": percent(row.score),
            "nearly tells the label in": row.strong_in,
        }
        for row in tables["confounders"].itertuples()
        if row.verdict != UNCHECKED
    )


@by_row("covariates")
def _covariates(row: Any) -> Cells:
    return {
        "from": _INPUTS[row.inputs],
        f"{spelled(row.metric)} (95% interval)": with_ends(row, "score"),
        "the data add, points": points_with_ends(row, "gain"),
    }


CHAPTER = Chapter(
    "cohorts",
    "Will it hold elsewhere?",
    needs="headline",
    is_answer=True,
    figures=[cohorts],
    tables=[
        ShownTable("cohorts", _scores),
        ShownTable("decision", _decision),
        ShownTable("confounders", _confounders),
        _covariates,
    ],
)
