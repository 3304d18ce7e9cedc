import numpy as np
import pytest
from scipy import sparse
from scipy.spatial import procrustes
from scipy.spatial.distance import pdist
from scipy.stats import spearmanr
from sklearn import manifold
from sklearn.neighbors import KNeighborsClassifier, NearestNeighbors

from spherekernels.base.errors import InputError
from spherekernels.embedding.quality import QualityScorer, layout_difference


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(("N", "k"), [(3, 1), (21, 10), (700, 10)])
def test_trustworthiness_equals_scikit_learns_on_any_number_of_threads(form, N, k):
    X = np.random.default_rng(0).normal(size=(N, 6))
    scorers = (QualityScorer(form(X), n_jobs=n_jobs) for n_jobs in (1, 2))
    one, two = (scorer.scores(X[:, :2])["trustworthiness"] for scorer in scorers)
    assert one == two
    assert one == pytest.approx(manifold.trustworthiness(X, X[:, :2], n_neighbors=k), abs=1e-12)


def test_a_scaled_copy_is_fully_trustworthy_despite_ties_and_duplicates():
    X = np.random.default_rng(0).integers(0, 5, (100, 2))
    assert QualityScorer(X).scores(X * 1e30)["trustworthiness"] == 1


def test_an_embedding_of_other_rows_is_refused():
    X = np.random.default_rng(0).normal(size=(20, 3))
    with pytest.raises(InputError, match="20 rows and its embedding has 19"):
        QualityScorer(X).scores(X[1:])


def test_every_score_agrees_with_a_direct_computation():
    rng = np.random.default_rng(3)
    X = rng.normal(size=(150, 6))
    Y, labels = X[:, :2] + 0.3 * rng.normal(size=(150, 2)), X[:, 0] > 0
    scores = QualityScorer(X, labels).scores(Y)
    near_X, near_Y = (NearestNeighbors(n_neighbors=5).fit(Z).kneighbors()[1] for Z in (X, Y))
    order = np.argsort(pdist(X))
    middle = np.array_split(order, 3)[1]
    expected = {
        "continuity": manifold.trustworthiness(Y, X, n_neighbors=10),
        "recall_5": np.mean([len(set(a) & set(b)) for a, b in zip(near_X, near_Y, strict=True)])
        / 5,
        "knn_accuracy": np.mean(KNeighborsClassifier(10).fit(Y, labels).predict(None) == labels),
        "spearman_moderate": spearmanr(pdist(X)[middle], pdist(Y)[middle]).statistic,
        "separation": np.median(pdist(Y)[middle]) / np.median(pdist(Y)[order[: len(order) // 50]]),
    }
    assert {name: scores[name] for name in expected} == pytest.approx(expected)
    assert QualityScorer(X).shepard(Y)["count"].sum() == len(order)


def test_a_sample_of_rows_scores_about_as_all_do(monkeypatch):
    X = np.random.default_rng(0).normal(size=(800, 3))
    whole = QualityScorer(X).scores(X[:, :2])
    monkeypatch.setattr("spherekernels.embedding.quality._MOST_RANKS", 1)
    sampled = QualityScorer(X).scores(X[:, :2])
    assert 0 < abs(sampled["recall_30"] - whole["recall_30"]) < 0.03


def test_the_layout_difference_is_the_procrustes_residual():
    first, second = np.random.default_rng(0).normal(size=(2, 40, 2))
    assert layout_difference(first, second) == pytest.approx(procrustes(first, second)[2])
    assert layout_difference(first, 3 * first[:, ::-1] + 1) < 1e-12
