import numpy as np
import pytest
from sklearn.dummy import DummyClassifier

from scoring import planned_rows
from spherekernels import compare
from spherekernels.pipeline.store import load_plan, save_plan
from spherekernels.report.page import render_page
from spherekernels.study.config import Config
from spherekernels.validation import plans
from spherekernels.validation.intervals import Interval
from spherekernels.validation.plan import Plan, Split
from spherekernels.validation.rules import Resampled
from studies import run_steps

Y = np.array(["a", "b"])[np.arange(60) % 2]
X = np.random.default_rng(0).normal(size=(60, 4)) + 2 * (Y == "a")[:, None] * [1, 0, 0, 0]


class TenPointsEitherWay(Resampled):
    def score(self, predictions, metric):
        estimate = super().score(predictions, metric).estimate
        return Interval(estimate, estimate - 0.1, estimate + 0.1, "of ten points either way")


class Forward(Plan):
    """A new kind of plan, as its module would hold it: each third is tested on those before it."""

    name, rule = "forward", TenPointsEitherWay()

    @classmethod
    def draw(cls, target, facts, folds, repeats, seed):
        thirds, splits = np.array_split(np.arange(len(facts)), 3), []
        for fold, test in enumerate(thirds[1:]):
            train = np.arange(test[0])
            inner = target.draw_folds(folds, 1, seed, facts.groups, train)
            splits.append(Split(f"third {fold + 2}", train, test, inner, fold=fold))
        return cls(splits, "Each third was predicted from the thirds before it.")


@pytest.fixture
def forward(monkeypatch):
    monkeypatch.setattr(plans, "PLANS", [Forward, *plans.PLANS])  # its one line


def test_a_new_kind_of_plan_reaches_the_tables_and_the_methods_text(forward, tmp_path):
    tables = run_steps(tmp_path, X, Y, auto_kernel="vmf", folds=3, learning_curve=[4])
    for name in ("svm_folds", "model_folds"):
        assert tables[name][["train_rows", "test_rows"]].values.tolist() == [[20, 20], [40, 20]]
    assert list(tables["model_predictions"].id) == [f"r{row}" for row in range(20, 60)]
    for row in (tables["headline"].iloc[0], tables["svm"].iloc[0]):
        assert row.score_high - row.score_low == pytest.approx(0.2)
    config = Config.checked({"study": "s", "datasets": {"d": {"loader": "digits"}}})
    page = " ".join(render_page(config, tables, tmp_path).split())
    assert "Each third was predicted from the thirds before it." in page
    assert "interval of ten points either way" in page
    assert "-fold cross-validation" not in page


def test_a_new_kind_of_plan_serves_every_method_of_compare(forward):
    result = compare(X, Y, ["auto", "l2 vmf", "logistic", DummyClassifier()], folds=3)
    assert result.predictions.groupby("method").id.apply(list).tolist() == [[*range(20, 60)]] * 4
    np.testing.assert_allclose(result.scores.score_high - result.scores.score_low, 0.2)


@pytest.mark.parametrize("is_test", [None, np.arange(60) >= 42])
def test_a_plan_passes_between_jobs_whole(is_test, tmp_path):
    plan = planned_rows(Y, 3, 2, groups=np.arange(60) // 3, is_test=is_test)[1]
    save_plan(tmp_path / "plan.npz", plan)
    again = load_plan(tmp_path / "plan.npz")
    assert (type(again), again.sentence) == (type(plan), plan.sentence)
    np.testing.assert_equal([vars(one) for one in again.splits], [vars(one) for one in plan.splits])


def test_the_sentence_tells_the_plan_that_was_drawn():
    assert "stratified 4-fold cross-validation, repeated 2" in planned_rows(Y, 4, 2)[1].sentence
    fixed = planned_rows(Y, groups=np.arange(60) // 3, is_test=np.arange(60) >= 42)[1]
    assert "of 18 samples. Samples of one group were kept on one side of the" in fixed.sentence
