"""Locks on files, which the operating system lifts when their holder dies."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout


@contextmanager
def in_turn(path: Path, on_wait: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Wait until no other process is inside this block. Where files cannot be locked, go ahead."""
    lock = file_lock(path)
    with ExitStack() as held:
        try:
            held.enter_context(lock.acquire(blocking=False))
        except Timeout:
            on_wait()
            held.enter_context(lock.acquire())
        except OSError:
            pass
        yield


def file_lock(path: Path) -> BaseFileLock:
    # A soft lock is a mere file, which a killed holder would leave behind.
    return FileLock(path, thread_local=False, is_singleton=True, fallback_to_soft=False)
