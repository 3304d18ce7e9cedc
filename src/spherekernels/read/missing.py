"""Terms and codes that stand for a missing value, such as `unknown` or -9999."""

import re
from collections.abc import Collection
from dataclasses import replace
from itertools import compress

import numpy as np

from spherekernels.base.arrays import Array, dense
from spherekernels.read.notes import quote_some
from spherekernels.read.options import ReadOptions, spell
from spherekernels.read.tables.cells import MISSING, any_number, cell_text
from spherekernels.read.tables.names import loose_name
from spherekernels.read.tables.samples import Samples

# "None" is a treatment as often as a gap.
_NO_LABEL = MISSING - {"none", ""} | {"unknown", "not known", "not available", "not reported"}
_NINES = [999, 999.9, 999.99, 9999, 9999.9, 9999.99, 99999, 999999]
_CODES = [-99.9, -99.99, -32768, *(-code for code in _NINES)]
_TARGET_CODES = [*_CODES, *_NINES, 1e20, 9.96921e36, 9.969209968386869e36]  # the last are netCDF's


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
