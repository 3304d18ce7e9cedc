"""Choosing a map: the usual one for the kind of data, unless another is clearly better.

On a hundred rows the best of many choices is mostly the luckiest, and does worse on new rows than a
sound default.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from spherekernels.base.arrays import Array
from spherekernels.base.errors import InputError
from spherekernels.maps.named import SphereMap

CLEAR = 2.0  # standard errors of the paired difference


@dataclass(frozen=True)
class Trial:
    """Each row's held-out loss under one choice, or NaN, its `worth` in their mean, and its unit.

    A trial `is_unbeatable` if not even a perfect score would be a clear gain. `work` is whatever
    the learner need not compute again.
    """

    losses: Array
    worth: Array
    units: Array
    is_unbeatable: bool = False
    work: Any = None

    def gain_over(self, usual: "Trial") -> float:
        """Return by how much this mean loss is the lower, or 0 if that could be luck."""
        changes = usual.losses - self.losses
        gain = self.worth @ np.nan_to_num(changes)
        return float(gain * is_clear(gain, changes, self.worth, self.units))


def is_clear(gains: Array, changes: Array, worth: Array, units: Array) -> Array:
    """Return which gains exceed their luck, given the change in each row's hit or loss.

    The rows of one of the `units` are lucky together.
    """
    by_unit = sparse.csr_array((worth, (np.arange(len(units)), units)))
    sums = np.nan_to_num(changes).reshape(-1, len(units)) @ by_unit
    return gains > 1e-12 + CLEAR * np.linalg.norm(sums, axis=1).reshape(np.shape(gains))


def screen_maps(
    maps: list[SphereMap], attempt: Callable[[SphereMap], Trial]
) -> tuple[SphereMap, Any]:
    """Return the map to use, and its trial's work. One that cannot be computed is skipped."""
    best, usual, work, best_gain = maps[0], None, None, 0.0
    for map in maps if len(maps) > 1 else ():
        with suppress(InputError):  # if all fail, the fit under the first says why
            trial = attempt(map)
            gain = 0.0 if usual is None else trial.gain_over(usual)
            if usual is None or gain > best_gain:
                best, work, best_gain, usual = map, trial.work, gain, usual or trial
            if usual.is_unbeatable:
                break
    return best, work
