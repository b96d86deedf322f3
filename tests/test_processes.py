"""Threads, forks, workers, signals, read-only folders and caps on memory, each in a process of its own."""

import os
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import dtree_fp as dt

posix_only = pytest.mark.skipif(sys.platform != "linux", reason="needs fork, signals and resource limits")

TABLE = """
import numpy as np, dtree_fp as dt
rng = np.random.default_rng(0)
x = rng.normal(size=(30_000, 6))
data = dt.dataset(x, x[:, 0] * x[:, 1] + rng.normal(size=len(x)) > 0)
"""


def run(*parts, **options):
    source = "\n".join(map(textwrap.dedent, parts))
    done = subprocess.run(
        [sys.executable, "-c", source], capture_output=True, text=True, timeout=200, **options
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


def test_a_small_fit_loads_no_heavy_library():
    source = """
    import sys, dtree_fp as dt
    tree = dt.fit([[1, "a", "no"], [2, "b", "yes"]])
    heavy = {"numba", "narwhals", "joblib", "sqlglot", "click"}
    print(dt.predict(tree, [[2, "b"]]), heavy & set(sys.modules))
    """
    assert run(source) == "['yes'] set()"


def test_each_kernel_is_compiled_for_one_signature():
    assert run(SIGNATURES) == "{}"


@posix_only
def test_fits_agree_in_threads_after_fork_and_under_joblib():
    source = """
    import multiprocessing, threading, joblib
    from concurrent.futures import ThreadPoolExecutor
    with ThreadPoolExecutor(6) as pool:
        trees = list(pool.map(dt.fit, [data] * 6))
    left = threading.active_count()
    with multiprocessing.get_context("fork").Pool(2) as pool:
        trees += pool.map(dt.fit, [data] * 2)

    @dt.impurity(concave=True)
    def entropy(p):
        return -dt.xlogx(p).sum(axis=0)

    trees += joblib.Parallel(2)(joblib.delayed(dt.fit)(data, scorer=dt.gain(entropy)) for _ in range(2))
    with joblib.parallel_config("loky", n_jobs=2):
        pruned = dt.fit(data, dt.CART)
    print(len(trees), len(set(trees)), left, pruned == dt.fit(data, dt.CART))
    """
    assert run(TABLE, source) == "10 1 1 True"


@posix_only
def test_a_child_that_is_forked_during_other_threads_fits_can_fit():
    source = """
    import gc, os, signal, threading
    expected, going = dt.fit(data.take(slice(3000))), True

    def keep_fitting():
        while going:
            dt.fit(data.take(slice(3000)))

    (thread := threading.Thread(target=keep_fitting)).start()
    codes = []
    for _ in range(30):
        if not (child := os.fork()):
            signal.alarm(20)
            os._exit(dt.fit(data.take(slice(3000))) != expected or not gc.isenabled())
        codes.append(os.waitpid(child, 0)[1])
    going = False
    print(set(codes))
    """
    assert run(TABLE, source) == "{0}"


def test_cross_validation_runs_on_a_dask_cluster():
    pytest.importorskip("distributed")
    source = """
    import joblib
    from distributed import Client, get_task_stream
    rows = data.take(slice(300))
    with Client(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None):
        with joblib.parallel_config("dask"), get_task_stream() as stream:
            tree = dt.fit(rows, dt.CART)
    print(tree == dt.fit(rows, dt.CART), len(stream.data) > 0)
    """
    assert run(TABLE, source) == "True True"


@posix_only
def test_an_interrupt_ends_a_fit_and_its_threads():
    source = """
    import gc, itertools, os, signal, threading
    calls = itertools.count()

    @dt.scorer
    def interrupting(c):
        if next(calls) == 5:
            os.kill(os.getpid(), signal.SIGINT)
        return c.weights.min(axis=0)

    try:
        dt.fit(data.take(np.arange(600_000) % len(data)), scorer=interrupting)
    except KeyboardInterrupt:
        print(threading.active_count(), gc.isenabled(), next(calls) < 200)
    """
    assert run(TABLE, source, env={**os.environ, "DTREE_FP_THREADS": "2"}) == "1 True True"


@posix_only
def test_an_interrupt_within_a_compiled_kernel_stays_an_interrupt():
    source = """
    import signal, numpy as np
    from dtree_fp.model.kernel import Kernel

    @Kernel
    def spin(turns):
        total = np.zeros(1)
        for turn in range(turns):
            total[0] = np.sqrt(total[0] + turn)
        return total, total

    spin(10**9, 1)
    signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_VIRTUAL, 0.01)
    try:
        spin(10**9, 5 * 10**7)
    except KeyboardInterrupt:
        print("interrupted")
    """
    assert run(source) == "interrupted"


@posix_only
def test_kernels_run_where_no_folder_can_hold_their_cache(tmp_path):
    shutil.copytree(
        Path(dt.__file__).parent, tmp_path / "dtree_fp", ignore=shutil.ignore_patterns("__pycache__")
    )
    # Files in the folders' places, since permissions do not stop root.
    for folder in [
        tmp_path / "home",
        *(path.parent / "__pycache__" for path in tmp_path.rglob("__init__.py")),
    ]:
        folder.touch()
    source = """
    import numpy as np, dtree_fp as dt
    from dtree_fp.model.router import _route
    tree = dt.fit([[0, "no"], [1, "yes"]])
    labels = set(dt.predict(tree, np.ones((100_000, 1))))
    print(labels, len(_route.compiled.signatures), _route.compiled.stats.cache_path)
    """
    assert run(source, cwd=tmp_path, env={"HOME": str(tmp_path / "home")}) == "{'yes'} 1 None"


CAPPED = """
import resource, numpy as np, dtree_fp as dt
rng = np.random.default_rng(0)
dt.predict(dt.fit(dt.dataset(rng.random((9000, 3)), rng.integers(3, size=9000))), np.ones((9000, 3)))
in_use = int(open("/proc/self/statm").read().split()[5]) * resource.getpagesize()
resource.setrlimit(resource.RLIMIT_DATA, (in_use + 600 * 2**20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (150, 150))
"""


@posix_only
@pytest.mark.parametrize(
    "table",
    [
        "x = rng.random((300, 10_000)); y = rng.integers(2, size=300)",
        "x = rng.random((20_000, 3)); y = rng.integers(1000, size=20_000)",
        "x = {'id': [f'u{n}' for n in range(100_000)] * 3}; y = list(rng.integers(3, size=100_000)) * 3",
    ],
    ids=["10,000 columns", "1,000 classes", "100,000 levels"],
)
def test_awkward_shapes_fit_in_modest_memory(table):
    source = """
    tree = dt.fit(dt.dataset(x, y, task="classification"))
    print((dt.predict(tree, x) == y).all())
    """
    assert run(CAPPED, table, source, env={**os.environ, "DTREE_FP_THREADS": "2"}) == "True"


@posix_only
def test_an_id_as_the_target_is_refused():
    source = """
    try:
        dt.fit({"x": rng.random(1_000_000), "id": [f"u{n}" for n in range(1_000_000)]})
    except dt.DataError as error:
        print(error)
    """
    assert "1,000,000 classes, and the limit is 5,000" in run(CAPPED, source)


SIGNATURES = """
import numpy as np, dtree_fp as dt
from dtree_fp.grow import contest, picks, plan
from dtree_fp.grow.kernels import judging, moving, ranking, spans
from dtree_fp.model import kernel, router
kernel.expect(10**9)
contest.SMALLEST_NARROWED_LEVEL = 0
rng = np.random.default_rng(0)
x = rng.normal(size=(3000, 4)).round(1)
x[::7, 0] = np.nan
for y in (x[:, 1] > 0, rng.integers(5, size=3000), x[:, 2] * x[:, 3]):
    for learner in (dt.DEFAULT, dt.ID3, dt.C45)[: 1 if y.dtype == float else 3]:
        data = dt.dataset(x, y, categorical=[3], weights=None if learner == dt.C45 else rng.random(3000) + 1)
        for rows in (data, x, np.asfortranarray(x), x[::2], x[:1]):
            dt.predict(dt.fit(data.take(slice(500)), learner), rows)
names = vars(judging) | vars(moving) | vars(picks) | vars(plan) | vars(ranking) | vars(spans) | vars(router)
kernels = {name: each.compiled for name, each in names.items() if isinstance(each, kernel.Kernel)}
print({name: each.signatures for name, each in kernels.items() if len(each.signatures) != 1})
"""
