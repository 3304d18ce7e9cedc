"""`SphereRidge` against its peers: errors on microbiomes, the search's speed, and 100,000 rows.

Run `python benchmarks/regression.py DATA_FOLDER [PART ...]`. real_data.py names the files.
"""

import resource
import time
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.kernel_ridge import KernelRidge
from sklearn.model_selection import GridSearchCV, KFold

import real_data
from best_model import Rows, in_parallel, run_parts
from spherekernels import SphereRidge, VonMisesFisher
from spherekernels.base.arrays import Array
from spherekernels.base.threads import thread_count
from spherekernels.ridge.search import PENALTIES, RIDGE_STEPS

# Published by KernelBiome's authors, on the same folds: their method, and their forest.
PUBLISHED = [(2.851, 2.782), (0.249, 0.239), (263, 243), (259, 294)]


def held_out(X: Array, y: Array, seed: int) -> tuple[float, float]:
    predicted, ends = np.empty(len(y)), np.empty((len(y), 2))
    for train, test in KFold(10, shuffle=True, random_state=seed).split(X):
        model = SphereRidge(map="auto", n_jobs=1).fit(X[train], y[train])
        predicted[test], ends[test] = model.predict(X[test]), model.predict_interval(X[test])
    return np.mean((predicted - y) ** 2), np.mean((ends[:, 0] <= y) & (y <= ends[:, 1]))


def microbiomes(folder: Path) -> Rows:
    """KernelBiome's protocol: squared errors over 10 folds, the median over seeds 100 to 119."""
    for task, (theirs, forest) in zip(real_data.NUMBERS, PUBLISHED, strict=True):
        X, y = real_data.microbiome(folder, task)
        errors, covered = np.transpose(
            in_parallel(partial(held_out, X, y.astype(float)), range(100, 120))
        )
        yield {
            "task": task,
            "auto": f"{np.median(errors):.4g}",
            "KernelBiome": theirs,
            "its forest": forest,
            "variance": f"{y.astype(float).var():.4g}",
            "inside 90% intervals": f"{covered.mean():.1%}",
        }


def field(rows: int, seed: int) -> tuple[Array, Array]:
    """Waves of several lengths on the globe, with noise that leaves a best R² of about 0.97."""
    X, rng = np.random.default_rng(seed).normal(size=(rows, 3)), np.random.default_rng(0)
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    waves = np.cos(X @ (rng.normal(size=(3, 64)) * np.geomspace(1, 10, 64)) + rng.uniform(0, 7, 64))
    return X, waves.sum(axis=1) + np.random.default_rng(seed + 1).normal(size=rows)


def search(folder: Path) -> Rows:
    """The default grid on 2,000 rows. The peer gets each width's matrix, and 5 folds."""
    (X, y), (new, truth) = field(2000, 1), field(2000, 3)
    started = time.perf_counter()
    ours = SphereRidge("vmf").fit(X, y)
    seconds, started, searches = time.perf_counter() - started, time.perf_counter(), []
    for step in RIDGE_STEPS:
        kernel, scale = VonMisesFisher(2.0**step), -np.expm1(-(2.0**step))
        grid = {"alpha": scale * np.array(PENALTIES)}
        peer = GridSearchCV(KernelRidge(kernel="precomputed"), grid, n_jobs=thread_count())
        searches.append((peer.fit(kernel(X), y - y.mean()), kernel))
    theirs = time.perf_counter() - started
    peer, kernel = max(searches, key=lambda pair: pair[0].best_score_)
    yield {
        "ours, s": f"{seconds:.1f}",
        "GridSearchCV, s": f"{theirs:.1f}",
        "ratio": f"{theirs / seconds:.1f}",
        "R², ours": f"{ours.score(new, truth):.3f}",
        "R², theirs": f"{peer.score(kernel(new, X), truth - y.mean()):.3f}",
    }


def large(folder: Path) -> Rows:
    """100,000 points on the globe, through landmarks. Run it alone: the memory is the process's."""
    started, (new, truth) = time.perf_counter(), field(5000, 3)
    model = SphereRidge().fit(*field(100_000, 1))
    seconds, ends = time.perf_counter() - started, model.predict_interval(new)
    yield {
        "seconds": f"{seconds:.0f}",
        "GiB": f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.1f}",
        "R²": f"{model.score(new, truth):.3f}",
        "inside 90% intervals": f"{np.mean((ends[:, 0] <= truth) & (truth <= ends[:, 1])):.1%}",
    }


if __name__ == "__main__":
    run_parts(__doc__, microbiomes, search, large)
