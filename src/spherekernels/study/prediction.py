"""Predicting new rows with a saved model: one table for the command and for Python."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from spherekernels.base.arrays import dense
from spherekernels.base.errors import InputError, at
from spherekernels.base.threads import slices
from spherekernels.maps.globe import Chart, kilometres, points_on_globe
from spherekernels.maps.kinds import are_places
from spherekernels.read.formats.load import Paths, as_paths
from spherekernels.read.formats.source import name_of
from spherekernels.read.new_rows import NewRows, read_new_rows
from spherekernels.read.recipe import Recipe
from spherekernels.read.targets import parse_target
from spherekernels.study.matching import check_match
from spherekernels.study.new_scores import as_classes, class_report, number_report, rejection_report
from spherekernels.study.procedure import USUAL_LEVEL
from spherekernels.study.saved_model import SavedModel

UNSURE = "unsure"
_ROWS_PER_REPORT = 20_000
_MOST_CELLS = 2_000_000
_STRANGE, _TOO_MANY_STRANGE = 0.05, 0.25
_NO_DOUBT = "The model was saved with no probabilities or familiarity."


@dataclass(frozen=True)
class Prediction:
    """`notes` tell how the rows were read, and `cautions` why the answers may be wrong.

    `scores` is text, for rows whose true values were given.
    """

    table: pd.DataFrame
    notes: list[str]
    cautions: list[str]
    scores: str


class Model:
    """A saved model with the recipe by which its study read the rows. See `load_model`."""

    def __init__(self, saved: SavedModel) -> None:
        self._saved = saved

    def predict(
        self,
        data: Paths,
        *,
        level: float | None = None,
        min_probability: float | None = None,
        min_familiarity: float | None = None,
        allow_mismatch: bool = False,
        **options: Any,
    ) -> pd.DataFrame:
        """Return the table that `spherekernels predict` writes, for a file or a DataFrame.

        The arguments are the command's flags. Its cautions come as warnings, and the table's
        `attrs` hold its "notes" and, given `label` or `target`, its "scores".
        """
        limits = {"probability": min_probability, "familiarity": min_familiarity}
        found = predict_rows(self._saved, data, level, limits, allow_mismatch, options)
        for caution in found.cautions:
            warnings.warn(caution, UserWarning, stacklevel=2)
        found.table.attrs.update(notes=found.notes, scores=found.scores)
        return found.table

    def predict_grid(
        self, step: float | None = None, *, level: float | None = None
    ) -> pd.DataFrame:
        """Return the table of `predict --grid`: a model of places, every `step` degrees."""
        return predict_grid(self._saved, step, level, {}).table


def load_model(path: str | Path) -> Model:
    """Open a study's `model.npz`, or an estimator's file, to predict files and DataFrames.

    Unlike `SphereSVC.load`, it finds the model's columns by name and redoes what the study did to
    its rows, such as counting words or taking returns.

    Parameters
    ----------
    path : str or Path
        A file that a study or `save` wrote.

    Returns
    -------
    Model
        Its `predict` returns the table of `spherekernels predict`.

    References
    ----------
    The manual's page "New rows".

    Examples
    --------
    >>> import tempfile, sklearn.datasets, spherekernels
    >>> X, y = sklearn.datasets.load_wine(return_X_y=True, as_frame=True)
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     spherekernels.SphereSVC().fit(X[::2], y[::2]).save(f"{folder}/model.npz")
    ...     load_model(f"{folder}/model.npz").predict(X[1::2]).predicted.iloc[0]
    '0'
    """
    return Model(SavedModel.load(Path(path)))


def predict_rows(
    model: SavedModel,
    data: Paths,
    level: float | None,
    limits: dict[str, float | None],
    allow_mismatch: bool,
    options: dict[str, Any],
    progress: Callable[[str], None] = lambda message: None,
) -> Prediction:
    """Read new rows as the model's were read, check that they match it, and predict them."""
    names, place = model.classes, name_of(as_paths(data)[0])
    if model.has_clusters and {"label", "labels", "target"} & set(options):
        raise InputError("Clusters have no true labels to score. Leave out --label or --target.")
    if names and (level is not None or options.get("target") is not None):
        raise InputError("--level and --target are for a model of a number. This one has classes.")
    least, level = _checked_limits(limits, model), USUAL_LEVEL if level is None else level
    new = read_new_rows(data, model.columns, model.recipe, names, **options)
    with at(place):
        new, mismatch = check_match(new, model, allow_mismatch)
    table, notes, scores = _answers(model, new, level, progress), new.notes.tolist(), ""
    if landmarks := getattr(model.estimator, "n_landmarks_", None):
        notes.insert(0, f"The model is approximate, on {landmarks:,} landmarks.")
    if model.threshold:
        positive, above = model.threshold
        notes.append(f"A row is called {positive!r} where its probability is above {above:.3g}.")
    if not model.knows_its_doubt:
        notes.append(f"{_NO_DOUBT} Run the study again for them.")
    if new.labels is not None:
        with at(options.get("labels") or place):
            if names:
                table["label"] = as_classes(new.labels.tolist(), names)
                scores = class_report(table, names)
            else:
                name = str(options.get("target") or options.get("label"))
                cells, ids = new.labels.tolist(), new.ids.tolist()
                table["observed"] = parse_target(cells, ids, name, options.get("decimal"))
                scores = number_report(table, level)
        if names and model.knows_its_doubt and (least or not table.label.isin([*names, ""]).all()):
            usual = least or {"familiarity": _STRANGE}
            rejected = table.index.isin(list(_unsure_rows(table, usual, names)))
            scores += rejection_report(table, rejected, names, usual)
        if seen := model.count_training_rows(new.X[new.problems == ""]):
            scores += f"\n{seen:,} of these rows trained the model, so this score flatters it."
    cautions = [*_objections(model), mismatch]
    if not names and np.isinf(table.high.astype(float)).any():
        cautions += [
            f"The model has too few rows for --level {level:g}, so its intervals are infinite."
        ]
    if model.knows_its_doubt:
        cautions += [_on_strange_rows(table.familiarity.dropna())]
    if reasons := _unsure_rows(table, least, names):
        table.loc[list(reasons), "predicted"] = UNSURE if names else np.nan
        table.loc[list(reasons), "problem"] = list(reasons.values())
    return Prediction(table, notes, list(filter(None, cautions)), scores.lstrip("\n"))


def predict_grid(
    model: SavedModel, step: float | None, level: float | None, limits: dict[str, float | None]
) -> Prediction:
    """Predict a regular grid of latitude and longitude, over a view of the model's stations."""
    recipe, stations = Recipe.from_json(model.recipe), dense(model.stations)
    if model.map.name != "l2" or not are_places(stations):
        raise InputError("--grid is for a model of places. Give this one a file of new rows.")
    south, north, west, east = Chart.of(stations).degrees()
    if step is None:  # a round step, for 100 to 250 across
        rounded = np.outer(10.0 ** np.arange(-8, 1), [1, 2, 5]).ravel()
        step = rounded[np.searchsorted(rounded, max(north - south, east - west) / 250)]
    if not step > 0 or (north - south) * (east - west) / step**2 > _MOST_CELLS:
        raise InputError(f"--grid takes a step in degrees that gives up to {_MOST_CELLS:,} cells.")
    ends = (south, north), (west, east)
    lines = ((np.arange(np.floor(a / step), np.ceil(b / step)) + 0.5) * step for a, b in ends)
    lat, lon = (axis.ravel() for axis in np.meshgrid(*lines, indexing="ij"))
    lat, lon = lat.clip(-90, 90).round(10), ((lon + 180) % 360 - 180).round(10)
    points = points_on_globe(lat, lon)
    rows = pd.DataFrame(points, columns=model.columns)
    if recipe.transform == "sphere":
        rows = pd.DataFrame(dict(zip(recipe.inputs, (lat, lon), strict=True)))
    table = predict_rows(model, rows, level, limits, True, {}).table
    km = kilometres(KDTree(stations).query(points)[0])
    table = table.assign(latitude=lat, longitude=lon, km_to_station=km.round(3))
    return Prediction(table, [f"The grid's step is {step:g}°."], _objections(model), "")


def _objections(model: SavedModel) -> list[str]:
    return [f"Do not rely on this model. {model.objection}"] if model.objection else []


def _answers(
    model: SavedModel, new: NewRows, level: float, progress: Callable[[str], None]
) -> pd.DataFrame:
    """Return a row for each new one. It is empty where that has a problem."""
    usable, names = np.flatnonzero(new.problems == ""), model.classes
    parts = [model.answers(np.arange(1.0, new.X.shape[1] + 1)[None], level).iloc[:0]]
    for block in slices(len(usable), _ROWS_PER_REPORT):
        parts.append(model.answers(new.X[usable[block]], level, new.matched[usable[block]]))
        if block.stop < len(usable):
            progress(f"{block.stop:,} of {len(usable):,} rows")
    found = pd.concat(parts).set_axis(usable)
    table = pd.DataFrame({"id": new.ids, "predicted": "", "problem": new.problems})
    table["predicted"] = found.predicted.reindex(table.index, fill_value="" if names else np.nan)
    table = table.join(found.drop(columns="predicted"))
    scores = 0 if model.has_clusters else len(names) or 2  # a number has its interval's two ends
    table.insert(3 + scores, "matched", new.matched.round(4))
    return table


def _unsure_rows(table: pd.DataFrame, limits: dict[str, float], names: list[str]) -> dict[int, str]:
    """Return the rows that are under a limit, each with that reason."""
    rows = np.flatnonzero(table.problem == "")
    guesses, reasons = table.predicted.to_numpy()[rows], {}
    for what, least in limits.items():
        columns = [what] if what in table else [f"{what}_{name}" for name in names]
        column = 0 if what in table else pd.Index(names).get_indexer(guesses)
        values = table[columns].to_numpy(float)[rows, column]
        for k in np.flatnonzero(values < least):
            guess = f"{str(guesses[k])!r}" if names else f"{guesses[k]:.4g}"
            reasons[rows[k]] = f"{UNSURE}: the {what} of the guess {guess} is under {least:g}"
    return reasons


def _on_strange_rows(familiarity: pd.Series) -> str:
    strange = int((familiarity <= _STRANGE).sum())
    if strange < max(3, _TOO_MANY_STRANGE * len(familiarity)):
        return ""
    return (
        f"{strange:,} of {len(familiarity):,} rows are unlike the training rows (familiarity of "
        f"{_STRANGE} or less), where one in twenty would be usual. Their results may be wrong."
    )


def _checked_limits(given: dict[str, float | None], model: SavedModel) -> dict[str, float]:
    limits = {what: least for what, least in given.items() if least is not None}
    if (model.has_clusters or not model.classes) and "probability" in limits:
        raise InputError("--min-probability is for a model of classes. Use --min-familiarity.")
    for what, least in limits.items():
        if not 0 <= least <= 1:
            raise InputError(f"--min-{what} is from 0 to 1, but {least:g} was given.")
        if not model.knows_its_doubt:
            raise InputError(f"{_NO_DOUBT} Leave out --min-{what}, or run the study again.")
        if UNSURE in model.classes:
            raise InputError(f"A class is named {UNSURE!r}. Filter by the {what} instead.")
    return limits
