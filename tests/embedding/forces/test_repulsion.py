import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from scipy.spatial.distance import cdist

from spherekernels.embedding.forces.grid import GridSum, box
from spherekernels.embedding.forces.near_pairs import NearPairs, near_part
from spherekernels.embedding.forces.repulsion import StudentRepulsion, gaussian_repulsion
from spherekernels.embedding.forces.thread_pool import ThreadPool


def plain_student(Y):
    Y = Y.astype(float)
    f = 1 / (1 + cdist(Y.T, Y.T, "sqeuclidean"))
    np.fill_diagonal(f, 0)
    total = f.sum()
    f *= f
    return (Y * f.sum(axis=1) - Y @ f) / total, np.log(total)


def on_the_grids_alone(N, threads=1):
    repulsion = StudentRepulsion(2, N, ThreadPool(N, threads))
    repulsion._tree = None
    return repulsion


@pytest.mark.parametrize(
    ("axes", "size"), [(2, 1e-4), (2, 0.1), (2, 1), (2, 8), (3, 1e-4), (3, 0.1), (3, 1)]
)
@pytest.mark.parametrize("repeats", [1, 250])
def test_the_gaussians_grid_gives_the_sum_over_all_pairs(axes, size, repeats):
    Y = size * np.random.default_rng(0).normal(size=(axes, 1000 // repeats)).repeat(repeats, axis=1)
    found, log_Z = gaussian_repulsion(Y.astype(np.float32), GridSum(ThreadPool(1000, 2)))
    Y = Y.astype(np.float32).astype(float)
    f = np.exp(-cdist(Y.T, Y.T, "sqeuclidean")) - np.eye(1000)
    expected = (Y * f.sum(axis=1) - Y @ f) / f.sum()
    assert log_Z == pytest.approx(np.log(f.sum()), abs=1e-8)
    np.testing.assert_allclose(1000 * found, 1000 * expected, rtol=0, atol=2e-8)


@pytest.mark.parametrize("spacing", [2.2, 1e6])
def test_points_that_are_far_apart_are_left_to_the_pairs(spacing):
    Y = spacing * np.indices((40, 40)).reshape(2, -1)
    assert gaussian_repulsion(Y.astype(np.float32), GridSum(ThreadPool(1600, 1))) is None


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    seed=st.integers(0, 1000),
    span=st.sampled_from([1e-4, 0.1, 3, 25, 26, 60]),
    shape=st.sampled_from(["cloud", "clusters", "strip", "outlier"]),
)
@example(seed=0, span=25, shape="strip")
def test_the_students_grids_are_within_3_percent_of_the_exact_forces(seed, span, shape):
    random, N = np.random.default_rng(seed), 1200
    Y, centres = random.normal(size=(2, N)), random.normal(size=(2, 7))[:, np.arange(N) % 7]
    Y = {
        "cloud": Y,
        "clusters": Y + 8 * centres,
        "strip": Y * [[1], [0.05]],
        "outlier": Y + 30 * np.eye(1, N),
    }[shape]
    Y = (span * Y / np.ptp(Y, axis=1).max()).astype(np.float32)
    (found, log_Z), (expected, exact) = on_the_grids_alone(N)(Y), plain_student(Y)
    assert np.linalg.norm(found - expected) <= 0.03 * np.linalg.norm(expected)
    assert log_Z == pytest.approx(exact, abs=0.005)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(
    seed=st.integers(0, 1000),
    N=st.integers(1, 400),
    spans=st.tuples(*2 * [st.sampled_from([0, 1, 8, 16, 70])]),
    step=st.sampled_from([1e-3, 2]),  # 2 puts the points on the cells' edges, and on each other
)
def test_the_near_pairs_miss_no_pair_within_reach(seed, N, spans, step):
    Y = np.random.default_rng(seed).uniform(size=(2, N)) * np.array(spans)[:, None] - 30
    Y = (step * np.round(Y / step)).astype(np.float32)
    (found, total), s = NearPairs(Y, *box(Y)).sum(ThreadPool(N, 1)), cdist(Y.T, Y.T, "sqeuclidean")
    slope = (near_part(s - 1e-6) - near_part(s + 1e-6)) / 2e-6
    expected = (slope * (Y[:, :, None] - Y[:, None, :])).sum(axis=2)
    assert total == pytest.approx(near_part(s).sum(), rel=1e-5)
    np.testing.assert_allclose(found, expected, rtol=1e-5, atol=1e-6 * N)


@pytest.mark.parametrize("span", [40, 1e4, 1e15])
def test_points_that_are_few_for_their_area_get_the_right_forces_too(span):
    Y = (min(span, 1e4) * np.random.default_rng(0).uniform(size=(2, 50))).astype(np.float32)
    Y[0, 0] = span
    (found, log_Z), (expected, exact) = (
        StudentRepulsion(2, 50, ThreadPool(50, 1))(Y),
        plain_student(Y),
    )
    assert np.linalg.norm(found - expected) <= 0.03 * np.linalg.norm(expected)
    assert log_Z == pytest.approx(exact, abs=0.02)


def test_points_near_a_line_get_the_right_forces_too():
    Y = (np.random.default_rng(0).normal(size=(2, 1200)) * [[9], [0.009]]).astype(np.float32)
    found, expected = StudentRepulsion(2, 1200, ThreadPool(1200, 1))(Y)[0], plain_student(Y)[0]
    assert np.linalg.norm(found - expected) <= 0.03 * np.linalg.norm(expected)


def test_a_kept_far_field_is_the_last_one_and_the_near_field_is_fresh():
    random = np.random.default_rng(0)
    Y = random.uniform(0, 60, (2, 2000)).astype(np.float32)
    nudged, shuffled = Y + random.normal(0, 0.2, Y.shape).astype(np.float32), Y[:, ::-1].copy()

    def error(moved, keep_far):
        repulsion, expected = on_the_grids_alone(2000), plain_student(moved)[0]
        repulsion(Y)
        return np.linalg.norm(repulsion(moved, keep_far)[0] - expected) / np.linalg.norm(expected)

    assert error(nudged, keep_far=True) < 0.03
    assert error(shuffled, keep_far=False) < 0.03 < error(shuffled, keep_far=True)


@pytest.mark.parametrize("span", [5, 150, 700])
def test_the_grids_give_the_same_bits_on_any_number_of_threads(span):
    Y = np.random.default_rng(0).uniform(0, span, (2, 80_000)).astype(np.float32)
    (one, log_Z), *others = (on_the_grids_alone(80_000, threads)(Y) for threads in (1, 2, 3, 7))
    for forces, other in others:
        np.testing.assert_array_equal(forces, one)
        assert other == log_Z
