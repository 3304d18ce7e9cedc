"""What every fitted model has: a map, the familiarity of a row, and a file."""

import json
import sys
import warnings
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import fields, replace
from pathlib import Path
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted

from spherekernels.base.arrays import Array, Matrix, Places, as_matrix, places_of
from spherekernels.base.errors import InputError, check_choice
from spherekernels.learner import model_file
from spherekernels.learner.familiarity import Reference
from spherekernels.learner.training import Training
from spherekernels.maps.compositions import least_values, shares
from spherekernels.maps.kinds import AUTO, are_places
from spherekernels.maps.named import ALL_MAPS, SphereMap
from spherekernels.maps.normalizer import checked_rows
from spherekernels.maps.odd_columns import odd_columns
from spherekernels.maps.ranks import RANKS, RankWeights
from spherekernels.maps.sphere import UnfitMapError
from spherekernels.migrations import Migrating
from spherekernels.validation.targets import Target

_MARKS = {"classes": "SphereSVC", "stability": "SphereClustering"}  # arrays of one kind of model
_LEARNT = {"idf_weights": "idf", "centre": "centre", "spread": "spread"}  # a value a column


class SphereModel(Migrating, BaseEstimator, ABC):
    """A map onto the sphere, and vectors there that stand for the training rows."""

    _map: SphereMap
    _reference: Reference | None  # None in a model that was saved without it
    _known_maps: tuple[str, ...] = ALL_MAPS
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

    def save(self, path: str | Path) -> None:
        """Write the fitted model as plain arrays, for `load` and for the command line."""
        check_is_fitted(self, "_reference")
        map, vectors, reference = self._map, self._vectors, self._reference
        about = {
            "params": model_file.plain_params(self.get_params(deep=False)),
            "map": map.arguments,
            "pseudoshare": map.pseudoshare,
            "recipe": self._recipe,
            "objection": self._objection,
            "least_share": self._least_share,
        }
        names, single = getattr(self, "feature_names_in_", None), vectors.astype(np.float32)
        arrays = {
            "columns": None if names is None else names.astype(str),
            "ignored": map.ignored,
            "vectors": vectors if (single != vectors).sum() else single,
            **{name: getattr(map, field) for field, name in _LEARNT.items()},
            **_named("ranks_", map.ranks),
            **_named("reference_", reference),
        }
        if reference is not None and reference.rows is vectors:
            del arrays["reference_rows"]
        self._store(about, arrays)
        model_file.write_model(Path(path), about, arrays)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Open a saved model. It predicts as the fitted one did, but lacks `svc_` or `labels_`."""
        model = open_model(Path(path), [cls])
        assert isinstance(model, cls)
        return model

    def _open(self, about: dict[str, Any], arrays: dict[str, Any]) -> None:
        """Take the fitted state from a file's content. Any error means that the file is damaged."""
        vectors = as_matrix(arrays["vectors"]).astype(np.float64)
        blank = SphereMap(**about["map"], pseudoshare=about["pseudoshare"])
        self.n_features_in_ = width = blank.given_columns(vectors.shape[1])
        learnt = {k: arrays[name].reshape(width) for k, name in _LEARNT.items() if name in arrays}
        ranks = RankWeights(**_under("ranks_", arrays)) if blank.map == RANKS else None
        self._map = replace(blank, ranks=ranks, ignored=arrays.get("ignored"), **learnt)
        self._reference = None
        if known := _under("reference_", arrays):
            self._reference = Reference(**{"rows": vectors} | known)
        self._recipe, self._objection = about["recipe"], about["objection"]
        self._least_share = about["least_share"]
        if "columns" in arrays:
            self.feature_names_in_ = arrays["columns"].reshape(width).astype(object)
        self._restore(about, arrays, vectors)
        self._answers(self._probe(), 0.5)  # fails if the parts do not fit together

    @property
    @abstractmethod
    def _vectors(self) -> Matrix:
        """The mapped vectors from which it predicts."""

    @abstractmethod
    def _sides(self, rows: Matrix) -> Array:
        """Return each mapped row's class or cluster by number, or its side of the mean."""

    def _note_scale(self, training: Training) -> None:
        """Keep the scale and the depth of the training rows, to which new ones are held."""
        self._recipe, self._least_share = "", None
        if self._map.counts == "log1p":  # `predict` holds new rows to this scale
            totals = np.percentile(np.ravel(training.X.sum(axis=1)), [5, 50, 95])
            self._recipe = json.dumps({"row_totals": [float(f"{one:.4g}") for one in totals]})
        if self._map.takes_counts:
            least = least_values(shares(self._map.without_ignored(training.X), training.places))
            self._least_share = float(np.quantile(least, 0.9))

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

    @property
    def _is_auto(self) -> bool:
        return self.map == AUTO and not (self.counts or self.idf)

    def _maps(self, training: Training) -> list[SphereMap]:
        """Return the map that was asked for, or those that suit the rows, the usual one first."""
        check_choice("map", self.map, (AUTO, *self._known_maps))
        if not self._is_auto:
            return [SphereMap("l2" if self.map == AUTO else self.map, self.counts, self.idf)]
        if not self._finds_odd_columns or not (odd := odd_columns(training.X)).size:
            return self._candidates(training.X)
        names = odd if training.places.columns is None else np.asarray(training.places.columns)[odd]
        message = (
            f"The columns {names.tolist()} are unlike the counts or shares around them, as an age "
            'or a depth would be, so map="auto" ignores them. To use them, name a map.'
        )
        warnings.warn(message, UserWarning, 3)
        X = SphereMap("l2", ignored=odd).without_ignored(training.X)
        return [replace(map, ignored=odd) for map in self._candidates(X)]

    @abstractmethod
    def _candidates(self, X: Matrix) -> list[SphereMap]:
        """Return the maps among which "auto" chooses for these rows."""

    def _rank(self, reference: Reference, held_out: Training, measures: Array) -> None:
        """Keep the final fit's reference, ranking among the `measures` of these held-out rows."""
        if not reference.mean.any():  # its one vector is fixed, so only the map moves a distance
            measures[:, 1] = reference.held_out(self._map, held_out)[1][:, 1]
        self._reference = reference.ranked(measures.T)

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
    def _store(self, about: dict[str, Any], arrays: dict[str, Any]) -> None:
        """Add to a file's content what only this kind of model has."""

    @abstractmethod
    def _restore(self, about: dict[str, Any], arrays: dict[str, Any], vectors: Matrix) -> None: ...

    def _known(self, wanted: str) -> Reference:
        check_is_fitted(self, "_reference")
        if self._reference is None:
            raise InputError(
                f"This model was saved without what it needs for {wanted}. It predicts as before. "
                "For probabilities, familiarity and influence, fit it anew."
            )
        return self._reference

    def _checked(self, X: Any) -> Matrix:
        """Return new rows as numbers, and refuse those that the reader's recipe would change."""
        check_is_fitted(self, "_reference")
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

    def _report(self, message: str) -> None:
        if self.verbose:
            print(f"{type(self).__name__}: {message}", file=sys.stderr, flush=True)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.positive_only = SphereMap(self.map, self.counts, self.idf).takes_counts
        return tags


def _named(prefix: str, parts: Any) -> dict[str, Any]:
    return {prefix + one.name: getattr(parts, one.name) for one in fields(parts)} if parts else {}


def _under(prefix: str, arrays: dict[str, Any]) -> dict[str, Any]:
    return {k.removeprefix(prefix): value for k, value in arrays.items() if k.startswith(prefix)}


def open_model(path: Path, kinds: Sequence[type[SphereModel]]) -> Any:
    """Return the fitted estimator in a file, which must be of one of these kinds."""
    about, arrays = model_file.read_model(path)
    held = next((name for key, name in _MARKS.items() if key in arrays), "SphereRidge")
    kind = next((kind for kind in kinds if held in [base.__name__ for base in kind.__mro__]), None)
    if kind is None:
        raise InputError(f"{path} holds a {held}. Open it with {held}.load.")
    with model_file.damage_in(path):
        model = kind(**model_file.params_from(about["params"]))
        model._open(about, arrays)
    return model
