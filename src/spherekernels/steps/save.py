"""Save the fitted model with the study's verdict and threshold, which `predict` then follows."""

from dataclasses import replace
from pathlib import Path

from spherekernels.steps.tables import read_study
from spherekernels.study.cautions import objections
from spherekernels.study.saved_model import SavedModel


def run(fitted: Path, tables: list[Path], model: Path) -> None:
    found = read_study(path for path in tables if not path.stem.endswith(("_predictions", "facts")))
    saved = replace(SavedModel.load(fitted), objection=" ".join(objections(found)))
    for row in found["decision"].head(1).itertuples():
        saved = saved.with_threshold(row.label, row.threshold)
    saved.save(model)
