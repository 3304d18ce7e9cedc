import os
import signal
import sys
from functools import partial

import pytest

from spherekernels.base.errors import InputError
from spherekernels.base.threads import thread_count
from spherekernels.pipeline.workers import in_forks

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or thread_count() < 2, reason="forks need Linux and two cores"
)


def test_results_come_in_order_from_other_processes_of_one_thread():
    found = in_forks([partial(lambda k: (k, os.getpid(), thread_count()), k) for k in range(5)])
    numbers, processes, threads = zip(*found, strict=True)
    assert (numbers, set(threads)) == ((0, 1, 2, 3, 4), {1})
    assert os.getpid() not in processes


def test_a_killed_fork_is_named_with_its_cure():
    with pytest.raises(InputError, match="most often for lack of memory"):
        in_forks([int, lambda: os.kill(os.getpid(), signal.SIGKILL)])
