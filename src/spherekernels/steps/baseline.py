"""Cross-validate a learner that is no kernel SVM, on the folds that the kernels meet."""

from pathlib import Path
from typing import Any

from spherekernels.pipeline.store import load_dataset
from spherekernels.steps.svm import TABLES, task_for, write_outcomes
from spherekernels.study.registry import BASELINES
from spherekernels.study.stages import SvmSettings
from spherekernels.study.tables import write_tables


def run(
    data: Path,
    folds: Path,
    tables: list[Path],
    dataset: str,
    baseline: str,
    svm: SvmSettings,
    class_weight: Any,
    seed: int,
) -> None:
    loaded = load_dataset(data)
    if loaded.y is None:
        print("Nothing to do: the data set has no labels.")
        write_tables(TABLES, tables, [])
        return
    task = task_for(loaded, folds, dataset, svm, class_weight, seed)
    write_outcomes(tables, task, [BASELINES[baseline]])
