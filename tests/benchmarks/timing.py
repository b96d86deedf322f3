"""Timing, and printing the results."""

import gc
import math
import os
import time
from contextlib import contextmanager
from unittest import mock


def timed(job, seconds=1.5):
    """The best time of as many runs as fit in these seconds (at least one), and the job's result."""
    times, result = [], None
    gc.collect()
    while sum(times) < seconds and len(times) < 200:
        result = None
        start = time.perf_counter()
        result = job()
        times.append(time.perf_counter() - start)
    return min(times), result


def in_turns(*jobs, rounds=3, seconds=0.3):
    """The best time of each job. They take turns, so that a busy spell slows them all."""
    return [
        min(times)
        for times in zip(*([timed(job, seconds)[0] for job in jobs] for _ in range(rounds)), strict=True)
    ]


@contextmanager
def one_thread():
    with mock.patch.dict(os.environ, DTREE_FP_THREADS="1"):
        yield


def geometric_mean(values):
    return math.exp(sum(map(math.log, values)) / len(values))


def duration(seconds):
    return (
        f"{seconds:.2f} s"
        if seconds >= 1
        else f"{seconds * 1e3:.3g} ms"
        if seconds >= 1e-3
        else f"{seconds * 1e6:.3g} µs"
    )


def heading(*names):
    print()
    row(*names)
    print("|---" * len(names) + "|")


def row(*cells):
    print(
        "|",
        " | ".join(f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in cells),
        "|",
        flush=True,
    )
