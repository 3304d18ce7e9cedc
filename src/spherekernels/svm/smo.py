"""Sequential minimal optimisation with warm starts along C, for a definite K with a zero diagonal.

In signed multipliers β = yα, one pair of classes maximises yᵀβ − ½βᵀKβ over Σβ = 0 and a box. The
choice of working pair, the stopping rule, the bias and the vote are libsvm's (Fan, Chen and Lin
2005), which has no warm start. K is read in place: nothing of size N² is copied.

It is all plain loops, since array expressions and fancy indexing take seconds to compile.
"""

import numpy as np
from numba.extending import register_jitable

from spherekernels.base.arrays import Array
from spherekernels.base.jit import compiled

_TOLERANCE = 1e-3
_LEAST_WORK = 1e8  # entries of K that one solve may read, or _WORK_PER_ENTRY · rows² if more
_WORK_PER_ENTRY = 200.0
_LEAST_CURVATURE = 1e-12
_CACHED_ENTRIES = 2**20
_PLACE = 2**20 - 1  # the low bits of a float64, which `_highest` gives up to carry an index
_MAGNITUDE = 2**63 - 1

_inner = register_jitable(error_model="numpy")  # compiled as a part of its caller alone


@compiled
def solve_pairs(
    K: Array,
    train: Array,
    starts: Array,
    weights: Array,
    test: Array,
    costs: Array,
    stop: Array,
    votes: Array,
    decisions: Array,
    converged: Array,
    pairs: Array,
) -> None:
    """One-against-one SVMs for each of the ascending `costs`. `stop[0]` set to 1 ends the work.

    Class a's rows are train[starts[a]:starts[a + 1]]. `weights` has their factors on C likewise.
    It fills `votes` (costs, classes, test), the last pair's `decisions` (costs, test), which favour
    its first class when positive, and whether all pairs `converged` (costs). `pairs`, unless it is
    empty, gets every pair's decisions at the last cost (pairs, test).
    """
    pair, classes = 0, len(starts) - 1
    for a in range(classes):
        for b in range(a + 1, classes):
            first = starts[a + 1] - starts[a]
            size = first + starts[b + 1] - starts[b]
            rows, boxes = np.empty(size, np.uint32), np.empty(size)
            for k in range(size):
                at = starts[a] + k if k < first else starts[b] + k - first
                rows[k], boxes[k] = train[at], weights[at] if k < first else -weights[at]
            betas, biases, solved = _path(K, rows, boxes, costs, converged, stop)
            _decide(K, rows, test, betas, biases, solved, decisions)
            for cost in range(len(costs)):
                for row in range(len(test)):
                    votes[cost, a, row] += decisions[cost, row] > 0
                    votes[cost, b, row] += decisions[cost, row] <= 0
            for row in range(len(test) if len(pairs) else 0):
                pairs[pair, row] = decisions[-1, row]
            pair += 1


@_inner
def _decide(
    K: Array, rows: Array, test: Array, betas: Array, biases: Array, solved: int, out: Array
) -> None:
    values = np.empty(len(test))
    for cost in range(solved):
        for row in range(len(test)):
            out[cost, row] = biases[cost]
    for k in range(len(rows)):
        fetched = False
        for cost in range(solved):
            beta = betas[cost * len(rows) + k]
            if beta != 0:
                for row in range(0 if fetched else len(test)):
                    values[row] = K[rows[k], test[row]]
                fetched = True
                for row in range(len(test)):
                    out[cost, row] += beta * values[row]
    for cost in range(solved, len(out)):
        for row in range(len(test)):
            out[cost, row] = out[solved - 1, row]


@_inner
def _path(
    K: Array, rows: Array, boxes: Array, costs: Array, converged: Array, stop: Array
) -> tuple[Array, Array, int]:
    """β and the bias for the first `solved` costs; the rest share the last of those solutions.

    β_k lies between 0 and C · boxes[k]. One cost's β follows the other's, in one flat array.
    """
    size = len(rows)
    betas, biases = np.empty(len(costs) * size), np.empty(len(costs))
    beta, gradient, low, high = np.empty(size), np.empty(size), np.empty(size), np.empty(size)
    for k in range(size):
        beta[k], gradient[k] = 0.0, np.sign(boxes[k])
    for cost in range(len(costs)):
        C = costs[cost]
        if cost:
            _stretch(beta, gradient, boxes, costs[cost - 1], C)
        for k in range(size):
            low[k], high[k] = min(C * boxes[k], 0.0), max(C * boxes[k], 0.0)
        done, middle = _solve(K, rows, beta, gradient, low, high, stop)
        converged[cost] &= done
        free, bound, total = 0, 0, 0.0
        for k in range(size):
            betas[cost * size + k] = beta[k]
            bound += beta[k] == C * boxes[k]
            if low[k] < beta[k] < high[k]:
                free, total = free + 1, total + gradient[k]
        biases[cost] = total / free if free else middle
        if done and bound == 0:
            return betas, biases, cost + 1
    return betas, biases, len(costs)


@_inner
def _stretch(beta: Array, gradient: Array, boxes: Array, old_C: float, new_C: float) -> None:
    """Scale β with C where that is the better start: those at their bound then stay there."""
    ratio, linear, quadratic = new_C / old_C, 0.0, 0.0
    for k in range(len(beta)):
        linear += abs(beta[k])
        quadratic += beta[k] * (np.sign(boxes[k]) - gradient[k])
    if 2 * linear > (ratio + 1) * quadratic:
        for k in range(len(beta)):
            beta[k] = new_C * boxes[k] if beta[k] == old_C * boxes[k] else ratio * beta[k]
            gradient[k] = ratio * gradient[k] - (ratio - 1) * np.sign(boxes[k])


@_inner
def _solve(
    K: Array, rows: Array, beta: Array, gradient: Array, low: Array, high: Array, stop: Array
) -> tuple[bool, float]:
    """Rounds of steps on the rows that can still move, until no pair of all violates optimality.

    Returns whether it got there, and the middle of the range that is left for the bias.
    """
    size = len(rows)
    work = max(_LEAST_WORK, _WORK_PER_ENTRY * size * size)
    # A round's copies, with the rows that move first.
    order, r = np.empty(size, np.uint32), np.empty(size, np.uint32)
    b, g, lows, highs = np.empty(size), np.empty(size), np.empty(size), np.empty(size)
    while True:
        top, bottom = -np.inf, np.inf  # of the gradients of a β that can rise, and that can fall
        for k in range(size):
            top = max(top, gradient[k] if beta[k] < high[k] else -np.inf)
            bottom = min(bottom, gradient[k] if beta[k] > low[k] else np.inf)
        if top - bottom < _TOLERANCE or work < 0 or stop[0]:
            return top - bottom < _TOLERANCE, (top + bottom) / 2
        count = 0
        for k in range(size):
            rises, falls = beta[k] < high[k], beta[k] > low[k]
            moves = (rises & (gradient[k] >= bottom)) | (falls & (gradient[k] <= top))
            at = count if moves else size - 1 - (k - count)
            count += moves
            order[at], r[at], b[at], g[at] = k, rows[k], beta[k], gradient[k]
            lows[at], highs[at] = low[k], high[k]
        steps = _steps(K, r[:count], b, g, lows, highs, max(_TOLERANCE, (top - bottom) / 8))
        work -= (steps + 1) * (count + 20) + size
        resting_rows, resting_gradient = r[count:], g[count:]
        for k in range(count):
            change, source = b[k] - beta[order[k]], r[k]
            if change != 0:
                work -= (size - count) / 2
                for other in range(size - count):
                    resting_gradient[other] -= change * K[source, resting_rows[other]]
        for k in range(size):
            beta[order[k]], gradient[order[k]] = b[k], g[k]


@_inner
def _steps(
    K: Array, rows: Array, beta: Array, g: Array, low: Array, high: Array, goal: float
) -> int:
    """Pair steps until the largest violation is below `goal`. Returns how many were taken.

    Every pass over the rows is written so that it vectorises.
    """
    size, most = len(rows), min(1000, 30 + 2 * len(rows))
    # Adding a barrier to g hides a β that cannot move, with no branch to mispredict.
    ceiling, floor, scores = np.empty(size), np.empty(size), np.empty(size)
    for k in range(size):
        ceiling[k] = 0.0 if beta[k] < high[k] else -np.inf
        floor[k] = 0.0 if beta[k] > low[k] else np.inf
        scores[k] = g[k] + ceiling[k]
    bits = scores.view(np.int64)
    slots = max(1, min(size, _CACHED_ENTRIES // size))
    cache, holds = np.empty((slots + 1, size), K.dtype), np.empty(slots + 1, np.uint32)
    for slot in range(slots + 1):
        holds[slot] = size  # no row
    for step in range(most):
        i = _highest(bits)
        top, at_i, violations = g[i], i if i < slots else i % slots, 0
        if holds[at_i] != i:
            _fetch(K, rows, i, cache, holds, at_i)
        for k in range(size):
            gap = max(top - g[k] - floor[k], 0.0)
            violations += gap >= goal
            scores[k] = gap * gap / max(-2.0 * cache[at_i, k], _LEAST_CURVATURE)
        if violations == 0:
            return step
        j = _highest(bits)
        at_j = j if j < slots else j % slots
        at_j = slots if at_j == at_i else at_j
        if holds[at_j] != j:
            _fetch(K, rows, j, cache, holds, at_j)
        rise, fall = high[i] - beta[i], beta[j] - low[j]
        move = min((top - g[j]) / max(-2.0 * cache[at_i, j], _LEAST_CURVATURE), rise, fall)
        beta[i] = high[i] if move == rise else beta[i] + move
        beta[j] = low[j] if move == fall else beta[j] - move
        for k in (i, j):
            ceiling[k] = 0.0 if beta[k] < high[k] else -np.inf
            floor[k] = 0.0 if beta[k] > low[k] else np.inf
        for k in range(size):
            g[k] -= move * (np.float64(cache[at_i, k]) - cache[at_j, k])
            scores[k] = g[k] + ceiling[k]
    return most


@_inner
def _fetch(K: Array, rows: Array, row: int, cache: Array, holds: Array, slot: int) -> None:
    """Gather one row of K[rows][:, rows] into a slot of the cache."""
    holds[slot], source = row, rows[row]
    for k in range(len(rows)):
        cache[slot, k] = K[source, rows[k]]


@_inner
def _highest(bits: Array) -> int:
    """The place of the highest of some floats, to 10 digits. A maximum of integers vectorises."""
    best = -_MAGNITUDE
    for k in range(len(bits)):
        ordered = bits[k] ^ ((bits[k] >> 63) & _MAGNITUDE)
        best = max(best, (ordered & ~_PLACE) | k)
    return best & _PLACE
