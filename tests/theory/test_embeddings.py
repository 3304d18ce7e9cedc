import pytest

from spherekernels import SNE, TSNE
from spherekernels.theory import embeddings

pytestmark = pytest.mark.filterwarnings("ignore:sigma=")


def remembering(method):
    """Return the method with each fit done once, so a claim and its control share their fits."""
    fits = {}

    class Remembering(method):
        def fit_transform(self, X):
            if (key := (repr(self.get_params()), X.tobytes())) not in fits:
                super().fit_transform(X)
                fits[key] = vars(self)
            vars(self).update(fits[key])
            return self.embedding_

    return Remembering


def test_crowding_holds_and_fails_with_the_tails_swapped():
    sne, tsne = remembering(SNE), remembering(TSNE)
    assert embeddings.crowding(sne, tsne, 0).holds
    assert not embeddings.crowding(tsne, sne, 0).holds


def test_local_optima_fail_for_a_method_that_ignores_its_seed():
    def unseeded(**options):
        return TSNE(**options | {"random_state": 0, "max_iter": 30})

    checks = embeddings.local_optima({"tsne": unseeded}, 0).checks
    assert [check.passed for check in checks] == [False] * 4


def test_own_variance_holds_and_fails_for_a_method_that_has_only_one():
    tsne = remembering(TSNE)

    def one_variance(**options):
        return tsne(**{"sigma": "auto"} | options)

    assert embeddings.own_variance({"tsne": tsne}, 0).holds
    assert not embeddings.own_variance({"tsne": one_variance}, 0).holds
