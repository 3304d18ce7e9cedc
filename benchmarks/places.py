"""Kriging of rainfall from clumped and even stations, beside PyKrige and scikit-learn's process.

Run `python benchmarks/places.py DATA_FOLDER [PART ...]`. The folder holds annual-precip.json.gz.
Both peers get the exponential kernel, their best on this field, and learn its width and noise.
"""

import time
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from pykrige.ok import OrdinaryKriging
from scipy.spatial import KDTree
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import Matern, WhiteKernel

from best_model import Rows, in_parallel, run_parts
from spherekernels import SphereRidge
from spherekernels.base.arrays import Array
from spherekernels.maps.globe import degrees_of, kilometres, points_on_globe
from spherekernels.read.loaders import rainfall_grid

Z = 1.6449
BANDS = {"to 250 km": (0, 250), "to 1,000 km": (250, 1000), "beyond": (1000, np.inf)}


def draw(folder: Path, seed: int, stations: int, clumps: int) -> list[Array]:
    """Return stations in clumps of 1,000 km radius, or anywhere, and 4,000 other cells by area."""
    cells, rng = rainfall_grid(folder / "annual-precip.json.gz"), np.random.default_rng(seed)
    X, y = points_on_globe(cells.lat, cells.lon), np.log1p(cells.rain.to_numpy(float))
    area = np.cos(np.radians(cells.lat.to_numpy()))
    odds = area.copy()
    if clumps:
        centres = X[rng.choice(len(X), clumps, p=area / area.sum())]
        odds *= kilometres(KDTree(centres).query(X)[0]) < 1000
    train = rng.choice(len(X), stations, replace=False, p=odds / odds.sum())
    area[train] = 0
    test = rng.choice(len(X), 4000, replace=False, p=area / area.sum())
    return [X[train], y[train], X[test], y[test]]


def ours(X: Array, y: Array, new: Array) -> tuple[Array, Array]:
    model = SphereRidge().fit(X, y)
    return model.predict(new), np.ptp(model.predict_interval(new), axis=1) / 2


def process(X: Array, y: Array, new: Array) -> tuple[Array, Array]:
    kernel = 1.0 * Matern(0.3, nu=0.5) + WhiteKernel(0.1)
    mean, spread = GaussianProcessRegressor(kernel, normalize_y=True).fit(X, y).predict(new, True)
    return mean, Z * spread


def pykrige(X: Array, y: Array, new: Array) -> tuple[Array, Array]:
    (north, east), (new_north, new_east) = degrees_of(X), degrees_of(new)
    model = OrdinaryKriging(east, north, y, "exponential", coordinates_type="geographic", nlags=30)
    mean, variance = model.execute("points", new_east, new_north)
    return np.asarray(mean), Z * np.sqrt(np.maximum(np.asarray(variance), 0))


def scores(X: Array, new: Array, truth: Array, mean: Array, half: Array) -> dict[str, float]:
    error, away = np.abs(truth - mean), kilometres(KDTree(X).query(new)[0])
    held = {k: pd.Series(error <= half)[(away > a) & (away <= b)] for k, (a, b) in BANDS.items()}
    return {
        "R²": 1 - np.mean(error**2) / truth.var(),
        "interval score": np.mean(2 * half + 20 * np.maximum(error - half, 0)),
        **{f"held {k}": part.mean() if len(part) >= 50 else np.nan for k, part in held.items()},
    }


def one_draw(folder: Path, seed: int) -> list[dict[str, object]]:
    X, y, new, truth = draw(folder, seed, 600, 6 * (seed < 5))
    name = f"clumped {seed + 1}" if seed < 5 else "even"
    return [
        {"stations": name, "model": fit.__name__, **scores(X, new, truth, *fit(X, y, new))}
        for fit in (ours, process, pykrige)
    ]


def accuracy(folder: Path) -> Rows:
    """600 stations, scored over the world. A lower interval score is better; 0.9 should hold."""
    found = pd.concat(map(pd.DataFrame, in_parallel(partial(one_draw, folder), range(6))))
    means = found[found.stations != "even"].groupby("model", sort=False).mean(numeric_only=True)
    found = pd.concat([found, means.reset_index().assign(stations="clumped, mean")])
    yield from found.round(3).fillna("").to_dict("records")


def speed(folder: Path) -> Rows:
    """Seconds for a fit of 2,000 even stations, with all choices and the kernels' tables."""
    X, y, new, _ = draw(folder, 0, 2000, 0)
    for fit in (ours, process):
        started = time.perf_counter()
        fit(X, y, new[:1])
        yield {"model": fit.__name__, "seconds": f"{time.perf_counter() - started:.1f}"}


if __name__ == "__main__":
    run_parts(__doc__, accuracy, speed)
