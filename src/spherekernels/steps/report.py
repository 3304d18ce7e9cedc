"""Write the figures of the data, the LaTeX tables, the page, its summary and their origin."""

from functools import partial
from pathlib import Path

from spherekernels.pipeline.provenance import write_provenance
from spherekernels.pipeline.workers import in_forks
from spherekernels.pipeline.written import put_in_place
from spherekernels.report.contents import CHAPTERS, renamed, shown_names, summary_of
from spherekernels.report.latex import latex_table
from spherekernels.report.page import render_page
from spherekernels.steps.figures import PICTURES, Drawing, Written, replace_figures, write_list
from spherekernels.steps.tables import read_study
from spherekernels.study.config import Config

_COMPARISONS = ("svm", "svm_folds", "svm_grid", "svm_predictions", "contrasts", "confusion")


def run(
    tables: list[Path],
    theory_files: list[Path],  # an input only so that the theory's figures are drawn first
    page: Path,
    page_to_send: Path,
    files: Path,
    provenance: Path,
    summary: Path,
    config: Config,
    folder: Path,
    style_checksum: str | None,  # a setting only so that an edit of the style file redraws
) -> None:
    found, drafts = read_study(tables), files.parent
    if config.quick:  # its one rival is in the model's chapter, and no kernels were compared
        found |= {name: found[name].head(0) for name in _COMPARISONS}
    many = found["svm_predictions"]  # of use only to the explorer, and only in place of a model's
    found["svm_predictions"] = many[~many.dataset.isin(found["model_predictions"].dataset.unique())]
    datasets = found["datasets"]
    write_provenance(
        provenance, config.as_written(), dict(zip(datasets.dataset, datasets.checksum, strict=True))
    )
    drawing = Drawing(found, drafts, config.figures, shown_names(config))
    written = replace_figures([one for one in CHAPTERS if one.uses_data], drawing, folder)
    for chapter in CHAPTERS:
        for table in (table for table in chapter.tables if table.latex):
            draft = drafts / f"{table.name}.tex"
            draft.write_text(latex_table(table, found), encoding="utf-8")
            written.append(Written(f"latex/{draft.name}", chapter.title))
            put_in_place(draft, folder, written[-1].file)
    pages = [partial(render_page, config, found, folder / PICTURES, rows) for rows in (True, False)]
    for path, text in zip((page, page_to_send), in_forks(pages), strict=True):
        path.write_text(text, encoding="utf-8")
    opening = "This is a quick study. A run without --quick adds the rest.\n\n" * config.quick
    summary.write_text(opening + summary_of(renamed(found, shown_names(config))), encoding="utf-8")
    write_list(files, written)
