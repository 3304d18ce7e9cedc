"""One kernel SVM, cross-validated as a study does it, without the workflow."""

import numpy as np

from spherekernels.kernels.registry import KERNELS
from spherekernels.maps.views import make_view
from spherekernels.study.kernel_methods import KernelSvm
from spherekernels.study.methods import Task, tabulate
from spherekernels.study.scored import Scored
from spherekernels.study.stages import SvmSettings
from spherekernels.validation.facts import Facts
from spherekernels.validation.plans import plan_for
from spherekernels.validation.targets import Classes


def planned_rows(y, folds=3, repeats=1, seed=0, groups=None, is_test=None):
    """The facts of these rows, and their plan."""
    split = None if is_test is None else np.where(is_test, "test", "train")
    facts = Facts.of(range(len(y)), group=groups, split=split)
    return facts, plan_for(Classes(y), facts, folds, repeats, seed)


def tables_of(X, y, map, kernel, rows=None, class_weight=None, **settings):
    svm = SvmSettings(**{"width_steps": [0], "costs": [1], "learning_curve": []} | settings)
    task = Task(make_view(X, map), Classes(y), *(rows or planned_rows(y)), svm, class_weight)
    return tabulate(task, KernelSvm(map, KERNELS[kernel]).cross_validate(task))


def scored(X, y, map, kernel, rows, **settings):
    found, method = tables_of(X, y, map, kernel, rows, **settings), KernelSvm(map, KERNELS[kernel])
    return Scored(method, found["svm_folds"], found["svm_predictions"], rows[1].rule)
