"""Choosing a map: the usual one for the kind of data, unless another is clearly better.

On a hundred rows the best of many choices is mostly the luckiest, and does worse on new rows than a
sound default.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from spherekernels.base.arrays import Array, Matrix
from spherekernels.maps.kinds import candidate_maps
from spherekernels.maps.named import SphereMap

CLEAR = 2.0  # standard errors of the paired difference


@dataclass(frozen=True)
class Trial:
    """Each row's held-out loss under one choice, or NaN, and the row's `worth` in their mean.

    A trial `is_unbeatable` if not even a perfect score would be a clear gain. `work` is whatever
    the learner need not compute again.
    """

    losses: Array
    worth: Array
    is_unbeatable: bool = False
    work: Any = None

    def gain_over(self, usual: "Trial") -> float:
        """Return by how much this mean loss is the lower, or 0 if that could be luck."""
        changes = usual.losses - self.losses
        gain = self.worth @ np.nan_to_num(changes)
        return float(gain * is_clear(gain, changes, self.worth))


def is_clear(gains: Array, changes: Array, worth: Array) -> Array:
    """Return which gains exceed their luck, given the change in each row's hit or loss."""
    return gains > 1e-12 + CLEAR * np.sqrt(np.nan_to_num(changes) ** 2 @ worth**2)


def screen_maps(
    X: Matrix, fitted: Callable[[SphereMap], SphereMap], attempt: Callable[[SphereMap], Trial]
) -> tuple[SphereMap, Any]:
    """Return the `fitted` map for these rows, and its trial's work, or None if it had no rival."""
    first, *others = candidate_maps(X)
    best = fitted(first)
    if not others:
        return best, None
    usual = attempt(best)
    work, best_gain = usual.work, 0.0
    for map in (fitted(other) for other in others if not usual.is_unbeatable):
        if (gain := (trial := attempt(map)).gain_over(usual)) > best_gain:
            best, work, best_gain = map, trial.work, gain
    return best, work
