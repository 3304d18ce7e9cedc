"""A fitted model as a weighted sum of kernels, in plain arrays, which predicts rows in blocks."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations
from typing import Any, Self

import numpy as np
from scipy import sparse
from scipy.spatial.distance import squareform
from sklearn.svm import SVC

from spherekernels.base.arrays import Array, Matrix
from spherekernels.base.threads import serial_blas, slices
from spherekernels.kernels.pairwise import pairwise
from spherekernels.learner.grid import ScaledKernel

_CELLS_PER_BLOCK = 1 << 24


@dataclass(frozen=True)
class Expansion:
    """Margins, each a weighted sum of kernels and an intercept.

    A ridge has one margin, and an SVM one for each pair of classes. An exact SVM has libsvm's
    layout: support vectors by class, and `sizes` of each. Any other has no `sizes`, and a row of
    coefficients for each margin. It may add a linear term, (x · `directions`) · `slopes`.
    """

    kernel: ScaledKernel
    vectors: Matrix
    sizes: Array | None
    coefficients: Array
    intercepts: Array
    converged: bool = True
    directions: Array | None = None
    slopes: Array | None = None

    @classmethod
    def from_svc(cls, svc: SVC, kernel: ScaledKernel, rows: Matrix) -> Self:
        sign = -1 if len(svc.classes_) == 2 else 1  # scikit-learn flips libsvm's two-class signs
        arrays = rows[svc.support_], svc.n_support_, sign * svc.dual_coef_, sign * svc.intercept_
        return cls(kernel, *arrays, svc.fit_status_ == 0)

    @property
    def classes(self) -> int:
        return (1 + math.isqrt(1 + 8 * len(self.intercepts))) // 2

    def check(self, classes: int) -> None:
        """Raise a ValueError unless the arrays, as read from a file, fit together."""
        count, pairs, sizes = self.vectors.shape[0], classes * (classes - 1) // 2, self.sizes
        shape = (pairs if sizes is None else classes - 1, count)
        if not (
            (self.coefficients.shape, self.intercepts.shape) == (shape, (pairs,))
            and (
                sizes is None
                or (len(sizes), sizes.sum(), sizes.min() >= 0) == (classes, count, True)
            )
            and np.isfinite(self.coefficients).all()
            and np.isfinite(self.intercepts).all()
            and np.isfinite(self.linear_part(self.vectors[:1]) + self.intercepts).all()
        ):
            raise ValueError("The model's arrays do not fit together.")

    def decide(self, rows: Matrix, n_jobs: int | None = None) -> tuple[Array, Array]:
        """Return each unit row's class, and its scores as `SVC.decision_function` gives them."""
        votes = self._by_block(lambda pairs: vote(pairs, self.classes), rows, n_jobs)
        classes, scores = map(np.concatenate, zip(*votes, strict=True))
        return classes, scores

    def _by_block(self, use: Callable[[Array], Any], rows: Matrix, n_jobs: int | None) -> list[Any]:
        """Return what `use` makes of the pairs' margins, for one block of unit rows at a time."""
        widest = max(self.vectors.shape[0], 2 * len(self.intercepts))
        blocks = (rows[at] for at in slices(rows.shape[0], max(256, _CELLS_PER_BLOCK // widest)))
        with serial_blas():
            return [
                use(self.margins(block, pairwise(block, self.vectors, self.kernel, n_jobs=n_jobs)))
                for block in blocks
            ]

    def pairs(self, rows: Matrix, n_jobs: int | None) -> Array:
        """Return all margins of these unit rows, with shape (rows, margins)."""
        return np.vstack(self._by_block(np.asarray, rows, n_jobs))

    def all_coefficients(self) -> Matrix:
        """Return each vector's coefficient in each pair, with shape (pairs, vectors)."""
        if self.sizes is None:
            return self.coefficients
        own, slot = np.repeat(np.arange(self.classes), self.sizes), np.arange(self.classes - 1)
        rival = slot[:, None] + (slot[:, None] >= own)
        numbers = squareform(np.arange(len(self.intercepts)))
        places = numbers[own, rival].ravel(), np.tile(np.arange(len(own)), len(slot))
        return sparse.csr_array(
            (self.coefficients.ravel(), places), (len(self.intercepts), len(own))
        )

    def linear_part(self, rows: Matrix) -> Array | float:
        if self.directions is None or self.slopes is None:
            return 0.0
        return rows @ self.directions.T @ self.slopes.T

    def margins(self, rows: Matrix, K: Array) -> Array:
        """Return the margins of unit rows with these kernels. A pair's favours its first class."""
        if self.sizes is None:
            return K @ self.coefficients.T + self.intercepts + self.linear_part(rows)
        parts = np.split(np.arange(K.shape[1]), np.cumsum(self.sizes)[:-1])
        sums = [K[:, part] @ self.coefficients[:, part].T for part in parts]
        pairs = [sums[a][:, b - 1] + sums[b][:, a] for a, b in combinations(range(len(parts)), 2)]
        return np.column_stack(pairs) + self.intercepts


@lru_cache(maxsize=4)
def pair_sides(classes: int) -> list[sparse.csr_array]:
    """Return the matrices that take each pair to its first class, and to its second."""
    identity = sparse.eye_array(classes, format="csr", dtype=np.float32)
    return [identity[side] for side in np.triu_indices(classes, 1)]


def vote(pairs: Array, classes: int) -> tuple[Array, Array]:
    """Return winners and scores from the pairs' decisions. A tied vote goes to the first class."""
    first, second = pair_sides(classes)
    votes, confidence = (pairs > 0) @ first + (pairs <= 0) @ second, pairs @ (first - second)
    winners = votes.argmax(axis=1)
    if classes == 2:
        return winners, -pairs[:, 0]
    scores = votes + confidence / (3 * (np.abs(confidence, dtype=np.float64) + 1))
    # After a tie SVC's best score can be another class's than its prediction. Ours cannot.
    overtaken = np.flatnonzero(scores.argmax(axis=1) != winners)
    scores[overtaken, winners[overtaken]] = np.nextafter(scores[overtaken].max(axis=1), np.inf)
    return winners, scores
