"""How held-out predictions give the interval of a score, and of a difference between two.

That depends on how the rows were held out, so each kind of plan names its rule. The predictions
are tables as in scores.py, and `folds` has a row for each split, as the table `svm_folds` has.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import stats
from scipy.special import expit, logit

from spherekernels.base.arrays import Array
from spherekernels.validation.association import signal_within
from spherekernels.validation.intervals import (
    ALPHA,
    Interval,
    corrected_interval,
    mcnemar_interval,
    share_interval,
)
from spherekernels.validation.scores import (
    chance_of,
    fold_values,
    is_grouped,
    p_within_groups,
    pooled_score,
    score_interval,
    score_variance,
)
from spherekernels.validation.targets import Classes, Numbers, target_for

_PLAIN_WITHIN = 0.005  # a second way to beat chance must add few false alarms
SIGNAL = 0.01  # one-sided, and strict because a study tries up to three learners
_SHARED = 1.5  # on a cohort's own variance, since cohorts train each other's models


class Pair(NamedTuple):
    """Two methods' predictions on the same `folds`, to be compared in `metric`.

    Unless `keep_metric`, a rule may take another metric, which has an exact test.
    """

    ours: pd.DataFrame
    theirs: pd.DataFrame
    folds: pd.DataFrame
    metric: str
    keep_metric: bool = False


@dataclass(frozen=True)
class Difference:
    """One method's score in `metric` less another's, and the name of the `test` behind it."""

    interval: Interval
    metric: str
    test: str


class Rule(ABC):
    pools_folds = True  # whether the rows of all folds are of one population

    @abstractmethod
    def score(self, predictions: pd.DataFrame, metric: str) -> Interval:
        """Return the score with its 95% interval."""

    @abstractmethod
    def difference(self, pair: Pair, alpha: float) -> Difference:
        """Return our lead, with an interval that misses it in a share `alpha` of studies."""

    @abstractmethod
    def test_in_words(self, metric: str, has_groups: bool) -> str:
        """Return how a paper ends "we compared them by …"."""

    def luck(self, predictions: pd.DataFrame, metric: str) -> dict[str, float]:
        """Return what a guess gets, and any p-value for "no better than that", as columns."""
        within = p_within_groups(predictions, metric)
        return {"chance": chance_of(predictions, metric), "p_within": within}


class Resampled(Rule):
    """For splits whose test rows also train the other splits' models."""

    # So held-out rows are not independent. This factor on the variance allows for that;
    # benchmarks/headline_interval.py measures the coverage.
    overlap = 1.25

    def score(self, predictions: pd.DataFrame, metric: str) -> Interval:
        return score_interval(predictions, metric, self.overlap)

    def difference(self, pair: Pair, alpha: float) -> Difference:
        ours, theirs, folds, metric, _ = pair
        gaps, by_chance = fold_values(ours, metric) - fold_values(theirs, metric), 0.0
        if target_for(metric) is Classes and metric != "roc_auc":
            # The spread of a fold's difference if each disagreement were a coin toss.
            by_chance = math.sqrt(Classes.differ(ours, theirs).mean() / folds.test_rows.mean())
        overlap = folds.test_rows.sum() / folds.train_rows.sum()
        freedom = folds.novelty.to_numpy(float), folds.most_freedom.min()
        found = corrected_interval(gaps, overlap, alpha, by_chance, *freedom)
        return Difference(found, metric, "corrected t")

    def test_in_words(self, metric: str, has_groups: bool) -> str:
        return (
            "a corrected resampled t-test (Nadeau and Bengio 2003), with the variance "
            "s²(1/k + n_test/n_train) for the differences in the k folds of a repeat"
        )


class OneTestSet(Rule):
    """For test rows that took no part in any fit. Each of them, or each group, counts once."""

    def score(self, predictions: pd.DataFrame, metric: str) -> Interval:
        if metric == "accuracy" and not is_grouped(predictions):
            return share_interval(int(_right(predictions).sum()), len(predictions), ALPHA)
        return score_interval(predictions, metric, 1.0)

    def difference(self, pair: Pair, alpha: float) -> Difference:
        ours, theirs, folds, metric, keep_metric = pair
        freedom = folds.most_freedom.min()
        is_exact = metric == "accuracy" and np.isinf(freedom)
        if is_exact or (target_for(metric) is Classes and not keep_metric):
            found = mcnemar_interval(_right(ours), _right(theirs), alpha)
            return Difference(found, "accuracy", "McNemar")
        gaps = fold_values(ours, metric, by_unit=True) - fold_values(theirs, metric, by_unit=True)
        found = corrected_interval(gaps, 1e-12, alpha, most_freedom=freedom)
        return Difference(found, metric, "paired t")

    def test_in_words(self, metric: str, has_groups: bool) -> str:
        if metric == "accuracy" and not has_groups:
            return "McNemar's exact test"
        return "a paired t-test on jackknife values"


class ByCohort(Rule):
    """For folds that are cohorts. Each counts once, and the interval is for their mean.

    That answers what a new cohort should expect. Whether these cohorts show a signal at all is
    another question, which all their rows answer: `p_signal`.
    """

    pools_folds = False

    def score(self, predictions: pd.DataFrame, metric: str) -> Interval:
        parts = scored_cohorts(predictions, metric)
        scores = np.array([pooled_score(part, metric) for part in parts])
        variances = np.array([score_variance(part, metric) for part in parts])
        if len(parts) < 2:
            lowest = -math.inf if target_for(metric) is Numbers else 0.0
            return Interval(pd.Series(scores).mean(), lowest, 1.0, "is open: one cohort was scored")
        mean, rows = float(scores.mean()), np.array([len(part) for part in parts])
        if target_for(metric) is Numbers:
            scale, rest = "log(1 − R²)", np.maximum(1 - scores, 1e-12)
            half, words = _half_width(np.log(rest), variances / rest**2)
            low, high = 1 - (1 - mean) * np.exp(np.minimum([half, -half], 50))
        else:  # half a row keeps a perfect score finite, and uncertain
            scale, shares = "logit", np.clip(scores, 0.5 / rows, 1 - 0.5 / rows)
            slopes = shares * (1 - shares)
            within = np.where(variances > 1e-15, variances, slopes / rows) / slopes**2
            half, words = _half_width(logit(shares), within)
            low, high = expit(logit(shares.mean()) + np.array([-half, half]))
        origin = "DeLong (1988)" if metric == "roc_auc" else "jackknife"
        method = (
            f"is the {scale} of that mean ± {words}, the larger of the variance between the "
            f"cohorts on that scale and {_SHARED:g} times their mean {origin} variance"
        )
        return Interval(mean, min(float(low), mean), max(float(high), mean), method)

    def difference(self, pair: Pair, alpha: float) -> Difference:
        gaps, variances, metric = [], [], pair.metric
        for one, other in zip(*(scored_cohorts(p, metric) for p in pair[:2]), strict=True):
            gaps.append(pooled_score(one, metric) - pooled_score(other, metric))
            by_unit = fold_values(one, metric, True) - fold_values(other, metric, True)
            variances.append(np.nanvar(by_unit) / max(len(by_unit) - 1, 1))
        mean = float(np.mean(gaps))
        half = _half_width(np.array(gaps), np.array(variances), alpha)[0] if gaps[1:] else math.inf
        most = math.inf if target_for(metric) is Numbers else 1.0  # two shares differ by no more
        found = Interval(mean, max(mean - half, -most), min(mean + half, most))
        return Difference(found, metric, "t over cohorts")

    def test_in_words(self, metric: str, has_groups: bool) -> str:
        return "a paired t-test over the cohorts, with its variance found in the same way"

    def luck(self, predictions: pd.DataFrame, metric: str) -> dict[str, float]:
        chances = [chance_of(part, metric) for part in scored_cohorts(predictions, metric)]
        p = signal_within(predictions, metric, predictions.fold)[1]
        return {"chance": pd.Series(chances).mean(), "p_signal": p}


def scored_cohorts(predictions: pd.DataFrame, metric: str) -> list[pd.DataFrame]:
    """Return the predictions of each cohort that has a score. One of a single class has none."""
    true = target_for(metric).columns[0]
    is_one_class = predictions[true].nunique() == 1  # as for a class's sensitivity
    parts = (part for _, part in predictions.groupby("fold"))
    return [part for part in parts if is_one_class or part[true].nunique() > 1]


def _half_width(values: Array, variances: Array, alpha: float = ALPHA) -> tuple[float, str]:
    """Return half the interval of a mean over cohorts, and its formula with its numbers."""
    k, variance = len(values), max(values.var(ddof=1), _SHARED * variances.mean())
    t = float(stats.t.ppf(1 - alpha / 2, k - 1))
    words = f"t·√(v/k), for k = {k} cohorts, Student's t = {t:.3f} and v = {variance:.4g}"
    return t * math.sqrt(variance / k), words


def _right(predictions: pd.DataFrame) -> np.ndarray:
    return (predictions.predicted == predictions.label).to_numpy()


RESAMPLED, ONE_TEST_SET, BY_COHORT = Resampled(), OneTestSet(), ByCohort()


def ends(name: str, interval: Interval) -> dict[str, float]:
    """Return an interval as the columns `name`, `name_low` and `name_high`."""
    return {name: interval.estimate, f"{name}_low": interval.low, f"{name}_high": interval.high}


def main_score(
    predictions: pd.DataFrame, metric: str, rule: Rule, in_words: bool = False
) -> dict[str, Any]:
    """Return the score with its interval, what a guess gets, and if asked the interval's method."""
    found = rule.score(predictions, metric)
    score = {"metric": metric, **ends("score", found), **rule.luck(predictions, metric)}
    return score | {"interval": found.method} if in_words else score


def beats_chance(score: Any) -> bool:
    """Whether a row with the keys of `main_score` is clearly better than guessing."""
    if pd.notna(p := score.get("p_signal")):
        return bool(p < SIGNAL)
    is_within = score.get("p_within", 1) < _PLAIN_WITHIN and score["score"] > score["chance"]
    return bool(score["score_low"] > score["chance"] or is_within)
