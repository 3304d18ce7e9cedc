"""`SphereClustering()` beside k-means and EVoC: agreement with labels, noise, and speed.

Run `python benchmarks/clusters.py DATA_FOLDER [PART ...]`. real_data.py names the files.
"""

import resource
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from evoc import EVoC
from sklearn.cluster import KMeans
from sklearn.datasets import load_digits
from sklearn.metrics import adjusted_rand_score
from sklearn.neighbors import NearestCentroid

import real_data
from best_model import CACHE, Rows, in_parallel, run_parts
from spherekernels import SphereClustering, read_dataset
from spherekernels.base.arrays import Array, dense
from spherekernels.maps.named import SPHERE_MAPS


def evoc(rows: Array) -> Array:
    """Its unassigned rows go to their nearest cluster."""
    labels = EVoC(random_state=0).fit_predict(rows.astype(np.float32))
    if (known := labels >= 0).all() or len(set(labels[known])) < 2:
        return labels
    return np.where(known, labels, NearestCentroid().fit(rows[known], labels[known]).predict(rows))


def agreement(folder: Path) -> Rows:
    """100 × the adjusted Rand index. Ours gets raw values; the peers get the named map."""

    def read(stem: str, *arguments: object, **options: object) -> tuple:
        data = read_dataset(real_data.located(folder, stem), *arguments, **options)
        return data.X, data.y

    lines = real_data.located(folder, "sc_celseq2_5cl_p1.metadata")
    found = []
    for name, map, (X, y) in [
        ("Banking77", "l2", real_data.banking(folder, "test", CACHE)),
        ("digits", "l2", load_digits(return_X_y=True)),
        ("R8", "log1p+idf+l2", read("r8-test-stemmed")),
        ("blood cells", "l2", read("10x_pbmc68k_reduced", "bulk_labels", layer="raw")),
        ("gene counts", "sqrt", real_data.gene_counts(folder)),
        ("cell lines", "sqrt", read("sc_celseq2_5cl_p1.count", "cell_line_demuxlet", lines)),
    ]:
        rows, model = dense(SPHERE_MAPS[map].fit(X).apply(X)), SphereClustering().fit(X)
        means = KMeans(len(set(y)), n_init=3, random_state=0).fit_predict(rows)
        said = {"ours": model.labels_, "k-means, told k": means, "EVoC": evoc(rows)}
        found.append({method: 100 * adjusted_rand_score(y, own) for method, own in said.items()})
        counts = {"clusters": f"{model.n_clusters_} for {len(set(y))}"}
        counts["predict = labels_"] = f"{np.mean(model.predict(X) == model.labels_):.0%}"
        yield {"data": name} | {k: f"{value:.0f}" for k, value in found[-1].items()} | counts
    means = {k: f"{np.mean([one[k] for one in found]):.1f}" for k in found[0]}
    yield {"data": "mean"} | means | dict.fromkeys(counts, "")


def _shares(rng: np.random.Generator, logs: Array) -> Array:
    rates = np.exp(logs) / np.exp(logs).sum(axis=1, keepdims=True)
    return rng.multinomial(rng.integers(2000, 20_000, len(logs)), rates)


def _arc(rng: np.random.Generator, n: int) -> Array:
    t = np.outer(rng.uniform(0, 1, n), [1, 2, 3]) * 2
    return np.hstack([np.sin(t), np.cos(t)]) @ rng.normal(size=(6, 40)) + rng.normal(
        0, 0.3, (n, 40)
    )


NO_CLUSTERS: dict[str, Callable[[np.random.Generator, int], Array]] = {
    "normal, 3 to 400 columns": lambda rng, n: rng.normal(size=(n, int(3 * 130 ** rng.random()))),
    "uniform, 2 to 30 columns": lambda rng, n: rng.random((n, int(2 * 15 ** rng.random()))),
    "counts at uneven depths": lambda rng, n: _shares(
        rng, rng.normal(0, 1.5, 200) + rng.normal(0, 0.7, (n, 200))
    ),
    "random words": lambda rng, n: rng.multinomial(30, (p := 1 / np.arange(5, 2000)) / p.sum(), n),
    "one gradient of taxa": lambda rng, n: _shares(
        rng, np.outer(rng.uniform(-1, 1, n), rng.normal(size=200)) + rng.normal(0, 0.3, (n, 200))
    ),
    "one winding gradient": _arc,
}


def clusters_in(job: tuple[str, int]) -> int:
    rng = np.random.default_rng(job[1])
    rows = NO_CLUSTERS[job[0]](rng, int(30 * 50 ** rng.random()))
    return SphereClustering(n_jobs=1).fit(rows).n_clusters_


def noise(folder: Path) -> Rows:
    """Data with no clusters, in 50 draws of 30 to 1,500 rows each."""
    for name in NO_CLUSTERS:
        found = np.array(in_parallel(clusters_in, [(name, seed) for seed in range(50)]))
        yield {"data": name, "one cluster": f"{np.mean(found == 1):.0%}"}


def speed(folder: Path) -> Rows:
    """100,000 × 384 in 50 clusters, compiled beforehand. Run it alone, for the memory."""
    rng = np.random.default_rng(0)
    y, X = rng.integers(50, size=100_000), rng.standard_normal((100_000, 384), np.float32)
    X += 0.7 * rng.standard_normal((50, 384), np.float32)[y]
    X /= np.linalg.norm(X, axis=1, keepdims=True)
    for name, model in {"ours": SphereClustering(), "EVoC": EVoC()}.items():
        model.fit(X[:12_000])
        started, labels = time.perf_counter(), model.fit_predict(X)
        yield {
            "method": name,
            "seconds": f"{time.perf_counter() - started:.1f}",
            "ARI": f"{adjusted_rand_score(y, labels):.2f}",
            "GiB so far": f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**20:.1f}",
        }


if __name__ == "__main__":
    run_parts(__doc__, speed, agreement, noise)
