"""The map, the search and the intervals in one scikit-learn regressor."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import RegressorMixin
from sklearn.utils import check_random_state

from spherekernels.base.arrays import Array, Matrix, Places, places_of
from spherekernels.base.errors import InputError
from spherekernels.base.sampling import sample_rows
from spherekernels.kernels.base import SphereKernel, check_dimension
from spherekernels.kernels.registry import family_of
from spherekernels.learner.estimator import SphereLearner
from spherekernels.learner.familiarity import MOST_KEPT, Reference
from spherekernels.learner.grid import grid_results
from spherekernels.learner.memory import available_bytes
from spherekernels.learner.screening import Trial, screen_maps
from spherekernels.maps.named import SphereMap
from spherekernels.maps.normalizer import checked_rows
from spherekernels.ridge.conformal import ErrorBands
from spherekernels.ridge.search import (
    EXACT_ROWS,
    PENALTIES,
    RIDGE_LANDMARKS,
    RIDGE_STEPS,
    RidgeSearch,
    copies_of,
    predictions_of,
)
from spherekernels.validation.arguments import checked_numbers
from spherekernels.validation.targets import Numbers

HIGHER, LOWER = "higher", "lower"
_GROUP_FOLDS = 5
_SCREENED_ROWS = 1000
_BYTES_PER_PAIR = 48  # K, its centred copy, and the eigendecomposition's own


class SphereRidge(RegressorMixin, SphereLearner):
    """Kernel ridge regression on the sphere that chooses its own width and penalty.

    It has an intercept. Every setting is scored by its exact leave-one-out error.

    Parameters
    ----------
    kernel, map, counts, idf, width_steps
        As in `SphereSVC`. map="auto" takes the map that suits the kind of data, unless another
        has a clearly smaller error.
    penalties : sequence of float
        Values of α, for the kernel scaled to (K − 1) / median(1 − K).
    approximate : "auto", True or False
        Fit through Nyström's approximation, scored on 5 folds. "auto" does so above 5,000 rows.
    landmarks : int
        The rank of that approximation.
    random_state, n_jobs, verbose
        As in `SphereSVC`.

    Attributes
    ----------
    best_params_ : dict
        `penalty`, and the width and the map as in `SphereSVC`.
    best_score_ : float
        The chosen setting's held-out R². It was selected, so it flatters a little.
    cv_results_ : dict of arrays
        `params`, `param_*` and `mean_test_score`, the held-out R² on at most 2,000 of the rows.
    kernel_ : SphereKernel
        The selected kernel.
    n_landmarks_ : int or None
        The number of landmarks; None if exact.

    References
    ----------
    Rifkin and Lippert (2007), Notes on regularized least squares, MIT-CSAIL-TR-2007-025.

    Examples
    --------
    >>> import numpy as np
    >>> X = np.random.default_rng(0).normal(size=(200, 3))
    >>> height = X[:, 2] / np.linalg.norm(X, axis=1)
    >>> model = SphereRidge().fit(X, 10 + height**2)
    >>> model.predict([[0, 0, 1], [1, 0, 0]]).round(2).tolist()
    [11.0, 10.0]
    """

    def __init__(
        self,
        kernel: str | SphereKernel | type[SphereKernel] = "heat",
        map: str = "l2",
        *,
        counts: str | None = None,
        idf: bool = False,
        width_steps: Sequence[float] = RIDGE_STEPS,
        penalties: Sequence[float] = PENALTIES,
        approximate: bool | str = "auto",
        landmarks: int = RIDGE_LANDMARKS,
        random_state: Any = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.kernel = kernel
        self.map = map
        self.counts = counts
        self.idf = idf
        self.width_steps = width_steps
        self.penalties = penalties
        self.approximate = approximate
        self.landmarks = landmarks
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Choose the width and the penalty, and fit all rows with them.

        Rows of one of the `groups`, such as a patient, are held out together, in 5 folds.
        """
        given, grid, places = self._given_map(), self._grid("penalties"), places_of(X)
        X = checked_rows(self, X, reset=True, ensure_min_features=2, ensure_min_samples=3)
        y, seed = (
            checked_numbers(X, y, groups),
            check_random_state(self.random_state).randint(2**31 - 1),
        )
        units, folds = np.arange(len(y)), None
        if groups is not None:
            units = pd.factorize(np.asarray(groups))[0]
            folds = Numbers(y).draw_folds(
                np.clip(units.max() + 1, 2, _GROUP_FOLDS), 1, seed, units
            )[0]
        running = {"seed": seed, "n_jobs": self.n_jobs, "progress": self._report}
        search = RidgeSearch(family_of(self.kernel), *grid, **running)
        self._map = (
            given.fit(X, places) if given else self._screen_maps(search, X, places, y, folds)
        )
        rows, n = self._map.apply(X, places), check_dimension(self._map.dimension(X.shape[1]))
        found = replace(search, landmarks=self._landmarks_for(len(y))).fit(rows, n, y, folds)
        kept = sample_rows(len(y), MOST_KEPT, seed)
        units = copies_of(rows, y) if groups is None else units
        self._reference = Reference.of(rows[kept], None, units[kept], seed, self.n_jobs)
        self._bands = ErrorBands.of(rows[kept], found.errors[kept], units[kept], seed, self.n_jobs)
        self._expansion, self._mean, self._recipe = found.margin, found.mean, ""
        self.cv_results_ = grid_results(found.cells(), found.scores)
        self.best_params_ = {name: found.params[name] for name in self.cv_results_["params"][0]}
        self.best_params_ |= {} if given else {"map": self._map.name}
        self.best_score_ = float(1 - np.mean(found.errors**2) / y.var())
        self.kernel_ = found.margin.kernel.for_rows(rows.shape[1])
        self.n_landmarks_ = None if found.margin.vectors is rows else found.margin.vectors.shape[0]
        return self

    def predict(self, X: Any) -> Array:
        """Return each row's predicted number."""
        rows = self._mapped(X)
        return predictions_of(self._expansion, self._mean, rows, self.n_jobs)

    def predict_interval(self, X: Any, level: float = 0.9) -> Array:
        """Return a lower and an upper end for each row's value, with shape (rows, 2).

        Of new rows from the training rows' source, about the share `level` fall inside. The ends
        are infinite if there were fewer than level / (1 − level) training rows.
        """
        if (
            isinstance(level, bool)
            or not isinstance(level, float | np.floating)
            or not 0 < level < 1
        ):
            raise InputError(f"level must be between 0 and 1, such as 0.9, but is {level!r}.")
        rows = self._mapped(X)
        half = self._bands.half_widths(rows, self._known("intervals").rows, level, self.n_jobs)
        return self.predict(X)[:, None] + np.outer(half, [-1, 1])

    def _conclusions(self, pairs: Array, halfway: Array) -> tuple[Array, Array]:
        return pairs, np.hstack([pairs, -pairs])

    def _directions(self) -> Array:
        return np.array([HIGHER, LOWER])

    def _screen_maps(
        self, search: RidgeSearch, X: Matrix, places: Places, y: Array, folds: Array | None
    ) -> SphereMap:
        """Return the usual map for this kind of data, or one whose error is clearly smaller."""
        sample = sample_rows(len(y), _SCREENED_ROWS, search.seed, folds, per_class=2)
        steps = sorted(set(search.steps))
        small = replace(search, steps=steps[min(2, len(steps) - 1) :: 3])

        def attempt(map: SphereMap) -> Trial:
            self._report(f"trying the {map.name} map")
            rows = map.apply(X[sample], places.of(sample))
            own = map.dimension(X.shape[1]), y[sample], None if folds is None else folds[sample]
            return Trial(small.fit(rows, *own).errors ** 2, np.full(len(sample), 1 / len(sample)))

        return screen_maps(X, lambda map: map.fit(X, places), attempt)[0]

    def _landmarks_for(self, rows: int) -> int | None:
        landmarks, needed = self._landmarks(rows > EXACT_ROWS), _BYTES_PER_PAIR * rows**2
        if landmarks is None and needed > available_bytes():
            raise InputError(
                f"An exact fit of {rows:,} rows needs about {needed / 2**30:.0f} GiB, more than "
                "there is. Use approximate=True with a definite kernel, such as heat."
            )
        return landmarks

    def _answers(self, X: Matrix, level: float) -> dict[str, Array]:
        low, high = self.predict_interval(X, level).T
        return {"predicted": self.predict(X), "low": low, "high": high}

    def _store_own(self, about: dict[str, Any], arrays: dict[str, Any]) -> None:
        own = {"mean": self._mean, "is_exact": self.n_landmarks_ is None, **vars(self._bands)}
        arrays |= {f"ridge_{name}": value for name, value in own.items()}

    def _restore_own(self, about: dict[str, Any], arrays: dict[str, Any]) -> None:
        self._expansion.check(2)
        self._mean = float(arrays["ridge_mean"])
        self._bands = ErrorBands(arrays["ridge_sizes"], arrays["ridge_ratios"])
        self.n_landmarks_ = None if arrays["ridge_is_exact"] else self.n_landmarks_
