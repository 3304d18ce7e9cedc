"""Run heat and the parametrix on one shared grid of t, on a data set's main map and its folds."""

from pathlib import Path
from typing import Any

import numpy as np

from spherekernels.base.threads import thread_count
from spherekernels.kernels.pairwise import pairwise
from spherekernels.kernels.registry import family_of
from spherekernels.kernels.widths import typical_distance
from spherekernels.learner.grid import time_grid
from spherekernels.learner.memory import require_memory
from spherekernels.pipeline.store import load_dataset, load_plan, load_view
from spherekernels.study.shared_grid import KERNELS, protocol_folds
from spherekernels.study.stages import SvmSettings
from spherekernels.study.tables import Table, stack
from spherekernels.svm.search import Search, weights_by_class
from spherekernels.validation.targets import Classes

PROTOCOL_FOLDS = Table(
    "protocol_folds",
    "dataset map kernel repeat fold train_rows test_rows t_star concentration C best_cv nested "
    "novelty most_freedom",
)
TABLES = (PROTOCOL_FOLDS,)


def run(
    data: Path,
    views: list[Path],
    folds: Path,
    table: Path,
    dataset: str,
    t_stars: list[float],
    costs: list[float],
    metric: str | None,
    class_weight: Any,
) -> None:
    loaded, view = load_dataset(data), next(filter(None, map(load_view, views)), None)
    parts = []
    if loaded.classes is None or loaded.is_test is not None or view is None or not view.on_sphere:
        print("Nothing to do: this protocol needs labels, a map that fits, and no fixed split.")
    else:
        target, svm = Classes(loaded.classes), SvmSettings(metric=metric)
        y, metric = target.y, svm.metric_for(target)
        require_memory(len(y), False, thread_count())
        weights = weights_by_class(svm.weights_for(target, class_weight), target.names)
        H, ordered = pairwise(view.rows), np.unique(costs).astype(float)
        for name in KERNELS:
            grid = time_grid(family_of(name), view.n, typical_distance(H), t_stars)
            search = Search(H, y, grid, ordered, metric, weights, progress=print)
            rows = protocol_folds(search, load_plan(folds), loaded.groups)
            parts.append(rows.assign(dataset=dataset, map=view.map, kernel=name))
    PROTOCOL_FOLDS.write(table, stack(parts))
