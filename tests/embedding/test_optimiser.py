import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize
from scipy.spatial.distance import pdist, squareform
from scipy.special import log_softmax, xlogy
from sklearn.datasets import load_digits

from spherekernels import SNE, TSNE
from spherekernels.embedding.affinities import one_variance_affinities, perplexity_affinities
from spherekernels.embedding.forces.tails import GAUSSIAN, STUDENT
from spherekernels.embedding.objective import Objective
from spherekernels.embedding.space import FlatSpace
from spherekernels.neighbours.distances import euclidean_distances

DIGITS = load_digits().data


@settings(derandomize=True, deadline=None, max_examples=25)
@given(seed=st.integers(0, 1000), N=st.integers(4, 9), sigma=st.sampled_from([None, "auto"]))
@example(seed=0, N=4, sigma="auto")  # momentum and gains alone swing here for ever
@example(seed=0, N=4, sigma=None)  # the best embedding is nearly a line
def test_on_a_few_rows_sne_ends_where_bfgs_finds_nothing_lower(seed, N, sigma):
    X = np.random.default_rng(seed).normal(size=(N, 10))
    distances = euclidean_distances(X)
    P = (
        one_variance_affinities(distances, None, 2)[0]
        if sigma
        else perplexity_affinities(distances, 2)
    )
    p = 2 * squareform(P)

    def kl(flat):
        return (xlogy(p, p) - p * log_softmax(-pdist(flat.reshape(N, 2), "sqeuclidean"))).sum()

    Y = SNE(perplexity=2, sigma=sigma).fit_transform(X).ravel()
    assert kl(Y) - minimize(kl, Y).fun < 1e-4


def left_to_gain(X, perplexity, Y, tail):
    """How far L-BFGS can still lower the KL of this embedding."""
    P = perplexity_affinities(euclidean_distances(X), perplexity)
    with Objective(P, tail, FlatSpace(Y.shape[1])) as objective:

        def kl(flat):
            points = flat.reshape(Y.T.shape)
            return objective.kl(points), objective.gradient(points).ravel()

        best = minimize(kl, Y.T.ravel(), jac=True, method="L-BFGS-B", options={"maxiter": 200})
        return objective.kl(Y.T) - best.fun


@pytest.mark.parametrize(("method", "tail"), [(SNE, GAUSSIAN), (TSNE, STUDENT)])
@pytest.mark.parametrize("optimizer", ["gradient", "stochastic"])
@pytest.mark.parametrize(("N", "perplexity", "axes"), [(10, 3, 2), (100, 30, 3), (200, 30, 2)])
def test_both_optimisers_converge_for_both_tails(method, tail, optimizer, N, perplexity, axes):
    model = method(axes, perplexity, optimizer=optimizer, max_iter=1500).fit(DIGITS[:N])
    gained = model.kl_history_.kl[0] - model.kl_divergence_
    assert left_to_gain(DIGITS[:N], perplexity, model.embedding_, tail) < 0.03 * gained


def test_from_a_given_start_the_seed_changes_only_the_stochastic_path():
    start = 1e-4 * np.random.default_rng(0).normal(size=(60, 2))
    first, again, other = (
        TSNE(perplexity=9, init=start, optimizer="stochastic", max_iter=2, random_state=seed).fit(
            DIGITS[:60]
        )
        for seed in (0, 0, 1)
    )
    assert first.kl_history_.kl[0] == other.kl_history_.kl[0]
    np.testing.assert_array_equal(first.embedding_, again.embedding_)
    assert not np.allclose(first.embedding_, other.embedding_)


def test_restarts_keep_the_lowest_kl_and_report_each_run_on_stderr(capsys):
    options = {"perplexity": 5, "max_iter": 100, "init": "random"}
    single = TSNE(**options).fit(DIGITS[:80])
    assert capsys.readouterr() == ("", "")
    model = TSNE(**options, n_init=5, verbose=True).fit(DIGITS[:80])
    out, err = capsys.readouterr()
    ends = [float(line.split()[-1]) for line in err.splitlines() if "step 100/100" in line]
    assert (out, len(set(ends))) == ("", 5)
    assert ends[0] == pytest.approx(single.kl_divergence_, abs=1e-4)
    assert model.kl_divergence_ == pytest.approx(min(ends), abs=1e-4)
