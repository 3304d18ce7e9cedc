"""Tables whose cells have types, and may be lists: Parquet and JSON Lines."""

import json
from collections.abc import Callable, Iterator, Sequence
from io import BytesIO
from typing import Any

import numpy as np

from spherekernels.base.arrays import Array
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
    arrow, index = _index_first(arrow)

    def cells(j: int) -> Array:
        column = arrow.column(j)
        if str(column.type).startswith(("int", "uint", "float", "double", "halffloat")):
            return column.to_numpy()
        if "list<" in str(column.type):
            return column.to_numpy()  # an array in each cell, and no Python float
        return np.fromiter(column.to_pylist(), object)

    table = _table(arrow.column_names, arrow.num_rows, cells, lambda j: arrow[j].to_pylist())
    if index:
        table.ids, table.left_out = table.text(0), {0}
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
    names = list(dict.fromkeys(name for row in rows for name in row))
    check_shape(len(rows), len(names))

    def cells(j: int) -> Array:
        return np.fromiter((row.get(names[j]) for row in rows), object)

    table = _table(names, len(rows), cells, cells)
    table.lines = None if is_whole else list(filled)
    return table


def _is_whole_frame(record: Any) -> bool:
    """Whether this is a table as pandas saves it by columns, by index, split or with a schema."""
    if not isinstance(record, dict) or len(record) < 2:
        return False
    keys = {tuple(part) if isinstance(part, dict) else () for part in record.values()}
    is_split = "data" in record and ("columns" in record or "schema" in record)
    return is_split or (len(keys) == 1 and len(keys.pop()) > 1)


def _index_first(arrow: Any) -> tuple[Any, bool]:
    """Put the index that pandas saved before the columns, and say whether there is one."""
    names = []
    for index in (arrow.schema.pandas_metadata or {}).get("index_columns", []):
        if isinstance(index, str):
            names.append(index)
            continue
        # A range is stored by its bounds. One that only counts from 0 names nothing.
        numbers = range(index["start"], index["stop"], index["step"])
        is_plain = index["name"] is None and numbers == range(arrow.num_rows)
        if not is_plain and len(numbers) == arrow.num_rows:
            name = index["name"]
            names.append("__index_level_0__" if name in (None, *arrow.column_names) else str(name))
            arrow = arrow.append_column(names[-1], [list(numbers)])
    return arrow.select(names + [n for n in arrow.column_names if n not in names]), bool(names)


def _table(
    names: Sequence[str], rows: int, cells: Callable[[int], Array], exact: Callable[[int], Any]
) -> Table:
    """Return the table whose column j is `cells(j)`. `exact(j)` keeps long integers whole."""

    def text(j: int) -> list[str]:
        return [clean_text(cell_text(cell)) for cell in exact(j)]

    values = np.empty((rows, len(names)), order="F")
    table = Table([clean_text(name) for name in names], values)
    table.column_text = lambda columns: list(map(text, columns))
    for j in range(len(names)):
        column = cells(j)
        if column.dtype != object:
            values[:, j] = column
            continue
        if any(map(_is_numbers, column)):
            table.lists[j] = list(column)
            values[:, j], found = np.nan, dict.fromkeys(range(rows), "[…]")
        else:
            values[:, j], found = parse_cells(text(j))
        if found:
            table.words[j] = found
    values[np.isinf(values)] = np.nan
    return table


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
            yield from _flat(value[0], f"{prefix}{key}.")  # an API's answer to a batch of one
        elif isinstance(value, dict):
            yield from _flat(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value
