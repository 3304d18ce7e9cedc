"""Dropping samples and columns on request, and stopping at those that cannot stay."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from spherekernels.base.arrays import Array, Matrix, dense
from spherekernels.base.errors import InputError, check_choice
from spherekernels.maps.duplicates import first_copies
from spherekernels.read.missing import gap_note, missing_labels
from spherekernels.read.notes import count_and_quote, list_note, quote_some
from spherekernels.read.options import ReadOptions, spell
from spherekernels.read.recipe import Recipe
from spherekernels.read.tables.names import TOTALS, loose_name
from spherekernels.read.tables.samples import Samples, best_form


def clean(samples: Samples, recipe: Recipe, options: ReadOptions) -> Samples:
    """Apply the recipe, and drop what the options ask to drop.

    Columns go before rows of zeros, because cutting a vocabulary makes more such rows.
    """
    samples = _drop_missing(_of_classes(samples, options.classes), recipe, options)
    X, columns, notes = recipe.apply(samples.X, samples.columns)
    if not columns:
        raise InputError("It has too few columns of numbers, or no words.")
    samples = replace(samples, X=best_form(X), columns=columns).noting(*notes)
    samples = _drop_columns(samples, options)
    if recipe.least_share is not None:
        note = f"Cells under {recipe.least_share:g} of their row's total were set to zero."
        samples = replace(samples, X=recipe.without_traces(samples.X)).noting(note)
    samples = _drop_zero_rows(samples, options)
    if options.drop_duplicates:
        samples = _drop_duplicates(samples)
    if options.min_class_size is not None and samples.labels is not None:
        labels, least = samples.labels, options.min_class_size
        small = {name for name, size in Counter(labels).items() if size < least}
        why = f"in {count_and_quote(sorted(small), 'class', f'of fewer than {least}')}. They are"
        samples = _without(samples, (i for i, name in enumerate(labels) if name in small), why)
    return replace(samples, X=best_form(samples.X))


def _of_classes(samples: Samples, wanted: list[str]) -> Samples:
    if not wanted or (labels := samples.labels) is None:
        return samples
    for name in wanted:
        check_choice("class", name, sorted(set(labels) - {""}))
    others = (i for i, name in enumerate(labels) if name not in wanted)
    # They are named, so that a misspelling of a wanted class shows.
    unwanted = quote_some(sorted(set(labels) - set(wanted)))
    return _without(samples, others, f"of other classes ({unwanted})")


def without_totals(samples: Samples) -> Samples:
    """Drop a last row or column that is named like "Total" and holds the sums of the others."""
    labels = samples.labels or [""]
    if not samples.columns:
        return samples
    if loose_name(samples.columns[-1]) in TOTALS and _last_is_sum(samples.X.T):
        note = f"Left out the column of sums, {samples.columns[-1]!r}."
        samples = samples.with_columns(samples.columns[:-1]).noting(note)
    if {loose_name(samples.ids[-1]), loose_name(labels[-1])} & TOTALS and _last_is_sum(samples.X):
        samples = _without(samples, [len(samples.ids) - 1], "with the sums of the others")
    return samples


def _last_is_sum(X: Matrix) -> bool:
    last = dense(X[-1:]).ravel()
    filled = ~np.isnan(last)
    return bool(filled.any()) and np.allclose(X[:-1].sum(axis=0)[filled], last[filled], rtol=1e-3)


def _drop_missing(samples: Samples, recipe: Recipe, options: ReadOptions) -> Samples:
    labels = samples.labels or []
    if terms := missing_labels(labels, options):
        samples = samples.noting(gap_note(terms))
    # A line of documents that has no label has more likely lost its tab.
    gaps = terms | ({""} if recipe.kind != "documents" or recipe.text_column else set())
    if options.target is None:
        samples = _without(
            samples, (i for i, c in enumerate(labels) if c in gaps), "without a label"
        )
    bad = recipe.problems(samples.X, samples.columns)
    for role, name in samples.roles.items():
        cells, why = samples.facts[name], f"has an empty {role}"
        if role == "label" and options.target is not None:
            why = f"is missing its target {name!r}" + f" in {options.labels}" * bool(options.labels)
            bad |= {i: f"{why}: it is {cell!r}" for i, cell in enumerate(cells) if cell in terms}
        bad |= {i: why for i, cell in enumerate(cells) if not cell}
    if bad and not options.drop_missing:
        first = min(bad)
        raise InputError(
            f"{_place(samples, first)} {bad[first]}. Correct it, or drop such samples "
            f"({len(bad):,} of {len(samples.ids):,}) with {spell('drop_missing')}."
        )
    return _without(samples, bad, "with a missing or unusable cell")


def _drop_columns(samples: Samples, options: ReadOptions) -> Samples:
    X, notes = samples.X, list(samples.notes)
    kept = np.ones(X.shape[1], dtype=bool)

    def drop(mask: Array, why: str) -> None:
        if (gone := np.flatnonzero(mask & kept)).size:
            notes.append(list_note("Dropped", (samples.columns[j] for j in gone), "column", why))
        kept[gone] = False

    if options.min_rows is not None:
        why = f"non-zero in fewer than {options.min_rows} samples"
        drop((X != 0).sum(axis=0) < options.min_rows, why)
    if options.drop_constant:
        drop((dense(X.min(axis=0)) == dense(X.max(axis=0))).ravel(), "with one value throughout")
    if options.max_columns is not None:
        order = np.argsort(np.where(kept, -abs(X).sum(axis=0), np.inf), kind="stable")
        why = f"beyond the {options.max_columns:,} with the largest totals"
        drop(np.argsort(order) >= options.max_columns, why)
    if kept.all():
        return samples
    if not kept.any():
        raise InputError(f"No column is left. {notes[-1]}")
    at = np.flatnonzero(kept)
    return replace(samples, X=X[:, at], columns=[samples.columns[j] for j in at], notes=notes)


def _drop_zero_rows(samples: Samples, options: ReadOptions) -> Samples:
    zero = np.flatnonzero((samples.X != 0).sum(axis=1) == 0)
    if zero.size and not options.drop_zero_rows:
        raise InputError(
            f"{_place(samples, zero[0])} is empty or all zero, so it has no direction. Drop such "
            f"samples ({zero.size:,} of {len(samples.ids):,}) with {spell('drop_zero_rows')}."
        )
    return _without(samples, zero, "with only zeros")


def _drop_duplicates(samples: Samples) -> Samples:
    firsts = first_copies(samples.X, exact=True).tolist()
    copies = [i for i, first in enumerate(firsts) if first != i]
    labels = samples.labels
    clashes = sum(labels[i] != labels[firsts[i]] for i in copies) if labels else 0
    why = "equal to an earlier one" + (f" ({clashes} with another label)" if clashes else "")
    return _without(samples, copies, why)


def _without(samples: Samples, rows: Iterable[int], why: str) -> Samples:
    if not (gone := set(rows)):
        return samples
    note = list_note("Dropped", (samples.ids[i] for i in sorted(gone)), "sample", why)
    if not (kept := [i for i in range(len(samples.ids)) if i not in gone]):
        raise InputError(f"No sample is left. {note}")
    return samples.take(kept).noting(note)


def _place(samples: Samples, row: int) -> str:
    return f"Sample {samples.ids[row]!r}" if samples.has_ids else f"Sample {samples.ids[row]}"
