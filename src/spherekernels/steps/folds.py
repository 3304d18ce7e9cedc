"""Draw the folds that every method meets, and refuse at once classes that cannot fill them."""

from pathlib import Path

from spherekernels.base.files import save_arrays
from spherekernels.pipeline.store import load_dataset
from spherekernels.study.methods import draw_folds
from spherekernels.study.stages import SvmSettings
from spherekernels.validation.targets import target_of


def run(data: Path, folds: Path, rows_of: str, svm: SvmSettings, seed: int) -> None:
    """`rows_of` names the data set whose rows these are, so that both meet the same folds."""
    loaded = load_dataset(data)
    if loaded.y is None:
        save_arrays(folds)
    else:
        drawn = draw_folds(target_of(loaded.y), svm, seed, rows_of, loaded.groups, loaded.is_test)
        save_arrays(folds, assignment=drawn)
