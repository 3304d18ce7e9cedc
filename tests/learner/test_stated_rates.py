"""Familiarity and intervals keep their stated rates, on few rows and under every map."""

import numpy as np
import pytest
from scipy import sparse
from scipy.stats import spearmanr
from sklearn.metrics import roc_auc_score

from spherekernels import SphereRidge, SphereSVC
from spherekernels.base.arrays import Places

CELL = {"kernel": "vmf", "width_steps": [-1]}


def log_normal(rng, rows):
    return np.exp(rng.normal(size=(rows, 150)))


def documents(rng, rows):
    words = 1 / np.arange(1, 2001)
    return sparse.csr_array(rng.multinomial(rng.integers(20, 80, rows), words / words.sum()))


@pytest.mark.parametrize(
    ("draw", "options"),
    [
        (log_normal, {"map": "zscore"}),
        (log_normal, {"map": "weighted_ranks"}),
        (log_normal, {"map": "log_share", "keep_rows": True}),
        (documents, {"counts": "log1p", "idf": True}),
    ],
)
def test_one_row_in_twenty_from_the_same_source_is_flagged(draw, options):
    rng, flagged = np.random.default_rng(0), []
    for _ in range(25):
        model = SphereSVC(**CELL, costs=[1], **options).fit(draw(rng, 59), np.arange(59) % 2)
        flagged.append(np.mean(model.familiarity(draw(rng, 100)) <= 0.0501))
    assert 0.025 < np.mean(flagged) < 0.075


def cells(rng, kinds, profiles):
    return rng.multinomial(np.geomspace(300, 20_000, len(kinds)).astype(int), profiles[kinds])


def test_familiarity_finds_an_unknown_kind_and_does_not_follow_depth():
    rng = np.random.default_rng(0)
    profiles = np.exp(rng.normal(0, 1.5, 600) + rng.normal(0, 0.6, (4, 600)))
    profiles /= profiles.sum(axis=1, keepdims=True)
    known, mixed = np.arange(240) % 3, np.arange(400) % 4
    model = SphereSVC(**CELL, costs=[1]).fit(cells(rng, known, profiles), known)
    p = model.familiarity(new := cells(rng, mixed, profiles))
    assert roc_auc_score(mixed < 3, p) > 0.95
    assert abs(spearmanr(p[mixed < 3], new[mixed < 3].sum(axis=1)).statistic) < 0.6


def test_unknown_words_make_a_document_strange():
    rng = np.random.default_rng(0)
    X = sparse.hstack([documents(rng, 200), sparse.csr_array((200, 50))], format="csr")
    model = SphereSVC(**CELL, costs=[1]).fit(X, np.arange(200) % 2)
    usual = documents(rng, 100)
    plain, strange = (
        model.familiarity(sparse.hstack([usual, np.full((100, 50), k)], format="csr"))
        for k in (0, 1)
    )
    assert np.mean(plain <= 0.05) < 0.15 < 0.8 < np.mean(strange <= 0.05)


@pytest.mark.parametrize("rows", [12, 29])
def test_intervals_from_few_rows_hold(rows):
    rng, inside = np.random.default_rng(0), []
    for _ in range(30):
        X = rng.normal(size=(rows + 200, 6))
        y = X[:, 0] + rng.normal(size=len(X))
        low, high = SphereRidge("vmf", "l2").fit(X[:rows], y[:rows]).predict_interval(X[rows:]).T
        inside.append(np.mean((low <= y[rows:]) & (y[rows:] <= high)))
    assert np.mean(inside) > 0.87


def test_places_within_one_field_are_fitted():
    east, north = np.random.default_rng(0).uniform(0, 1, (2, 200))
    latitude, longitude = np.radians([52 + 0.003 * north, 5 + 0.005 * east])
    X = np.column_stack(
        [*(np.cos(latitude) * [np.cos(longitude), np.sin(longitude)]), np.sin(latitude)]
    )
    y = np.sin(5 * east) * north
    assert SphereRidge().fit(X[:150], y[:150]).score(X[150:], y[150:]) > 0.9


@pytest.mark.parametrize("count", [2, 3, 5])
def test_a_handful_of_groups_leaves_familiarity_its_rate_and_the_model_its_worth(count):
    rng, y, flagged = np.random.default_rng(0), np.arange(400) % 2, []
    for _ in range(6):
        logs = rng.normal(1.5, 1, 60) + rng.normal(0, 0.7, (400, 60)) + np.eye(2)[y].repeat(30, 1)
        X, groups = rng.poisson(np.exp(logs)), np.arange(120) * count // 120
        model = SphereRidge(**CELL, map="weighted_ranks").fit(X[:120], y[:120], groups=groups)
        flagged.append(np.mean(model.familiarity(X[120:]) <= 0.05))
        assert not model._objection
    assert 0.02 < np.mean(flagged) < 0.08


def test_a_trace_in_columns_that_the_reader_did_not_find_makes_no_row_strange():
    X = np.random.default_rng(0).poisson(1e4 * log_normal(np.random.default_rng(1), 160))
    X = np.hstack([X, np.eye(160)])
    model = SphereSVC(**CELL, costs=[1], map="sqrt").fit(X[:60], np.arange(60) % 2)
    flagged = [
        np.mean(model._familiarity(X[60:], Places(), np.full(100, matched)) <= 0.05)
        for matched in (0.999, 0.9)
    ]
    assert flagged[0] < 0.15 < 0.9 < flagged[1]
