import json
import os
import re
import signal
from contextlib import contextmanager
from copy import deepcopy

import pytest

from spherekernels.steps.tables import read_study
from studies import AWKWARD_LABELS, Study, signed_table, wait_until


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    study = Study(tmp_path_factory.mktemp("study"), own_source=True)
    study.output = study.make()
    return study


@pytest.fixture(scope="module")
def tables(study):
    return read_study((study.results / "tables").iterdir())


@contextmanager
def edited(path, text):
    before = path.read_bytes()
    path.write_text(text)
    yield
    path.write_bytes(before)


def computing(jobs):
    return {job for job in jobs if job.startswith(("digits/", "signed/"))}


def test_every_kernel_is_scored_on_every_map_that_fits(tables):
    svm = tables["svm"]
    assert svm.groupby(["dataset", "map"]).kernel.count().to_dict() == {
        ("digits", "sqrt"): 4,
        ("signed", "l2"): 4,
        ("digits", "none"): 2,
        ("digits", "standardized"): 2,
        ("signed", "none"): 4,
    }
    assert (svm.accuracy > 2 * svm.majority_accuracy).all()


def test_baselines_run_only_where_asked_and_meet_the_leading_kernel_on_its_folds(tables):
    rows = tables["contrasts"].query("effect == 'baseline'")
    assert rows[["dataset", "kernel", "rival_kernel"]].to_numpy().tolist() == [
        ["signed", "heat", "forest"],
        ["signed", "heat", "logistic"],
    ]
    assert (tables["svm_predictions"].groupby(["dataset", "id"]).fold.nunique() == 1).all()


def test_each_data_set_has_one_headline_with_or_without_auto(tables):
    rows = tables["headline"]
    assert rows[["dataset", "method"]].to_numpy().tolist() == [
        ["digits", "model"],
        *(["signed", name] for name in ("model", "forest", "logistic")),
    ]
    assert (rows.score_low > rows.chance).all()
    assert set(tables["model_folds"].query("dataset == 'signed'")["map"]) == {"l2"}


def test_no_definite_kernel_is_called_indefinite(tables):
    checks = tables["definiteness"]
    assert set(checks.kernel[checks.verdict == "indefinite"]) == {"geodesic"}


def test_each_kernel_is_projected_and_heat_has_its_gap_to_vmf(tables):
    assert set(tables["kernel_pca"].groupby(["dataset", "kernel"]).size()) == {60}
    contrasts = tables["contrasts"]
    assert list(contrasts.heat_vmf_gap > 0) == list(contrasts.rival_kernel == "vmf")


def test_the_theory_target_touches_no_data(study):
    assert study.planned("theory") == {"claims", "figures-theory"}


def test_the_page_opens_with_the_answer_and_needs_no_other_file(study):
    page = (study.results / "report.html").read_text()
    assert re.search("<h2[^>]*>(.*?)</h2>", page)[1] == "What should I use?"
    assert all(link.startswith(("data:", "#")) for link in re.findall('(?:src|href)="(.*?)"', page))
    assert "signed was not run under the sqrt map" in page


def test_labels_stay_text(study, tables):
    predictions = tables["svm_predictions"]
    assert set(predictions.label[predictions.dataset == "signed"]) == set(AWKWARD_LABELS)
    assert ",=1+1" not in (study.results / "tables/svm_predictions.csv").read_text()
    assert "<b>bold" not in (study.results / "report.html").read_text()


def test_the_provenance_holds_this_config_and_not_the_default(study):
    record = json.loads((study.results / "provenance.json").read_text())
    assert list(record["config"]["datasets"]) == list(record["data_sha256"]) == ["digits", "signed"]


def test_the_terminal_gets_progress_and_the_answer_and_the_log_gets_snakemake_s_words(study):
    assert re.search(r"^\[0:\d\d\] \d+ of \d+ jobs done", study.output, flags=re.MULTILINE)
    assert "\x1b" not in study.output
    assert "jobid" not in study.output
    assert "jobid" in (study.results / "logs/snakemake.txt").read_text()
    summary = (study.results / "summary.txt").read_text()
    assert "What should I use? Use " in summary
    to_send = "To send: results/small/report-to-send.html, which holds no single row"
    assert study.output.endswith(f"{summary}\nReport: results/small/report.html\n{to_send}\n")


def test_a_second_run_does_nothing(study):
    assert "Nothing to be done" in study.snakemake()


def test_a_changed_setting_reruns_only_the_stage_that_uses_it(study, monkeypatch):
    monkeypatch.setattr(study, "config", deepcopy(study.config))
    study.config["svm"]["costs"] = [1, 10]
    jobs = study.planned()
    assert "report" in jobs
    assert {job.split("/")[1].split("-")[0] for job in computing(jobs)} == {
        "svm",
        "baseline",
        "headline",
    }


def test_other_figure_settings_and_an_edited_style_file_only_redraw(study, monkeypatch):
    (style := study.folder / "journal.mplstyle").write_text("font.family: serif\n")
    figures = {"style": style.name, "formats": ["SVG"], "dpi": 100}
    with monkeypatch.context() as patch:
        patch.setitem(study.config, "figures", figures)
        assert study.rerun() == ["report"]
        assert {path.suffix for path in (study.results / "figures").iterdir()} == {".svg"}
        assert "DejaVuSerif" in (study.results / "figures/accuracy.svg").read_text()
        assert "data:image/png" in (study.results / "report.html").read_text()
        style.write_text("font.size: 9\n")
        assert study.planned() == {"report"}
    assert study.rerun() == ["report"]


def test_a_changed_data_file_reruns_only_its_data_set(study):
    with edited(study.data_file, signed_table(seed=1).to_csv(index=False)):
        jobs = computing(study.planned())
    assert {"signed/dataset", "signed/svm-l2"} <= jobs
    assert all(job.startswith("signed/") for job in jobs)


def test_changed_figure_code_reruns_no_computation(study):
    path = study.folder / "src/spherekernels/report/style.py"
    with edited(path, path.read_text() + "# edited\n"):
        jobs = study.planned()
    assert jobs == {"report"}


def test_a_new_table_reruns_no_computation(study):
    path = study.folder / "src/spherekernels/steps/tables.py"
    text = path.read_text().replace("\nTABLES = (", '\nTABLES = (Table("sizes", "dataset rows"),')
    with edited(path, text):
        assert study.planned() == {"tables", "report"}


def test_changed_kernel_code_reruns_the_svms_but_not_the_maps(study):
    path = study.folder / "src/spherekernels/kernels/heat_contour.py"
    with edited(path, path.read_text() + "# edited\n"):
        jobs = study.planned()
    assert {"digits/svm-sqrt", "digits/gram"} <= jobs
    assert "digits/normalize-sqrt" not in jobs


def test_a_deleted_figure_is_drawn_again_without_any_computation(study):
    figure, listing = (
        study.results / "figures/accuracy.pdf",
        study.results / "lists/files-report.csv",
    )
    with edited(figure, ""):
        figure.unlink()
        assert study.planned() == {"report"}
        assert listing.exists()


def test_snakemake_s_own_report_has_the_captioned_figures(study):
    study.snakemake("--report", "bundle.html")
    bundle = (study.folder / "bundle.html").read_text()
    assert "confusion-signed.png" in bundle
    assert "Where held-out rows of each class went" in bundle


NEW_CHAPTER = """
from spherekernels.report.chapter import Chapter, plot
from spherekernels.report.style import panels

@plot("datasets")
def sizes(tables):
    "The rows of each data set."
    figure, (ax,) = panels(1, height=2)
    ax.barh(tables["datasets"].dataset, tables["datasets"].rows)
    return figure

CHAPTER = Chapter("sizes", "Sizes", "datasets", '{{ figure("sizes") }}', figures=[sizes])
"""


def test_a_new_chapter_is_one_module_and_one_line_and_reruns_only_the_report(study):
    contents = study.folder / "src/spherekernels/report/contents.py"
    (contents.parent / "chapters/sizes.py").write_text(NEW_CHAPTER)
    line = "from spherekernels.report.chapters import sizes; CHAPTERS.append(sizes.CHAPTER)\n"
    with edited(contents, contents.read_text() + line):
        jobs = study.rerun()
    assert jobs == ["report"]
    page = (study.results / "report.html").read_text()
    assert '<section id="sizes">\n<h2>Sizes</h2>' in page
    assert "<figcaption>The rows of each data set.\n" in page
    assert (study.results / "figures/sizes.pdf").exists()


def test_a_run_killed_and_resumed_on_one_core_gives_the_same_tables(study, tmp_path):
    other = Study(tmp_path)
    other.config["figures"] = {"formats": ["png"]}
    process = other.start_make(cores=1)
    wait_until(lambda: list(other.results.glob("logs/*/svm-*.partial")), process)
    os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
    finished = {path: path.stat().st_mtime_ns for path in other.results.glob("work/*/dataset.npz")}
    other.make(cores=1)
    assert other.tables() == study.tables()
    assert finished
    assert not list(other.results.rglob("*.partial"))
    assert all(path.stat().st_mtime_ns == stamp for path, stamp in finished.items())


def test_a_data_set_can_have_its_headline_alone(tmp_path):
    study = Study(tmp_path)
    del study.config["datasets"]["digits"]
    study.config["datasets"]["signed"] |= {"headline_only": True, "baselines": ["none", "total"]}
    study.config["figures"] = {"formats": ["png"]}
    study.make()
    tables = read_study((study.results / "tables").iterdir())
    assert tables["headline"].method.tolist() == ["model", "total"]
    assert tables["svm"].kernel.tolist() == ["total"]
    assert tables["embedding"].empty
    assert "What should I use?" in (study.results / "report.html").read_text()
