import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from scipy.spatial.distance import cdist

from objectives import TAILS
from spherekernels.embedding.forces import sparse_attraction
from spherekernels.embedding.forces.tails import STUDENT
from spherekernels.embedding.forces.thread_pool import ThreadPool


@pytest.mark.parametrize("axes", [2, 3])
def test_renumbering_the_rows_leaves_the_attraction_as_its_formula_says(axes, monkeypatch):
    monkeypatch.setattr(sparse_attraction, "_CACHED_ROWS", 10)
    random = np.random.default_rng(0)
    P = np.triu(random.uniform(size=(600, 600)) * (random.uniform(size=(600, 600)) < 0.005), 1)
    P, Y = P + P.T, random.normal(size=(axes, 600))
    attraction = sparse_attraction.SparseAttraction(
        sparse.csr_array(P), STUDENT, axes, ThreadPool(600, 2)
    )
    s = cdist(Y.T, Y.T, "sqeuclidean")
    W = P / (1 + s)
    np.testing.assert_allclose(attraction(Y), Y * W.sum(axis=1) - Y @ W, atol=1e-6)
    assert attraction.energy(Y) == pytest.approx((P * np.log1p(s)).sum(), rel=1e-7)


@settings(derandomize=True, deadline=None, max_examples=30)
@given(seed=st.integers(0, 1000), skew=st.sampled_from([0, 1, 8]), tail=st.sampled_from(TAILS))
def test_strong_and_weak_entries_are_all_of_p_and_the_strong_hold_most(seed, skew, tail):
    random = np.random.default_rng(seed)
    is_linked = random.uniform(size=(300, 300)) < random.uniform(size=(300, 1)) ** 3
    P = np.triu(random.uniform(size=(300, 300)) ** skew * is_linked, 1)
    P[0] = 0  # a row without neighbours
    P, Y = P + P.T, 5 * random.normal(size=(2, 300))
    attraction = sparse_attraction.SparseAttraction(
        sparse.csr_array(P), tail, 2, ThreadPool(300, 1)
    )
    strong, weak = (
        sparse.csr_array((p, columns, starts), shape=P.shape).toarray()
        for starts, columns, p in (attraction._strong, attraction._weak)
    )
    np.testing.assert_array_equal(strong + weak, P.astype(np.float32) * (P >= 1e-20))
    assert (strong.sum(axis=1) >= 0.7 * P.sum(axis=1)).all()
    energy = (P * tail.minus_log_f(cdist(Y.T, Y.T, "sqeuclidean"))).sum()
    assert attraction.energy(Y, rough=True) == pytest.approx(energy, rel=1e-5)
