import json

import pandas as pd
import pytest

from spherekernels.pipeline.config import resolve_config
from spherekernels.report.chapters import contrasts
from spherekernels.report.differences import differences
from spherekernels.report.latex import latex_table
from spherekernels.steps import dataset, definiteness, gram, normalize
from spherekernels.steps.tables import read_study
from spherekernels.study.config import Config
from spherekernels.study.config_file import read_config_file
from spherekernels.study.sources import Source
from studies import ROOT

PUBLISHED = ROOT / "results/published"
# The published run's 2,000 airports, from airportsdata 20260905 (MIT). Its later releases differ.
AIRPORTS = Source(
    path=str(ROOT / "tests/report/airports.csv.gz"), label="region", latitude="lat", longitude="lon"
)


@pytest.fixture(scope="module")
def published():
    return read_study((PUBLISHED / "tables").iterdir())


@pytest.fixture(scope="module")
def config():
    return resolve_config(read_config_file(ROOT / "config/paper.yaml"), "paper.yaml")


def test_the_published_run_is_of_today_s_config_and_is_small(config):
    stored = json.loads((PUBLISHED / "provenance.json").read_text())["config"]
    # A key that is newer than the run must be at its default.
    assert Config.checked(stored).as_written()["datasets"] == config.as_written()["datasets"]
    assert config.as_written()["svm"].items() >= stored["svm"].items()
    assert sum(path.stat().st_size for path in PUBLISHED.rglob("*")) < 4e6


def test_each_difference_is_named_and_rounding_is_none(published):
    fresh = {name: rows.copy() for name, rows in published.items()}
    fresh["svm"]["accuracy"] += 1e-4
    assert not list(differences(published, fresh))
    fresh["svm"].loc[0, "accuracy"] -= 0.02
    fresh["claims"] = fresh["claims"][1:]
    first, second = differences(published, fresh)
    assert first.startswith("svm.csv, webkb_400 sqrt cosine: accuracy is")
    assert second == "claims.csv, vmf_is_rbf: only in the published tables"


@pytest.mark.parametrize(
    ("table", "column"),
    [
        ("embedding", "separation"),
        ("embedding", "spearman_moderate"),
        ("embedding_contrasts", "difference"),
        ("protocols", "lead"),
        ("protocols", "flattery"),
        ("learning_curves", "balanced_accuracy"),
        ("svm", "indefinite_folds"),
        ("contrasts", "heat_vmf_gap"),
    ],
)
def test_verify_notices_a_change_in_each_kind_of_result(published, table, column):
    fresh = published | {table: published[table].assign(**{column: 0.0})}
    assert f": {column} is 0.0" in next(differences(published, fresh))


def test_the_least_eigenvalue_may_differ_by_its_matrix_s_rounding_and_no_more(published):
    checks = published["definiteness"]

    def flagged(change):
        fresh = checks.assign(min_eigenvalue=checks.min_eigenvalue + change)
        return len(list(differences(published, published | {"definiteness": fresh})))

    assert checks.tolerance.max() > 1e-6  # the linear kernel on raw counts
    assert flagged(-checks.tolerance / 2) == 0
    assert flagged(2 * checks.tolerance + 2e-8 + 2e-6 * checks.min_eigenvalue.abs()) == len(checks)


@pytest.mark.parametrize("changed", [False, True])
def test_fresh_gram_matrices_verify_unless_a_kernel_is_changed(
    published, tmp_path, monkeypatch, changed
):
    if changed:
        monkeypatch.setattr(
            "spherekernels.Heat.of_distance",
            lambda self, n: lambda H: 1 / (1 + self.concentration(n) * H),
        )
    data, view, name = tmp_path / "data.npz", tmp_path / "rows.npz", "airports"
    summary, notes, maps, checks, projections = (
        tmp_path / f"{table}.csv"
        for table in ("datasets", "notes", "maps", "definiteness", "kernel_pca")
    )
    dataset.run(data, summary, notes, name, AIRPORTS, None, 0)
    normalize.run(data, view, maps, name, "l2", True)
    gram.run(data, [view], tmp_path / "grams", name, {"l2": ["heat"]}, 600, 0)
    definiteness.run(tmp_path / "grams", checks, projections)
    stored = read_study([]) | {
        "definiteness": published["definiteness"].query("dataset == @name and kernel == 'heat'")
    }
    assert bool(list(differences(stored, read_study([checks])))) == changed


def test_latex_tables_escape_text_and_use_booktabs(published):
    rows = published["contrasts"].head(1).assign(dataset="a_b", verdict="50% & <$x^2$>")
    text = latex_table(contrasts.table, published | {"contrasts": pd.DataFrame(rows)})
    assert r"\emph{a\_b}" in text
    assert r"50\% \& $<$\$x\textasciicircum{}2\$$>$ \\" in text
    assert text.isascii()
    assert r"\toprule" in text
