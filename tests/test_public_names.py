import doctest
import inspect
import os
import re
import subprocess
import sys

import pytest

import spherekernels
from studies import ROOT


@pytest.mark.parametrize("name", spherekernels.__all__)
def test_the_examples_in_a_public_docstring_give_what_they_show(name):
    public, runner = getattr(spherekernels, name), doctest.DocTestRunner()
    for example in doctest.DocTestFinder().find(public, name):
        assert runner.run(example).failed == 0
    assert runner.tries > 0


@pytest.mark.parametrize("name", spherekernels.__all__)
def test_a_public_docstring_has_each_parameter_the_result_and_a_reference(name):
    public = getattr(spherekernels, name)
    _, *parts = re.split(r"^(\w+)\n-+\n", inspect.getdoc(public), flags=re.MULTILINE)
    sections = dict(zip(parts[::2], parts[1::2], strict=True))
    headings = re.findall(r"^[*\w][\w*, ]*", sections.get("Parameters", ""), flags=re.MULTILINE)
    assert set(re.findall(r"\w+", " ".join(headings))) == set(inspect.signature(public).parameters)
    assert "References" in sections
    assert inspect.isclass(public) or "Returns" in sections


def test_a_type_checker_sees_every_public_name_and_no_other(tmp_path):
    lines = [f"reveal_type(sk.{name})" for name in spherekernels.__all__]
    code = "\n".join(["import spherekernels as sk", *lines, "sk.SphereSCV"])
    command = [sys.executable, "-m", "mypy", "--no-site-packages", "--ignore-missing-imports"]
    command += ["--follow-imports=silent", "-c", code]
    environment = os.environ | {"MYPYPATH": str(ROOT / "src"), "PYTHONPATH": ""}
    said = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert said.stdout.count('Revealed type is "def (') + said.stdout.count("Overload(") == len(
        lines
    )
    assert 'has no attribute "SphereSCV"' in said.stdout
    assert (ROOT / "src/spherekernels/py.typed").exists()
