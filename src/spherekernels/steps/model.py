"""Fit the model for new rows on all rows, by the procedure that the headline scores."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from spherekernels.base.errors import InputError
from spherekernels.maps.kinds import AUTO
from spherekernels.pipeline.store import load_dataset
from spherekernels.steps.svm import FOLDS, task_for
from spherekernels.study.methods import Task
from spherekernels.study.procedure import model_kernels
from spherekernels.study.registry import PROCEDURES
from spherekernels.study.saved_model import SavedModel
from spherekernels.study.stages import SvmSettings
from spherekernels.study.tables import Table, read_tables

MODEL = Table(
    "model",
    "dataset map kernel rows width_step concentration t C support_vectors landmarks converged "
    "metric score score_low score_high penalty nu",
)
TABLES = (MODEL,)


def run(
    data: Path,
    folds: Path,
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
        raise InputError("A model needs labels or a target. Set label: null, or name their column.")
    task = task_for(loaded, folds, dataset, svm, class_weight, seed)
    map, kernel = (AUTO, auto_kernel) if auto_kernel else _best_of(scores, task)
    options = {"landmarks": svm.model_landmarks, "verbose": True}
    fitted = PROCEDURES[type(task.target)].fit_all(task, kernel, map, **options)
    saved = SavedModel(fitted, loaded.columns, loaded.recipe)
    saved.save(model)
    final = fitted._expansion
    row: dict[str, Any] = {"dataset": dataset, "map": map, "kernel": kernel}
    row |= {"rows": len(loaded.ids), "support_vectors": final.vectors.shape[0]}
    row |= {"landmarks": fitted.n_landmarks_, "converged": final.converged}
    MODEL.write(summary, [row | fitted.best_params_])


def _best_of(scores: Sequence[Path], task: Task) -> tuple[str, str]:
    folds, definite = read_tables([FOLDS], scores)["svm_folds"], model_kernels()
    by_row = PROCEDURES[type(task.target)].row_scores(folds, task.metric)
    if len(task.plan.splits) == 1:  # its test rows must take no part in the choice
        by_row = folds.inner_score
    folds = folds.assign(hits=by_row * folds.test_rows)[folds.kernel.isin(definite)]
    if folds.empty:
        raise InputError(f"A model needs a map that fits and one of {definite}. Set model: false.")
    return folds.groupby(["map", "kernel"], sort=False).hits.sum().round(6).idxmax()
