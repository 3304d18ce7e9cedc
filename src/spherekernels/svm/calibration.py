"""Probabilities from the margins between pairs of classes, calibrated on held-out rows.

Class k's standing is s_k = −log Σ_j exp(−a·f_kj): a soft minimum of its margins over all other
classes. Then p ∝ exp(T·s_k + b·log prior_k). With two classes that is Platt's scaling. Its three
numbers serve all classes, so a handful of rows per class is enough to fit them.

With more classes, a margin says little of those that are far away, and the distance d_k to a
class's nearest kept vector adds much. Two more numbers give the final p' ∝ p^u · exp(−v·d_k).
"""

from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Self

import numpy as np
from scipy import optimize, sparse
from scipy.special import log_softmax, softmax

from spherekernels.base.arrays import Array
from spherekernels.base.threads import serial_blas
from spherekernels.migrations import Migrating

ROWS_TO_CALIBRATE = 3000
_SHARPNESS = (0.5, 32.0)
_MOST_HEAT, _MOST_PRIOR = 50.0, 3.0
_LARGEST_EXPONENT = 80.0  # within float32
_LEAST_LEAD = 0.02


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
            sharpness = np.exp(log_sharpness)
            standing = _standings(pairs, classes, sharpness) / sharpness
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

    def logits(self, pairs: Array, distances: Array | None = None) -> Array:
        """Return log p but for a constant, from the margins alone or with the distances."""
        logits = self._logits(pairs)
        return logits if distances is None else self.trust * logits - self.nearness * distances

    def probabilities(self, pairs: Array) -> Array:
        return softmax(self._logits(pairs), axis=1)

    def _logits(self, pairs: Array) -> Array:
        standing = _standings(pairs, len(self.priors), self.sharpness) / self.sharpness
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


def _losses(pairs: Array, classes: int, sharpness: float) -> tuple[Array, Array]:
    """Return exp(−a·f) for each pair's first class, and each class's sum over its rivals."""
    exponents = pairs * pairs.dtype.type(-sharpness)
    losses = np.exp(exponents.clip(-_LARGEST_EXPONENT, _LARGEST_EXPONENT, out=exponents))
    first, second = _sides(classes, pairs.dtype)
    return losses, (losses @ first + (1 / losses) @ second).astype(np.float64)


@lru_cache(maxsize=4)
def _sides(classes: int, dtype: np.dtype) -> list[sparse.csr_array]:
    """Return the matrices that take each pair to its first class, and to its second."""
    identity = sparse.eye_array(classes, format="csr", dtype=dtype)
    return [identity[side] for side in np.triu_indices(classes, 1)]


def _standings(pairs: Array, classes: int, sharpness: float) -> Array:
    return -np.log(_losses(pairs, classes, sharpness)[1])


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

    def loss(slopes: Array) -> tuple[float, Array]:
        logs = log_softmax(slopes[0] * main + slopes[1] * other, axis=1)
        errors = np.exp(logs) * targets.sum(axis=1, keepdims=True) - targets
        gradient = [np.sum(errors * main), np.sum(errors * other)]
        return -float(np.sum(targets * logs)), np.array(gradient)

    # A negative slope would turn the model round, where its margins are only noise.
    bounds = [(0.0, _MOST_HEAT), (lowest, highest)]
    with serial_blas():  # more threads only wait for each other here
        return optimize.minimize(loss, [1.0, 0.0], jac=True, bounds=bounds, method="L-BFGS-B")
