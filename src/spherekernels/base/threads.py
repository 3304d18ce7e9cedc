"""Threads that cannot change a result.

Work is cut into blocks whose size does not depend on the number of threads, and BLAS runs
single-threaded inside each block, so every sum is taken in one order.
"""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from numbers import Integral
from typing import Any, TypeVar

import numpy as np
import scipy.linalg  # noqa: F401  (loads SciPy's own BLAS, so that the controller finds it)
from threadpoolctl import ThreadpoolController

from spherekernels.base.errors import InputError

Block = TypeVar("Block")
Result = TypeVar("Result")

_lock = threading.Lock()
_users = 0
_limiter: Any = None


def thread_count(n_jobs: int | None = None) -> int:
    """Return how many threads to use. None means this process's cores; -1 all, -2 all but one."""
    has_affinity = hasattr(os, "sched_getaffinity")
    cores = len(os.sched_getaffinity(0)) if has_affinity else os.cpu_count() or 1
    if n_jobs is None:
        given = os.environ.get("OMP_NUM_THREADS", "")
        return min(cores, int(given)) if given.isdigit() and int(given) > 0 else cores
    if not isinstance(n_jobs, Integral) or n_jobs == 0:
        raise InputError(f"n_jobs must be None or a whole number other than 0, but is {n_jobs!r}.")
    return int(n_jobs) if n_jobs > 0 else max(1, cores + 1 + int(n_jobs))


@cache
def _controller() -> ThreadpoolController:
    return ThreadpoolController()


@contextmanager
def serial_blas() -> Iterator[None]:
    """Hold BLAS to one thread. The limit is global, so the last user to leave lifts it."""
    global _users, _limiter
    with _lock:
        if _users == 0:
            _limiter = _controller().limit(limits=1, user_api="blas")
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if _users == 0:
                _limiter.restore_original_limits()


def slices(length: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, length)) for start in range(0, length, size)]


def map_blocks(
    work: Callable[[Block], Result], blocks: Iterable[Block], n_jobs: int | None = None
) -> list[Result]:
    """Return `work` of each block, in order. It must release the GIL to gain from threads."""
    pending = list(blocks)
    threads = min(thread_count(n_jobs), len(pending))
    with serial_blas():
        if threads <= 1:
            return [work(block) for block in pending]
        pool = ThreadPoolExecutor(threads)
        try:
            return list(pool.map(work, pending))
        finally:
            pool.shutdown(cancel_futures=True)


def run_interruptibly(
    work: Callable[[Block, np.ndarray], Result], jobs: Sequence[Block], threads: int
) -> list[Result]:
    """Return work(job, stop) for each job, on threads that Ctrl-C does not wait for.

    libsvm ignores signals, and a thread pool joins its workers before Python can exit. Here the
    caller only waits, and the workers are daemons. `work` should end soon once stop[0] is 1.
    """
    stop = np.zeros(1, dtype=np.uint8)
    results: list[Any] = [None] * len(jobs)
    failures: list[Exception] = []
    pending = list(range(len(jobs)))[::-1]
    lock = threading.Lock()

    def serve() -> None:
        while True:
            with lock:
                if stop[0] or not pending:
                    return
                index = pending.pop()
            try:
                results[index] = work(jobs[index], stop)
            except Exception as failure:
                failures.append(failure)
                stop[0] = 1

    workers = [threading.Thread(target=serve, daemon=True) for _ in range(min(threads, len(jobs)))]
    try:
        for worker in workers:
            worker.start()
        for worker in workers:
            while worker.is_alive():
                worker.join(0.2)  # a signal may be delivered to a worker, and not wake this thread
    finally:
        stop[0] = 1
    if failures:
        raise failures[0]
    return results
