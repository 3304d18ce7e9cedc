import signal
import subprocess
import sys

import numpy as np
import pytest
from sklearn.exceptions import ConvergenceWarning
from sklearn.svm import SVC

from scoring import tables_of
from spherekernels import SphereSVC
from spherekernels.base.errors import InputError
from spherekernels.base.threads import run_interruptibly
from spherekernels.kernels.pairwise import pairwise
from spherekernels.kernels.registry import KERNELS
from spherekernels.kernels.widths import typical_distance
from spherekernels.learner import memory
from spherekernels.learner.grid import width_grid
from spherekernels.maps.sphere import to_sphere
from spherekernels.maps.views import make_view
from spherekernels.svm import search as search_module
from spherekernels.svm.search import Search
from spherekernels.svm.solver import Problem, solve_by_smo
from spherekernels.validation.folds import assign_folds
from spherekernels.validation.plans import CrossValidation

# The fit of the given kind announces itself, and then has hours of work to do.
ENDLESS = """
import signal, sys
import numpy as np
from sklearn.svm import SVC
from spherekernels.svm import estimator, final_fit, search, solver

signal.signal(signal.SIGINT, signal.default_int_handler)

class Endless(SVC):
    def fit(self, *data):
        print("busy", flush=True)
        return super().fit(*data)

def endless_svc(*_):
    return Endless(kernel="precomputed", C=1e15, tol=1e-300)

def endless_smo(K, y, task, stop):
    task = solver.Problem(task.train, task.test[:1], np.geomspace(1e9, 1e12, 10**5), task.weights)
    print("busy", flush=True)
    return solver.solve_by_smo(K, y, task, stop)

if sys.argv[1] == "smo":
    search.solve_by_smo = endless_smo
elif sys.argv[1] == "libsvm":
    search.solve_by_smo, solver.capped_svc = solver.solve_by_libsvm, endless_svc
else:
    final_fit.capped_svc = endless_svc
rng = np.random.default_rng(0)
estimator.SphereSVC("cosine", costs=[1]).fit(rng.normal(size=(300, 3)), rng.integers(0, 2, 300))
"""


def noise(rows, columns):
    rng = np.random.default_rng(0)
    return rng.normal(size=(rows, columns)), rng.integers(0, 2, rows)


def nested(view, y, kernel, steps, costs, **options):
    H = pairwise(view.rows)
    grid = width_grid(KERNELS[kernel], view.n, typical_distance(H, view.on_sphere), steps)
    search = Search(H, y, grid, np.array(costs, float), **options)
    return search, search.nested(CrossValidation.of(assign_folds(y, 3, 1, seed=0)))


def test_a_huge_cost_on_huge_random_rows_ends_and_is_flagged():
    X, y = noise(200, 2)
    found = tables_of(1e6 * X, y, "none", "linear", costs=[1e6])
    assert not found["svm_folds"].converged.any()
    assert not found["svm_grid"].converged.any()


def test_the_estimator_ends_on_a_huge_cost_and_warns_of_its_final_fit():
    X, y = noise(200, 2)
    with pytest.warns(ConvergenceWarning):
        model = SphereSVC("cosine", "l2", costs=[1e6], cv=2, keep_rows=True).fit(1e6 * X, y)
    assert model.svc_.fit_status_ == 1
    assert not model.cv_results_["converged"].any()


@pytest.mark.parametrize(("step", "barred"), [(-3, "solve_by_smo"), (6, "solve_by_libsvm")])
def test_the_geodesic_kernel_goes_to_libsvm_just_where_it_is_indefinite(step, barred, monkeypatch):
    monkeypatch.setattr(search_module, barred, None)
    X, y = noise(90, 3)
    search, results = nested(make_view(X, "l2"), y, "geodesic", [step], [1, 1e6])
    lowest = np.linalg.eigvalsh(search.kernels[0].kernel(to_sphere(X)))[0]
    assert (lowest < -1e-3) == (barred == "solve_by_smo")
    assert sum(len(result.classes) for result in results) == 90


@pytest.mark.parametrize("kernel", ["heat", "geodesic"])
def test_one_and_two_threads_give_the_same_bits(kernel):
    X, y = noise(400, 4)
    one, two = (
        nested(make_view(X, "l2"), y, kernel, [-2, 2], [0.1, 1], n_jobs=n)[1] for n in (1, 2)
    )
    for a, b in zip(one, two, strict=True):
        np.testing.assert_array_equal(a.inner_scores, b.inner_scores)
        np.testing.assert_array_equal(a.margins, b.margins)


def test_the_search_the_estimator_and_svc_break_tied_votes_alike():
    y = np.arange(10_090) % 3
    X = np.random.default_rng(0).normal(size=(len(y), 5)) + 0.3 * np.eye(5)[y]
    model = SphereSVC("vmf", "l2", width_steps=[0], costs=[10], keep_rows=True).fit(X[:90], y[:90])
    rows = to_sphere(X)
    K = model._expansion.kernel(pairwise(rows, rows[:90]))
    peer = SVC(kernel="precomputed", C=10, decision_function_shape="ovo").fit(K[:90], y[:90])
    expected, pairs = peer.predict(K[90:]), peer.decision_function(K[90:])
    tied = (np.sign(pairs[:, 0]) == np.sign(pairs[:, 2])) & (pairs[:, 0] * pairs[:, 1] < 0)
    clear = np.abs(pairs).min(axis=1) > 0.01
    assert (tied & clear).sum() > 100
    assert clear.mean() > 0.95
    np.testing.assert_array_equal(model.predict(X[90:]), expected)
    np.testing.assert_array_equal(model.decision_function(X[90:]).argmax(axis=1), expected)
    # The solver reads only the training rows of K.
    task = Problem(np.arange(90), np.arange(90, len(y)), np.array([10.0]), np.ones(3))
    found = solve_by_smo(np.ascontiguousarray(K.T, np.float32), y, task, np.zeros(1, np.uint8))
    np.testing.assert_array_equal(found.classes[0, clear], expected[clear])


@pytest.mark.parametrize("stage", ["smo", "libsvm", "final fit"])
def test_ctrl_c_stops_a_fit_that_would_not_end(stage):
    command = [sys.executable, "-c", ENDLESS, stage]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as child:
        try:
            assert child.stdout.readline().startswith(b"busy")
            with pytest.raises(subprocess.TimeoutExpired):
                child.wait(0.5)
            child.send_signal(signal.SIGINT)
            assert b"KeyboardInterrupt" in child.communicate(timeout=60)[1]
            assert child.returncode == -signal.SIGINT
        finally:
            child.kill()


def test_a_failure_in_a_worker_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        run_interruptibly(lambda job, stop: 1 / job, [1, 0, 2], 2)


@pytest.mark.parametrize("definite", [True, False])
def test_the_refusal_names_a_max_rows_that_fits(definite, monkeypatch):
    monkeypatch.setattr(memory, "available_bytes", lambda: 8 * 2**30)
    memory.require_memory(20_000, definite, 16)
    with pytest.raises(InputError, match=r"100,000 rows.*8.0 GiB.*stratified.*max_rows") as refusal:
        memory.require_memory(100_000, definite, 16)
    advised = int(str(refusal.value).split()[-3])
    assert advised > 15_000
    memory.require_memory(advised, definite, 16)


def test_larger_training_sets_need_more_memory_only_in_libsvm(monkeypatch):
    monkeypatch.setattr(memory, "available_bytes", lambda: 7.5e9)
    memory.require_memory(20_000, False, 1, train_share=0.8)
    memory.require_memory(20_000, True, 1, train_share=0.95)
    with pytest.raises(InputError, match="max_rows"):
        memory.require_memory(20_000, False, 1, train_share=0.95)


def test_a_slurm_jobs_limit_counts_and_the_estimator_names_a_cure_of_its_own(monkeypatch):
    monkeypatch.setenv("SLURM_MEM_PER_NODE", "1000")
    with pytest.raises(InputError, match=r"1.0 GiB.*train_size=\d+, stratify=y") as refusal:
        SphereSVC(approximate=False).fit(*noise(10_000, 2))
    assert "max_rows" not in str(refusal.value)
    with pytest.raises(InputError, match=r"3,000 landmarks.*1.0 GiB.*fewer landmarks"):
        SphereSVC().fit(*noise(10_000, 2))
