import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.kernel_approximation import Nystroem
from sklearn.svm import LinearSVC

from spherekernels import SphereSVC
from spherekernels.base.errors import InputError
from spherekernels.learner import memory
from spherekernels.steps import dataset, folds, normalize, svm
from spherekernels.steps.tables import read_study
from spherekernels.study.config import Config
from spherekernels.svm.linear import fit_linear

X, y = load_digits(return_X_y=True)
QUICK = {"width_steps": [0], "costs": [10]}
ON_ROWS = {"map": "l2", "keep_rows": True, **QUICK}


@pytest.mark.parametrize("C", [0.01, 1.0, 1e4])
def test_the_linear_solver_reaches_liblinear_s_optimum(C):
    features = np.random.default_rng(0).normal(size=(600, 8)).astype(np.float32)
    features[:, -1] = 1
    features[:200, :2] += 1.5
    signs = np.where(np.arange(600) < 200, 1, -1)
    weights, converged = fit_linear(features[:200], features[200:], (2 * C, C), np.zeros(1))
    peer = LinearSVC(C=C, class_weight={1: 2}, intercept_scaling=300, tol=1e-9, max_iter=10**4)
    peer.fit(features[:, :-1], signs)
    assert converged
    np.testing.assert_allclose(weights, [*peer.coef_[0], *peer.intercept_], atol=0.01)


def test_a_rare_class_at_a_large_cost_converges():
    rare = np.isin(np.arange(len(y)), np.flatnonzero(y == 3)[:20])
    options = {"width_steps": [-4], "costs": [1e4], "class_weight": "balanced", "cv": 2}
    model = SphereSVC("vmf", approximate=True, landmarks=200, **options)
    assert model.fit(X[rare | (y != 3)], rare[rare | (y != 3)])._expansion.converged


def test_too_few_landmarks_are_warned_of():
    with pytest.warns(UserWarning, match="With 10 landmarks.*Use more"):
        SphereSVC(approximate=True, landmarks=10, **QUICK).fit(X[::3], y[::3])


def test_with_every_row_a_landmark_it_is_scikit_learn_s_nystroem_and_linear_svc():
    model = SphereSVC(approximate=True, **ON_ROWS).fit(X[:200], y[:200] > 4)
    scale = model._expansion.kernel.scale
    features = Nystroem(model.kernel_, n_components=200).fit(X[:200]).transform(X[:400])
    peer = LinearSVC(C=10 / scale, intercept_scaling=100, tol=1e-9, dual=False)
    expected = peer.fit(features[:200], y[:200] > 4).decision_function(features[200:])
    np.testing.assert_allclose(model.decision_function(X[200:400]), expected, atol=0.02)


@pytest.mark.parametrize(("kernel", "step"), [("heat", 0), ("cosine", 0), ("vmf", -18)])
def test_landmarks_cost_little_accuracy_and_threads_change_nothing(kernel, step):
    options = {"kernel": kernel, "width_steps": [step], "costs": [1]}
    exact = SphereSVC(**options).fit(X[::2], y[::2]).score(X[1::2], y[1::2])
    one, two = (
        SphereSVC(approximate=True, landmarks=250, n_jobs=n_jobs, **options).fit(X[::2], y[::2])
        for n_jobs in (1, 2)
    )
    assert one.score(X[1::2], y[1::2]) > exact - 0.01
    np.testing.assert_array_equal(one.decision_function(X), two.decision_function(X))


def test_landmarks_gather_where_the_classes_meet():
    rows = np.random.default_rng(0).normal(size=(3000, 3))
    model = SphereSVC(approximate=True, landmarks=200, **ON_ROWS).fit(rows, rows[:, 2] > 0)
    assert model.n_landmarks_ == 200
    heights = np.abs(model._expansion.vectors[:, 2])
    assert np.median(heights) < 0.2  # of random points on S² it is 0.5


def test_no_landmark_is_spent_on_a_copy():
    rows, labels = np.vstack([X[:400], *[X[:20]] * 20]), np.append(y[:400], y[400:800]) > 4
    model = SphereSVC(approximate=True, landmarks=100, **ON_ROWS).fit(rows, labels)
    assert len(np.unique(model._expansion.vectors, axis=0)) == 100


def test_large_data_switches_to_landmarks_and_an_indefinite_kernel_cannot(monkeypatch):
    monkeypatch.setattr(memory, "EXACT_UP_TO", 150)
    sizes = [SphereSVC(landmarks=30, **ON_ROWS).fit(X[:n], y[:n]).n_landmarks_ for n in (150, 151)]
    assert sizes == [None, 30]
    with pytest.raises(InputError, match="definite"):
        SphereSVC("geodesic", approximate=np.True_).fit(X[:100], y[:100])
    with pytest.raises(InputError, match="approximate"):
        SphereSVC("geodesic", approximate="yes").fit(X[:100], y[:100])


def test_a_study_searches_a_sample_and_predicts_every_row(tmp_path, monkeypatch):
    monkeypatch.setattr("spherekernels.validation.plan.SEARCH_SAMPLE", 300)
    settings = {"approximate": True, "landmarks": 100, "repeats": 1, "folds": 3, **QUICK}
    config = Config(study="s", datasets={"d": {"loader": "digits"}}, svm=settings)
    data, view, assigned = (tmp_path / f"{name}.npz" for name in ("data", "view", "folds"))
    summary, notes, maps, *tables = (
        tmp_path / f"{name}.csv"
        for name in ("datasets", "notes", "maps", "svm_folds", "svm_predictions")
    )
    dataset.run(data, summary, notes, "d", config.datasets["d"].source, None, 0)
    normalize.run(data, view, maps, "d", "l2", True)
    folds.run(data, assigned, tmp_path / "plans.csv", "d", "d", config.svm, 0)
    svm.run(data, view, assigned, tables, "d", ["geodesic", "heat"], config.svm, None, 50, 0)
    found = read_study(tables)
    assert set(found["svm_folds"].kernel) == {"heat"}
    assert set(found["svm_folds"].landmarks) == {100}
    predictions = found["svm_predictions"]
    assert predictions.id.nunique() == len(predictions) == len(y)
    assert (predictions.label == predictions.predicted).mean() > 0.96
