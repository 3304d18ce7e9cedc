import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spherekernels.validation.intervals import Interval, corrected_interval, mcnemar_interval


def outcomes(wins, losses, both):
    return (np.repeat(right, [wins, losses, both]) for right in ([1, 0, 1], [0, 1, 1]))


def test_the_corrected_interval_is_that_of_nadeau_and_bengio():
    found = corrected_interval(np.array([0.01, 0.02, 0.03, 0.04, 0.05]), 1 / 4, 0.05)
    half = 2.776445 * math.sqrt(0.00025 * (1 / 5 + 1 / 4))  # t with 4 degrees of freedom
    assert (found.estimate, found.low, found.high) == pytest.approx(
        (0.03, 0.03 - half, 0.03 + half), abs=1e-8
    )


def test_repeats_add_degrees_of_freedom_but_no_folds():
    found = corrected_interval(np.tile([0.01, 0.02, 0.03, 0.04, 0.05], 3), 1 / 4, 0.05)
    half = 2.144787 * math.sqrt(0.003 / 14 * (1 / 5 + 1 / 4))  # t with 14 degrees of freedom
    assert found.high == pytest.approx(0.03 + half, abs=1e-8)


def test_folds_that_agree_by_luck_do_not_give_an_interval_of_no_width():
    found = corrected_interval(np.full(5, 0.01), 1 / 4, 0.05, spread_if_constant=0.02)
    assert found.high == pytest.approx(0.01 + 2.776445 * 0.02 * math.sqrt(0.45))


@settings(derandomize=True, deadline=None, max_examples=80)
@given(st.integers(0, 25), st.integers(1, 25), st.booleans(), st.sampled_from([0.05, 0.05 / 6]))
def test_the_interval_excludes_zero_just_when_mcnemars_exact_test_rejects(a, b, swap, alpha):
    wins, losses = (b, a) if swap else (a, b)
    p = 2 * sum(math.comb(a + b, k) for k in range(min(a, b) + 1)) / 2 ** (a + b)
    found = mcnemar_interval(*outcomes(wins, losses, 50), alpha)
    assert found.estimate == pytest.approx((wins - losses) / (a + b + 50))
    sign = "better" if wins > losses else "worse"
    assert found.verdict == (sign if p < alpha else "no detectable difference")


@pytest.mark.parametrize(("wins", "losses"), [(0.04, 0.0), (0.03, 0.01), (0.3, 0.05)])
def test_the_fixed_split_interval_covers_the_true_difference(wins, losses):
    draws = np.random.default_rng(0).multinomial(100, [wins, losses, 1 - wins - losses], 100)
    intervals = [mcnemar_interval(*outcomes(*draw), 0.05) for draw in draws]
    assert np.mean([found.low <= wins - losses <= found.high for found in intervals]) >= 0.95


def test_with_no_discordant_row_the_interval_bounds_their_unseen_share():
    found = mcnemar_interval(*outcomes(0, 0, 100), 0.05)
    assert (-found.low, found.high) == pytest.approx((1 - 0.025**0.01,) * 2)


def test_an_interval_that_touches_zero_shows_no_difference():
    assert {Interval(1, 0, 2).verdict, Interval(-1, -2, 0).verdict} == {"no detectable difference"}
