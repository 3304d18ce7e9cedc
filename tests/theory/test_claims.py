"""Each claim fails, by its verdict, for a kernel that is wrong in the way that it tests."""

import math

import numpy as np
import pytest

from spherekernels.base.errors import InputError
from spherekernels.kernels.closed_forms import GeodesicGaussian, VonMisesFisher
from spherekernels.kernels.harmonics import log_area
from spherekernels.kernels.heat import Heat
from spherekernels.kernels.parametrix import Parametrix
from spherekernels.theory import diffusion, likeness, mercer, short_time
from spherekernels.theory.diffusion import log_mass
from spherekernels.theory.evidence import Evidence


class FastClock(Heat):
    """A true density and a true semigroup, but of 1.2·Δ."""

    def log_density(self, angle, n):
        return Heat(1.2 * self.t).log_density(angle, n)


class Leaking(Heat):
    def log_density(self, angle, n):
        return super().log_density(angle, n) - 1e-6


class Refusing(Heat):
    def log_density(self, angle, n):
        raise InputError("no value")


class NotANumber(Heat):
    def log_density(self, angle, n):
        return super().log_density(angle, n) * math.nan


class NoSecondTerm(Parametrix):
    def __init__(self, t=None, order=0):
        super().__init__(t, min(order, 1))


def missed(found):
    assert found.row()["verdict"] == "fails"
    return " ".join(check.what for check in found.checks if not check.passed)


@pytest.mark.parametrize(
    ("claim", "arguments", "causes"),
    [
        (likeness.vmf_is_rbf, (GeodesicGaussian, 0), ["rbf_kernel"]),
        (mercer.geodesic_indefinite, (VonMisesFisher, 0), ["squared norm", "random", "Schoenberg"]),
        (mercer.heat_is_mercer, (Parametrix, 0), ["Schoenberg", "Gram", "features"]),
        (diffusion.heat_equation, (FastClock,), ["residual"]),
        (diffusion.heat_equation, (Leaking,), ["∫G", "∗"]),
        (diffusion.uniform_limit, (FastClock,), ["rate"]),
        (diffusion.uniform_limit, (Leaking,), ["A·G − 1"]),
        (short_time.euclidean_limit, (Parametrix,), ["order in t", "order in θ"]),
        (short_time.euclidean_limit, (FastClock,), ["shortest t", "K′(1)"]),
        (diffusion.brownian_motion, (FastClock, 0), ["n = 3 ", "n = 768"]),
        (short_time.parametrix_error, (NoSecondTerm, Heat), ["order 2"]),
        (likeness.heat_near_vmf, (GeodesicGaussian, VonMisesFisher), ["n ≥ 768"]),
        (likeness.heat_near_vmf, (VonMisesFisher, VonMisesFisher), ["n = 3"]),
        (diffusion.uniform_limit, (Refusing,), ["no value"]),
        (diffusion.uniform_limit, (NotANumber,), ["A·G − 1", "rate"]),
    ],
)
def test_a_wrong_kernel_fails_the_claim_for_the_right_reason(claim, arguments, causes):
    with np.errstate(invalid="ignore"):
        reasons = missed(claim(*arguments))
    assert [cause for cause in causes if cause not in reasons] == []


def test_a_verdict_needs_checks_that_all_pass_and_gives_each_figure():
    found = Evidence("a", "A.")
    assert not found.holds
    found.at_most("error", 1e-3, 0.01)
    assert found.holds
    found.at_least("gain", 0.5, 1)
    assert found.row() == {
        "claim": "a",
        "statement": "A.",
        "verdict": "fails",
        "evidence": "error: 0.001 (at most 0.01) | gain: 0.5 (at least 1, missed)",
    }


@pytest.mark.parametrize("n", [2, 3, 768])
def test_the_quadrature_gives_the_uniform_density_a_mass_of_one(n):
    class Uniform:
        def log_density(self, angle, n):
            return np.full(np.shape(angle), -log_area(n))

    assert abs(log_mass(Uniform(), n)) < 1e-11
