"""A linear SVM on dense float32 features, by Newton's method.

It minimises ½‖w‖² + Σ Cᵢ·max(0, 1 − yᵢ·w·xᵢ)², as `LinearSVC` does. That would copy the features
at 16 bytes an entry, and needs ever more steps as C grows; this reads them in place.
"""

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from spherekernels.base.arrays import Array
from spherekernels.base.threads import map_blocks, slices

_MOST_STEPS = 100
_TOLERANCE = 1e-5  # on the predicted fall of the objective, relative
_DAMPING = 1e-5  # outweighs float32's rounding in the Hessian, which a large C would magnify
_ROWS_PER_BLOCK = 8192
_COARSER, _SMALL_CLASS, _EASY_COST = 4, 400, 10
_FEW = 0.7  # rows inside the margin per column, below which the dual system is the cheaper

_Costs = tuple[Array | float, Array | float]  # C for each class, or for each of its rows
_Side = tuple[Array, Array, Array]  # a class's rows, their slack and their C
_Step = tuple[Array, Array]  # the gradient and Newton's step


def fit_linear(
    first: Array,
    second: Array,
    costs: _Costs,
    stop: Array,
    threads: int = 1,
    start: Array | None = None,
) -> tuple[Array, bool]:
    """Return w, positive on `first`, and if it converged. The last feature is 1, for the bias."""
    columns = first.shape[1]
    by_row = np.broadcast_to(costs[0], len(first)), np.broadcast_to(costs[1], len(second))
    w = _start(first, second, by_row, stop, threads) if start is None else start
    penalty = np.append(np.ones(columns - 1), 1e-8)
    C = np.concatenate(by_row)

    def margins(vector: Array) -> Array:
        single = vector.astype(np.float32)
        return np.concatenate([first @ single, -(second @ single)]).astype(np.float64)

    def objective(vector: Array, slack: Array) -> float:
        return float(penalty @ vector**2 / 2 + C @ np.maximum(slack, 0) ** 2)

    slack = 1 - margins(w)
    for _ in range(_MOST_STEPS):
        if stop[0]:
            break
        sides = list(zip((first, second), np.split(slack, [len(first)]), by_row, strict=True))
        if np.count_nonzero(slack > 0) < _FEW * columns:
            gradient, step = _step_by_rows(w, sides, penalty)
        else:
            gradient, step = _step_by_columns(w, sides, penalty, threads)
        value, fall = objective(w, slack), -float(gradient @ step)
        if fall < _TOLERANCE * value:
            return w, True
        change = margins(step)
        size = min(0.7 ** np.arange(40), key=lambda s: objective(w + s * step, slack - s * change))
        w, slack = w + size * step, slack - size * change
    return w, False


def _start(
    first: Array, second: Array, costs: tuple[Array, Array], stop: Array, threads: int
) -> Array:
    """Return an easier problem's solution, which leaves few rows to work on inside the margin."""
    a, b = (_COARSER if len(rows) > _SMALL_CLASS else 1 for rows in (first, second))
    if a * b > 1:
        coarse = (costs[0][::a] * a, costs[1][::b] * b)
        return fit_linear(first[::a], second[::b], coarse, stop, threads)[0]
    if max(costs[0].max(), costs[1].max()) > _EASY_COST:
        easier = (costs[0] / _EASY_COST, costs[1] / _EASY_COST)
        return fit_linear(first, second, easier, stop, threads)[0]
    return np.zeros(first.shape[1])


def _step_by_columns(w: Array, sides: list[_Side], penalty: Array, threads: int) -> _Step:
    gradient, hessian = penalty * w, np.diag(penalty)
    for (rows, slack, cost), sign in zip(sides, (1, -1), strict=True):
        highest = cost.max()
        for pull, curvature in _inside_margin(rows, slack, cost / highest, threads):
            gradient -= 2 * highest * sign * pull
            hessian += 2 * highest * curvature
    hessian[np.diag_indices(len(w))] *= 1 + _DAMPING
    factor = cho_factor(hessian.T, overwrite_a=True, check_finite=False)
    return gradient, -cho_solve(factor, gradient)


def _step_by_rows(w: Array, sides: list[_Side], penalty: Array) -> _Step:
    """The same step from the dual: (XXᵀ + 1/2C)·α + b = y and Σα = 0, on the rows with slack."""
    X = np.vstack([rows[slack > 0] for rows, slack, _ in sides]).astype(np.float64)
    counts = [np.count_nonzero(slack > 0) for _, slack, _ in sides]
    y = np.repeat([1.0, -1.0], counts)
    C = np.concatenate([cost[slack > 0] for _, slack, cost in sides])
    gradient = penalty * w - (2 * C * (y - X @ w)) @ X
    if len(X) == 0:
        return gradient, np.append(-w[:-1], 0.0)
    system = X @ X.T  # the last feature adds 1 to each entry, which Σα = 0 cancels
    system[np.diag_indices(len(X))] += 0.5 / C + 1e-12 * system.diagonal()
    factor = cho_factor(system.T, overwrite_a=True, check_finite=False)
    for_y, for_ones = cho_solve(factor, np.column_stack([y, np.ones(len(y))])).T
    bias = for_y.sum() / for_ones.sum()
    return gradient, np.append((for_y - bias * for_ones) @ X[:, :-1], bias) - w


def _inside_margin(
    rows: Array, slack: Array, weights: Array, threads: int
) -> list[tuple[Array, Array]]:
    """Return the weighted Σ slack·x and Σ xxᵀ over the rows with slack, block by block."""
    inside = np.flatnonzero(slack > 0)

    def sums(block: slice) -> tuple[Array, Array]:
        part, roots = rows[inside[block]], np.sqrt(weights[inside[block]])
        if roots.min() < 1:
            part *= roots[:, None].astype(np.float32)
        return (roots * slack[inside[block]]).astype(np.float32) @ part, part.T @ part

    return map_blocks(sums, slices(len(inside), max(_ROWS_PER_BLOCK, len(inside) // 8)), threads)
