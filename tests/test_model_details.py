"""The corners of trees and rules as values, and of the plumbing under them."""

import gc
import math
from dataclasses import replace
from datetime import date, datetime
from types import SimpleNamespace

import numpy as np
import pytest

import dtree_fp as dt
from dtree_fp import Branch, Feature, Interval, Leaf, Levels, Rule, Schema, Split, Tree
from dtree_fp.grow.kernels import ranking
from dtree_fp.model import bulk, edit, kernel, nodes, outline, router, rules

SCHEMA = Schema([Feature("x"), Feature("c", "category", ("u", "v")), Feature("d", "date")], "y", ("a", "b"))
AMOUNTS, CUT = replace(SCHEMA, classes=()), dt.cut("x", 1)


def stump(*children, schema=SCHEMA, split=CUT, **summary):
    return Tree(Branch(split, children, **summary), schema)


@pytest.mark.parametrize(
    ("build", "words"),
    [
        (lambda: Leaf(None), "The predictions"),
        (lambda: Leaf("a", 1, 0, 5), "for class counts"),
        (lambda: Branch(CUT, [Leaf("a"), "b"]), "each a Leaf or a Branch"),
        (lambda: Tree(Leaf("a"), None), "then a Schema"),
        (lambda: Tree("a", SCHEMA), "then a Schema"),
        (lambda: dt.collapse(Leaf("a")), "where a Tree belongs"),
        (lambda: dt.predict_one("tree", [1]), "where a model belongs"),
        (lambda: dt.cut("x", 1, None), "one or more thresholds"),
        (lambda: dt.group("c", ["u"], []), "one or more lists"),
        (lambda: Split("x", [Interval(missing=True)]), "two or more conditions"),
        (lambda: Split("x", [Interval(missing=True), Levels()]), "all intervals or all sets"),
        (lambda: Split("x", [Interval(high=1, missing=True), Interval(date(2020, 1, 1))]), "overlap"),
        (lambda: stump(Leaf("a"), Leaf("b"), split=dt.cut("d", datetime(2020, 1, 1, 12))), "use a date"),
        (lambda: Rule((), "a", prior={"a": -1}), "for a count"),
        (lambda: stump(Leaf(1.0, 2), Leaf(1.0, 2), schema=AMOUNTS, prediction=1.0, weight=5), "not the sum"),
        (
            lambda: stump(Leaf.of({"b": 1}), Leaf("a"), prediction="a", weight=1, tally={"a": 1}),
            "not the sum",
        ),
    ],
)
def test_a_value_that_makes_no_sense_is_refused(build, words):
    with pytest.raises(dt.DataError, match=words):
        build()


def test_figures_need_agree_only_within_rounding_and_only_where_there_are_any():
    heavy = Leaf("a", 1e9, 100, {"a": 1e9})
    assert stump(heavy, heavy, prediction="a", weight=2e9, tally={"a": 2e9 + 100}).root.weight == 2e9
    assert stump(heavy, heavy, prediction="a").root.weight == 0
    assert stump(heavy, Leaf("b", 5), prediction="a", weight=1, tally={"a": 1}).root.weight == 1


def test_a_branch_keeps_its_children_in_a_tuple_and_pools_only_amounts():
    assert Branch(CUT, [Leaf("a"), Leaf("b")]).children == (Leaf("a"), Leaf("b"))
    assert Branch(CUT, [Leaf(1.0, 1), Leaf(2, 3)]).prediction == 2
    assert type(Leaf(np.int64(1)).prediction) is int


def test_the_limit_on_nodes_is_exact(monkeypatch):
    for module in (nodes, outline):
        monkeypatch.setattr(module, "MAX_NODES", 3)
    assert len(dt.leaves(stump(Leaf("a"), Leaf("b")))) == 2
    with pytest.raises(dt.DataError, match="limit"):
        dt.leaves(Branch(dt.cut("x", 1, 2), [Leaf("a")] * 3))


def test_an_assumption_about_missing_values_survives_an_intersection():
    assert (CUT.conditions[0] & Interval(missing=True)).assumed
    assert (dt.group("c", ["u"]).conditions[1] & Levels(missing=True)).assumed
    assert [each.levels for each in dt.group("c", ["u"], ["v"], ["w"]).conditions] == [
        ("u",),
        ("v",),
        ("u", "v"),
    ]


@pytest.mark.parametrize(
    ("inherited", "kept"), [({"a": 2, "b": 2}, True), ({"a": 1, "b": 2}, False), ({"b": 1}, False)]
)
def test_counts_from_above_stand_in_only_if_they_bear_the_prediction_out(inherited, kept):
    assert bool(rules.standby(Leaf("a"), tuple(inherited.items()))) == kept


def test_a_rule_without_rows_keeps_its_prior_through_simplify():
    listed = dt.RuleSet(
        [Rule({"x": Interval(1)}, "a", prior={"a": 3, "b": 1}), Rule((), "b", 2, 2, {"a": 2})], SCHEMA
    )
    assert [rule.confidence for rule in dt.simplify(listed)] == [0.75, 0]
    assert dt.predict_proba(listed, {"x": [2, 0]}).tolist() == [[0.75, 0.25], [1, 0]]


def test_blending_shares_equally_among_children_without_weights():
    tree = stump(Leaf(0.0), Leaf(3.0), Leaf(9.0), schema=AMOUNTS, split=dt.cut("x", 1, 2))
    assert dt.predict_one(tree, {"x": None}, blend=True) == dt.predict_one(tree, [None] * 3, blend=True) == 4


def test_a_row_of_floats_is_read_as_values_and_not_as_codes():
    schema = Schema([Feature("x"), Feature("c", "category", (7, 9))], "y", ("a", "b"))
    tree = stump(Leaf("a"), Branch(dt.group("c", [7]), [Leaf("b"), Leaf("a")]), schema=schema)
    assert dt.predict_one(tree, np.array([2.0, 7.0])) == dt.predict_one(tree, {"x": 2.0, "c": 7.0}) == "b"
    numbers = stump(Leaf("a"), Leaf("b"))
    assert dt.predict_one(numbers, np.array([2, "u", None], object)) == "b"
    assert dt.predict_one(numbers, np.array([None, "u", None], object)) == "a"
    with pytest.raises(dt.DataError, match="2 values in a row"):
        dt.predict_one(numbers, np.zeros(2))


def test_nothing_lies_below_the_lowest_value():
    split = Split(
        "x", [Interval(high=-math.inf, high_closed=False, missing=True), Interval(-math.inf, low_closed=True)]
    )
    assert dt.predict(stump(Leaf("a"), Leaf("b"), split=split), {"x": [-math.inf]}).tolist() == ["b"]


@pytest.mark.parametrize(
    ("old", "new", "same"),
    [
        (Leaf.of({"a": 1, "b": 2}), Leaf("a", 3, 2, {"a": 1, "b": 2}), True),
        (Leaf.of({"a": 1, "b": 2}), Leaf.of({"a": 1.2, "b": 1.8}), False),
        (Leaf.of({"a": 1}), Leaf.of({"b": 1}), False),
        (Leaf(1.0, 2, 3), Leaf(1.0, 2, 3), True),
        (Leaf(1.0, 2, 3), Leaf(2.0, 2, 3), False),
        (Leaf(1.0, 2, 3), Leaf(1.0, 2, 4), False),
    ],
)
def test_grafting_leaves_the_figures_above_alone_only_for_the_same_rows(old, new, same):
    grafted = edit.grafted(stump(old, old, schema=SCHEMA if old.tally else AMOUNTS), (1,), new)
    assert edit._same_rows(old, new) == same
    assert grafted.root == (
        Branch(CUT, [old, old]).with_children((old, new)) if same else Branch(CUT, [old, new])
    )


def test_pooled_counts_are_in_class_order():
    tree = edit.grafted(stump(Leaf.of({"a": 1}), Leaf.of({"a": 1})), (0,), Leaf.of({"b": 1}))
    assert (tree.root.prediction, tree.root.tally) == ("a", (("a", 1), ("b", 1)))


def test_one_missing_row_is_spread_by_its_weight():
    data = dt.dataset({"x": [0, 2, None], "y": list("abb")}, weights=[1, 3, 2])
    root = dt.fit(data, missing=dt.fractional()).root
    assert [part.weights.tolist() for part in edit.rows_by_child(root, data, data.schema)] == [
        [1, 0.5],
        [3, 1.5],
    ]
    assert sum(map(len, edit.rows_by_child(root, data.take([2]), data.schema))) == 1


def test_recounting_light_rows_and_whole_ones():
    tree = stump(Leaf(1.0), Leaf(5.0), schema=AMOUNTS, fractional=True)
    light = dt.recount(tree, dt.dataset({"x": [0, 0], "y": [4.0, 4.5]}, weights=[0.25, 0.25]))
    assert (light.root.children[0].error, light.root.error, light.root.fractional) == (5.3125, 5.3125, False)
    heavy = dt.dataset({"x": [0, 2], "y": list("ab")}, weights=[1000, 2.0**53])
    counted = dt.recount(stump(Leaf("a"), Leaf("b")), heavy)
    assert [type(leaf.weight) for leaf in dt.leaves(counted)] == [int, float]
    assert type(dt.fit(heavy.take([0])).root.weight) is int
    assert type(dt.evaluate(counted, heavy).confusion["a", "a"]) is int


@pytest.mark.parametrize(("classes", "pairs"), [(100, 100 * 100), (101, 1)])
def test_the_confusion_lists_empty_pairs_for_up_to_a_hundred_classes(classes, pairs):
    tree = Tree(Leaf(0), Schema([Feature("x")], "y", tuple(range(classes))))
    assert len(dt.evaluate(tree, {"x": [0], "y": [0]}).confusion) == pairs


def test_a_model_prints_itself_in_ipython():
    shown, tree = [], stump(Leaf("a"), Leaf("b"))
    tree._repr_pretty_(SimpleNamespace(text=shown.append), False)
    assert shown == [str(tree)]


@pytest.mark.parametrize("pool", [[0, 1, 2, 3], [0, 5, 2**31], [0.5, -2, 2, 2**40, 2**41]])
def test_alike_picks_one_of_each_pair(pool):
    draws = np.random.default_rng(0)
    values, tags = draws.choice(np.array(pool, float), 256), draws.integers(3, size=256)
    chosen, like = bulk.alike(values, tags)
    assert len(values[chosen]) == 3 * len(pool)
    assert (values[chosen][like].tolist(), tags[chosen][like].tolist()) == (values.tolist(), tags.tolist())


def test_a_pause_leaves_the_collector_as_it_found_it():
    with bulk.collector_paused():
        with bulk.collector_paused():
            pass
        assert not gc.isenabled()
        bulk._resume()
        assert gc.isenabled()
    assert gc.isenabled()
    gc.disable()
    try:
        bulk._resume()
        with bulk.collector_paused():
            pass
        assert not gc.isenabled()
    finally:
        gc.enable()


def test_a_kernel_is_compiled_once_the_work_so_far_pays_for_it(monkeypatch):
    made = []
    monkeypatch.setattr(kernel, "_jit", lambda loop: made.append(loop) or (lambda: "compiled"))
    monkeypatch.setattr(kernel, "_turns_so_far", 0)
    monkeypatch.setattr(kernel, "WORTH_COMPILING", 10)
    loop = kernel.Kernel(lambda: "plain")
    assert ([loop(5) for _ in range(4)], len(made)) == (["plain", "plain", "compiled", "compiled"], 1)


def test_a_large_fit_is_compiled_from_its_first_kernel_on(monkeypatch):
    monkeypatch.setattr(kernel, "_turns_so_far", 0)
    assert ranking._pack.compiled
    monkeypatch.setattr(ranking._pack, "loop", lambda *arrays: pytest.fail("It ran uncompiled."))
    assert dt.depth(dt.fit(dt.dataset(np.arange(10_000.0)[:, None], np.arange(10_000) > 9))) == 1


def test_kernels_release_the_lock_and_are_cached_where_that_is_possible(monkeypatch):
    asked = []

    def njit(loop, **options):
        asked.append((options["nogil"], options.get("cache")))
        if options.get("cache"):
            raise RuntimeError("no locator available")

    monkeypatch.setattr("numba.njit", njit)
    kernel._jit(len)
    assert asked == [(True, True), (True, None)]


def test_what_numba_wraps_is_unwrapped():
    def interrupted():
        raise SystemError from KeyboardInterrupt()

    loop = kernel.Kernel(interrupted)
    loop._compiled = interrupted
    with pytest.raises(KeyboardInterrupt):
        loop(0)


def test_each_leaf_without_rows_has_its_own_stand_in():
    tree = stump(Leaf("a"), Leaf("b"), Leaf.of({"a": 1, "b": 3}), split=dt.cut("x", 1, 2))
    assert dt.predict_proba(tree, {"x": [1, 2]}).tolist() == [[1, 0], [0.25, 0.75]]


def test_bounds_of_two_types_do_not_make_a_split():
    with pytest.raises(dt.DataError, match="overlap"):
        Split("x", [Interval(high=1, missing=True), Interval(1), Interval(date(2020, 1, 1))])


def test_a_split_may_list_its_upper_side_first():
    split = Split("x", [Interval(1, missing=True), Interval(high=1)])
    assert dt.predict(stump(Leaf("a"), Leaf("b"), split=split), {"x": [1, 2]}).tolist() == ["b", "a"]


def test_the_collector_runs_again_after_a_pause():
    with bulk.collector_paused():
        assert not gc.isenabled()
    assert gc.isenabled()


def test_collapsing_builds_nothing_below_a_collapsed_branch(monkeypatch):
    tree, built = dt.fit({"x": range(6), "y": list("ababab")}), []
    monkeypatch.setattr(Branch, "as_leaf", lambda self: built.append(self) or Leaf("a"))
    tree.outline.collapsed(np.ones(len(tree.outline), np.bool_))
    assert built == [tree.root]


@pytest.mark.parametrize(("dtype", "copied"), [(np.float64, False), (np.float32, True)])
def test_an_array_is_read_in_place_or_else_copied_in_bands(monkeypatch, dtype, copied):
    table, bands = np.zeros((1000, 3), dtype), []
    monkeypatch.setattr(router, "CELLS_A_COPY", 252)
    monkeypatch.setattr(router, "TESTS_A_CALL", 484)
    monkeypatch.setattr(router, "_route", lambda turns, cells, rows, *rest: bands.append((cells, len(rows))))
    stump(Leaf("a"), Leaf("b")).decider.numbers(table)
    assert {(np.shares_memory(cells, table), len(cells), rows) for cells, rows in bands} == (
        {(False, 300, 100)} if copied else {(True, 3000, 500)}
    )


def test_every_row_is_routed_when_some_arrive_long_before_others():
    tree = dt.fit({"x": range(40), "y": list("ab") * 20})
    x = np.random.default_rng(0).permutation(200) % 40
    assert dt.rule_numbers(tree, {"x": x}).tolist() == x.tolist()
