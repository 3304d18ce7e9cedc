"""How like the training rows a new one is: one p-value from three signs of strangeness.

The signs are the distance to the two nearest kept vectors, the share of the row in features that
no training row had, and a classifier's doubt. Training rows are scored as new ones would be, by a
map and a model that were fitted without them. Each sign becomes a p-value among those rows, and a
weighted sum of their logarithms is ranked once more. So of new rows from the same source, about 5%
fall below 0.05 (cross-conformal prediction: Vovk 2015).
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from spherekernels.base.arrays import Array, Matrix
from spherekernels.base.threads import slices
from spherekernels.kernels.pairwise import pairwise
from spherekernels.learner.clumps import Kept, count_holders
from spherekernels.learner.training import SMALLEST_CLUMP, Training
from spherekernels.maps.named import SphereMap

_NEIGHBOURS = 2
_BESIDE_DOUBT = 0.25  # the weight of the other signs, which tell less of a kind near known ones
_ALL_FOUND = 0.99  # of a row; one renamed taxon must not make every deep sample strange
_CELLS_PER_BLOCK = 1 << 22
_ROUNDING = 1e-12  # of H, where the rows were kept in float32


@dataclass(frozen=True)
class Reference:
    """The kept vectors in `rows` with their `classes`, and what held-out rows scored.

    `strangeness` has their final scores, sorted, and `signs` each sign's, (signs, rows). Without
    signs the score is the distance alone. A shallow row is noisier, and so farther from any other:
    `trend` has the distance's slope by the logarithm of a row's filled cells, and that range.
    `unseen` marks the given columns that no training row had. It is None where rare columns were
    cut beforehand, so that nothing tells how much of a new row may be unknown.
    """

    rows: Matrix
    strangeness: Array
    classes: Array | None = None
    signs: Array | None = None
    trend: Array | None = None
    unseen: Array | None = None
    centre: Array | None = None

    @classmethod
    def of(cls, training: Training, map: SphereMap, rows: Matrix, kept: Kept) -> Self:
        """Return the reference of one fit to the mapped `rows`, which can measure but not rank."""
        X = map.without_ignored(training.X)
        holders = count_holders(X, training.units)
        is_open = X.min() >= 0 and (holders == 1).any()
        centre = np.ravel(rows.mean(axis=0))
        centre *= training.keeps_rows or kept.holders >= SMALLEST_CLUMP
        unseen = holders == 0 if is_open else None
        return cls(kept.vectors, np.empty(0), kept.classes, unseen=unseen, centre=centre)

    @property
    def mean(self) -> Array:
        """The mean of the mapped training rows."""
        if self.centre is not None:
            return self.centre
        return np.ravel(self.rows.sum(axis=0, dtype=np.float64)) / self.rows.shape[0]

    def distances(self, rows: Matrix, n_jobs: int | None) -> Iterator[Array]:
        """Yield H to the kept vectors, for one block of the mapped rows at a time."""
        known = self.rows.astype(np.float64, copy=False)
        blocks = slices(rows.shape[0], max(256, _CELLS_PER_BLOCK // known.shape[0]))
        return (pairwise(rows[block], known, n_jobs=n_jobs) for block in blocks)

    def to_classes(self, rows: Matrix, classes: int, typical: float, n_jobs: int | None) -> Array:
        """Return each row's distance to each class's nearest vector, in `typical` ones, up to 2.

        A class without a vector is as far as the median class. Of two, the margin tells enough.
        """
        if classes == 2:
            return np.zeros((rows.shape[0], 2))
        members = [self.classes == k for k in range(classes)]
        nearest = np.vstack(
            [
                np.column_stack([H[:, own].min(axis=1, initial=np.inf) for own in members])
                for H in self.distances(rows, n_jobs)
            ]
        )
        is_kept = np.isfinite(nearest[0])
        nearest[:, ~is_kept] = np.median(nearest[:, is_kept], axis=1, keepdims=True)
        return np.minimum(nearest / typical, 2.0)

    def measure(
        self, X: Matrix, rows: Matrix, n_jobs: int | None, matched: Array | float = 1.0
    ) -> Array:
        """Return log(filled cells), the distance and the unknown share of each row, (3, rows).

        `matched` is the share of each row that the reader found in the model's columns.
        """
        count = max(1, min(_NEIGHBOURS, self.rows.shape[0] - 1))
        nearest = [
            np.partition(H, count - 1, axis=1)[:, :count].mean(axis=1)
            for H in self.distances(rows, n_jobs)
        ]
        unknown = np.zeros(X.shape[0])
        if self.unseen is not None:
            sizes = abs(X)
            inside = sizes @ ~self.unseen / np.maximum(sizes @ np.ones(X.shape[1]), 1e-300)
            unknown = np.round(1 - np.where(matched < _ALL_FOUND, matched, 1.0) * inside, 12)
        filled = np.log1p(np.ravel((X != 0).sum(axis=1)))
        return np.vstack([filled, np.concatenate(nearest), unknown])

    def held_out(self, map: SphereMap, new: Training) -> tuple[Matrix, Array]:
        """Return rows that this fit never saw under its map, and their measures, (rows, 3)."""
        rows = new.mapped(map)
        return rows, self.measure(map.without_ignored(new.X), rows, new.n_jobs).T

    def ranked(self, measures: Array) -> Self:
        """Return the reference that ranks among held-out rows with these measures and doubts."""
        filled, distance = measures[:2] - measures[:2].mean(axis=1, keepdims=True)
        slope = min(0.0, filled @ distance / (filled @ filled + 1e-9))
        trending = replace(self, trend=np.array([slope, measures[0].min(), measures[0].max()]))
        signed = replace(trending, signs=np.sort(trending._signs(measures), axis=1))
        return replace(signed, strangeness=np.sort(signed._score(measures)))

    def p_values(self, measures: Array) -> Array:
        score = (1 - 1e-6) * self._score(measures) - _ROUNDING
        p = 1 - np.searchsorted(self.strangeness, score) / (len(self.strangeness) + 1)
        # Rows beyond all held-out ones keep their order.
        return p if self.signs is None else p / (1 + _beyond(score, self.strangeness))

    def _signs(self, measures: Array) -> Array:
        assert self.trend is not None
        slope, *filled = self.trend
        unknown = measures[2] * (self.unseen is not None)
        return np.vstack([measures[1] - slope * measures[0].clip(*filled), unknown, *measures[3:]])

    def _score(self, measures: Array) -> Array:
        if self.signs is None:
            return measures[1]
        signs = list(zip(self._signs(measures), self.signs, strict=True))
        weights = np.array([_BESIDE_DOUBT, _BESIDE_DOUBT, 1.0][: len(signs)])
        surprise = weights @ [_surprise(*sign) for sign in signs] / weights.max()
        return surprise + np.sum([_beyond(*sign) for sign in signs], axis=0)


def _surprise(values: Array, known: Array) -> Array:
    """Return −log of the share of the sorted `known` that are as large."""
    levels, below = np.unique(known, return_index=True)
    return np.interp(values, levels, -np.log1p(-below / len(known)))


def _beyond(values: Array, known: Array) -> Array:
    """Return how far the values exceed all of the sorted `known`, in the length of their tail."""
    tail = known[int(0.8 * len(known)) :]
    reach = tail.mean() - tail[0]
    return np.maximum(values - known[-1], 0) / reach if reach > 0 else 1.0 * (values > known[-1])
