"""Heat and the parametrix on one shared grid of t*, and the best cross-validated score on it.

That score is selected on the folds that it is measured on. Nesting the same search shows how much
this alone flatters; the rest of the difference from our protocol is the grid's.
"""

import math

import numpy as np
import pandas as pd

from spherekernels.base.arrays import Array
from spherekernels.learner.grid import best_cell
from spherekernels.svm.search import Search
from spherekernels.validation.folds import most_freedom
from spherekernels.validation.intervals import ALPHA, Interval, corrected_interval, pseudo_values
from spherekernels.validation.metrics import pooled_scores, score_of
from spherekernels.validation.plan import Fit, Plan

KERNELS = ("heat", "parametrix")


def protocol_folds(search: Search, plan: Plan, groups: Array | None = None) -> pd.DataFrame:
    """Each fold's score at the cell that is best over all folds, and at the one that it chose."""
    outer_fits = [Fit(split.train, (split.test,)) for split in plan.splits]
    by_fit = [grid.tallies for grid in search.score_grid([*plan.fits, *outer_fits])]
    tallies = [own[0] for own in by_fit[len(plan.fits) :]]
    width, cost = best = best_cell(pooled_scores(search.metric, tallies))
    outer, kernel = score_of(search.metric, np.array(tallies)), search.kernels[width]
    return pd.DataFrame(
        {
            "repeat": split.repeat,
            "fold": split.fold,
            "train_rows": len(split.train),
            "test_rows": len(split.test),
            "t_star": kernel.describe()["t"] * kernel.n / math.log(kernel.n),
            "concentration": kernel.concentration,
            "C": search.costs[cost],
            "best_cv": scores[best],
            "nested": scores[best_cell(plan.inner_scores(search.metric, by_fit, split))],
            "novelty": split.novelty,
            "most_freedom": most_freedom(groups),
        }
        for split, scores in zip(plan.splits, outer, strict=True)
    )


def compare_protocols(shared: pd.DataFrame, ours: pd.DataFrame, metric: str) -> pd.DataFrame:
    """One row per kernel of one data set, with its lead over the parametrix under each protocol."""
    ours = ours[ours["map"] == shared["map"].iloc[0]].replace(
        {"kernel": {"geodesic": "parametrix"}}
    )
    ours = ours.drop_duplicates(["kernel", "repeat", "fold"])
    by_kernel = dict(list(shared.groupby("kernel", sort=False)))
    rows = []
    for kernel, folds in by_kernel.items():
        best = _fold_values(folds, "best_cv")
        gaps = {"flattery": best - _fold_values(folds, "nested")}
        if kernel != "parametrix":
            gaps["lead"] = best - _fold_values(by_kernel["parametrix"], "best_cv")
        row = {
            **folds[["map", "kernel", "t_star", "concentration", "C"]].iloc[0],
            "metric": metric,
            "best_cv": _over_rows(folds, "best_cv"),
            "nested_same_grid": _over_rows(folds, "nested"),
            "nested_equal_widths": _over_rows(ours[ours.kernel == kernel], metric),
        }
        for name, values in gaps.items():
            gap = _interval(values, folds)
            row |= {name: gap.estimate, f"{name}_low": gap.low, f"{name}_high": gap.high}
        rows.append(row)
    return pd.DataFrame(rows)


def _over_rows(folds: pd.DataFrame, column: str) -> float:
    """Return the mean of the folds' scores, each weighed by its rows."""
    rows = folds.test_rows[folds[column].notna()].sum()
    return float((folds[column] * folds.test_rows).sum() / rows) if rows else np.nan


def _fold_values(folds: pd.DataFrame, column: str) -> pd.Series:
    scored = folds.reset_index(drop=True).dropna(subset=column)
    sums = scored.assign(total=scored[column] * scored.test_rows)[["total", "test_rows"]]
    return pd.concat(
        pd.Series(pseudo_values(part.to_numpy(), lambda s: s[..., 0] / s[..., 1]), part.index)
        for _, part in sums.groupby(scored["repeat"])
    )


def _interval(values: pd.Series, folds: pd.DataFrame) -> Interval:
    overlap, novelty = folds.test_rows.sum() / folds.train_rows.sum(), folds.novelty.to_numpy(float)
    return corrected_interval(
        values.to_numpy(), overlap, ALPHA, 0.0, novelty[values.index], folds.most_freedom.min()
    )
