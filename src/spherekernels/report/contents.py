"""The chapters in reading order, and what they have to say about a study."""

import re
from collections.abc import Mapping
from pathlib import Path

from spherekernels.report.chapter import Chapter, Finding
from spherekernels.report.chapters import (
    classification,
    clusters,
    cohorts,
    data,
    definiteness,
    embedding,
    markers,
    model,
    places,
    protocol,
    theory,
)
from spherekernels.study.config import Config
from spherekernels.study.methods import OWN_DATA
from spherekernels.study.tables import Tables

CHAPTERS = [
    model.CHAPTER,
    clusters.CHAPTER,
    places.CHAPTER,
    cohorts.CHAPTER,
    markers.CHAPTER,
    data.CHAPTER,
    classification.CHAPTER,
    protocol.CHAPTER,
    definiteness.CHAPTER,
    embedding.CHAPTER,
    theory.CHAPTER,
]


def chapters_for(tables: Tables) -> list[Chapter]:
    """Return the chapters that apply to a study."""
    return [
        chapter
        for chapter in CHAPTERS
        if set(tables[chapter.needs].get("dataset", tables[chapter.needs].index))
        - set(tables[chapter.unless].dataset if chapter.unless else ())
    ]


def findings(tables: Tables, opening: bool = False) -> list[Finding]:
    """Return the findings of the chapter that opens the page, or else of the others."""
    chapters = [chapter for chapter in chapters_for(tables) if chapter.opens == opening]
    sources = [source for chapter in chapters for source in chapter.findings]
    return [finding for source in sources for finding in source(tables)]


def cautions(tables: Tables) -> list[str]:
    """Return what a reader must know before trusting the findings."""
    sources = [source for chapter in chapters_for(tables) for source in chapter.cautions]
    return [caution for source in sources for caution in source(tables)]


def summary_of(tables: Tables) -> str:
    """Return the findings as plain text. The answer and its cautions come last."""
    methods = [f"{finding.question} {finding.answer}" for finding in findings(tables)]
    answers = [
        "\n  ".join([f"{finding.question} {finding.answer}", *finding.evidence])
        for finding in findings(tables, opening=True)
    ]
    warnings = [f"Caution: {caution}" for caution in cautions(tables)]
    return "\n\n".join("\n".join(lines) for lines in (methods, answers, warnings) if lines) + "\n"


def remarks(chapter: Chapter, tables: Tables) -> list[str]:
    return [remark for source in chapter.remarks for remark in source(tables)]


def title_of(config: Config) -> str:
    """Return the study's title. One that `spherekernels run` made is named after its file."""
    files = config.datasets[OWN_DATA].paths if list(config.datasets) == [OWN_DATA] else []
    name = Path(files[0]).name if files else ""
    name = re.sub(r"(\.[A-Za-z]\w{0,7})?(\.(gz|bz2|xz|zip))?$", "", name)
    return config.title or name or config.study


def shown_names(config: Config) -> dict[str, str]:
    """Return what the reader is to see in place of a data set's name in tables and files."""
    return {OWN_DATA: title_of(config)} if list(config.datasets) == [OWN_DATA] else {}


def renamed(tables: Tables, names: Mapping[str, str]) -> Tables:
    return tables | {
        table: rows.assign(dataset=rows.dataset.map(lambda name: names.get(name, name)))
        for table, rows in tables.items()
        if names and "dataset" in rows and len(rows)
    }
