"""Locks on files, which the operating system lifts when their holder dies.

Snakemake's own lock is a file that outlives a killed run, and then blocks the next one.
"""

import os
import socket
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from spherekernels.base.errors import WARNING, InputError


def hold_lock(path: Path) -> BaseFileLock:
    """Lock a study for as long as the returned object lives, or refuse if another run has it."""
    lock, holder = _lock(path), path.with_name(f"{path.name}-holder.txt")
    try:
        lock.acquire(blocking=False)
    except Timeout:
        who = holder.read_text(encoding="utf-8") if holder.exists() else "another process"
        raise InputError(
            f"Another run is at work in {path.parent.absolute()}: {who}. Wait for it to end, or "
            "stop it."
        ) from None
    except OSError as error:
        print(
            f"{WARNING}Cannot lock {path.absolute()} ({error.strerror}), so nothing stops a second "
            "run in this folder. Start only one at a time.",
            file=sys.stderr,
        )
        return lock
    since = time.strftime("%Y-%m-%d %H:%M")
    with suppress(OSError):  # on a full disk, the first job names a file that matters more
        holder.write_text(
            f"process {os.getpid()} on {socket.gethostname()}, since {since}", encoding="utf-8"
        )
    return lock


@contextmanager
def in_turn(path: Path, on_wait: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Wait until no other process is inside this block. Where files cannot be locked, go ahead."""
    lock = _lock(path)
    with ExitStack() as held:
        try:
            held.enter_context(lock.acquire(blocking=False))
        except Timeout:
            on_wait()
            held.enter_context(lock.acquire())
        except OSError:
            pass
        yield


def _lock(path: Path) -> BaseFileLock:
    # A soft lock is a mere file, which a killed holder would leave behind.
    return FileLock(path, thread_local=False, is_singleton=True, fallback_to_soft=False)
