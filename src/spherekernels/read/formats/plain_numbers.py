"""The quick way from lines of text to numbers, for columns that hold nothing else."""

import warnings
from contextlib import suppress
from typing import Any

import numpy as np
from scipy import sparse

from spherekernels.base.arrays import Array
from spherekernels.read.tables.cells import to_number

_CHUNK_CELLS = 1 << 16  # no more than these are dense at once


def load_numbers(
    lines: list[str], separator: str, columns: list[int], width: int, is_sparse: bool
) -> sparse.csr_array:
    """Return a matrix of `width` columns that has these filled, or raise a ValueError at a word."""
    size = max(1, _CHUNK_CELLS // width)
    chunks = (lines[start : start + size] for start in range(0, len(lines), size))
    blocks = (_load(chunk, separator, columns, width, is_sparse) for chunk in chunks)
    at = np.array(columns, np.int32)
    return sparse.vstack([spread(block, at, width) for block in blocks], format="csr")


def spread(block: Array, columns: Any, width: int) -> sparse.csr_array:
    """Return a sparse matrix of `width` columns, with those of `block` at `columns`."""
    filled = block != 0
    indices = np.broadcast_to(np.asarray(columns, np.int32), block.shape)[filled]
    starts = np.concatenate([[0], filled.sum(axis=1).cumsum()], dtype=np.int32)
    values = block[filled].astype(np.float64, copy=False)
    return sparse.csr_array((values, indices, starts), shape=(len(block), width))


def _load(
    lines: list[str], separator: str, columns: list[int], width: int, is_sparse: bool
) -> Array:
    how: dict[str, Any] = {"comments": None, "quotechar": '"', "ndmin": 2, "usecols": columns}
    how["delimiter"] = None if separator == " " else separator  # None takes a run of spaces for one
    # Counts load six times as fast as integers. Before 2.3, NumPy cuts 1.5 to 1 with a warning.
    with suppress(ValueError), warnings.catch_warnings(action="error"):
        return np.loadtxt(lines, np.int64, **how)
    if is_sparse and all(_is_regular(line, separator, width) for line in lines):
        return _skipping_zeros(lines, separator, columns, width)
    return np.loadtxt(lines, **how)


def _is_regular(line: str, separator: str, width: int) -> bool:
    """Whether cutting the line at every separator gives exactly its `width` cells."""
    is_quoted = '"' in line and separator in "".join(line.split('"')[1::2])
    is_padded = separator == " " and "  " in line
    return line.count(separator) == width - 1 and not is_quoted and not is_padded


def _skipping_zeros(lines: list[str], separator: str, columns: list[int], width: int) -> Array:
    """Find the cells 0 and 0.0 among the bytes, and convert only the others. Gaps become NaN."""
    text = (separator + separator.join(lines) + separator).encode()
    codes = np.frombuffer(text + b"   ", np.uint8)
    cuts = np.flatnonzero(codes[: len(text)] == ord(separator))
    starts, sizes = cuts[:-1] + 1, np.diff(cuts) - 1
    has_point_zero = (
        (sizes == 3) & (codes[1:][starts] == ord(".")) & (codes[2:][starts] == ord("0"))
    )
    is_zero = (codes[starts] == ord("0")) & ((sizes == 1) | has_point_zero)
    is_wanted = np.zeros(width, bool)
    is_wanted[columns] = True
    at = np.flatnonzero(~is_zero.reshape(-1, width) & is_wanted)
    values = np.zeros(len(starts))
    bounds = zip(starts[at].tolist(), cuts[at + 1].tolist(), strict=True)
    values[at] = [_number(text[start:stop]) for start, stop in bounds]
    return values.reshape(-1, width)[:, is_wanted]


def _number(cell: bytes) -> float:
    try:
        if b"_" not in cell:  # Python would read 1_0 as 10
            return float(cell)
    except ValueError:
        if (value := to_number(cell.decode())) is not None and value != value:
            return value
    raise ValueError(cell)
