"""Keep a study's tables in the repository, redraw its figures from them, and verify a fresh run.

Usage: python -m spherekernels.cli.published publish STUDY EXAMPLE_REPORT
       python -m spherekernels.cli.published figures FOLDER [CONFIG]
       python -m spherekernels.cli.published verify STUDY
"""

import json
import re
import shutil
import sys
import tempfile
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import pandas as pd

from spherekernels.cli import exit_status
from spherekernels.pipeline.config import resolve_config
from spherekernels.pipeline.written import put_in_place
from spherekernels.report.chapter import Plot
from spherekernels.report.contents import CHAPTERS
from spherekernels.report.differences import RULES, differences
from spherekernels.steps.figures import Drawing
from spherekernels.steps.tables import ALL_TABLES, read_study
from spherekernels.study.config import Config
from spherekernels.study.config_file import read_config_file
from spherekernels.study.stages import FigureSettings
from spherekernels.study.tables import SETTING, SPHERE, Tables, only_dataset

PUBLISHED = Path("results/published")
_PLOTS = {plot.name: plot for chapter in CHAPTERS for plot in chapter.figures}
_SHOWN_IN_THE_DOCS = {"effects": None, "protocols": None, "embeddings": "webkb_full"}
_PLAIN_UP_TO = 100_000  # bytes; larger tables are gzipped
_FEW_DIGITS = {"coordinates": 3, "kernel_pca": 3, "model_curves": 4, "model_field": 4, "markers": 4}
_MOST_POINTS = 2000
_MOST_PROJECTED = 200
_MOST_DRIVERS = 100
_OTHER_KEYS = set(Config.model_fields) - {"figures"}


def publish(study: Path, example: str | Path) -> None:
    """Store all tables but the predictions, facts and texts, and an example of a report.

    Each method keeps one embedding of up to 2,000 rows in the plane, and one on the sphere.
    The example goes without the PDF copies of its figures, which would nearly double it.
    """
    tables = _read(study)
    del tables["svm_predictions"], tables["model_predictions"], tables["facts"]
    for name in ("influence", "markers"):
        tables[name] = tables[name].groupby("dataset").head(_MOST_DRIVERS)
    points = tables["coordinates"]
    settings = points[["dataset", *SETTING]].drop_duplicates()
    points = points.merge(settings[~settings.dataset.duplicated() | (settings.form == SPHERE)])
    tables["coordinates"] = points.groupby(["dataset", "method", "form"]).head(_MOST_POINTS)
    panels = tables["kernel_pca"].groupby(["dataset", "map", "kernel"])
    every = -(-panels.id.transform("size") // _MOST_PROJECTED)
    tables["kernel_pca"] = tables["kernel_pca"][panels.cumcount() % every == 0]
    drawn = pd.concat(tables[name][["dataset", "id"]] for name in ("coordinates", "kernel_pca"))
    known = tables["samples"].dropna(subset=["target", "latitude"], how="all").drop(columns="text")
    tables["samples"] = known.merge(drawn.drop_duplicates())
    for folder in ("tables", "figures"):
        (PUBLISHED / folder).mkdir(parents=True, exist_ok=True)
    for name, rows in tables.items():
        large = (study / f"tables/{name}.csv").stat().st_size > _PLAIN_UP_TO
        digits = _FEW_DIGITS.get(name, 12)
        (PUBLISHED / f"tables/{name}.csv{'' if large else '.gz'}").unlink(missing_ok=True)
        ALL_TABLES[name].write(
            PUBLISHED / f"tables/{name}.csv{'.gz' if large else ''}", rows, digits
        )
    shutil.copy(study / "provenance.json", PUBLISHED)
    page = re.sub(rb'<a [^>]*"data:application/pdf.*?</a>', b"", Path(example).read_bytes())
    (PUBLISHED / "example-report.html").write_bytes(page)
    stored = _read(PUBLISHED)
    for name, dataset in _SHOWN_IN_THE_DOCS.items():
        source = only_dataset(stored, dataset) if dataset else stored
        for figure in _drafts([_PLOTS[name]], source, FigureSettings(formats=["png"])):
            shutil.copy(figure, PUBLISHED / "figures")


def redraw(folder: Path, config: str | None = None) -> None:
    """Draw every figure that applies to the published tables, as the config's `figures` asks."""
    # A study's other keys may be left out, but a misspelt one must not pass.
    given = read_config_file(config) if config else {}
    stand_in = {"study": "figures", "datasets": {"digits": {"loader": "digits"}}}
    given = {key: value for key, value in given.items() if key not in _OTHER_KEYS}
    settings = resolve_config(stand_in | given, str(config)).figures
    for figure in _drafts(_PLOTS.values(), _read(PUBLISHED), settings):
        put_in_place(figure, folder, figure.name)
    print(f"Drew the figures into {folder}.")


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
    files = sorted((study / "tables").glob("*.csv*"))
    return read_study([file for file in files if file.name.partition(".")[0] in ALL_TABLES])


def _drafts(plots: Iterable[Plot], tables: Tables, settings: FigureSettings) -> Iterator[Path]:
    with tempfile.TemporaryDirectory() as drafts:
        Drawing(tables, Path(drafts), settings).all(plots)
        yield from sorted(Path(drafts).glob("figures/*"))


if __name__ == "__main__":
    actions: dict[str, Callable[..., None]] = {
        "publish": publish,
        "figures": redraw,
        "verify": verify,
    }
    sys.exit(exit_status(lambda: actions[sys.argv[1]](Path(sys.argv[2]), *sys.argv[3:])))
