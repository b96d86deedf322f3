"""A question about one feature, whose answers cover every possible value once."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any

from dtree_fp.data.errors import DataError
from dtree_fp.data.schema import Feature, Label
from dtree_fp.model.conditions import (
    ABOVE_ALL,
    BELOW_ALL,
    Bound,
    Condition,
    Interval,
    Levels,
    check_fits,
    sorted_levels,
)


@dataclass(frozen=True, slots=True)
class Split:
    """One condition on ``feature`` for each child. Every value, missing or unseen too, meets just one."""

    feature: str
    conditions: tuple[Condition, ...]

    def __post_init__(self) -> None:
        object.__setattr__(self, "conditions", tuple(self.conditions))
        if fault := _fault(self.conditions):
            raise DataError(f"The split on {self.feature!r} {fault}; dt.cut and dt.group build sound splits.")


def cut(feature: str, *points: Bound) -> Split:
    """The split ``x <= a``, ``a < x <= b``, ..., ``x > z``. Missing values go to the first child.

    A learner that is given this split sends missing values where its own policy says.

    >>> [20 in condition for condition in cut("age", 18, 65).conditions]
    [False, True, False]
    """
    if not points or any(point is None for point in points):
        raise DataError(f"cut got the points {points!r} for {feature!r}; pass one or more thresholds.")
    ends = [None, *points, None]
    intervals = [
        Interval(low, high, missing=low is None, assumed=low is None) for low, high in pairwise(ends)
    ]
    if any(interval.empty for interval in intervals):
        raise DataError(
            f"cut got the points {points!r} for {feature!r}; pass them in rising order, each once."
        )
    return Split(feature, tuple(intervals))


def group(feature: str, *level_sets: Iterable[Label]) -> Split:
    """The split with a child for each set of levels. The last child also takes unlisted and missing values.

    With one set, the children are that set and all the rest.

    >>> ["Peru" in condition for condition in group("country", ["UK", "USA"]).conditions]
    [False, True]
    """
    sets = [sorted_levels(levels) for levels in level_sets]
    if not sets or not all(sets):
        raise DataError(f"group got {level_sets!r} for {feature!r}; pass one or more lists of levels.")
    sorted_levels(chain.from_iterable(sets))  # Refuses a level that is in two sets.
    named = sets[:-1] or sets
    rest = Levels(tuple(chain.from_iterable(named)), complement=True, missing=True, assumed=True)
    return Split(feature, (*map(Levels, named), rest))


def fitted(feature: Feature, split: Split) -> Split:
    """The split, if it has a meaning for the feature."""
    for condition in split.conditions:
        check_fits(feature, condition)
    return split


def _fault(conditions: tuple[Any, ...]) -> str | None:
    kinds = set(map(type, conditions))
    if len(conditions) < 2 or kinds not in ({Interval}, {Levels}):
        return "needs two or more conditions, all intervals or all sets of levels"
    if sum(bool(condition.missing) for condition in conditions) != 1:
        return "must send missing values to exactly one child"
    covered = _tile(conditions) if kinds == {Interval} else _share_levels(conditions)
    return None if covered else "has conditions that overlap or leave a gap"


def _tile(intervals: tuple[Interval, ...]) -> bool:
    try:
        spans = sorted((interval.start, interval.end) for interval in intervals if not interval.empty)
    except TypeError:
        return False
    return [*(start for start, _ in spans), ABOVE_ALL] == [BELOW_ALL, *(end for _, end in spans)]


def _share_levels(sets: tuple[Levels, ...]) -> bool:
    rests = [each.levels for each in sets if each.complement]
    named = [level for each in sets if not each.complement for level in each.levels]
    return len(rests) == 1 and len(named) == len(rests[0]) and set(named) == set(rests[0])
