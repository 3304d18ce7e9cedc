"""Dates as people write them, and the order in time of a table of prices."""

import calendar
import re
from collections import Counter
from itertools import pairwise, product
from typing import Any

import pandas as pd

from spherekernels.base.errors import InputError
from spherekernels.read.notes import count_and_quote, quote_some
from spherekernels.read.options import spell
from spherekernels.read.tables.names import loose_name
from spherekernels.read.tables.samples import Samples
from spherekernels.read.tables.table import Table

# After every run of punctuation has become one space.
_DAYS = ("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%d %b %y")
_CLOCKS = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")
_MONTHS = ("%Y %m", "%m %Y", "%b %y", "%B %y")
_FORMATS = ("ISO8601", "mixed", *_MONTHS, *map("".join, product(_DAYS, _CLOCKS)))
_MONTH = "|".join([*calendar.month_name[1:], *calendar.month_abbr[1:], "Sept"])
_NAMED = re.compile(rf"(?i)(?<![a-z])({_MONTH})(?![a-z])")
_PREFIX = re.compile(r"^(X|[^\W\d_]+_)(?=\d)")  # R's X2020.01.31, or close_2020-01-31
_SPAN = re.compile(r"[T ]\d\d?:\d\d-\d\d?:\d\d")  # an hour's span, or a time with an offset
_PERIOD = re.compile(r"(?i)\d\W?[QHMW]\d|[QHMW]\d\d?\W+(FY)?\d")
_YEAR_LAST = re.compile(r"(?i)(\d[QH]\W*|[QHMW]\d\d?\W+)(FY ?)?\d\d")  # 3Q24, or M11 23
_PROBES = 30  # names on which every format is tried


def as_dates(cells: pd.Series) -> pd.Series | None:
    """Return a column of text as times, with NaT where a cell is none, or None if it has no dates.

    Where the day or the month may come first, the day does. A year alone counts as a date.
    """
    readings = _readings(cells.unique().tolist())
    return pd.to_datetime(cells.astype(object).map(readings[0]), utc=True) if readings else None


def refuse_dates_in_rows(table: Table) -> None:
    """Stop at a table with a day in each row, whose returns would go from firm to firm."""
    first = table.text(0) if table.kind == "table" else []
    is_named = bool(first) and loose_name(table.names[0]) in ("date", "day", "time", "month")
    for cells in () if _are_dates(table.names) else (table.ids or [], first):
        if _are_dates(cells) or (is_named and cells is first):
            raise InputError(
                f"Its rows are dates ({quote_some(cells[:2])}), but {spell('returns')} goes from "
                f"each column to the next. Set {spell('samples_in')} to columns, or to rows if "
                "each date is a sample."
            )


def in_time_order(samples: Samples) -> Samples:
    """Sort columns that are dates or periods. Others with numbers must count upwards already."""
    names = samples.columns
    if not (readings := _readings(names) or _numbered(names)):
        return samples
    _refuse_others([name for name in names if name not in readings[0]], "that are not dates")
    orders = {tuple(sorted(names, key=dates.__getitem__)) for dates in readings}
    if len(orders) > 1:
        raise _no_order(f"In the dates {quote_some(names)}, the day or the month may come first")
    if (order := list(orders.pop())) == names:
        return samples
    return samples.with_columns(order).noting("Sorted the columns by date, oldest first.")


def _are_dates(names: list[str]) -> bool:
    some = names[:_PROBES]
    return bool(_readings(some)) or sum(bool(_PERIOD.search(n)) for n in some) > len(some) / 2


def _readings(names: list[str]) -> list[dict[str, Any]]:
    """Return each dated name's moment, once for each of the formats that fit the most names."""
    # pandas would read "today" too.
    dated = [name for name in names if re.search(r"\d", name) and not _SPAN.search(name)]
    probes = dated[:: 1 + len(dated) // _PROBES] + dated[-2:]
    readings = [_moments(dated, format) for format in _FORMATS if _moments(probes, format)]
    # A few numbers that look like years are no dates.
    least = max(2, len(names) // 2 + 1)
    readings = [r for r in readings if len(r) >= (least if max(map(len, r)) <= 5 else 2)]
    return [dates for dates in readings if len(dates) == max(map(len, readings))]


def _moments(names: list[str], format: str) -> dict[str, pd.Timestamp]:
    """Return the names that fit the format, with their time in UTC."""
    if format == "mixed":  # pandas need not guess where the month is named and the year is whole
        names = [name for name in names if _NAMED.search(name) and re.search(r"\d{4}", name)]
    texts = [re.sub(" (UTC|GMT)$", "Z", _PREFIX.sub("", name)) for name in names]
    texts = texts if format == "ISO8601" else [re.sub(r"[-/., _]+", " ", text) for text in texts]
    times = pd.to_datetime(texts, format=format, utc=True, errors="coerce")
    fits = (times.year > 1800) & (times.year < 2200)
    return dict(zip(pd.Index(names)[fits], times[fits], strict=True))


def _numbered(names: list[str]) -> list[dict[str, Any]]:
    """Return the reading of periods such as 2024Q3. Names such as d1 must count upwards already."""
    named = list(filter(_NAMED.search, names))
    timed = [name for name in names if re.search(r"\d.*[T ]\d\d?:\d\d", name)]
    if unread := timed or (named if len(named) > len(names) / 2 else []):
        raise _no_order(f"The times {quote_some(unread)} are in no form that the reader can order")
    forms = [re.sub(r"\d+", "0", name) for name in names]
    form, count = Counter(forms).most_common(1)[0]
    is_series = "0" in form and count > max(1, len(names) / 2)
    if not (is_series or _are_dates(names)) or re.fullmatch(r"\D*-0", form):
        return []  # t-2, t-1, t count down to the present
    others = [name for name, own in zip(names, forms, strict=True) if own != form]
    _refuse_others(others, "not numbered like the rest")
    numbers = [[int(part) for part in re.findall(r"\d{1,18}", name)] for name in names]
    is_turned = numbers[0][-1] > 1800 > numbers[0][0] or _YEAR_LAST.fullmatch(names[0])
    keys = [parts[::-1] if is_turned else parts for parts in numbers]
    if _PERIOD.search(names[0]) and all(len(key) == 2 and 1800 < key[0] < 2200 for key in keys):
        return [dict(zip(names, keys, strict=True))]
    for (earlier, before), (later, after) in pairwise(zip(names, keys, strict=True)):
        if before > after:
            raise _no_order(f"The columns do not count upwards: {earlier!r} comes before {later!r}")
    return []


def _no_order(cause: str) -> InputError:
    return InputError(
        f"{cause}. {spell('returns')} needs the oldest first: name the columns as in 2024-01-31 or "
        "2024-01-31 09:00:00, or put them in order and number them upwards."
    )


def _refuse_others(others: list[str], why: str) -> None:
    if others:
        raise InputError(
            f"Among the prices, found {count_and_quote(others, 'column', why)}. "
            f"{spell('returns')} would take each for a day: leave it out with {spell('ignore')}, "
            "or correct its name."
        )
