"""Predicting fresh rows, beside scikit-learn with a tree of the same depth."""

from functools import partial

import pandas as pd
import tables
from sklearn.tree import DecisionTreeClassifier
from timing import duration, heading, in_turns, row, timed

import dtree_fp as dt


def compare(table, depth):
    train = min(len(table.x) // 2, 100_000)
    x, y, fresh = table.x[:train], table.y[:train], table.x[train:]
    tree = dt.fit(dt.dataset(x, y), stop=depth and dt.max_depth(depth))
    peer = DecisionTreeClassifier(criterion="entropy", max_depth=depth).fit(x, y)
    first = timed(partial(dt.predict, tree, fresh), 1e-9)[0]
    frame, one = pd.DataFrame(fresh, columns=tree.schema.names), fresh[0]
    jobs = [
        *(partial(dt.predict, tree, fresh), partial(peer.predict, fresh), partial(dt.predict, tree, frame)),
        *(partial(dt.predict_proba, tree, fresh), partial(peer.predict_proba, fresh)),
        *(partial(dt.predict, tree, fresh[:100]), partial(peer.predict, fresh[:100])),
        partial(peer.predict, fresh[:1]),
        *(lambda r=r: [dt.predict_one(tree, r) for _ in range(100)] for r in (one, frame.iloc[0].to_dict())),
    ]
    batch, theirs, framed, shares, their_shares, few, their_few, single, array, mapping = in_turns(
        *jobs, seconds=0.1
    )
    ratios = theirs / batch, theirs / first, theirs / framed, their_shares / shares, their_few / few
    row(
        f"{table.name}, {len(fresh):,} rows",
        depth or "full",
        duration(batch),
        *ratios,
        100 * single / array,
        100 * single / mapping,
    )


def main():
    warm = tables.clusters(20_000, 10, 3)
    dt.predict(dt.fit(warm.dataset()), warm.x)
    calls = (
        "`predict`",
        "its first call",
        "on a frame",
        "`predict_proba`",
        "100 rows",
        "`predict_one`",
        "on a dict",
    )
    heading("times as fast as scikit-learn", "depth", "time", *calls)
    for table in (tables.clusters(1_100_000, 20, 2), tables.hastie(1_100_000), tables.flights(10)):
        for depth in (8, None):
            compare(table, depth)


if __name__ == "__main__":
    main()
