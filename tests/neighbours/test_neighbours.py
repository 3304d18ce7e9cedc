import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist

from spherekernels import GeodesicGaussian, Heat, VonMisesFisher
from spherekernels.neighbours.distances import euclidean_distances, kernel_distances


@settings(derandomize=True, deadline=None, max_examples=20)
@given(
    seed=st.integers(0, 1000),
    N=st.sampled_from([6, 40, 600]),
    form=st.sampled_from([np.asarray, sparse.csr_array]),
    factor=st.sampled_from([1.0, 0.1, 1e-200, 1e200]),
)
def test_neighbours_are_the_nearest_and_the_same_at_any_scale(seed, N, form, factor):
    X = np.random.default_rng(seed).integers(0, 4, (N, 5)).astype(float)  # many ties
    squared = cdist(X, X, "sqeuclidean")
    np.fill_diagonal(squared, np.inf)
    distances = euclidean_distances(form(X * factor))
    index, found = distances.nearest(5)
    np.testing.assert_array_equal(index, euclidean_distances(X).nearest(5)[0])
    expected = np.sort(squared, axis=1)[:, :5]
    np.testing.assert_array_equal(np.take_along_axis(squared, index, 1), expected)
    np.testing.assert_allclose(found / (distances.scale * factor) ** 2, expected, rtol=1e-12)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize("X", [np.repeat(np.eye(3), 300, axis=0), np.eye(600)], ids=["0", "√2"])
def test_tied_distances_make_no_hubs_of_the_first_rows(X, form):
    index = euclidean_distances(form(X)).nearest(60)[0]
    chosen = np.bincount(index.ravel(), minlength=len(X))
    assert 25 < chosen.min() <= chosen.max() < 100


def test_a_huge_constant_column_hides_no_neighbour():
    X = np.random.default_rng(0).normal(size=(50, 3))
    padded = np.column_stack([X, np.full(50, 1e200)])
    expected = np.argsort(cdist(X, X), axis=1)[:, 1:4]
    np.testing.assert_array_equal(euclidean_distances(padded).nearest(3)[0], expected)


@pytest.mark.parametrize("kernel", [VonMisesFisher(3.0), GeodesicGaussian(2.0), Heat(0.5)])
def test_kernel_distances_are_minus_the_logarithm_of_the_gram_matrix(kernel):
    X = np.random.default_rng(0).normal(size=(30, 4))
    distances, expected = kernel_distances(X, kernel), -np.log(kernel(X))
    np.testing.assert_allclose(distances.matrix(), expected, atol=1e-7)
    np.testing.assert_allclose(distances.nearest(4)[1], np.sort(expected)[:, 1:5], atol=1e-7)


def test_wide_rows_have_the_neighbours_of_a_plain_sort():
    X = np.random.default_rng(0).normal(size=(530, 300))
    expected = np.argsort(cdist(X, X), axis=1)[:, 1:6]
    np.testing.assert_array_equal(euclidean_distances(X).nearest(5)[0], expected)
