"""What the jobs' logs tell about a run: what is at work, and why a job failed."""

from contextlib import suppress
from pathlib import Path

from spherekernels.base.errors import MISTAKE

COMPILING, COMPILED = "Compiling", "Compiled."
DRAFTS = ".partial"  # ends the name of a running job's folder, which lies beside its log


def running_jobs(logs: Path, start: float) -> dict[str, list[str]]:
    """Return the lines that each running job has logged, by a name such as digits/svm-sqrt."""
    running = {}
    # A hidden name is the draft of one file, inside a job's folder.
    for pattern in (f"[!.]*{DRAFTS}", f"*/[!.]*{DRAFTS}"):
        for drafts in sorted(logs.glob(pattern)):
            job = drafts.with_name(drafts.name.partition(".")[0])
            with suppress(OSError):  # the job may end at any moment
                if drafts.stat().st_mtime >= start:
                    running[job.relative_to(logs).as_posix()] = _lines(job.with_suffix(".log"))
    return running


def mistakes_since(logs: Path, start: float) -> list[str]:
    """Return the causes of failure that jobs have logged since this time, each once."""
    recent = (log for log in sorted(logs.rglob("*.log")) if log.stat().st_mtime >= start)
    lines = (line for log in recent for line in _lines(log))
    return list(dict.fromkeys(line for line in lines if line.startswith(MISTAKE)))


def _lines(log: Path) -> list[str]:
    return log.read_text(encoding="utf-8", errors="replace").splitlines()
