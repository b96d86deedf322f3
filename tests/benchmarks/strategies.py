"""Users' criteria, the presets, pruning, scaling, and the first fit after installing."""

import os
import subprocess
import sys
import tempfile
from functools import partial

import numpy as np
import pandas as pd
import tables
import weka
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeClassifier
from timing import duration, heading, in_turns, row, timed

import dtree_fp as dt

FIRST_FIT = """
import time, numpy as np, dtree_fp as dt
x = np.random.default_rng(0).random((200_000, 10))
start = time.perf_counter()
dt.fit(dt.dataset(x, (x.sum(axis=1) * 9).astype(int) % 3), stop=dt.max_depth(12))
print(time.perf_counter() - start)
"""


def my_gini(p):
    return 1 - (p**2).sum(axis=0)


def report(job, seconds, against, theirs):
    row(job, duration(seconds), against, duration(theirs), f"{seconds / theirs:.2f}", theirs / seconds)


def criteria():
    for classes in (2, 10):
        table = tables.clusters(200_000, 20, classes, seed=3)

        def fit(impurity, depth, table=table):
            return dt.fit(table.dataset(), scorer=dt.gain(impurity), stop=depth and dt.max_depth(depth))

        for depth in (8, None):
            mine, built_in = in_turns(
                partial(fit, dt.impurity(my_gini, concave=True), depth), partial(fit, dt.gini, depth)
            )
            report(f"a user's Gini, {classes} classes, depth {depth or 'full'}", mine, "`dt.gini`", built_in)
        theirs = timed(partial(DecisionTreeClassifier(max_depth=8).fit, table.x, table.y))[0]
        report(
            "the same without `concave=True`, depth 8",
            timed(partial(fit, dt.impurity(my_gini), 8))[0],
            "scikit-learn",
            theirs,
        )


def presets():
    table = tables.flights(2)
    theirs = timed(partial(DecisionTreeClassifier(criterion="entropy").fit, table.x, table.y))[0]
    for name in ("DEFAULT", "TREEPREDICT", "ID3", "C45", "CART"):
        seconds = timed(lambda name=name: dt.fit(table.dataset(), getattr(dt, name)))[0]
        report(f"`{name}` on flights", seconds, "one unpruned scikit-learn tree", theirs)


def cross_validation():
    """scikit-learn refits for every alpha, so it gets only ten of the path's; we try them all."""
    for table in (tables.clusters(20_000, 20, 2, seed=4), tables.flights(2, 40_000)):

        def search(table=table):
            alphas = DecisionTreeClassifier().cost_complexity_pruning_path(table.x, table.y).ccp_alphas
            grid = {"ccp_alpha": np.geomspace(alphas[alphas > 0][0], alphas[-1], 10)}
            return GridSearchCV(DecisionTreeClassifier(), grid, cv=10, n_jobs=-1).fit(table.x, table.y)

        seconds = timed(lambda table=table: dt.fit(table.dataset(), dt.CART))[0]
        report(f"`CART` on {table}", seconds, "`GridSearchCV`, 10 alphas", timed(search)[0])


def j48():
    if not (tables.REFERENCE and weka.INSTALLED):
        return
    data = tables.oracles.load(tables.REFERENCE, "adult.train")
    theirs = weka.build_seconds("trees.J48", data)
    table = {name: data.column(name) for name in (*data.schema.names, data.schema.target)}
    report("`C45` on adult", timed(lambda: dt.fit(table, dt.C45))[0], "Weka's J48", theirs)


def pruning():
    everything = tables.clusters(150_000, 20, 10, seed=5).dataset()
    data, held = everything.take(slice(107_000)), everything.take(slice(107_000, None))
    growing, tree = timed(partial(dt.fit, data))
    pruners = dt.cost_complexity(2e-5), dt.reduced_error(held), dt.pessimistic(), dt.merge_redundant()
    jobs = {repr(each).split("(")[0]: partial(dt.prune, pruner=each, data=data) for each in pruners}
    for name, job in (jobs | {"pruning_path": dt.pruning_path}).items():
        # A new tree each time, or it would remember its flat form.
        seconds = min(timed(partial(job, dt.fit(data)), 1e-9)[0] for _ in range(3))
        report(f"`{name}`, {len(tree.outline):,} nodes", seconds, "growing it", growing)


def interfaces_and_scale():
    def fit(x, y):
        return dt.fit(dt.dataset(x, y), stop=dt.max_depth(8))

    table = tables.hastie(10_000_000)
    jobs = [partial(fit, table.x[:rows], table.y[:rows]) for rows in (100_000, 1_000_000, 10_000_000)]
    *times, framed = in_turns(
        *jobs, partial(fit, pd.DataFrame(table.x[:1_000_000]), pd.Series(table.y[:1_000_000]))
    )
    report("a million rows, depth 8", times[1], "100,000 rows", times[0])
    report("ten million rows, depth 8", times[2], "a million rows", times[1])
    report("a million rows in a pandas frame", framed, "in an array", times[1])


def first_fit():
    with tempfile.TemporaryDirectory() as cache:
        options = {"env": {**os.environ, "NUMBA_CACHE_DIR": cache}, "text": True}
        first, second = (
            float(subprocess.check_output([sys.executable, "-c", FIRST_FIT], **options)) for _ in range(2)
        )
    report("the first large fit after installing", first, "the first in a later process", second)


def main():
    dt.fit(tables.clusters(20_000, 10, 3).dataset(), dt.C45)
    heading("job", "time", "against", "time", "times as long", "times as fast")
    for benchmark in (criteria, presets, cross_validation, j48, pruning, interfaces_and_scale, first_fit):
        benchmark()


if __name__ == "__main__":
    main()
