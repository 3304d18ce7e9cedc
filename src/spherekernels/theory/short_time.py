"""Claims about the heat density G at short times: its Euclidean limit, and the parametrix."""

import math
from itertools import islice

import numpy as np
from flint import arb, ctx

from spherekernels.base.arrays import Array
from spherekernels.kernels.harmonics import polynomials
from spherekernels.kernels.heat import Heat
from spherekernels.kernels.parametrix import Parametrix, euclidean_log_density
from spherekernels.theory.evidence import Evidence, claim, decay_slope, first_crossing

_DIMENSIONS = (3, 10, 64, 768, 10_000)
_BREAKDOWN = math.log(1.1)  # G is 10% above G_euc


@claim
def euclidean_limit(found: Evidence, heat: type[Heat]) -> None:
    """For small θ and t, G over the Euclidean heat kernel is 1 + (n−2)θ²/12 + (n−1)(n−2)t/6 + …, so
    they agree only while n²t is small.
    """
    _error_in_time(found, heat)
    _error_in_angle(found, heat)
    _identities(found, heat)


def _log_ratio(heat: type[Heat], angle: Array, n: int, t: float) -> Array:
    return heat(t).log_density(angle, n) - euclidean_log_density(angle, n - 1, t)


def _error_in_time(found: Evidence, heat: type[Heat]) -> None:
    """Check how G over the Euclidean kernel grows with t at θ = 0: (4πt)^((n−1)/2)·G(0; t)."""
    expected = np.geomspace(1e-4, 1, 9)
    orders, factors, limits, breakdowns = [], [], [], []
    for n in _DIMENSIONS:
        unit = 6 / ((n - 1) * (n - 2))
        times = expected * unit
        error = np.array([_log_ratio(heat, np.zeros(1), n, t)[0] for t in times])
        end = first_crossing(times, error, _BREAKDOWN)
        found.add("error_in_t", times, error, kernel="heat", n=n)
        found.add("breakdown", n, end, kernel="heat", n=n)
        found.add("expected_breakdown", n, _BREAKDOWN * unit, n=n)
        orders.append(decay_slope(np.log(times[:3]), error[:3]))
        factors.append(error[0] / expected[0])
        limits.append(abs(error[0]))
        breakdowns.append(end / (_BREAKDOWN * unit))
    found.at_most("|log (4πt)^((n−1)/2)·G(0; t)| at the shortest t", limits, 2e-4)
    found.near("the order in t", orders, 1, 0.01)
    found.near("the error over (n−1)(n−2)t/6", factors, 1, 0.01)
    found.near("the t of a 10% error over 6·ln 1.1/((n−1)(n−2))", breakdowns, 1, 0.05)


def _error_in_angle(found: Evidence, heat: type[Heat]) -> None:
    angle, t, orders, factors = np.geomspace(0.01, 1, 9), 1e-6, [], []
    for n in _DIMENSIONS:
        error = _log_ratio(heat, angle, n, t) - _log_ratio(heat, np.zeros(1), n, t)
        found.add("error_in_angle", angle, error, kernel="heat", n=n, t=t)
        orders.append(decay_slope(np.log(angle[:3]), error[:3]))
        factors.append(error[0] / ((n - 2) * angle[0] ** 2 / 12))
    found.near("the order in θ", orders, 2, 0.01)
    found.near("the error over (n−2)θ²/12", factors, 1, 0.01)


def _identities(found: Evidence, heat: type[Heat]) -> None:
    for n in _DIMENSIONS:
        found.add("hypergeometric", n, _hypergeometric_error(n), n=n)
        errors = [_slope_error(heat, n, scale * math.log(n) / n) for scale in (0.1, 1.0)]
        found.add("slope", n, np.max(errors), kernel="heat", n=n)
    found.at_most("error of P_l as ₂F₁", found.values("hypergeometric"), 1e-12)
    found.at_most("error of K′(1) = −∂ₜ log G(0; t)/(n−1)", found.values("slope"), 1e-6)


def _hypergeometric_error(n: int) -> float:
    """Return the error of P_l(w) = ₂F₁(−l, l+n−2; (n−1)/2; (1−w)/2), summed in ball arithmetic."""
    w = np.linspace(-1, 1, 11)
    with ctx.workprec(300):
        points = [(1 - arb(x)) / 2 for x in w.tolist()]
        exact = [
            [float(z.hypgeom_2f1(-k, k + n - 2, (n - 1) / 2)) for z in points] for k in range(21)
        ]
    return float(np.abs(np.array(list(islice(polynomials(w, n), 21))) - exact).max())


def _slope_error(heat: type[Heat], n: int, t: float) -> float:
    tick = 2e-5 * t
    fall = heat(t - tick).log_density(0.0, n) - heat(t + tick).log_density(0.0, n)
    return abs(float(fall) / (2 * tick * (n - 1)) / heat(t).concentration(n) - 1)


@claim
def parametrix_error(found: Evidence, parametrix: type[Parametrix], heat: type[Heat]) -> None:
    """The parametrix of order k has a relative error O(t^k), and order 1 rises with the angle once
    (n−2)t > 3, which the heat kernel never does.
    """
    times, angle = np.geomspace(1e-4, 0.4, 12), 0.3
    for order in (0, 1, 2):
        slopes = []
        for n in (3, 10):
            logs = [
                parametrix(t, order).log_density(angle, n) - heat(t).log_density(angle, n)
                for t in times
            ]
            error = np.abs(np.expm1(logs))
            found.add("error", times, error, kernel="parametrix", n=n, order=order)
            slopes.append(decay_slope(np.log(times[:2]), error[:2]))
        found.near(f"the power of t at order {order}", slopes, order, 0.1)
    _rise(found, parametrix, heat)


def _rise(found: Evidence, parametrix: type[Parametrix], heat: type[Heat]) -> None:
    scaled, onsets, rises = np.geomspace(1, 9, 60), [], []  # (n−2)t
    for n in (10, 128, 768, 10_000):
        start = [parametrix(s / (n - 2), 1).log_profile(1e-3, n) for s in scaled]
        onsets.append(first_crossing(scaled, start, 0.0))
        found.add("onset", n, onsets[-1], kernel="parametrix", n=n, order=1)
        exact = heat(6 / (n - 2)).log_profile(np.linspace(0, math.pi, 200), n)
        rises.append(np.diff(exact).max())
    found.near("(n−2)t where order 1 starts to rise", onsets, 3, 0.01)
    found.at_most("largest step of the heat kernel's log K at (n−2)t = 6", rises, 0)
    n, angle = 128, np.linspace(0, 1.2, 40)
    t = math.log(n) / n
    found.add("profile", angle, heat(t).profile(angle, n), kernel="heat", n=n, t=t)
    for order in (0, 1, 2):
        values = parametrix(t, order).profile(angle, n)
        found.add("profile", angle, values, kernel="parametrix", n=n, t=t, order=order)
