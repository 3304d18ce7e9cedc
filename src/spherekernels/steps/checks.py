"""Count the classes, and look for shortcuts to them that would flatter any classifier."""

from pathlib import Path

import numpy as np
import pandas as pd

from spherekernels.base.files import load_arrays
from spherekernels.pipeline.store import load_dataset
from spherekernels.study.shortcuts import number_shortcuts, shortcuts
from spherekernels.study.tables import Table, write_tables
from spherekernels.validation.targets import Classes

TABLES = (
    Table("classes", "dataset label rows"),
    Table("shortcuts", "dataset check column score score_low score_high chance significant"),
)


def run(data: Path, folds: Path, tables: list[Path], dataset: str) -> None:
    loaded, found = load_dataset(data), {}
    if loaded.y is not None and loaded.classes is None:
        found["shortcuts"] = pd.DataFrame(number_shortcuts(loaded.X, loaded.y, loaded.columns))
    if loaded.classes is not None:
        target, assignment = Classes(loaded.classes), load_arrays(folds)["assignment"]
        rows = shortcuts(loaded.X, target.y, loaded.columns, assignment, loaded.groups)
        found["classes"] = pd.DataFrame({"label": target.names, "rows": np.bincount(target.y)})
        found["shortcuts"] = pd.DataFrame(rows)
    write_tables(TABLES, tables, [{k: rows.assign(dataset=dataset) for k, rows in found.items()}])
