"""What SNE and t-SNE minimise: KL(P‖Q), for one tail and one output space.

The gradient at yᵢ is 4 Σⱼ (p_ij − q_ij)·g_ij·(yᵢ − yⱼ): an attraction from P, less a repulsion that
depends on the points alone. forces/ computes both, and defines f, g, Z and the points Y.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Self

import numpy as np
from scipy import sparse

from spherekernels.base.arrays import Array, Matrix
from spherekernels.base.threads import map_blocks, slices
from spherekernels.embedding.forces.pairs import DenseAttraction
from spherekernels.embedding.forces.repulsion import ExactRepulsion, StudentRepulsion
from spherekernels.embedding.forces.rows import (
    BatchAttraction,
    BatchRepulsion,
    ConditionalRepulsion,
)
from spherekernels.embedding.forces.sparse_attraction import SparseAttraction
from spherekernels.embedding.forces.tails import Tail
from spherekernels.embedding.forces.thread_pool import ThreadPool
from spherekernels.embedding.space import Space

BATCHES_PER_PASS = 4
_FORGETTING = 0.05  # the weight of the latest batch in a running mean
_MOST_ROWS_FOR_EXACT_KL = 200_000
_EAGER_STEPS = 20  # at the start of a phase the points move too fast for any force to be kept
_KEPT_STEPS = 4


class Objective:
    """KL(P‖Q) as a function of the points. Use it in a `with` block, which ends its threads.

    If `conditional`, each row of P sums to 1, and the objective is the mean of KL(Pᵢ‖Qᵢ). With
    `tree`, which needs a tail that has one and a joint P, the repulsion is approximate.
    """

    def __init__(
        self,
        P: Matrix,
        tail: Tail,
        space: Space,
        n_jobs: int | None = None,
        conditional: bool = False,
        tree: bool = False,
    ) -> None:
        N, axes = P.shape[0], space.axes
        P = P / N if conditional else P
        self._entropy = _entropy(P.data if sparse.issparse(P) else P.ravel(), n_jobs)
        self.joint = (P + P.T) / 2 if conditional else P
        self.degrees = np.asarray(self.joint.sum(axis=1)).ravel()
        # Averaged with its mean, 1/N, so that a point without neighbours takes a finite step.
        self.masses = (self.degrees + 1 / N) / 2
        self.tail, self.space, self.conditional = tail, space, conditional
        self.pool = ThreadPool(N, n_jobs)
        attraction = SparseAttraction if sparse.issparse(P) else DenseAttraction
        self.attraction = attraction(self.joint, tail, axes, self.pool)
        repulsion = ConditionalRepulsion if conditional else ExactRepulsion
        self._exact = repulsion(tail, axes, N, self.pool)
        self.approximate = StudentRepulsion(axes, N, self.pool) if tree else None
        self._repulsion = self.approximate or self._exact

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.pool.close()

    def gradient(self, Y: Array, exaggeration: float = 1.0) -> Array:
        """Return the gradient, of Y's shape. The exaggeration multiplies the attraction."""
        points = _centred_single(Y)
        forces = exaggeration * self.attraction(points) - self._repulsion(points)[0]
        return self.space.along(Y, 4 * forces)

    def kl(self, Y: Array, rough: bool = False) -> float:
        """Return the KL to about 1e-6. A perfect fit gives 0, never a rounding error below it.

        If `rough`, or if all pairs are too many, Z is the tree's where there is one: good to 0.01.
        """
        is_exact = not rough and Y.shape[1] <= _MOST_ROWS_FOR_EXACT_KL
        points = _centred_single(Y)
        log_Z = (self._exact if is_exact else self._repulsion)(points)[1]
        energy = self.attraction.energy(points if rough else Y, rough)
        return max(energy + log_Z - self._entropy, 0.0)

    def gradients(self, exaggeration: float) -> Callable[[Array], Array]:
        """Return the gradient for the steps of one phase, to be called once for each."""
        if self.approximate and isinstance(self.attraction, SparseAttraction):
            forces = self.attraction, self.approximate
            return _LaggingGradient(*forces, self.space, self.pool, exaggeration)
        return partial(self.gradient, exaggeration=exaggeration)


@dataclass
class _LaggingGradient:
    """t-SNE's gradient, in which the forces that change slowly are kept for a few steps.

    Those are the weak affinities' pull and the far field's push, and under exaggeration all of the
    push. The forces that set how stiffly a point is held are always fresh, or steps would swing.
    """

    attraction: SparseAttraction
    repulsion: StudentRepulsion
    space: Space
    pool: ThreadPool
    exaggeration: float
    steps: int = 0

    def __call__(self, Y: Array) -> Array:
        points = _centred_single(Y)
        keep = self.steps >= _EAGER_STEPS and self.steps % _KEPT_STEPS > 0
        attract = partial(self.attraction, points, keep_weak=keep)
        if keep and self.exaggeration > 1:
            pull = attract()
        else:
            # The repulsion's stages are short, and share threads less well among themselves.
            repel = partial(self.repulsion, points, keep_far=keep)
            (self._push, _), pull = self.pool.together(repel, attract)
        self.steps += 1
        return self.space.along(Y, 4 * (self.exaggeration * pull - self._push))


class BatchGradient:
    """The objective's gradient, estimated from a random batch of B rows.

    Every point feels the batch alone: ĝᵢ = (N/B) · 4 Σ_{j in batch} (p_ij − q_ij)·g_ij·(yᵢ − yⱼ).
    Each pass deals all the rows into batches anew. For points at rest, ĝ has no bias.
    """

    def __init__(self, objective: Objective, Y: Array, random: np.random.RandomState) -> None:
        axes, N = Y.shape
        self.objective = objective
        self._batches = _batches(N, random)
        self._stiffness = objective.degrees.copy()
        self._attraction = BatchAttraction(objective.joint, objective.tail, axes, objective.pool)
        repulsion = ConditionalRepulsion if objective.conditional else BatchRepulsion
        self._repulsion = repulsion(objective.tail, axes, N, objective.pool)
        self._repulsion(_centred_single(Y), np.arange(N))  # gives every row its first total

    def neighbours(self) -> Array:
        """Return each row's effective number of neighbours, about (Σⱼ p_ij)² / Σⱼ p_ij²."""
        P = self.objective.joint
        squares = np.asarray((P * P).sum(axis=1)).ravel()
        return np.maximum(self.objective.masses**2 / np.maximum(squares, 1e-300), 1)

    def mean_g(self) -> Array:
        """Return Σⱼ p_ij·g_ij / Σⱼ p_ij per row, over recent batches: about 1 in SNE."""
        return self._stiffness / np.maximum(self.objective.degrees, 1e-300)

    def draw(self, Y: Array, exaggeration: float = 1.0) -> Array:
        """Return the estimate from the next batch, of Y's shape."""
        rows, points = next(self._batches), _centred_single(Y)
        attraction, stiffness = self._attraction(points, rows)
        batches = min(BATCHES_PER_PASS, Y.shape[1])
        self._stiffness += _FORGETTING * (batches * stiffness - self._stiffness)
        forces = exaggeration * attraction - self._repulsion(points, rows)[0]
        return self.objective.space.along(Y, 4 * batches * forces)


def _entropy(p: Array, n_jobs: int | None) -> float:
    def of_block(block: slice) -> float:
        return -float(p[block] @ np.log(np.maximum(p[block], 1e-300)))

    return sum(map_blocks(of_block, slices(len(p), 1 << 17), n_jobs))


def _centred_single(Y: Array) -> Array:
    points = np.empty(Y.shape, np.float32)
    return np.subtract(Y, Y.sum(axis=1, keepdims=True) / Y.shape[1], out=points)


def _batches(N: int, random: np.random.RandomState) -> Iterator[Array]:
    while True:
        for rows in np.array_split(random.permutation(N), min(BATCHES_PER_PASS, N)):
            yield np.sort(rows)
