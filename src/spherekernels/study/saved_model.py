"""A study's model: an estimator, the columns that it takes, and how the reader made them."""

import copy
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse

from spherekernels.base.arrays import Array, Matrix
from spherekernels.learner.estimator import SphereLearner, open_learner
from spherekernels.learner.expansion import Expansion
from spherekernels.maps.duplicates import first_copies
from spherekernels.maps.named import SphereMap
from spherekernels.ridge.estimator import SphereRidge
from spherekernels.svm.estimator import SphereSVC


@dataclass(frozen=True)
class SavedModel:
    """`recipe` is the JSON of the reader's `Recipe`. The estimator takes bare rows in `columns`."""

    estimator: SphereLearner
    columns: Array
    recipe: str

    @property
    def map(self) -> SphereMap:
        return self.estimator._map

    @property
    def expansion(self) -> Expansion:
        return self.estimator._expansion

    @property
    def classes(self) -> list[str]:
        """The classes as text. A model of a number has none."""
        return [str(name) for name in getattr(self.estimator, "classes_", ())]

    @property
    def knows_its_doubt(self) -> bool:
        """Whether it was saved with what probabilities and familiarity need."""
        return self.estimator._reference is not None

    def save(self, path: Path) -> None:
        named = copy.copy(self.estimator)
        named.feature_names_in_, named._recipe = self.columns, self.recipe
        named.save(path)

    @classmethod
    def load(cls, path: Path) -> Self:
        """Open a study's model, or an estimator's own file, whose columns may be numbered."""
        estimator = open_learner(path, [SphereSVC, SphereRidge])
        columns = vars(estimator).pop("feature_names_in_", np.arange(estimator.n_features_in_))
        return cls(estimator, columns.astype(str), estimator._recipe)

    def answers(self, X: Matrix, level: float) -> pd.DataFrame:
        """Return each row's class and scores, or its number and interval, and its familiarity."""
        table = pd.DataFrame(self.estimator._answers(X, level))
        if self.knows_its_doubt:
            table["familiarity"] = self.estimator.familiarity(X)
        return table

    def count_training_rows(self, X: Matrix) -> int:
        """Return how many of these rows the model was trained on, as far as it kept them."""
        if (reference := self.estimator._reference) is None or not X.shape[0]:
            return 0
        known = sparse.csr_array(reference.rows)
        both = sparse.vstack([known, sparse.csr_array(self.map.apply(X))], format="csr")
        return int((first_copies(both)[known.shape[0] :] < known.shape[0]).sum())
