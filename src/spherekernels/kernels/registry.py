"""The kernels by name, and what each is compared with.

A Euclidean baseline is a sphere kernel's formula on unmapped rows. With H = ½‖x − y‖², the RBF is
exp(−cH), as vMF is; and to an SVM with a bias term the linear kernel is 1 − H, as the cosine is.
"""

import inspect
from dataclasses import dataclass, replace
from typing import Any

from sklearn.base import clone

from spherekernels.base.errors import InputError, check_choice
from spherekernels.kernels.base import SphereKernel
from spherekernels.kernels.closed_forms import Cosine, GeodesicGaussian, VonMisesFisher
from spherekernels.kernels.heat import Heat
from spherekernels.kernels.matern import Matern
from spherekernels.kernels.parametrix import Parametrix


@dataclass(frozen=True)
class Family:
    """A kernel at all the widths that a search may give it.

    `kernel` is a class or an object. A class with `from_concentration` has a width to search, and
    so has an object of such a class whose width is None: the first argument, or Matérn's
    `length_scale`. Any other is used as it stands.
    """

    name: str
    kernel: Any
    rivals: tuple[str, ...] = ("heat", "vmf", "cosine")  # it meets these under each map
    on_sphere: bool = True
    flat_twin: str | None = None  # the same formula on unmapped rows, which isolates the map
    judges_maps: bool = False  # whether it also sets the maps and flat views against each other
    same_as: str | None = None  # at equal concentration the two are one kernel, fitted once

    @property
    def is_named(self) -> bool:
        """Whether it is an entry of the registry, and not a class or an object that was given."""
        return KERNELS.get(self.name) is self

    @property
    def is_own(self) -> bool:
        """Whether its class is a user's own."""
        kind = self.kernel if inspect.isclass(self.kernel) else type(self.kernel)
        return all(family.kernel is not kind for family in KERNELS.values())

    @property
    def positive_definite(self) -> bool:
        return bool(self.kernel.positive_definite)

    @property
    def has_width(self) -> bool:
        if not hasattr(self.kernel, "from_concentration"):
            return False
        if inspect.isclass(self.kernel):
            return True
        return self.kernel.get_params().get(self._width_name, 0) is None

    @property
    def _width_name(self) -> str | None:
        return self.kernel._width_name or next(iter(self.kernel.get_params()), None)

    def at(self, concentration: float, n: int) -> SphereKernel:
        """Return the kernel at this concentration, which one without a width ignores."""
        is_class = inspect.isclass(self.kernel)
        if not self.has_width:
            return self.kernel() if is_class else clone(self.kernel)
        given = {} if is_class else self.kernel.get_params()
        others = {name: value for name, value in given.items() if name != self._width_name}
        # A subclass with its own `from_concentration` need not know of the bounds it inherits.
        others = {name: value for name, value in others.items() if not _is_unused(name, value)}
        return self.kernel.from_concentration(concentration, n, **others)


def _is_unused(name: str, value: Any) -> bool:
    return name in ("t_bounds", "kappa_bounds") and isinstance(value, str) and value == "fixed"


KERNELS = {
    family.name: family
    for family in [
        Family("heat", Heat, rivals=("vmf", "geodesic", "parametrix", "cosine")),
        Family("vmf", VonMisesFisher, rivals=(), flat_twin="rbf", judges_maps=True),
        Family("geodesic", GeodesicGaussian, rivals=()),
        Family("parametrix", Parametrix, rivals=(), same_as="geodesic"),
        Family("cosine", Cosine, rivals=(), flat_twin="linear"),
        Family("matern", Matern),
        Family("rbf", VonMisesFisher, rivals=(), on_sphere=False),
        Family("linear", Cosine, rivals=(), on_sphere=False),
    ]
}


def sphere_kernels() -> dict[str, Family]:
    return {name: family for name, family in KERNELS.items() if family.on_sphere}


def family_of(kernel: Any) -> Family:
    """Return the family of an estimator's `kernel`: a name, a `SphereKernel`, or its class."""
    if isinstance(kernel, str):
        check_choice("kernel", kernel, sphere_kernels())
        return KERNELS[kernel]
    kind = kernel if inspect.isclass(kernel) else type(kernel)
    if not issubclass(kind, SphereKernel):
        raise InputError(
            f"The kernel {kernel!r} is no SphereKernel. Derive it from that class, or use one of: "
            f"{', '.join(sphere_kernels())}."
        )
    known = [family for family in sphere_kernels().values() if family.kernel is kind]
    return replace(known[0], kernel=kernel) if known else Family(kind.__name__, kernel)
