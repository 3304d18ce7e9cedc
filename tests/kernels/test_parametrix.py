import math

import numpy as np
import pytest
from flint import arb
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

from ball_arithmetic import heat_by_series, tight
from spherekernels import GeodesicGaussian, Parametrix
from spherekernels.base.errors import InputError


def expansion(n, t, angle, order):
    """G_euc · (1, u₀, u₀ + t·u₁)[order] as a ball, written as in the textbook."""
    d, t, theta = arb(n - 1), arb(t), arb(angle)
    flat = (4 * arb.pi() * t) ** (-d / 2) * (-theta * theta / (4 * t)).exp()
    u0, ratio = arb(1), d * (d - 1) / 6
    if angle:
        u0 = (theta / theta.sin()) ** ((d - 1) / 2)
        ratio = (d - 1) / (4 * theta**2) * (3 - d + (d - 1) * theta**2)
        ratio += (d - 1) * (d - 3) * theta.cot() / (4 * theta)
    return flat * (1, u0, u0 * (1 + t * ratio))[order]


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.integers(2, 60),
    st.floats(-3, 0).map(lambda x: 10**x),
    st.sampled_from([0.0, 1e-9, 1 - 1e-12, 1.0]) | st.floats(1e-6, 3.1),
    st.integers(0, 2),
)
def test_each_order_is_its_formula(n, t, angle, order):
    value, peak = tight(lambda: [expansion(n, t, x, order) for x in (angle, 0.0)])
    kernel = Parametrix(t, order)
    assert kernel.profile(angle, n) == pytest.approx(float(value / peak), rel=1e-11, abs=1e-300)
    if value > 0:
        assert kernel.log_density(angle, n) == pytest.approx(float(value.log()), 1e-12, 1e-12)
    else:
        with pytest.raises(InputError, match="no logarithm"):
            kernel.log_density(angle, n)


def relative_error(n, t, angle, order):
    exact = heat_by_series(n, t, [angle]).log_density[0]
    return math.expm1(Parametrix(t, order).log_density(angle, n) - exact)


def test_each_order_gains_digits_on_the_heat_kernel():
    errors = [relative_error(3, 1e-3, 0.3, order) for order in range(3)]
    assert_allclose(errors, [-7.9e-3, -3.3e-4, -6.7e-8], rtol=0.02)


@pytest.mark.parametrize("order", [1, 2])
@pytest.mark.parametrize("n", [3, 6])
def test_the_error_shrinks_as_t_to_the_order(n, order):
    ratio = relative_error(n, 2e-3, 0.3, order) / relative_error(n, 1e-3, 0.3, order)
    assert ratio == pytest.approx(2**order, rel=0.01)


def test_order_zero_is_the_geodesic_gaussian():
    X = np.random.default_rng(0).normal(size=(20, 4))
    assert_allclose(Parametrix(0.125)(X), GeodesicGaussian(2.0)(X), rtol=1e-14)


@pytest.mark.parametrize(("product", "rises"), [(2.9, False), (3.1, True)])
def test_order_one_rises_with_the_angle_once_n_minus_two_times_t_passes_three(product, rises):
    assert (Parametrix(product / 10, 1).profile(0.05, 12) > 1) == rises


def test_order_two_turns_negative_near_the_antipode():
    assert Parametrix(0.1, 2).profile(3.1, 10) < 0
    with pytest.raises(InputError, match=r"not positive at θ = 3\.1"):
        Parametrix(0.1, 2).log_profile([0.1, 3.1], 10)


@pytest.mark.parametrize("order", [1, 2])
def test_opposite_rows_are_refused_however_their_product_rounds(order):
    for x in np.random.default_rng(0).normal(size=(30, 5)):
        with pytest.raises(InputError, match="infinite at θ = π"):
            Parametrix(0.1, order)([x, -x])


def test_an_overflow_is_refused_and_the_logarithm_still_serves():
    with pytest.raises(InputError, match="overflows"):
        Parametrix(0.1, 1).profile(3.0, 1000)
    assert Parametrix(0.1, 1).log_profile(3.0, 1000) > 710


def test_an_unknown_order_is_refused():
    with pytest.raises(InputError, match="Unknown order 3"):
        Parametrix(0.1, 3).profile(0.1, 3)


@pytest.mark.parametrize("order", [0, 1, 2])
@pytest.mark.parametrize(("c", "n"), [(5, 100), (0.1, 3), (1e6, 10), (2, 2)])
def test_every_order_can_be_made_from_a_concentration(order, c, n):
    kernel = Parametrix.from_concentration(c, n, order=order)
    assert (kernel.order, kernel.concentration(n)) == (order, pytest.approx(c, rel=1e-10))
