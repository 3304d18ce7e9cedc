"""What the benchmarks share: a clock, a memory gauge, the machine's description and a table."""

import platform
import time
import tracemalloc
from collections.abc import Callable, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path

from spherekernels.base.threads import thread_count

_PACKAGES = ("spherekernels", "numpy", "scipy", "numba", "scikit-learn")


def best_time(
    work: Callable[[], object], repeats: int = 5, before: Callable[[], object] | None = None
) -> float:
    """The shortest wall time of `work` in seconds. `before` runs, untimed, ahead of each repeat."""
    times = []
    for _ in range(repeats):
        if before is not None:
            before()
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def peak_bytes(work: Callable[[], object]) -> int:
    """The most memory that Python and NumPy hold at once for `work`, its result included."""
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def print_machine(*more_packages: str) -> None:
    versions = ", ".join(f"{name} {version(name)}" for name in (*_PACKAGES, *more_packages))
    print(f"{_processor()}, {thread_count()} threads, {platform.system()} {platform.machine()}")
    print(f"Python {platform.python_version()}, {versions}\n")


def markdown_table(rows: Sequence[Mapping[str, object]]) -> str:
    """One line per row. The first row's keys are the header."""
    lines = [list(rows[0]), *([str(row[name]) for name in rows[0]] for row in rows)]
    widths = [max(3, *map(len, column)) for column in zip(*lines, strict=True)]
    lines.insert(1, ["-" * width for width in widths])
    return "\n".join("| " + " | ".join(map(str.ljust, line, widths)) + " |" for line in lines)


def _processor() -> str:
    cpuinfo = Path("/proc/cpuinfo")
    for line in cpuinfo.read_text().splitlines() if cpuinfo.exists() else []:
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.processor() or "Unknown processor"
