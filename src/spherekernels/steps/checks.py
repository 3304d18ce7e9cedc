"""Count the classes, and look for shortcuts to them that would flatter any classifier."""

from pathlib import Path

import pandas as pd

from spherekernels.pipeline.store import load_dataset
from spherekernels.steps.svm import task_for
from spherekernels.study.shortcuts import COLUMNS, shortcuts
from spherekernels.study.stages import SvmSettings
from spherekernels.study.tables import Table, write_tables

TABLES = (
    Table("classes", "dataset label rows"),
    Table("shortcuts", f"dataset {COLUMNS}"),
)


def run(data: Path, folds: Path, tables: list[Path], dataset: str) -> None:
    loaded, found = load_dataset(data), {}
    if loaded.y is not None:
        task = task_for(loaded, folds, dataset, SvmSettings(), None, 0)
        found["shortcuts"] = shortcuts(task, loaded.columns)
        found["classes"] = pd.DataFrame({"label": task.target.names, "rows": task.target.sizes})
    write_tables(TABLES, tables, [found], dataset=dataset)
