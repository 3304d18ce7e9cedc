"""Dealing rows into folds.

An assignment gives each row's fold in each repeat, with shape (repeats, rows).
"""

import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold

from spherekernels.base.arrays import Array
from spherekernels.base.errors import InputError
from spherekernels.base.sampling import seed_for

FEWEST_FOLDS = 3  # in a study: one to test, and two to choose on
_JITTER = 0.5  # of the logarithm of a group's size
_LEAST_FREEDOM = 1.5  # at 1, an interval would be too wide to say anything
_DRAWS = 20  # for a repeat that differs from the earlier ones


def assign_folds(
    strata: Array, folds: int, repeats: int, seed: int, groups: Array | None = None
) -> Array:
    """Draw folds with the `strata`, such as classes, in equal shares. A group stays in one."""
    y = np.unique(strata, return_inverse=True)[1]
    assignment = np.empty((repeats, len(y)), dtype=int)
    for repeat, fold_of in enumerate(assignment):
        if groups is None:
            splitter = StratifiedKFold(folds, shuffle=True, random_state=seed_for(seed, repeat))
            for fold, (_, test) in enumerate(splitter.split(y, y)):
                fold_of[test] = fold
            continue
        units = np.unique(groups, return_inverse=True)[1]
        rng = np.random.default_rng(seed_for(seed, repeat))
        for _ in range(_DRAWS):
            fold_of[:] = _deal_groups(y, units, folds, rng)[units]
            if _novelty(fold_of, assignment[:repeat]).any():
                break
    return assignment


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
    if groups is not None:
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


def require_classes(names: Array, sizes: Array, folds: int, unit: str, rows: int) -> None:
    """Refuse classes that cannot fill the folds. `sizes` counts each one's rows or groups."""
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
    has += " (a row and its copies are one)" * unit.endswith("group")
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
