"""Sequential minimal optimisation with warm starts along C, for a definite K with a zero diagonal.

In signed multipliers β = yα, one pair of classes maximises yᵀβ − ½βᵀKβ over Σβ = 0 and a box. The
choice of working pair, the stopping rule, the bias and the vote are libsvm's (Fan, Chen and Lin
2005), which has no warm start. K is read in place: nothing of size N² is copied.
"""

import numpy as np

from spherekernels.base.arrays import Array
from spherekernels.base.jit import compiled

_TOLERANCE = 1e-3
_LEAST_WORK = 1e8  # entries of K that one solve may read, or _WORK_PER_ENTRY · rows² if more
_WORK_PER_ENTRY = 200.0
_LEAST_CURVATURE = 1e-12
_CACHED_ENTRIES = 2**20
_PLACE = 2**20 - 1  # the low bits of a float64, which `_highest` gives up to carry an index
_MAGNITUDE = 2**63 - 1


@compiled
def solve_pairs(
    K: Array,
    train: Array,
    starts: Array,
    weights: Array,
    test: Array,
    costs: Array,
    stop: Array,
    pairs: Array,
) -> tuple[Array, Array, Array]:
    """One-against-one SVMs for each of the ascending `costs`. `stop[0]` set to 1 ends the work.

    Class a's rows are train[starts[a]:starts[a + 1]]. `weights` has their factors on C likewise.
    Returns votes (costs, test, classes), the last pair's decision values (costs, test), which
    favour its first class when positive, and whether all pairs converged (costs). `pairs`, unless
    it is empty, gets every pair's decision values at the last cost (pairs, test).
    """
    classes = len(starts) - 1
    votes = np.zeros((len(costs), len(test), classes), dtype=np.int32)
    decisions = np.zeros((len(costs), len(test)))
    converged = np.ones(len(costs), dtype=np.bool_)
    pair = 0
    for a in range(classes):
        for b in range(a + 1, classes):
            first, second = slice(starts[a], starts[a + 1]), slice(starts[b], starts[b + 1])
            rows = np.concatenate((train[first], train[second]))
            boxes = np.concatenate((weights[first], -weights[second]))
            betas, biases, solved = _path(K, rows, boxes, costs, converged, stop)
            _decide(K, rows, test, betas, biases, solved, decisions)
            for cost in range(len(costs)):
                for row in range(len(test)):
                    decisions[cost, row] = decisions[min(cost, solved - 1), row]
                    votes[cost, row, a if decisions[cost, row] > 0 else b] += 1
            if len(pairs):
                for row in range(len(test)):
                    pairs[pair, row] = decisions[-1, row]
            pair += 1
    return votes, decisions, converged


@compiled
def _decide(
    K: Array, rows: Array, test: Array, betas: Array, biases: Array, solved: int, out: Array
) -> None:
    values = np.empty(len(test))
    for cost in range(solved):
        out[cost, :] = biases[cost]
    for k in range(len(rows)):
        fetched = False
        for cost in range(solved):
            beta = betas[cost, k]
            if beta != 0:
                if not fetched:
                    K_k, fetched = K[rows[k]], True
                    for row in range(len(test)):
                        values[row] = K_k[test[row]]
                total = out[cost]
                for row in range(len(test)):
                    total[row] += beta * values[row]


@compiled
def _path(
    K: Array, rows: Array, boxes: Array, costs: Array, converged: Array, stop: Array
) -> tuple[Array, Array, int]:
    """β and the bias for the first `solved` costs; the rest share the last of those solutions.

    β_k lies between 0 and C · boxes[k].
    """
    size = len(rows)
    betas, biases = np.zeros((len(costs), size)), np.zeros(len(costs))
    beta, gradient, low, high = np.zeros(size), np.sign(boxes), np.zeros(size), np.zeros(size)
    for cost, C in enumerate(costs):
        if cost:
            _stretch(beta, gradient, boxes, costs[cost - 1], C)
        for k in range(size):
            low[k], high[k] = min(C * boxes[k], 0.0), max(C * boxes[k], 0.0)
        done = _solve(K, rows, beta, gradient, low, high, stop)
        converged[cost] &= done
        free, bound, total = 0, 0, 0.0
        for k in range(size):
            betas[cost, k] = beta[k]
            bound += beta[k] == C * boxes[k]
            if low[k] < beta[k] < high[k]:
                free, total = free + 1, total + gradient[k]
        top, bottom = _extremes(beta, gradient, low, high)
        biases[cost] = total / free if free else (top + bottom) / 2
        if done and bound == 0:
            return betas, biases, cost + 1
    return betas, biases, len(costs)


@compiled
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


@compiled
def _extremes(beta: Array, gradient: Array, low: Array, high: Array) -> tuple[float, float]:
    """The highest gradient of a β that can rise, and the lowest of one that can fall."""
    top, bottom = -np.inf, np.inf
    for k in range(len(beta)):
        top = max(top, gradient[k] if beta[k] < high[k] else -np.inf)
        bottom = min(bottom, gradient[k] if beta[k] > low[k] else np.inf)
    return top, bottom


@compiled
def _solve(
    K: Array, rows: Array, beta: Array, gradient: Array, low: Array, high: Array, stop: Array
) -> bool:
    """Rounds of steps on the rows that can still move, until no pair of all violates optimality."""
    size = len(rows)
    work = max(_LEAST_WORK, _WORK_PER_ENTRY * size * size)
    active = np.empty(size, dtype=np.int64)
    while True:
        top, bottom = _extremes(beta, gradient, low, high)
        if top - bottom < _TOLERANCE:
            return True
        if work < 0 or stop[0]:
            return False
        count, rest = 0, size
        for k in range(size):
            rises, falls = beta[k] < high[k], beta[k] > low[k]
            if (rises and gradient[k] >= bottom) or (falls and gradient[k] <= top):
                active[count] = k
                count += 1
            else:
                rest -= 1
                active[rest] = k
        moving, resting = active[:count], active[count:]
        new_beta, new_gradient = beta[moving], gradient[moving]
        goal, most = max(_TOLERANCE, (top - bottom) / 8), min(1000, 30 + 2 * count)
        steps = _steps(
            K, rows[moving], new_beta, new_gradient, low[moving], high[moving], goal, most
        )
        work -= (steps + 1) * (count + 20) + size
        resting_rows, resting_gradient = rows[resting], gradient[resting]
        for place, k in enumerate(moving):
            change, K_k = new_beta[place] - beta[k], K[rows[k]]
            beta[k], gradient[k] = new_beta[place], new_gradient[place]
            if change != 0:
                work -= len(resting) / 2
                for other in range(len(resting)):
                    resting_gradient[other] -= change * K_k[resting_rows[other]]
        for other, k in enumerate(resting):
            gradient[k] = resting_gradient[other]


@compiled
def _steps(
    K: Array, rows: Array, beta: Array, g: Array, low: Array, high: Array, goal: float, most: int
) -> int:
    """Pair steps until the largest violation is below `goal`. Returns how many were taken.

    Every pass over the rows is written so that it vectorises.
    """
    size = len(rows)
    # Adding a barrier to g hides a β that cannot move, with no branch to mispredict.
    ceiling, floor, scores = np.empty(size), np.empty(size), np.empty(size)
    for k in range(size):
        ceiling[k] = 0.0 if beta[k] < high[k] else -np.inf
        floor[k] = 0.0 if beta[k] > low[k] else np.inf
        scores[k] = g[k] + ceiling[k]
    bits = scores.view(np.int64)
    slots = max(1, min(size, _CACHED_ENTRIES // size))
    cache, holds = np.empty((slots + 1, size), K.dtype), np.full(slots + 1, -1)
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


@compiled
def _fetch(K: Array, rows: Array, row: int, cache: Array, holds: Array, slot: int) -> None:
    """Gather one row of K[rows][:, rows] into a slot of the cache."""
    holds[slot], source = row, rows[row]
    for k in range(len(rows)):
        cache[slot, k] = K[source, rows[k]]


@compiled
def _highest(bits: Array) -> int:
    """The place of the highest of some floats, to 10 digits. A maximum of integers vectorises."""
    best = -_MAGNITUDE
    for k in range(len(bits)):
        ordered = bits[k] ^ ((bits[k] >> 63) & _MAGNITUDE)
        best = max(best, (ordered & ~_PLACE) | k)
    return best & _PLACE
