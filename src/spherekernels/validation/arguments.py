"""What `fit` takes beside the rows, checked: classes, groups, weights and the splits to search."""

from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from sklearn.model_selection import check_cv
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_consistent_length, column_or_1d

from spherekernels.base.arrays import Array, Matrix
from spherekernels.base.errors import InputError, check_choice, check_count
from spherekernels.validation.metrics import CLASS_METRICS
from spherekernels.validation.plan import Fit, plain_fits
from spherekernels.validation.targets import Classes, Numbers, Target

_USUAL_FOLDS = 5


def checked_target(X: Any, y: Any, groups: Any, metric: str | None) -> tuple[Target, str | None]:
    """Return what `compare` is to predict, and the metric if it is one for classes.

    Whole numbers are classes, unless the metric is "r2".
    """
    check_choice("metric", metric, (None, "r2", "f1_macro", *(one.name for one in CLASS_METRICS)))
    values = pd.Series(np.ravel(y)).infer_objects()
    is_fraction = values.dtype.kind == "f" and (values.dropna() % 1).any()
    if metric == "r2" or (metric is None and is_fraction):
        return Numbers(checked_numbers(X, y, groups)), None
    return Classes(checked_labels(X, y, groups, "compare")), metric


def checked_labels(X: Any, y: Any, groups: Any, caller: str) -> Array:
    """Return `y` as an array with one class for each row of X, and check the groups beside it."""
    labels = _one_for_each_row(X, y, groups, caller, "class")
    check_classification_targets(labels)
    return labels


def checked_numbers(X: Any, y: Any, groups: Any) -> Array:
    """Return `y` as a finite number for each row of X, and check the groups beside it."""
    given = _one_for_each_row(X, y, groups, "A regression", "target")
    values = pd.to_numeric(pd.Series(given), errors="coerce").to_numpy(np.float64)
    if (bad := np.flatnonzero(~np.isfinite(values))).size:
        raise InputError(
            f"The target of row {bad[0]} (counting from 0) is {given.tolist()[bad[0]]!r}. Give "
            "finite numbers; classes are for SphereSVC."
        )
    if np.ptp(values) == 0:
        raise InputError(f"The target is {values[0]:g} in every row, so there is nothing to learn.")
    return values


def _one_for_each_row(X: Any, y: Any, groups: Any, caller: str, noun: str) -> Array:
    if y is None:
        raise InputError(f"{caller} requires y to be passed, but the target y is None.")
    given = column_or_1d(y, warn=True)
    check_consistent_length(X, given, groups)
    if groups is not None and np.ndim(groups) != 1:
        raise InputError(f"groups has the shape {np.shape(groups)}. Give one value for each row.")
    for what, values in {noun: given, "group": [] if groups is None else groups}.items():
        if (missing := np.flatnonzero(pd.isna(np.asarray(values)))).size:
            raise InputError(
                f"The {what} of row {missing[0]} (counting from 0) is NaN or missing. Fill it."
            )
        if what != "target" and len({isinstance(v, str) for v in np.ravel(values).tolist()}) > 1:
            raise InputError(f"The {what} is text in some rows and a number in others. Use one.")
    return given


def checked_cohorts(cohorts: Any, rows: int) -> Array | None:
    """Return each row's cohort as text, or None if none was given."""
    if cohorts is None:
        return None
    if np.shape(cohorts) != (rows,):
        raise InputError(f"cohorts has the shape {np.shape(cohorts)}. Give one a row: {rows}.")
    if (missing := np.flatnonzero(pd.isna(np.asarray(cohorts)))).size:
        raise InputError(f"The cohort of row {missing[0]} (counting from 0) is missing. Fill it.")
    return np.asarray(cohorts).astype(str)


def checked_weights(sample_weight: Any, rows: int) -> Array | None:
    """Return a weight for each row, or None if none was given."""
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight, dtype=np.float64)
    if weights.shape not in ((), (rows,)):
        raise InputError(f"sample_weight has shape {weights.shape}. Give one weight a row: {rows}.")
    weights = np.broadcast_to(weights, rows)
    if (bad := np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))).size:
        raise InputError(
            f"The sample_weight of row {bad[0]} (counting from 0) is {weights[bad[0]]}. "
            "Use finite numbers, none of them negative."
        )
    if not weights.any():
        raise InputError("Every sample_weight is zero. Give some rows a weight above zero.")
    return weights


def estimator_splits(
    cv: Any, X: Matrix, labels: Array, groups: Any, used: Array, units: Array, seed: int
) -> list[Fit]:
    """Return the splits that an estimator's `cv` asks for, counted within the `used` rows.

    `units` has the group of each of those, or the first of its copies.
    """
    groups = None if groups is None else np.asarray(groups)
    if cv is None or isinstance(cv, Integral | float | str):
        labels, groups = labels[used], None if len(np.unique(units)) == len(units) else units
        smallest = min(len(np.unique(units[labels == name])) for name in np.unique(labels))
        folds = min(_USUAL_FOLDS, max(2, smallest)) if cv is None else check_count("cv", cv, 2)
        return plain_fits(Classes(labels).draw_folds(folds, 1, seed, groups))
    if len(set(labels[used].tolist())) < 2:
        raise InputError(f"There is only one class, {str(labels[used[0]])!r}. Give two or more.")
    rows, fits = np.arange(len(labels)), []
    for train, test in check_cv(cv, labels, classifier=True).split(X, labels, groups):
        if groups is not None and (both := np.intersect1d(groups[train], groups[test])).size:
            raise InputError(
                f"cv puts group {str(both[0])!r} on both sides of a split. "
                "Use a splitter for groups, such as StratifiedGroupKFold, or a number."
            )
        fits.append(Fit(rows[train], (rows[test],)))
    return among(fits, used)


def among(fits: list[Fit], rows: Array) -> list[Fit]:
    """Return the splits on these sorted rows alone, and counted within them."""

    def kept(part: Array) -> Array:
        return np.searchsorted(rows, part[np.isin(part, rows)])

    cut = [Fit(kept(fit.train), (kept(fit.tests[0]),)) for fit in fits]
    if not (usable := [fit for fit in cut if len(fit.train) and len(fit.tests[0])]):
        raise InputError("cv gives no split with both training and test rows. Use a number.")
    return usable


def fold_numbers(fits: list[Fit], rows: int) -> Array:
    """Return for each row the last split that tests it, or −1."""
    folds = np.full(rows, -1)
    for number, fit in enumerate(fits):
        folds[fit.tests[0]] = number
    return folds
