"""Which format a file has, and the call that reads it."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import TypeAlias

import numpy as np
import pandas as pd

from spherekernels.base.errors import InputError
from spherekernels.read.formats import delimited, documents, matrices, records, sheets, single_cells
from spherekernels.read.formats.companions import data_file, matrices_in
from spherekernels.read.formats.header import without_preamble
from spherekernels.read.formats.source import as_input_error, name_of, read_lines, unpack
from spherekernels.read.formats.vectors import with_vectors_as_data
from spherekernels.read.notes import quote_some
from spherekernels.read.options import ReadOptions
from spherekernels.read.tables.layouts import apply_layout, text_options
from spherekernels.read.tables.table import Table

Source: TypeAlias = Path | pd.DataFrame
Paths: TypeAlias = str | Source | Sequence[str | Source]
# Given a text's lines and whether it is a CSV file, it returns the documents or None for a table.
AsDocuments: TypeAlias = Callable[[list[str], bool], Table | None] | None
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
    as_documents: AsDocuments = None,
) -> Table:
    """Read a DataFrame, a file of any format, or the matrix in a folder from 10x Genomics.

    `known` has names that the header may hold. `as_documents` gets the first try at a text.
    """
    if isinstance(path, pd.DataFrame):
        table = records.read_frame(path)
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
    if documents.documents_column(table, options) is None:
        _truth_to_numbers(table, table.positions(options.named))
    apply_layout(table, name_of(path), options, known)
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
            return records.read_parquet(content)
        if format == "npy":
            labels = matrices.as_labels(np.load(BytesIO(content), allow_pickle=False))
            return Table.of_text(["0"], [labels], has_names=False)
        if format == "xlsx":
            grid = sheets.sheet_grid(content, options)
        else:
            lines, notes = read_lines(content, options.encoding)
            if format == "jsonl":
                return records.read_json_lines(lines)
            if (cells := delimited.bare_list(lines)) is not None:
                return Table.of_text(["0"], [cells], has_names=False, notes=notes)
            grid = delimited.text_grid(lines, options)
        columns = grid.columns(range(len(grid.names)))
    return Table.of_text(grid.names, columns, has_names=grid.has_names, notes=notes + grid.notes)


def _read(
    path: Path, options: ReadOptions, known: Collection[str], as_documents: AsDocuments
) -> Table:
    name, content = unpack(path)
    format = options.format or _format_of(name, content)
    with as_input_error(format or "text"):
        match format:
            case "xlsx":
                return sheets.read_sheet(content, options, known)
            case "parquet":
                return records.read_parquet(content)
            case "biom" if not content.startswith(b"\x89HDF"):
                return matrices.read_biom(content)
            case "hdf5" | "h5ad" | "10x" | "biom":
                return single_cells.read_hdf5(content, format, options)
            case "npy" | "npz":
                return matrices.read_numpy(content, options.layer)
            case "mtx":
                return single_cells.read_matrix_market(content, path, options)
        lines, notes = read_lines(content, options.encoding)
        del content
        if as_documents is None and format in (None, "table"):
            lines = without_preamble(lines)
            options = text_options(lines, options)
        table = None
        if format == "jsonl":
            table = records.read_json_lines(lines)
        elif as_documents and options.format in (None, "documents"):
            table = as_documents(lines, format == "table")
        elif (format := format or _text_format(lines)) == "svmlight":
            table = matrices.read_svmlight(lines)
        elif format == "documents":
            table = documents.read_documents(lines, options.header)
        table = table or delimited.read_delimited(lines, options, known)
    return replace(table, notes=notes + table.notes)


def _truth_to_numbers(table: Table, besides: set[int]) -> None:
    """Put 1 and 0 in the columns that hold only true and false."""
    words = {j: set(map(str.lower, cells.values())) for j, cells in table.words.items()}
    numbers, free = table.number_counts(), sorted(set(words) - besides)
    truths = [j for j in free if words[j] <= {"true", "false"} and not numbers[j]]
    for j in truths:  # each word is stored as NaN, so a sparse matrix gains no entry
        cells = table.words.pop(j)
        table.values[list(cells), j] = [cell.lower() == "true" for cell in cells.values()]
    table.note("Read", truths, "of true and false as 1, 0")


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
    if sum(delimited.LIST_CELL.search(line) is not None for line in sample) > len(sample) / 2:
        return "table"
    return "documents" if documents.looks_like_documents(lines) else "table"
