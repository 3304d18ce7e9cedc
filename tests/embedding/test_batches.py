import numpy as np
import pytest
from scipy import sparse
from scipy.spatial.distance import cdist
from scipy.special import log_softmax, xlogy

from objectives import TAILS
from spherekernels.embedding.forces.tails import GAUSSIAN
from spherekernels.embedding.objective import (
    BATCHES_PER_PASS,
    BatchGradient,
    Objective,
)
from spherekernels.embedding.space import FlatSpace

both_tails = pytest.mark.parametrize("tail", TAILS, ids=lambda tail: tail.name)
shapes = pytest.mark.parametrize(
    ("form", "axes", "N"), [(np.asarray, 2, 45), (np.asarray, 3, 45), (sparse.csr_array, 2, 520)]
)


def plain_kl(P, Y, tail, conditional):
    s = cdist(Y.T, Y.T, "sqeuclidean")
    log_f = -s if tail is GAUSSIAN else -np.log1p(s)
    np.fill_diagonal(log_f, -1e30)
    log_q = log_softmax(log_f, axis=1 if conditional else None)
    return (xlogy(P, P) - P * log_q).sum() / P.sum()


def problem(axes, N, conditional):
    random = np.random.default_rng(0)
    P = random.uniform(size=(N, N)) * (random.uniform(size=(N, N)) < 0.3) * (1 - np.eye(N))
    P = P / P.sum(axis=1, keepdims=True) if conditional else (P + P.T) / (2 * P.sum())
    Y = random.normal(size=(axes, N))
    Y[0, 0] = 15  # an outlier, whose every Gaussian term underflows in float32
    return P, Y


def assert_is_the_gradient(found, P, Y, tail, conditional, h=1e-4):
    chosen = [0, 1, Y.size // 2, Y.size - 2, Y.size - 1]
    steps = [h * np.eye(1, Y.size, k).reshape(Y.shape) for k in chosen]
    rises = [
        np.subtract(*(plain_kl(P, Z, tail, conditional) for Z in (Y + s, Y - s))) for s in steps
    ]
    expected = np.array(rises) / (2 * h)
    np.testing.assert_allclose(found.flat[chosen], expected, atol=1e-5 * np.abs(expected).max())


@both_tails
@shapes
def test_the_conditional_gradient_agrees_with_finite_differences(tail, form, axes, N):
    P, Y = problem(axes, N, conditional=True)
    with Objective(form(P), tail, FlatSpace(axes), conditional=True) as objective:
        assert objective.kl(Y) == pytest.approx(plain_kl(P, Y, tail, True), rel=1e-6)
        assert_is_the_gradient(objective.gradient(Y), P, Y, tail, True)


@both_tails
@shapes
@pytest.mark.parametrize("conditional", [False, True])
def test_batches_differ_and_average_to_the_finite_differences(tail, form, axes, N, conditional):
    P, Y = problem(axes, N, conditional)
    with Objective(form(P), tail, FlatSpace(axes), conditional=conditional) as objective:
        batches = BatchGradient(objective, Y, np.random.RandomState(0))
        draws = np.array([batches.draw(Y) for _ in range(BATCHES_PER_PASS)])
    assert np.linalg.norm(draws[0] - draws[1]) > 0.05 * np.linalg.norm(draws[0])
    assert_is_the_gradient(draws.mean(axis=0), P, Y, tail, conditional)
