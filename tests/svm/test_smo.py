from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numba import njit
from scipy.spatial.distance import cdist
from sklearn.svm import SVC

from spherekernels.svm.smo import _path
from spherekernels.svm.solver import Problem, solve_by_libsvm, solve_by_smo

COSTS = np.array([0.01, 0.1, 1.0, 10.0, 100.0, 1000.0])
GO = np.zeros(1, np.uint8)
# Both solvers stop at a violation of 1e-3, which leaves a decision value a few times that off.
DECISION_ERROR = 0.02
solve_path = njit(_path)


def gram(X, gamma):
    """The RBF kernel less 1, or for γ = 0 the linear kernel with a zero diagonal."""
    squares = cdist(X, X, "sqeuclidean")
    return (np.expm1(-gamma * squares) if gamma else -squares / 2).astype(np.float32)


def overlapping(seed, rows, classes, gamma=0.5, copies=0):
    """With `copies`, some rows come twice, under different labels."""
    rng = np.random.default_rng(seed)
    y = np.arange(rows) % classes
    X = rng.normal(size=(rows, 3)) + rng.normal(size=(classes, 3))[y]
    X[0 : 2 * copies : 2] = X[1 : 2 * copies : 2]
    return gram(X, gamma), y


def libsvm(K, y, C, weights):
    model = SVC(kernel="precomputed", C=C, class_weight=dict(enumerate(weights)), tol=1e-4)
    return model.fit(K, y)


def path(K, boxes, costs):
    converged = np.ones(len(costs), bool)
    rows = np.arange(len(K), dtype=np.uint32)
    betas, _, solved = solve_path(K, rows, boxes, costs, converged, GO)
    assert converged.all()
    return betas.reshape(len(costs), -1)[np.minimum(np.arange(len(costs)), solved - 1)], solved


def objective(K, beta):
    return np.abs(beta).sum() - beta @ K.astype(float) @ beta / 2


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    seed=st.integers(0, 10**6),
    rows=st.integers(8, 70),
    gamma=st.sampled_from([0, 0.05, 0.5, 20]),
    copies=st.sampled_from([0, 4]),
    weight=st.sampled_from([1.0, 0.2, 7.0]),
)
def test_warm_and_cold_solutions_are_feasible_and_reach_the_objective_of_libsvm(
    seed, rows, gamma, copies, weight
):
    K, y = overlapping(seed, rows, 2, gamma, copies)
    boxes, costs = np.where(y == 1, weight, -1.0), COSTS[:-1]
    for C, warm in zip(costs, path(K, boxes, costs)[0], strict=True):
        peer, expected = libsvm(K, y, C, [1, weight]), np.zeros(rows)
        expected[peer.support_] = peer.dual_coef_[0]
        for beta in (warm, path(K, boxes, np.array([C]))[0][0]):
            assert abs(beta.sum()) < 1e-9 * C
            assert (beta / boxes).min() >= 0
            assert (np.abs(beta) <= np.abs(C * boxes)).all()
            assert objective(K, beta) == pytest.approx(objective(K, expected), rel=1e-4)


@settings(derandomize=True, deadline=None, max_examples=30)
@given(
    seed=st.integers(0, 10**6),
    classes=st.integers(2, 4),
    copies=st.sampled_from([0, 4]),
    balanced=st.booleans(),
)
def test_decisions_and_predictions_are_those_of_libsvm(seed, classes, copies, balanced):
    K, y = overlapping(seed, 160, classes, copies=copies)
    train, test = np.random.default_rng(seed).permutation(80), np.arange(80, 160)
    weights = np.ones(classes) if balanced else np.array([0.5, 3.0, 1.0, 2.0])[:classes]
    found = solve_by_smo(K, y, Problem(train, test, COSTS, weights), GO)
    assert found.converged.all()
    for index, C in enumerate(COSTS):
        peer = libsvm(K[:80, :80], y[:80], C, weights).set_params(decision_function_shape="ovo")
        decisions = peer.decision_function(K[80:, :80])
        clear = np.abs(decisions).reshape(80, -1).min(axis=1) > DECISION_ERROR
        assert (found.classes[index] == peer.predict(K[80:, :80]))[clear].all()
        if classes == 2:
            np.testing.assert_allclose(found.margins[index], decisions, atol=DECISION_ERROR)


def test_the_path_ends_at_the_first_cost_with_no_multiplier_at_its_bound():
    K, y = overlapping(0, 40, 2, gamma=3)
    free = [np.abs(libsvm(K, y, C, [1, 1]).dual_coef_).max() < C for C in COSTS]
    assert path(K, 2.0 * y - 1, COSTS)[1] == free.index(True) + 1 < len(COSTS)


@pytest.mark.parametrize("solver", [solve_by_smo, solve_by_libsvm])
@pytest.mark.parametrize("present", [*combinations(range(4), 2), (0, 2, 3), (2,)])
def test_a_class_that_is_absent_from_training_keeps_the_others_numbers_and_weights(solver, present):
    K, y = overlapping(1, 120, 4)
    train, test = np.flatnonzero(np.isin(y[:80], present)), np.arange(80, 120)
    weights = np.array([0.1, 5.0, 1.0, 0.3])
    expected = present[0]
    if len(present) > 1:
        peer = SVC(kernel="precomputed", class_weight={k: weights[k] for k in present})
        expected = peer.fit(K[np.ix_(train, train)], y[train]).predict(K[np.ix_(test, train)])
    found = solver(K, y, Problem(train, test, np.ones(1), weights), GO)
    np.testing.assert_array_equal(found.classes[0], expected)


def test_libsvm_skips_only_those_costs_that_change_nothing():
    K, y = overlapping(0, 80, 2, gamma=3)
    weights = np.array([0.2, 2.0])
    found = solve_by_libsvm(K, y, Problem(np.arange(40), np.arange(40, 80), COSTS, weights), GO)
    expected = [
        libsvm(K[:40, :40], y[:40], C, weights).decision_function(K[40:, :40]) for C in COSTS
    ]
    np.testing.assert_allclose(found.margins, expected, atol=DECISION_ERROR)


def test_a_solve_that_is_told_to_stop_is_not_called_converged():
    K, y = overlapping(0, 40, 2)
    task = Problem(np.arange(30), np.arange(30, 40), COSTS, np.ones(2))
    assert not solve_by_smo(K, y, task, np.ones(1, np.uint8)).converged.any()
