"""All that a study asks of its model: the score, what could explain it, and what drives it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from spherekernels.base.arrays import Array
from spherekernels.maps.kinds import are_places
from spherekernels.study.cohorts import cohort_scores, pooled_scores, transfer
from spherekernels.study.confounders import EXPLAINS, confounders, levels_of, site_of
from spherekernels.study.covariates import covariate_scores
from spherekernels.study.decision import USUAL_SPECIFICITY, decide
from spherekernels.study.markers import markers, panel_scores
from spherekernels.study.methods import Task, tabulate
from spherekernels.study.procedure import MODEL, Procedure
from spherekernels.study.shortcuts import score_at_equal_depth
from spherekernels.study.tables import Tables
from spherekernels.validation.facts import COVARIATE
from spherekernels.validation.rules import beats_chance, main_score


def evaluate(
    task: Task,
    method: Procedure,
    columns: Array,
    positive: str | None = None,
    specificity: float | None = None,
) -> Tables:
    """Return the tables on the model, from its predictions for held-out rows."""
    outcome, facts = method.cross_validate(task), task.facts
    scored, again = tabulate(task, outcome), method.settled(outcome)
    doubt = pd.concat([part.doubt for part in outcome.folds], ignore_index=True)
    predictions, found = scored["svm_predictions"], {"model_folds": scored["svm_folds"]}
    if positive is not None:
        wanted = specificity or USUAL_SPECIFICITY
        predictions, found["decision"] = decide(predictions, doubt, positive, wanted)
    found |= method.assess(task, predictions, doubt)
    predictions = found["model_predictions"]
    tested = np.concatenate([split.test for split in task.plan.once.splits])
    checked = confounders(facts.take(tested), predictions[: len(tested)], task.metric)
    found["confounders"], batches = checked, list(checked.fact[checked.verdict == EXPLAINS])
    if facts.cohorts is not None:
        own = cohort_scores({MODEL: predictions}, task.metric).drop(columns="pooled")
        found["cohorts"] = own.merge(pooled_scores(task, again), how="left")
        found["transfer"] = transfer(task, again)
    if facts.all_in_role(COVARIATE):
        found["covariates"] = covariate_scores(task, again, outcome, predictions)
    is_sound = beats_chance(main_score(predictions, task.metric, task.plan.rule))
    if is_sound:
        equal = score_at_equal_depth(task, replace(method, explains=False), predictions)
        found["equal_depth"] = equal
        if len(equal) and not beats_chance(equal.iloc[0]):
            return found  # any marker would be one of depth
    # A model that only guesses has columns that it leans on too, but they mean nothing.
    if is_sound := is_sound and not batches:
        found |= method.drivers(task, outcome.folds, columns)
    if not are_places(task.view.rows):
        site = site_of(facts)
        sites = None if site is None else facts.table[site].to_numpy(str)
        levels = {name: levels_of(facts.table[name].astype(str)) for name in batches}
        by = pd.DataFrame({"": np.zeros(len(facts)) if sites is None else sites, **levels})
        strata = by.groupby(list(by)).ngroup().to_numpy()
        found["markers"] = markers(task, columns, strata, sites)
        found["panels"] = pd.DataFrame(panel_scores(task, strata) if is_sound else [])
    return found
