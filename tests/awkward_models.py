"""Models with awkward names, levels and thresholds, and rows that land on and next to those thresholds."""

import math
import random
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import pairwise

from hypothesis import strategies as st

import dtree_fp as dt
from dtree_fp import Branch, Feature, Interval, Leaf, Levels, RuleSet, Schema, Split, Tree

WORDS = [
    *["a", "b", "R&D", 'a"b', "a\\", "it's", "two words", "two\nlines", "a\\\nb", "色泽", "青绿", "é", "🍉"],
    *["select", "class", "None", "NULL", "nan", "true", "row", "float", "_level", "1st", "ﬁ", "fi", "a.b"],
    *["a`b", "[a]", "a_b", "100%", "%s", "?", "{0}", "${a}", "'; --", '"""', "*", "^a$"],
]
FLOATS = st.one_of(
    st.sampled_from([0.0, 0.1, 2.5, -3.0, 1 / 3, 2.0**53, 1e22, 5e-324, math.inf, -math.inf]),
    st.floats(allow_nan=False),
)
TIMES = st.one_of(
    st.sampled_from([datetime(2024, 3, 1), datetime(1969, 12, 31, 23, 59, 59, 999_999)]),
    st.datetimes(datetime(1950, 1, 1), datetime(2100, 1, 1)).map(lambda t: t.replace(microsecond=0)),
    st.datetimes(datetime(1600, 1, 1), datetime(9000, 1, 1)),
)
LABELS = [
    st.sampled_from([*WORDS, "", " a", "A"]),
    st.sampled_from([-1, 0, 1, 3, 2**24 + 1]),
    st.sampled_from([1, 2**53, 2**53 + 1, -(2**62)]),
    st.sampled_from([0.0, 0.1, -2.5, 1e-300, math.inf]),
    st.booleans(),
]


def labels(mixed):
    """Distinct levels or classes, of one type unless ``mixed``."""
    kinds = [*LABELS, st.one_of(LABELS)] if mixed else LABELS
    return st.one_of(st.lists(kind, min_size=2, max_size=5, unique=True) for kind in [LABELS[0], *kinds])


@st.composite
def schemas(draw, mixed):
    features = []
    for name in draw(st.lists(st.sampled_from(WORDS), min_size=1, max_size=4, unique_by=str.casefold)):
        kind = draw(st.sampled_from(["number", "category", "datetime", "number", "ordinal", "date"]))
        levels = draw(labels(mixed)) if kind in ("category", "ordinal") else ()
        features.append(Feature(name, kind, levels, utc=kind == "datetime" and draw(st.booleans())))
    classes = draw(st.one_of(labels(mixed), labels(mixed), st.just(())))
    return Schema(features, "y", classes, ["id", *(feature.name for feature in features), "y"])


def thresholds(feature):
    if feature.kind == "number":
        return FLOATS
    if feature.kind == "date":
        return TIMES.map(datetime.date)
    times = TIMES.map(lambda time: time.replace(tzinfo=UTC if feature.utc else None, fold=0))
    return times.map(lambda time: feature.decode(feature.encode(time)))


@st.composite
def splits(draw, schema):
    feature = draw(st.sampled_from(schema.features))
    if feature.has_levels:
        homes = {level: draw(st.integers(0, 2)) for level in feature.levels}
        sets = [[level for level in homes if homes[level] == home] for home in (0, 1)]
        parts = [Levels(levels) for levels in sets if levels]
        parts.append(Levels([*sets[0], *sets[1]], complement=True))
        nothing = Levels()
    else:
        points = sorted(draw(st.lists(thresholds(feature), max_size=2, unique=True)))
        ends = [(None, True), *((point, draw(st.booleans())) for point in points), (None, True)]
        parts = [Interval(low, high, not below, closed) for (low, below), (high, closed) in pairwise(ends)]
        nothing = Interval(empty=True)
    if len(parts) == 1 or not draw(st.integers(0, 3)):
        parts.append(nothing)
    gap = draw(st.integers(0, len(parts) - 1))
    parts[gap] = replace(parts[gap], missing=True, assumed=draw(st.booleans()))
    return Split(feature.name, draw(st.permutations(parts)))


def leaves(schema):
    if not schema.classes:
        return st.builds(Leaf, st.floats(-1e100, 1e100), st.integers(0, 9))
    classes = st.sampled_from(schema.classes)
    counts = st.dictionaries(classes, st.sampled_from([1, 2, 7, 0.3]), min_size=1)
    return st.one_of(counts.map(Leaf.of), counts.map(Leaf.of), classes.map(Leaf))


@st.composite
def trees(draw, mixed=False):
    schema = draw(schemas(mixed))
    nodes = []
    for _ in range(draw(st.sampled_from([3, 5, 2, 7, 1, 0]))):
        split = draw(splits(schema))
        children = [
            nodes.pop() if nodes and draw(st.integers(0, 2)) else draw(leaves(schema))
            for _ in split.conditions
        ]
        nodes.append(Branch(split, children, score=draw(st.none() | FLOATS), fractional=draw(st.booleans())))
    return Tree(nodes[-1] if nodes else draw(leaves(schema)), schema)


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


def edge_values(model, feature):
    """Missing values, every level and an unseen one, or each threshold with its neighbours."""
    if feature.has_levels:
        unseen = {str: ["unseen"], int: [7], float: [7.5, -0.0, math.nan], bool: []}[type(feature.levels[0])]
        return [None, *feature.levels, *unseen]
    conditions = [dict(rule.conditions).get(feature.name, Interval()) for rule in dt.to_rules(model)]
    bounds = sorted({bound for each in conditions for bound in (each.low, each.high) if bound is not None})
    if feature.kind == "number":
        near = [math.nextafter(bound, way) for bound in bounds for way in (-math.inf, bound, math.inf)]
        return [None, math.nan, math.inf, -math.inf, 1.0, *near]
    step = timedelta(days=1) if feature.kind == "date" else timedelta(microseconds=1)
    near = [bound + steps * step for bound in bounds for steps in (-40, -2, -1, 0, 1, 2, 40)]
    return [None, feature.decode(0), *near]


def edge_rows(model, count=80):
    """Rows made of edge values, the same on every run."""
    draws = random.Random(0)
    values = {feature.name: edge_values(model, feature) for feature in model.schema.features}
    return [{name: draws.choice(options) for name, options in values.items()} for _ in range(count)]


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
