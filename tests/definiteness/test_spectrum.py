import math

import airportsdata
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import sparse
from scipy.stats import ortho_group

from spherekernels import Cosine, GeodesicGaussian, Heat, VonMisesFisher, check_definiteness
from spherekernels.base.errors import InputError


@pytest.fixture(scope="module")
def airports():
    places = list(airportsdata.load("IATA").values())[::25]
    latitude, longitude = np.radians([(place["lat"], place["lon"]) for place in places]).T
    ring = np.cos(latitude)
    return np.column_stack([ring * np.cos(longitude), ring * np.sin(longitude), np.sin(latitude)])


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    family=st.sampled_from([VonMisesFisher, Heat]),
    form=st.sampled_from([np.array, sparse.csr_array]),
    n=st.sampled_from([2, 3, 10, 200]),
    clusters=st.integers(1, 4),
    log_c=st.floats(-6, 11.5) | st.just(math.log10(63)),
    log_spread=st.floats(-16, 0),
)
def test_vmf_and_heat_are_never_indefinite_on_duplicates_and_tight_clusters(
    family, form, n, clusters, log_c, log_spread
):
    rng = np.random.default_rng(n)
    X = rng.normal(size=(clusters, n))[rng.integers(clusters, size=40)]
    X += 10**log_spread * rng.normal(size=X.shape)
    X = np.vstack([X, X[:10], 3 * X[:10]])
    verdict = check_definiteness(family.from_concentration(10**log_c, n)(form(X)))
    assert not verdict.indefinite
    assert verdict.negative_mass == 0


@pytest.mark.parametrize("family", [VonMisesFisher, Heat])
@pytest.mark.parametrize("form", [np.array, sparse.csr_array])
@pytest.mark.parametrize("c", [30, 63, 249, 1e4])
def test_long_rows_of_equal_entries_whose_rounding_adds_up_are_not_indefinite(family, form, c):
    n, rng = 30_000, np.random.default_rng(0)
    X = np.ones((12, n))
    X[:, :3] += rng.normal(size=(12, 3)) * 10 ** rng.uniform(-7, -3, (12, 1))
    assert not check_definiteness(family.from_concentration(c, n)(form(X))).indefinite


def test_the_wide_geodesic_gaussian_on_the_airports_is_indefinite(airports):
    K = GeodesicGaussian(0.1)(airports)
    verdict = check_definiteness(K)
    assert verdict.indefinite
    assert verdict.min_eigenvalue < -0.1
    assert verdict.witness @ K @ verdict.witness == pytest.approx(verdict.min_eigenvalue)


@pytest.mark.parametrize("kernel", [Cosine(), VonMisesFisher(0.2), Heat(1.4), Heat(1e-3)], ids=repr)
@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_definite_kernels_on_the_airports_are_not(airports, kernel, dtype):
    assert not check_definiteness(kernel(airports).astype(dtype)).indefinite


def test_a_violation_of_two_parts_in_a_billion_is_found():
    angles = 2 * np.pi * np.arange(28) / 28
    K = GeodesicGaussian(2.0)(np.column_stack([np.cos(angles), np.sin(angles)]))
    alternating = (-1) ** np.arange(28) @ np.exp(-2 * np.minimum(angles, 2 * np.pi - angles) ** 2)
    verdict = check_definiteness(K)
    assert verdict.indefinite
    assert verdict.min_eigenvalue == pytest.approx(alternating, rel=1e-4, abs=0)


def test_a_known_spectrum_gives_its_ends_mass_and_witness():
    basis = ortho_group.rvs(5, random_state=0)
    verdict = check_definiteness(basis * [-2, -1, -1e-14, 3, 4] @ basis.T)
    assert (verdict.min_eigenvalue, verdict.max_eigenvalue) == pytest.approx((-2, 4))
    assert verdict.negative_mass == pytest.approx(0.3)
    assert_allclose(np.abs(verdict.witness), np.abs(basis[:, 0]), atol=1e-12)
    assert verdict.witness.max() == np.abs(verdict.witness).max()


@pytest.mark.parametrize("scale", [1e-200, 1.0, 1e200])
def test_the_verdict_does_not_depend_on_the_scale(scale):
    assert check_definiteness(scale * np.diag([1, -1e-9])).indefinite
    assert not check_definiteness(scale * np.diag([1, -1e-13])).indefinite


def test_the_entry_error_moves_the_threshold():
    assert not check_definiteness(np.diag([1, -1e-9]), entry_error=1e-9).indefinite
    assert check_definiteness(np.diag([1, -1e-13]), entry_error=0).indefinite


@pytest.mark.parametrize("K", [[[0]], np.zeros((3, 3)), [[2, 1], [1, 2]], sparse.eye_array(3)])
def test_small_integer_zero_and_sparse_matrices_are_taken(K):
    assert not check_definiteness(K).indefinite


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ([np.ones((2, 3))], "square"),
        ([[[1, 0.5], [0.4, 1]]], r"symmetric, but K\[0, 1\]"),
        ([[[1, np.nan], [np.nan, 1]]], "NaN at row 0"),
        ([np.eye(2), -1.0], "entry_error"),
    ],
)
def test_bad_input_is_named(arguments, message):
    with pytest.raises(InputError, match=message):
        check_definiteness(*arguments)
