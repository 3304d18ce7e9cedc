import base64
import gzip
import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from spherekernels import SphereSVC, compare, read_dataset
from spherekernels.cli import main
from spherekernels.study.config_file import read_config_file
from studies import AWKWARD_LABELS, FORMAT_1, INTERFACE_1, signed_table


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cli") / 'it\'s {a} "dir" é $x'
    folder.mkdir()
    table = signed_table()
    table.insert(0, "id", ["=1+1", "</script><b>", "007", *(f"s{k}" for k in range(57))])
    table = table.assign(**{f"remark {k}": "none yet" for k in range(12)})
    table.to_csv(folder / "my data.csv", index=False)
    assert main(arguments(folder)) == 0
    return folder


def arguments(folder):
    return ["run", str(folder / "my data.csv"), "--folds", "3", "--out", str(folder / "out {1}")]


def refusal(capsys, argv):
    assert main([str(word) for word in argv]) == 1
    return capsys.readouterr().err.splitlines()[-1]


def test_a_run_leaves_its_files_and_keeps_text_as_text(folder):
    out = folder / "out {1}"
    assert {"config.yaml", "model.npz", "provenance.json"} <= {path.name for path in out.iterdir()}
    page = (out / "report.html").read_text()
    assert "</script><b>" not in page
    assert "<b>bold" not in page
    explored = gzip.decompress(base64.b64decode(re.search(r"H4sI[\w+/=]+", page)[0]))
    assert "</script><b>" in json.loads(explored)["columns"]["id"]


def test_a_run_leaves_every_file_and_column_of_release_1(folder):
    out = folder / "out {1}"
    assert all((out / name).is_file() for name in INTERFACE_1["files"])
    for name in (name for name in INTERFACE_1["files"] if name.startswith("tables/")):
        old = INTERFACE_1["columns"][(out / name).stem]
        assert list(pd.read_csv(out / name, nrows=0))[: len(old)] == old


def test_compare_gives_the_scores_of_the_pipeline(folder):
    data = read_dataset(folder / "my data.csv")
    ours = compare(data.X, data.y, ["l2 heat", "standardized rbf"], folds=3).scores
    columns = ["map", "kernel", "accuracy", "accuracy_low", "macro_f1", "concentration", "C"]
    study = ours[["map", "kernel"]].merge(pd.read_csv(folder / "out {1}/tables/svm.csv"))
    pd.testing.assert_frame_equal(ours[columns], study[columns], check_dtype=False)


def test_the_page_names_the_file_and_long_lists_are_whole_beside_it(folder):
    page = (folder / "out {1}/report.html").read_text()
    assert "Read my data.csv." in page
    assert "lists/notes-data.csv" in page
    assert "remark 11" not in page
    lists = pd.read_csv(folder / "out {1}/lists/notes-data.csv")
    assert set(lists.note) == {"Left out 12 columns of text"}
    assert list(lists.name) == [f"remark {k}" for k in range(12)]


def test_a_quick_run_gives_the_same_model_and_headline_and_one_rival(folder, tmp_path, capsys):
    assert main([*arguments(folder)[:-1], str(tmp_path), "--quick"]) == 0
    said = capsys.readouterr().out
    assert re.search("ogistic regression on [a-z ]+ gets", said)
    assert "forest" not in said
    jobs = {log.stem for log in (tmp_path / "logs").rglob("*.log")}
    jobs -= {"baseline-logistic", "baseline-ridge", "picture"}
    assert jobs == {"dataset", "folds", "checks", "headline", "model", "tables", "save", "report"}
    for name in ("model.csv", "model_predictions.csv", "influence.csv"):
        quick, whole = (out / "tables" / name for out in (tmp_path, folder / "out {1}"))
        assert quick.read_bytes() == whole.read_bytes()
    page = (tmp_path / "report.html").read_text()
    sections = ["answer", "explore", "model", "cohorts", "markers", "data"]
    assert re.findall('<section id="(\\w+)">', page) == sections
    assert "no labels" not in page
    assert not read_config_file(tmp_path / "config.yaml")["quick"]


@pytest.mark.parametrize("flags", [[], ["--quick"]])
def test_the_same_command_redoes_nothing_and_a_quick_one_takes_nothing_away(folder, flags):
    files = [folder / "out {1}" / name for name in ("model.npz", "report.html")]
    before = [path.stat().st_mtime_ns for path in files]
    assert main([*arguments(folder), *flags]) == 0
    assert [path.stat().st_mtime_ns for path in files] == before


def test_another_study_or_somebody_s_files_are_not_overwritten(folder, capsys):
    assert "other settings" in refusal(capsys, [*arguments(folder), "--seed", "1"])
    (folder / "figures").mkdir()
    assert "already holds figures" in refusal(capsys, [*arguments(folder)[:-1], folder])


def test_predict_matches_columns_by_name_and_marks_rows_that_it_cannot_map(folder):
    table = pd.read_csv(folder / "my data.csv", dtype={"id": str}, keep_default_na=False)
    model = folder / "out {1}/model.npz"
    expected = SphereSVC.load(model).predict(table[list("abcde")])
    table.loc[3, list("abcde")] = 0
    table.loc[4, "b"] = np.nan
    table.iloc[:, ::-1].to_csv(folder / "new.csv", index=False)
    assert (
        main(["predict", str(model), str(folder / "new.csv"), "--out", str(folder / "p.csv")]) == 0
    )
    written = pd.read_csv(folder / "p.csv", dtype=str, keep_default_na=False)
    assert list(written.id[:3]) == ["'=1+1", "</script><b>", "007"]
    assert list(np.flatnonzero(written.problem != "")) == [3, 4]
    assert list(written.predicted[5:].str.lstrip("'")) == list(expected[5:])
    assert set(expected) == set(AWKWARD_LABELS)


def test_our_own_tables_are_read_back_without_the_apostrophe(folder):
    data = read_dataset(folder / "out {1}/tables/coordinates.csv", "label", ignore=["id"])
    assert set(data.y) == set(AWKWARD_LABELS)


def test_a_mistake_gives_one_line_and_a_failure(folder, capsys):
    data = folder / "my data.csv"
    assert "'class'" in refusal(capsys, ["inspect", data, "--label", "clas"])
    assert "gone.csv" in refusal(capsys, ["inspect", folder / "gone.csv"])
    assert "--out" in refusal(capsys, ["run", data])
    assert "'sqrt'" in refusal(capsys, ["run", data, "--map", "sqr", "--out", folder / "x"])
    assert "20 folds" in refusal(capsys, ["run", data, "--folds", "20", "--out", folder / "x"])
    assert "damaged" in refusal(capsys, ["predict", data, data, "--out", folder / "x"])
    assert not (folder / "x").exists()


def test_help_shows_an_example_and_loads_no_heavy_library():
    code = "import sys, atexit; atexit.register(lambda: print(*sys.modules))\n"
    code += "from spherekernels.cli import main; main(['run', '--help'])"
    output = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout
    assert "example:" in output
    assert "numpy" not in output.splitlines()[-1].split()


def test_the_model_has_one_headline_and_the_baselines_beside_it(folder):
    model, rows = (pd.read_csv(folder / f"out {{1}}/tables/{n}.csv") for n in ("model", "headline"))
    assert list(rows.method) == ["model", "forest", "logistic"]
    columns = ["metric", "score", "score_low", "score_high"]
    pd.testing.assert_frame_equal(model[columns], rows[columns][:1])
    data = read_dataset(folder / "my data.csv")
    assert compare(data.X, data.y, ["auto"], folds=3).scores.score[0] == pytest.approx(
        model.score[0]
    )
    assert SphereSVC.load(folder / "out {1}/model.npz").map == "auto"
    assert "<h1>my data</h1>" in (folder / "out {1}/report.html").read_text()


def config_after(argv, monkeypatch):
    """Run the command up to the workflow, and return the config that it leaves."""
    for name in ("run_workflow", "print_summary"):
        monkeypatch.setattr(f"spherekernels.cli.run.{name}", lambda *arguments: None)
    assert main([str(word) for word in argv]) == 0
    return read_config_file(Path(argv[argv.index("--out") + 1], "config.yaml"))


def test_a_name_changes_the_title_and_nothing_else(folder, tmp_path, monkeypatch):
    argv = [*arguments(folder)[:-1], tmp_path]
    plain, named = (config_after([*argv, *more], monkeypatch) for more in ([], ["--name", "<é>"]))
    assert named == plain | {"title": "<é>"} == config_after(argv, monkeypatch)


def test_the_command_that_made_a_folder_of_release_1_resumes_it(tmp_path, monkeypatch):
    text = (FORMAT_1 / "config.yaml").read_text()
    text = re.sub(r"path: .*", f"path: {FORMAT_1 / 'counts.csv'}", text)
    (tmp_path / "config.yaml").write_text(text)
    config_after(["run", FORMAT_1 / "counts.csv", "--out", tmp_path], monkeypatch)
    assert (tmp_path / "config.yaml").read_text() == text
