"""A threshold on the positive class's probability, which reaches a wanted specificity."""

import math

import numpy as np
import pandas as pd

from spherekernels.base.arrays import Array
from spherekernels.svm.calibration import above_threshold
from spherekernels.validation.rules import ONE_TEST_SET, ends

COLUMNS = (
    "cohort label threshold wanted rows sensitivity sensitivity_low sensitivity_high specificity "
    "specificity_low specificity_high"
)
USUAL_SPECIFICITY = 0.9
_PARTS = 5  # of a single test set


def decide(
    predictions: pd.DataFrame, probabilities: pd.DataFrame, positive: str, wanted: float
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the predictions under the threshold, and a table of it with each cohort's rates.

    The saved threshold comes from all held-out rows. Each fold meets one from the other folds, so
    that the rates are those that new rows can expect.
    """
    p, is_other = probabilities[positive].to_numpy(), (predictions.label != positive).to_numpy()
    repeats, folds = predictions["repeat"].to_numpy(), predictions.fold.to_numpy()
    if len(np.unique(folds[is_other])) < 2:
        folds = np.cumsum(is_other) % _PARTS
    limits = np.empty(len(p))
    for repeat, fold in set(zip(repeats, folds, strict=True)):
        others = p[is_other & (repeats == repeat) & (folds != fold)]
        limits[(repeats == repeat) & (folds == fold)] = _threshold(others, wanted)
    names = probabilities.columns
    called = names[above_threshold(probabilities.to_numpy(), names.get_loc(positive), limits)]
    predictions = predictions.assign(predicted=called.to_numpy())
    threshold = _threshold(p[is_other], wanted, repeats.max() + 1)
    rows = [{"cohort": "", "rows": np.sum(repeats == 0)}]
    for name, part in predictions.groupby("cohort") if "cohort" in predictions else ():
        versus = part.assign(label=part.label == positive, predicted=part.predicted == positive)
        rows.append({"cohort": name, "rows": len(part)})
        for rate, own in {"sensitivity": versus.label, "specificity": ~versus.label}.items():
            rows[-1] |= ends(rate, ONE_TEST_SET.score(versus[own], "accuracy")) if own.any() else {}
    return predictions, pd.DataFrame(rows).assign(
        label=positive, threshold=threshold, wanted=wanted
    )


def _threshold(others: Array, wanted: float, repeats: int = 1) -> float:
    """Return the probability that a share `wanted` of new rows of other classes stay under."""
    if not (rows := len(others) // repeats):
        return 0.5
    rank = min(rows, math.ceil(round(wanted * (rows + 1), 9)))
    return float(np.sort(others)[rank * repeats - 1])
