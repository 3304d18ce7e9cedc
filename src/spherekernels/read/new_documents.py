"""A fitted model's new documents: one a line, with or without a label, or a table with a header."""

import csv
import re
from collections.abc import Collection
from dataclasses import replace

from spherekernels.base.errors import InputError
from spherekernels.read.formats import documents
from spherekernels.read.formats.load import Source, load_table
from spherekernels.read.options import ReadOptions, spell
from spherekernels.read.recipe import Recipe
from spherekernels.read.tables.names import TEXT_HEADINGS, clean_text, is_id_name, loose_name
from spherekernels.read.tables.table import Table

_TITLES = 10  # lines among which a header may stand


def read_new_documents(
    path: Source, recipe: Recipe, options: ReadOptions, words: set[str], classes: Collection[str]
) -> Table:
    """Count the words of each document. `words` and `classes` are the model's."""
    headings = [loose_name(name) for name in (recipe.text_column, *TEXT_HEADINGS) if name]
    roles = {loose_name(name) for name in (recipe.label, options.id, "label") if name}

    def is_header(line: str, separator: str, is_first: bool) -> bool:
        names = [clean_text(cell).strip('"') for cell in re.split(separator, line)]
        has_text = any(loose_name(name) in headings for name in names)
        has_role = len(names) > 1 and any(is_id_name(n) or loose_name(n) in roles for n in names)
        is_prose = names[0] in classes or any(len(name.split()) > 3 for name in names)
        return not is_prose and has_text + has_role + is_first > 1

    def counted(table: Table, otherwise: int | None) -> Table:
        column = next((j for name in headings for j in table.positions([name])), otherwise)
        if column is None or is_id_name(table.names[column]):
            raise InputError(
                f"The model reads documents, but it has no column {headings[0]!r}. Name one so in "
                f"a first line, or set {spell('format')} to documents if each whole line is one."
            )
        id_name = options.id or (recipe.id if table.has(recipe.id) else None)
        return documents.column_documents(table, column, id_name, recipe.label, may_repeat=True)

    def below(lines: list[str], header: int) -> Table:
        table = _tabbed(lines, header, headings)
        return replace(counted(table, len(table.names) - 1), lines=table.lines)

    def from_lines(lines: list[str], is_csv: bool) -> Table | None:
        filled = {number: line for number, line in enumerate(lines, 1) if line.strip()}
        for k, number in enumerate([] if options.header is False else list(filled)[:_TITLES]):
            if is_header(filled[number], "\t", k == 0):
                return below(lines, number)
            if options.format is None and is_header(filled[number], "[,;|]", k == 0):
                return None
        if is_csv or not filled:
            return None
        if options.header:
            return below(lines, min(filled))
        return _lines(filled, recipe.label, words, classes)

    table = load_table(path, options, as_documents=from_lines)
    if table.kind != "table":
        return table
    prose = None if recipe.text_column and table.has_names else documents.prose_column(table)
    # A name with spaces may be the first document.
    is_sure = prose is not None and (options.header is not None or " " not in table.names[prose])
    return counted(table, prose if is_sure else None)


def _tabbed(lines: list[str], start: int, headings: list[str]) -> Table:
    """Split the lines from `start` on at tabs. Quotes count only if a CSV writer could set all."""
    below = lines[start - 1 :]
    try:
        reader = csv.reader((line + "\n" for line in below), delimiter="\t", strict=True)
        rows = [(start + reader.line_num - 1, cells) for cells in reader]
    except csv.Error:
        rows = list(enumerate((line.split("\t") for line in below), start))
    (_, names), *rows = (row for row in rows if any(map(str.strip, row[1])))
    names, last = list(map(clean_text, names)), len(names) - 1
    for number, cells in rows:
        if any(cells[last + 1 :]) and set(map(loose_name, names[:last])) & set(headings):
            raise InputError(
                f"Line {number} has {len(cells)} cells, but the header has {len(names)}. Put "
                "quotes around a text that holds a tab, or make it the last column."
            )
        cells[last:] = [""] * (last - len(cells)) + [" ".join(cells[last:])]
    columns = [[clean_text(cells[j]) for _, cells in rows] for j in range(len(names))]
    numbers = [number for number, _ in rows]
    return Table.of_text(names, columns, lines=numbers, notes=[f"Line {start} is the header."])


def _lines(
    lines: dict[int, str], label: str | None, words: set[str], classes: Collection[str]
) -> Table:
    """Read lines in which what stands before a tab is a class, an id or part of the text."""
    parts = list(map(documents.split_label, lines.values()))
    heads = [head for head, _ in parts if head]
    is_labelled = sum(head in classes for head in heads) > len(heads) / 2
    is_column = len(heads) == len(parts) and not any(" " in head for head in heads)
    are_ids = is_column and not is_labelled and all(re.search(r"\d", head) for head in heads)
    texts, labels = [], []
    for (number, line), (head, text) in zip(lines.items(), parts, strict=True):
        if is_labelled and clean_text(line) in classes:  # an editor has trimmed its tab
            head, text = clean_text(line), ""
        is_label = head in classes or f"__label__{head}" in line
        is_label |= bool(is_labelled and head and " " not in head)
        if is_column and not (is_label or are_ids) and words & set(documents.words_in(head)):
            raise InputError(
                f"On line {number}, {head!r} before the tab is no class of the model. It may be "
                "a label, an id or part of the text. Say which with a first line "
                "'class<TAB>text', 'id<TAB>text' or 'text'."
            )
        labels.append(head if is_label else "")
        texts.append(text if is_label or are_ids else line)
    table = replace(documents.count_words(texts), ids=heads if are_ids else None, lines=[*lines])
    table.notes = ["Each line is a document."]
    if cut := len(texts) if are_ids else sum(map(bool, labels)):
        what = "the id" if are_ids else "a label, and no part of the text"
        table.notes.append(f"On {cut:,} of {len(texts):,} lines, the first field is {what}.")
    return replace(table, annotations={label: labels} if label and any(labels) else {})
