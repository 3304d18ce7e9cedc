"""Rows of cells from CSV, TSV and their kin, or from a sheet, as a table."""

import csv
import re
import warnings
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import cache
from io import BytesIO
from itertools import chain, islice
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from scipy import sparse

from spherekernels.base.arrays import Array, Matrix
from spherekernels.base.errors import InputError
from spherekernels.base.limits import check_shape
from spherekernels.read.formats import header as headers
from spherekernels.read.formats.header import used_width
from spherekernels.read.notes import list_notes, quote_some
from spherekernels.read.options import ReadOptions
from spherekernels.read.tables import names as naming
from spherekernels.read.tables.cells import MISSING, any_number, decimal_mark, parse_cells
from spherekernels.read.tables.names import clean_text, is_otu_header, loose_name, numbered
from spherekernels.read.tables.table import Table

_SEPARATORS = "\t;|,"  # in a tie the comma loses, since it may be a decimal mark
_POINT_AND_THREE = re.compile(r"\.\d{3}(?!\d)")
LIST_CELL = re.compile(r"\[[-+.\deE,\s]{7,}\]")
_HEADING = re.compile(r'"?\w+"?')  # of a table with one column
_LONGEST_SAMPLE = 20_000  # lines, where NumPy has printed each list on many
_SAMPLE = 60  # lines that settle the separator and the header
_CHUNK_CELLS = 1 << 16  # NumPy converts so many at once, which stay in the cache
_BATCH_CELLS = 1 << 21  # rows are converted in batches, so a sparse table is never dense in memory


class Row(NamedTuple):
    """One row as text. It is cut into cells only where that is needed, which is seldom."""

    line: int
    text: str
    first: str  # its first cell
    width: int  # it has at most this many cells, blank ones at its end aside

    @classmethod
    def of_cells(cls, line: int, cells: list[str]) -> Self:
        """Return the row with commas between its cells."""
        text = ",".join('"' + cell.replace('"', '""') + '"' for cell in cells)
        return cls(line, text, cells[0] if cells else "", len(cells))


class Grid:
    """A header and the rows below it. `known` has names that the header may hold."""

    def __init__(
        self, rows: Iterable[Row], separator: str, options: ReadOptions, known: Collection[str] = ()
    ) -> None:
        self.separator, self._options = separator, options
        filled = (row for row in rows if row.first.strip() or used_width(self._cells(row)))
        top = list(islice(filled, _SAMPLE))
        if not top:
            raise InputError("It is empty.")
        sample = [self._cells(row) for row in top]
        # Where samples are in columns, the label names a row below the header.
        label = None if options.samples_in == "columns" else options.label
        start = headers.header_position(sample, label)
        self.notes: list[str] = []
        self._skipped: list[int] = []
        self._columns: dict[int, list[str]] = {}
        header = self._read_header(top[start].line, sample[start], sample[start + 1 :], known)
        if not self.has_names:
            start = headers.first_sample(sample, start)
            line = top[start].line
            self.notes.append(f"Line {line} holds data, so the columns are named 0, 1, ….")
        titles = (" ".join(cells).strip() for cells in sample[:start])
        self.notes[:0] = list_notes("Skipped", titles, "line", "above the header")
        start += self.has_names
        if self.has_names and sample[start + 1 :] and headers.is_units(*sample[start : start + 2]):
            self.notes.append(f"Skipped the units on line {top[start].line}.")
            start += 1
        below = chain(top[start:], filled)
        self.rows = [row for row in below if self._is_data(row, header)]

    def columns(self, at: Sequence[int]) -> list[list[str]]:
        """Return some columns' cells as they are written. One pass reads all that are new."""
        if new := sorted(set(at) - set(self._columns)):
            self._columns |= {j: [] for j in new}
            for _, rows in self._batches():
                for j, cells in zip(new, self._text(rows, new), strict=True):
                    self._columns[j] += map(cache(clean_text), cells)  # equal cells share a string
        return [self._columns[j] for j in at]

    def row(self, i: int) -> list[str]:
        cells = [clean_text(cell) for cell in self._cells(self.rows[i])]
        return cells + [""] * (len(self.names) - len(cells))

    def decimal(self, point_is_usual: bool) -> str:
        """Return the decimal mark that the cells demand."""
        named = set(map(loose_name, self._options.named))
        # The id 7.1 says nothing about the numbers.
        skip = {j for j, name in enumerate(self.names) if loose_name(name) in named}
        skip |= {j for j, name in enumerate(self.names) if naming.is_id_name(name)}
        if self.names[0] in ("", "index") or is_otu_header(self.names[0]):
            skip.add(0)
        cells = (
            (line, cell)
            for line, row in ((row.line, self._cells(row)) for row in self.rows)
            if "," in (joined := "".join(row[0 in skip :])) or "." in joined
            for j, cell in enumerate(row)
            if ("," in cell or "." in cell) and j not in skip
        )
        return decimal_mark(cells, point_is_usual)

    def table(self, decimal: str) -> Table:
        if not self.rows:
            raise InputError("It has a header but no rows.")
        check_shape(len(self.rows), len(self.names))
        words: dict[int, dict[int, str]] = defaultdict(dict)
        blocks = [self._numbers(rows, start, decimal, words) for start, rows in self._batches()]
        self.notes += list_notes("Skipped", self._skipped, "line", "of comments or headers")
        if decimal == ",":
            self.notes.append("The decimal mark is a comma.")
        self._columns |= {j: [*w.values()] for j, w in words.items() if len(w) == len(self.rows)}
        return Table(
            self.names,
            sparse.vstack(blocks, format="csr") if blocks[1:] else blocks[0],
            {j: cells for j, cells in words.items() if cells},
            lines=[row.line for row in self.rows],
            column_text=self.columns,
            row_text=self.row,
            has_names=self.has_names,
            notes=self.notes,
        )

    def _read_header(
        self, line: int, first: list[str], below: list[list[str]], known: Collection[str]
    ) -> list[str]:
        """Name the columns, and return the cells by which a repeat of the header is known."""
        stated = self._options.header
        self.names = headers.column_names(first, below, may_be_short=stated is not False)
        if is_short := len(self.names) > len(first):
            self.notes.append("The header is one field short, as R writes it: names come first.")
        verdict = is_short or headers.is_header(self.names, below, self._options, known)
        if verdict is None:
            raise InputError(
                f"Line {line} ({quote_some(self.names)}) may name the columns or be a sample. "
                "Say which with --header or --no-header (header in a config). In a label file, "
                "name the columns in words."
            )
        self.has_names = verdict
        if not self.has_names:
            self.names = numbered(len(self.names))
        elif any(any_number(name) is None for name in self.names):
            return first
        elif stated is None and self.names[0]:
            cure = "If not, use --no-header."
            self.notes.append(f"The numbers on line {line} name the columns. {cure}")
        return []  # a row of numbers may equal such a first line by chance

    def _is_data(self, row: Row, header: list[str]) -> bool:
        """Whether a row is neither a comment nor the header again. One too long is an error."""
        width = len(self.names)
        if row.width <= width and row.first[:1] != "#" and [row.first] != header[:1]:
            return True
        cells = self._cells(row)
        is_comment = row.first.startswith("#") and width > 2 and used_width(cells) == 1
        if is_comment or row.first.startswith("#q2:") or cells == header:
            self._skipped.append(row.line)
            return False
        if used_width(cells) > width:
            raise InputError(
                f"Line {row.line} has {used_width(cells)} cells, but the header has {width}. "
                "Put quotes around a cell that holds the separator."
            )
        return True

    def _numbers(self, rows: list[Row], start: int, decimal: str, words: dict[int, Any]) -> Matrix:
        """Return the numbers of the rows from `start` on, and add their words to `words`."""
        plain, values = self._plain_columns(rows, decimal)
        if others := sorted(set(range(len(self.names))) - set(plain)):
            rest = np.empty((len(rows), len(others)))
            for k, cells in enumerate(self._text(rows, others)):
                rest[:, k], found = parse_cells(cells, decimal, start)
                words[others[k]] |= found
            values = values + _spread(rest, others, len(self.names))
        values.data[np.isinf(values.data)] = np.nan
        return values

    def _plain_columns(self, rows: list[Row], decimal: str) -> tuple[list[int], Matrix]:
        """Return the columns that a library converts at once, and their numbers.

        pandas knows gaps and every dialect. NumPy goes first where it can, because it has no cost
        for each column: it reads a wide table of counts three times as fast.
        """
        texts = [row.text for row in rows]
        if self.separator == " ":  # NumPy would cut at tabs and no-break spaces too
            is_plain = all(map(str.isprintable, texts))
        else:
            is_plain = self.separator != decimal and not any(' "' in text for text in texts)
        if is_plain:
            if decimal == ",":  # a point then groups thousands, and must not pass
                texts = [text.replace(".", "?").replace(",", ".") for text in texts]
            first = self._cells(rows[0])[: len(self.names)]
            plain = np.flatnonzero(~np.isnan(parse_cells(first, decimal)[0])).tolist()
            with suppress(ValueError):
                return plain, _load(texts, self.separator, plain, len(self.names))
        # pandas' default parser may be wrong in the last bit.
        how = {"na_values": MISSING, "decimal": decimal, "float_precision": "round_trip"}
        frame = self._frame(rows, range(len(self.names)), **how)
        plain = [j for j, dtype in enumerate(frame.dtypes) if dtype.kind in "iuf"]
        return plain, _spread(frame.iloc[:, plain].to_numpy(np.float64), plain, len(self.names))

    def _text(self, rows: list[Row], columns: list[int]) -> list[list[str]]:
        """Return the cells of some columns, unchanged."""
        if not any(columns):  # at most the first, which is cut off already
            return [[row.first for row in rows] for _ in columns]
        return self._frame(rows, columns, dtype=object, na_filter=False).to_numpy().T.tolist()

    def _batches(self) -> Iterator[tuple[int, list[Row]]]:
        size = max(1, _BATCH_CELLS // len(self.names))
        return ((at, self.rows[at : at + size]) for at in range(0, len(self.rows), size))

    def _frame(self, rows: list[Row], columns: Iterable[int], **how: Any) -> pd.DataFrame:
        # Under a header of full width, pandas pads short rows and cuts blank cells off long ones.
        header = self.separator.join(numbered(len(self.names)))
        return pd.read_csv(
            BytesIO("\n".join([header, *(row.text for row in rows)]).encode()),
            sep=self.separator,
            usecols=columns,
            index_col=False,
            skipinitialspace=True,
            skip_blank_lines=False,
            keep_default_na=False,
            low_memory=False,
            **how,
        )

    def _cells(self, row: Row) -> list[str]:
        return _split(row, self.separator)


def text_grid(lines: list[str], options: ReadOptions, known: Collection[str] = ()) -> Grid:
    separator = _separator(lines)
    rows = _rows(lines, separator)
    if not separator.isascii():  # pandas takes one byte
        return Grid((Row.of_cells(r.line, _split(r, separator)) for r in rows), ",", options, known)
    return Grid(rows, separator, options, known)


def bare_list(lines: list[str]) -> list[str] | None:
    """Return the cells of a text with one on each line, such as "T cell", or None for a table."""
    lines = "\n".join(lines).rstrip().split("\n")
    separator = _separator(lines)
    split = (_split(row, separator) for row in _rows(lines, separator))
    rows = list(islice(split, _SAMPLE))
    if len({cells[0] for cells in rows if used_width(cells) > 1}) == _SAMPLE:
        return None  # these are ids, so the rest need not be cut
    rows += split
    if max(map(used_width, rows)) <= 1:
        return [clean_text(cells[0]) if cells else "" for cells in rows]
    # Ids would differ from line to line, and a table would have few lines of one cell.
    firsts, alone = [cells[0] for cells in rows if cells], sum(len(cells) == 1 for cells in rows)
    is_ragged = separator != "\t" and alone > len(rows) / 4
    if (separator == " " or is_ragged) and len(set(firsts)) < len(firsts) * (1 if alone else 0.8):
        return [clean_text(line).strip('"') for line in lines]
    return None


def read_delimited(lines: list[str], options: ReadOptions, known: Collection[str] = ()) -> Table:
    grid = text_grid(lines, options, known)
    sign_of_commas = '"' if grid.separator == "," else ","
    # Among semicolons, or in a table of counts, 1.234 may well be a thousand and more.
    point_is_usual = grid.separator != ";" and not is_otu_header(grid.names[0])
    in_doubt = any(
        sign_of_commas in row.text or (not point_is_usual and _POINT_AND_THREE.search(row.text))
        for row in grid.rows
    )
    return grid.table(options.decimal or (grid.decimal(point_is_usual) if in_doubt else "."))


def _load(lines: list[str], separator: str, columns: list[int], width: int) -> Matrix:
    """Return a matrix that has these columns filled, or raise a ValueError at a word or a gap."""
    how: dict[str, Any] = {"comments": None, "quotechar": '"', "ndmin": 2, "usecols": columns}
    how["delimiter"] = None if separator == " " else separator  # None takes a run of spaces for one
    size, at, blocks = max(1, _CHUNK_CELLS // width), np.array(columns, np.int32), []
    for chunk in (lines[start : start + size] for start in range(0, len(lines), size)):
        try:  # Counts load six times as fast as integers. Before 2.3, NumPy only warns at 1.5.
            with warnings.catch_warnings(action="error"):
                block = np.loadtxt(chunk, np.int64, **how)
        except ValueError:
            block = np.loadtxt(chunk, **how)
        blocks.append(_spread(block, at, width))
    return sparse.vstack(blocks, format="csr")


def _spread(block: Array, columns: Array | list[int], width: int) -> sparse.csr_array:
    """Return a sparse matrix of `width` columns, with those of `block` at `columns`."""
    filled = block != 0
    indices = np.broadcast_to(np.asarray(columns, np.int32), block.shape)[filled]
    starts = np.concatenate([[0], filled.sum(axis=1).cumsum()], dtype=np.int32)
    return sparse.csr_array((block[filled], indices, starts), (len(block), width), np.float64)


def _rows(lines: list[str], separator: str) -> Iterator[Row]:
    """Yield the rows with their line numbers. Inside quotes, a row goes on in the next line."""
    lines = [line.strip() for line in lines] if separator == " " else lines
    rest: str | None = ""

    def heads() -> Iterator[str]:
        # After a line's last quote, separators need only be counted.
        nonlocal rest
        for line in lines:
            cut = line.find(separator, line.rfind('"') + 1)
            head, rest = (line, "") if cut < 0 else (line[:cut], line[cut:])
            yield head + "\n"
        rest = None

    reader, start = csv.reader(heads(), delimiter=separator, skipinitialspace=True), 0
    with suppress(csv.Error):
        for cells in reader:
            if rest is None:
                break
            width = max(1, len(cells)) + rest.rstrip(separator + " ").count(separator)
            text = "\n".join(lines[start : reader.line_num])
            row = Row(start + 1, text, cells[0] if cells else "", width)
            yield row._replace(first=_split(row, separator)[0]) if "\n" in text else row
            start = reader.line_num
        else:
            return
    raise InputError(f'A quote (") on line {start + 1} is never closed, or a cell is too long.')


def _split(row: Row, separator: str) -> list[str]:
    return next(csv.reader([row.text], delimiter=separator, skipinitialspace=True), [])


def _separator(lines: list[str]) -> str:
    """Return the separator that cuts the most lines into as many cells, or one fewer for R."""
    if stated := re.fullmatch(r'"?sep=(.)"?\s*', lines[0]):
        return stated[1]
    sample = list(islice(filter(str.strip, lines), _SAMPLE))
    if any(line.count("[") > line.count("]") for line in sample):
        sample = lines[:_LONGEST_SAMPLE]
    text = LIST_CELL.sub("x", "\n".join(sample))  # a list's commas and line ends separate nothing
    sample = list(islice(filter(str.strip, text.split("\n")), _SAMPLE))

    def agreement(separator: str) -> int:
        widths: Counter[int] = Counter()
        with suppress(InputError, csv.Error):
            for row in _rows(sample, separator):
                widths[len(_split(row, separator))] += 1
        del widths[1]
        return max((widths[width] + widths[width - 1] for width in widths), default=0)

    best = max(_SEPARATORS, key=agreement)
    if sample and _HEADING.fullmatch(sample[0]) and agreement(best) <= len(sample) / 2:
        # Sentences differ in length, and unlike a table's rows they do not end in numbers.
        sizes = [len(line.split()) for line in sample[1:] if not re.search(r"\d$", line)]
        if len(set(sizes)) > 1 and len(sizes) >= len(sample) / 2:
            return ","
    return best if agreement(best) > len(sample) / 4 or not agreement(" ") else " "
