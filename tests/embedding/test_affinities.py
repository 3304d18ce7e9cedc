from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist, squareform
from scipy.special import entr, softmax
from sklearn.manifold._t_sne import _joint_probabilities, _joint_probabilities_nn
from sklearn.neighbors import kneighbors_graph

from spherekernels import Heat
from spherekernels.base.arrays import dense
from spherekernels.embedding import affinities
from spherekernels.embedding.affinities import (
    conditional_affinities,
    one_variance_affinities,
    perplexity_affinities,
    symmetrised,
)
from spherekernels.neighbours.distances import (
    euclidean_distances,
    kernel_distances,
    neighbour_graph,
)


def normal_rows(N, seed=0):
    return np.random.default_rng(seed).normal(size=(N, 10))


def test_p_by_perplexity_equals_scikit_learns():
    X = normal_rows(200)
    expected = squareform(_joint_probabilities(cdist(X, X, "sqeuclidean"), 30, 0))
    P = perplexity_affinities(euclidean_distances(X), 30)
    np.testing.assert_allclose(P, expected, rtol=1e-3, atol=1e-12)  # its search stops at 1e-5


@settings(derandomize=True, deadline=None, max_examples=25)
@given(
    seed=st.integers(0, 1000),
    N=st.sampled_from([41, 520]),
    perplexity=st.floats(1, 40),
    decades=st.sampled_from([0, 3, 30]),
)
def test_each_row_has_the_perplexity_asked_for_however_density_varies(seed, N, perplexity, decades):
    sizes = np.logspace(0, decades, 3)[np.arange(N) % 3, None]
    X = normal_rows(N, seed) * sizes
    distances = euclidean_distances(X)
    rows = dense(conditional_affinities(distances, perplexity))
    squared = distances.matrix() + np.diag(np.full(N, np.inf))
    untied = (squared <= squared.min(axis=1, keepdims=True) * (1 + 1e-9)).sum(axis=1) == 1
    assert untied.sum() >= N // 3
    np.testing.assert_allclose(rows.sum(axis=1), 1)
    np.testing.assert_allclose(np.exp(entr(rows).sum(axis=1))[untied], perplexity, rtol=1e-8)


def test_a_row_with_more_duplicates_than_the_perplexity_spreads_evenly_over_them():
    X = np.repeat(normal_rows(3), 100, axis=0)
    expected = (np.kron(np.eye(3), np.ones((100, 100))) - np.eye(300)) / (300 * 99)
    np.testing.assert_allclose(perplexity_affinities(euclidean_distances(X), 30), expected)


@pytest.mark.parametrize("N", [300, 600])
@pytest.mark.parametrize("factor", [1e-30, 1e30, 1e-300, 1e300])
@pytest.mark.parametrize("whole_numbers", [False, True])
def test_the_scale_of_the_data_does_not_change_p(N, factor, whole_numbers):
    X = normal_rows(N).round() if whole_numbers else normal_rows(N)
    base, scaled = euclidean_distances(X), euclidean_distances(X * factor)
    expected, found = (dense(perplexity_affinities(d, 30)) for d in (base, scaled))
    np.testing.assert_allclose(found, expected, rtol=1e-7, atol=1e-15)
    expected, sigma = one_variance_affinities(base, None, 30)
    found, scaled_sigma = one_variance_affinities(scaled, None, 30)
    np.testing.assert_allclose(found, expected, rtol=1e-7, atol=1e-15)
    assert scaled_sigma / factor == pytest.approx(sigma)


def test_one_variance_follows_its_formula_where_every_exponential_underflows():
    X = 100 * np.eye(40) + 0.005 * np.random.default_rng(0).normal(size=(40, 40))
    exponents = -cdist(X, X, "sqeuclidean") / (2 * 0.9**2)
    np.fill_diagonal(exponents, -np.inf)
    assert np.exp(exponents).max() == 0
    P, _ = one_variance_affinities(euclidean_distances(X), 0.9, 30)
    np.testing.assert_allclose(P, softmax(exponents), rtol=1e-9)


def test_the_automatic_sigma_gives_the_perplexity_on_average_and_can_be_passed_back():
    distances = euclidean_distances(7 * normal_rows(200))
    P, sigma = one_variance_affinities(distances, None, 20)
    assert np.exp(entr(P).sum()) / 200 == pytest.approx(20, rel=1e-3)
    np.testing.assert_allclose(one_variance_affinities(distances, sigma, 20)[0], P)


def test_one_variance_on_neighbours_is_close_to_the_dense_one(monkeypatch):
    distances = euclidean_distances(np.random.default_rng(0).uniform(size=(400, 2)))
    expected, sigma = one_variance_affinities(distances, None, 10)
    monkeypatch.setattr(affinities, "DENSE_ROWS_ONE_VARIANCE", 100)
    P, found = one_variance_affinities(distances, None, 10)
    assert sparse.issparse(P)
    assert (P != P.T).nnz == 0
    assert found == pytest.approx(sigma, rel=0.01)
    assert np.abs(P - expected).sum() < 0.01


def test_p_is_proportional_to_the_heat_kernel_when_twice_the_variance_is_one():
    X, kernel = normal_rows(50), Heat(0.3)
    K = kernel(X) - np.eye(50)
    P, _ = one_variance_affinities(kernel_distances(X, kernel), 0.5**0.5, 30)
    np.testing.assert_allclose(P, K / K.sum(), rtol=1e-6, atol=1e-15)


@pytest.mark.parametrize(("sigma", "fault"), [(1e-300, "narrow"), (1e300, "wide")])
def test_an_unfit_sigma_gives_a_warning_and_a_valid_p(sigma, fault):
    with pytest.warns(UserWarning, match=f"so {fault}.*sigma='auto'"):
        P, _ = one_variance_affinities(euclidean_distances(normal_rows(50)), sigma, 30)
    assert P.sum() == pytest.approx(1)


def test_conditional_rows_with_one_variance_are_each_a_softmax():
    X = normal_rows(50)
    exponents = -cdist(X, X, "sqeuclidean") / (2 * 1.5**2) - np.diag(np.full(50, np.inf))
    P, _ = affinities.one_variance_conditionals(euclidean_distances(X), 1.5, 30)
    np.testing.assert_allclose(P, softmax(exponents, axis=1), rtol=1e-9)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(seed=st.integers(0, 1000), N=st.integers(2, 60), share=st.floats(0, 1))
def test_symmetrising_equals_scipys_sum_in_any_number_of_strips(seed, N, share):
    random, k = np.random.default_rng(seed), max(1, int(share * N))
    columns = np.sort((random.random((N, N)) * np.arange(N)).argsort()[:, :k]).astype(np.int32)
    shares = random.random((N, k)) * (random.random((N, k)) < 0.8)
    conditional = neighbour_graph(columns, shares)
    expected = (conditional + conditional.T) / (2 * N)
    for rows in (1, 7, N):
        with patch.object(affinities, "_ROWS_PER_STRIP", rows):
            P = symmetrised(columns, shares)
        for part in ("indptr", "indices", "data"):
            np.testing.assert_array_equal(getattr(P, part), getattr(expected, part))


def test_p_on_neighbours_equals_scikit_learns():
    X = normal_rows(600)
    graph = kneighbors_graph(X, 90, mode="distance").power(2)
    P = perplexity_affinities(euclidean_distances(X), 30)
    expected = _joint_probabilities_nn(graph, 30, 0)
    np.testing.assert_allclose(P.toarray(), expected.toarray(), rtol=1e-3, atol=1e-12)
