"""Whole studies beside release 2: the wall time of `make run`, and of `spherekernels run`.

Usage: python benchmarks/study.py [DATA_AND_FLAGS…]

Release 2 comes from this clone's history, and runs in the same environment. Each version first
makes the default study once, from a cold cache of compiled code. Then it studies the given table,
whole and with --quick: once to compile, and then twice in turns, of which the best counts.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

from timing import markdown_table, print_machine

ROOT, REPEATS = Path(__file__).parents[1], 2
VERSIONS = {"release 2": "b275623", "now": "HEAD"}
COMMAND = "import sys; from spherekernels.cli import main; sys.exit(main())"


def seconds(clone: Path, arguments: list[str], folder: Path | None = None) -> float:
    variables = {"PYTHONPATH": str(clone / "src"), "NUMBA_CACHE_DIR": str(clone / "compiled")}
    start = time.perf_counter()
    command = [sys.executable, *arguments]
    subprocess.run(command, env=os.environ | variables, cwd=folder, check=True, capture_output=True)
    return time.perf_counter() - start


def default_study(clone: Path) -> float:
    return seconds(clone, ["-m", "spherekernels.cli.in_clone", "config/config.yaml"], clone)


def own_table(arguments: list[str], clone: Path) -> float:
    with tempfile.TemporaryDirectory() as out:
        return seconds(clone, ["-c", COMMAND, "run", *arguments, "--out", out])


def race(run: Callable[[Path], float], clones: list[Path], rounds: int) -> dict[str, str]:
    times = [[run(clone) for clone in clones] for _ in range(rounds)]
    old, new = map(min, zip(*times[-REPEATS:], strict=True))
    return {"release 2, s": f"{old:.1f}", "now, s": f"{new:.1f}", "ratio": f"{new / old:.2f}"}


def main(arguments: list[str]) -> None:
    print_machine("snakemake")
    with tempfile.TemporaryDirectory() as scratch:
        clones = [Path(scratch, commit) for commit in VERSIONS.values()]
        for clone in clones:
            clone.mkdir()
            archive = subprocess.check_output(["git", "archive", clone.name], cwd=ROOT)
            subprocess.run(["tar", "-x", "-C", clone], input=archive, check=True)
        rows = [{"run": "make run, cold"} | race(default_study, clones, 1)]
        for name, flags in {"whole": [], "--quick": ["--quick"]}.items() if arguments else ():
            run = partial(own_table, [*arguments, *flags])
            rows.append({"run": name} | race(run, clones, 1 + REPEATS))
    print(markdown_table(rows))


if __name__ == "__main__":
    main(sys.argv[1:])
