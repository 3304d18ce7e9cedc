"""One kernel SVM, cross-validated as a study does it, without the workflow."""

import numpy as np

from spherekernels.kernels.registry import KERNELS
from spherekernels.maps.views import make_view
from spherekernels.study.kernel_svm import KernelSvm
from spherekernels.study.methods import Task, tabulate
from spherekernels.study.scores import Scored
from spherekernels.study.stages import SvmSettings
from spherekernels.validation.folds import assign_folds
from spherekernels.validation.targets import Classes


def tables_of(X, y, map, kernel, assignment=None, class_weight=None, groups=None, **settings):
    assignment = assign_folds(y, 3, 1, 0) if assignment is None else assignment
    svm = SvmSettings(**{"width_steps": [0], "costs": [1], "learning_curve": []} | settings)
    task = Task(make_view(X, map), Classes(y), assignment, svm, groups, class_weight)
    return tabulate(task, KernelSvm(map, KERNELS[kernel]).cross_validate(task), np.arange(len(y)))


def scored(X, y, map, kernel, *arguments, **settings):
    found = tables_of(X, y, map, kernel, *arguments, **settings)
    return Scored(KernelSvm(map, KERNELS[kernel]), found["svm_folds"], found["svm_predictions"])
