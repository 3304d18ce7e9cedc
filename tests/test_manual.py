"""The manual's snippets, run as they are printed, from a built wheel and outside the checkout.

Every `sh` and `python` block under docs/ runs. One that cannot, such as an install, is `text`.
"""

import os
import re
import site
import subprocess
import sys
import venv

import anndata
import numpy as np
import pandas as pd
import pytest

from spherekernels import SphereSVC
from studies import ROOT, share_compiled_loops

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]
OTHER_PAGES = ["CHANGELOG.md", "config/README.md", "examples/README.md", "results/README.md"]
SHIPPED = {"src/spherekernels": "spherekernels", "workflow": "spherekernels/_pipeline/workflow"}


def files_under(folder):
    files = (path for path in folder.rglob("*.*") if "__pycache__" not in path.parts)
    return {path.relative_to(folder) for path in files}


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A new environment with the wheel. It borrows the locked dependencies, and not the source."""
    folder = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    venv.create(folder / "env")
    (packages,) = folder.glob("env/lib/python*/site-packages")
    install = [sys.executable, "-m", "pip", "--python", folder / "env/bin/python", "install"]
    install += ["--no-deps", "--no-index", "--no-compile"]
    subprocess.run([*install, *folder.glob("*.whl")], check=True)
    for source, shipped in SHIPPED.items():
        assert files_under(ROOT / source) <= files_under(packages / shipped)
    share_compiled_loops(packages / "spherekernels")
    (packages / "locked.pth").write_text("\n".join(site.getsitepackages()))
    environment = os.environ | {"PATH": f"{folder / 'env/bin'}{os.pathsep}{os.environ['PATH']}"}
    environment.pop("PYTHONPATH", None)
    environment["PYTHONDONTWRITEBYTECODE"] = "1"  # the cache is shared with the checkout
    where = ["python", "-c", "import spherekernels; print(spherekernels.__file__)"]
    assert subprocess.check_output(where, env=environment, text=True).startswith(str(packages))
    return environment


def snippets(page):
    """Return a page's blocks as commands, but for the README's shell block, which installs."""
    programs = {"python": ["python", "-c"]}
    if page.name != "README.md":
        programs["sh"] = ["sh", "-ec"]
    blocks = re.findall(r"```(\w+)\n(.*?)```", page.read_text(), flags=re.DOTALL)
    return [[*programs[language], code] for language, code in blocks if language in programs]


def write_one_file_of_each_kind(folder):
    rng, ids, classes = np.random.default_rng(0), [f"s{k}" for k in range(12)], ["a", "b"] * 6
    taxa = pd.Index([f"k__Bacteria|s__{k}" for k in range(6)], name="#OTU ID")
    counts, vectors = pd.DataFrame(rng.poisson(20, (6, 12)), taxa, ids), rng.normal(size=(12, 4))
    counts.to_csv(folder / "otutable.txt", sep="\t")
    pd.DataFrame({"id": ids, "site": classes}).to_csv(folder / "mapping.txt", sep="\t", index=False)
    for name in ("train.txt", "test.txt"):
        (folder / name).write_text("a\tone red fish\nb\ttwo blue fish\nb\tone blue fish\n")
    prices = pd.DataFrame(np.exp(vectors), columns=[f"2024-01-0{k}" for k in range(1, 5)])
    prices.assign(sector=classes).to_csv(folder / "close.csv.gz", index=False)
    sentences = pd.DataFrame({"intent": classes, "embedding": vectors.tolist()})
    sentences.to_parquet(folder / "sentences.parquet")
    np.save(folder / "vectors.npy", vectors)
    (folder / "labels.txt").write_text("\n".join(classes))
    cells = anndata.AnnData(counts.T.to_numpy(float), pd.DataFrame({"cell_type": classes}, ids))
    cells.raw = cells
    cells.write_h5ad(folder / "cells.h5ad")
    (folder / "profiles").mkdir()
    for name, column in counts.items():
        shares = (100 * column / column.sum()).rename("relative_abundance")
        shares.to_csv(folder / f"profiles/{name}_profile.txt", sep="\t", index_label="#clade_name")


def write_a_model_and_new_rows(folder):
    rng, is_ill = np.random.default_rng(0), np.arange(50) % 2
    table = pd.DataFrame(rng.normal(size=(50, 4)) + is_ill[:, None], columns=list("abcd"))
    (folder / "study").mkdir()
    SphereSVC().fit(table[:40], is_ill[:40]).save(folder / "study/model.npz")
    table[40:].to_csv(folder / "new.csv", index=False)


def check_start(folder):
    assert "Findings" in (folder / "study/report.html").read_text()
    assert len(pd.read_csv(folder / "predictions.csv")) == 20


def check_disease(folder):
    assert "The held-out cohorts show a signal" in (folder / "cancer/summary.txt").read_text()
    found = pd.read_csv(folder / "cancer/tables/markers.csv").column[:6]
    assert set(found) == {"taxon_13", "taxon_19", "taxon_25"}
    calls, limit = (pd.read_csv(folder / n) for n in ("calls.csv", "cancer/tables/decision.csv"))
    assert (calls.predicted == "cancer").equals(calls.probability_cancer > limit.threshold[0])


def check_messages(folder):
    first, second, _, bicycle = pd.read_csv(folder / "routed.csv").predicted
    assert (first, second, bicycle) == ("results", "medicines", "unsure")


def check_cells(folder):
    assert "Rows of one 'donor' share a fold" in (folder / "types/summary.txt").read_text()
    cells = pd.read_csv(folder / "typed.csv")
    assert (cells.predicted == cells.label.replace("platelet", "unsure")).mean() >= 0.9


def check_places(folder):
    assert "km of a station" in (folder / "heights/summary.txt").read_text()
    sites = pd.read_csv(folder / "estimates.csv")
    assert sites.predicted.between(sites.low, sites.high).sum() == 20


def check_clusters(folder):
    found = pd.read_csv(folder / "kinds/tables/clusters.csv").cluster
    assert 8 <= found.nunique() <= 14  # there are ten digits, and some are written in two ways
    assert pd.read_csv(folder / "assigned.csv").predicted.isin(found).sum() == 20


# The guide makes its own data. These pages speak of files that the reader has.
INPUTS = {
    "docs/reference/data.md": write_one_file_of_each_kind,
    "docs/reference/predict.md": write_a_model_and_new_rows,
}
# What each page of the guide tells its reader that she will see.
CHECKS = {
    "start": check_start,
    "disease": check_disease,
    "messages": check_messages,
    "cells": check_cells,
    "places": check_places,
    "clusters": check_clusters,
}
# These are named, so that a page whose blocks go missing fails and does not just drop out.
WITH_SNIPPETS = {
    "README.md",
    *INPUTS,
    *(f"docs/guide/{name}.md" for name in CHECKS),
    *(
        f"docs/reference/{name}.md"
        for name in ("embedding", "kernels", "model", "regression", "svm")
    ),
} | {str(page.relative_to(ROOT)) for page in PAGES if snippets(page)}


@pytest.mark.parametrize("name", sorted(WITH_SNIPPETS))
def test_a_page_s_snippets_run_and_give_what_it_says(installed, tmp_path, name):
    page = ROOT / name
    assert snippets(page)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    if name in INPUTS:
        INPUTS[name](tmp_path)
    for command in snippets(page):
        ran = subprocess.run(command, cwd=tmp_path, env=installed, capture_output=True, text=True)
        assert ran.returncode == 0, f"{command[-1]}\n{ran.stderr}"
    if page.parent.name == "guide":
        CHECKS[page.stem](tmp_path)


def test_every_link_leads_to_a_file_and_a_heading():
    for page in [*PAGES, *(ROOT / name for name in OTHER_PAGES)]:
        for target, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            path = page.parent / target if target else page
            assert path.exists(), (page.name, target)
            if heading:
                titles = re.findall("^#+ (.*)", path.read_text().lower(), flags=re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]
                assert heading in anchors, (page.name, target, heading)
