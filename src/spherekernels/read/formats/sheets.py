"""A sheet of an xlsx file as rows of text, which meet the same rules as those of a CSV file."""

import re
import warnings
from collections.abc import Collection
from typing import Any

from spherekernels.base.errors import InputError
from spherekernels.base.limits import check_shape
from spherekernels.read.formats.delimited import Grid, Row
from spherekernels.read.formats.header import used_width
from spherekernels.read.formats.source import checked_archive, import_extra
from spherekernels.read.notes import quote_some
from spherekernels.read.options import ReadOptions, spell
from spherekernels.read.tables.cells import cell_text
from spherekernels.read.tables.names import find, loose_name
from spherekernels.read.tables.table import Table

_MERGED = re.compile(rb"""mergeCell\s+ref=["']([A-Z]+\d+:[A-Z]+\d+)""")
_FAR = 100  # empty columns between the table and a cell that cannot belong to it


def read_sheet(content: bytes, options: ReadOptions, known: Collection[str]) -> Table:
    grid = sheet_grid(content, options, known)
    if options.decimal is None and grid.decimal(point_is_usual=True) == ",":
        raise InputError(
            f"It has numbers stored as text, with decimal commas. Set {spell('decimal')} to ','."
        )
    return grid.table(options.decimal or ".")


def sheet_grid(content: bytes, options: ReadOptions, known: Collection[str] = ()) -> Grid:
    openpyxl, file = import_extra("openpyxl", "excel"), checked_archive(content)
    with warnings.catch_warnings(action="ignore"):  # about styles, which do not matter here
        book = openpyxl.load_workbook(file, read_only=True, data_only=True)
        sheet = _choose_sheet(book, options)
        records = _filled_rows(sheet, options.decimal or ".")
    _refuse_stray_cell(records)
    _fill_merged(sheet, records, options)
    width = max(map(len, records.values()), default=0)
    check_shape(len(records), width)
    margin = min((next(j for j, c in enumerate(r) if c) for r in records.values()), default=0)
    rows = (Row.of_cells(n, (cells + [""] * width)[margin:width]) for n, cells in records.items())
    grid = Grid(rows, ",", options, known)
    if len(book.worksheets) > 1:
        grid.notes.insert(0, f"Read the sheet {sheet.title!r}, of {quote_some(book.sheetnames)}.")
    return grid


def _filled_rows(sheet: Any, decimal: str) -> dict[int, list[str]]:
    """Return the rows that are not blank, by their number, up to their last filled cell."""
    records, seen = {}, 0
    for line, row in enumerate(_rows(sheet), 1):
        check_shape(line, len(row), seen := seen + len(row))
        cells = [cell_text(cell, decimal) for cell in row]
        if width := used_width(cells):
            records[line] = cells[:width]
    return records


def _refuse_stray_cell(records: dict[int, list[str]]) -> None:
    from openpyxl.utils import get_column_letter

    if len(records) < 2:
        return
    *others, line = sorted(records, key=lambda line: len(records[line]))
    *before, last = records[line]
    if len(before) - max(used_width(before), len(records[others[-1]])) > _FAR:
        raise InputError(
            f"The cell {get_column_letter(len(before) + 1)}{line} holds {quote_some([last])}, "
            "far from the table. Delete it."
        )


def _fill_merged(sheet: Any, records: dict[int, list[str]], options: ReadOptions) -> None:
    """Repeat a merged range's value down its rows. Across, it is a title unless it is a label."""
    from openpyxl.utils import range_boundaries

    roles = set(map(loose_name, options.named))
    with sheet._get_source() as source:  # a sheet that is streamed does not list its ranges
        ranges = _MERGED.findall(source.read())
    for reference in ranges:
        left, top, right, bottom = range_boundaries(reference.decode())
        if len(first := records.get(top, [])) < left:
            continue
        is_label_row = loose_name(next(filter(None, first))) in roles and any(first[: left - 1])
        right = right if is_label_row else left
        check_shape(bottom - top, right)
        for line in filter(records.__contains__, range(top, bottom + 1)):
            records[line] += [""] * (right - len(records[line]))
            records[line][left - 1 : right] = [first[left - 1]] * (right - left + 1)


def _choose_sheet(book: Any, options: ReadOptions) -> Any:
    titles = [sheet.title for sheet in book.worksheets]
    if options.sheet is not None:
        if (position := find(options.sheet, titles)) is None:
            raise InputError(f"It has no sheet {options.sheet!r}, only {quote_some(titles)}.")
        return book.worksheets[position]
    tables = [s for s in book.worksheets if s.sheet_state == "visible" and _holds_table(s)]
    if len(tables) > 1:
        found = quote_some(sheet.title for sheet in tables)
        raise InputError(f"It has tables on the sheets {found}. Choose with {spell('sheet')}.")
    return (tables or book.worksheets)[0]


def _holds_table(sheet: Any) -> bool:
    wide = (row for row in _rows(sheet) if sum(cell is not None for cell in row) > 1)
    return next(wide, None) is not None and next(wide, None) is not None


def _rows(sheet: Any) -> Any:
    sheet.reset_dimensions()  # some programs state a wrong size
    return sheet.iter_rows(values_only=True)
