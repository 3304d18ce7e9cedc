"""The space that the embedded points lie in: where they start in it, and how they move in it."""

import math
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol

import numpy as np

from spherekernels.base.arrays import Array, Matrix, as_matrix, dense
from spherekernels.base.errors import InputError, check_choice
from spherekernels.base.jit import compiled
from spherekernels.base.threads import serial_blas
from spherekernels.neighbours.distances import Distances

START_SIZE = 1e-4
_LARGEST_GIVEN = 1e3  # steps have a greatest length, so points cannot come back from much further


class Space(Protocol):
    """All that the optimiser knows of the output space. Its points are Y, (axes, N), in float64."""

    @property
    def axes(self) -> int:
        """The number of Euclidean coordinates in which the forces are summed: 2 or 3."""

    def start(self, init: Any, distances: Distances, random: np.random.RandomState) -> Array:
        """Return the first Y, for the estimators' argument `init`."""

    def along(self, Y: Array, gradient: Array) -> Array:
        """Return the part of a Euclidean gradient at Y in which the points are free to move."""

    def move(self, Y: Array, velocity: Array, longest: float) -> None:
        """Move each point by its velocity, but no further than `longest`. Both change in place."""

    def shake(self, Y: Array, random: np.random.RandomState) -> None:
        """Add slight noise to Y, in place."""

    def embedding(self, Y: Array) -> Array:
        """Return the points as the user gets them, one in each row."""


@dataclass(frozen=True)
class FlatSpace(Space):
    """A line, a plane or 3D space, in which the points stay centred on the origin."""

    dimensions: int

    @property
    def axes(self) -> int:
        return max(self.dimensions, 2)  # no force leads out of a line in the plane

    def start(self, init: Any, distances: Distances, random: np.random.RandomState) -> Array:
        Y = np.zeros((self.axes, len(distances)))
        Y[: self.dimensions] = _starting_points(init, distances, self.dimensions, random).T
        return Y

    def along(self, Y: Array, gradient: Array) -> Array:
        gradient[self.dimensions :] = 0  # a grid's rounding would push a line into the plane
        return gradient

    def move(self, Y: Array, velocity: Array, longest: float) -> None:
        _move(Y, velocity, longest)

    def shake(self, Y: Array, random: np.random.RandomState) -> None:
        free = Y[: self.dimensions]
        free += 1e-3 * root_mean_square(Y) * random.standard_normal(free.shape)

    def embedding(self, Y: Array) -> Array:
        return np.ascontiguousarray(Y[: self.dimensions].T)


class SphereSpace(Space):
    """The surface of a ball around the origin, whose radius is learned with the points.

    Distances are chords, so SNE's tail is the von Mises–Fisher kernel here.
    """

    axes = 3

    def start(self, init: Any, distances: Distances, random: np.random.RandomState) -> Array:
        if isinstance(init, str):
            Y = _starting_points(init, distances, 3, random).T
        else:
            Y = _given_directions(init, len(distances)).T
        return START_SIZE * Y / np.linalg.norm(Y, axis=0)

    def along(self, Y: Array, gradient: Array) -> Array:
        """Each point keeps its tangent part, and all share the mean of their radial parts."""
        radial = np.einsum("ij,ij->j", gradient, Y)
        return gradient - Y * ((radial - radial.mean()) / (Y[:, 0] @ Y[:, 0]))

    def move(self, Y: Array, velocity: Array, longest: float) -> None:
        _move_on_sphere(Y, velocity, longest)

    def shake(self, Y: Array, random: np.random.RandomState) -> None:
        self.move(Y, 1e-3 * root_mean_square(Y) * random.standard_normal(Y.shape), math.inf)

    def embedding(self, Y: Array) -> Array:
        return np.ascontiguousarray(Y.T)


def root_mean_square(Y: Array) -> float:
    return float(np.sqrt((Y**2).mean()))


def _starting_points(
    init: Any, distances: Distances, axes: int, random: np.random.RandomState
) -> Array:
    if not isinstance(init, str):
        return _given(init, (len(distances), axes))
    check_choice("init", init, ("pca", "random"))
    noise = random.standard_normal((len(distances), axes))
    if init == "random":
        return START_SIZE * noise
    scores = principal_scores(distances.features(), axes)
    # The noise fills the axes that data of low rank leaves empty.
    return START_SIZE * (scores / (scores[:, 0].std() or 1.0) + 0.01 * noise)


def principal_scores(rows: Matrix, axes: int) -> Array:
    """Return the rows on their leading principal axes, (N, axes), by subspace iteration.

    The centring is applied to the thin factors, so sparse rows stay sparse.
    """
    basis = np.random.default_rng(0).standard_normal((rows.shape[0], axes + 8))
    with serial_blas():
        for _ in range(6):
            image = rows @ (rows.T @ (basis - basis.mean(axis=0)))
            basis = np.linalg.qr(image - image.mean(axis=0))[0]
        loadings = rows.T @ (basis - basis.mean(axis=0))
        scores = rows @ np.linalg.svd(loadings, full_matrices=False)[0][:, :axes]
    scores -= scores.mean(axis=0)
    scores *= np.sign(scores[np.abs(scores).argmax(axis=0), np.arange(scores.shape[1])])
    return np.pad(scores, ((0, 0), (0, axes - scores.shape[1])))


def _read_init(init: Any, shape: tuple[int, int]) -> Array:
    try:
        start = dense(as_matrix(init)).astype(np.float64)
    except InputError as error:
        raise InputError(f"init must be 'pca', 'random' or an array. {error}") from None
    if start.shape != shape:
        raise InputError(f"init must have shape {shape}, a point per row, but has {start.shape}.")
    return start


def _given_directions(init: Any, N: int) -> Array:
    start = _read_init(init, (N, 3))
    sizes = np.abs(start).max(axis=1, keepdims=True)
    if not sizes.all():
        raise InputError(
            f"Row {sizes.argmin()} of init is all zero, so it points nowhere on the sphere. "
            "Give each row a direction."
        )
    start /= sizes
    if not np.ptp(start, axis=0).any():
        raise InputError("All rows of init point the same way. Spread them over the sphere.")
    return start


def _given(init: Any, shape: tuple[int, int]) -> Array:
    start = _read_init(init, shape)
    start -= start.mean(axis=0)
    if not 0 < (extent := np.ptp(start, axis=0).max()) <= 2 * _LARGEST_GIVEN:
        raise InputError(
            f"The points of init span {extent:g}, but must span more than 0 and at most "
            f"{2 * _LARGEST_GIVEN:g}. Scale them to a standard deviation of {START_SIZE:g}."
        )
    return start


@partial(compiled, inline="always")
def _shorten(velocity: Array, longest: float) -> None:
    axes, N = velocity.shape
    is_needed = False
    for value in velocity.ravel():
        is_needed |= abs(value) > longest / 2
    for i in range(N if is_needed else 0):
        squared = 0.0
        for axis in range(axes):
            squared += velocity[axis, i] ** 2
        if squared > longest**2:
            for axis in range(axes):
                velocity[axis, i] *= longest / math.sqrt(squared)


@compiled
def _move_on_sphere(Y: Array, velocity: Array, longest: float) -> None:
    _shorten(velocity, longest)
    N = Y.shape[1]
    lengths, mean = np.empty(N), 0.0
    for i in range(N):
        squared = 0.0
        for axis in range(3):
            Y[axis, i] += velocity[axis, i]
            squared += Y[axis, i] ** 2
        lengths[i] = math.sqrt(squared)
        mean += lengths[i] / N
    radius = max(mean, START_SIZE / 2)
    for axis in range(3):
        for i in range(N):
            Y[axis, i] *= radius / lengths[i]
            velocity[axis, i] *= radius / mean


@partial(compiled, fastmath={"reassoc"})
def _move(Y: Array, velocity: Array, longest: float) -> None:
    _shorten(velocity, longest)
    axes, N = Y.shape
    squares = 0.0
    for axis in range(axes):
        total = 0.0
        for i in range(N):
            total += Y[axis, i] + velocity[axis, i]
        mean = total / N
        for i in range(N):
            Y[axis, i] += velocity[axis, i] - mean
            squares += Y[axis, i] ** 2
    # Exaggeration shrinks an embedding without clusters towards a point. At that size the forces
    # are linear, so scaling it back up does not change its shape.
    size = math.sqrt(squares / Y.size)
    if 0 < size < START_SIZE / 2:
        for axis in range(axes):
            for i in range(N):
                Y[axis, i] *= START_SIZE / 2 / size
                velocity[axis, i] *= START_SIZE / 2 / size
