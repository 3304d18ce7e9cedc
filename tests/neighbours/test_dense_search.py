import numpy as np
import pytest
from scipy.spatial.distance import cdist

from spherekernels.neighbours import dense_search
from spherekernels.neighbours.distances import euclidean_distances

NOISE = np.random.default_rng(0).normal(size=(2000, 12))
CENTRES = 5 * NOISE[np.arange(2000) % 8]
ROWS = {
    "cloud": NOISE,
    "clusters": CENTRES + NOISE,
    "tight clusters": CENTRES + 1e-7 * NOISE,
    "repeats": CENTRES,
    "outlier": NOISE + 1e25 * np.eye(2000, 1),
}


def search(X, k, n_jobs=None):
    distances = euclidean_distances(X)
    index, found = distances.nearest(k, n_jobs)
    squared = cdist(X, X, "sqeuclidean") + np.diag(np.full(len(X), np.inf))
    found /= distances.scale**2
    np.testing.assert_allclose(found, np.take_along_axis(squared, index, 1), rtol=1e-6)
    assert (np.diff(np.sort(index), axis=1) > 0).all()
    return index, found, np.sort(squared)[:, :k]


@pytest.mark.parametrize("name", ROWS)
def test_float32_hides_no_neighbour(name):
    _, found, expected = search(ROWS[name][:700], 20)
    np.testing.assert_allclose(found, expected, rtol=1e-6)


@pytest.mark.parametrize("name", ROWS)
def test_a_search_by_cells_finds_nearly_all_neighbours_on_any_number_of_threads(name, monkeypatch):
    monkeypatch.setattr(dense_search, "EXACT_ROWS", 1000)
    index, found, expected = search(ROWS[name], 10, n_jobs=1)
    assert (found <= expected[:, -1:] * (1 + 1e-6)).mean() > 0.98
    np.testing.assert_array_equal(euclidean_distances(ROWS[name]).nearest(10, 3)[0], index)
