"""Fitting training rows at the chosen width and C, and scoring some that were held out."""

import warnings
from dataclasses import dataclass, replace

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC

from spherekernels.base.arrays import Array, Matrix, dense, squared_norms
from spherekernels.base.sampling import sample_rows
from spherekernels.base.threads import run_interruptibly, serial_blas
from spherekernels.kernels.pairwise import pairwise
from spherekernels.learner.clumps import Kept
from spherekernels.learner.expansion import Expansion, pair_sides
from spherekernels.learner.familiarity import Reference
from spherekernels.learner.subspace import Subspace
from spherekernels.learner.training import Training, for_products
from spherekernels.maps.duplicates import first_copies
from spherekernels.maps.named import SphereMap
from spherekernels.svm.calibration import ROWS_TO_CALIBRATE, Calibration
from spherekernels.svm.nystroem import Nystroem
from spherekernels.svm.search import among_all_classes, class_factors
from spherekernels.svm.selection import Choice, Selection
from spherekernels.svm.solver import capped_svc
from spherekernels.validation.metrics import score
from spherekernels.validation.plan import SEARCH_SAMPLE

_TOLERATED_LOSS = 0.02
# Weights from the labels part the training rows better than new ones, so the few rows at the margin
# should not decide. This much, over C, on the diagonal turns the hinge into a gentle squared loss.
_SOFTENING = 3.0


@dataclass(frozen=True)
class Machine:
    """One fit. Only the exact machine has an `svc`."""

    map: SphereMap
    expansion: Expansion
    reference: Reference
    svc: SVC | None = None
    landmarks: int | None = None


@dataclass(frozen=True)
class Scores:
    """What machines that never saw them made of some training `rows`."""

    rows: Array
    pairs: Array
    distances: Array  # to each class
    measures: Array  # for familiarity

    def calibration(self, training: Training) -> Calibration:
        y, weights = training.y, training.row_weights
        found = Calibration.fit(self.pairs, self.rows, y, weights)
        if y.max() == 1:
            return found
        return found.with_distances(self.pairs, self.distances, y[self.rows], weights[self.rows])


def fit_and_score(task: Selection, choice: Choice) -> tuple[Machine, Scores]:
    """Return the machine of all training rows, and the scores of held-out ones."""
    training = task.training
    if training.landmarks and (found := _fit_large(task, choice)):
        return found
    if not training.keeps_rows:
        training = replace(training, copies=first_copies(training.X, exact=True))
    machine, parts = _fit(task, choice, training), []
    for part, test in training.held_out(task.fits, ROWS_TO_CALIBRATE):
        parts.append(_score(_fit(task, choice, part), training, test, part.y))
    return machine, Scores(*map(np.concatenate, zip(*parts, strict=True)))


def _fit(task: Selection, choice: Choice, training: Training) -> Machine:
    """Fit the exact SVM, and unless rows are kept, fit again within the means and its weights."""
    if training.landmarks:  # large data in too few groups for any mean
        training = training.take(sample_rows(len(training.y), SEARCH_SAMPLE, 0, training.y))
    if not training.keeps_rows:
        training = training.distinct()
    map, rows = training.fitted(choice.map)
    kept, factors = Kept.of(training, rows), _class_factors(task, training)
    reference = Reference.of(training, map, rows, kept)
    if np.ptp(training.y) == 0:  # a split may hold out all of the other class
        nothing = Expansion(choice.kernel, kept.vectors[:1], None, np.empty((0, 1)), np.empty(0))
        return Machine(map, nothing, reference)

    def solved(K: Array) -> SVC:
        if map.learns_from_labels:
            costs = choice.C * factors[training.y] * training.row_weights
            K[np.diag_indices_from(K)] += _SOFTENING / costs
        svc = capped_svc(choice.C, len(K), {k: float(factors[k]) for k in set(training.y)})
        run_interruptibly(lambda model, _: model.fit(K, training.y, training.weights), [svc], 1)
        return svc

    svc = solved(pairwise(for_products(rows), None, choice.kernel, n_jobs=training.n_jobs))
    exact = Expansion.from_svc(svc, choice.kernel, rows)
    if training.keeps_rows:
        return Machine(map, exact, reference, svc)
    # One linear vector a class, and not one a pair: thousands of them would span the rows.
    first, second = pair_sides(exact.classes)
    by_class = (first - second).T @ exact.all_coefficients()
    # Weights from one support vector alone would be equal, and so list its rare features.
    is_shared = dense((by_class != 0) * 1.0 @ (exact.vectors != 0)) > 1
    weights = dense(by_class @ exact.vectors) * is_shared
    space = Subspace.for_means(choice.kernel, kept, weights, training.n_jobs)
    features = space.features(rows, training.n_jobs)
    # With a free bias, −H serves for the features' inner products.
    padded = features if features.size else np.zeros((len(features), 1))
    svc = solved(pairwise(padded, None, np.negative, n_jobs=training.n_jobs))
    again = Expansion.from_svc(svc, choice.kernel, features)
    with serial_blas():
        weights = (coefficients := again.all_coefficients()) @ again.vectors
        biases = again.intercepts - coefficients @ squared_norms(again.vectors) / 2
    return Machine(map, space.expansion(weights, biases, again.converged), reference)


def _fit_large(task: Selection, choice: Choice) -> tuple[Machine, Scores] | None:
    """Fit through landmarks. The held-out rows take part in no map and in no landmark."""
    training = task.training
    _, test = next(training.held_out(task.fits, ROWS_TO_CALIBRATE))
    rest = np.flatnonzero(~np.isin(training.units, training.units[test]))
    others = training.take(rest := rest if len(rest) else task.fits[0].train)
    rows = training.mapped(map := others.fitted(choice.map)[0])
    if (kept := Kept.of(others, rows[rest])).vectors.shape[0] < 2:
        return None
    members = np.full(len(training.y), -1)
    members[rest] = kept.members
    means = None if training.keeps_rows else replace(kept, members=members)
    costs = choice.C * _class_factors(task, training)[training.y] * training.row_weights
    solver = Nystroem(rows, training.y, choice.kernel, costs, training.n_jobs, training.progress)
    vectors = solver.landmarks(int(training.landmarks or 0), training.seed, means)
    (expansion, without), _ = solver.fit(vectors, np.isin(np.arange(len(costs)), rest))
    if not expansion.converged:
        message = "The final fit stopped early. Use smaller costs, or a milder class_weight."
        warnings.warn(message, ConvergenceWarning, 4)
    _check_landmarks(task, choice, expansion, rows)
    reference = Reference.of(others, map, rows[rest], kept)
    reference = replace(reference, centre=np.ravel(rows.mean(axis=0)) * (reference.mean != 0))
    scores = Scores(*_score(Machine(map, without, reference), training, test, training.y))
    return Machine(map, expansion, reference, None, vectors.shape[0]), scores


def _class_factors(task: Selection, training: Training) -> Array:
    sizes = np.bincount(training.y, training.weights, task.training.y.max() + 1)
    return class_factors(task.class_weight, sizes)


def _score(machine: Machine, training: Training, test: Array, trained: Array) -> list[Array]:
    """Return the fields of `Scores` for these rows, from a machine of the classes `trained`."""
    new, classes, reference = training.take(test), training.y.max() + 1, machine.reference
    rows, measures = reference.held_out(machine.map, new)
    pairs = machine.expansion.pairs(rows, new.n_jobs)
    distances = reference.to_classes(rows, classes, machine.expansion.kernel.typical, new.n_jobs)
    return [test, among_all_classes(pairs, trained, classes), distances, measures]


def _check_landmarks(task: Selection, choice: Choice, expansion: Expansion, rows: Matrix) -> None:
    """Warn if the model does worse on its training rows than the exact one did on others."""
    sample = sample_rows(len(task.training.y), SEARCH_SAMPLE, 0, task.training.y)
    part, exact = task.training.take(sample), choice.cv_results["mean_test_score"][choice.cell]
    reached = score(task.metric, part.y, *expansion.decide(rows[sample], part.n_jobs), part.weights)
    if reached < exact - _TOLERATED_LOSS:
        message = (
            f"With {expansion.vectors.shape[0]:,} landmarks the {task.metric} is {reached:.3f} on "
            f"training rows, where the exact SVM reached {exact:.3f} on held-out ones. Use more "
            "landmarks."
        )
        warnings.warn(message, UserWarning, 5)
