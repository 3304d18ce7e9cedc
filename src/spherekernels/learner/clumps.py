"""What a model keeps in place of its rows: the means of clumps of at least five near ones.

The clumps are disjoint, since means that share rows could be solved for them. A clump takes one row
from each of five units, so neither a person's visits nor copies of a row can fill it.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy import sparse

from spherekernels.base.arrays import Array, Matrix, membership
from spherekernels.base.sampling import sample_rows
from spherekernels.kernels.pairwise import pairwise
from spherekernels.learner.training import SMALLEST_CLUMP, Training, for_products
from spherekernels.maps.duplicates import first_copies
from spherekernels.maps.sphere import unit_rows

MOST_KEPT = 20_000  # vectors
_FEW_IN_A_CELL = 2
_ROWS_PER_BLOCK = 3000


@dataclass(frozen=True)
class Kept:
    """Unit `vectors` that stand for the training rows, with the class of each.

    `members` has each training row's vector by number, or −1. `holders` counts the units that have
    a value in each mapped column.
    """

    vectors: Matrix
    classes: Array
    members: Array
    holders: Array

    @classmethod
    def of(cls, training: Training, rows: Matrix) -> Self:
        """Return the means of clumps of the mapped `rows`, or where rows are kept, those."""
        y, units, members = training.classes, training.units, np.full(len(training.y), -1)
        holders = count_holders(rows, units)
        if training.keeps_rows:
            kept = sample_rows(len(y), MOST_KEPT, training.seed)
            members[kept] = np.arange(len(kept))
            return cls(rows if len(kept) == len(y) else rows[kept], y[kept], members, holders)
        used = sample_rows(len(y), SMALLEST_CLUMP * MOST_KEPT, training.seed)
        if len(np.unique(units)) < len(units):  # a copy must not pull a clump toward itself
            used = used[np.unique(first_copies(rows[used]))]
        by_class = [_clumps(rows, used[y[used] == k], training) for k in np.unique(y)]
        # Classes that are too small for a clump of their own share theirs.
        rest = used[np.isin(y[used], np.unique(y)[[not found for found in by_class]])]
        clumps = [one for found in by_class for one in found]
        if not (clumps := clumps + _clumps(rows, rest, training)):
            even = np.full((1, rows.shape[1]), rows.shape[1] ** -0.5)  # it tells nothing
            return cls(even, y[:1] * 0, members, holders)
        members[clumps] = np.arange(len(clumps))[:, None]
        sums = _sums(membership(members + 1)[1:], rows)
        # A feature that few have would show in a mean, and mark whose it is.
        common = sums @ sparse.diags_array((holders >= SMALLEST_CLUMP).astype(float))
        # float32 halves the file, and the fit sees the very numbers that are saved.
        means = unit_rows(common).astype(np.float32).astype(np.float64)
        return cls(means, y[np.array(clumps)[:, 0]], members, holders)

    def means_of(self, values: Array) -> Array:
        """Return, for each vector, the mean of its rows' values; without rows, that of all."""
        at, count = self.members >= 0, self.vectors.shape[0]
        sums, sizes = (np.bincount(self.members[at], w, count) for w in (values[at], None))
        return np.where(sizes > 0, sums / np.maximum(sizes, 1), values.mean())


def count_holders(X: Matrix, units: Array) -> Array:
    """Return, for each column, how many of the units have a value in it that is not zero."""
    is_filled = X != 0
    if len(np.unique(units)) < len(units):
        is_filled = membership(units).astype(bool) @ is_filled
    return np.ravel(is_filled.sum(axis=0))


def _sums(members: sparse.csr_array, rows: Matrix) -> Matrix:
    """Sum each clump's rows. Where few of them fill a cell, each adds the column's usual value.

    Counts take few values, so the exact sum would tell which words or taxa share a row.
    """
    is_filled = rows != 0
    usual = np.ravel(rows.sum(axis=0)) / np.maximum(np.ravel(is_filled.sum(axis=0)), 1)
    filled = members @ is_filled
    is_many = filled > _FEW_IN_A_CELL
    return (members @ rows) * is_many + (filled - filled * is_many) @ sparse.diags_array(usual)


def _clumps(rows: Matrix, among: Array, training: Training) -> list[Array]:
    """Gather each row with its four nearest, the most outlying first. A few rows are left over."""
    clumps, blocks = [], -(-len(among) // _ROWS_PER_BLOCK)
    order = np.random.default_rng(training.seed).permutation(among)
    for block in np.array_split(order, blocks) if len(among) >= SMALLEST_CLUMP else ():
        H = pairwise(for_products(rows[block]), n_jobs=training.n_jobs)
        own, is_free = training.units[block], np.ones(len(block), bool)
        for first in np.argsort(-H.mean(axis=1), kind="stable"):
            if not is_free[first]:
                continue
            distances = np.where(is_free, H[first], np.inf)
            clump: list[np.intp] = []
            while len(clump) < SMALLEST_CLUMP and distances[nearest := distances.argmin()] < np.inf:
                clump.append(nearest)
                distances[own == own[nearest]] = np.inf
            if len(clump) < SMALLEST_CLUMP:
                break
            is_free[clump] = False
            clumps.append(block[clump])
    return clumps
