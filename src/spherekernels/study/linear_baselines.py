"""Logistic and ridge regression, on the form of the rows that suits their kind of data."""

import warnings
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.utils.class_weight import compute_sample_weight

from spherekernels.base.arrays import Array, Matrix
from spherekernels.base.threads import map_blocks
from spherekernels.kernels.registry import KERNELS
from spherekernels.learner.grid import best_cell
from spherekernels.maps.views import View
from spherekernels.study.baselines import class_weights, rows_of
from spherekernels.study.kernel_ridge import KernelRidge
from spherekernels.study.linear_forms import LOG_SHARES, STANDARDIZED, TF_IDF, form_of, forms_for
from spherekernels.study.methods import HeldOut, Method, Outcome, Task, grid_edge
from spherekernels.validation.plan import Fit, Split
from spherekernels.validation.targets import Classes, Numbers

# For each C, a function from rows to their margins, and whether the fit converged. Two classes
# have one margin, which favours the second, and more have one each.
Path: TypeAlias = Iterator[tuple[Callable[[Matrix], Array], bool]]

_COSTS = {
    LOG_SHARES: (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 2.0, 10.0),
    TF_IDF: (1.0, 10.0, 100.0, 1000.0),
    STANDARDIZED: (1e-3, 1e-2, 0.1, 1.0, 10.0, 100.0),
}
_STEPS, _L1_STEPS = 500, 100
_L1_TOLERANCE, _L1_COST_TIMES_ROWS = 1e-3, 5000
_L1_CELLS, _L1_FEWEST_COLUMNS = 1_000_000, 200  # rows × columns of a fit, over all its classes
_INTERCEPT = 100.0  # liblinear penalises the intercept, by one over this
# scikit-learn renamed the option in 1.8.
_L1 = {"penalty": "l1"} if LogisticRegression().l1_ratio is None else {"l1_ratio": 1}


class Logistic(Method):
    """Logistic regression, with an L1 penalty on log shares and else an L2 penalty.

    The inner folds choose C, and the form where two suit the data.
    """

    map, name, targets = "none", "logistic", (Classes,)

    def cross_validate(self, task: Task) -> Outcome:
        X, sample, metric = task.view.rows, task.search_rows, task.metric
        plan, names = task.plan.among(sample), forms_for(X)
        costs = {name: _costs(name, len(sample)) for name in names}
        cells = [(name, C) for name in names for C in costs[name]]
        whole = {name: form_of(X, name) for name in names}
        searched = {name: form_of(X[sample], name) for name in names} if task.is_large else whole

        def tallies(fit: Fit) -> Array:
            """Return a tally for each test set and cell."""
            by_cell = []
            for name in names:
                rows = searched[name](fit.train)
                path = _fits(task, name, rows_of(rows, fit.train), sample[fit.train], costs[name])
                by_cell += [
                    [task.target.tally(metric, sample[at], *decide(rows[at])) for at in fit.tests]
                    for decide, _ in path
                ]
            return np.swapaxes(by_cell, 0, 1)

        def refit(choice: tuple[Split, int]) -> HeldOut:
            split, (name, C) = choice[0], cells[choice[1]]
            rows, at = whole[name](split.train), costs[name].index(C)
            tried = [C] if name == LOG_SHARES else costs[name][: at + 1]
            *_, last = _fits(task, name, rows_of(rows, split.train), split.train, tried)
            (decide, converged), chosen = last, {"form": name, "C": C}
            edge = {"cost_edge": grid_edge(at, len(costs[name]), "low", "high")}
            task.progress(f"{self.name}: fitted {split.name}")
            return HeldOut(split, *decide(rows[split.test]), converged, chosen, edge)

        # liblinear has one random generator for all threads, so they would change its results.
        each: Any = map if LOG_SHARES in names else map_blocks
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # the results record it
            grids = list(each(tallies, plan.fits))
            inner = [plan.inner_scores(metric, grids, split) for split in plan.splits]
            best = [best_cell(scores[None])[1] for scores in inner]
            folds = list(each(refit, zip(task.plan.splits, best, strict=True)))
        grid = pd.DataFrame(cells, columns=["form", "C"]).assign(inner_score=np.mean(inner, axis=0))
        return Outcome(folds, grid.assign(metric=metric, converged=True))


def _costs(form: str, rows: int) -> list[float]:
    """Return the grid of C. On many rows a faint L1 penalty selects nothing, and is slow."""
    most = max(_L1_COST_TIMES_ROWS / rows, 0.3) if form == LOG_SHARES else np.inf
    return [cost for cost in _COSTS[form] if cost <= most]


def _fits(
    task: Task, form: str, X: Matrix, train: Array, costs: Sequence[float]
) -> Iterator[tuple[Callable[[Matrix], tuple[Array, Array]], bool]]:
    """Yield for each C a function from rows to classes and margins, and whether it converged."""
    y = task.target.y[train]
    classes, weights = np.unique(y), compute_sample_weight(class_weights(task), y)
    path: Path = ((lambda rows: np.full(rows.shape[0], np.nan), True) for _ in costs)
    if len(classes) > 1:
        path = (_l1_path if form == LOG_SHARES else _l2_path)(X, y, weights, costs)
    for margins_of, converged in path:

        def decide(rows: Matrix, margins_of: Any = margins_of) -> tuple[Array, Array]:
            margins = margins_of(rows)
            best = margins.argmax(axis=1) if margins.ndim > 1 else (margins > 0).astype(int)
            is_pair = len(task.target.names) == 2
            return classes[best], margins if is_pair else np.full(len(best), np.nan)

        yield decide, converged


def _l2_path(X: Matrix, y: Array, weights: Array, costs: Sequence[float]) -> Path:
    """Each fit starts from the one before, and replaces it."""
    model = LogisticRegression(max_iter=_STEPS, warm_start=True)
    for C in costs:
        model.set_params(C=C).fit(X, y, weights)
        yield model.decision_function, model.n_iter_.max() < _STEPS


def _l1_path(X: Matrix, y: Array, weights: Array, costs: Sequence[float]) -> Path:
    """Of more than two classes, each is fitted against the rest.

    On a large table a class gets the columns that covary most with it, which L1 takes up first.
    """
    classes = np.unique(y)
    sides = [y == one for one in (classes[1:] if len(classes) == 2 else classes)]
    count = max(_L1_FEWEST_COLUMNS, _L1_CELLS // (len(y) * len(sides)))
    pulls = [(weights * (side - np.average(side, weights=weights))) @ X for side in sides]
    kept = [np.sort(np.argsort(-np.abs(pull), kind="stable")[:count]) for pull in pulls]
    parts = [X[:, columns] for columns in kept]
    options = {"tol": _L1_TOLERANCE, "max_iter": _L1_STEPS, "intercept_scaling": _INTERCEPT, **_L1}
    for C in costs:
        model = LogisticRegression(C=C, solver="liblinear", random_state=0, **options)
        slopes, intercepts, steps = np.zeros((X.shape[1], len(sides))), np.zeros(len(sides)), 0
        for k, side in enumerate(sides):
            model.fit(parts[k], side, weights)
            slopes[kept[k], k], intercepts[k] = model.coef_[0], model.intercept_[0]
            steps = max(steps, model.n_iter_.max())
        yield partial(_linear_margins, slopes, intercepts), steps < _L1_STEPS


def _linear_margins(slopes: Array, intercepts: Array, rows: Matrix) -> Array:
    margins = rows @ slopes + intercepts
    return margins if len(intercepts) > 1 else margins[:, 0]


class Ridge(Method):
    """Linear ridge regression. The inner score chooses the form where two suit the data."""

    map, name, targets = "none", "ridge", (Numbers,)

    def cross_validate(self, task: Task) -> Outcome:
        tried = [self._on_form(task, name) for name in forms_for(task.view.rows)]
        folds = [
            max(parts, key=lambda part: part.flags["inner_score"])
            for parts in zip(*(one.folds for one in tried), strict=True)
        ]
        return Outcome(folds, pd.concat([one.grid for one in tried], ignore_index=True))

    def _on_form(self, task: Task, name: str) -> Outcome:
        form, learner = form_of(task.view.rows, name), KernelRidge(self.map, KERNELS["linear"])

        def fitted(split: Split) -> Any:
            rows, plan = form(split.train), replace(task.plan, splits=[split])
            view = View(self.map, rows, task.view.n)
            return learner.cross_validate(replace(task, view=view, plan=plan, shared={}))

        found = map_blocks(fitted, task.plan.splits)
        scores = np.mean([one.grid.inner_score for one in found], axis=0)
        folds = [replace(p, choice=p.choice | {"form": name}) for one in found for p in one.folds]
        return Outcome(folds, found[0].grid.assign(form=name, inner_score=scores))
