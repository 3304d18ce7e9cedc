"""An SVM in memory linear in N: a definite kernel's features on landmarks, and a linear solver."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import combinations
from typing import Any

import numpy as np

from spherekernels.base.arrays import Array, Matrix
from spherekernels.base.sampling import sample_rows
from spherekernels.base.threads import (
    map_blocks,
    run_interruptibly,
    serial_blas,
    slices,
    thread_count,
)
from spherekernels.learner.clumps import Kept
from spherekernels.learner.expansion import Expansion
from spherekernels.learner.grid import ScaledKernel
from spherekernels.learner.subspace import Subspace
from spherekernels.maps.duplicates import first_copies
from spherekernels.svm.linear import LinearFit, fit_linear
from spherekernels.svm.search import FoldResult, Search
from spherekernels.validation.plan import Split

_SMALLEST_EIGENVALUE = 1e-9  # relative; smaller directions would be float32 noise
_ROWS_PER_BLOCK = 1024
_PILOT_SHARE = 0.25
_NEGLIGIBLE = 1e-9  # a factor on C that leaves a row out, with no copy of the features


def fit_approximately(
    rows: Matrix,
    y: Array,
    kernel: ScaledKernel,
    costs: Array,
    landmarks: int,
    seed: int,
    n_jobs: int | None = None,
    progress: Callable[[str], None] = lambda message: None,
    means: Kept | None = None,
    held_out: Array | None = None,
) -> tuple[Expansion, Expansion | None]:
    """Fit one-against-one SVMs on `landmarks` of the rows, or of their `means`. C is by row.

    The exact solution is a sum over the rows inside the margin, so they make the best landmarks.
    A pilot fit on a few random landmarks finds them. Also returns the same fit redone without the
    rows `held_out`.
    """
    vectors, classes = (rows, y) if means is None else (means.vectors, means.classes)

    def sample(among: Array, count: int) -> Array:
        return among[sample_rows(len(among), count, seed, classes[among], per_class=5)]

    if landmarks < len(classes):
        progress("choosing landmarks")
        # Copies with other labels all lie inside the margin, and would use up the landmarks.
        distinct = np.unique(first_copies(vectors))
        few = sample(distinct, max(2, int(_PILOT_SHARE * landmarks)))
        inside = _fit_on(vectors[few], rows, y, kernel, costs, n_jobs, lambda _: None)[1]
        inside = inside if means is None else means.means_of(inside * 1.0) > 0
        chosen = sample(distinct[inside[distinct]], landmarks)
        chosen = np.union1d(chosen, sample(distinct[~inside[distinct]], landmarks - len(chosen)))
        vectors = vectors[chosen]
    whole, _, without = _fit_on(vectors, rows, y, kernel, costs, n_jobs, progress, held_out)
    return whole, without


def _fit_on(
    vectors: Matrix,
    rows: Matrix,
    y: Array,
    kernel: ScaledKernel,
    costs: Array,
    n_jobs: int | None,
    progress: Callable[[str], None],
    held_out: Array | None = None,
) -> tuple[Expansion, Array, Expansion | None]:
    """Return the SVM on these landmarks, the rows inside any margin, and the SVM without some."""
    space = Subspace.of(kernel, vectors, n_jobs, _SMALLEST_EIGENVALUE)
    order, single = np.argsort(y, kind="stable"), space.projection.astype(np.float32)
    features = np.ones((len(y), single.shape[1] + 1), dtype=np.float32)

    def fill(block: slice) -> None:
        centred = space.centred(rows[order[block]])
        centred -= centred.mean(axis=1, keepdims=True)
        features[block, :-1] = centred.astype(np.float32) @ single

    map_blocks(fill, slices(len(y), _ROWS_PER_BLOCK), n_jobs)
    ends = np.cumsum(np.bincount(y))[:-1]
    by_class, members = np.split(features, ends), np.split(order, ends)
    pairs, threads = list(combinations(range(len(by_class)), 2)), thread_count(n_jobs)

    def solve(job: tuple[tuple[int, int], Array, Array | None], stop: Array) -> LinearFit:
        (a, b), costs, start = job
        if b == a + 1 and start is None:
            progress(f"fitting class {a + 1} of {len(by_class)} against the later ones")
        spare = max(1, threads // len(pairs))
        return fit_linear(
            by_class[a], by_class[b], (costs[members[a]], costs[members[b]]), stop, spare, start
        )

    def solved(costs: Array, starts: Any) -> tuple[Expansion, Array]:
        jobs = [(pair, costs, start) for pair, start in zip(pairs, starts, strict=True)]
        fits = run_interruptibly(solve, jobs, threads)
        weights, converged = np.array([fit.weights for fit in fits]), [f.converged for f in fits]
        return space.expansion(weights[:, :-1], weights[:, -1], all(converged)), weights

    with serial_blas():
        (whole, weights), inside = solved(costs, [None] * len(pairs)), np.zeros(len(y), dtype=bool)
        for (a, b), w in zip(pairs, weights.astype(np.float32), strict=True):
            inside[members[a]] |= by_class[a] @ w < 1
            inside[members[b]] |= by_class[b] @ w > -1
        if held_out is None:
            return whole, inside, None
        rest = np.where(np.isin(np.arange(len(y)), held_out), _NEGLIGIBLE * costs, costs)
        return whole, inside, solved(rest, weights)[0]


def refit_on_all_rows(
    search: Search,
    rows: Matrix,
    chosen: Sequence[FoldResult],
    splits: Sequence[Split],
    landmarks: int,
    seed: int,
) -> list[FoldResult]:
    """Refit each split on all its rows, with the width and C that it chose on a sample.

    `search` has the classes of all rows.
    """
    results = []
    for result, split in zip(chosen, splits, strict=True):
        present, y = np.unique(search.y[split.train], return_inverse=True)
        kernel, train = search.kernels[result.width], rows[split.train]
        costs = result.C * search.weights(split.train)[present][y]
        fit, _ = fit_approximately(train, y, kernel, costs, landmarks, seed, search.n_jobs)
        winners, scores = fit.decide(rows[split.test], search.n_jobs)
        margins = scores if search.y.max() == 1 else np.full(len(winners), np.nan)
        found: dict[str, Any] = {
            "classes": present[winners],
            "margins": margins,
            "converged": fit.converged,
        }
        results.append(replace(result, split=split, **found))
        search.progress(f"{kernel.name}: fitted {split.name} on all rows")
    return results
