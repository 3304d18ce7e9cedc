"""The manual's examples, run as they are printed, from a built wheel and outside the checkout."""

import os
import re
import site
import subprocess
import sys
import venv

import pandas as pd
import pytest

from studies import ROOT, share_compiled_loops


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
    share_compiled_loops(packages / "spherekernels")
    (packages / "locked.pth").write_text("\n".join(site.getsitepackages()))
    environment = os.environ | {"PATH": f"{folder / 'env/bin'}{os.pathsep}{os.environ['PATH']}"}
    environment.pop("PYTHONPATH", None)
    environment["PYTHONDONTWRITEBYTECODE"] = "1"  # the cache is shared with the checkout
    where = ["python", "-c", "import spherekernels; print(spherekernels.__file__)"]
    assert subprocess.check_output(where, env=environment, text=True).startswith(str(packages))
    return environment


def run_examples(page, languages, folder, environment):
    blocks = re.findall(r"```(\w+)\n(.*?)```", (ROOT / page).read_text(), flags=re.DOTALL)
    chosen = [(language, code) for language, code in blocks if language in languages]
    assert chosen
    for language, code in chosen:
        command = ["sh", "-ec", code] if language == "sh" else ["python", "-c", code]
        result = subprocess.run(
            command, cwd=folder, env=environment, capture_output=True, text=True
        )
        assert result.returncode == 0, result.stderr


def test_the_tutorial_gives_a_report_and_predictions(installed, tmp_path):
    run_examples("docs/guide/start.md", ("sh", "python"), tmp_path, installed)
    assert "Findings" in (tmp_path / "study/report.html").read_text()
    assert len((tmp_path / "predictions.csv").read_text().splitlines()) == 21


def test_the_cohorts_example_finds_its_markers_and_saves_its_threshold(installed, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    run_examples("docs/reference/cohorts.md", ("sh",), tmp_path, installed)
    assert "The held-out cohorts show a signal" in (tmp_path / "cancer/summary.txt").read_text()
    found = pd.read_csv(tmp_path / "cancer/tables/markers.csv").column[:6]
    assert set(found) == {"taxon_13", "taxon_19", "taxon_25"}
    calls, limit = (pd.read_csv(tmp_path / n) for n in ("calls.csv", "cancer/tables/decision.csv"))
    assert (calls.predicted == "cancer").equals(calls.probability_cancer > limit.threshold[0])


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        *(
            f"docs/reference/{name}.md"
            for name in ("api", "model", "regression", "clusters", "svm", "kernels", "embedding")
        ),
    ],
)
def test_the_python_examples_run(installed, tmp_path, page):
    run_examples(page, ("python",), tmp_path, installed)


def test_every_link_leads_to_a_file_and_a_heading():
    for page in [ROOT / "README.md", *ROOT.glob("docs/**/*.md"), *ROOT.glob("config/*.md")]:
        for target, heading in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
            path = page.parent / target if target else page
            assert path.exists(), (page.name, target)
            if heading:
                titles = re.findall("^#+ (.*)", path.read_text().lower(), flags=re.MULTILINE)
                anchors = [re.sub(r"[^\w -]", "", title).replace(" ", "-") for title in titles]
                assert heading in anchors, (page.name, target, heading)
