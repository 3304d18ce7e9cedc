import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_less
from scipy.optimize import brentq
from scipy.special import gamma

from ball_arithmetic import (
    heat_by_images,
    heat_by_series,
    heat_reference,
    kernel_tolerance,
    log_density_by_quadrature,
    log_tolerance,
)
from spherekernels import Heat, Parametrix, VonMisesFisher
from spherekernels.base.errors import InputError
from spherekernels.kernels import heat_series
from spherekernels.kernels.heat_tables import LARGEST_DIMENSION, LONGEST_TIME, SHORTEST_TIME

quick = settings(derandomize=True, deadline=None, max_examples=40)
ANGLES = [0.0, 1e-9, 0.01, 0.3, 1.0, math.pi / 2, 2.5, math.pi - 1e-4, math.pi]
any_angle = st.floats(1e-12, math.pi)


def log_uniform(low, high):
    return st.floats(math.log(low), math.log(high)).map(lambda x: min(max(math.exp(x), low), high))


any_dimension = log_uniform(2, LARGEST_DIMENSION).map(round)


def paper_time(n, t_star=1.0):
    return t_star * math.log(n) / n


def assert_meets_reference(n, t, angles):
    angles, kernel = np.array(angles), Heat(t)
    exact = heat_reference(n, t, angles)
    tolerance = kernel_tolerance(exact.slope)
    assert_allclose(kernel.profile(angles, n), exact.kernel, rtol=0, atol=1e-12)
    for ours, theirs in [
        (kernel.log_profile(angles, n), exact.log_kernel),
        (kernel.log_density(angles, n), exact.log_density),
    ]:
        assert_array_less(np.abs(ours - theirs), log_tolerance(theirs))
    assert kernel.concentration(n) == pytest.approx(exact.slope, rel=1e-11, abs=1e-300)
    if exact.slope > 1e-250 and t > SHORTEST_TIME:
        assert Heat.from_concentration(exact.slope, n).t == pytest.approx(t, rel=1e-11, abs=0)
    if n <= 200_000:
        rows = np.zeros((len(angles) + 1, n))
        rows[0, 0], rows[1:, 0], rows[1:, -1] = 1, np.cos(angles), np.sin(angles)
        assert_allclose(kernel(rows)[0, 1:], exact.kernel, rtol=0, atol=min(tolerance, 2e-12))


@pytest.mark.parametrize("n", [2, 4])
@pytest.mark.parametrize("t", [0.003, 0.3, 3.0])
def test_the_reference_series_equals_the_closed_forms(n, t):
    series, images = heat_by_series(n, t, ANGLES), heat_by_images(n, t, ANGLES)
    for name in ("kernel", "log_kernel", "log_density", "slope"):
        assert_allclose(getattr(series, name), getattr(images, name), rtol=1e-15, atol=1e-17)


@pytest.mark.parametrize(("n", "t"), [(1000, 1e-3), (200_000, 4e-5)])
def test_the_reference_quadrature_equals_the_series(n, t):
    angles = [0.0, 0.5, 2.0]
    quadrature = [log_density_by_quadrature(n, t, angle) for angle in angles]
    assert_allclose(quadrature, heat_by_series(n, t, angles).log_density, rtol=3e-16)


@pytest.mark.parametrize("n", [2, 3, 4, 5, 10, 64, 768, 30_000, LARGEST_DIMENSION])
@pytest.mark.parametrize("t_star", [0.6, 1.0, 5.0])
def test_heat_meets_the_reference_in_every_dimension(n, t_star):
    assert_meets_reference(n, paper_time(n, t_star), ANGLES)


@pytest.mark.parametrize(("n", "t"), [(3, 1e-3), (5, 2e-3), (64, 1e-3), (768, 4.3e-4)])
def test_the_logarithm_stays_right_where_the_kernel_underflows(n, t):
    assert Heat(t).profile(math.pi, n) == 0
    assert_meets_reference(n, t, ANGLES)


@pytest.mark.parametrize("n", [2, 3, LARGEST_DIMENSION])
def test_the_longest_time_gives_the_uniform_density(n):
    assert_meets_reference(n, LONGEST_TIME, ANGLES)


@pytest.mark.parametrize("n", [2, 3, 4, 9, 768, LARGEST_DIMENSION])
def test_both_sides_of_the_seam_between_routes_meet_the_reference(n):
    seam = brentq(lambda t: heat_series.serves(n, t) - 0.5, 1e-9, 10, xtol=1e-18)
    sides = seam * (1 - 1e-9), seam * (1 + 1e-9)
    assert [heat_series.serves(n, t) for t in sides] == [False, True]
    for t in sides:
        assert_meets_reference(n, t, ANGLES)


@quick
@given(any_dimension, log_uniform(0.55, 30), any_angle)
def test_wide_kernels_meet_the_reference_in_any_dimension(n, t_star, angle):
    assert_meets_reference(n, paper_time(n, t_star), [0, angle, math.pi])


@quick
@given(st.integers(2, 300), log_uniform(2e-3, 3), any_angle)
def test_narrow_kernels_meet_the_reference_in_moderate_dimensions(n, t, angle):
    assert_meets_reference(n, t, [0, angle, math.pi])


@quick
@given(st.sampled_from([2, 4]), log_uniform(SHORTEST_TIME, 1e-2), any_angle)
def test_tiny_times_meet_the_closed_forms(n, t, angle):
    near = [math.sqrt(t), 4 * math.sqrt(t), math.pi - t, math.pi - math.sqrt(t)]
    assert_meets_reference(n, t, [0, *near, angle, math.pi])


@quick
@given(st.integers(3, 40), log_uniform(SHORTEST_TIME, 1e-9), st.floats(0, 10))
def test_tiny_times_meet_the_short_time_expansion_in_odd_dimensions_too(n, t, widths):
    angles = [0.0, widths * math.sqrt(t), 1.0]
    expansion = Parametrix(t, order=2).log_density(angles, n)
    assert_allclose(Heat(t).log_density(angles, n), expansion, rtol=1e-13, atol=1e-11)


@quick
@given(log_uniform(500, LARGEST_DIMENSION / 2), log_uniform(SHORTEST_TIME, 1e-6), any_angle)
def test_tiny_times_in_huge_dimensions_meet_the_quadrature(half, t, angle):
    n, angles = 2 * round(half), [0.0, math.sqrt(t), angle, math.pi]
    exact = np.array([log_density_by_quadrature(n, t, angle) for angle in angles])
    assert_array_less(np.abs(Heat(t).log_density(angles, n) - exact), log_tolerance(exact))


@pytest.mark.parametrize("t", [1e-12, 1e-9, 1e-7, 1e-6])
def test_log_density_is_right_where_terms_of_a_million_cancel_to_zero(t):
    n, kernel = 200_000, Heat(t)
    angle = brentq(kernel.log_density, 0, math.pi, args=(n,), xtol=1e-16)
    assert kernel.log_density(0, n) > 1e6
    exact = log_density_by_quadrature(n, t, angle)
    assert abs(exact) < 1
    assert abs(kernel.log_density(angle, n) - exact) < 1e-9


@pytest.mark.parametrize("t", [1e-12, 1e-9, 1e-7])
def test_at_the_largest_dimension_that_error_is_the_rounding_of_the_peak(t):
    n, kernel = LARGEST_DIMENSION, Heat(t)
    angle = brentq(kernel.log_density, 0, math.pi, args=(n,), xtol=1e-16)
    error = kernel.log_density(angle, n) - log_density_by_quadrature(n, t, angle)
    assert abs(error) < 1e-15 * kernel.log_density(0, n)


@quick
@given(any_dimension, log_uniform(SHORTEST_TIME, LONGEST_TIME), st.integers(0, 99))
def test_over_the_whole_range_the_profile_falls_and_the_gram_table_follows_it(n, t, seed):
    kernel = Heat(t)
    assert (np.diff(kernel.log_profile(np.linspace(0, math.pi, 200), n)) <= 0).all()
    H = np.random.default_rng(seed).uniform(0, min(2, 50 / (1 + kernel.concentration(n))), 500)
    expected = kernel.profile(2 * np.arcsin(np.sqrt(H / 2)), n)
    assert_allclose(kernel.of_distance(n)(H), expected, rtol=0, atol=1e-13)


@quick
@given(any_dimension, log_uniform(1e-250, 1e11))
def test_from_concentration_inverts_concentration(n, c):
    assert Heat.from_concentration(c, n).concentration(n) == pytest.approx(c, rel=1e-11, abs=0)


@pytest.mark.parametrize(("n", "t"), [(2, 0.1), (3, 0.01), (7, 0.5), (20, 0.01)])
def test_the_density_integrates_to_one(n, t):
    nodes, weights = np.polynomial.legendre.leggauss(200)
    angles = (nodes + 1) * math.pi / 2
    ring = 2 * math.pi ** ((n - 1) / 2) / gamma((n - 1) / 2) * np.sin(angles) ** (n - 2)
    mass = math.pi / 2 * weights @ (ring * np.exp(Heat(t).log_density(angles, n)))
    assert mass == pytest.approx(1, abs=1e-11)


def test_the_default_time_is_the_papers():
    assert Heat().concentration(64) == Heat(paper_time(64)).concentration(64)


@pytest.mark.parametrize("c", [0.5, 1, 4, 1000])
def test_at_the_largest_dimension_heat_equals_vmf_as_its_message_says(c):
    n, angles = LARGEST_DIMENSION, np.linspace(0, math.pi, 2000)
    heat = Heat.from_concentration(c, n).profile(angles, n)
    assert_allclose(heat, VonMisesFisher(c).profile(angles, n), rtol=0, atol=1e-5)
    with pytest.raises(InputError, match="equals to 1e-5"):
        Heat().profile(0.0, n + 1)


@pytest.mark.parametrize("t", [SHORTEST_TIME / 2, LONGEST_TIME * 2])
def test_a_time_out_of_range_is_refused(t):
    with pytest.raises(InputError, match="t from 1e-12 to"):
        Heat(t).profile(0.1, 3)


@pytest.mark.parametrize("c", [1e-251, 1e12])
def test_a_concentration_out_of_range_is_refused(c):
    with pytest.raises(InputError, match="concentration can be"):
        Heat.from_concentration(c, 3)
