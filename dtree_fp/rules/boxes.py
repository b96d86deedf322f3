"""Conjunctions as boxes of integers, whose geometry is quick and the same for every kind of feature.

An *extent* ``(start, end, bits)`` is a set of one feature's values: a stretch, and values that have a bit.

- For numbers and dates, the stretch runs between two of the places that the rules name. The bits are all set
  if missing values belong, and else all clear.
- For levels, bit 0 is "missing", and each level that the rules name has another. A complement has all the
  higher bits, which makes it negative, and the whole stretch, which stands for the unseen levels.

A *box* maps features to extents, and takes any value of the features that it leaves out.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, TypeAlias

from dtree_fp.model.conditions import ABOVE_ALL, BELOW_ALL, Condition, Interval, Levels
from dtree_fp.model.rules import Conditions, RuleSet

Extent: TypeAlias = tuple[int, int, int]
Box: TypeAlias = dict[str, Extent]

MISSING = 1
TOP = 2**30 - 1
NOTHING: Extent = (0, 0, 0)
ANYTHING: Extent = (0, TOP, -1)

# Whether boxes cover a box is a hard question. After this many pieces the answer is no, which is always safe.
MOST_PIECES = 100


def extent(start: int, end: int, bits: int) -> Extent:
    return (start, end, bits) if start < end else (0, 0, bits)


def common(a: Extent, b: Extent) -> Extent:
    return extent(max(a[0], b[0]), min(a[1], b[1]), a[2] & b[2])


def outside(a: Extent, b: Extent) -> list[Extent]:
    """The values of ``a`` that are not in ``b``, in up to two parts."""
    parts = extent(a[0], min(a[1], b[0]), a[2] & ~b[2]), extent(max(a[0], b[1]), a[1], 0)
    return [part for part in parts if part != NOTHING]


def together(a: Extent, b: Extent) -> Extent | None:
    """The values of both, unless there is a gap between their stretches."""
    if not (a[1] and b[1]):
        return a[0] + b[0], a[1] + b[1], a[2] | b[2]
    return (min(a[0], b[0]), max(a[1], b[1]), a[2] | b[2]) if a[0] <= b[1] and b[0] <= a[1] else None


def bit_positions(bits: int) -> Iterator[int]:
    """The bits of the levels that an extent lists: those that it takes, or a complement leaves out."""
    listed = (~bits if bits < 0 else bits) & ~MISSING
    while listed:
        yield (position := listed.bit_length() - 1)
        listed ^= 1 << position


def with_extent(box: Box, name: str, values: Extent) -> Box:
    changed = {**box, name: values}
    if values == ANYTHING:
        del changed[name]
    return changed


def clashes(a: Box, b: Box, most: int = 0) -> bool:
    """Whether the boxes have no value in common on more than ``most`` features."""
    # Neighbouring rules share their first conditions, so the last ones tell soonest.
    for name, (start, end, bits) in reversed(a.items()):
        other = b.get(name)
        if other and not (bits & other[2] or (start < other[1] and other[0] < end)):
            if not most:
                return True
            most -= 1
    return False


def contains(outer: Box, inner: Box) -> bool:
    return outer.keys() <= inner.keys() and not any(outside(inner[name], outer[name]) for name in outer)


def fused(a: Box, b: Box) -> tuple[str, Box] | None:
    """The one feature in which two boxes differ, and their union, if that is a box."""
    names = {name for name, _ in a.items() ^ b.items()}
    if len(names) != 1:
        return None
    name = names.pop()
    values = together(a.get(name, ANYTHING), b.get(name, ANYTHING))
    return values and (name, with_extent(a, name, values))


def is_covered(box: Box, covers: Sequence[Box]) -> bool:
    """Whether every row of a box is seen to lie in one of some others."""
    pending = [(box, 0)]
    for _ in range(MOST_PIECES):
        piece, first = pending.pop()
        at = next((at for at in range(first, len(covers)) if not clashes(covers[at], piece)), None)
        if at is None:
            return False
        for name, values in covers[at].items():
            if (own := piece.get(name, ANYTHING)) != (shared := common(own, values)):
                pending += [({**piece, name: part}, at + 1) for part in outside(own, values)]
                piece = {**piece, name: shared}
        if not pending:
            return True
    return False


class Atlas:
    """Turns the conditions of some rules into boxes, and boxes back into conditions."""

    def __init__(self, rules: RuleSet) -> None:
        self._schema = rules.schema
        tests = dict.fromkeys(test for rule in rules for test in rule.conditions)
        self._met_missing = {name for name, each in tests if each.missing and not each.assumed}
        named: dict[str, set[Any]] = defaultdict(set)
        for name, each in tests:
            named[name].update(each.levels if isinstance(each, Levels) else (each.start, each.end))
        self._marks = {name: self._numbered(name, marks) for name, marks in named.items()}
        self._numbers = {
            name: {mark: number for number, mark in marks.items()} for name, marks in self._marks.items()
        }
        self._extents = {test: self._extent(*test) for test in tests}
        self._conditions = {(name, values): each for (name, each), values in self._extents.items()}

    def box(self, conditions: Conditions) -> Box:
        return {test[0]: values for test in conditions if (values := self._extents[test]) != ANYTHING}

    def conditions(self, box: Box) -> Conditions:
        return tuple((pair[0], self._conditions.get(pair) or self._condition(*pair)) for pair in box.items())

    def _numbered(self, name: str, marks: set[Any]) -> dict[int, Any]:
        if (feature := self._schema.feature(name)).has_levels:
            return dict(enumerate(sorted(marks, key=feature.level_codes.__getitem__), 1))
        return {0: BELOW_ALL, **dict(enumerate(sorted(marks - {BELOW_ALL, ABOVE_ALL}), 1)), TOP: ABOVE_ALL}

    def _extent(self, name: str, condition: Condition) -> Extent:
        numbers, missing = self._numbers[name], int(condition.missing)
        if isinstance(condition, Interval):
            return extent(numbers[condition.start], numbers[condition.end], -missing)
        listed = sum(1 << numbers[level] for level in condition.levels)
        return (0, TOP, ~(listed | MISSING) | missing) if condition.complement else (0, 0, listed | missing)

    def _condition(self, name: str, values: Extent) -> Condition:
        (start, end, bits), marks = values, self._marks[name]
        missing = bool(bits & MISSING)
        assumed = missing and name not in self._met_missing
        if self._schema.feature(name).has_levels:
            return Levels(tuple(marks[at] for at in bit_positions(bits)), bits < 0, missing, assumed)
        return Interval.between(marks[start], marks[end], missing, assumed)
