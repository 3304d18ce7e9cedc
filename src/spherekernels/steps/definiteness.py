"""Eigen-check each stored Gram matrix, and project each kernel at the reference width."""

import json
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from spherekernels.base.files import load_arrays
from spherekernels.base.threads import map_blocks
from spherekernels.definiteness.spectrum import check_definiteness, kernel_pca
from spherekernels.study.tables import Table, stack

CHECKS = Table(
    "definiteness",
    "dataset map kernel n rows width width_step concentration t min_eigenvalue max_eigenvalue "
    "tolerance negative_mass verdict theory",
)
PROJECTIONS = Table("kernel_pca", "dataset map kernel explained id label x y")
TABLES = (CHECKS, PROJECTIONS)


def run(grams: Path, table: Path, projections: Path) -> None:
    paths = sorted(grams.glob("*.npy"))
    checks = map_blocks(_check, paths)
    CHECKS.write(table, checks)
    rows = load_arrays(grams / "rows.npz")
    first_map: dict[str, str] = {}
    shown = [
        (path, check)
        for path, check in zip(paths, checks, strict=True)
        if check["width"] in ("reference", "none")
        and first_map.setdefault(check["kernel"], check["map"]) == check["map"]
    ]
    PROJECTIONS.write(projections, stack(map_blocks(lambda pair: _project(*pair, rows), shown)))


def _project(path: Path, about: dict[str, Any], rows: dict[str, Any]) -> pd.DataFrame:
    projection = kernel_pca(np.load(path))
    x, y = projection.coordinates.T
    names = {key: about[key] for key in ("dataset", "map", "kernel")}
    return pd.DataFrame(names | rows | {"explained": projection.explained, "x": x, "y": y})


def _check(path: Path) -> dict[str, Any]:
    K = np.load(path)
    result = check_definiteness(K)
    return json.loads(path.with_suffix(".json").read_text()) | {
        "rows": len(K),
        "min_eigenvalue": result.min_eigenvalue,
        "max_eigenvalue": result.max_eigenvalue,
        "tolerance": result.tolerance,
        "negative_mass": result.negative_mass,
        "verdict": "indefinite" if result.indefinite else "no violation found",
    }
