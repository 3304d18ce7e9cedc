"""One training set, solved for every C: by our SMO if K is definite, and else by libsvm."""

from dataclasses import dataclass

import numpy as np
from sklearn import config_context
from sklearn.svm import SVC

from spherekernels.base.arrays import Array
from spherekernels.base.threads import serial_blas, slices
from spherekernels.learner.expansion import Expansion, vote
from spherekernels.svm.smo import solve_pairs

_ROWS_PER_BLOCK = 512


@dataclass(frozen=True)
class Problem:
    """Train on the `train` rows for each of the ascending `costs`, and predict the `test` rows."""

    train: Array
    test: Array
    costs: Array
    weights: Array  # multiplies C, by class
    row_weights: Array | float = 1.0  # and by training row
    keep_pairs: bool = False

    def factors(self, y: Array) -> Array:
        """Return each training row's factor on C."""
        return self.weights[y[self.train]] * self.row_weights


@dataclass(frozen=True)
class Predictions:
    """One row per C. `margins` favours class 1 when positive, and is NaN but for two classes.

    On request, `pairs` has the last C's margin for each pair of the classes that were trained on,
    which favours the first, with shape (pairs, test rows).
    """

    classes: Array
    margins: Array
    converged: Array
    pairs: Array


def capped_svc(C: float, rows: int, class_weight: dict[int, float] | None = None) -> SVC:
    """Return libsvm with a cap on its steps. An indefinite matrix can keep it busy for hours."""
    return SVC(
        kernel="precomputed", C=C, class_weight=class_weight, max_iter=max(10**6, 100 * rows)
    )


def solve_by_smo(K: Array, y: Array, problem: Problem, stop: Array) -> Predictions:
    """Solve by our SMO. K is float32 with a zero diagonal, and best sorted by class."""
    order = np.argsort(y[problem.train], kind="stable")
    train = problem.train[order]
    present, starts = np.unique(y[train], return_index=True)
    costs, test, pairs = problem.costs, problem.test, _room_for_pairs(problem, len(present))
    votes = np.zeros((len(costs), len(present), len(test)), np.int32)
    decisions, converged = np.zeros((len(costs), len(test))), np.ones(len(costs), bool)
    sides = train.astype(np.uint32), np.append(starts, len(train)), problem.factors(y)[order]
    solve_pairs(K, *sides, test.astype(np.uint32), costs, stop, votes, decisions, converged, pairs)
    margins = -decisions if y.max() == 1 else np.full(decisions.shape, np.nan)
    return Predictions(present[votes.argmax(axis=1)], margins, converged, pairs)


def solve_by_libsvm(K: Array, y: Array, problem: Problem, stop: Array) -> Predictions:
    present = np.unique(y[problem.train])
    shape = (len(problem.costs), len(problem.test))
    result = Predictions(
        np.full(shape, present[0]),
        np.full(shape, np.nan),
        np.ones(shape[0], bool),
        _room_for_pairs(problem, len(present)),
    )
    if len(present) == 1:
        return result
    K_train = _gather(K, problem.train, problem.train)
    factors = problem.factors(y)
    with config_context(assume_finite=True, skip_parameter_validation=True):
        for index, C in enumerate(problem.costs):
            if stop[0]:
                break
            model = capped_svc(C, len(factors)).fit(K_train, y[problem.train], factors)
            solved = Expansion.from_svc(model, None, problem.train)  # type: ignore[arg-type]
            result.converged[index:] = solved.converged
            for block in slices(len(problem.test), _ROWS_PER_BLOCK):
                test = problem.test[block]
                with serial_blas():
                    pairs = solved.margins(test, _gather(K, test, solved.vectors))
                result.classes[index:, block] = present[vote(pairs, len(present))[0]]
                result.margins[index:, block] = -pairs[:, 0] if y.max() == 1 else np.nan
                result.pairs[:, block] = pairs.T[: len(result.pairs)]
            bounds = C * factors[model.support_]
            if solved.converged and (np.abs(model.dual_coef_) < bounds).all():
                break  # no multiplier is at its bound, so every larger C has this solution
    return result


def _room_for_pairs(problem: Problem, classes: int) -> Array:
    pairs = classes * (classes - 1) // 2 if problem.keep_pairs else 0
    return np.zeros((pairs, len(problem.test)), dtype=np.float32)


def _gather(K: Array, rows: Array, columns: Array) -> Array:
    result = np.empty((len(rows), len(columns)))
    for block in slices(len(rows), _ROWS_PER_BLOCK):
        result[block] = K[rows[block]].take(columns, axis=1)
    return result
