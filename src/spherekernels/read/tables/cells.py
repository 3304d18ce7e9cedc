"""What a cell holds: a number as people write it, a gap, a number with a unit, or words."""

import datetime
import math
import re
from collections.abc import Iterable
from typing import Any

from spherekernels.base.errors import InputError
from spherekernels.read.options import spell
from spherekernels.read.tables.names import clean_text

MISSING = {"", "NA", "N/A", "#N/A", "<NA>", "NaN", "NULL", "None", "-", "–", "—", "?", ".", "\\N"}
MISSING |= {"Missing", "Not applicable", "Not collected", "Not provided", "Restricted access"}
MISSING |= {mark.lower() for mark in MISSING}
_ENOUGH_VOTES = 200
_EITHER = re.compile(r"[-+−]?[1-9]\d{0,2}([.,])\d{3}")
_QUANTITY = re.compile(
    r"(?:[-+−(<>≤≥~≈=$€£¥ ]|USD|EUR|GBP|CHF|JPY|[NSEW] ?(?=\d+[.,]\d))*"
    r"(?P<number>[.,]?\d(?:[\d.,' ]*\d)?(?:[eE][-+]?\d+)?) ?"
    r"(?P<unit>(?:[^\W\d_]|[%‰°$€£¥'\"′″*]|/(?=\D))\S{0,11}(?: [^\W\d]{1,6})?|[-)]|)"
)
_ANGLE = re.compile(r"[-+−NSEW ]*\d+ ?[°º][\d.,'\"′″’” ]*[NSEW]?")
_LONGEST_QUANTITY = 40


def _pattern(mark: str, other: str) -> re.Pattern[str]:
    whole = rf"(?:[1-9]\d{{0,2}}(?:[{other} '’\u202f\u2009]\d{{3}})+|\d+)"
    return re.compile(rf"[-+−]?(?:{whole}(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+−]?\d+)?")


_NUMBER = {".": _pattern(".", ","), ",": _pattern(",", ".")}


def to_number(cell: str, decimal: str = ".") -> float | None:
    """Return a cell's number, NaN for a missing or infinite value, and None for words."""
    if cell.isdecimal() and len(cell) < 300:
        return float(cell)
    cell = clean_text(cell)
    if _NUMBER[decimal].fullmatch(cell):
        plain = re.sub(rf"[^-+\deE{decimal}]", "", cell.replace("−", "-"))
        value = float(plain.replace(",", "."))
        return value if math.isfinite(value) else math.nan
    lower = cell.lower()
    is_gap = lower in MISSING or lower.lstrip("+-") in ("inf", "infinity", "nan")
    return math.nan if is_gap else None


def any_number(cell: str) -> float | None:
    """Return a cell's number under either decimal mark, as `to_number` does under one."""
    return to_number(cell, ",") if (value := to_number(cell)) is None else value


def parse_cells(
    cells: list[str], decimal: str, start: int = 0
) -> tuple[list[float], dict[int, str]]:
    """Return the cells as numbers, with NaN for gaps and words, and the words by position."""
    values, words = [], {}
    for i, cell in enumerate(cells, start):
        if (value := to_number(cell, decimal)) is None:
            words[i] = clean_text(cell)
        values.append(math.nan if value is None else value)
    return values, words


def decimal_mark(cells: Iterable[tuple[int, str]], point_is_usual: bool) -> str:
    """Return the decimal mark that most (line, cell) pairs demand. 1,234 alone settles nothing."""
    votes, doubt = {".": 0, ",": 0}, None
    for line, cell in cells:
        cell = clean_text(cell)
        if either := _EITHER.fullmatch(cell):
            if either[1] == "," or not point_is_usual:
                doubt = doubt or (line, cell)
            continue
        fits = [mark for mark, pattern in _NUMBER.items() if pattern.fullmatch(cell)]
        if len(fits) == 1:
            votes[fits[0]] += 1
            if votes[fits[0]] == _ENOUGH_VOTES:
                break
    if doubt and votes["."] == votes[","]:
        raise InputError(
            f"In {doubt[1]!r} on line {doubt[0]}, the mark may set off decimals or thousands. "
            f"Name the decimal mark, '.' or ',', with {spell('decimal')}."
        )
    return "," if votes[","] > votes["."] else "."


def unit_of(cell: str) -> str | None:
    """Return the unit of a quantity such as 12%, 0 mg or <5, and None for any other cell."""
    if len(cell) > _LONGEST_QUANTITY:
        return None
    if _ANGLE.fullmatch(cell):
        return "°"
    found = _QUANTITY.fullmatch(cell.replace("\u202f", " "))
    return found["unit"] if found and any_number(found["number"]) is not None else None


def cell_text(cell: Any, decimal: str = ".") -> str:
    """Return a value from a sheet or a Parquet file as a text file would hold it."""
    if isinstance(cell, float):
        return "" if cell != cell else repr(cell).removesuffix(".0").replace(".", decimal)
    if isinstance(cell, datetime.datetime):
        return str(cell).removesuffix(" 00:00:00")
    return "" if cell is None else str(cell)
