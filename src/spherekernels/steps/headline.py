"""Score the whole procedure behind the saved model, and measure what it says about each row."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from spherekernels.kernels.registry import KERNELS
from spherekernels.pipeline.store import load_dataset
from spherekernels.pipeline.workers import in_forks
from spherekernels.steps.svm import FOLDS, task_for
from spherekernels.study import cohorts, confounders, covariates, decision, markers, places
from spherekernels.study.evaluation import evaluate
from spherekernels.study.procedure import model_kernels
from spherekernels.study.registry import PROCEDURES
from spherekernels.study.stages import SvmSettings
from spherekernels.study.tables import Table, read_tables, write_tables

# A small fit is mostly Python, which threads cannot share. A large one's copies would fill memory.
_FORKED_ROWS, _FORKED_CELLS = 1000, 10_000_000

TABLES = (
    Table("model_folds", FOLDS.heading),
    Table(
        "model_predictions",
        "dataset repeat fold id label predicted margin group probability "
        "observed estimate low high cohort",
        prefix="probability_",
    ),
    Table(
        "model_classes",
        "dataset label rows sensitivity sensitivity_low sensitivity_high specificity "
        "specificity_low specificity_high precision auc auc_low auc_high average_precision",
    ),
    Table(
        "equal_depth", "dataset depth metric score score_low score_high chance p_within p_signal"
    ),
    Table("model_field", f"dataset {places.FIELD_COLUMNS}"),
    Table("distances", f"dataset {places.DISTANCE_COLUMNS}"),
    Table("model_curves", "dataset curve label x y y_low y_high"),
    Table(
        "influence", "dataset column influence influence_low influence_high toward top share_in_top"
    ),
    Table("confounders", f"dataset {confounders.COLUMNS}"),
    Table("markers", f"dataset {markers.COLUMNS}", prefix="effect_"),
    Table("panels", "dataset features score score_low score_high"),
    Table("covariates", f"dataset {covariates.COLUMNS}"),
    Table("decision", f"dataset {decision.COLUMNS}"),
    Table("transfer", f"dataset {cohorts.TRANSFER_COLUMNS}"),
    Table("cohorts", f"dataset {cohorts.COHORT_COLUMNS}"),
)


def run(
    data: Path,
    folds: Path,
    tables: list[Path],
    dataset: str,
    auto_kernel: str | None,
    svm: SvmSettings,
    class_weight: Any,
    seed: int,
    scores: Sequence[Path] = (),
    positive: str | None = None,
    specificity: float | None = None,
) -> None:
    """With `auto_kernel` the map is "auto". Without, each fold takes the best SVM of `scores`."""
    loaded, searched = load_dataset(data), read_tables([FOLDS], scores)["svm_folds"]
    searched = searched[searched.kernel.isin(model_kernels())]
    if loaded.y is None or (auto_kernel is None and searched.empty):
        print("Nothing to do: the data set has no labels, or no definite kernel ran on a sphere.")
        write_tables(TABLES, tables, [])
        return
    task = task_for(loaded, folds, dataset, svm, class_weight, seed)
    if len(loaded.ids) <= _FORKED_ROWS and loaded.X.size <= _FORKED_CELLS:
        task = replace(task, run_all=in_forks)
    family = KERNELS[auto_kernel] if auto_kernel else None
    method = PROCEDURES[type(task.target)](family, searched, explains=True)
    found = evaluate(task, method, loaded.columns, positive, specificity)
    write_tables(TABLES, tables, [found], dataset=dataset)
