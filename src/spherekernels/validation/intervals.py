"""Intervals for cross-validated scores and for their paired differences."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field

import numpy as np
from scipy import stats

from spherekernels.base.arrays import Array

ALPHA = 0.05
BETTER, WORSE = "better", "worse"
NO_DIFFERENCE, IDENTICAL = "no detectable difference", "identical predictions"


@dataclass(frozen=True)
class Interval:
    """`method` tells a paper's reader how to get the ends again. It follows "The interval"."""

    estimate: float
    low: float
    high: float
    method: str = field(default="", compare=False, repr=False)

    @property
    def verdict(self) -> str:
        return BETTER if self.low > 0 else WORSE if self.high < 0 else NO_DIFFERENCE


def pseudo_values(tallies: Array, score_of: Callable[[Array], Array]) -> Array:
    """Return what each fold adds to the score of all folds together (the jackknife).

    Their mean is that score. With even folds they are the folds' own accuracies, and a fold that
    holds most of the rows gives a far-off value, which widens the interval as it should.
    """
    total = tallies.sum(axis=0)
    if len(tallies) == 1:
        return np.array([score_of(total)])
    without = score_of(total - tallies)
    return score_of(total) + (len(tallies) - 1) * (without.mean() - without)


def corrected_interval(
    values: Array,
    test_over_train: float,
    alpha: float,
    spread_if_constant: float = 0.0,
    novelty: Array | None = None,
    most_freedom: float = math.inf,
) -> Interval:
    """Return the mean over repeats of k folds, ± t · s · √(1/k + test rows / training rows).

    The second term (Nadeau and Bengio 2003) allows for training sets that overlap. Their first
    term counts the folds of all repeats, which raises too many false alarms for a learner as local
    as a narrow kernel. Repeats score the same rows again, so here they only sharpen s, and each
    fold does so only by its `novelty`. Unequal groups set `most_freedom`.

    Scores are discrete, so a few folds can agree by luck; `spread_if_constant` then stands in for
    s = 0. Folds whose value is NaN are left out.
    """
    if not (scored := ~np.isnan(values)).any():
        return Interval(np.nan, np.nan, np.nan)
    values, novelty = values[scored], np.ones(scored.sum()) if novelty is None else novelty[scored]
    mean, freedom = float(np.mean(values)), float(novelty.sum()) - 1
    if freedom <= 0:
        return Interval(mean, -math.inf, math.inf)
    spread = math.sqrt(novelty @ (values - mean) ** 2 / freedom)
    if spread < 1e-12:
        spread = spread_if_constant
    quantile = float(stats.t.ppf(1 - alpha / 2, min(freedom, most_freedom)))
    folds = min(len(values), 1 + 1 / test_over_train)
    if most_freedom < math.inf:  # the jackknife's own (k − 1)/k is too small for groups
        spread *= math.sqrt(folds / max(folds - 1, 1))
    half = quantile * spread * math.sqrt(1 / folds + test_over_train)
    return Interval(mean, mean - half, mean + half)


def wilson_interval(share: float, rows: float, freedom: float) -> Interval:
    """Return Wilson's 95% interval for a share of `rows` independent rows, with t in place of z."""
    t = float(stats.t.ppf(1 - ALPHA / 2, max(1, freedom)))
    pull = t**2 / rows
    centre, half = share + pull / 2, math.sqrt(pull * share * (1 - share) + pull**2 / 4)
    low, high = (centre - half) / (1 + pull), (centre + half) / (1 + pull)
    method = (
        f"holds every q with (s − q)² ≤ t² q(1 − q)/m, for the score s = {share:.4f}, Student's "
        f"t = {t:.3f} and the effective sample size m = {rows:.2f}"
    )
    return Interval(share, min(max(low, 0.0), share), max(min(high, 1.0), share), method)


def share_interval(hits: int, rows: int, alpha: float) -> Interval:
    """Return Clopper and Pearson's exact interval for a share."""
    ends = stats.binomtest(hits, rows).proportion_ci(1 - alpha)
    method = f"is Clopper and Pearson's (1934) exact one, for {hits:,} of {rows:,}"
    return Interval(hits / rows, float(ends.low), float(ends.high), method)


def mcnemar_interval(ours_right: Array, theirs_right: Array, alpha: float) -> Interval:
    """Return the difference in accuracy on one test set, which is d·(2p − 1).

    d is the share of rows on which just one is right, and p the share of those that are ours. The
    ends are the extremes over both exact intervals, so they exclude zero exactly when McNemar's
    exact test rejects at `alpha`.
    """
    wins, rows = int(np.sum(ours_right > theirs_right)), len(ours_right)
    discordant = int(np.sum(ours_right != theirs_right))
    d = share_interval(discordant, rows, alpha)
    p = share_interval(wins, discordant, alpha) if discordant else Interval(0.5, 0.0, 1.0)
    corners = np.outer([d.low, d.high], [2 * p.low - 1, 2 * p.high - 1])
    return Interval((2 * wins - discordant) / rows, float(corners.min()), float(corners.max()))
