"""Any scikit-learn estimator as a method, and the baselines that need no search."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, TypeAlias

import numpy as np
from scipy import sparse
from sklearn import config_context
from sklearn.base import BaseEstimator, clone
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler
from sklearn.utils import _safe_indexing as take_rows  # public, in spite of its name
from sklearn.utils import get_tags
from sklearn.utils.metadata_routing import get_routing_for_object
from sklearn.utils.validation import has_fit_parameter

from spherekernels.base.arrays import Array, Matrix
from spherekernels.base.errors import InputError
from spherekernels.base.threads import map_blocks
from spherekernels.study.forest import is_exact, votes
from spherekernels.study.methods import HeldOut, Method, Outcome, Task
from spherekernels.svm.search import weights_by_class
from spherekernels.validation.folds import assign_folds
from spherekernels.validation.plan import Split, plain_fits
from spherekernels.validation.targets import Classes, Numbers, Target

_MANY_TREES_UP_TO = 1000  # rows; with more, 100 trees are as good as 500
_ROWS_PER_TREE = 20_000
_COLUMNS_PER_SPLIT = 300  # at most, of the third that a regression forest usually tries

# From the numbers of the training rows, and new rows, to their predictions and margins.
Learner: TypeAlias = Callable[[Array, Any], tuple[Array, Array]]


class Estimator(Method):
    """An estimator that `make` builds for each kind of target. It sees the rows as they were given.

    One of our own gets the classes by number, since scikit-learn's class weights take the text "1"
    for the number. A user's gets them as they are, and may have threads of its own.
    """

    map = "none"

    def __init__(
        self, name: str, make: Mapping[type[Target], Callable[[Task], Any]], is_own: bool = True
    ) -> None:
        self.name, self.make, self.is_own, self.targets = name, make, is_own, tuple(make)

    def cross_validate(self, task: Task) -> Outcome:
        model = clone(self.make[type(task.target)](task))
        self._check(model, task)
        unseeded = [
            name
            for name, value in model.get_params().items()
            if name.endswith("random_state") and value is None
        ]
        model.set_params(**dict.fromkeys(unseeded, task.seed_for(self.name)))
        predict, splits = partial(self._predict, task, self._learner(task, model)), task.plan.splits
        return Outcome(map_blocks(predict, splits) if self.is_own else list(map(predict, splits)))

    def _predict(self, task: Task, learn: Learner, split: Split) -> HeldOut:
        said = learn(split.train, rows_of(task.view.rows, split.test))
        task.progress(f"{self.name}: fitted {split.name}")
        return HeldOut(split, *said)

    def _learner(self, task: Task, model: Any) -> Learner:
        target = task.target

        def learn(train: Array, rows: Any) -> tuple[Array, Array]:
            fitted, y = clone(model), target.y if self.is_own else target.given
            extra = {} if task.groups is None else _keep_groups(fitted, task, train)
            with config_context(enable_metadata_routing=False):  # a Pipeline takes step__groups
                fitted.fit(rows_of(task.view.rows, train), y[train], **extra)
            said, margins = said_by(fitted, rows, target)
            return said if self.is_own else target.encoded(said, self.name), margins

        return learn

    def _check(self, model: Any, task: Task) -> None:
        tags = get_tags(model) if isinstance(model, BaseEstimator) else None
        wanted = task.target.estimator_type
        if tags and tags.estimator_type not in (wanted, None):
            raise InputError(f"{self.name} is a {tags.estimator_type}. Use a {wanted}.")
        if tags and tags.input_tags.pairwise:
            raise InputError(f"{self.name} takes a precomputed matrix. Give it a kernel instead.")
        ranks = hasattr(model, "decision_function") or hasattr(model, "predict_proba")
        if task.metric == "roc_auc" and not ranks:
            raise InputError(
                f"roc_auc ranks scores, but {self.name} has neither decision_function nor "
                "predict_proba. Use another metric."
            )


class Forest(Estimator):
    """scikit-learn's random forest, by a quicker route where that gives the very same trees."""

    def _learner(self, task: Task, model: Any) -> Learner:
        X, y, first = task.view.rows, task.target.y, task.plan.splits[0].train

        def learn(train: Array, rows: Matrix) -> tuple[Array, Array]:
            said, classes = votes(model, rows_of(X, train), y[train], rows), np.unique(y[train])
            is_pair = len(task.target.names) == len(classes) == 2
            margins = said[:, 1] - 0.5 if is_pair else np.full(len(said), np.nan)
            return classes[said.argmax(axis=1)] if len(task.target.names) else said[:, 0], margins

        is_quick = is_exact(model, rows_of(X, first), y[first])
        return learn if is_quick else super()._learner(task, model)


def rows_of(X: Any, chosen: Array) -> Any:
    """Return the chosen rows; if sparse, with the 32-bit indices that trees and libsvm demand."""
    rows = take_rows(X, chosen)
    if sparse.issparse(rows):
        rows = rows.tocsr()
        rows.indices, rows.indptr = sparse.safely_cast_index_arrays(rows, np.int32)
    return rows


def _keep_groups(model: Any, task: Task, train: Array, prefix: str = "") -> dict[str, Array]:
    """Give a model that has folds of its own such folds as keep the groups whole.

    Returns the arguments under which `fit` takes the groups itself.
    """
    groups = np.asarray(task.groups)[train]
    if isinstance(model, Pipeline):
        parts = (_keep_groups(step, task, train, f"{prefix}{name}__") for name, step in model.steps)
        return {key: value for part in parts for key, value in part.items()}
    own = {f"{prefix}groups": groups} if has_fit_parameter(model, "groups") else {}
    if isinstance(cv := getattr(model, "cv", "none"), str):
        return own
    if get_routing_for_object(cv).consumes("split", ["groups"]):
        splits = list(cv.split(train, task.target.y[train], groups))
    else:
        count = cv if isinstance(cv, int) else getattr(cv, "n_splits", task.settings.folds)
        strata = task.target.y[train] if task.target.is_stratified else np.zeros(len(train))
        count = min(count, len(np.unique(groups)))
        folds = assign_folds(
            strata, max(2, count), 1, task.seed_for("rival"), groups if count > 1 else None
        )
        splits = [(fit.train, fit.tests[0]) for fit in plain_fits(folds)]
    model.set_params(cv=splits)
    return own


def _forest(kind: Any, task: Task, **options: Any) -> Any:
    rows = min(len(split.train) for split in task.plan.splits)
    each = _ROWS_PER_TREE if rows > _ROWS_PER_TREE else None
    return kind(500 if rows <= _MANY_TREES_UP_TO else 100, max_samples=each, **options)


def _number_forest(task: Task) -> Any:
    columns = task.view.rows.shape[1]
    tried = min(max(columns // 3, min(columns, 3)), _COLUMNS_PER_SPLIT)
    return _forest(RandomForestRegressor, task, max_features=tried)


def _on_totals(last: Any) -> Pipeline:
    return make_pipeline(FunctionTransformer(_log_totals), StandardScaler(), last)


FOREST = Forest(
    "forest",
    {
        Classes: lambda task: _forest(
            RandomForestClassifier, task, class_weight=class_weights(task)
        ),
        Numbers: _number_forest,
    },
)
MEAN = Estimator("mean", {Numbers: lambda task: DummyRegressor()})
# A linear model of the logarithm of each row's total alone, such as a tumour's mutations.
ROW_TOTAL = Estimator(
    "total",
    {
        Classes: lambda task: _on_totals(LogisticRegression(class_weight=class_weights(task))),
        Numbers: lambda task: _on_totals(LinearRegression()),
    },
)


def _log_totals(X: Matrix) -> Array:
    """arcsinh is a logarithm that takes zero and negative totals too."""
    return np.arcsinh(np.asarray(X.sum(axis=1), dtype=float)).reshape(-1, 1)


def class_weights(task: Task) -> Any:
    """Return the task's `class_weight` as scikit-learn takes it, for numbered classes."""
    weights = weights_by_class(task.class_weight, np.unique(task.target.given))
    return dict(enumerate(weights)) if isinstance(weights, np.ndarray) else weights


def said_by(model: Any, rows: Any, target: Target) -> tuple[Array, Array]:
    """Return the predictions, and how much each favours the second of two classes, or else NaN."""
    said = np.ravel(model.predict(rows))
    if len(target.names) == len(getattr(model, "classes_", ())) == 2:
        if hasattr(model, "decision_function"):
            return said, np.ravel(model.decision_function(rows))
        if hasattr(model, "predict_proba"):
            return said, model.predict_proba(rows)[:, 1] - 0.5
    return said, np.full(len(said), np.nan)
