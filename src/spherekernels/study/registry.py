"""The methods by name."""

from spherekernels.kernels.registry import KERNELS
from spherekernels.study.baselines import Forest, Logistic, Mean, RowTotal
from spherekernels.study.kernel_ridge import Ridge
from spherekernels.study.kernel_svm import KernelSvm
from spherekernels.study.methods import Method
from spherekernels.validation.targets import Target

# Each gets the rows as they were given, whatever its `map` says of what it makes of them.
BASELINES: dict[str, Method] = {
    method.name: method for method in [Forest(), Logistic(), Ridge(), Mean(), RowTotal()]
}


def baselines_for(target: Target) -> list[str]:
    """Return those that run unasked. A study checks the rows' totals as a shortcut anyway."""
    return [name for name, method in BASELINES.items() if method.takes(target) and name != "total"]


def method_named(map: str, name: str) -> Method:
    """Return the method that a table's `map` and `kernel` stand for."""
    return BASELINES.get(name) or KernelSvm(map, KERNELS[name])
