import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.model_selection import PredefinedSplit, cross_val_score
from sklearn.svm import SVC

from spherekernels import Heat
from spherekernels.kernels.pairwise import pairwise
from spherekernels.kernels.registry import KERNELS
from spherekernels.kernels.widths import typical_distance
from spherekernels.learner.grid import time_grid
from spherekernels.maps.sphere import to_sphere
from spherekernels.maps.views import make_view
from spherekernels.study.shared_grid import protocol_folds
from spherekernels.svm.search import Search
from spherekernels.validation.folds import assign_folds
from spherekernels.validation.plans import CrossValidation

T_STARS, COSTS = [0.5, 1.0], np.array([0.3, 10.0])


def test_the_best_score_is_scikit_learn_s_and_the_nested_one_is_the_search_s():
    X, y = (part[:200] for part in load_digits(return_X_y=True))
    H, folds = pairwise(to_sphere(X)), assign_folds(y, 4, 1, seed=0)
    search = Search(H, y, time_grid(KERNELS["heat"], 64, typical_distance(H), T_STARS), COSTS)
    found = protocol_folds(search, CrossValidation.of(folds))
    scores = [
        cross_val_score(
            SVC(kernel=Heat(k.kernel.t), C=C / k.scale), X, y, cv=PredefinedSplit(folds[0])
        )
        for k in search.kernels
        for C in COSTS
    ]
    assert found.best_cv.mean() == pytest.approx(np.mean(scores, axis=1).max())
    nested = [
        np.mean(r.classes == y[r.split.test]) for r in search.nested(CrossValidation.of(folds))
    ]
    assert list(found.nested) == pytest.approx(nested)
    assert round(found.t_star[0], 9) in T_STARS


def test_the_centred_log_ratio_baseline_has_aitchison_s_distances():
    counts = np.array([[0.0, 1, 7], [3, 1, 40]])
    rows = make_view(counts, "clr").rows
    ratios = np.log((counts[0] + 0.5) / (counts[1] + 0.5))
    expected = np.sum(np.subtract.outer(ratios, ratios) ** 2) / (2 * 3)
    assert np.sum((rows[0] - rows[1]) ** 2) == pytest.approx(expected)
