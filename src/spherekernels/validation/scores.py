"""From held-out predictions to scores and their intervals. Every row weighs the same.

`predictions` has the columns repeat, fold, label, predicted, margin and group; for a number,
observed and estimate stand for the classes. A repeat's score is that of all its rows together, and
the repeats are averaged.
"""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd
from scipy import stats

from spherekernels.base.arrays import Array, dense
from spherekernels.validation.association import FEW_GROUPS, SHARED_TRAINING, gains_by_stratum
from spherekernels.validation.folds import most_freedom
from spherekernels.validation.intervals import ALPHA, Interval, pseudo_values, wilson_interval
from spherekernels.validation.metrics import METRICS, score_of
from spherekernels.validation.targets import Numbers, target_for

_AGREEING = 0.75
_MOST_UNITS = 2000  # beyond that, independent rows are left out in bundles, to save memory


@dataclass(frozen=True)
class _Repeat:
    """One repeat's rows: each one's `fold`, its `unit` (its group or itself) and its terms."""

    fold: Array
    unit: Array
    amounts: Array
    classes: Array

    def tallies(self, parts: Array) -> Array:
        """Return a tally for each of the parts, with shape (parts, kinds of sum, classes or 1)."""
        part, kinds = np.unique(parts, return_inverse=True)[1], self.amounts.shape[1]
        sums = np.zeros((part.max() + 1, kinds, self.classes.max() + 1))
        np.add.at(sums, (part[:, None], np.arange(kinds), self.classes), self.amounts)
        return sums


def _repeats(table: pd.DataFrame, metric: str) -> list[_Repeat]:
    amounts, classes = target_for(metric).row_terms(table, metric)
    groups = pd.factorize(table.group)[0] if is_grouped(table) else None
    repeat, fold, found = table["repeat"].to_numpy(), table.fold.to_numpy(), []
    for at in (np.flatnonzero(repeat == one) for one in np.unique(repeat)):
        unit = np.arange(len(at)) if groups is None else groups[at]
        found.append(_Repeat(fold[at], unit, amounts[at], classes[at]))
    return found


def is_grouped(predictions: pd.DataFrame) -> bool:
    """Whether the rows are in several groups, of which some have more than one row."""
    groups = _first(predictions, "group")
    return bool(groups.notna().all() and 1 < groups.nunique() < len(groups))


def _first(predictions: pd.DataFrame, column: str) -> pd.Series:
    repeat = predictions["repeat"].to_numpy()
    return predictions[column][repeat == repeat.min()]


def chance_of(predictions: pd.DataFrame, metric: str) -> float:
    """Return what a guess that ignores the features scores."""
    truth = predictions[target_for(metric).columns[0]]
    return METRICS[metric].chance(truth.value_counts().to_numpy())


def p_within_groups(predictions: pd.DataFrame, metric: str) -> float:
    """Return the p-value for "within each group, the predictions are unrelated to the truth".

    A handful of groups leaves the next group's score open, however plain the signal in each. This
    asks only whether there is one, by the mean and variance under shuffling within the groups
    (Mantel and Haenszel 1959). That variance counts twice, since groups train each other's models.
    It is NaN where groups are many or do not agree, or where the truth is the same throughout each.
    """
    first = predictions[predictions["repeat"] == predictions["repeat"].min()]
    if not is_grouped(first) or first.group.nunique() > FEW_GROUPS:
        return np.nan
    kind = target_for(metric)
    both = dense(kind.as_vectors(first[list(kind.columns)].to_numpy().ravel("F")))
    true, said = np.split(both, 2)
    gains, variances = gains_by_stratum(true, said, first.group.to_numpy())
    if len(gains) < 2 or np.mean(gains > 0) <= _AGREEING:
        return np.nan
    return float(stats.norm.sf(gains.sum() / np.sqrt(SHARED_TRAINING * variances.sum())))


def pooled_score(predictions: pd.DataFrame, metric: str) -> float:
    return _mean_score(_repeats(predictions, metric), metric)


def _mean_score(repeats: list[_Repeat], metric: str) -> float:
    return float(np.mean([score_of(metric, one.tallies(one.fold).sum(axis=0)) for one in repeats]))


def fold_values(predictions: pd.DataFrame, metric: str, by_unit: bool = False) -> Array:
    """Return each fold's pseudo-value, repeat by repeat. A fold without a score has NaN.

    `by_unit` gives those of single groups or rows instead.
    """
    found = []
    for part in _repeats(predictions, metric):
        tallies = part.tallies(part.unit if by_unit else part.fold)
        values, scored = np.full(len(tallies), np.nan), tallies.any(axis=(1, 2))
        if scored.any():
            values[scored] = _jackknife(tallies[scored], metric, by_unit)
        found.append(values)
    return np.concatenate(found)


def score_interval(predictions: pd.DataFrame, metric: str, overlap: float) -> Interval:
    """Return a score with its 95% interval, from how far it moves when one unit is left out.

    A unit is a group or a row, and `overlap` is a factor on that variance. For classes the interval
    is Wilson's, on the number of rows that the score is worth. For a number it is taken on the
    logarithm of the error, which cannot be negative; the error of R² is 1 − R².
    """
    repeats = _repeats(predictions, metric)
    if math.isnan(estimate := _mean_score(repeats, metric)):
        return Interval(np.nan, np.nan, np.nan)
    is_number, units = target_for(metric) is Numbers, len(np.unique(repeats[0].unit))
    variance = np.mean([_variance(part, metric, not is_number) for part in repeats])
    freedom = min(units - 1, most_freedom(repeats[0].unit))
    origin = (
        f"{f'{overlap:g} times ' * (overlap != 1)}its "
        f"{'DeLong (1988)' if metric == 'roc_auc' else 'jackknife'} variance over {units:,} "
        f"{'groups' if is_grouped(predictions) else 'samples'}"
    )
    if is_number:
        error = 1 - estimate if metric == "r2" else estimate
        if units < 2 or not error > 0:
            end = estimate if error == 0 else np.nan
            return Interval(estimate, end, end)
        spread, t = math.sqrt(overlap * variance), stats.t.ppf(1 - ALPHA / 2, freedom)
        reach = np.exp(min(50, t * spread / error))
        low, high = error / reach, error * reach
        method = (
            f"is 1 − u·exp(±t·e/u), for u = 1 − R² = {error:.4g}, Student's t = {t:.3f} and the "
            f"standard error e = {spread:.4g}, whose square is {origin}"
        )
        if metric == "r2":
            return Interval(estimate, 1 - high, 1 - low, method)
        return Interval(estimate, low, high)
    sizes = _first(predictions, "label").value_counts()
    # If the classes weigh alike, the small ones limit what is known.
    most = sizes.sum() if metric == "accuracy" else len(sizes) / np.mean(1 / sizes)
    worth = estimate * (1 - estimate) / variance if variance > 1e-15 else units
    found = wilson_interval(estimate, min(worth, most) / overlap, freedom)
    size = f"s(1 − s) over {origin}, but at most {most / overlap:,.0f}"
    return replace(found, method=f"{found.method}. That size is {size}")


def score_variance(predictions: pd.DataFrame, metric: str) -> float:
    """Return the variance of the score of one test set, over its rows or groups."""
    return _variance(_repeats(predictions, metric)[0], metric, target_for(metric) is not Numbers)


def _variance(part: _Repeat, metric: str, in_bundles: bool) -> float:
    """Return the jackknife's variance of the score, as if the units were independent."""
    bundles = np.random.default_rng(0).permutation(part.unit.max() + 1) % _MOST_UNITS
    values = _jackknife(part.tallies(bundles[part.unit] if in_bundles else part.unit), metric, True)
    return float(np.var(values, ddof=1)) / len(values) if len(values) > 1 else 0.0


def _jackknife(tallies: Array, metric: str, of_units: bool) -> Array:
    if not (of_units and metric == "roc_auc"):
        return pseudo_values(tallies, partial(score_of, metric))
    # A row's ROC AUC also moves every row of the other class: this gives DeLong's variance.
    values = pseudo_values(tallies, partial(score_of, "balanced_accuracy"))
    return 2 * values - values.mean()
