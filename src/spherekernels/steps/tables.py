"""Gather the jobs' tables, and add the summaries and contrasts that follow from them."""

from collections.abc import Iterable
from pathlib import Path

import pandas as pd

from spherekernels.embedding.quality import compare_tails
from spherekernels.steps import (
    checks,
    clusters,
    dataset,
    definiteness,
    embedding,
    folds,
    headline,
    model,
    normalize,
    protocol,
    svm,
    theory,
)
from spherekernels.study import assessment
from spherekernels.study.cohorts import cohort_scores
from spherekernels.study.contrasts import contrast_table, planned
from spherekernels.study.procedure import MODEL
from spherekernels.study.registry import BASELINES, PROCEDURES, method_named
from spherekernels.study.scored import Scored, confusion, summary
from spherekernels.study.shared_grid import compare_protocols
from spherekernels.study.tables import (
    SETTING,
    Table,
    Tables,
    only_dataset,
    read_tables,
    stack,
    write_tables,
)
from spherekernels.validation.plans import kind_of_plan
from spherekernels.validation.rules import Rule
from spherekernels.validation.targets import target_for

TABLES = (
    Table(
        "svm",
        "dataset map kernel n accuracy balanced_accuracy macro_f1 roc_auc majority_accuracy "
        "accuracy_low accuracy_high width_step concentration t C folds width_edge cost_edge "
        "duplicate_share unconverged_folds indefinite_folds heat_vmf_gap landmarks "
        "metric score score_low score_high chance r2 rmse mae p_within form p_signal",
    ),
    Table(
        "contrasts",
        "dataset effect map kernel rival_map rival_kernel metric difference low high verdict "
        "disagreement test heat_vmf_gap",
    ),
    Table(
        "headline",
        "dataset method metric score score_low score_high chance accuracy balanced_accuracy "
        "lead lead_low lead_high verdict rmse mae p_within form p_signal interval",
    ),
    Table("confusion", "dataset map kernel label predicted count"),
    Table(
        "protocols",
        "dataset map kernel t_star concentration C metric best_cv nested_same_grid "
        "nested_equal_widths flattery flattery_low flattery_high lead lead_low lead_high",
    ),
    Table("embedding_contrasts", "dataset measure tsne sne difference low high"),
)
_SCORE = ["metric", "score", "score_low", "score_high"]
_STEPS = (
    dataset,
    normalize,
    folds,
    checks,
    definiteness,
    svm,
    protocol,
    headline,
    model,
    clusters,
    embedding,
)
DATA_TABLES = [*(table for step in _STEPS for table in step.TABLES), *TABLES]
ALL_TABLES = {table.name: table for table in (*DATA_TABLES, *theory.TABLES)}


def read_study(paths: Iterable[Path]) -> Tables:
    """Return every table of a study, with all its columns. One without a file is empty."""
    return read_tables(ALL_TABLES.values(), paths)


def run(parts: list[Path], tables: list[Path]) -> None:
    found = read_study(parts)
    derived = [_derive(name, only_dataset(found, name)) for name in found["datasets"].dataset]
    scores = stack(one["headline"].head(1) for one in derived if "headline" in one)
    if len(scores):
        found["model"] = found["model"].drop(columns=_SCORE).merge(scores[["dataset", *_SCORE]])
    if len(found["clusters"]):  # they colour the pictures
        points, named = found["coordinates"], found["clusters"].merge(found["cluster_names"])
        named["label"] = (named.cluster.astype(str) + " " + named.name).str.strip()
        labels = points[["dataset", "id"]].merge(named, how="left").label
        found["coordinates"] = points.assign(label=labels.fillna(points.label))
    write_tables(DATA_TABLES, tables, [found, *derived])


def _derive(name: str, own: Tables) -> Tables:
    """Return the tables that follow from those of one data set."""
    derived, runs = {}, own["embedding"]
    for plan in own["plans"].itertuples():
        derived = _scores(own, plan.metric, kind_of_plan(plan.plan).rule)
    if len(runs):
        derived["embedding_contrasts"] = compare_tails(runs.merge(runs[SETTING].head(1)))
    return {table: rows.assign(dataset=name) for table, rows in derived.items()}


def _scores(own: Tables, metric: str, rule: Rule) -> Tables:
    by_fold, predictions = own["svm_folds"], own["svm_predictions"]
    by_method, derived = predictions.groupby(["map", "kernel"]), {}
    results = [
        Scored(method_named(*name), part, by_method.get_group(name), rule)
        for name, part in by_fold.groupby(["map", "kernel"], sort=False)
    ]
    if results:
        derived["svm"] = pd.DataFrame(summary(result, metric) for result in results)
        derived["contrasts"] = contrast_table(planned(results), metric)
        derived["confusion"] = confusion(predictions)
    if len(own["model_folds"]):
        rivals = {one.method.name: one for one in results if one.method.name in BASELINES}
        method = PROCEDURES[target_for(metric)]()
        ours = Scored(method, own["model_folds"], own["model_predictions"], rule)
        derived["headline"] = assessment.headline({MODEL: ours, **rivals}, metric)
        mistakes = confusion(ours.predictions.assign(map=method.map, kernel=MODEL))
        derived["confusion"] = stack([mistakes, derived.get("confusion", pd.DataFrame())])
        if len(own["cohorts"]):  # the model's own rows are there already
            theirs = {name: one.predictions for name, one in rivals.items()}
            derived["cohorts"] = cohort_scores(theirs, metric)
    if len(own["protocol_folds"]):
        derived["protocols"] = compare_protocols(own["protocol_folds"], by_fold, metric)
    return derived
