"""Cohorts, confounders, covariates, markers and thresholds, on studies with a known truth."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import r2_score, roc_auc_score

from spherekernels import SphereSVC, compare, load_model, read_dataset
from spherekernels.base.errors import InputError
from spherekernels.report.chapters import cohorts, markers
from spherekernels.report.contents import summary_of
from spherekernels.report.page import render_page
from spherekernels.steps.figures import PICTURES, Drawing, replace_figures
from spherekernels.study import confounders as verdicts
from spherekernels.study.config import Config
from spherekernels.study.saved_model import SavedModel
from spherekernels.validation.facts import Facts
from spherekernels.validation.plans import plan_for
from spherekernels.validation.rules import BY_COHORT, Pair
from spherekernels.validation.targets import Classes
from studies import run_steps

CONFIG = Config.checked({"study": "s", "datasets": {"d": {"loader": "digits"}}})
NAMES = np.array(["<i>A</i>", "B $x$", "007", "=D"])
SITE, ILL = np.arange(160) // 40, np.arange(160) % 2 == 0
Y = np.where(ILL, "ill", "well")


def counts(signal, sites=SITE, seed=0):
    """The first two taxa follow the signal, and every taxon its site."""
    rng = np.random.default_rng(seed)
    logs = rng.normal(2, 1, (len(sites), 24)) + 0.7 * rng.normal(size=(4, 24))[sites]
    logs[:, :2] += np.outer(signal, [1, -1])
    shares = np.exp(logs) / np.exp(logs).sum(axis=1, keepdims=True)
    return rng.multinomial(3000, shares).astype(float)


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    rng = np.random.default_rng(1)
    age = np.where(
        rng.random(160) < 0.2, "", (50 + 4 * ILL + rng.normal(0, 8, 160)).round().astype(str)
    )
    facts = {"cohort": NAMES[SITE], "age": age, "sex": rng.choice(["f", "m", ""], 160)}
    facts["fasting"] = np.where(SITE == 1, ILL, rng.random(160) < 0.5)
    roles = {f"covariate {name}": name for name in ("age", "sex")}
    folder, asked = tmp_path_factory.mktemp("cohorts"), {"positive": "ill", "specificity": 0.8}
    X = counts(1.4 * ILL)
    return run_steps(folder, X, Y, None, "vmf", facts=facts, roles=roles, folds=3, **asked)


def test_each_cohort_s_score_is_scikit_learn_s_and_the_headline_their_mean(tables):
    rows = tables["model_predictions"]
    expected = {
        k: roc_auc_score(p.label == "ill", p.probability_ill) for k, p in rows.groupby("cohort")
    }
    assert dict(tables["cohorts"][["cohort", "score"]].values) == pytest.approx(expected)
    assert set(expected) == set(NAMES)
    assert tables["headline"].score[0] == pytest.approx(np.mean(list(expected.values())))
    assert len(tables["transfer"].dropna(subset="score")) == 16
    assert tables["cohorts"].pooled.min() > 0.7


def test_one_quantity_has_one_interval_and_the_methods_text_reproduces_it(tables, tmp_path):
    ours, page = tables["headline"].iloc[0], " ".join(render_page(CONFIG, tables, tmp_path).split())
    assert set(tables["model_classes"].auc_low) == {ours.score_low}
    k, t, v = map(
        float, re.search(r"k = (\d+) cohorts, \S+ t = (\S+) and v = (\S+),", page).groups()
    )
    ends = expit(logit(ours.score) + t * np.sqrt(v / k) * np.array([-1, 1]))
    assert ends == pytest.approx([ours.score_low, ours.score_high], abs=1e-3)
    assert t == pytest.approx(stats.t.ppf(0.975, 3), abs=1e-3)
    s, t, m = map(
        float, re.search(r"s = (\S+), \S+ t = (\S+) and .*? m = ([\d.]+)\.", page).groups()
    )
    first, roots = tables["cohorts"].iloc[0], np.roots([1 + t**2 / m, -2 * s - t**2 / m, s**2])
    assert sorted(roots) == pytest.approx([first.score_low, first.score_high], abs=1e-3)
    assert "Each of 4 cohorts was held out once" in page
    assert "Wilson" not in page


def test_the_first_screen_answers_both_questions_and_names_a_fact_of_one_cohort(tables):
    said = summary_of(tables)
    assert "Use the sphere model. The held-out cohorts show a signal" in said
    assert "to expect in a new cohort" in said
    assert "In cohort B $x$, the class goes closely with 'fasting'" in said


def test_the_planted_markers_are_found_in_every_cohort_and_two_are_enough(tables):
    top = markers.found_markers(tables).head(2).set_index("column")
    assert top.label.to_dict() == {"c0": "ill", "c1": "well"}
    assert set(top.agreeing) == {4}
    assert top.log2_fold_change.to_numpy() == pytest.approx(1.4 / np.log(2), abs=0.6)
    scores = tables["panels"].set_index("features").score
    assert scores[2] > max(scores[1], tables["headline"].score[0] - 0.02)


def test_the_data_add_to_weak_covariates_with_gaps(tables):
    rows = tables["covariates"].set_index("inputs")
    assert rows.score["data"] == tables["headline"].score[0]
    assert rows.gain["both"] == pytest.approx(rows.score["both"] - rows.score["covariates"])
    assert rows.gain_low["both"] > 0


def test_the_threshold_reaches_its_specificity_and_each_cohort_is_reported(tables):
    rows, found = tables["model_predictions"], tables["decision"].set_index("cohort")
    well = rows[rows.label == "well"]
    assert np.mean(well.probability_ill <= found.threshold[""]) == pytest.approx(0.8, abs=0.02)
    reached = (well.predicted == "well").groupby(well.cohort).mean()
    assert found.specificity[reached.index].to_numpy() == pytest.approx(reached)


def test_the_chapters_keep_names_as_text_and_have_their_figures(tables, tmp_path):
    chapters = [cohorts.CHAPTER, markers.CHAPTER]
    replace_figures(chapters, Drawing(tables, tmp_path / "drafts"), tmp_path)
    page = render_page(CONFIG, tables, tmp_path / PICTURES)
    assert ("<i>A" in page, "&lt;i&gt;A" in page, page.count("<img")) == (False, True, 3)


def test_a_saved_threshold_decides_for_the_command_and_the_estimator_alike(tmp_path):
    X, new, path = counts(1.0 * ILL), counts(1.0 * ILL, seed=1), tmp_path / "model.npz"
    fitted = SphereSVC("vmf", "sqrt", costs=[1], width_steps=[0]).fit(X, Y)
    SavedModel(fitted, np.arange(24).astype(str), "").with_threshold("ill", 0.8).save(path)
    expected = np.where(fitted.predict_proba(new)[:, 0] > 0.8, "ill", "well")
    assert (expected != fitted.predict(new)).any()
    table = load_model(path).predict(pd.DataFrame(new).rename(columns=str), allow_mismatch=True)
    assert list(table.predicted) == list(expected)
    assert list(SphereSVC.load(path).predict(pd.DataFrame(new).rename(columns=str))) == list(
        expected
    )


@pytest.mark.parametrize("name", ["plate", "kennung"])
def test_a_batch_effect_is_advised_as_no_model_and_names_no_taxon(tmp_path, name):
    batch = (ILL ^ (np.arange(160) % 22 < 2)).astype(int)
    X, facts = counts(np.zeros(160), batch), {name: np.array(["x", "y"])[batch]}
    found = run_steps(tmp_path, X, Y, auto_kernel="vmf", facts=facts, folds=3)
    assert found["headline"].score_low[0] > 0.6
    assert f"No model. The score may come from {name!r} alone" in summary_of(found)
    assert found["influence"].empty
    assert markers.found_markers(found).empty


def verdict_of(name, cells, margin, roles=()):
    rows = pd.DataFrame({"label": Y, "predicted": Y, "margin": -margin, "group": None})
    facts = Facts(pd.DataFrame({name: np.asarray(cells).astype(str)}), dict(roles))
    return verdicts.confounders(facts, rows.assign(fold=np.arange(160) % 5), "accuracy").verdict[0]


def test_each_kind_of_fact_gets_its_verdict():
    rng = np.random.default_rng(0)
    noise, level = rng.normal(size=(2, 160))
    marker, sound = level + 2.5 * ILL, noise + 2 * ILL
    stage = np.where(ILL, rng.integers(1, 4, 160), 0)
    assert verdict_of("age", marker, marker + 0.2 * noise) == verdicts.EXPLAINS
    assert verdict_of("age", level + ILL, sound) == verdicts.HOLDS
    assert verdict_of("age", level, sound) == verdicts.UNRELATED
    assert verdict_of("nugent_score", marker, marker) == verdicts.FOLLOWS
    assert verdict_of("x", marker, marker, {"consequence x": "x"}) == verdicts.FOLLOWS
    assert verdict_of("x", np.where(ILL, stage.astype(str), ""), sound) == verdicts.FOLLOWS
    assert verdict_of("x", stage, sound) == verdicts.UNCLEAR
    assert verdict_of("x", level + 20 * ILL, sound) == verdicts.UNCLEAR
    assert verdict_of("sequencing run", stage, sound) == verdicts.EXPLAINS
    assert verdict_of("x", [f"note {k}" for k in range(160)], sound) == verdicts.UNCHECKED


@pytest.mark.parametrize("name", ["study_condition", "study_group", "lesion_site", "lab_diagnosis"])
def test_a_finer_label_with_a_batch_s_word_in_its_name_vetoes_no_model(name):
    sound = np.random.default_rng(0).normal(size=160) + 2 * ILL
    assert verdict_of(name, Y, sound) in (verdicts.FOLLOWS, verdicts.UNCLEAR)


@pytest.mark.parametrize("name", ["storage_condition", "library_type", "seq_type", "batchid"])
def test_a_batch_with_a_label_s_word_in_its_name_or_without_spaces_is_a_batch(name):
    assert verdict_of(name, Y, 1.0 * ILL) == verdicts.EXPLAINS


@pytest.mark.parametrize(
    "form", ["%Y-%m-%d", "%Y-%m-%dT%H:%M", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d-%b-%Y"]
)
def test_dates_are_checked_however_they_are_written(form):
    rng, late = np.random.default_rng(0), ILL ^ (np.arange(160) % 22 < 2)
    days = pd.Timestamp("2019-01-01") + pd.to_timedelta(300 * late + rng.integers(0, 300, 160), "D")
    cells = ["not collected", "", *days.strftime(form)[2:]]
    assert verdict_of("collected", cells, 3 * late + rng.normal(size=160)) == verdicts.EXPLAINS


def test_numbers_that_name_batches_are_not_binned_whatever_the_column_s_name():
    rng, side = np.random.default_rng(0), ILL ^ (np.arange(160) % 22 < 2)
    pool = 2 * rng.integers(0, 12, 160) + side
    assert verdict_of("pool", pool, 3 * side + rng.normal(size=160)) == verdicts.EXPLAINS


def test_a_tiny_cohort_and_a_class_of_one_cohort_get_cautions_and_pooled_folds_a_threshold(
    tmp_path,
):
    rows = np.arange(160)
    site, kind = np.where(rows < 156, rows // 52, 3), rows % np.where(rows < 52, 3, 2)
    X, y = counts(3.0 * (kind == 0), 0 * site), np.array(["ill", "well", "polyp"])[kind]
    asked = {"facts": {"cohort": NAMES[site]}, "positive": "ill", "specificity": 0.2}
    found = run_steps(tmp_path, X, y, None, "vmf", folds=3, **asked)
    assert "as few rows as =D (4)" in summary_of(found)
    assert "Only one cohort has 'polyp'" in summary_of(found)
    # The classes lie apart, so only the threshold can call most of the well ill.
    assert found["cohorts"].pooled.mean() < 0.75


def test_a_threshold_that_misses_its_specificity_in_a_cohort_gets_a_caution(tables):
    rows = tables["decision"].assign(specificity=0.9, specificity_high=0.95)
    assert "does not carry over" not in summary_of(tables | {"decision": rows})
    rows.loc[rows.cohort == "007", ["specificity", "specificity_high"]] = 0.3, 0.5
    assert "its specificity is only 30.0% in 007" in summary_of(tables | {"decision": rows})


def test_a_lead_over_two_cohorts_is_at_most_a_hundred_points(tables):
    ours = tables["model_predictions"].query("fold < 2")
    theirs = ours.assign(margin=ours.margin * ours.fold)
    found = BY_COHORT.difference(Pair(ours, theirs, ours, "roc_auc"), 0.05).interval
    assert (found.low, found.high) == (-1, 1)


def test_the_cohorts_column_as_the_group_too_is_refused_with_the_cure():
    facts = Facts(pd.DataFrame({"lab": NAMES[SITE]}), {"cohort": "lab", "group": "lab"})
    with pytest.raises(InputError, match="Leave out --group"):
        plan_for(Classes(Y), facts, 5, 1, 0)


def test_no_split_trains_on_its_cohort_or_on_a_group_that_is_in_it():
    people = np.arange(160) // 2
    people[0] = people[-1]
    plan = plan_for(Classes(Y), Facts.of(range(160), group=people, cohort=SITE), 5, 3, 0)
    assert [len(split.test) for split in plan.splits] == [40] * 4
    for split in plan.splits:
        assert not set(SITE[split.train]) & set(SITE[split.test])
        assert not set(people[split.train]) & set(people[split.test])
        assert pd.Series(split.inner[0]).groupby(people[split.train]).nunique().max() == 1
    assert (
        pd.Series(plan.splits[0].inner[0]).groupby(SITE[plan.splits[0].train]).nunique().max() == 1
    )


@pytest.mark.parametrize("cohort", [SITE // 2, np.where((SITE == 3) & ~ILL, 4, SITE % 3)])
def test_compare_takes_two_cohorts_or_one_of_a_single_class(cohort):
    X = np.log1p(counts(1.4 * ILL)) / 4
    found = compare(X, Y, {"ours": LogisticRegression(), "vmf": "sqrt vmf"}, cohorts=cohort)
    scores = found.cohorts.query("method == 'ours'").set_index("cohort").score.dropna()
    assert len(scores) == len(set(cohort) - {4})
    for name, score in scores.items():
        own = cohort == int(name)
        margin = LogisticRegression().fit(X[~own], Y[~own]).decision_function(X[own])
        assert score == pytest.approx(roc_auc_score(Y[own], margin))
    assert found.scores.p_signal[0] < 1e-4


def test_a_number_that_replicates_at_another_level_is_a_signal_with_a_caution():
    signal = np.random.default_rng(5).normal(size=160)
    X, y = np.log1p(counts(signal, 0 * SITE)), signal + 3.0 * SITE
    with pytest.warns(UserWarning, match="its level is off"):
        found = compare(X, y, {"ridge": Ridge(100), "auto": "auto vmf"}, cohorts=SITE // 2)
    fitted = Ridge(100).fit(X[80:], y[80:])
    assert found.cohorts.score[0] == pytest.approx(r2_score(y[:80], fitted.predict(X[:80])))


def test_cohorts_that_are_the_classes_are_refused():
    with pytest.raises(InputError, match="cannot be told from the cohort"):
        compare(counts(ILL), Y, ["logistic"], cohorts=ILL)


def test_the_reader_gives_the_roles_and_keeps_the_asked_classes():
    table = pd.DataFrame(counts(ILL)[:6, :3], columns=list("abc"))
    table = table.assign(dx=list("xyzxyz"), Lab=[1, 1, 1, 2, 2, 2], dose=[1, None, 3, 4, 5, 6])
    data = read_dataset(table, "dx", cohort="lab", covariate="Dose", **{"class": ["x", "y"]})
    assert (list(data.columns), list(data.y)) == (list("abc"), list("xyxy"))
    assert list(data.facts.cohorts) == list("1122")
    assert list(data.facts.table[data.facts.all_in_role("covariate")[0]]) == ["1", "", "4", "5"]
    with pytest.raises(InputError, match="'w'"):
        read_dataset(table, "dx", **{"class": ["x", "w"]})


@pytest.mark.parametrize(
    ("form", "is_date"),
    [("{}/1/2020 10:30:15.123", True), ("2020-01-{:02} 10:30 CET", True), ("kit_19{:02}", False)],
)
def test_a_fact_is_a_date_if_it_starts_with_a_day(form, is_date):
    order = verdicts.as_numbers(pd.Series([form.format(day) for day in range(1, 20)]))
    assert order.tolist() == list(range(1, 20)) if is_date else order is None
