"""The map, the search and the final fit in one scikit-learn classifier."""

from collections.abc import Iterator, Sequence
from dataclasses import KW_ONLY, asdict, dataclass, field, replace
from typing import Any, Self

import numpy as np
from scipy.special import logsumexp, softmax
from sklearn.base import ClassifierMixin

from spherekernels.base.arrays import Array, Matrix, dense, places_of
from spherekernels.base.threads import slices, thread_count
from spherekernels.kernels.base import SphereKernel
from spherekernels.kernels.registry import family_of
from spherekernels.learner import memory
from spherekernels.learner.estimator import SphereLearner, refuse_positional
from spherekernels.learner.expansion import vote
from spherekernels.learner.grid import COSTS, LANDMARKS, WIDTH_STEPS
from spherekernels.maps.kinds import are_places
from spherekernels.maps.normalizer import checked_rows
from spherekernels.svm.calibration import (
    Calibration,
    above_threshold,
    faded,
    fading_curve,
    with_winners_ahead,
)
from spherekernels.svm.final_fit import fit_and_score
from spherekernels.svm.search import weights_by_class
from spherekernels.svm.selection import Selection
from spherekernels.validation.arguments import (
    checked_labels,
    checked_weights,
    estimator_splits,
)
from spherekernels.validation.grouping import units_of
from spherekernels.validation.metrics import metric_named
from spherekernels.validation.plan import Fit
from spherekernels.validation.targets import Classes

_ROWS_PER_BLOCK = 1024
_FEWER_ROWS = "fit on the rows of train_test_split(X, y, train_size={}, stratify=y)"


@dataclass(eq=False, repr=False)
class SphereSVC(ClassifierMixin, SphereLearner):
    """An SVM on the sphere that chooses its own width and C by cross-validation.

    Parameters
    ----------
    kernel : {"heat", "vmf", "matern", "geodesic", "parametrix", "cosine"}, or a `SphereKernel`
        The width of a name or a class is searched. An object keeps its width, unless that is None.
    map, counts, idf : str, str or None, bool
        "auto" takes the map that suits the kind of data, and leaves that and its usual width and C
        only on clear evidence. Or any map of `SphereNormalizer`, or "weighted_ranks", which learns
        from the labels which columns count. With `counts` or `idf`, "auto" means "l2".
    width_steps : sequence of float
        Step k is the concentration 2^k / median(1 − cos θ).
    costs : sequence of float
        Values of C, for the kernel scaled to (K − 1) / median(1 − K).
    cv : int, None, a scikit-learn splitter, or pairs of training and test rows
        A number means stratified folds; None means 5, or as many as the smallest class allows.
    scoring : {"accuracy", "balanced_accuracy", "f1_macro", "roc_auc"}
        "macro_f1" is the same as "f1_macro".
    class_weight : None, "balanced" or dict
        "balanced" lets small classes weigh as much as large ones. A dict gives factors on C.
    approximate : "auto", True or False
        Select on a sample of 3,000 rows, and fit all rows through Nyström's approximation. "auto"
        does so for a definite kernel above 20,000 rows, or where the exact search would not fit.
    landmarks : int
        The rank of that approximation.
    keep_rows : bool
        By default the model holds no training row, but only means of five or more and weights. True
        gives the exact machine, which holds its rows. A model of places on the globe always does.
    random_state : int, RandomState or None
        Seeds the folds.
    n_jobs : int or None
        Threads; None means the cores given to this process. The model does not depend on it.
    verbose : bool
        Report progress on standard error.

    Attributes
    ----------
    best_params_ : dict
        `C`, and for a kernel with a width `width_step`, `concentration` and, if it has one, `t`.
        Under "auto" also `map`, the name of the chosen one.
    best_score_ : float
        The chosen cell's score. It was selected, so it flatters: score the model on other rows.
        With landmarks it is the exact SVM's on the sample, as are `cv_results_`.
    cv_results_ : dict of arrays
        As in `GridSearchCV`, with `converged`. The mean is the score of all held-out rows together.
    kernel_ : SphereKernel
        The selected kernel.
    svc_ : SVC or None
        The final fit, on the scaled Gram matrix; None unless rows are kept, and exact.
    n_landmarks_ : int or None
        The number of landmarks; None if exact.
    classes_ : array
        The classes, in the order of the columns of `predict_proba`.

    References
    ----------
    Zhao and Song (2018). Exact heat kernel on a hypersphere and its applications in kernel SVM.

    Examples
    --------
    >>> from sklearn.datasets import load_wine
    >>> X, y = load_wine(return_X_y=True)
    >>> model = SphereSVC().fit(X[::2], y[::2])
    >>> model.best_params_["map"], model.predict(X[[1, 61, 131]]).tolist()
    ('zscore', [0, 1, 2])
    """

    kernel: str | SphereKernel | type[SphereKernel] = "heat"
    map: str = "auto"
    _: KW_ONLY
    counts: str | None = None
    idf: bool = False
    width_steps: Sequence[float] = WIDTH_STEPS
    costs: Sequence[float] = COSTS
    cv: Any = None
    scoring: str = "accuracy"
    class_weight: Any = None
    approximate: bool | str = "auto"
    landmarks: int = LANDMARKS
    random_state: Any = 0
    n_jobs: int | None = None
    verbose: bool = False
    keep_rows: bool = False

    _calibration: Calibration | None = field(init=False)
    # A class, and the probability above which it wins.
    _threshold: tuple[int, float] | None = field(init=False, default=None)
    # For places: the trust in the model by distance from a station.
    _fading: Array | None = field(init=False, default=None)

    def fit(
        self, X: Any, y: Any, *unnamed: Any, groups: Any = None, sample_weight: Any = None
    ) -> Self:
        """Choose the width and C by cross-validation, and fit all rows with them.

        Copies stay in one fold, and so do the rows of one of the `groups`, such as a patient. A row
        counts as often as its `sample_weight` says, in the fits and in the scores.
        """
        refuse_positional(unnamed)
        family, metric = family_of(self.kernel), metric_named(self.scoring)
        (steps, costs), places = self._grid("costs"), places_of(X)
        X = checked_rows(self, X, reset=True, ensure_min_features=2)
        labels = checked_labels(X, y, groups, "SphereSVC")
        weights = checked_weights(sample_weight, len(labels))
        used = np.arange(len(labels)) if weights is None else np.flatnonzero(weights)
        training = self._training(X, places, Classes(labels), units_of(X, groups), weights)
        training, target = training.take(used), Classes(labels[used])
        fits = estimator_splits(self.cv, X, labels, groups, used, training.units, training.seed)
        training = replace(training, y=target.y, landmarks=self._landmarks_for(len(used), fits))
        class_weight = weights_by_class(self.class_weight, target.names)
        selection = Selection(training, fits, family, steps, costs, metric, class_weight)
        choice = selection.choose(self._maps(training), self._is_auto)
        self.cv_results_, self.classes_ = choice.cv_results, target.names
        self.best_params_ = dict(self.cv_results_["params"][choice.cell])
        self.best_score_ = float(self.cv_results_["mean_test_score"][choice.cell])
        self._report(f"fitting all rows with {self.best_params_}")
        fits = training.finer(fits) if self.cv is None else fits
        machine, held_out = fit_and_score(replace(selection, fits=fits), choice)
        self._map, self._expansion = machine.map, machine.expansion
        self.svc_, self.n_landmarks_ = machine.svc, machine.landmarks
        self._calibration, self._threshold = held_out.calibration(training), None
        self._fading = None
        if self._is_auto and are_places(X):
            stations = dense(training.mapped(self._map))
            self._fading = fading_curve(stations, training.y, training.seed)
        doubts = _doubt(self._calibration.logits(held_out.pairs, held_out.distances))
        measures = np.column_stack([held_out.measures, doubts])
        self._rank(machine.reference, training.take(held_out.rows), measures)
        self._finish(training, held_out.rows, vote(held_out.pairs, len(target.names))[0])
        return self

    def predict(self, X: Any) -> Array:
        """Return the class with the most one-against-one votes; of several, the first.

        A study's model with a positive class follows its threshold instead.
        """
        winners = self._decide(self._mapped(X))[0]
        return self.classes_[winners]

    def decision_function(self, X: Any) -> Array:
        """Return a score per class; for two classes only the second's margin, shape (rows,)."""
        return self._decide(self._mapped(X))[1]

    def predict_proba(self, X: Any) -> Array:
        """Return each class's probability, calibrated on rows that the search held out.

        The predicted class is the most probable one. But `class_weight` shifts only predictions:
        the probabilities are those of the classes as they occur in the training rows. For places
        on the globe they fade toward those shares far from any station.
        """
        self._calibrated("probabilities")
        return self._probabilities(self._mapped(X))

    def _logits(self, rows: Matrix) -> Iterator[tuple[Array, Array]]:
        """Yield the margins and the calibrated logits, for one block of mapped rows at a time."""
        calibration, reference = self._calibrated("probabilities"), self._known("probabilities")
        classes, typical = len(self.classes_), self._expansion.kernel.typical
        for block in (rows[part] for part in slices(rows.shape[0], _ROWS_PER_BLOCK)):
            pairs = self._expansion.pairs(block, self.n_jobs)
            near = reference.to_classes(block, classes, typical, self.n_jobs)
            yield pairs, calibration.logits(pairs, near)

    def _probabilities(self, rows: Matrix) -> Array:
        least_lead, found = self._calibrated("probabilities").least_lead, []
        for pairs, logits in self._logits(rows):
            p, winners = softmax(logits, axis=1), vote(pairs, len(self.classes_))[0]
            is_shifted = self.class_weight is not None
            found.append(p if is_shifted else with_winners_ahead(p, winners, least_lead))
        if self._fading is None:
            return np.vstack(found)
        priors, stations = self._calibrated("probabilities").priors, self._known("fading").rows
        return faded(np.vstack(found), priors, self._fading, dense(stations), dense(rows))

    def _doubts(self, rows: Matrix) -> list[Array]:
        return [np.concatenate([_doubt(logits) for _, logits in self._logits(rows)])]

    def _calibrated(self, wanted: str) -> Calibration:
        self._known(wanted)
        assert self._calibration is not None
        return self._calibration

    def _decide(self, rows: Matrix, p: Array | None = None) -> tuple[Array, Array]:
        """Return the winners and the scores. `p` has the probabilities, if they are at hand."""
        winners, scores = self._expansion.decide(rows, self.n_jobs)
        if self._fading is not None and self.class_weight is None:
            p = self._probabilities(rows) if p is None else p
            logs = np.log(np.maximum(p, 1e-300))
            winners, scores = logs.argmax(axis=1), logs if scores.ndim > 1 else np.diff(logs)[:, 0]
        if self._threshold is not None:
            p = self._probabilities(rows) if p is None else p
            winners = above_threshold(p, *self._threshold)
        return winners, scores

    def _conclusions(self, pairs: Array, halfway: Array) -> tuple[Array, Array]:
        calibration = self._calibrated("influence")
        surprise = calibration.probabilities(pairs) - calibration.priors
        return calibration.pull_back(halfway, surprise), surprise

    def _directions(self) -> Array:
        return self.classes_

    def _answers(self, rows: Matrix, level: float) -> dict[str, Array]:
        p = None if self._calibration is None else self._probabilities(rows)
        winners, scores = self._decide(rows, p)
        by_class = {"score": np.column_stack([-scores, scores]) if scores.ndim == 1 else scores}
        by_class |= {} if p is None else {"probability": p}
        return {"predicted": self.classes_[winners].astype(str)} | {
            f"{what}_{name}": values[:, k]
            for what, values in by_class.items()
            for k, name in enumerate(self.classes_)
        }

    def _store(self, about: dict[str, Any], arrays: dict[str, Any]) -> None:
        super()._store(about, arrays)
        about["calibration"] = self._calibration and asdict(self._calibration)
        about["threshold"], arrays["fading"] = self._threshold, self._fading
        arrays["classes"] = np.array(self.classes_.tolist())

    def _restore(self, about: dict[str, Any], arrays: dict[str, Any], vectors: Matrix) -> None:
        super()._restore(about, arrays, vectors)
        self.classes_, self._calibration = arrays["classes"], None
        self._expansion.check(len(self.classes_))
        self._fading = arrays.get("fading")
        if threshold := about.get("threshold"):
            self._threshold = int(threshold[0]), float(threshold[1])
        if numbers := about["calibration"]:
            priors = np.array(numbers.pop("priors"), float).reshape(len(self.classes_))
            slopes = {name: float(value) for name, value in numbers.items()}
            self._calibration = Calibration(**slopes, priors=priors)

    def _landmarks_for(self, rows: int, fits: list[Fit]) -> int | None:
        """Return how many landmarks to use. Refuses a search that fits in memory neither way."""
        definite = family_of(self.kernel).positive_definite
        job = definite, thread_count(self.n_jobs), max(len(fit.train) for fit in fits) / rows
        too_large = memory.search_bytes(rows, *job) > memory.available_bytes()
        if landmarks := self._landmarks(rows > memory.EXACT_UP_TO or too_large):
            memory.require_features(rows, landmarks)
        else:
            memory.require_memory(rows, *job, _FEWER_ROWS)
        return landmarks


def _doubt(logits: Array) -> Array:
    """Return the log odds against each row's most probable class."""
    ordered = np.sort(logits, axis=1)
    return logsumexp(ordered[:, :-1], axis=1) - ordered[:, -1]
