"""What a chapter of the report is made of. All of it is computed from the study's tidy tables."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import pandas as pd
from matplotlib.figure import Figure

from spherekernels.study.tables import Tables, only_dataset

Draw: TypeAlias = Callable[[Tables], Figure | None]
Cells: TypeAlias = dict[str, str]  # one line of a table, by heading


@dataclass(frozen=True)
class Finding:
    question: str
    answer: str
    evidence: Sequence[str] = ()


@dataclass(frozen=True)
class Plot:
    """A figure, saved as `name`, or as `name-dataset` from each data set's rows alone.

    It has no file where the table that it `needs` is empty, or where `draw` returns None. One that
    `shows_rows` one by one stays out of the page for sending.
    """

    name: str
    draw: Draw
    needs: str
    caption: str
    per_dataset: bool
    shows_rows: bool = False


def plot(needs: str, per_dataset: bool = False, shows_rows: bool = False) -> Callable[[Draw], Plot]:
    """Turn a function that draws into the `Plot` of its name. Its docstring is the caption."""

    def wrap(draw: Draw) -> Plot:
        caption = " ".join((draw.__doc__ or "").split())
        return Plot(draw.__name__, draw, needs, caption, per_dataset, shows_rows)

    return wrap


@dataclass(frozen=True)
class ShownTable:
    """The tidy table `name` as a reader sees it: `cells` returns text under plain headings.

    With `latex` it is also latex/name.tex, without the columns that are `too_wide` for a page.
    """

    name: str
    cells: Callable[[Tables], pd.DataFrame]
    latex: bool = False
    too_wide: Collection[str] = ()


def by_row(name: str, **options: Any) -> Callable[[Callable[[Any], Cells]], ShownTable]:
    """Turn a function that words one row of the tidy table `name` into its `ShownTable`."""
    return lambda line: ShownTable(
        name, lambda tables: pd.DataFrame(map(line, tables[name].itertuples())), **options
    )


@dataclass(frozen=True)
class Chapter:
    """A section of the page, which appears where the table that it `needs` has rows.

    `template` is Jinja text; without it, templates/name.html is used. It sees `config`, `tables`,
    the `helpers`, and the macros of templates/page.html, such as figure() and table(). Findings
    and cautions also go to the terminal; `remarks` are details, and close the chapter. The chapter
    that `opens` the page has its findings and its first figure on the first screen. `make theory`
    draws the chapters for which `uses_data` is false.
    """

    name: str
    title: str
    needs: str
    template: str | None = None
    findings: Sequence[Callable[[Tables], Iterable[Finding]]] = ()
    cautions: Sequence[Callable[[Tables], Iterable[str]]] = ()
    remarks: Sequence[Callable[[Tables], Iterable[str]]] = ()
    figures: Sequence[Plot] = ()
    tables: Sequence[ShownTable] = ()
    helpers: Mapping[str, Callable[..., Any]] = field(default_factory=dict)
    uses_data: bool = True
    unless: str | None = None  # a table whose rows keep it off the page
    opens: bool = False
    is_answer: bool = False  # it comes before the findings on the methods


def each_dataset(tables: Tables, needs: str) -> dict[str, Tables]:
    """Return the tables of each data set that has rows in the table `needs`."""
    return {name: only_dataset(tables, name) for name in tables[needs].dataset.unique()}
