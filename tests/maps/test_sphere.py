import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

from spherekernels import SphereNormalizer
from spherekernels.base.arrays import Places, dense
from spherekernels.base.errors import InputError
from spherekernels.maps.named import SphereMap
from spherekernels.maps.sphere import (
    MAPS,
    UnfitMapError,
    to_sphere,
)
from spherekernels.maps.views import euclidean_rows

every_map = pytest.mark.parametrize("map", MAPS)
every_form = pytest.mark.parametrize("form", [np.array, sparse.csr_matrix, sparse.csc_array])
COUNTS = np.random.default_rng(0).poisson(1.5, (12, 7)).astype(np.float64)
COUNTS.flags.writeable = False
CENTRED = COUNTS - COUNTS.mean(axis=1, keepdims=True)
FORMULAS = {
    "l2": COUNTS / np.linalg.norm(COUNTS, axis=1, keepdims=True),
    "sqrt": np.sqrt(COUNTS / COUNTS.sum(axis=1, keepdims=True)),
    "correlation": CENTRED / np.linalg.norm(CENTRED, axis=1, keepdims=True),
}


@every_map
@every_form
@pytest.mark.parametrize("scale", [1, 1e200, 1e-200, 1e307, 5e-324])
def test_each_map_is_its_formula_at_any_scale_and_leaves_its_input_alone(map, form, scale):
    X = form(COUNTS * scale)
    rows = to_sphere(X, map)
    assert sparse.issparse(rows) == (sparse.issparse(X) and map != "correlation")
    assert_allclose(dense(rows), FORMULAS[map], rtol=0, atol=1e-15)
    assert_array_equal(dense(X), COUNTS * scale)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(arrays(np.float64, (4, 5), elements=st.floats(0, 1e308)), st.sampled_from(MAPS))
def test_any_rows_become_unit_rows_one_by_one_and_dense_equals_sparse(X, map):
    X[:, 0], X[:, 1] = 0, np.maximum(X[:, 1], 5e-324)
    rows = to_sphere(X, map)
    assert_allclose(np.linalg.norm(rows, axis=1), 1, rtol=1e-15)
    assert_allclose(dense(to_sphere(sparse.csr_array(X), map)), rows, rtol=0, atol=1e-15)
    assert_array_equal(to_sphere(X[2:3], map), rows[2:3])


@pytest.mark.parametrize("offset", [0, 1e15])
def test_cosines_under_correlation_are_pearsons_r_in_one_dimension_fewer(offset):
    rows = to_sphere(COUNTS + offset, "correlation")
    assert_allclose(rows @ rows.T, np.corrcoef(COUNTS), rtol=0, atol=1e-14)
    assert np.linalg.matrix_rank(rows, tol=1e-10) == SphereMap("correlation").dimension(7)


@every_form
def test_small_integers_and_booleans_do_not_wrap(form):
    assert_allclose(dense(to_sphere(form(np.int8([[-128, 0]])))), [[-1, 0]])
    assert_allclose(dense(to_sphere(form(np.array([[True, True]])), "sqrt")), [[0.5**0.5] * 2])


def test_repeated_sparse_entries_are_summed_before_the_map():
    X = sparse.csr_array(([2.0, -1.0, 3.0], [0, 0, 1], [0, 3]), shape=(1, 2))
    assert_allclose(to_sphere(X, "sqrt").toarray(), [[0.5, 0.75**0.5]])
    assert X.nnz == 3


@every_form
@pytest.mark.parametrize(
    ("row", "map", "error", "message"),
    [
        ([0, 0, 0], "l2", InputError, "zero in row 'b'.*drop it"),
        ([0, 0, np.nan], "l2", InputError, "NaN at row 'b', column 'z'"),
        ([0, -np.inf, 1], "sqrt", InputError, "infinity at row 'b', column 'y'"),
        ([0, 1, -2], "sqrt", UnfitMapError, "-2 at row 'b', column 'z'.*l2"),
        ([4, 4, 4], "correlation", UnfitMapError, "equal in row 'b'"),
        ([1, 2, 3], "sqr", InputError, "Did you mean 'sqrt'"),
    ],
)
def test_a_message_names_the_place(form, row, map, error, message):
    with pytest.raises(InputError, match=message) as caught:
        to_sphere(form(np.array([[1, 0, 2], row])), map, Places(["a", "b"], ["x", "y", "z"]))
    assert type(caught.value) is error


@pytest.mark.parametrize(
    ("X", "message"),
    [
        (pd.Series([1.0, 2.0]), "reshape"),
        (pd.Series([1.0, 2.0], dtype="Sparse[float]"), "reshape"),
        (np.empty((0, 3)), "one row per sample"),
        (np.ones((2, 2, 2)), "one row per sample"),
        ([[1, 2], [3]], "real numbers"),
        ([[1j, 2]], "complex"),
        (sparse.csr_array([[1j, 2]]), "complex"),
        (pd.DataFrame({"id": ["a"], "x": [1.0]}), "Leave out ids"),
        (np.array([["2020-01-01", "2020-01-02"]], "datetime64[D]"), "dates"),
        (pd.DataFrame([[1, 2], [3, None]], dtype="Int64"), "NaN at row 1.*column 1"),
        (pd.DataFrame([[1, 2], [3, np.nan]]).astype("Sparse[float]"), "NaN at row 1.*column 1"),
        (np.ma.masked_equal([[1, 2], [3, -99]], -99), "NaN at row 1.*column 1"),
    ],
)
def test_what_is_no_table_of_numbers_is_refused(X, message):
    with pytest.raises(InputError, match=message):
        to_sphere(X)


def test_a_sparse_data_frame_keeps_its_fill_value():
    frame = pd.DataFrame(COUNTS).astype(pd.SparseDtype(float, 1.0))
    assert_allclose(dense(to_sphere(frame)), FORMULAS["l2"])
    assert_allclose(dense(SphereNormalizer().fit_transform(frame)), FORMULAS["l2"])


@every_map
def test_the_normalizer_fails_only_the_estimator_checks_that_feed_it_zero_rows(map):
    feed_zero_rows = {"check_estimators_dtypes"}
    results = check_estimator(SphereNormalizer(map), on_fail=None, on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 35
    for result in results:
        if result["status"] == "failed":
            error = result["exception"]
            assert result["check_name"] in feed_zero_rows, error
            assert "A zero row" in str(error.__cause__ or error)


@every_map
def test_the_normalizer_keeps_a_data_frames_names(map):
    frame = pd.DataFrame(COUNTS, columns=list("abcdefg"), index=range(100, 112))
    result = SphereNormalizer(map).set_output(transform="pandas").fit_transform(frame)
    pd.testing.assert_frame_equal(result, pd.DataFrame(FORMULAS[map], frame.index, frame.columns))


def test_the_normalizer_names_a_bad_cell_and_refuses_a_series_and_other_columns():
    frame = pd.DataFrame({"x": [1.0, 2.0], "y": [3.0, -1.0]}, index=["a", "b"])
    with pytest.raises(InputError, match="row 'b', column 'y'"):
        SphereNormalizer("sqrt").fit(frame)
    with pytest.raises(InputError, match="zero in row 'a'"):
        SphereNormalizer().fit_transform(frame * 0)
    with pytest.raises(ValueError, match="2-dimensional"):
        SphereNormalizer().fit(frame["x"])
    with pytest.raises(ValueError, match="feature names"):
        SphereNormalizer().fit(frame).transform(frame[["y", "x"]])


@every_form
def test_euclidean_rows_are_shifted_at_most(form):
    X = form(COUNTS)
    rows = euclidean_rows(X)
    assert sparse.issparse(rows) == sparse.issparse(X)
    assert_allclose(dense(rows), COUNTS - (0 if sparse.issparse(X) else COUNTS.mean(axis=0)))
    assert_array_equal(dense(X), COUNTS)


@every_form
@pytest.mark.parametrize(("scale", "offset"), [(1, 0), (1e200, 0), (1e-200, 0), (1, 1e8)])
def test_standardized_rows_differ_as_scikit_learns_do(form, scale, offset):
    X = np.column_stack([COUNTS, np.full(12, 0.1), np.zeros(12)])
    rows = dense(euclidean_rows(form(X * scale + offset), standardize=True))
    expected = StandardScaler().fit_transform(X)
    assert_allclose(rows - rows[0], expected - expected[0], rtol=0, atol=1e-14 * (1 + offset))
