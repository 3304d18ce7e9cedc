"""Embeddings: a column with a list of numbers in each cell, which is then the whole of the data."""

import re
from collections import Counter
from collections.abc import Collection
from itertools import islice
from typing import Any

import numpy as np

from spherekernels.base.arrays import Array, dense
from spherekernels.base.errors import InputError
from spherekernels.base.limits import check_shape
from spherekernels.read.notes import quote_some
from spherekernels.read.options import ReadOptions, spell
from spherekernels.read.tables.cells import to_number
from spherekernels.read.tables.names import find, numbered
from spherekernels.read.tables.table import Table, beside

# What Python prints around the numbers: array([…], dtype=float32), tensor([…]), np.float32(…).
_WRAPPING = re.compile(r"^(?:array|tensor|c)(?=\()|(?:dtype|device)=[^,)]*|np\.\w+")
_MARKS = str.maketrans("[](){},;|'\"", " " * 11)
_EMBEDDING = re.compile(r"(?i)(.*[ _.])?(embeddings?|emb)")
_LONGEST_NAME = 20  # a longer cell under such a heading is not the name of a method
_FEWEST_BARE = 4  # without square brackets, fewer numbers may be a place, a date or a range
_PROBES = 20


def with_vectors_as_data(table: Table, options: ReadOptions, known: Collection[str]) -> Table:
    """Return the matrix in a table's column of lists, or the table itself if it has none.

    Its columns have no names, so a model reads the same vectors from any format. The table's
    other columns become annotations, but for those that are to be kept or are `known`.
    """
    if known and set(known) <= set(table.names):
        return table  # it has all of a model's columns, so the model was fitted without the lists
    named = table.positions(options.named)
    lists = [j for j in table.words if j not in named and _holds_lists(table, j)]
    if not lists:
        _refuse_packed(table, [j for j in table.words if j not in named | table.keep])
        return table
    names = [table.names[j] for j in lists]
    if (chosen := find(options.layer, names) if options.layer else None) is None and lists[1:]:
        raise InputError(
            f"The columns {quote_some(names)} all hold lists of numbers. "
            f"Choose the data with {spell('layer')}."
        )
    column, name = lists[chosen or 0], names[chosen or 0]
    # Spark saves a sparse vector in two lists, and the places of its values differ by row.
    if (indices := re.sub(r"values$", "indices", name)) != name and indices in table.names:
        raise InputError(
            f"{name!r} and {indices!r} hold sparse vectors. Save each row as a whole list, or "
            "the matrix with scipy.sparse.save_npz."
        )
    X = _stacked(table, column)
    kept = [j for j, name in enumerate(table.names) if j in table.keep or name in known]
    table.require_numbers(kept)
    taken = {*lists, *kept, *table.positions([options.label])}
    id_at = None if options.id else table.id_column(None, taken)
    table.notes.append(f"The lists of {X.shape[1]:,} numbers in {name!r} are the data.")
    if id_at is not None:
        table.notes.append(f"The ids are in the column {table.names[id_at] or '(unnamed)'!r}.")
    used = {column, id_at, *named, *kept, *table.left_out}
    unused = (j for j, name in enumerate(table.names) if j not in used and name)
    table.note("Left out", unused, "beside the lists", f"{spell('keep')} adds a column of numbers.")
    columns = numbered(X.shape[1]) + [table.names[j] for j in kept]
    X = np.hstack([X, dense(table.values[:, kept])]) if kept else X
    data = Table(columns, X, kind="matrix", has_names=bool(kept), samples_in="rows", layers=names)
    return beside(data, table, {*lists, *kept}, id_at)


def _holds_lists(table: Table, j: int) -> bool:
    if j in table.lists:
        return True
    some = list(islice(table.words[j].values(), _PROBES))
    is_named_so = _EMBEDDING.fullmatch(table.names[j]) is not None
    return sum(_is_list(cell, is_named_so) for cell in some) > len(some) / 2


def _refuse_packed(table: Table, columns: list[int]) -> None:
    """Stop at embeddings as bytes, base64 or a dict, which would pass for ids or for words."""
    for j in (j for j in columns if _EMBEDDING.fullmatch(table.names[j])):
        cells = table.words[j]
        i, cell = next(iter(cells.items()))
        if len(cell) > _LONGEST_NAME and len(set(cells.values())) > len(cells) / 2:
            raise InputError(
                f"{quote_some([cell])} at {table.place(i, j)} is no list of numbers. Save the "
                f"embeddings as lists, or leave the column out with {spell('ignore')}."
            )


def _is_list(cell: str, is_named_so: bool) -> bool:
    items = _items(cell)
    if len(items) < 2 or any(to_number(x) is None for x in items[:_PROBES] if x != "..."):
        return False
    if re.match(r"(\w+\()?\[", cell) and cell[-1] in "])" and "]" in cell:
        return True
    has_fractions = cell.count(".") > len(items) / 2  # whole numbers may be a document's tokens
    return len(items) >= _FEWEST_BARE and (cell[0] in "({" or has_fractions or is_named_so)


def _items(cell: str) -> list[str]:
    return (_WRAPPING.sub("", cell) if "(" in cell else cell).translate(_MARKS).split()


def _stacked(table: Table, j: int) -> Array:
    """Return the lists of column j as rows. A cell without one gives a row of NaN."""
    cells = enumerate(table.lists[j]) if j in table.lists else table.words[j].items()
    rows = {i: _numbers(cell, table.place(i, j)) for i, cell in cells if cell is not None}
    rows = {i: row for i, row in rows.items() if row.size}
    width = Counter(map(len, rows.values())).most_common(1)[0][0]
    check_shape(table.values.shape[0], width)
    X = np.full((table.values.shape[0], width), np.nan)
    for i, row in rows.items():
        if len(row) != width:
            raise InputError(
                f"The list at {table.place(i, j)} has {len(row):,} numbers, where most have "
                f"{width:,}. Make all equally long, or leave the column out with {spell('ignore')}."
            )
        X[i] = row
    X[np.isinf(X)] = np.nan
    return X


def _numbers(cell: Any, place: str) -> Array:
    """Return the numbers of one list, or of the one list inside it."""
    if isinstance(cell, str):
        if "..." in cell:
            raise InputError(
                f"The list at {place} was cut short with '...' when it was printed, so most of "
                "its numbers are lost. Save the table as Parquet, or use .tolist()."
            )
        is_nested = cell.count("[") > 2
        cell = ["nan" if item in ("None", "null", "NA") else item for item in _items(cell)]
    else:
        is_nested = isinstance(cell, list | np.ndarray) and len(cell) > 0 and np.ndim(cell[0]) > 0
        cell, is_nested = (cell[0], len(cell) > 1) if is_nested else (cell, False)
    if is_nested:
        raise InputError(f"The cell at {place} holds several lists. Save one, such as their mean.")
    try:
        row = np.array(cell, dtype=np.float64)
    except (TypeError, ValueError):
        raise InputError(f"The cell at {place} is no list of numbers. Correct it.") from None
    return row if row.ndim else row[~np.isnan(row)]
