"""Stops and pruners, against values worked out by hand and against plain twins."""

import itertools
import math
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dtree_fp as dt
from dtree_fp.model import kernel
from dtree_fp.strategies import raising

seeds = st.integers(0, 9999)


def noisy(seed=0, rows=150, regression=False, gaps=0.0):
    rng = np.random.default_rng(seed)
    x = np.column_stack([rng.normal(size=(rows, 2)), rng.integers(3, size=(rows, 2))])
    signal = x[:, 0] + (x[:, 2] == 1) + rng.normal(size=rows)
    x[rng.random(x.shape) < gaps] = np.nan
    options = {} if regression else {"classes": [0, 1, 2]}
    return dt.dataset(
        x,
        signal if regression else np.digitize(signal, [0, 1.5]),
        categorical={2: [0, 1, 2], 3: [0, 1, 2]},
        **options,
    )


def size(tree):
    return len(dt.leaves(tree))


def paths(tree):
    """Of the branches, children before their parents."""
    return dt.fold(
        tree,
        lambda _: [],
        lambda _, below: [*((way, *path) for way, own in enumerate(below) for path in own), ()],
    )


def node_at(tree, path):
    node = tree.root
    for way in path:
        node = node.children[way]
    return node


def cut_back(tree, kept):
    """The tree with only these branches."""
    for path in paths(tree):
        tree = tree if path in kept else dt.collapse(tree, path)
    return tree


def test_limits_on_depth_and_weight():
    data, full = noisy(), dt.fit(noisy())
    assert dt.depth(dt.fit(data, stop=dt.max_depth(0))) == 0
    assert dt.fit(data, stop=dt.max_depth(3)) == cut_back(
        full, {path for path in paths(full) if len(path) < 3}
    )
    heavy = {path for path in paths(full) if node_at(full, path).weight >= 10}
    assert dt.fit(data, stop=dt.min_split(10)) == cut_back(full, heavy)
    assert min(leaf.weight for leaf in dt.leaves(dt.fit(data, stop=dt.min_leaf(7)))) == 7
    mine = dt.stop(lambda node, depth: node.weight < 10 or depth == 3)
    assert dt.fit(data, stop=mine) == dt.fit(data, stop=dt.max_depth(3) | dt.min_split(10))


def test_minimums_allow_for_rounding():
    data = dt.dataset([[0]] * 10 + [[1]] * 10, [0] * 10 + [1] * 10, weights=[0.1] * 20)
    assert size(dt.fit(data, stop=dt.min_leaf(1) | dt.min_split(2))) == 2


def test_min_leaf_ignores_empty_branches_and_can_ask_for_only_some():
    data = dt.dataset({"c": list("aabbc"), "y": list("ppqqr")}, categorical={"c": list("abcd")})
    stops = dt.min_leaf(1), dt.min_leaf(2), dt.min_leaf(2, branches=2), dt.min_leaf(2, branches=3)
    assert [size(dt.fit(data, splitter=dt.multiway(), stop=stop)) for stop in stops] == [4, 1, 4, 1]
    assert size(dt.fit([[0, "p"], [1, "q"]], stop=dt.min_leaf(0.5, branches=3))) == 1


def test_c45_asks_more_of_a_cut_in_a_heavy_node():
    for rows, least in ((20, 2), (200, 10), (2000, 25)):
        data = dt.dataset({"x": range(rows)}, [1] + [0] * (rows - 1))
        assert dt.fit(data, stop=dt.C45.stop).root.children[0].weight == least


def test_min_gain_wants_a_score_above_it():
    table = [[0, "p"], [1, "q"]]
    assert [size(dt.fit(table, stop=dt.min_gain(least) | dt.min_gain(0))) for least in (0.99, 1)] == [2, 1]
    assert size(dt.fit([[0, 0, "a"], [0, 1, "b"], [1, 0, "b"], [1, 1, "a"]], stop=dt.min_gain(0))) == 1


@given(seeds, st.integers(1, 25), st.sampled_from([dt.DEFAULT, dt.ID3]))
def test_max_leaves_grows_best_first(seed, most, learner):
    data = noisy(seed, 60)
    full = dt.fit(data, learner)
    waiting, kept, leaves = [()], set(), 1
    while waiting := [path for path in waiting if isinstance(node_at(full, path), dt.Branch)]:
        waiting.sort(
            key=lambda path: (
                -round(node_at(full, path).score * node_at(full, path).weight, 7),
                len(path),
                path,
            )
        )
        if leaves + len(children := node_at(full, path := waiting.pop(0)).children) - 1 <= most:
            kept, leaves = kept | {path}, leaves + len(children) - 1
            waiting += [(*path, way) for way in range(len(children))]
    assert dt.fit(data, learner, stop=dt.max_leaves(99) | dt.max_leaves(most)) == cut_back(full, kept)


@given(seeds, st.booleans())
def test_holdout_and_reduced_error_act_on_strict_improvements(seed, regression):
    data, held = noisy(seed, 40, regression, 0.1), noisy(seed + 1, 60, regression, 0.1)
    full = pruned = dt.fit(data)

    def better(one, other):
        return dt.evaluate(one, held).error < dt.evaluate(other, held).error - 1e-9

    kept = set()
    for path in sorted(paths(full), key=len):
        if (not path or path[:-1] in kept) and better(cut_back(full, kept | {path}), cut_back(full, kept)):
            kept.add(path)
    assert dt.fit(data, stop=dt.holdout(held) | dt.holdout(held)) == cut_back(full, kept)
    for path in paths(full):
        pruned = dt.collapse(pruned, path) if better(dt.collapse(pruned, path), pruned) else pruned
    assert dt.fit(data, pruner=dt.reduced_error(held)) == pruned


@given(seeds, st.booleans(), st.sampled_from([dt.thresholds() | dt.subsets(), dt.ID3.splitter]))
def test_the_pruning_path_drops_the_weakest_links(seed, regression, splitter):
    full = tree = dt.fit(noisy(seed, 30, regression), splitter=splitter, stop=dt.min_leaf(2))

    def links(tree):
        nodes = {path: node_at(tree, path) for path in paths(tree)}
        return {
            path: (n.error - sum(leaf.error for leaf in dt.leaves(n))) / (size(n) - 1) / 30
            for path, n in nodes.items()
        }

    alpha = 0
    for step in dt.pruning_path(full):
        while weakest := [path for path, link in links(tree).items() if link <= alpha + 1e-12]:
            tree = dt.collapse(tree, weakest[-1])
        assert (step.alpha, step.leaves) == (pytest.approx(alpha), size(tree))
        assert step.cost == pytest.approx(sum(leaf.error for leaf in dt.leaves(tree)) / 30, abs=1e-12)
        assert step.tree == dt.prune(full, dt.cost_complexity(alpha)) == tree
        alpha = min(links(tree).values(), default=None)
    assert alpha is None


@pytest.mark.parametrize("se", [0, 0.5, 2])
@pytest.mark.parametrize(("regression", "impurity"), [(False, None), (True, None), (False, dt.gini)])
def test_cross_validation_takes_the_smallest_tree_within_reach_of_the_best(se, regression, impurity):
    data = noisy(4, 80, regression)
    path = dt.pruning_path(dt.fit(data), impurity)
    trials = [*(math.sqrt(a.alpha * b.alpha) for a, b in itertools.pairwise(path)), 1e9]
    folds = [(dt.fit(train), test) for train, test in dt.folds(data, 4, seed=1)]

    def losses(alpha):
        pairs = [
            (dt.predict(dt.prune(tree, dt.cost_complexity(alpha, impurity)), test), test.labels)
            for tree, test in folds
        ]
        return np.concatenate([(ours - truth) ** 2 if regression else ours != truth for ours, truth in pairs])

    best = min(map(losses, trials[::-1]), key=sum)
    within = [
        step
        for step, alpha in zip(path, trials, strict=True)
        if sum(losses(alpha)) <= best.sum() + se * best.std() * 80**0.5 + 1e-9
    ]
    assert dt.fit(data, pruner=dt.cross_validated(se, 4, 1, impurity)) == within[-1].tree


def test_cross_validation_minds_neither_the_scale_of_weights_nor_tiny_tables():
    data = noisy()
    light = dt.fit(replace(data, weights=data.weights / 1024), dt.CART)
    assert 1 < size(light) == size(dt.fit(data, dt.CART))
    assert [size(dt.fit(data.take(slice(rows)), dt.CART)) for rows in (1, 2)] == [1, 1]


def estimated_errors(rows):
    weight = sum(w for _, _, w in rows)
    errors = weight - max(sum(w for _, y, w in rows if y == label) for label in range(3))

    def extra(e, z=0.6744897502):
        if e < 1:
            return (1 - e) * weight * (1 - 0.25 ** (1 / weight)) + e * extra(1)
        f = (e + 0.5) / weight
        bound = (
            f + z * z / 2 / weight + z * math.sqrt(max(f * (1 - f) / weight + z * z / 4 / weight**2, 0))
        ) / (1 + z * z / weight)
        return max(weight - e, 0) if f >= 1 else weight * bound - e

    return errors + extra(errors) if rows else 0


def divide(split, rows):
    known = [
        [row for row in rows if row[0][split.feature] is not None and row[0][split.feature] in each]
        for each in split.conditions
    ]
    weights = np.array([sum(w for _, _, w in part) for part in known])
    shares = weights / weights.sum() if weights.any() else np.full(len(known), 1 / len(known))
    return [
        part + [(x, y, w * share) for x, y, w in rows if x[split.feature] is None and share]
        for part, share in zip(known, shares, strict=True)
    ]


def total_errors(shape, rows):
    return sum(map(total_errors, shape[1], divide(shape[0], rows))) if shape else estimated_errors(rows)


def naive_pessimistic(shape, rows, raises):
    """A shape is None for a leaf, or a split and its children's shapes."""
    if not shape:
        return None
    parts = divide(shape[0], rows)
    shape = shape[0], [naive_pessimistic(*pair, raises) for pair in zip(shape[1], parts, strict=True)]
    heaviest = shape[1][
        max(range(len(parts)), key=lambda way: (round(sum(w for _, _, w in parts[way]), 9), way))
    ]
    whole, raised = total_errors(shape, rows), total_errors(heaviest, rows) if raises else math.inf
    if estimated_errors(rows) <= min(whole, raised) + 0.1:
        return None
    return naive_pessimistic(heaviest, rows, raises) if raised <= whole + 0.1 else shape


def assert_pruned_as_the_plain_recursion(full, data, raises):
    def shape_of(tree):
        return dt.fold(tree, lambda _: None, lambda node, below: (node.split, list(below)))

    useless = dt.bottom_up(lambda node: sum(leaf.error for leaf in dt.leaves(node)) >= node.error - 1e-3)
    cells = [
        {name: None if code != code else code for name, code in zip(data.schema.names, row, strict=True)}
        for row in data.codes.T.tolist()
    ]
    rows = list(zip(cells, data.y.tolist(), data.weights.tolist(), strict=True))
    pruned = dt.prune(full, dt.pessimistic(raising=raises), data)
    assert shape_of(pruned) == naive_pessimistic(shape_of(dt.prune(full, useless)), rows, raises)
    pending = [(pruned.root, rows, None)]
    for node, own, inherited in pending:
        counts = {label: sum(w for _, y, w in own if y == label) for label in sorted({y for _, y, _ in own})}
        assert dict(node.counts) == pytest.approx(counts)
        assert node.prediction == max(counts, key=lambda label: round(counts[label], 9), default=inherited)
        assert node.error == pytest.approx(node.weight - counts.get(node.prediction, 0))
        if isinstance(node, dt.Branch):
            pending += [
                (*pair, node.prediction) for pair in zip(node.children, divide(node.split, own), strict=True)
            ]


@pytest.mark.parametrize("worth_compiling", [0, math.inf], ids=["compiled", "uncompiled"])
@given(seeds, st.sampled_from([0, 0.3]), st.booleans())
def test_pessimistic_pruning_is_the_plain_recursion(monkeypatch, worth_compiling, seed, gaps, raises):
    data = noisy(seed, 60, gaps=gaps)
    full = dt.fit(data, dt.ID3, stop=dt.min_split(3))
    monkeypatch.setattr(kernel, "WORTH_COMPILING", worth_compiling)
    monkeypatch.setattr(raising, "ROWS_A_CALL", 100 if worth_compiling else raising.ROWS_A_CALL)
    assert_pruned_as_the_plain_recursion(full, data, raises)


def test_a_lower_confidence_prunes_more():
    data = noisy(rows=500)
    sizes = [size(dt.fit(data, pruner=dt.pessimistic(confidence))) for confidence in (0.5, 0.25, 0.001)]
    assert sizes[0] > sizes[1] > sizes[2] > 1


@pytest.mark.parametrize(
    "pruner", [dt.pessimistic(), dt.cost_complexity(0.02), dt.merge_redundant()], ids=repr
)
def test_pruning_shares_what_it_leaves_alone(pruner):
    data = dt.dataset(
        {"x": [0] * 9 + [1] * 9 + [5] * 30 + [6] * 3, "y": list("p" * 9 + "q" * 9 + "r" * 32 + "s")}
    )
    tree = dt.fit(data)
    pruned = dt.prune(tree, pruner, data)
    assert size(pruned) == 3
    assert pruned.root.children[0] is tree.root.children[0]


def test_merging_keeps_the_leaves_prediction_even_against_the_counts():
    tree = dt.fit([[0, "p"], [1, "q"]])
    root = replace(
        tree.root,
        children=[replace(leaf, prediction="q", error=1 - way) for way, leaf in enumerate(dt.leaves(tree))],
    )
    assert dt.prune(dt.Tree(root, tree.schema), dt.merge_redundant()).root == dt.Leaf(
        "q", 2, 1, {"p": 1, "q": 1}
    )


def test_pruners_chain_and_get_the_data_and_an_unpruned_refit():
    data, seen = noisy(), []

    @dt.pruner
    def spy(tree, data, refit):
        seen.append((dt.depth(tree), data, refit(data)))
        return tree

    tree = dt.fit(data, stop=dt.max_depth(3), pruner=dt.cost_complexity(1) >> spy)
    dt.prune(tree, spy, data, dt.Learner(stop=dt.max_depth(3)))
    assert seen == [(0, data, dt.fit(data, stop=dt.max_depth(3)))] * 2


def test_bottom_up_asks_after_the_children_are_pruned():
    twigs = dt.bottom_up(lambda branch: all(isinstance(child, dt.Leaf) for child in branch.children))
    assert size(dt.fit(noisy(), pruner=twigs)) == 1


def test_importances():
    table = {"a": [0, 0, 1, 1], "b": [0, 1, 0, 0], "c": [0] * 4, "y": list("pqrr")}
    tree = dt.fit(table)
    assert dict(dt.importances(tree)) == pytest.approx({"a": 2 / 3, "b": 1 / 3, "c": 0})
    by_hand = dt.Tree(replace(tree.root, score=None), tree.schema)
    assert dt.importances(by_hand) == dt.importances(tree, dt.gini) == {"a": 0.6, "b": 0.4, "c": 0}
    assert set(dt.importances(dt.collapse(tree)).values()) == {0}


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda _: dt.max_depth(-1), "depth=-1"),
        (lambda _: dt.max_depth(2.5), "whole number"),
        (lambda _: dt.max_depth(True), "whole number"),
        (lambda _: dt.max_leaves(0), "count=0"),
        (lambda _: dt.min_leaf(-1), "weight=-1"),
        (lambda _: dt.min_leaf(1, branches=1), "branches=1"),
        (lambda _: dt.min_split("2"), "weight='2'"),
        (lambda _: dt.min_gain(math.nan), "gain=nan"),
        (lambda _: dt.holdout(None), "needs validation rows"),
        (lambda data: dt.reduced_error(data.take([])), "no validation rows"),
        (lambda _: dt.pessimistic(0.6), "up to 0.5"),
        (lambda _: dt.pessimistic(0), "over 0"),
        (lambda _: dt.cost_complexity(-1), "alpha=-1"),
        (lambda _: dt.cost_complexity(0, "gini"), "dt.gini"),
        (lambda _: dt.cross_validated(k=1), "k=1"),
        (lambda _: dt.cross_validated(se=-1), "se=-1"),
        (lambda data: dt.prune(dt.fit(data), dt.pessimistic()), "needs the training rows"),
        (lambda data: dt.prune(dt.fit(data), dt.cross_validated(), data), "and the learner"),
        (lambda data: dt.prune(dt.fit(data), dt.max_depth(2)), "no pruner strategy"),
        (lambda data: dt.prune(dt.fit(data), dt.cost_complexity(0, dt.variance)), "for regression"),
        (lambda _: dt.fit(noisy(regression=True), pruner=dt.pessimistic()), "for regression use"),
        (lambda data: dt.fit(data, stop=dt.stop(lambda node, depth: None)), "True or False"),
        (lambda data: dt.fit(data, pruner=dt.bottom_up(lambda branch: branch)), "True or False"),
        (lambda data: dt.fit(data, pruner=dt.pruner(lambda tree, *_: tree.root)), "returned a Branch"),
        (lambda data: dt.fit(data, pruner=dt.pruner(lambda *_: dt.fit([[0, "p"]]))), "another schema"),
        (lambda data: dt.fit(data, stop=3), r"dt.max_depth\(5\)"),
        (lambda data: dt.fit(data, missing=None), "best_side"),
        (lambda data: dt.fit(data, max_depth=3), r"stop=dt.max_depth\(3\)"),
        (lambda data: dt.fit(data, data.labels), r"dt.dataset\(X, y\)"),
    ],
)
def test_a_bad_strategy_is_named_with_its_fix(call, message):
    with pytest.raises(dt.StrategyError, match=message):
        call(noisy())


@pytest.mark.parametrize("seed", range(12))
def test_pessimistic_pruning_of_light_rows_and_many_gaps_in_little_room(monkeypatch, seed):
    monkeypatch.setattr(kernel, "WORTH_COMPILING", math.inf)
    monkeypatch.setattr(raising, "ROWS_A_CALL", 50)
    data, other = noisy(seed, 40, gaps=0.5), noisy(seed + 100, 25, gaps=0.6)
    full = dt.fit(data, dt.ID3, stop=dt.min_split(2))
    other = replace(other, weights=np.random.default_rng(seed).choice([0.3, 1, 9], len(other)))
    assert_pruned_as_the_plain_recursion(full, other if seed % 2 else data, True)
