"""Features in which a kernel model can be fitted without its rows (Nyström's method).

They span the kernel at some landmarks, and a few linear directions for what those leave out. A
linear model on them is an `Expansion`. scikit-learn's `Nystroem` takes K itself, in which a wide
kernel's signal is a few last digits. Here the scaled kernel is centred on the landmarks first,
which the intercept absorbs.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from spherekernels.base.arrays import Array, Matrix
from spherekernels.base.threads import map_blocks, serial_blas, slices
from spherekernels.kernels.pairwise import map_matrix, pairwise
from spherekernels.learner.clumps import Kept
from spherekernels.learner.expansion import Expansion
from spherekernels.learner.grid import ScaledKernel

_ROWS_PER_BLOCK = 1024


@dataclass(frozen=True)
class Subspace:
    """The features of x are (K(x, landmarks) − `means`) · `projection`, then x · `directions`."""

    kernel: ScaledKernel
    landmarks: Matrix
    means: Array
    projection: Array
    directions: Array | None = None

    @classmethod
    def of(cls, kernel: ScaledKernel, landmarks: Matrix, n_jobs: int | None, least: float) -> Self:
        """Axes whose eigenvalue is under the share `least` of the largest are only rounding."""
        K = pairwise(landmarks, None, kernel, n_jobs=n_jobs)
        return cls(kernel, landmarks, K.mean(axis=0), _centred_axes(K, least))

    @classmethod
    def for_means(
        cls, kernel: ScaledKernel, kept: Kept, weights: Array, n_jobs: int | None
    ) -> Self:
        """Span the kept means, and what they leave out of these linear `weights` on the columns.

        That linear part is scaled as the kernel's own slope is. A column that one unit alone has
        gets no weight, since such weights would list that unit's rare features.
        """
        H, weights = pairwise(kept.vectors, n_jobs=n_jobs), weights * (kept.holders > 1)
        K, axes = map_matrix(kernel, H, n_jobs=n_jobs), _centred_axes(-H, 1e-9)
        with serial_blas():
            rest = weights - (weights @ kept.vectors.T @ axes @ axes.T) @ kept.vectors
            directions = _whitening(rest @ rest.T, 1e-9, np.sum(weights**2)).T @ rest
        directions *= np.sqrt(max(0.0, -kernel.slope(np.array([kernel.typical]))[0]))
        return cls(kernel, kept.vectors, K.mean(axis=0), _centred_axes(K, 1e-9), directions)

    def centred(self, rows: Matrix) -> Array:
        """Return K(rows, landmarks) less its means."""
        return pairwise(rows, self.landmarks, self.kernel, n_jobs=1) - self.means

    def features(self, rows: Matrix, n_jobs: int | None) -> Array:
        def of_block(block: slice) -> Array:
            linear = [] if self.directions is None else [rows[block] @ self.directions.T]
            return np.hstack([self.centred(rows[block]) @ self.projection, *linear])

        return np.vstack(map_blocks(of_block, slices(rows.shape[0], _ROWS_PER_BLOCK), n_jobs))

    def expansion(self, weights: Array, biases: Array, converged: bool = True) -> Expansion:
        """Return the margins that have these weights on the features, (margins, features)."""
        on_kernels, slopes = np.split(weights, [self.projection.shape[1]], axis=1)
        with serial_blas():
            coefficients = on_kernels @ self.projection.T
            sums = coefficients, biases - coefficients @ self.means, converged
        linear = (self.directions, slopes) if slopes.size else ()
        return Expansion(self.kernel, self.landmarks, None, *sums, *linear)


def _centred_axes(gram: Array, least: float) -> Array:
    means = gram.mean(axis=0)
    axes = _whitening(gram - means - means[:, None] + means.mean(), least)
    return axes - axes.mean(axis=0)


def _whitening(gram: Array, least: float, scale: float = 0.0) -> Array:
    """Return W with Wᵀ · gram · W = I, on the axes that are not negligible."""
    with serial_blas():
        values, axes = np.linalg.eigh(gram)
    kept = values > max(least * max(values[-1], scale), 0.0)
    return axes[:, kept] / np.sqrt(values[kept])
