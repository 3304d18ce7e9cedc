"""The page: the answer and its cautions first, then each chapter's piece of template."""

import base64
import io
import re
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

from spherekernels import __version__
from spherekernels.report.contents import (
    cautions,
    chapters_for,
    findings,
    remarks,
    renamed,
    shown_names,
    title_of,
)
from spherekernels.report.explorer import can_explore, packed
from spherekernels.study.config import Config
from spherekernels.study.tables import Tables, only_dataset
from spherekernels.study.wording import named, spelled

_SCREEN_PIXELS_PER_PIXEL = 0.64
_OF_SINGLE_ROWS = ["samples", "facts", "notes", "coordinates", "kernel_pca"]
_OF_SINGLE_ROWS += ["svm_predictions", "model_predictions"]
_FIGURES = re.compile(r"[-−+\d.,%e ]+( ?\([-−+\d., e]+ to [-−+\d., e]+\)| to [-−+\d., e]+)?")


def render_page(config: Config, tables: Tables, figures: Path, with_rows: bool = True) -> str:
    """Return the page as HTML, with the pictures from the folder `figures` inside it.

    Unless `with_rows`, it never sees a table or a figure that tells of single rows.
    """
    if not with_rows:
        tables = tables | {name: tables[name].head(0) for name in _OF_SINGLE_ROWS}
    environment = Environment(
        loader=PackageLoader("spherekernels.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"spelled": spelled, "named": named, "thousands": "{:,}".format}
    environment.tests |= {"figures": _FIGURES.fullmatch, "explorable": can_explore}
    environment.tests["unbroken"] = re.compile(r"\S{16}").search
    stems = {shown_names(config).get(name, name): name for name in tables["datasets"].dataset}
    tables = renamed(tables, shown_names(config))
    chapters = chapters_for(tables)
    pieces = {
        chapter.name: environment.from_string(chapter.template)
        if chapter.template
        else environment.get_template(f"{chapter.name}.html")
        for chapter in chapters
    }
    return environment.get_template("page.html").render(
        config=config,
        tables=tables,
        datasets={name: only_dataset(tables, name) for name in tables["datasets"].dataset},
        title=title_of(config),
        stems=stems,
        answers=findings(tables, opening=True),
        findings=findings(tables),
        cautions=cautions(tables),
        # A remark may name the row that a map could not take.
        remarks={chapter.name: remarks(chapter, tables) * with_rows for chapter in chapters},
        with_rows=with_rows,
        version=__version__,
        packed=packed,
        of_rows={plot.name for chapter in chapters for plot in chapter.figures if plot.shows_rows},
        chapters=chapters,
        pieces=pieces,
        captions={plot.name: plot.caption for chapter in chapters for plot in chapter.figures},
        cells={table.name: table.cells for chapter in chapters for table in chapter.tables},
        picture=lambda stem: _picture(figures / f"{stem}.png"),
        **{name: helper for chapter in chapters for name, helper in chapter.helpers.items()},
    )


def _picture(path: Path) -> dict[str, object] | None:
    """Return what an <img> and a link to its PDF need, or None if there is no file."""
    if not path.exists():
        return None
    pdf = path.with_suffix(".pdf").read_bytes() if path.with_suffix(".pdf").exists() else None
    with Image.open(path) as image:
        # A palette makes the page a third of the size, and a chart has few colours.
        small = io.BytesIO()
        image.convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE).save(small, "PNG")
        return {
            "src": "data:image/png;base64," + base64.b64encode(small.getvalue()).decode(),
            "pdf": pdf and "data:application/pdf;base64," + base64.b64encode(pdf).decode(),
            "width": round(image.width * _SCREEN_PIXELS_PER_PIXEL),
        }
