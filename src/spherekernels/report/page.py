"""The page: the answer and its cautions first, then each chapter's piece of template."""

import re
from base64 import b64encode
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

from spherekernels import __version__
from spherekernels.report import contents
from spherekernels.report.chapter import each_dataset
from spherekernels.report.explorer import can_explore, packed
from spherekernels.study.config import Config
from spherekernels.study.tables import Tables
from spherekernels.study.wording import named, p_value, spelled, with_ends

_SCREEN_PIXELS_PER_PIXEL = 0.64
_OF_SINGLE_ROWS = ["samples", "facts", "notes", "coordinates", "kernel_pca"]
_OF_SINGLE_ROWS += ["svm_predictions", "model_predictions"]
_FIGURES = re.compile(r"[-−+\d.,%e ]+( ?\([-−+\d., e]+ to [-−+\d., e]+\)| to [-−+\d., e]+)?")
_JINJA = Environment(
    loader=PackageLoader("spherekernels.report"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_JINJA.filters |= {"spelled": spelled, "named": named, "thousands": "{:,}".format}
_JINJA.globals |= {"with_ends": with_ends, "p_value": p_value}
_JINJA.tests |= {"figures": _FIGURES.fullmatch, "explorable": can_explore}
_JINJA.tests["unbroken"] = re.compile(r"\S{16}").search


def render_page(config: Config, tables: Tables, figures: Path, with_rows: bool = True) -> str:
    """Return the page as HTML, with the pictures from the folder `figures` inside it.

    Unless `with_rows`, it never sees a table or a figure that tells of single rows.
    """
    if not with_rows:
        tables = tables | {name: tables[name].head(0) for name in _OF_SINGLE_ROWS}
    names = contents.shown_names(config)
    stems = {names.get(name, name): name for name in tables["datasets"].dataset}
    tables = contents.renamed(tables, names)
    chapters = contents.chapters_for(tables)
    pieces = {
        one.name: _JINJA.from_string(one.template) if one.template else f"{one.name}.html"
        for one in chapters
    }
    return _JINJA.get_template("page.html").render(
        config=config,
        tables=tables,
        datasets=each_dataset(tables, "datasets"),
        title=contents.title_of(config),
        stems=stems,
        answers=contents.findings(tables, opening=True),
        findings=contents.findings(tables),
        cautions=contents.cautions(tables),
        # A remark may name the row that a map could not take.
        remarks={one.name: contents.remarks(one, tables) * with_rows for one in chapters},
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
    pdf = path.with_suffix(".pdf")
    with Image.open(path) as image:
        return {
            "src": "data:image/png;base64," + b64encode(path.read_bytes()).decode(),
            "pdf": pdf.exists()
            and "data:application/pdf;base64," + b64encode(pdf.read_bytes()).decode(),
            "width": round(image.width * _SCREEN_PIXELS_PER_PIXEL),
        }
