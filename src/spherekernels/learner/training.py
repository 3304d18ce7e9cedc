"""The rows that a model learns from, and what one fit makes of them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from spherekernels.base.arrays import Array, Matrix, Places, dense
from spherekernels.base.sampling import sample_rows
from spherekernels.base.threads import map_blocks
from spherekernels.kernels.pairwise import pairwise
from spherekernels.maps.named import SphereMap
from spherekernels.validation.plan import Fit
from spherekernels.validation.targets import Target

SMALLEST_CLUMP = 5
_FEW_UNITS = 100
_WELL_FILLED = 0.125  # a dense copy then takes at most five times the room
_MOST_CELLS = 1 << 24  # of such a copy
_BY_ROW = ("X", "y", "units", "weights", "folds", "copies")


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
    copies: Array | None = None  # each row's first exact copy, where `distinct` needs it

    def take(self, rows: Array) -> Self:
        if np.array_equal(rows, np.arange(len(self.y))):
            return self
        by_row = {name: vars(self)[name] for name in _BY_ROW}
        own: dict[str, Any] = {name: one[rows] for name, one in by_row.items() if one is not None}
        return replace(self, places=self.places.of(rows), **own)

    def distinct(self) -> Self:
        """Return the rows with copies as weights, in an order that their values alone decide."""
        keys = self.copies * (self.y.max() + 1) + self.y
        _, firsts, places = np.unique(keys, return_index=True, return_inverse=True)
        order = np.argsort((self.X @ np.sqrt(np.arange(2.0, self.X.shape[1] + 2)))[firsts])
        weights = np.bincount(places, self.row_weights)
        return replace(self.take(firsts[order]), weights=weights[order])

    @property
    def row_weights(self) -> Array:
        return np.ones(len(self.y)) if self.weights is None else self.weights

    @property
    def classes(self) -> Array:
        """Each row's class by number. For a number, all rows are of one."""
        return self.y if self.kind.is_stratified else np.zeros(len(self.y), dtype=int)

    def fitted(self, blank: SphereMap) -> tuple[SphereMap, Matrix]:
        """Return the map as these rows teach it, and the rows under it."""
        if blank.learns_from_labels:
            return self._fitted_on(blank, np.arange(len(self.y)))
        map = blank.fit(self.X, self.places, self.weights)
        return map, self.mapped(map)

    def mapped(self, map: SphereMap) -> Matrix:
        return map.apply(self.X, self.places)

    def distances(self, blank: SphereMap, whole: Self, fits: Sequence[Fit]) -> list[Array]:
        """Return H between these rows, under the map as the `whole` of the rows teaches it.

        A map that learns from labels is fitted anew for each split, and so has an H for each.
        """
        if not blank.learns_from_labels:
            map = blank.fit(whole.X, whole.places, whole.weights)
            return [pairwise(for_products(self.mapped(map)), n_jobs=self.n_jobs)]
        stored = replace(self, X=sparse.csr_array(self.X))  # once, and not in every split

        def of_split(fit: Fit) -> Array:
            return pairwise(for_products(stored._fitted_on(blank, fit.train)[1]), n_jobs=1)

        return map_blocks(of_split, fits, self.n_jobs)

    def _fitted_on(self, blank: SphereMap, train: Array) -> tuple[SphereMap, Matrix]:
        """The other rows are mapped too, but bring neither a weight nor a label."""
        known = dense(self.kind.as_vectors(self.y[train]))
        labels = np.zeros((len(self.y), known.shape[1]))
        labels[train] = known
        weights = np.bincount(train, self.row_weights[train], len(self.y))
        return blank.fit_to_labels(self.X, self.places, weights, labels)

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


def for_products(rows: Matrix) -> Matrix:
    """Return the rows in the form that multiplies quicker: dense, if small and well filled."""
    cells = rows.shape[0] * rows.shape[1]
    return dense(rows) if _WELL_FILLED * cells <= rows.size and cells <= _MOST_CELLS else rows
