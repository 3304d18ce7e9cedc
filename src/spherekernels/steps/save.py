"""Save the fitted model with the study's verdict on it, so that `predict` can repeat that."""

from dataclasses import replace
from pathlib import Path

from spherekernels.steps.tables import read_study
from spherekernels.study.cautions import objections
from spherekernels.study.saved_model import SavedModel


def run(fitted: Path, tables: list[Path], model: Path) -> None:
    found = read_study(path for path in tables if not path.stem.endswith("_predictions"))
    replace(SavedModel.load(fitted), objection=" ".join(objections(found))).save(model)
