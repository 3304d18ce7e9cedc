"""A plan: the named splits that every method meets, and the fits that a search makes of them."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, Self

import numpy as np

from spherekernels.base.arrays import Array
from spherekernels.base.sampling import sample_rows, seed_for
from spherekernels.validation.facts import Facts
from spherekernels.validation.metrics import pooled_scores
from spherekernels.validation.rules import Rule
from spherekernels.validation.targets import Target

SEARCH_SAMPLE = 3_000  # rows on which a method selects its settings, where there are too many


@dataclass(frozen=True)
class Fit:
    """One training set, and the sets of rows on which its model is scored."""

    train: Array
    tests: tuple[Array, ...]


def plain_fits(assignment: Array) -> list[Fit]:
    """Return an ordinary cross-validation: each fold against the others of its repeat."""
    return [
        Fit(np.flatnonzero(fold_of != fold), (np.flatnonzero(fold_of == fold),))
        for fold_of in assignment
        for fold in np.unique(fold_of)
    ]


def search_sample(folds: Array, y: Array, seed: int) -> Array:
    """Return the rows on which large data is searched: some of each class in each of the folds."""
    cells = y * (folds.max() + 2) + folds
    return sample_rows(len(y), max(SEARCH_SAMPLE, len(np.unique(cells))), seed, cells, per_class=2)


@dataclass(frozen=True, eq=False)
class Split:
    """The sorted rows to `train` on and to `test` on. A repeat tests each row at most once.

    `inner` deals the training rows into the folds that choose a method's settings, with shape
    (repeats, training rows). `novelty` is 0 for a split that an earlier repeat had too.
    """

    name: str
    train: Array
    test: Array
    inner: Array
    repeat: int = 0
    fold: int = 0
    novelty: float = 1.0
    rows_per_class: int | None = None  # set on a point of the learning curve


@dataclass(frozen=True)
class Plan(ABC):
    """The `splits` of one data set, and the `sentence` that tells a paper's reader of them.

    A kind of plan has a `name` for the tables, and the `rule` for its intervals. `metric` is the
    main score, where that is settled.
    """

    name: ClassVar[str]
    rule: ClassVar[Rule]
    splits: Sequence[Split]
    sentence: str = ""
    metric: str | None = None

    @classmethod
    @abstractmethod
    def draw(cls, target: Target, facts: Facts, folds: int, repeats: int, seed: int) -> Self | None:
        """Return the plan for these rows, or None if their facts do not call for this kind."""

    @property
    def once(self) -> Self:
        """The plan without its later repeats."""
        return replace(self, splits=[split for split in self.splits if split.repeat == 0])

    @property
    def fits(self) -> list[Fit]:
        """The fits on the inner folds of all splits."""
        return self._nested[0]

    def inner_fits(self, split: Split) -> list[tuple[int, int]]:
        """Return the numbers of the fits, and of their test sets, that choose for this split."""
        return self._nested[1][split]

    def inner_scores(self, metric: str, tallies: Sequence[Array], split: Split) -> Array:
        """Return the scores by which a split chooses, from each fit's tallies by test set."""
        return pooled_scores(metric, [tallies[fit][part] for fit, part in self.inner_fits(split)])

    @cached_property
    def _nested(self) -> tuple[list[Fit], dict[Split, list[tuple[int, int]]]]:
        """Inner folds that train on the same rows share one fit, which halves a search."""
        numbers: dict[bytes, int] = {}
        fits: list[Fit] = []
        inner: dict[Split, list[tuple[int, int]]] = {split: [] for split in self.splits}
        for split in self.splits:
            for own in plain_fits(split.inner):
                train, test = split.train[own.train], split.train[own.tests[0]]
                if (at := numbers.setdefault(train.tobytes(), len(fits))) == len(fits):
                    fits.append(Fit(train, ()))
                inner[split].append((at, len(fits[at].tests)))
                fits[at] = Fit(train, (*fits[at].tests, test))
        return fits, inner

    def search_sample(self, y: Array, seed: int) -> Array:
        """Return the rows on which large data is searched."""
        first, folds = self.splits[0], np.full(len(y), -1)
        folds[first.train] = first.inner[0]
        return search_sample(folds, y, seed)

    def among(self, rows: Array) -> Self:
        """Return the plan on these sorted rows alone, and counted within them."""

        def cut(split: Split) -> Split:
            train, test = (
                np.flatnonzero(np.isin(rows, side)) for side in (split.train, split.test)
            )
            inner = split.inner[:, np.isin(split.train, rows)]
            return replace(split, train=train, test=test, inner=inner)

        return replace(self, splits=[cut(split) for split in self.splits])

    def with_learning_curve(self, y: Array, sizes: Sequence[int], seed: int) -> Self:
        """Add the first repeat's splits again, with at most `size` training rows of each class.

        Settings are chosen on those rows alone. A smaller sample is part of each larger one.
        """
        points = []
        for split in (split for split in self.splits if split.repeat == 0):
            classes, folds = y[split.train], split.inner[0]
            order = np.random.default_rng(seed_for(seed, split.fold)).permutation(len(classes))
            # Taking the inner folds in turn spreads even a small sample over all of them.
            order = order[np.argsort(_ranks((classes * len(y) + folds)[order]), kind="stable")]
            ranks = _ranks(classes[order])
            for size in (size for size in sorted(set(sizes)) if size <= ranks.max()):
                kept = np.sort(order[ranks < size])
                train, inner = split.train[kept], folds[None, kept]
                points.append(replace(split, train=train, inner=inner, rows_per_class=size))
        return replace(self, splits=[*self.splits, *points])


def _ranks(keys: Array) -> Array:
    """Return, for each entry, how many earlier ones have the same key."""
    order = np.argsort(keys, kind="stable")
    ranks = np.empty(len(keys), dtype=int)
    ranks[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return ranks
