"""What the classifier and the regressor share: the choice of a map, and a sum of kernels."""

from abc import abstractmethod
from typing import Any

import numpy as np
import pandas as pd

from spherekernels.base.arrays import Array, Matrix, dense, membership, squared_norms
from spherekernels.base.errors import InputError, check_choice, check_count, check_positive
from spherekernels.base.threads import serial_blas, slices
from spherekernels.kernels.pairwise import pairwise
from spherekernels.kernels.registry import family_of
from spherekernels.learner import model_file
from spherekernels.learner.expansion import Expansion
from spherekernels.learner.grid import WIDEST_STEP, ScaledKernel
from spherekernels.learner.model import SphereModel
from spherekernels.learner.training import Training
from spherekernels.maps.kinds import AUTO, candidate_maps
from spherekernels.maps.named import ALL_MAPS, SphereMap
from spherekernels.maps.ranks import RANKS
from spherekernels.validation.rules import RESAMPLED, beats_chance, main_score

_SUMS = ("sizes", "coefficients", "intercepts", "directions", "slopes")
_CELLS_PER_BLOCK = 1 << 22


class SphereLearner(SphereModel):
    """A map onto the sphere, and then margins that are weighted sums of kernels."""

    _expansion: Expansion
    _known_maps = (*ALL_MAPS, RANKS)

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
        parts, toward = self._influence(rows, mean)
        columns = getattr(X, "columns", getattr(self, "feature_names_in_", None))
        return pd.DataFrame({"influence": parts, "toward": self._directions()[toward]}, columns)

    def _influence(self, rows: Matrix, mean: Array) -> tuple[Array, Array]:
        """Return each given column's share, and the side that more of it favours, by the gradient.

        For a mapped row z, column j moves class k's standing s_k by about
        m = (z_j − mean z_j)·∂s_k/∂z_j. The gradient is taken halfway between z and the mean, since
        at z itself a narrow kernel has levelled off. With r_k = p_k − prior_k for what the model
        concludes, the influence is the larger of

            A = Σ_rows Σ_k r_k·m,   how far its moves go along with the conclusions, and
            B = Σ_rows (Σ_k r_k·m)² / Σ_k r_k²,   how large they are, on the scale of A.

        For independent columns the two agree. A is the larger for columns that carry one signal
        together, and B for one that only corrects another, as a reference gene does. For a number,
        r is the prediction less the mean. It takes only a few products of matrices.
        """
        expansion = self._expansion
        gather = membership(self._map.sources(self.n_features_in_) + 1)[1:].T  # mapped to given
        along, size = np.zeros((2, gather.shape[1]))
        lean, conviction = np.zeros((len(mean), 1)), 0.0
        coefficients, vectors = expansion.all_coefficients(), expansion.vectors
        from_mean = pairwise(mean[None], vectors, n_jobs=self.n_jobs)
        widest = max(*vectors.shape, len(expansion.intercepts))
        with serial_blas():
            for block in slices(rows.shape[0], max(16, _CELLS_PER_BLOCK // widest)):
                Z = dense(rows[block])
                H = pairwise(rows[block], vectors, n_jobs=self.n_jobs)
                halfway = (H + from_mean) / 2 - squared_norms(Z - mean)[:, None] / 8
                halfway = np.maximum(halfway, 0.0, out=halfway)
                by_margin, r = self._conclusions(
                    expansion.margins(Z, expansion.kernel(H)),
                    expansion.margins((Z + mean) / 2, expansion.kernel(halfway.copy())),
                )
                weights = (by_margin @ coefficients) * expansion.kernel.slope(halfway)
                # H = ½‖z − v‖², so its gradient is z − v.
                gradient = weights.sum(axis=1)[:, None] * (Z + mean) / 2 - weights @ vectors
                if expansion.directions is not None:
                    gradient += by_margin @ expansion.slopes @ expansion.directions
                moves, squares = (gradient * (Z - mean)) @ gather, np.sum(r**2, axis=1)
                along += moves.sum(axis=0)
                size += (1 / np.maximum(squares, 1e-300)) @ moves**2
                lean, conviction = lean + gradient.T @ r.clip(0), conviction + squares.sum()
        scale = conviction / along.sum() if along.sum() > 0 else 1.0
        influence = np.maximum(along, scale * size)
        return influence / (influence.sum() or 1.0), (gather.T @ lean).argmax(axis=1)

    @property
    def _vectors(self) -> Matrix:
        return self._expansion.vectors

    def _sides(self, rows: Matrix) -> Array:
        return self._expansion.decide(rows)[0]

    def _store(self, about: dict[str, Any], arrays: dict[str, Any]) -> None:
        expansion = self._expansion
        about |= {
            "kernel": model_file.plain_kernel(expansion.kernel.kernel),
            "n": expansion.kernel.n,
            "typical": expansion.kernel.typical,
            "converged": expansion.converged,
            "best_params": self.best_params_,
            "best_score": self.best_score_,
            "landmarks": self.n_landmarks_,
        }
        arrays |= {name: getattr(expansion, name) for name in _SUMS}
        arrays |= {f"cv_{key}": value for key, value in self.cv_results_.items() if key != "params"}

    def _restore(self, about: dict[str, Any], arrays: dict[str, Any], vectors: Matrix) -> None:
        kernel, sums = about["kernel"], {name: arrays.get(name) for name in _SUMS}
        scaled = ScaledKernel(
            kernel["name"], model_file.kernel_from(kernel), about["n"], about["typical"]
        )
        self._expansion = Expansion(scaled, vectors, converged=about["converged"], **sums)  # type: ignore[arg-type]
        results = {key[3:]: value for key, value in arrays.items() if key.startswith("cv_")}
        cells = pd.DataFrame({key[6:]: results[key] for key in results if key.startswith("param_")})
        self.cv_results_ = {"params": cells.to_dict("records"), **results}
        self.best_params_, self.best_score_ = about["best_params"], about["best_score"]
        self.kernel_, self.n_landmarks_ = scaled.for_rows(vectors.shape[1]), about["landmarks"]

    def _candidates(self, X: Matrix) -> list[SphereMap]:
        return candidate_maps(X, with_labels=True)

    def _finish(self, training: Training, rows: Array, predicted: Array) -> None:
        """Note what is known of the fitted model, which `predicted` this for held-out `rows`."""
        self.kernel_ = self._expansion.kernel.for_rows(self._expansion.vectors.shape[1])
        self.best_params_ |= {"map": self._map.name} if self._is_auto else {}
        self._note_scale(training)
        true, said = training.kind.columns
        table = pd.DataFrame(
            {true: training.y[rows], said: predicted, "group": training.units[rows]}
        )
        score = main_score(table.assign(repeat=0, fold=0), training.kind.even_metric, RESAMPLED)
        guesses = "On the rows that it held out, this model was no better than a guess."
        self._objection = "" if beats_chance(score) else guesses

    @abstractmethod
    def _conclusions(self, pairs: Array, halfway: Array) -> tuple[Array, Array]:
        """Return the derivative of Σ_k r_k·s_k by each `halfway` margin, and r at the `pairs`."""

    @abstractmethod
    def _directions(self) -> Array:
        """Return the values that `toward` can take."""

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


def refuse_positional(extra: tuple[Any, ...]) -> None:
    """Stop where `fit` got a third argument by position, which may be groups or weights."""
    if extra:
        raise InputError(
            "Name the arguments after X and y, since groups and weights look alike: "
            "fit(X, y, groups=…), or for SphereSVC also fit(X, y, sample_weight=…)."
        )
