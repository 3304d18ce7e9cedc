"""The heat Gram matrix against scikit-learn's rbf_kernel and against the textbook series.

Run `python benchmarks/gram.py`. The rows are uniform on the sphere. The heat kernel's time includes
building its tables, but not numba's compilation, which happens once per install.
"""

import argparse
import math
import time

import numpy as np
from sklearn.metrics.pairwise import rbf_kernel

from gegenbauer_series import series_gram, series_weights
from spherekernels import Heat
from spherekernels.base.arrays import Array
from spherekernels.kernels import heat_tables
from spherekernels.kernels.pairwise import pairwise
from spherekernels.kernels.widths import concentration_at, typical_distance
from spherekernels.maps.sphere import to_sphere
from timing import best_time, markdown_table, peak_bytes, print_machine

DIMENSIONS = (3, 64, 768)
MEGABYTE = 1e6


def forget_tables() -> None:
    heat_tables.gram_table.cache_clear()
    heat_tables.near_log_profile.cache_clear()


def measure(X: Array, t: float, repeats: int, series: bool) -> dict[str, object]:
    points, n = X.shape
    kernel = Heat(t)
    c = kernel.concentration(n)
    K = kernel(X)
    heat = best_time(lambda: kernel(X), repeats, before=forget_tables)
    rbf = best_time(lambda: rbf_kernel(X, gamma=c / 2), repeats)
    forget_tables()
    peak, allowed = peak_bytes(lambda: kernel(X)), 1.1 * 8 * points**2 + X.nbytes
    row: dict[str, object] = {
        "c": f"{c:.3g}",
        "heat, s": f"{heat:.3f}",
        "rbf_kernel, s": f"{rbf:.3f}",
        "heat / rbf": f"{heat / rbf:.2f}",
        "peak, MB": f"{peak / MEGABYTE:.1f}",
        "allowed, MB": f"{allowed / MEGABYTE:.1f}",
        "targets": "met" if heat <= rbf and peak <= allowed else "MISSED",
    }
    if series:
        start = time.perf_counter()
        summed = series_gram(X, t)
        seconds = time.perf_counter() - start
        row["terms"] = len(series_weights(n, t))
        row["series, s"] = f"{seconds:.1f}"
        row["series / heat"] = f"{seconds / heat:.0f}"
        row["largest difference"] = f"{np.abs(summed - K).max():.0e}"
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--points", type=int, default=4000)
    parser.add_argument("--repeats", type=int, default=7)
    parser.add_argument("--no-series", action="store_true", help="leave out the slow peer")
    options = parser.parse_args()
    print_machine()
    rows = []
    for n in DIMENSIONS:
        X = to_sphere(np.random.default_rng(n).normal(size=(options.points, n)))
        reference = Heat.from_concentration(concentration_at(0, typical_distance(pairwise(X))), n)
        for width, t in {"t* = 1": math.log(n) / n, "reference": reference.t}.items():
            figures = measure(X, t, options.repeats, not options.no_series)
            rows.append({"n": n, "width": width, **figures})
    print(f"{options.points:,} points; best of {options.repeats}, but the series once.\n")
    print(markdown_table(rows))


if __name__ == "__main__":
    main()
