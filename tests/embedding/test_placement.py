import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import minimize
from scipy.spatial.distance import cdist
from sklearn.datasets import load_digits
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors

from spherekernels import TSNE, Heat
from spherekernels.base.errors import InputError
from spherekernels.embedding.affinities import neighbour_shares

X, LABELS = load_digits(return_X_y=True)
X = X + np.random.default_rng(0).uniform(size=X.shape) * (X > 0)  # so that sums are rounded
OLD, NEW = X[:1200:2], X[1:1200:8]
GRAPH = NearestNeighbors(n_neighbors=90).fit(OLD)
GRAPHS = [GRAPH.kneighbors_graph(rows, mode="distance") for rows in (None, NEW)]


@pytest.mark.parametrize(
    ("options", "old", "new"),
    [
        ({}, OLD, NEW),
        ({"n_components": 3}, 1e-200 * OLD, sparse.csr_array(1e-200 * NEW)),
        ({"n_components": 1}, sparse.csr_array(OLD), NEW),
        ({"kernel": Heat()}, OLD, NEW),
        ({"metric": "precomputed"}, cdist(OLD, OLD), cdist(NEW, OLD)),
        ({"metric": "precomputed"}, *GRAPHS),
    ],
    ids=["dense", "tiny", "sparse", "kernel", "distances", "graph"],
)
def test_new_rows_land_in_their_class_whichever_rows_come_with_them(options, old, new):
    model = TSNE(max_iter=300, **options).fit(old)
    Y = model.transform(new)
    judge = KNeighborsClassifier().fit(model.embedding_, LABELS[:1200:2])
    assert judge.score(Y, LABELS[1:1200:8]) > 0.9
    np.testing.assert_array_equal(model.set_params(n_jobs=1).transform(new[::-3]), Y[::-3])
    for i in range(0, 150, 10):
        np.testing.assert_array_equal(model.transform(new[i : i + 1]), Y[i : i + 1])


def test_a_new_row_rests_at_a_minimum_of_its_own_kl():
    model = TSNE().fit(OLD)
    distances, index = GRAPH.kneighbors(NEW[:30], 15)

    def kl(y, p, near):
        f = 1 / (1 + np.square(model.embedding_ - y).sum(axis=1))
        return -p @ np.log(f[near] / f.sum())

    rows = zip(model.transform(NEW[:30]), neighbour_shares(distances**2, 5), index, strict=True)
    assert max(kl(y, p, near) - minimize(kl, y, (p, near)).fun for y, p, near in rows) < 0.01


@pytest.mark.parametrize("kernel", [None, Heat()])
def test_fitted_rows_keep_their_points_and_far_rows_get_finite_ones(kernel):
    model = TSNE(max_iter=30, kernel=kernel)
    Y = model.fit_transform(OLD)
    np.testing.assert_array_equal(model.transform(OLD), Y)
    assert np.isfinite(model.transform(1e300 * NEW)).all()


def test_bad_distances_of_new_rows_stop_with_a_message():
    model = TSNE(max_iter=3, metric="precomputed").fit(GRAPHS[0])
    with pytest.raises(InputError, match=r"Row 0 .* has 4 entries.* at least 15"):
        model.transform(GRAPH.kneighbors_graph(NEW, 4, mode="distance"))
    with pytest.raises(InputError, match="Negative"):
        model.transform(-GRAPHS[1])
