"""How well a model did on new rows whose true values are known, as text for the terminal."""

import numpy as np
import pandas as pd

from spherekernels.base.arrays import Array
from spherekernels.base.errors import InputError
from spherekernels.read.notes import quote_some
from spherekernels.read.tables.cells import any_number
from spherekernels.study.assessment import class_rates
from spherekernels.study.wording import counted, percent, spelled, with_ends
from spherekernels.validation.intervals import ALPHA, share_interval
from spherekernels.validation.metrics import METRICS
from spherekernels.validation.rules import ONE_TEST_SET, beats_chance, main_score

_CLASSES_SHOWN = 30


def as_classes(labels: list[str], names: list[str]) -> list[str]:
    """Return the labels in the model's spelling: pandas saves 1 as 1.0 once a label is missing."""
    by_value = {any_number(name): name for name in names if any_number(name) is not None}
    return [label if label in names else by_value.get(any_number(label), label) for label in labels]


def class_report(table: pd.DataFrame, names: list[str]) -> str:
    """Score the rows of a table of predictions that have both a label and a predicted class."""
    rows = table[(table.label != "") & (table.predicted != "")]
    unknown = sorted(set(rows.label) - set(names))
    if not rows.label.isin(names).any():
        found = f"are {quote_some(unknown)}" if unknown else "are all empty"
        raise InputError(
            f"The labels {found}, but the model's classes are {quote_some(names)}. Spell them "
            "alike, or leave out --label."
        )
    scored = rows[["label", "predicted"]].assign(repeat=0, fold=0, margin=np.nan, group=None)
    lines = [f"On the {counted(len(rows), 'row')} with a label and a class, with 95% intervals:"]
    for metric in ("accuracy", "balanced_accuracy")[: scored.label.nunique()]:
        found_score = main_score(scored, metric, ONE_TEST_SET)
        doubt = "" if beats_chance(found_score) else ", so this is not clearly better than chance"
        guess = f"; a guess gets {percent(found_score['chance'])}%{doubt}"
        guess = guess if scored.label.nunique() > 1 else ""
        lines.append(f"  {spelled(metric)} {with_ends(found_score, 'score')}{guess}")
    columns = {f"probability_{name}": name for name in names}
    probabilities = rows[list(columns)].rename(columns=columns) if "familiarity" in rows else None
    for row in class_rates(scored, probabilities, ONE_TEST_SET).to_dict("records")[:_CLASSES_SHOWN]:
        rates = {"sensitivity": "sensitivity", "specificity": "specificity", "auc": "ROC AUC"}
        known = [f"{rates[k]} {with_ends(row, k)}" for k in rates if pd.notna(row.get(k))]
        lines.append(f"  {row['label']!r}, {counted(row['rows'], 'row')}: {', '.join(known)}")
    if unknown:
        lines.append(f"The model has no class {quote_some(unknown)}; those rows count as wrong.")
    if left_out := len(table) - len(rows):
        lines.append(f"Not scored, for want of a label or a class: {counted(left_out, 'row')}.")
    return "\n".join(lines)


def rejection_report(
    table: pd.DataFrame, rejected: Array, names: list[str], limits: dict[str, float]
) -> str:
    """Score what turning away the `rejected` rows gains and costs. No class is an unknown kind."""
    rows = table.assign(rejected=rejected)[(table.label != "") & (table.predicted != "")]
    answered, is_known = rows[~rows.rejected], rows.label.isin(names)
    under = " or ".join(f"a {what} under {least:g}" for what, least in limits.items())
    lines = [f"With rows of {under} turned away:"]
    lines += _rate("accuracy among the answered", answered.label == answered.predicted)
    for what, part in (("unknown kinds caught", rows[~is_known]), ("false alarms", rows[is_known])):
        lines += _rate(what, part.rejected)
        for label, own in list(part.groupby("label").rejected)[:_CLASSES_SHOWN]:
            lines += _rate(f"  {label!r}", own)
    return "\n".join(lines)


def _rate(what: str, hits: pd.Series) -> list[str]:
    return [] if hits.empty else [f"  {what} {_share(hits)} of {counted(len(hits), 'row')}"]


def _share(hits: pd.Series) -> str:
    found = share_interval(int(hits.sum()), len(hits), ALPHA)
    return f"{percent(found.estimate)}% ({percent(found.low)} to {percent(found.high)})"


def number_report(table: pd.DataFrame, level: float) -> str:
    """Score the rows of a table of predictions that have both a true and a predicted number."""
    rows = table[np.isfinite(table.observed) & table.predicted.notna()]
    if len(rows) < 3:
        raise InputError("Fewer than three rows have a true value to score. Leave out --target.")
    scored = rows.assign(estimate=rows.predicted.astype(float), repeat=0, fold=0, group=None)
    lines = [f"On the {counted(len(rows), 'row')} with a true value, with 95% intervals:"]
    if pd.notna((explained := main_score(scored, "r2", ONE_TEST_SET))["score"]):
        lines.append(f"  R² {with_ends(explained, 'score')}; their own mean gets 0%")
    for metric in (METRICS["mae"], METRICS["rmse"]):
        found = ONE_TEST_SET.score(scored, metric.name)
        error, low, high = map(metric.format, (found.estimate, found.low, found.high))
        lines.append(f"  {metric.words} {error} ({low} to {high})")
    inside = rows.observed.between(rows.low, rows.high)
    return "\n".join([*lines, f"  inside their {100 * level:g}% intervals {_share(inside)}"])
