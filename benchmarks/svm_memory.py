"""The peak memory of a nested search, beside the estimate that is made before it starts.

Run `python benchmarks/svm_memory.py`. A search holds one width's kernel at a time, so its peak does
not depend on the grid's length. To save time this takes one width, one C, 5 folds and classes that
are well separated. Each kernel runs in a fresh process, whose whole resident set counts.
"""

import argparse
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np

from spherekernels.base.threads import thread_count
from spherekernels.kernels.pairwise import pairwise
from spherekernels.kernels.registry import KERNELS
from spherekernels.kernels.widths import typical_distance
from spherekernels.learner.grid import width_grid
from spherekernels.learner.memory import search_bytes
from spherekernels.maps.sphere import to_sphere
from spherekernels.svm.search import Search
from spherekernels.validation.folds import assign_folds
from spherekernels.validation.plans import CrossValidation
from timing import markdown_table, print_machine

COLUMNS, CLASSES, FOLDS = 16, 4, 5
STEP = -2  # wide enough for the geodesic kernel to be indefinite, and so to need libsvm
GIB = 2**30


def measure(kernel: str, rows: int) -> dict[str, object]:
    y = np.arange(rows) % CLASSES
    X = np.random.default_rng(0).normal(size=(rows, COLUMNS)) + 6 * np.eye(COLUMNS)[y]
    start = time.perf_counter()
    H = pairwise(to_sphere(X))
    search = Search(
        H, y, width_grid(KERNELS[kernel], COLUMNS, typical_distance(H), [STEP]), np.ones(1)
    )
    results = search.nested(CrossValidation.of(assign_folds(y, FOLDS, 1, seed=0)))
    seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak *= 1 if sys.platform == "darwin" else 1024
    estimate = search_bytes(rows, search.kernels[0].kernel.positive_definite, thread_count())
    return {
        "kernel": kernel,
        "solver": "SMO" if search._definite[0] else "libsvm",
        "rows": f"{rows:,}",
        "peak, GiB": f"{peak / GIB:.2f}",
        "estimate, GiB": f"{estimate / GIB:.2f}",
        "seconds": f"{seconds:.0f}",
        "accuracy": f"{np.mean([np.mean(r.classes == y[r.split.test]) for r in results]):.4f}",
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=20_000)
    rows = parser.parse_args().rows
    print_machine()
    print(f"One width, one C, {FOLDS} folds, {CLASSES} well-separated classes\n")
    table = []
    for kernel in ("heat", "geodesic"):
        with ProcessPoolExecutor(1, get_context("spawn")) as process:
            table.append(process.submit(measure, kernel, rows).result())
    print(markdown_table(table))


if __name__ == "__main__":
    main()
