"""The kinds of plan. A study takes the first of `PLANS` that its facts call for."""

from dataclasses import replace
from typing import Self

import numpy as np

from spherekernels.base.arrays import Array
from spherekernels.base.errors import InputError
from spherekernels.validation.facts import GROUP, UNIT, Facts
from spherekernels.validation.folds import FEWEST_FOLDS, fold_novelty
from spherekernels.validation.plan import Plan, Split
from spherekernels.validation.rules import ONE_TEST_SET, RESAMPLED
from spherekernels.validation.targets import Target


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


PLANS: list[type[Plan]] = [
    FixedSplit,
    CrossValidation,
]


def plan_for(target: Target, facts: Facts, folds: int, repeats: int, seed: int) -> Plan:
    """Return the plan that these rows call for."""
    return next(filter(None, (kind.draw(target, facts, folds, repeats, seed) for kind in PLANS)))


def kind_of_plan(name: str) -> type[Plan]:
    return next(kind for kind in PLANS if kind.name == name)
