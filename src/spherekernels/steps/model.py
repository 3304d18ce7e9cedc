"""Fit the model for new rows on all rows, by the procedure that the headline scores."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from spherekernels.base.errors import InputError
from spherekernels.base.sampling import seed_for
from spherekernels.maps.kinds import AUTO
from spherekernels.pipeline.store import load_dataset
from spherekernels.steps.svm import FOLDS
from spherekernels.study.procedure import estimator_for, model_kernels
from spherekernels.study.saved_model import SavedModel
from spherekernels.study.stages import SvmSettings
from spherekernels.study.tables import Table, read_tables
from spherekernels.validation.targets import target_of

MODEL = Table(
    "model",
    "dataset map kernel rows width_step concentration t C support_vectors landmarks converged "
    "metric score score_low score_high penalty",
)
TABLES = (MODEL,)


def run(
    data: Path,
    model: Path,
    summary: Path,
    dataset: str,
    auto_kernel: str | None,
    svm: SvmSettings,
    class_weight: Any,
    seed: int,
    scores: Sequence[Path] = (),
) -> None:
    """With `auto_kernel` the map is "auto". Without, it takes the best SVM of `scores`."""
    loaded = load_dataset(data)
    if loaded.y is None:
        raise InputError("A model needs labels or a target. Set model: false.")
    target = target_of(loaded.y)
    map, kernel = (
        (AUTO, auto_kernel) if auto_kernel else _best_of(scores, target.main_metric(svm.metric))
    )
    options = {"landmarks": svm.model_landmarks, "random_state": seed_for(seed, "model", dataset)}
    fitted = estimator_for(target, kernel, map, svm, class_weight, verbose=True, **options)
    fitted.fit(loaded.X, loaded.y, loaded.groups)
    saved = SavedModel(fitted, loaded.columns, loaded.recipe)
    saved.save(model)
    final = saved.content.svm
    row: dict[str, Any] = {"dataset": dataset, "map": map, "kernel": kernel}
    row |= {"rows": len(loaded.ids), "support_vectors": final.vectors.shape[0]}
    row |= {"landmarks": fitted.n_landmarks_, "converged": final.converged}
    MODEL.write(summary, [row | fitted.best_params_])


def _best_of(scores: Sequence[Path], metric: str) -> tuple[str, str]:
    folds, definite = read_tables([FOLDS], scores)["svm_folds"], model_kernels()
    # A small fold's R² is erratic, where its squared error adds up.
    by_row = -(folds.rmse**2) / (folds.rmse**2).mean() if metric == "r2" else folds[metric]
    if folds.fold.max() == 0:  # a fixed split, whose test rows must take no part in the choice
        by_row = folds.inner_score
    folds = folds.assign(hits=by_row * folds.test_rows)[folds.kernel.isin(definite)]
    if folds.empty:
        raise InputError(f"A model needs a map that fits and one of {definite}. Set model: false.")
    return folds.groupby(["map", "kernel"], sort=False).hits.sum().round(6).idxmax()
