"""The map, the search and the intervals in one scikit-learn regressor."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import RegressorMixin

from spherekernels.base.arrays import Array, Matrix, dense, places_of
from spherekernels.base.errors import InputError
from spherekernels.base.sampling import sample_rows
from spherekernels.kernels.base import SphereKernel
from spherekernels.kernels.heat import Heat
from spherekernels.kernels.matern import Matern
from spherekernels.kernels.pairwise import pairwise
from spherekernels.kernels.registry import family_of
from spherekernels.kernels.widths import typical_distance
from spherekernels.learner.clumps import Kept
from spherekernels.learner.estimator import SphereLearner, refuse_positional
from spherekernels.learner.familiarity import Reference
from spherekernels.learner.grid import WIDEST_STEP, grid_results
from spherekernels.learner.memory import available_bytes
from spherekernels.learner.training import Training
from spherekernels.maps.kinds import are_places
from spherekernels.maps.named import SphereMap
from spherekernels.maps.normalizer import checked_rows
from spherekernels.ridge.conformal import ErrorBands, ratio_at
from spherekernels.ridge.fitting import Regression
from spherekernels.ridge.kriging import (
    Patches,
    PlaceBands,
    clearly_best,
    exact_mean,
    likeliest,
    patches_of,
)
from spherekernels.ridge.search import (
    EXACT_ROWS,
    PENALTIES,
    RIDGE_LANDMARKS,
    RIDGE_STEPS,
    SEARCHED_ROWS,
    RidgeSearch,
    predictions_of,
)
from spherekernels.validation.arguments import checked_numbers
from spherekernels.validation.grouping import units_of
from spherekernels.validation.targets import Numbers

HIGHER, LOWER = "higher", "lower"
_KRIGED = ("heat", "matern", "vmf")
_BYTES_PER_PAIR = 48  # K, its centred copy, and the eigendecomposition's own


@dataclass(eq=False, repr=False)
class SphereRidge(RegressorMixin, SphereLearner):
    """Kernel ridge regression on the sphere that chooses its own width and penalty.

    It has an intercept. Every setting is scored by its exact leave-one-out error, or on 5 folds
    under a map that learns from the target. For places on the globe, `map="auto"` is kriging: the
    likelihood chooses among the heat and Matérn kernels, and intervals widen far from the stations.

    Parameters
    ----------
    kernel, map, counts, idf, width_steps
        As in `SphereSVC`. "auto" takes the map that suits the kind of data, unless another
        has a clearly smaller error.
    penalties : sequence of float
        Values of α, for the kernel scaled to (K − 1) / median(1 − K).
    approximate : "auto", True or False
        Fit through Nyström's approximation, scored on 5 folds. "auto" does so above 5,000 rows.
    landmarks : int
        The rank of that approximation.
    keep_rows, random_state, n_jobs, verbose
        As in `SphereSVC`.

    Attributes
    ----------
    best_params_ : dict
        `penalty`, and the width and the map as in `SphereSVC`. Kriging adds `kernel` and `nu`.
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
    >>> X /= np.linalg.norm(X, axis=1, keepdims=True)
    >>> model = SphereRidge().fit(X, 10 + X[:, 2] ** 2)
    >>> model.predict([[0, 0, 1], [1, 0, 0]]).round(2).tolist()
    [11.0, 10.0]
    """

    kernel: str | SphereKernel | type[SphereKernel] = "heat"
    map: str = "auto"
    _: KW_ONLY
    counts: str | None = None
    idf: bool = False
    width_steps: Sequence[float] = RIDGE_STEPS
    penalties: Sequence[float] = PENALTIES
    approximate: bool | str = "auto"
    landmarks: int = RIDGE_LANDMARKS
    random_state: Any = 0
    n_jobs: int | None = None
    verbose: bool = False
    keep_rows: bool = False

    _bands: ErrorBands | PlaceBands = field(init=False)

    def fit(self, X: Any, y: Any, *unnamed: Any, groups: Any = None) -> Self:
        """Choose the width and the penalty, and fit all rows with them.

        Rows of one of the `groups`, such as a patient, are held out together, in 5 folds.
        """
        refuse_positional(unnamed)
        (steps, penalties), places = self._grid("penalties"), places_of(X)
        X = checked_rows(self, X, reset=True, ensure_min_features=2, ensure_min_samples=3)
        y = checked_numbers(X, y, groups)
        training = self._training(X, places, Numbers(y), units_of(X, groups), None)
        running = self._landmarks_for(len(y)), training.seed, self.n_jobs, self._report
        search = RidgeSearch(family_of(self.kernel), steps, penalties, SEARCHED_ROWS, *running)
        training = replace(training, folds=self.__dict__.pop("_folds", None))  # a study's cohorts
        if self._is_auto and are_places(X) and search.family.name in _KRIGED:
            rows, predicted, errors = self._krige(training, search)
        else:
            has_groups = groups is not None or training.folds is not None
            regression = Regression(training, search, has_groups)
            rows, predicted, errors = self._regress(regression, self._maps(training))
        self.best_score_ = float(1 - np.mean(errors**2) / y.var())
        self.n_landmarks_ = search.landmarks and self._expansion.vectors.shape[0]
        self._finish(training, rows, predicted)
        return self

    def _regress(self, regression: Regression, maps: list[SphereMap]) -> tuple[Array, Array, Array]:
        """Return some rows, what was predicted of them while held out, and the search's errors."""
        training, y = regression.training, regression.training.y
        machine = regression.fit(map := regression.best_map(maps))
        self._map, self._expansion, found = machine.map, machine.expansion, machine.found
        rows, predicted, scales, measures = regression.held_out(map, found)
        self._bands = replace(machine.bands, ratios=np.sort(np.abs(y[rows] - predicted) / scales))
        self._rank(machine.reference, training.take(rows), measures)
        self._mean = found.mean
        self.cv_results_ = grid_results(found.cells(), found.scores)
        self.best_params_ = {name: found.params[name] for name in self.cv_results_["params"][0]}
        return rows, predicted, found.errors

    def _krige(self, training: Training, search: RidgeSearch) -> tuple[Array, Array, Array]:
        """Fit places. The likelihood chooses the kernel, and a width and noise within the grid."""
        self._map, y, seed = SphereMap("l2"), training.y, training.seed
        rows, families = dense(training.mapped(self._map)).astype(np.float64), [search.family]
        typical = typical_distance(pairwise(rows[sample_rows(len(y), 1000, seed)]))
        if search.family.kernel is Heat:
            families = [*(family_of(Matern(nu, None)) for nu in (0.5, 1.5)), search.family]
        steps = [*search.steps, *[WIDEST_STEP] * (tuple(search.steps) == RIDGE_STEPS)]
        bounds = np.array([[min(ends), max(ends)] for ends in (steps, search.penalties)])
        tried = likeliest(rows, y, families, typical, bounds, seed, self.n_jobs)
        process, errors = tried[best := clearly_best(tried)], None
        kept, self._mean = Kept.of(training, rows), float(y.mean())
        among = np.flatnonzero(kept.members >= 0)
        sites = sample_rows(len(among), SEARCHED_ROWS, seed)

        def held_out_by(units: Array) -> Patches:
            units = units if np.ptp(units) else among
            return patches_of(rows[among], sites, lambda own: units == units[own])

        # Groups are held out of the score alone. As regions, they say nothing of errors nearby.
        places = np.unique(rows[among], axis=0, return_inverse=True)[1]
        units = (training.units if training.folds is None else training.folds)[among]
        patches, is_grouped = held_out_by(places), len(np.unique(units)) <= places.max()
        apart = held_out_by(units) if is_grouped else patches
        if search.landmarks:
            found = replace(search, kernels=[process.kernel]).fit(rows, 3, y, None)
            self._expansion, errors = found.margin, found.errors[among[sites]]
        else:
            self._expansion = exact_mean(rows, y - self._mean, process, self.n_jobs)
        self._bands, errors = PlaceBands.of(rows[among], y[among], patches, process, errors)
        measures = np.zeros((3, len(sites)))
        measures[1] = np.sort(patches.H[:, -1, :-1], axis=1)[:, :2].mean(axis=1)
        self._reference = Reference.of(training, self._map, rows, kept).ranked(measures)
        cells = [
            one.kernel.describe()
            | {"penalty": one.noise, "nu": getattr(one.kernel.kernel, "nu", np.inf)}
            for one in tried
        ]
        held_out = [apart.krige(one.kernel, one.noise, y[among] - y.mean())[0] for one in tried]
        errors = held_out[best][:, -1] if is_grouped else errors
        scores = 1 - np.mean(np.square(held_out)[..., -1], axis=1) / y.var()
        self.cv_results_ = grid_results(pd.DataFrame(cells), scores)
        self.best_params_ = self.cv_results_["params"][best] | {"kernel": process.kernel.name}
        return among[sites], y[among[sites]] - errors, errors

    def predict(self, X: Any) -> Array:
        """Return each row's predicted number."""
        rows = self._mapped(X)
        return predictions_of(self._expansion, self._mean, rows, self.n_jobs)

    def predict_interval(self, X: Any, level: float = 0.9) -> Array:
        """Return a lower and an upper end for each row's value, with shape (rows, 2).

        Of new rows from the training rows' source, about the share `level` fall inside. The ends
        are infinite if there were fewer than level / (1 − level) training rows.
        """
        found = self._answers(self._mapped(X), level)
        return np.column_stack([found["low"], found["high"]])

    def _conclusions(self, pairs: Array, halfway: Array) -> tuple[Array, Array]:
        return pairs, np.hstack([pairs, -pairs])

    def _directions(self) -> Array:
        return np.array([HIGHER, LOWER])

    def _landmarks_for(self, rows: int) -> int | None:
        landmarks, needed = self._landmarks(rows > EXACT_ROWS), _BYTES_PER_PAIR * rows**2
        if landmarks is None and needed > available_bytes():
            raise InputError(
                f"An exact fit of {rows:,} rows needs about {needed / 2**30:.0f} GiB, more than "
                "there is. Use approximate=True with a definite kernel, such as heat."
            )
        return landmarks

    def _answers(self, rows: Matrix, level: float) -> dict[str, Array]:
        if not (isinstance(level, float | np.floating) and 0 < level < 1):
            raise InputError(f"level must be between 0 and 1, such as 0.9, but is {level!r}.")
        predicted = predictions_of(self._expansion, self._mean, rows, self.n_jobs)
        bands, reference = self._bands, self._known("intervals")
        if isinstance(bands, PlaceBands):
            places = dense(rows).astype(np.float64)
            half = bands.half_widths(places, level, reference.rows, self._expansion.kernel)
        else:
            scales = bands.scales(rows, reference, self._expansion.kernel, self.n_jobs)
            half = ratio_at(bands.ratios, level) * scales
        return {"predicted": predicted, "low": predicted - half, "high": predicted + half}

    def _store(self, about: dict[str, Any], arrays: dict[str, Any]) -> None:
        super()._store(about, arrays)
        own = {"mean": self._mean, **vars(self._bands)}
        arrays |= {f"ridge_{name}": value for name, value in own.items()}

    def _restore(self, about: dict[str, Any], arrays: dict[str, Any], vectors: Matrix) -> None:
        super()._restore(about, arrays, vectors)
        self._expansion.check(2)
        self._mean = float(arrays["ridge_mean"])
        kind = PlaceBands if "ridge_sites" in arrays else ErrorBands
        self._bands = kind(*(arrays[f"ridge_{one.name}"] for one in fields(kind)))
