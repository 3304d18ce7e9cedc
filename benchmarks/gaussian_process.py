"""Gaussian processes on S²: whether they recover a field's width, and how long they take.

Run `python benchmarks/gaussian_process.py`. With `--rainfall annual-precip.json` it instead
compares kernels on a year's rainfall: data/annual-precip.json of github.com/vega/vega-datasets at
cad85578e232704bb0453544742440038038c6a2 (2016, from NOAA's Climate Forecast System).
"""

import argparse
import time
from pathlib import Path

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process import kernels as flat

from matern import forget_tables
from spherekernels import Heat, Matern, VonMisesFisher
from spherekernels.base.arrays import Array
from spherekernels.maps.globe import points_on_globe
from spherekernels.maps.sphere import to_sphere
from spherekernels.read.loaders import rainfall_grid
from timing import markdown_table, print_machine

TIMES, CONCENTRATIONS, LENGTHS = (1e-4, 10), (0.05, 5e3), (1e-2, 1e1)
# The field's kernel, the search's start, and the name of the width.
FIELDS = {
    "heat, t = 0.03": (Heat(0.03), Heat(0.2, TIMES), "t"),
    "Matérn 3/2, ℓ = 0.3": (Matern(1.5, 0.3), Matern(1.5, 0.63), "length_scale"),
}
RBF = flat.RBF(0.63, LENGTHS)  # as wide as heat at t = 0.2
ON_RAINFALL = {
    "heat": Heat(0.02, TIMES),
    "vMF": VonMisesFisher(25, CONCENTRATIONS),
    "Matérn 1/2, arc": Matern(0.5, 0.2),
    "Matérn 1/2, chord": flat.Matern(0.2, LENGTHS, nu=0.5),
    "Matérn 3/2, arc": Matern(1.5, 0.2),
    "Matérn 3/2, chord": flat.Matern(0.2, LENGTHS, nu=1.5),
}


def fit(kernel: flat.Kernel, X: Array, y: Array) -> tuple[GaussianProcessRegressor, float]:
    """Return a process with its amplitude, width and noise learnt, and the seconds that took."""
    forget_tables()
    start = time.perf_counter()
    model = GaussianProcessRegressor(1.0 * kernel + flat.WhiteKernel(0.1), normalize_y=True)
    return model.fit(X, y), time.perf_counter() - start


def recovery_row(field: str, rows: int, draws: int) -> dict[str, object]:
    truth, start, name = FIELDS[field]
    start(np.eye(3), eval_gradient=True)  # numba loads its code once per process
    found = []
    for seed in range(draws):
        rng = np.random.default_rng(seed)
        X = to_sphere(rng.normal(size=(rows + 500, 3)))
        y = np.linalg.cholesky(truth(X) + 0.01 * np.eye(len(X))) @ rng.normal(size=len(X))
        (ours, seconds), (peer, peer_seconds) = (fit(k, X[:rows], y[:rows]) for k in (start, RBF))
        width = getattr(ours.kernel_.k1.k2, name) / getattr(truth, name)
        scores = [model.score(X[rows:], y[rows:]) for model in (ours, peer)]
        found.append([width, seconds, peer_seconds, *scores])
    widths, seconds, peer_seconds, score, peer_score = np.transpose(found)
    return {
        "field": field,
        "learnt / true": f"{widths.min():.2f} to {widths.max():.2f}",
        "within 25%": f"{np.sum(np.abs(widths - 1) <= 0.25)} of {draws}",
        "R²": f"{score.mean():.3f}",
        "RBF's R²": f"{peer_score.mean():.3f}",
        "s": f"{seconds.mean():.2f}",
        "RBF, s": f"{peer_seconds.mean():.2f}",
        "ratio": f"{seconds.sum() / peer_seconds.sum():.2f}",
        "worst ratio": f"{(seconds / peer_seconds).max():.2f}",
    }


def read_rainfall(path: Path) -> tuple[Array, Array]:
    """Return the centres of the one-degree cells as unit vectors, and log(1 + rainfall in mm)."""
    cells = rainfall_grid(path)
    X = points_on_globe(cells.lat.to_numpy(), cells.lon.to_numpy())
    return X, np.log1p(cells.rain.to_numpy())


def rainfall_rows(path: Path, rows: int, draws: int) -> list[dict[str, object]]:
    X, y = read_rainfall(path)
    area, found = np.hypot(X[:, 0], X[:, 1]), []
    for seed in range(draws):
        rng = np.random.default_rng(seed)
        cells = rng.permutation(rng.choice(len(X), rows + 2000, replace=False, p=area / area.sum()))
        train, test = cells[:rows], cells[rows:]
        for name, kernel in ON_RAINFALL.items():
            model = fit(kernel, X[train], y[train])[0]
            mean, spread = model.predict(X[test], return_std=True)
            score = 1 - np.mean((y[test] - mean) ** 2) / y[test].var()
            density = stats.norm.logpdf(y[test], mean, spread).mean()
            found.append([seed, name, score, density, np.exp(model.kernel_.k1.k2.theta[0])])
    table = pd.DataFrame(found, columns=["draw", "kernel", "score", "density", "width"])
    scores, densities, widths = (
        table.pivot(index="draw", columns="kernel", values=name) for name in table.columns[2:]
    )

    def gain(name: str, rival: str) -> str:
        gains = scores[name] - scores[rival]
        margin = stats.t.ppf(0.975, draws - 1) * gains.sem()
        return "" if name == rival else f"{gains.mean():+.5f} ± {margin:.5f}"

    return [
        {
            "kernel": name,
            "t, κ or ℓ": f"{widths[name].median():.3g}",
            "R²": f"{scores[name].mean():.4f}",
            "less heat's": gain(name, "heat"),
            "less the chord's": gain(name, name.replace("arc", "chord").replace("heat", "vMF")),
            "log density": f"{densities[name].mean():.3f}",
        }
        for name in ON_RAINFALL
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1000, help="training rows")
    parser.add_argument("--draws", type=int, default=5)
    parser.add_argument("--rainfall", type=Path)
    options = parser.parse_args()
    print_machine()
    print(f"{options.rows:,} training rows, {options.draws} draws.\n")
    if options.rainfall:
        print(markdown_table(rainfall_rows(options.rainfall, options.rows, options.draws)))
    else:
        print(markdown_table([recovery_row(name, options.rows, options.draws) for name in FIELDS]))


if __name__ == "__main__":
    main()
