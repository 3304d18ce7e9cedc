"""Logistic and ridge regression, on the form of the rows that suits their kind of data."""

import warnings
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, NamedTuple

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
from spherekernels.study.kernel_methods import KernelRidge
from spherekernels.study.l1_path import l1_path
from spherekernels.study.linear_forms import LOG_SHARES, STANDARDIZED, TF_IDF, form_of, forms_for
from spherekernels.study.methods import HeldOut, Method, Outcome, Task, grid_edge
from spherekernels.validation.plan import Fit, Split
from spherekernels.validation.targets import Classes, Numbers

_COSTS = {
    LOG_SHARES: (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 2.0, 10.0),
    TF_IDF: (1.0, 10.0, 100.0, 1000.0),
    STANDARDIZED: (1e-3, 1e-2, 0.1, 1.0, 10.0, 100.0),
}
_STEPS, _L1_COST_TIMES_ROWS = 500, 5000
_L1_CELLS, _L1_FEWEST_COLUMNS = 1_000_000, 200  # rows × columns of a fit, over all its classes


class _Line(NamedTuple):
    """A fitted model. Two `classes` have one margin, for the second, and more have one each."""

    classes: Array
    slopes: Array
    intercepts: Array
    converged: bool

    def decide(self, rows: Matrix) -> tuple[Array, Array]:
        """Return each row's class, and its margin between two classes, or else NaN."""
        margins = rows @ self.slopes + self.intercepts
        if len(self.classes) == 2:
            return self.classes[(margins[:, 0] > 0).astype(int)], margins[:, 0]
        return self.classes[margins.argmax(axis=1)], np.full(len(margins), np.nan)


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
                tests = [(sample[at], rows[at]) for at in fit.tests]
                known = rows_of(rows, fit.train)
                for line in _path(task, name, known, sample[fit.train], costs[name]):
                    by_cell += [[task.target.tally(metric, at, *line.decide(x)) for at, x in tests]]
            return np.swapaxes(by_cell, 0, 1)

        def refit(choice: tuple[Split, int]) -> HeldOut:
            split, (name, C) = choice[0], cells[choice[1]]
            rows, at = whole[name](split.train), costs[name].index(C)
            tried = [C] if name == LOG_SHARES else costs[name][: at + 1]
            *_, line = _path(task, name, rows_of(rows, split.train), split.train, tried)
            predicted, margins = line.decide(rows[split.test])
            margins = margins if len(task.target.names) == 2 else margins * np.nan
            edge = {"cost_edge": grid_edge(at, len(costs[name]), "low", "high")}
            task.progress(f"{self.name}: fitted {split.name}")
            return HeldOut(split, predicted, margins, line.converged, {"form": name, "C": C}, edge)

        # liblinear has one random generator for all threads, so they would change its results.
        threads = 1 if LOG_SHARES in names else None
        with warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # the results record it
            grids = map_blocks(tallies, plan.fits, threads)
            inner = [plan.inner_scores(metric, grids, split) for split in plan.splits]
            best = [best_cell(scores[None])[1] for scores in inner]
            folds = map_blocks(refit, zip(task.plan.splits, best, strict=True), threads)
        grid = pd.DataFrame(cells, columns=["form", "C"]).assign(inner_score=np.mean(inner, axis=0))
        return Outcome(folds, grid.assign(metric=metric, converged=True))


def _costs(form: str, rows: int) -> list[float]:
    """Return the grid of C. On many rows a faint L1 penalty selects nothing, and is slow."""
    most = max(_L1_COST_TIMES_ROWS / rows, 0.3) if form == LOG_SHARES else np.inf
    return [cost for cost in _COSTS[form] if cost <= most]


def _path(task: Task, form: str, X: Matrix, train: Array, costs: list[float]) -> Iterable[_Line]:
    """Return the model for each C."""
    y = task.target.y[train]
    if len(classes := np.unique(y)) == 1:
        return [_Line(classes, np.zeros((X.shape[1], 1)), np.zeros(1), True)] * len(costs)
    weights = compute_sample_weight(class_weights(task), y)
    return (_l1_lines if form == LOG_SHARES else _l2_lines)(X, y, weights, costs)


def _l2_lines(X: Matrix, y: Array, weights: Array, costs: list[float]) -> Iterator[_Line]:
    """Each fit starts from the one before."""
    model = LogisticRegression(max_iter=_STEPS, warm_start=True)
    for C in costs:
        model.set_params(C=C).fit(X, y, weights)
        yield _Line(model.classes_, model.coef_.T, model.intercept_, model.n_iter_.max() < _STEPS)


def _l1_lines(X: Matrix, y: Array, weights: Array, costs: list[float]) -> Iterator[_Line]:
    """Of more than two classes, each is fitted against the rest.

    On a large table a class gets the columns that covary most with it, which L1 takes up first.
    """
    classes = np.unique(y)
    sides = [y == one for one in (classes[1:] if len(classes) == 2 else classes)]
    count, kept, paths = max(_L1_FEWEST_COLUMNS, _L1_CELLS // (len(y) * len(sides))), [], []
    for side in sides:
        pull = (weights * (side - np.average(side, weights=weights))) @ X
        kept.append(np.sort(np.argsort(-np.abs(pull), kind="stable")[:count]))
        paths.append(list(l1_path(X[:, kept[-1]], side, weights, costs)))
    for fits in zip(*paths, strict=True):
        own, intercepts, converged = zip(*fits, strict=True)
        slopes = np.zeros((X.shape[1], len(sides)))
        slopes[np.transpose(kept), np.arange(len(sides))] = np.transpose(own)
        yield _Line(classes, slopes, np.array(intercepts), all(converged))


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
