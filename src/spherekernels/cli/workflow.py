"""Run Snakemake behind one display of progress, and end with the answer or the failure's cause."""

import json
import os
import re
import subprocess
import sys
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from importlib.util import find_spec
from pathlib import Path

from spherekernels.base.errors import MISTAKE, InputError

_PACKAGE = Path(__file__).parents[1]
PIPELINE = _PACKAGE / "_pipeline" if (_PACKAGE / "_pipeline").is_dir() else _PACKAGE.parents[1]
_SECONDS_BETWEEN_FRAMES = 0.25


@contextmanager
def launched() -> Iterator[subprocess.Popen]:
    """Start the process that will run Snakemake. Leaving the block stops it, with all its jobs."""
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "spherekernels.pipeline.launcher"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
        errors="replace",
        env=os.environ | {"PYTHONIOENCODING": "utf-8:backslashreplace"},
    ) as launcher:
        try:
            yield launcher
        finally:
            launcher.kill()  # it has ended already, unless it was never given work


def options_for(cores: int | None, slurm: bool = False) -> list[str]:
    """Return Snakemake's arguments for where the jobs run."""
    from spherekernels.base.threads import thread_count  # slow, so after the launcher's start

    if cores is not None and cores < 1:
        raise InputError(f"--cores must be at least 1, but is {cores}.")
    if not slurm:
        return ["--cores", str(cores or thread_count())]
    if find_spec("snakemake_executor_plugin_slurm") is None:
        raise InputError('--slurm needs its plugin: pip install ".[slurm]" in the clone.')
    profile = ["--profile", str(PIPELINE / "workflow/profiles/slurm")]
    return profile + (["--cores", str(cores)] if cores else [])


def run_workflow(
    launcher: subprocess.Popen, folder: Path, results: Path, options: Sequence[str]
) -> None:
    """Run the workflow in `folder`, so that no path of the user's enters a rule."""
    assert launcher.stdin
    # The workflow holds a lock of its own, which a killed run cannot leave behind.
    arguments = ["--snakefile", str(PIPELINE / "workflow/Snakefile"), "--nolock", "--nocolor"]
    arguments += ["--rerun-incomplete", "--scheduler", "greedy"]
    log = results / "logs/snakemake.txt"
    try:
        with suppress(BrokenPipeError):  # the launcher's output then says why it has ended
            request = [str(folder.absolute()), [*options, *arguments]]
            print(json.dumps(request), file=launcher.stdin, flush=True)
        output = _follow(launcher, log)
    finally:
        with suppress(BrokenPipeError):
            launcher.stdin.close()
        launcher.wait()
    if launcher.returncode:
        raise InputError(_cause(output, log, launcher.returncode))


def print_summary(results: Path, with_model: bool) -> None:
    print((results / "summary.txt").read_text(encoding="utf-8"))
    if with_model:
        print(f"Model:  {results / 'model.npz'}")
    print(f"Report: {results / 'report.html'}")
    print(f"To send: {results / 'report-to-send.html'}, which holds no single row")


def _follow(launcher: subprocess.Popen, log: Path) -> str:
    """Show the progress until Snakemake ends, add its words to the log, and return them."""
    from spherekernels.cli.progress import Progress

    heard: list[str] = []
    # From a copy of the pipe, so that closing it never waits for this thread.
    pipe = os.dup(launcher.stdout.fileno() if launcher.stdout else -1)
    reader = threading.Thread(target=_read, args=[pipe, heard], daemon=True)
    reader.start()
    shown, logged, has_ended = 0, 0, False
    with Progress(log.parent) as progress:
        while not has_ended:
            with suppress(subprocess.TimeoutExpired):
                launcher.wait(_SECONDS_BETWEEN_FRAMES)
                reader.join(1)
                has_ended = True
            for line in heard[shown:]:
                progress.hear(line)
                shown += 1
            progress.show()
            # A config that is refused leaves no folder.
            if log.parent.exists() or (has_ended and MISTAKE not in "".join(heard)):
                _append(log, heard[logged:shown])
                logged = shown
    return "".join(heard)


def _read(pipe: int, heard: list[str]) -> None:
    with os.fdopen(pipe, encoding="utf-8", errors="replace") as output:
        for line in output:
            heard.append(line)


def _append(log: Path, lines: list[str]) -> None:
    with suppress(OSError):  # on a full disk, the failure's cause matters more than the log
        log.parent.mkdir(parents=True, exist_ok=True)
        with log.open("a", encoding="utf-8") as file:
            file.writelines(lines)


def _cause(output: str, log: Path, status: int) -> str:
    """Return why the run failed: in a job's own words, or else in Snakemake's."""
    if mistakes := re.findall(f"^{MISTAKE}(.*)", output, flags=re.MULTILINE):
        return mistakes[0]
    job = re.search(r"^Error in rule (\w+):\n(?: +message: (.*))?", output, flags=re.MULTILINE)
    errors = re.findall(r"^\w*(?:Error|Exception)\b.*(?:(?<=:)\n.*)?", output, flags=re.MULTILINE)
    if job and job[2] not in (None, "None"):
        cause = f"The job {job[1]} failed: {job[2].partition(' For further')[0]}"
    elif job:
        cause = f"The job {job[1]} was stopped from outside, most often for lack of memory"
    elif errors:
        cause = "Snakemake failed with " + " ".join(errors[-1].split())
    else:
        cause = f"Snakemake was stopped{f' by signal {-status}' if status < 0 else ''}"
    return f"{cause.rstrip('.')}. {log} has the details. The same command resumes the run."
