"""A study folder that a release left, results included, opens and goes on.

study.tar.xz holds what that release made of counts.csv with `run --label class` and `predict`, but
for the logs.
"""

import re
import shutil
import tarfile
from pathlib import Path

import pandas as pd
import pytest

from spherekernels.cli import main
from spherekernels.report.contents import summary_of
from spherekernels.steps.tables import read_study


@pytest.fixture(params=[1, 2])
def lab(request, tmp_path, monkeypatch):
    with tarfile.open(Path(__file__).with_name(f"format_{request.param}") / "study.tar.xz") as file:
        file.extractall(tmp_path)
    config = tmp_path / "study/config.yaml"
    moved = re.sub(r"path: .*", f"path: {tmp_path / 'counts.csv'}", config.read_text())
    config.write_text(moved)
    monkeypatch.chdir(tmp_path)
    return request.param


def test_its_model_predicts_as_it_did(lab):
    assert main(["predict", "study/model.npz", "counts.csv", "--out", "now.csv"]) == 0
    then = pd.read_csv("predictions.csv")
    pd.testing.assert_frame_equal(pd.read_csv("now.csv")[then.columns], then, atol=1e-9)


def test_the_command_that_made_it_brings_it_up_to_date_with_its_own_settings(lab):
    config, before = Path("study/config.yaml").read_text(), pd.read_csv("study/tables/svm.csv")
    if lab == 1:  # a copy of the folder may lack Snakemake's hidden records
        shutil.rmtree("study/.snakemake")
    assert main(["run", "counts.csv", "--label", "class", "--out", "study"]) == 0
    assert Path("study/config.yaml").read_text() == config
    tables = read_study(Path("study/tables").iterdir())
    assert list(tables["svm"].kernel) == list(before.kernel)
    # The logistic baseline has become another method, on log shares.
    same, kept = before.kernel != "logistic", ["map", "kernel", "accuracy"]
    pd.testing.assert_frame_equal(tables["svm"].loc[same, kept], before.loc[same, kept])
    assert "Use the sphere model" in summary_of(tables)
    assert main(["predict", "study/model.npz", "counts.csv", "--out", "now.csv"]) == 0
    assert pd.read_csv("now.csv").familiarity.notna().all()
