"""Kernels, SVMs and embeddings for data on a hypersphere.

The names in `__all__` are the public interface; every submodule is private. They are imported on
first use, so that a job pays only for what it uses.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from spherekernels.migrations import register_moved_modules

if TYPE_CHECKING:  # for editors and mypy
    from spherekernels.clusters.estimator import SphereClustering
    from spherekernels.definiteness.certificate import geodesic_counterexample
    from spherekernels.definiteness.schoenberg import schoenberg_coefficients
    from spherekernels.definiteness.spectrum import check_definiteness
    from spherekernels.embedding.estimators import SNE, TSNE
    from spherekernels.kernels.base import SphereKernel
    from spherekernels.kernels.closed_forms import Cosine, GeodesicGaussian, VonMisesFisher
    from spherekernels.kernels.heat import Heat
    from spherekernels.kernels.matern import Matern
    from spherekernels.kernels.parametrix import Parametrix
    from spherekernels.maps.normalizer import SphereNormalizer
    from spherekernels.read.encoder import TextEncoder
    from spherekernels.read.reader import read_dataset
    from spherekernels.ridge.estimator import SphereRidge
    from spherekernels.study.comparison import compare
    from spherekernels.study.prediction import load_model
    from spherekernels.svm.estimator import SphereSVC

__version__ = "3.0.0"

register_moved_modules()

_HOMES = {
    "SphereNormalizer": "maps.normalizer",
    "SphereKernel": "kernels.base",
    "Cosine": "kernels.closed_forms",
    "VonMisesFisher": "kernels.closed_forms",
    "GeodesicGaussian": "kernels.closed_forms",
    "Parametrix": "kernels.parametrix",
    "Heat": "kernels.heat",
    "Matern": "kernels.matern",
    "check_definiteness": "definiteness.spectrum",
    "geodesic_counterexample": "definiteness.certificate",
    "schoenberg_coefficients": "definiteness.schoenberg",
    "SphereSVC": "svm.estimator",
    "SphereRidge": "ridge.estimator",
    "SphereClustering": "clusters.estimator",
    "TextEncoder": "read.encoder",
    "compare": "study.comparison",
    "load_model": "study.prediction",
    "SNE": "embedding.estimators",
    "TSNE": "embedding.estimators",
    "read_dataset": "read.reader",
}
__all__ = [
    "SNE",
    "TSNE",
    "Cosine",
    "GeodesicGaussian",
    "Heat",
    "Matern",
    "Parametrix",
    "SphereClustering",
    "SphereKernel",
    "SphereNormalizer",
    "SphereRidge",
    "SphereSVC",
    "TextEncoder",
    "VonMisesFisher",
    "check_definiteness",
    "compare",
    "geodesic_counterexample",
    "load_model",
    "read_dataset",
    "schoenberg_coefficients",
]


def _load(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})


if not TYPE_CHECKING:  # a type checker would take every misspelt name for valid
    __getattr__ = _load
