"""Keep a study's tables in the repository, redraw its figures from them, and verify a fresh run.

Usage: python -m spherekernels.steps.published publish|figures|verify STUDY_FOLDER
"""

import json
import shutil
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import pandas as pd

from spherekernels.io.tables import SETTING, SPHERE, Tables, only_dataset
from spherekernels.report.contents import CHAPTERS
from spherekernels.report.differences import RULES, differences
from spherekernels.steps.figures import draw
from spherekernels.steps.tables import ALL_TABLES, read_study
from spherekernels.threads import thread_count

PUBLISHED = Path("results/published")
_PLOTS = {plot.name: plot for chapter in CHAPTERS for plot in chapter.figures}
_SHOWN_IN_THE_DOCS = {"effects": None, "protocols": None, "embeddings": "webkb_full"}
_PLAIN_UP_TO = 100_000  # bytes; larger tables are gzipped
_MOST_POINTS = 2000
_MOST_DRIVERS = 100


def publish(study: Path) -> None:
    """Store all tables but the predictions and the documents' text.

    Each method keeps one embedding of up to 2,000 rows in the plane, and one on the sphere.
    """
    tables = _read(study)
    del tables["svm_predictions"], tables["model_predictions"]
    tables["influence"] = tables["influence"].groupby("dataset").head(_MOST_DRIVERS)
    points = tables["coordinates"]
    settings = points[["dataset", *SETTING]].drop_duplicates()
    points = points.merge(settings[~settings.dataset.duplicated() | (settings.form == SPHERE)])
    tables["coordinates"] = points.groupby(["dataset", "method", "form"]).head(_MOST_POINTS)
    drawn = pd.concat(tables[name][["dataset", "id"]] for name in ("coordinates", "kernel_pca"))
    targets = tables["samples"].dropna(subset="target").drop(columns="text")
    tables["samples"] = targets.merge(drawn.drop_duplicates())
    shutil.rmtree(PUBLISHED, ignore_errors=True)
    for folder in ("tables", "figures"):
        (PUBLISHED / folder).mkdir(parents=True)
    for name, rows in tables.items():
        large = (study / f"tables/{name}.csv").stat().st_size > _PLAIN_UP_TO
        digits = 4 if name in ("coordinates", "kernel_pca") else 12
        ALL_TABLES[name].write(
            PUBLISHED / f"tables/{name}.csv{'.gz' if large else ''}", rows, digits
        )
    shutil.copy(study / "provenance.json", PUBLISHED)
    stored = _read(PUBLISHED)
    for name, dataset in _SHOWN_IN_THE_DOCS.items():
        source = only_dataset(stored, dataset) if dataset else stored
        list(draw(_PLOTS[name], source, PUBLISHED / "figures", ["png"]))


def redraw(folder: Path) -> None:
    """Draw every figure that applies to the published tables."""
    folder.mkdir(parents=True, exist_ok=True)
    with ProcessPoolExecutor(thread_count()) as pool:
        files = sum(pool.map(partial(_draw, _read(PUBLISHED), folder), _PLOTS))
    print(f"Drew {files} files into {folder}.")


def verify(study: Path) -> None:
    """Exit with the differences from the published tables, on the study's `only` data sets."""
    published, fresh = _read(PUBLISHED), _read(study)
    if json.loads((study / "provenance.json").read_text())["config"]["only"]:
        for name, rows in published.items():
            if "dataset" in rows:
                published[name] = rows[rows.dataset.isin(fresh["datasets"].dataset)]
    if found := list(differences(published, fresh)):
        sys.exit("\n".join([*found, f"{len(found)} difference(s) from {PUBLISHED}."]))
    print(f"{sum(len(fresh[name]) for name in RULES):,} rows agree with {PUBLISHED}.")


def _read(study: Path) -> Tables:
    return read_study(sorted((study / "tables").glob("*.csv*")))


def _draw(tables: Tables, folder: Path, name: str) -> int:
    return len(list(draw(_PLOTS[name], tables, folder)))


if __name__ == "__main__":
    {"publish": publish, "figures": redraw, "verify": verify}[sys.argv[1]](Path(sys.argv[2]))
