"""New samples for a fitted model, in exactly the model's columns."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse

from spherekernels.base.arrays import Array, Matrix
from spherekernels.base.errors import InputError, at
from spherekernels.read.cleaning import as_facts, odd_names
from spherekernels.read.formats.load import Paths, Source, as_paths, load_table
from spherekernels.read.formats.source import name_of
from spherekernels.read.labels import join_labels, read_label_file
from spherekernels.read.new_documents import read_new_documents
from spherekernels.read.notes import count_and_quote, list_notes, quote_some
from spherekernels.read.options import ReadOptions, spell
from spherekernels.read.recipe import Recipe
from spherekernels.read.tables.names import loose_name
from spherekernels.read.tables.samples import Samples, best_form, stack_samples, to_samples
from spherekernels.read.tables.table import Table, transposed
from spherekernels.read.values import missing_labels, with_gaps

RETRAIN = (
    "If the names differ only in spelling, make them alike. Otherwise train a model on the shared "
    "features: add --features-of and this file to `spherekernels run`."
)


@dataclass(frozen=True)
class NewRows:
    """`problems[i]` is "" or why row i cannot be used; such a row of X is all zero."""

    X: Matrix
    ids: Array
    problems: Array
    notes: Array
    columns: list[str]
    absent: Array  # for each of the columns, whether the file lacks it
    unused: list[str]  # the file's features that the model lacks, the largest first
    matched: Array  # the share of each row's counts in the columns; NaN where it has no counts
    labels: Array | None = None  # on request, each row's true class, or ""


def read_new_rows(
    path: Paths,
    columns: Sequence[str] | Array,
    recipe: str,
    classes: Collection[str] = (),
    **options: Any,
) -> NewRows:
    """Read files or a DataFrame into a fitted model's `columns`, by the `recipe` of its own data.

    Options that drop or transform have no effect. `classes` tell a document's label from its text.
    The options `label` and `labels` ask for the true classes too.
    """
    steps, sources = Recipe.from_json(recipe), as_paths(path)
    paths = list(map(name_of, sources))
    chosen = ReadOptions.checked(options)
    terms = {"missing": steps.missing, "not_missing": [*steps.not_missing, *classes]}
    chosen = chosen.model_copy(update={"label": chosen.target or chosen.label, **terms})
    asked = chosen if {"label", "labels", "target"} & set(options) else None
    if asked and not asked.labels:
        steps = replace(steps, label=asked.label)
    own = {"label": steps.label, "labels": None, "target": None}
    chosen = chosen.model_copy(update=own | {"layer": chosen.layer or steps.layer})
    columns = [str(name) for name in columns]
    inputs = steps.inputs or columns
    parts = [with_gaps(_read_file(f, inputs, steps, chosen, classes), chosen) for f in sources]
    if steps.kind != "documents" and steps.transform is None:
        parts = [as_facts(part, {*steps.facts, *odd_names(part)} - {*inputs}) for part in parts]
    if steps.encoder is not None:
        from spherekernels.read.encoder import encoded  # slow to import

        how = chosen.encoder or steps.encoder, steps.encoder_checksum
        parts = [encoded(part, *how)[0] for part in parts]
    elif chosen.encoder is not None:
        raise InputError("The model was trained without an encoder. Leave out --encoder.")
    for file, part in zip(paths, parts, strict=True):
        with at(file):
            part.notes += _notes_on_columns(part, inputs, steps)
    parts = [replace(p, absent_is_zero=True, roles=p.roles if asked else {}) for p in parts]
    whole = stack_samples(parts, paths)
    with at(", ".join(map(str, paths))):
        labels = None if asked is None else _true_classes(whole, asked)
    samples = whole.with_columns(inputs)
    X, names, notes = steps.apply(samples.X, inputs)
    if not set(columns) <= set(names):
        raise InputError("The model is damaged: its recipe does not give its columns.")
    X = sparse.csr_array(steps.without_traces(Samples(X, [], names).with_columns(columns).X))
    empty = "has no known word" if steps.kind == "documents" else "is all zero"
    empty = "has no text" if steps.encoder else empty
    bad = dict.fromkeys(np.flatnonzero((X != 0).sum(axis=1) == 0).tolist(), empty)
    bad |= steps.problems(samples.X, inputs)
    problems = np.array([bad.get(i, "") for i in range(X.shape[0])], dtype=str)
    X.data[np.repeat(problems != "", np.diff(X.indptr))] = 0
    ids, all_notes = np.array(samples.ids, dtype=str), np.array(samples.notes + notes, dtype=str)
    absent = ~np.isin(columns, whole.columns) & (steps.transform is None)
    unused, matched = _unused_counts(whole, inputs)
    if steps.transform or steps.encoder:
        matched[:] = np.nan
    return NewRows(best_form(X), ids, problems, all_notes, columns, absent, unused, matched, labels)


def shared_features(samples: Samples, recipe: Recipe, other: Path) -> Samples:
    """Return the samples in those of their columns that `predict` would find in the other file."""
    options = ReadOptions(label=recipe.label, layer=recipe.layer)
    found = set(_read_file(other, samples.columns, recipe, options, ()).columns)
    if len(shared := [name for name in samples.columns if name in found]) < 2:
        raise InputError(
            f"It shares {len(shared)} of its features with {other}, the file for "
            f"{spell('features_of')}. It has {quote_some(samples.columns)}, and that file has "
            f"{quote_some(sorted(found))}. Spell the names alike."
        )
    if not (gone := [name for name in samples.columns if name not in found]):
        return samples.noting(f"{other.name} has every feature, so none was dropped.")
    notes = list_notes("Dropped", gone, "column", f"that {other.name} lacks")
    return samples.with_columns(shared).noting(*notes)


def _read_file(
    path: Source, inputs: list[str], recipe: Recipe, options: ReadOptions, classes: Collection[str]
) -> Samples:
    with at(name_of(path)):
        if recipe.kind == "documents":
            table = read_new_documents(path, recipe, options, set(inputs), classes)
        else:
            table = load_table(path, options, () if recipe.source_width else inputs)
        if not table.values.shape[0]:
            raise InputError("It has no rows, so there is nothing to classify.")
        features = [*inputs, *recipe.gene_ids.values()]
        if (table.stated_side(options) or _where_samples_are(table, features)) == "columns":
            table = transposed(table, options)
        if not table.has_names and recipe.transform != "sphere":
            width = recipe.source_width or len(inputs)
            if len(table.names) == len(inputs) != width:
                table.names = list(inputs)  # the columns that were dropped are gone already
            elif len(table.names) != width:
                raise InputError(
                    f"It has {len(table.names)} unnamed columns, but the model needs {width}."
                )
        elif table.kind != "documents":
            # A gene's id outlasts its symbol, so it is tried first.
            by_id = {recipe.gene_ids.get(name, name): name for name in inputs}
            names = [by_id.get(table.gene_ids.get(name, name), name) for name in table.names]
            table.names = _in_model_spelling(names, inputs)
        id_name, label = (name if table.has(name) else None for name in (recipe.id, recipe.label))
        is_feature = label in inputs and table.kind != "documents"
        roles = {"label": label} if label and not is_feature else {}
        return to_samples(table, options, roles, options.id or id_name, set(inputs))


def _true_classes(samples: Samples, options: ReadOptions) -> Array:
    """Return each sample's label, from the second file if there is one, or "" where it has none."""
    if options.labels is not None:
        with at(options.labels):
            label_file = read_label_file(Path(options.labels), options)
        known = join_labels(replace(samples, roles={}), label_file)
        by_id = dict(zip(known.ids, known.labels or (), strict=False))
        cells = [by_id.get(id, "") for id in samples.ids]
    elif samples.labels is not None:
        cells = samples.labels
    else:
        raise InputError(
            f"It has no labels named {options.label!r}. Name their column (--label or --target), "
            f"and a second file that holds it with {spell('labels')}."
        )
    gaps = missing_labels(cells, options)
    return np.array(["" if cell in gaps else cell for cell in cells], dtype=str)


def _notes_on_columns(samples: Samples, inputs: list[str], recipe: Recipe) -> list[str]:
    """Say which features only one side has. Stop unless those that the file lacks can be zero."""
    notes, found, wanted = [], set(samples.columns), set(inputs)
    if missing := [name for name in inputs if name not in found]:
        what = count_and_quote(missing, "column", "of the model")
        are_zero = samples.absent_is_zero or (recipe.transform is None and _are_counts(samples.X))
        nothing_fits = len(missing) == len(inputs) and recipe.kind != "documents"
        if nothing_fits or not are_zero:
            why = "" if nothing_fits else "Its values are no counts, so an absent one is not zero. "
            raise InputError(
                f"It lacks {what}. It has {quote_some(samples.columns)}. {why}{RETRAIN}"
            )
        notes.append(f"Counted as zero, for want of a mention, {what}.")
    extra = (name for name in samples.columns if name not in wanted)
    return notes + list_notes("Ignored", extra, "column", "that the model does not use")


def _are_counts(X: Matrix) -> bool:
    """Whether the rows are counts, shares of a whole, or amounts of which many are zero."""
    is_text = np.asarray((X != X).sum(axis=0)).ravel() == X.shape[0]
    X = _without_gaps(X)[:, ~is_text]
    if X.data.min(initial=0) < 0:
        return False
    totals = X.sum(axis=1)
    totals = totals[totals > 0]
    return bool(
        (X.data % 1 == 0).all()
        or X.count_nonzero() <= 0.9 * X.shape[0] * X.shape[1]
        or totals.max() <= 1.01
        or any(((totals > 0.7 * whole) & (totals < 1.01 * whole)).all() for whole in (100, 1e6))
    )


def _unused_counts(samples: Samples, inputs: list[str]) -> tuple[list[str], Array]:
    """Return the other columns than `inputs`, largest first, and each row's share in `inputs`."""
    X, is_used = _without_gaps(samples.X), np.isin(samples.columns, inputs)
    order = np.argsort(-abs(X).sum(axis=0), kind="stable")
    unused = [samples.columns[j] for j in order if not is_used[j]]
    if X.data.min(initial=0) < 0:
        return unused, np.full(X.shape[0], np.nan)
    with np.errstate(invalid="ignore"):
        return unused, (X @ is_used.astype(float)) / (X @ np.ones(X.shape[1]))


def _without_gaps(X: Matrix) -> sparse.csr_array:
    """Return a sparse copy with zeros for the missing cells and the text."""
    X = sparse.csr_array(X, copy=True)
    X.data[np.isnan(X.data)] = 0
    return X


def _where_samples_are(table: Table, inputs: list[str]) -> str:
    """Return "columns" if the model's features name the rows, and else "rows"."""
    wanted = set(map(loose_name, inputs))
    rows = table.text(0) if table.kind == "table" else table.ids or []
    across, down = (len(wanted & set(map(loose_name, names))) for names in (table.names, rows))
    return "columns" if table.has_names and down > across else "rows"


def _in_model_spelling(names: list[str], inputs: list[str]) -> list[str]:
    """Give the model's spelling to names that differ from it only in case or spacing."""
    present, wanted = set(names), set(inputs)
    lacking = {loose_name(name): name for name in inputs if name not in present}
    spare = Counter(loose_name(name) for name in names if name not in wanted)
    spelt = {name: lacking.get(loose_name(name), name) for name in present - wanted}
    return [spelt.get(name, name) if spare[loose_name(name)] == 1 else name for name in names]
