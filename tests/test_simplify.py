import datetime
from itertools import product
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rule_measures import condition_count

import dtree_fp as dt
from dtree_fp import Feature, Interval, Levels, Rule, RuleSet, Schema
from dtree_fp.rules import simplify as module
from dtree_fp.testing import datasets, edge_rows, enlarged, trees

SCHEMA = Schema([Feature("x"), Feature("z"), Feature("c", "category", ("a", "b", "c"))], "y", ("no", "yes"))

# Every cell that conditions with bounds from 1 to 3 can tell apart.
NUMBERS = [None, *np.arange(0.5, 4, 0.5).tolist()]
EVERY_ROW = [
    dict(zip("xzc", cells, strict=True)) for cells in product(NUMBERS, NUMBERS, [None, *"abc", "unseen"])
]
BOUNDS, FLAGS = st.sampled_from([None, None, 1, 2, 3]), st.booleans()
INTERVALS = st.builds(Interval, BOUNDS, BOUNDS, FLAGS, FLAGS, FLAGS)
SETS = st.builds(Levels, st.lists(st.sampled_from("abc"), unique=True, max_size=2), FLAGS, FLAGS)
CONJUNCTIONS = st.fixed_dictionaries({}, optional={"x": INTERVALS, "z": INTERVALS, "c": SETS}).filter(bool)
LABELS = st.sampled_from(SCHEMA.classes)


def rule_list(*rules, otherwise="no"):
    return RuleSet([*(Rule(*rule) for rule in rules), Rule((), otherwise)], SCHEMA)


LISTS = st.builds(
    lambda rules, last: rule_list(*rules, otherwise=last),
    st.lists(st.tuples(CONJUNCTIONS, LABELS), max_size=12),
    LABELS,
)


def checked_simplify(model, rows):
    """The simplified model, once it is seen to be no longer, well formed, and the same on these rows."""
    simple, rules = dt.simplify(model), dt.to_rules(model)
    assert dt.predict(simple, rows).tolist() == dt.predict(model, rows).tolist()
    assert len(simple) <= len(rules)
    assert RuleSet(simple.rules, simple.schema) == simple == dt.simplify(simple)
    return simple


@settings(max_examples=40)
@given(trees(mixed=True))
def test_a_tree_keeps_the_label_of_every_row(tree):
    simple = checked_simplify(tree, edge_rows(tree, 150))
    assert simple == dt.simplify(dt.to_rules(tree))
    assert sum(rule.support for rule in simple) <= tree.root.weight + 1e-9


@settings(max_examples=30)
@given(trees(), st.randoms())
def test_a_partition_in_any_order_keeps_the_label_of_every_row(tree, draws):
    rules = draws.sample(dt.to_rules(tree).rules, len(dt.leaves(tree)))
    checked_simplify(RuleSet(rules, tree.schema), edge_rows(tree, 150))


@given(LISTS)
def test_a_list_keeps_the_label_of_every_possible_row(rules):
    assert condition_count(checked_simplify(rules, EVERY_ROW)) <= condition_count(rules)


@given(LISTS, st.integers(0, 99), st.sampled_from([5, 40, 400]))
def test_the_counts_of_a_list_stay_true(rules, seed, size):
    draws = np.random.default_rng(seed)
    rows = [EVERY_ROW[at] | {"y": str(draws.choice(SCHEMA.classes))} for at in draws.integers(320, size=size)]
    simple = checked_simplify(dt.recount(rules, rows), EVERY_ROW)
    assert dt.recount(simple, rows) == simple


@given(datasets(task=None, weights="whole", extreme=False), st.sampled_from([dt.DEFAULT, dt.TREEPREDICT]))
def test_the_counts_of_a_grown_tree_stay_true(small, learner):
    data = enlarged(small, 80)
    tree = dt.fit(data, learner if data.schema.classes else dt.DEFAULT, stop=dt.min_leaf(3))
    simple = checked_simplify(tree, edge_rows(tree, 150))
    assert condition_count(simple) <= condition_count(dt.to_rules(tree))
    for ours, true in zip(simple, dt.recount(simple, data), strict=True):
        assert (ours.weight, ours.tally, ours.error) == (true.weight, true.tally, pytest.approx(true.error))


def test_the_sign_ups():
    tree = dt.fit(dt.read(Path(__file__).parents[1] / "docs" / "examples" / "signups.csv"))
    assert (len(dt.to_rules(tree)), condition_count(dt.to_rules(tree))) == (5, 12)
    assert (len(dt.simplify(tree)), condition_count(dt.simplify(tree))) == (4, 5)


def test_a_subtree_that_a_tree_repeats_becomes_one_rule():
    tree = dt.fit([[*cells, all(cells[:2]) or all(cells[2:])] for cells in product([0, 1], repeat=4)])
    assert len(dt.leaves(tree)) == 7
    assert str(dt.simplify(tree)).splitlines() == [
        "0. if x0 > 0.5 and x1 > 0.5 then x4 = True (4)",
        "1. if x2 > 0.5 and x3 > 0.5 then x4 = True (3)",
        "2. otherwise x4 = False (9)",
    ]


def test_levels_of_one_label_are_joined():
    table = {"c": list("abcdefgg"), "y": list("xyxyzzzz")}
    assert [dict(rule.conditions) for rule in dt.simplify(dt.fit(table, dt.ID3))] == [
        {"c": Levels(("a", "c"))},
        {"c": Levels(("b", "d"))},
        {},
    ]


def test_neighbouring_intervals_are_joined_across_a_rule_that_they_do_not_meet():
    rules = rule_list(
        ({"x": Interval(1, 2)}, "yes"), ({"x": Interval(5)}, "yes"), ({"x": Interval(2, 3)}, "yes")
    )
    assert dt.simplify(rules) == rule_list(({"x": Interval(5)}, "yes"), ({"x": Interval(1, 3)}, "yes"))


def test_a_condition_that_earlier_rules_imply_is_dropped():
    first = {"x": Interval(high=1, missing=True)}, "no"
    rules = rule_list(first, ({"x": Interval(1), "z": Interval(2)}, "no"), otherwise="yes")
    assert dt.simplify(rules) == rule_list(first, ({"z": Interval(2)}, "no"), otherwise="yes")


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"x": Interval(high=1)}, {"x": Interval(1)}),
        ({"x": Interval(high=1, high_closed=False, missing=True)}, {"x": Interval(1)}),
        ({"c": Levels(("a",), missing=True)}, {"c": Levels(("b", "c"))}),
    ],
    ids=["missing", "the threshold", "an unseen level"],
)
def test_a_condition_stays_if_it_keeps_out_a_single_value(first, second):
    rules = rule_list((first, "no"), (second | {"z": Interval(2)}, "no"), otherwise="yes")
    assert checked_simplify(rules, EVERY_ROW) == rules


def test_rules_that_never_fire_or_agree_with_the_last_go():
    wide = {"x": Interval(1)}, "yes"
    rules = rule_list(
        wide, ({"x": Interval(2)}, "no"), ({"z": Interval(3, 1)}, "yes"), ({"z": Interval(1)}, "no")
    )
    assert dt.simplify(rules) == rule_list(wide)


def test_dates_are_joined():
    days = [datetime.date(2024, 1, day) for day in (1, 10, 20)]
    leaves = [dt.Leaf.of({label: 1}) for label in ("no", "yes", "yes", "no")]
    tree = dt.Tree(
        dt.Branch(dt.cut("day", *days), leaves), Schema([Feature("day", "date")], "y", SCHEMA.classes)
    )
    assert str(dt.simplify(tree)).splitlines() == [
        "0. if 2024-01-01 < day <= 2024-01-20 then y = yes (2)",
        "1. otherwise y = no (2)",
    ]


def test_missing_values_are_mentioned_only_where_training_met_them():
    table = {"x": [1, 2, 3, 4, 5, 6], "y": list("aaabbc")}
    assert "missing" not in str(dt.simplify(dt.fit(table)))
    table = {"x": [1, None, 3, 4, 5, 6], "y": list("aabbbb")}
    assert str(dt.simplify(dt.fit(table))).startswith("0. if x <= 2 or missing then y = a (2)")


def test_a_tree_of_one_label_is_one_rule():
    tree = dt.fit({"x": [0, 0, 1, 1, 1], "y": [0, 0, 0, 0, 1]})
    assert dt.simplify(tree).rules == (Rule((), 0, 5, 1, {0: 4, 1: 1}),)


def test_depth_is_no_limit():
    rows = [[x, x % 2] for x in range(1500)]
    assert len(checked_simplify(dt.fit(rows), rows)) == 751


def test_the_comparisons_grow_with_the_rules_and_not_with_their_square(monkeypatch):
    calls, clashes = [], module.clashes
    monkeypatch.setattr(module, "MOST_PAIRS", 0)
    monkeypatch.setattr(module, "clashes", lambda *boxes, **most: calls.append(1) or clashes(*boxes, **most))
    draws = np.random.default_rng(0)
    data = dt.dataset(draws.normal(size=(6000, 5)), draws.integers(2, size=6000))
    tree = dt.fit(data)
    simple = dt.simplify(tree)
    assert dt.recount(simple, data) == simple
    assert len(simple) < len(dt.leaves(tree)) / 2
    assert len(simple) < len(calls) < 50 * len(simple)


def test_a_table_is_refused():
    with pytest.raises(dt.DataError, match="pass a Tree or a RuleSet"):
        dt.simplify([[1, "no"]])
