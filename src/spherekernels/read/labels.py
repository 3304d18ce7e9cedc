"""Labels in a second file, matched by id, or by position where neither side has ids."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path

from spherekernels.base.errors import InputError
from spherekernels.read.formats.load import load_text_columns
from spherekernels.read.notes import about, list_notes, quote_some
from spherekernels.read.options import DEFAULT_LABEL, ReadOptions, spell
from spherekernels.read.tables import names as naming
from spherekernels.read.tables.names import find, is_id_name, loose_name, make_unique, require
from spherekernels.read.tables.samples import Samples
from spherekernels.read.tables.table import Table

_LABEL_HEADINGS = ("class", "label", "labels", "target", "category")
# How Seurat, scanpy and people tell the barcodes of several runs apart.
_RUN_AND_ID = ("{run}:{id}", "{run}_{id}", "{run}-{id}", "{id}-{run}", "{id}_{run}")


@dataclass
class LabelFile:
    path: Path
    columns: dict[str, list[str]]
    roles: dict[str, str]  # which column is the label, the group, …
    notes: list[str]
    id_column: str | None = None  # None if the file has no ids
    has_names: bool = True
    is_id_stated: bool = False  # by the user, so that no other column is tried

    @property
    def ids(self) -> Collection[str]:
        return () if self.id_column is None else dict.fromkeys(self.columns[self.id_column])

    @property
    def id_name(self) -> str | None:
        return self.id_column if self.has_names else None

    def id_name_in(self, table: Table, options: ReadOptions) -> str | None:
        """Return the name of the data's column of ids, if the user or the label file tells it."""
        if name := next(filter(table.has, (options.id, self.id_name)), None):
            return name
        first = table.names[0] if table.kind == "table" and table.ids is None else ""
        if first and table.id_column(None) is None and set(table.text(0)) <= set(self.ids):
            return first if len(set(table.text(0))) == table.values.shape[0] else None
        return None

    def side_of(self, table: Table, options: ReadOptions) -> str:
        """Return "rows" or "columns", whichever has the label file's ids."""
        if not table.has_names or self.id_column is None:
            return "rows"
        down = table.ids_in(table.id_column(self.id_name_in(table, options))) or []
        header = table.names
        self.find_ids(down, header)
        in_rows, in_columns = (sum(map(self.ids.__contains__, ids)) for ids in (down, header))
        if in_rows and in_columns:
            raise InputError(
                f"The label file's ids match {in_rows} rows and {in_columns} columns. "
                f"Say which are the samples with {spell('samples_in')}."
            )
        if not in_rows and not in_columns and (down or table.kind == "table"):
            rows = quote_some(down) or "unnamed"
            sides = f"The rows are {rows}; the columns are {quote_some(header)}."
            raise _no_match(sides, [*down, *header], self)
        return "columns" if in_columns else "rows"

    def find_ids(self, *sides: Sequence[str]) -> None:
        """If the ids name nothing on these sides of the data, take a column that plainly does.

        Numbers and wells agree by chance, so it needs text, and the only heading such as `sample`.
        """
        apt = [name for name in self.columns if naming.is_sample_noun(name) or is_id_name(name)]
        if self.is_id_stated or len(apt) != 1 or any(map(self.ids.__contains__, chain(*sides))):
            return
        cells = self.columns[name := apt[0]]
        if naming.repeated(cells):
            return
        texts = {cell for cell in cells if not cell.isdigit()}
        for ids in filter(None, sides):
            if 2 * len(texts & {*ids}) >= min(len(cells), len(ids)):
                self.id_column = name
                self.notes.append(f"The ids are in the column {name!r} of {self.path.name}.")
                return

    def rows(self) -> dict[str, int]:
        """Return each id's first row. A fact on which its rows disagree becomes empty there."""
        rows: dict[str, int] = {}
        for i, id in enumerate(self.columns[str(self.id_column)]):
            first = rows.setdefault(id, i)
            for name, cells in self.columns.items() if first != i else ():
                if cells[i] != cells[first] and name in self.roles.values():
                    raise InputError(
                        f"In {self.path}, the id {id!r} has two rows, which disagree. Remove one. "
                        f"If the ids are not in {self.id_column!r}, name theirs with {spell('id')}."
                    )
                cells[first] = cells[first] if cells[i] == cells[first] else ""
        return rows


def read_label_file(path: Path, options: ReadOptions) -> LabelFile:
    about_the_data = dict.fromkeys(["sheet", "decimal", "header"])
    table = load_text_columns(path, options.model_copy(update=about_the_data))
    names, columns = table.names, table.cells(range(len(table.names)))
    notes = [about(path.name, note) for note in table.notes]
    if not columns[0]:
        raise InputError("It has a header but no rows.")
    if len(names) == 1:
        cells, name = columns[0], options.label or DEFAULT_LABEL
        headings = {loose_name(name), *_LABEL_HEADINGS} - set(cells[1:])
        is_headed = not table.has_names and loose_name(cells[0]) in headings
        return LabelFile(path, {name: cells[is_headed:]}, {"label": name}, notes)
    found = {role: j for role, n in options.roles.items() if (j := find(n, names)) is not None}
    stated = None if options.id is None else find(options.id, names)
    id_at = _id_column(table, found.values()) if stated is None else stated
    if id_at is not None and options.label is not None and "label" not in found:
        if options.label != DEFAULT_LABEL or len(names) > 2:
            require(options.label, names, options.label_option)
        found["label"] = 1 - id_at
        notes.append(f"The labels are in the column {names[1 - id_at]!r} of {path.name}.")
    unique = make_unique(names)
    used = [j for j, name in enumerate(names) if name or j in (id_at, *found.values())]
    roles = {role: unique[j] for role, j in found.items()}
    id_column = None if id_at is None else unique[id_at]
    named = {unique[j]: list(columns[j]) for j in used}
    return LabelFile(path, named, roles, notes, id_column, table.has_names, stated is not None)


def _id_column(table: Table, taken: Collection[int]) -> int | None:
    """Return where a label file has its ids, or None if every column has another role."""
    names = table.names
    if not (free := [j for j in range(len(names)) if j not in taken]):
        return None
    is_index = not names[free[0]] and all(map(str.isdecimal, table.text(free[0])))
    named = [j for j in free if is_id_name(names[j]) and (names[free[0]] or is_index)]
    # A subject's id, beside the samples' names, has fewer values.
    return max([*named[:1], free[0]], key=lambda j: len(set(table.text(j))))


def join_labels(samples: Samples, labels: LabelFile, keep_empty: bool = False) -> Samples:
    """Return the samples that have a label, with the file's columns in place of their namesakes."""
    if labels.id_column is None:
        rows = _by_position(samples, next(iter(labels.columns.values())))
        labels.notes.append(
            "Neither side has ids, so the labels were matched to the samples by position."
        )
    elif samples.has_file_in_ids:
        rows = _by_file_and_id(samples, labels.rows())
    else:
        labels.find_ids(samples.ids if samples.has_ids else [])
        rows = labels.rows()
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
        rows = {id: i for id, i in rows.items() if labels.columns[labels.roles["label"]][i]}
    bare = [id for id in samples.ids if id not in rows]
    notes = labels.notes + list_notes("Left out", bare, "sample", "without a label")
    cause = _why_ids_differ(bare, unused)
    notes += list_notes("Left out", unused, "label", "without a sample", cause)
    if len(bare) == len(samples.ids):
        raise InputError("The label of every sample is empty in the label file.")
    samples = samples.take([i for i, id in enumerate(samples.ids) if id in rows]).noting(*notes)
    order = [rows[id] for id in samples.ids]
    facts = {name: [cells[i] for i in order] for name, cells in labels.columns.items()}
    if labels.id_column not in (None, *labels.roles.values()):
        del facts[str(labels.id_column)]
    theirs = set(map(loose_name, facts))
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
        ours |= {form.format(run=r, id=id): whole for form in _RUN_AND_ID for r in (run, file)}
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
