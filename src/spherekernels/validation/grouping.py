"""Which rows belong together, and so share a fold: copies, and the rows of one subject.

A model that has seen one of a person's visits knows the others, whatever their labels mean. So a
study looks among its facts for a column of repeated subjects, unless the user has named one.
"""

import re

import numpy as np
import pandas as pd
from scipy import sparse, stats
from scipy.sparse.csgraph import connected_components

from spherekernels.base.arrays import Array, Matrix, dense
from spherekernels.base.errors import InputError
from spherekernels.kernels.pairwise import pairwise
from spherekernels.maps.duplicates import proportional_copies
from spherekernels.maps.kinds import candidate_maps
from spherekernels.validation.facts import GROUP, UNIT, Facts
from spherekernels.validation.targets import Target

_SUBJECT = re.compile(
    r"(host |study |anonymi[sz]ed )?(u?subj(ect)?|pat(ient)?|pt|participant|person|individual|donor"
    r"|volunteer|child|infant|animal|mouse|rat|family|household|twin|litter|cage|sample|specimen"
    r"|user|customer|author|speaker|orig ident)( ?(id|no|nr|num|number|name|code))?|[ps]id"
)
# With a few words as its values, as stool and saliva, such a column holds kinds and no subjects.
_ALSO_KINDS = ("sample", "specimen", "animal", "family", "twin", "litter", "patient", "infant")
# A column under such a name says what kind a row is, or where and when it was measured.
_KIND = re.compile(
    r"(type|class|kind|category|cluster|louvain|leiden|label|species|genus|industry|topic|intent"
    r"|stage|grade|score|status|sex|gender|site|country|region|age|year|month|week|day|date|time"
    r"|visit|dose|\bres)s?\b"
)
_MANY, _SMALL = 10, 12  # levels, and rows in the typical one
_LEAST_GAP, _BY_LUCK = 0.1, 1e-3
_PURE = 0.9  # of the target's variation, between the levels
_ROWS_TRIED, _ROWS_A_LEVEL = 1500, 6


def joined(*labelings: Array) -> Array:
    """Return for each row the first one to which any chain of equal labels leads."""
    rows = np.arange(len(labelings[0]))
    codes = [pd.factorize(labels)[0] for labels in labelings]
    firsts = np.concatenate([np.unique(own, return_index=True)[1][own] for own in codes])
    links = np.ones(len(firsts)), (np.tile(rows, len(codes)), firsts)
    parts = connected_components(sparse.coo_array(links, (len(rows),) * 2), directed=False)[1]
    return np.unique(parts, return_index=True)[1][parts]


def units_of(X: Matrix, groups: Array | None) -> Array:
    """Return for each row the first one that shares its group, or of which it is a copy."""
    return joined(proportional_copies(X), *([] if groups is None else [np.asarray(groups)]))


def with_copies_joined(X: Matrix, facts: Facts) -> Facts:
    """Return the facts under which copies share a fold. A fixed split is left as it is."""
    groups, copies = facts.in_role(GROUP), proportional_copies(X)
    own = (
        np.char.add("row ", np.arange(1, len(facts) + 1).astype(str)) if groups is None else groups
    )
    units = joined(own, 2 * copies + (0 if facts.is_test is None else facts.is_test))
    return facts if (own[units] == own).all() else facts.with_role(UNIT, own[units])


def with_subjects(X: Matrix, target: Target, facts: Facts) -> tuple[Facts, str]:
    """Return the facts, grouped by the one that plainly marks repeated subjects, and a note on it.

    Raises an `InputError` where that is in doubt.
    """
    columns = [
        _Column(name, cells)
        for name, cells in facts.table.items()
        if name not in facts.roles.values()
    ]
    repeated = [column for column in columns if column.count >= 3 and column.sizes.max() > 1]
    if named := [column for column in repeated if column.is_named_so]:
        # People of one family belong together too, if enough families are left to fold.
        best = min(named, key=lambda column: (column.count < _MANY, column.count))
    else:
        gaps = {column: _likeness(X, target, column) for column in repeated if column.may_be_ids}
        alike = sorted((column for column in gaps if gaps[column]), key=lambda one: -gaps[one])
        plain = [column for column in alike if column.are_codes and column.is_small]
        doubtful = [one for one in alike if (one.are_codes or one.is_small) and one.holds(target)]
        if not plain and not doubtful:
            return facts, ""
        if not plain:
            raise InputError(
                f"The column {doubtful[0].name!r} may mark repeated subjects: {doubtful[0]}, and "
                "the rows of each are alike. A model would then score by knowing them again. "
                + cures(doubtful[0].name)
            )
        best = plain[0]
    note = (
        f"Rows of one {best.name!r} share a fold, because that column marks repeated subjects: "
        f"{best}. With --group none, each row would count alone."
    )
    return facts.with_role(GROUP, best.cells, best.name), note


def words_of(name: str) -> str:
    """Return the words in a column's name, as "subject id" for "subjectID_2"."""
    return " ".join(re.findall(r"[a-z]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()))


def cures(column: str) -> str:
    return (
        f"To keep the rows of one {column!r} together, add --group with that name. If they are "
        "independent, add --group none. In a config, the key is group."
    )


class _Column:
    """A fact's `levels`, numbered in the order of their values. An empty cell is a level alone."""

    def __init__(self, name: str, cells: pd.Series) -> None:
        cells = cells.astype(str).mask(cells == "", "row " + cells.index.astype(str))
        numbers = pd.to_numeric(cells, errors="coerce").fillna(np.inf)
        self.name, self.words, self.cells = name, words_of(name), cells.to_numpy(str)
        self.levels = pd.MultiIndex.from_arrays([numbers, cells]).factorize(sort=True)[0]
        self.sizes = np.bincount(self.levels)
        self.count = len(self.sizes)
        self.values = cells[cells.duplicated()].drop_duplicates()  # of the levels that repeat
        self.are_codes = self.values.str.contains(r"\d|^[A-Z]+$").mean() > 0.9
        self.is_small = np.median(self.sizes) <= _SMALL

    def __str__(self) -> str:
        sizes = " to ".join(dict.fromkeys(f"{size:,}" for size in np.sort(self.sizes)[[0, -1]]))
        return f"it has {self.count:,} values, with {sizes} rows each"

    @property
    def is_named_so(self) -> bool:
        are_few_words = self.count < _MANY and self.values.str.fullmatch(r"\D{2,}").all()
        is_kind = are_few_words and self.words in _ALSO_KINDS
        return _SUBJECT.fullmatch(self.words) is not None and not is_kind

    @property
    def may_be_ids(self) -> bool:
        """Whether many values repeat, and are neither phrases nor measurements."""
        is_other = self.values.str.fullmatch(r".*[a-zA-Z] [a-zA-Z].*|-?\d*\.\d{1,3}").mean() > 0.3
        return len(self.values) >= _MANY and not is_other and not _KIND.search(self.words)

    def holds(self, target: Target) -> bool:
        """Whether the target hardly varies within a level, so that to know the level is enough."""
        values = pd.DataFrame(dense(target.as_vectors(target.y)))
        within = (values - values.groupby(self.levels).transform("mean")).var().sum()
        return bool(within <= (1 - _PURE) * values.var().sum())


def _likeness(X: Matrix, target: Target, column: _Column) -> float:
    """Return how much nearer a level's rows are to each other than to the next level's, or 0.

    The gap is in shares of all rows. Against the next level, a quantity that changes the rows
    gradually shows none. What the target explains is taken out of the distances first.
    """
    rng, levels = np.random.default_rng(0), pd.Series(column.levels)
    shuffled = levels[column.sizes[levels] > 1].sample(frac=1, random_state=rng)
    some = shuffled.groupby(shuffled).head(_ROWS_A_LEVEL).sort_values()[:_ROWS_TRIED]
    rows, level = some.index.to_numpy(), some.to_numpy()
    H = pairwise(candidate_maps(X[rows])[0].fit(X[rows]).apply(X[rows]))
    known = np.column_stack([np.ones(len(rows)), dense(target.as_vectors(target.y[rows]))])
    rest = np.eye(len(rows)) - known @ np.linalg.pinv(known)
    inner = -rest @ H @ rest
    lengths = np.sqrt(np.maximum(inner.diagonal(), 1e-300))
    ranks = stats.rankdata(-inner / lengths, axis=1) / len(rows)
    np.fill_diagonal(ranks, np.nan)
    means = pd.DataFrame(ranks).groupby(level).mean().T.groupby(level).mean().to_numpy()
    gaps = (means.diagonal(1) + means.diagonal(-1)) / 2 - means.diagonal()[:-1]
    is_real = gaps.mean() > stats.t.isf(_BY_LUCK, len(gaps) - 1) * stats.sem(gaps)
    return float(gaps.mean()) if is_real and gaps.mean() >= _LEAST_GAP else 0.0
