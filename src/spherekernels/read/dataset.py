"""A data set in memory."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from spherekernels.base.arrays import Array, Matrix, Places
from spherekernels.migrations import Migrating
from spherekernels.validation.facts import Facts


@dataclass(frozen=True)
class Dataset(Migrating):
    """Samples in rows. `y`, `ids` and `columns` are arrays of text; `y` is None without labels.

    Where a number is to be predicted, `y` is an array of floats. `facts` has the ids, and every
    column of the user's that is no feature.
    """

    X: Matrix
    y: Array | None
    facts: Facts
    columns: Array
    # Plain sentences on what the reader decided, left out and dropped.
    notes: Array = field(default_factory=lambda: np.array([], dtype=str))
    recipe: str = ""  # JSON of what the reader must redo on new rows
    # Where note k cuts a list short, the whole of it is listed[listed_in == k].
    listed: Array = field(default_factory=lambda: np.array([], dtype=str))
    listed_in: Array = field(default_factory=lambda: np.array([], dtype=int))
    texts: Array | None = None  # the start of each document, as an array of objects

    @cached_property
    def ids(self) -> Array:
        return self.facts.ids.astype(str)

    @property
    def groups(self) -> Array | None:
        return self.facts.groups

    @property
    def is_test(self) -> Array | None:
        return self.facts.is_test

    @property
    def places(self) -> Places:
        return Places(self.ids, self.columns)

    @property
    def classes(self) -> Array | None:
        """Each row's class, or None if there are none."""
        return None if self.y is None or self.y.dtype.kind == "f" else self.y

    def take(self, rows: Array) -> Self:
        by_row = {name: getattr(self, name) for name in ("X", "y", "texts")}
        taken = {name: values[rows] for name, values in by_row.items() if values is not None}
        return replace(self, facts=self.facts.take(rows), **taken)
