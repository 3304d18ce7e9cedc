"""Draw the chapters' figures. As a job, it draws those that need no data.

Which figures apply is known only from the tables, so Snakemake cannot name them as outputs. A
job's output is instead the list of the files that it wrote, which report.smk reads.
"""

import shutil
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from pathlib import Path
from typing import NamedTuple, get_args

import pandas as pd
from matplotlib import rc_context

from spherekernels.pipeline.workers import in_forks
from spherekernels.pipeline.written import is_ours, put_in_place
from spherekernels.report.chapter import Chapter, Plot
from spherekernels.report.contents import CHAPTERS, renamed
from spherekernels.report.lettering import can_draw, literal
from spherekernels.report.style import save, save_for_page, use_style
from spherekernels.report.style_file import read_style
from spherekernels.steps.tables import read_study
from spherekernels.study.stages import FigureSettings, Format
from spherekernels.study.tables import Tables, only_dataset

PICTURES = "work/pictures"  # the page's own, whatever the formats and the resolution of figures/


class Written(NamedTuple):
    """A row of a job's list. The file's path starts at the study's folder."""

    file: str
    chapter: str
    caption: str = ""


@dataclass(frozen=True)
class Drawing:
    """Draws figures from the tables into a study's folder. `names` stand for data sets' own."""

    tables: Tables
    folder: Path
    settings: FigureSettings = field(default_factory=FigureSettings)
    names: Mapping[str, str] = field(default_factory=dict)

    def all(self, plots: Iterable[Plot]) -> list[tuple[Plot, str]]:
        """Save each plot wherever it applies, and return each file with its plot."""
        style = read_style(self.settings.style) if self.settings.style else {}
        dpi = self.settings.dpi
        if dpi is None and style.get("savefig.dpi", "figure") != "figure":
            dpi = round(style["savefig.dpi"])
        names = {name: literal(shown) for name, shown in self.names.items() if can_draw(shown)}
        tasks = [(plot, name) for plot in plots for name in self._datasets(plot)]
        sources = {
            name: renamed(only_dataset(self.tables, name) if name else self.tables, names)
            for name in {name for _, name in tasks}
        }
        with rc_context():
            use_style(style)
            files = in_forks([partial(self._one, *task, sources[task[1]], dpi) for task in tasks])
        return [(plot, file) for (plot, _), own in zip(tasks, files, strict=True) for file in own]

    def _datasets(self, plot: Plot) -> list[str]:
        """Return the data sets that get a figure each, or "" for one figure of all."""
        rows = self.tables[plot.needs]
        return list(dict.fromkeys(rows.dataset if plot.per_dataset else [""] * len(rows)))

    def _one(self, plot: Plot, dataset: str, source: Tables, dpi: int | None) -> list[str]:
        if (figure := plot.draw(source)) is None:
            return []
        stem = f"{plot.name}-{dataset}" if dataset else plot.name
        files = [f"{PICTURES}/{stem}.{suffix}" for suffix in ("png", "pdf")]
        files += [f"figures/{stem}.{suffix}" for suffix in self.settings.formats]
        picture, pdf, *others = (self.folder / file for file in files)
        for path in (picture, *others):
            path.parent.mkdir(parents=True, exist_ok=True)
        save_for_page(figure, picture)
        save(figure, pdf, dpi)
        for path in others:
            if path.suffix == ".pdf":
                shutil.copy(pdf, path)
            else:
                save(figure, path, dpi)
        return files


def run(
    tables: list[Path],
    files: Path,
    folder: Path,
    settings: FigureSettings,
    style_checksum: str | None,  # a setting only so that an edit of the style file redraws
) -> None:
    chapters = [chapter for chapter in CHAPTERS if not chapter.uses_data]
    drafts = Drawing(read_study(tables), files.parent, settings)
    write_list(files, replace_figures(chapters, drafts, folder))


def replace_figures(chapters: Iterable[Chapter], drafts: Drawing, folder: Path) -> list[Written]:
    """Draw the drafts, and then put the whole files in place of the chapters' earlier ones."""
    titles = {plot: chapter.title for chapter in chapters for plot in chapter.figures}
    written = [Written(file, titles[plot], plot.caption) for plot, file in drafts.all(titles)]
    for plot, place, suffix in product(titles, ("figures", PICTURES), get_args(Format)):
        for stale in list(folder.glob(f"{place}/{plot.name}{'-*' * plot.per_dataset}.{suffix}")):
            if is_ours(folder, stale.relative_to(folder)):
                stale.unlink()
    for file, *_ in written:
        put_in_place(drafts.folder / file, folder, file)
    return written


def write_list(path: Path, written: list[Written]) -> None:
    pd.DataFrame(written, columns=Written._fields).to_csv(path, index=False, lineterminator="\n")
