"""What is known of each row beside its features, such as whose it is and where it was taken."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import pandas as pd

from spherekernels.base.arrays import Array

GROUP, SPLIT, UNIT = "group", "split", "rows that share a fold"
COHORT, COVARIATE, CONSEQUENCE = "cohort", "covariate", "consequence"
TEST = "test"


def side_of(cell: str) -> str:
    """Return a cell of the split's column without its case, outer spaces and underscores."""
    return cell.replace("_", " ").strip().casefold()


@dataclass(frozen=True)
class Facts:
    """A `table` with a row per sample, under its id, and the `roles` that some columns play.

    Every cell is text as the user wrote it, and empty where it is missing. `roles` takes a role to
    its column: rows of one "group" stay in one fold, each "cohort" is held out in turn, and "split"
    holds `train` or `test`. A role of several columns has their names too, as "covariate age".
    """

    table: pd.DataFrame
    roles: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, ids: Iterable[Any], **by_role: Any) -> Self:
        """Return facts whose columns are named after their roles. A role that is None has none."""
        given = {role: np.asarray(cells) for role, cells in by_role.items() if cells is not None}
        return cls(pd.DataFrame(given, pd.Index(ids)), {role: role for role in given})

    def __len__(self) -> int:
        return len(self.table)

    def in_role(self, role: str) -> Array | None:
        """Return the column that plays this role, or None if none does."""
        return np.array(self.table[self.roles[role]].tolist()) if role in self.roles else None

    def all_in_role(self, role: str) -> list[str]:
        """Return the names of the columns that share this role."""
        return [name for key, name in self.roles.items() if key == f"{role} {name}"]

    @property
    def cohorts(self) -> Array | None:
        return self.in_role(COHORT)

    @property
    def ids(self) -> Array:
        return self.table.index.to_numpy()

    @property
    def groups(self) -> Array | None:
        """What keeps rows in one fold: their group, or a wider unit where groups share copies."""
        return self.in_role(UNIT if UNIT in self.roles else GROUP)

    @property
    def is_test(self) -> Array | None:
        """Which rows a fixed split tests on, or None without one."""
        sides = self.in_role(SPLIT)
        return None if sides is None else np.array([side_of(cell) == TEST for cell in sides])

    def with_role(self, role: str, cells: Array, name: str | None = None) -> Self:
        """Return the facts with these cells in a role, under `name` or else the role's own."""
        table = self.table.copy()
        table[name or role] = cells
        return replace(self, table=table, roles={**self.roles, role: name or role})

    def take(self, rows: Array) -> Self:
        return replace(self, table=self.table.iloc[rows])
