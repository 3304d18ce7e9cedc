"""Folds, and the fits that a cross-validation makes of them.

An assignment gives each row's fold in each repeat, with shape (repeats, rows). The test rows of a
fixed split belong to no fold.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold

from spherekernels.base.arrays import Array
from spherekernels.base.errors import InputError
from spherekernels.base.sampling import sample_rows, seed_for

HELD_OUT = -1
FEWEST_FOLDS = 3  # in a study: one to test, and two to choose on
_JITTER = 0.5  # of the logarithm of a group's size
_LEAST_FREEDOM = 1.5  # at 1, an interval would be too wide to say anything
_DRAWS = 20  # for a repeat that differs from the earlier ones
SEARCH_SAMPLE = 3_000  # rows on which a method selects its settings, where there are too many


@dataclass(frozen=True)
class Fit:
    """One training set, and the sets of rows on which its model is scored."""

    train: Array
    tests: tuple[Array, ...]


@dataclass(frozen=True)
class OuterFold:
    """`inner` lists the (fit, test set) pairs whose scores choose this fold's width and C."""

    repeat: int
    fold: int
    train: Array
    test: Array
    inner: tuple[tuple[int, int], ...]
    rows_per_class: int | None = None  # set on a point of the learning curve


@dataclass(frozen=True)
class Plan:
    fits: list[Fit] = field(default_factory=list)
    outer: list[OuterFold] = field(default_factory=list)

    def add_fits(self, fits: Sequence[Fit]) -> tuple[tuple[int, int], ...]:
        self.fits.extend(fits)
        return tuple((index, 0) for index in range(len(self.fits) - len(fits), len(self.fits)))


def assign_folds(
    labels: Array,
    folds: int,
    repeats: int,
    seed: int,
    groups: Array | None = None,
    is_test: Array | None = None,
) -> Array:
    """Draw stratified folds. Rows of one group stay together; rows marked `is_test` stay out."""
    names, y = np.unique(labels, return_inverse=True)
    return _assign(y, folds, repeats, seed, groups, is_test, names)


def _assign(
    y: Array,
    folds: int,
    repeats: int,
    seed: int,
    groups: Array | None,
    is_test: Array | None,
    names: Array,
) -> Array:
    """`names` are those of the classes that `y` numbers, if there are any."""
    used = np.arange(len(y)) if is_test is None else np.flatnonzero(~is_test)
    if is_test is not None and (is_test.all() or not is_test.any()):
        raise InputError("A fixed split needs both rows marked `train` and rows marked `test`.")
    if (
        is_test is not None
        and groups is not None
        and (both := np.intersect1d(groups[is_test], groups[used])).size
    ):
        raise InputError(
            f"Group {str(both[0])!r} has both training and test rows, so the test would leak. "
            "Move the whole group to one side."
        )
    units = used if groups is None else np.unique(groups[used], return_inverse=True)[1]
    sizes = np.bincount(
        np.unique(np.column_stack([y[used], units]), axis=0)[:, 0], None, len(names)
    )
    unit = ("row" if groups is None else "group") if is_test is None else "training row or group"
    if len(names):
        _require_classes(names, sizes, folds, unit, len(used))
    assignment = np.full((repeats, len(y)), HELD_OUT)
    for repeat in range(repeats):
        if groups is None:
            splitter = StratifiedKFold(folds, shuffle=True, random_state=seed_for(seed, repeat))
            for fold, (_, test) in enumerate(splitter.split(used, y[used])):
                assignment[repeat, used[test]] = fold
            continue
        rng = np.random.default_rng(seed_for(seed, repeat))
        for _ in range(_DRAWS):
            assignment[repeat, used] = _deal_groups(y[used], units, folds, rng)[units]
            if _novelty(assignment[repeat, used], assignment[:repeat, used]).any():
                break
    return assignment


def assign_number_folds(
    rows: int,
    folds: int,
    repeats: int,
    seed: int,
    groups: Array | None = None,
    is_test: Array | None = None,
) -> Array:
    """Draw folds for a target without classes."""
    units = (np.arange(rows) if groups is None else groups)[
        slice(None) if is_test is None else ~is_test
    ]
    if (count := len(np.unique(units))) < folds:
        raise InputError(
            f"There are {count} {'rows' if groups is None else 'groups'} to train on, fewer than "
            f"the {folds} folds. Collect more, or use fewer folds (--folds)."
        )
    return _assign(np.zeros(rows, int), folds, repeats, seed, groups, is_test, np.array([]))


def _deal_groups(y: Array, groups: Array, folds: int, rng: np.random.Generator) -> Array:
    """Return each group's fold: the one that holds the least of the group's classes so far.

    Large groups come first, so that small ones can even the folds out. The order is jittered and
    ties fall at random, or every repeat would deal groups of unequal size alike.
    """
    counts = np.zeros((groups.max() + 1, y.max() + 1))
    np.add.at(counts, (groups, y), 1)
    shares, sizes = counts / counts.sum(axis=0), counts.sum(axis=1)
    held, fold_of = np.zeros((folds, counts.shape[1])), np.empty(len(counts), dtype=int)
    order = np.argsort(-sizes * rng.lognormal(0, _JITTER, len(sizes)))
    for place, (group, luck) in enumerate(zip(order, rng.random((len(order), folds)), strict=True)):
        # The first groups open a fold each, so that none stays empty.
        fold = place if place < folds else np.argmin(held @ shares[group] + 1e-15 * luck)
        fold_of[group] = fold
        held[fold] += shares[group]
    return fold_of


def fold_novelty(assignment: Array, groups: Array | None) -> Array:
    """Return how far each fold differs from those of earlier repeats, with shape (repeats, folds).

    It is 1 for a fold that is drawn afresh, and 0 for one that was there before. Few or unequal
    groups leave little choice. All folds together count for no more than there are groups.
    """
    novelty = np.ones((len(assignment), assignment.max() + 1))
    if groups is not None and assignment.min() >= 0:
        for repeat in range(1, len(assignment)):
            novelty[repeat] = _novelty(assignment[repeat], assignment[:repeat])
        spare = len(np.unique(groups)) - novelty.shape[1]
        novelty[1:] *= min(1.0, spare / max(novelty[1:].sum(), 1e-9))
    return novelty


def most_freedom(groups: Array | None) -> float:
    """Return the degrees of freedom that groups of these sizes allow (Satterthwaite 1946).

    A group whose rows are right or wrong together adds its squared size to a score's variance, so
    a few large groups leave that variance as uncertain as a few rows would.
    """
    if groups is None:
        return np.inf
    variances = np.unique(groups, return_counts=True)[1].astype(float) ** 2
    return max(_LEAST_FREEDOM, float(variances.sum() ** 2 / np.sum(variances**2)) - 1)


def _novelty(fold_of: Array, earlier: Array) -> Array:
    folds = fold_of.max() + 1
    kept = np.zeros(folds)  # the largest share of a fold's rows that were together before
    for before in earlier:
        both = np.bincount(fold_of * folds + before, minlength=folds**2).reshape(folds, folds)
        kept = np.maximum(kept, both.max(axis=1) / both.sum(axis=1))
    return np.minimum(1.0, (1 - kept) / (1 - 1 / folds))


def looks_continuous(names: Array) -> bool:
    """Whether these distinct labels look like measurements, and not like codes of classes."""
    values = pd.to_numeric(pd.Series(names.astype(str)), errors="coerce").to_numpy(float)
    if len(values) < 5 or not np.isfinite(values).all():
        return False
    are_codes = values.min() in (0, 1) and np.ptp(values) == len(values) - 1
    return bool((values % 1).any() or (len(values) > 12 and not are_codes))


def _require_classes(names: Array, sizes: Array, folds: int, unit: str, rows: int) -> None:
    if len(names) < 2:
        raise InputError(f"There is only one class, {str(names[0])!r}. Give two or more.")
    if sizes.min() >= folds:
        return
    if looks_continuous(names) and np.median(sizes) < folds:
        raise InputError(
            f"The label looks like a continuous number: it has {len(names):,} different values in "
            f"{rows:,} rows. To predict the number, use --target, SphereRidge or "
            "metric='r2'."
        )
    has = f"{sizes.min()} {unit}{'' if sizes.min() == 1 else 's'}"
    small = f"Class {str(names[sizes.argmin()])!r} has {has}, fewer than the"
    cures = []
    if np.count_nonzero(sizes >= folds) > 1:
        cures.append("drop that class or merge it with another (--min-class-size drops small ones)")
    if sizes.min() >= FEWEST_FOLDS:
        cures.append(f"set the number of folds to {sizes.min()} (--folds)")
    if not cures and np.count_nonzero(sizes >= FEWEST_FOLDS) > 1:
        cures = [f"drop the classes with fewer than {FEWEST_FOLDS}, and use {FEWEST_FOLDS} folds"]
    if not cures:
        raise InputError(
            f"{small} {folds} folds, and too few {unit}s are left without it: two classes need "
            f"at least {FEWEST_FOLDS} each. Collect more, or check that the label names a class."
        )
    if looks_continuous(names):
        cures.append("predict the label as a number (--target, or metric='r2')")
    raise InputError(f"{small} {folds} folds. To go on, {', or '.join(cures)}.")


def search_sample(assignment: Array, y: Array, seed: int) -> Array:
    """Return the rows on which large data is searched: some of each class in each fold."""
    cells = y * (assignment.max() + 2) + assignment[0]
    return sample_rows(len(y), max(SEARCH_SAMPLE, len(np.unique(cells))), seed, cells, per_class=2)


def plain_fits(assignment: Array) -> list[Fit]:
    """Return an ordinary cross-validation: each fold against the others of its repeat."""
    return [
        Fit(np.flatnonzero((fold_of != fold) & (fold_of >= 0)), (np.flatnonzero(fold_of == fold),))
        for fold_of in assignment
        for fold in np.unique(fold_of[fold_of >= 0])
    ]


def nested_plan(assignment: Array) -> Plan:
    """Plan a nested cross-validation whose inner folds are the other outer folds, or a fixed split.

    (outer i, inner j) and (outer j, inner i) then train on the same rows, and share one fit.
    """
    plan = Plan()
    if (is_test := assignment[0] == HELD_OUT).any():
        train, test = np.flatnonzero(~is_test), np.flatnonzero(is_test)
        plan.outer.append(OuterFold(0, 0, train, test, plan.add_fits(plain_fits(assignment))))
        return plan
    for repeat, fold_of in enumerate(assignment):
        rows = [np.flatnonzero(fold_of == fold) for fold in range(fold_of.max() + 1)]
        inner: list[list[tuple[int, int]]] = [[] for _ in rows]
        for i, j in combinations(range(len(rows)), 2):
            inner[i].append((len(plan.fits), 1))
            inner[j].append((len(plan.fits), 0))
            train = np.flatnonzero((fold_of != i) & (fold_of != j))
            plan.fits.append(Fit(train, (rows[i], rows[j])))
        plan.outer.extend(
            OuterFold(repeat, fold, np.flatnonzero(fold_of != fold), test, tuple(inner[fold]))
            for fold, test in enumerate(rows)
        )
    return plan


def add_learning_curve(
    plan: Plan, fold_of: Array, y: Array, sizes: Sequence[int], seed: int
) -> None:
    """Repeat the first repeat's outer folds with at most `size` training rows of each class.

    Width and C are chosen on those rows alone. A smaller sample is part of each larger one.
    """
    for outer in [outer for outer in plan.outer if outer.repeat == 0]:
        rows = np.random.default_rng(seed_for(seed, outer.fold)).permutation(outer.train)
        # Taking the inner folds in turn spreads even a small sample over all of them.
        rows = rows[np.argsort(_ranks(y[rows] * len(y) + fold_of[rows]), kind="stable")]
        ranks = _ranks(y[rows])
        for size in sorted(set(sizes)):
            if size <= ranks.max():
                train = np.sort(rows[ranks < size])
                kept = np.full(len(y), HELD_OUT)
                kept[train] = fold_of[train]
                inner = plan.add_fits(plain_fits(kept[None]))
                plan.outer.append(OuterFold(0, outer.fold, train, outer.test, inner, size))


def _ranks(keys: Array) -> Array:
    """Return, for each entry, how many earlier ones have the same key."""
    order = np.argsort(keys, kind="stable")
    ranks = np.empty(len(keys), dtype=int)
    ranks[order] = np.arange(len(keys)) - np.searchsorted(keys[order], keys[order])
    return ranks
