"""An SVM in memory linear in N: a definite kernel's features on landmarks, and a linear solver."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations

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
from spherekernels.svm.linear import fit_linear
from spherekernels.svm.search import FoldResult, Search
from spherekernels.validation.plan import Split

_SMALLEST_EIGENVALUE = 1e-9  # relative; smaller directions would be float32 noise
_ROWS_PER_BLOCK = 1024
_PILOT_SHARE = 0.25
_NEGLIGIBLE = 1e-9  # a factor on C that leaves a row out, with no copy of the features


@dataclass(frozen=True)
class Nystroem:
    """One-against-one SVMs on these rows, with a C for each in `costs`."""

    rows: Matrix
    y: Array
    kernel: ScaledKernel
    costs: Array
    n_jobs: int | None
    progress: Callable[[str], None] = lambda message: None

    def landmarks(self, count: int, seed: int, means: Kept | None = None) -> Matrix:
        """Return so many of the rows, or of their `means`.

        The exact solution is a sum over the rows inside the margin, so they make the best ones.
        A pilot fit on a few random landmarks finds them.
        """
        vectors, classes = (self.rows, self.y) if means is None else (means.vectors, means.classes)
        if count >= len(classes):
            return vectors

        def sample(among: Array, count: int) -> Array:
            return among[sample_rows(len(among), count, seed, classes[among], per_class=5)]

        self.progress("choosing landmarks")
        # Copies with other labels all lie inside the margin, and would use up the landmarks.
        distinct = np.unique(first_copies(vectors))
        few = sample(distinct, max(2, int(_PILOT_SHARE * count)))
        inside = replace(self, progress=lambda _: None).fit(vectors[few])[1]
        inside = inside if means is None else means.means_of(inside * 1.0) > 0
        chosen = sample(distinct[inside[distinct]], count)
        return vectors[np.union1d(chosen, sample(distinct[~inside[distinct]], count - len(chosen)))]

    def fit(self, landmarks: Matrix, *kept: Array) -> tuple[list[Expansion], Array]:
        """Return the SVM and its refit on each mask of `kept` rows, and the rows in a margin."""
        space = Subspace.of(self.kernel, landmarks, self.n_jobs, _SMALLEST_EIGENVALUE)
        order, ends = np.argsort(self.y, kind="stable"), np.cumsum(np.bincount(self.y))[:-1]
        by_class, members = np.split(self._features(space, order), ends), np.split(order, ends)
        pairs, threads = list(combinations(range(len(members)), 2)), thread_count(self.n_jobs)

        def solve(costs: Array, starts: Array | None, pair: int, stop: Array) -> tuple[Array, bool]:
            (a, b), spare = pairs[pair], max(1, threads // len(pairs))
            if b == a + 1 and starts is None:
                self.progress(f"fitting class {a + 1} of {len(members)} against the later ones")
            own = costs[members[a]], costs[members[b]]
            start = None if starts is None else starts[pair]
            return fit_linear(by_class[a], by_class[b], own, stop, spare, start)

        def solved(costs: Array, starts: Array | None) -> tuple[Expansion, Array]:
            fits = run_interruptibly(partial(solve, costs, starts), range(len(pairs)), threads)
            weights, converged = map(np.array, zip(*fits, strict=True))
            return space.expansion(weights[:, :-1], weights[:, -1], all(converged)), weights

        with serial_blas():
            (whole, weights), inside = solved(self.costs, None), np.zeros(len(order), dtype=bool)
            for (a, b), w in zip(pairs, weights.astype(np.float32), strict=True):
                inside[members[a]] |= by_class[a] @ w < 1
                inside[members[b]] |= by_class[b] @ w > -1
            factors = (np.where(is_kept, 1.0, _NEGLIGIBLE) for is_kept in kept)
            return [whole, *(solved(one * self.costs, weights)[0] for one in factors)], inside

    def _features(self, space: Subspace, order: Array) -> Array:
        """Return the features in float32 and in this order of the rows, and a column of ones."""
        single = space.projection.astype(np.float32)
        features = np.ones((len(order), single.shape[1] + 1), dtype=np.float32)

        def fill(block: slice) -> None:
            centred = space.centred(self.rows[order[block]])
            centred -= centred.mean(axis=1, keepdims=True)
            features[block, :-1] = centred.astype(np.float32) @ single

        map_blocks(fill, slices(len(order), _ROWS_PER_BLOCK), self.n_jobs)
        return features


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
        kernel, factors = search.kernels[result.width], search.weights(split.train)[present][y]
        machine = Nystroem(rows[split.train], y, kernel, result.C * factors, search.n_jobs)
        (fit,), _ = machine.fit(machine.landmarks(landmarks, seed))
        winners, scores = fit.decide(rows[split.test], search.n_jobs)
        margins = scores if search.y.max() == 1 else np.full(len(winners), np.nan)
        refit = replace(result, split=split, converged=fit.converged)
        results.append(replace(refit, classes=present[winners], margins=margins))
        search.progress(f"{kernel.name}: fitted {split.name} on all rows")
    return results
