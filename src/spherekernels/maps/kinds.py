"""The kinds of data, told apart without their labels, and the maps that suit each."""

import numpy as np
from scipy import sparse

from spherekernels.base.arrays import Matrix, row_ranges, squared_norms
from spherekernels.maps.named import SPHERE_MAPS, SphereMap
from spherekernels.maps.ranks import RANKS

AUTO = "auto"

# The first of each is the one to use unless another is clearly better. Those for compositions all
# ignore a row's total, so that none can win by sequencing depth.
_CANDIDATES = {
    "compositions": (RANKS, "log_share", "sqrt", "l2"),
    "amounts": (RANKS, "log_share", "zscore", "sqrt", "l2"),  # a composition, or else measurements
    "documents": ("log1p+idf+l2", "presence+idf+l2", "log_share"),
    "measurements": ("zscore", "log_share"),
    "signed": ("l2", "zscore"),
    "directions": ("l2",),
}
_MANY_ZEROS, _MOSTLY_ZEROS = 1 / 3, 0.9
_MANY_COLUMNS = 200
_MEAN_WORD_COUNT, _MOST_WORDS = 3, 100
_FEW = 0.01
_PEAK = 3


def candidate_maps(X: Matrix, with_labels: bool = False) -> list[SphereMap]:
    """Return the maps worth trying on these rows, the best guess first."""
    kind = kind_of(X)
    takes_ranks = with_labels and (kind == "compositions" or _have_peaks(X))
    names = [name for name in _CANDIDATES[kind] if takes_ranks or name != RANKS]
    has_zero_row = not np.ravel((X != 0).sum(axis=1)).all()  # which only zscore can take
    return [
        SPHERE_MAPS.get(name, SphereMap(name))
        for name in (["zscore"] if has_zero_row and "zscore" in names else names)
    ]


def cluster_map(X: Matrix) -> SphereMap:
    """Return the map for clusters. Logarithms would let the rare features' noise, and depth, in."""
    usual = candidate_maps(X)[0]
    if usual.name != "log_share":
        return usual
    return SPHERE_MAPS["sqrt" if kind_of(X) == "compositions" or _have_peaks(X) else "l2"]


def _have_peaks(X: Matrix) -> bool:
    """Whether a few columns rule the typical row, as among taxa, and unlike pixels or ratings."""
    with np.errstate(all="ignore"):
        means = np.ravel(X.sum(axis=1)) / np.ravel((X != 0).sum(axis=1))
        return bool(np.median(row_ranges(X)[1] / means) > _PEAK)


def are_places(X: Matrix) -> bool:
    """Whether the rows are points on the globe: unit vectors in three dimensions."""
    return X.shape[1] == 3 and np.allclose(squared_norms(X.astype(np.float64)), 1, atol=1e-3)


def kind_of(X: Matrix) -> str:
    """Return the kind of data. It follows from the numbers, whether stored densely or not."""
    values = X.data[X.data != 0] if sparse.issparse(X) else X[X != 0]
    zeros = 1 - len(values) / (X.shape[0] * X.shape[1])
    if not len(values) or are_places(X):
        return "directions"
    # A single cell or row that is unlike the rest must not decide.
    is_signed, are_whole = values.min() < 0, np.mean(values != np.rint(values)) < _FEW
    with np.errstate(over="ignore", invalid="ignore"):
        if not is_signed and are_whole and zeros > _MOSTLY_ZEROS:
            return (
                "documents"
                if np.minimum(values, _MOST_WORDS).mean() < _MEAN_WORD_COUNT
                else "compositions"
            )
        totals = np.ravel(X.sum(axis=1))
        spare = (len(totals) > 9) + int(_FEW * len(totals))
        low, high = np.sort(totals)[[spare, -1 - spare]]
        are_shares = high - low <= 0.01 * high
        is_wide = X.shape[1] >= _MANY_COLUMNS
        are_counts = are_whole or zeros > _MANY_ZEROS
        if not is_signed and (are_counts or are_shares or is_wide):
            return "compositions" if are_shares or (are_counts and is_wide) else "amounts"
        if zeros > _MOSTLY_ZEROS or np.allclose(squared_norms(X.astype(np.float64)), 1, atol=1e-3):
            return "directions"
    return "signed" if is_signed else "measurements"
