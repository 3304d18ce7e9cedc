"""One display of a run's progress: a live bar on a terminal, and plain lines anywhere else."""

import re
import sys
import time
from pathlib import Path

from rich.console import Console
from rich.live import Live
from rich.progress_bar import ProgressBar
from rich.table import Table
from rich.text import Text

from spherekernels.base.errors import WARNING
from spherekernels.pipeline.logs import COMPILED, COMPILING, running_jobs
from spherekernels.study.methods import OWN_DATA

_SECONDS_BETWEEN_LINES = 10.0
_JOBS_SHOWN = 4
_COMPILING_NOTE = "Compiling the numerical code that this study needs. Later runs skip that."


class Progress:
    """Follows Snakemake's count of jobs, and the last line in each running job's log."""

    def __init__(self, logs: Path) -> None:
        self._logs, self._start = logs, time.time()
        self._done, self._total = 0, 0
        self._said_compiling, self._last_line, self._next_line = False, "", self._start + 2
        self._console = Console(stderr=True, markup=False, highlight=False, emoji=False)
        self._live = Live(console=self._console, auto_refresh=False, transient=True)
        self._is_live = sys.stderr.isatty() and self._console.is_interactive

    def __enter__(self) -> "Progress":
        if self._is_live:
            self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()

    def hear(self, line: str) -> None:
        """Take in a line of Snakemake's."""
        if counts := re.match(r"(\d+) of (\d+) steps", line):
            self._done, self._total = int(counts[1]), int(counts[2])
        elif total := re.fullmatch(r"total +(\d+)\s*", line):
            self._total = int(total[1])
        elif line.startswith(WARNING):
            self._say(line.strip())

    def _say(self, text: str) -> None:
        """Print a line that stays."""
        self._console.print(text, soft_wrap=True)

    def show(self) -> None:
        running = running_jobs(self._logs, self._start - 1)
        lines = (line for logged in running.values() for line in logged)
        if not self._said_compiling and any(line.startswith(COMPILING) for line in lines):
            self._said_compiling = True
            self._say(_COMPILING_NOTE)
        jobs = [_activity(*job) for job in running.items()][:_JOBS_SHOWN]
        count = f"{self._done} of {self._total} jobs done" if self._total else "planning the jobs"
        clock = "{}:{:02}".format(*divmod(int(time.time() - self._start), 60))
        line, is_due = "; ".join([count, *jobs]), time.time() >= self._next_line
        if self._is_live:
            self._live.update(self._picture(f"{clock}  {count}", jobs), refresh=True)
        elif is_due and line != self._last_line:
            self._last_line, self._next_line = line, time.time() + _SECONDS_BETWEEN_LINES
            self._say(f"[{clock}] {line}")

    def _picture(self, count: str, jobs: list[str]) -> Table:
        top, picture = Table.grid(padding=(0, 2)), Table.grid()
        top.add_row(ProgressBar(self._total or None, self._done, width=30), Text(count))
        picture.add_row(top)
        for job in jobs:
            picture.add_row(Text(f"  {job}", "dim", no_wrap=True, overflow="ellipsis"))
        return picture


def _activity(job: str, logged: list[str]) -> str:
    last = logged[-1] if logged and logged[-1] != COMPILED else ""
    last = "compiling" if last.startswith(COMPILING) else last[:60]
    return job.removeprefix(f"{OWN_DATA}/") + (f" ({last})" if last else "")
