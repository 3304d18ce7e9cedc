"""What a column's values stand for: classes, numbers to predict, or codes for a missing value."""

import re
import unicodedata
from collections.abc import Collection
from dataclasses import replace
from itertools import compress

import numpy as np

from spherekernels.base.arrays import Array, dense
from spherekernels.base.errors import InputError
from spherekernels.read.notes import list_notes, quote_some
from spherekernels.read.options import ReadOptions, spell
from spherekernels.read.tables.cells import MISSING, any_number, cell_text, decimal_mark, to_number
from spherekernels.read.tables.names import ONE_LABEL, loose_name, repeated
from spherekernels.read.tables.samples import Samples

_BETWEEN = " *[,;|] *"
_QUOTED = re.compile(r"""[\[({] *['"].*['"](,| ) *['"].*[\])}]""")
_LISTED_NUMBERS = re.compile(r"[\[({] *-?\d+([, ]+-?\d+)+,? *[\])}]")
# "None" is a treatment as often as a gap.
_NO_LABEL = MISSING - {"none", ""} | {"unknown", "not known", "not available", "not reported"}
_NINES = [999, 999.9, 999.99, 9999, 9999.9, 9999.99, 99999, 999999]
_CODES = [-99.9, -99.99, -32768, *(-code for code in _NINES)]
_TARGET_CODES = [*_CODES, *_NINES, 1e20, 9.96921e36, 9.969209968386869e36]  # the last are netCDF's


def parse_target(cells: list[str], ids: list[str], name: str, decimal: str | None) -> Array:
    """Return the cells as numbers, with NaN for a missing one. Text is refused."""
    mark = decimal or decimal_mark(enumerate(cells, 1), point_is_usual=True)
    values = [to_number(cell, mark) for cell in cells]
    if None in values:
        first = values.index(None)
        raise InputError(
            f"The target {name!r} of sample {ids[first]!r} is {cells[first]!r}, which is no number "
            f"({values.count(None):,} of {len(cells):,} are not). Correct it, or if the column "
            f"holds classes, name it with {spell('label')}."
        )
    return np.array(values, dtype=np.float64)


def target_values(cells: list[str], ids: list[str], name: str, decimal: str | None) -> Array:
    """Return the numbers that a study is to predict, which must differ."""
    values = parse_target(cells, ids, name, decimal)
    if np.ptp(values) == 0:
        raise InputError(
            f"The target {name!r} is {values[0]:g} in every sample, so there is nothing to learn. "
            f"Name another column with {spell('target')}."
        )
    return values


def check_classes(classes: Collection[str]) -> list[str]:
    """Stop at several labels a row. Return notes on classes that may be lists, or one class."""
    if several := _in_brackets(classes) or _joined(classes, _BETWEEN) or _joined(classes, " +"):
        raise InputError(f"A sample has several labels, {several[0]!r}. {ONE_LABEL}")
    alike = set(repeated(map(_blurred, classes)))
    twins = (name for name in classes if _blurred(name) in alike)
    cure = "If they are one class, write it in one way."
    notes = list_notes("Kept apart", twins, "class", "that are spelt almost alike", cure)
    # As a|b beside b|c, where b comes first and last.
    parts = {name: re.split(_BETWEEN, name) for name in classes if any_number(name) is None}
    firsts = {re.split(_BETWEEN, name)[0] for name in classes}
    doubtful = (name for name, (first, *rest) in parts.items() if firsts & (set(rest) - {first}))
    cure = "Each combination is a class of its own. If that is not meant, keep one label a row."
    return notes + list_notes("Kept", doubtful, "class", "that may list several labels", cure)


def _in_brackets(classes: Collection[str]) -> list[str]:
    """Return the lists of several items. [0, 10] is a range, and so is [low, mid] among pairs."""
    numbers = {
        n: [*map(int, re.findall(r"-?\d+", n))] for n in filter(_LISTED_NUMBERS.fullmatch, classes)
    }
    if not all(len(ends) == 2 and ends[0] < ends[1] for ends in numbers.values()):
        return list(numbers)
    are_lists = all(name[:1] + name[-1:] in ("[]", "{}") for name in classes)
    has_single = are_lists and any("," not in name for name in classes)
    return [name for name in classes if _QUOTED.fullmatch(name) or (has_single and "," in name)]


def _joined(classes: Collection[str], separator: str) -> list[str]:
    """Return labels that join others, as a;b does beside a and b, or beside b;a."""
    known = {tuple(re.split(separator, name)): name for name in classes}
    joined = {parts: name for parts, name in known.items() if len(set(parts)) > 1}
    made_of = [name for parts, name in joined.items() if all((part,) in known for part in parts)]
    if separator == " +":  # North East is one class, even beside North and East
        if all(set(parts) <= {"0", "1"} for parts in known):
            return [name for parts, name in known.items() if parts.count("1") > 1]
        turned = {known.get(parts[::-1]) for parts in joined}
        return [name for name in made_of if name in turned or name.replace(" ", "").isdecimal()]
    if all(any_number(name) is not None for name in joined.values()):  # 1,5 may well be a number
        return made_of if len(made_of) == len(joined) and len({p[-1] for p in joined}) > 1 else []
    reordered = set(repeated("\n".join(sorted(parts)) for parts in joined))
    return made_of or [name for p, name in joined.items() if "\n".join(sorted(p)) in reordered]


def _blurred(name: str) -> str:
    number = any_number(name)
    if number is not None and number == number:
        return repr(number)
    return loose_name(unicodedata.normalize("NFKC", name)).rstrip(".")


def missing_labels(cells: Collection[str], options: ReadOptions) -> set[str]:
    """Return those of a column's labels, or of its targets, that stand for none."""
    terms = set(cells) - {""}
    found = {term for term in terms if loose_name(term).partition(":")[0] in _NO_LABEL}
    rest = terms - found
    if options.target is not None:
        numbers = {term: value for term in rest if (value := any_number(term)) is not None}
        values = np.array(list(numbers.values()))
        is_gap = _are_codes(values, _TARGET_CODES) | np.isin(values, _numbers(options.missing))
        found.update(compress(numbers, is_gap | np.isnan(values)))
    elif len(rest) < 2:  # as "missing" beside "present"
        found = {term for term in found if loose_name(term) not in ("unknown", "missing")}
    if options.target is None and all(re.fullmatch("[A-Z]{2}", term) for term in rest):
        found -= {"NA"}  # North America, or Namibia
    found -= {*options.not_missing, *("-–—" if "+" in rest else "")}
    found -= {term for term in found if any_number(term) in _numbers(options.not_missing)}
    return found | terms.intersection(options.missing)


def with_gaps(samples: Samples, options: ReadOptions) -> Samples:
    """Return the samples with NaN for the numbers among the features that are codes for a gap."""
    X, asked = samples.X, _numbers(options.missing)
    # Only negative codes are sought here, since a count may well be 999.
    codes = np.setdiff1d(_CODES, _numbers(options.not_missing)).tolist()
    has_code = sum((code == X).sum(axis=0) for code in asked) + (X < -99).sum(axis=0)
    found = set[float]()
    for j in np.flatnonzero(has_code):
        column = dense(X[:, [j]]).ravel()
        if (at := np.flatnonzero(_are_codes(column, codes) | np.isin(column, asked))).size:
            X = X if found else X.copy()
            found.update(column[at].tolist())
            X[at, j] = np.nan
    return replace(samples, X=X).noting(gap_note([*map(cell_text, found)])) if found else samples


def gap_note(terms: Collection[str]) -> str:
    return (
        f"Took {quote_some(sorted(terms))} as missing. If one is not, use {spell('not_missing')}."
    )


def _are_codes(values: Array, codes: list[float]) -> Array:
    """Return which values are codes that lie further from the others than those are apart."""
    is_code = np.isin(values, codes)
    rest = values[~is_code & ~np.isnan(values)]
    if not rest.size or not (reach := np.ptp(rest)):
        return np.zeros(len(values), dtype=bool)
    return is_code & ((values < rest.min() - reach) | (values > rest.max() + reach))


def _numbers(terms: Collection[str]) -> list[float]:
    return [number for number in map(any_number, terms) if number is not None and number == number]
