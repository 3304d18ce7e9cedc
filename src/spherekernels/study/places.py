"""A model of places: its score by distance from the training places, and its map."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import isotonic_regression
from scipy.spatial import KDTree
from sklearn.base import clone
from sklearn.utils.class_weight import compute_sample_weight

from spherekernels.base.arrays import Array, dense
from spherekernels.base.errors import InputError
from spherekernels.base.sampling import sample_rows
from spherekernels.maps.globe import Chart, degrees_of, kilometres
from spherekernels.study.baselines import class_weights
from spherekernels.study.methods import Task
from spherekernels.study.procedure import USUAL_LEVEL

DISTANCE_COLUMNS = "km_from km_to rows error guess_error skill coverage verdict map_share"
FIELD_COLUMNS = "latitude longitude estimate half_width familiarity predicted probability km"
GOOD, WEAK, USELESS = "good", "weak", "no better than a guess"
_GOOD_FROM, _WEAK_FROM = 0.5, 0.1  # of a guess's error that the model takes away
_LADDER = np.outer(10.0 ** np.arange(-3, 5), [1, 2.5, 5]).ravel()  # km
_MOST_BANDS, _SPLITS_A_BAND, _FEWEST_ROWS, _MOST_STATIONS = 7, 6, 15, 1500
_LEFT_OUT = 0.3  # of the stations, unless one hole takes more
_CELLS_ACROSS = 160


def field(model: Any, stations: Array) -> pd.DataFrame:
    """Return what the model says in cells of equal area, over a view that fits its stations."""
    cells = Chart.of(stations).cells(_CELLS_ACROSS).reshape(-1, 3)
    cells = cells[~np.isnan(cells[:, 0])]
    table = pd.DataFrame(dict(zip(("latitude", "longitude"), degrees_of(cells), strict=True)))
    table["km"], table["familiarity"] = _away(stations, cells), model.familiarity(cells)
    if hasattr(model, "classes_"):
        said, p = model.predict(cells), model.predict_proba(cells)
        own = p[np.arange(len(p)), np.searchsorted(model.classes_, said)]
        return table.assign(predicted=said, probability=own)
    ends = model.predict_interval(cells, USUAL_LEVEL)
    return table.assign(estimate=model.predict(cells), half_width=np.ptp(ends, axis=1) / 2)


def by_distance(task: Task, model: Any, predictions: pd.DataFrame, km: Array) -> pd.DataFrame:
    """Return the held-out error in bands of distance to the nearest training place.

    Beside the plan's own predictions, it refits the `model` at its settings without all stations
    in some discs. `skill` is the share of a guess's error that the model takes away, and
    `map_share` the share of the distances `km` that lie in the band.
    """
    X, target, plan = dense(task.view.rows), task.target, task.plan.once
    edges, start = _edges(X), 0
    parts = []
    for split in plan.splits:
        own, start = predictions[start : start + len(split.test)], start + len(split.test)
        ends = own[["low", "high"]].to_numpy() if "low" in own else None
        parts.append(_errors(task, split.train, split.test, own[target.columns[1]], ends))
    refit = _at_its_settings(model)
    for train, test in _holes(X, edges[1:], task.seed_for("holes")):
        with suppress(InputError):  # too few of a class may be left
            refit.fit(X[train], target.given[train])
            ends = None if len(target.names) else refit.predict_interval(X[test], USUAL_LEVEL)
            parts.append(_errors(task, train, test, refit.predict(X[test]), ends))
    rows = pd.concat(parts)
    rows["band"] = np.searchsorted(edges, rows.km.clip(1e-12, edges[-1])) - 1
    # A station counts once in each band, however often it was left out.
    stations = rows.groupby(["band", "row"]).mean().groupby("band")
    bands = stations.mean().assign(rows=stations.size())
    bands = bands[(bands.rows >= _FEWEST_ROWS) | (bands.rows == bands.rows.max())]
    bands["km_to"] = edges[bands.index + 1]
    bands["km_from"] = bands.km_to.shift(fill_value=0)
    bands["skill"] = (1 - bands.error / bands.guess_error).replace(-np.inf, -1).fillna(0)
    # Few discs make a band's skill noisy, and it can hardly rise with distance.
    steady = isotonic_regression(bands.skill.clip(0), weights=bands.rows, increasing=False).x
    bands["verdict"] = np.select(
        [steady >= _GOOD_FROM, steady >= _WEAK_FROM], [GOOD, WEAK], USELESS
    )
    bands["map_share"] = np.diff([0, *(np.mean(km <= end) for end in bands.km_to)])
    return bands.reindex(columns=DISTANCE_COLUMNS.split())


def _at_its_settings(model: Any) -> Any:
    """Return an unfitted model with the kernel and the C or penalty that this one chose."""
    best = model.best_params_
    cell = {"costs": [best["C"]], "cv": 2} if "C" in best else {"penalties": [best["penalty"]]}
    return clone(model).set_params(kernel=model.kernel_, approximate=False, width_steps=[0], **cell)


def _errors(task: Task, train: Array, test: Array, said: Any, ends: Array | None) -> pd.DataFrame:
    """Return each test row's distance, its error and a guess's: squared, or a weight if wrong."""
    X, true, known = dense(task.view.rows), task.target.given[test], task.target.given[train]
    table = pd.DataFrame({"row": test, "km": _away(X[train], X[test])})
    if ends is None:
        guess = pd.Series(known).mode()[0]
        # A model that weighs rare classes up errs more often than a guess, on purpose.
        weights = compute_sample_weight(class_weights(task), task.target.given)[test]
        return table.assign(
            error=weights * (np.asarray(said) != true), guess_error=weights * (true != guess)
        )
    table["coverage"] = 1.0 * ((ends[:, 0] <= true) & (true <= ends[:, 1]))
    return table.assign(
        error=(np.asarray(said) - true) ** 2, guess_error=(true - known.mean()) ** 2
    )


def _away(stations: Array, places: Array) -> Array:
    return kilometres(KDTree(stations).query(places)[0])


def _edges(X: Array) -> Array:
    """Return round distances from 0, past the stations' spacing, to about half their extent."""
    places = np.unique(X, axis=0)
    spacing = np.median(kilometres(KDTree(places).query(places, [2])[0]))
    extent = np.quantile(kilometres(np.linalg.norm(places - places[0], axis=1)), 0.9)
    first = np.searchsorted(_LADDER, spacing)
    steps = _LADDER[first : max(first + 1, np.searchsorted(_LADDER, extent / 2, "right"))]
    return np.array([0, *steps[:: -(-len(steps) // _MOST_BANDS)]])


def _holes(X: Array, radii: Array, seed: int) -> Iterator[tuple[Array, Array]]:
    """Yield splits that leave out all stations in some discs, a little wider than each radius."""
    rng, some = np.random.default_rng(seed), sample_rows(len(X), _MOST_STATIONS, seed)
    for radius in np.repeat(1.3 * radii, _SPLITS_A_BAND):
        is_out = np.zeros(len(some), bool)
        for centre in rng.permutation(some)[:100]:
            wider = is_out | (kilometres(np.linalg.norm(X[some] - X[centre], axis=1)) < radius)
            if wider.mean() <= (_LEFT_OUT if is_out.any() else 1 - _LEFT_OUT):
                is_out = wider
        if is_out.any():
            yield some[~is_out], some[is_out]
