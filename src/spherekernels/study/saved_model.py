"""A study's model: an estimator, the columns that it takes, and how the reader made them."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
from scipy import sparse

from spherekernels.base.arrays import Array, Matrix
from spherekernels.learner.estimator import content_of, estimator_from
from spherekernels.learner.model_file import ModelFile
from spherekernels.maps.duplicates import first_copies
from spherekernels.ridge.estimator import SphereRidge
from spherekernels.svm.estimator import SphereSVC


@dataclass(frozen=True)
class SavedModel:
    """`recipe` is the JSON of the reader's `Recipe`. The estimator takes bare rows in `columns`."""

    estimator: SphereSVC | SphereRidge
    columns: Array
    recipe: str

    @property
    def content(self) -> ModelFile:
        return replace(content_of(self.estimator), columns=self.columns, recipe=self.recipe)

    @property
    def is_format_1(self) -> bool:
        """Whether it lacks probabilities and familiarity."""
        return self.content.reference is None

    def save(self, path: Path) -> None:
        self.content.write(path)

    @classmethod
    def load(cls, path: Path) -> Self:
        """Open a study's model, or an estimator's own file, whose columns may be numbered."""
        content = ModelFile.read(path)
        kind = SphereSVC if content.regression is None else SphereRidge
        estimator = estimator_from(replace(content, columns=None), kind)
        columns = (
            np.arange(estimator.n_features_in_) if content.columns is None else content.columns
        )
        return cls(estimator, columns.astype(str), content.recipe)

    def count_training_rows(self, X: Matrix) -> int:
        """Return how many of these rows the model was trained on, as far as it kept them."""
        content = self.content
        if content.reference is None or not X.shape[0]:
            return 0
        known = sparse.csr_array(content.reference.rows)
        both = sparse.vstack([known, sparse.csr_array(content.map.apply(X))], format="csr")
        return int((first_copies(both)[known.shape[0] :] < known.shape[0]).sum())

    def classify(self, X: Matrix) -> tuple[Array, Array]:
        """Return each row's class, and its score for each class, of which the highest wins."""
        scores = self.estimator.decision_function(X)
        if scores.ndim == 1:
            return self.estimator.classes_[(scores >= 0) * 1], np.column_stack([-scores, scores])
        return self.estimator.classes_[scores.argmax(axis=1)], scores
