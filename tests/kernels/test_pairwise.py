import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import cdist

from spherekernels.base.errors import InputError
from spherekernels.kernels.pairwise import CLOSE, NEARLY_EQUAL, map_matrix, pairwise
from spherekernels.kernels.registry import KERNELS
from spherekernels.kernels.widths import concentration_at, typical_distance


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize(("close", "tolerance"), [(NEARLY_EQUAL, 1e-9), (CLOSE, 1e-12)])
@pytest.mark.parametrize("clusters", [1, 40])
def test_close_rows_keep_their_digits_across_tiles(form, close, tolerance, clusters):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(clusters, 8))[rng.integers(clusters, size=530)]
    X += rng.normal(size=X.shape) * 10 ** rng.uniform(-12, 0, (530, 1))
    X[-1] = X[0]
    exact = cdist(X, X, "sqeuclidean") / 2
    assert_allclose(pairwise(form(X), close=close), exact, rtol=tolerance)
    assert_allclose(pairwise(form(X[:257]), form(X), close=close), exact[:257], rtol=tolerance)


@pytest.mark.parametrize(("form", "error"), [(np.array, 3e-14), (sparse.csr_array, 3e-15)])
def test_rounding_does_not_add_up_over_a_million_equal_entries(form, error):
    X = np.full((4, 1_000_000), 1e-3)
    X[:, 0] = [0, 1e-6, 1e-3, 0.1]
    exact = np.subtract.outer(X[:, 0], X[:, 0]) ** 2 / 2
    assert_allclose(pairwise(form(X), close=0), exact, rtol=0, atol=error)


def test_empty_sparse_rows_and_long_rows_of_mixed_forms_give_their_distances():
    X = sparse.random_array((5, 20_000), density=0.01, rng=0).toarray()
    X[[0, 2, 4]] = 0
    S, exact = sparse.csr_array(X), cdist(X, X, "sqeuclidean") / 2
    for left, right in [(S, None), (S, X), (X, S)]:
        assert_allclose(pairwise(left, right), exact, rtol=1e-13)


def test_map_matrix_leaves_its_input_alone():
    H = np.random.default_rng(0).uniform(size=(700, 300))
    before = H.copy()
    result = map_matrix(lambda block: np.exp(block, out=block), H, np.float32)
    assert_array_equal(H, before)
    assert_array_equal(result, np.exp(H).astype(np.float32))


def test_the_typical_distance_ignores_duplicate_rows():
    H = pairwise(np.array([[1.0, 0.0]] * 9 + [[0.0, 1.0]]))
    assert typical_distance(H) == 1
    assert concentration_at(-2, 0.5) == 0.5
    with pytest.raises(InputError, match="same direction"):
        typical_distance(H[:9, :9])


@pytest.mark.parametrize("name", KERNELS)
def test_a_named_kernel_has_the_concentration_asked_for(name):
    expected = 5.0 if KERNELS[name].has_width else 1.0
    assert KERNELS[name].at(5.0, 8).concentration(8) == pytest.approx(expected)
