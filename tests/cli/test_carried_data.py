"""A study whose config holds absolute paths, after it was copied or moved."""

import shutil
import tarfile
from pathlib import Path

import pytest

from spherekernels.cli.new_study import follow_carried_data
from spherekernels.study.config_file import read_config_file

ARCHIVE = Path(__file__).parents[1] / "released" / "format_2" / "study.tar.xz"


@pytest.fixture
def lab(tmp_path):
    lab = tmp_path / "lab"
    with tarfile.open(ARCHIVE) as archive:
        archive.extractall(lab, map(archive.getmember, ["counts.csv", "study/config.yaml"]))
    config = lab / "study" / "config.yaml"
    text = config.read_text().replace("/tmp/lab/counts.csv", f"{lab}/counts.csv  # mine")
    config.write_text(text)
    return lab


def file_read(home):
    config = home / "study" / "config.yaml"
    follow_carried_data(config)
    return (config.parent / read_config_file(config)["datasets"]["data"]["path"]).resolve()


@pytest.mark.parametrize("carry", [shutil.copytree, shutil.move])
def test_a_study_of_release_2_reads_the_data_that_came_with_it(lab, carry, capsys):
    carry(lab, copy := lab.with_name("copy"))
    assert file_read(copy) == copy / "counts.csv"
    assert f"in place of {lab / 'counts.csv'}" in capsys.readouterr().err
    assert "# mine" in (copy / "study" / "config.yaml").read_text()


def test_the_first_study_and_a_copy_without_data_keep_their_file(lab):
    shutil.copytree(lab / "study", lab.with_name("copy") / "study")
    (lab / "study" / "counts.csv").write_text("another file of that name")
    assert file_read(lab) == file_read(lab.with_name("copy")) == lab / "counts.csv"
