"""How long each export of a large tree takes, beside scikit-learn's text export, and how that grows."""

import numpy as np
from sklearn.tree import DecisionTreeClassifier, export_text
from timing import heading, row, timed

import dtree_fp as dt

SMALL, LARGE = 2_000, 20_000


def measure(features, target, leaves):
    """For each export, its time and the size of its output; and scikit-learn's time."""
    tree = dt.fit(dt.dataset(features, target), stop=dt.max_leaves(leaves))
    peer = DecisionTreeClassifier(criterion="entropy", max_leaf_nodes=leaves).fit(features, target)
    assert len(dt.leaves(tree)) == peer.get_n_leaves() == leaves
    saved = dt.to_json(tree)
    exports = {
        "to_rules": (lambda: dt.to_rules(tree), lambda rules: sum(len(rule.conditions) for rule in rules)),
        "to_python": (lambda: dt.to_python(tree), len),
        "to_sql": (lambda: dt.to_sql(tree, "duckdb"), len),
        "to_expr": (lambda: dt.to_expr(tree), lambda _: leaves),
        "to_json": (lambda: dt.to_json(tree), len),
        "from_json": (lambda: dt.from_json(saved), lambda _: len(saved)),
    }
    figures = {}
    for name, (work, size_of) in exports.items():
        seconds, output = timed(work)
        figures[name] = seconds, size_of(output)
    return figures, timed(lambda: export_text(peer, max_depth=peer.get_depth()))[0]


def main():
    draws = np.random.default_rng(0)
    features = draws.normal(size=(150_000, 10))
    target = features[:, :3].sum(axis=1) + 3 * draws.normal(size=len(features)) > 0
    small, _ = measure(features, target, SMALL)
    large, peer = measure(features, target, LARGE)
    heading(f"{LARGE:,} leaves", "seconds", "/ `export_text`", f"per unit of output, / {SMALL:,} leaves")
    for name, (seconds, size) in large.items():
        growth = (seconds / size) / (small[name][0] / small[name][1])
        row(f"`{name}`", *(f"{each:.2f}" for each in (seconds, seconds / peer, growth)))


if __name__ == "__main__":
    main()
