"""Kriging, its intervals by distance, the fading of classes, and the views of a map."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import KDTree
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import WhiteKernel

from spherekernels import Matern, SphereRidge, SphereSVC, load_model
from spherekernels.cli import main
from spherekernels.learner.grid import ScaledKernel
from spherekernels.maps.globe import Chart, degrees_of, kilometres, points_on_globe
from spherekernels.report.chapters import places
from spherekernels.report.contents import summary_of
from spherekernels.ridge.kriging import Patches
from spherekernels.steps.figures import Drawing, replace_figures
from studies import run_steps

TRUE = Matern(0.5, 0.15)


def around(latitude, longitude, spread, count, rng):
    points = points_on_globe(latitude, longitude) + spread * rng.normal(size=(count, 3))
    return points / np.linalg.norm(points, axis=1, keepdims=True)


@pytest.fixture(scope="module")
def drawn():
    """A field of known kernel at 300 stations in six clumps, and at 1,500 other places."""
    rng = np.random.default_rng(0)
    clumps = [around(40 * (-1) ** k, 60 * k, 0.08, 50, rng) for k in range(6)]
    near = [around(40 * (-1) ** k, 60 * k, 0.12, 100, rng) for k in range(6)]
    X = np.vstack([*clumps, *near, around(0, 0, 99, 900, rng)])
    y = np.linalg.cholesky(TRUE(X) + 0.01 * np.eye(len(X))) @ rng.normal(size=len(X))
    return X[:300], y[:300], X[300:], y[300:], SphereRidge().fit(X[:300], y[:300])


def test_a_patch_gives_a_gaussian_process_s_mean_and_spread():
    rng, kernel = np.random.default_rng(0), ScaledKernel("matern", TRUE, 3, 0.1)
    X, y = around(10, 10, 0.1, 21, rng), rng.normal(size=21)
    patch = Patches.of(X, np.arange(20)[None], X[20:], 20)
    errors, spreads = patch.krige(kernel, 0.2, y)
    peer = GaussianProcessRegressor(1 / kernel.scale * TRUE + WhiteKernel(0.2), optimizer=None)
    mean, spread = peer.fit(X[:20], y[:20]).predict(X[20:], return_std=True)
    assert (errors[0, -1], spreads[0, -1]) == pytest.approx((y[20] - mean[0], spread[0]))


def test_intervals_hold_at_every_distance_and_widen_with_it(drawn):
    X, y, new, truth, model = drawn
    low, high = model.predict_interval(new).T
    band = np.searchsorted([250, 1000], kilometres(KDTree(X).query(new)[0]))
    held = pd.Series((low <= truth) & (truth <= high)).groupby(band).mean()
    assert held.between(0.85, 0.96).all(), held
    assert pd.Series(high - low).groupby(band).mean().is_monotonic_increasing
    best = GaussianProcessRegressor(TRUE + WhiteKernel(0.01), optimizer=None).fit(X, y)
    assert model.score(new, truth) > best.score(new, truth) - 0.03
    assert model.best_params_["nu"] == 0.5


def test_a_smooth_field_gets_a_smooth_kernel_in_one_field_too():
    X = around(52, 5, 3e-5, 150, np.random.default_rng(0))
    y = np.sin(degrees_of(X)[0] * 600)
    model = SphereRidge().fit(X[:100], y[:100])
    assert model.best_params_["nu"] > 0.5
    assert model.score(X[100:], y[100:]) > 0.95


def test_landmarks_give_intervals_that_hold_too(drawn):
    X, y, new, truth, _ = drawn
    model = SphereRidge(Matern(0.5, None), approximate=True, landmarks=60).fit(X, y)
    low, high = model.predict_interval(new).T
    assert model.n_landmarks_ == 60
    assert 0.85 < np.mean((low <= truth) & (truth <= high)) < 0.96


def test_a_saved_model_answers_alike_and_writes_a_grid(drawn, tmp_path):
    *_, new, _, model = drawn
    model.save(path := tmp_path / "model.npz")
    assert SphereRidge.load(path).predict_interval(new) == pytest.approx(
        model.predict_interval(new)
    )
    assert main(["predict", str(path), "--grid", "30", "--out", str(tmp_path / "grid.csv")]) == 0
    grid = pd.read_csv(tmp_path / "grid.csv")
    assert (grid.latitude.nunique(), grid.longitude.nunique(), len(grid)) == (6, 12, 72)
    cells = points_on_globe(grid.latitude, grid.longitude)
    assert grid.predicted.to_numpy() == pytest.approx(model.predict(cells))
    assert load_model(path).predict_grid(30).high.to_numpy() == pytest.approx(grid.high)


def test_probabilities_fade_to_the_classes_shares_far_from_the_stations(tmp_path):
    X = around(50, 180, 0.05, 200, np.random.default_rng(0))
    y = np.where(degrees_of(X)[0] > 52, "north", "south")
    SphereSVC().fit(X, y).save(tmp_path / "model.npz")
    model, new = SphereSVC.load(tmp_path / "model.npz"), points_on_globe([55, 85], [180, 180])
    near, far = model.predict_proba(new)[:, 0]
    assert (near > 0.9, far) == (True, pytest.approx(np.mean(y == "north")))
    assert list(model.predict(new)) == ["north", "south"]


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.floats(-90, 90), st.floats(-180, 180), st.sampled_from([1e-5, 0.01, 0.15, 9]))
def test_a_view_holds_its_places_and_its_cells_are_where_it_draws_them(north, east, spread):
    X = around(north, east, spread, 50, np.random.default_rng(0))
    chart = Chart.of(X)
    (left, right, bottom, top), (x, y) = chart.box, chart.project(X)
    assert left <= x.min() < x.max() <= right
    assert bottom <= y.min() < y.max() <= top
    assert chart.is_whole or right - left < 2.5 * max(np.ptp(x), np.ptp(y))
    cells = chart.cells(20)
    middle = chart.project(cells[len(cells) // 2])[0]
    assert np.diff(middle) == pytest.approx((right - left) / len(middle), rel=1e-4)
    south, north, west, east = chart.degrees()
    latitudes, longitudes = degrees_of(X)
    assert south <= latitudes.min() < latitudes.max() <= north
    assert ((longitudes - west) % 360 <= east - west).all()


def test_a_study_by_regions_says_how_far_its_model_reaches_and_draws_it(drawn, tmp_path):
    X, y, *_ = drawn
    tables = run_steps(tmp_path, X, y, np.arange(300) // 50, "matern", list("xyz"), folds=3)
    bands, said = tables["distances"], summary_of(tables)
    assert list(bands.verdict.iloc[[0, -1]]) == ["good", "no better than a guess"]
    assert 0 < bands.map_share.iloc[0] < 0.1
    assert "Use the sphere model near its stations only. It is good within" in said
    assert "no better than the mean beyond" in said
    written = replace_figures([places.CHAPTER], Drawing(tables, tmp_path / "drafts"), tmp_path)
    assert {"figures/field-d.png", "figures/reach-d.png"} <= {row.file for row in written}


def test_regions_as_groups_lower_the_score_and_leave_the_intervals(drawn):
    X, y, new, _, model = drawn
    grouped = SphereRidge().fit(X, y, groups=np.arange(300) // 50)
    assert grouped.best_score_ < 0.2 < 0.5 < model.best_score_
    assert grouped.predict_interval(new) == pytest.approx(model.predict_interval(new))


def test_a_field_without_noise_is_as_unknown_far_away_as_it_varies():
    X = around(45, 8, 0.05, 200, np.random.default_rng(0))
    y = np.sin(degrees_of(X)[0] / 2) + np.cos(degrees_of(X)[1] / 3)
    assert np.ptp(SphereRidge().fit(X, y).predict_interval([[0, 0, -1]])) > 2 * 1.64 * y.std()


def test_a_plot_of_thirty_metres_is_kriged_too():
    X = around(52, 5, 1e-6, 100, np.random.default_rng(0))
    y = np.sin(degrees_of(X)[0] * 2e4)
    assert SphereRidge().fit(X[:70], y[:70]).score(X[70:], y[70:]) > 0.9


def test_a_rare_class_that_is_found_counts_toward_the_reach(tmp_path):
    rng = np.random.default_rng(0)
    X = around(-25, 180, 0.1, 300, rng)
    y = np.where((degrees_of(X)[0] > -20) & (rng.random(300) < 0.4), "found", "absent")
    near = run_steps(tmp_path, X, y, None, "heat", list("xyz"), folds=3)["distances"].iloc[0]
    assert near.skill > 0.3
