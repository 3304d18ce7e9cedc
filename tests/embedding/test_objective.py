import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import pdist, squareform
from scipy.special import log_softmax, xlogy

from objectives import TAILS, kl_divergence
from spherekernels.embedding.forces.tails import GAUSSIAN, exp_of_minus
from spherekernels.embedding.objective import Objective
from spherekernels.embedding.space import FlatSpace


def log_q(Y, tail):
    s = pdist(Y.T, "sqeuclidean")
    return log_softmax(-s if tail is GAUSSIAN else -np.log1p(s))


def plain_kl(P, Y, tail):
    p = 2 * squareform(P)
    return (xlogy(p, p) - p * log_q(Y, tail)).sum()


def finite_difference(P, Y, tail, coordinate, h=1e-4):
    step = np.zeros(Y.shape)
    step.flat[coordinate] = h
    return (plain_kl(P, Y + step, tail) - plain_kl(P, Y - step, tail)) / (2 * h)


def random_p(N, random):
    pairs = N * (N - 1) // 2
    P = squareform(random.uniform(size=pairs) * (random.uniform(size=pairs) < 0.3))
    return P / P.sum()


@pytest.mark.parametrize("tail", TAILS, ids=lambda tail: tail.name)
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
@pytest.mark.parametrize(("axes", "N"), [(2, 45), (3, 45), (2, 530)])
def test_the_gradient_agrees_with_finite_differences_of_a_plain_kl(tail, form, axes, N):
    random = np.random.default_rng(0)
    P, Y = random_p(N, random), random.normal(size=(axes, N))
    chosen = [0, Y.size - 1, *random.choice(Y.size, 20)]
    expected = np.array([finite_difference(P, Y, tail, k) for k in chosen])
    with Objective(form(P), tail, FlatSpace(axes)) as objective:
        found = objective.gradient(Y).flat[chosen]
        assert objective.kl(Y) == pytest.approx(plain_kl(P, Y, tail), rel=1e-6)
    np.testing.assert_allclose(found, expected, rtol=0, atol=1e-5 * np.abs(expected).max())


@pytest.mark.parametrize("tail", TAILS, ids=lambda tail: tail.name)
@pytest.mark.parametrize("spacing", [1e-4, 2.0, 32.0, 4096.0])
def test_the_forces_are_right_for_tiny_embeddings_and_for_those_whose_z_underflows(tail, spacing):
    Y = spacing * np.array([[-3.0, -2.0, 1.0, 4.0], [0.0, 0.0, 2.0, -2.0]])
    P = (1 - np.eye(4)) / 12
    g = 1 if tail is GAUSSIAN else 1 / (1 + squareform(pdist(Y.T, "sqeuclidean")))
    W = (P - squareform(np.exp(log_q(Y, tail))) / 2) * g
    with Objective(P, tail, FlatSpace(2)) as objective:
        expected = 4 * (Y * W.sum(axis=1) - Y @ W)
        np.testing.assert_allclose(objective.gradient(Y), expected, rtol=1e-4, atol=1e-10)
        assert objective.kl(Y) == pytest.approx(plain_kl(P, Y, tail), rel=1e-6, abs=1e-6)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(seed=st.integers(0, 1000), N=st.integers(2, 40), tail=st.sampled_from(TAILS))
def test_a_perfect_embedding_has_a_kl_of_zero_and_never_less(seed, N, tail):
    Y = np.random.default_rng(seed).normal(size=(2, N))
    assert 0 <= kl_divergence(squareform(np.exp(log_q(Y, tail))) / 2, Y.T, tail) < 2e-6


def test_the_vectorised_exponential_is_as_exact_as_its_float32_argument():
    s = np.linspace(0, 55, 5001, dtype=np.float32)
    error = np.array([exp_of_minus(value) for value in s]) / np.exp(-s.astype(float)) - 1
    assert (np.abs(error) < 3e-7 + 1e-7 * s).all()
    assert 0 < exp_of_minus(np.float32(1e30)) < 1e-24
