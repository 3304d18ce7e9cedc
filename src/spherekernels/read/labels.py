"""Labels in a second file, matched by id, or by position where neither side has ids."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from spherekernels.base.errors import InputError
from spherekernels.read.formats.load import load_text_columns
from spherekernels.read.options import DEFAULT_LABEL, ReadOptions, spell
from spherekernels.read.tables.names import (
    Note,
    find,
    is_id_name,
    list_note,
    loose_name,
    quote_some,
    require,
)
from spherekernels.read.tables.samples import ROLES, Samples
from spherekernels.read.tables.table import Table, id_column

_LABEL_HEADINGS = ("class", "label", "labels", "target", "category")
# How Seurat, scanpy and people tell the barcodes of several runs apart.
_RUN_AND_ID = ("{run}:{id}", "{run}_{id}", "{run}-{id}", "{id}-{run}", "{id}_{run}")


@dataclass(frozen=True)
class LabelFile:
    id_name: str
    roles: list[str]
    rows: dict[str, list[str]]  # by id, one cell for each role
    notes: list[Note]
    in_order: list[list[str]] | None = None  # in place of `rows`, where the file has no ids


def read_label_file(path: Path, options: ReadOptions) -> LabelFile:
    about_the_data = dict.fromkeys(["sheet", "decimal", "header"])
    table = load_text_columns(path, options.model_copy(update=about_the_data))
    names = table.names
    notes = [note.about(path.name) for note in table.notes]
    wanted = {role: name for role in ROLES if (name := getattr(options, role)) is not None}
    found = {role: j for role, name in wanted.items() if (j := find(name, names)) is not None}
    id_at = find(options.id, names) if options.id is not None else None
    if len(names) == 1:
        cells = table.text(0)
        headings = {loose_name(options.label or DEFAULT_LABEL), *_LABEL_HEADINGS}
        is_headed = not table.has_names and loose_name(cells[0]) in headings - set(cells[1:])
        return LabelFile("", ["label"], {}, notes, [[cell] for cell in cells[is_headed:]])
    if id_at is None:
        free = [j for j in range(len(names)) if j not in found.values()]
        if not free:
            in_order = [list(row) for row in zip(*map(table.text, found.values()), strict=True)]
            return LabelFile("", list(found), {}, notes, in_order)
        is_index = not names[free[0]] and all(map(str.isdecimal, table.text(free[0])))
        named = [j for j in free if is_id_name(names[j])]
        id_at = named[0] if named and (names[free[0]] or is_index) else free[0]
        if len(set(table.text(id_at))) < len(set(table.text(free[0]))):
            id_at = free[0]  # such as a subject's id, beside the samples' names
    if options.label is not None and "label" not in found:
        if options.label == DEFAULT_LABEL and len(names) == 2:
            found["label"] = 1 - id_at
            notes.append(Note(f"The labels are in the column {names[1 - id_at]!r} of {path.name}."))
        else:
            require(options.label, names, spell("label"))
    rows: dict[str, list[str]] = {}
    for id, *cells in zip(*map(table.text, (id_at, *found.values())), strict=True):
        if rows.setdefault(id, cells) != cells:
            raise InputError(f"The id {id!r} has two rows, which disagree. Remove one.")
    if not rows:
        raise InputError("It has a header but no rows.")
    return LabelFile(names[id_at] if table.has_names else "", list(found), rows, notes)


def matching_id_name(table: Table, labels: LabelFile, options: ReadOptions) -> str | None:
    """Return the name of the data's column of ids, if the user or the label file tells it."""
    for name in (options.id, labels.id_name):
        if name and find(name, table.all_names) is not None:
            return name
    first = table.names[0] if table.kind == "table" and table.ids is None else ""
    if first and id_column(table, None) is None and set(table.text(0)) <= set(labels.rows):
        return first if len(set(table.text(0))) == table.values.shape[0] else None
    return None


def side_with_labels(table: Table, labels: LabelFile, options: ReadOptions) -> str:
    """Return "rows" or "columns", whichever has the label file's ids."""
    if not table.has_names or labels.in_order is not None:
        return "rows"
    id_at = id_column(table, matching_id_name(table, labels, options))
    row_ids = table.text(id_at) if id_at is not None else table.ids or []
    header = table.names
    in_rows, in_columns = (sum(id in labels.rows for id in ids) for ids in (row_ids, header))
    if in_rows and in_columns:
        raise InputError(
            f"The label file's ids match {in_rows} rows and {in_columns} columns. "
            f"Say which are the samples with {spell('samples_in')}."
        )
    if not in_rows and not in_columns and (row_ids or table.kind == "table"):
        rows = quote_some(row_ids) or "unnamed"
        sides = f"The rows are {rows}; the columns are {quote_some(header)}."
        raise _no_match(sides, [*row_ids, *header], labels)
    return "columns" if in_columns else "rows"


def join_labels(samples: Samples, labels: LabelFile) -> Samples:
    if labels.in_order is not None:
        labels = _by_position(samples, labels, labels.in_order)
    elif samples.has_file_in_ids:
        labels = _by_file_and_id(samples, labels)
    known = set(samples.ids)
    unused = [id for id in labels.rows if id not in known]
    if not samples.has_ids and unused:
        raise InputError(
            f"The samples have no ids, so a label file must use their numbers from 1, but it has "
            f"{quote_some(unused)}. Labels with ids are never matched by position: set "
            f"{spell('id')}, or save the labels alone, one a line in the samples' order."
        )
    if len(unused) == len(labels.rows):
        raise _no_match(f"The samples are {quote_some(samples.ids)}.", samples.ids, labels)
    has_label = {id for id, cells in labels.rows.items() if "label" not in labels.roles or cells[0]}
    kept = [i for i, id in enumerate(samples.ids) if id in has_label]
    notes = list(labels.notes)
    if bare := [id for id in samples.ids if id not in has_label]:
        notes.append(list_note("Left out", bare, "sample", "without a label"))
    if unused:
        cause = _why_ids_differ(bare, unused)
        notes.append(list_note("Left out", unused, "label", "without a sample", cause))
    if not kept:
        raise InputError("The label of every sample is empty in the label file.")
    samples = samples.take(kept).noting(*notes)
    for k, role in enumerate(labels.roles):
        samples.roles[role] = [labels.rows[id][k] for id in samples.ids]
    return samples


def _by_position(samples: Samples, labels: LabelFile, rows: list[list[str]]) -> LabelFile:
    if samples.has_ids:
        raise InputError(
            f"The samples have ids ({quote_some(samples.ids[:2])}), so they are never matched by "
            "position. Give the label file a column of these ids."
        )
    if len(rows) != len(samples.ids):
        raise InputError(
            f"It has {len(samples.ids):,} samples, but the label file has {len(rows):,} labels, "
            f"from {rows[0][0] if rows else ''!r} on. Without ids, each sample needs one line. "
            f"If the first is a header, name it with {spell('label')}."
        )
    note = Note("Neither side has ids, so the labels were matched to the samples by position.")
    by_id = dict(zip(samples.ids, rows, strict=True))
    return replace(labels, rows=by_id, notes=[*labels.notes, note])


def _by_file_and_id(samples: Samples, labels: LabelFile) -> LabelFile:
    """Give our spelling to label ids that name both the file and the id in it."""
    ours: dict[str, str] = {}
    for whole in samples.ids:
        file, _, id = whole.partition(":")
        run = re.sub(r"[-_.]?((filtered|raw)_\w+_bc_)?(matrix)?\.\w+(\.gz)?$", "", file)
        ours |= {
            form.format(run=name, id=id): whole for form in _RUN_AND_ID for name in (run, file)
        }
    if not any(id in ours for id in labels.rows):
        raise InputError(
            f"The files share ids, so the label file must tell them apart, as in "
            f"{samples.ids[0]!r} and {samples.ids[-1]!r}. It has {quote_some(labels.rows)}."
        )
    return replace(labels, rows={ours.get(id, id): cells for id, cells in labels.rows.items()})


def _no_match(sides: str, ids: Sequence[str], labels: LabelFile) -> InputError:
    cure = _why_ids_differ(ids, list(labels.rows)) or f"Name the column of ids with {spell('id')}."
    return InputError(
        f"No id matches the label file, which has {quote_some(labels.rows)}. {sides} {cure}"
    )


def _why_ids_differ(ours: Sequence[str], theirs: Sequence[str]) -> str:
    causes = {
        "R has renamed ids on one side (1-a becomes X1.a): use check.names = FALSE.": _as_r_name,
        "Some ids differ only in letter case: make them equal.": str.casefold,
        "Some ids differ only in leading zeros: save both as text.": lambda id: id.lstrip("0"),
    }
    for cause, blur in causes.items():
        if set(map(blur, ours)) & set(map(blur, theirs)):
            return cause
    return ""


def _as_r_name(id: str) -> str:
    return re.sub(r"[^\w.]", ".", id if re.match(r"[^\W\d_]|\.(?!\d)", id) else "X" + id)
