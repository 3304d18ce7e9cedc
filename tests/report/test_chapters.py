import re
import subprocess
import sys
from dataclasses import replace

import pandas as pd
import pytest
from matplotlib.text import Text

from spherekernels.kernels.registry import KERNELS
from spherekernels.pipeline.written import put_in_place
from spherekernels.report.chapters import classification, definiteness, embedding, protocol
from spherekernels.report.contents import CHAPTERS, findings
from spherekernels.report.page import render_page
from spherekernels.steps.figures import Drawing, replace_figures
from spherekernels.steps.tables import read_study
from spherekernels.study.config import Config
from spherekernels.study.tables import only_dataset
from studies import ROOT

PLOTS = {plot.name: plot for chapter in CHAPTERS for plot in chapter.figures}
CONFIG = Config.checked({"study": "s", "datasets": {"airports": {"loader": "airports"}}})


@pytest.fixture(scope="module")
def tables():
    published = read_study((ROOT / "results/published/tables").iterdir())
    return read_study([]) | only_dataset(published, "airports")


def with_copies(tables, column, old, **changes):
    """Add to every table a changed copy of its rows that have `old` in `column`."""
    return {
        name: pd.concat(
            [rows, rows[rows[column] == old].assign(**changes)[rows.columns]], ignore_index=True
        )
        if column in rows and (rows[column] == old).any()
        else rows
        for name, rows in tables.items()
    }


def words_in(name, tables):
    return " | ".join(text.get_text() for text in PLOTS[name].draw(tables).findobj(Text))


@pytest.fixture(scope="module")
def with_baselines(tables):
    added = dict(tables)
    for kernel, map in [("forest", "none"), ("logistic", "standardized")]:
        for name in ("svm", "confusion", "learning_curves"):
            rows = tables[name].query("map == 'none' and kernel == 'linear'")
            added[name] = pd.concat(
                [added[name], rows.assign(kernel=kernel, map=map)], ignore_index=True
            )
        row = tables["contrasts"].query("effect == 'kernel'").head(1)
        row = row.assign(effect="baseline", rival_map=map, rival_kernel=kernel, verdict="worse")
        added["contrasts"] = pd.concat([added["contrasts"], row], ignore_index=True)
    return added


@pytest.mark.parametrize("name", ["accuracy", "effects", "contrasts", "learning", "confusion"])
def test_the_baselines_are_drawn_under_their_own_names(with_baselines, name):
    words = words_in(name, with_baselines)
    assert "random forest" in words
    assert "logistic regression" in words
    assert not re.search("unmapped random|standardised logistic", words)


def test_the_page_lists_the_baselines_without_a_map(with_baselines, tmp_path):
    page = re.sub("<td[^>]*>", "<td>", render_page(CONFIG, with_baselines, tmp_path))
    assert "<tr><td></td><td>logistic regression</td>" in page
    assert "<td>l2 heat − random forest</td>" in page


def test_a_new_kernel_shows_up_by_itself(tables, monkeypatch, tmp_path):
    monkeypatch.setitem(KERNELS, "novel", replace(KERNELS["heat"], name="novel"))
    more = with_copies(tables, "kernel", "heat", kernel="novel", theory="not definite")
    for name in ("accuracy", "effects", "contrasts", "grid", "learning", "eigenvalues"):
        assert "novel" in words_in(name, more), name
    assert any("novel kernel beat other measures" in found.question for found in findings(more))
    page = " ".join(render_page(CONFIG, more, tmp_path).split())
    assert "<td>l2</td><td>novel</td>" in re.sub("<td[^>]*>", "<td>", page)
    assert "no such guarantee for geodesic, parametrix and novel." in page


def test_a_third_embedding_method_shows_up_by_itself(tables, tmp_path):
    more = with_copies(tables, "method", "tsne", method="umap")
    for name in ("embeddings", "spread", "descent"):
        assert "umap" in words_in(name, more), name
    assert "SNE, t-SNE and umap" in render_page(CONFIG, more, tmp_path)


def test_a_figure_that_does_not_apply_is_no_file_and_a_stale_one_goes(tables, tmp_path):
    figures = tmp_path / "figures"
    for name in ("protocols.png", "whole-airports.pdf", "spread-dropped.png"):
        (tmp_path / name).write_text("from before")
        put_in_place(tmp_path / name, tmp_path, f"figures/{name}")
    (figures / "spread-final.png").write_text("the user's")
    kept = read_study([]) | {name: tables[name] for name in ("embedding", "coordinates")}
    written = replace_figures(
        [protocol.CHAPTER, embedding.CHAPTER], Drawing(kept, tmp_path / "drafts"), tmp_path
    )
    names = ("embeddings", "sphere", "spread")
    drawn = {f"{name}-airports.{end}" for name in names for end in ("png", "pdf")}
    assert {path.name for path in figures.iterdir()} == drawn | {"spread-final.png"}
    files = {path.relative_to(tmp_path).as_posix() for path in tmp_path.glob("[!.]*/**/*.p*")}
    assert {row.file for row in written} == files - {"figures/spread-final.png"}


def test_a_figure_that_fails_leaves_the_earlier_files_as_they_were(tables, tmp_path):
    earlier = tmp_path / "figures/eigenvalues.png"
    earlier.parent.mkdir()
    earlier.write_text("from before")
    broken = tables | {"kernel_pca": tables["kernel_pca"].drop(columns="label")}
    with pytest.raises(AttributeError):
        replace_figures([definiteness.CHAPTER], Drawing(broken, tmp_path / "drafts"), tmp_path)
    assert list(earlier.parent.iterdir()) == [earlier]
    assert earlier.read_text() == "from before"


def test_a_kernel_that_is_indefinite_only_at_a_selected_width_is_not_called_sound(tables):
    def answer(tables):
        return next(found.answer for found in findings(tables) if "sound" in found.question)

    passed = tables | {"definiteness": tables["definiteness"].query("verdict != 'indefinite'")}
    assert answer(passed).startswith("Not all: geodesic and parametrix can")
    assert answer(passed | {"svm": tables["svm"].assign(indefinite_folds=0)}).startswith("Yes")


def test_a_chapter_without_rows_is_not_on_the_page(tables, tmp_path):
    heading = f">{classification.CHAPTER.title}</h2>"
    assert heading in render_page(CONFIG, tables, tmp_path)
    assert heading not in render_page(CONFIG, tables | {"svm": tables["svm"][:0]}, tmp_path)


def test_every_figure_has_a_name_of_its_own_and_a_caption():
    assert len(PLOTS) == sum(len(chapter.figures) for chapter in CHAPTERS)
    assert all(plot.caption for plot in PLOTS.values())


def test_parsing_the_workflow_imports_no_matplotlib(tmp_path):
    command = [sys.executable, "-X", "importtime", "-m", "snakemake", "--list-rules"]
    command += ["-s", ROOT / "Snakefile", "--configfile", ROOT / "config/config.yaml"]
    imports = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=True)
    assert "spherekernels.pipeline.logs" in imports.stderr
    assert "matplotlib" not in imports.stderr
