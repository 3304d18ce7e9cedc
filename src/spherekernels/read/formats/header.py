"""Which of a table's first lines is its header, and whether it has one at all."""

import math
import re
from collections import Counter
from collections.abc import Collection

import numpy as np

from spherekernels.read.options import ReadOptions
from spherekernels.read.tables import names as naming
from spherekernels.read.tables.cells import any_number
from spherekernels.read.tables.layouts import is_tool_header
from spherekernels.read.tables.names import clean_text, is_otu_header, loose_name, numbered

_HEADINGS = {"class", "label", "target", "group", "name", "date", "gene", "taxon", "feature"}
_WIDEST = 400  # columns that are compared; the last is one, as it often holds the class
_BEYOND_CHANCE = 5  # so many numbers are seldom in order, and so many rows give a range
_WORD_VECTOR = re.compile(r'(?!".+" )[^ \t]+( -?\d+(\.\d+)?(e[-+]?\d+)?){3,} ?')
_UNIT = re.compile(
    r"(?i)units?|utc|deg\w*|[°%‰].?|[(\[].+[)\]]|[kcdmµμn]?(m|g|l|s|pa|mol|bar)|hpa|psu|pp[mbt]"
    r"|-|meters?|years?|days?|[a-zµμ]{1,4}([/ ][a-zµμ]{1,3}[-^]?\d?)+"
)


def without_preamble(lines: list[str]) -> list[str]:
    """Blank GEO's notes and word2vec's line of sizes, and quote a word vector's word if need be."""
    if lines[0].startswith("!Series_"):
        return ["" if line.startswith("!") else line for line in lines]
    some = [*filter(str.strip, lines[1:20])]
    if not some or not all(map(_WORD_VECTOR.fullmatch, some)):
        return lines
    if re.fullmatch(rf"\d+ {len(some[0].split()) - 1} ?", lines[0]):
        lines = ["", *lines[1:]]
    elif not _WORD_VECTOR.fullmatch(lines[0]):
        return lines
    return [
        '"' + line.replace('"', '""').replace(" ", '" ', 1) if '"' in line else line
        for line in lines
    ]


def is_units(cells: list[str], below: list[str]) -> bool:
    """Whether the row below a header gives the columns' units, as ERDDAP and loggers write it."""
    filled = [cell for cell in map(clean_text, cells) if cell]
    units = [cell for cell in filled if _UNIT.fullmatch(cell)]
    is_unnamed = clean_text(cells[0]) in ("", *units)  # unlike a sample, or a row of labels
    is_number = [[bool(re.fullmatch(r" *[-+]?\d[\d.,]*", c)) for c in r] for r in (cells, below)]
    has_units = len(units) > max(1, len(filled) / 2)
    return is_unnamed and has_units and not any(is_number[0]) and any(is_number[1])


def header_position(rows: list[list[str]], label: str | None) -> int:
    """Return how many of the first rows are titles or comments above the table."""
    filled = [sum(map(bool, map(str.strip, cells))) for cells in rows]
    usual = _most_common(filled)
    label = loose_name(label or "")
    for i, cells in enumerate(rows):
        is_wide = filled[i] >= max(2, usual - 1)
        if is_otu_header(cells[0]) or is_tool_header(cells):
            return i
        if label and (is_wide or usual <= 2) and label in map(loose_name, set(cells)):
            return i
    for i, cells in enumerate(rows):
        has_blank_corner = usual == 2 and len(cells) == 2 and not cells[0].strip()
        is_comment = cells[0].startswith("# ") and filled[i] != usual
        if has_blank_corner or (filled[i] > max(1, usual / 2) and not is_comment):
            return i
    return 0


def first_sample(rows: list[list[str]], start: int) -> int:
    """Return where a table without a header begins. Above `start`, samples may be mostly gaps."""

    def fits(j: int, cell: str) -> bool:
        column = [row[j].strip() for row in rows[start:] if j < len(row)]
        return any_number(cell) is not None or _is_one_more(cell, column)

    is_sample = (all(fits(j, cell.strip()) for j, cell in enumerate(row)) for row in rows[:start])
    return next((i for i, found in enumerate(is_sample) if found), start)


def column_names(first: list[str], below: list[list[str]], may_be_short: bool) -> list[str]:
    """Return a name for each column. There is one more than `first` has under R's short header."""
    names = [clean_text(cell) for cell in first[: used_width(first)]]
    if not below:
        return names
    used = [used_width(cells) for cells in below]
    is_short = may_be_short and all(len(cells) > len(first) for cells in below[:5])
    if is_short and max(used) > len(names) and _most_common(used) <= len(names) + 1:
        return ["", *names]
    return names + [""] * (min(max(used), len(first)) - len(names))


def is_header(
    first: list[str], below: list[list[str]], options: ReadOptions, known: Collection[str]
) -> bool | None:
    """Whether `first` names the columns or is a sample, and None if it could be either.

    `known` has names that a header may hold, such as a model's columns.
    """
    if options.header is not None:
        return options.header
    if is_tool_header(first) or len(set(first).intersection(known)) > max(1, len(known) / 2):
        return True
    if any(any_number(cell) is None for cell in first[_WIDEST:-1]):
        return True
    first, *below = (row[:_WIDEST] + row[_WIDEST : len(first)][-1:] for row in (first, *below))
    below = [row for row in (list(map(clean_text, row)) for row in below) if row != first]
    columns = [[row[j] for row in below if j < len(row) and row[j]] for j in range(len(first))]
    values = [any_number(cell) for cell in first]
    words = {j: first[j] for j, value in enumerate(values) if value is None}
    numbers = {j: v for j, v in enumerate(values) if v is not None and not math.isnan(v)}
    if any(_is_heading(word, columns[j], options) for j, word in words.items()):
        return True
    if any(word[:1] == "[" and {c[0] for c in columns[j]} == {"["} for j, word in words.items()):
        return False  # a list above lists
    index = [] if first[0] else columns[0]  # below a blank corner: names, or pandas' row numbers
    is_counter = len(set(index)) == len(index) and all(map(str.isdecimal, index))
    if index and (is_counter or all(any_number(cell) is None for cell in index)):
        return True
    if not numbers:
        return not any(word in columns[j] for j, word in words.items())
    is_like_rows = any(_is_one_more(word, columns[j]) for j, word in words.items())
    if is_like_rows or len(set(numbers.values())) < len(numbers):
        return False
    if signs := _signs_of_names([j for j in numbers if j < _WIDEST], first, below):
        return True if signs > 1 else None
    could_be_codes = all(first[j].isdecimal() for j in numbers)
    is_ordinary = all(first[j] in columns[j] for j in numbers)
    return None if words and could_be_codes and not is_ordinary else False


def used_width(cells: list[str]) -> int:
    """Return the number of cells up to the last that is not blank."""
    return next((j for j in range(len(cells), 0, -1) if cells[j - 1].strip()), 0)


def _most_common(counts: list[int]) -> int:
    return max((times, count) for count, times in Counter(counts).items() if count)[1]


def _is_heading(word: str, column: list[str], options: ReadOptions) -> bool:
    named = (*options.named, options.latitude, options.longitude)
    if is_otu_header(word) or loose_name(word) in {loose_name(name) for name in named if name}:
        return True
    above_numbers = sum(any_number(cell) is not None for cell in column) > len(column) / 2
    is_id = naming.is_id_name(word) or naming.is_sample_noun(word)
    return word not in column and (above_numbers or is_id or loose_name(word) in _HEADINGS)


def _is_one_more(word: str, column: list[str]) -> bool:
    """Whether a first cell recurs below, or looks like the ids there, as s1 does above s2."""
    return re.sub(r"\d+", "0", word) in (re.sub(r"\d+", "0", cell) for cell in column)


def _signs_of_names(at: list[int], first: list[str], below: list[list[str]]) -> int:
    """Count the ways in which the first line's numbers differ from the rows. One may be chance."""
    cells = ([any_number(row[j]) if j < len(row) else None for j in at] for row in (first, *below))
    line, rows = (table := np.array(list(cells), float))[0], table[1:]
    steps = np.diff(table)
    is_even = np.asarray(np.isclose(steps, steps[:, :1]).all(axis=1)) & (len(at) > 2)
    is_sorted = (abs(np.sign(steps).sum(axis=1)) == len(at) - 1) & (len(at) >= _BEYOND_CHANCE)
    counts = len(at) > 1 and [first[j] for j in at] in (numbered(len(at)), numbered(len(at), 1))
    series = int(counts or (is_even[0] and not is_even[1:].any()))
    series += int(is_sorted[0] and is_sorted[1:].sum() <= len(rows) / 2)
    is_whole = (line % 1 == 0).all() and (rows % 1 > 0).sum() > rows.size / 2
    if len(rows) < _BEYOND_CHANCE:
        return series + bool(series and is_whole)
    low, high = np.fmin.reduce(rows), np.fmax.reduce(rows)
    is_apart = (abs(line - (low + high) / 2) > 3.5 * (high - low)).sum() > len(at) / 2
    return series + bool(series and is_whole) + bool(is_apart)
