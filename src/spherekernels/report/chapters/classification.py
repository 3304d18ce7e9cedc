"""The chapter on the kernels: how well each method scores, and how its search went."""

from collections.abc import Iterator
from typing import Any

import pandas as pd

from spherekernels.kernels.registry import KERNELS
from spherekernels.report.chapter import Chapter, ShownTable
from spherekernels.report.chapters import classification_figures, contrasts
from spherekernels.study.tables import Tables
from spherekernels.study.wording import is_kernel, listed, method_name, number, percent, spelled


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
    wide, enough, improvable = svm.width_edge == "wide", lead < 0.01, svm.accuracy < 1
    for flagged, warning in [
        (svm.indefinite_folds > 0, "The kernel is indefinite at a width that it selected"),
        (wide & enough, "The widest kernel was selected; the kernel without a width is enough"),
        (wide & ~enough & improvable, "The widest kernel of the grid was selected"),
        (
            (svm.width_edge == "narrow") & improvable,
            "The narrowest kernel of the grid was selected",
        ),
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


def _ends(row: Any) -> tuple[float, float]:
    """Return the interval of the accuracy, or without one that of the study's score."""
    low, high = row.accuracy_low, row.accuracy_high
    return (row.score_low, row.score_high) if pd.isna(low) else (low, high)


def _scores(tables: Tables) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "map": spelled(row.map) if row.kernel in KERNELS else "",
            "kernel": spelled(row.kernel),
            "accuracy (%)": percent(row.accuracy),
            "R² (%)": percent(row.r2),
            "95% interval": " to ".join(map(percent, _ends(row))),
            "mean absolute error": number(row.mae),
            "balanced (%)": percent(row.balanced_accuracy),
            "macro-F1 (%)": percent(row.macro_f1),
            "ROC AUC": number(row.roc_auc, ".3f"),
            "concentration": number(row.concentration),
            "t": number(row.t),
            "C": number(row.C, "g"),
            "grid's edge": ", ".join(
                f"{edge}{what}"
                for edge, what in [(row.width_edge, ""), (row.cost_edge, " C")]
                if isinstance(edge, str)
            ),
        }
        for row in tables["svm"].itertuples()
    )


CHAPTER = Chapter(
    "classification",
    "Kernels compared",
    needs="svm",
    findings=contrasts.FINDINGS,
    remarks=[_remarks],
    figures=[*contrasts.FIGURES, *classification_figures.FIGURES],
    tables=[
        ShownTable(
            "svm", _scores, latex=True, too_wide=["macro-F1 (%)", "ROC AUC", "t", "grid's edge"]
        ),
        contrasts.TABLE,
    ],
    helpers={"other_learners": lambda svm: svm.kernel[~is_kernel(svm)]},
)
