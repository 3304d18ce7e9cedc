"""The methods by name, and those that serve each kind of target."""

from collections.abc import Callable

from spherekernels.kernels.registry import KERNELS, Family
from spherekernels.study.baselines import FOREST, MEAN, ROW_TOTAL
from spherekernels.study.kernel_methods import KernelRidge, KernelSvm
from spherekernels.study.linear_baselines import Logistic, Ridge
from spherekernels.study.methods import Method
from spherekernels.study.procedure import Procedure, RidgeProcedure, SvmProcedure
from spherekernels.validation.targets import Classes, Numbers, Target

# Each gets the rows as they were given. The tables' `form` says what it makes of them.
BASELINES: dict[str, Method] = {
    method.name: method for method in [FOREST, Logistic(), Ridge(), MEAN, ROW_TOTAL]
}
QUICK_BASELINES = ("logistic", "ridge")  # the rivals of a quick study
KERNEL_METHODS: dict[type[Target], Callable[[str, Family], Method]] = {
    Classes: KernelSvm,
    Numbers: KernelRidge,
}
PROCEDURES: dict[type[Target], type[Procedure]] = {Classes: SvmProcedure, Numbers: RidgeProcedure}


def baselines_for(target: Target) -> list[str]:
    """Return those that run unasked. A study checks the rows' totals as a shortcut anyway."""
    return [name for name, method in BASELINES.items() if method.takes(target) and name != "total"]


def kernel_method(map: str, family: Family, target: Target) -> Method:
    """Return the learner that uses this kernel for this kind of target."""
    return KERNEL_METHODS[type(target)](map, family)


def method_named(map: str, name: str) -> Method:
    """Return the method that a table's `map` and `kernel` stand for."""
    return BASELINES.get(name) or KernelSvm(map, KERNELS[name])
