"""What the classifier and the regressor share: the map, what they say about a row, and the file."""

import json
import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from spherekernels.base.arrays import Array, Matrix, Places, as_matrix, places_of
from spherekernels.base.errors import InputError, check_choice, check_count, check_positive
from spherekernels.kernels.registry import family_of
from spherekernels.learner import model_file
from spherekernels.learner.expansion import Expansion
from spherekernels.learner.familiarity import Reference
from spherekernels.learner.grid import WIDEST_STEP, ScaledKernel
from spherekernels.learner.influence import column_influence
from spherekernels.learner.screening import maps_to_try
from spherekernels.learner.training import Training
from spherekernels.maps.compositions import least_values, shares
from spherekernels.maps.kinds import AUTO, are_places
from spherekernels.maps.named import ALL_MAPS, SphereMap
from spherekernels.maps.normalizer import checked_rows
from spherekernels.maps.ranks import RANKS, RankWeights
from spherekernels.maps.sphere import UnfitMapError
from spherekernels.migrations import Migrating
from spherekernels.validation.rules import RESAMPLED, beats_chance, main_score
from spherekernels.validation.targets import Target

_SUMS = ("vectors", "sizes", "coefficients", "intercepts", "directions", "slopes")
_LEARNT = {"idf_weights": "idf", "centre": "centre", "spread": "spread"}  # a value a column


class SphereLearner(Migrating, BaseEstimator, ABC):
    """A map onto the sphere, and then margins that are weighted sums of kernels."""

    _map: SphereMap
    _expansion: Expansion
    _reference: Reference | None  # None in a model that was saved without it
    _recipe = ""  # how a study read the rows; kept so that `load` and `save` lose nothing
    _objection = ""  # why the model should not be used, if there is a reason
    _least_share: float | None = None  # the smallest share that a shallow training row resolved
    _finds_odd_columns = True  # a study's reader has done that already, and as the user asked

    def familiarity(self, X: Any) -> Array:
        """Return for each row a p-value for "it is like the training rows". Small means unlike.

        Of new rows from the training rows' source, about 5% get 0.05 or less. It joins the row's
        distance from them, its share of features that none of them had, and a classifier's doubt.
        """
        return self._familiarity(self._checked(X), places_of(X))

    def influence(self, X: Any) -> pd.DataFrame:
        """Return how much each column drives the results for these rows: its feature importance.

        Returns
        -------
        DataFrame
            A row per column of X, in order. `influence` is its share, from 0 to 1. `toward` is the
            class that more of it speaks for, or for a number "higher" or "lower". Held-out rows
            give the fairer view.
        """
        mean, rows = self._known("influence").mean, self._mapped(X)
        mean = mean if mean.any() else np.ravel(rows.mean(axis=0))  # of under five groups, none
        sources = self._map.sources(self.n_features_in_)
        parts, toward = column_influence(
            self._expansion, self._conclusions, rows, mean, sources, self.n_jobs
        )
        columns = getattr(X, "columns", getattr(self, "feature_names_in_", None))
        return pd.DataFrame({"influence": parts, "toward": self._directions()[toward]}, columns)

    def save(self, path: str | Path) -> None:
        """Write the fitted model as plain arrays, for `load` and for the command line."""
        check_is_fitted(self, "kernel_")
        map, expansion, reference = self._map, self._expansion, self._reference
        about = {
            "params": model_file.plain_params(self.get_params(deep=False)),
            "kernel": model_file.plain_kernel(expansion.kernel.kernel),
            "n": expansion.kernel.n,
            "typical": expansion.kernel.typical,
            "converged": expansion.converged,
            "map": map.arguments,
            "pseudoshare": map.pseudoshare,
            "best_params": self.best_params_,
            "best_score": self.best_score_,
            "recipe": self._recipe,
            "landmarks": self.n_landmarks_,
            "objection": self._objection,
            "least_share": self._least_share,
        }
        names = getattr(self, "feature_names_in_", None)
        arrays = {
            "columns": None if names is None else names.astype(str),
            "ignored": map.ignored,
            **{name: getattr(map, field) for field, name in _LEARNT.items()},
            **{name: getattr(expansion, name) for name in _SUMS},
            **_named("ranks_", map.ranks),
            **_named("reference_", reference),
            **{f"cv_{key}": value for key, value in self.cv_results_.items() if key != "params"},
        }
        if reference is not None and reference.rows is expansion.vectors:
            del arrays["reference_rows"]
        if not ((single := expansion.vectors.astype(np.float32)) != expansion.vectors).sum():
            arrays["vectors"] = single
        self._store_own(about, arrays)
        model_file.write_model(Path(path), about, arrays)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Open a saved model. It predicts as the fitted one did; a classifier lacks only `svc_`."""
        model = open_learner(Path(path), [cls])
        assert isinstance(model, cls)
        return model

    def _restore(self, about: dict[str, Any], arrays: dict[str, Any]) -> None:
        """Take the fitted state from a file's content. Any error means that the file is damaged."""
        kernel, vectors = about["kernel"], as_matrix(arrays["vectors"]).astype(np.float64)
        scaled = ScaledKernel(
            kernel["name"], model_file.kernel_from(kernel), about["n"], about["typical"]
        )
        sums: dict[str, Any] = {name: arrays.get(name) for name in _SUMS[1:]}
        self._expansion = Expansion(scaled, vectors, converged=about["converged"], **sums)
        blank = SphereMap(**about["map"], pseudoshare=about["pseudoshare"])
        self.n_features_in_ = width = blank.given_columns(vectors.shape[1])
        learnt = {k: arrays[name].reshape(width) for k, name in _LEARNT.items() if name in arrays}
        ranks = RankWeights(**_under("ranks_", arrays)) if blank.map == RANKS else None
        self._map = replace(blank, ranks=ranks, ignored=arrays.get("ignored"), **learnt)
        self._reference = None
        if known := _under("reference_", arrays):
            self._reference = Reference(**{"rows": vectors} | known)
        self._recipe, self._objection = about["recipe"], about["objection"]
        self._least_share, self.n_landmarks_ = about["least_share"], about["landmarks"]
        if "columns" in arrays:
            self.feature_names_in_ = arrays["columns"].reshape(width).astype(object)
        results = {key[3:]: value for key, value in arrays.items() if key.startswith("cv_")}
        cells = pd.DataFrame({key[6:]: results[key] for key in results if key.startswith("param_")})
        self.cv_results_ = {"params": cells.to_dict("records"), **results}
        self.best_params_, self.best_score_ = about["best_params"], about["best_score"]
        self.kernel_ = scaled.for_rows(vectors.shape[1])
        self._restore_own(about, arrays)
        self._answers(self._probe(), 0.5)  # fails if the parts do not fit together

    def _probe(self) -> Matrix:
        """Return a row that every map can take."""
        return self._apply(np.arange(1.0, self.n_features_in_ + 1)[None], Places())

    def _training(
        self, X: Matrix, places: Places, target: Target, units: Array, weights: Array | None
    ) -> Training:
        """Return what the fits need of these checked rows. It has no landmarks yet."""
        check_choice("keep_rows", self.keep_rows, (False, True))
        seed = check_random_state(self.random_state).randint(2**31 - 1)
        # A map of the stations is what a model of places is.
        how = bool(self.keep_rows) or are_places(X), None, seed, self.n_jobs, self._report
        return Training(X, places, type(target), target.y, units, weights, *how)

    def _maps(self, training: Training) -> list[SphereMap]:
        """Return the one map that was asked for, or those among which "auto" chooses."""
        check_choice("map", self.map, (AUTO, *ALL_MAPS, RANKS))
        if self._is_auto:
            return maps_to_try(training, self._finds_odd_columns)
        return [SphereMap("l2" if self.map == AUTO else self.map, self.counts, self.idf)]

    @property
    def _is_auto(self) -> bool:
        return self.map == AUTO and not (self.counts or self.idf)

    def _rank(self, reference: Reference, held_out: Training, measures: Array) -> None:
        """Keep the final fit's reference, ranking among the `measures` of these held-out rows."""
        if not reference.mean.any():  # its one vector is fixed, so only the map moves a distance
            measures[1] = reference.measure(held_out.X, held_out.mapped(self._map), self.n_jobs)[1]
        self._reference = reference.ranked(measures)

    def _finish(self, training: Training, rows: Array, predicted: Array) -> None:
        """Note what is known of the fitted model, which `predicted` this for held-out `rows`."""
        self.kernel_ = self._expansion.kernel.for_rows(self._expansion.vectors.shape[1])
        self.best_params_ |= {"map": self._map.name} if self._is_auto else {}
        self._recipe, self._least_share = "", None
        if self._map.counts == "log1p":  # `predict` holds new rows to this scale
            totals = np.percentile(np.ravel(training.X.sum(axis=1)), [5, 50, 95])
            self._recipe = json.dumps({"row_totals": [float(f"{one:.4g}") for one in totals]})
        if self._map.takes_counts:
            least = least_values(shares(self._map.without_ignored(training.X), training.places))
            self._least_share = float(np.quantile(least, 0.9))
        true, said = training.kind.columns
        table = pd.DataFrame(
            {true: training.y[rows], said: predicted, "group": training.units[rows]}
        )
        score = main_score(table.assign(repeat=0, fold=0), training.kind.even_metric, RESAMPLED)
        guesses = "On the rows that it held out, this model was no better than a guess."
        self._objection = "" if beats_chance(score) else guesses

    def _familiarity(self, X: Matrix, places: Places, matched: Array | float = 1.0) -> Array:
        reference, rows = self._known("familiarity"), self._apply(X, places)
        measures = reference.measure(self._map.without_ignored(X), rows, self.n_jobs, matched)
        doubts = [] if reference.signs is None else self._doubts(rows)
        return reference.p_values(np.vstack([measures, *doubts]))

    def _doubts(self, rows: Matrix) -> list[Array]:
        """Return the model's own signs that mapped rows are strange, if it has any."""
        return []

    @abstractmethod
    def _answers(self, rows: Matrix, level: float) -> dict[str, Array]:
        """Return what the model says of mapped rows, as the columns of `predict`'s table."""

    @abstractmethod
    def _conclusions(self, pairs: Array, halfway: Array) -> tuple[Array, Array]:
        """Return, for these margins, what `column_influence` asks of its `conclude`."""

    @abstractmethod
    def _directions(self) -> Array:
        """Return the values that `toward` can take."""

    @abstractmethod
    def _store_own(self, about: dict[str, Any], arrays: dict[str, Any]) -> None:
        """Add to a file's content what only this kind of model has."""

    @abstractmethod
    def _restore_own(self, about: dict[str, Any], arrays: dict[str, Any]) -> None: ...

    def _known(self, wanted: str) -> Reference:
        check_is_fitted(self, "kernel_")
        if self._reference is None:
            raise InputError(
                f"This model was saved without what it needs for {wanted}. It predicts as before. "
                "For probabilities, familiarity and influence, fit it anew."
            )
        return self._reference

    def _checked(self, X: Any) -> Matrix:
        """Return new rows as numbers, and refuse those that the reader's recipe would change."""
        check_is_fitted(self, "kernel_")
        rows, recipe = checked_rows(self, X, reset=False), json.loads(self._recipe or "{}")
        is_raw = recipe.get("transform") == "returns" and rows.min() > 0
        if least := recipe.get("least_share"):
            is_raw = least_values(shares(rows, places_of(X))).min() < 0.99 * least
        if is_raw:
            raise InputError(
                "This model was trained on log returns, or without the smallest shares, and these "
                "rows look raw. Use load_model(path).predict(data), which prepares them alike."
            )
        return rows

    def _mapped(self, X: Any) -> Matrix:
        return self._apply(self._checked(X), places_of(X))

    def _apply(self, X: Matrix, places: Places) -> Matrix:
        try:
            return self._map.apply(X, places)
        except UnfitMapError as error:
            if not self._is_auto:
                raise
            raise UnfitMapError(f'{error} "auto" chose that map from the training rows.') from None

    def _grid(self, name: str) -> tuple[list[float], Array]:
        """Return the steps of width, and the sorted values of the argument `name`."""
        steps, given = np.ravel(self.width_steps), np.ravel(getattr(self, name)).tolist()
        values = np.unique([check_positive(f"Each of the {name}", value) for value in given])
        in_range = steps.dtype.kind in "iuf" and (np.abs(steps) <= WIDEST_STEP).all()
        if len(steps) == 0 or len(values) == 0 or not in_range:
            raise InputError(f"Give at least one of the {name}, and width_steps from −20 to 20.")
        return steps.tolist(), values

    def _landmarks(self, is_large: bool) -> int | None:
        """Return how many landmarks to fit through, or None for the exact fit."""
        check_choice("approximate", self.approximate, (AUTO, True, False))
        is_definite = family_of(self.kernel).positive_definite
        if not (is_large and is_definite if self.approximate == AUTO else self.approximate):
            return None
        if not is_definite:
            raise InputError(
                f"Landmarks need a definite kernel, which {self.kernel} is not. Use heat."
            )
        return check_count("landmarks", self.landmarks, 2)

    def _report(self, message: str) -> None:
        if self.verbose:
            print(f"{type(self).__name__}: {message}", file=sys.stderr, flush=True)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.positive_only = SphereMap(self.map, self.counts, self.idf).takes_counts
        return tags


def refuse_positional(extra: tuple[Any, ...]) -> None:
    """Stop where `fit` got a third argument by position, which may be groups or weights."""
    if extra:
        raise InputError(
            "Name the arguments after X and y, since groups and weights look alike: "
            "fit(X, y, groups=…), or for SphereSVC also fit(X, y, sample_weight=…)."
        )


def _named(prefix: str, parts: Any) -> dict[str, Any]:
    return {prefix + one.name: getattr(parts, one.name) for one in fields(parts)} if parts else {}


def _under(prefix: str, arrays: dict[str, Any]) -> dict[str, Any]:
    return {k.removeprefix(prefix): value for k, value in arrays.items() if k.startswith(prefix)}


def open_learner(path: Path, kinds: Sequence[type[SphereLearner]]) -> Any:
    """Return the fitted estimator in a file, which must be of one of these kinds."""
    about, arrays = model_file.read_model(path)
    held = "SphereSVC" if "classes" in arrays else "SphereRidge"
    kind = next((kind for kind in kinds if held in [base.__name__ for base in kind.__mro__]), None)
    if kind is None:
        raise InputError(f"{path} holds a {held}. Open it with {held}.load.")
    with model_file.damage_in(path):
        model = kind(**model_file.params_from(about["params"]))
        model._restore(about, arrays)
    return model
