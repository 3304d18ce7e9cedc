"""The headline, from the study's own steps, and the words that the page finds for it."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import average_precision_score, precision_score, recall_score, roc_auc_score

from spherekernels.report.chapters import model
from spherekernels.report.contents import findings
from spherekernels.report.page import render_page
from spherekernels.steps.figures import PICTURES, Drawing, replace_figures
from spherekernels.steps.tables import read_study
from spherekernels.study.assessment import curves, headline
from spherekernels.study.config import Config
from spherekernels.study.procedure import SvmProcedure
from spherekernels.study.scored import Scored
from spherekernels.study.wording import short_name
from spherekernels.validation.rules import ONE_TEST_SET
from studies import run_steps

Y = np.array(["<b>ill</b>", "well $x$"])[np.arange(90) % 3 // 2]
CONFIG = Config.checked({"study": "s", "datasets": {"d": {"loader": "digits"}}})


def counts(effect, seed=0):
    logs = np.random.default_rng(seed).normal(1, 1, (90, 30))
    logs[Y[0] == Y, :2] += effect
    return np.random.default_rng(seed).poisson(np.exp(logs))


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    return run_steps(tmp_path_factory.mktemp("model"), counts(2.5), Y, auto_kernel="vmf")


def test_the_rates_are_scikit_learn_s_on_the_held_out_rows(tables):
    rows, first = tables["model_predictions"], tables["model_classes"].iloc[0]
    own, called = rows.label == Y[0], rows.predicted == Y[0]
    assert tables["headline"].score[0] == pytest.approx(np.mean(own == called))
    expected = {
        "sensitivity": recall_score(own, called),
        "specificity": recall_score(~own, ~called),
        "precision": precision_score(own, called),
        "auc": roc_auc_score(own, np.where(called, rows.probability, 1 - rows.probability)),
    }
    assert first[list(expected)].to_dict() == pytest.approx(expected)
    roc = tables["model_curves"].query("curve == 'roc' and label == @first.label")
    assert np.trapezoid(roc.y, roc.x) == pytest.approx(first.auc)


def test_the_drivers_are_named_with_their_class_and_are_stable(tables):
    top = tables["influence"].head(2)
    assert (set(top.column), set(top.toward), set(top.share_in_top)) == ({"c0", "c1"}, {Y[0]}, {1})


def test_the_page_keeps_names_as_text_and_has_its_figures(tables, tmp_path):
    replace_figures([model.CHAPTER], Drawing(tables, tmp_path / "drafts"), tmp_path)
    page = render_page(CONFIG, tables, tmp_path / PICTURES)
    assert "<b>ill" not in page
    assert "(toward &lt;b&gt;ill&lt;/b&gt;)" in page
    assert page.count("<img") == 3
    assert "We classified 90 samples with 30 features into 2 classes" in " ".join(page.split())


def page_of(tables, folder, config=CONFIG):
    return " ".join(render_page(config, tables, folder).split())


def test_the_page_says_whether_the_model_holds_rows(tables, tmp_path):
    exact = CONFIG.model_copy(update={"svm": CONFIG.svm.model_copy(update={"keep_rows": True})})
    places = tables | {"datasets": tables["datasets"].assign(are_places=True)}
    assert "stores no single sample" in page_of(tables, tmp_path)
    for page in (page_of(tables, tmp_path, exact), page_of(places, tmp_path)):
        assert "It holds its training rows" in page
        assert "stores no single sample" not in page


def test_a_study_of_classes_speaks_of_no_ridge_regression(tables, tmp_path):
    page = page_of(tables, tmp_path)
    assert "SVM is scored on rows" in page
    assert "ridge regression" not in page


def test_a_perfect_score_on_too_few_test_groups_is_called_unproven(tmp_path):
    X, groups = counts(5) + 400 * np.outer(Y[0] == Y, np.arange(30) == 0), np.arange(90) // 5
    split = {"split": np.where(groups < 2, "test", "train")}
    tables = run_steps(tmp_path, X, Y, groups, "vmf", facts=split)
    assert tables["headline"].score[0] == 1
    assert "too few test groups" in findings(tables, opening=True)[0].answer
    assert "were kept on one side of the split" in page_of(tables, tmp_path)
    assert "Nothing was learnt" not in page_of(tables, tmp_path)


def test_at_chance_no_driver_is_named_and_no_model_advised(tmp_path):
    tables = run_steps(tmp_path, counts(0), Y, auto_kernel="vmf")
    assert tables["influence"].empty
    assert findings(tables, opening=True)[0].answer.startswith("No model")


def test_without_auto_each_fold_chooses_on_its_inner_folds_alone(tmp_path):
    grid = {"width_steps": [-2, 0, 2], "costs": [0.1, 1, 10]}
    tables = run_steps(tmp_path, counts(1), Y, keep_rows=True, **grid)  # the search's own machine
    for column in ("width_step", "C", "accuracy"):
        assert list(tables["model_folds"][column]) == list(tables["svm_folds"][column])


def advice_for(**datasets):
    rows = [
        {"dataset": name, "method": method, "score": score, "lead": scores[0][0] - score}
        | {"score_low": score - 0.05, "score_high": score + 0.05, "verdict": verdict}
        for name, scores in datasets.items()
        for method, (score, verdict) in zip(("model", "forest"), scores, strict=True)
    ]
    table = pd.DataFrame(rows).assign(metric="accuracy", chance=0.5, mae=np.nan, p_signal=np.nan)
    (finding,) = findings(read_study([]) | {"headline": table}, opening=True)
    return " ".join([finding.answer, *finding.evidence])


@pytest.mark.parametrize(
    ("ours", "forest", "words"),
    [
        (0.9, (0.7, "better"), "Use the sphere model. It is right on 90.0% (85.0 to 95.0)"),
        (0.8, (0.82, "no detectable difference"), "82.0%: 2.0 points ahead, which could be luck"),
        (0.7, (0.9, "worse"), "Use random forest: it beats our sphere model"),
        (0.54, (0.6, "no detectable difference"), "Use random forest"),
        (0.52, (0.54, "no detectable difference"), "No model"),
    ],
)
def test_the_advice_follows_the_table(ours, forest, words):
    assert words in advice_for(d=[(ours, None), forest])


def test_several_data_sets_get_one_answer():
    words = advice_for(a=[(0.9, None), (0.7, "better")], b=[(0.7, None), (0.9, "worse")])
    assert words.startswith("Use the sphere model on a; random forest on b.")


def test_a_lineage_is_cut_to_its_last_name():
    lineage = "k__Bacteria;p__Firmicutes;c__Bacilli;g__Lactobacillus;s__"
    assert (short_name(lineage), short_name("a;b;c")) == ("g__Lactobacillus;s__", "a;b;c")


@pytest.mark.parametrize("metric", ["balanced_accuracy", "roc_auc"])
def test_on_a_fixed_split_the_lead_is_in_the_study_s_own_metric(metric):
    rng, y = np.random.default_rng(0), np.arange(400) < 40
    folds = pd.DataFrame({"most_freedom": [np.inf]})
    margins = {"model": 2.0 * y - 0.8, "forest": 0.3 * y - 3}  # the second is more often right
    results = {}
    for name, margin in margins.items():
        margin = margin + rng.normal(size=400)
        rows = pd.DataFrame({"label": y, "predicted": margin > 0, "margin": margin})
        results[name] = Scored(
            SvmProcedure(), folds, rows.assign(repeat=0, fold=0, group=None), ONE_TEST_SET
        )
    ours, forest = headline(results, metric).itertuples()
    assert forest.accuracy > ours.accuracy
    assert (forest.lead, forest.verdict) == (pytest.approx(ours.score - forest.score), "better")


def test_a_small_class_s_precision_recall_curve_is_drawn_whole():
    y = np.arange(1000) % 100
    scores = pd.DataFrame(np.random.default_rng(0).normal(size=(1000, 100)) + 3 * np.eye(100)[y])
    lines = curves(pd.DataFrame({"label": y, "repeat": 0}), scores)
    line = lines.query("curve == 'precision-recall' and label == 0")
    area = -np.diff(line.x, append=0) @ line.y
    assert area == pytest.approx(average_precision_score(y == 0, scores[0]))
