"""A fitted model as an npz file: plain arrays, and one JSON text named `about`."""

import json
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from spherekernels.base.errors import InputError
from spherekernels.base.files import load_arrays, save_arrays, written_whole
from spherekernels.kernels.base import SphereKernel
from spherekernels.kernels.registry import KERNELS, family_of
from spherekernels.migrations import model_content

FORMAT_VERSION = 3
_KIND = "spherekernels model"
_DAMAGE = (
    *(ValueError, KeyError, TypeError, IndexError, AttributeError, EOFError, MemoryError, OSError),
    *(zipfile.BadZipFile, zlib.error, NotImplementedError, RuntimeError),
)


def write_model(path: Path, about: dict[str, Any], arrays: dict[str, Any]) -> None:
    about = {"kind": _KIND, "format_version": FORMAT_VERSION, **about}
    text = json.dumps(about, default=lambda value: np.asarray(value).tolist())
    with written_whole(path) as draft:
        save_arrays(draft, about=text, **arrays)


def read_model(path: Path) -> tuple[dict[str, Any], dict[str, Any]]:
    """Return the file's `about` and its arrays, as today's format has them."""
    if not path.is_file():
        raise InputError(f"There is no file {path}. A study leaves its model as model.npz.")
    with damage_in(path):
        arrays = load_arrays(path)
        about = json.loads(str(arrays.pop("about")))
        if about["kind"] != _KIND:
            raise KeyError("kind")
        is_newer = about["format_version"] > FORMAT_VERSION
        kernel = None if is_newer else about.get("kernel", {}).get("name")  # clusters have none
        if not is_newer and kernel in (None, *KERNELS):
            return model_content(about, arrays)
    if not is_newer:
        raise InputError(f"{path} needs the kernel {kernel!r}, which this version lacks.")
    raise InputError(
        f"{path} has format version {about['format_version']}, and this spherekernels reads up to "
        f"{FORMAT_VERSION}. Upgrade it."
    )


@contextmanager
def damage_in(path: Path) -> Iterator[None]:
    """Turn whatever goes wrong with a file's content into one message."""
    try:
        yield
    except _DAMAGE as error:
        raise InputError(
            f"{path} is damaged, or is no spherekernels model. Copy it again, or fit it anew."
        ) from error


def plain_kernel(kernel: SphereKernel) -> dict[str, Any]:
    if (family := family_of(kernel)).is_own:
        raise InputError(
            f"A model's file holds no code, so it cannot hold your own kernel {family.name}. "
            "Keep this model with pickle."
        )
    return {"name": family.name, "params": kernel.get_params()}


def kernel_from(plain: dict[str, Any]) -> SphereKernel:
    return family_of(plain["name"]).kernel(**plain["params"])


def plain_params(params: dict[str, Any]) -> dict[str, Any]:
    """Return the estimator's arguments as JSON can hold them. Splitters and generators are lost."""
    plain = dict(params)
    if (kernel := params.get("kernel")) is not None:
        is_object = isinstance(kernel, SphereKernel)
        plain["kernel"] = plain_kernel(kernel) if is_object else family_of(kernel).name
    if isinstance(params.get("class_weight"), Mapping):  # JSON would turn its keys into text
        plain["class_weight"] = list(params["class_weight"].items())
    for name in {"random_state", "cv"} & set(params):
        plain[name] = params[name] if isinstance(params[name], int | np.integer) else None
    return plain


def params_from(plain: dict[str, Any]) -> dict[str, Any]:
    grids = {"width_steps", "costs", "penalties"} & set(plain)
    params = plain | {key: tuple(np.ravel(plain[key]).tolist()) for key in grids}
    if isinstance(plain.get("kernel"), dict):
        params["kernel"] = kernel_from(plain["kernel"])
    if isinstance(plain.get("class_weight"), list):
        params["class_weight"] = dict(plain["class_weight"])
    return params
