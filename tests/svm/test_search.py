import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn import metrics
from sklearn.datasets import load_breast_cancer, load_digits
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.svm import SVC

from scoring import planned_rows, tables_of
from spherekernels.base.errors import InputError
from spherekernels.kernels.pairwise import pairwise
from spherekernels.kernels.registry import KERNELS
from spherekernels.kernels.widths import typical_distance
from spherekernels.learner.grid import width_grid
from spherekernels.maps.sphere import to_sphere
from spherekernels.svm.search import Search
from spherekernels.validation.folds import assign_folds
from spherekernels.validation.metrics import score, score_of
from spherekernels.validation.plans import CrossValidation

COSTS = np.array([0.1, 1.0, 10.0, 100.0])


def search_on(rows, y, kernel, steps=(-1, 1), **options):
    H = pairwise(rows)
    grid = width_grid(KERNELS[kernel], rows.shape[1], typical_distance(H), steps)
    return Search(H, y, grid, COSTS, **options)


@pytest.mark.parametrize("kernel", ["vmf", "cosine"])
def test_nested_search_predicts_what_grid_search_with_a_stock_kernel_predicts(kernel):
    X, y = (part[:300] for part in load_digits(return_X_y=True))
    rows = to_sphere(X, "sqrt")
    search = search_on(rows, y, kernel)
    folds = assign_folds(y, 4, 1, seed=0)
    cells = [
        {"C": [C / k.scale], "kernel": ["linear"]}
        if kernel == "cosine"
        else {"C": [C / k.scale], "gamma": [k.concentration / 2]}
        for k in search.kernels
        for C in COSTS
    ]
    for result in search.nested(CrossValidation.of(folds)):
        train, test = result.split.train, result.split.test
        peer = GridSearchCV(SVC(), cells, cv=PredefinedSplit(folds[0, train]))
        peer.fit(rows[train], y[train])
        scores = peer.cv_results_["mean_test_score"]
        np.testing.assert_allclose(result.inner_scores.ravel(), scores, atol=1e-12)
        np.testing.assert_array_equal(result.classes, peer.predict(rows[test]))


def test_a_very_wide_kernel_keeps_its_signal_and_scores_as_the_cosine_does():
    X, y = load_breast_cancer(return_X_y=True)
    plan = CrossValidation.of(assign_folds(y, 3, 1, seed=0))
    wide, cosine = (
        score_of(
            "accuracy",
            np.array(
                [g.tallies for g in search_on(to_sphere(X), y, name, [-20]).score_grid(plan.fits)]
            ),
        )
        for name in ("heat", "cosine")
    )
    assert cosine.min() > 0.85
    np.testing.assert_allclose(wide, cosine, atol=1.5 / len(plan.fits[0].tests[0]))


@pytest.mark.parametrize(
    ("kernel", "step", "flagged"),
    [("geodesic", -3, True), ("geodesic", 5, False), ("heat", -3, False)],
)
def test_a_kernel_that_is_indefinite_at_its_selected_width_is_flagged(kernel, step, flagged):
    rows = to_sphere(np.random.default_rng(0).normal(size=(90, 3)))
    folds = tables_of(rows, rows[:, 0] > 0, "l2", kernel, width_steps=[step])["svm_folds"]
    assert set(folds.indefinite) == {flagged}


def test_no_outer_test_row_takes_part_in_its_own_choice():
    plan = CrossValidation.of(assign_folds(np.arange(50) % 3, 5, 2, seed=1))
    assert len(plan.fits) == 2 * 10
    for outer in plan.splits:
        for fit, part in plan.inner_fits(outer):
            used = np.concatenate([plan.fits[fit].train, plan.fits[fit].tests[part]])
            np.testing.assert_array_equal(np.sort(used), outer.train)
        assert not set(outer.train) & set(outer.test)


def test_a_class_with_fewer_rows_than_folds_is_named():
    with pytest.raises(InputError, match=r"'b' has 4 row.*5 folds.*folds to 4"):
        planned_rows(np.array(list("aaaaaabbbb")), 5)


@pytest.mark.filterwarnings("ignore:y_pred contains classes")
@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.integers(0, 10**6))
def test_metrics_agree_with_scikit_learn(seed):
    truth, predicted, margin = np.random.default_rng(seed).integers(0, 5, (3, 14))
    truth[:2] = 0, 1
    for name, expected in {
        "accuracy": metrics.accuracy_score(truth, predicted),
        "balanced_accuracy": metrics.balanced_accuracy_score(truth, predicted),
        "macro_f1": metrics.f1_score(truth, predicted, average="macro"),
    }.items():
        assert score(name, truth, predicted, margin) == pytest.approx(expected)
    expected = metrics.roc_auc_score(truth % 2, margin)
    assert score("roc_auc", truth % 2, predicted, margin) == pytest.approx(expected)


def test_a_group_on_both_sides_of_a_fixed_split_is_named():
    y, groups = np.arange(40) % 2, np.arange(40) // 4
    with pytest.raises(InputError, match="Group '7' has both"):
        planned_rows(y, 3, 1, 0, groups, is_test=np.arange(40) >= 30)
