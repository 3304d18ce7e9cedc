"""The process in which the command runs Snakemake. It takes its folder and arguments from stdin.

It starts before the command has read the data, and loads the libraries meanwhile. When stdin
closes, the command is gone, however it was killed, and so all jobs are stopped.
"""

import gc
import json
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from importlib import import_module

import psutil

from spherekernels.pipeline.workers import workers

_SECONDS_TO_CANCEL = 30  # for Snakemake to take its jobs off a cluster's queue


def main() -> None:
    gc.disable()  # imports make many objects and little garbage
    for name in ("pipeline.config", "steps.tables"):  # Snakemake's process and the jobs need both
        import_module(f"spherekernels.{name}")
    with workers():
        snakemake = import_module("snakemake.cli")
        gc.freeze()
        gc.enable()
        if not (request := sys.stdin.readline()):
            return
        folder, arguments = json.loads(request)
        os.chdir(folder)
        signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
        threading.Thread(target=_stop_with_the_command, args=[os.dup(0)], daemon=True).start()
        try:
            snakemake.main(arguments)
        finally:
            for thread in threading.enumerate():
                if isinstance(thread, threading.Timer):  # Snakemake's would hold up the exit
                    thread.cancel()
            gc.freeze()


def _stop_with_the_command(stdin: int) -> None:
    os.read(stdin, 1)
    for stream in (1, 2):  # nobody reads them any more, and a broken pipe would cut the rest short
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream)
    jobs = psutil.Process().children(recursive=True)
    signal.pthread_kill(threading.main_thread().ident or 0, signal.SIGINT)
    for job in jobs:
        with suppress(psutil.NoSuchProcess):
            job.kill()
    time.sleep(_SECONDS_TO_CANCEL)
    os._exit(1)


if __name__ == "__main__":
    main()
