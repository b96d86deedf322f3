"""Slips that newcomers make get a message that names the fix."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import dtree_fp as dt
from dtree_fp.testing import LAWS

TABLE = {"x": [1, 2, 3, 4], "y": ["a", "a", "b", "b"]}
TREE = dt.fit(TABLE)
LEFT, RIGHT = TREE.root.children


def with_left(leaf):
    return dt.Tree(replace(TREE.root, children=(leaf, RIGHT)), TREE.schema)


def refitting(tree, data, refit):
    return refit(data)


@pytest.mark.parametrize(
    ("slip", "words"),
    [
        (lambda: dt.entropy([4, 6]), "divide counts by their sum"),
        (lambda: dt.gain(dt.gini)([[1, 2], [2, 1]]), "Candidates.of"),
        (lambda: dt.predict(TREE, {"x": 1}), "predict_one"),
        (lambda: dt.predict_one(TREE, [{"x": 1}]), "use dt.predict"),
        (lambda: dt.predict_one(TREE, [[1]]), "use dt.predict"),
        (lambda: dt.predict_one(TREE, pd.DataFrame({"x": [1]})), "use dt.predict"),
        (lambda: dt.predict_one(TREE, {"x": np.array([1, 2])}), "pass numbers"),
        (lambda: with_left(replace(LEFT, prediction="b")), "Node 1 has the error 0.*wrong for 2"),
        (lambda: with_left(dt.Leaf.of({"a": 1})), "Node 0 .* not the sum"),
        (lambda: with_left(dt.Leaf.of({"a": 3})), "Node 0 .* not the sum"),
        (lambda: dt.RuleSet([dt.Rule((), "a", 3, 0, {"a": 2, "b": 1})], TREE.schema), "Rule 0 has the error"),
    ],
)
def test_with_data(slip, words):
    with pytest.raises(dt.DataError, match=words):
        slip()


@pytest.mark.parametrize(
    ("slip", "words"),
    [
        (lambda: dt.stop(lambda node: True), r"fn\(node, depth\)"),
        (lambda: dt.pruner(lambda tree: tree), r"fn\(tree, data, refit\)"),
        (lambda: dt.bottom_up(lambda branch, depth: True), r"fn\(branch\)"),
        (lambda: dt.impurity(lambda left, right: 0), r"fn\(p\)"),
        (lambda: dt.impurity(lambda: 0, rows=True), r"fn\(rows\)"),
        (lambda: dt.scorer(lambda left, right: 0), r"fn\(c\)"),
        (lambda: dt.splitter(lambda name, values: [], kind="ordered"), r"fn\(column\)"),
        (lambda: dt.prune(TREE, dt.pruner(refitting), TABLE), "pruner, data, learner"),
        (lambda: dt.prune(TREE, dt.pruner(refitting), None, dt.DEFAULT), "pruner, data, learner"),
    ],
)
def test_with_a_strategy(slip, words):
    with pytest.raises(dt.StrategyError, match=words):
        slip()


def test_a_pruners_own_fault_is_left_as_it_is():
    with pytest.raises(AttributeError, match="branches"):
        dt.prune(TREE, dt.pruner(lambda tree, data, refit: tree.branches))


def test_an_impurity_that_is_written_for_one_node_is_told_what_it_gets():
    with pytest.raises(ValueError, match=r"(?s)ambiguous.*p.max\(axis=0\)"):
        dt.fit(TABLE, scorer=dt.gain(dt.impurity(lambda p: 1 - max(p))))


def test_an_impurity_can_be_divided():
    assert (dt.gini / 4)([0.5, 0.5]) == 0.125


def test_a_leaf_without_counts_can_replace_one_with_them():
    edited = with_left(dt.Leaf("b"))
    assert dt.from_json(dt.to_json(edited)) == edited
    everywhere = dt.Tree(replace(TREE.root, children=(dt.Leaf("b"), dt.Leaf("b"))), TREE.schema)
    assert dt.prune(everywhere, dt.merge_redundant()).root == dt.Leaf("b", 4, 2, {"a": 2, "b": 2})
    assert dt.recount(edited, TABLE).root.children == (dt.Leaf("b", 2, 2, {"a": 2}), RIGHT)


def test_a_stop_is_not_held_to_the_laws_of_an_impurity():
    assert [LAWS["finite"].applies(each) for each in (dt.max_depth(2), dt.gini, dt.CART)] == [
        False,
        True,
        True,
    ]
