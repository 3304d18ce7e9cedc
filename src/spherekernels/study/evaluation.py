"""All that a study asks of its model: the score, what could explain it, and what drives it."""

from dataclasses import replace

import numpy as np
import pandas as pd

from spherekernels.base.arrays import Array, dense
from spherekernels.maps.kinds import are_places
from spherekernels.study.assessment import drivers
from spherekernels.study.cohorts import cohort_scores, pooled_scores, transfer
from spherekernels.study.confounders import EXPLAINS, confounders, levels_of, site_of
from spherekernels.study.covariates import covariate_scores
from spherekernels.study.decision import USUAL_SPECIFICITY, decide
from spherekernels.study.markers import markers, panel_scores
from spherekernels.study.methods import Outcome, Task, tabulate
from spherekernels.study.places import by_distance, field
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
    wanted = specificity or USUAL_SPECIFICITY
    if positive is not None:
        predictions, found["decision"] = decide(predictions, doubt, positive, wanted)
    found |= method.assess(task, predictions, doubt)
    predictions = found["model_predictions"]
    if facts.cohorts is not None:
        own = cohort_scores({MODEL: predictions}, task.metric).drop(columns="pooled")
        found["cohorts"] = own.merge(pooled_scores(task, again, positive, wanted), how="left")
        found["transfer"] = transfer(task, again)
    if facts.all_in_role(COVARIATE):
        found["covariates"] = covariate_scores(task, again, outcome, predictions)
    if are_places(task.view.rows):  # most facts of a place follow from it, and are no confounders
        model = again.usual_fit(task)
        found["model_field"] = cells = field(model, dense(task.view.rows))
        return found | {"distances": by_distance(task, model, predictions, cells.km.to_numpy())}
    return found | _reasons(task, replace(method, explains=False), outcome, predictions, columns)


def _reasons(
    task: Task, method: Procedure, outcome: Outcome, predictions: pd.DataFrame, columns: Array
) -> Tables:
    """Return the tables on what the score rests on: other facts, depth, or the features."""
    facts, tested = task.facts, np.concatenate([split.test for split in task.plan.once.splits])
    checked = confounders(facts.take(tested), predictions[: len(tested)], task.metric)
    found = {"confounders": checked}
    batches = list(checked[checked.verdict == EXPLAINS].itertuples())
    if is_sound := beats_chance(main_score(predictions, task.metric, task.plan.rule)):
        found["equal_depth"] = equal = score_at_equal_depth(task, method, predictions)
        if len(equal) and not beats_chance(equal.iloc[0]):
            return found  # any marker would be one of depth
    site = site_of(facts)
    sites = None if site is None else facts.table[site].to_numpy(str)
    levels = {b.fact: levels_of(facts.table[b.fact].astype(str), b.levels) for b in batches}
    by = pd.DataFrame({"": np.zeros(len(facts)) if sites is None else sites, **levels})
    strata = by.groupby(list(by)).ngroup().to_numpy()
    found["markers"] = markers(task, columns, strata, sites)
    if is_sound and not batches:  # a model that only guesses leans on some columns too
        found["influence"] = drivers([part.influence for part in outcome.folds], columns)
        found["panels"] = pd.DataFrame(panel_scores(task, strata))
    return found
