"""From held-out predictions to scores and their intervals. Every row weighs the same.

`predictions` has the columns repeat, fold, label, predicted, margin and group; for a number,
observed and estimate stand for the classes. A repeat's score is that of all its rows together, and
the repeats are averaged.
"""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from spherekernels.base.arrays import Array
from spherekernels.study.methods import Method
from spherekernels.study.number_scores import NumberRows
from spherekernels.validation.folds import most_freedom
from spherekernels.validation.intervals import (
    ALPHA,
    Interval,
    pseudo_values,
    share_interval,
    wilson_interval,
)
from spherekernels.validation.metrics import (
    METRICS,
    NUMBER_METRICS,
    chance_level,
    placements,
    score_of,
)

# Held-out rows are not independent, since each also trains the other folds' models. This factor on
# the variance allows for that; benchmarks/headline_interval.py measures the coverage.
_OVERLAP = 1.25
_MOST_UNITS = 2000  # beyond that, independent rows are left out in bundles, to save memory
_OPTIONAL = "n width_step concentration t C width_edge cost_edge heat_vmf_gap landmarks"


@dataclass(frozen=True, eq=False)
class Scored:
    """A method with its rows of the tables `svm_folds` and `svm_predictions`."""

    method: Method
    folds: pd.DataFrame
    predictions: pd.DataFrame


def summary(result: Scored, metric: str) -> dict[str, Any]:
    """Return a method's scores, the median fold's width and C, and its flags."""
    predictions = result.predictions
    folds = result.folds.assign(**{k: np.nan for k in _OPTIONAL.split() if k not in result.folds})
    median = folds.sort_values(["concentration", "C"]).iloc[(len(folds) - 1) // 2]
    metrics = NUMBER_METRICS if metric in NUMBER_METRICS else METRICS
    scores = {name: pooled_score(predictions, name) for name in metrics}
    if "accuracy" in scores:
        accuracy = score_interval(predictions, "accuracy")
        scores |= {"accuracy_low": accuracy.low, "accuracy_high": accuracy.high}
        scores["majority_accuracy"] = chance_of(predictions, "accuracy")
    main = score_interval(predictions, metric)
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
        "metric": metric,
        "score": main.estimate,
        "score_low": main.low,
        "score_high": main.high,
        "chance": chance_of(predictions, metric),
    }


def chance_of(predictions: pd.DataFrame, metric: str) -> float:
    """Return what a guess that ignores the features scores."""
    return (
        0.0 if metric == "r2" else chance_level(metric, predictions.label.value_counts().to_numpy())
    )


def confusion(predictions: pd.DataFrame) -> pd.DataFrame:
    """Return how often each class was taken for each, over all repeats."""
    cells = predictions.groupby(["map", "kernel", "label", "predicted"], sort=False)
    return cells.size().reset_index(name="count")


def pooled_score(predictions: pd.DataFrame, metric: str) -> float:
    return _rows(predictions, metric).score(metric)


def fold_values(predictions: pd.DataFrame, metric: str, by_unit: bool = False) -> Array:
    """Return each fold's pseudo-value, repeat by repeat. A fold without a score has NaN.

    `by_unit` gives those of single groups or rows instead.
    """
    found = []
    for part in _rows(predictions, metric).repeats():
        tallies = part.tallies(part.unit if by_unit else part.fold)
        values, scored = np.full(len(tallies), np.nan), tallies.any(axis=(1, 2))
        if scored.any():
            spread_of = _unit_values if by_unit else _fold_values
            values[scored] = spread_of(tallies[scored], metric)
        found.append(values)
    return np.concatenate(found)


def score_interval(predictions: pd.DataFrame, metric: str, across_folds: bool = False) -> Interval:
    """Return a score with its 95% interval: Wilson's, on the number of rows that it is worth.

    That number follows from how far the score moves when one group, or one row, is left out.
    Margins that are probabilities have one scale, and may be ranked `across_folds`.
    """
    is_split = predictions.fold.nunique() == 1
    overlap = 1.0 if is_split else _OVERLAP
    if metric in NUMBER_METRICS:
        return NumberRows.of(predictions, _units(predictions)).interval(metric, overlap)
    rows = _Rows.of(predictions.assign(fold=0) if across_folds else predictions, metric)
    if math.isnan(estimate := rows.score(metric)):
        return Interval(np.nan, np.nan, np.nan)
    first, *others = rows.repeats()
    units = len(np.unique(first.unit))
    if is_split and metric == "accuracy" and units == len(first.unit):
        return share_interval(round(first.hit.sum()), units, ALPHA)
    variance = np.mean([part.variance(metric) for part in (first, *others)])
    sizes = np.bincount(first.truth)
    # If the classes weigh alike, the small ones limit what is known.
    most = sizes.sum() if metric == "accuracy" else 1 / np.mean(1 / sizes[sizes > 0])
    most *= 1 if metric == "accuracy" else np.count_nonzero(sizes)
    worth = estimate * (1 - estimate) / variance if variance > 1e-15 else units
    freedom = min(units - 1, most_freedom(first.unit))
    return wilson_interval(estimate, min(worth, most) / overlap, freedom)


def _fold_values(tallies: Array, metric: str) -> Array:
    return pseudo_values(tallies, partial(score_of, metric))


def _unit_values(tallies: Array, metric: str) -> Array:
    """A row's ROC AUC also moves every row of the other class: this gives DeLong's variance."""
    if metric != "roc_auc":
        return _fold_values(tallies, metric)
    values = _fold_values(tallies, "balanced_accuracy")
    return 2 * values - values.mean()


def _rows(table: pd.DataFrame, metric: str) -> "_Rows | NumberRows":
    return (
        NumberRows.of(table, _units(table)) if metric in NUMBER_METRICS else _Rows.of(table, metric)
    )


def _units(table: pd.DataFrame) -> Array:
    """Return each row's group by number, or without groups a number of its own."""
    unit = pd.factorize(table.group)[0]
    return unit if unit.any() and unit.min() >= 0 else table.groupby("repeat").cumcount().to_numpy()


@dataclass(frozen=True)
class _Rows:
    """Predictions as numbers. A `unit` is a group or a row, and `hit` is NaN where undefined."""

    classes: int
    repeat: Array
    fold: Array
    unit: Array
    truth: Array
    predicted: Array
    hit: Array

    @classmethod
    def of(cls, table: pd.DataFrame, metric: str) -> "_Rows":
        codes, names = pd.factorize(pd.concat([table.label, table.predicted]), sort=True)
        truth, predicted = np.split(codes, 2)
        hit = (truth == predicted).astype(float)
        if metric == "roc_auc":
            margin = table.margin.to_numpy(float)
            for at in table.groupby(["repeat", "fold"]).indices.values():
                hit[at] = placements(truth[at] == 1, margin[at], np.ones(len(at)))
        folds = table["repeat"].to_numpy(), table.fold.to_numpy()
        return cls(len(names), *folds, _units(table), truth, predicted, hit)

    def repeats(self) -> list["_Rows"]:
        columns = self.repeat, self.fold, self.unit, self.truth, self.predicted, self.hit
        return [
            _Rows(self.classes, *(column[self.repeat == repeat] for column in columns))
            for repeat in np.unique(self.repeat)
        ]

    def score(self, metric: str) -> float:
        return float(
            np.mean([score_of(metric, one.tallies().sum(axis=0)) for one in self.repeats()])
        )

    def tallies(self, parts: Array | None = None) -> Array:
        """Return a tally for each of the parts, with shape (parts, 3, classes)."""
        part = np.unique(self.fold if parts is None else parts, return_inverse=True)[1]
        counts, cells = ~np.isnan(self.hit), (part.max() + 1) * self.classes
        sums = [
            np.bincount(part * self.classes + labels, amounts, cells).reshape(-1, self.classes)
            for labels, amounts in [
                (self.truth, np.nan_to_num(self.hit)),
                (self.truth, counts),
                (self.predicted, counts),
            ]
        ]
        return np.stack(sums, axis=1)

    def variance(self, metric: str) -> float:
        """Return the jackknife's variance of the score, as if the units were independent."""
        bundles = np.random.default_rng(0).permutation(self.unit.max() + 1) % _MOST_UNITS
        values = _unit_values(self.tallies(bundles[self.unit]), metric)
        return float(np.var(values, ddof=1)) / len(values) if len(values) > 1 else 0.0


def _in_half_or_more(flags: pd.Series) -> str | None:
    counts = flags.value_counts()
    return counts.index[0] if len(counts) and 2 * counts.iloc[0] >= len(flags) else None
