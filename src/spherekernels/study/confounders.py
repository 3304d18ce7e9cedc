"""Whether a fact, such as the laboratory or an age, could explain a model's score.

It could if it goes with the label, and the held-out predictions follow it among rows of one label.
The score is then taken within its levels. A finer label or a consequence of the disease would fail
that test under a sound model, and numbers cannot tell it from a batch. So its name decides, or that
only one class has it, or the user.
"""

import re
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from spherekernels.base.arrays import Array
from spherekernels.read.dates import as_dates
from spherekernels.validation.association import groups_of, prediction_vectors, signal_within
from spherekernels.validation.facts import COHORT, CONSEQUENCE, GROUP, SPLIT, UNIT, Facts
from spherekernels.validation.grouping import words_of
from spherekernels.validation.intervals import ALPHA

COLUMNS = (
    "fact levels verdict with_label p_label with_predictions p_predictions score p_within "
    "cohort strong_in"
)
EXPLAINS, HOLDS, UNRELATED = "explains the score", "the score holds within it", "no link"
FOLLOWS, UNCLEAR = "a finer label or a consequence", "cannot be told from the label"
UNSEEN = "goes with the label, but the model does not follow it"
FOLLOWED, EXPLAINS_CLUSTERS = "the clusters follow it", "could explain the clusters"
HELD_OUT, UNCHECKED, WEAK = "held out", "not checked", "a weak link"
STRONG = 0.25  # of the label's variation; a normal fact then has a ROC AUC of about 0.8

_SITES = r"cohort|study|(?<!body )site|cent(er|re)|lab|laboratory|hospital|clinic|country|project"
_SITE = re.compile(rf"({_SITES}|data ?set|batch)( (id|name|code|accession))?")
_BATCH = re.compile(
    rf"\b(seq|sequencing)?({_SITES}|data ?set|batch|plate|run|lane|flow ?cell|kit|platform|cage"
    r"|instrument|seq(uenc(er|ing))?|machine|scanner|operator|technician|extraction|protocol|primer"
    r"|depth|reads|date|library|storage|freezer|preservation|tube|swab)(s|id|no|number|name)?\b"
)
# These are of the illness, as study_condition and lesion_site are, whatever their other words.
_NO_BATCH = re.compile(
    r"tumo|lesion|polyp|invasion|disease|(diagnosis|outcome|result)$|study (condition|group|arm)"
)
_CONSEQUENCE = re.compile(
    r"\b(stage|grade|score|severity|index|activity|(sub)?type|(sub)?class|category|label|diagnosis"
    r"|disease|condition|status|outcome|response|tumou?r|locali[sz]ation|symptom|cluster|leiden"
    r"|louvain|community|cst|enterotype|species|industry|topic|intent|nugent|p ?h|fobt|crp"
    r"|calprotectin|lesion|polyp|invasion)s?\b"
)
_HABIT = re.compile(r"smok|marital|body mass|antibiotic|sample type")  # as in smoking_status
_MOST_BINS, _ROWS_A_BIN, _MOST_LEVELS = 10, 15, 500
_MERELY = 0.5  # of a batch's variation, between clusters
_SEEN, _SAME = 0.01, 0.98  # a p-value; and the share of variation from which a fact is the label


def confounders(facts: Facts, predictions: pd.DataFrame, metric: str) -> pd.DataFrame:
    """Return a row for each fact, with its `verdict`. `facts` has the rows of the predictions.

    `with_label` is the share of the label's variation that it explains, within cohorts, and
    `with_predictions` that of the predictions', given the label. `strong_in` names the cohorts in
    which it nearly tells the label.
    """
    return pd.DataFrame(_checks(facts, predictions, metric), columns=COLUMNS.split())


def followed_by(labels: Array, facts: pd.DataFrame) -> pd.DataFrame:
    """Return for each fact the share of its variation that these clusters explain, `with_label`.

    Clusters that follow a batch or a depth closely get the verdict that it explains them.
    """
    found, rows = [], np.arange(len(labels))
    for name, cells in facts.astype(str).items():
        levels = levels_of(cells)
        row = {"fact": name, "levels": (count := len(np.unique(levels[levels >= 0])))}
        if not 2 <= count <= min((levels >= 0).sum() / 2, _MOST_LEVELS):
            found.append(row | {"verdict": UNCHECKED})
            continue
        is_number = as_numbers(cells) is not None and count < cells[cells != ""].nunique()
        values = levels[:, None] * 1.0 if is_number else np.eye(count)[levels % count]
        share, p = _explained(values, np.where(levels < 0, -1, labels), 0 * rows, rows)
        verdict = (FOLLOWED if share >= STRONG else WEAK) if p < _SEEN else UNRELATED
        if verdict == FOLLOWED and share >= _MERELY and _BATCH.search(words_of(name)):
            verdict = EXPLAINS_CLUSTERS
        found.append(row | {"with_label": share, "p_label": p, "verdict": verdict})
    return pd.DataFrame(found, columns=COLUMNS.split())


def site_of(facts: Facts) -> str | None:
    """Return the column of cohorts, or else the first that is named like one and has few values."""
    named = (name for name in facts.table if _SITE.fullmatch(words_of(name)))
    few = (name for name in named if 1 < facts.table[name].nunique() <= len(facts) // 10)
    return facts.roles.get(COHORT) or next(few, None)


def levels_of(cells: pd.Series, most: int = 0) -> Array:
    """Number a fact's values, with −1 for an empty cell.

    Many numbers or dates fall into bins, unless there are no more than `most`.
    """
    bins = int(np.clip(len(cells) // _ROWS_A_BIN, 2, _MOST_BINS))
    values = as_numbers(cells)
    if values is None or values.nunique() <= max(bins, most) or _are_codes(cells):
        return pd.factorize(cells.mask(cells == ""))[0]
    return np.floor(values.rank(pct=True) * bins * (1 - 1e-9)).fillna(-1).to_numpy(int)


def _are_codes(cells: pd.Series) -> bool:
    """Whether these numbers name batches, which have no order, as plates 1 to 12 do."""
    return bool(_BATCH.search(words_of(cells.name))) and cells.nunique() <= len(cells) / 4


def as_numbers(cells: pd.Series) -> pd.Series | None:
    """Return a fact's numbers, or the order of its dates, or None if it holds words."""
    filled = cells.mask(cells == "")
    values = pd.to_numeric(filled.str.replace(",", "."), errors="coerce")
    days = cells.str.extract(r"^(\d+[-/. ]\w+[-/. ]\d+)")[0]  # whatever follows the day
    if days.count() > filled.count() / 2 and (dates := as_dates(days.fillna(""))) is not None:
        values = dates.rank(method="dense")
    return values if values.count() >= 0.9 * filled.count() else None


def _checks(facts: Facts, predictions: pd.DataFrame, metric: str) -> Iterator[dict[str, Any]]:
    truth, said = prediction_vectors(predictions, metric)
    said, groups = stats.rankdata(said, axis=0), groups_of(predictions)
    units = np.arange(len(facts)) if groups is None else pd.factorize(groups)[0]
    cohorts = np.zeros(len(facts), int) if facts.cohorts is None else pd.factorize(facts.cohorts)[0]
    site, given = site_of(facts), _crossed(cohorts, _target_levels(truth))
    for name, cells in facts.table.astype(str).items():
        if name in (facts.roles.get(SPLIT), facts.roles.get(UNIT)):
            continue
        levels, codes = levels_of(cells), levels_of(cells, (cells != "").sum() // 4)
        if _explained(truth, codes, _crossed(cohorts, levels), units)[1] < _SEEN / 10:
            levels = codes  # neighbouring numbers differ in the label, so they name batches
        count, filled = len(np.unique(levels[levels >= 0])), (levels >= 0).sum()
        row: dict[str, Any] = {"fact": name, "levels": count}
        words, present = words_of(name), np.flatnonzero(truth[levels >= 0].any(axis=0))
        is_batch = bool(_BATCH.search(words)) and not _NO_BATCH.search(words)
        is_named = not is_batch and _CONSEQUENCE.search(words) and not _HABIT.search(words)
        follows = name in facts.all_in_role(CONSEQUENCE) or bool(is_named)
        if name in (facts.roles.get(GROUP), facts.roles.get(COHORT)):
            row["verdict"] = HELD_OUT
        elif truth.shape[1] > 1 and len(present) == 1 and filled > truth[:, present].sum() / 2:
            row["verdict"] = FOLLOWS  # only one class has it
        elif not 2 <= count <= filled / 2:
            row["verdict"] = UNCHECKED
        elif _are_held_out(levels, predictions.fold.to_numpy()):
            row["verdict"] = HELD_OUT
        else:
            row["with_label"], row["p_label"] = _explained(truth, levels, cohorts, units)
            row["with_predictions"], row["p_predictions"] = _explained(said, levels, given, units)
            strata = _crossed(cohorts, levels)
            row["score"], row["p_within"] = signal_within(predictions, metric, strata)
            is_label = row["with_label"] >= _SAME or _are_apart(cells, levels, truth)
            row["verdict"] = _verdict(row, follows, is_batch, is_label)
            if site not in (None, name) and not follows:
                strong = _strong_in(facts.table[site], cells, truth, units)
                row |= {"cohort": site, "strong_in": ", ".join(strong)}
        yield row


def _verdict(row: dict[str, Any], follows: bool, is_batch: bool, is_label: bool) -> str:
    if not (row["p_label"] < ALPHA or is_label):
        return UNRELATED
    if follows:
        return FOLLOWS
    if row["p_within"] < ALPHA / 2 and not is_label:
        return HOLDS
    if is_label:
        return EXPLAINS if is_batch else UNCLEAR
    is_seen = row["p_predictions"] < _SEEN or (is_batch and row["with_label"] >= STRONG)
    return EXPLAINS if is_seen else UNSEEN


def _strong_in(sites: pd.Series, cells: pd.Series, truth: Array, units: Array) -> Iterator[str]:
    """Yield the cohorts in which the fact nearly tells the label."""
    for name, at in sites.groupby(sites).indices.items():
        share, p = _explained(truth[at], levels_of(cells.iloc[at]), 0 * at, units[at])
        if share >= STRONG and p < 1e-4:  # strict, since each cohort meets each fact
            yield name


def _are_held_out(levels: Array, folds: Array) -> bool:
    """Whether no level is in two folds, so that no model is tested on a level that it knows."""
    return np.ptp(folds) > 0 and pd.Series(folds).groupby(levels).nunique().max() == 1


def _are_apart(cells: pd.Series, levels: Array, truth: Array) -> bool:
    """Whether the label is the fact cut into ranges, or the fact is the target cut so."""
    values, parts = as_numbers(cells), truth.argmax(axis=1)
    if truth.shape[1] == 1:
        if (
            values is not None
            and abs(values.rank().corr(pd.Series(truth[:, 0], cells.index))) > _SAME
        ):
            return True
        values, parts = pd.Series(truth[:, 0]).where(levels >= 0), levels
    if values is None or values.count() < _ROWS_A_BIN:
        return False
    ranges = values.groupby(parts).agg(["min", "max"]).dropna().sort_values("min").to_numpy()
    return len(ranges) > 1 and bool((ranges[1:, 0] > ranges[:-1, 1]).all())


def _target_levels(truth: Array) -> Array:
    if truth.shape[1] > 1:
        return truth.argmax(axis=1)
    return (truth[:, 0] * np.clip(len(truth) // _ROWS_A_BIN, 2, 5) / (len(truth) + 1)).astype(int)


def _crossed(one: Array, other: Array) -> Array:
    return one * (other.max() + 2) + other + 1


def _explained(values: Array, levels: Array, strata: Array, units: Array) -> tuple[float, float]:
    """Return the share of variation within strata that the levels explain, and an F-test's p.

    The share is less what as many random levels would explain. A group counts once in each level.
    """
    known = levels >= 0
    if not known.any():
        return np.nan, np.nan
    table, cells = pd.DataFrame(values[known]), _crossed(strata, levels)[known]
    total, rest = (
        float(((table - table.groupby(by).transform("mean")) ** 2).to_numpy().sum())
        for by in (strata[known], cells)
    )
    used = len(np.unique(cells)) - len(np.unique(strata[known]))
    left = len(np.unique(_crossed(cells, units[known]))) - len(np.unique(cells))
    if min(used, left) < 1 or total < 1e-9:
        return np.nan, np.nan
    ratio, sides = (total - rest) / used / max(rest / left, 1e-300), max(1, values.shape[1] - 1)
    share = max(0.0, 1 - (rest / left) / (total / (left + used)))
    return share, float(stats.f.sf(ratio, used * sides, left * sides))
