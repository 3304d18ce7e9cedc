import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.neighbors import NearestNeighbors

from spherekernels.neighbours import sparse_search
from spherekernels.neighbours.distances import euclidean_distances
from spherekernels.neighbours.sparse_search import SparseSearch

N, K = 1100, 15  # more rows than one tile holds
RANDOM = np.random.default_rng(0)
NOISE = RANDOM.normal(size=(N, 60))
RARE = NOISE * (RANDOM.random((N, 60)) < 0.1)
MIXED = NOISE * (RANDOM.random((N, 60)) < 1 / np.arange(1, 61))
CENTRES = MIXED[np.arange(N) % 8]
ROWS = {
    "rare columns": RARE,
    "frequent columns": NOISE,
    "both": MIXED,
    "tight clusters": CENTRES * (1 + 1e-7 * NOISE),
    "repeats": CENTRES,
    "empty rows": MIXED * (np.arange(N) % 3 > 0)[:, None],
    "outlier": MIXED + 1e25 * np.eye(N, 1),
    "far from the origin": RARE + 1e5 * np.eye(1, 60),
}


def counts(programmes):
    """3,000 rows of 600 counts, about 15% of them stored, whose log rates have this rank."""
    random = np.random.default_rng(0)
    rates = np.exp(random.normal(size=(3000, programmes)) @ random.normal(size=(programmes, 600)))
    return sparse.csr_array(random.poisson(200 * rates / rates.sum(axis=1, keepdims=True)) ** 0.5)


def search(X, n_jobs=None):
    distances = euclidean_distances(X)
    index, squared = distances.nearest(K, n_jobs)
    assert (np.diff(np.sort(np.column_stack([index, np.arange(len(index))]))) > 0).all()
    return index, squared / distances.scale**2


def exact(X):
    return NearestNeighbors(n_neighbors=K).fit(X).kneighbors()[0] ** 2


@pytest.fixture
def projections(monkeypatch):
    """Treats every search as too slow to be exact, and lists those that then use a projection."""
    calls, by_projection = [], SparseSearch._by_projection
    monkeypatch.setattr(sparse_search, "EXACT_WORK", 0)
    monkeypatch.setattr(
        SparseSearch, "_by_projection", lambda *given: calls.append(1) or by_projection(*given)
    )
    return calls


@pytest.mark.parametrize("name", ROWS)
def test_float32_hides_no_neighbour(name):
    index, found = search(sparse.csr_array(ROWS[name]))
    squared = cdist(ROWS[name], ROWS[name], "sqeuclidean") + np.diag(np.full(N, np.inf))
    np.testing.assert_allclose(found, np.take_along_axis(squared, index, 1), rtol=1e-6)
    np.testing.assert_allclose(found, np.sort(squared)[:, :K], rtol=1e-6)


def test_the_exact_search_agrees_with_scikit_learn_on_any_number_of_threads():
    X = counts(3)
    index, found = search(X, n_jobs=1)
    np.testing.assert_allclose(found, exact(X), rtol=1e-7)
    np.testing.assert_equal(search(X, n_jobs=3), (index, found))


def test_a_projection_finds_most_neighbours_on_any_number_of_threads(projections):
    X = counts(3)
    index, found = search(X, n_jobs=1)
    assert projections
    assert (found <= exact(X)[:, -1:] * (1 + 1e-7)).mean() > 0.9
    np.testing.assert_allclose(found[:, -1], (X - X[index[:, -1]]).power(2).sum(axis=1))
    np.testing.assert_equal(search(X, n_jobs=3), (index, found))


def test_rows_without_structure_are_searched_exactly_however_many(projections):
    X = sparse.random_array((3000, 2000), density=0.02, format="csr", rng=0)
    X = sparse.csr_array(X / np.sqrt(X.power(2).sum(axis=1))[:, None])
    np.testing.assert_allclose(search(X)[1], exact(X), rtol=1e-7)
    assert not projections


def test_a_projection_makes_no_hubs_of_the_first_copies_of_a_row(projections):
    X = counts(3)[np.where(np.arange(3000) < 100, 0, np.arange(3000))]
    index, found = search(X)
    assert projections
    assert not found[:100].any()
    np.testing.assert_array_equal(np.bincount(index[:100].ravel()), np.full(100, K))


def test_new_rows_get_their_exact_neighbours_whatever_comes_with_them():
    old, new = sparse.csr_array(MIXED), sparse.csr_array(np.vstack([RARE[:300], MIXED[:5]]))
    distances = euclidean_distances(old)
    index, squared = distances.nearest_to(new, K)
    expected = NearestNeighbors(n_neighbors=K).fit(old).kneighbors(new)[0] ** 2
    np.testing.assert_allclose(squared / distances.scale**2, expected, atol=1e-12)
    np.testing.assert_equal(distances.nearest_to(new[299:], K), (index[299:], squared[299:]))


def halved(X):
    """Each cell is stored twice, as two halves."""
    return sparse.csr_array((np.repeat(X.data / 2, 2), np.repeat(X.indices, 2), 2 * X.indptr))


@pytest.mark.parametrize("form", [sparse.csc_array, sparse.csr_matrix, halved])
def test_the_way_that_rows_are_stored_changes_no_neighbour(form):
    X = sparse.csr_array(MIXED)
    np.testing.assert_equal(search(form(X)), search(X))


def test_a_projection_takes_no_memory_for_empty_columns(projections):
    X = sparse.hstack([counts(3), sparse.csr_array((3000, 1_000_000))], format="csr")
    expected = search(counts(3), n_jobs=1)[0]
    tracemalloc.start()
    try:
        index = search(X, n_jobs=1)[0]
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert len(projections) == 2
    assert peak < 100e6  # 64 components of every column would take 256 MB
    np.testing.assert_array_equal(index, expected)


def test_rows_that_are_nearly_all_empty_can_be_projected(projections, monkeypatch):
    monkeypatch.setattr(sparse_search, "_ROWS_FOR_COMPONENTS", 100)
    X = sparse.csr_array(np.eye(N, 3))
    np.testing.assert_allclose(search(X)[1], exact(X))
