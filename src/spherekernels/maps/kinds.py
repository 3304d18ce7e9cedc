"""The kinds of data, told apart without their labels, and the maps that suit each."""

import numpy as np
from scipy import sparse

from spherekernels.base.arrays import Matrix, squared_norms
from spherekernels.maps.named import SPHERE_MAPS, SphereMap

AUTO = "auto"

# The first of each is the one to use unless another is clearly better. Those for compositions all
# ignore a row's total, so that none can win by sequencing depth.
_CANDIDATES = {
    "compositions": ("log_share", "sqrt", "l2"),
    "amounts": ("log_share", "zscore", "sqrt", "l2"),  # a composition, or else measurements
    "documents": ("log1p+idf+l2", "presence+idf+l2", "log_share"),
    "measurements": ("zscore", "log_share"),
    "signed": ("l2", "zscore"),
    "directions": ("l2",),
}
_MANY_ZEROS, _MOSTLY_ZEROS = 1 / 3, 0.9
_MANY_COLUMNS = 200
_MEAN_WORD_COUNT = 3


def candidate_maps(X: Matrix) -> list[SphereMap]:
    """Return the maps worth trying on these rows, the best guess first."""
    names = _CANDIDATES[kind_of(X)]
    has_zero_row = not np.ravel((X != 0).sum(axis=1)).all()  # which only zscore can take
    return [
        SPHERE_MAPS[name] for name in (["zscore"] if has_zero_row and "zscore" in names else names)
    ]


def kind_of(X: Matrix) -> str:
    """Return the kind of data. It follows from the numbers, whether stored densely or not."""
    values = X.data[X.data != 0] if sparse.issparse(X) else X[X != 0]
    zeros = 1 - len(values) / (X.shape[0] * X.shape[1])
    if not len(values):
        return "directions"
    is_signed, are_whole = values.min() < 0, not (values != np.rint(values)).any()
    with np.errstate(over="ignore", invalid="ignore"):
        if not is_signed and are_whole and zeros > _MOSTLY_ZEROS:
            return "documents" if values.mean() < _MEAN_WORD_COUNT else "compositions"
        totals = np.ravel(X.sum(axis=1))
        are_shares = np.ptp(totals) <= 0.01 * totals.max()
        is_wide = X.shape[1] >= _MANY_COLUMNS
        are_counts = are_whole or zeros > _MANY_ZEROS
        if not is_signed and (are_counts or are_shares or is_wide):
            return "compositions" if are_shares or (are_counts and is_wide) else "amounts"
        if zeros > _MOSTLY_ZEROS or np.allclose(squared_norms(X.astype(np.float64)), 1, atol=1e-3):
            return "directions"
    return "signed" if is_signed else "measurements"
