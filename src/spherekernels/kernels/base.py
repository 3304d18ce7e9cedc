"""What all sphere kernels share: input checks, Gram matrices and scikit-learn's protocol."""

import copy
import inspect
import math
from abc import abstractmethod
from collections.abc import Callable
from functools import wraps
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy import sparse
from sklearn.gaussian_process.kernels import Kernel

from spherekernels.base.arrays import Array, Matrix, as_matrix, places_of
from spherekernels.base.errors import InputError, check_count, check_positive
from spherekernels.kernels.pairwise import (
    CLOSE,
    Elementwise,
    angles,
    half_squared_chords,
    map_matrix,
    pairwise,
)
from spherekernels.maps.sphere import to_sphere
from spherekernels.migrations import Migrating

# An error ε in H becomes c·ε in K. Past this concentration, close pairs need an exact H.
_NARROW = 64
_SMALL_ANGLE = 1e-4
_SMALL_CHANGE = 1e-5  # of a hyperparameter's logarithm, in a difference quotient


class SphereKernel(Migrating, Kernel):
    """The base of all kernels on the sphere: a function of the angle θ, with K = 1 at θ = 0.

    A subclass defines `profile` or `log_profile`, and stores its arguments under their own names.
    It may also set `positive_definite`, and define the class method `from_concentration(c, n)`,
    with which the estimators search its width. An object whose first argument is None is searched
    too, and its other arguments reach that method as keywords. n is the number of columns, so the
    sphere is Sⁿ⁻¹.

    Attributes
    ----------
    positive_definite : bool
        Whether theory proves that, at every width. It allows a faster solver, and landmarks.

    References
    ----------
    Schoenberg (1942). Positive definite functions on spheres. Duke Mathematical Journal 9, 96-108.

    Examples
    --------
    >>> import numpy as np
    >>> class Laplace(SphereKernel):
    ...     def __init__(self, scale=1.0):
    ...         self.scale = scale
    ...     def profile(self, angle, n):
    ...         return np.exp(-angle / self.scale)
    >>> Laplace(scale=np.pi)(np.array([[1, 0], [-1, 0]])).round(3).tolist()
    [[1.0, 0.368], [0.368, 1.0]]
    """

    positive_definite: ClassVar[bool] = False

    _dimension: int | None = None  # n, where it is not the number of columns
    _width_name: ClassVar[str | None] = None  # the width's argument, where it is not the first

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        # A parent's fast route would ignore the new profile.
        if {"profile", "log_profile"} & set(vars(cls)) and "of_distance" not in vars(cls):
            cls.of_distance = SphereKernel.of_distance  # type: ignore[method-assign]
        if {"profile", "log_profile", "of_distance"} & set(
            vars(cls)
        ) and "_with_gradient" not in vars(cls):
            cls._with_gradient = SphereKernel._with_gradient  # type: ignore[method-assign]

    def __init__(self) -> None:
        """scikit-learn reads a kernel's parameters from this signature; here there are none."""

    def profile(self, angle: ArrayLike, n: int) -> Array:
        """Return K at these angles (radians, 0 to π), in Rⁿ."""
        if type(self).log_profile is SphereKernel.log_profile:
            raise InputError(f"{type(self).__name__} must define profile(angle, n) or log_profile.")
        return np.exp(self.log_profile(angle, n))

    def log_profile(self, angle: ArrayLike, n: int) -> Array:
        """Return log K. The package's kernels keep it accurate also where K underflows."""
        with np.errstate(divide="ignore"):
            return np.log(self.profile(check_angles(angle), n))

    def concentration(self, n: int) -> float:
        """Return c = dK / d cos θ at θ = 0, so that K ≈ 1 − cθ²/2: one scale for all widths.

        Unless a subclass knows better it is a difference quotient, which is large at a kink.
        """
        fall = 1 - float(self.profile(np.array([_SMALL_ANGLE]), check_dimension(n))[0])
        return fall / float(half_squared_chords(np.array(_SMALL_ANGLE)))

    def of_distance(self, n: int) -> Elementwise:
        """Return K as a function of H = 1 − cos θ, which may overwrite H. Override it for speed."""
        if abs((peak := float(self.profile(np.zeros(1), n)[0])) - 1) > 1e-9:
            raise InputError(f"{self!r} is {peak:g} at the angle 0. Divide its profile by that.")
        return lambda H: self.profile(angles(H), n)

    def __call__(self, X: Any, Y: Any = None, eval_gradient: bool = False) -> Any:
        """Return the Gram matrix, float64, of shape (len X, len Y). Rows get unit length.

        With `eval_gradient`, also return its derivatives by `theta`, the logarithms of the
        hyperparameters that are not fixed, with shape (len X, len Y, len theta).
        """
        left = to_sphere(X, places=places_of(X))
        try:
            right = None if Y is None or Y is X else to_sphere(Y, places=places_of(Y))
        except InputError as error:
            raise InputError(f"In Y, the second table: {error}") from None
        n = check_dimension(left.shape[1])
        if right is not None and right.shape[1] != n:
            raise InputError(f"X has {n} columns and Y has {right.shape[1]}; they must agree.")
        if right is not None and _same_rows(left, right):
            right = None  # estimators call k(X, X), and need its diagonal exact too
        n = self._dimension or n
        close = CLOSE if self._is_steep(n) else 0.0
        if not (eval_gradient and self.n_dims):
            K = pairwise(left, right, self.of_distance(n), close)
            return (K, np.empty((*K.shape, 0))) if eval_gradient else K
        H = pairwise(left, right, close=close)
        K, *slopes = (map_matrix(function, H) for function in self._with_gradient(n))
        return K, slopes[0][..., None] if len(slopes) == 1 else np.stack(slopes, axis=-1)

    def _is_steep(self, n: int) -> bool:
        """Return whether K magnifies the rounding of H between close rows."""
        return abs(self.concentration(n)) > _NARROW

    def _with_gradient(self, n: int) -> list[Elementwise]:
        """Return K and its derivatives by `theta`, as functions of H. Here they are quotients."""

        def slope(change: Array) -> Elementwise:
            above = self.clone_with_theta(self.theta + change).of_distance(n)
            below = self.clone_with_theta(self.theta - change).of_distance(n)
            return lambda H: (above(H.copy()) - below(H)) / (2 * _SMALL_CHANGE)

        return [self.of_distance(n), *map(slope, _SMALL_CHANGE * np.eye(self.n_dims))]

    def diag(self, X: Any) -> Array:
        """Return each row's kernel with itself, which is 1."""
        return np.ones(as_matrix(X).shape[0])

    def is_stationary(self) -> bool:
        return False

    def __sklearn_clone__(self) -> Self:
        return copy.deepcopy(self)

    def __eq__(self, other: Any) -> bool:
        """Compare the arguments by value: a saved model gives its bounds back as a list."""
        if type(self) is not type(other):
            return False
        ours, theirs = self.get_params(), other.get_params()
        return ours.keys() == theirs.keys() and all(
            np.array_equal(ours[name], theirs[name]) for name in ours
        )

    def __repr__(self) -> str:
        defaults = {p.name: p.default for p in inspect.signature(type(self)).parameters.values()}
        arguments = [
            f"{name}={value.item() if isinstance(value, np.generic) else value!r}"
            for name, value in self.get_params().items()
            if not (name.endswith("_bounds") and np.array_equal(value, defaults.get(name, ())))
        ]
        return f"{type(self).__name__}({', '.join(arguments)})"


class KernelWithWidth(SphereKernel):
    """A kernel whose first argument sets its width."""

    @abstractmethod
    def __init__(self, width: float) -> None: ...

    @classmethod
    @abstractmethod
    def _width_for(cls, c: float, n: int) -> float: ...

    @classmethod
    def from_concentration(cls, c: float, n: int, **others: Any) -> Self:
        """Return the kernel of this family whose `concentration(n)` is c."""
        width = cls._width_for(check_positive("The concentration", c), check_dimension(n))
        return cls(width, **others)


def in_dimension(kernel: SphereKernel, n: int) -> SphereKernel:
    """Return a copy whose Gram matrices are those of Sⁿ⁻¹, however many columns the rows have."""
    pinned = copy.deepcopy(kernel)
    pinned._dimension = n
    return pinned


def checked(
    profile: Callable[[Any, Array, int], Array],
) -> Callable[[Any, ArrayLike, int], Array]:
    """Wrap a profile so that it gets an array of valid angles, and a number gives a number."""

    @wraps(profile)
    def wrapped(self: Any, angle: ArrayLike, n: int) -> Array:
        return profile(self, check_angles(angle), check_dimension(n))[()]

    return wrapped


def diffusion_time(t: float | None, n: int) -> float:
    """Return a kernel's t, where None means ln(n)/n."""
    n = check_dimension(n)
    return math.log(n) / n if t is None else check_positive("t", t)


def check_dimension(n: int) -> int:
    return check_count("n, the number of columns,", n, 2)


def check_angles(angle: ArrayLike) -> Array:
    try:
        values = np.asarray(angle, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"Angles must be numbers in radians, from 0 to π ({error}).") from None
    outside = ~((values >= 0) & (values <= float(np.float32(math.pi))))  # float32 rounds π up
    if outside.any():
        raise InputError(
            f"Angles must be in radians, from 0 to π, but one is {values[outside][0]}."
        )
    return np.asarray(np.minimum(values, math.pi))


def _same_rows(A: Matrix, B: Matrix) -> bool:
    if A.shape != B.shape or sparse.issparse(A) != sparse.issparse(B):
        return False
    return (A != B).nnz == 0 if sparse.issparse(A) else np.array_equal(A, B)
