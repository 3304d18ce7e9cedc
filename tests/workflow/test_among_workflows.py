"""The workflow as a module of somebody's own, and its conda environments."""

import json
import re
import subprocess
import sys

import pytest
import yaml

from spherekernels.pipeline.digests import file_digest
from studies import ROOT, finish, signed_table

SMALL = {
    "maps": ["l2"],
    "baselines": [],
    "kernels": ["vmf", "heat"],
    "svm": {"folds": 3, "repeats": 1, "width_steps": [0], "costs": [1], "learning_curve": []},
    "embedding": {"iterations": 50, "seeds": 1, "perplexities": [10], "textbook": False},
}
# For a whole study, whose jobs would each spend seconds on their imports.
WITH_WORKERS = """
from spherekernels.pipeline.workers import workers

with workers():
    from snakemake.cli import main

    main()
"""


def write_example(folder, *replacements):
    """The manual's Snakefile, with a small study's settings."""
    page = (ROOT / "docs/reference/snakemake.md").read_text()
    text = re.search(r"```snakemake\n(.*?)```", page, flags=re.DOTALL)[1]
    for old, new in [
        ("/path/to/clone", str(ROOT)),
        ('"study": "gut",', f'"study": "gut", **{SMALL},'),
        *replacements,
    ]:
        assert old in text
        text = text.replace(old, new)
    (folder / "Snakefile").write_text(text)
    (folder / "batches").mkdir()
    table = signed_table().rename(columns={"class": "diagnosis"})
    table[:30].to_csv(folder / "batches/1.csv", index=False)
    table[30:].to_csv(folder / "batches/2.csv", index=False)


def snakemake(folder, *options, fails=False, program=("-m", "snakemake")):
    command = [sys.executable, *program, "--cores", "2", *options]
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    return finish(subprocess.Popen(command, cwd=folder, **streams), fails)


def test_as_a_module_it_studies_the_file_that_an_upstream_rule_makes(tmp_path):
    write_example(tmp_path)
    snakemake(tmp_path, program=("-c", WITH_WORKERS))
    results = tmp_path / "results/gut"
    assert "What should I use?" in (results / "report.html").read_text()
    checksums = json.loads((results / "provenance.json").read_text())["data_sha256"]
    assert checksums == {"stool": file_digest(tmp_path / "data/counts.csv")}
    assert (results / "model.npz").exists()
    assert "Nothing to be done" in snakemake(tmp_path, "--dry-run")
    (results / "figures/headline.pdf").unlink()
    assert "rule sk_report:" in snakemake(tmp_path, "--dry-run")
    (tmp_path / "batches/2.csv").write_text("a,b,c,d,e,diagnosis\n0,0,0,0,0,x\n")
    last_line = snakemake(tmp_path, fails=True).strip().splitlines()[-1]
    assert re.match("spherekernels: error: data set stool: .*counts.csv.*all zero", last_line)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("    config:", '    prefix: "there"\n    config:', "takes no `prefix`"),
        ('"path": "data/counts.csv"', '"path": "gone.csv"', "stool: there is no file 'gone.csv'"),
    ],
)
def test_a_module_s_mistakes_are_named(tmp_path, old, new, message):
    write_example(tmp_path, (old, new))
    assert message in snakemake(tmp_path, "--dry-run", fails=True)


def test_both_conda_environments_hold_the_locked_versions():
    def pip_part(path):
        return yaml.safe_load((ROOT / path).read_text())["dependencies"][-1]["pip"]

    locked = {line.split()[0] for line in (ROOT / "requirements.lock").read_text().splitlines()}
    of_rules = set(pip_part("workflow/envs/spherekernels.yaml"))
    assert of_rules <= locked
    assert {"numpy", "numba", "snakemake", "rich"} <= {pin.split("==")[0] for pin in of_rules}
    assert "--requirement requirements.lock" in pip_part("environment.yml")
