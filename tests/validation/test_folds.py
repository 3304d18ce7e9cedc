import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from scoring import planned_rows
from spherekernels.base.errors import InputError
from spherekernels.validation.folds import assign_folds, fold_novelty, most_freedom


def test_folds_are_stratified_seeded_and_new_in_each_repeat():
    y = np.repeat([0, 1, 2], [50, 25, 10])
    assignment = assign_folds(y, 5, 3, seed=4)
    for fold_of in assignment:
        assert [np.bincount(y[fold_of == f]).tolist() for f in range(5)] == [[10, 5, 2]] * 5
    assert len(np.unique(assignment, axis=0)) == 3
    np.testing.assert_array_equal(assignment, assign_folds(y, 5, 3, seed=4))
    assert (assignment != assign_folds(y, 5, 3, seed=5)).any()


@settings(derandomize=True, deadline=None, max_examples=20)
@given(seed=st.integers(0, 10**6), mixed=st.booleans(), split=st.booleans())
def test_no_group_straddles_an_outer_an_inner_or_a_learning_curves_split(seed, mixed, split):
    rng = np.random.default_rng(seed)
    numbers = rng.permutation(np.repeat(np.arange(24), rng.integers(2, 9, 24)))
    y, groups = rng.integers(0, 2, len(numbers)) if mixed else numbers % 2, numbers.astype(str)
    plan = planned_rows(y, 4, 2, seed, groups, numbers >= 18 if split else None)[1]
    plan = plan.with_learning_curve(y, [2, 8], seed)
    assert {outer.rows_per_class for outer in plan.splits} == {None, 2, 8}
    for outer in plan.splits:
        assert not set(groups[outer.train]) & set(groups[outer.test])
        for index, part in plan.inner_fits(outer):
            train, test = plan.fits[index].train, plan.fits[index].tests[part]
            assert len(train) > 0
            assert not set(groups[train]) & set(groups[test])
            assert {*train, *test} == set(outer.train)


def test_unequal_groups_are_stratified_and_dealt_anew_in_each_repeat():
    sizes = np.geomspace(3, 60, 20).astype(int)
    groups = np.repeat(np.arange(20), sizes)
    y = groups % 2
    assignment = assign_folds(y, 5, 3, 0, groups)
    splits = [{frozenset(groups[fold_of == fold]) for fold in range(5)} for fold_of in assignment]
    assert len(set().union(*splits)) >= 14
    for fold_of in assignment:
        assert all(0.3 < y[fold_of == fold].mean() < 0.7 for fold in range(5))


def test_repeats_count_only_as_far_as_they_differ():
    groups = np.repeat(np.arange(5), 6)
    forced = assign_folds(np.arange(30) % 2, 5, 3, 0, groups)
    assert fold_novelty(forced, groups).sum(axis=1).tolist() == [5, 0, 0]
    free = assign_folds(np.arange(400) % 2, 5, 3, 0, np.arange(400) // 2)
    assert fold_novelty(free, np.arange(400) // 2).sum() > 12


def test_a_fixed_split_is_one_outer_fold_that_chooses_on_its_training_rows():
    y, is_test = np.arange(60) % 2, np.arange(60) % 3 == 0
    plan = planned_rows(y, 4, 2, is_test=is_test)[1]
    (outer,) = plan.splits
    np.testing.assert_array_equal(outer.test, np.flatnonzero(is_test))
    assert len(plan.inner_fits(outer)) == 8
    scored = np.concatenate([plan.fits[fit].tests[part] for fit, part in plan.inner_fits(outer)])
    np.testing.assert_array_equal(np.bincount(scored, minlength=60), 2 * ~is_test)


def test_learning_curve_samples_are_nested_and_take_all_of_a_small_class():
    y = np.repeat([0, 1, 2], [50, 25, 10])
    plan = planned_rows(y, 5, 2)[1].with_learning_curve(y, [16, 4, 4, 40, 64], seed=0)
    for whole in plan.splits[:5]:
        small, large = (o for o in plan.splits[10:] if o.fold == whole.fold)
        assert np.bincount(y[small.train]).tolist() == [4, 4, 4]
        assert np.bincount(y[large.train]).tolist() == [16, 16, 8]
        assert set(small.train) < set(large.train) < set(whole.train)
        np.testing.assert_array_equal(small.test, whole.test)
        tests = [plan.fits[fit].tests[part] for fit, part in plan.inner_fits(small)]
        assert [sorted(y[test]) for test in tests] == [[0, 1, 2]] * 4


@pytest.mark.parametrize(
    ("labels", "options", "message"),
    [
        ("aaaaaa", {}, "only one class, 'a'"),
        ("aaabbb", {"groups": np.array([0, 1, 2, 3, 3, 4])}, "'b' has 2 group"),
        ("aaabbb", {"is_test": np.zeros(6, bool)}, "needs both"),
        ("aaabbbc", {"is_test": np.arange(7) == 6}, "'c' has 0 training row"),
        ("aabb", {}, "too few rows are left"),
        (np.linspace(0, 1, 30).astype(str), {}, "looks like a continuous number"),
    ],
)
def test_labels_that_cannot_fill_the_folds_are_explained(labels, options, message):
    with pytest.raises(InputError, match=message):
        planned_rows(np.array(list(labels)), 3, 1, 0, **options)


def test_a_few_large_groups_leave_few_degrees_of_freedom():
    assert most_freedom(np.arange(90) // 3) == pytest.approx(29)
    assert most_freedom(np.repeat(np.arange(30), [40, 40, 40, *[1] * 27])) == pytest.approx(
        2, abs=0.05
    )
