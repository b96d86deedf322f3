"""Trees with awkward names, levels and thresholds, and rows that land on and next to those thresholds."""

import math
import random
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from typing import Any

from hypothesis import strategies as st

from dtree_fp.data.schema import Feature, Kind, Label, Schema
from dtree_fp.model.conditions import Interval, Levels
from dtree_fp.model.nodes import Branch, Leaf, Node
from dtree_fp.model.rules import Model, to_rules
from dtree_fp.model.split import Split
from dtree_fp.model.tree import Tree

WORDS = [
    *["a", "b", "R&D", 'a"b', "a\\", "it's", "two words", "two\nlines", "a\\\nb", "色泽", "青绿", "é", "🍉"],
    *["select", "class", "None", "NULL", "nan", "true", "row", "float", "_level", "1st", "ﬁ", "fi", "a.b"],
    *["a`b", "[a]", "a_b", "100%", "%s", "?", "{0}", "${a}", "'; --", '"""', "*", "^a$"],
]
FEATURE_KINDS: list[Kind] = ["number", "category", "datetime", "number", "ordinal", "date"]
FLOATS = st.one_of(
    st.sampled_from([0.0, 0.1, 2.5, -3.0, 1 / 3, 2.0**53, 1e22, 5e-324, math.inf, -math.inf]),
    st.floats(allow_nan=False),
)
TIMES = st.one_of(
    st.sampled_from([datetime(2024, 3, 1), datetime(1969, 12, 31, 23, 59, 59, 999_999)]),
    st.datetimes(datetime(1950, 1, 1), datetime(2100, 1, 1)).map(lambda t: t.replace(microsecond=0)),
    st.datetimes(datetime(1600, 1, 1), datetime(9000, 1, 1)),
)
LABELS: list[st.SearchStrategy[Label]] = [
    st.sampled_from([*WORDS, "", " a", "A"]),
    st.sampled_from([-1, 0, 1, 3, 2**24 + 1]),
    st.sampled_from([1, 2**53, 2**53 + 1, -(2**62)]),
    st.sampled_from([0.0, 0.1, -2.5, 1e-300, math.inf]),
    st.booleans(),
]
UNSEEN: dict[type, list[Any]] = {str: ["unseen"], int: [7], float: [7.5, -0.0, math.nan]}


@st.composite
def trees(draw: st.DrawFn, mixed: bool = False) -> Tree:
    """Small trees of either task, built by hand, with every form of split and names that need quoting.

    With ``mixed``, the levels of a feature, or the classes, may be of several types at once.
    """
    schema = draw(_schemas(mixed))
    nodes: list[Node] = []
    for _ in range(draw(st.integers(0, 7))):
        split = draw(_splits(schema))
        children = tuple(
            nodes.pop() if len(nodes) > 0 and draw(st.integers(0, 2)) else draw(_leaves(schema))
            for _ in split.conditions
        )
        nodes.append(Branch(split, children, score=draw(st.none() | FLOATS), fractional=draw(st.booleans())))
    return Tree(nodes[-1] if nodes else draw(_leaves(schema)), schema)


def _labels(mixed: bool) -> st.SearchStrategy[tuple[Label, ...]]:
    kinds = [LABELS[0], *LABELS, *([st.one_of(LABELS)] if mixed else [])]
    return st.one_of([st.lists(kind, min_size=2, max_size=5, unique=True) for kind in kinds]).map(tuple)


@st.composite
def _schemas(draw: st.DrawFn, mixed: bool) -> Schema:
    features = []
    for name in draw(st.lists(st.sampled_from(WORDS), min_size=1, max_size=4, unique_by=str.casefold)):
        kind = draw(st.sampled_from(FEATURE_KINDS))
        levels = draw(_labels(mixed)) if kind in ("category", "ordinal") else ()
        features.append(Feature(name, kind, levels, utc=kind == "datetime" and draw(st.booleans())))
    classes = draw(st.one_of(_labels(mixed), _labels(mixed), st.just(())))
    return Schema(tuple(features), "y", classes, ("id", *(feature.name for feature in features), "y"))


def _thresholds(feature: Feature) -> st.SearchStrategy[Any]:
    if feature.kind == "number":
        return FLOATS
    if feature.kind == "date":
        return TIMES.map(datetime.date)
    times = TIMES.map(lambda time: time.replace(tzinfo=UTC if feature.utc else None, fold=0))
    return times.map(lambda time: feature.decode(feature.encode(time)))


@st.composite
def _splits(draw: st.DrawFn, schema: Schema) -> Split:
    feature = draw(st.sampled_from(schema.features))
    parts: list[Any]
    if feature.has_levels:
        homes = {level: draw(st.integers(0, 2)) for level in feature.levels}
        sets = [tuple(level for level in homes if homes[level] == home) for home in (0, 1)]
        parts = [*(Levels(levels) for levels in sets if levels), Levels(sets[0] + sets[1], complement=True)]
    else:
        points = sorted(draw(st.lists(_thresholds(feature), max_size=2, unique=True)))
        ends = [(None, True), *((point, draw(st.booleans())) for point in points), (None, True)]
        parts = [Interval(low, high, not below, closed) for (low, below), (high, closed) in pairwise(ends)]
    if len(parts) == 1 or not draw(st.integers(0, 3)):
        parts.append(Levels() if feature.has_levels else Interval(empty=True))
    gap = draw(st.integers(0, len(parts) - 1))
    parts[gap] = replace(parts[gap], missing=True, assumed=draw(st.booleans()))
    return Split(feature.name, tuple(draw(st.permutations(parts))))


def _leaves(schema: Schema) -> st.SearchStrategy[Leaf]:
    if not schema.classes:
        return st.builds(Leaf, st.floats(-1e100, 1e100), st.integers(0, 9))
    classes = st.sampled_from(schema.classes)
    counts = st.dictionaries(classes, st.sampled_from([1, 2, 7, 0.3]), min_size=1)
    return st.one_of(counts.map(Leaf.of), counts.map(Leaf.of), classes.map(Leaf))


def rows(model: Model) -> st.SearchStrategy[dict[str, Any]]:
    """Rows for a model, with values on and next to its thresholds, missing values and unseen levels."""
    return st.fixed_dictionaries({name: st.sampled_from(each) for name, each in _edge_values(model).items()})


def edge_rows(model: Model, count: int = 80) -> list[dict[str, Any]]:
    """A list of such rows as `rows` draws, the same on every run."""
    draws, values = random.Random(0), _edge_values(model)
    return [{name: draws.choice(options) for name, options in values.items()} for _ in range(count)]


def _edge_values(model: Model) -> dict[str, list[Any]]:
    bounds: dict[str, set[Any]] = {name: set() for name in model.schema.names}
    for rule in to_rules(model):
        for name, test in rule.conditions:
            bounds[name] |= {test.low, test.high} - {None} if isinstance(test, Interval) else set()
    return {each.name: _near(each, sorted(bounds[each.name])) for each in model.schema.features}


def _near(feature: Feature, bounds: list[Any]) -> list[Any]:
    """Missing values, every level and an unseen one, or each threshold with its neighbours."""
    if feature.has_levels:
        return [None, *feature.levels, *UNSEEN.get(type(next(iter(feature.levels), "")), [])]
    if feature.kind == "number":
        near = [math.nextafter(bound, way) for bound in bounds for way in (-math.inf, bound, math.inf)]
        return [None, math.nan, math.inf, -math.inf, 1.0, *near]
    step = timedelta(days=1) if feature.kind == "date" else timedelta(microseconds=1)
    times = [None, feature.decode(0)]
    for bound in bounds:
        for steps in (-40, -2, -1, 0, 1, 2, 40):
            with suppress(OverflowError):  # The calendar ends.
                times.append(bound + steps * step)
    return times
