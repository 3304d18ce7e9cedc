"""Formats that hold a bare matrix: npy, npz, svmlight and BIOM."""

import json
from io import BytesIO
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from spherekernels.base.errors import InputError
from spherekernels.base.limits import check_limit, check_shape
from spherekernels.read.formats.source import checked_archive, import_extra
from spherekernels.read.notes import quote_some
from spherekernels.read.options import DEFAULT_LABEL, spell
from spherekernels.read.tables.cells import to_number
from spherekernels.read.tables.names import ONE_LABEL, clean_text, find, numbered
from spherekernels.read.tables.table import Table

_SPARSE_ROWS: dict[str, Any] = {"samples_in": "rows", "absent_is_zero": True}


def matrix_table(X: Any, names: list[str] | None = None, **more: Any) -> Table:
    if X.ndim != 2 or X.dtype.kind not in "fiub":
        raise InputError(f"Expected a table of real numbers, but found {X.dtype}, {X.shape}.")
    check_shape(X.shape[0], X.shape[1], X.nnz if sparse.issparse(X) else None)
    if hasattr(X, "check_format"):
        X.check_format(full_check=True)  # scipy trusts indices, and would crash on bad ones
    X = sparse.csr_array(X, dtype=np.float64) if sparse.issparse(X) else np.array(X, np.float64)
    stored = X.data if sparse.issparse(X) else X
    stored[np.isinf(stored)] = np.nan
    table = Table(names or numbered(X.shape[1]), X, kind="matrix", has_names=bool(names), **more)
    for what, cells in {"ids": table.ids, **table.annotations}.items():
        if cells is not None and len(cells) != X.shape[0]:
            raise InputError(f"It has {X.shape[0]} rows, but {len(cells)} entries in {what!r}.")
    if len(table.names) != X.shape[1]:
        raise InputError(f"It has {X.shape[1]} columns, but {len(table.names)} names for them.")
    return table


def read_numpy(content: bytes, layer: str | None) -> Table:
    if not content.startswith(b"PK"):
        return matrix_table(np.lib.format.read_array(BytesIO(content), allow_pickle=False))
    with np.load(checked_archive(content), allow_pickle=False) as archive:
        arrays = dict(archive)
    if {"format", "shape", "data"} <= set(arrays):
        X, tables = sparse.load_npz(BytesIO(content)), []
        arrays = {key: arrays[key] for key in ("y", "ids", "columns") if key in arrays}
    else:
        tables = [key for key, array in arrays.items() if array.ndim == 2]
        at = find(layer, tables) if layer else None
        if at is None and "X" not in tables and len(tables) != 1:
            raise InputError(
                f"Name the matrix X, or choose one with {spell('layer')}. The arrays in it are "
                f"{quote_some(arrays)}."
            )
        X = arrays.pop(tables[at] if at is not None else "X" if "X" in tables else tables[0])
    extra = {key: as_labels(a) for key, a in arrays.items() if a.ndim == 1 or key == "y"}
    names, ids = extra.pop("columns", None), extra.pop("ids", None)
    extra = {key: cells for key, cells in extra.items() if len(cells) == X.shape[0] or key == "y"}
    if "y" in extra:
        extra.setdefault(DEFAULT_LABEL, extra["y"])
    return matrix_table(X, names, ids=ids, annotations=extra, layers=tables)


def as_labels(labels: Any) -> list[str]:
    if labels.size > len(labels):
        raise InputError(f"It has several labels a row. {ONE_LABEL}")
    return as_text(labels)


def read_svmlight(lines: list[str]) -> Table:
    """Read svmlight lines. A column's name is its index as written, from 0 or from 1."""
    from sklearn.datasets import load_svmlight_file

    rows = [fields for line in lines if (fields := line.partition("#")[0].split(None, 1))]
    labels = ["" if ":" in fields[0] else fields[0] for fields in rows]
    if several := next((label for label in labels if "," in label), None):
        raise InputError(f"A row has several labels, {several!r}. {ONE_LABEL}")
    # The library would turn the labels into floats, so it gets a 0 in their place.
    text = "\n".join(
        " ".join(["0", *fields[bool(label) :]]) for label, fields in zip(labels, rows, strict=True)
    )
    X = load_svmlight_file(BytesIO(text.encode()), zero_based=True)[0]
    check_shape(X.shape[0], X.shape[1], X.nnz)
    start = int(X.shape[1] > 1 and not (X.indices == 0).any())
    # The labels are numbers, so +2 and 2.0 are one class. It takes the shortest spelling.
    numbers = {label: to_number(label) for label in sorted(set(labels) - {""})}
    spelt = {numbers[label]: label for label in sorted(numbers, key=len, reverse=True)}
    labels = [label if numbers.get(label) is None else spelt[numbers[label]] for label in labels]
    extra = {DEFAULT_LABEL: labels} if any(labels) else {}
    names = numbered(X.shape[1] - start, start)
    return matrix_table(X[:, start:], names, annotations=extra, **_SPARSE_ROWS)


def read_biom(source: Any) -> Table:
    """Read a BIOM table from an open HDF5 file, or from the bytes of its JSON form."""
    biom = import_extra("biom", "biom")
    if isinstance(source, bytes):
        parsed = json.loads(source)
        features, samples = parsed["shape"]
        check_shape(samples, features, len(parsed["data"]))
        table = biom.Table.from_json(parsed)
    else:
        check_stored(source)
        table = biom.Table.from_hdf5(source)
    about = pd.DataFrame([dict(sample or {}) for sample in table.metadata() or ()], dtype=object)
    names, ids = as_text(table.ids("observation")), as_text(table.ids())
    facts = {clean_text(key): as_text(cells) for key, cells in about.items()}
    return matrix_table(table.matrix_data.T, names, ids=ids, annotations=facts, **_SPARSE_ROWS)


def check_stored(*items: Any) -> None:
    """Refuse arrays or groups of an HDF5 file that together unpack to more than the limit."""
    sizes = [getattr(item, "nbytes", 0) for item in items]
    for group in (item for item in items if hasattr(item, "visititems")):
        group.visititems(lambda _, item: sizes.append(getattr(item, "nbytes", 0)))
    check_limit("bytes", sum(sizes))


def as_text(array: Any) -> list[str]:
    """Return the cells of an array or a column as text, with "" for gaps. Old files hold bytes."""
    cells = np.asarray(array.astype(object)).ravel()
    filled = np.where(pd.isna(cells), "", cells)
    return [clean_text(cell.decode() if isinstance(cell, bytes) else str(cell)) for cell in filled]
