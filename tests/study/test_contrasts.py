import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.metrics import balanced_accuracy_score, confusion_matrix

from scoring import planned_rows, scored
from spherekernels.kernels.pairwise import pairwise
from spherekernels.kernels.registry import KERNELS
from spherekernels.kernels.widths import typical_distance
from spherekernels.learner.grid import width_grid
from spherekernels.maps.views import make_view
from spherekernels.study.contrasts import contrast_table, planned
from spherekernels.study.registry import method_named
from spherekernels.study.scored import Scored, confusion, summary
from spherekernels.svm.search import Search
from spherekernels.validation.folds import assign_folds
from spherekernels.validation.plans import CrossValidation

METHODS = [("l2", "heat"), ("l2", "vmf"), ("l2", "cosine"), ("none", "rbf")]


def study(X, y, methods=METHODS, steps=(0,), costs=(1.0,), **split):
    rows = planned_rows(y, 5, 2, **split)
    return [scored(X, y, *method, rows, width_steps=steps, costs=costs) for method in methods]


def compare(results, metric):
    return contrast_table(planned(results), metric)


def summarise(results):
    return pd.DataFrame(summary(result, "accuracy") for result in results)


def planned_contrasts(names):
    methods = [method_named(map, name) for map, name in names]
    return [
        (pair.effect, *((side.method.map, side.method.name) for side in (pair.ours, pair.theirs)))
        for pair in planned([Scored(method, None, None, None) for method in methods])
    ]


def quadrants(rows=200):
    """Opposite quadrants share a class, which defeats the cosine kernel alone on the sphere."""
    rng = np.random.default_rng(0)
    signs = np.tile([[1, 1], [1, -1], [-1, -1], [-1, 1]], (rows // 4, 1))
    return signs + 0.1 * rng.normal(size=(rows, 2)), np.arange(rows) % 2


def test_each_contrast_changes_the_map_or_the_kernel_and_never_both():
    sphere = [("sqrt", k) for k in ("cosine", "vmf", "parametrix", "geodesic", "heat")]
    flat = [(map, k) for map in ("none", "standardized") for k in ("linear", "rbf")]
    assert list(planned_contrasts(flat + sphere)) == [
        ("map", ("sqrt", "vmf"), ("none", "rbf")),
        ("map", ("sqrt", "vmf"), ("standardized", "rbf")),
        ("map", ("sqrt", "cosine"), ("none", "linear")),
        ("kernel", ("sqrt", "heat"), ("sqrt", "vmf")),
        ("kernel", ("sqrt", "heat"), ("sqrt", "geodesic")),
        ("kernel", ("sqrt", "heat"), ("sqrt", "cosine")),
    ]
    assert len(list(planned_contrasts([("l2", "heat"), ("l2", "parametrix")]))) == 1
    assert not list(planned_contrasts(flat))


def test_each_baseline_meets_the_leading_kernel_of_the_main_map():
    methods = [("sqrt", "cosine"), ("sqrt", "vmf"), ("l2", "heat"), ("none", "forest")]
    assert planned_contrasts(methods)[-1] == ("baseline", ("sqrt", "vmf"), ("none", "forest"))


def test_intervals_allow_for_overlap_and_for_the_number_of_contrasts():
    results = study(*quadrants())
    found = compare(results, "accuracy").set_index("rival_kernel")
    assert found.verdict.to_dict() == {
        "rbf": "identical predictions",
        "vmf": "identical predictions",
        "cosine": "better",
    }
    gaps = 1 - results[2].folds.accuracy
    half = stats.t.isf(0.025 / 3, 9) * gaps.std() * (1 / 5 + 1 / 4) ** 0.5
    assert found.low.cosine == pytest.approx(gaps.mean() - half)
    assert found.high.cosine == pytest.approx(gaps.mean() + half)
    assert found.heat_vmf_gap.notna().tolist() == [False, True, False]


def test_a_map_that_discards_the_signal_is_worse():
    y = np.arange(100) % 2
    X = np.random.default_rng(0).normal(size=(100, 20)) * (1 + 4 * y[:, None])
    found = compare(study(X, y, [("l2", "vmf"), ("none", "rbf")]), "roc_auc")
    assert found[["effect", "metric", "verdict"]].values.tolist() == [["map", "roc_auc", "worse"]]


def test_a_fixed_split_is_judged_by_mcnemars_test_on_accuracy():
    results = study(*quadrants(), is_test=np.arange(200) >= 120)
    found = compare(results, "macro_f1").iloc[-1]
    wins = round(80 * (1 - results[2].folds.accuracy.item()))
    assert (found.test, found.metric, found.verdict) == ("McNemar", "accuracy", "better")
    assert found.low == pytest.approx(
        stats.beta.ppf(0.025 / 3, wins, 81 - wins) * (2 * (0.025 / 3) ** (1 / wins) - 1)
    )
    assert summarise(results).accuracy_low[0] == pytest.approx(0.025 ** (1 / 80))


@pytest.mark.parametrize(
    ("steps", "costs", "edges"),
    [
        ((0, 1), (1.0, 10.0), ["wide", "low"]),
        ((-20, -6), (1.0, 1e4), ["narrow", "high"]),
        ((-20, 0, 1), (1.0,), ["", ""]),
    ],
)
def test_an_optimum_at_an_edge_of_the_grid_is_flagged(steps, costs, edges):
    summary = summarise(study(*quadrants(40), [("l2", "vmf")], steps, costs))
    assert summary[["width_edge", "cost_edge"]].fillna("").iloc[0].tolist() == edges


def test_copies_are_flagged_unless_groups_keep_them_in_one_fold():
    X, y = quadrants(60)
    X, y, groups = np.vstack([X, 3 * X]), np.tile(y, 2), np.tile(np.arange(60), 2)
    folds = assign_folds(y, 5, 2, 0)
    loose = summarise(study(X, y, METHODS[1::2])).duplicate_share
    assert loose.tolist() == pytest.approx([np.mean(folds[:, :60] != folds[:, 60:]), 0])
    assert summarise(study(X, y, METHODS[1:2], groups=groups)).duplicate_share[0] == 0


def test_the_summary_and_the_confusion_matrix_follow_from_the_predictions():
    y = np.repeat([0, 1, 2], [20, 50, 30])
    X = np.random.default_rng(0).normal(size=(100, 3)) + np.eye(3)[y]
    (result,) = study(X, y, METHODS[:1])
    summary, predictions = summarise([result]).iloc[0], result.predictions
    assert summary.majority_accuracy == 0.5
    assert summary.accuracy == pytest.approx(np.mean(predictions.label == predictions.predicted))
    assert summary.accuracy_low < summary.accuracy < summary.accuracy_high
    assert np.isnan(summary.roc_auc)
    counts = confusion(predictions.assign(map="l2", kernel="heat"))
    counts = counts.pivot(index="label", columns="predicted", values="count")
    expected = confusion_matrix(predictions.label, predictions.predicted)
    np.testing.assert_array_equal(counts.fillna(0), expected)


def test_with_shuffled_labels_the_nested_score_is_at_chance_though_the_best_inner_one_is_not():
    rng, nested, selected = np.random.default_rng(0), [], []
    for _ in range(40):
        y = np.repeat([0, 1], [40, 20])
        H = pairwise(make_view(rng.normal(size=(60, 6)) + y[:, None], "l2").rows)
        y = rng.permutation(y)
        grid = width_grid(KERNELS["vmf"], 6, typical_distance(H), [-2, 0, 2])
        search = Search(H, y, grid, np.array([0.1, 1, 10]), "balanced_accuracy", "balanced")
        results = search.nested(CrossValidation.of(assign_folds(y, 4, 1, 0)))
        scores = [balanced_accuracy_score(y[r.split.test], r.classes) for r in results]
        nested.append(np.mean(scores))
        selected.append(np.mean([result.inner_scores.max() for result in results]))
    assert abs(np.mean(nested) - 0.5) < 3 * stats.sem(nested) < np.mean(selected) - 0.5
