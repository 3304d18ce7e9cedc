"""Which columns drive a model's results on some rows, from its exact gradient.

For a mapped row z, column j moves class k's standing s_k by about m = (z_j − mean z_j)·∂s_k/∂z_j.
The gradient is taken halfway between z and the mean, since at z itself a narrow kernel has levelled
off. With r_k = p_k − prior_k for what the model concludes, the influence is the larger of

    A = Σ_rows Σ_k r_k·m,   how far its moves go along with the conclusions, and
    B = Σ_rows (Σ_k r_k·m)² / Σ_k r_k²,   how large they are, on the scale of A.

For independent columns the two agree. A is the larger for columns that carry one signal together,
and B for one that only corrects another, as a reference gene does. For a number, r is the
prediction less the mean. It takes a few products of matrices, however many columns there are.
"""

from collections.abc import Callable

import numpy as np
from scipy import sparse

from spherekernels.base.arrays import Array, Matrix, dense, squared_norms
from spherekernels.base.threads import serial_blas, slices
from spherekernels.kernels.pairwise import pairwise
from spherekernels.learner.expansion import Expansion

_CELLS_PER_BLOCK = 1 << 22


def column_influence(
    expansion: Expansion,
    conclude: Callable[[Array, Array], tuple[Array, Array]],
    rows: Matrix,
    mean: Array,
    sources: Array,
    n_jobs: int | None,
) -> tuple[Array, Array]:
    """Return each given column's share of the influence, and the side that more of it favours.

    `conclude` takes some rows' margins, and those halfway. It returns the derivative of
    Σ_k r_k·s_k by each of the latter, and r.
    `mean` is that of the mapped training rows, and `sources` has each mapped column's given one.
    """
    own = np.flatnonzero(sources >= 0)
    gather = sparse.csr_array(
        (np.ones(len(own)), (own, sources[own])), (len(mean), sources.max() + 1)
    )
    (along, size), lean, conviction = np.zeros((2, gather.shape[1])), np.zeros((len(mean), 1)), 0.0
    coefficients, vectors = expansion.all_coefficients(), expansion.vectors
    from_mean = pairwise(mean[None], vectors, n_jobs=n_jobs)
    widest = max(*vectors.shape, len(expansion.intercepts))
    with serial_blas():
        for block in slices(rows.shape[0], max(16, _CELLS_PER_BLOCK // widest)):
            Z = dense(rows[block])
            H = pairwise(rows[block], vectors, n_jobs=n_jobs)
            halfway = (H + from_mean) / 2 - squared_norms(Z - mean)[:, None] / 8
            halfway = np.maximum(halfway, 0.0, out=halfway)
            by_margin, r = conclude(
                expansion.margins(Z, expansion.kernel(H)),
                expansion.margins((Z + mean) / 2, expansion.kernel(halfway.copy())),
            )
            weights = (by_margin @ coefficients) * expansion.kernel.slope(halfway)
            # H = ½‖z − v‖², so its gradient is z − v.
            gradient = weights.sum(axis=1, keepdims=True) * (Z + mean) / 2 - weights @ vectors
            if expansion.directions is not None:
                gradient += by_margin @ expansion.slopes @ expansion.directions
            moves, squares = (gradient * (Z - mean)) @ gather, np.sum(r**2, axis=1)
            along += moves.sum(axis=0)
            size += (1 / np.maximum(squares, 1e-300)) @ moves**2
            lean, conviction = lean + gradient.T @ np.maximum(r, 0), conviction + squares.sum()
    scale = conviction / along.sum() if along.sum() > 0 else 1.0
    influence = np.maximum(along, scale * size)
    return influence / (influence.sum() or 1.0), (gather.T @ lean).argmax(axis=1)
