"""Labels in a second file, matched by id, or by position where neither side has ids."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from spherekernels.base.errors import InputError
from spherekernels.read.formats.load import load_text_columns
from spherekernels.read.notes import about, list_note, quote_some
from spherekernels.read.options import DEFAULT_LABEL, ReadOptions, spell
from spherekernels.read.tables.names import find, is_id_name, loose_name, make_unique, require
from spherekernels.read.tables.samples import ROLES, Samples
from spherekernels.read.tables.table import Table, id_column

_LABEL_HEADINGS = ("class", "label", "labels", "target", "category")
# How Seurat, scanpy and people tell the barcodes of several runs apart.
_RUN_AND_ID = ("{run}:{id}", "{run}_{id}", "{run}-{id}", "{id}-{run}", "{id}_{run}")


@dataclass(frozen=True)
class LabelFile:
    id_name: str
    rows: dict[str, int] | None  # where each id is among the cells; None if the file has no ids
    facts: dict[str, list[str]]
    roles: dict[str, str]
    notes: list[str]

    @property
    def ids(self) -> Collection[str]:
        return self.rows or ()


def read_label_file(path: Path, options: ReadOptions) -> LabelFile:
    about_the_data = dict.fromkeys(["sheet", "decimal", "header"])
    table = load_text_columns(path, options.model_copy(update=about_the_data))
    names, columns = table.names, table.cells(range(len(table.names)))
    notes = [about(path.name, note) for note in table.notes]
    wanted = {role: name for role in ROLES if (name := getattr(options, role)) is not None}
    found = {role: j for role, name in wanted.items() if (j := find(name, names)) is not None}
    if len(names) == 1:
        cells, name = columns[0], options.label or DEFAULT_LABEL
        headings = {loose_name(name), *_LABEL_HEADINGS} - set(cells[1:])
        is_headed = not table.has_names and loose_name(cells[0]) in headings
        return LabelFile("", None, {name: cells[is_headed:]}, {"label": name}, notes)
    id_at = _id_column(table, options, found.values())
    if id_at is not None and options.label is not None and "label" not in found:
        if options.label == DEFAULT_LABEL and len(names) == 2:
            found["label"] = 1 - id_at
            notes.append(f"The labels are in the column {names[1 - id_at]!r} of {path.name}.")
        else:
            require(options.label, names, options.label_option)
    names = make_unique(names)
    roles = {role: names[j] for role, j in found.items()}
    facts = {
        name: list(columns[j])
        for j, name in enumerate(names)
        if j in found.values() or (table.names[j] and j != id_at)
    }
    if id_at is None:
        return LabelFile("", None, facts, roles, notes)
    rows: dict[str, int] = {}
    for i, id in enumerate(columns[id_at]):
        first = rows.setdefault(id, i)
        for name in () if first == i else (n for n, c in facts.items() if c[i] != c[first]):
            if name in roles.values():
                raise InputError(
                    f"The id {id!r} has two rows, which disagree. Remove one. If the ids are not "
                    f"in the column {names[id_at]!r}, name theirs with {spell('id')}."
                )
            facts[name][first] = ""
    if not rows:
        raise InputError("It has a header but no rows.")
    return LabelFile(table.names[id_at] if table.has_names else "", rows, facts, roles, notes)


def _id_column(table: Table, options: ReadOptions, taken: Collection[int]) -> int | None:
    """Return where a label file has its ids, or None if every column has another role."""
    names = table.names
    if options.id is not None and (at := find(options.id, names)) is not None:
        return at
    if not (free := [j for j in range(len(names)) if j not in taken]):
        return None
    is_index = not names[free[0]] and all(map(str.isdecimal, table.text(free[0])))
    named = [j for j in free if is_id_name(names[j]) and (names[free[0]] or is_index)]
    # A subject's id, beside the samples' names, has fewer values.
    return max([*named[:1], free[0]], key=lambda j: len(set(table.text(j))))


def matching_id_name(table: Table, labels: LabelFile, options: ReadOptions) -> str | None:
    """Return the name of the data's column of ids, if the user or the label file tells it."""
    for name in (options.id, labels.id_name):
        if name and find(name, table.all_names) is not None:
            return name
    first = table.names[0] if table.kind == "table" and table.ids is None else ""
    if first and id_column(table, None) is None and set(table.text(0)) <= set(labels.ids):
        return first if len(set(table.text(0))) == table.values.shape[0] else None
    return None


def side_with_labels(table: Table, labels: LabelFile, options: ReadOptions) -> str:
    """Return "rows" or "columns", whichever has the label file's ids."""
    if not table.has_names or labels.rows is None:
        return "rows"
    id_at = id_column(table, matching_id_name(table, labels, options))
    row_ids = table.text(id_at) if id_at is not None else table.ids or []
    header = table.names
    in_rows, in_columns = (sum(id in labels.ids for id in ids) for ids in (row_ids, header))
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


def join_labels(samples: Samples, labels: LabelFile, keep_empty: bool = False) -> Samples:
    """Return the samples that have a label, with the file's columns in place of their namesakes."""
    notes, rows = list(labels.notes), labels.rows
    if rows is None:
        rows = _by_position(samples, next(iter(labels.facts.values())))
        notes.append("Neither side has ids, so the labels were matched to the samples by position.")
    elif samples.has_file_in_ids:
        rows = _by_file_and_id(samples, rows)
    known = set(samples.ids)
    # QIIME 2 takes a row that starts with # for a comment.
    rows = {id: i for id, i in rows.items() if id in known or not id.startswith("#")}
    unused = [id for id in rows if id not in known]
    if not samples.has_ids and unused:
        raise InputError(
            f"The samples have no ids, so a label file must use their numbers from 1, but it has "
            f"{quote_some(unused)}. Labels with ids are never matched by position: set "
            f"{spell('id')}, or save the labels alone, one a line in the samples' order."
        )
    if len(unused) == len(rows):
        raise _no_match(f"The samples are {quote_some(samples.ids)}.", samples.ids, labels)
    if "label" in labels.roles and not keep_empty:
        rows = {id: i for id, i in rows.items() if labels.facts[labels.roles["label"]][i]}
    if bare := [id for id in samples.ids if id not in rows]:
        notes.append(list_note("Left out", bare, "sample", "without a label"))
    if unused:
        cause = _why_ids_differ(bare, unused)
        notes.append(list_note("Left out", unused, "label", "without a sample", cause))
    if len(bare) == len(samples.ids):
        raise InputError("The label of every sample is empty in the label file.")
    samples = samples.take([i for i, id in enumerate(samples.ids) if id in rows]).noting(*notes)
    at, theirs = [rows[id] for id in samples.ids], set(map(loose_name, labels.facts))
    facts = {name: [cells[i] for i in at] for name, cells in labels.facts.items()}
    for name, cells in samples.facts.items():
        if loose_name(name) not in theirs or name in samples.roles.values():
            facts[name] = cells
    return replace(samples, facts=facts, roles=samples.roles | labels.roles)


def _by_position(samples: Samples, cells: list[str]) -> dict[str, int]:
    if samples.has_ids:
        raise InputError(
            f"The samples have ids ({quote_some(samples.ids[:2])}), so they are never matched by "
            "position. Give the label file a column of these ids."
        )
    if len(cells) != len(samples.ids):
        raise InputError(
            f"It has {len(samples.ids):,} samples, but the label file has {len(cells):,} labels, "
            f"from {cells[0] if cells else ''!r} on. Without ids, each sample needs one line. "
            f"If the first is a header, name it with {spell('label')}."
        )
    return {id: i for i, id in enumerate(samples.ids)}


def _by_file_and_id(samples: Samples, rows: dict[str, int]) -> dict[str, int]:
    """Give our spelling to label ids that name both the file and the id in it."""
    ours: dict[str, str] = {}
    for whole in samples.ids:
        file, _, id = whole.partition(":")
        run = re.sub(r"[-_.]?((filtered|raw)_\w+_bc_)?(matrix)?\.\w+(\.gz)?$", "", file)
        ours |= {
            form.format(run=name, id=id): whole for form in _RUN_AND_ID for name in (run, file)
        }
    if not any(id in ours for id in rows):
        raise InputError(
            f"The files share ids, so the label file must tell them apart, as in "
            f"{samples.ids[0]!r} and {samples.ids[-1]!r}. It has {quote_some(rows)}."
        )
    return {ours.get(id, id): i for id, i in rows.items()}


def _no_match(sides: str, ids: Sequence[str], labels: LabelFile) -> InputError:
    cure = _why_ids_differ(ids, list(labels.ids)) or f"Name the column of ids with {spell('id')}."
    return InputError(
        f"No id matches the label file, which has {quote_some(labels.ids)}. {sides} {cure}"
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
