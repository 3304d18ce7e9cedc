"""The threads that share a compiled loop, without changing one bit of its result.

A loop deals its work into parts, each with its own output. Its last two arguments are `first` and
`stride`: a call does the parts from `first` on, in steps of `stride`.
"""

import math
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from spherekernels.base.threads import thread_count


class ThreadPool:
    """Threads that last for a whole fit: a step is too short to start new ones."""

    def __init__(self, N: int, n_jobs: int | None) -> None:
        # The number of parts sets the order of every sum, so it depends on N alone.
        self.parts = 2 ** int(math.log2(min(max(N // 256, 1), 32)))
        self.size = min(thread_count(n_jobs), self.parts)
        self._pool = ThreadPoolExecutor(max(1, self.size - 1))

    def run(self, loop: Callable[..., None], *arguments: Any, most: int = 32) -> None:
        """Call loop(*arguments, first, stride) on every thread, or on `most`, and wait for all."""
        size = min(self.size, most)
        self.together(*(partial(loop, *arguments, k, size) for k in range(size)))

    def together(self, first: Callable[[], Any], *others: Callable[[], Any]) -> list[Any]:
        """Return the result of each task. One that no thread has taken up runs on the caller's.

        So a task may use the pool itself, and nobody waits for a thread that is busy or asleep.
        """
        if self.size == 1:
            return [task() for task in (first, *others)]
        futures = [self._pool.submit(task) for task in others]
        results = [first()]
        for task, future in zip(others, futures, strict=True):
            results.append(task() if future.cancel() else future.result())
        return results

    def each(self, work: Callable[[Any], None], parts: Sequence[Any]) -> None:
        """Call work(part) for each part. It must release the GIL to gain from threads."""

        def some(first: int, stride: int) -> None:
            for part in parts[first::stride]:
                work(part)

        self.run(some, most=len(parts))

    def close(self) -> None:
        self._pool.shutdown()
