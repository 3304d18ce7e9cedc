"""A file's content before any column is made a feature, and what each column appears to hold."""

import re
from collections.abc import Callable, Collection, Container, Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from scipy import sparse

from spherekernels.base.arrays import Array, Matrix, dense
from spherekernels.base.errors import InputError
from spherekernels.read.notes import list_notes, quote_some
from spherekernels.read.options import ReadOptions, spell
from spherekernels.read.tables import names as naming
from spherekernels.read.tables.cells import cell_text, unit_of
from spherekernels.read.tables.names import find, is_otu_header, make_unique, numbered, require

_SERIAL = re.compile(r"(?i:no\.|nr\.?|number|idx|#)|No|[A-Z]+ID")
_COUNTS_FROM = 5  # rows; fewer may be consecutive by chance
_SENTENCE = 4  # spaces; the names of people and firms have fewer
_FEW = 5  # kinds of unit or of remark; ids such as 12A and 7F have more
_WITHOUT_UNITS = (
    "Write bare numbers with one decimal mark (south and west are negative), name the column "
    f"with {spell('id')} or {spell('label')} if it is one of these,"
)


@dataclass
class Table:
    names: list[str]
    values: Matrix  # NaN where a cell is missing or holds words
    words: dict[int, dict[int, str]] = field(default_factory=dict)  # by column, then by row
    ids: list[str] | None = None  # where the format itself names its rows
    lines: list[int] | None = None  # each row's line in the file
    annotations: dict[str, list[str]] = field(default_factory=dict)  # never features
    texts: list[str] | None = None  # each document
    # Several columns in one pass, with their cells as written: 007 stays 007.
    column_text: Callable[[Sequence[int]], list[list[str]]] | None = None
    row_text: Callable[[int], list[str]] | None = None
    kind: str = "table"  # or "matrix", "documents": these have only features in `values`
    has_names: bool = True
    samples_in: str | None = None  # where the format settles it
    absent_is_zero: bool = False
    lists: dict[int, list[Any]] = field(default_factory=dict)  # columns stored as lists of numbers
    feature_types: list[str] | None = None  # of each column, where the format states them
    gene_ids: dict[str, str] = field(default_factory=dict)  # of the columns named by a symbol
    tool: str | None = None  # the count tool that wrote it
    level: str | None = None  # the rank or distance at which that tool says it counted
    layers: Sequence[str] = ()  # the matrices or columns among which the option `layer` chose
    left_out: set[int] = field(default_factory=set)  # an index, or that tool's bookkeeping
    is_turned: bool = False  # its columns were the file's rows
    names_at: int = 0  # with samples in columns, the column that names the features
    keep: set[int] = field(default_factory=set)  # columns that the user wants as features
    notes: list[str] = field(default_factory=list)

    @classmethod
    def of_text(cls, names: list[str], columns: list[list[str]], **more: Any) -> Self:
        """Return a table of these columns, in which no cell is read as a number."""
        gaps = np.broadcast_to(np.nan, (len(columns[0]), len(names)))
        return cls(names, gaps, column_text=lambda at: [columns[j] for j in at], **more)

    @property
    def all_names(self) -> list[str]:
        """The names of the annotations, then of a table's columns. `text` counts in this order."""
        return [*self.annotations, *(self.names if self.kind == "table" else [])]

    def has(self, name: str | None) -> bool:
        return bool(name) and find(str(name), self.all_names) is not None

    def text(self, position: int) -> list[str]:
        if position < len(self.annotations):
            return list(self.annotations.values())[position]
        return self.cells([position - len(self.annotations)])[0]

    def cells(self, columns: Sequence[int]) -> list[list[str]]:
        """Return these of the columns in `names` as text."""
        if self.column_text is None:
            return [list(map(cell_text, c)) for c in dense(self.values[:, columns]).T.tolist()]
        return self.column_text(columns)

    def positions(self, names: Iterable[str | None]) -> set[int]:
        """Return where these names are among the columns. Those that are not there are skipped."""
        return {j for name in names if name and (j := find(name, self.names)) is not None}

    def stated_side(self, options: ReadOptions) -> str | None:
        """Return where the format, the user or an OTU header puts the samples, if any does."""
        is_otu = self.kind == "table" and is_otu_header(self.names[0])
        return self.samples_in or options.samples_in or ("columns" if is_otu else None)

    def note(self, verb: str, columns: Iterable[int], why: str, more: str = "") -> None:
        """Add a note that lists these columns, if there are any."""
        self.notes += list_notes(verb, (self.names[j] for j in columns), "column", why, more)

    def place(self, row: int, column: int) -> str:
        where = f"row {row + 1}" if self.lines is None else f"line {self.lines[row]}"
        return f"{where}, column {self.names[column]!r}"

    def number_counts(self) -> Array:
        """How many cells of each column hold a number."""
        rows, columns = self.values.shape
        if not sparse.issparse(self.values):
            return rows - np.isnan(self.values).sum(axis=0)
        gaps = self.values.indices[np.isnan(self.values.data)]
        return rows - np.bincount(gaps, minlength=columns)

    def text_columns(self) -> list[int]:
        """Return the columns of mostly words. Numbers beside one word, such as 'n.d.', are none."""
        numbers = self.number_counts()
        return sorted(
            j
            for j, cells in self.words.items()
            if len(cells) > numbers[j] and (not numbers[j] or len(set(cells.values())) > 1)
        )

    def whole_numbers(self, j: int) -> list[float]:
        """Return column j's numbers if they fill most cells and are all whole, or else nothing."""
        column = dense(self.values[:, [j]]).ravel()
        numbers = column[~np.isnan(column)]
        are_whole = np.all((numbers >= 0) & (numbers == np.round(numbers)))
        return numbers.tolist() if are_whole and len(numbers) > len(column) / 2 else []

    def is_prose(self, j: int) -> bool:
        """Whether most of column j's cells are sentences, and so too long for names."""
        cells, heading = self.words.get(j, {}).values(), naming.loose_name(self.names[j])
        spaces = 1 if heading in naming.TEXT_HEADINGS else _SENTENCE
        is_long = sum(cell.count(" ") >= spaces for cell in cells) > len(cells) / 2
        return is_long and not heading.endswith("name")

    def has_units(self, j: int) -> bool:
        """Whether column j holds numbers that would pass for text and be lost, as 12% or <5."""
        words = list(self.words.get(j, {}).values())
        units = [unit for unit in map(unit_of, words) if unit is not None]
        if len(units) > len(words) / 2 and len(set(units)) <= _FEW:
            return True
        # Measurements, of which most are remarks such as "<LOD" and "n.d."
        are_remarks = 0 < len(set(words)) <= min(_FEW, len(words) / 2)
        return are_remarks and bool(self.number_counts()[j] > len(words) / 4)

    def require_numbers(self, columns: Iterable[int]) -> None:
        """Stop at the first word in these columns."""
        for j in filter(self.words.__contains__, columns):
            i, cell = next(iter(self.words[j].items()))
            place = self.place(i, j) if self.ids is None else f"{self.ids[i]!r}, {self.names[j]!r}"
            cure = "Correct or empty the cell," if unit_of(cell) is None else _WITHOUT_UNITS
            raise InputError(
                f"{quote_some([cell])} at {place} is not a number. {cure} "
                f"or leave the column out with {spell('ignore')}."
            )

    def is_id_column(self, j: int) -> bool:
        """Whether column j names the samples, by its heading or by the whole numbers in it."""
        name = self.names[j]
        if j in self.keep:
            return False
        is_index = j == 0 and self.has_names and name in ("", "index") and any(self.text(0))
        if is_index or naming.is_id_name(name):
            return True
        is_noun = naming.is_sample_noun(name)
        if not (j == 0 or is_noun) or not (numbers := self.whole_numbers(j)):
            return False
        is_unique = len(set(numbers)) == len(numbers)
        if is_noun:
            # Counts of the word "patient" have zeros, and so have ids that count up from 0.
            return is_unique or min(numbers) > 0 or (j == 0 and numbers == sorted(numbers))
        counts = len(numbers) >= _COUNTS_FROM and max(numbers) - min(numbers) == len(numbers) - 1
        return is_unique and (counts or _SERIAL.fullmatch(name) is not None)

    def id_column(
        self, name: str | None, taken: Collection[int] = (), may_repeat: bool = False
    ) -> int | None:
        """Return where in `all_names` the ids are: the named column, a plain id, or unique text."""
        if name is not None and (self.ids is None or self.has(name)):
            return require(name, self.all_names, spell("id"))
        if self.ids is not None or self.kind != "table":
            return None
        rows = self.values.shape[0]
        plain = [j for j in range(len(self.names)) if self.is_id_column(j)]
        text = [j for j in self.text_columns() if len(set(self.words[j].values())) > rows / 2]
        text = [j for j in text if not self.has_units(j) and not self.is_prose(j)]
        # An unnamed index is a last resort, beside a column that someone named as the id.
        for j in sorted(plain, key=lambda j: not self.names[j]) + text:
            if j not in taken and len(set(self.text(j)) - {""}) == rows:
                return j
        spare = [j for j in plain + [j for j in self.text_columns() if j == 0] if j not in taken]
        return spare[0] if may_repeat and spare else None

    def ids_in(self, position: int | None) -> list[str] | None:
        """Return the ids in this column, or without one those that the format gives."""
        return self.ids if position is None else self.text(position)


def beside(data: Table, table: Table, columns: Collection[int], id_at: int | None) -> Table:
    """Return `data`, made from some `columns` of the table, with its ids and its other columns."""
    others = [j for j, name in enumerate(table.names) if name and j not in columns]
    facts = zip(make_unique([table.names[j] for j in others]), table.cells(others), strict=True)
    return replace(data, ids=table.ids_in(id_at), annotations=dict(facts), notes=table.notes)


def transposed(table: Table, options: ReadOptions, known_ids: Container[str] = ()) -> Table:
    """Turn samples in columns into rows. The first column names the features, or is a sample."""
    count, notes = table.values.shape[0], table.notes
    notes.append("The samples are in columns.")
    flipped = table.values.T.tocsr() if sparse.issparse(table.values) else table.values.T
    if table.kind != "table" or not table.has_names:
        ids = table.names if table.has_names else None
        names, named = table.ids or numbered(count), table.ids is not None
        return Table(names, flipped, ids=ids, kind="matrix", has_names=named, notes=notes)
    text, numbers = set(table.text_columns()), table.number_counts()
    first, corner = table.text(table.names_at), table.names[table.names_at]
    is_numeric = 0 not in table.words and corner != "" and not is_otu_header(corner)
    is_numeric = is_numeric and table.tool is None
    start = 0 if is_numeric and (corner in known_ids or naming.repeated(first)) else 1
    if is_numeric and start:
        notes.append(f"The numbers in the column {corner!r} were taken as the features' names.")
    for name in options.ignore:
        require(name, [*table.names, *first], spell("ignore"))
    ignored = table.positions(options.ignore)
    empty = {j for j, name in enumerate(table.names) if not name and not numbers[j]}
    others = sorted((text | ignored) - table.left_out - {0})
    table.require_numbers(j for j in others if j not in ignored and table.has_units(j))
    table.note("Left out", others, "as no sample")
    left_out = text | ignored | empty | table.left_out
    kept = [j for j in range(0 if table.tool else start, len(table.names)) if j not in left_out]
    words: dict[int, dict[int, str]] = {}
    for sample, j in enumerate(kept):
        for i, cell in table.words.get(j, {}).items():
            words.setdefault(i, {})[sample] = cell

    def rows(at: Sequence[int]) -> list[list[str]]:
        if table.row_text is None:
            columns = table.cells(kept if at else [])
            return [[cells[i] for cells in columns] for i in at]
        return [[cells[j] for j in kept] for cells in map(table.row_text, at)]

    return Table(
        first if start else numbered(count),
        flipped[kept],
        words,
        ids=[table.names[j] for j in kept],
        column_text=rows,
        is_turned=True,
        absent_is_zero=table.absent_is_zero or is_otu_header(table.names[0]),
        tool=table.tool,
        level=table.level,
        notes=notes,
    )
