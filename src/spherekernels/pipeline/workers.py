"""Start jobs without importing anything again: each is a fork of a process that already has.

Snakemake starts a new Python for every job, and on small data the imports take far longer than the
work. So that Python only hands the job over and waits, and this module loads no library.
"""

import os
import pickle
import select
import signal
import socket
import sys
import threading
import traceback
from dataclasses import dataclass, replace
from importlib import import_module
from pathlib import Path
from typing import Any, NoReturn, Self

from spherekernels.base.errors import MISTAKE

SOCKET_VARIABLE = "SPHEREKERNELS_WORKERS"
_THREAD_VARIABLES = [f"{name}_NUM_THREADS" for name in ("OMP", "OPENBLAS", "MKL", "BLIS", "NUMBA")]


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
        return cls(dict(job.params.settings), inputs, outputs, log, job.threads, dataset)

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
    cause = (
        f"The job {job.log.stem} was killed, most often for lack of memory. Give it more memory, "
        "fewer cores (--cores) or a sample of the rows (max_rows)."
    )
    print(job.failure(cause), file=sys.stderr)
    return 1


def start_workers(private_folder: Path, modules: list[str]) -> None:
    """Fork the process that loads `modules` and then forks for each job. It ends with this one.

    Only Linux forks safely once numerical libraries are loaded, so elsewhere this does nothing.
    """
    address = str(private_folder / "workers")
    if sys.platform != "linux" or len(os.fsencode(address)) > 100:  # a socket's path is short
        return
    with socket.create_server(address, family=socket.AF_UNIX, backlog=1024) as listener:
        lifeline, held_open = os.pipe()
        if os.fork() == 0:
            os.close(held_open)
            _serve(listener, lifeline, modules)
    os.close(lifeline)
    os.environ[SOCKET_VARIABLE] = address


def _serve(listener: socket.socket, lifeline: int, modules: list[str]) -> NoReturn:
    try:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
        for module in modules:
            import_module(module)
        import_module("spherekernels.pipeline.runner").prepare()
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # so that ended workers leave no zombies
        while lifeline not in select.select([listener.fileno(), lifeline], [], [])[0]:
            with listener.accept()[0] as connection:
                if os.fork() == 0:
                    listener.close()
                    _work(connection, lifeline)
                    break
    except BaseException:
        traceback.print_exc()
    finally:
        os._exit(0)


def _work(connection: socket.socket, lifeline: int) -> None:
    def end_with_the_run() -> None:
        select.select([connection.fileno(), lifeline], [], [])  # until one of them closes
        os._exit(1)

    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    with connection.makefile("rb") as request:
        job, folder = pickle.load(request)
    os.chdir(folder)
    threading.Thread(target=end_with_the_run, daemon=True).start()
    connection.sendall(bytes([_run(job)]))


def _run(job: Job) -> int:
    # Snakemake counts threads afresh on the node, where it may see more cores than Slurm gave.
    if (given := os.environ.get("SLURM_CPUS_PER_TASK", "")).isdigit():
        job = replace(job, threads=max(1, min(job.threads, int(given))))
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, str(job.threads)))
    # Apple's Accelerate reads this once, on loading, and `serial_blas` cannot limit it later.
    os.environ["VECLIB_MAXIMUM_THREADS"] = "1"
    return import_module("spherekernels.pipeline.runner").run_logged(job)
