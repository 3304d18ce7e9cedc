"""`compare`: a study's nested, corrected comparison of methods, on arrays in memory."""

import inspect
import warnings
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.utils import check_random_state

from spherekernels.base.arrays import Matrix, as_matrix, dense, places_of
from spherekernels.base.errors import InputError, check_choice, suggest
from spherekernels.kernels.base import SphereKernel
from spherekernels.kernels.registry import KERNELS, family_of
from spherekernels.maps.kinds import AUTO
from spherekernels.maps.named import SPHERE_MAPS
from spherekernels.maps.odd_columns import odd_columns
from spherekernels.maps.views import FLAT_MAPS, View, make_view, usual_map
from spherekernels.study.assessment import class_rates
from spherekernels.study.baselines import Estimator
from spherekernels.study.cautions import cautions_of
from spherekernels.study.cohorts import cohort_scores, pooled_scores, transfer
from spherekernels.study.contrasts import Contrast, contrast_table, planned
from spherekernels.study.kernel_methods import KernelMethod
from spherekernels.study.methods import Method, Task, draw_plan, tabulate
from spherekernels.study.procedure import Procedure
from spherekernels.study.registry import BASELINES, PROCEDURES, baselines_for, kernel_method
from spherekernels.study.scored import Scored, summary
from spherekernels.study.shortcuts import shortcuts
from spherekernels.study.stages import SvmSettings
from spherekernels.validation.arguments import checked_cohorts, checked_target
from spherekernels.validation.facts import Facts
from spherekernels.validation.grouping import with_copies_joined
from spherekernels.validation.targets import Target

_USUAL_METHODS = (AUTO, "heat", "vmf", "cosine", "none rbf")
_ON_ODD_COLUMNS = (
    "The columns {} are unlike the counts or shares around them, as an age or a depth would be, "
    'so "auto" ignores them. The other methods get them: drop them from X for a fair test.'
)


@dataclass(frozen=True)
class Comparison:
    """The result of `compare`, as tidy tables with the columns of a study's.

    Attributes
    ----------
    scores : DataFrame
        A row per `method`: its held-out scores, and the 95% interval of its accuracy.
    contrasts : DataFrame
        A row per pair: the `difference` of `method` less `rival`, its ends and a `verdict`.
    predictions : DataFrame
        A row per method, repeat and sample: what was `predicted` while it was held out.
    cautions : tuple of str
        What a study would warn of, for the first method. `compare` warns of each too.
    cohorts : DataFrame or None
        With cohorts, a row per `cohort` and `method`: its `score` and interval. `pooled` is the
        first method's score there under folds that mix all cohorts.
    transfer : DataFrame or None
        With cohorts, the first method's `score` for each `training` and `test` cohort.
    """

    scores: pd.DataFrame
    contrasts: pd.DataFrame
    predictions: pd.DataFrame
    cautions: tuple[str, ...] = ()
    cohorts: pd.DataFrame | None = None
    transfer: pd.DataFrame | None = None


def compare(
    X: Any,
    y: Any,
    methods: Sequence[Any] | Mapping[str, Any] | None = None,
    groups: Any = None,
    random_state: Any = 0,
    *,
    folds: int = SvmSettings().folds,
    repeats: int | None = None,
    metric: str | None = None,
    class_weight: Any = None,
    cohorts: Any = None,
) -> Comparison:
    """Score classifiers, or regressors, on the same held-out folds, and test their differences.

    The first method is compared with each other, and kernels and maps also as in a study. The
    intervals of all contrasts hold together at 95%.

    Parameters
    ----------
    X : array, sparse matrix or DataFrame of shape (rows, columns)
    y : array of shape (rows,)
        The classes, or numbers to predict. Whole numbers are classes unless `metric` is "r2".
    methods : list, or dict from a name of your own to a method
        A method is a map and a kernel, such as "sqrt heat" or "none rbf"; a kernel alone, under
        sqrt for counts and else l2; "auto", for `SphereSVC(map="auto")`; a baseline ("forest", and
        "logistic" or for numbers "ridge" and "mean"; "total" sees only each row's sum); or any
        scikit-learn estimator. A kernel may also be a `SphereKernel`, alone or as `(map, kernel)`.
        None means auto, heat, vmf, cosine, the unmapped RBF and the baselines.
    groups : array of shape (rows,), optional
        Rows of one group, such as a patient, stay in one fold, and so do copies. An estimator with
        folds of its own, such as `GridSearchCV`, gets folds that keep them whole too.
    random_state : int, RandomState or None
        Seeds the folds, and the estimators that have no seed. A number gives the folds of
        `spherekernels run --seed`.
    folds, repeats : int
        The outer cross-validation. None means 3 repeats, or 1 above 3,000 rows.
    metric : {"accuracy", "balanced_accuracy", "f1_macro", "roc_auc", "r2"}
        What the named methods select by, and what the contrasts are in. None means R² for
        numbers, and accuracy for classes, unless the largest has three times the rows of the
        smallest: then it is balanced accuracy, with balanced classes.
    class_weight : None, "balanced" or dict
        For the named methods. An estimator has its own.
    cohorts : array of shape (rows,), optional
        Each row's laboratory or study. Each is held out once, in place of the folds, and the usual
        metric for two classes is ROC AUC. In `scores`, `p_signal` says whether these cohorts show a
        signal, and `score` with its interval what a new cohort should expect.

    Returns
    -------
    Comparison
        With the DataFrames `scores`, `contrasts` and `predictions`, and any `cautions`.

    References
    ----------
    Nadeau and Bengio (2003), Inference for the generalization error, Machine Learning 52.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> from sklearn.dummy import DummyClassifier
    >>> X, y = load_wine(return_X_y=True)
    >>> result = compare(X, y, {"ours": "sqrt heat", "guess": DummyClassifier()}, repeats=1)
    >>> result.contrasts[["method", "rival", "verdict"]].values.tolist()
    [['ours', 'guess', 'better']]
    """
    target, metric = checked_target(X, y, groups, metric)
    rows = len(target.y)
    cohorts = checked_cohorts(cohorts, rows)
    facts = Facts.of(X.index if hasattr(X, "iloc") else range(rows), group=groups, cohort=cohorts)
    settings = SvmSettings.checked(
        {"folds": folds, "repeats": repeats, "metric": metric, "learning_curve": []}
    )
    is_number = isinstance(random_state, int | np.integer)
    seed = random_state if is_number else check_random_state(random_state).randint(2**31 - 1)
    numbers, table = cache(lambda: as_matrix(X, places_of(X)).astype(np.float64, copy=False)), None
    with suppress(InputError):  # the user's own estimators may take rows that are no numbers
        table = numbers()
    facts = with_copies_joined(_numbered(X) if table is None else table, facts)
    plan = draw_plan(target, facts, settings, seed)
    chosen = _methods(
        [*_USUAL_METHODS, *baselines_for(target)] if methods is None else methods, numbers, target
    )
    has_auto = any(isinstance(method, Procedure) for method in chosen.values())
    odd = odd_columns(numbers()) if has_auto else np.array([], dtype=int)

    def view_of(method: Method) -> View:
        if isinstance(method, KernelMethod):
            return make_view(numbers(), method.map, places_of(X))
        if isinstance(method, Procedure) and odd.size:
            features = np.setdiff1d(np.arange(numbers().shape[1]), odd)
            return View("none", numbers()[:, features], len(features))
        if method in BASELINES.values() or isinstance(method, Procedure):
            return View("none", numbers(), numbers().shape[1])
        return View("none", X.tocsr() if sparse.issparse(X) else X, 0)

    results, shared_map = {}, None
    for name, method in chosen.items():
        if method.family is None or method.map != shared_map:  # else it reuses the distances
            task = Task(view_of(method), target, facts, plan, settings, class_weight, seed)
        shared_map = method.map if method.family else None
        if (outcome := method.cross_validate(task)) is None:
            raise InputError(f"{name} is not positive definite, and {rows:,} rows need landmarks.")
        own = tabulate(task, outcome)
        results[name] = Scored(method, own["svm_folds"], own["svm_predictions"], plan.rule)
    found, first = _comparison(results, task.metric), next(iter(results.values()))
    if cohorts is not None:
        task = replace(task, view=view_of(first.method))
        by_cohort = cohort_scores({k: one.predictions for k, one in results.items()}, task.metric)
        pooled = pooled_scores(task, first.method).assign(method=next(iter(results)))
        by_cohort = by_cohort.drop(columns="pooled").merge(pooled, how="left")
        found = replace(found, cohorts=by_cohort, transfer=transfer(task, first.method))
    tables = defaultdict(pd.DataFrame, headline=found.scores, svm=found.scores)
    tables |= {"svm_folds": first.folds, "classes": pd.DataFrame({"label": target.names})}
    ignored = []
    if table is not None:
        columns = np.array([str(name) for name in getattr(X, "columns", range(table.shape[1]))])
        plain = replace(task, view=View("none", table, table.shape[1]))
        tables["shortcuts"] = shortcuts(plain, columns.astype(object))
        ignored = [_ON_ODD_COLUMNS.format(columns[odd].tolist())] * bool(odd.size)
    if len(target.names):
        tables["model_classes"] = class_rates(first.predictions, None, plan.rule)
    for caution in (cautions := (*cautions_of(tables), *ignored)):
        warnings.warn(caution, UserWarning, stacklevel=2)
    return replace(found, cautions=cautions)


def _numbered(X: Any) -> Matrix:
    """Return rows of numbers that are copies exactly where those of X, such as texts, are."""
    cells = pd.DataFrame(dense(X)).astype(str)
    codes = pd.factorize(pd.util.hash_pandas_object(cells, index=False))[0]
    return np.column_stack([np.ones(len(codes)), codes])


def _comparison(results: dict[str, Scored], metric: str) -> Comparison:
    first, *others = scored = list(results.values())
    names = {result: name for name, result in results.items()}
    usual = {frozenset((pair.ours, pair.theirs)): pair for pair in planned(scored)}
    effects = {both: pair.effect for both, pair in usual.items()}
    pairs = [Contrast(effects.get(frozenset((first, one)), "method"), first, one) for one in others]
    pairs += [pair for both, pair in usual.items() if first not in both]
    contrasts = contrast_table(pairs, metric)
    contrasts.insert(0, "method", [names[pair.ours] for pair in pairs])
    contrasts.insert(1, "rival", [names[pair.theirs] for pair in pairs])
    scores = pd.DataFrame(
        {"method": name, **summary(result, metric)} for name, result in results.items()
    )
    predictions = pd.concat(
        {name: result.predictions for name, result in results.items()}, names=["method"]
    )
    return Comparison(scores, contrasts, predictions.reset_index(0).reset_index(drop=True))


def _methods(given: Any, numbers: Any, target: Target) -> dict[str, Method]:
    """Return the methods by name. `numbers` gives the rows, if a map has to be chosen for them."""
    is_mapping = isinstance(given, Mapping)
    items = [given] if isinstance(given, str) or hasattr(given, "fit") else given
    found: dict[str, Method] = {}
    for item in items:
        method = _method(given[item] if is_mapping else item, numbers, target)
        if not method.takes(target):
            raise InputError(
                f"{method.name} cannot predict this y. Use {baselines_for(target)}, or say with "
                "`metric` what y is: 'r2' for numbers, and 'accuracy' for classes."
            )
        name = f"{method.map} {method.name}" if method.family else method.name
        name = item if is_mapping or item == AUTO else name
        if name in found:
            raise InputError(f"Two methods are called {name!r}. Name them, in a dict.")
        found[name] = method
    if not found:
        raise InputError("Give at least one method, or None for the usual ones.")
    return found


def _method(given: Any, numbers: Any, target: Target) -> Method:
    if isinstance(given, str) and given in BASELINES:
        return BASELINES[given]
    if hasattr(given, "fit") and not inspect.isclass(given):
        return Estimator(type(given).__name__, {type(target): lambda task: given}, is_own=False)
    parts = given.split() if isinstance(given, str) else given
    parts = [AUTO, "heat"] if parts == [AUTO] else parts
    *maps, kernel = parts if isinstance(parts, list | tuple) and parts else [given]
    is_kernel = issubclass(kernel if inspect.isclass(kernel) else type(kernel), SphereKernel)
    if len(maps) > 1 or not (is_kernel or (isinstance(kernel, str) and kernel in KERNELS)):
        raise InputError(
            f"Unknown method {given!r}. {suggest(kernel, [AUTO, *KERNELS, *BASELINES])} "
            "A method is a kernel, a map and a kernel as in 'sqrt heat', or a classifier object."
        )
    family = family_of(kernel) if is_kernel else KERNELS[kernel]
    if maps == [AUTO] and family.on_sphere:
        return PROCEDURES[type(target)](family)
    rows: Matrix = numbers()
    map = maps[0] if maps else usual_map(rows) if family.on_sphere else "none"
    check_choice(f"map for {family.name}", map, SPHERE_MAPS if family.on_sphere else FLAT_MAPS)
    return kernel_method(map, family, target)
