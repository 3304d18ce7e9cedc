"""The map that learns from the labels which columns count."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse, stats

from spherekernels import SphereRidge, SphereSVC, compare
from spherekernels.base.arrays import Places, dense
from spherekernels.maps.named import SphereMap

RANKS = SphereMap("weighted_ranks")


def fitted(X, labels, weights=None):
    return RANKS.fit_to_labels(X, Places(), np.ones(len(X)) if weights is None else weights, labels)


def counts(rows, columns, seed=0):
    rng = np.random.default_rng(seed)
    return rng.poisson(np.exp(rng.normal(0, 2, (rows, columns)))).astype(float)


@pytest.mark.parametrize("classes", [0, 2, 4])
def test_a_column_s_weight_is_its_ranks_correlation_with_the_target(classes):
    X, y = counts(600, 40), np.arange(600) % (classes or 600)
    X[:, :10] = np.rint(X[:, :10] * np.exp(np.outer(y / y.max(), np.linspace(1, 5, 10))))
    learnt = fitted(X, np.eye(classes)[y] if classes else 1.0 * y[:, None])[0].ranks
    shares = (X / X.sum(axis=1, keepdims=True)).T
    if classes:
        statistics = [stats.kruskal(*(column[y == k] for k in range(classes))) for column in shares]
        expected = np.sqrt([found.statistic / 599 for found in statistics])
    else:
        expected = [abs(stats.spearmanr(column, y).statistic) for column in shares]
    np.testing.assert_allclose(learnt.rise + 2 * learnt.step, expected, atol=0.03)


@settings(derandomize=True, deadline=None, max_examples=15)
@given(st.integers(0, 1000), st.floats(-100, 100))
def test_rows_are_unit_keep_their_zeros_and_ignore_their_total(seed, exponent):
    X = counts(20, 30, seed)
    map, _ = fitted(X, np.eye(2)[np.arange(20) % 2])
    rows = map.apply(sparse.csr_array(X * 10**exponent))
    assert rows.nnz <= 2 * np.count_nonzero(X)
    np.testing.assert_allclose(np.linalg.norm(dense(rows), axis=1), 1)
    np.testing.assert_allclose(dense(rows), map.apply(X), atol=1e-9)


def test_with_shuffled_labels_inner_and_outer_scores_stay_at_chance():
    # With so many columns, weights that had seen a test row would put it right nearly always.
    inner, outer, explained = [], [], []
    for seed in range(6):
        X, y = counts(60, 800, seed), np.arange(60) % 2
        cell = {"map": "weighted_ranks", "width_steps": [-1]}
        inner.append(SphereSVC(**cell, costs=[1]).fit(X, y).best_score_)
        explained.append(SphereRidge(**cell).fit(X, 1.0 * y).best_score_)
        found = compare(X, y, ["auto"], folds=3, repeats=1)
        outer.append(found.scores.accuracy.item())
    assert max(np.mean(inner), np.mean(outer)) < 0.58
    assert np.mean(explained) < 0.05


def test_a_few_telling_columns_among_many_are_found_better_than_without_weights():
    X, y = counts(700, 400), np.arange(700) % 2
    X[y == 1, :6] = 20 * X[y == 1, :6] + 1
    weighted, plain = (
        SphereSVC(map=map, width_steps=[-1], costs=[1])
        .fit(X[:100], y[:100])
        .score(X[100:], y[100:])
        for map in ("auto", "log_share")
    )
    assert weighted > plain + 0.03


def test_rows_without_weight_are_mapped_as_new_ones_and_teach_nothing():
    rng = np.random.default_rng(0)
    X, labels = rng.poisson(2.0, (60, 30)), np.eye(2)[rng.integers(0, 2, 60)]
    X[40:, 0] = 10**6  # so deep that they would move the pseudoshare
    alone, _ = fitted(X[:40], labels[:40])
    _, rows = fitted(X, labels, 1.0 * (np.arange(60) < 40))
    np.testing.assert_allclose(rows, alone.apply(X), atol=1e-12)
