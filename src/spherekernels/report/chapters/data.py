"""The chapter on the data: what was read, and which maps it went through."""

from collections.abc import Iterator

import pandas as pd

from spherekernels.maps.views import FLAT_MAPS
from spherekernels.report.chapter import Chapter, ShownTable
from spherekernels.report.lettering import can_draw, drawn_names
from spherekernels.study.cautions import score_cautions
from spherekernels.study.tables import Tables
from spherekernels.study.wording import is_kernel, named


def _cautions(tables: Tables) -> Iterator[str]:
    used = {name for table in ("svm", "headline", "clusters") for name in tables[table].dataset}
    for name in tables["datasets"].query("classes == 0").dataset:
        if name not in used:
            yield f"{name} has no labels, so no classifier was trained on it."


def _remarks(tables: Tables) -> Iterator[str]:
    for row in tables["datasets"].itertuples():
        if row.rows < row.source_rows:
            yield f"{row.dataset} is a sample: {row.rows:,} of {row.source_rows:,} rows."
    for dataset, classes in tables["classes"].groupby("dataset", sort=False):
        names = drawn_names(classes.label)
        if key := [f"{names[name]} is {name}" for name in names if not can_draw(name)]:
            yield f"The figures' font lacks some letters, so in {dataset} {'; '.join(key)}."
    maps = tables["maps"]
    for row in maps[~maps.used.astype(bool)].itertuples():
        yield f"{row.dataset} was not run under the {row.map} map. {row.reason}"


def _overview(tables: Tables) -> pd.DataFrame:
    maps = tables["maps"]
    return pd.DataFrame(
        {
            "data set": row.dataset,
            "rows": f"{row.rows:,}",
            "columns": f"{row.columns:,}",
            "classes": str(row.classes or "none"),
            "maps": named(maps["map"][(maps.dataset == row.dataset) & maps.used], 9),
        }
        for row in tables["datasets"].itertuples()
    )


CHAPTER = Chapter(
    "data",
    "Data",
    needs="datasets",
    cautions=[_cautions, score_cautions],  # here, since every study has this chapter
    remarks=[_remarks],
    tables=[ShownTable("datasets", _overview)],
    helpers={"flat_views": lambda rows: rows[is_kernel(rows) & rows["map"].isin(FLAT_MAPS)]},
)
