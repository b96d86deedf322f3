"""Sharing work that releases the interpreter's lock among threads."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")


def thread_count() -> int:
    """How many threads to use. joblib sets ``OMP_NUM_THREADS`` in its workers, so they do not crowd."""
    for variable in ("DTREE_FP_THREADS", "OMP_NUM_THREADS"):
        if (setting := os.environ.get(variable, "")).isdecimal():
            return max(1, int(setting))
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Workers:
    """Threads that start when first needed and end with the ``workers()`` block, so ``fork`` finds none."""

    def __init__(self) -> None:
        self.count = thread_count()
        self._pool: Any = None

    def map(self, task: Callable[[Item], Result], items: Sequence[Item], shared: bool = True) -> list[Result]:
        """The results in order. The calling thread works too, and each thread takes the next item itself."""
        helpers = min(self.count, len(items)) - 1 if shared else 0
        if helpers < 1:
            return [task(item) for item in items]
        if self._pool is None:
            from concurrent.futures import ThreadPoolExecutor

            self._pool = ThreadPoolExecutor(self.count - 1, "dtree_fp")
        results: list[Any] = [None] * len(items)
        turns = iter(range(len(items)))  # Taking from this is atomic.

        def work() -> None:
            try:
                for at in turns:
                    results[at] = task(items[at])
            finally:
                deque(turns, maxlen=0)  # After an error or Ctrl-C, the others find nothing left.

        helping = [self._pool.submit(work) for _ in range(helpers)]
        work()
        for each in helping:
            each.result()
        return results

    def close(self) -> None:
        if self._pool is not None:
            self._pool.shutdown(cancel_futures=True)


@contextmanager
def workers() -> Iterator[Workers]:
    team = Workers()
    try:
        yield team
    finally:
        team.close()
