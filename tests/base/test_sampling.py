import hashlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from spherekernels.base.sampling import sample_rows, seed_for


def test_a_seed_depends_on_the_study_and_on_every_part_of_the_name():
    names = [(0, "a", "b"), (1, "a", "b"), (0, "b", "a"), (0, "ab"), (0, "a", 1), (0, "a", "1")]
    assert len({seed_for(*name) for name in names}) == len(names)


def test_a_seed_is_a_fixed_hash_that_any_process_repeats():
    digest = hashlib.sha256(b"(7, 'digits', 2)").digest()
    assert seed_for(7, "digits", 2) == int.from_bytes(digest[:4], "little")


def test_numpy_scalars_give_the_seed_of_their_plain_values():
    assert seed_for(np.int64(7), np.str_("a"), np.float64(0.5)) == seed_for(7, "a", 0.5)


@pytest.mark.parametrize("at_most", [None, 5, 6])
def test_all_rows_are_kept_when_they_fit(at_most):
    assert_array_equal(sample_rows(5, at_most, 0), np.arange(5))


@pytest.mark.parametrize("y", [None, np.arange(20) % 2])
def test_a_sample_follows_its_seed_and_favours_no_row(y):
    assert_array_equal(sample_rows(20, 6, 1, y), sample_rows(20, 6, 1, y))
    picks = np.bincount(np.concatenate([sample_rows(20, 6, seed, y) for seed in range(1000)]))
    assert np.abs(picks - 300).max() < 60  # four standard deviations


def test_classes_keep_their_shares():
    y = np.repeat(["a", "b", "c"], [600, 300, 100])
    assert_array_equal(
        np.unique(y[sample_rows(1000, 100, 0, y)], return_counts=True)[1], [60, 30, 10]
    )


@settings(derandomize=True, deadline=None)
@given(st.lists(st.integers(1, 200), min_size=1, max_size=6), st.integers(1, 5), st.integers(0, 99))
def test_a_sample_is_sorted_distinct_and_keeps_rare_classes(sizes, per_class, extra):
    y, at_most = np.repeat(np.arange(len(sizes)), sizes), per_class * len(sizes) + extra
    rows = sample_rows(len(y), at_most, 0, y, per_class)
    assert len(rows) == min(len(y), at_most)
    assert (np.diff(rows) > 0).all()
    assert (np.bincount(y[rows], minlength=len(sizes)) >= np.minimum(sizes, per_class)).all()
