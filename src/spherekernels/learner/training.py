"""The rows that a model learns from, and what one fit makes of them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from spherekernels.base.arrays import Array, Matrix, Places
from spherekernels.base.sampling import sample_rows
from spherekernels.maps.named import SphereMap
from spherekernels.validation.plan import Fit
from spherekernels.validation.targets import Target


@dataclass(frozen=True)
class Training:
    """`y` is the target as `kind` encodes it. `units` numbers each row's group, or its copies.

    A model that `keeps_rows` is the exact machine. With `landmarks` it is fitted through so many.
    """

    X: Matrix
    places: Places
    kind: type[Target]
    y: Array
    units: Array
    weights: Array | None
    keeps_rows: bool
    landmarks: int | None
    seed: int
    n_jobs: int | None
    progress: Callable[[str], None]

    def take(self, rows: Array) -> Self:
        if len(rows) == len(self.y):
            return self
        weights, places = None if self.weights is None else self.weights[rows], self.places.of(rows)
        own = {"X": self.X[rows], "y": self.y[rows], "units": self.units[rows]}
        return replace(self, places=places, weights=weights, **own)

    @property
    def classes(self) -> Array:
        """Each row's class by number. For a number, all rows are of one."""
        return self.y if self.kind.is_stratified else np.zeros(len(self.y), dtype=int)

    def fitted(self, map: SphereMap) -> SphereMap:
        return map.fit(self.X, self.places, self.weights, self.kind.as_vectors(self.y))

    def mapped(self, map: SphereMap) -> Matrix:
        return map.apply(self.X, self.places)

    def held_out(self, fits: Sequence[Fit], at_most: int) -> Iterator[tuple[Self, Array]]:
        """Yield the training rows of the first splits, each with those rows that it can score."""
        for fit in fits:
            part = self.take(fit.train)
            test = fit.tests[0][np.isin(self.classes[fit.tests[0]], part.classes)]
            if at_most > 0 and len(test):
                test = test[sample_rows(len(test), at_most, 0, self.classes[test])]
                at_most -= len(test)
                yield part, test
