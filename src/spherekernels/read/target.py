"""A column of numbers to predict, which the reader has found as it finds a column of labels."""

import numpy as np

from spherekernels.base.arrays import Array
from spherekernels.base.errors import InputError
from spherekernels.read.options import spell
from spherekernels.read.tables.cells import decimal_mark, to_number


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
