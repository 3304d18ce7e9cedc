"""A data set in memory."""

from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from spherekernels.arrays import Array, Matrix, Places


@dataclass(frozen=True)
class Dataset:
    """Samples in rows. `y`, `ids` and `columns` are arrays of text; `y` is None without labels.

    Where a number is to be predicted, `y` is an array of floats.
    """

    X: Matrix
    y: Array | None
    ids: Array
    columns: Array
    groups: Array | None = None  # rows of one group stay in one fold
    is_test: Array | None = None  # a fixed split
    # Plain sentences on what the reader decided, left out and dropped.
    notes: Array = field(default_factory=lambda: np.array([], dtype=str))
    recipe: str = ""  # JSON of what the reader must redo on new rows
    # Where note k cuts a list short, the whole of it is listed[listed_in == k].
    listed: Array = field(default_factory=lambda: np.array([], dtype=str))
    listed_in: Array = field(default_factory=lambda: np.array([], dtype=int))
    texts: Array | None = None  # the start of each document, as an array of objects

    @property
    def places(self) -> Places:
        return Places(self.ids, self.columns)

    @property
    def classes(self) -> Array | None:
        """Each row's class, or None if there are none."""
        return None if self.y is None or self.y.dtype.kind == "f" else self.y

    def take(self, rows: Array) -> Self:
        names = ("X", "y", "ids", "groups", "is_test", "texts")
        by_row = {name: getattr(self, name) for name in names}
        return replace(self, **{k: v[rows] for k, v in by_row.items() if v is not None})
