"""Count the classes, and look for shortcuts to them that would flatter any classifier."""

from pathlib import Path

import pandas as pd

from spherekernels.pipeline.store import load_dataset, load_plan
from spherekernels.study.shortcuts import COLUMNS, shortcuts
from spherekernels.study.tables import Table, write_tables
from spherekernels.validation.targets import target_of

TABLES = (
    Table("classes", "dataset label rows"),
    Table("shortcuts", f"dataset {COLUMNS}"),
)


def run(data: Path, folds: Path, tables: list[Path], dataset: str) -> None:
    loaded, found = load_dataset(data), {}
    if loaded.y is not None:
        target = target_of(loaded.y)
        given = loaded.X, loaded.columns, target, loaded.facts, load_plan(folds)
        found["shortcuts"] = shortcuts(*given)
        found["classes"] = pd.DataFrame({"label": target.names, "rows": target.sizes})
    write_tables(TABLES, tables, [{k: rows.assign(dataset=dataset) for k, rows in found.items()}])
