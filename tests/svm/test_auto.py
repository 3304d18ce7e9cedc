"""`map="auto"`, and what a model says about a row: probabilities, familiarity and influence."""

import json
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from scipy.special import expit
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import load_digits, load_wine
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss
from sklearn.model_selection import PredefinedSplit
from sklearn.svm import SVC

from spherekernels import SphereSVC
from spherekernels.base.errors import InputError
from spherekernels.kernels.pairwise import pairwise
from spherekernels.kernels.registry import KERNELS
from spherekernels.learner.grid import width_grid
from spherekernels.maps.named import ALL_MAPS
from spherekernels.maps.sphere import to_sphere
from spherekernels.svm.calibration import Calibration, with_winners_ahead
from spherekernels.svm.search import Search
from spherekernels.validation.plan import Fit
from studies import FORMAT_1

DIGITS, DIGIT = load_digits(return_X_y=True)
ONE_CELL = {"kernel": "vmf", "width_steps": [-1], "costs": [1]}


def taxa(rows, seed=0, effect=1.5, columns=60):
    """Taxa 0 to 2 are raised in the ill, and 3 to 5 in the well."""
    rng, y = np.random.default_rng(seed), np.array(["ill", "well"])[np.arange(rows) % 2]
    logs = rng.normal(1, 1, (rows, columns))
    logs[y == "ill", :3] += effect
    logs[y == "well", 3:6] += effect
    return rng.poisson(np.exp(logs)), y


def test_on_noise_auto_mostly_keeps_its_default_where_a_plain_search_wanders():
    kept = {"auto": 0, "log_share": 0}
    for seed in range(10):
        for map in kept:
            chosen = SphereSVC("vmf", map).fit(*taxa(60, seed, effect=0)).best_params_
            usual = {"map": "weighted_ranks", "width_step": -1, "C": 1}
            kept[map] += all(chosen.get(key, value) == value for key, value in usual.items())
    assert kept["auto"] >= 7
    assert kept["log_share"] <= 2


@pytest.mark.parametrize("scoring", ["accuracy", "balanced_accuracy", "f1_macro", "roc_auc"])
def test_clear_evidence_changes_the_map(scoring):
    rng, y = np.random.default_rng(0), np.arange(120) % 2
    X = rng.normal(size=(120, 4)) * [0.01, 100, 100, 100] + np.outer(y, [0.1, 0, 0, 0])
    model = SphereSVC("vmf", "auto", scoring=scoring).fit(X, y)
    assert (model.best_params_["map"], model.best_score_) == ("zscore", pytest.approx(1, abs=0.02))


def test_clear_evidence_changes_the_width_and_c():
    angle = np.random.default_rng(0).uniform(0, 2 * np.pi, 400)
    X, y = np.column_stack([np.cos(angle), np.sin(angle)]), np.sin(6 * angle) > 0
    model = SphereSVC("vmf", "auto").fit(X[:300], y[:300])
    assert model.best_params_["width_step"] > 0
    assert model.score(X[300:], y[300:]) > 0.9


def test_counts_and_proportions_give_one_model_whether_sparse_or_not():
    (X, y), new = taxa(60), taxa(20, 1)[0]
    forms = (X, sparse.csr_array(X / X.sum(axis=1, keepdims=True)))
    first, second = (SphereSVC("vmf", "auto").fit(form, y).predict_proba(new) for form in forms)
    np.testing.assert_allclose(first, second, atol=2e-3)


def test_wide_sparse_data_is_never_made_dense():
    X = sparse.random_array((400, 200_000), density=2e-4, rng=0, format="csr")
    X.data = np.ceil(30 * X.data)
    SphereSVC(map="auto", **ONE_CELL).fit(X[:20], np.arange(20) % 2)  # compiles
    tracemalloc.start()
    model = SphereSVC(map="auto", **ONE_CELL).fit(X, np.arange(400) % 2)
    model.predict_proba(X), model.familiarity(X)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * 400 * 200_000 / 10


@pytest.mark.parametrize("kernel", ["vmf", "geodesic"])
@pytest.mark.parametrize("classes", [2, 4])
def test_held_out_margins_are_libsvm_s(kernel, classes):
    y, H = DIGIT[:90] % classes, pairwise(to_sphere(DIGITS[:90]))
    (scaled,) = width_grid(KERNELS[kernel], 64, 0.3, [-3])
    search = Search(H, y, [scaled], np.array([2.0]))
    search._definite[0] = kernel == "vmf"  # so that each of the two solvers has its turn
    rows, pairs = search.held_out_pairs([Fit(np.arange(60), (np.arange(60, 90),))], 0, 0, 100)
    K = scaled(H.copy())
    peer = SVC(kernel="precomputed", C=2, decision_function_shape="ovo").fit(K[:60, :60], y[:60])
    expected = peer.decision_function(K[rows, :60]).reshape(30, -1) * (1 if classes > 2 else -1)
    np.testing.assert_allclose(pairs, expected, atol=5e-3)


@pytest.mark.parametrize("options", [{}, {"approximate": True, "landmarks": 40}])
def test_probabilities_are_as_near_the_true_ones_as_scikit_learn_s(options):
    rng = np.random.default_rng(0)
    X = to_sphere(rng.normal(size=(2500, 4)))
    truth = expit(4 * X[:, 0] - 1.5)
    y = rng.random(2500) < truth
    found = SphereSVC(**ONE_CELL, **options).fit(X[:1500], y[:1500]).predict_proba(X[1500:])
    peer = CalibratedClassifierCV(SVC(gamma=0.25, C=2.5), ensemble=False).fit(X[:1500], y[:1500])
    ours, theirs = (
        np.abs(p[:, 1] - truth[1500:]).mean() for p in (found, peer.predict_proba(X[1500:]))
    )
    assert ours < 1.1 * theirs < 0.07


@pytest.mark.parametrize(
    "options", [{}, {"approximate": True, "landmarks": 300, "keep_rows": True}]
)
def test_on_ten_classes_they_beat_logistic_regression_and_agree_with_predict(options):
    train, (new, truth) = (DIGITS[::3] / 16, DIGIT[::3]), (DIGITS[1::3] / 16, DIGIT[1::3])
    model = SphereSVC("vmf", width_steps=[0], costs=[10], **options).fit(*train)
    found, peer = model.predict_proba(new), LogisticRegression(C=30, max_iter=500).fit(*train)
    assert log_loss(truth, found) < log_loss(truth, peer.predict_proba(new))
    np.testing.assert_allclose(found.sum(axis=1), 1)
    np.testing.assert_array_equal(found.argmax(axis=1), model.predict(new))


def test_without_a_signal_they_stay_near_the_classes_shares():
    X, y = taxa(200, effect=0)[0], np.arange(200) < 40
    found = SphereSVC(**ONE_CELL).fit(X, y).predict_proba(taxa(100, 1, effect=0)[0])
    assert np.abs(found[:, 1] - 0.2).mean() < 0.05


def test_a_close_vote_moves_only_the_classes_ahead_of_the_winner():
    p, winners = np.array([[0.5, 0.3, 0.2], [0.5, 0.3, 0.2]]), np.array([1, 0])
    levelled = with_winners_ahead(p.copy(), winners, least_lead=1e-9)  # as stored models have it
    np.testing.assert_allclose(levelled, [[0.4, 0.4, 0.2], [0.5, 0.3, 0.2]], atol=1e-8)
    found = with_winners_ahead(p, winners)
    np.testing.assert_allclose(found, [[0.4, 0.4, 0.2], [0.5, 0.3, 0.2]], atol=1e-3)
    assert found.argmax(axis=1).tolist() == [1, 0]


def test_probabilities_rank_the_rows_as_the_margins_do_with_no_tie():
    X, y = taxa(150, effect=0.5)
    kept = (y == "ill") | (np.arange(150) < 70)
    model, new = SphereSVC(**ONE_CELL).fit(X[kept], y[kept]), taxa(500, 1, effect=0.5)[0]
    p, margins = model.predict_proba(new)[:, 1], model.decision_function(new)
    assert (np.abs(p - 0.5) < 0.005).sum() > 10
    assert (np.diff(p[np.argsort(margins)]) > 0).all()
    np.testing.assert_array_equal(p > 0.5, margins > 0)


def test_platt_s_targets_follow_each_class_s_own_count():
    y = np.arange(103) < 3
    pairs = np.where(y, -1.0, 1.0)[:, None]
    found = Calibration.fit(pairs, np.arange(103), 1 * y, None).probabilities(pairs)
    assert (found[0, 1], found[-1, 1]) == pytest.approx((4 / 5, 1 / 102), rel=0.01)


@pytest.mark.parametrize("options", [{}, {"approximate": True, "landmarks": 50}])
def test_familiarity_is_uniform_on_like_rows_and_small_on_others(options):
    model = SphereSVC(map="sqrt", **ONE_CELL, **options).fit(*taxa(600))
    p = model.familiarity(taxa(1500, 1)[0])
    assert [np.mean(p <= level) for level in (0.05, 0.5)] == pytest.approx([0.05, 0.5], rel=0.4)
    known = model._reference.strangeness
    assert len(known) >= 120
    assert model.familiarity(np.eye(60)).max() < 1 / (len(known) + 1)


def test_a_donor_s_own_rows_do_not_make_new_donors_look_strange():
    X, y = (np.repeat(part, 3, axis=0) for part in taxa(100))
    X, new = X + np.random.default_rng(0).integers(0, 2, X.shape), taxa(300, 1)[0] + 0.5
    options = {"map": "l2", "keep_rows": True, **ONE_CELL}
    flagged = [
        np.mean(SphereSVC(**options).fit(X, y, groups=groups).familiarity(new) <= 0.05)
        for groups in (np.arange(300) // 3, None)
    ]
    # Near copies mislead only the distance, which is one sign of three.
    assert flagged[0] < 0.1 < 0.25 < flagged[1]


@pytest.mark.parametrize("map", ["auto", *(map for map in ALL_MAPS if map != "presence")])
def test_influence_finds_the_drivers_and_their_classes_under_every_map(map):
    X, y = taxa(200, effect=2)
    names = [f"taxon {j}" for j in range(60)]
    model = SphereSVC(map=map, **ONE_CELL).fit(pd.DataFrame(X, columns=names), y)
    found = model.influence(pd.DataFrame(taxa(100, 1, effect=2)[0], columns=names))
    assert list(found.index) == names
    assert found.influence.min() >= 0
    assert found.influence.sum() == pytest.approx(1)
    assert set(found.influence.nlargest(6).index) == set(names[:6])
    assert list(found.toward[:6]) == ["ill"] * 3 + ["well"] * 3


@pytest.mark.parametrize("options", [{}, {"approximate": True, "landmarks": 30}])
def test_influence_is_its_formula_by_finite_differences(options):
    X, y = load_wine(return_X_y=True)
    model = SphereSVC("heat", "zscore", width_steps=[1], costs=[1], **options).fit(X, y)
    Z, calibration = model._map.apply(X), model._calibration

    def logs(rows):  # the log odds are the standings times a constant, which the shares cancel
        K = pairwise(rows, model._expansion.vectors, model._expansion.kernel)
        return np.log(calibration.probabilities(model._expansion.margins(rows, K)))

    surprise, deviations = np.exp(logs(Z)) - calibration.priors, Z - Z.mean(axis=0)
    halfway = Z - deviations / 2
    moves = [
        (logs(halfway + step) - logs(halfway - step)) / 2e-6 for step in 1e-6 * np.eye(14)[:13]
    ]
    moves, squares = (
        np.einsum("jik,ik,ij->ij", moves, surprise, deviations[:, :13]),
        (surprise**2).sum(axis=1),
    )
    expected = np.maximum(moves.sum(axis=0), squares.sum() / moves.sum() * (1 / squares) @ moves**2)
    np.testing.assert_allclose(model.influence(X).influence, expected / expected.sum(), atol=1e-5)


def test_influence_sees_a_column_that_only_corrects_another():
    rng, y = np.random.default_rng(0), np.arange(300) % 2
    X, shared = 0.3 * rng.normal(size=(300, 8)), rng.normal(size=300)
    X[:, :2] += np.column_stack([shared + y, shared])
    found = SphereSVC("vmf", "zscore", width_steps=[-2], costs=[10]).fit(X, y).influence(X)
    assert (found.influence[:2] > 0.25).all()
    assert list(found.toward[:2]) == [1, 0]


@pytest.mark.parametrize(("lowest", "highest"), [(0, 1), (1, 5)])
def test_whole_numbers_that_are_measurements_are_found_out(lowest, highest):
    X = np.random.default_rng(0).integers(lowest, highest + 1, (200, 6))
    model = SphereSVC("vmf", "auto").fit(X, X.mean(axis=1) > X.mean())
    assert (model.best_params_["map"], model.best_score_ > 0.9) == ("zscore", True)


def test_influence_sees_columns_that_matter_only_together():
    X = np.random.default_rng(0).normal(size=(400, 8))
    model = SphereSVC("vmf", width_steps=[1], costs=[10]).fit(X, X[:, 2] * X[:, 5] > 0)
    assert model.influence(X).influence[[2, 5]].sum() > 0.8


@pytest.mark.parametrize("map", ["auto", "blend", "zscore", "log_ratio"])
def test_a_saved_or_pickled_model_says_all_the_same(tmp_path, map):
    (X, y), new = taxa(40), taxa(10, 1)[0]
    model = SphereSVC(map=map, **ONE_CELL).fit(sparse.csr_array(X), y)
    model.save(tmp_path / "model.npz")
    assert json.loads(str(np.load(tmp_path / "model.npz")["about"]))["format_version"] == 3
    for copy in (SphereSVC.load(tmp_path / "model.npz"), pickle.loads(pickle.dumps(model))):
        assert (copy.map, copy.best_params_, copy.n_features_in_) == (map, model.best_params_, 60)
        for method in ("decision_function", "predict_proba", "familiarity"):
            np.testing.assert_array_equal(getattr(copy, method)(new), getattr(model, method)(new))
        pd.testing.assert_frame_equal(copy.influence(new), model.influence(new))


@pytest.mark.parametrize("method", ["predict_proba", "familiarity", "influence"])
def test_a_model_of_format_1_says_what_it_lacks(method):
    model = SphereSVC.load(FORMAT_1 / "model.npz")
    with pytest.raises(InputError, match=r"saved without.*fit it anew"):
        getattr(model, method)(np.ones((1, model.n_features_in_)))


def test_weights_reach_what_a_map_learns():
    (X, y), times = taxa(30), np.arange(30) % 4
    copies = np.repeat(np.arange(30), times)
    for arguments in ({"idf": True}, {"map": "zscore"}, {"map": "weighted_ranks"}):
        weighed, copied = (
            SphereSVC(**ONE_CELL, **arguments, keep_rows=True, cv=PredefinedSplit(rows % 3)).fit(
                X[rows], y[rows], sample_weight=w
            )
            for rows, w in [(np.arange(30), times), (copies, None)]
        )
        np.testing.assert_allclose(
            weighed.decision_function(X), copied.decision_function(X), atol=5e-3
        )
