"""`SphereSVC()` against its peers: accuracy, probabilities, drivers, time and size.

Run `python benchmarks/best_model.py DATA_FOLDER [PART ...]`. real_data.py names the files.
"""

import argparse
import tempfile
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.datasets import load_digits
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import GridSearchCV, StratifiedKFold, cross_val_predict

import real_data
from spherekernels import SphereSVC, compare
from spherekernels.base.arrays import Array, Matrix
from spherekernels.base.threads import thread_count
from spherekernels.maps.named import SPHERE_MAPS
from timing import best_time, markdown_table, print_machine

Rows = Iterator[dict[str, Any]]

# Published by KernelBiome's authors, on the same folds: their method, and their forest.
PUBLISHED = [
    *[(70.0, 72.1), (77.2, 80.6), (63.5, 62.5), (60.6, 61.1)],
    *[(95.6, 94.7), (75.4, 76.1), (87.3, 85.4)],
]
SINGLE_MAPS = (
    "l2",
    "sqrt",
    "fourth_root",
    "presence",
    "log_share",
    "log1p+idf+l2",
    "presence+idf+l2",
)
CACHE = Path("results/downloads")


def in_parallel(work: Callable[[Any], Any], jobs: Any) -> list[Any]:
    with ProcessPoolExecutor(thread_count()) as pool:
        return list(pool.map(work, jobs))


def accuracy(X: Matrix, y: Array, folds: int, map: str, seed: int) -> float:
    arguments = {"map": map} if map == "auto" else SPHERE_MAPS[map].arguments
    cv = StratifiedKFold(folds, shuffle=True, random_state=seed)
    return 100 * np.mean(cross_val_predict(SphereSVC(**arguments, n_jobs=1), X, y, cv=cv) == y)


def microbiomes(folder: Path) -> Rows:
    """KernelBiome's protocol: 10 folds, predictions pooled, the median over seeds 100 to 119."""
    found = []
    for task, published in zip(real_data.MICROBIOMES, PUBLISHED, strict=True):
        scored = partial(accuracy, *real_data.microbiome(folder, task), 10, "auto")
        found.append([np.median(in_parallel(scored, range(100, 120))), *published])
    tasks = [*real_data.MICROBIOMES, "mean"]
    for task, scores in zip(tasks, [*found, np.mean(found, axis=0)], strict=True):
        names = ("auto", "KernelBiome", "its forest")
        yield {"task": task} | {k: f"{score:.1f}" for k, score in zip(names, scores, strict=True)}


def cohorts(folder: Path) -> Rows:
    """ROC AUC on each cohort of colorectal cancer, after training on the other four."""
    X, y, cohort = real_data.cohorts(folder)
    models = {"auto": SphereSVC(), "500 trees": RandomForestClassifier(500, random_state=0)}
    for name, model in models.items():
        areas = {}
        for one in np.unique(cohort):
            p = model.fit(X[cohort != one], y[cohort != one]).predict_proba(X[cohort == one])
            areas[one] = roc_auc_score(y[cohort == one], p[:, 1])
        areas["mean"] = np.mean(list(areas.values()))
        yield {"model": name} | {key: f"{area:.3f}" for key, area in areas.items()}


def maps(folder: Path) -> Rows:
    """Accuracy over 3 folds. Each single map has the full search, and the best is picked after."""
    for name, (X, y) in {
        "digits": load_digits(return_X_y=True),
        "gene counts": real_data.gene_counts(folder),
        "WebKB": real_data.documents(folder, "webkb"),
        "R8": real_data.documents(folder, "r8"),
    }.items():
        names = ("auto", *SINGLE_MAPS)
        scores = in_parallel(partial(accuracy, X, y, 3, seed=0), names)
        yield {"data": name} | {k: f"{score:.1f}" for k, score in zip(names, scores, strict=True)}


def shuffled_headline(X: Array, y: Array, seed: int) -> tuple[float, float, bool]:
    y = np.random.default_rng(seed).permutation(y)
    warnings.simplefilter("ignore", UserWarning)  # that the model is no better than chance
    row = compare(X, y, ["auto"], random_state=seed, repeats=1).scores.iloc[0]
    return row.accuracy, row.balanced_accuracy, row.score_low > row.chance


def shuffles(folder: Path) -> Rows:
    """The headline's procedure on the cirrhosis table, with its labels shuffled 30 times."""
    X, y = real_data.microbiome(folder, "qin cirrhosis")
    found = 100 * np.array(in_parallel(partial(shuffled_headline, X, y), range(30)))
    names = ("accuracy", "balanced accuracy", "called better than chance")
    for name, values in zip(names, found.T, strict=True):
        yield {"%": name, "mean": f"{values.mean():.1f} ± {values.std(ddof=1) / 30**0.5:.1f}"}


def few_of_each(y: Array, classes: Array, count: int) -> Array:
    return np.concatenate([np.flatnonzero(y == name)[:count] for name in classes])


def probabilities(folder: Path) -> Rows:
    """Held-out log loss. Logistic regression's C is tuned for that very loss."""
    digits, digit = load_digits(return_X_y=True)
    (X, y), test = (real_data.banking(folder, part, CACHE) for part in ("train", "test"))
    few = few_of_each(y, np.unique(y), 20)
    for name, train, (new, truth), options in [
        ("digits", (digits[::2] / 16, digit[::2]), (digits[1::2] / 16, digit[1::2]), {}),
        ("Banking77, 20 rows an intent", (X[few], y[few]), test, {}),
        ("Banking77", (X, y), test, {}),
        ("Banking77, 1,000 landmarks", (X, y), test, {"approximate": True, "landmarks": 1000}),
    ]:
        grid = {"C": [3, 10, 30, 100, 300]}
        peer = GridSearchCV(LogisticRegression(max_iter=500), grid, scoring="neg_log_loss", cv=3)
        row = {"data": name}
        for method, model in {"auto": SphereSVC(map="auto", **options), "logistic": peer}.items():
            model.fit(*train)
            loss = log_loss(truth, model.predict_proba(new))
            row[method] = f"{loss:.3f} ({100 * np.mean(model.predict(new) == truth):.1f}%)"
        yield row


def planted(seed: int, fold_change: float, rows: int = 150) -> tuple[Array, Array, Array]:
    """Counts of 500 taxa, of which 10 among the commoner half are raised or lowered in a class."""
    rng, y = np.random.default_rng(seed), np.arange(rows) % 2
    means = np.sort(rng.normal(0, 2, 500))
    drivers, logs = rng.choice(np.arange(250, 500), 10, False), means + rng.normal(size=(rows, 500))
    logs[:, drivers] += np.outer(y, np.log(fold_change) * np.resize([1, -1], 10))
    shares = np.exp(logs) / np.exp(logs).sum(axis=1, keepdims=True)
    return rng.multinomial(rng.integers(5000, 20_000, rows), shares), y, drivers


def drivers_found(fold_change: float, seed: int) -> list[int]:
    X, y, truth = planted(seed, fold_change)
    ours = SphereSVC(map="auto", n_jobs=1).fit(X, y).influence(X).influence.to_numpy()
    theirs = RandomForestClassifier(500, random_state=0).fit(X, y).feature_importances_
    return [np.isin(np.argsort(-values)[:20], truth).sum() for values in (ours, theirs)]


def drivers(folder: Path) -> Rows:
    """Of 10 planted drivers, the mean number in the top 20, over 20 simulations of 150 rows."""
    for fold_change in (1.5, 2, 3):
        ours, theirs = np.mean(in_parallel(partial(drivers_found, fold_change), range(20)), axis=0)
        yield {"fold change": fold_change, "influence": f"{ours:.1f}", "forest": f"{theirs:.1f}"}


def speed(folder: Path) -> Rows:
    """Seconds for a fit, the best of 3, each on new rows so that no kernel's table is reused."""
    rng = np.random.default_rng(0)
    for name, (X, y) in {
        "150 × 500 counts": planted(0, 2)[:2],
        "cirrhosis": real_data.microbiome(folder, "qin cirrhosis"),
        "gene counts": real_data.gene_counts(folder),
        "digits": load_digits(return_X_y=True),
        "WebKB": real_data.documents(folder, "webkb"),
    }.items():

        def fit(model: Any, X: Matrix = X, y: Array = y) -> Any:
            rows = rng.permutation(len(y))[:-3]
            return model.fit(X[rows], y[rows])

        auto, forest = SphereSVC(map="auto"), RandomForestClassifier(500, n_jobs=thread_count())
        models = {"auto": auto, "500 trees": forest}
        times = {key: best_time(partial(fit, model), 3) for key, model in models.items()}
        times["influence"] = best_time(partial(auto.influence, X), 1)
        yield {"data": name} | {key: f"{seconds:.2f}" for key, seconds in times.items()}


def size(folder: Path) -> Rows:
    """The saved file of a model of 3,000 × 2,000 counts, in MB."""
    rng, y = np.random.default_rng(0), np.arange(3000) % 2
    X = rng.poisson(np.exp(rng.normal(0, 1.5, 2000) + rng.normal(size=(3000, 2000))))
    X[y == 1, :20] *= 2
    for keep_rows in (False, True):
        with tempfile.TemporaryDirectory() as scratch:
            SphereSVC(keep_rows=keep_rows).fit(X, y).save(path := Path(scratch, "model.npz"))
            yield {"keep_rows": keep_rows, "MB": f"{path.stat().st_size / 1e6:.1f}"}


def run_parts(description: str | None, *functions: Callable[[Path], Rows]) -> None:
    """Print the table of each part that the command line names, or of all."""
    parts = {part.__name__: part for part in functions}
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("folder", type=Path)
    parser.add_argument("parts", nargs="*", default=list(parts), help=", ".join(parts))
    arguments = parser.parse_args()
    warnings.filterwarnings("ignore", module="sklearn")
    print_machine()
    for name in arguments.parts:
        print(parts[name].__doc__, markdown_table(list(parts[name](arguments.folder))), sep="\n\n")
        print(flush=True)


if __name__ == "__main__":
    run_parts(__doc__, microbiomes, cohorts, maps, shuffles, probabilities, drivers, speed, size)
