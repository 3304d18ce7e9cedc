"""Tables whose cells have types, and may be lists: DataFrames, Parquet and JSON Lines."""

import json
from collections.abc import Iterator
from dataclasses import replace
from io import BytesIO
from typing import Any

import numpy as np
import pandas as pd

from spherekernels.base.errors import InputError
from spherekernels.base.limits import check_limit, check_shape
from spherekernels.read.formats.source import import_extra
from spherekernels.read.tables.cells import cell_text, parse_cells, to_number
from spherekernels.read.tables.names import clean_text
from spherekernels.read.tables.table import Table


def read_parquet(content: bytes) -> Table:
    file = import_extra("pyarrow.parquet", "parquet").ParquetFile(BytesIO(content))
    about = file.metadata
    check_shape(about.num_rows, about.num_columns)
    groups = range(about.num_row_groups)
    check_limit("bytes", sum(about.row_group(i).total_byte_size for i in groups))
    arrow = file.read()
    while any(str(kind).startswith("struct<") for kind in arrow.schema.types):
        arrow = arrow.flatten()
    return read_frame(arrow.to_pandas(integer_object_nulls=True))


def read_frame(frame: pd.DataFrame) -> Table:
    """Read a DataFrame. The levels of its index come first, and are no features."""
    check_shape(*frame.shape)
    index = frame.index
    is_counter = index.names == [None] and index.dtype.kind in "iu"
    is_plain = is_counter and index.equals(pd.RangeIndex(len(frame)))
    levels = [] if is_plain else [index.get_level_values(k) for k in range(index.nlevels)]
    columns = [*levels, *(column for _, column in frame.items())]
    names = [clean_text(cell_text(column.name)) for column in columns]
    for k in range(len(levels)):  # as after set_index(drop=False)
        names[k] = "" if names[k] in names[len(levels) :] else names[k]

    def cells(j: int) -> list[Any]:
        return columns[j].astype(object).where(columns[j].notna(), None).tolist()

    def text(j: int) -> list[str]:
        return [clean_text(cell_text(cell)) for cell in cells(j)]

    values = np.full((len(frame), len(names)), np.nan, order="F")
    table = Table(names, values, column_text=lambda at: list(map(text, at)))
    for j, column in enumerate(columns):
        if column.dtype.kind in "iuf":
            values[:, j] = column.to_numpy(np.float64, na_value=np.nan)
        elif any(map(_is_numbers, column)):
            table.lists[j], table.words[j] = cells(j), dict.fromkeys(range(len(frame)), "[…]")
        else:
            values[:, j], words = parse_cells(text(j), ".")
            table.words |= {j: words} if words else {}
    values[np.isinf(values)] = np.nan
    table.has_names = bool(levels) or not isinstance(frame.columns, pd.RangeIndex)
    table.left_out = set(range(len(levels)))
    # The row numbers that filtering leaves are ids only where no column has any.
    if levels and not is_counter and index.is_unique:
        texts = table.cells(range(len(levels)))
        is_one = len(set(texts[0])) == len(frame)
        table.ids = texts[0] if is_one else list(map(":".join, zip(*texts, strict=True)))
    return table


def read_json_lines(lines: list[str]) -> Table:
    """Read one JSON object a line, or one array of them. A nested key is named as in `meta.id`."""
    filled = {number: line for number, line in enumerate(lines, 1) if line.strip()}
    if not filled:
        raise InputError("It is empty.")
    is_array = next(iter(filled.values())).lstrip().startswith("[")
    if is_array and not all(line.rstrip().endswith("]") for line in filled.values()):
        filled = {1: "\n".join(lines)}
    records = [_parse(line, number) for number, line in filled.items()]
    if is_whole := is_array and len(records) == 1:
        records = records[0]
    elif len(records) == 1 and _is_whole_frame(records[0]):
        raise InputError(
            "It holds the whole table in one object. Write one object a row, as pandas does with "
            'to_json(orient="records", lines=True).'
        )
    rows = [dict(_flat(r)) if isinstance(r, dict) else {"value": r} for r in records]
    check_shape(len(rows), len({name for row in rows for name in row}))
    table = read_frame(pd.DataFrame(rows, dtype=object))  # objects keep long integers whole
    return replace(table, lines=None if is_whole else list(filled))


def _is_whole_frame(record: Any) -> bool:
    """Whether this is a table as pandas saves it by columns, by index, split or with a schema."""
    if not isinstance(record, dict) or len(record) < 2:
        return False
    keys = {tuple(part) if isinstance(part, dict) else () for part in record.values()}
    is_split = "data" in record and ("columns" in record or "schema" in record)
    return is_split or (len(keys) == 1 and len(keys.pop()) > 1)


def _is_numbers(cell: Any) -> bool:
    if not isinstance(cell, list | np.ndarray) or not len(cell):
        return False
    if isinstance(cell[0], str):
        return "." in cell[0] and to_number(cell[0]) is not None
    return isinstance(cell[0], int | float | np.number | np.bool_) or _is_numbers(cell[0])


def _parse(line: str, number: int) -> Any:
    try:
        return json.loads(line)
    except json.JSONDecodeError as error:
        raise InputError(
            f"Line {number + error.lineno - 1} is not JSON: {error.msg}, at character "
            f"{error.colno}. Write one whole object on each line."
        ) from None


def _flat(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in record.items():
        if isinstance(value, list) and len(value) == 1 and isinstance(value[0], dict):
            value = value[0]  # an API's answer to a batch of one
        if isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
