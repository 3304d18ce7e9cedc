"""Whole studies beside release 1: the wall time of `spherekernels run`, with compilation cached.

Usage: python benchmarks/study.py DATA_AND_FLAGS…

Release 1 comes from this clone's history, and runs in the same environment. Each version first runs
once to compile. The times are the best of 3, taken in turns.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from timing import markdown_table, print_machine

ROOT, RELEASE_1, REPEATS = Path(__file__).parents[1], "fb29ac0", 3
COMMAND = "import sys; from spherekernels.cli import main; sys.exit(main())"


def seconds(clone: Path, arguments: list[str]) -> float:
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, "-c", COMMAND, "run", *arguments, "--out", out]
        variables = os.environ | {"PYTHONPATH": str(clone / "src")}
        start = time.perf_counter()
        subprocess.run(command, env=variables, check=True, capture_output=True)
        return time.perf_counter() - start


def main(arguments: list[str]) -> None:
    print_machine("snakemake")
    with tempfile.TemporaryDirectory() as old:
        archive = subprocess.check_output(["git", "archive", RELEASE_1], cwd=ROOT)
        subprocess.run(["tar", "-x", "-C", old], input=archive, check=True)
        runs = {
            "release 1": (Path(old), arguments),
            "whole": (ROOT, arguments),
            "--quick": (ROOT, [*arguments, "--quick"]),
        }
        rounds = [{name: seconds(*run) for name, run in runs.items()} for _ in range(1 + REPEATS)]
    best = {name: min(times[name] for times in rounds[1:]) for name in runs}
    rows = [
        {"run": name, "seconds": f"{time:.1f}", "over release 1": f"{time / best['release 1']:.2f}"}
        for name, time in best.items()
    ]
    print(markdown_table(rows))


if __name__ == "__main__":
    main(sys.argv[1:])
