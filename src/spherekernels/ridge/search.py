"""Choosing the width and the penalty of a kernel ridge regression by its held-out error."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from spherekernels.base.arrays import Array, Matrix
from spherekernels.base.sampling import sample_rows
from spherekernels.base.threads import map_blocks, serial_blas
from spherekernels.kernels.pairwise import map_matrix, pairwise
from spherekernels.kernels.registry import Family
from spherekernels.kernels.widths import typical_distance
from spherekernels.learner.expansion import Expansion
from spherekernels.learner.grid import WIDTH_STEPS, ScaledKernel, best_cell, grid_cells, width_grid
from spherekernels.learner.training import for_products
from spherekernels.maps.duplicates import first_copies
from spherekernels.ridge.solver import RidgePath, solve_exactly, solve_on_landmarks

RIDGE_STEPS = (*WIDTH_STEPS, 8, 10)  # a field on the globe varies over short distances
PENALTIES = tuple(float(f"{m}e{k}") for k in range(-6, 4) for m in (1, 3))[:-1]
RIDGE_LANDMARKS = 2000
SEARCHED_ROWS, EXACT_ROWS = 2000, 5000
_LANDMARK_FOLDS = 5


@dataclass(frozen=True)
class RidgeFit:
    """The chosen fit. Its one margin is the prediction less `mean`, and `errors` are held-out.

    `scores` has the held-out R² on the searched rows, for each of the `kernels` and each penalty.
    """

    margin: Expansion
    mean: float
    errors: Array
    kernels: list[ScaledKernel]
    penalties: Array
    scores: Array
    width: int
    penalty: int

    @property
    def params(self) -> dict[str, Any]:
        penalty = float(self.penalties[self.penalty])
        return self.kernels[self.width].describe() | {"penalty": penalty}

    def cells(self) -> pd.DataFrame:
        """Return one row per width and penalty."""
        return grid_cells(self.kernels, "penalty", self.penalties)


@dataclass(frozen=True)
class RidgeSearch:
    """A grid. Of more than `searched_rows` it sees a sample, and then goes on with all rows.

    Given `kernels` stand in for those of the `steps`.
    """

    family: Family
    steps: Sequence[float]
    penalties: Array
    searched_rows: int = SEARCHED_ROWS
    landmarks: int | None = None
    seed: int = 0
    n_jobs: int | None = None
    progress: Callable[[str], None] = lambda message: None
    kernels: list[ScaledKernel] | None = None

    def fit(
        self,
        rows: Matrix,
        n: int,
        y: Array,
        folds: Array | None,
        on_sphere: bool = True,
        means: Matrix | None = None,
    ) -> RidgeFit:
        """Without `folds`, a row is left out with its copies. A tie goes to the smoother fit.

        Landmarks are drawn from the `means`, if there are any, and else from the rows.
        """
        sample = sample_rows(len(y), self.searched_rows, self.seed, folds, per_class=2)
        units = first_copies(rows) if folds is None else folds
        if folds is None:  # landmarks cannot leave out single rows
            folds = np.random.default_rng(self.seed).permutation(len(y))[units] % _LANDMARK_FOLDS
        H, own_folds = pairwise(for_products(rows[sample]), n_jobs=self.n_jobs), units[sample]
        kernels = self.grid(H, n, on_sphere)
        penalties, spread = np.sort(self.penalties)[::-1], y.std() or 1.0
        y, mean = (y - y.mean()) / spread, float(y.mean())

        def on_sample(kernel: ScaledKernel) -> RidgePath:
            return solve_exactly(map_matrix(kernel, H, n_jobs=1), y[sample], penalties, own_folds)

        def on_all(kernel: ScaledKernel) -> RidgePath:
            step = kernel.describe()["width_step"]
            self.progress(f"{kernel.name}: fitting all rows at step {step:g}")
            if self.landmarks:
                return solve_on_landmarks(rows, vectors, kernel, y, penalties, folds, self.n_jobs)
            K = pairwise(rows, None, kernel, n_jobs=self.n_jobs)
            with serial_blas():
                return solve_exactly(K, y, penalties, units)

        paths = map_blocks(on_sample, kernels, self.n_jobs)
        scores = 1 - np.array([path.mean_squares for path in paths]) / (y[sample].var() or 1.0)
        path, vectors = paths[width := best_cell(scores)[0]], rows
        if self.landmarks:
            vectors = rows if means is None else means
            distinct = np.unique(first_copies(vectors))
            vectors = vectors[distinct[sample_rows(len(distinct), self.landmarks, self.seed)]]
        if self.landmarks or len(sample) < len(y):
            path = on_all(kernels[width])
            for narrower in map(on_all, kernels[width + 1 :]):  # more rows can bear them
                if narrower.mean_squares.min() >= path.mean_squares.min():
                    break
                width, path = width + 1, narrower
        penalty = best_cell(-path.mean_squares[None])[1]
        weights, bias = (spread * part[[penalty]] for part in (path.coefficients, path.intercepts))
        margin = Expansion(kernels[width], vectors, None, weights, bias)
        errors = spread * path.errors[penalty]
        return RidgeFit(margin, mean, errors, kernels, penalties, scores, width, penalty)

    def grid(self, H: Array, n: int, on_sphere: bool = True) -> list[ScaledKernel]:
        """Return the kernels to try on rows with these distances."""
        if self.kernels:
            return self.kernels
        return width_grid(self.family, n, typical_distance(H, on_sphere), self.steps)


def predictions_of(margin: Expansion, mean: float, rows: Matrix, n_jobs: int | None) -> Array:
    return mean + margin.pairs(rows, n_jobs)[:, 0]
