"""Draw the chapters' figures. As a job, it draws those that need no data.

Which figures apply is known only from the tables, so Snakemake cannot name them as outputs. A
job's output is instead the list of the files that it wrote, which report.smk reads.
"""

import shutil
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from spherekernels.io.tables import Tables, only_dataset
from spherekernels.report.chapter import Chapter, Plot
from spherekernels.report.contents import CHAPTERS, renamed
from spherekernels.report.lettering import can_draw, literal
from spherekernels.report.style import save, use_style
from spherekernels.steps.tables import read_study

SUFFIXES = ("png", "pdf")
_OWN_NAMES: Mapping[str, str] = {}


class Written(NamedTuple):
    """A row of a job's list. The file's path starts at the study's folder."""

    file: str
    chapter: str
    caption: str = ""


def run(tables: list[Path], files: Path, folder: Path) -> None:
    chapters = [chapter for chapter in CHAPTERS if not chapter.uses_data]
    write_list(files, replace_figures(chapters, read_study(tables), files.parent, folder))


def replace_figures(
    chapters: Iterable[Chapter],
    tables: Tables,
    drafts: Path,
    folder: Path,
    names: Mapping[str, str] = _OWN_NAMES,
) -> list[Written]:
    """Draw into `drafts`, and then put the whole files in place of the chapters' earlier ones."""
    plots = [(chapter, plot) for chapter in chapters for plot in chapter.figures]
    drawn = [
        (path, Written(f"figures/{path.name}", chapter.title, plot.caption))
        for chapter, plot in plots
        for path in draw(plot, tables, drafts, names=names)
    ]
    for _, plot in plots:
        for suffix in SUFFIXES:
            for stale in folder.glob(f"figures/{plot.name}{'-*' * plot.per_dataset}.{suffix}"):
                stale.unlink()
    for path, written in drawn:
        put_in_place(path, folder / written.file)
    return [written for _, written in drawn]


def draw(
    plot: Plot,
    tables: Tables,
    folder: Path,
    suffixes: Iterable[str] = SUFFIXES,
    names: Mapping[str, str] = _OWN_NAMES,
) -> Iterator[Path]:
    """Save the plot wherever it applies, and yield each file. `names` stand for data sets' own."""
    use_style()
    drawn = {name: literal(shown) for name, shown in names.items() if can_draw(shown)}
    sources = {plot.name: tables}
    if plot.per_dataset:
        datasets = dict.fromkeys(tables[plot.needs].dataset)
        sources = {f"{plot.name}-{name}": only_dataset(tables, name) for name in datasets}
    for stem, source in sources.items():
        if len(source[plot.needs]) and (figure := plot.draw(renamed(source, drawn))) is not None:
            for suffix in suffixes:
                save(figure, folder / f"{stem}.{suffix}")
                yield folder / f"{stem}.{suffix}"


def put_in_place(draft: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(draft, target)


def write_list(path: Path, written: list[Written]) -> None:
    pd.DataFrame(written, columns=Written._fields).to_csv(path, index=False, lineterminator="\n")
