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
from spherekernels.read.values import parse_target
from spherekernels.study.matching import check_match
from spherekernels.study.new_scores import as_classes, class_report, number_report, rejection_report
from spherekernels.study.procedure import USUAL_LEVEL
from spherekernels.study.saved_model import SavedModel

UNSURE = "unsure"
_ROWS_PER_REPORT = 20_000
_MOST_CELLS = 2_000_000
_STRANGE, _TOO_MANY_STRANGE = 0.05, 0.25
_NO_DOUBT = "The model was saved with no probabilities or familiarity."


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """A saved model with the recipe by which its study read the rows. See `load_model`.

    `tell` hears the progress, the notes and the cautions. Without it, cautions are warnings.
    """

    saved: SavedModel
    tell: Callable[[str], None] | None = None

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
        model, names, place = self.saved, self.saved.classes, name_of(as_paths(data)[0])
        if model.has_clusters and {"label", "labels", "target"} & set(options):
            raise InputError("Clusters have no true labels to score. Remove --label or --target.")
        if names and (level is not None or options.get("target") is not None):
            raise InputError("--level and --target are for a model of a number, not of classes.")
        limits = _checked_limits(model, probability=min_probability, familiarity=min_familiarity)
        level = USUAL_LEVEL if level is None else level
        new = read_new_rows(data, model.columns, model.recipe, names, **options)
        with at(place):
            new, mismatch = check_match(new, model, allow_mismatch)
        table = _answers(model, new, level, self.tell)
        with at(options.get("labels") or place):
            scores = _score(table, model, new, level, limits, options)
        notes, cautions = new.notes.tolist(), [mismatch]
        if landmarks := getattr(model.estimator, "n_landmarks_", None):
            notes.insert(0, f"The model is approximate, on {landmarks:,} landmarks.")
        if model.threshold:
            positive, least = model.threshold
            notes += [f"A row is called {positive!r} where its probability is above {least:.3g}."]
        if not names and np.isinf(table.high.astype(float)).any():
            cause = f"The model has too few rows for --level {level:g}"
            cautions.append(f"{cause}, so its intervals are infinite.")
        if model.knows_its_doubt:
            cautions.append(_on_strange_rows(table.familiarity.dropna()))
        else:
            notes.append(f"{_NO_DOUBT} Run the study again for them.")
        if reasons := _unsure_rows(table, limits, names):
            table.loc[list(reasons), "predicted"] = UNSURE if names else np.nan
            table.loc[list(reasons), "problem"] = list(reasons.values())
        table.attrs.update(notes=notes, scores=scores)
        self._report(notes, cautions)
        return table

    def predict_grid(self, step: float | None = None, **how: Any) -> pd.DataFrame:
        """Return the table of `predict --grid`: a model of places, every `step` degrees.

        The grid covers a view of the model's stations. `level` and the limits are as in `predict`.
        """
        model = self.saved
        recipe, stations = Recipe.from_json(model.recipe), dense(model.stations)
        if model.map.name != "l2" or not are_places(stations):
            raise InputError("--grid is for a model of places. Give this one a file of new rows.")
        south, north, west, east = Chart.of(stations).degrees()
        if step is None:  # a round step, for 100 to 250 across
            rounded = np.outer(10.0 ** np.arange(-8, 1), [1, 2, 5]).ravel()
            step = rounded[np.searchsorted(rounded, max(north - south, east - west) / 250)]
        if not step > 0 or (north - south) * (east - west) / step**2 > _MOST_CELLS:
            raise InputError(f"--grid takes a step in degrees, for up to {_MOST_CELLS:,} cells.")
        ends = (south, north), (west, east)
        lines = ((np.arange(np.floor(a / step), np.ceil(b / step)) + 0.5) * step for a, b in ends)
        lat, lon = (axis.ravel() for axis in np.meshgrid(*lines, indexing="ij"))
        lat, lon = lat.clip(-90, 90).round(10), ((lon + 180) % 360 - 180).round(10)
        points = points_on_globe(lat, lon)
        rows = pd.DataFrame(points, columns=model.columns)
        if recipe.transform == "sphere":
            rows = pd.DataFrame(dict(zip(recipe.inputs, (lat, lon), strict=True)))
        # Much of a grid lies far from any station, which needs no caution.
        table = Model(model, lambda _: None).predict(rows, allow_mismatch=True, **how)
        km = kilometres(KDTree(stations).query(points)[0])
        self._report([f"The grid's step is {step:g}°."], [])
        return table.assign(latitude=lat, longitude=lon, km_to_station=km.round(3))

    def _report(self, notes: list[str], cautions: list[str]) -> None:
        objection = self.saved.objection and f"Do not rely on this model. {self.saved.objection}"
        for message in filter(None, [*(notes if self.tell else ()), objection, *cautions]):
            if self.tell:
                self.tell(f"note: {message}")
            else:
                warnings.warn(message, UserWarning, stacklevel=3)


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


def _score(
    table: pd.DataFrame,
    model: SavedModel,
    new: NewRows,
    level: float,
    limits: dict[str, float],
    options: dict[str, Any],
) -> str:
    """Add the true values to the table, if they were asked for, and return its scores."""
    if new.labels is None:
        return ""
    if names := model.classes:
        table["label"] = as_classes(new.labels.tolist(), names)
        parts = [class_report(table, names)]
        if model.knows_its_doubt and (limits or not table.label.isin([*names, ""]).all()):
            limits = limits or {"familiarity": _STRANGE}
            rejected = table.index.isin(list(_unsure_rows(table, limits, names)))
            parts.append(rejection_report(table, rejected, names, limits))
    else:
        name, decimal = str(options.get("target") or options.get("label")), options.get("decimal")
        table["observed"] = parse_target(new.labels.tolist(), new.ids.tolist(), name, decimal)
        parts = [number_report(table, level)]
    if seen := model.count_training_rows(new.X[new.problems == ""]):
        parts.append(f"{seen:,} of these rows trained the model, so this score flatters it.")
    return "\n".join(parts)


def _answers(
    model: SavedModel, new: NewRows, level: float, progress: Callable[[str], None] | None
) -> pd.DataFrame:
    """Return a row for each new one. It is empty where that has a problem."""
    usable, names = np.flatnonzero(new.problems == ""), model.classes
    parts = [model.answers(np.arange(1.0, new.X.shape[1] + 1)[None], level).iloc[:0]]
    for block in slices(len(usable), _ROWS_PER_REPORT):
        parts.append(model.answers(new.X[usable[block]], level, new.matched[usable[block]]))
        if progress and block.stop < len(usable):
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


def _checked_limits(model: SavedModel, **given: float | None) -> dict[str, float]:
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
