import numpy as np
import pytest
from scipy import sparse
from sklearn.decomposition import PCA

from spherekernels.embedding.affinities import perplexity_affinities
from spherekernels.embedding.forces.tails import STUDENT
from spherekernels.embedding.objective import Objective
from spherekernels.embedding.optimiser import descend
from spherekernels.embedding.space import FlatSpace, principal_scores
from spherekernels.neighbours.distances import euclidean_distances


@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_the_scores_are_those_of_an_exact_pca(form):
    X = 5 + np.random.default_rng(0).normal(size=(200, 40)) * 0.8 ** np.arange(40)
    expected = PCA(3, svd_solver="full").fit_transform(X)
    found = principal_scores(form(X), 3)
    np.testing.assert_allclose(found * np.sign(found[0] * expected[0]), expected, atol=1e-6)


class Circle(FlatSpace):
    def move(self, Y, velocity, longest):
        Y += velocity
        Y *= 5 / np.linalg.norm(Y, axis=0)


@pytest.mark.parametrize("stochastic", [False, True])
def test_the_optimiser_keeps_to_the_space_that_its_objective_has(stochastic):
    random, labels = np.random.RandomState(0), np.arange(60) % 3
    distances = euclidean_distances(9 * np.eye(3)[labels] + random.normal(size=(60, 3)))
    space = Circle(2)
    with Objective(perplexity_affinities(distances, 10), STUDENT, space) as objective:
        start = space.start("pca", distances, random)
        descent = descend(objective, start, 100, random, stochastic)
    np.testing.assert_allclose(np.linalg.norm(descent.embedding, axis=1), 5)
    assert descent.kl[-1] < descent.kl[0] / 2
