"""Widths as hyperparameters: the gradients, and a Gaussian process that follows them."""

import math
import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import WhiteKernel

from ball_arithmetic import heat_reference
from spherekernels import Heat, Matern, SphereSVC, VonMisesFisher
from spherekernels.base.errors import InputError
from spherekernels.kernels import heat_tables
from spherekernels.kernels.registry import family_of
from studies import FORMAT_1

FREE = (1e-12, 1e12)


class SquaredHeat(Heat):
    def log_profile(self, angle, n):
        return 2 * super().log_profile(angle, n)


def arc(angles, n):
    X = np.zeros((len(angles), n))
    X[:, 0], X[:, 1] = np.cos(angles), np.sin(angles)
    return X


@pytest.mark.parametrize(
    ("kernel", "n"),
    [
        *((Heat(t, FREE), n) for t, n in [(1e-9, 3), (0.03, 2), (0.03, 3), (2.0, 3), (0.005, 768)]),
        *((VonMisesFisher(kappa, FREE), 3) for kappa in (0.1, 1e6)),
        *((Matern(nu, scale), 3) for nu in (0.5, 1.5, 10) for scale in (0.02, 1.0)),
        (Matern(0.5, 10), 2),
        (Matern(1.5, 0.15), 30),
        (SquaredHeat(0.3, FREE), 3),
    ],
    ids=repr,
)
def test_the_gradient_is_the_difference_quotient(kernel, n):
    X = arc(np.concatenate([[0], np.logspace(-9, 0, 37), [2, math.pi]]), n)
    K, gradient = kernel(X, eval_gradient=True)
    h = 2e-4
    at = {k: kernel.clone_with_theta(kernel.theta + k * h)(X) for k in (-2, -1, 1, 2)}
    quotient = (8 * (at[1] - at[-1]) - (at[2] - at[-2])) / (12 * h)
    assert np.abs(quotient).max() > 0.01
    assert gradient.shape == (40, 40, 1)
    assert_allclose(gradient[..., 0], quotient, rtol=0, atol=1e-8)
    assert_allclose(K, kernel(X), rtol=0, atol=1e-13)
    assert_array_equal(np.diag(gradient[..., 0]), 0)


@pytest.mark.parametrize(("n", "t"), [(2, 1e-3), (3, 0.05), (30, 0.1)])
def test_the_heat_gradient_is_that_of_ball_arithmetic(n, t):
    angles, h = np.array([0, 0.02, 0.1, 0.5, 2.0]), 1e-4
    at = {k: heat_reference(n, t * math.exp(k * h), angles).kernel for k in (-2, -1, 1, 2)}
    quotient = (8 * (at[1] - at[-1]) - (at[2] - at[-2])) / (12 * h)
    gradient = Heat(t, FREE)(arc(angles, n), eval_gradient=True)[1]
    assert_allclose(gradient[0, :, 0], quotient, rtol=0, atol=1e-11)


@pytest.mark.parametrize("n", [2, 3, 30, 5000])
@pytest.mark.parametrize("c", [36, 1e4])
def test_the_short_heat_table_leaves_out_only_what_is_negligible(n, c):
    t, angles = heat_tables.time_for(c, n), np.linspace(0, math.pi, 2000)
    short, full = heat_tables.near_log_profile(n, t)(angles), Heat(t).log_profile(angles, n)
    kept = np.isfinite(short)
    assert_allclose(short[kept], full[kept], rtol=1e-12)
    assert full[~kept].max() < -70


@pytest.mark.parametrize(
    ("truth", "start", "name"),
    [
        (Heat(0.03), Heat(0.2, (1e-3, 10)), "t"),
        (VonMisesFisher(16), VonMisesFisher(2.5, (0.1, 1e3)), "kappa"),
        (Matern(1.5, 0.3), Matern(1.5, 1.0), "length_scale"),
    ],
    ids=repr,
)
def test_a_gaussian_process_recovers_the_width_of_a_drawn_field(truth, start, name):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(250, 3))
    fields = np.linalg.cholesky(truth(X) + 0.01 * np.eye(250)) @ rng.normal(size=(250, 4))
    model = GaussianProcessRegressor(1.0 * start + WhiteKernel(0.1)).fit(X, fields)
    assert getattr(model.kernel_.k1.k2, name) == pytest.approx(getattr(truth, name), rel=0.25)
    assert "np." not in repr(model.kernel_)


@pytest.mark.parametrize(
    ("name", "kernel", "shown"),
    [("heat", Heat(0.1), "Heat(t=0.1)"), ("vmf", VonMisesFisher(3.0), "VonMisesFisher(kappa=3.0)")],
)
def test_a_width_is_fixed_unless_it_is_given_bounds(name, kernel, shown):
    released = pickle.loads((FORMAT_1 / f"pickles/{name}.pickle").read_bytes())
    for fixed in (kernel, released):
        assert (fixed, repr(fixed), len(fixed.theta)) == (kernel, shown, 0)
        assert fixed(np.eye(3), eval_gradient=True)[1].shape == (3, 3, 0)
    (width,) = kernel.hyperparameters
    released.set_params(**{f"{width.name}_bounds": (0.01, 9)})
    assert released != kernel
    assert repr(released).endswith("_bounds=(0.01, 9))")
    assert_allclose(np.exp(released.bounds), [[0.01, 9]])


def test_without_a_start_a_gaussian_process_asks_for_one_and_a_search_needs_none(tmp_path):
    kernel, y = Heat(None, (0.01, 1)), np.arange(20) % 2
    X = arc(y + np.linspace(0, 0.5, 20), 3)
    with pytest.raises(InputError, match=r"start from.*such as t=0\.1"):
        GaussianProcessRegressor(kernel).fit(X, y)
    assert family_of(kernel).at(4.0, 3) == Heat(Heat.from_concentration(4.0, 3).t, (0.01, 1))
    SphereSVC(kernel, width_steps=[0], costs=[1]).fit(X, y).save(tmp_path / "model.npz")
    assert SphereSVC.load(tmp_path / "model.npz").kernel == kernel


@pytest.mark.parametrize("bounds", ["free", None, 1.0, (0, 1), (2, 1), (1, 2, 3), (1, math.inf)])
@pytest.mark.parametrize("make", [Heat, VonMisesFisher, lambda *given: Matern(1.5, *given)])
def test_bad_bounds_are_named(make, bounds):
    with pytest.raises(InputError, match='_bounds must be "fixed", or'):
        GaussianProcessRegressor(make(1.0, bounds)).fit(np.eye(3), [0, 1, 2])
