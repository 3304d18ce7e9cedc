"""Score the whole procedure behind the saved model, and measure what it says about each row."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from spherekernels.base.arrays import squared_norms
from spherekernels.kernels.registry import KERNELS
from spherekernels.pipeline.store import load_dataset
from spherekernels.read.dataset import Dataset
from spherekernels.read.recipe import GLOBE_COLUMNS
from spherekernels.steps.svm import FOLDS, unmapped_task
from spherekernels.study import assessment
from spherekernels.study.methods import HeldOut, Task, tabulate
from spherekernels.study.procedure import USUAL_LEVEL, Procedure, model_kernels
from spherekernels.study.stages import SvmSettings
from spherekernels.study.tables import Table, Tables, read_tables, write_tables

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
    task = unmapped_task(loaded, loaded.y, folds, dataset, svm, class_weight, seed)
    method = Procedure(KERNELS[auto_kernel] if auto_kernel else None, searched, explains=True)
    found = _assess(task, method, loaded)
    write_tables(TABLES, tables, [{k: rows.assign(dataset=dataset) for k, rows in found.items()}])


def _assess(task: Task, method: Procedure, data: Dataset) -> Tables:
    outcome, metric = method.cross_validate(task), task.target.main_metric(task.settings.metric)
    scored = tabulate(task, outcome, data.ids)
    predictions, found = scored["svm_predictions"], {"model_folds": scored["svm_folds"]}
    found |= (_of_numbers if data.classes is None else _of_classes)(
        predictions, outcome.folds, task
    )
    # A model that only guesses has columns that it leans on too, but they mean nothing.
    if assessment.beats_chance(assessment.main_score(predictions, metric)):
        if data.classes is not None or not _is_globe(data):
            by_fold = [part.influence for part in outcome.folds]
            found["influence"] = assessment.drivers(by_fold, data.columns)
        else:  # a map tells more than the influence of x, y and z
            model = method.estimator(task, task.plan.outer[0])[1]
            if method.family is None:  # the width and the penalty are chosen anew, on all rows
                model.set_params(
                    width_steps=task.settings.ridge_steps, penalties=task.settings.penalties
                )
            found["model_field"] = assessment.globe_field(
                model.fit(data.X, data.y, data.groups), USUAL_LEVEL
            )
    return found


def _of_classes(predictions: pd.DataFrame, folds: list[HeldOut], task: Task) -> Tables:
    stacked, names = (
        np.vstack([np.asarray(part.probabilities) for part in folds]),
        np.unique(task.target.given),
    )
    probabilities = pd.DataFrame(stacked, columns=names)
    of_predicted = stacked[predictions.index, np.searchsorted(names, predictions.predicted)]
    return {
        "model_predictions": predictions.assign(probability=of_predicted),
        "model_classes": assessment.class_rates(predictions, probabilities),
        "model_curves": assessment.curves(predictions, probabilities),
    }


def _of_numbers(predictions: pd.DataFrame, folds: list[HeldOut], task: Task) -> Tables:
    half_widths = pd.concat([pd.DataFrame(part.half_widths) for part in folds], ignore_index=True)
    low, high = (predictions.estimate + sign * half_widths[USUAL_LEVEL] for sign in (-1, 1))
    return {
        "model_predictions": predictions.assign(low=low, high=high),
        "model_curves": assessment.number_curves(predictions, half_widths),
    }


def _is_globe(data: Dataset) -> bool:
    return data.columns.tolist() == GLOBE_COLUMNS and np.allclose(squared_norms(data.X), 1)
