import math

import numpy as np
import pytest

from scoring import tables_of
from spherekernels import SphereKernel, VonMisesFisher
from spherekernels.kernels.pairwise import pairwise
from spherekernels.kernels.registry import KERNELS
from spherekernels.kernels.widths import typical_distance
from spherekernels.learner.grid import ScaledKernel, time_grid, width_grid
from spherekernels.maps.sphere import to_sphere


@pytest.mark.parametrize("name", ["heat", "vmf", "geodesic", "parametrix"])
def test_a_scaled_kernel_is_k_less_one_over_the_median_drop(name):
    rows = to_sphere(np.random.default_rng(0).normal(size=(30, 8)))
    H = pairwise(rows)
    grid = width_grid(KERNELS[name], 8, typical_distance(H), [2, -3, 2])
    assert [k.describe()["width_step"] for k in grid] == [-3, 2]
    for scaled in grid:
        drop = 1 - scaled.kernel(rows)
        expected = -drop / np.median(drop[~np.eye(30, dtype=bool)])
        np.testing.assert_allclose(scaled(H.copy()), expected, atol=1e-9)


def test_the_time_grid_is_the_papers_and_starts_with_the_widest():
    times = [t_star * math.log(50) / 50 for t_star in (2, 0.5)]
    assert [k.kernel.t for k in time_grid(KERNELS["heat"], 50, 0.4, [0.5, 2])] == pytest.approx(
        times
    )
    vmf = time_grid(KERNELS["vmf"], 50, 0.4, [0.5, 2])
    assert [k.concentration for k in vmf] == pytest.approx([1 / (2 * t) for t in times])
    assert len(time_grid(KERNELS["cosine"], 50, 0.4, [0.5, 2])) == 1


@pytest.mark.parametrize("n", [2, 3, 64, 1000, 20_000])
@pytest.mark.parametrize("t_star", [20, 100])
def test_at_a_huge_time_the_heat_kernel_is_the_cosine_and_a_search_still_learns(n, t_star):
    y = np.arange(30) % 2
    X = np.random.default_rng(0).normal(size=(30, n)) + 4 * (2 * y[:, None] - 1)
    H = pairwise(to_sphere(X))
    typical = typical_distance(H)
    grid = time_grid(KERNELS["heat"], n, typical, [t_star])
    np.testing.assert_allclose(grid[0](H.copy()), -H / typical, atol=1e-6)
    table = tables_of(X, y, "l2", "heat", t_star=[t_star])["svm_folds"]
    assert table.accuracy.min() == 1
    assert np.isfinite(table[["width_step", "t", "heat_vmf_gap"]]).all(axis=None)


class FlatTop(SphereKernel):
    def log_profile(self, angle, n):
        return -(angle**4)


class SquaredFisher(VonMisesFisher):
    def log_profile(self, angle, n):
        return 2 * super().log_profile(angle, n)


@pytest.mark.parametrize("kernel", [FlatTop(), SquaredFisher(1.0)])
def test_a_user_s_profile_is_the_one_that_is_fitted(kernel):
    angle = np.array([0.3, 1.0, 2.0])
    scaled = ScaledKernel("own", kernel, 5, 0.5)
    np.testing.assert_allclose(
        1 + scaled.scale * scaled(1 - np.cos(angle)), np.exp(kernel.log_profile(angle, 5))
    )
