"""The order in time of a table of prices, on which its returns depend."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise

import numpy as np
import pandas as pd

from spherekernels.base.errors import InputError
from spherekernels.read.options import spell
from spherekernels.read.tables.names import Note, count_and_quote, loose_name, quote_some
from spherekernels.read.tables.samples import Samples
from spherekernels.read.tables.table import Table

# After every run of punctuation has become one space.
_FORMATS = (
    *("%Y %m %d", "%d %m %Y", "%m %d %Y", "%d %m %y", "%m %d %y", "%d %b %Y", "%d %b %y"),
    *("%b %d %Y", "%B %d %Y", "%d %B %Y", "%Y %m", "%m %Y", "%b %Y", "%B %Y", "%b %y", "%Y"),
)
_DAY_AND_TIME = re.compile(
    r"(?:(?:X|[^\W\d_]+_)(?=\d))?"  # R's X2020.01.31, or close_2020-01-31
    r"(?P<day>.*?)"
    r"(?:[T ](?P<time>\d\d?:\d\d[\d.:+Z-]*(?: ?[AP]M)?(?: [-+]\d\d:?\d\d| UTC| GMT)?))?",
    re.DOTALL,
)
_SPAN = re.compile(r"(\d\d?):(\d\d)-(\d\d?):(\d\d)")
# After the same change of punctuation: 2024Q3, Q3 2024, 3Q24, 2024 H1, 2024M03, 2024 W05.
_PERIODS = tuple(
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        r"(?:FY ?)?(?P<year>\d{4}|\d\d) ?(?P<unit>[QHMW])(?P<count>\d\d?)",
        r"(?P<unit>[QHMW])(?P<count>\d\d?) (?:FY ?|')?(?P<year>\d{4}|\d\d)",
        r"(?P<count>\d)(?P<unit>[QH]) ?(?:FY ?|')?(?P<year>\d{4}|\d\d)",
    )
)
_PERIODS_A_YEAR = {"H": 2, "Q": 4, "M": 12, "W": 53}
_DAY = 24 * 60  # minutes
_NUMBERED = re.compile(r"(\D*)(\d+)")
_DATE_HEADINGS = ("date", "day", "time", "month")
_PROBES = 30  # names on which every format is tried


def refuse_dates_in_rows(table: Table) -> None:
    """Stop at a table with a day in each row, whose returns would go from firm to firm."""
    if _periods(table.names) or _readings(table.names):
        return
    sides = [table.ids or []] + ([table.text(0)] if table.kind == "table" else [])
    is_named = table.kind == "table" and loose_name(table.names[0]) in _DATE_HEADINGS
    for cells in sides:
        some = cells[:_PROBES]
        is_dated = any(len(dates) > len(some) / 2 for dates in _periods(some) or _readings(some))
        if is_dated or (is_named and cells is sides[-1]):
            raise InputError(
                f"Its rows are dates ({quote_some(cells[:2])}), but {spell('returns')} goes from "
                f"each column to the next. Set {spell('samples_in')} to columns, or to rows if "
                "each date is a sample."
            )


def in_time_order(samples: Samples) -> Samples:
    """Sort columns that are named by dates. Numbered ones must count upwards already."""
    names = samples.columns
    if not (readings := _periods(names) or _readings(names)):
        _check_numbered(names)
        return samples
    _refuse_others([name for name in names if name not in readings[0]], "that are not dates")
    orders = {tuple(sorted(names, key=dates.__getitem__)) for dates in readings}
    if len(orders) > 1:
        raise InputError(
            f"In the dates {quote_some(names)}, the day or the month may come first, and their "
            "order depends on it. Write them as 2024-01-31."
        )
    if (order := list(orders.pop())) == names:
        return samples
    return samples.with_columns(order).noting(Note("Sorted the columns by date, oldest first."))


def _check_numbered(names: list[str]) -> None:
    _check_several_numbers(names)
    found = [match for match in map(_NUMBERED.fullmatch, names) if match]
    stem, count = max(Counter(m[1] for m in found).items(), key=lambda p: p[1], default=("", 0))
    if count <= len(names) / 2 or count < 2 or stem.endswith("-"):  # t-2, t-1, t
        return
    days = {match[0]: int(match[2]) for match in found if match[1] == stem}
    _refuse_others([name for name in names if name not in days], "not numbered like the rest")
    for earlier, later in pairwise(names):
        if days[earlier] > days[later]:
            raise InputError(
                f"The column {earlier!r} comes before {later!r}, but {spell('returns')} needs the "
                "oldest first. Number the columns upwards in that order, or name them by date."
            )


def _check_several_numbers(names: list[str]) -> None:
    """Stop at names of one unknown form, such as y2_d1, unless their numbers count upwards."""
    if len({re.sub(r"\d+", "0", name) for name in names}) > 1:
        return
    numbers = [tuple(map(int, re.findall(r"\d{1,18}", name))) for name in names]
    orders = (numbers, [parts[::-1] for parts in numbers])
    if len(numbers[0]) > 1 and not any(order == sorted(order) for order in orders):
        raise InputError(
            f"The columns {quote_some(names)} do not count upwards, but {spell('returns')} needs "
            "the oldest first. Put them in that order, or name them as in 2024-01-31."
        )


def _periods(names: list[str]) -> list[dict[str, int]]:
    """Return the one reading of names for quarters, halves, months or weeks, if most are such."""
    moments = {}
    for name in names:
        text = re.sub(r"[-/., _]+", " ", re.sub(r"^(X|[^\W\d_]{3,}_)(?=\d|Q\d)", "", name))
        if found := next(filter(None, (form.fullmatch(text) for form in _PERIODS)), None):
            year, each = int(found["year"]), _PERIODS_A_YEAR[found["unit"].upper()]
            year += 0 if year > 99 else 2000 if year < 69 else 1900  # as strptime does
            if 1 <= int(found["count"]) <= each:
                moments[name] = 366 * year + 366 * int(found["count"]) // each
    return [moments] if len(moments) > max(1, len(names) / 2) else []


def _are_spans(days: list[str], times: list[str]) -> bool:
    """Whether times such as 10:00-11:00 are spans. Offsets from UTC overlap, or last too long."""
    spans = []
    for day, time in zip(days, times, strict=True):
        if found := _SPAN.fullmatch(time):
            start, end = (60 * int(found[k]) + int(found[k + 1]) for k in (1, 3))
            spans.append((day, start, (end - start) % _DAY))
        elif re.search("[-+ZTC]", time):
            return False
    return all(0 < length <= _DAY / 2 for _, _, length in spans) and not any(
        day == next_day and start + length > next_start
        for (day, start, length), (next_day, next_start, _) in pairwise(sorted(spans))
    )


def _refuse_others(others: list[str], why: str) -> None:
    if others:
        raise InputError(
            f"Among the prices, found {count_and_quote(others, 'column', why)}. "
            f"{spell('returns')} would take each for a day: leave it out with {spell('ignore')}, "
            "or correct its name."
        )


def _readings(names: list[str]) -> list[dict[str, int]]:
    """Return each dated name's moment, once for each of the formats that fit the most names."""
    probes = names[:: 1 + len(names) // _PROBES] + names[-2:]
    formats = [format for format, dates in _moments(probes, _FORMATS) if dates]
    if not formats:
        return []
    readings = [
        dates
        for format, dates in _moments(names, formats)
        # A few numbers that look like years are no dates.
        if len(dates) > (max(1, len(names) / 2) if format == "%Y" else 1)
    ]
    most = max(map(len, readings), default=0)
    return [dates for dates in readings if len(dates) == most]


def _moments(names: list[str], formats: Iterable[str]) -> Iterator[tuple[str, dict[str, int]]]:
    """Yield each format with the names that it fits, and their time in UTC as a whole number."""
    parts = [part for name in names if (part := _DAY_AND_TIME.fullmatch(name))]
    parts = [part for part in parts if re.search(r"\d", part["day"])]  # pandas would read "today"
    days = [re.sub(r"^(\d{4})(\d\d)(\d\d)$", r"\1 \2 \3", part["day"]) for part in parts]
    days = [re.sub(r"[-/., _]+", " ", day) for day in days]
    clocks = [part["time"] or "0:00" for part in parts]
    if _are_spans(days, clocks):
        clocks = [clock.partition("-")[0] for clock in clocks]
    clocks = [f"1970-01-01 {clock}" for clock in clocks]
    times = pd.to_datetime(clocks, format="mixed", utc=True, errors="coerce").tz_localize(None)
    for format in formats:
        dates = pd.to_datetime(days, format=format, errors="coerce")
        fits = (dates.year > 1800) & (dates.year < 2200) & times.notna()
        moments = dates[fits].as_unit("us").asi8 + times[fits].as_unit("us").asi8
        yield format, dict(zip((parts[j][0] for j in np.flatnonzero(fits)), moments, strict=True))
