import sys
import tarfile
from pathlib import Path

import pytest

from spherekernels.pipeline.written import is_ours, put_in_place, start_record
from studies import ROOT, Study


def write(folder, text):
    (folder / "draft").write_text(text)
    put_in_place(folder / "draft", folder, "latex/svm.tex")
    return {path.name: path.read_text() for path in (folder / "latex").iterdir()}


def test_our_file_is_replaced_and_each_edit_of_it_is_kept_and_named(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(sys, "__stderr__", sys.stderr)
    write(tmp_path, "first")
    assert write(tmp_path, "second") == {"svm.tex": "second"}
    for edit in ("one", "two"):
        (tmp_path / "latex/svm.tex").write_text(edit)
        found = write(tmp_path, "third")
    assert found == {"svm.tex": "third", "svm-yours.tex": "one", "svm-yours-2.tex": "two"}
    assert "kept as svm-yours-2.tex" in capsys.readouterr().err


@pytest.mark.parametrize("release", ["format_1", "format_2"])
def test_a_study_with_no_record_knows_its_untouched_files(tmp_path, monkeypatch, release):
    with tarfile.open(ROOT / f"tests/released/{release}/study.tar.xz") as archive:
        archive.extractall(tmp_path)
    monkeypatch.chdir(tmp_path / "study")
    users = {"figures/accuracy.pdf", "figures/curves-final.png", "tables/svm.csv"}
    for name in users:
        Path(name).write_text("the user's")
    start_record(Path(), [])
    results = [*Path().glob("[flt]*/*"), Path("report.html"), Path("model.npz")]
    assert {str(path) for path in results if not is_ours(Path(), path)} == users


def test_a_study_among_the_user_s_files_loses_none_of_them(tmp_path):
    study = Study(tmp_path)
    del study.config["datasets"]["digits"]
    study.config |= {"results_here": True, "quick": True, "figures": {"formats": ["png"]}}
    own = ["report.html", "logs/report.log", "work/signed/notes.csv", "figures/curves-final.png"]
    for name in own:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text("the user's")
    assert "kept as report-yours.html" in study.make()

    (tmp_path / "summary.txt").write_text("the user's")
    (figure := tmp_path / "figures/headline.png").unlink()
    assert "kept as summary-yours.txt" in study.make()
    assert figure.exists()
    kept = [*tmp_path.rglob("*-yours*"), tmp_path / own[-1]]
    assert [path.read_text() for path in kept] == ["the user's"] * 5

    data = study.data_file.replace(tmp_path / "tables/samples.csv").read_bytes()
    study.config["datasets"]["signed"]["path"] = "tables/samples.csv"
    assert "tables/samples.csv, which is its data" in study.make(fails=True)
    assert (tmp_path / "tables/samples.csv").read_bytes() == data
