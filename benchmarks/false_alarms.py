"""How often the paired tests cry wolf, and how often they find a true gap.

Run `python benchmarks/false_alarms.py`. Each trial draws two Gaussian classes and fits one learner
on each of two sets of columns. If the sets are exchangeable the two methods are equally good, and
every verdict is a false alarm. For power, the first set separates the classes further; the true
gap is the mean difference in accuracy over all trials. The fixed split is the first fold.

In the grouped designs the rows of a group share a shift, so that they are right or wrong together.
"donors" has 25 groups of one class each, from 2 to 32 rows. "sites" has 8 groups with both classes,
of which one holds half of the rows.
"""

import argparse
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import product

import numpy as np
import pandas as pd
from scipy import stats
from scipy.spatial.distance import cdist

from spherekernels.base.arrays import Array
from spherekernels.base.threads import thread_count
from spherekernels.svm.solver import Problem, solve_by_smo
from spherekernels.validation.folds import assign_folds, fold_novelty, most_freedom
from spherekernels.validation.intervals import ALPHA, BETTER, NO_DIFFERENCE, WORSE, mcnemar_interval
from spherekernels.validation.plan import Fit, plain_fits
from spherekernels.validation.rules import RESAMPLED, Pair
from timing import markdown_table, print_machine

ROWS, COLUMNS, FOLDS, REPEATS = 200, 5, 5, 3
CONTRASTS = 6  # what one map adds to a study's list
SEPARATION, WIDER_SEPARATION = 1.5, 2.5  # of the classes' means, in standard deviations
LEVELS = (ALPHA, ALPHA / CONTRASTS)
Y = np.arange(ROWS) % 2
GROUP_SPREAD = 0.7  # of a group's shift, in standard deviations of a row
DONOR_SIZES = ([32, 20, 12, 8, 6, 5, 4, 3, 3, 3, 2, 2], [28, 18, 12, 10, 8, 6, 4, 3, 3, 2, 2, 2, 2])
DONORS = np.column_stack(
    [
        np.repeat(np.arange(len(sizes)) + 12 * label, sizes)
        for label, sizes in enumerate(DONOR_SIZES)
    ]
).ravel()
DESIGNS = {
    "rows": None,
    "donors": DONORS,
    "sites": np.repeat(np.arange(8), [100, 40, 20, 12, 10, 6, 6, 6]),
}

Learner = Callable[[Array, list[Fit]], list[Array]]


def nearest_mean(X: Array, fits: list[Fit]) -> list[Array]:
    means = [[X[f.train[Y[f.train] == label]].mean(axis=0) for label in (0, 1)] for f in fits]
    return [cdist(X[f.tests[0]], m).argmin(axis=1) for f, m in zip(fits, means, strict=True)]


def nearest_neighbour(X: Array, fits: list[Fit]) -> list[Array]:
    distances = cdist(X, X)
    return [Y[f.train[distances[f.tests[0]][:, f.train].argmin(axis=1)]] for f in fits]


def svm(X: Array, fits: list[Fit]) -> list[Array]:
    """The RBF kernel at step 0 and C = 1."""
    squares = cdist(X, X, "sqeuclidean")
    K = (np.expm1(-squares / np.median(squares)) / -np.expm1(-1)).astype(np.float32)
    tasks = [Problem(f.train, f.tests[0], np.ones(1), np.ones(2)) for f in fits]
    return [solve_by_smo(K, Y, task, np.zeros(1, np.uint8)).classes[0] for task in tasks]


def draw(gap: float, groups: Array | None, rng: np.random.Generator) -> Array:
    X = rng.normal(size=(ROWS, COLUMNS)) + Y[:, None] * gap / COLUMNS**0.5
    if groups is not None:
        # A site shifts its two classes differently, or the shift would hardly matter.
        X += GROUP_SPREAD * rng.normal(size=(groups.max() + 1, 2, COLUMNS))[groups, Y]
    return X


def trial(
    learner: Learner, separation: float, groups: Array | None, seed: int
) -> tuple[float, dict[tuple[str, float], str]]:
    """The difference in accuracy, and each test's verdict at each level."""
    rng, assignment = np.random.default_rng(seed), assign_folds(Y, FOLDS, REPEATS, seed, groups)
    fits = plain_fits(assignment)
    sizes = [len(fit.tests[0]) for fit in fits]
    folds = pd.DataFrame({"test_rows": sizes, "novelty": fold_novelty(assignment, groups).ravel()})
    folds = folds.assign(train_rows=ROWS - folds.test_rows, most_freedom=most_freedom(groups))
    repeat, fold = np.divmod(np.repeat(np.arange(len(fits)), sizes), FOLDS)
    label = Y[np.concatenate([fit.tests[0] for fit in fits])]
    rows = pd.DataFrame({"repeat": repeat, "fold": fold, "label": label, "group": None})
    ours, theirs = (
        rows.assign(predicted=np.concatenate(learner(draw(gap, groups, rng), fits)))
        for gap in (separation, SEPARATION)
    )
    right = [(table.predicted == label).to_numpy() for table in (ours, theirs)]
    gains = right[0].astype(float) - right[1]
    differences = np.bincount(repeat * FOLDS + fold, gains) / sizes
    t = differences.mean() / (differences.std(ddof=1) / len(fits) ** 0.5)
    verdicts = {}
    for alpha in LEVELS:
        interval = RESAMPLED.difference(Pair(ours, theirs, folds, "accuracy"), alpha).interval
        verdicts["corrected t", alpha] = interval.verdict
        rejects = 2 * stats.t.sf(abs(t), len(fits) - 1) < alpha
        verdicts["uncorrected t", alpha] = (
            (BETTER if t > 0 else WORSE) if rejects else NO_DIFFERENCE
        )
        if groups is None:
            first = (side[: sizes[0]] for side in right)
            verdicts["McNemar", alpha] = mcnemar_interval(*first, alpha).verdict
    return gains.mean(), verdicts


def simulate(
    learner: Learner, separation: float, groups: Array | None, trials: int
) -> tuple[float, pd.DataFrame]:
    with ProcessPoolExecutor(thread_count()) as pool:
        found = pool.map(partial(trial, learner, separation, groups), range(trials), chunksize=25)
        gaps, verdicts = zip(*found, strict=True)
    return float(np.mean(gaps)), pd.DataFrame(verdicts)


def percent(hits: pd.Series) -> str:
    share = hits.mean()
    return f"{100 * share:.1f} ± {100 * (share * (1 - share) / len(hits)) ** 0.5:.1f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1000, help="a quarter as many for power")
    trials = parser.parse_args().trials
    print_machine()
    print(f"{ROWS} rows, {FOLDS} folds × {REPEATS} repeats; % of trials ± its standard error\n")
    table = []
    for design, learner in product(DESIGNS, (nearest_mean, nearest_neighbour, svm)):
        _, equal = simulate(learner, SEPARATION, DESIGNS[design], trials)
        gap, unequal = simulate(learner, WIDER_SEPARATION, DESIGNS[design], trials // 4)
        table += [
            {
                "design": design,
                "learner": learner.__name__.replace("_", " "),
                "test": test,
                **{
                    f"false alarms at {a:.2%}": percent(equal[test, a] != NO_DIFFERENCE)
                    for a in LEVELS
                },
                "true gap, points": f"{100 * gap:.1f}",
                **{f"power at {a:.2%}": percent(unequal[test, a] == BETTER) for a in LEVELS},
            }
            for test in dict.fromkeys(test for test, _ in equal)
        ]
    print(markdown_table(table))


if __name__ == "__main__":
    main()
