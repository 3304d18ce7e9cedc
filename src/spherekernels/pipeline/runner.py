"""What every job goes through: a log, outputs that appear whole or not at all, and clear errors."""

import gc
import glob
import os
import shutil
import sys
import tempfile
import time
import traceback
from contextlib import redirect_stderr, redirect_stdout, suppress
from importlib import import_module
from pathlib import Path

from numba.core import event, registry
from pydantic import validate_call
from threadpoolctl import threadpool_limits

from spherekernels.base.errors import NO_ROOM, InputError, cannot_write
from spherekernels.base.locks import in_turn
from spherekernels.pipeline.logs import COMPILED, COMPILING, DRAFTS
from spherekernels.pipeline.workers import Job
from spherekernels.pipeline.written import put_in_place

_WAITING = "Waiting for this job of an earlier run to end"


def prepare() -> None:
    """Do once, before the workers are forked, what each job would do for itself."""
    registry.cpu_target.target_context.refresh()  # numba loads this before its first cached loop
    gc.freeze()  # or each worker's first collection would copy all shared pages
    gc.enable()  # the launcher turned it off for the imports


def run_logged(job: Job) -> int:
    """Run the job's step, and return the exit status. A failure ends the log with its cause."""
    details = ""
    try:
        # A line at a time, so that the log shows how far a running or a killed job has got.
        with (
            job.log.open("w", buffering=1, encoding="utf-8") as log,
            redirect_stdout(log),
            redirect_stderr(log),
            event.install_listener("numba:compile", _CompilationNotes()),
            # A job of a killed run may live on, on a cluster. It must not have the last word.
            in_turn(job.log.with_name(f".{job.log.stem}.lock"), lambda: print(_WAITING)),
        ):
            _run_step(job)
        return 0
    except InputError as error:
        cause = str(error)
    except Exception as error:
        if isinstance(error, OSError) and error.errno in NO_ROOM:
            cause = cannot_write(error.filename or job.log, error)
        else:
            details = traceback.format_exc()
            cause = (
                f"The job {job.log.stem} failed with {type(error).__name__}: {error}. "
                f"{job.log.absolute()} has the details."
            )
    try:
        with job.log.open("a", encoding="utf-8") as log:
            print(f"\n{details}{job.failure(cause)}", file=log)
    except OSError:
        print(job.failure(cause), file=sys.stderr, flush=True)
    return 1


class _CompilationNotes(event.Listener):
    """Logs when numba compiles, which the progress display shows."""

    depth = 0

    def on_start(self, compilation: event.Event) -> None:
        if self.depth == 0:
            print(COMPILING, compilation.data["dispatcher"].__name__)
        self.depth += 1

    def on_end(self, compilation: event.Event) -> None:
        self.depth -= 1
        if self.depth == 0:
            print(COMPILED)


def _run_step(job: Job) -> None:
    started = time.perf_counter()
    threadpool_limits(job.threads)  # for the libraries that are loaded already
    settings = dict(job.settings)
    step = import_module(settings.pop("step"))
    del settings["source_digest"]
    outputs = [Path(name) for names in job.outputs.values() for name in _listed(names)]
    drafts = Path(tempfile.mkdtemp(DRAFTS, f"{job.log.stem}.", job.log.parent))
    try:
        written = {key: _drafted(names, drafts) for key, names in job.outputs.items()}
        # Inputs and settings travel as plain values, and become the types that the step declares.
        validate_call(step.run)(**job.inputs, **written, **settings)
        for output in outputs:
            study = Path(os.path.commonpath([output, job.log]))
            put_in_place(drafts / output.name, study, output.relative_to(study))
    except OSError as error:
        if error.errno not in NO_ROOM:
            raise
        raise InputError(cannot_write(_being_written(drafts, outputs), error)) from None
    finally:
        shutil.rmtree(drafts, ignore_errors=True)
    for abandoned in job.log.parent.glob(f"{glob.escape(job.log.stem)}.*{DRAFTS}"):
        shutil.rmtree(abandoned, ignore_errors=True)
    with suppress(OSError):
        print(f"Done in {time.perf_counter() - started:.1f} s on {job.threads} thread(s).")


def _being_written(drafts: Path, outputs: list[Path]) -> Path:
    """Return the output whose draft changed last. A failed write names no file itself."""
    last = max(drafts.iterdir(), key=lambda draft: draft.stat().st_mtime_ns, default=outputs[0])
    return next((output for output in outputs if output.name == last.name), last)


def _listed(names: str | list[str]) -> list[str]:
    return [names] if isinstance(names, str) else names


def _drafted(names: str | list[str], drafts: Path) -> Path | list[Path]:
    paths = [drafts / Path(name).name for name in _listed(names)]
    return paths[0] if isinstance(names, str) else paths
