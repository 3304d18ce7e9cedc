"""The linear baselines against scikit-learn pipelines that are written out here."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.metrics import r2_score
from sklearn.model_selection import GridSearchCV, PredefinedSplit
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler

from spherekernels import compare
from spherekernels.maps.views import View
from spherekernels.study import linear_baselines
from spherekernels.study.baselines import Estimator, Forest
from spherekernels.study.forest import is_exact
from spherekernels.study.l1_path import l1_path
from spherekernels.study.linear_forms import form_of
from spherekernels.study.methods import Task, draw_plan
from spherekernels.study.stages import SvmSettings
from spherekernels.study.wording import rival_methods, rival_name
from spherekernels.validation.facts import Facts
from spherekernels.validation.targets import Classes, Numbers

L1 = {"penalty": "l1"} if LogisticRegression().l1_ratio is None else {"l1_ratio": 1}


def taxa(classes=2, rows=120, columns=220):
    """Counts of uneven depth, in which each class has more of three taxa."""
    rng, y = np.random.default_rng(0), np.arange(rows) % classes
    logs = rng.normal(0, 1.5, (rows, columns)) + np.linspace(1, -3, columns)
    logs[:, : 3 * classes] += 2 * (np.arange(3 * classes) // 3 == y[:, None])
    return rng.poisson(np.exp(logs) * rng.uniform(3, 15, (rows, 1))).astype(float), y


def run(X, y, method="logistic", **options):
    result = compare(X, y, [method], folds=3, repeats=1, **options)
    return result.scores.iloc[0], result.predictions.sort_values("id")


def on_log_shares(train, last):
    def shares(X):
        return X / X.sum(axis=1, keepdims=True)

    least = [row[row > 0].min() for row in shares(train)]
    m = np.quantile(least, 0.05, method="higher") / 2
    logs = FunctionTransformer(lambda X: np.log(shares(X) + m))
    return make_pipeline(logs, StandardScaler(), last)


def test_on_compositions_it_is_l1_logistic_regression_on_standardised_log_shares():
    X, y = taxa()
    score, found = run(X, y, metric="roc_auc")
    assert score.form == "log_shares"
    test = (found.fold == 0).to_numpy()
    gaps = []
    for C in (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 2, 10):
        last = LogisticRegression(C=C, solver="liblinear", tol=1e-7, intercept_scaling=100, **L1)
        peer = on_log_shares(X[~test], last).fit(X[~test], y[~test])
        gaps.append(np.abs(peer.decision_function(X[test]) - found.margin[test]).max())
    assert min(gaps) < 0.05 * found.margin[test].std()


def test_on_a_tall_table_the_l1_path_reaches_the_optimum_of_liblinear():
    X, y = taxa(columns=25)
    X, weights, costs = StandardScaler().fit_transform(np.log1p(X)), 1.0 + y, [0.01, 0.1, 2, 10]

    def objective(C, slopes, intercept):
        losses = np.logaddexp(0, (1 - 2 * y) * (X @ slopes + intercept))
        return np.abs(slopes).sum() + abs(intercept) / 100 + C * weights @ losses

    for C, (*ours, converged) in zip(costs, l1_path(X, y == 1, weights, costs), strict=True):
        options = {"solver": "liblinear", "tol": 1e-7, "intercept_scaling": 100, "random_state": 0}
        peer = LogisticRegression(C=C, max_iter=1000, **options, **L1).fit(X, y, weights)
        assert converged
        best = objective(C, peer.coef_[0], peer.intercept_[0])
        assert objective(C, *ours) == pytest.approx(best, rel=1e-4)


def test_on_documents_it_is_a_nested_search_on_sublinear_tf_idf():
    rng, y = np.random.default_rng(0), np.arange(90) % 2
    X = sparse.csr_array(rng.poisson(0.05 + 0.15 * (np.arange(300) // 20 == y[:, None])))
    score, found = run(X, y)
    assert score.form == "tf_idf"
    test = (found.fold == 0).to_numpy()
    steps = make_pipeline(TfidfTransformer(sublinear_tf=True), LogisticRegression(tol=1e-8))
    grid, inner = {"logisticregression__C": [1, 10, 100, 1000]}, PredefinedSplit(found.fold[~test])
    peer = GridSearchCV(steps, grid, cv=inner).fit(X[~test], y[~test])
    np.testing.assert_allclose(found.margin[test], peer.decision_function(X[test]), atol=0.05)


def test_ridge_regression_takes_log_shares_of_compositions():
    X, _ = taxa(rows=300)
    y = np.log((X[:, :20] + 0.5) / X.sum(axis=1, keepdims=True)) @ np.tile([1.0, -1.0], 10)
    score, found = run(X, y, "ridge", metric="r2")
    expected = np.empty(len(y))
    for test in (found.fold.to_numpy() == fold for fold in range(3)):
        peer = on_log_shares(X[~test], RidgeCV(np.logspace(-2, 4, 13))).fit(X[~test], y[~test])
        expected[test] = peer.predict(X[test])
    assert score.form == "log_shares"
    assert score.score == pytest.approx(r2_score(y, expected), abs=0.03)


@pytest.mark.parametrize("name", ["log_shares", "tf_idf"])
def test_a_form_stays_sparse_and_learns_nothing_from_held_out_rows(name):
    X, train = taxa()[0], np.arange(80)
    changed = np.vstack([X[:80], X[80:] ** 3 * (X[80:] > 1) + (X[80:] == 1)])
    first, second = (form_of(sparse.csr_array(rows), name)(train) for rows in (X, changed))
    assert first.nnz <= 2 * np.count_nonzero(X)
    np.testing.assert_allclose(first[train].toarray(), second[train].toarray())


def test_screened_columns_find_several_classes_as_well_as_all_do(monkeypatch):
    X, y = taxa(classes=3, columns=600)
    whole = run(X, y)[0].score
    monkeypatch.setattr(linear_baselines, "_L1_CELLS", 0)
    assert run(sparse.csr_array(X), y)[0].score == pytest.approx(whole, abs=0.03)
    assert whole > 0.6


def test_a_narrow_table_of_counts_gets_the_form_that_predicts_better():
    X, y = taxa(columns=30)
    assert run(X, y)[0].form == "log_shares"
    sizes = np.random.default_rng(0).uniform(1, 2, X.shape) * (100 + 100 * y[:, None])
    with pytest.warns(UserWarning, match="total"):
        assert run(np.rint(sizes), y)[0].form == "standardized"


def test_the_report_names_the_form():
    rows = pd.DataFrame({"method": ["forest", "logistic"], "form": [np.nan, "log_shares"]})
    names = [rival_name(row) for row in rows.itertuples()]
    assert names == ["random forest", "L1 logistic regression on log shares"]
    assert rival_methods(rows).startswith("The logistic regression took the logarithm of each")


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(
    ("classes", "options"),
    [
        (2, {}),
        (3, {"class_weight": "balanced"}),
        (3, {"max_samples": 50}),
        (0, {"max_features": 9}),
    ],
)
def test_the_forest_makes_the_very_predictions_of_scikit_learns(form, classes, options):
    X, y = taxa(classes or 2, rows=100, columns=40)
    y = y if classes else np.log1p(X[:, 0])
    kind = RandomForestClassifier if classes else RandomForestRegressor
    forest = kind(30, random_state=5, **options)
    task = task_of(form(X), y)
    quick, plain = (
        method("forest", {type(task.target): lambda task: forest}).cross_validate(task)
        for method in (Forest, Estimator)
    )
    for ours, theirs in zip(quick.folds, plain.folds, strict=True):
        np.testing.assert_array_equal(ours.predicted, theirs.predicted)
        np.testing.assert_array_equal(ours.margins, theirs.margins)


def test_the_quick_route_to_a_forest_is_taken_only_where_it_is_exact():
    X, y = taxa()
    assert is_exact(RandomForestClassifier(random_state=0), X, y)
    assert not is_exact(RandomForestClassifier(random_state=0, max_depth=1), X, y)


def task_of(X, y):
    target = Numbers(y) if y.dtype.kind == "f" else Classes(y)
    facts, settings = Facts.of(range(len(y))), SvmSettings(folds=3, repeats=1)
    plan = draw_plan(target, facts, settings, 0)
    return Task(View("none", X, X.shape[1]), target, facts, plan, settings)
