"""Trees as values: building them by hand, predicting, evaluating, printing and editing."""

import dataclasses
import datetime
import gc
import math
import weakref
from collections import namedtuple

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dtree_fp as dt
from dtree_fp.model import nodes, outline

SCHEMA = dt.Schema(
    [dt.Feature("age"), dt.Feature("town", "category", ["Ely", "Rye", "Wem"])], "buys", ["no", "yes"]
)
YOUNG = dt.Branch(dt.group("town", ["Ely"]), [dt.Leaf.of({"no": 1, "yes": 3}), dt.Leaf.of({"no": 2})])
TREE = dt.Tree(dt.Branch(dt.cut("age", 30), [YOUNG, dt.Leaf.of({"yes": 4})]), SCHEMA)
TABLE = {"a": [1, 2, 3, 4, 5, 6, 7, 8], "c": list("uvuvuvuv"), "y": list("pqpqrrrs")}

bounds = st.sampled_from([None, -math.inf, 0, 1, 2, math.inf])
intervals = st.builds(dt.Interval, bounds, bounds, st.booleans(), st.booleans(), st.booleans())
level_sets = st.builds(dt.Levels, st.sets(st.sampled_from("abc")), st.booleans(), st.booleans())


@given(st.one_of(st.tuples(intervals, intervals), st.tuples(level_sets, level_sets)))
def test_an_intersection_passes_what_both_pass(pair):
    first, second = pair
    values = [-math.inf, -1, 0, 0.5, 1, 2, math.inf] if isinstance(first, dt.Interval) else "abcd"
    for value in (*values, None, math.nan):
        assert (value in first & second) == (value in first and value in second)
    assert first & second == second & first


def test_the_ends_of_an_interval():
    assert [x in dt.Interval(0, 1) for x in (0, 0.5, 1)] == [False, True, True]
    assert [x in dt.Interval(0, 1, True, False) for x in (0, 0.5, 1)] == [True, True, False]
    assert -math.inf in dt.Interval() and -math.inf not in dt.Interval(-math.inf)
    assert dt.Interval(2, 1) == dt.Interval(1, 1) == dt.Interval(empty=True) != dt.Interval(1, 1, True)
    assert dt.Interval(None, None, True, False) == dt.Interval()


def test_a_branch_sums_its_children():
    assert TREE.root.as_leaf() == dt.Leaf("yes", 10, 3, {"no": 3, "yes": 7})
    assert dt.Branch(dt.cut("age", 1), [dt.Leaf(1.0, 3, 2), dt.Leaf(5.0, 1, 0)]).as_leaf() == dt.Leaf(
        2.0, 4, 14
    )
    assert dt.Branch(dt.cut("age", 1), [dt.Leaf("no"), dt.Leaf("yes", 1)]).prediction == "yes"


def test_values_are_frozen_and_match():
    with pytest.raises(dataclasses.FrozenInstanceError):
        dt.fit(TABLE).root.children[0].weight = 0
    match TREE:
        case dt.Tree(dt.Branch(dt.Split(feature, (dt.Interval(None, high), _)), (_, dt.Leaf(label)))):
            assert (feature, high, label) == ("age", 30, "yes")
        case _:
            pytest.fail("no match")


def test_equality_covers_splits_and_counts_but_not_scores():
    root = TREE.root
    assert len({root, dataclasses.replace(root, score=1.0, fractional=True)}) == 1
    for change in (
        {"error": 2},
        {"split": dt.cut("age", 31)},
        {"children": (YOUNG.as_leaf(), root.children[1])},
    ):
        assert dataclasses.replace(root, **change) != root
    assert eval(repr(TREE), vars(dt)) == TREE


def test_shape():
    assert (dt.depth(TREE), [leaf.weight for leaf in dt.leaves(TREE)]) == (2, [4, 2, 4])
    assert dt.fold(TREE, lambda leaf: leaf.prediction, lambda node, below: below) == (("yes", "no"), "yes")


@pytest.mark.parametrize(
    "row",
    [
        {"town": "Rye", "age": 30},
        {"town": None, "age": np.float32("nan")},
        [np.int8(3), "Hull"],
        np.array([3, "Rye"], object),
        pd.Series({"town": pd.NA, "age": 3}),
        namedtuple("Row", "town age")("Rye", 3),
        (3, "Rye", "yes"),
    ],
    ids=repr,
)
def test_one_row_in_any_form(row):
    assert dt.predict_one(TREE, row) == dt.explain(TREE, row).prediction == "no"


@pytest.mark.parametrize(
    "convert",
    [
        np.array,
        np.asfortranarray,
        np.float32,
        np.int16,
        lambda x: x.repeat(2, axis=1)[:, ::2],
        lambda x: x.astype(">f8"),
    ],
)
def test_arrays_of_any_layout_and_type(convert):
    x = np.random.default_rng(0).integers(9, size=(70_000, 3)).astype(float)
    y = (x[:, 0] > 4) * 2 + (x[:, 2] > 6)
    tree = dt.fit(dt.dataset(x[:500], y[:500]))
    assert (dt.predict(tree, convert(x)) == y).all()
    assert [dt.predict_one(tree, row) for row in convert(x)[:50]] == y[:50].tolist()


def test_probabilities_and_blending():
    rows = [[20, "Ely"], [None, "Ely"], [20, None], [None, None], [40, None]]
    assert dt.predict_proba(TREE, rows)[:, 1].tolist() == [0.75, 0.75, 0, 0, 1]
    assert dt.predict_proba(TREE, rows, blend=True)[:, 1] == pytest.approx([0.75, 0.85, 0.5, 0.7, 1])
    assert dt.predict(TREE, rows, blend=True).tolist() == ["yes", "yes", "no", "yes", "yes"]
    assert dt.predict_one(TREE, {"age": None, "town": None}, blend=True) == "yes"
    assert dt.predict(dt.fit([[0, 0.5], [0, 0.5], [1, 3.5]]), [[None], [1]], blend=True) == pytest.approx(
        [1.5, 3.5]
    )
    assert dt.predict_proba(dt.Tree(dt.Leaf("yes"), SCHEMA), rows[:1]).tolist() == [[0, 1]]
    assert dt.predict(TREE, []).shape == (0,)


def test_evaluation():
    table = {"age": [20, 20, 40, 40], "town": ["Rye"] * 4, "buys": ["no", "yes", "yes", "maybe"]}
    result = dt.evaluate(TREE, dt.dataset(table, weights=[4, 3, 2, 1]))
    assert (result.accuracy, result.error, str(result)) == (0.6, 4, "accuracy 60.0% (6 of 10)")
    assert result.confusion == {
        ("no", "no"): 4,
        ("no", "yes"): 0,
        ("yes", "no"): 3,
        ("yes", "yes"): 2,
        ("maybe", "yes"): 1,
    }
    assert dt.evaluate(TREE, table).accuracy == 0.5
    assert dt.evaluate(dt.fit([[0, 0.5]]), [[0, 1.5], [1, 7.5]]).rmse == 5


def test_a_list_of_rules_words_ordered_levels_by_their_ends_but_a_complement_as_it_is():
    schema = dt.Schema([dt.Feature("size", "ordinal", ["S", "M", "L"])], "fits", ["no", "yes"])
    rules = [dt.Rule({"size": dt.Levels(["M", "L"], complement)}, "yes") for complement in (False, True)]
    assert str(dt.RuleSet([*rules, dt.Rule((), "no")], schema)).splitlines() == [
        "0. if size >= M then fits = yes (0)",
        "1. if size not in {L, M} then fits = yes (0)",
        "2. otherwise fits = no (0)",
    ]


def test_text():
    assert (
        str(TREE) == "age <= 30\n|   town = Ely: yes (4, 1 wrong)\n|   town != Ely: no (2)\nage > 30: yes (4)"
    )
    assert str(dt.fit([[0, 0.5], [0, 1.5]])) == "1 (2, RMSE 0.5)"
    assert (
        str(dt.fit({"a\nb": ["", "x, y"], "y": [" p", "q"]}))
        == "'a\\nb' = '': ' p' (1)\n'a\\nb' = 'x, y': q (1)"
    )


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: dt.cut("age"), "one or more thresholds"),
        (lambda: dt.cut("age", 2, 1), "rising order"),
        (lambda: dt.cut("age", math.nan), "for a threshold"),
        (lambda: dt.cut("age", "old"), "dt.group"),
        (lambda: dt.cut("age", 1, datetime.date(2024, 1, 1)), "differ in type"),
        (lambda: dt.group("town"), "lists of levels"),
        (lambda: dt.group("town", "Ely"), r"such as \['Ely'\]"),
        (lambda: dt.group("town", ["Ely"], ["Ely", "Rye"]), "repeat 'Ely'"),
        (lambda: dt.Split("age", [dt.Interval(missing=True)]), "two or more"),
        (lambda: dt.Split("age", [dt.Interval(high=1), dt.Interval(1)]), "missing values to exactly one"),
        (
            lambda: dt.Split("age", [dt.Interval(high=2, missing=True), dt.Interval(1)]),
            "overlap or leave a gap",
        ),
        (
            lambda: dt.Split("age", [dt.Interval(high=1, missing=True), dt.Interval(1, low_closed=True)]),
            "overlap",
        ),
        (lambda: dt.Split("town", [dt.Levels(["Ely"], missing=True), dt.Levels(["Rye"])]), "leave a gap"),
        (lambda: dt.Split("town", [dt.Levels(["Ely"], missing=True), dt.Levels(["Rye"], True)]), "overlap"),
        (lambda: dt.Branch(dt.cut("age", 1), [dt.Leaf("no")]), "2 conditions but 1 children"),
        (lambda: dt.Branch(dt.cut("age", 1), ["no", "yes"]), "each a Leaf or a Branch"),
        (lambda: dt.Leaf("no", -1), "0 or more"),
        (lambda: dt.Leaf("no", 1, 0, {"no": 2}), "not the sum"),
        (lambda: dt.Leaf.of({}), "give some class a weight"),
        (lambda: dt.Tree(dt.Leaf("maybe"), SCHEMA), "not one of the classes"),
        (lambda: dt.Tree(dt.Leaf("no"), dt.Schema(SCHEMA.features)), "finite number"),
        (lambda: dt.Tree(SCHEMA, dt.Leaf("no")), "as its root"),
        (lambda: dt.Tree(dt.Branch(dt.cut("Age", 1), YOUNG.children), SCHEMA), "Did you mean 'age'"),
        (lambda: dt.Tree(dt.Branch(dt.cut("town", 1), YOUNG.children), SCHEMA), "use dt.group"),
        (lambda: dt.Tree(dt.Branch(dt.group("town", ["Hull"]), YOUNG.children), SCHEMA), "no level 'Hull'"),
        (
            lambda: dt.Tree(dt.Branch(dt.cut("age", datetime.date(2024, 1, 1)), YOUNG.children), SCHEMA),
            "use a number",
        ),
        (lambda: dt.predict(TREE, [["old", "Ely"]]), "'age' holds 'old', but it held numbers"),
        (lambda: dt.predict_one(TREE, {"age": "20", "town": "Ely"}), "'age' holds '20'"),
        (lambda: dt.predict_one(TREE, {"Age": 20, "town": "Ely"}), "Did you mean 'Age'"),
        (lambda: dt.predict_one(TREE, [20]), "2 features"),
        (lambda: dt.predict_one(TREE, 20), "for one row"),
        (lambda: dt.predict([[20, "Ely"]], TREE), "where a model belongs"),
        (lambda: dt.predict(dt.to_rules(TREE), [[20, "Ely"]], blend=True), "rules have none"),
        (lambda: dt.predict_proba(dt.fit([[0, 0.5]]), [[0]]), "no probabilities"),
        (lambda: dt.leaves(dt.to_rules(TREE)), "where a tree belongs"),
        (lambda: dt.collapse(TREE, (1, 0)), r"the node at \(1,\) is a leaf"),
        (lambda: dt.collapse(TREE, (2,)), "children 0 to 1"),
        (lambda: dt.collapse(TREE, (-1,)), "no path"),
        (lambda: dt.collapse(TREE, 0), "tuple of child indexes"),
        (lambda: dt.recount(TREE, [[1, "Ely", "maybe"]]), "'maybe', which is not among"),
        (lambda: dt.regrow(TREE, [[1, "Hull", "no"]]), "level of 'town' that the model lacks"),
        (lambda: dt.regrow(TREE, [[1, "Ely", "no"]], (1,)), "No row reaches"),
        (lambda: dt.regrow(TREE, [[1, "Ely", "no"]], (), "age"), "offers no split"),
        (lambda: dt.regrow(TREE, [[1, "Ely", "no"]], (), 30), "feature's name"),
        (lambda: dt.regrow(TREE, [[1, "Ely", "no"]], (), dt.cut("town", 1)), "use dt.group"),
        (lambda: dt.fit(dt.dataset(TABLE).take([])), "empty"),
    ],
)
def test_bad_input_is_named_with_its_fix(call, message):
    with pytest.raises(dt.DataError, match=message):
        call()


def test_a_tree_that_shares_its_way_past_the_limit_is_refused(monkeypatch):
    for module in (nodes, outline):
        monkeypatch.setattr(module, "MAX_NODES", 1000)
    node = dt.Leaf("no")
    for _ in range(200):
        node = dt.Branch(dt.cut("age", 1), [node, node])
    for use in (dt.leaves, hash, lambda root: dt.Tree(root, SCHEMA)):
        with pytest.raises(dt.DataError, match="limit"):
            use(node)


def test_collapse_shares_the_rest():
    smaller = dt.collapse(TREE, (0,))
    assert smaller.root.children == (dt.Leaf("no", 6, 3, {"no": 3, "yes": 3}), TREE.root.children[1])
    assert smaller.root.children[1] is TREE.root.children[1]
    assert dt.collapse(TREE, (1,)) is TREE


@pytest.mark.parametrize("as_model", [lambda tree: tree, dt.to_rules])
def test_recount_replaces_counts_and_keeps_predictions(as_model):
    rows = [[20, "Ely", "no"], [20, "Ely", "no"], [20, "Ely", "yes"], [50, "Hull", "yes"]]
    counted = dt.recount(as_model(TREE), rows)
    summaries = [(rule.prediction, rule.support, rule.error, rule.tally) for rule in dt.to_rules(counted)]
    assert summaries == [
        ("yes", 3, 2, (("no", 2), ("yes", 1))),
        ("no", 0, 0, ()),
        ("yes", 1, 0, (("yes", 1),)),
    ]


@pytest.mark.parametrize("y", [TABLE["y"], [0.5, 1, 2, 2, 4, 8, 8, 16]])
def test_recounting_the_training_rows_changes_nothing(y):
    data = dt.dataset({**TABLE, "y": y}, weights=[1, 3, 2, 2, 4, 1, 1, 2])
    tree = dt.fit(data, stop=dt.max_depth(2))
    pairs = zip(tree.outline.nodes, dt.recount(tree, data).outline.nodes, strict=True)
    assert all((a.weight, a.error, a.tally) == (b.weight, pytest.approx(b.error), b.tally) for a, b in pairs)


def test_a_recounted_regression_error_is_about_the_kept_prediction():
    assert dt.recount(dt.fit([[0, 0.5]]), [[0, 1.5], [0, 3.5]]).root == dt.Leaf(0.5, 2, 10)


@pytest.mark.parametrize(
    "learner", [dt.DEFAULT, dt.ID3, dt.Learner(splitter=dt.C45.splitter, stop=dt.max_depth(3))]
)
def test_regrowing_a_collapsed_node_brings_it_back(learner):
    rng = np.random.default_rng(0)
    x = np.where(rng.random((200, 3)) < 0.1, np.nan, rng.integers(30, size=(200, 3)))
    data = dt.dataset(x, rng.integers(3, size=200))
    tree = dt.fit(data, learner)
    way = max(range(2), key=lambda way: tree.root.children[way].weight)
    again = dt.regrow(dt.collapse(tree, (way,)), data, (way,), learner=learner)
    assert str(again) == str(tree)
    assert again.root.children[1 - way] is tree.root.children[1 - way]


def test_forcing_a_split_or_a_feature():
    tree = dt.fit(TABLE)
    forced = dt.regrow(
        tree, TABLE, split=dt.cut("a", 1.5, 100), stop=dt.max_depth(1), pruner=dt.cost_complexity(9)
    )
    assert str(forced).splitlines() == ["a <= 1.5: p (1)", "1.5 < a <= 100: r (7, 4 wrong)", "a > 100: r (0)"]
    assert dt.predict_one(forced, {"a": None}) == "r"
    assert [leaf.weight for leaf in dt.regrow(tree, TABLE, split=dt.cut("a", 0)).root.children] == [0, 8]
    by_level = dt.regrow(tree, TABLE, (1,), "c")
    assert (by_level.root.children[1].split.feature, dt.evaluate(by_level, TABLE).accuracy) == ("c", 1)
    assert dt.regrow(by_level, TABLE, (1,), "a") == tree


def test_a_forced_split_may_say_where_missing_values_go():
    split = dt.Split("a", [dt.Interval(high=1, missing=True), dt.Interval(1)])
    assert dt.regrow(dt.fit(TABLE), TABLE, split=split).root.split == split


def test_regrowing_on_other_rows_updates_the_counts_above():
    tree = dt.regrow(TREE, [[40, "Ely", "no"]] * 9, (1,))
    assert tree.root.as_leaf() == dt.Leaf("no", 15, 3, {"no": 12, "yes": 3})


def test_regrowing_uses_only_the_validation_rows_and_the_alpha_of_that_node():
    rows = [[0, 0, "r"]] * 6 + [[1, 0, "p"], [1, 1, "q"]]
    tree = dt.fit(rows)
    held = dt.dataset([[0, 1, "p"]] * 5 + [[1, 1, "q"]])
    both = {
        "stop": dt.holdout(held) | dt.max_depth(9),
        "pruner": dt.reduced_error(held) >> dt.cost_complexity(0.12),
    }
    assert dt.regrow(tree, rows, (1,), **both) == tree
    assert dt.regrow(tree, rows, (1,), pruner=dt.cost_complexity(0.13)) == dt.collapse(tree, (1,))
    assert dt.regrow(tree, rows, (1,), stop=dt.holdout(held.take([0]))) == dt.collapse(tree, (1,))


def test_progress_goes_to_standard_error(capsys):
    assert dt.fit(TABLE, progress=True) == dt.fit(TABLE)
    captured = capsys.readouterr()
    assert (captured.out, "Growing" in captured.err) == ("", True)


@pytest.mark.parametrize("learner", [dt.DEFAULT, dt.TREEPREDICT, dt.ID3])
def test_a_grown_tree_predicts_without_nodes_or_its_rows_and_as_its_nodes_do(learner):
    x = np.random.default_rng(0).integers(6, size=(200, 3)).astype(float)
    x[::7, 0] = np.nan
    data = dt.dataset(x, np.arange(200) % 3, categorical=[1])
    tree, rows = dt.fit(data, learner), weakref.ref(data.codes)
    del data
    gc.collect()
    assert rows() is None
    answers = dt.predict(tree, x).tolist(), dt.predict_one(tree, x[0]), dt.rule_numbers(tree, x).tolist()
    assert "nodes" not in vars(tree.outline)
    by_hand = dt.Tree(tree.root, tree.schema)
    assert tree.root is by_hand.root
    assert answers == (dt.predict(by_hand, x).tolist(), answers[0][0], dt.rule_numbers(by_hand, x).tolist())
    assert (dt.predict_proba(tree, x) == dt.predict_proba(by_hand, x)).all()
    assert not hasattr(tree, "roots")
