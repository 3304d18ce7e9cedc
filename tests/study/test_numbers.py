"""A study of a number: the same folds, contrasts, headline, page and `predict`."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression
from sklearn.metrics import mean_absolute_error, r2_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict

from spherekernels import SphereRidge, compare
from spherekernels.base.errors import InputError
from spherekernels.cli import main
from spherekernels.report.chapters import classification, model, places
from spherekernels.report.contents import cautions, findings, renamed
from spherekernels.report.page import render_page
from spherekernels.steps import report
from spherekernels.steps.figures import Drawing, replace_figures
from spherekernels.steps.tables import DATA_TABLES
from spherekernels.study.config import Config
from spherekernels.study.tables import write_tables
from spherekernels.validation.rules import ONE_TEST_SET
from studies import run_steps

RNG = np.random.default_rng(0)
X = RNG.normal(size=(90, 3))
X /= np.linalg.norm(X, axis=1, keepdims=True)
Y = 3 * X[:, 0] ** 2 + X[:, 1] + 0.1 * RNG.normal(size=90)
STEPS = {"auto_kernel": "vmf", "ridge_steps": [0]}


def test_compare_scores_regressors_as_scikit_learn_does():
    methods = {"ours": "l2 vmf", "line": LinearRegression(), "ridge": "ridge", "mean": "mean"}
    result = compare(X, Y, methods, repeats=1)
    line = result.predictions.query("method == 'line'").sort_values("id")
    expected = cross_val_predict(LinearRegression(), X, Y, cv=PredefinedSplit(line.fold))
    np.testing.assert_allclose(line.estimate, expected)
    scores = result.scores.set_index("method")
    assert scores.score.line == pytest.approx(r2_score(Y, expected))
    assert scores.mae.line == pytest.approx(mean_absolute_error(Y, expected))
    assert scores.score.ridge == pytest.approx(scores.score.line, abs=0.05)
    assert list(result.contrasts.verdict) == ["better"] * 3


def test_a_method_for_the_other_kind_of_target_is_refused():
    with pytest.raises(InputError, match="logistic cannot predict"):
        compare(X, Y, ["logistic"])


@pytest.mark.parametrize("metric", ["r2", "rmse"])
def test_the_interval_holds_the_true_score(metric):
    rng, truth, covered = np.random.default_rng(0), {"r2": 0.8, "rmse": 1.0}[metric], 0
    for _ in range(200):
        signal = 2 * rng.normal(size=80)
        rows = pd.DataFrame({"observed": signal + rng.normal(size=80), "estimate": signal})
        found = ONE_TEST_SET.score(rows.assign(repeat=0, fold=0, group=None), metric)
        covered += found.low <= truth <= found.high
    assert 0.91 <= covered / 200 <= 0.985


def test_the_page_of_a_field_has_its_errors_its_coverage_and_the_globe(tmp_path):
    tables = run_steps(tmp_path, X, Y, columns=["x", "y", "z"], **STEPS)
    rows, cells = tables["model_predictions"], tables["model_field"]
    assert tables["headline"].score[0] == pytest.approx(r2_score(rows.observed, rows.estimate))
    east, north = np.radians(cells.longitude), np.radians(cells.latitude)
    truth = 3 * (np.cos(north) * np.cos(east)) ** 2 + np.cos(north) * np.sin(east)
    assert np.abs(cells.estimate - truth).mean() < 0.1
    written = replace_figures(
        [model.CHAPTER, places.CHAPTER, classification.CHAPTER],
        Drawing(tables, tmp_path / "drafts"),
        tmp_path,
    )
    assert {"figures/fit-d.png", "figures/field-d.png"} <= {row.file for row in written}
    config = Config.checked({"study": "s", "datasets": {"d": {"loader": "elevations"}}})
    page = " ".join(render_page(config, tables, tmp_path / "figures").split())
    assert f"{100 * rows.observed.between(rows.low, rows.high).mean():.1f}% of the held-out" in page
    assert not re.search(r"\bnan\b", re.sub('src="[^"]*"', "", page))
    assert cautions(tables) == []


def test_on_noise_the_report_says_that_nothing_was_learnt(tmp_path):
    tables = run_steps(tmp_path, X, np.random.default_rng(1).normal(size=90), **STEPS)
    assert cautions(tables)[0].endswith("Nothing was learnt.")
    assert findings(tables, opening=True)[0].answer.startswith("No model")
    assert tables["influence"].empty


def test_a_column_that_holds_the_target_is_named(tmp_path):
    tables = run_steps(tmp_path, np.column_stack([X, 1.8 * Y + 32]), Y, **STEPS)
    assert "'c3' gives the target away" in " ".join(cautions(tables))


def test_without_auto_each_fold_repeats_its_own_best_choice(tmp_path):
    tables = run_steps(
        tmp_path, X, Y, groups=(np.arange(90) // 3).astype(str), ridge_steps=[-2, 0, 2]
    )
    np.testing.assert_allclose(
        tables["model_predictions"].estimate, tables["svm_predictions"].estimate
    )


def test_predict_writes_intervals_and_scores_a_cohort(tmp_path, capsys):
    table = pd.DataFrame(X, columns=list("abc"))
    fitted = SphereRidge("vmf").fit(table[:60], Y[:60])
    fitted.save(tmp_path / "model.npz")
    table[60:].assign(pH=Y[60:]).to_csv(tmp_path / "new.csv", index=False)
    argv = ["predict", *(str(tmp_path / name) for name in ("model.npz", "new.csv"))]
    argv += ["--out", str(tmp_path / "p.csv")]
    assert main([*argv, "--target", "pH", "--level", "0.8"]) == 0
    written = pd.read_csv(tmp_path / "p.csv")
    np.testing.assert_allclose(written.predicted, fitted.predict(table[60:]))
    np.testing.assert_allclose(written[["low", "high"]], fitted.predict_interval(table[60:], 0.8))
    assert f"R² {100 * r2_score(Y[60:], written.predicted):.1f}%" in capsys.readouterr().out
    assert main([*argv, "--min-probability", "0.5"]) == 1


def test_a_target_that_follows_depth_alone_is_found(tmp_path):
    depth = np.geomspace(50, 5000, 90).astype(int)
    counts = np.random.default_rng(0).multinomial(depth, np.full(40, 1 / 40))
    tables = run_steps(tmp_path, counts, np.log(depth) + 0.3 * X[:, 0], **STEPS)
    assert "The target follows sequencing depth" in " ".join(cautions(tables))


def test_classes_and_a_number_share_one_report(tmp_path):
    parts = []
    for name, y in {"digits": np.where(Y > 1, "high", "low"), "elevations": Y}.items():
        (tmp_path / name).mkdir()
        parts.append(renamed(run_steps(tmp_path / name, X, y, **STEPS), {"d": name}))
    paths = [tmp_path / f"{table.name}.csv" for table in DATA_TABLES]
    write_tables(DATA_TABLES, paths, parts)
    datasets = {name: {"loader": name} for name in ("digits", "elevations")}
    (drafts := tmp_path / "drafts").mkdir()
    names = ("report.html", "to-send.html", "files.csv", "origin.json", "summary.txt")
    written = [drafts / name for name in names]
    config = Config.checked({"study": "s", "datasets": datasets})
    report.run(paths, [], *written, config, tmp_path, None)
    assert "Use the sphere model on digits and elevations." in written[0].read_text()
    assert "R$^2$" in (tmp_path / "latex/headline.tex").read_text()
