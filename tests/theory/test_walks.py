import numpy as np
import pytest
from scipy.stats import ks_2samp

from spherekernels.kernels.heat import Heat
from spherekernels.theory.diffusion import brownian_motion, walk


@pytest.mark.parametrize("n", [3, 12])
def test_the_walk_of_the_angle_alone_matches_a_walk_in_all_coordinates(n):
    rng, walkers, steps, duration = np.random.default_rng(0), 20_000, 5, 1 / n
    X = np.tile(np.eye(n)[0], (walkers, 1))
    for _ in range(steps):
        V = rng.standard_normal(X.shape) * np.sqrt(2 * duration / steps)
        V -= np.sum(V * X, axis=1, keepdims=True) * X
        arc = np.linalg.norm(V, axis=1, keepdims=True)
        X = np.cos(arc) * X + np.sin(arc) * V / arc
    assert ks_2samp(X[:, 0], walk(np.ones(walkers), n, duration, steps, rng)).pvalue > 1e-3


def test_the_walks_agree_with_the_formula_under_another_seed():
    assert brownian_motion(Heat, 12345).holds
