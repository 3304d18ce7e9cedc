"""How often a study that was given no group is fooled by repeated subjects, or groups needlessly.

Run `python benchmarks/grouping.py`. Each trial draws counts, documents, measurements or embeddings,
and calls the study's own steps without Snakemake.

Repeated subjects: 10 to 100 people with 2 to 8 rows each, whose class is a coin toss a person. Any
advice to use the model is wrong. Their column has a usual name, or an unknown one over codes or
first names. The model has the vMF kernel and is scored on one repeat of five folds, for speed.

Independent rows: 60 to 400, with ten columns of ordinary metadata. The class and most of the
columns truly shift the rows, each by 0 to 1 times a row's own noise. To group or stop is needless.
"""

import argparse
import warnings
from concurrent.futures import ProcessPoolExecutor
from itertools import product

import numpy as np
import pandas as pd

from spherekernels import compare
from spherekernels.base.arrays import Array
from spherekernels.base.errors import InputError
from spherekernels.base.threads import thread_count
from spherekernels.read.dataset import Dataset
from spherekernels.read.options import ReadOptions
from spherekernels.steps.dataset import grouped
from spherekernels.validation.facts import GROUP, Facts
from spherekernels.validation.rules import beats_chance
from timing import markdown_table, print_machine

COLUMNS = 80
KINDS = ("counts", "documents", "measurements", "embeddings")
LIKENESS = {"weak": 0.1, "medium": 0.4, "strong": 0.8}  # the subject's share of a row's variance
FIRST_NAMES = ["".join(parts) for parts in product("BDFGHKLMNR", "aeiou", ("na", "ri"))]
NAMINGS = {
    "usual name": lambda people: {"subject_id": [f"P{k:02}" for k in people]},
    "unknown name, codes": lambda people: {"kennung": [f"K{k:02}" for k in people]},
    "unknown name, first names": lambda people: {"who": np.array(FIRST_NAMES)[people]},
}


def observed(kind: str, latent: Array, rng: np.random.Generator) -> Array:
    if kind == "counts":
        return rng.poisson(np.exp(np.linspace(4, -1, COLUMNS) + latent))
    if kind == "documents":  # each latent column drives the use of ten words
        rates = np.repeat(np.exp(latent), 10, axis=1) / np.arange(10, 10 + 10 * COLUMNS)
        return rng.multinomial(60, rates / rates.sum(axis=1, keepdims=True))
    if kind == "measurements":
        return (10 + latent[:, :20]) * np.geomspace(0.1, 100, 20)
    return latent / np.linalg.norm(latent, axis=1, keepdims=True)


def decision(X: Array, y: Array, metadata: dict[str, Array]) -> tuple[str, Facts | None]:
    """Return what the study does with these rows, and the facts under which it goes on."""
    table = pd.DataFrame(metadata).astype(str).rename(index="s{}".format)
    data = Dataset(X.astype(float), y.astype(str), Facts(table), np.arange(X.shape[1]).astype(str))
    try:
        facts = grouped(data, ReadOptions())[0]
    except InputError:
        return "stopped", None
    return "grouped" if GROUP in facts.roles else "left alone", facts


def repeated_subjects(seed: int) -> dict[str, object]:
    rng, kind = np.random.default_rng([0, seed]), KINDS[seed % 4]
    likeness, naming = list(LIKENESS)[seed // 4 % 3], list(NAMINGS)[seed // 12 % 3]
    count, share = round(10 ** rng.uniform(1, 2)), LIKENESS[likeness]
    people = np.repeat(np.arange(count), rng.integers(2, rng.integers(2, 9) + 1, count))
    while not 3 <= (tosses := rng.integers(2, size=count)).sum() <= count - 3:
        pass  # a study needs three people of each class
    own, shared = rng.normal(size=(2, len(people), COLUMNS))
    X = observed(kind, share**0.5 * shared[people] + (1 - share) ** 0.5 * own, rng)
    done, facts = decision(X, tosses[people], NAMINGS[naming](people))
    is_advised = False
    if facts is not None:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", UserWarning)  # that the model is no better than chance
            found = compare(X, tosses[people], ["auto vmf"], facts.groups, seed, repeats=1)
        is_advised = beats_chance(found.scores.iloc[0])
    return {"kind": kind, "likeness": likeness, "naming": naming, "done": done, "wrong": is_advised}


def independent_rows(seed: int) -> dict[str, object]:
    rng, kind = np.random.default_rng([1, seed]), KINDS[seed % 4]
    rows = rng.integers(60, 401)

    def levels(fewest: int, most: int) -> Array:
        return rng.integers(rng.integers(fewest, most + 1), size=rows)

    subtype, site, batch, day = levels(4, 20), levels(2, 6), levels(2, 12), levels(10, 60)
    sex, plate, age = levels(2, 2), np.arange(rows) // 48, rng.integers(20, 80, rows)
    y, latent = subtype % 2, rng.normal(size=(rows, COLUMNS))
    for level in (y, subtype, site, batch, day, sex, plate):
        latent += rng.uniform() * rng.normal(size=(level.max() + 1, COLUMNS))[level]
    latent += rng.uniform() * np.outer((age - 50) / 17, rng.normal(size=COLUMNS))
    metadata = {
        "sex": np.array(["f", "m"])[sex],
        "centre": [f"C{k}" for k in site],
        "batch": [f"B{k}" for k in batch],
        "plate": plate,
        "well": [f"{'ABCDEF'[k % 6]}{k % 48 // 6 + 1}" for k in range(rows)],
        "age": age,
        "bmi": rng.normal(25, 4, rows).round(1),
        "height": rng.normal(170, 9, rows).round().astype(int),
        "subtype": [f"T{k}" for k in subtype],
        "collection_date": (np.datetime64("2020-01-01") + day).astype(str),
    }
    done = decision(observed(kind, latent / latent.std(), rng), y, metadata)[0]
    return {"kind": kind, "done": done, "wrong": done != "left alone"}


def shares(trials: pd.DataFrame, by: list[str], wrong: str) -> str:
    parts = [("all", trials), *(part for name in by for part in trials.groupby(name, sort=False))]
    return markdown_table(
        [
            {"studies": name, "trials": len(part)}
            | {
                f"{done}, %": f"{100 * (part.done == done).mean():.1f}"
                for done in ("grouped", "stopped")
            }
            | {f"{wrong}, %": f"{100 * part.wrong.mean():.1f}"}
            for name, part in parts
        ]
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=144, help="twice as many without subjects")
    trials = parser.parse_args().trials
    print_machine()
    with ProcessPoolExecutor(thread_count()) as pool:
        found = pd.DataFrame(pool.map(independent_rows, range(2 * trials)))
        print(f"Independent rows\n\n{shares(found, ['kind'], 'either')}\n", flush=True)
        found = pd.DataFrame(pool.map(repeated_subjects, range(trials)))
        by = ["kind", "likeness", "naming"]
        print(f"Repeated subjects\n\n{shares(found, by, 'model advised')}")


if __name__ == "__main__":
    main()
