"""Score the whole procedure behind the saved model, and measure what it says about each row."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from spherekernels.kernels.registry import KERNELS
from spherekernels.pipeline.store import load_dataset
from spherekernels.steps.svm import FOLDS, task_for
from spherekernels.study.methods import tabulate
from spherekernels.study.procedure import model_kernels
from spherekernels.study.registry import PROCEDURES
from spherekernels.study.shortcuts import score_at_equal_depth
from spherekernels.study.stages import SvmSettings
from spherekernels.study.tables import Table, read_tables, write_tables
from spherekernels.validation.rules import beats_chance, main_score

TABLES = (
    Table("model_folds", FOLDS.heading),
    Table(
        "model_predictions",
        "dataset repeat fold id label predicted margin group probability "
        "observed estimate low high",
    ),
    Table(
        "model_classes",
        "dataset label rows sensitivity sensitivity_low sensitivity_high specificity "
        "specificity_low specificity_high precision auc auc_low auc_high average_precision",
    ),
    Table("equal_depth", "dataset depth metric score score_low score_high chance p_within"),
    Table("model_field", "dataset latitude longitude estimate half_width familiarity"),
    Table("model_curves", "dataset curve label x y y_low y_high"),
    Table(
        "influence", "dataset column influence influence_low influence_high toward top share_in_top"
    ),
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
) -> None:
    """With `auto_kernel` the map is "auto". Without, each fold takes the best SVM of `scores`."""
    loaded, searched = load_dataset(data), read_tables([FOLDS], scores)["svm_folds"]
    searched = searched[searched.kernel.isin(model_kernels())]
    if loaded.y is None or (auto_kernel is None and searched.empty):
        print("Nothing to do: the data set has no labels, or no definite kernel ran on a sphere.")
        write_tables(TABLES, tables, [])
        return
    task = task_for(loaded, folds, dataset, svm, class_weight, seed)
    family = KERNELS[auto_kernel] if auto_kernel else None
    method = PROCEDURES[type(task.target)](family, searched, explains=True)
    outcome = method.cross_validate(task)
    scored, doubt = tabulate(task, outcome), pd.concat(part.doubt for part in outcome.folds)
    predictions, found = scored["svm_predictions"], {"model_folds": scored["svm_folds"]}
    found |= method.assess(task, predictions, doubt.reset_index(drop=True))
    # A model that only guesses has columns that it leans on too, but they mean nothing.
    if beats_chance(main_score(predictions, task.metric, task.plan.rule)):
        equal = score_at_equal_depth(task, replace(method, explains=False), predictions)
        found["equal_depth"] = equal
        if equal.empty or beats_chance(equal.iloc[0]):
            found |= method.drivers(task, outcome.folds, loaded.columns)
    write_tables(TABLES, tables, [{k: rows.assign(dataset=dataset) for k, rows in found.items()}])
