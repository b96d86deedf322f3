"""Models with awkward names, levels and thresholds, for the tests of the exports."""

import math
from dataclasses import replace
from datetime import UTC, datetime

from hypothesis import strategies as st

import dtree_fp as dt
from dtree_fp import Branch, Feature, Interval, Leaf, RuleSet, Schema, Tree
from dtree_fp.testing import trees


@st.composite
def overlapping_rules(draw, mixed=False):
    """Some of a tree's rules, with conditions dropped, in any order, and a last one that takes the rest."""
    whole = dt.to_rules(draw(trees(mixed)))
    rules = [
        replace(rule, conditions=rule.conditions[draw(st.integers(0, 1)) :] or rule.conditions)
        for rule in draw(st.lists(st.sampled_from(whole.rules), min_size=1, max_size=6))
    ]
    return RuleSet([*rules, replace(whole[0], conditions=())], whole.schema)


def models(mixed=False):
    """Trees and rules. With ``mixed``, the levels or classes may be of several types at once."""
    return st.one_of(trees(mixed), trees(mixed).map(dt.to_rules), overlapping_rules(mixed))


def chain(depth, features=1):
    """A tree that is all depth: at each level one child is a leaf, on the left and the right in turn."""
    node = Leaf.of({"even": 1})
    for level in reversed(range(depth)):
        leaf, name = Leaf.of({"odd" if level % 2 else "even": 1}), f"x{level % features}"
        if level % 2:
            node = Branch(dt.cut(name, level), [leaf, node])
        else:
            node = Branch(dt.cut(name, 2 * depth - level), [node, leaf])
    return Tree(node, Schema([Feature(f"x{at}") for at in range(features)], "y", ["even", "odd"]))


def stump(split, feature=None, classes=("left", "right")):
    """One split, whose children predict the classes in order."""
    feature = feature or Feature(split.feature)
    return Tree(Branch(split, [Leaf.of({label: 1}) for label in classes]), Schema([feature], "y", classes))


def every_kind():
    """A tree that asks about a feature of each kind, in words that need quoting."""
    noon = datetime(2024, 3, 1, 12)
    words = [["it's"], ["a\\\nb", "${a}"], ["青绿"]]
    tests = [
        (Feature("R&D"), dt.cut("R&D", 0.1, math.inf)),
        (Feature('a"b', "category", [word for some in words for word in some]), dt.group('a"b', *words)),
        (Feature("size", "ordinal", ["S", "M", "L"]), dt.group("size", ["S", "M"])),
        (Feature("member", "category", [False, True]), dt.group("member", [True])),
        (Feature("code", "category", [1, 2, 3]), dt.group("code", [1, 3])),
        (Feature("day", "date"), dt.cut("day", noon.date())),
        (Feature("local", "datetime"), dt.cut("local", noon)),
        (Feature("instant", "datetime", utc=True), dt.cut("instant", noon.replace(tzinfo=UTC))),
    ]
    node = Leaf.of({"a\\": 2, "it's": 1})
    for number, (_, split) in enumerate(tests):
        others = [Leaf.of({"a\\": 1, "it's": number + way}) for way in range(1, len(split.conditions))]
        node = Branch(
            split, [node, *others] if isinstance(split.conditions[0], Interval) else [*others, node]
        )
    return Tree(node, Schema([feature for feature, _ in tests], "y", ["a\\", "it's"]))


def outputs(model):
    """Each way to call an export, with the function that gives the right results."""
    yield {}, dt.predict
    yield {"rule_number": True}, dt.rule_numbers
    if model.schema.classes:
        yield {"probability_of": model.schema.classes[-1]}, lambda *both: dt.predict_proba(*both)[:, -1]
