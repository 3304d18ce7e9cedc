import json
import pickle
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.linalg import null_space
from sklearn.base import clone
from sklearn.datasets import load_digits
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.metrics import f1_score
from sklearn.model_selection import GridSearchCV, PredefinedSplit, ShuffleSplit
from sklearn.svm import SVC
from sklearn.utils.estimator_checks import check_estimator

from own_kernel import OwnFisher
from spherekernels import Heat, SphereNormalizer, SphereSVC
from spherekernels.base.errors import InputError
from spherekernels.maps.sphere import to_sphere

X, Y = (part[:240] for part in load_digits(return_X_y=True))
SMALL = {"width_steps": [-1, 1], "costs": [1, 10]}


@pytest.mark.filterwarnings("ignore:invalid value encountered in cast")
def test_scikit_learns_checks_pass_but_for_those_that_feed_zero_rows():
    results = check_estimator(SphereSVC(width_steps=[0], costs=[1, 10]), on_fail=None, on_skip=None)
    failures = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    assert set(failures) <= {
        "check_estimators_dtypes",
        "check_estimator_sparse_tag",
        "check_estimator_sparse_array",
        "check_estimator_sparse_matrix",
    }
    assert all("A zero row" in str(error.__cause__ or error) for error in failures.values())
    assert len(results) > 40


def test_the_default_grid_is_that_of_a_study():
    schema = Path(__file__).parents[2] / "workflow" / "schemas" / "config.schema.json"
    keys = json.loads(schema.read_text())["$defs"]["SvmSettings"]["properties"]
    model = SphereSVC()
    assert list(model.width_steps) == keys["width_steps"]["default"]
    assert list(model.costs) == keys["costs"]["default"]


@pytest.mark.parametrize("kernel", ["heat", "vmf", "geodesic", "parametrix", "cosine"])
@pytest.mark.parametrize(
    ("classes", "class_weight"), [(2, None), (2, {1: 0.01}), (4, None), (4, "balanced")]
)
def test_decisions_are_those_of_svc_with_the_selected_kernel(kernel, classes, class_weight):
    # As many queries as training rows: the shape could not reveal a swap of the two.
    y, rows = np.minimum(Y, classes - 1)[:120], to_sphere(X)
    model = SphereSVC(kernel, "l2", class_weight=class_weight, keep_rows=True, **SMALL).fit(
        X[:120], y
    )
    scale = np.median(1 - model.kernel_(rows[:120])[np.triu_indices(120, 1)])
    peer = SVC(kernel=model.kernel_, C=model.best_params_["C"] / scale, class_weight=class_weight)
    expected = peer.fit(rows[:120], y).decision_function(rows[120:])
    untied = slice(None) if classes == 2 else expected.max(axis=1) > classes - 1.5
    np.testing.assert_allclose(
        model.decision_function(X[120:])[untied], expected[untied], atol=5e-3
    )
    np.testing.assert_array_equal(model.predict(X[120:]), peer.predict(rows[120:]))


@pytest.mark.parametrize("map", ["l2", "sqrt", "correlation"])
@pytest.mark.parametrize("container", [sparse.csr_matrix, sparse.coo_array, pd.DataFrame])
def test_sparse_rows_frames_and_string_labels_give_the_same_model(map, container):
    names = pd.Series([f"digit {label}" for label in Y])
    plain = SphereSVC(map=map, **SMALL).fit(X[:120], Y[:120])
    model = SphereSVC(map=map, **SMALL).fit(container(X[:120]), names[:120])
    assert model.best_params_ == pytest.approx(plain.best_params_)
    expected = [f"digit {label}" for label in plain.predict(X[120:])]
    assert model.predict(container(X[120:])).tolist() == expected


def test_idf_is_learnt_from_the_training_rows():
    weighted = TfidfTransformer().fit(X[:120]).transform(X)
    options = SMALL | {"map": "l2", "keep_rows": True}
    expected = SphereSVC(**options).fit(weighted[:120], Y[:120]).decision_function(weighted[120:])
    model = SphereSVC(idf=True, **options).fit(X[:120], Y[:120])
    np.testing.assert_allclose(model.decision_function(X[120:]), expected, atol=5e-3)


def test_a_pickled_model_decides_as_the_original_does():
    model = SphereSVC(counts="log1p", idf=True, **SMALL).fit(X, Y)
    copy = pickle.loads(pickle.dumps(model))
    np.testing.assert_array_equal(copy.decision_function(X), model.decision_function(X))


def test_copies_never_flatter_the_score_and_near_copies_not_with_groups():
    rng = np.random.default_rng(0)
    groups = np.repeat(np.arange(40), 4)
    rows, y = rng.normal(size=(40, 20))[groups], groups % 2
    assert SphereSVC(**SMALL).fit(rows, y).best_score_ < 0.7
    rows += 0.01 * rng.normal(size=rows.shape)
    assert SphereSVC(**SMALL).fit(rows, y).best_score_ > 0.9
    assert SphereSVC(**SMALL).fit(rows, y, groups=groups).best_score_ < 0.7


def test_a_third_argument_by_position_is_refused_with_both_cures():
    with pytest.raises(InputError, match=r"groups=.*sample_weight="):
        SphereSVC().fit(X, Y, np.ones(len(Y)))


def test_progress_is_printed_only_on_request(capsys):
    SphereSVC(**SMALL).fit(X, Y)
    assert capsys.readouterr() == ("", "")
    SphereSVC(verbose=True, **SMALL).fit(X, Y)
    assert "searched width 2 of 2\nSphereSVC: fitting all rows" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"kernel": "haet"}, "Did you mean 'heat'"),
        ({"scoring": "roc_auc"}, "two classes"),
        ({"costs": [1, 0]}, "above 0"),
        ({"costs": []}, "at least one"),
        ({"width_steps": [np.nan]}, "−20 to 20"),
        ({"width_steps": ["wide"]}, "−20 to 20"),
        ({"cv": 1}, "at least 2"),
        ({"cv": 100}, "fewer than the 100 folds"),
        ({"class_weight": {"1": 2}}, "class in class_weight"),
        ({"class_weight": {1: -2}}, "weight must be"),
        ({"class_weight": np.ones(10)}, "class_weight"),
        ({"n_jobs": 0}, "n_jobs"),
    ],
)
def test_a_bad_argument_is_explained(arguments, message):
    with pytest.raises(InputError, match=message):
        SphereSVC(**arguments).fit(X, Y)


def test_a_splitter_gives_the_scores_of_grid_search_on_the_same_splits():
    splitter = ShuffleSplit(3, test_size=0.4, random_state=0)
    model = SphereSVC("cosine", costs=[0.1, 10], cv=splitter, scoring="f1_macro").fit(X, Y)
    rows = to_sphere(X)
    scale = np.median(1 - (rows @ rows.T)[np.triu_indices(len(X), 1)])
    grid = {"C": [0.1 / scale, 10 / scale]}
    peer = GridSearchCV(SVC(kernel="linear"), grid, cv=splitter, scoring="f1_macro").fit(rows, Y)
    for key in ("split0_test_score", "split1_test_score", "split2_test_score"):
        np.testing.assert_allclose(model.cv_results_[key], peer.cv_results_[key], atol=1e-12)
    for C, mean in zip(grid["C"], model.cv_results_["mean_test_score"], strict=True):
        held_out = [
            (Y[test], SVC(kernel="linear", C=C).fit(rows[train], Y[train]).predict(rows[test]))
            for train, test in splitter.split(X)
        ]
        assert mean == pytest.approx(f1_score(*np.hstack(held_out), average="macro"), abs=1e-12)


@pytest.mark.filterwarnings("ignore:The groups parameter is ignored")
def test_a_splitter_that_tears_a_group_apart_is_refused():
    with pytest.raises(InputError, match="both sides of a split"):
        SphereSVC(cv=ShuffleSplit(2, random_state=0)).fit(X, Y, groups=np.arange(len(Y)) // 6)


@pytest.mark.parametrize("kernel", ["heat", "geodesic"])
def test_a_whole_sample_weight_acts_as_that_many_copies(kernel):
    times, fold = np.random.default_rng(0).integers(0, 4, len(Y)), np.arange(len(Y)) % 3
    copies = np.repeat(np.arange(len(Y)), times)
    settings = {"kernel": kernel, "map": "l2", "width_steps": [-1, 1], "costs": [0.1, 1]}
    weighted = SphereSVC(cv=PredefinedSplit(fold), **settings).fit(X, Y, sample_weight=times)
    repeated = SphereSVC(cv=PredefinedSplit(fold[copies]), **settings).fit(X[copies], Y[copies])
    scores = [model.cv_results_["mean_test_score"] for model in (weighted, repeated)]
    np.testing.assert_allclose(*scores, atol=1e-12)
    np.testing.assert_allclose(
        weighted.decision_function(X), repeated.decision_function(X), atol=5e-3
    )


@pytest.mark.parametrize("weight", [-1.0, np.nan])
def test_a_bad_sample_weight_names_its_row(weight):
    with pytest.raises(InputError, match="sample_weight of row 7"):
        SphereSVC().fit(X, Y, sample_weight=np.where(np.arange(len(Y)) == 7, weight, 1))


def test_a_user_s_kernel_is_searched_like_the_one_that_it_copies(tmp_path):
    own, ours = (SphereSVC(kernel, "l2", **SMALL).fit(X, Y) for kernel in (OwnFisher, "vmf"))
    assert isinstance(own.kernel_, OwnFisher)
    assert own.best_params_ == pytest.approx(ours.best_params_, rel=1e-6)
    np.testing.assert_allclose(own.decision_function(X), ours.decision_function(X), atol=5e-3)
    with pytest.raises(InputError, match="Keep this model with pickle"):
        own.save(tmp_path / "model.npz")


@pytest.mark.parametrize("kernel", [OwnFisher(3.0), Heat(0.05)])
def test_a_kernel_object_keeps_its_width(kernel):
    model = SphereSVC(kernel, **SMALL).fit(X, Y)
    assert model.kernel_ == kernel
    assert len(model.cv_results_["params"]) == len(SMALL["costs"])


@pytest.mark.parametrize("kernel", ["heat", "vmf", "geodesic", "parametrix", "cosine", OwnFisher])
@pytest.mark.parametrize("map", ["l2", "correlation"])
def test_a_fitted_model_pickles_under_every_kernel(kernel, map):
    model = SphereSVC(kernel, map, **SMALL).fit(X[:80], Y[:80])
    copy = pickle.loads(pickle.dumps(model))
    np.testing.assert_array_equal(copy.decision_function(X), model.decision_function(X))


def test_under_correlation_the_kernel_is_the_one_that_was_fitted(tmp_path):
    X = np.random.default_rng(0).normal(size=(30, 4))
    model = SphereSVC(map="correlation", width_steps=[0], costs=[1]).fit(X, X[:, 0] > 0)
    model.save(tmp_path / "model.npz")
    rows = SphereNormalizer("correlation").fit_transform(X)
    expected = Heat(model.kernel_.t)(rows @ null_space(np.ones((1, 4))))
    for kernel in (
        model.kernel_,
        clone(model.kernel_),
        SphereSVC.load(tmp_path / "model.npz").kernel_,
    ):
        np.testing.assert_allclose(kernel(rows), expected, atol=1e-12)
