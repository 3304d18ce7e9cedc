import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import config_context
from sklearn.calibration import CalibratedClassifierCV
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits, load_wine
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression, LogisticRegressionCV
from sklearn.model_selection import (
    GridSearchCV,
    GroupKFold,
    PredefinedSplit,
    check_cv,
    cross_val_predict,
)
from sklearn.multiclass import OutputCodeClassifier
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import scale
from sklearn.svm import SVC

from own_kernel import OwnFisher
from spherekernels import compare
from spherekernels.base.errors import InputError
from spherekernels.base.sampling import seed_for
from spherekernels.study.linear_forms import in_fewer_columns

X, Y = (part[:150] for part in load_digits(return_X_y=True))
QUICK = {"folds": 3, "repeats": 1}


def in_row_order(result, method):
    return result.predictions.query("method == @method").sort_values("id")


def test_an_estimator_predicts_what_scikit_learn_does_on_the_same_folds():
    result = compare(X, Y, {"bayes": GaussianNB(), "ours": "sqrt vmf"}, **QUICK)
    bayes, ours = in_row_order(result, "bayes"), in_row_order(result, "ours")
    assert list(bayes.fold) == list(ours.fold)
    expected = cross_val_predict(GaussianNB(), X, Y, cv=PredefinedSplit(bayes.fold))
    assert list(bayes.predicted) == list(expected)
    assert result.scores.accuracy[0] == pytest.approx(np.mean(expected == Y))
    assert result.contrasts.difference[0] == pytest.approx(-result.scores.accuracy.diff()[1])


def test_the_forest_is_scikit_learn_s():
    found = in_row_order(compare(X[:60], Y[:60] % 2, ["forest"], **QUICK), "forest")
    forest = RandomForestClassifier(500, random_state=seed_for(0, "forest", "data"))
    expected = forest.fit(X[:60][found.fold != 0], found.label[found.fold != 0])
    shares = expected.predict_proba(X[:60][found.fold == 0])[:, 1]
    np.testing.assert_allclose(found.margin[found.fold == 0] + 0.5, shares)


def test_the_logistic_baseline_is_a_nested_grid_search():
    rows, y = load_wine(return_X_y=True)
    rows, y = rows[np.r_[:45, 60:105, 130:175], :4], y[np.r_[:45, 60:105, 130:175]]
    found = in_row_order(compare(rows, y, ["logistic"], **QUICK), "logistic")
    for fold in range(3):
        train, grid = (found.fold != fold).to_numpy(), {"C": np.logspace(-3, 2, 6)}
        peer = GridSearchCV(LogisticRegression(), grid, cv=PredefinedSplit(found.fold[train]))
        expected = peer.fit(scale(rows)[train], y[train]).predict(scale(rows)[~train])
        assert list(found.predicted[~train]) == list(expected)


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_on_wide_rows_the_logistic_baseline_has_scikit_learn_s_margins(form):
    y = np.arange(30) % 2
    rows = np.random.default_rng(0).poisson(0.3 + 0.3 * y[:, None], (30, 200)).astype(float)
    rows[:, ::7] = 0
    narrow = in_fewer_columns(form(rows))
    assert narrow.shape[1] < 180
    found, expected = (
        LogisticRegression(tol=1e-10).fit(X[:20], y[:20]).decision_function(X[20:])
        for X in (narrow, rows)
    )
    assert found == pytest.approx(expected, abs=1e-5)


def test_a_user_s_kernel_gets_its_contrasts():
    result = compare(X, Y, ["l2 cosine", "l2 vmf", ("l2", OwnFisher)], **QUICK)
    pairs = result.contrasts.set_index(["method", "rival"])
    assert pairs.verdict["l2 OwnFisher", "l2 vmf"] == "identical predictions"
    assert pairs.effect["l2 OwnFisher", "l2 vmf"] == "kernel"


def test_groups_stop_near_copies_from_flattering_any_method():
    groups = np.repeat(np.arange(40), 4)
    rows, y = np.random.default_rng(0).normal(size=(40, 20))[groups], groups % 2
    rows += np.random.default_rng(1).normal(0, 0.01, rows.shape)
    methods = ["vmf", KNeighborsClassifier(1)]
    assert compare(rows, y, methods, **QUICK).scores.accuracy.min() > 0.85
    with pytest.warns(UserWarning, match="no better than chance"):
        assert compare(rows, y, methods, groups, **QUICK).scores.accuracy.max() < 0.7


def test_copies_share_a_fold_unasked():
    rows, y = np.tile(np.random.default_rng(0).normal(size=(60, 20)), (2, 1)), np.arange(120) % 2
    with pytest.warns(UserWarning, match="no better than chance"):
        result = compare(rows, y, ["vmf", KNeighborsClassifier(1)], **QUICK)
    assert result.scores.accuracy.max() < 0.7
    folds = in_row_order(result, "l2 vmf").fold.to_numpy()
    assert list(folds[:60]) == list(folds[60:])


def test_a_study_s_cautions_are_returned_and_warned_of():
    y = np.arange(60) % 2
    rows = pd.DataFrame(np.random.default_rng(0).poisson(np.where(y, 8, 2), (30, 60)).T)
    with pytest.warns(UserWarning, match="column 'code' gives|sequencing depth") as warned:
        result = compare(rows.assign(code=y), y, ["sqrt vmf"], **QUICK)
    assert [str(one.message) for one in warned] == list(result.cautions)
    assert "'code' gives the class away" in result.cautions[0]
    assert "differ in sequencing depth" in result.cautions[1]
    assert compare(X, Y, ["sqrt vmf"], **QUICK).cautions == ()


def test_auto_ignores_an_age_among_counts_in_every_fold():
    counts, y = pd.DataFrame(X[:60]), Y[:60] % 2
    with pytest.warns(UserWarning, match=r"\['age'\] are unlike the counts"):
        found = compare(counts.assign(age=[-1, *range(21, 80)]), y, ["auto vmf"], **QUICK)
    assert found.predictions.equals(compare(counts, y, ["auto vmf"], **QUICK).predictions)


def test_frames_sparse_rows_and_names_give_the_same_scores():
    methods, plain = ["heat", "none linear"], compare(X, Y, ["heat", "none linear"], **QUICK)
    frame = pd.DataFrame(X, index=[f"s{k}" for k in range(len(X))])
    named = compare(frame, pd.Series(Y).map("digit {}".format), methods, **QUICK)
    assert set(named.predictions.id) == set(frame.index)
    for other in (named, compare(sparse.csr_array(X), Y, methods, **QUICK)):
        assert list(other.scores.accuracy) == list(plain.scores.accuracy)


def test_sparse_rows_with_64_bit_indices_reach_a_forest_and_libsvm():
    wide = sparse.csr_array((X[X.nonzero()], X.nonzero()), shape=X.shape)
    assert wide.indices.dtype == np.int64
    methods = {"forest": RandomForestClassifier(10), "libsvm": SVC(gamma=0.001)}
    found, expected = (compare(rows, Y, methods, **QUICK) for rows in (wide, sparse.csr_array(X)))
    assert found.predictions.equals(expected.predictions)
    assert wide.indices.dtype == np.int64


def test_estimators_get_the_rows_as_they_were_given():
    texts = [f"{words} no{k}" for k in range(12) for words in ("red rose", "blue sky")]
    y = [0, 1] * 12
    methods = {"words": make_pipeline(CountVectorizer(), MultinomialNB()), "no": DummyClassifier()}
    assert list(compare(texts, y, methods, **QUICK).scores.accuracy) == [1, 0.5]


@pytest.mark.parametrize(
    ("methods", "message"),
    [
        (["forrest"], "Did you mean 'forest'"),
        (["sqr heat"], "Did you mean 'sqrt'"),
        (["sqrt rbf"], "map for rbf"),
        ([GaussianNB(), GaussianNB()], "Name them, in a dict"),
        ([GaussianNB], "a classifier object"),
        ([LinearRegression()], "Use a classifier"),
        ([], "at least one"),
    ],
)
def test_a_bad_method_is_explained(methods, message):
    with pytest.raises(InputError, match=message):
        compare(X, Y, methods, **QUICK)


@pytest.mark.filterwarnings("ignore:Our model is no better")
def test_the_forest_weighs_classes_whose_names_look_like_numbers():
    y = np.where(Y[:45] < 2, "1", "2")
    plain, weighed = (
        compare(X[:45], y, ["forest"], class_weight=weights, **QUICK).predictions.margin
        for weights in (None, {"1": 50})
    )
    assert (plain != weighed).any()


@pytest.mark.parametrize("wrap", [lambda search: search, make_pipeline])
def test_groups_reach_an_estimator_s_own_search(wrap):
    search = GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1, 3]}, cv=GroupKFold(2))
    result = compare(X, Y % 2, [wrap(search)], np.arange(150) // 5, **QUICK)
    assert result.scores.accuracy[0] > 0.8


def logistic(cv):
    return LogisticRegressionCV(Cs=2, cv=cv)


def searched(cv):
    return GridSearchCV(KNeighborsClassifier(), {"n_neighbors": [1, 3]}, cv=cv)


def calibrated(cv):
    return CalibratedClassifierCV(GaussianNB(), cv=cv)


@pytest.mark.filterwarnings("ignore::FutureWarning", "ignore:Our model is no better")
@pytest.mark.parametrize(
    ("make", "cv", "routing"),
    [
        (searched, None, False),
        (searched, 3, False),
        (searched, GroupKFold(3), True),
        (logistic, GroupKFold(3), False),
        (calibrated, GroupKFold(3), False),
    ],
)
def test_a_rival_s_inner_folds_keep_the_groups_whole(monkeypatch, make, cv, routing):
    groups, rival, shared = np.arange(60) % 20, make(cv), []
    rows = np.column_stack([groups, np.random.default_rng(0).normal(size=60)]) / 20
    fit = type(rival).fit

    def watched(self, X, y):
        splits = check_cv(self.cv, y, classifier=True).split(X, y)
        shared.extend(set(X[train, 0]) & set(X[test, 0]) for train, test in splits)
        return fit(self, X, y)

    monkeypatch.setattr(type(rival), "fit", watched)
    with config_context(enable_metadata_routing=routing):
        compare(rows, groups % 2, [make_pipeline(rival) if routing else rival], groups, **QUICK)
    assert len(shared) >= 9
    assert not any(shared)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"methods": [KMeans(2)]}, "KMeans is a clusterer"),
        ({"methods": [SVC(kernel="precomputed")]}, "precomputed matrix"),
        ({"methods": [OutputCodeClassifier(GaussianNB())], "metric": "roc_auc"}, "ranks scores"),
        ({"groups": pd.DataFrame({"g": Y})}, "one value for each row"),
        ({"y": np.array([1, "a"] * 75, dtype=object)}, "text in some rows"),
    ],
)
def test_what_cannot_be_scored_is_refused(changes, message):
    with pytest.raises(InputError, match=message):
        compare(**{"X": X, "y": Y % 2, "methods": ["cosine"], **QUICK} | changes)


@pytest.mark.filterwarnings("ignore:The column .* gives the class away")
def test_auto_survives_a_negative_value_that_only_a_test_fold_has():
    rows = X[:60].copy()
    rows[7, 3] = -0.02
    with pytest.warns(UserWarning, match="unlike the counts"):
        assert compare(rows, Y[:60] % 2, ["auto vmf"], **QUICK).scores.accuracy[0] > 0.7
    measurements = np.random.default_rng(0).lognormal(size=(60, 4)) + 9 * (Y[:60, None] % 2)
    measurements[7, 3] = -0.02
    assert compare(measurements, Y[:60] % 2, ["auto vmf"], **QUICK).scores.accuracy[0] > 0.7


@pytest.mark.parametrize(("depth", "least", "most"), [(1, 0.35, 0.65), (4, 0.95, 1)])
@pytest.mark.filterwarnings("ignore::UserWarning")  # the cautions that such rows call for
def test_the_total_sees_how_large_a_row_is_and_not_what_is_in_it(depth, least, most):
    y = np.arange(200) % 2
    means = np.where(y[:, None], depth * np.array([30, 2]), [2, 30])
    X = np.random.default_rng(0).poisson(means)
    assert least <= compare(X, y, ["total"], repeats=1).scores.accuracy.item() <= most
