"""Writing files safely: whole or not at all, with no pickle, and with no cell that is a formula."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from spherekernels.base.arrays import Matrix

_SPARSE_PARTS = ("data", "indices", "indptr", "shape")
# A spreadsheet would run these cells as formulas. Apostrophes that are there already count too,
# so that removing one always restores the text.
_FORMULA = re.compile(r"'*(?:[=@\t\r]|[+-](?!\d*\.?\d*$))")


def guard(text: str) -> str:
    """Put an apostrophe before a text that a spreadsheet would run as a formula."""
    return "'" + text if _FORMULA.match(text) else text


def unguard(text: str) -> str:
    return text[1:] if text.startswith("'") and _FORMULA.match(text) else text


@contextmanager
def written_whole(path: Path) -> Iterator[Path]:
    """Give a draft to write to, which takes the place of `path` if nothing goes wrong."""
    draft = path.with_name(f".{path.name}.partial")
    try:
        yield draft
        draft.replace(path)
    except OSError as error:
        error.filename = str(path)  # a failed write names no file, and the draft is not the user's
        raise
    finally:
        draft.unlink(missing_ok=True)


def save_arrays(path: Path, **arrays: Any) -> None:
    """Write arrays, dense or CSR, under their names. None is left out."""
    flat: dict[str, Any] = {}
    for name, value in arrays.items():
        if sparse.issparse(value):
            flat |= {f"{name}.{part}": getattr(value, part) for part in _SPARSE_PARTS}
        elif value is not None:
            flat[name] = value
    with path.open("wb") as file:
        np.savez(file, allow_pickle=False, **flat)


def load_arrays(path: Path) -> dict[str, Matrix]:
    with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
        arrays = dict(archive)
    for name in [key.removesuffix(".indptr") for key in arrays if key.endswith(".indptr")]:
        *parts, shape = (arrays.pop(f"{name}.{part}") for part in _SPARSE_PARTS)
        arrays[name] = sparse.csr_array(tuple(parts), shape=tuple(shape))
        arrays[name].check_format(full_check=True)  # compiled loops trust these indices
    return arrays
