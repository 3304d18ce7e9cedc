import pickle

import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import pdist, squareform
from scipy.special import log_softmax, xlogy
from scipy.stats import spearmanr
from sklearn.datasets import load_digits
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors

from objectives import TAILS, tsne_of_the_digits
from spherekernels import SNE, TSNE
from spherekernels.base.errors import InputError
from spherekernels.embedding.affinities import perplexity_affinities
from spherekernels.embedding.forces.tails import GAUSSIAN
from spherekernels.embedding.objective import Objective
from spherekernels.embedding.space import SphereSpace
from spherekernels.neighbours.distances import euclidean_distances

DIGITS, LABELS = load_digits(return_X_y=True)


def uniform_on_a_sphere(N):
    random = np.random.default_rng(0)
    points = random.normal(size=(N, 3))
    points /= np.linalg.norm(points, axis=1, keepdims=True)
    return points @ np.linalg.qr(random.normal(size=(40, 3)))[0].T


def plain_kl(P, points, tail):
    p, s = 2 * squareform(P), pdist(points, "sqeuclidean")
    return (xlogy(p, p) - p * log_softmax(-s if tail is GAUSSIAN else -np.log1p(s))).sum()


def recall(X, Y):
    a, b = (NearestNeighbors(n_neighbors=10).fit(Z).kneighbors_graph() for Z in (X, Y))
    return a.multiply(b).sum() / a.sum()


@pytest.mark.parametrize("tail", TAILS, ids=lambda tail: tail.name)
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_the_gradient_agrees_with_finite_differences_of_the_kl_on_the_mean_sphere(tail, form):
    P = perplexity_affinities(euclidean_distances(DIGITS[:40]), 8)
    Y = np.random.default_rng(0).normal(size=(3, 40)) + 0.5
    Y *= 2 / np.linalg.norm(Y, axis=0)

    def kl(points):
        lengths = np.linalg.norm(points, axis=0)
        return plain_kl(P, (points * lengths.mean() / lengths).T, tail)

    steps = 1e-4 * np.eye(Y.size).reshape(-1, *Y.shape)
    expected = np.array([kl(Y + step) - kl(Y - step) for step in steps]) / 2e-4
    with Objective(form(P), tail, SphereSpace()) as objective:
        found = objective.gradient(Y).ravel()
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-5 * np.abs(expected).max())


@pytest.mark.parametrize(
    ("method", "N", "init"), [(TSNE, 600, "random"), (SNE, 600, "pca"), (TSNE, 2100, "pca")]
)
def test_a_sphere_is_drawn_without_a_tear(method, N, init):
    X = uniform_on_a_sphere(N)
    model = method(space="sphere", init=init).fit(X)
    assert model.repulsion_ == ("tree" if N > 2000 else "exact")
    np.testing.assert_allclose(np.linalg.norm(model.embedding_, axis=1), 1)
    assert spearmanr(pdist(X[:600]), pdist(model.embedding_[:600])).statistic >= 0.95


def test_the_plane_tears_a_sphere():
    X = uniform_on_a_sphere(300)
    assert spearmanr(pdist(X), pdist(TSNE().fit_transform(X))).statistic < 0.85


def test_the_digits_keep_their_neighbours_as_well_as_in_the_plane():
    plane, sphere = tsne_of_the_digits().embedding_, TSNE(space="sphere").fit_transform(DIGITS)
    assert recall(DIGITS, sphere) > recall(DIGITS, plane) - 0.02


@pytest.mark.parametrize(("method", "tail"), list(zip((SNE, TSNE), TAILS, strict=True)))
@pytest.mark.parametrize("optimizer", ["gradient", "stochastic"])
def test_the_radius_is_learned_and_the_kl_is_that_of_the_points_on_it(method, tail, optimizer):
    model = method(space="sphere", optimizer=optimizer).fit(DIGITS[:200])
    P, points = perplexity_affinities(euclidean_distances(DIGITS[:200]), 30), model.embedding_
    smaller, kl, larger = (plain_kl(P, k * model.radius_ * points, tail) for k in (0.8, 1, 1.25))
    assert model.kl_divergence_ == pytest.approx(kl, abs=1e-5)
    assert kl < min(smaller, larger)
    assert list(model.get_feature_names_out())[-1].endswith("2")


def test_new_rows_land_on_the_sphere_in_their_class():
    model = pickle.loads(pickle.dumps(TSNE(space="sphere", max_iter=300).fit(DIGITS[:1200:2])))
    Y = model.transform(DIGITS[1:1200:8])
    np.testing.assert_allclose(np.linalg.norm(Y, axis=1), 1)
    judge = KNeighborsClassifier().fit(model.embedding_, LABELS[:1200:2])
    assert judge.score(Y, LABELS[1:1200:8]) > 0.9
    np.testing.assert_array_equal(model.transform(DIGITS[9:10]), Y[1:2])
    np.testing.assert_array_equal(model.transform(DIGITS[:20:2]), model.embedding_[:10])


@pytest.mark.parametrize("method", [SNE, TSNE])
@pytest.mark.parametrize(
    ("X", "spread"),
    [
        # Where all rows are equally far apart, points fit P best however close they lie.
        (np.eye(2), 0),
        (np.arange(41.0)[:, None], 1),
        (np.eye(3)[np.arange(60) % 3], 1),
        (np.eye(50), 0),
    ],
    ids=["two rows", "a line", "repeats", "no structure"],
)
def test_odd_rows_give_finite_points_that_differ(method, X, spread):
    model = method(space="sphere", perplexity=min(5, len(X) - 1)).fit(X)
    np.testing.assert_allclose(np.linalg.norm(model.embedding_, axis=1), 1)
    assert pdist(model.embedding_).max() > spread


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"space": "globe"}, "space"),
        ({"space": "sphere", "n_components": 1}, "Drop n_components=1"),
        ({"space": "sphere", "init": np.ones((40, 2))}, r"shape \(40, 3\)"),
        ({"space": "sphere", "init": np.eye(40, 3)}, "Row 3 of init"),
        ({"space": "sphere", "init": np.ones((40, 3))}, "point the same way"),
    ],
)
def test_what_does_not_go_with_a_sphere_is_refused(options, message):
    with pytest.raises(InputError, match=message):
        TSNE(perplexity=5, **options).fit(DIGITS[:40])
