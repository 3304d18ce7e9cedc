"""Samples in rows: choosing a table's ids, annotations and features, and stacking several files."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from spherekernels.base.arrays import Matrix
from spherekernels.base.errors import InputError
from spherekernels.base.limits import check_shape
from spherekernels.read.notes import about, count_and_quote, list_notes, quote_some
from spherekernels.read.options import KEEP_CURE, ReadOptions, spell
from spherekernels.read.tables.features import unwanted_features
from spherekernels.read.tables.names import find, make_unique, repeated, require
from spherekernels.read.tables.table import Table

_SPARSE_BELOW = 1 / 3  # share of non-zero cells
_RISES_FROM = 10  # rows; fewer may rise by chance


@dataclass
class Samples:
    X: Matrix  # NaN where a cell is missing
    ids: list[str]
    columns: list[str]
    facts: dict[str, list[str]] = field(default_factory=dict)  # by the user's name for the column
    roles: dict[str, str] = field(default_factory=dict)  # which fact is the label, the group, …
    has_ids: bool = True  # else the ids only count rows
    has_file_in_ids: bool = False  # as in run1:AAAC-1, since files share ids
    id_name: str | None = None
    absent_is_zero: bool = False
    level: str | None = None  # the rank that the file states, or that the reader chose for it
    notes: list[str] = field(default_factory=list)
    texts: list[str] | None = None  # each document

    @property
    def labels(self) -> list[str] | None:
        return self.facts[self.roles["label"]] if "label" in self.roles else None

    def take(self, rows: list[int]) -> Self:
        facts = {name: [cells[i] for i in rows] for name, cells in self.facts.items()}
        ids, texts = [self.ids[i] for i in rows], self.texts and [self.texts[i] for i in rows]
        return replace(self, X=self.X[rows], ids=ids, facts=facts, texts=texts)

    def with_columns(self, columns: list[str]) -> Self:
        """Return the samples in these columns, with zeros in those that they lack."""
        if columns == self.columns:
            return self
        X, width = self.X, len(self.columns)
        if sparse.issparse(X):
            X = sparse.csr_array((X.data, X.indices, X.indptr), shape=(X.shape[0], width + 1))
        else:
            X = np.hstack([X, np.zeros((len(X), 1))])
        position = {name: j for j, name in enumerate(self.columns)}
        return replace(self, X=X[:, [position.get(n, width) for n in columns]], columns=columns)

    def without(self, rows: Iterable[int], why: str) -> Self:
        """Return the other samples, with a note that names those that were dropped."""
        if not (gone := set(rows)):
            return self
        (note,) = list_notes("Dropped", (self.ids[i] for i in sorted(gone)), "sample", why)
        if not (kept := [i for i in range(len(self.ids)) if i not in gone]):
            raise InputError(f"No sample is left. {note}")
        return self.take(kept).noting(note)

    def noting(self, *notes: str) -> Self:
        return replace(self, notes=[*self.notes, *notes])


def to_samples(
    table: Table,
    options: ReadOptions,
    roles: dict[str, str],
    id_name: str | None,
    features: Collection[str] | None = None,
) -> Samples:
    """Split a table into features, ids and facts. `roles` has the names that the options give.

    `features` are a fitted model's columns. With them, ids may repeat and words count as gaps.
    """
    names, notes = table.all_names, table.notes
    found = {role: require(name, names, spell(role)) for role, name in roles.items()}
    taken = set(found.values())
    table.keep = table.positions(options.keep)
    for name in options.keep if not table.absent_is_zero else ():
        require(name, [*table.names, *(table.ids or ())], spell("keep"))
    unwanted, rank = unwanted_features(table, options, features)
    no_facts = unwanted | table.left_out if table.tool else unwanted
    unwanted = unwanted | table.left_out
    wanted = {j for j, name in enumerate(names) if features and name in features}
    id_at = table.id_column(id_name, taken | wanted, may_repeat=features is not None)
    ids = table.ids_in(id_at)
    if id_at is not None:
        taken.add(id_at)
        is_guess = id_name is None and features is None and id_at not in table.words
        cure = f" If it is a feature, set {spell('keep')}." if is_guess and names[id_at] else ""
        notes.append(f"The ids are in the column {names[id_at] or '(unnamed)'!r}.{cure}")
    if ids is not None and features is None:
        _check_ids(ids)
    if table.kind == "table" and features is None:
        kept = _feature_columns(table, options, taken | unwanted)
    else:
        is_strict = features is None and table.kind != "documents"  # a stop word may be absent
        for name in options.ignore if is_strict else ():
            if find(name, list(table.annotations)) is None:
                require(name, table.names, spell("ignore"))
        ignored = sorted(table.positions(options.ignore))
        table.note("Left out", ignored, "on request")
        gone = {*(taken if table.kind == "table" else ()), *ignored, *unwanted}
        kept = [j for j in range(len(table.names)) if j not in gone]
    columns = [table.names[j] for j in kept]
    twice = filter(None, repeated(columns))
    notes += list_notes("Numbered the repeats of", twice, "name", "of columns")
    facts = {names[j]: table.text(j) for j in found.values()}
    if features is None:  # degrees stay facts, beside the points that they become
        used = {*no_facts, *(() if options.latitude else kept)}
        facts = _facts(table, used, ids, facts) | facts
    own = table.lines if table.kind == "documents" else None
    return Samples(
        X=table.values if len(kept) == len(table.names) else table.values[:, kept],
        ids=ids or [*map(str, own or range(1, table.values.shape[0] + 1))],
        columns=make_unique(columns),
        facts=facts,
        roles={role: names[j] for role, j in found.items()},
        has_ids=ids is not None,
        id_name=names[id_at] or None if id_at is not None and table.has_names else None,
        absent_is_zero=table.absent_is_zero,
        level=table.level or rank,
        notes=notes,
        texts=table.texts,
    )


def _facts(
    table: Table, used: set[int], ids: list[str] | None, with_roles: dict[str, list[str]]
) -> dict[str, list[str]]:
    """Return the annotations and the named columns that are not `used`, but no copy of the ids."""
    named = () if table.kind == "documents" else enumerate(table.names)
    spare = [j for j, name in named if name and j not in used]
    names = make_unique([*table.annotations, *(table.names[j] for j in spare)])
    columns = zip(names, [*table.annotations.values(), *table.cells(spare)], strict=True)
    # An npz offers its array y under two names.
    twins = set(map(id, with_roles.values()))
    return {n: c for n, c in columns if n in with_roles or (c != ids and id(c) not in twins)}


def _feature_columns(table: Table, options: ReadOptions, taken: set[int]) -> list[int]:
    """Return the columns of a table that are features, and note why the others are none."""
    names, every = table.names, range(len(table.names))
    places = [name for name in (options.latitude, options.longitude) if name is not None]
    wanted = {require(name, names, spell("latitude")) for name in places}

    def leave_out(columns: Iterable[int], why: str, cure: str = "") -> list[int]:
        new = [j for j in columns if j not in taken and j not in wanted]
        taken.update(new)
        table.note("Left out", new, why, cure)
        return new

    ignore = [name for name in options.ignore if not table.is_turned or table.has(name)]
    leave_out((require(name, names, spell("ignore")) for name in ignore), "on request")
    leave_out(every if wanted else (), "beside latitude and longitude")
    text = leave_out(table.text_columns(), "of text")
    table.require_numbers(j for j in text if table.has_units(j) or j in table.keep)
    if prose := [names[j] for j in text if table.is_prose(j)]:
        table.notes.append(
            f"The column {prose[0]!r} holds sentences. To count their words in place of "
            f"the numbers, name it with {spell('keep')}."
        )
    leave_out(() if table.is_turned else filter(table.is_id_column, every), "of ids", KEEP_CURE)
    numbers = table.number_counts()
    empty = [j for j in every if not numbers[j] and j not in table.words]
    taken.update(j for j in empty if not names[j])  # as a separator at the end of each line gives
    leave_out(empty, "without a number")
    kept = [j for j in every if j not in taken]
    table.require_numbers(kept)
    if not kept and table.tool is None:  # a tool may have found nothing in one sample
        raise InputError(
            f"It has no column of numbers among {quote_some(names)}. For text with the class, a "
            f"tab and a document on each line, set {spell('format')} to documents."
        )
    first = table.whole_numbers(kept[0]) if kept and not (table.is_turned or table.tool) else []
    if len(first) >= _RISES_FROM and first == sorted(set(first)):
        table.notes.append(
            f"The column {names[kept[0]]!r} rises from row to row, but was kept as a feature. "
            f"If it names the samples, set {spell('id')}."
        )
    return kept


def _check_ids(ids: list[str]) -> None:
    if "" in ids:
        raise InputError(f"Sample {ids.index('') + 1} has no id. Give it one.")
    if twice := repeated(ids):
        raise InputError(
            f"Found {count_and_quote(twice, 'id', 'on more than one sample')}. Make "
            f"them unique, or use that column for {spell('group')}."
        )


def best_form(X: Matrix) -> Matrix:
    """Return X as CSR if it is mostly zero, and else dense, whatever the file's format was."""
    filled = X.count_nonzero() if sparse.issparse(X) else np.count_nonzero(X)
    if filled >= _SPARSE_BELOW * X.shape[0] * X.shape[1]:
        return X.toarray() if sparse.issparse(X) else np.ascontiguousarray(X)
    X = sparse.csr_array(X)
    X.sum_duplicates()
    X.eliminate_zeros()
    # scikit-learn takes only 32-bit indices.
    return sparse.csr_array((X.data, X.indices.astype("i4"), X.indptr.astype("i4")), X.shape)


def stack_samples(parts: list[Samples], paths: list[Path]) -> Samples:
    if len(parts) == 1:
        return parts[0]
    files = _distinct_names(paths)
    levels = {part.level: file for file, part in zip(files, parts, strict=True) if part.level}
    if len(levels) > 1:
        (first, here), (second, there) = list(levels.items())[:2]
        raise InputError(
            f"{here} is read at the level {first!r}, but {there} at {second!r}. Use files of one "
            f"level, or choose among several ranks with {spell('feature_type')}."
        )
    columns, fill = parts[0].columns, all(part.absent_is_zero for part in parts)
    for file, part in zip(files, parts, strict=True):
        if set(part.roles) != set(parts[0].roles):
            raise InputError(f"Only one of {files[0]} and {file} has labels.")
        if not fill and (odd := sorted(set(columns) ^ set(part.columns))):
            raise InputError(
                f"Found {count_and_quote(odd, 'column', f'in only one of {files[0]} and {file}')}. "
                "Files to stack need the same columns."
            )
    if fill:
        columns = list({name for part in parts for name in part.columns})
        numeric = all(name.isdecimal() for name in columns)
        columns.sort(key=lambda name: (len(name) if numeric else 0, name))
    ids = [id for part in parts for id in part.ids]
    has_ids, shared = all(part.has_ids for part in parts), repeated(ids)
    if shared or not has_ids:
        ids = [f"{file}:{id}" for file, part in zip(files, parts, strict=True) for id in part.ids]
    blocks = [sparse.csr_array(part.with_columns(columns).X) for part in parts]
    check_shape(len(ids), len(columns), sum(block.nnz for block in blocks))
    notes = [
        note if all(note in other.notes for other in parts) else about(file, note)
        for file, part in zip(files, parts, strict=True)
        for note in part.notes
    ]
    if shared and has_ids:
        cure = f"So each id now starts with the name of its file, as in {ids[0]!r}."
        notes += list_notes("Found", shared, "id", "in more than one file", cure)
    texts = [text for part in parts for text in part.texts or [""] * len(part.ids)]
    sizes = ", ".join(f"{f} ({len(p.ids):,})" for f, p in zip(files, parts, strict=True))
    return Samples(
        X=sparse.vstack(blocks, format="csr"),
        ids=ids,
        columns=columns,
        facts=_stacked_facts(parts),
        roles=parts[0].roles,
        has_ids=has_ids,
        has_file_in_ids=has_ids and bool(shared),
        absent_is_zero=fill,
        notes=[*dict.fromkeys(notes), f"Stacked the samples of {sizes}."],
        texts=texts if any(texts) else None,
    )


def _stacked_facts(parts: list[Samples]) -> dict[str, list[str]]:
    """Return the facts of all files, empty where one lacks them. The first file names the roles."""
    tables = []
    for part in parts:
        spelt = {name: parts[0].roles[role] for role, name in part.roles.items()}
        tables.append(pd.DataFrame(part.facts, part.ids, dtype=object).rename(columns=spelt))
    return pd.concat(tables).fillna("").to_dict("list")


def _distinct_names(paths: list[Path]) -> list[str]:
    """Name each file by itself, or by the nearest folder that tells it from the others."""
    for names in zip(*(reversed(path.absolute().parts) for path in paths), strict=False):
        if not repeated(names):
            return list(names)
    return make_unique([path.name for path in paths])
