"""Start jobs without importing anything again: each is a fork of a process that already has.

Snakemake starts a new Python for every job, and on small data the imports take far longer than the
work. So Snakemake, or that Python, only hands the job over. This module loads no library.
"""

import multiprocessing
import os
import pickle
import signal
import socket
import socketserver
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Any, Self

from spherekernels.base.errors import MISTAKE, InputError

SOCKET_VARIABLE = "SPHEREKERNELS_WORKERS"
_THREAD_VARIABLES = [f"{name}_NUM_THREADS" for name in ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA")]
_KILLED = (
    "was killed, most often for lack of memory. Give it more memory, fewer cores (--cores) or a "
    "sample of the rows (max_rows)."
)
_inherited: list[Callable[[], Any]] = []  # by a fork, so that no table is pickled


@dataclass(frozen=True)
class Job:
    """What a step needs of Snakemake's job. A named input or output is one path or a list."""

    settings: dict[str, Any]
    inputs: dict[str, str | list[str]]
    outputs: dict[str, str | list[str]]
    log: Path
    threads: int
    dataset: str | None = None

    @classmethod
    def of(cls, job: Any) -> Self:
        inputs, outputs = (
            {k: str(v) if isinstance(v, str) else [*map(str, v)] for k, v in files.items()}
            for files in (job.input, job.output)
        )
        log, dataset = Path(job.log[0]), job.wildcards.get("dataset")
        return cls(dict(job.params.settings), inputs, outputs, log, max(1, job.threads), dataset)

    def failure(self, cause: str) -> str:
        """Return the one line that tells the user why this job failed."""
        place = f"data set {self.dataset}: " if self.dataset else ""
        return MISTAKE + place + " ".join(cause.splitlines())


def run_job(snakemake_job: Any) -> int:
    """Run the job in a worker if there are workers, or else here. Return the exit status."""
    job = Job.of(snakemake_job)
    if SOCKET_VARIABLE not in os.environ:
        return _run(job)
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(os.environ[SOCKET_VARIABLE])
        connection.sendall(pickle.dumps((job, Path.cwd())))
        if status := connection.recv(1):
            return status[0]
    print(job.failure(f"The job {job.log.stem} {_KILLED}"), file=sys.stderr)
    return 1


@contextmanager
def workers() -> Iterator[None]:
    """Keep a process that loads the libraries and then forks for each job.

    Only Linux forks safely once numerical libraries are loaded, so elsewhere this does nothing.
    """
    with tempfile.TemporaryDirectory() as private_folder, ExitStack() as running:
        address = f"{private_folder}/workers"
        if sys.platform == "linux" and len(os.fsencode(address)) <= 100:  # a socket's path is short
            with _Server(address, _Worker) as server:
                process = multiprocessing.get_context("fork").Process(target=server.load_and_serve)
                process.start()
            running.callback(process.kill)
            os.environ[SOCKET_VARIABLE] = address
        yield


def end_after(wait: Callable[[], object] | None = None) -> None:
    """End this process once `wait` returns: by default, once the process that forked it is gone."""

    def watch() -> None:
        try:
            (wait or multiprocessing.parent_process().join)()  # type: ignore[union-attr]
        finally:
            os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


def in_forks(jobs: Sequence[Callable[[], Any]]) -> list[Any]:
    """Return each job's result, from a process for each of this job's threads. Each has one."""
    processes = min(import_module("spherekernels.base.threads").thread_count(), len(jobs))
    if processes < 2 or sys.platform != "linux":
        return [job() for job in jobs]
    _inherited[:] = jobs
    with ProcessPoolExecutor(processes, multiprocessing.get_context("fork"), _start_fork) as pool:
        try:
            return list(pool.map(_run_inherited, range(len(jobs))))
        except BrokenExecutor:
            raise InputError(f"A part of a job {_KILLED}") from None


def _start_fork() -> None:
    end_after()
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, "1"))
    import_module("threadpoolctl").threadpool_limits(1)


def _run_inherited(job: int) -> Any:
    return _inherited[job]()


class _Server(socketserver.ForkingMixIn, socketserver.UnixStreamServer):
    request_queue_size = max_children = 1024

    def load_and_serve(self) -> None:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        end_after()
        import_module("spherekernels.steps.report")  # which imports nearly all that any job does
        import_module("spherekernels.pipeline.runner").prepare()
        self.serve_forever()


class _Worker(socketserver.StreamRequestHandler):
    def handle(self) -> None:
        self.server.socket.close()  # type: ignore[attr-defined]
        job, folder = pickle.load(self.rfile)
        os.chdir(folder)
        end_after()
        end_after(lambda: self.request.recv(1))  # Snakemake has stopped this job
        self.wfile.write(bytes([_run(job)]))


def _run(job: Job) -> int:
    # Snakemake counts threads afresh on the node, where it may see more cores than Slurm gave.
    if (given := os.environ.get("SLURM_CPUS_PER_TASK", "")).isdigit():
        job = replace(job, threads=max(1, min(job.threads, int(given))))
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, str(job.threads)))
    # Apple's Accelerate reads this once, on loading, and `serial_blas` cannot limit it later.
    os.environ["VECLIB_MAXIMUM_THREADS"] = "1"
    return import_module("spherekernels.pipeline.runner").run_logged(job)
