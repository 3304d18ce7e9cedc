"""Held-out predictions of a number, for scores.py. They have `observed` and `estimate`."""

import math
from dataclasses import dataclass
from functools import partial

import numpy as np
import pandas as pd
from scipy import stats

from spherekernels.base.arrays import Array
from spherekernels.validation.folds import most_freedom
from spherekernels.validation.intervals import ALPHA, Interval, pseudo_values
from spherekernels.validation.metrics import error_terms, score_of


@dataclass(frozen=True)
class NumberRows:
    """`terms` has each row's part of a tally, and a `unit` is a group or a row."""

    repeat: Array
    fold: Array
    unit: Array
    terms: Array

    @classmethod
    def of(cls, table: pd.DataFrame, unit: Array) -> "NumberRows":
        centre = table.observed.mean()  # so that the sum of squares keeps its digits
        terms = error_terms(table.observed.to_numpy() - centre, table.estimate.to_numpy() - centre)
        return cls(table["repeat"].to_numpy(), table.fold.to_numpy(), unit, terms)

    def repeats(self) -> list["NumberRows"]:
        return [
            NumberRows(*(column[self.repeat == repeat] for column in vars(self).values()))
            for repeat in np.unique(self.repeat)
        ]

    def tallies(self, parts: Array | None = None) -> Array:
        """Return a tally for each of the parts, with shape (parts, 5, 1)."""
        part = np.unique(self.fold if parts is None else parts, return_inverse=True)[1]
        return np.stack([np.bincount(part, term) for term in self.terms.T], axis=1)[..., None]

    def score(self, metric: str) -> float:
        return float(
            np.mean([score_of(metric, one.tallies().sum(axis=0)) for one in self.repeats()])
        )

    def interval(self, metric: str, overlap: float) -> Interval:
        """Return the jackknife's interval, on the logarithm of the error, which cannot be negative.

        The error of R² is 1 − R². `overlap` is a factor on the variance.
        """
        estimate, repeats = self.score(metric), self.repeats()
        error, units = 1 - estimate if metric == "r2" else estimate, len(np.unique(self.unit))
        if units < 2 or not error > 0:
            return Interval(estimate, *[estimate if error == 0 else np.nan] * 2)
        values = [
            pseudo_values(one.tallies(one.unit), partial(score_of, metric)) for one in repeats
        ]
        spread = math.sqrt(overlap * np.mean([np.var(one, ddof=1) for one in values]) / units)
        freedom = min(units - 1, most_freedom(repeats[0].unit))
        reach = np.exp(min(50, stats.t.ppf(1 - ALPHA / 2, freedom) * spread / error))
        if metric == "r2":
            return Interval(estimate, 1 - error * reach, 1 - error / reach)
        return Interval(estimate, error / reach, error * reach)
