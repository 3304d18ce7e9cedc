import numpy as np
import pytest
from scipy.integrate import quad
from scipy.special import eval_legendre
from sklearn.decomposition import KernelPCA

from spherekernels import (
    Cosine,
    GeodesicGaussian,
    Heat,
    Parametrix,
    VonMisesFisher,
    schoenberg_coefficients,
)
from spherekernels.base.errors import InputError
from spherekernels.definiteness.schoenberg import integrated_coefficients
from spherekernels.definiteness.spectrum import kernel_pca
from spherekernels.kernels.base import SphereKernel
from spherekernels.theory.mercer import search_for_violations


@pytest.mark.parametrize("n", [2, 3, 10, 64, 768])
@pytest.mark.parametrize(
    "kernel", [Cosine(), VonMisesFisher(3), VonMisesFisher(3e3), Heat()], ids=repr
)
def test_closed_forms_and_integrals_agree_within_the_stated_error(kernel, n):
    integrated, errors = integrated_coefficients(kernel, n, 20)
    assert (np.abs(schoenberg_coefficients(kernel, n, 20) - integrated) <= errors + 1e-15).all()


@pytest.mark.parametrize("kernel", [VonMisesFisher(20), Heat(3e-4)], ids=repr)
def test_coefficients_sum_to_one_in_high_dimension(kernel):
    assert schoenberg_coefficients(kernel, 30_000, 200).sum() == pytest.approx(1, abs=1e-9)


@pytest.mark.parametrize("kernel", [GeodesicGaussian(0.5), Parametrix(0.5, 1)], ids=repr)
def test_indefinite_kernels_match_legendre_integrals_and_have_a_negative_coefficient(kernel):
    def integrand(angle, degree):
        return kernel.profile(angle, 3) * eval_legendre(degree, np.cos(angle)) * np.sin(angle)

    expected = [(degree + 0.5) * quad(integrand, 0, np.pi, (degree,))[0] for degree in range(8)]
    found = schoenberg_coefficients(kernel, 3, 8)
    np.testing.assert_allclose(found, expected, atol=1e-8)
    assert found.min() < -1e-5


@pytest.mark.parametrize(
    ("name", "kind"), [("heat", Heat), ("cosine", Cosine), ("geodesic", GeodesicGaussian)]
)
def test_a_kernels_name_or_class_means_its_default_arguments(name, kind):
    expected = schoenberg_coefficients(kind(), 4, 6)
    for kernel in (name, kind):
        np.testing.assert_array_equal(schoenberg_coefficients(kernel, 4, 6), expected)


class Laplace(SphereKernel):
    def __init__(self, rate=2.0):
        self.rate = rate

    def profile(self, angle, n):
        return np.exp(-self.rate * angle)


@pytest.mark.parametrize(("kernel", "rate"), [(Laplace, 2), (Laplace(0.5), 0.5)])
def test_a_users_kernel_has_its_fourier_coefficients_on_the_circle(kernel, rate):
    degree = np.arange(8)
    integrals = rate * (1 - (-1) ** degree * np.exp(-rate * np.pi)) / (rate**2 + degree**2)
    expected = np.where(degree == 0, 1, 2) * integrals / np.pi
    np.testing.assert_allclose(schoenberg_coefficients(kernel, 2, 8), expected, atol=1e-8)


@pytest.mark.parametrize(
    ("kernel", "message"), [("haet", "Did you mean 'heat'"), (np.dot, "is no SphereKernel")]
)
def test_what_is_no_kernel_is_refused(kernel, message):
    with pytest.raises(InputError, match=message):
        schoenberg_coefficients(kernel, 3, 4)


def test_coefficients_that_rounding_hides_are_refused():
    with pytest.raises(ValueError, match="count of at most"):
        schoenberg_coefficients(GeodesicGaussian(0.5), 5000, 30)


def test_random_points_refute_the_geodesic_gaussian_only_when_wide_and_in_low_dimension():
    found = search_for_violations(GeodesicGaussian, [0.1, 1, 8], [3, 10], trials=1, seed=0)
    assert list(found.refuted) == [True, True, False, True, False, False]


def test_kernel_pca_agrees_with_scikit_learn():
    X = np.random.default_rng(0).normal(size=(60, 4))
    expected = KernelPCA(2, kernel=Heat()).fit_transform(X)
    np.testing.assert_allclose(abs(kernel_pca(Heat()(X)).coordinates), abs(expected), atol=1e-9)
