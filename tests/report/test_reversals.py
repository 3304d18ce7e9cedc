"""`make verify` names every published finding that is reversed, and lets rounding pass.

Rows are judged one by one, so reversing all rows at once and counting those that are named tries
each finding on its own.
"""

import numpy as np
import pytest

from spherekernels.report.chapters.embedding import LEAST_LEAD
from spherekernels.report.differences import RULES, table_differences
from spherekernels.steps.tables import read_study
from spherekernels.validation.intervals import BETTER, IDENTICAL, NO_DIFFERENCE, WORSE
from studies import ROOT

INTERVALS = [
    ("contrasts", "difference", "low", "high"),
    ("protocols", "flattery", "flattery_low", "flattery_high"),
    ("protocols", "lead", "lead_low", "lead_high"),
]
TINY = 1e-6


@pytest.fixture(scope="module")
def published():
    tables = (ROOT / "results/published/tables").iterdir()
    return read_study(path for path in tables if path.name.partition(".")[0] in RULES)


def named(name, old, new):
    return {line.partition(":")[0] for line in table_differences(RULES[name], old, new)}


def assert_all_named(name, old, new):
    places = {" ".join(map(str, key)) for key in old[RULES[name].keys].itertuples(index=False)}
    assert places
    assert places - named(name, old, new) == set()


def shifted(rows, columns, by):
    return rows.assign(**{column: rows[column] + by for column in columns})


@pytest.mark.parametrize("verdict", [BETTER, WORSE, NO_DIFFERENCE, IDENTICAL])
def test_every_contrast_is_caught_with_another_verdict(published, verdict):
    rows = published["contrasts"].query("verdict != @verdict")
    assert_all_named("contrasts", rows, rows.assign(verdict=verdict))


@pytest.mark.parametrize("name", ["claims", "definiteness"])
def test_every_claim_and_eigenvalue_check_is_caught_with_another_verdict(published, name):
    rows = published[name]
    for verdict in {*rows.verdict, "fails"}:
        if len(others := rows[rows.verdict != verdict]):
            assert_all_named(name, others, others.assign(verdict=verdict))


@pytest.mark.parametrize(("name", "estimate", "low", "high"), INTERVALS)
def test_the_least_shift_that_changes_a_verdict_is_caught(published, name, estimate, low, high):
    rows = published[name].dropna(subset=low)
    reach = np.minimum(0.005, (rows[high] - rows[low]) / 8)
    rows = rows[rows[[low, high]].abs().min(axis=1) >= reach]
    assert len(rows) > 0.8 * published[name][low].count()
    for end, sign in ((low, 1), (high, -1)):
        across = np.where(sign * rows[end] > 0, -sign * TINY, sign * TINY) - rows[end]
        assert_all_named(name, rows, shifted(rows, (estimate, low, high), across))


@pytest.mark.parametrize(("name", "estimate", "low", "high"), INTERVALS)
def test_a_borderline_finding_is_caught_too_once_it_is_reversed(
    published, name, estimate, low, high
):
    rows = published[name].dropna(subset=low)
    detected = (rows[low] > 0) | (rows[high] < 0)
    # An effect vanishes. Where there was none, one appears that is as far again from zero.
    target = np.where(detected, 0, rows[high] - rows[low] + TINY)
    assert_all_named(name, rows, shifted(rows, (estimate, low, high), target - rows[estimate]))


def test_every_kernel_is_caught_if_it_turns_definite_or_indefinite(published):
    rows = published["svm"].dropna(subset="indefinite_folds")
    assert_all_named("svm", rows, rows.assign(indefinite_folds=(rows.indefinite_folds == 0) * 1))


@pytest.mark.parametrize("columns", [["difference"], ["difference", "low", "high"]])
@pytest.mark.parametrize("factor", [0, -1])
def test_every_lead_of_an_embedding_is_caught_if_it_goes_or_turns(published, columns, factor):
    rows = published["embedding_contrasts"].query("low > @LEAST_LEAD or high < -@LEAST_LEAD")
    fresh = shifted(rows, columns, (factor - 1) * rows.difference)
    assert_all_named("embedding_contrasts", rows, fresh)


def test_every_tie_of_embeddings_is_caught_if_the_one_behind_takes_the_lead(published):
    rows = published["embedding_contrasts"].query("low <= @LEAST_LEAD and high >= -@LEAST_LEAD")
    edge = LEAST_LEAD + TINY
    by = np.where(rows.difference < 0, edge - rows.low, -edge - rows.high)
    assert_all_named("embedding_contrasts", rows, shifted(rows, ("difference", "low", "high"), by))


@pytest.mark.parametrize("sign", [1, -1])
def test_a_flipped_prediction_passes_with_the_verdict_that_follows(published, sign):
    rows = published["contrasts"]
    sizes = rows.dataset.map(published["datasets"].set_index("dataset").rows)
    flip = 1 / (3 * sizes)  # one row, in one of three repeats
    fresh = shifted(rows, ("difference", "low", "high"), sign * flip)
    fresh["disagreement"] += flip
    # One fold now differs from the others, so even an interval of no width includes zero.
    fresh["low"] = np.minimum(fresh.low, fresh.difference - 2 * flip)
    fresh["high"] = np.maximum(fresh.high, fresh.difference + 2 * flip)
    fresh["verdict"] = np.select([fresh.low > 0, fresh.high < 0], [BETTER, WORSE], NO_DIFFERENCE)
    assert (fresh.verdict != rows.verdict).any()
    assert named("contrasts", rows, fresh) == set()


@pytest.mark.parametrize("sign", [1, -1])
def test_embeddings_pass_anywhere_within_a_standard_error(published, sign):
    rows = published["embedding_contrasts"]
    error = (rows.high - rows.low) / 2 / 2.776  # the t quantile for five starts
    fresh = shifted(rows, ("difference", "low", "high"), sign * error)
    assert named("embedding_contrasts", rows, fresh) == set()


def test_a_value_that_goes_missing_is_caught(published):
    for name in ("contrasts", "embedding_contrasts"):
        rows = published[name]
        assert_all_named(name, rows, rows.assign(difference=np.nan))
