"""The eigenvalues of a Gram matrix: is one negative beyond rounding? And kernel PCA."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
from scipy.linalg import eigh

from spherekernels.base.arrays import Array, as_matrix, dense
from spherekernels.base.errors import InputError, check_positive
from spherekernels.base.threads import serial_blas

_EPSILON = float(np.finfo(np.float64).eps)
_ENTRY_ERROR = 1e-12  # covers this package's definite kernels, at any width


@dataclass(frozen=True)
class Definiteness:
    """The verdict on one Gram matrix.

    Attributes
    ----------
    indefinite : True refutes positive definiteness. False means that no violation was found.
    min_eigenvalue, max_eigenvalue : the ends of the spectrum.
    tolerance : rounding alone cannot push an eigenvalue below −tolerance.
    negative_mass : Σ|λ| over the eigenvalues below −tolerance, as a share of Σ|λ| over all.
    witness : a unit vector v with vᵀKv = min_eigenvalue.
    """

    indefinite: bool
    min_eigenvalue: float
    max_eigenvalue: float
    tolerance: float
    negative_mass: float
    witness: Array = field(repr=False, compare=False)


def check_definiteness(K: Any, entry_error: float | None = None) -> Definiteness:
    """Test whether a kernel matrix has a negative eigenvalue that rounding cannot explain.

    An m × m matrix is indefinite if an eigenvalue lies below −m · (4ε·‖K‖ + δ), where ε is
    float64's precision.

    Parameters
    ----------
    K : array of shape (m, m)
        A symmetric Gram matrix.
    entry_error : float or None
        δ, the largest error of one entry. None means 1e-12 of the largest entry (or the rounding
        of a float32 matrix), which covers this package's definite kernels. Give a larger one for
        a narrow kernel computed elsewhere from inner products: about 1e-15 times κ. Kernels of
        the arc lose more between nearly opposite rows, where θ is known to 1e-7 only.

    Returns
    -------
    Definiteness
        With `indefinite`, `min_eigenvalue`, `max_eigenvalue`, `tolerance`, `negative_mass` (the
        share of the spectrum below zero) and `witness` (the lowest eigenvalue's vector). If
        `indefinite` is False, no violation was found, which proves nothing of the kernel.

    References
    ----------
    Golub and Van Loan (2013). Matrix Computations, 4th edition, section 8.1.

    Examples
    --------
    >>> verdict = check_definiteness([[1.0, 2.0], [2.0, 1.0]])
    >>> verdict.indefinite, round(verdict.min_eigenvalue, 6)
    (True, -1.0)
    """
    K = dense(as_matrix(K))
    if K.shape[0] != K.shape[1]:
        raise InputError(f"A Gram matrix is square, but this one has shape {K.shape}. Use k(X).")
    precision = float(np.finfo(K.dtype).eps) if K.dtype.kind == "f" else 0.0
    K = K.astype(np.float64)
    if entry_error is None:
        entry_error = max(_ENTRY_ERROR, 4 * precision) * float(np.abs(K).max())
    elif entry_error != 0:
        entry_error = check_positive("entry_error", entry_error)
    _require_symmetry(K, 2 * entry_error)
    with serial_blas():
        values, vectors = eigh((K + K.T) / 2, driver="evd", overwrite_a=True, check_finite=False)
    sizes = np.abs(values)
    tolerance = len(K) * (4 * _EPSILON * float(sizes.max()) + entry_error)
    negative = values < -tolerance
    witness = vectors[:, 0]
    return Definiteness(
        indefinite=bool(negative.any()),
        min_eigenvalue=float(values[0]),
        max_eigenvalue=float(values[-1]),
        tolerance=tolerance,
        negative_mass=float(sizes[negative].sum() / sizes.sum()) if negative.any() else 0.0,
        witness=witness * np.sign(witness[np.abs(witness).argmax()]),
    )


@dataclass(frozen=True)
class Projection:
    coordinates: Array  # (rows, 2)
    explained: float  # the two axes' share of the centred matrix's trace


def kernel_pca(K: Array) -> Projection:
    """Project onto the two leading axes. Unlike scikit-learn's, this takes an indefinite K too."""
    centred = K - K.mean(axis=0) - K.mean(axis=1, keepdims=True) + K.mean()
    values, vectors = eigh(centred, subset_by_index=[len(K) - 2, len(K) - 1])
    values = np.maximum(values[::-1], 0.0)
    coordinates = vectors[:, ::-1] * np.sqrt(values)
    # Signs follow the skew, so that kernels which nearly agree give the same picture.
    coordinates *= np.where((coordinates**3).sum(axis=0) < 0, -1.0, 1.0)
    return Projection(coordinates, float(values.sum() / np.trace(centred)))


def _require_symmetry(K: Array, allowed: float) -> None:
    gaps = np.abs(K - K.T)
    if gaps.max() > allowed:
        i, j = divmod(int(gaps.argmax()), len(K))
        raise InputError(
            f"A Gram matrix is symmetric, but K[{i}, {j}] = {K[i, j]:.17g} and K[{j}, {i}] = "
            f"{K[j, i]:.17g}. Use k(X), or a larger entry_error if this is rounding."
        )
