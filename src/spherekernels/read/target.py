"""A column of numbers to predict, which the reader has found as it finds a column of labels."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from spherekernels.base.arrays import Array
from spherekernels.base.errors import InputError
from spherekernels.read.options import ReadOptions, spell
from spherekernels.read.tables.cells import decimal_mark, to_number
from spherekernels.read.tables.samples import Samples


@contextmanager
def errors_about_target(options: ReadOptions) -> Iterator[None]:
    """Where a target is looked for, let the cure name its option, and not the label's."""
    try:
        yield
    except InputError as error:
        if options.target is None:
            raise
        raise InputError(str(error).replace(spell("label"), spell("target"))) from None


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


def with_numbers(samples: Samples, options: ReadOptions) -> Samples:
    """Return the samples with their target in one spelling, and empty where it is missing."""
    name = str(options.target)
    if samples.labels is None:
        raise InputError(f"It has no column {name!r}. Name the numbers with {spell('target')}.")
    values = parse_target(samples.labels, samples.ids, name, options.decimal)
    if (gaps := np.flatnonzero(~np.isfinite(values))).size and not options.drop_missing:
        where = f" in {options.labels}" if options.labels else ""
        raise InputError(
            f"The target {name!r} of sample {samples.ids[gaps[0]]!r} is missing{where}. Fill it, "
            f"or drop such samples ({gaps.size:,} of {len(values):,}) with {spell('drop_missing')}."
        )
    cells = [repr(value) if math.isfinite(value) else "" for value in values.tolist()]
    return replace(samples, facts=samples.facts | {samples.roles["label"]: cells})


def target_values(cells: list[str], name: str) -> Array:
    values = np.array(cells, dtype=np.float64)
    if np.ptp(values) == 0:
        raise InputError(
            f"The target {name!r} is {values[0]:g} in every sample, so there is nothing to learn. "
            f"Name another column with {spell('target')}."
        )
    return values
