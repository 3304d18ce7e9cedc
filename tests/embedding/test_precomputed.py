import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from sklearn.datasets import make_blobs
from sklearn.neighbors import kneighbors_graph
from sklearn.utils import get_tags

from spherekernels import SNE, TSNE, Heat
from spherekernels.base.arrays import dense
from spherekernels.base.errors import InputError
from spherekernels.embedding.affinities import one_variance_affinities, perplexity_affinities
from spherekernels.embedding.precomputed import given_distances
from spherekernels.embedding.space import START_SIZE, FlatSpace
from spherekernels.neighbours.distances import euclidean_distances

X, LABELS = make_blobs(520, 10, centers=3, random_state=0)
D = cdist(X[:60], X[:60])
BLOCKS = np.repeat(range(4), 50)


def nearest_labels(Y, labels):
    return labels[(cdist(Y, Y) + np.diag(np.full(len(Y), np.inf))).argmin(axis=1)]


@pytest.mark.parametrize(("N", "factor"), [(300, 1), (300, 1e-300), (520, 1e300)])
def test_rows_and_their_distances_give_one_p_at_any_scale(N, factor):
    rows, given = euclidean_distances(X[:N]), given_distances(factor * cdist(X[:N], X[:N]))
    expected, found = (dense(perplexity_affinities(d, 30)) for d in (rows, given))
    np.testing.assert_allclose(found, expected, rtol=1e-7, atol=1e-15)
    (expected, sigma), (found, scaled) = (
        one_variance_affinities(d, None, 30) for d in (rows, given)
    )
    np.testing.assert_allclose(found, expected, rtol=1e-7, atol=1e-15)
    assert scaled / factor == pytest.approx(sigma)


@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
def test_distances_give_the_kl_of_their_rows_and_stay_unchanged(form):
    given = form(D)
    model = SNE(perplexity=25, metric="precomputed").fit(given)
    assert model.kl_divergence_ == pytest.approx(
        SNE(perplexity=25).fit(X[:60]).kl_divergence_, abs=0.01
    )
    np.testing.assert_array_equal(dense(given), D)
    assert get_tags(model).input_tags.pairwise
    assert not get_tags(SNE()).input_tags.pairwise


def test_a_neighbour_graph_gives_the_sparse_p_of_its_rows():
    graph = kneighbors_graph(X, 90, mode="distance")
    P = perplexity_affinities(given_distances(graph), 30)
    assert sparse.issparse(P)
    expected = perplexity_affinities(euclidean_distances(X), 30)
    np.testing.assert_allclose(P.toarray(), expected.toarray(), rtol=1e-6, atol=1e-15)


@pytest.mark.parametrize("options", [{}, {"sigma": "auto"}, {"sigma": "auto", "conditional": True}])
def test_a_missing_entry_is_no_neighbour(options):
    graph = kneighbors_graph(X[:150], 15, mode="distance")
    Y = TSNE(perplexity=5, metric="precomputed", **options).fit_transform(graph)
    assert (nearest_labels(Y, LABELS[:150]) == LABELS[:150]).mean() > 0.95


@pytest.mark.parametrize("method", [SNE, TSNE])
@pytest.mark.parametrize("optimizer", ["gradient", "stochastic"])
@pytest.mark.parametrize("stored_zeros", [False, True])
def test_distances_of_zero_within_four_blocks_give_four_clusters(method, optimizer, stored_zeros):
    given = 1.0 * (BLOCKS[:, None] != BLOCKS)
    if stored_zeros:
        places = np.nonzero((given == 0) | np.eye(200, k=199, dtype=bool))
        given = sparse.csr_array((given[places], places))
    model = method(metric="precomputed", optimizer=optimizer).fit(given)
    np.testing.assert_array_equal(nearest_labels(model.embedding_, BLOCKS), BLOCKS)
    assert 0 <= model.kl_divergence_ < 0.1


@pytest.mark.parametrize(
    ("options", "given", "message"),
    [
        ({}, X, "square matrix"),
        ({}, -D, r"distance at \(0, 1\)"),
        ({}, np.exp(-D), "not similarities"),
        ({}, np.triu(D), r"\(0, 1\) and \(1, 0\) differ"),
        ({}, 0 * D, "All distances are 0"),
        ({}, np.where(D > 5, np.inf, D), "infinity at row 0"),
        ({}, sparse.csr_array(np.triu(D)), "Row 59 .* no neighbour"),
        ({}, kneighbors_graph(X, 9, mode="distance"), "only 9 distances .* perplexity=3"),
        ({"kernel": Heat()}, D, "kernel=None"),
    ],
)
def test_bad_distances_stop_with_a_message_that_names_them(options, given, message):
    with pytest.raises(InputError, match=message):
        TSNE(metric="precomputed", **options).fit(given)


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_rounding_below_zero_is_forgiven_and_a_negative_distance_is_not(dtype, form):
    rows = (X[:40] / np.linalg.norm(X[:40], axis=1, keepdims=True)).astype(dtype)
    given = 1 - rows @ rows.T
    assert given.min() < 0
    model = TSNE(perplexity=5, metric="precomputed", max_iter=30)
    Y = model.fit_transform(form(given))
    below = given.diagonal() < 0
    assert np.array_equal(model.transform(form(given))[below], Y[below])
    assert given.min() < 0
    given[0, 1] = given[1, 0] = -0.01
    with pytest.raises(InputError, match=r"Negative.*\(0, 1\)"):
        model.fit(form(given))


@pytest.mark.parametrize("metric", ["euclidean", "cityblock"])
def test_the_pca_start_of_distances_is_classical_scaling(metric):
    rows = np.random.default_rng(0).standard_normal((80, 4)) * [9, 3, 1.5, 0.1]
    given = cdist(rows, rows, metric)
    centring = np.eye(80) - 1 / 80
    values, vectors = np.linalg.eigh(-centring @ given**2 @ centring / 2)
    expected = vectors[:, :-3:-1] * np.sqrt(values[:-3:-1])
    start = FlatSpace(2).start("pca", given_distances(given), np.random.RandomState(0)).T
    assert np.allclose(abs(start) / START_SIZE, abs(expected) / expected[:, 0].std(), atol=0.04)
