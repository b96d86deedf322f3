"""From raw arrays to a finished tree, beside scikit-learn and YDF: entropy or variance, at the same depth."""

import os
import sys
import tracemalloc
from functools import partial

import numpy as np
import tables
import ydf
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
from timing import duration, geometric_mean, heading, one_thread, row, timed

import dtree_fp as dt

BOTH, SHALLOW, FULL = (8, None), (8,), (None,)

GROUPS = {
    "Large tables, used in tuning": [
        (partial(tables.clusters, 200_000, 20, 2), BOTH),
        (partial(tables.clusters, 200_000, 20, 10), BOTH),
        (partial(tables.friedman, 200_000, 10), BOTH),
        (partial(tables.few_values, 200_000, 20), BOTH),
        (partial(tables.flights, 2), BOTH),
        (partial(tables.flights, 10), BOTH),
    ],
    "Large tables, kept out of tuning": [
        (partial(tables.hastie, 1_000_000), BOTH),
        (partial(tables.clusters, 100_000, 100, 4, seed=1), BOTH),
        (partial(tables.clusters, 100_000, 16, 26, seed=2), BOTH),
        (partial(tables.gaps_and_weights, 300_000), BOTH),
        (tables.flight_times, BOTH),
        (partial(tables.hastie, 10_000_000), SHALLOW),
    ],
    "Real tables of 4,000 to 50,000 rows": [
        (partial(tables.flights, 2, 40_000), FULL),
        (partial(tables.flights, 10, 10_000), FULL),
        (tables.weather, FULL),
        *(
            (partial(tables.reference, name), FULL)
            for name in ("adult.train", "mushroom")
            if tables.REFERENCE
        ),
    ],
    "Tables of 500 to 1,000 rows": [
        (partial(tables.clusters, 1000, 20, 2), FULL),
        (partial(tables.clusters, 500, 10, 2), FULL),
        (partial(tables.bundled, "breast_cancer"), FULL),
        *((partial(tables.reference, name), FULL) for name in ("diabetes", "credit-g") if tables.REFERENCE),
    ],
    "Other shapes": [
        (partial(tables.bundled, "iris"), FULL),
        (partial(tables.bundled, "digits"), FULL),
        (partial(tables.clusters, 1000, 10_000, 2), FULL),
        (partial(tables.clusters, 1_000_000, 2, 2), SHALLOW),
    ],
}


def ours(table, depth):
    return dt.fit(table.dataset(), stop=depth and dt.max_depth(depth))


def scikit_learn(table, depth):
    kind = DecisionTreeRegressor if table.regression else partial(DecisionTreeClassifier, criterion="entropy")
    return kind(max_depth=depth, random_state=0).fit(table.x, table.y, table.weights)


def ydf_columns(table):
    columns = {f"x{at}": column for at, column in enumerate(table.x.T)}
    return columns | {f"x{at}": columns[f"x{at}"].astype("S") for at in table.categorical}


def yggdrasil(table, depth, columns):
    learner = ydf.CartLearner(
        "y",
        ydf.Task.REGRESSION if table.regression else ydf.Task.CLASSIFICATION,
        weights=None if table.weights is None else "w",
        max_depth=depth + 1 if depth else -1,  # It counts the root.
        min_examples=1,
        validation_ratio=0.0,
        num_threads=os.cpu_count(),
    )
    return learner.train(
        columns | {"y": table.y} | ({} if table.weights is None else {"w": table.weights}), verbose=0
    )


def quality(table, predicted):
    """Training accuracy, or the share of the variance explained."""
    if table.regression:
        return 1 - np.mean((predicted - table.y) ** 2) / table.y.var()
    return np.mean(predicted == table.y)


def peak_memory(job):
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def compare(table, depth):
    job, columns = partial(ours, table, depth), ydf_columns(table)
    job()
    seconds, tree = timed(job)
    nodes, fit = len(tree.outline), quality(table, dt.predict(tree, table.x))
    del tree
    with one_thread():
        alone = timed(job)[0]
    with_nodes = timed(lambda: job().root)[0]
    memory = peak_memory(job) / table.x.nbytes
    theirs, peer = timed(partial(scikit_learn, table, depth))
    googles, model = timed(partial(yggdrasil, table, depth, columns))
    sizes = peer.tree_.node_count / nodes, model.num_nodes() / nodes
    gap = fit - quality(table, peer.predict(table.x))
    # Only we split on sets of levels, and put missing values on their best side, as well as on numbers.
    if not table.categorical and not (0.85 < sizes[0] < 1.15 and abs(gap) < 0.005):
        sys.exit(
            f"{table}: scikit-learn's tree is unlike ours: {sizes[0]:.2f} times the size, {gap:+.3f} in fit."
        )
    ratios = theirs / seconds, theirs / alone, theirs / with_nodes, googles / seconds
    row(
        table,
        depth or "full",
        duration(seconds),
        *ratios,
        memory,
        f"{sizes[0]:.2f}, {sizes[1]:.2f}",
        f"{gap:+.3f}",
    )
    return ratios


def main():
    ours(tables.clusters(20_000, 10, 3), None)
    for title, cases in GROUPS.items():
        heading(
            title,
            "depth",
            "time",
            "× scikit-learn",
            "on one thread",
            "with nodes",
            "× YDF",
            "memory",
            "their sizes",
            "fit",
        )
        ratios = [compare(table, depth) for make, depths in cases for table in [make()] for depth in depths]
        row("**geometric mean**", "", "", *map(geometric_mean, zip(*ratios, strict=True)), "", "", "")


if __name__ == "__main__":
    main()
