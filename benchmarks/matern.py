"""The Matérn kernel's error and time, beside GeometricKernels and scikit-learn's flat `Matern`.

Run `python benchmarks/matern.py`. The truth is tests/matern_references.py: the long series, and on
the circle the images. GeometricKernels gets an environment of its own, as in heat_accuracy.py.
"""

import argparse
import json
import math
import subprocess
import tempfile
from pathlib import Path
from runpy import run_path

import numpy as np
from sklearn.gaussian_process import kernels as flat

from heat_accuracy import HERE, peer_python
from spherekernels import Matern
from spherekernels.base.arrays import Array
from spherekernels.kernels import matern_mixture
from spherekernels.maps.sphere import to_sphere
from timing import best_time, markdown_table, print_machine

TRUTH = run_path(str(HERE.parent / "tests" / "matern_references.py"))
ANGLES = np.geomspace(0.01, math.pi, 40)
TINY_ANGLES = np.geomspace(1e-16, 0.01, 29)
TERMS = 30_000
SMOOTHNESSES = (0.5, 0.75, 1, 1.5, 2.5, 5, 10)
LENGTH_SCALES = (0.02, 0.05, 0.1, 0.3, 1, 3, 10)
BESIDE_THE_PEER = [
    (2, 0.5, 0.1), (3, 0.5, 0.1), (3, 1.5, 0.1), (3, 2.5, 0.1), (3, 0.5, 1), (3, 2.5, 1),
    (10, 1.5, 0.1), (30, 1.5, 0.1),
]  # fmt: skip


def uniform(points: int, n: int) -> Array:
    return to_sphere(np.random.default_rng(n).normal(size=(points, n)))


def forget_tables() -> None:
    for name in ("mixture", "_log_excess", "_log_heat", "_heat_drop"):
        getattr(matern_mixture, name).cache_clear()


def accuracy_row(dimensions: range | list[int]) -> dict[str, object]:
    errors = []
    for n in dimensions:
        # In high dimension the polynomials start to oscillate only at a higher degree.
        P = TRUTH["polynomials"](n, ANGLES, TERMS if n <= 30 else 4 * TERMS)
        for nu in SMOOTHNESSES:
            if n <= 30:
                kernels = [Matern(nu, length_scale) for length_scale in LENGTH_SCALES]
            else:  # where most of those length scales would give a constant
                kernels = [Matern.from_concentration(c, n, nu) for c in (0.02, 1, 30, 1000)]
            for kernel in kernels:
                truth = TRUTH["by_series"](n, nu, kernel.length_scale, P)
                errors.append(np.abs(kernel.profile(ANGLES, n) - truth).max())
    label = f"{dimensions[0]:,} to {dimensions[-1]:,}"
    return {"n": label, "truth": "series", "kernels": len(errors), "error": f"{max(errors):.0e}"}


def circle_row() -> dict[str, object]:
    angles = np.concatenate([TINY_ANGLES, ANGLES])
    errors = [
        np.abs(
            Matern(nu, scale).profile(angles, 2) - TRUTH["by_images"](2, nu, scale, angles)
        ).max()
        for nu in SMOOTHNESSES
        for scale in LENGTH_SCALES
    ]
    return {"n": 2, "truth": "images", "kernels": len(errors), "error": f"{max(errors):.0e}"}


def peer_rows(points: int) -> list[dict[str, object]]:
    cases, rows = [], []
    for n, nu, scale in BESIDE_THE_PEER:
        truth = TRUTH["by_series"](n, nu, scale, TRUTH["polynomials"](n, ANGLES, TERMS))
        kernel, X = Matern(nu, scale), uniform(points, n)
        case = {"n": n, "nu": nu, "length_scale": scale, "points": X.tolist()}
        cases.append(case | {"angles": ANGLES.tolist(), "truth": truth.tolist()})
        error = np.abs(kernel.profile(ANGLES, n) - truth).max()
        rows.append({"n": n, "ν": nu, "ℓ": scale, "ours": f"{error:.0e}", **our_times(kernel, X)})
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "cases.json"), Path(folder, "results.json")
        source.write_text(json.dumps(cases))
        command = [peer_python(), HERE / "matern_worker.py", source, target]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        results = json.loads(target.read_text())
    for row, runs in zip(rows, results, strict=True):
        for name, run in zip(("default", "longer"), runs, strict=True):
            row[f"{name}: levels"] = run["levels"]
            row[f"{name}: error"] = f"{run['error']:.1g}"
            row[f"{name}: ms"] = f"{1000 * run['seconds']:.0f}"
    return rows


def our_times(kernel: Matern, X: Array) -> dict[str, str]:
    """Time a dimension's first kernel, and a later one, which still makes a table of its own."""
    first = best_time(lambda: kernel(X), 2, before=forget_tables)
    later = best_time(lambda: kernel(X), 5, before=matern_mixture.mixture.cache_clear)
    return {"first, ms": f"{1000 * first:.0f}", "later, ms": f"{1000 * later:.0f}"}


def gram_row(n: int, nu: float, points: int) -> dict[str, object]:
    X, ours, theirs = uniform(points, n), Matern(nu, 0.1), flat.Matern(0.1, nu=nu)
    ours(X[:2])
    seconds = best_time(lambda: ours(X), 3, before=matern_mixture.mixture.cache_clear)
    peer = best_time(lambda: theirs(X), 3)
    times = {"ours, s": f"{seconds:.3f}", "scikit-learn, s": f"{peer:.3f}"}
    return {"n": n, "ν": nu, **times, "ratio": f"{seconds / peer:.2f}"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parts = ("accuracy", "peer", "gram")
    parser.add_argument("--only", choices=parts)
    only = parser.parse_args().only
    print_machine()
    if only in (None, "accuracy"):
        groups = range(2, 31), [64, 768, 5000, 100_000]
        print(markdown_table([circle_row(), *map(accuracy_row, groups)]), "\n")
    if only in (None, "peer"):
        print("Largest error, and the time for 200 points. GeometricKernels is on the right.\n")
        print(markdown_table(peer_rows(200)), "\n")
    if only in (None, "gram"):
        print("4,000 points at ℓ = 0.1, best of 3.\n")
        print(markdown_table([gram_row(n, nu, 4000) for n in (3, 30) for nu in (0.5, 1.5, 2.5)]))


if __name__ == "__main__":
    main()
