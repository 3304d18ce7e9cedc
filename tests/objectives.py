"""What the tests of the embeddings share: both tails, the KL of any embedding, and one fit."""

from functools import cache

import numpy as np
from sklearn.datasets import load_digits

from spherekernels import TSNE
from spherekernels.embedding.forces.tails import GAUSSIAN, STUDENT
from spherekernels.embedding.objective import Objective
from spherekernels.embedding.space import FlatSpace

TAILS = (GAUSSIAN, STUDENT)


def kl_divergence(P, embedding, tail):
    """KL(P‖Q) of an embedding, (N, 2) or (N, 3), to compare several on one P."""
    with Objective(P, tail, FlatSpace(embedding.shape[1])) as objective:
        return objective.kl(np.array(embedding.T, dtype=np.float64, order="C"))


@cache
def tsne_of_the_digits():
    """The default TSNE, fitted once for all tests. Its embedding is read-only."""
    model = TSNE().fit(load_digits().data)
    model.embedding_.flags.writeable = False
    return model
