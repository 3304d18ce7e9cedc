"""How held-out predictions give the interval of a score, and of a difference between two.

That depends on how the rows were held out, so each kind of plan names its rule. The predictions
are tables as in scores.py, and `folds` has a row for each split, as the table `svm_folds` has.
"""

import math
from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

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
    score_interval,
)
from spherekernels.validation.targets import Classes, target_for

_PLAIN_WITHIN = 0.005  # a second way to beat chance must add few false alarms


@dataclass(frozen=True)
class Difference:
    """One method's score in `metric` less another's, and the name of the `test` behind it."""

    interval: Interval
    metric: str
    test: str


class Rule(ABC):
    @abstractmethod
    def score(self, predictions: pd.DataFrame, metric: str) -> Interval:
        """Return the score with its 95% interval."""

    @abstractmethod
    def difference(
        self,
        ours: pd.DataFrame,
        theirs: pd.DataFrame,
        folds: pd.DataFrame,
        metric: str,
        alpha: float,
        keep_metric: bool = False,
    ) -> Difference:
        """Return our lead. Unless `keep_metric`, it may be in a metric that has an exact test."""

    @abstractmethod
    def in_words(self, metric: str, has_groups: bool) -> tuple[str, str]:
        """Return how a paper ends "with a 95% interval …", and "we compared them by …"."""


class Resampled(Rule):
    """For splits whose test rows also train the other splits' models."""

    # So held-out rows are not independent. This factor on the variance allows for that;
    # benchmarks/headline_interval.py measures the coverage.
    overlap = 1.25

    def score(self, predictions: pd.DataFrame, metric: str) -> Interval:
        return score_interval(predictions, metric, self.overlap)

    def difference(
        self,
        ours: pd.DataFrame,
        theirs: pd.DataFrame,
        folds: pd.DataFrame,
        metric: str,
        alpha: float,
        keep_metric: bool = False,
    ) -> Difference:
        gaps, by_chance = fold_values(ours, metric) - fold_values(theirs, metric), 0.0
        if target_for(metric) is Classes and metric != "roc_auc":
            # The spread of a fold's difference if each disagreement were a coin toss.
            by_chance = math.sqrt(Classes.differ(ours, theirs).mean() / folds.test_rows.mean())
        overlap = folds.test_rows.sum() / folds.train_rows.sum()
        freedom = folds.novelty.to_numpy(float), folds.most_freedom.min()
        found = corrected_interval(gaps, overlap, alpha, by_chance, *freedom)
        return Difference(found, metric, "corrected t")

    def in_words(self, metric: str, has_groups: bool) -> tuple[str, str]:
        test = "a corrected resampled t-test (Nadeau and Bengio 2003)"
        return target_for(metric).interval_words, test


class OneTestSet(Rule):
    """For test rows that took no part in any fit. Each of them, or each group, counts once."""

    def score(self, predictions: pd.DataFrame, metric: str) -> Interval:
        if metric == "accuracy" and not is_grouped(predictions):
            return share_interval(int(_right(predictions).sum()), len(predictions), ALPHA)
        return score_interval(predictions, metric, 1.0)

    def difference(
        self,
        ours: pd.DataFrame,
        theirs: pd.DataFrame,
        folds: pd.DataFrame,
        metric: str,
        alpha: float,
        keep_metric: bool = False,
    ) -> Difference:
        freedom = folds.most_freedom.min()
        is_exact = metric == "accuracy" and np.isinf(freedom)
        if is_exact or (target_for(metric) is Classes and not keep_metric):
            found = mcnemar_interval(_right(ours), _right(theirs), alpha)
            return Difference(found, "accuracy", "McNemar")
        gaps = fold_values(ours, metric, by_unit=True) - fold_values(theirs, metric, by_unit=True)
        found = corrected_interval(gaps, 1e-12, alpha, most_freedom=freedom)
        return Difference(found, metric, "paired t")

    def in_words(self, metric: str, has_groups: bool) -> tuple[str, str]:
        if metric == "accuracy" and not has_groups:
            return "from the binomial distribution", "McNemar's exact test"
        return target_for(metric).interval_words, "a paired t-test on jackknife values"


def _right(predictions: pd.DataFrame) -> np.ndarray:
    return (predictions.predicted == predictions.label).to_numpy()


RESAMPLED, ONE_TEST_SET = Resampled(), OneTestSet()


def ends(name: str, interval: Interval) -> dict[str, float]:
    """Return an interval as the columns `name`, `name_low` and `name_high`."""
    return {name: interval.estimate, f"{name}_low": interval.low, f"{name}_high": interval.high}


def main_score(predictions: pd.DataFrame, metric: str, rule: Rule) -> dict[str, Any]:
    """Return the score with its interval, and what a guess gets."""
    score = ends("score", rule.score(predictions, metric))
    luck = {
        "chance": chance_of(predictions, metric),
        "p_within": p_within_groups(predictions, metric),
    }
    return {"metric": metric, **score, **luck}


def beats_chance(score: Any) -> bool:
    """Whether a row with the keys of `main_score` is clearly better than guessing."""
    is_within = score.get("p_within", 1) < _PLAIN_WITHIN and score["score"] > score["chance"]
    return bool(score["score_low"] > score["chance"] or is_within)
