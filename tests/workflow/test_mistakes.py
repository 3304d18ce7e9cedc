import re
import subprocess
import sys

import pytest

from studies import ROOT, Study, signed_table


@pytest.fixture
def study(tmp_path):
    study = Study(tmp_path)
    del study.config["datasets"]["digits"]
    return study


def message_of(output):
    assert "Traceback" not in output
    (message,) = re.findall("spherekernels: error: (.*)", output)
    return message


@pytest.mark.parametrize("run", [Study.make, Study.snakemake])
def test_a_config_error_stops_before_any_job(study, run):
    study.config["kernels"] = ["haet"]
    assert re.search("small.yaml.*haet.*'heat'", message_of(run(study, fails=True)))
    assert not study.results.exists()


def test_a_zero_row_is_named(study):
    table = signed_table()
    table.iloc[6, :5] = 0
    table.to_csv(study.data_file, index=False)
    assert re.search("é.csv.*Sample 7 .*all zero.*drop", message_of(study.snakemake(fails=True)))


def test_a_negative_value_stops_a_study_whose_only_map_is_sqrt(study):
    study.config |= {"maps": ["sqrt"], "kernels": ["heat"]}
    assert re.search("signed.*row '1', column 'b'.*l2", message_of(study.make(fails=True)))


def test_a_class_smaller_than_the_folds_is_named_once(study):
    table = signed_table()
    table.loc[0, "class"] = "rare"
    table.to_csv(study.data_file, index=False)
    assert re.search("'rare' has 1 row.*3 folds", message_of(study.make(fails=True)))


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("1 / 0", r"The job dataset failed with ZeroDivisionError.*/logs/signed/dataset\.log"),
        ("__import__('signal').raise_signal(9)", "The job dataset was killed.*memory"),
    ],
)
def test_a_job_that_breaks_or_is_killed_shows_its_cause(tmp_path, fault, cause):
    study = Study(tmp_path, own_source=True)
    del study.config["datasets"]["digits"]
    with (study.folder / "src/spherekernels/steps/dataset.py").open("a") as source:
        source.write(f"def _load(*arguments): {fault}\n")
    assert re.search(f"data set signed: {cause}", message_of(study.make(fails=True)))


def test_snakemake_s_linter_has_no_complaint():
    command = [sys.executable, "-m", "snakemake", "--lint"]
    assert (
        "in a good condition"
        in subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stderr
    )
