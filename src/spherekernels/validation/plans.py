"""The kinds of plan. A study takes the first of `PLANS` that its facts call for."""

from dataclasses import replace
from typing import Self

import numpy as np
import pandas as pd

from spherekernels.base.arrays import Array
from spherekernels.base.errors import InputError, at
from spherekernels.validation.facts import COHORT, GROUP, UNIT, Facts
from spherekernels.validation.folds import FEWEST_FOLDS, assign_folds, fold_novelty
from spherekernels.validation.grouping import joined
from spherekernels.validation.plan import Plan, Split
from spherekernels.validation.rules import BY_COHORT, ONE_TEST_SET, RESAMPLED
from spherekernels.validation.targets import Target

MOST_COHORTS = 50


class FixedSplit(Plan):
    """The user's own test rows, scored once. Folds of the training rows choose the settings."""

    name, rule = "fixed split", ONE_TEST_SET

    @classmethod
    def draw(cls, target: Target, facts: Facts, folds: int, repeats: int, seed: int) -> Self | None:
        if (is_test := facts.is_test) is None:
            return None
        train, test, groups = np.flatnonzero(~is_test), np.flatnonzero(is_test), facts.groups
        if not (len(train) and len(test)):
            raise InputError("A fixed split needs both rows marked `train` and rows marked `test`.")
        if groups is not None and (both := np.intersect1d(groups[train], groups[test])).size:
            raise InputError(
                f"Group {str(both[0])!r} has both training and test rows, so the test would leak. "
                "Move the whole group to one side."
            )
        inner = target.draw_folds(folds, repeats, seed, groups, train)
        sentence = f"Performance was measured once, on a fixed test set of {len(test):,} samples."
        sentence += _on_groups(facts, "on one side of the split", with_copies=False)
        return cls([Split("the test set", train, test, inner)], sentence)


class Cohorts(Plan):
    """Each cohort is held out once. Rows whose group is in that cohort too do not train."""

    name, rule = "cohorts", BY_COHORT

    @classmethod
    def draw(cls, target: Target, facts: Facts, folds: int, repeats: int, seed: int) -> Self | None:
        if (cohorts := facts.cohorts) is None:
            return None
        column, groups, splits = facts.roles[COHORT], facts.groups, []
        names, sizes = (part.tolist() for part in np.unique(cohorts, return_counts=True))
        if not 2 <= len(names) <= MOST_COHORTS:
            raise InputError(
                f"The column {column!r} has {len(names):,} different value(s), and --cohort takes "
                f"2 to {MOST_COHORTS}. For subjects or many small sites, use --group."
            )
        if facts.roles.get(GROUP) == column:
            raise InputError(f"--cohort keeps each {column!r} whole already. Leave out --group.")
        for fold, name in enumerate(names):
            is_out = is_test = cohorts == name
            if groups is not None:
                is_out = np.isin(groups, groups[is_test])
            train, test = np.flatnonzero(~is_out), np.flatnonzero(is_test)
            if target.varies(train):  # else this cohort only trains
                with at(f"Without the cohort {name!r}"):
                    inner = inner_folds(target, facts, train, folds, seed)
                splits.append(Split(name, train, test, inner, 0, fold))
        if not any(target.varies(split.test) for split in splits):
            raise InputError(
                f"No value of {column!r} can be scored: the {target.noun} must vary within a "
                "cohort, and among the rest. Here it cannot be told from the cohort. Add a cohort "
                "in which it varies."
            )
        listed = "; ".join(f"{name}, {size:,}" for name, size in zip(names, sizes, strict=True))
        sentence = (
            f"The samples came from {len(names)} cohorts ({listed}). Each of {len(splits)} cohorts "
            "was held out once, and the model was trained on the others."
        )
        if inside := sum(holds_out_cohorts(facts, one.train, one.inner) for one in splits):
            sentence += f" In {inside} of these splits the inner folds held out cohorts too."
        return cls(splits, sentence + _on_groups(facts, "on one side of each split"))


def inner_folds(target: Target, facts: Facts, train: Array, folds: int, seed: int) -> Array:
    """Return one repeat of folds of these rows. They hold out cohorts, if three or more allow."""
    own, target = facts.take(train), type(target)(target.given[train])
    if own.cohorts is not None:
        units = joined(own.cohorts, *([] if own.groups is None else [own.groups]))
        parts = [np.flatnonzero(units == unit) for unit in np.unique(units)]
        homes = [len(np.unique(units[target.given == name])) for name in target.names]
        if sum(map(target.varies, parts)) >= FEWEST_FOLDS and min(homes, default=2) > 1:
            strata = target.y if target.is_stratified else np.zeros(len(train))
            return assign_folds(strata, min(folds, len(parts)), 1, seed, units)
    # A few rows of a class are common in one cohort, and need not stop the study.
    fewest = max(2, target.sizes.min(initial=folds))
    return target.draw_folds(min(folds, fewest), 1, seed, own.groups)


def holds_out_cohorts(facts: Facts, train: Array, inner: Array) -> bool:
    """Whether these folds of the training rows keep each cohort whole."""
    cohorts = facts.cohorts
    return cohorts is not None and pd.Series(inner[0]).groupby(cohorts[train]).nunique().max() == 1


class CrossValidation(Plan):
    """Each fold is held out in turn, and the other folds choose the settings among themselves."""

    name, rule = "cross-validation", RESAMPLED

    @classmethod
    def draw(cls, target: Target, facts: Facts, folds: int, repeats: int, seed: int) -> Self:
        assignment = target.draw_folds(folds, repeats, seed, facts.groups)
        folds = assignment.max() + 1
        if facts.groups is not None and folds == len(np.unique(facts.groups)):
            assignment, repeats = assignment[:1], 1  # a group a fold leaves nothing to draw anew
        sentence = (
            f"Performance was estimated by nested{', stratified' * target.is_stratified} "
            f"{folds}-fold cross-validation{f', repeated {repeats} times' * (repeats > 1)} "
            "(Varma and Simon 2006)."
        )
        plan = cls.of(assignment, facts.groups, sentence + _on_groups(facts, "in one fold"))
        if folds > 2:
            return plan
        # Of two groups, the one that trains has only its own rows to choose on.
        splits = [
            replace(split, inner=target.draw_folds(FEWEST_FOLDS, 1, seed, None, split.train))
            for split in plan.splits
        ]
        return replace(plan, splits=splits)

    @classmethod
    def of(cls, assignment: Array, groups: Array | None = None, sentence: str = "") -> Self:
        """Return the plan for these folds."""
        splits = []
        for (repeat, fold), novelty in np.ndenumerate(fold_novelty(assignment, groups)):
            name, fold_of = f"fold {fold + 1} of repeat {repeat + 1}", assignment[repeat]
            train, test = np.flatnonzero(fold_of != fold), np.flatnonzero(fold_of == fold)
            splits.append(Split(name, train, test, fold_of[None, train], repeat, fold, novelty))
        return cls(splits, sentence)


def _on_groups(facts: Facts, where: str, with_copies: bool = True) -> str:
    column, has_copies = facts.roles.get(GROUP), with_copies and UNIT in facts.roles
    words = " and ".join([f"samples of one {column}"] * bool(column) + ["copies"] * has_copies)
    return f" {words[:1].upper()}{words[1:]} were kept {where}." if words else ""


PLANS: list[type[Plan]] = [FixedSplit, Cohorts, CrossValidation]


def plan_for(target: Target, facts: Facts, folds: int, repeats: int, seed: int) -> Plan:
    """Return the plan that these rows call for."""
    return next(filter(None, (kind.draw(target, facts, folds, repeats, seed) for kind in PLANS)))


def kind_of_plan(name: str) -> type[Plan]:
    return next(kind for kind in PLANS if kind.name == name)
