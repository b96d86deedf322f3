import copy
import pickle
from dataclasses import FrozenInstanceError, replace
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

import dtree_fp as dt
from dtree_fp import Feature, Interval, Levels, Rule, RuleSet, Schema
from dtree_fp.model.coverage import is_partition
from dtree_fp.testing import edge_rows, trees

SCHEMA = Schema([Feature("x"), Feature("c", "category", ("a", "b"))], "y", ("no", "yes"))
LOW, HIGH = Interval(high=1, missing=True), Interval(1)
RULES = RuleSet(
    [
        Rule({"x": HIGH, "c": Levels(["a"])}, "yes", 4, 1, {"no": 1, "yes": 3}),
        Rule({"x": HIGH}, "no", 2, 0, {"no": 2}),
        Rule((), "yes"),
    ],
    SCHEMA,
)


def matches(conditions, row):
    return all(row[name] in condition for name, condition in conditions)


def as_held(schema, row):
    """Times some centuries from 1970 are held to less than the microsecond."""
    times = [each for each in schema.features if each.kind == "datetime"]
    return row | {each.name: each.decode(each.encode(row[each.name])) for each in times}


def test_the_conditions_on_one_feature_are_merged():
    rule = Rule([("age", Interval(18)), ("c", Levels(["a"])), ("age", Interval(high=30))], "yes")
    assert rule.conditions == (("age", Interval(18, 30)), ("c", Levels(["a"])))
    assert str(rule) == "if 18 < age <= 30 and c = a then yes (0)"


def test_support_confidence_and_counts():
    assert (RULES[0].support, RULES[0].confidence, RULES[0].counts) == (4, 0.75, {"no": 1, "yes": 3})
    assert (RULES[2].support, RULES[2].confidence, RULES[2].counts) == (0, None, {})
    assert Rule((), 2.5, 3, 0.5).confidence is None


def test_rules_are_values():
    dt.predict(RULES, [[2, "a"]])
    for twin in (pickle.loads(pickle.dumps(RULES)), copy.deepcopy(RULES), RuleSet(list(RULES), SCHEMA)):
        assert (twin, hash(twin)) == (RULES, hash(RULES))
    assert RuleSet(RULES[1:], SCHEMA) != RULES
    with pytest.raises(FrozenInstanceError):
        RULES[0].prediction = "no"


def test_the_first_match_wins():
    rows = [[2, "a"], [2, "b"], [2, None], [2, "unseen"], [1, "a"], [None, "a"]]
    assert dt.rule_numbers(RULES, rows).tolist() == [0, 1, 1, 1, 2, 2]
    assert [dt.explain(RULES, row) for row in rows[:2]] == list(RULES[:2])
    assert dt.predict_proba(RULES, rows[::2]).tolist() == [[0.25, 0.75], [1, 0], [0, 1]]
    assert not RULES.disjoint


@pytest.mark.parametrize(
    ("make", "words"),
    [
        (lambda: Rule([("x", 3)], "no"), "pairs"),
        (lambda: Rule([("x", HIGH), ("x", Levels(["a"]))], "no"), "different kinds"),
        (lambda: Rule((), "no", 3, 0, {"no": 1}), "not the sum"),
        (lambda: RuleSet([], SCHEMA), "unmatched"),
        (lambda: RuleSet(RULES[:2], SCHEMA), "unmatched"),
        (lambda: RuleSet(["x > 1"], SCHEMA), "Rule values"),
        (lambda: RuleSet([Rule((), "maybe")], SCHEMA), "maybe"),
        (lambda: RuleSet([Rule({"z": HIGH}, "no"), RULES[2]], SCHEMA), "no feature 'z'"),
        (lambda: RuleSet([Rule({"c": HIGH}, "no"), RULES[2]], SCHEMA), "does not fit 'c'"),
        (lambda: RuleSet([Rule({"c": Levels(["d"])}, "no"), RULES[2]], SCHEMA), "no level 'd'"),
        (lambda: dt.to_rules("tree"), "pass a Tree or a RuleSet"),
    ],
)
def test_bad_rules_are_refused(make, words):
    with pytest.raises(dt.DataError, match=words):
        make()


@given(trees(mixed=True))
def test_one_row_one_leaf_one_rule(tree):
    rules, rows = dt.to_rules(tree), [as_held(tree.schema, row) for row in edge_rows(tree, 30)]
    assert RuleSet(rules.rules, tree.schema).disjoint
    assert dt.to_rules(rules) is rules
    assert [(rule.prediction, rule.counts) for rule in rules] == [
        (leaf.prediction, leaf.counts) for leaf in dt.leaves(tree)
    ]
    assert dt.rule_numbers(rules, rows).tolist() == dt.rule_numbers(tree, rows).tolist()
    for row, number in zip(rows, dt.rule_numbers(tree, rows), strict=True):
        assert [at for at, rule in enumerate(rules) if matches(rule.conditions, row)] == [number]
        assert dt.explain(tree, row) == rules[number]
    if tree.schema.classes:
        assert dt.predict_proba(rules, rows).tolist() == dt.predict_proba(tree, rows).tolist()


def test_a_rule_without_rows_takes_its_confidence_from_above():
    table = dt.dataset({"c": list("aaab"), "y": list("xxxy")}, categorical={"c": list("abc")})
    empty = dt.to_rules(dt.fit(table, dt.ID3))[2]
    assert (empty.prediction, empty.support, empty.confidence) == ("x", 0, 0.75)


X_PARTS = [(LOW, HIGH), (Interval(high=1, high_closed=False), Interval(1, low_closed=True, missing=True))]
C_PARTS = [
    (Levels(["a"]), Levels(["a"], True, True)),
    (Levels(["a", "b"], missing=True), Levels(["a", "b"], True)),
]
CELLS = [(("x", x), ("c", c)) for xs, cs in product(X_PARTS, C_PARTS) for x, c in product(xs, cs)]
EVERY_ROW = [{"x": x, "c": c} for x, c in product([None, 0, 1, 2], [None, "a", "b", "unseen"])]


@given(st.integers(0, 3), st.lists(st.sampled_from(CELLS), max_size=2), st.integers(2, 4))
def test_a_partition_is_what_matches_every_row_once(grid, others, kept):
    conjunctions = CELLS[4 * grid : 4 * grid + kept] + others
    once = all(sum(matches(each, row) for each in conjunctions) == 1 for row in EVERY_ROW)
    assert is_partition(conjunctions) == once


@pytest.mark.parametrize(
    "parts",
    [
        [replace(LOW, missing=False), HIGH],
        [LOW, replace(HIGH, missing=True)],
        [LOW, replace(HIGH, low_closed=True)],
        [replace(LOW, high_closed=False), HIGH],
        [LOW, Interval(1, 3), Interval(2, 3)],
        [Levels(["a"], missing=True), Levels(["b"])],
    ],
    ids=["no missing", "missing twice", "threshold twice", "no threshold", "gap and overlap", "no unseen"],
)
def test_one_value_too_many_or_too_few_is_no_partition(parts):
    assert not is_partition([("x", part)] for part in parts)
