import pickle

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.linear_model import Ridge
from sklearn.model_selection import LeaveOneOut, PredefinedSplit, cross_val_predict
from sklearn.utils.estimator_checks import check_estimator

from own_kernel import OwnFisher
from spherekernels import Heat, SphereRidge, SphereSVC
from spherekernels.base.errors import InputError
from spherekernels.kernels.pairwise import pairwise
from spherekernels.kernels.registry import KERNELS
from spherekernels.learner.grid import width_grid
from spherekernels.maps.named import ALL_MAPS
from spherekernels.maps.sphere import to_sphere
from spherekernels.ridge.search import RidgeSearch
from spherekernels.ridge.solver import solve_exactly, solve_on_landmarks

PENALTIES = np.array([1e-3, 0.1, 10.0])
QUICK = {"kernel": "vmf", "width_steps": [-1, 2]}


def field(rows, seed=0, noise=0.1):
    rng = np.random.default_rng(seed)
    X = to_sphere(rng.normal(size=(rows, 3)))
    return X, 50 + np.sin(3 * X[:, 0]) + X[:, 1] * X[:, 2] + noise * rng.normal(size=rows)


def explicit_features(K):
    """Rows whose inner products are K, so that scikit-learn's linear ridge is the same model."""
    values, axes = np.linalg.eigh(K)
    return axes * np.sqrt(values.clip(0))


@settings(derandomize=True, deadline=None, max_examples=5)
@given(st.integers(0, 10**6), st.sampled_from([-2, 0, 3]), st.booleans())
def test_one_eigendecomposition_gives_the_errors_of_refitting(seed, step, by_folds):
    (X, y), folds = field(16, seed), np.arange(16) % 5 if by_folds else None
    (scaled,) = width_grid(KERNELS["heat"], 3, 1.0, [step])
    K = pairwise(X, None, scaled)
    path, features = solve_exactly(K, y, PENALTIES, folds), explicit_features(K + 1 / scaled.scale)
    for k, alpha in enumerate(PENALTIES):
        cv = PredefinedSplit(folds) if by_folds else LeaveOneOut()
        expected = y - cross_val_predict(Ridge(alpha), features, y, cv=cv)
        np.testing.assert_allclose(path.errors[k], expected, atol=1e-8)
        fitted = K @ path.coefficients[k] + path.intercepts[k]
        np.testing.assert_allclose(
            fitted, Ridge(alpha).fit(features, y).predict(features), atol=1e-8
        )


def test_with_every_row_a_landmark_the_approximation_is_exact():
    (X, y), folds = field(40), np.arange(40) % 4
    (scaled,) = width_grid(KERNELS["vmf"], 3, 1.0, [3])
    K = pairwise(X, None, scaled)
    exact = solve_exactly(K, y, PENALTIES, folds)
    found = solve_on_landmarks(X, X, scaled, y, PENALTIES, folds, 1)
    np.testing.assert_allclose(found.errors, exact.errors, atol=1e-7)
    np.testing.assert_allclose(
        *(path.coefficients @ K + path.intercepts[:, None] for path in (found, exact)), atol=1e-7
    )


def test_scikit_learns_checks_pass_but_for_those_that_feed_zero_rows():
    model = SphereRidge("vmf", width_steps=[-2], penalties=[0.1, 1])
    results = check_estimator(model, on_fail=None, on_skip=None)
    failures = [result["exception"] for result in results if result["status"] == "failed"]
    assert all("A zero row" in str(error.__cause__ or error) for error in failures), failures
    assert len(results) - len(failures) > 35


@pytest.mark.parametrize("kernel", ["heat", "geodesic", Heat(0.1), OwnFisher])
def test_a_smooth_field_is_learnt_down_to_its_noise(kernel):
    model, (X, y) = SphereRidge(kernel).fit(*field(200)), field(500, 1)
    assert np.sqrt(np.mean((model.predict(X) - y) ** 2)) < 0.13
    assert model.best_score_ == pytest.approx(model.score(X, y), abs=0.02)


def test_the_target_s_units_do_not_matter():
    (X, y), new = field(60), field(9, 1)[0]
    plain, other = (SphereRidge(**QUICK).fit(X, values) for values in (y, 1e9 - 1e-3 * y))
    assert plain.best_params_ == other.best_params_
    np.testing.assert_allclose((1e9 - other.predict(new)) * 1e3, plain.predict(new), atol=1e-2)


def test_more_rows_than_were_searched_get_a_narrower_kernel():
    X = field(500)[0]
    y, grid = np.sin(14 * X[:, 0]) + 5 * X[:, 1], (KERNELS["vmf"], [0, 2, 4], PENALTIES)
    fit = RidgeSearch(*grid, searched_rows=25).fit(X, 3, y, None)
    assert fit.scores.max(axis=1).argmax() < fit.width == 2


@pytest.mark.parametrize("options", [{}, {"approximate": True, "landmarks": 60}])
def test_intervals_cover_as_they_say_and_widen_with_the_noise(options):
    def noisier_in_the_north(rows, seed):
        X, y = field(rows, seed, noise=0)
        return X, y + np.where(X[:, 2] > 0, 0.5, 0.1) * np.random.default_rng(9).normal(size=rows)

    model = SphereRidge(**QUICK, **options).fit(*noisier_in_the_north(700, 0))
    X, y = noisier_in_the_north(3000, 1)
    for level in (0.5, 0.9):
        low, high = model.predict_interval(X, level).T
        assert np.mean((low <= y) & (y <= high)) == pytest.approx(level, abs=0.04)
    assert np.mean((high - low)[X[:, 2] > 0.3]) > 1.7 * np.mean((high - low)[X[:, 2] < -0.3])
    assert model.n_landmarks_ == options.get("landmarks")


def test_too_few_rows_for_a_level_give_no_false_comfort():
    model, new = SphereRidge(**QUICK).fit(*field(12)), field(2, 1)[0]
    assert np.isfinite(model.predict_interval(new, 0.9)).all()
    assert model.predict_interval(new, 0.95).tolist() == [[-np.inf, np.inf]] * 2


def test_groups_keep_near_copies_from_flattering_the_score():
    rng = np.random.default_rng(0)
    X = np.repeat(field(30)[0], 4, axis=0) + 1e-3 * rng.normal(size=(120, 3))
    y, groups = np.repeat(rng.normal(size=30), 4), np.arange(120) // 4
    loose, grouped = (
        SphereRidge("vmf").fit(X, y, groups=given).best_score_ for given in (None, groups)
    )
    assert grouped < 0.3 < 0.9 < loose


@pytest.mark.parametrize("map", ["auto", *(map for map in ALL_MAPS if map != "presence")])
def test_influence_finds_the_drivers_and_their_direction_under_every_map(map):
    logs = np.random.default_rng(0).normal(2, 0.7, (150, 30))
    X = np.random.default_rng(1).poisson(np.exp(logs))
    found = SphereRidge(map=map, **QUICK).fit(X, logs[:, 3] - logs[:, 7]).influence(X)
    assert found.nlargest(2, "influence").toward.to_dict() == {3: "higher", 7: "lower"}


def test_clear_evidence_changes_the_map():
    X = np.random.default_rng(0).normal(size=(100, 4)) * [0.01, 100, 100, 100]
    assert SphereRidge("vmf", "auto").fit(X, X[:, 0]).best_params_["map"] == "zscore"


@pytest.mark.parametrize("options", [{"map": "auto"}, {"approximate": True, "landmarks": 20}])
def test_a_saved_or_pickled_model_says_all_the_same(tmp_path, options):
    X = sparse.csr_array(np.random.default_rng(0).poisson(2.0, (50, 9)))
    model = SphereRidge(**QUICK, **options).fit(X[:40], X[:40, [0]].toarray().ravel())
    model.save(tmp_path / "model.npz")
    for copy in (SphereRidge.load(tmp_path / "model.npz"), pickle.loads(pickle.dumps(model))):
        assert (copy.best_params_, copy.n_landmarks_) == (model.best_params_, model.n_landmarks_)
        for method in ("predict", "predict_interval", "familiarity"):
            np.testing.assert_array_equal(getattr(copy, method)(X), getattr(model, method)(X))
        pd.testing.assert_frame_equal(copy.influence(X), model.influence(X))
    with pytest.raises(InputError, match=r"SphereRidge\.load"):
        SphereSVC.load(tmp_path / "model.npz")


@pytest.mark.parametrize(
    ("y", "message"),
    [
        ([1, 2, np.nan, 4], "target of row 2.*missing"),
        ([1, 2, 3, np.inf], "target of row 3.*inf"),
        (["1", "low", "3", "4"], "target of row 1.*'low'"),
        ([7, 7, 7, 7], "7 in every row"),
    ],
)
def test_a_bad_target_is_named(y, message):
    with pytest.raises(InputError, match=message):
        SphereRidge().fit(field(4)[0], y)


@pytest.mark.parametrize("options", [{}, {"approximate": True, "landmarks": 40}])
def test_copies_of_rows_are_held_out_together(options):
    (X, y), (new, truth) = field(80, noise=0.5), field(1000, 1, noise=0.5)
    model = SphereRidge("vmf", **options).fit(np.tile(X, (2, 1)), np.tile(y, 2))
    low, high = model.predict_interval(new).T
    assert np.mean((low <= truth) & (truth <= high)) > 0.8
    assert model.best_score_ < model.score(new, truth) + 0.2


def test_intervals_widen_away_from_the_training_rows():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 4))
    model = SphereRidge(map="zscore").fit(X, np.sin(2 * X[:, 0]) + 0.1 * rng.normal(size=200))
    near, far = (np.ptp(model.predict_interval(rows), axis=1) for rows in (X / 2, X + 6))
    assert np.median(far) > 2 * np.median(near)
