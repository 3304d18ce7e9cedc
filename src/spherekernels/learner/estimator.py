"""What the classifier and the regressor share: the map, what they say about a row, and the file."""

import sys
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from spherekernels.base.arrays import Array, Matrix, places_of
from spherekernels.base.errors import InputError, check_choice, check_positive
from spherekernels.learner.expansion import Expansion
from spherekernels.learner.familiarity import Reference
from spherekernels.learner.grid import WIDEST_STEP
from spherekernels.learner.influence import column_influence
from spherekernels.learner.model_file import ModelFile
from spherekernels.maps.kinds import AUTO
from spherekernels.maps.named import ALL_MAPS, SphereMap
from spherekernels.maps.normalizer import checked_rows
from spherekernels.maps.sphere import UnfitMapError


class SphereLearner(BaseEstimator, ABC):
    """A map onto the sphere, and then margins that are weighted sums of kernels."""

    _predicts_numbers: ClassVar[bool] = False
    _map: SphereMap
    _svm: Expansion
    _reference: Reference | None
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
            self._svm, self._conclusions, rows, mean, sources, self.n_jobs
        )
        columns = getattr(X, "columns", getattr(self, "feature_names_in_", None))
        return pd.DataFrame({"influence": shares, "toward": self._directions()[toward]}, columns)

    def save(self, path: str | Path) -> None:
        """Write the fitted model as plain arrays, for `load` and for the command line."""
        content_of(self).write(Path(path))

    @classmethod
    def load(cls, path: str | Path) -> Self:
        """Open a saved model. It predicts as the fitted one did; a classifier lacks only `svc_`."""
        content = ModelFile.read(Path(path))
        if (content.regression is not None) != cls._predicts_numbers:
            other = "SphereSVC" if cls._predicts_numbers else "SphereRidge"
            raise InputError(f"{path} holds a {other}. Open it with {other}.load.")
        return estimator_from(content, cls)

    @abstractmethod
    def _conclusions(self, pairs: Array, halfway: Array) -> tuple[Array, Array]:
        """Return, for these margins, what `column_influence` asks of its `conclude`."""

    @abstractmethod
    def _directions(self) -> Array:
        """Return the values that `toward` can take."""

    @abstractmethod
    def _own_content(self) -> dict[str, Any]:
        """Return the fields of `ModelFile` that only this kind of model fills."""

    @abstractmethod
    def _restore_own(self, content: ModelFile) -> None: ...

    def _known(self, wanted: str) -> Reference:
        check_is_fitted(self, "kernel_")
        if self._reference is None:
            raise InputError(
                f"This model is of format 1, from release 1, and has no {wanted}. It predicts as "
                "before. For probabilities, familiarity and influence, fit it anew."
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

    def _report(self, message: str) -> None:
        if self.verbose:
            print(f"{type(self).__name__}: {message}", file=sys.stderr, flush=True)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        tags.input_tags.positive_only = SphereMap(self.map, self.counts, self.idf).takes_counts
        return tags


def content_of(model: SphereLearner) -> ModelFile:
    """Return what a fitted estimator's file holds."""
    check_is_fitted(model, "kernel_")
    return ModelFile(
        model.get_params(deep=False),
        model._map,
        model._svm,
        model.best_params_,
        model.best_score_,
        model.cv_results_,
        columns=getattr(model, "feature_names_in_", None),
        recipe=model._recipe,
        reference=model._reference,
        **model._own_content(),
    )


def estimator_from(content: ModelFile, kind: Any) -> Any:
    """Return the fitted estimator that a file's content stands for."""
    model, svm = kind(**content.params), content.svm
    model._map, model._svm, model._recipe = content.map, svm, content.recipe
    model._reference, model.n_features_in_ = content.reference, content.features
    model.kernel_, model.n_landmarks_ = svm.kernel.for_rows(svm.vectors.shape[1]), svm.landmarks
    model.best_params_, model.best_score_ = content.best_params, content.best_score
    model.cv_results_ = content.cv_results
    if content.columns is not None:
        model.feature_names_in_ = content.columns
    model._restore_own(content)
    return model
