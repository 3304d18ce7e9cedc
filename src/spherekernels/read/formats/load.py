"""Which format a file has, and the call that reads it."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
import pandas as pd

from spherekernels.base.errors import InputError
from spherekernels.read.formats.companions import data_file, matrices_in
from spherekernels.read.formats.delimited import LIST_CELL, bare_list, read_delimited, text_grid
from spherekernels.read.formats.documents import (
    documents_column,
    looks_like_documents,
    read_documents,
)
from spherekernels.read.formats.header import without_preamble
from spherekernels.read.formats.matrices import as_labels, read_biom, read_numpy, read_svmlight
from spherekernels.read.formats.records import read_frame, read_json_lines, read_parquet
from spherekernels.read.formats.sheets import read_sheet, sheet_grid
from spherekernels.read.formats.single_cells import (
    groups_10x,
    read_10x_hdf5,
    read_anndata,
    read_matrix_market,
)
from spherekernels.read.formats.source import (
    as_input_error,
    import_extra,
    name_of,
    read_lines,
    unpack,
)
from spherekernels.read.formats.vectors import with_vectors_as_data
from spherekernels.read.notes import quote_some
from spherekernels.read.options import ReadOptions
from spherekernels.read.tables.layouts import text_options, with_layout
from spherekernels.read.tables.table import Table, with_truth_as_numbers

Source: TypeAlias = Path | pd.DataFrame
Paths: TypeAlias = str | Source | Sequence[str | Source]
_SIGNATURES = {b"\x93NUMPY": "npy", b"PAR1": "parquet", b"\x89HDF": "hdf5", b"%%MatrixM": "mtx"}
_SUFFIXES = {
    "table": (".csv",),
    "svmlight": (".svm", ".svmlight", ".libsvm"),
    "jsonl": (".json", ".jsonl", ".ndjson"),
}
_REFUSED = {
    "a pickle, which could run code": (".pkl", ".pickle", ".joblib"),
    "R's own format": (".rda", ".rds", ".rdata"),
    "a format that is not supported": (".xls", ".ods", ".mat", ".tar"),
}
_SVMLIGHT = re.compile(r"\s*\S+(\s+(qid|\d+):[-+.\deE]+)+\s*(#.*)?")


def as_paths(paths: Paths) -> list[Source]:
    given = [paths] if isinstance(paths, str | Source) else paths
    found = [path if isinstance(path, pd.DataFrame) else Path(path) for path in given]
    if not found:
        raise InputError("Name at least one data file.")
    return found


def load_table(
    path: Source,
    options: ReadOptions,
    known: Collection[str] = (),
    as_documents: Callable[[list[str], bool], Table | None] | None = None,
) -> Table:
    """Read a DataFrame, a file of any format, or the matrix in a folder from 10x Genomics.

    `known` has names that the header may hold. `as_documents` gets the first try at a text.
    """
    if isinstance(path, pd.DataFrame):
        table = read_frame(path)
    elif (path := data_file(path)).is_dir():
        raise InputError(
            "A folder must hold one matrix.mtx, as those from 10x Genomics do, but it holds "
            f"{quote_some(p.name for p in matrices_in(path)) or 'none'}. Name the files to read."
        )
    else:
        table = _read(path, options, known, as_documents)
    table.keep = table.positions(options.keep)
    if table.kind != "table" or as_documents is not None:
        return table
    if documents_column(table, options) is None:
        table = with_truth_as_numbers(table, options.named)
    table = with_layout(table, name_of(path), options, known)
    return table if table.tool else with_vectors_as_data(table, options, known)


def load_text_columns(path: Path, options: ReadOptions) -> Table:
    """Read a table of annotations, in which nothing need be a number.

    A bare list of labels gives one column, with a cell for every line and no name.
    """
    name, content = unpack(path)
    format = _format_of(name, content)
    notes: list[str] = []
    with as_input_error("a table of labels"):
        if format == "parquet":
            return read_parquet(content)
        if format == "npy":
            labels = as_labels(np.lib.format.read_array(BytesIO(content), allow_pickle=False))
            return _text_table(["0"], lambda _: [labels], False, notes)
        if format == "xlsx":
            grid = sheet_grid(content, options)
        else:
            lines, notes = read_lines(content, options.encoding)
            if format == "jsonl":
                return read_json_lines(lines)
            if (cells := bare_list(lines)) is not None:
                return _text_table(["0"], lambda _: [cells], False, notes)
            grid = text_grid(lines, options)
    return _text_table(grid.names, grid.columns, grid.has_names, notes + grid.notes)


def _read(
    path: Path,
    options: ReadOptions,
    known: Collection[str],
    as_documents: Callable[[list[str], bool], Table | None] | None,
) -> Table:
    name, content = unpack(path)
    format = options.format or _format_of(name, content)
    with as_input_error(format or "text"):
        match format:
            case "xlsx":
                return read_sheet(content, options, known)
            case "parquet":
                return read_parquet(content)
            case "biom" if not content.startswith(b"\x89HDF"):
                return read_biom(content)
            case "hdf5" | "h5ad" | "10x" | "biom":
                return _read_hdf5(content, format, options)
            case "npy" | "npz":
                return read_numpy(content, options.layer)
            case "mtx":
                return read_matrix_market(content, path, options)
        lines, notes = read_lines(content, options.encoding)
        del content
        if as_documents is None and format in (None, "table"):
            lines = without_preamble(lines)
            options = text_options(lines, options)
        if format == "jsonl":
            table = read_json_lines(lines)
        elif as_documents and options.format in (None, "documents"):
            table = as_documents(lines, format == "table") or read_delimited(lines, options, known)
        elif (format := format or _text_format(lines)) == "svmlight":
            table = read_svmlight(lines)
        elif format == "table":
            table = read_delimited(lines, options, known)
        else:
            table = read_documents(lines, options.header)
    return replace(table, notes=notes + table.notes)


def _read_hdf5(content: bytes, format: str, options: ReadOptions) -> Table:
    h5py = import_extra("h5py", "biom" if format == "biom" else "anndata")
    with h5py.File(BytesIO(content)) as file:
        if format == "biom" or (format == "hdf5" and "observation" in file):
            return read_biom(file)
        if format == "10x" or (format == "hdf5" and groups_10x(file)):
            return read_10x_hdf5(file, options)
        return read_anndata(file, content, options)


def _text_table(names: list[str], cells: Any, has_names: bool, notes: list[str]) -> Table:
    return Table(names, np.empty((0, 0)), column_text=cells, has_names=has_names, notes=notes)


def _format_of(name: str, content: bytes) -> str | None:
    """Return the format by the file's first bytes or its name, or None if neither tells."""
    suffix = Path(name).suffix.lower()
    if content.startswith(b"PK\x03\x04"):
        return "npz" if suffix == ".npz" else "xlsx"
    if suffix == ".biom" and not content.startswith(b"#"):  # `biom convert` also writes text
        return "biom"
    if content.startswith(b"{") and b"Biological Observation Matrix" in content[:1000]:
        return "biom"
    for signature, format in _SIGNATURES.items():
        if content.startswith(signature) and (format != "parquet" or content.endswith(signature)):
            return format
    for what, suffixes in _REFUSED.items():
        if suffix in suffixes:
            raise InputError(f"A {suffix} file is {what}. Save the table as CSV or xlsx.")
    if suffix in (".npy", ".npz", ".xlsx", ".parquet", ".h5ad", ".h5", ".mtx"):
        raise InputError(f"It is damaged, or is no {suffix} file. Save it again.")
    otherwise = "jsonl" if content.startswith(b'{"') else None
    return next((format for format, known in _SUFFIXES.items() if suffix in known), otherwise)


def _text_format(lines: list[str]) -> str:
    sample = list(islice((line for line in lines if line.strip() and line[0] != "#"), 20))
    if sum(_SVMLIGHT.fullmatch(line) is not None for line in sample) > len(sample) / 2:
        return "svmlight"
    if sum(LIST_CELL.search(line) is not None for line in sample) > len(sample) / 2:
        return "table"
    return "documents" if looks_like_documents(lines) else "table"
