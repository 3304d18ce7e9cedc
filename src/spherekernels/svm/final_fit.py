"""Fitting all training rows at the chosen width and C, and calibrating the probabilities."""

import warnings
from dataclasses import replace

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC

from spherekernels.base.arrays import Array
from spherekernels.base.sampling import sample_rows
from spherekernels.base.threads import run_interruptibly, slices
from spherekernels.kernels.pairwise import pairwise
from spherekernels.learner.expansion import Expansion
from spherekernels.learner.familiarity import MOST_KEPT, class_distances
from spherekernels.svm.calibration import ROWS_TO_CALIBRATE, Calibration
from spherekernels.svm.nystroem import fit_approximately
from spherekernels.svm.selection import Choice, Selection
from spherekernels.svm.solver import capped_svc
from spherekernels.validation.metrics import score

_TOLERATED_LOSS = 0.02
_ROWS_PER_BLOCK = 256
_COPY = 1e-20  # a distance that is only rounding


def fit_exactly(task: Selection, choice: Choice) -> tuple[SVC, Expansion, Calibration]:
    """Fit scikit-learn's SVC. The search's H is not needed again, and becomes the Gram matrix."""
    search, kernel, H = choice.search, choice.search.kernels[choice.width], choice.search.H
    rows, pairs = search.held_out_pairs(choice.fits, choice.width, choice.cost, ROWS_TO_CALIBRATE)
    calibration = _calibrate(task, choice, rows, pairs, H)
    for block in slices(len(H), 64):
        H[block] = kernel(H[block])
    by_class = dict(enumerate(_class_factors(task, choice)))
    svc = capped_svc(task.costs[choice.cost], len(H), by_class)
    run_interruptibly(lambda model, stop: model.fit(H, task.y, task.weights), [svc], 1)
    return svc, Expansion.from_svc(svc, kernel, choice.rows), calibration


def fit_landmarks(
    task: Selection, choice: Choice, landmarks: int
) -> tuple[None, Expansion, Calibration]:
    """Fit through landmarks. Its margins have another scale, so it holds out rows of its own."""
    costs = task.costs[choice.cost] * _class_factors(task, choice)[task.y]
    costs = costs * (1.0 if task.weights is None else task.weights)
    held_out = task.fits[0].tests[0]
    held_out = held_out[sample_rows(len(held_out), ROWS_TO_CALIBRATE, task.seed, task.y[held_out])]
    kernel, running = choice.search.kernels[choice.width], (task.seed, task.n_jobs, task.progress)
    expansion, pairs = fit_approximately(
        choice.rows, task.y, kernel, costs, landmarks, *running, held_out
    )
    if not expansion.converged:
        message = "The final fit stopped early. Use smaller costs, or a milder class_weight."
        warnings.warn(message, ConvergenceWarning, 3)
    _check_landmarks(task, choice, expansion)
    return None, expansion, _calibrate(task, choice, held_out, pairs, None)


def _class_factors(task: Selection, choice: Choice) -> Array:
    on_all = replace(choice.search, y=task.y, sample_weight=task.weights)
    return on_all.weights(np.arange(len(task.y)))


def _calibrate(
    task: Selection, choice: Choice, rows: Array, pairs: Array, H: Array | None
) -> Calibration:
    """Calibrate on these held-out rows. `H` has the distances between all rows, if known."""
    calibration, classes = Calibration.fit(pairs, rows, task.y, task.weights), task.y.max() + 1
    if classes == 2:
        return calibration
    kept = sample_rows(len(task.y), MOST_KEPT if H is None else None, task.seed)
    known, distances = choice.rows[kept] if H is None else None, []
    for own in (rows[block] for block in slices(len(rows), _ROWS_PER_BLOCK)):
        near = pairwise(choice.rows[own], known, n_jobs=task.n_jobs) if H is None else H[own]
        # A new row has neither itself, nor its copies, nor its group among the training rows.
        near[(near < _COPY) | (task.units[own, None] == task.units[kept])] = np.inf
        distances.append(
            class_distances(near, task.y[kept], classes, choice.search.kernels[0].typical)
        )
    weights = np.ones(len(rows)) if task.weights is None else task.weights[rows]
    return calibration.with_distances(pairs, np.vstack(distances), task.y[rows], weights)


def _check_landmarks(task: Selection, choice: Choice, expansion: Expansion) -> None:
    """Warn if the model does worse on its training rows than the exact one did on others."""
    search, decided = choice.search, expansion.decide(choice.rows[choice.sample], task.n_jobs)
    reached = score(task.metric, search.y, *decided, search.sample_weight)
    exact = choice.cv_results["mean_test_score"][choice.width * len(task.costs) + choice.cost]
    if reached < exact - _TOLERATED_LOSS:
        message = (
            f"With {expansion.landmarks:,} landmarks the {task.metric} is {reached:.3f} on "
            f"training rows, where the exact SVM reached {exact:.3f} on held-out ones. Use more "
            "landmarks."
        )
        warnings.warn(message, UserWarning, 4)
