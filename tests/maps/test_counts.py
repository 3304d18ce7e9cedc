import numpy as np
import pytest
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer

from spherekernels import SphereNormalizer
from spherekernels.base.errors import InputError
from spherekernels.maps.views import SPHERE_MAPS, make_view

COUNTS = np.random.default_rng(0).poisson(0.8, (30, 12)) * (np.arange(12) > 0)
FORMULAS = {None: COUNTS, "log1p": np.log(1 + COUNTS), "presence": 1.0 * (COUNTS > 0)}


def dense(X):
    return X.toarray() if sparse.issparse(X) else X


@pytest.mark.parametrize("container", [np.array, sparse.csr_array, sparse.csc_matrix])
@pytest.mark.parametrize("idf", [False, True])
@pytest.mark.parametrize("counts", FORMULAS)
def test_new_rows_are_weighted_as_by_scikit_learns_tfidf(counts, idf, container):
    peer = TfidfTransformer(use_idf=idf).fit(COUNTS[:20])
    normalizer = SphereNormalizer(counts=counts, idf=idf).fit(container(COUNTS[:20]))
    rows = container(COUNTS.astype(float))
    found = normalizer.transform(rows)
    np.testing.assert_allclose(dense(found), peer.transform(FORMULAS[counts]).toarray(), atol=1e-15)
    assert sparse.issparse(found) == sparse.issparse(rows)
    np.testing.assert_array_equal(dense(rows), COUNTS)


def test_stored_zeros_and_repeated_entries_count_as_their_sum():
    rows = sparse.csr_array(([1.0, 1, 0, 5, 3], [0, 0, 1, 2, 1], [0, 4, 5]), shape=(2, 3))
    normalizer = SphereNormalizer(counts="presence", idf=True)
    found = normalizer.fit_transform(rows).toarray()
    np.testing.assert_allclose(found, [[0.5**0.5, 0, 0.5**0.5], [0, 1, 0]])
    np.testing.assert_allclose(normalizer.idf_, 1 + np.log(3 / 2))


@pytest.mark.parametrize("container", [np.array, sparse.csr_array])
@pytest.mark.parametrize("name", SPHERE_MAPS)
def test_a_maps_name_spells_out_the_normalizers_arguments(name, container):
    *transforms, map = name.split("+")
    counts = next((word for word in transforms if word != "idf"), None)
    expected = SphereNormalizer(map, counts=counts, idf="idf" in transforms).fit_transform(COUNTS)
    view = make_view(container(COUNTS.astype(float)), name)
    np.testing.assert_allclose(dense(view.rows), expected, atol=1e-14)
    assert view.n == {"correlation": 11, "log_ratio": 11, "blend": 36, "zscore": 13}.get(map, 12)


@pytest.mark.parametrize("arguments", [{"counts": "log1p"}, {"counts": "presence"}, {"idf": True}])
def test_a_negative_count_is_refused_in_fit_and_in_transform(arguments):
    with pytest.raises(InputError, match=r"[Nn]egative"):
        SphereNormalizer(**arguments).fit(COUNTS - 1)
    with pytest.raises(InputError, match=r"[Nn]egative"):
        SphereNormalizer(**arguments).fit(COUNTS).transform(COUNTS - 1)
