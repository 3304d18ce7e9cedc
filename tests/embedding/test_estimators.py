import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn import manifold
from sklearn.datasets import load_digits, make_blobs
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks
from threadpoolctl import threadpool_limits

from objectives import kl_divergence, tsne_of_the_digits
from spherekernels import (
    SNE,
    TSNE,
    Cosine,
    GeodesicGaussian,
    Heat,
    Parametrix,
    SphereNormalizer,
    VonMisesFisher,
)
from spherekernels.base.errors import InputError
from spherekernels.embedding.affinities import perplexity_affinities
from spherekernels.embedding.forces.tails import GAUSSIAN, STUDENT
from spherekernels.embedding.objective import Objective
from spherekernels.embedding.space import FlatSpace
from spherekernels.kernels.base import SphereKernel
from spherekernels.neighbours.distances import euclidean_distances

BLOBS, LABELS = make_blobs(300, 10, centers=3, random_state=0)
both_tails = pytest.mark.parametrize("method", [SNE, TSNE])
both_affinities = pytest.mark.parametrize("sigma", [None, "auto"])


def assert_keeps_clusters_apart(model, labels):
    Y = model.embedding_[: len(labels)]
    centres = np.array([Y[labels == label].mean(axis=0) for label in np.unique(labels)])
    np.testing.assert_array_equal(cdist(Y, centres).argmin(axis=1), labels)
    assert pdist(centres).min() > 1
    assert 0 <= model.kl_divergence_ < model.kl_history_.kl[0]


@parametrize_with_checks([SNE(perplexity=2, max_iter=30), TSNE(perplexity=2, max_iter=30)])
def test_the_estimators_follow_scikit_learns_conventions(estimator, check):
    check(estimator)


def test_on_the_digits_tsne_is_as_good_as_scikit_learns():
    X, ours = load_digits().data, tsne_of_the_digits()
    with threadpool_limits(1):  # its threads spin, and crawl on a busy machine
        theirs = manifold.TSNE(max_iter=750, random_state=0).fit_transform(X)
    P = perplexity_affinities(euclidean_distances(X), 30)
    assert ours.kl_divergence_ == pytest.approx(kl_divergence(P, ours.embedding_, STUDENT))
    assert ours.kl_divergence_ <= 1.02 * kl_divergence(P, theirs, STUDENT)
    assert (
        manifold.trustworthiness(X, ours.embedding_) >= manifold.trustworthiness(X, theirs) - 0.002
    )


def test_on_the_digits_sne_converges_to_a_stationary_point():
    X = load_digits().data
    model = SNE().fit(X)
    history = model.kl_history_.set_index("iteration").kl
    assert history[750] == model.kl_divergence_ < history[0] / 3
    assert history[750] == pytest.approx(history[600], rel=1e-4)
    with Objective(perplexity_affinities(euclidean_distances(X), 30), GAUSSIAN, FlatSpace(2)) as kl:
        net, repulsion = (np.linalg.norm(kl.gradient(model.embedding_.T, e)) for e in (1, 0))
    assert net < 1e-3 * repulsion
    assert manifold.trustworthiness(X, model.embedding_) > 0.95


@both_tails
@pytest.mark.parametrize(
    "options",
    [{}, {"sigma": "auto"}, {"optimizer": "stochastic"}, {"conditional": True}],
    ids="-".join,
)
def test_one_seed_gives_one_embedding_on_any_number_of_threads(method, options):
    X = load_digits().data[:1600]  # enough for the tree and the lattice
    one, *others = (method(**options, max_iter=30, n_jobs=n).fit(X) for n in (1, 2, 3))
    for other in others:
        np.testing.assert_array_equal(other.embedding_, one.embedding_)
        pd.testing.assert_frame_equal(other.kl_history_, one.kl_history_, check_exact=True)


@both_tails
@pytest.mark.parametrize(
    "options",
    [
        {},
        {"n_components": 1},
        {"n_components": 3},
        {"init": "random"},
        {"init": BLOBS[:, :2]},
        {"sigma": 2.0},
        {"sigma": "auto"},
        {"kernel": VonMisesFisher()},
        {"kernel": Heat()},
        {"optimizer": "stochastic"},
        {"optimizer": "stochastic", "n_components": 1},
        {"conditional": True},
        {"conditional": True, "sigma": "auto", "optimizer": "stochastic"},
    ],
    ids=lambda options: "-".join(options),
)
def test_every_option_keeps_three_clusters_apart(method, options):
    model = method(**options).fit(BLOBS)
    assert model.embedding_.shape == (300, options.get("n_components", 2))
    assert_keeps_clusters_apart(model, LABELS)


@both_tails
@pytest.mark.parametrize(
    "options",
    [{}, {"sigma": "auto"}, {"sigma": "auto", "optimizer": "stochastic"}, {"conditional": True}],
    ids="-".join,
)
@pytest.mark.parametrize(
    ("X", "labels"),
    [
        (BLOBS * 1e-30, LABELS),
        (BLOBS * 1e30, LABELS),
        (np.repeat(np.eye(3), 100, axis=0), np.repeat(range(3), 100)),
        (np.repeat(np.eye(3), 200, axis=0), np.repeat(range(3), 200)),
        (np.repeat(np.eye(4), 50, axis=0), np.repeat(range(4), 50)),
        (np.vstack([BLOBS, np.full(10, 1e20)]), LABELS),
        (10.0 * LABELS[:, None] + np.linspace(0, 1, 300)[:, None], LABELS),
    ],
    ids=["tiny", "huge", "3 rows", "3 rows, sparse P", "4 blocks", "outlier", "one column"],
)
def test_hard_inputs_keep_their_clusters(method, options, X, labels):
    assert_keeps_clusters_apart(method(**options).fit(X), labels)


@both_tails
@both_affinities
@pytest.mark.parametrize(("N", "perplexity"), [(10, 3), (81, 30), (600, 30)])
def test_rows_without_clusters_collapse_to_neither_a_point_nor_a_line(method, sigma, N, perplexity):
    X = np.random.default_rng(0).normal(size=(N, 10))
    model = method(perplexity=perplexity, sigma=sigma).fit(X)
    assert np.linalg.eigvalsh(np.cov(model.embedding_.T)).min() > 0.01
    assert 0 <= model.kl_divergence_ < 0.9 * model.kl_history_.kl[0]


@both_tails
@pytest.mark.parametrize("N", [2, 3, 50])
@pytest.mark.parametrize("optimizer", ["gradient", "stochastic"])
def test_equidistant_rows_give_distinct_finite_points(method, N, optimizer):
    model = method(perplexity=1, optimizer=optimizer).fit(np.eye(N))
    assert np.isfinite(model.embedding_).all()
    assert pdist(model.embedding_).min() > 0
    assert 0 <= model.kl_divergence_ < 1e-3


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("heat", Heat),
        ("vmf", VonMisesFisher),
        ("geodesic", GeodesicGaussian),
        ("parametrix", Parametrix),
    ],
)
def test_a_kernels_name_or_class_means_one_over_the_median_distance(name, kind):
    by_name, by_class = (TSNE(kernel=k, max_iter=3).fit(BLOBS) for k in (name, kind))
    assert (by_name.kernel, type(by_name.kernel_)) == (name, kind)
    expected = 1 / np.median(pdist(BLOBS, "cosine"))
    assert by_name.kernel_.concentration(10) == pytest.approx(expected)
    by_object = TSNE(kernel=by_name.kernel_, max_iter=3).fit(BLOBS)
    for other in (by_class, by_object):
        np.testing.assert_array_equal(other.embedding_, by_name.embedding_)


def test_a_kernel_object_keeps_its_width_even_if_that_is_the_default():
    assert SNE(kernel=Heat(), max_iter=1).fit(BLOBS).kernel_.t is None


class Laplace(SphereKernel):
    def __init__(self, rate=2.0):
        self.rate = rate

    def profile(self, angle, n):
        return np.exp(-self.rate * angle)


@pytest.mark.parametrize(("kernel", "rate"), [(Laplace, 2), (Laplace(5), 5)])
def test_a_users_kernel_gives_the_embedding_of_its_distances(kernel, rate):
    D = np.sqrt(rate * np.arccos(1 - squareform(pdist(BLOBS, "cosine"))))
    options = {"sigma": 0.7, "init": BLOBS[:, :2], "max_iter": 3}
    expected = TSNE(metric="precomputed", **options).fit_transform(D)
    np.testing.assert_allclose(
        TSNE(kernel=kernel, **options).fit_transform(BLOBS), expected, atol=1e-4
    )


def test_the_seed_changes_a_random_start_and_the_callers_arrays_stay_unchanged():
    first, second = (TSNE(init="random", random_state=s, max_iter=9).fit(BLOBS) for s in (0, 1))
    assert not np.allclose(first.embedding_, second.embedding_)
    X, start = BLOBS.copy(), BLOBS[:, :2].copy()
    TSNE(init=start, max_iter=9).fit(X)
    np.testing.assert_array_equal(X, BLOBS)
    np.testing.assert_array_equal(start, BLOBS[:, :2])


def test_sparse_rows_stay_sparse():
    wide = sparse.hstack([sparse.csr_array(BLOBS), sparse.csr_array((300, 50_000))], format="csr")
    expected = TSNE(max_iter=3).fit_transform(BLOBS)
    tracemalloc.start()
    found = TSNE(max_iter=3).fit_transform(wide)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 300 * 50_000 / 4
    np.testing.assert_allclose(found, expected, atol=1e-4 * np.abs(expected).max())


def test_a_pipeline_returns_a_data_frame_with_the_rows_ids():
    frame = pd.DataFrame(BLOBS, index=[f"row {i}" for i in range(300)]).add_prefix("x")
    pipeline = make_pipeline(SphereNormalizer(), TSNE(max_iter=9)).set_output(transform="pandas")
    result = pipeline.fit_transform(frame)
    assert list(result.columns) == ["tsne0", "tsne1"]
    assert result.index.equals(frame.index)


@pytest.mark.parametrize(
    ("options", "X", "message"),
    [
        ({}, np.full((300, 10), 0.1), "All 300 rows are equal"),
        ({}, sparse.csr_array((300, 10)), "All 300 rows are equal"),
        ({"kernel": Heat()}, np.outer(range(1, 51), [0.1, 0.2, 0.7]), "point the same way"),
        ({}, BLOBS[:3], "with 3 rows .* Try perplexity=1"),
        ({"sigma": "auto"}, BLOBS[:3], "Try perplexity=1"),
        ({}, BLOBS[:1], "at least 2"),
        ({}, [[1, 2], [3, np.nan]], "NaN at row 1"),
        ({"kernel": Heat()}, [[1, 2], [0, 0]], "zero in row 1"),
        ({"kernel": Cosine()}, BLOBS, "has a logarithm"),
        ({"kernel": Cosine}, BLOBS, "has a logarithm"),
        ({"kernel": "cosine"}, BLOBS, "has a logarithm.*heat, vmf, geodesic, parametrix"),
        ({"kernel": "haet"}, BLOBS, "Did you mean 'heat'"),
        ({"kernel": np.dot}, BLOBS, "a sphere kernel"),
        ({"kernel": "heat", "metric": "precomputed"}, BLOBS, "kernel=None"),
        ({"kernel": "vmf"}, np.outer(range(1, 51), [0.1, 0.2, 0.7]), "same direction"),
        ({"sigma": 0}, BLOBS, "sigma"),
        ({"sigma": "automatic"}, BLOBS, "'auto'"),
        ({"n_components": 4}, BLOBS, "1, 2, 3"),
        ({"optimizer": "stochastik"}, BLOBS, "Did you mean 'stochastic'"),
        ({"metric": "cosine"}, BLOBS, "euclidean, precomputed"),
        ({"conditional": "yes"}, BLOBS, "conditional"),
        ({"n_init": 0}, BLOBS, "n_init"),
        ({"max_iter": 0}, BLOBS, "max_iter"),
        ({"init": "PCA"}, BLOBS, "Did you mean 'pca'"),
        ({"init": BLOBS}, BLOBS, r"shape \(300, 2\)"),
        ({"init": np.ones((300, 2))}, BLOBS, "init span 0"),
        ({"init": BLOBS[:, :2] * 1e30}, BLOBS, "Scale them"),
    ],
)
def test_bad_input_stops_with_a_message_that_names_it(options, X, message):
    with pytest.raises(InputError, match=message):
        TSNE(**options).fit(X)
