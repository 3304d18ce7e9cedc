"""Edits, copies, kills, full disks and missing locks in the middle of a study."""

import errno
import os
import re
import resource
import shutil
import signal
import subprocess
import sys
import time

import psutil
import pytest

from spherekernels.base.errors import InputError
from spherekernels.base.locks import in_turn
from spherekernels.cli import exit_status, main
from spherekernels.cli.arguments import build_parser
from spherekernels.cli.new_study import write_config
from spherekernels.learner import memory
from spherekernels.pipeline.digests import data_files, source_checksum
from spherekernels.pipeline.locks import hold_lock
from spherekernels.steps import dataset
from spherekernels.study.config import Config
from spherekernels.study.config_file import read_config_file
from spherekernels.study.sources import Source
from studies import Study, finish, signed_table, wait_until

COMMAND = "import sys; from spherekernels.cli import main; sys.exit(main())"
STEP = """
import time
from pathlib import Path

def run(result: Path, folder: Path, text: str):
    print("at work")
    while Path(f"hold-{text}").exists():
        time.sleep(0.02)
    folder.mkdir()
    (folder / text[:9]).touch()
    result.write_text(text)
"""
JOB = """
import sys
from pathlib import Path
from spherekernels.pipeline.runner import run_logged
from spherekernels.pipeline.workers import Job

settings = {"step": "step", "source_digest": "", "text": sys.argv[1]}
outputs = {"result": "result.txt", "folder": "folder"}
sys.exit(run_logged(Job(settings, {}, outputs, Path("job.log"), 1)))
"""
LOOP = """
import sys, time
from pathlib import Path
from spherekernels.base.jit import compiled

@compiled
def total(n):
    return sum([k * k for k in range(n)])

if __name__ == "__main__":
    Path(f"ready-{sys.argv[1]}").touch()
    while len(list(Path().glob("ready-*"))) < 2:
        time.sleep(0.001)
    print(total(4), len(total.stats.cache_misses))
"""


def python(folder, *arguments, most_bytes=None):
    """Start Python. With `most_bytes`, a longer file fails to be written, as on a full disk."""
    limit = most_bytes and (lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (most_bytes,) * 2))
    return subprocess.Popen(
        [sys.executable, "-B", *map(str, arguments)],
        cwd=folder,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        preexec_fn=limit,
    )


@pytest.fixture
def no_workflow(monkeypatch):
    for name in ("run_workflow", "print_summary"):
        monkeypatch.setattr(f"spherekernels.cli.run.{name}", lambda *arguments: None)


@pytest.mark.parametrize("when", ["before reading", "while reading"])
def test_data_that_is_edited_after_the_planning_stops_the_run(tmp_path, monkeypatch, when):
    signed_table().to_csv(path := tmp_path / "a.csv", index=False)
    source, read = Source(path=str(path)), dataset.read_dataset
    planned = source_checksum(source)

    def edit_and_read(*arguments, **options):
        signed_table(seed=1).to_csv(path, index=False)
        return read(*arguments, **options)

    if when == "before reading":
        edit_and_read(path)
    else:
        monkeypatch.setattr(dataset, "read_dataset", edit_and_read)
    with pytest.raises(InputError, match=r"a\.csv has changed since this run began"):
        dataset.run(*(tmp_path / name for name in "xyz"), "d", source, planned, 0)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.usefixtures("no_workflow")
def test_the_first_command_resumes_a_study_that_was_restyled_since(tmp_path):
    signed_table().to_csv(tmp_path / "a.csv", index=False)
    arguments = ["run", str(tmp_path / "a.csv"), "--out", str(tmp_path / "out")]
    assert main(arguments) == 0
    config = tmp_path / "out/config.yaml"
    config.write_text(config.read_text().replace("dpi: null", "dpi: 600"))
    assert main([*arguments, "--name", "Renamed"]) == 0
    assert "dpi: 600" in config.read_text()


def test_ctrl_c_ends_the_command_with_one_line(capsys):
    assert exit_status(lambda: signal.default_int_handler(signal.SIGINT, None)) == 130
    assert capsys.readouterr().err.endswith("stopped. The same command resumes a run.\n")


def files_read(config):
    """The files that the study's jobs would read, since they run in the config's folder."""
    entry = Config.checked(read_config_file(config)).datasets["data"]
    return [(config.parent / name).resolve() for name in data_files(entry)]


@pytest.mark.parametrize("study", ["study", "."])
@pytest.mark.usefixtures("no_workflow")
def test_a_study_copied_with_its_data_reads_the_copy(tmp_path, study):
    first, copy = tmp_path / "first", tmp_path / "copy"
    first.mkdir()
    table = signed_table().rename(index="s{}".format).rename_axis("id")
    table.drop(columns="class").to_csv(first / "a.csv")
    table["class"].to_csv(first / "b.csv")

    def run(home):
        files = [str(home / "a.csv"), "--labels", str(home / "b.csv")]
        return main(["run", *files, "--label", "class", "--out", str(home / study)])

    assert run(first) == 0
    shutil.copytree(first, copy)
    for home in (first, copy):
        assert run(home) == 0
        assert files_read(home / study / "config.yaml") == [home / "a.csv", home / "b.csv"]


@pytest.mark.usefixtures("no_workflow")
def test_a_study_behind_a_link_finds_its_data_under_either_name(tmp_path):
    (real := tmp_path / "deep/in/scratch").mkdir(parents=True)
    (link := tmp_path / "link").symlink_to(real)
    signed_table().to_csv(tmp_path / "a.csv", index=False)
    for folder in (link, real):
        assert main(["run", str(tmp_path / "a.csv"), "--out", str(folder / "out")]) == 0
        assert files_read(folder / "out/config.yaml") == [tmp_path / "a.csv"]


@pytest.mark.usefixtures("no_workflow")
def test_a_stored_full_path_is_recognised_and_kept(tmp_path):
    signed_table().to_csv(tmp_path / "a.csv", index=False)
    arguments = ["run", str(tmp_path / "a.csv"), "--out", str(tmp_path / "out")]
    assert main(arguments) == 0
    config = tmp_path / "out/config.yaml"
    config.write_text(config.read_text().replace("../a.csv", str(tmp_path / "a.csv")))
    assert main([*arguments, "--name", "Renamed"]) == 0
    assert read_config_file(config)["datasets"]["data"]["path"] == str(tmp_path / "a.csv")


def test_a_study_moved_without_its_data_names_the_file_that_it_lacks(tmp_path, capsys):
    data, moved = tmp_path / "a.csv", tmp_path / "archive/out"
    signed_table().to_csv(data, index=False)
    arguments = ["run", str(data), "--out"]
    config = write_config(build_parser().parse_args([*arguments, str(tmp_path / "out")]))
    shutil.move(config.parent, moved)
    assert main(["run", str(moved / "config.yaml")]) == 1
    assert f"no file '../a.csv'. Give its full path, or its path from {moved}." in (
        capsys.readouterr().err
    )
    assert main([*arguments, str(moved)]) == 1
    assert f"holds a study of {tmp_path}/archive/a.csv" in capsys.readouterr().err


def test_a_second_run_names_the_first_and_killing_the_command_ends_all_of_it(tmp_path):
    study = Study(tmp_path, own_source=True)
    with (tmp_path / "src/spherekernels/steps/dataset.py").open("a") as source:
        source.write("def _load(*arguments): __import__('time').sleep(600)\n")
    command = study.start_make()
    wait_until(lambda: list(study.results.glob("logs/*/dataset.*.partial")), command)
    everything = psutil.Process(command.pid).children(recursive=True)
    try:
        holder = re.search(r"Another run .*process (\d+) on ", study.make(fails=True))
        assert int(holder[1]) in [process.pid for process in everything]
    finally:
        command.kill()
    deadline = time.monotonic() + 60
    while any(map(is_at_work, everything)):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert hold_lock(study.results / "work/lock").is_locked


def is_at_work(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_a_job_waits_for_its_twin_of_a_killed_run_and_has_the_last_word(tmp_path):
    (tmp_path / "step.py").write_text(STEP)
    (hold := tmp_path / "hold-old").touch()
    log, old = tmp_path / "job.log", python(tmp_path, "-c", JOB, "old")
    try:
        wait_until(lambda: log.exists() and "at work" in log.read_text(), old)
        new = python(tmp_path, "-c", JOB, "new")
        wait_until(lambda: "Waiting" in log.read_text(), new)
    finally:
        hold.unlink()
    assert finish(old) == finish(new) == ""
    assert (tmp_path / "result.txt").read_text() == "new"
    assert [path.name for path in (tmp_path / "folder").iterdir()] == ["new"]


def test_a_job_on_a_full_disk_names_its_file_and_leaves_no_part_of_it(tmp_path):
    (tmp_path / "step.py").write_text(STEP.replace('Path(f"hold-{text}").exists()', "False"))
    finish(python(tmp_path, "-c", JOB, "x" * 5000, most_bytes=1000), fails=True)
    assert f"error: Cannot write {tmp_path}/result.txt" in (tmp_path / "job.log").read_text()
    assert not [*tmp_path.glob("*.partial"), *tmp_path.glob("result*")]
    # Where not even the log fits, the terminal is told.
    output = finish(python(tmp_path, "-c", JOB, "x", most_bytes=1), fails=True)
    assert f"error: Cannot write {tmp_path}/job.log" in output


@pytest.mark.usefixtures("no_workflow")
def test_a_config_that_does_not_fit_on_the_disk_is_named_and_blocks_no_rerun(tmp_path):
    signed_table().to_csv(tmp_path / "a.csv", index=False)
    arguments = ["run", str(tmp_path / "a.csv"), "--out", str(tmp_path / "out")]
    output = finish(python(tmp_path, "-c", COMMAND, *arguments, most_bytes=100), fails=True)
    assert f"error: Cannot write {tmp_path}/out/config.yaml" in output
    assert not any((tmp_path / "out").iterdir())
    (tmp_path / "out/config.yaml").touch()  # as release 1 left it
    assert main(arguments) == 0


@pytest.mark.parametrize("code", [errno.ENOSYS, errno.ENOLCK, errno.EOPNOTSUPP])
def test_a_file_system_without_locks_gets_a_warning_and_runs(tmp_path, monkeypatch, capsys, code):
    def refuse(*arguments):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr("fcntl.flock", refuse)
    with in_turn(tmp_path / "job.lock"):
        hold_lock(tmp_path / "lock")
    assert f"warning: Cannot lock {tmp_path}/lock" in capsys.readouterr().err


def test_of_two_processes_that_need_a_loop_at_once_only_one_compiles_it(tmp_path):
    (tmp_path / "loop.py").write_text(LOOP)
    both = [python(tmp_path, "loop.py", name) for name in "ab"]
    assert sorted(map(finish, both)) == ["14 0\n", "14 1\n"]


@pytest.mark.parametrize(
    ("membership", "mount", "file"),
    [("0:", "", "memory.max"), ("3:cpu:/\n2:memory", "memory", "memory.limit_in_bytes")],
)
def test_the_memory_guard_sees_the_limit_of_a_slurm_job_s_cgroup(tmp_path, membership, mount, file):
    (tmp_path / "proc/self").mkdir(parents=True)
    (tmp_path / "proc/self/cgroup").write_text(f"{membership}:/slurm/job_7/step_0/task_0\n")
    for group, limit in {"job_7": "4096", "job_7/step_0/task_0": "max", "job_8": "1"}.items():
        (folder := tmp_path / "sys/fs/cgroup" / mount / "slurm" / group).mkdir(parents=True)
        (folder / file).write_text(f"{limit}\n")
    assert list(memory._cgroup_limits(tmp_path)) == [4096]


def test_the_memory_guard_counts_slurm_s_memory_per_cpu(monkeypatch):
    monkeypatch.delenv("SLURM_MEM_PER_NODE", raising=False)
    monkeypatch.setenv("SLURM_MEM_PER_CPU", "100")
    monkeypatch.setenv("SLURM_CPUS_PER_TASK", "3")
    assert memory.available_bytes() == 300 * 2**20
