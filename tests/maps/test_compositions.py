import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse
from sklearn.datasets import load_digits, load_wine
from sklearn.preprocessing import normalize, scale

from spherekernels import SphereNormalizer
from spherekernels.base.arrays import dense
from spherekernels.base.errors import InputError
from spherekernels.maps.compositions import COMPOSITION_MAPS
from spherekernels.maps.kinds import kind_of

RNG = np.random.default_rng(0)
TRAIN, NEW = RNG.poisson(RNG.gamma(0.5, 20, (2, 12, 9))) + np.eye(12, 9, dtype=int)


def by_formula(map, X):
    p, known = (rows / rows.sum(axis=1, keepdims=True) for rows in (X, TRAIN))
    m = sorted(row[row > 0].min() for row in known)[1] / 2  # the 5% quantile of 12, rounded up
    parts = {
        "fourth_root": p**0.25,
        "eighth_root": p**0.125,
        "presence": 1.0 * (p > 0),
        "log_share": np.log(1 + p / m),
        "log_ratio": np.log(p + m) - np.log(p + m).mean(axis=1, keepdims=True),
    }
    if map == "blend":
        blended = [normalize(parts[name]) for name in ("fourth_root", "presence", "log_ratio")]
        return np.hstack(blended) / np.sqrt(3)
    return normalize(parts[map])


@pytest.mark.parametrize("map", COMPOSITION_MAPS)
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array, sparse.csr_matrix])
def test_each_map_is_its_formula_with_the_pseudoshare_of_the_training_rows(map, form):
    rows = SphereNormalizer(map).fit(form(TRAIN)).transform(form(NEW))
    np.testing.assert_allclose(dense(rows), by_formula(map, NEW), atol=1e-13)
    assert sparse.issparse(rows) == (form is not np.asarray and map not in ("log_ratio", "blend"))


@settings(derandomize=True, deadline=None, max_examples=30)
@given(st.sampled_from(COMPOSITION_MAPS), st.floats(-300, 305))
def test_a_row_s_total_does_not_matter(map, exponent):
    factors = 10.0 ** np.linspace(0, exponent, len(TRAIN))[:, None]
    found = SphereNormalizer(map).fit_transform(TRAIN * factors)
    np.testing.assert_allclose(found, by_formula(map, TRAIN), atol=1e-12)


def test_no_single_cell_moves_the_pseudoshare():
    X = np.random.default_rng(0).poisson(2.0, (40, 30)).astype(float)
    odd = X.copy()
    odd[tuple(np.argwhere(X == 0)[0])] = 1e-12
    plain, moved = (SphereNormalizer("log_share").fit(rows).transform(X) for rows in (X, odd))
    np.testing.assert_allclose(moved, plain, rtol=0.01)


def test_zscore_keeps_the_standardised_row_whole():
    X = np.column_stack([load_wine().data, np.full(178, 0.1)])
    rows = SphereNormalizer("zscore").fit_transform(X)
    np.testing.assert_allclose(np.linalg.norm(rows, axis=1), 1)
    restored = rows[:, :-1] / rows[:, -1:] * 2 * np.sqrt(14)
    np.testing.assert_allclose(restored, np.column_stack([scale(X[:, :-1]), np.zeros(178)]))


@pytest.mark.parametrize(("map", "last"), [("blend", "log_ratio_i"), ("zscore", "constant")])
def test_added_columns_have_names(map, last):
    table = pd.DataFrame(TRAIN, columns=list("abcdefghi"))
    assert (
        SphereNormalizer(map).set_output(transform="pandas").fit_transform(table).columns[-1]
        == last
    )


@pytest.mark.parametrize(
    ("map", "row", "message"),
    [
        ("blend", [1, -1], "Negative values"),
        ("log_share", [0, 0], "zero in row 1"),
        ("log_ratio", [3, 3], "equal in row 1"),
    ],
)
def test_a_row_that_a_map_cannot_take_is_named(map, row, message):
    with pytest.raises(InputError, match=message):
        SphereNormalizer(map).fit([[1, 2]]).transform([[1, 2], row])


@pytest.mark.parametrize(
    ("X", "kind"),
    [
        (TRAIN, "amounts"),
        (np.tile(TRAIN, 30), "compositions"),
        (RNG.dirichlet(np.ones(5), 20), "compositions"),
        (load_digits().data, "amounts"),
        (RNG.poisson(0.03, (30, 400)), "documents"),
        (load_wine().data, "measurements"),
        (RNG.normal(size=(20, 5)), "signed"),
        (normalize(RNG.normal(size=(20, 5))), "directions"),
    ],
)
def test_the_kind_of_data_follows_from_its_numbers_in_any_storage(X, kind):
    assert kind_of(X) == kind_of(sparse.csr_array(X)) == kind
