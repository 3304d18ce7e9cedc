"""Columns of numbers that describe a sample, such as its age, among counts or shares."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from spherekernels.base.arrays import dense
from spherekernels.maps.odd_columns import is_composition, odd_columns
from spherekernels.read.notes import list_note
from spherekernels.read.options import spell
from spherekernels.read.tables.cells import cell_text
from spherekernels.read.tables.names import loose_name
from spherekernels.read.tables.samples import Samples

_FACT = re.compile(
    r"(?i)((host|patient|subject|total|raw|read|seq|sequencing|n|num|collection)[ _.]?)?"
    r"(age|bmi|year|month|day|week|visit|time[ _.]?point|sex|gender|batch|plate|weight|height"
    r"|depth|reads|(read|total)[ _.]?counts?|lib(rary)?[ _.]?size|(?-i:pH)|latitude|longitude)"
    r"([ _.]+\(?(z|z[ _-]?score|years?|yrs?|months?|days?|kg|cm|m)\)?)?"
)
_TAXON = re.compile(r"(?i).*(;|[a-z]__)|(z?otu|asv|taxon)[ _.]?\d|unassigned$")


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
    samples: Samples,
    odd: Collection[str],
    why: str = "unlike the counts or shares in the rest",
    cure: str = f"{spell('keep')} brings one back.",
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
    note = list_note("Left out", names, "column", why, cure)
    return replace(samples, facts=samples.facts | facts).noting(note)
