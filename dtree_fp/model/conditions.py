"""The two kinds of condition on a feature's value."""

import datetime as dt
from collections.abc import Iterable
from dataclasses import dataclass, field
from numbers import Real
from typing import Any, TypeAlias

from dtree_fp.data.errors import DataError, listing
from dtree_fp.data.schema import Feature, Label, as_float, checked_labels, is_missing, label_order, plain

Bound: TypeAlias = float | dt.date

# A place between values: (0, t, 0) lies just below t and (0, t, 1) just above it. Places sort as tuples.
Place: TypeAlias = tuple[Any, ...]
BELOW_ALL: Place = (-1,)
ABOVE_ALL: Place = (1,)


@dataclass(frozen=True, slots=True)
class Interval:
    """``low < x <= high``, where None is no bound at all and the two flags say which ends belong.

    ``missing`` says whether a missing value passes; an ``empty`` interval passes nothing else. ``assumed``
    says that training met no missing value here, so text leaves them unmentioned; equality ignores it.

    >>> 30 in Interval(18, 30), None in Interval(18, 30)
    (True, False)
    """

    low: Bound | None = None
    high: Bound | None = None
    low_closed: bool = False
    high_closed: bool = True
    missing: bool = False
    empty: bool = False
    assumed: bool = field(default=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        # One spelling for each set of values, so that equal sets compare equal.
        object.__setattr__(self, "low", _bound(self.low))
        object.__setattr__(self, "high", _bound(self.high))
        if self.empty or not precedes(self.start, self.end):
            for name, value in (("low", None), ("high", None), ("empty", True)):
                object.__setattr__(self, name, value)
        object.__setattr__(self, "low_closed", self.low is not None and bool(self.low_closed))
        object.__setattr__(self, "high_closed", self.high is None or bool(self.high_closed))

    @staticmethod
    def between(start: Place, end: Place, missing: bool = False, assumed: bool = False) -> "Interval":
        """The values from one place to another."""
        if not precedes(start, end):
            return Interval(empty=True, missing=missing, assumed=assumed)
        low, low_closed = (None, False) if start == BELOW_ALL else (start[1], not start[2])
        high, high_closed = (None, True) if end == ABOVE_ALL else (end[1], bool(end[2]))
        return Interval(low, high, low_closed, high_closed, missing, assumed=assumed)

    @property
    def start(self) -> Place:
        if self.empty:
            return ABOVE_ALL
        return BELOW_ALL if self.low is None else (0, self.low, int(not self.low_closed))

    @property
    def end(self) -> Place:
        if self.empty:
            return BELOW_ALL
        return ABOVE_ALL if self.high is None else (0, self.high, int(self.high_closed))

    @property
    def full(self) -> bool:
        """Whether every value that is not missing passes."""
        return self.low is None and self.high is None and not self.empty

    def __contains__(self, value: Any) -> bool:
        if is_missing(value):
            return self.missing
        return self.start <= (0, _bound(value), 0) < self.end

    def __and__(self, other: "Interval") -> "Interval":
        start, end = max(self.start, other.start), min(self.end, other.end)
        return Interval.between(start, end, self.missing and other.missing, self.assumed or other.assumed)


@dataclass(frozen=True, slots=True)
class Levels:
    """``x`` is one of ``levels`` or, with ``complement``, anything else, unseen levels included.

    The levels are kept sorted. ``missing`` and ``assumed`` are as for `Interval`.

    >>> "UK" in Levels(["UK", "USA"]), "Peru" in Levels(["UK", "USA"], complement=True)
    (True, True)
    """

    levels: tuple[Label, ...] = ()
    complement: bool = False
    missing: bool = False
    assumed: bool = field(default=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "levels", sorted_levels(self.levels))

    @property
    def empty(self) -> bool:
        """Whether no value passes, missing ones aside."""
        return not self.levels and not self.complement

    @property
    def full(self) -> bool:
        """Whether every value that is not missing passes."""
        return not self.levels and self.complement

    def __contains__(self, value: Any) -> bool:
        return self.missing if is_missing(value) else (value in self.levels) != self.complement

    def __and__(self, other: "Levels") -> "Levels":
        ours, theirs = set(self.levels), set(other.levels)
        if self.complement:
            levels = ours | theirs if other.complement else theirs - ours
        else:
            levels = ours - theirs if other.complement else ours & theirs
        complement, missing = self.complement and other.complement, self.missing and other.missing
        return Levels(tuple(levels), complement, missing, self.assumed or other.assumed)


Condition: TypeAlias = Interval | Levels


def both(first: Condition, second: Condition) -> Condition:
    """The condition that passes what two conditions on one feature both pass."""
    if type(first) is not type(second):
        raise DataError(f"{first!r} and {second!r} are of different kinds; use one kind on a feature.")
    return first & second  # type: ignore[operator]


def check_fits(feature: Feature, condition: Condition) -> None:
    """Refuse a condition that has no meaning for the feature."""
    if isinstance(condition, Levels) != feature.has_levels:
        kind, fix = ("levels", "dt.group") if feature.has_levels else (f"{feature.kind}s", "dt.cut")
        raise DataError(f"{condition!r} does not fit {feature.name!r}, which holds {kind}; use {fix}.")
    if isinstance(condition, Levels):
        if unknown := [level for level in condition.levels if level not in feature.level_codes]:
            raise DataError(
                f"{feature.name!r} has no level {listing(unknown)}; choose from {listing(feature.levels)}."
            )
        return
    for bound in (condition.low, condition.high):
        if bound is not None and (feature.kind == "number") != isinstance(bound, float):
            raise DataError(f"{feature.name!r} is compared with {bound!r}; use a {feature.kind}.")
        if isinstance(bound, dt.date) and feature.decode(feature.encode(bound)) != bound:
            raise DataError(f"{feature.name!r} is compared with {bound!r}; use a {feature.kind}.")


def sorted_levels(levels: Iterable[Any]) -> tuple[Label, ...]:
    """Levels in the order in which conditions keep them."""
    if isinstance(levels, str) or not isinstance(levels, Iterable):
        raise DataError(f"Got {levels!r} for a set of levels; pass a list, such as [{levels!r}].")
    return tuple(sorted(checked_labels(levels, "The levels of a condition"), key=label_order))


def precedes(first: Place, second: Place) -> bool:
    """Whether one place lies below another."""
    try:
        return first < second
    except TypeError:
        raise DataError(f"The bounds {first[1]!r} and {second[1]!r} differ in type; use one type.") from None


def _bound(value: Any) -> Bound | None:
    if value is None or (type(value) is float and value == value):
        return value
    value = plain(value)
    if is_missing(value) or not isinstance(value, Real | dt.date):
        raise DataError(
            f"Got {value!r} for a threshold; pass a number or a date, or use dt.group for levels."
        )
    if isinstance(value, dt.datetime):
        moment = value if value.tzinfo is None else value.astimezone(dt.UTC)
        return dt.datetime.combine(moment.date(), moment.timetz())  # Not a pandas Timestamp.
    return value if isinstance(value, dt.date) else as_float(value, "a threshold")
