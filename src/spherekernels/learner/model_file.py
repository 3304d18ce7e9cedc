"""A fitted model as an npz file: plain arrays, and one JSON text named `about`."""

import json
import zipfile
import zlib
from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from spherekernels.base.arrays import Array, as_matrix
from spherekernels.base.errors import InputError
from spherekernels.base.files import load_arrays, save_arrays, written_whole
from spherekernels.kernels.base import SphereKernel
from spherekernels.kernels.registry import KERNELS, family_of
from spherekernels.learner.expansion import Expansion
from spherekernels.learner.familiarity import Reference
from spherekernels.learner.grid import ScaledKernel
from spherekernels.maps.compositions import WITH_PSEUDOSHARE
from spherekernels.maps.named import SphereMap
from spherekernels.svm.calibration import Calibration

FORMAT_VERSION = 2
_KIND = "spherekernels model"
_RIDGE = ("mean", "sizes", "ratios", "is_exact")
_DAMAGE = (
    *(ValueError, KeyError, TypeError, IndexError, AttributeError, EOFError, MemoryError, OSError),
    *(zipfile.BadZipFile, zlib.error, NotImplementedError, RuntimeError),
)


@dataclass(frozen=True)
class ModelFile:
    """All that the file holds. `params` are the estimator's, and `recipe` is the reader's.

    A classifier has `classes` and a `calibration`, and a regressor the arrays of `regression`.
    Format 1 is a classifier's, with no `calibration` and no `reference`.
    """

    params: dict[str, Any]
    map: SphereMap
    svm: Expansion
    best_params: dict[str, Any]
    best_score: float
    cv_results: dict[str, Any]
    columns: Array | None = None
    recipe: str = ""
    calibration: Calibration | None = None
    reference: Reference | None = None
    classes: Array | None = None
    regression: dict[str, Array] | None = None

    @property
    def features(self) -> int:
        """The number of columns that the model takes, before its map."""
        return self.map.given_columns(self.svm.vectors.shape[1])

    def write(self, path: Path) -> None:
        scaled = self.svm.kernel
        about = {
            "kind": _KIND,
            "format_version": 1 if self.reference is None else FORMAT_VERSION,
            "params": _plain_params(self.params),
            "kernel": _plain_kernel(scaled.kernel),
            "n": scaled.n,
            "typical": scaled.typical,
            "landmarks": self.svm.landmarks,
            "converged": self.svm.converged,
            "map": self.map.arguments,
            "best_params": self.best_params,
            "best_score": self.best_score,
            "recipe": self.recipe,
            "pseudoshare": self.map.pseudoshare,
            "calibration": self.calibration and asdict(self.calibration),
        }
        with written_whole(path) as draft:
            save_arrays(
                draft,
                about=json.dumps(about, default=lambda value: np.asarray(value).tolist()),
                classes=None if self.classes is None else np.array(self.classes.tolist()),
                **{f"ridge_{key}": value for key, value in (self.regression or {}).items()},
                columns=None if self.columns is None else self.columns.astype(str),
                idf=self.map.idf_weights,
                centre=self.map.centre,
                spread=self.map.spread,
                training_rows=self.reference and self.reference.rows,
                training_classes=self.reference and self.reference.classes,
                strangeness=self.reference and self.reference.strangeness,
                vectors=self.svm.vectors,
                sizes=self.svm.sizes,
                coefficients=self.svm.coefficients,
                intercepts=self.svm.intercepts,
                **{f"cv_{key}": value for key, value in self.cv_results.items() if key != "params"},
            )

    @classmethod
    def read(cls, path: Path) -> Self:
        if not path.is_file():
            raise InputError(f"There is no file {path}. A study leaves its model as model.npz.")
        try:
            arrays = load_arrays(path)
            about = json.loads(str(arrays.pop("about")))
            if about["kind"] != _KIND:
                raise KeyError("kind")
            kernel = about.get("kernel", {}).get("name")
            if about["format_version"] <= FORMAT_VERSION and kernel in KERNELS:
                return cls._assemble(about, arrays)
        except _DAMAGE as error:
            raise InputError(
                f"{path} is damaged, or is no spherekernels model. Copy it again, or fit it anew."
            ) from error
        if about["format_version"] <= FORMAT_VERSION:
            raise InputError(f"{path} needs the kernel {kernel!r}, which this release lacks.")
        raise InputError(
            f"{path} has format version {about['format_version']}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade spherekernels."
        )

    @classmethod
    def _assemble(cls, about: dict[str, Any], arrays: dict[str, Any]) -> Self:
        kernel = _kernel_from(about["kernel"])
        svm = Expansion(
            ScaledKernel(about["kernel"]["name"], kernel, about["n"], about["typical"]),
            as_matrix(arrays["vectors"]).astype(np.float64),
            arrays.get("sizes"),
            arrays["coefficients"],
            arrays["intercepts"],
            about.get("converged", True),
        )
        regression = {key: arrays[f"ridge_{key}"] for key in _RIDGE if "classes" not in arrays}
        svm.check(2 if regression else len(arrays["classes"]))
        map = _map_from(about, arrays, svm.vectors.shape[1])
        width = map.given_columns(svm.vectors.shape[1])
        calibration, reference = None, None
        if about["format_version"] > 1 and not regression:
            numbers = dict(about["calibration"])
            priors = np.array(numbers.pop("priors"), float).reshape(len(arrays["classes"]))
            calibration = Calibration(**{k: float(v) for k, v in numbers.items()}, priors=priors)
        if about["format_version"] > 1:
            reference = Reference(
                arrays["training_rows"],
                arrays["strangeness"].astype(float),
                None
                if regression
                else arrays["training_classes"].reshape(arrays["training_rows"].shape[0]),
            )
            if as_matrix(reference.rows).shape[1] != svm.vectors.shape[1]:
                raise ValueError("The training rows do not fit the vectors.")
        results = {key[3:]: value for key, value in arrays.items() if key.startswith("cv_")}
        cells = pd.DataFrame({key[6:]: results[key] for key in results if key.startswith("param_")})
        return cls(
            params=_params_from(about["params"]),
            map=map,
            svm=svm,
            classes=arrays.get("classes"),
            regression=regression or None,
            best_params=about["best_params"],
            best_score=about["best_score"],
            cv_results={"params": cells.to_dict("records"), **results},
            columns=arrays["columns"].reshape(width).astype(object)
            if "columns" in arrays
            else None,
            recipe=about["recipe"],
            calibration=calibration,
            reference=reference,
        )


def _map_from(about: dict[str, Any], arrays: dict[str, Any], mapped_columns: int) -> SphereMap:
    map = SphereMap(**about["map"])
    width = map.given_columns(mapped_columns)
    learnt = {"idf_weights": arrays["idf"].reshape(width)} if map.idf else {}
    if map.map == "zscore":
        learnt |= {name: arrays[name].reshape(width) for name in ("centre", "spread")}
    if map.map in WITH_PSEUDOSHARE:
        learnt["pseudoshare"] = float(about["pseudoshare"])
    return replace(map, **learnt)


def _plain_kernel(kernel: SphereKernel) -> dict[str, Any]:
    if (family := family_of(kernel)).is_own:
        raise InputError(
            f"A model's file holds no code, so it cannot hold your own kernel {family.name}. "
            "Keep this model with pickle."
        )
    return {"name": family.name, "params": kernel.get_params()}


def _kernel_from(plain: dict[str, Any]) -> SphereKernel:
    return family_of(plain["name"]).kernel(**plain["params"])


def _plain_params(params: dict[str, Any]) -> dict[str, Any]:
    """Return the estimator's arguments as JSON can hold them. Splitters and generators are lost."""
    plain, kernel = dict(params), params["kernel"]
    is_object = isinstance(kernel, SphereKernel)
    plain["kernel"] = _plain_kernel(kernel) if is_object else family_of(kernel).name
    if isinstance(params.get("class_weight"), Mapping):  # JSON would turn its keys into text
        plain["class_weight"] = list(params["class_weight"].items())
    for name in {"random_state", "cv"} & set(params):
        plain[name] = params[name] if isinstance(params[name], int | np.integer) else None
    return plain


def _params_from(plain: dict[str, Any]) -> dict[str, Any]:
    grids = {"width_steps", "costs", "penalties"} & set(plain)
    params = plain | {key: tuple(np.ravel(plain[key]).tolist()) for key in grids}
    if isinstance(plain["kernel"], dict):
        params["kernel"] = _kernel_from(plain["kernel"])
    if isinstance(plain.get("class_weight"), list):
        params["class_weight"] = dict(plain["class_weight"])
    return params
