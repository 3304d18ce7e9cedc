"""What the data add to what is known anyway, such as age and sex.

"Both" is a linear model of the covariates and of our model's answer. It learns from answers that
were held out within the training rows, so that it trusts them no more than they deserve.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from spherekernels.base.arrays import Array
from spherekernels.study.baselines import class_weights, said_by
from spherekernels.study.confounders import as_numbers
from spherekernels.study.methods import HeldOut, Method, Outcome, Task, tabulate
from spherekernels.validation.facts import COVARIATE
from spherekernels.validation.intervals import ALPHA
from spherekernels.validation.plan import Split, plain_fits
from spherekernels.validation.plans import inner_folds
from spherekernels.validation.rules import Pair, ends

COLUMNS = "inputs covariates metric score score_low score_high gain gain_low gain_high"
ALONE, DATA, BOTH = "covariates", "data", "both"
_SUREST = 1e-4  # a probability, under which its logarithm would be an outlier


def covariate_scores(
    task: Task, method: Method, outcome: Outcome, predictions: pd.DataFrame
) -> pd.DataFrame:
    """Return the scores of the covariates, the data and both, with the gain of both."""
    names, rule = task.facts.all_in_role(COVARIATE), task.plan.rule
    known = pd.DataFrame()
    for k, name in enumerate(names):
        values = as_numbers(cells := task.facts.table[name].astype(str))
        known[f"covariate {k}"] = (cells if values is None else values).to_numpy()
    alone, both = [], []
    for part, answers in zip(outcome.folds, _inner_answers(task, method), strict=True):
        answers[part.split.test] = _answers(task, part)
        alone.append(_fit(task, known, part.split))
        both.append(_fit(task, known.join(pd.DataFrame(answers).add_prefix("p")), part.split))
    scored = tabulate(task, Outcome(both))
    said = {ALONE: task.predictions(alone), DATA: predictions, BOTH: scored["svm_predictions"]}
    pair = Pair(said[BOTH], said[ALONE], scored["svm_folds"], task.metric, keep_metric=True)
    gain = rule.difference(pair, ALPHA).interval
    return pd.DataFrame(
        {"inputs": inputs, **ends("score", rule.score(table, task.metric))}
        | (ends("gain", gain) if inputs == BOTH else {})
        for inputs, table in said.items()
    ).assign(covariates=", ".join(names), metric=task.metric)


def _inner_answers(task: Task, method: Method) -> list[Array]:
    """Return for each split the answers for its training rows, each from a fit without it."""
    plan = replace(task.plan, splits=[replace(s, inner=s.inner[:1]) for s in task.plan.splits])
    how, splits = (task.settings.folds - 1, task.seed), []
    for fit in plan.fits:  # two splits may share one
        inner = inner_folds(task.target, task.facts, fit.train, *how)
        splits.append(Split("an inner fold", fit.train, np.concatenate(fit.tests), inner))
    parts, found = method.held_out(task, splits), []
    for split in plan.splits:
        found.append(answers := np.zeros((len(task.facts), max(1, len(task.target.names)))))
        for (at, _), own in zip(plan.inner_fits(split), plain_fits(split.inner), strict=True):
            part = parts[at]
            is_own = np.isin(part.split.test, split.train[own.tests[0]])
            answers[part.split.test[is_own]] = _answers(task, part)[is_own]
    return found


def _answers(task: Task, part: HeldOut) -> Array:
    if not len(task.target.names):
        return part.predicted[:, None]
    logs = np.log(np.maximum(np.asarray(part.doubt, float), _SUREST))
    return logs - logs.mean(axis=1, keepdims=True)


def _fit(task: Task, inputs: pd.DataFrame, split: Split) -> HeldOut:
    """Fit a linear model. A gap gets the training rows' median, and is no sign of its own.

    Who was asked a question often depends on the diagnosis, so a gap would give that away.
    """
    numbers = make_pipeline(
        SimpleImputer(strategy="median", keep_empty_features=True), StandardScaler()
    )
    words = make_pipeline(
        SimpleImputer(missing_values="", strategy="most_frequent", keep_empty_features=True),
        OneHotEncoder(handle_unknown="ignore", max_categories=50, sparse_output=False),
    )
    columns = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")), remainder=words
    )
    learner = Ridge()
    if len(task.target.names):
        learner = LogisticRegression(max_iter=1000, class_weight=class_weights(task))
    model: Any = make_pipeline(columns, learner)
    model.fit(inputs.iloc[split.train], task.target.y[split.train])
    return HeldOut(split, *said_by(model, inputs.iloc[split.test], task.target))
