"""What a search needs, known before anything large is allocated."""

import os
from collections.abc import Iterator
from pathlib import Path

import psutil

from spherekernels.base.errors import InputError

_BASE = 500e6
_ONE_LIBSVM_FIT_ABOVE = 10_000  # rows; each fit holds a float64 copy of its training matrix
CHOLESKY_UP_TO = 8_000  # rows
EXACT_UP_TO = 20_000  # rows
_CGROUP_LIMITS = {  # by the controllers that version 2 and version 1 list
    "": ("sys/fs/cgroup", "memory.max"),
    "memory": ("sys/fs/cgroup/memory", "memory.limit_in_bytes"),
}


def is_approximate(wish: bool | str, rows: int, exact_up_to: int = EXACT_UP_TO) -> bool:
    return rows > exact_up_to if wish == "auto" else bool(wish)


def feature_bytes(rows: int, landmarks: int, threads: int) -> float:
    """Nyström's features in float32, and each thread's Hessians."""
    landmarks = min(rows, landmarks)
    return 2 * _BASE + 4 * rows * landmarks + (40 + 60 * threads) * landmarks**2


def require_features(rows: int, landmarks: int) -> None:
    if (needed := feature_bytes(rows, landmarks, 1)) > (available := available_bytes()):
        raise InputError(
            f"{landmarks:,} landmarks for {rows:,} rows need about {needed / 2**30:.1f} GiB, and "
            f"there are {available / 2**30:.1f} GiB. Use fewer landmarks, or a stratified sample "
            "(max_rows in a study)."
        )


def libsvm_threads(rows: int, threads: int) -> int:
    return max(1, min(threads, 2 * _ONE_LIBSVM_FIT_ABOVE**2 // rows**2))


def search_bytes(rows: int, all_definite: bool, threads: int, train_share: float = 0.8) -> float:
    """H in float64 and one kernel in float32, and for other kernels what libsvm is handed."""
    copies = 0.0 if all_definite else libsvm_threads(rows, threads) * train_share**2
    if not all_definite and rows <= CHOLESKY_UP_TO:
        copies = max(copies, 1.0)
    return _BASE + (12 + 8 * copies) * rows**2


def available_bytes() -> float:
    """The machine's memory, or the limit of the container or the Slurm job if that is lower."""
    cpus = _slurm("CPUS_PER_TASK") or _slurm("CPUS_ON_NODE")
    megabytes = _slurm("MEM_PER_NODE") or _slurm("MEM_PER_CPU") * cpus
    limits = [psutil.virtual_memory().total, megabytes << 20, *_cgroup_limits(Path("/"))]
    return float(min(filter(None, limits)))


def _slurm(variable: str) -> int:
    given = os.environ.get(f"SLURM_{variable}", "")
    return int(given) if given.isdigit() else 0


def _cgroup_limits(root: Path) -> Iterator[int]:
    """Yield the limit of this process's control group, and of each group above it.

    Slurm puts the job's limit two or three groups above the task's own, and none on the root.
    """
    membership = root / "proc/self/cgroup"
    for line in membership.read_text().splitlines() if membership.is_file() else ():
        _, controllers, name = line.split(":", 2)
        if controllers in _CGROUP_LIMITS:
            mount, file = _CGROUP_LIMITS[controllers]
            group = Path(name.lstrip("/"))
            for path in (root / mount / above / file for above in (group, *group.parents)):
                if path.is_file() and (text := path.read_text().strip()).isdigit():
                    yield int(text)


def require_memory(
    rows: int,
    all_definite: bool,
    threads: int,
    train_share: float = 0.8,
    cure: str = "set max_rows to {} or fewer",
) -> None:
    """Refuse a search that cannot fit. `cure` has a `{}` for the most rows that do."""
    job = all_definite, threads, train_share
    needed, available = search_bytes(rows, *job), available_bytes()
    if needed > available:
        fitting = rows
        while fitting > 100 and search_bytes(fitting, *job) > 0.85 * available:
            fitting = int(fitting * 0.95)
        raise InputError(
            f"An SVM search on {rows:,} rows needs about {needed / 2**30:.1f} GiB, and there are "
            f"{available / 2**30:.1f} GiB. Use a stratified sample: "
            f"{cure.format(max(100, fitting // 100 * 100))}."
        )
