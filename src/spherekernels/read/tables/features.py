"""Features that are left out by their kind: bookkeeping, other assays, and other ranks."""

import re
from collections.abc import Collection

import numpy as np
from scipy import sparse

from spherekernels.base.errors import InputError
from spherekernels.read.notes import list_notes, quote_some
from spherekernels.read.options import KEEP_CURE, ReadOptions, spell
from spherekernels.read.tables.layouts import LAYOUTS, layout_of_features
from spherekernels.read.tables.names import TOTALS, find, loose_name
from spherekernels.read.tables.table import Table

GENES = ("Gene Expression", "GEX")
_LEVELS = ("domain", "kingdom", "phylum", "class", "order", "family", "genus", "species")
_RANKS = {rank[0]: rank for rank in _LEVELS} | {"t": "strain"}  # by their prefix, as in g__
_STEP = re.compile(r" *[|;] *|\.(?=[a-z]__)")  # R turns the bar into a point
_STRATUM = re.compile(r"(?![a-z]__)[^|]+\|(unclassified|[gs]__[^|]*)")
# What HUMAnN adds to a total's name, with the point that R makes of the bar.
_SHARE = re.compile(r"[|.](unclassified$|[gs]__)")
_CLADE = re.compile(r"[a-z]__[^;]*\|[a-z]__")
_ROUNDING = 1e-3


def unwanted_features(
    table: Table, options: ReadOptions, wanted: Collection[str] | None
) -> tuple[set[int], str | None]:
    """Return the columns that are no data, and the rank if the reader chose one, and note them.

    `wanted` are a fitted model's columns.
    """
    if table.kind == "documents" or not table.has_names:
        return set(), None
    names, notes = table.names, table.notes
    safe = table.keep | {j for j, name in enumerate(names) if wanted and name in wanted}
    gone: set[int] = set()
    tool = table.tool or getattr(layout_of_features(names), "tool", None)
    if tool:
        pattern = re.compile("|".join(x.features for x in LAYOUTS if x.tool == tool))
        gone = {j for j, name in enumerate(names) if pattern.fullmatch(name)}
        gone |= {len(names) - 1} if loose_name(names[-1]) in TOTALS else set()
        shown = (names[j] for j in sorted(gone - safe))
        notes += list_notes("Left out", shown, "feature", f"of {tool}'s bookkeeping", KEEP_CURE)
    types, usual = _types(table, tool)
    types = {j: kind for j, kind in types.items() if j not in gone}
    present = list(dict.fromkeys(types.values()))
    is_asked = wanted is None and bool(options.feature_type)
    if is_asked:
        chosen = _asked(options.feature_type, present, may_lack=table.absent_is_zero)
    else:
        chosen = {types[j] for j in safe if j in types and wanted is not None} or {usual}
    other = {j for j, kind in types.items() if kind not in chosen} - safe
    other -= _ends_above(names, types, chosen) if usual not in ("", "community", *GENES) else set()
    cure = f"With {spell('feature_type')}, choose from {quote_some(present)}, or 'all'."
    if other and (is_asked or chosen & set(present)):
        why = f"of a type other than {quote_some(sorted(chosen))}"
        notes += list_notes("Left out", (names[j] for j in sorted(other)), "feature", why, cure)
        gone |= other
    elif other and table.feature_types is not None and len(present) > 1:
        notes.append(f"Features of {len(present):,} types are read together. {cure}")
    is_chosen_rank = wanted is None and not is_asked and usual in set(_RANKS.values()) & {*present}
    return gone - safe, usual if is_chosen_rank else None


def _ends_above(names: list[str], ranks: dict[int, str], chosen: set[str]) -> set[int]:
    """Return the taxa that end above the chosen rank, whose reads no taxon of that rank holds."""
    paths = {j: tuple(filter(None, _STEP.split(names[j]))) for j in ranks}
    lowest = max((len(path) for j, path in paths.items() if ranks[j] in chosen), default=0)
    inner = {path[:depth] for path in paths.values() for depth in range(len(path))}
    return {j for j, path in paths.items() if len(path) < lowest and path not in inner}


def _asked(asked: list[str], present: list[str], may_lack: bool) -> set[str]:
    """Return the types that the user means. A profile `may_lack` a rank at which it has no read."""
    if "all" in map(loose_name, asked):
        return set(present)
    if may_lack and set(map(loose_name, asked)) <= set(_RANKS.values()):
        present = list(dict.fromkeys([*present, *_RANKS.values()]))
    for name in asked:
        if find(name, present) is None:
            raise InputError(
                f"It has no features of the type {name!r} for {spell('feature_type')}. "
                f"It has {quote_some(present) or 'no types or ranks'}."
            )
    return {kind for kind in present if loose_name(kind) in map(loose_name, asked)}


def _types(table: Table, tool: str | None) -> tuple[dict[int, str], str]:
    """Return the type of each feature that has one, and the type to read unless asked."""
    if table.feature_types is not None:
        genes = next((name for name in GENES if name in table.feature_types), GENES[0])
        return dict(enumerate(table.feature_types)), genes
    names, present = table.names, set(table.names)
    shares = {name for name in names if "|" in name}  # of each species, below the total
    if tool == "HUMAnN":
        shares = {name for name in shares if name.rpartition("|")[0] in present}
        shares.update(filter(_SHARE.search, names))
    elif not re.search(r"[|;]|\.[a-z]__", "".join(names)):
        return {}, ""
    else:
        totals = {name.partition("|")[0] for name in filter(_STRATUM.fullmatch, shares)}
        if not totals & present or any(name.count("|") > 1 for name in shares):
            return _ranks(table)
    kinds = ("stratified" if name in shares else "community" for name in names)
    skipped = set(table.text_columns())
    return {j: kind for j, kind in enumerate(kinds) if j not in skipped}, "community"


def _ranks(table: Table) -> tuple[dict[int, str], str]:
    """Return the rank of each taxon, if the counts of taxa are in those of their parents too."""
    paths = [tuple(filter(None, _STEP.split(name))) for name in table.names]
    position = {path: j for j, path in enumerate(paths)}
    parents = {}
    for j, path in enumerate(paths):
        above = (position.get(path[:depth]) for depth in range(len(path) - 1, 0, -1))
        if (parent := next((k for k in above if k is not None), None)) is not None:
            parents[j] = parent
    is_named_so = any(map(_CLADE.match, table.names))
    if not is_named_so and not (parents and _parents_are_sums(table, parents)):
        return {}, ""
    inner = set(parents.values())
    ranks = {
        j: _RANKS.get(path[-1][0] if path[-1][1:3] == "__" else "", f"rank {len(path)}")
        for j, path in enumerate(paths)
        if len(path) > 1 or j in inner or (path and path[0][1:3] == "__")
    }
    if not parents:
        return ranks, ""  # nothing is counted twice
    deepest = ranks[max(ranks, key=lambda j: len(paths[j]))]
    return ranks, "species" if "species" in ranks.values() else deepest


def _parents_are_sums(table: Table, parents: dict[int, int]) -> bool:
    """Whether no parent is less than its children's sum in any sample, and most equal it.

    In QIIME's tables a parent holds only the reads that could be placed no lower, and must stay.
    """
    inner, column = np.unique(list(parents.values()), return_inverse=True)
    shape = (len(table.names), len(inner))
    adds = sparse.csr_array((np.ones(len(parents)), (list(parents), column)), shape=shape)
    X = sparse.csr_array(table.values)
    own, sums = X[:, inner], X @ adds
    size = own.sum(axis=0)
    if ((sums - own * (1 + _ROUNDING)) > 0).sum() or not size.any():
        return False
    return bool(np.mean(abs(own - sums).sum(axis=0) <= _ROUNDING * size) >= 0.5)
