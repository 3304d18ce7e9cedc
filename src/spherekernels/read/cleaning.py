"""Leaving out samples and columns: sums, odd columns such as an age, and what the options drop."""

import re
from collections import Counter
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from spherekernels.base.arrays import Array, Matrix, dense
from spherekernels.base.errors import InputError, check_choice
from spherekernels.maps.duplicates import first_copies
from spherekernels.maps.odd_columns import is_composition, odd_columns
from spherekernels.read.notes import count_and_quote, list_notes, quote_some
from spherekernels.read.options import KEEP_CURE, ReadOptions, spell
from spherekernels.read.recipe import Recipe
from spherekernels.read.tables.cells import cell_text
from spherekernels.read.tables.names import TOTALS, loose_name
from spherekernels.read.tables.samples import Samples, best_form
from spherekernels.read.values import gap_note, missing_labels

_FACT = re.compile(
    r"(?i)((host|patient|subject|total|raw|read|seq|sequencing|n|num|collection)[ _.]?)?"
    r"(age|bmi|year|month|day|week|visit|time[ _.]?point|sex|gender|batch|plate|weight|height"
    r"|depth|reads|(read|total)[ _.]?counts?|lib(rary)?[ _.]?size|(?-i:pH)|latitude|longitude)"
    r"([ _.]+\(?(z|z[ _-]?score|years?|yrs?|months?|days?|kg|cm|m)\)?)?"
)
_UNLIKE = "unlike the counts or shares in the rest"
_TAXON = re.compile(r"(?i).*(;|[a-z]__)|(z?otu|asv|taxon)[ _.]?\d|unassigned$")


def clean(samples: Samples, recipe: Recipe, options: ReadOptions) -> Samples:
    """Apply the recipe, and drop what the options ask to drop.

    Columns go before rows of zeros, because cutting a vocabulary makes more such rows.
    """
    if (wanted := options.classes) and (labels := samples.labels):
        for name in wanted:
            check_choice("class", name, sorted(set(labels) - {""}))
        others = set(labels) - set(wanted)  # they are named, so that a misspelling shows
        why = f"of other classes ({quote_some(sorted(others))})"
        samples = _without_classes(samples, others, why)
    samples = _drop_missing(samples, recipe, options)
    X, columns, notes = recipe.apply(samples.X, samples.columns)
    if not columns:
        raise InputError("It has too few columns of numbers, or no words.")
    samples = replace(samples, X=best_form(X), columns=columns).noting(*notes)
    samples = _drop_columns(samples, options)
    if recipe.least_share is not None:
        note = f"Cells under {recipe.least_share:g} of their row's total were set to zero."
        samples = replace(samples, X=recipe.without_traces(samples.X)).noting(note)
    zero = np.flatnonzero((samples.X != 0).sum(axis=1) == 0).tolist()
    faults = dict.fromkeys(zero, "is empty or all zero, so it has no direction")
    samples = _drop_or_stop(samples, faults, "with only zeros", options, "drop_zero_rows")
    if options.drop_duplicates:
        samples = _drop_duplicates(samples)
    if least := options.min_class_size:
        small = {name for name, size in Counter(samples.labels).items() if size < least}
        why = f"in {count_and_quote(sorted(small), 'class', f'of fewer than {least}')}. They are"
        samples = _without_classes(samples, small, why)
    return replace(samples, X=best_form(samples.X))


def odd_names(samples: Samples) -> list[str]:
    """Return the columns that their numbers or their names set apart from a composition."""
    names, X = samples.columns, samples.X
    odd = set(odd_columns(X).tolist())
    named = {j for j, name in enumerate(names) if _FACT.fullmatch(name)}
    taxa = [j for j, name in enumerate(names) if _TAXON.match(name)]
    if taxa and samples.id_name == "index" and taxa[-1] == len(taxa) - 1 and "__" in names[0]:
        odd |= set(range(len(taxa), len(names)))  # QIIME 2's bar plot: the taxa, then metadata
    elif len(taxa) > len(names) / 2:
        odd |= named
    elif named and is_composition(X[:, np.setdiff1d(range(len(names)), [*odd, *named])]):
        # Counts of the word "year" are mostly zero.
        odd |= {j for j in named if (X[:, [j]] != 0).sum() > 0.8 * X.shape[0]}
    return [names[j] for j in sorted(odd)]


def as_facts(
    samples: Samples, odd: Collection[str], why: str = _UNLIKE, cure: str = KEEP_CURE
) -> Samples:
    """Return the samples with these columns among the facts, and no longer among the features."""
    if not (at := [j for j, name in enumerate(samples.columns) if name in odd]):
        return samples
    names, known = [samples.columns[j] for j in at], set(map(loose_name, samples.facts))
    facts = {
        name: list(map(cell_text, cells))
        for name, cells in zip(names, dense(samples.X[:, at]).T.tolist(), strict=True)
        if loose_name(name) not in known
    }
    samples = samples.with_columns([name for name in samples.columns if name not in odd])
    notes = list_notes("Left out", names, "column", why, cure)
    return replace(samples, facts=samples.facts | facts).noting(*notes)


def without_totals(samples: Samples) -> Samples:
    """Drop a last row or column that is named like "Total" and holds the sums of the others."""
    labels = samples.labels or [""]
    if not samples.columns:
        return samples
    if loose_name(samples.columns[-1]) in TOTALS and _last_is_sum(samples.X.T):
        note = f"Left out the column of sums, {samples.columns[-1]!r}."
        samples = samples.with_columns(samples.columns[:-1]).noting(note)
    if {loose_name(samples.ids[-1]), loose_name(labels[-1])} & TOTALS and _last_is_sum(samples.X):
        samples = samples.without([len(samples.ids) - 1], "with the sums of the others")
    return samples


def _last_is_sum(X: Matrix) -> bool:
    last = dense(X[-1:]).ravel()
    filled = ~np.isnan(last)
    return bool(filled.any()) and np.allclose(X[:-1].sum(axis=0)[filled], last[filled], rtol=1e-3)


def _drop_missing(samples: Samples, recipe: Recipe, options: ReadOptions) -> Samples:
    if terms := missing_labels(samples.labels or [], options):
        samples = samples.noting(gap_note(terms))
    # A line of documents that has no label has more likely lost its tab.
    gaps = terms | ({""} if recipe.kind != "documents" or recipe.text_column else set())
    if options.target is None:
        samples = _without_classes(samples, gaps, "without a label")
    bad = recipe.problems(samples.X, samples.columns)
    for role, name in samples.roles.items():
        cells, why = samples.facts[name], f"has an empty {role}"
        if role == "label" and options.target is not None:
            why = f"is missing its target {name!r}" + f" in {options.labels}" * bool(options.labels)
            bad |= {i: f"{why}: it is {cell!r}" for i, cell in enumerate(cells) if cell in terms}
        bad |= {i: why for i, cell in enumerate(cells) if not cell}
    return _drop_or_stop(samples, bad, "with a missing or unusable cell", options, "drop_missing")


def _drop_or_stop(
    samples: Samples, faults: dict[int, str], why: str, options: ReadOptions, option: str
) -> Samples:
    """Drop the rows with faults if the `option` allows it, and else name the first fault."""
    if faults and not getattr(options, option):
        id = samples.ids[first := min(faults)]
        raise InputError(
            f"Sample {repr(id) if samples.has_ids else id} {faults[first]}. Correct it, or drop "
            f"such samples ({len(faults):,} of {len(samples.ids):,}) with {spell(option)}."
        )
    return samples.without(faults, why)


def _without_classes(samples: Samples, classes: Collection[str], why: str) -> Samples:
    return samples.without((i for i, c in enumerate(samples.labels or ()) if c in classes), why)


def _drop_duplicates(samples: Samples) -> Samples:
    firsts, labels = first_copies(samples.X, exact=True).tolist(), samples.labels
    copies = [i for i, first in enumerate(firsts) if first != i]
    clashes = sum(labels[i] != labels[firsts[i]] for i in copies) if labels else 0
    why = "equal to an earlier one" + (f" ({clashes} with another label)" if clashes else "")
    return samples.without(copies, why)


def _drop_columns(samples: Samples, options: ReadOptions) -> Samples:
    X, notes = samples.X, list(samples.notes)
    kept = np.ones(X.shape[1], dtype=bool)

    def drop(mask: Array, why: str) -> None:
        gone = np.flatnonzero(mask & kept)
        notes.extend(list_notes("Dropped", (samples.columns[j] for j in gone), "column", why))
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
