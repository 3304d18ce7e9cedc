"""The Matérn kernel against its series and its images, and in the estimators.

The promise is 1e-8. The tolerances here are tighter, so that a loss shows before it breaks that.
"""

import math

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import gamma

from matern_references import by_images, by_series, log_terms, log_total, polynomials
from spherekernels import (
    Heat,
    Matern,
    SphereSVC,
    check_definiteness,
    compare,
    schoenberg_coefficients,
)
from spherekernels.base.errors import InputError
from spherekernels.definiteness.schoenberg import integrated_coefficients
from spherekernels.kernels.registry import KERNELS, family_of
from spherekernels.learner.grid import ScaledKernel, width_grid

TERMS = 16_000
ANGLES = np.array([0.01, 0.03, 0.1, 0.3, 1.0, 2.0, 3.0, math.pi])
TINY_TO_LARGE = np.concatenate([np.logspace(-16, 0, 33), [2.0, 3.0]])
SMALL = {"width_steps": [-2, 1], "costs": [1, 10]}


def caps(n, rows=48):
    y = np.arange(rows) % 2
    return np.eye(n)[y] + np.random.default_rng(0).normal(0, 0.2 / math.sqrt(n), (rows, n)), y


@pytest.mark.parametrize("n", [2, 3, 6, 30])
def test_it_is_the_long_series(n):
    P = polynomials(n, ANGLES, TERMS)
    for nu in (0.5, 1.0, 1.5, 10.0):
        for length_scale in (0.02, 0.15, 1.0, 10.0):
            found = Matern(nu, length_scale).profile(ANGLES, n)
            assert_allclose(found, by_series(n, nu, length_scale, P), rtol=0, atol=1e-10)


@pytest.mark.parametrize(("n", "nu", "c"), [(3, 100, 5), (768, 0.5, 300), (100_000, 1.5, 2)])
def test_it_is_the_series_at_the_ends_of_its_range(n, nu, c):
    kernel, angles = Matern.from_concentration(c, n, nu), ANGLES[2:]
    expected = by_series(n, nu, kernel.length_scale, polynomials(n, angles, 8000))
    assert np.ptp(expected) > 0.1
    assert_allclose(kernel.profile(angles, n), expected, rtol=0, atol=1e-9)


@pytest.mark.parametrize(
    ("n", "length_scale"), [(2, 1e-6), (2, 0.02), (2, 1), (2, 10), (2, 300), (4, 0.02), (4, 0.9)]
)
@pytest.mark.parametrize("nu", [0.5, 0.8, 2.5, 10])
def test_it_is_the_sum_of_its_images_down_to_tiny_angles(n, nu, length_scale):
    # At n = 4 the reference itself cancels at tiny angles, unless the far images are negligible.
    angles = TINY_TO_LARGE[24:] if (n, length_scale) == (4, 0.9) else TINY_TO_LARGE
    expected = by_images(n, nu, length_scale, angles)
    assert_allclose(Matern(nu, length_scale).profile(angles, n), expected, rtol=0, atol=1e-10)


@pytest.mark.parametrize("n", [3, 30])
def test_the_kink_at_zero_has_the_slope_that_the_series_gives(n):
    """At ν = ½, 1 − K → √π·θ·A / (Γ(½ + d/2)·(4π)^(d/2)·Σ), with Σ the series at θ = 0."""
    d, rate, angles = n - 1, 1 / 0.02**2, np.array([1e-12, 1e-10])
    total = math.exp(log_total(n, 0.5, 0.02, TERMS)) * rate ** -(0.5 + d / 2)
    area = 2 * math.pi ** (n / 2) / gamma(n / 2)
    slope = math.sqrt(math.pi) * area / (gamma(n / 2) * (4 * math.pi) ** (d / 2) * total)
    assert_allclose(-Matern(0.5, 0.02).log_profile(angles, n), slope * angles, rtol=1e-5)


@pytest.mark.parametrize("nu", [0.5, 10])
def test_the_logarithm_is_right_down_to_its_limit_and_refused_beyond(nu):
    kernel, angles = Matern(nu, 0.05), np.linspace(0, 2, 200)
    expected = np.log(by_images(2, nu, 0.05, angles))
    kept = expected > math.log(1.01e-12)
    assert_allclose(kernel.log_profile(angles[kept], 2), expected[kept], rtol=1e-9, atol=1e-12)
    with pytest.raises(InputError, match=r"logarithm is not computed.*larger length_scale"):
        kernel.log_profile(angles, 2)


def test_a_gram_matrix_keeps_the_kink_between_nearly_equal_rows():
    turns = 0.7 + np.array([0, 1e-12, 1e-9, 1e-7, 1e-4, 1])
    K = Matern(0.5, 1.0)(np.column_stack([np.cos(turns), np.sin(turns)]))
    assert_allclose(K[0], by_images(2, 0.5, 1.0, turns - 0.7), rtol=0, atol=1e-13)


def test_it_tends_to_the_heat_kernel_as_it_gets_smoother():
    heat = Heat(0.5**2 / 2).profile(ANGLES, 3)
    gaps = [np.abs(Matern(nu, 0.5).profile(ANGLES, 3) - heat).max() for nu in (10, 100)]
    assert gaps[1] < gaps[0] / 8 < 0.01


@pytest.mark.parametrize("nu", [0.5, 1.5, 10])
@pytest.mark.parametrize("spread", [1e-7, 1.0])
def test_no_sample_refutes_it(nu, spread):
    X = 1 + spread * np.random.default_rng(0).normal(0, 3, (150, 3))
    assert not check_definiteness(Matern(nu, 0.7)(X)).indefinite


def test_its_coefficients_are_those_of_its_profile_and_of_the_series():
    kernel = Matern(2.5, 0.4)
    assert_allclose(
        schoenberg_coefficients(kernel, 3, 12), integrated_coefficients(kernel, 3, 12)[0], atol=1e-9
    )
    logs = log_terms(np.arange(1.0, 50), 30, 0.5, 0.05) - log_total(30, 0.5, 0.05, TERMS)
    assert_allclose(schoenberg_coefficients(Matern(0.5, 0.05), 30, 50)[1:], np.exp(logs), rtol=1e-9)


@pytest.mark.parametrize(("n", "nu"), [(3, 0.5), (3, 1.5), (30, 1.5)])
def test_at_every_step_of_a_search_it_meets_the_vmf_kernel_of_that_concentration(n, nu):
    steps, typical = [-6, -1, 2, 10], 0.3
    grid = width_grid(family_of(Matern(nu, None)), n, typical, steps)
    assert [scaled.describe()["width_step"] for scaled in grid] == steps
    for step, scaled in zip(steps, grid, strict=True):
        c = 2**step / typical
        H = min(1, 1 / c)
        assert scaled.kernel.nu == nu
        assert scaled.concentration == pytest.approx(c, rel=1e-10)
        assert scaled.kernel.profile(math.acos(1 - H), n) == pytest.approx(math.exp(-c * H))


@pytest.mark.parametrize(("n", "nu", "length_scale"), [(3, 3, 1e4), (30, 1.5, 1), (5000, 1.5, 1)])
def test_a_kernel_that_rounds_to_one_keeps_its_shape_in_a_search(n, nu, length_scale):
    kernel, angles = Matern(nu, length_scale), np.array([0.5, 1.0, 2.0, 3.0])
    assert kernel.profile(math.pi, n) > 1 - 1e-12
    logs = log_terms(np.arange(1.0, 2000), n, nu, length_scale)
    drop = np.exp(logs - logs[0]) @ (1 - polynomials(n, angles, 2000)[1:])
    H = 1 - np.cos(angles)
    assert_allclose(ScaledKernel("matern", kernel, n, H[1])(H), -drop / drop[1], rtol=1e-9)


@pytest.mark.parametrize("kernel", ["matern", Matern(0.5, None), Matern(2.5, 0.3)], ids=repr)
def test_a_classifier_takes_it_and_comes_back_from_its_file(kernel, tmp_path):
    X, y = caps(3)
    model = SphereSVC(kernel, **SMALL).fit(X[:36], y[:36])
    assert_array_equal(model.predict(X[36:]), y[36:])
    assert model.kernel_.nu == getattr(kernel, "nu", 1.5)
    widths = 1 if kernel == Matern(2.5, 0.3) else 2
    assert len(model.cv_results_["params"]) == 2 * widths
    model.save(tmp_path / "model.npz")
    loaded = SphereSVC.load(tmp_path / "model.npz")
    assert (loaded.kernel, loaded.kernel_) == (kernel, model.kernel_)
    assert repr(loaded.kernel_) == repr(model.kernel_)
    assert_array_equal(loaded.decision_function(X), model.decision_function(X))


def test_a_comparison_sets_it_against_heat_which_stays_the_lead():
    result = compare(*caps(30), ["l2 heat", "l2 matern"], repeats=1)
    assert result.scores.accuracy.tolist() == [1, 1]
    assert len(result.contrasts) == 1
    assert next(iter(KERNELS)) == "heat"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Matern(0.4).profile(1, 3), "nu from 0.5 to 100"),
        (lambda: Matern(math.inf).profile(1, 3), r"use Heat\(t="),
        (lambda: Matern("1").profile(1, 3), "nu must be a finite number"),
        (lambda: Matern(1.5, 0).profile(1, 3), "length_scale must be a finite number"),
        (lambda: Matern(1.5, 1e-7).profile(1, 3), "length_scale from 1e-06 to 10000"),
        (lambda: Matern(1.5, 1e5).profile(1, 3), "length_scale from 1e-06 to 10000"),
        (lambda: Matern(1.5, None).profile(1, 3), "from_concentration"),
        (lambda: Matern().profile(1, 100_001), "n up to 100,000.*use Heat"),
        (lambda: Matern.from_concentration(1e14, 3), "as narrow.*lower width_steps"),
        (lambda: Matern.from_concentration(1e-12, 2, 0.5), "as wide.*higher width_steps"),
        (lambda: Matern.from_concentration(0, 3), "concentration must be"),
    ],
)
def test_beyond_its_range_it_refuses(call, message):
    with pytest.raises(InputError, match=message):
        call()
