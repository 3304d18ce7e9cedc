"""How often the headline's 95% interval holds the saved model's true accuracy.

Run `python benchmarks/headline_interval.py`. Each trial draws a study, scores the procedure as
`run` does, and fits the model on all its rows. The truth is its accuracy on 4,000 fresh rows.
The kernel is vMF, which in 100 dimensions predicts as the heat kernel does and needs no tables.
"""

import argparse
import warnings
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial

import numpy as np

from spherekernels import SphereSVC, compare
from spherekernels.base.arrays import Array
from spherekernels.base.threads import thread_count
from timing import markdown_table, print_machine

TAXA, DRIVERS, FRESH_ROWS = 100, 10, 4000


@dataclass(frozen=True)
class Design:
    """Classes differ by `effect` in the log abundance of some taxa, whose noise is 1."""

    name: str
    rows: int
    effect: float
    shares: tuple[float, ...] = (0.5, 0.5)
    rows_per_group: int = 1


DESIGNS = [
    Design("no signal", 130, 0.0),
    Design("weak", 130, 0.4),
    Design("strong", 130, 0.9),
    Design("60 rows", 60, 0.8),
    Design("four uneven classes", 200, 0.8, (0.4, 0.3, 0.2, 0.1)),
    Design("40 donors of 4 rows", 160, 0.9, rows_per_group=4),
]


def draw(design: Design, rows: int, rng: np.random.Generator) -> tuple[Array, Array, Array]:
    groups = np.arange(rows) // design.rows_per_group
    y = np.searchsorted(np.cumsum(design.shares), (groups + 0.5) / (groups.max() + 1))
    own, shared = rng.normal(size=(2, rows, TAXA))
    logs = np.linspace(2, -2, TAXA) + (own + shared[groups]) / np.sqrt(2)
    logs += design.effect * (np.arange(TAXA) // DRIVERS == y[:, None] - 1)
    return rng.poisson(10 * np.exp(logs)), y, groups


def trial(design: Design, seed: int) -> tuple[bool, float, float, float]:
    rng = np.random.default_rng(seed)
    X, y, groups = draw(design, design.rows, rng)
    groups = groups if design.rows_per_group > 1 else None
    warnings.simplefilter("ignore", UserWarning)  # the cautions, as where there is no signal
    found = compare(X, y, ["auto vmf"], groups, random_state=seed).scores.iloc[0]
    truth = (
        SphereSVC("vmf", "auto").fit(X, y, groups=groups).score(*draw(design, FRESH_ROWS, rng)[:2])
    )
    width = found.score_high - found.score_low
    return found.score_low <= truth <= found.score_high, width, found.score, truth


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=150)
    trials = parser.parse_args().trials
    print_machine()
    names, table = ("coverage", "width", "headline", "true accuracy"), []
    with ProcessPoolExecutor(thread_count()) as pool:
        for design in DESIGNS:
            means = 100 * np.mean(list(pool.map(partial(trial, design), range(trials))), axis=0)
            row = {f"{name}, %": f"{mean:.1f}" for name, mean in zip(names, means, strict=True)}
            table.append({"design": design.name, **row})
    print(markdown_table(table))


if __name__ == "__main__":
    main()
