"""The page: the answer and its cautions first, then each chapter's piece of template."""

import base64
import io
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined
from PIL import Image

from spherekernels.report.contents import (
    cautions,
    chapters_for,
    findings,
    remarks,
    renamed,
    shown_names,
    title_of,
)
from spherekernels.study.config import Config
from spherekernels.study.tables import Tables, only_dataset
from spherekernels.study.wording import named, spelled

_SCREEN_PIXELS_PER_PIXEL = 0.64


def render_page(config: Config, tables: Tables, figures: Path) -> str:
    """Return the page as HTML, with the pictures from the folder `figures` inside it."""
    environment = Environment(
        loader=PackageLoader("spherekernels.report"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"spelled": spelled, "named": named, "thousands": "{:,}".format}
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
        remarks={chapter.name: remarks(chapter, tables) for chapter in chapters},
        chapters=chapters,
        pieces=pieces,
        captions={plot.name: plot.caption for chapter in chapters for plot in chapter.figures},
        cells={table.name: table.cells for chapter in chapters for table in chapter.tables},
        picture=lambda stem: _picture(figures / f"{stem}.png"),
        **{name: helper for chapter in chapters for name, helper in chapter.helpers.items()},
    )


def _picture(path: Path) -> dict[str, str | int] | None:
    """Return the attributes of an <img> that holds the file, or None if there is no file."""
    if not path.exists():
        return None
    with Image.open(path) as image:
        # A palette makes the page a third of the size, and a chart has few colours.
        packed = io.BytesIO()
        image.convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE).save(packed, "PNG")
        return {
            "src": "data:image/png;base64," + base64.b64encode(packed.getvalue()).decode(),
            "width": round(image.width * _SCREEN_PIXELS_PER_PIXEL),
        }
