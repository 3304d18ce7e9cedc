"""What the classifier and the regressor share: the map, what they say about a row, and the file."""

import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from spherekernels.base.arrays import Array, Matrix, as_matrix, places_of
from spherekernels.base.errors import InputError, check_choice, check_count, check_positive
from spherekernels.kernels.registry import family_of
from spherekernels.learner import model_file
from spherekernels.learner.expansion import Expansion
from spherekernels.learner.familiarity import Reference
from spherekernels.learner.grid import WIDEST_STEP, ScaledKernel
from spherekernels.learner.influence import column_influence
from spherekernels.maps.compositions import WITH_PSEUDOSHARE
from spherekernels.maps.kinds import AUTO
from spherekernels.maps.named import ALL_MAPS, SphereMap
from spherekernels.maps.normalizer import checked_rows
from spherekernels.maps.sphere import UnfitMapError
from spherekernels.migrations import Migrating


class SphereLearner(Migrating, BaseEstimator, ABC):
    """A map onto the sphere, and then margins that are weighted sums of kernels."""

    _map: SphereMap
    _expansion: Expansion
    _reference: Reference | None  # None in a model that was saved without it
    _recipe: str  # how a study read the rows; kept so that `load` and `save` lose nothing

    def familiarity(self, X: Any) -> Array:
        """Return for each row a p-value for "it is like the training rows". Small means unlike.

        Of new rows from the training rows' source, about 5% get 0.05 or less.
        """
        return self._known("familiarity").p_values(self._mapped(X), self.n_jobs)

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
        sources = self._map.sources(self.n_features_in_)
        shares, toward = column_influence(
            self._expansion, self._conclusions, rows, mean, sources, self.n_jobs
        )
        columns = getattr(X, "columns", getattr(self, "feature_names_in_", None))
        return pd.DataFrame({"influence": shares, "toward": self._directions()[toward]}, columns)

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
        }
        names = getattr(self, "feature_names_in_", None)
        arrays = {
            "columns": None if names is None else names.astype(str),
            "idf": map.idf_weights,
            "centre": map.centre,
            "spread": map.spread,
            "training_rows": reference and reference.rows,
            "training_classes": reference and reference.classes,
            "strangeness": reference and reference.strangeness,
            **{
                k: getattr(expansion, k) for k in ("vectors", "sizes", "coefficients", "intercepts")
            },
            **{f"cv_{key}": value for key, value in self.cv_results_.items() if key != "params"},
        }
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
        sums = arrays.get("sizes"), arrays["coefficients"], arrays["intercepts"]
        self._expansion = Expansion(scaled, vectors, *sums, about["converged"])
        map = SphereMap(**about["map"])
        self.n_features_in_ = width = map.given_columns(vectors.shape[1])
        learnt = {"idf_weights": arrays["idf"].reshape(width)} if map.idf else {}
        if map.map == "zscore":
            learnt |= {name: arrays[name].reshape(width) for name in ("centre", "spread")}
        if map.map in WITH_PSEUDOSHARE:
            learnt["pseudoshare"] = float(about["pseudoshare"])
        self._map, self._recipe, self._reference = replace(map, **learnt), about["recipe"], None
        if (rows := arrays.get("training_rows")) is not None:
            if as_matrix(rows).shape[1] != vectors.shape[1]:
                raise ValueError("The training rows do not fit the vectors.")
            strangeness = arrays["strangeness"].astype(float)
            self._reference = Reference(rows, strangeness, arrays.get("training_classes"))
        if "columns" in arrays:
            self.feature_names_in_ = arrays["columns"].reshape(width).astype(object)
        results = {key[3:]: value for key, value in arrays.items() if key.startswith("cv_")}
        cells = pd.DataFrame({key[6:]: results[key] for key in results if key.startswith("param_")})
        self.cv_results_ = {"params": cells.to_dict("records"), **results}
        self.best_params_, self.best_score_ = about["best_params"], about["best_score"]
        self.kernel_ = scaled.for_rows(vectors.shape[1])
        self.n_landmarks_ = self._expansion.landmarks
        self._restore_own(about, arrays)

    @abstractmethod
    def _answers(self, X: Matrix, level: float) -> dict[str, Array]:
        """Return all that the model says of these rows, as the columns of `predict`'s table."""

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

    def _mapped(self, X: Any) -> Matrix:
        check_is_fitted(self, "kernel_")
        try:
            return self._map.apply(checked_rows(self, X, reset=False), places_of(X))
        except UnfitMapError as error:
            if self.map != AUTO:
                raise
            raise UnfitMapError(f'{error} "auto" chose that map from the training rows.') from None

    def _given_map(self) -> SphereMap | None:
        check_choice("map", self.map, (AUTO, *ALL_MAPS))
        if self.map == AUTO and (self.counts or self.idf):
            raise InputError('map="auto" chooses counts and idf too. Leave them out.')
        return None if self.map == AUTO else SphereMap(self.map, self.counts, self.idf)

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
