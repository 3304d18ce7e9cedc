import os
import threading

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from spherekernels.base.errors import InputError
from spherekernels.base.threads import map_blocks, serial_blas, slices, thread_count


def blas_threads():
    return {pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"}


@pytest.mark.parametrize(
    ("n_jobs", "given", "expected"),
    [
        (None, "", 8),
        (None, "3", 3),
        (None, "64", 8),
        (None, "0", 8),
        (None, "many", 8),
        (5, "3", 5),
        (-1, "3", 8),
        (-2, "", 7),
        (-99, "", 1),
    ],
)
def test_the_thread_count_follows_n_jobs_then_the_environment(monkeypatch, n_jobs, given, expected):
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: range(8), raising=False)
    monkeypatch.setenv("OMP_NUM_THREADS", given)
    assert thread_count(n_jobs) == expected


@pytest.mark.parametrize("n_jobs", [0, 1.5, "2"])
def test_a_bad_n_jobs_is_named(n_jobs):
    with pytest.raises(InputError, match="n_jobs"):
        thread_count(n_jobs)


def test_slices_cover_the_range_once():
    assert slices(5, 2) == [slice(0, 2), slice(2, 4), slice(4, 5)]
    assert slices(0, 2) == []


def test_blocks_run_side_by_side_and_return_in_order():
    second_done = threading.Event()

    def work(block):
        if block == 1:
            second_done.set()
        return block, second_done.wait(10)

    assert map_blocks(work, range(2), n_jobs=2) == [(0, True), (1, True)]
    assert map_blocks(work, [], n_jobs=2) == []


@pytest.mark.parametrize("n_jobs", [1, 2])
def test_blas_is_serial_in_a_block_and_restored_even_after_an_error(n_jobs):
    with threadpool_limits(2, user_api="blas"):
        before = blas_threads()
        assert map_blocks(lambda _: blas_threads(), range(2), n_jobs) == [{1}, {1}]
        with pytest.raises(ZeroDivisionError):
            map_blocks(lambda block: 1 / block, [1, 0], n_jobs)
        assert blas_threads() == before


def test_the_last_user_to_leave_lifts_the_limit():
    with threadpool_limits(2, user_api="blas"):
        before = blas_threads()
        first, second = serial_blas(), serial_blas()
        first.__enter__()
        with second:
            first.__exit__(None, None, None)
            assert blas_threads() == {1}
        assert blas_threads() == before
