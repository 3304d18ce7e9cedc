"""How a model fares in each cohort, and what it costs to move it from one to another."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from spherekernels.base.arrays import Array
from spherekernels.base.errors import InputError
from spherekernels.study.decision import decide
from spherekernels.study.methods import Method, Task
from spherekernels.validation.facts import COHORT
from spherekernels.validation.plan import Split
from spherekernels.validation.plans import CrossValidation, inner_folds
from spherekernels.validation.rules import ONE_TEST_SET, RESAMPLED, Rule, ends
from spherekernels.validation.scores import chance_of
from spherekernels.validation.targets import target_for

COHORT_COLUMNS = "cohort method rows metric score score_low score_high chance pooled interval"
TRANSFER_COLUMNS = "training test rows score score_low score_high"


def cohort_scores(predictions: Mapping[str, pd.DataFrame], metric: str) -> pd.DataFrame:
    """Return each method's score in each held-out cohort. One of a single class has none."""
    return pd.DataFrame(
        {"cohort": name, "method": method, "metric": metric, "chance": chance_of(part, metric)}
        | _scored(part, metric, ONE_TEST_SET)
        for method, table in predictions.items()
        for name, part in table.groupby("cohort")
    ).reindex(columns=COHORT_COLUMNS.split())


def pooled_scores(
    task: Task, method: Method, positive: str | None = None, wanted: float = 0
) -> pd.DataFrame:
    """Return each cohort's score under folds that mix all cohorts, so that its own rows train.

    With a `positive` class they meet a threshold, as the held-out cohorts do.
    """
    rows, parts = np.arange(len(task.facts)), []
    with suppress(InputError):
        held_out = method.held_out(task, _folds_of(task, rows))
        said = task.predictions(held_out)
        if positive is not None:
            doubt = pd.concat([part.doubt for part in held_out], ignore_index=True)
            said = decide(said, doubt, positive, wanted)[0]
        # Margins of different fits are ranked together here: a fold has few rows of a cohort.
        parts = said.assign(fold=0).groupby("cohort")
    scores = {name: _scored(part, task.metric, RESAMPLED).get("score") for name, part in parts}
    return pd.DataFrame({"cohort": list(scores), "pooled": list(scores.values())})


def transfer(task: Task, method: Method) -> pd.DataFrame:
    """Return the score in each cohort after training on one alone; in itself, by folds.

    A cohort that is too small, or of one class, trains no model.
    """
    cohorts, groups, found = np.asarray(task.facts.cohorts), task.groups, []
    for name in np.unique(cohorts).tolist():
        is_own = cohorts == name
        own, is_known = np.flatnonzero(is_own), is_own
        if groups is not None:
            is_known = np.isin(groups, groups[own])
        with suppress(InputError):
            inner = inner_folds(task.target, task.facts, own, task.settings.folds, task.seed)
            away = method.held_out(task, [Split(name, own, np.flatnonzero(~is_known), inner)])
            for other, part in task.predictions(away).groupby("cohort"):
                found.append((name, other, _scored(part, task.metric, ONE_TEST_SET)))
            home = task.predictions(method.held_out(task, _folds_of(task, own)))
            found.append((name, name, _scored(home, task.metric, RESAMPLED)))
    rows = [{"training": training, "test": test, **score} for training, test, score in found]
    return pd.DataFrame(rows, columns=TRANSFER_COLUMNS.split())


def _folds_of(task: Task, rows: Array) -> list[Split]:
    """Return one repeat of ordinary cross-validation on these rows."""
    facts, target = task.facts.take(rows), type(task.target)(task.target.given[rows])
    facts = replace(facts, roles={k: name for k, name in facts.roles.items() if k != COHORT})
    plan = CrossValidation.draw(target, facts, task.settings.folds, 1, task.seed_for("pooled"))
    return [replace(one, train=rows[one.train], test=rows[one.test]) for one in plan.splits]


def _scored(part: pd.DataFrame, metric: str, rule: Rule) -> dict[str, Any]:
    if part[target_for(metric).columns[0]].nunique() < 2:
        return {"rows": len(part)}
    found = rule.score(part, metric)
    return {"rows": len(part), **ends("score", found), "interval": found.method}
