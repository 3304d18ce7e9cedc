"""Cross-validate every kernel on one view of a data set."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from spherekernels.kernels.registry import KERNELS
from spherekernels.maps.views import View
from spherekernels.pipeline.store import load_dataset, load_plan, load_view
from spherekernels.read.dataset import Dataset
from spherekernels.study.methods import Method, Task, tabulate
from spherekernels.study.registry import kernel_method
from spherekernels.study.stages import SvmSettings
from spherekernels.study.tables import Table, write_tables
from spherekernels.validation.targets import target_of

_METHOD = "dataset map kernel"
_SCORES = "accuracy balanced_accuracy macro_f1 roc_auc"
_CHOICE = "width_step concentration t C"
FOLDS = Table(
    "svm_folds",
    f"{_METHOD} repeat fold n train_rows test_rows {_SCORES} majority_accuracy {_CHOICE} "
    "width_edge cost_edge duplicates converged indefinite heat_vmf_gap landmarks "
    "novelty most_freedom inner_score penalty r2 rmse mae form nu",
)
TABLES = (
    FOLDS,
    Table("svm_grid", f"{_METHOD} {_CHOICE} metric inner_score converged penalty form"),
    Table(
        "svm_predictions",
        f"{_METHOD} repeat fold id label predicted margin group observed estimate cohort",
    ),
    Table(
        "learning_curves", f"{_METHOD} rows_per_class fold train_rows {_SCORES} {_CHOICE} converged"
    ),
)


def run(
    data: Path,
    view: Path,
    folds: Path,
    tables: list[Path],
    dataset: str,
    kernels: list[str],
    svm: SvmSettings,
    class_weight: Any,
    checked_rows: int,
    seed: int,
) -> None:
    loaded, mapped = load_dataset(data), load_view(view)
    if mapped is None or loaded.y is None:
        print("Nothing to do: the data set has no labels, or this map cannot take it.")
        write_tables(TABLES, tables, [])
        return
    task = task_for(loaded, folds, dataset, svm, class_weight, seed)
    task = replace(task, view=mapped, checked_rows=checked_rows)
    methods = [kernel_method(mapped.map, KERNELS[name], task.target) for name in kernels]
    for method in methods:
        method.require_memory(task)
    write_outcomes(tables, task, methods)


def task_for(
    data: Dataset, folds: Path, dataset: str, svm: SvmSettings, class_weight: Any, seed: int
) -> Task:
    """Return the task of a method that takes the rows as they were read."""
    assert data.y is not None
    view, settings = View("none", data.X, data.X.shape[1]), (svm, class_weight, seed, dataset)
    target, plan = target_of(data.y), load_plan(folds)
    return Task(view, target, data.facts, plan, *settings, progress=print)


def write_outcomes(tables: list[Path], task: Task, methods: Sequence[Method]) -> None:
    parts = []
    for method in methods:
        if method.takes(task.target) and (outcome := method.cross_validate(task)):
            names = {"dataset": task.dataset, "map": method.map, "kernel": method.name}
            found = tabulate(task, outcome)
            parts.append({table: rows.assign(**names) for table, rows in found.items()})
    write_tables(TABLES, tables, parts)
