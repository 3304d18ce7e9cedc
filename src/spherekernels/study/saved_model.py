"""A study's model: an estimator, the columns that it takes, and how the reader made them."""

import copy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from spherekernels.base.arrays import BY_POSITION, Array, Matrix, as_matrix
from spherekernels.clusters.estimator import SphereClustering
from spherekernels.learner.model import SphereModel, open_model
from spherekernels.maps.duplicates import first_copies
from spherekernels.maps.named import SphereMap
from spherekernels.ridge.estimator import SphereRidge
from spherekernels.svm.estimator import SphereSVC


@dataclass(frozen=True)
class SavedModel:
    """`recipe` is the JSON of the reader's `Recipe`. The estimator takes bare rows in `columns`.

    `objection` says why the model should not be used, if there is a reason.
    """

    estimator: SphereModel
    columns: Array
    recipe: str
    objection: str = ""

    @property
    def map(self) -> SphereMap:
        return self.estimator._map

    @property
    def vectors(self) -> Matrix:
        return self.estimator._vectors

    def sides(self, rows: Matrix) -> Array:
        """Return each mapped row's class or cluster by number, or its side of the mean."""
        return self.estimator._sides(rows)

    @property
    def has_clusters(self) -> bool:
        return isinstance(self.estimator, SphereClustering)

    @property
    def classes(self) -> list[str]:
        """The classes or clusters as text. A model of a number has none."""
        clusters = range(getattr(self.estimator, "n_clusters_", 0))
        return [str(name) for name in getattr(self.estimator, "classes_", clusters)]

    @property
    def knows_its_doubt(self) -> bool:
        """Whether it was saved with what probabilities and familiarity need."""
        return self.estimator._reference is not None

    @property
    def stations(self) -> Matrix:
        """The vectors that it keeps, which for a model of places are its training places."""
        reference = self.estimator._reference
        return self.vectors if reference is None else reference.rows

    @property
    def threshold(self) -> tuple[str, float] | None:
        """The positive class and the probability above which it is called, if a study set them."""
        found = getattr(self.estimator, "_threshold", None)
        return found and (self.classes[found[0]], found[1])

    def with_threshold(self, positive: str, threshold: float) -> Self:
        deciding = copy.copy(self.estimator)
        deciding._threshold = self.classes.index(positive), threshold
        return replace(self, estimator=deciding)

    def save(self, path: Path) -> None:
        named = copy.copy(self.estimator)
        named.feature_names_in_, named._recipe = self.columns, self.recipe
        named._objection = self.objection
        named.save(path)

    @classmethod
    def load(cls, path: Path) -> Self:
        """Open a study's model, or an estimator's own file, whose columns may be numbered."""
        estimator = open_model(path, [SphereSVC, SphereRidge, SphereClustering])
        columns = vars(estimator).pop("feature_names_in_", np.arange(estimator.n_features_in_))
        return cls(estimator, columns.astype(str), estimator._recipe, estimator._objection)

    def answers(self, X: Matrix, level: float, matched: Array | float = 1.0) -> pd.DataFrame:
        """Return each row's class and scores, or its number and interval, and its familiarity."""
        X = as_matrix(X)
        table = pd.DataFrame(self.estimator._answers(self.estimator._apply(X, BY_POSITION), level))
        if self.knows_its_doubt:
            table["familiarity"] = self.estimator._familiarity(X, BY_POSITION, matched)
        return table

    def count_training_rows(self, X: Matrix) -> int:
        """Return how many of these rows the model was trained on, as far as it can tell.

        Without its rows it knows only all of them together, by their mean.
        """
        if (reference := self.estimator._reference) is None or not X.shape[0]:
            return 0
        known, rows = sparse.csr_array(reference.rows), sparse.csr_array(self.map.apply(X))
        if np.allclose(rows.mean(axis=0), reference.mean, rtol=0, atol=1e-12):
            return int(X.shape[0])
        both = sparse.vstack([known, rows], format="csr")
        return int((first_copies(both)[known.shape[0] :] < known.shape[0]).sum())
