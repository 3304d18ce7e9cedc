"""Tidy tables as CSV files in which users' text stays text."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from spherekernels.base.files import guard, unguard

Tables: TypeAlias = dict[str, pd.DataFrame]

FACT = "fact_"  # before the name of each of the user's own columns
SETTING = ["affinity", "form", "perplexity"]  # embeddings of one setting share their P
ALL_ROWS = "all rows"  # the form of the one t-SNE embedding that takes no sample
OVERVIEW = "overview"  # the form of the picture of a quick study, or of clusters
SPHERE = "sphere"  # the form of the embeddings that lie on a sphere, as unit vectors x, y, z
_TEXT = (
    "dataset id group label predicted column toward reason checksum warning note sentence grouping "
    "text cohort training test fact name predicts strong_in covariates"
)


def _texts(table: pd.DataFrame) -> list[str]:
    return [name for name in table if name in _TEXT.split() or name.startswith(FACT)]


def stack(parts: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """Return the parts' rows as one table. An empty column has no say in its type."""
    if not (filled := [part for part in parts if len(part)]):
        return pd.DataFrame()
    columns = list(dict.fromkeys(name for part in filled for name in part))
    known = [part.loc[:, part.notna().any()] for part in filled] if filled[1:] else filled
    return pd.concat(known, ignore_index=True).reindex(columns=columns)


@dataclass(frozen=True)
class Table:
    """A result table's name, and its columns set off by spaces. The step that writes it says so.

    Any further columns, one for each class or cohort, start with the `prefix`.
    """

    name: str
    heading: str
    prefix: str | None = None

    @property
    def columns(self) -> list[str]:
        return self.heading.split()

    def shaped(self, table: pd.DataFrame) -> pd.DataFrame:
        """Return the table with our columns, in order."""
        further = [name for name in table if self.prefix and name.startswith(self.prefix)]
        return table.reindex(columns=[*self.columns, *further])

    def write(self, path: Path, rows: Any, digits: int = 12) -> None:
        """Write the rows as CSV. Columns that they lack stay empty."""
        table = self.shaped(given := pd.DataFrame(rows))
        if unknown := set(given) - set(table):
            raise KeyError(f"The table {self.name} has no columns {sorted(unknown)}.")
        for name in _texts(table):
            table[name] = table[name].map(guard, na_action="ignore")
        packing = {"method": "gzip", "mtime": 0} if path.suffix == ".gz" else None
        table.to_csv(
            path, index=False, float_format=f"%.{digits}g", lineterminator="\n", compression=packing
        )


def write_tables(
    declared: Iterable[Table], paths: Iterable[Path], parts: list[Tables], **constant: str
) -> None:
    """Write to each path the table that it is named after, stacked from the parts that have it.

    Each row also gets the `constant` columns.
    """
    by_name = {table.name: table for table in declared}
    for path in paths:
        rows = stack(part[path.stem] for part in parts if path.stem in part)
        by_name[path.stem].write(path, rows.assign(**constant))


def read_table(path: Path) -> pd.DataFrame:
    """Read one table. Only an empty cell is missing, so a class named NA is a class."""
    texts = _texts(pd.read_csv(path, nrows=0)) if path.name.startswith("facts") else _TEXT.split()
    table = pd.read_csv(
        path, dtype=dict.fromkeys(texts, str), keep_default_na=False, na_values=[""]
    )
    for name in _texts(table):
        table[name] = table[name].fillna("").map(unguard)
    return table


def read_tables(declared: Iterable[Table], paths: Iterable[Path]) -> Tables:
    """Return the declared tables by name. Files of one name are stacked; one without is empty."""
    parts: dict[str, list[pd.DataFrame]] = {}
    for path in paths:
        parts.setdefault(path.name.partition(".")[0], []).append(read_table(path))
    return {t.name: t.shaped(stack(parts.get(t.name, []))) for t in declared}


def only_dataset(tables: Tables, dataset: str) -> Tables:
    own = {name: rows for name, rows in tables.items() if "dataset" in rows}
    return own | {name: rows[rows.dataset == dataset] for name, rows in own.items() if len(rows)}
