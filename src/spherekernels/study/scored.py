"""A method with its held-out predictions, and the row that sums them up."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from spherekernels.study.methods import Method
from spherekernels.validation.rules import Rule, ends, main_score
from spherekernels.validation.scores import chance_of, pooled_score
from spherekernels.validation.targets import target_for

_OPTIONAL = "n width_step concentration t C width_edge cost_edge heat_vmf_gap landmarks"


@dataclass(frozen=True, eq=False)
class Scored:
    """A method, its rows of `svm_folds` and `svm_predictions`, and its plan's rule."""

    method: Method
    folds: pd.DataFrame
    predictions: pd.DataFrame
    rule: Rule

    @property
    def form(self) -> str | None:
        """What a linear baseline made of the rows in most folds."""
        return next(iter(self.folds.get("form", pd.Series()).mode()), None)


def summary(result: Scored, metric: str) -> dict[str, Any]:
    """Return a method's scores, the median fold's width and C, and its flags."""
    predictions = result.predictions
    folds = result.folds.assign(**{k: np.nan for k in _OPTIONAL.split() if k not in result.folds})
    median = folds.sort_values(["concentration", "C"]).iloc[(len(folds) - 1) // 2]
    scores = {one.name: pooled_score(predictions, one.name) for one in target_for(metric).metrics}
    if not result.rule.pools_folds:  # the main score is then a mean over cohorts, here too
        scores[metric] = result.rule.score(predictions, metric).estimate
    if "accuracy" in scores:
        scores |= ends("accuracy", result.rule.score(predictions, "accuracy"))
        scores["majority_accuracy"] = chance_of(predictions, "accuracy")
    return {
        "map": result.method.map,
        "kernel": result.method.name,
        **scores,
        **median[["n", "width_step", "concentration", "t", "C"]],
        "folds": len(folds),
        "width_edge": _in_half_or_more(folds.width_edge),
        "cost_edge": _in_half_or_more(folds.cost_edge),
        "duplicate_share": folds.duplicates.sum(min_count=1) / folds.test_rows.sum(),
        "unconverged_folds": int((~folds.converged.astype(bool)).sum()),
        "indefinite_folds": int(folds.indefinite.sum()),
        "heat_vmf_gap": folds.heat_vmf_gap.max(),
        "landmarks": folds.landmarks.astype(float).max(),
        **main_score(predictions, metric, result.rule),
        "form": result.form,
    }


def confusion(predictions: pd.DataFrame) -> pd.DataFrame:
    """Return how often each class was taken for each, over all repeats."""
    cells = predictions[predictions.label != ""].groupby(
        ["map", "kernel", "label", "predicted"], sort=False
    )
    return cells.size().reset_index(name="count")


def _in_half_or_more(flags: pd.Series) -> str | None:
    counts = flags.value_counts()
    return counts.index[0] if len(counts) and 2 * counts.iloc[0] >= len(flags) else None
