"""A study's lock. Snakemake's own is a file that outlives a killed run, and blocks the next one."""

import os
import socket
import sys
import time
from contextlib import suppress
from pathlib import Path

from filelock import BaseFileLock, Timeout

from spherekernels.base.errors import WARNING, InputError
from spherekernels.base.locks import file_lock


def hold_lock(path: Path) -> BaseFileLock:
    """Lock a study for as long as the returned object lives, or refuse if another run has it."""
    lock, holder = file_lock(path), path.with_name(f"{path.name}-holder.txt")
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
