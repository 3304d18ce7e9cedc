"""The rank tests within strata, against SciPy and against simulations with a known truth."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse, stats
from sklearn.metrics import roc_auc_score

from spherekernels.validation.association import associate, truth_vectors


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 999), st.booleans())
def test_one_stratum_gives_the_auc_and_the_z_of_mann_and_whitney(seed, is_sparse):
    rng, y = np.random.default_rng(seed), np.arange(30) % 3 == 0
    X = rng.integers(-2, 3, (30, 4)) * (rng.random((30, 4)) < 0.7) * 1.0
    found = associate(sparse.csr_array(X) if is_sparse else X, truth_vectors(y), np.zeros(30))
    theirs = stats.mannwhitneyu(X[y], X[~y], use_continuity=False, method="asymptotic")
    assert found.effect[1] == pytest.approx([roc_auc_score(y, column) for column in X.T])
    assert 2 * stats.norm.sf(np.abs(found.z[1])) == pytest.approx(theirs.pvalue)


def test_a_number_gets_spearman_s_correlation():
    X, y = np.random.default_rng(0).poisson(1, (40, 3)), np.random.default_rng(1).normal(size=40)
    found = associate(X * 1.0, truth_vectors(y), np.zeros(40))
    assert found.effect[0] == pytest.approx([stats.spearmanr(x, y).statistic for x in X.T])


@pytest.mark.parametrize("design", ["batches", "subjects", "rare features"])
def test_what_is_no_marker_is_called_one_no_more_often_than_stated(design):
    rng, units = np.random.default_rng(0), np.repeat(np.arange(40), 5)
    X, strata, groups = rng.normal(size=(200, 4000)), np.zeros(200), None
    y = units < 8
    if design == "batches":
        strata, y = units < 20, (units < 17) | (units > 36)
        X += np.outer(strata, rng.normal(size=4000))
    elif design == "subjects":
        X, groups = X + 2 * rng.normal(size=(40, 4000))[units], units
    else:
        X, y = X * (X > 1.9), units < 2
    found = associate(X, truth_vectors(y), strata, groups)
    plain = associate(X, truth_vectors(y), np.zeros(200))
    assert np.mean(found.p[0] < 0.002) < 0.005 < np.mean(2 * stats.norm.sf(abs(plain.z[0])) < 0.002)


def test_a_change_within_subjects_is_seen_through_their_differences():
    rng, people, after = np.random.default_rng(0), np.repeat(np.arange(30), 2), np.arange(60) % 2
    X = (50 * rng.normal(size=30)[people] + after + 0.1 * rng.normal(size=60))[:, None]
    assert associate(X, truth_vectors(after), np.zeros(60), people).p[0, 0] < 1e-5
