"""Probabilities from the margins between pairs of classes, calibrated on held-out rows.

Class k's standing is s_k = −log Σ_j exp(−a·f_kj): a soft minimum of its margins over all other
classes. Then p ∝ exp(T·s_k + b·log prior_k). With two classes that is Platt's scaling. Its three
numbers serve all classes, so a handful of rows per class is enough to fit them.

With more classes, a margin says little of those that are far away, and the distance d_k to a
class's nearest kept vector adds much. Two more numbers give the final p' ∝ p^u · exp(−v·d_k).
"""

from dataclasses import dataclass, replace
from functools import cache
from typing import Self

import numpy as np
from scipy import optimize
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist
from scipy.special import softmax

from spherekernels.base.arrays import Array
from spherekernels.base.sampling import sample_rows
from spherekernels.base.threads import serial_blas
from spherekernels.learner.expansion import pair_sides
from spherekernels.migrations import Migrating

ROWS_TO_CALIBRATE = 3000
_SHARPNESS = (0.5, 32.0)
_MOST_HEAT, _MOST_PRIOR = 50.0, 3.0
_LARGEST_EXPONENT = 80.0  # within float32
_LEAST_LEAD = 0.02
_PLACES, _STEPS = 1500, 40
_AMONG = 0.95  # of the stations have their nearest within the distance at which fading starts


@dataclass(frozen=True)
class Calibration(Migrating):
    """a is `sharpness`, T·a is `slope`, b is `prior_weight`, u is `trust` and v is `nearness`."""

    sharpness: float
    slope: float
    prior_weight: float
    priors: Array
    trust: float = 1.0
    nearness: float = 0.0
    least_lead: float = _LEAST_LEAD

    @classmethod
    def fit(
        cls, pairs: Array, rows: Array, y: Array, weights: Array | None, roughly: bool = False
    ) -> Self:
        """Minimise the log loss of the held-out margins (rows, pairs) of these training `rows`.

        `roughly` leaves the sharpness in the middle of its range, which is enough to compare fits.
        """
        weights = np.ones(len(y)) if weights is None else weights
        priors, classes = np.bincount(y, weights) / weights.sum(), y.max() + 1
        targets = _targets(y[rows], weights[rows], classes)

        @cache
        def best_at(log_sharpness: float) -> optimize.OptimizeResult:
            standing = _standings(pairs, classes, np.exp(log_sharpness))
            return _fit_slopes(standing, np.log(priors), targets, -_MOST_PRIOR, _MOST_PRIOR)

        chosen = 0.0  # of two classes, the soft minimum is the one margin
        if classes > 2 and roughly:
            chosen = float(np.mean(np.log(_SHARPNESS)))
        elif classes > 2:
            chosen = optimize.minimize_scalar(
                lambda x: best_at(x).fun, bounds=np.log(_SHARPNESS), options={"xatol": 0.2}
            ).x
        slope, prior_weight = best_at(chosen).x.tolist()
        return cls(float(np.exp(chosen)), slope, prior_weight, priors)

    def with_distances(self, pairs: Array, distances: Array, y: Array, weights: Array) -> Self:
        """Fit u and v to held-out rows' margins, and their distances to each class."""
        targets = _targets(y, weights, len(self.priors))
        trust, nearness = _fit_slopes(self._logits(pairs), -distances, targets, 0.0, _MOST_HEAT).x
        return replace(self, trust=float(trust), nearness=float(nearness))

    def logits(self, pairs: Array, distances: Array) -> Array:
        """Return log p' but for a constant."""
        return self.trust * self._logits(pairs) - self.nearness * distances

    def probabilities(self, pairs: Array) -> Array:
        return softmax(self._logits(pairs), axis=1)

    def _logits(self, pairs: Array) -> Array:
        standing = _standings(pairs, len(self.priors), self.sharpness)
        return self.slope * standing + self.prior_weight * np.log(self.priors)

    def pull_back(self, pairs: Array, by_class: Array) -> Array:
        """Return the derivative of Σ_k by_class_k · s_k / a by each pair's margin."""
        first, second = np.triu_indices(len(self.priors), 1)
        losses, sums = _losses(pairs, len(self.priors), self.sharpness)
        scaled = by_class / sums
        return scaled[:, first] * losses - scaled[:, second] / losses


def with_winners_ahead(p: Array, winners: Array, least_lead: float = _LEAST_LEAD) -> Array:
    """Return probabilities under which each row's winner is the most probable class.

    Where the vote is close, the calibration may favour others. They are brought level with the
    winner, which then leads by under `least_lead`: the less, the more it trailed. So such rows keep
    their order, and no two are tied.
    """
    rows, others = np.arange(len(p)), p.copy()
    others[rows, winners] = 0
    leads = p[rows, winners] - others.max(axis=1)
    for row in np.flatnonzero(leads < least_lead):
        own, level, lead = p[row], [winners[row]], leads[row]
        for other in np.argsort(-own, kind="stable"):
            if other != winners[row] and own[other] >= own[level].mean():
                level.append(other)
        own[level] = own[level].mean()
        gain = (least_lead**2 / (2 * least_lead - lead) - max(lead, 0)) / 2
        own *= 1 - gain / (1 - own[winners[row]])
        own[winners[row]] += 1 - own.sum()
    return p


def above_threshold(p: Array, positive: int, threshold: Array | float) -> Array:
    """Return the positive class where its probability is above the threshold, else the next."""
    p = p.copy()
    p[:, positive] = np.where(p[:, positive] > threshold, 2, -1)
    return p.argmax(axis=1)


def fading_curve(places: Array, y: Array, seed: int) -> Array:
    """Return chords, and the trust at each: from 1 among the stations to 0 far away.

    It follows how much more often than by chance two stations so far apart share their class.
    """
    some, distinct = sample_rows(len(y), _PLACES, seed), np.unique(places, axis=0)
    start = np.quantile(KDTree(distinct).query(distinct, [2])[0], _AMONG)
    chords, agree = pdist(places[some]), pdist(y[some, None]) == 0
    edges = np.geomspace(start, max(chords.max(), 2 * start), _STEPS)
    steps = np.searchsorted(edges, chords).clip(max=_STEPS - 1)
    counts = np.bincount(steps, minlength=_STEPS)
    used = np.flatnonzero(counts)
    shares = np.bincount(steps, agree)[used] / counts[used]
    excess = optimize.isotonic_regression(shares, weights=counts[used], increasing=False).x
    excess -= agree.mean()
    trust = np.clip(excess / max(excess[0], 1e-9), 0, 1)
    trust[0] = 1
    return np.array([[*edges[used], 2 * edges[-1]], [*trust, 0]])


def faded(p: Array, priors: Array, curve: Array, stations: Array, places: Array) -> Array:
    """Return the probabilities at these places, drawn toward the classes' shares."""
    trust = np.interp(KDTree(stations).query(places)[0], *curve)[:, None]
    return trust * p + (1 - trust) * priors


def _losses(pairs: Array, classes: int, sharpness: float) -> tuple[Array, Array]:
    """Return exp(−a·f) for each pair's first class, and each class's sum over its rivals."""
    exponents = pairs * pairs.dtype.type(-sharpness)
    losses = np.exp(exponents.clip(-_LARGEST_EXPONENT, _LARGEST_EXPONENT, out=exponents))
    first, second = pair_sides(classes)
    return losses, (losses @ first + (1 / losses) @ second).astype(np.float64)


def _standings(pairs: Array, classes: int, sharpness: float) -> Array:
    return -np.log(_losses(pairs, classes, sharpness)[1]) / sharpness


def _targets(y: Array, weights: Array, classes: int) -> Array:
    """Return Platt's targets, weighted. Few rows that are all right give no certainty."""
    sizes = np.maximum(np.bincount(y, weights, classes), np.bincount(y, None, classes))
    slack = 1 / (sizes[y] + 2)
    targets = np.repeat(slack[:, None] / (classes - 1), classes, axis=1)
    targets[np.arange(len(y)), y] = 1 - slack
    return targets * (weights / max(weights.sum(), 1e-300))[:, None]


def _fit_slopes(
    main: Array, other: Array, targets: Array, lowest: float, highest: float
) -> optimize.OptimizeResult:
    """Fit the factors on two scores of each class. The bounds are those of the `other`'s."""
    # With the rows last, each sum over the classes is quick.
    scores = np.ascontiguousarray(np.transpose(np.broadcast_arrays(main, other), (0, 2, 1)))
    wanted, weights = np.einsum("scr,rc->s", scores, targets), targets.sum(axis=1)

    def loss(slopes: Array) -> tuple[float, Array]:
        logits = slopes[0] * scores[0] + slopes[1] * scores[1]
        p = np.exp(logits - (peaks := logits.max(axis=0)))
        sums = p.sum(axis=0)
        found = scores.reshape(2, -1) @ (p * (weights / sums)).ravel()
        return float(weights @ (peaks + np.log(sums)) - slopes @ wanted), found - wanted

    # A negative slope would turn the model round, where its margins are only noise.
    bounds = [(0.0, _MOST_HEAT), (lowest, highest)]
    with serial_blas():  # more threads only wait for each other here
        return optimize.minimize(loss, [1.0, 0.0], jac=True, bounds=bounds, method="L-BFGS-B")
