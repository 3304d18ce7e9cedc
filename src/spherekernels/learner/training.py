"""The rows that a model learns from, and what one fit makes of them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from spherekernels.base.arrays import Array, Matrix, Places
from spherekernels.base.sampling import sample_rows
from spherekernels.maps.duplicates import first_copies
from spherekernels.maps.named import SphereMap
from spherekernels.validation.plan import Fit
from spherekernels.validation.targets import Target

SMALLEST_CLUMP = 5
_FEW_UNITS = 100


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
    folds: Array | None = None  # each row's, where they are given

    def take(self, rows: Array) -> Self:
        if np.array_equal(rows, np.arange(len(self.y))):
            return self
        weights, places = None if self.weights is None else self.weights[rows], self.places.of(rows)
        own = {"X": self.X[rows], "y": self.y[rows], "units": self.units[rows]}
        folds = None if self.folds is None else self.folds[rows]
        return replace(self, places=places, weights=weights, folds=folds, **own)

    def distinct(self) -> Self:
        """Return the rows with copies as weights, in an order that their values alone decide."""
        keys = np.column_stack([first_copies(self.X, exact=True), self.y])
        _, firsts, places = np.unique(keys, axis=0, return_index=True, return_inverse=True)
        order = np.argsort(self.X[firsts] @ np.sqrt(np.arange(2.0, self.X.shape[1] + 2)))
        weights = np.bincount(places, self.weights).astype(np.float64)
        return replace(self.take(firsts[order]), weights=weights[order])

    @property
    def classes(self) -> Array:
        """Each row's class by number. For a number, all rows are of one."""
        return self.y if self.kind.is_stratified else np.zeros(len(self.y), dtype=int)

    def fitted(self, map: SphereMap) -> SphereMap:
        return map.fit(self.X, self.places, self.weights, self.kind.as_vectors(self.y))

    def mapped(self, map: SphereMap) -> Matrix:
        return map.apply(self.X, self.places)

    def finer(self, fits: list[Fit]) -> list[Fit]:
        """Return the splits, each halved if rows are so few that a fifth less changes a fit."""
        if len(np.unique(self.units)) > _FEW_UNITS:
            return fits
        halved = []
        for train, (test, *_) in ((fit.train, fit.tests) for fit in fits):
            half = np.unique(self.units[test], return_inverse=True)[1] % 2 == 0
            halved += [Fit(np.union1d(train, test[~at]), (test[at],)) for at in (half, ~half)]
        return halved

    def held_out(self, fits: Sequence[Fit], at_most: int) -> Iterator[tuple[Self, Array]]:
        """Yield the training rows of the first splits, each with those rows that it can score."""
        for fit in fits:
            test = fit.tests[0][np.isin(self.classes[fit.tests[0]], self.classes[fit.train])]
            if at_most > 0 and len(test):
                test = test[sample_rows(len(test), at_most, 0, self.classes[test])]
                at_most -= len(test)
                yield self._like_the_whole(self.take(fit.train)), test

    def _like_the_whole(self, part: Self) -> Self:
        """Halve units until each class has as many as it has in all rows, or enough for a mean.

        Else, of a handful of groups, the part would keep other vectors than the model that it
        stands for. Its own model is never saved.
        """
        units, rng = part.units.copy(), np.random.default_rng(self.seed)
        for k in np.unique(part.classes):
            own, wanted = part.classes == k, len(np.unique(self.units[self.classes == k]))
            for _ in range(min(wanted, SMALLEST_CLUMP) - len(np.unique(units[own]))):
                largest = np.flatnonzero(own & (units == np.bincount(units[own]).argmax()))
                units[rng.permutation(largest)[1::2]] = units.max() + 1
        return replace(part, units=units)
