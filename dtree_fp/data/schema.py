"""What a model knows of its table: the features, their kinds and levels, and the target."""

import datetime as dt
import math
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from numbers import Real
from types import MappingProxyType
from typing import Any, Literal, TypeAlias, get_args

import numpy as np

from dtree_fp.data.errors import DataError, listing, suggestion
from dtree_fp.data.lazy import Cached, cached_property

Label: TypeAlias = str | bool | int | float
"""A class, or a level of a feature."""

Kind: TypeAlias = Literal["number", "date", "datetime", "ordinal", "category"]
Task: TypeAlias = Literal["classification", "regression"]

UNSEEN = -1.0
"""The code of a level that the schema does not have."""

WHOLE_INTERVAL = re.compile(r"[(\[]-?\d+, -?\d+[])]")

EPOCH = dt.datetime(1970, 1, 1)
MICROSECOND = dt.timedelta(microseconds=1)
MICROSECONDS_A_DAY = 86_400_000_000


def is_missing(value: Any) -> bool:
    """Whether a cell is None, NaN, NaT or a null."""
    try:
        return value is None or bool(value != value)
    except TypeError:  # pandas.NA has no truth value.
        return True
    except ValueError:  # Nor has an array, which is no cell.
        return False


def plain(value: Any) -> Any:
    """A NumPy scalar as the Python value that it stands for."""
    if isinstance(value, np.datetime64):
        return value.item() if value.dtype == "M8[D]" else value.astype("M8[us]").item()
    return value.item() if isinstance(value, np.generic) else value


def label_order(label: Label) -> tuple[bool, Any]:
    """A sort key for labels of mixed types: numbers, then text."""
    return isinstance(label, str), label


def checked_labels(labels: Iterable[Any], owner: str) -> tuple[Label, ...]:
    """Distinct classes or levels as plain Python values."""
    result = tuple(labels)
    if set(map(type, result)) - {str, int, bool}:
        result = tuple(map(plain, result))
        for label in result:
            if not isinstance(label, str | int | float) or label != label:
                raise DataError(f"{owner} include {label!r}; use text, numbers or booleans.")
    _check_distinct(result, owner)
    return result


def _check_distinct(values: tuple[Any, ...], owner: str) -> None:
    if len(set(values)) < len(values):
        repeated = [value for value, count in Counter(values).items() if count > 1]
        raise DataError(f"{owner} repeat {listing(repeated)}; name each one once.")


@dataclass(frozen=True)
class Feature(Cached):
    """A column that a model may ask about.

    Inside arrays every value is a float64 *code*: the number itself, days (``date``) or microseconds
    (``datetime``) since 1970, or the position in ``levels`` (``ordinal`` and ``category``). NaN is missing.
    ``utc`` says that the times came with a zone and are held in UTC.
    """

    name: str
    kind: Kind = "number"
    levels: tuple[Label, ...] = ()
    utc: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.name, str):
            raise DataError(f"A feature is named {self.name!r}; use text for a name.")
        if self.kind not in get_args(Kind):
            raise DataError(f"Feature {self.name!r} has kind={self.kind!r}; use {listing(get_args(Kind))}.")
        object.__setattr__(self, "levels", checked_labels(self.levels, f"The levels of {self.name!r}"))
        if self.levels and not self.has_levels:
            raise DataError(f"Feature {self.name!r} has levels; give it the kind 'category' or 'ordinal'.")

    @property
    def ordered(self) -> bool:
        """Whether thresholds apply."""
        return self.kind != "category"

    @property
    def has_levels(self) -> bool:
        """Whether its conditions are sets of levels, not intervals."""
        return self.kind in ("category", "ordinal")

    @cached_property
    def level_codes(self) -> Mapping[Label, float]:
        """The code of each level."""
        return MappingProxyType({level: float(code) for code, level in enumerate(self.levels)})

    def encode(self, value: Any) -> float:
        """The code of one cell."""
        if is_missing(value):
            return math.nan
        value = plain(value)
        if self.has_levels:
            return self._level_code(value)
        if self.kind == "number" and isinstance(value, Real | Decimal):
            return as_float(value, self.name)
        value = getattr(value, "start_time", value)  # A pandas Period.
        if self.kind != "number" and isinstance(value, dt.date):
            moment = microseconds(value)
            if isinstance(value, dt.datetime):
                self.check_zone(value.tzinfo is not None)
            return moment / MICROSECONDS_A_DAY if self.kind == "date" else float(moment)
        raise DataError(
            f"Column {self.name!r} holds {value!r}, but it held {self.kind}s in training; "
            f"pass {self.kind}s, with None for a missing value."
        )

    def decode(self, code: float) -> Any:
        """The value that a code stands for."""
        if code != code:
            return None
        if self.has_levels:
            return self.levels[int(code)]
        if self.kind == "date":
            return EPOCH.date() + dt.timedelta(days=code)
        if self.kind == "datetime":
            return (EPOCH + int(code) * MICROSECOND).replace(tzinfo=dt.UTC if self.utc else None)
        return float(code)

    def check_zone(self, zoned: bool) -> None:
        """Refuse to compare a time that has a zone with one that has none."""
        if zoned != self.utc:
            had, fix = ("a", "give them their zone") if self.utc else ("no", "drop the zone")
            raise DataError(f"The times in column {self.name!r} had {had} time zone in training; {fix}.")

    @cached_property
    def _level_sorts(self) -> frozenset[bool]:
        return frozenset(isinstance(level, str) for level in self.levels)

    def spellings(self, levels: Iterable[Label]) -> list[Label]:
        """Some levels in their order, each followed by its other spelling if it has one."""
        ordered = sorted(levels, key=self.level_codes.__getitem__)
        if not self._aliases:
            return ordered
        return [spelling for level in ordered for spelling in (level, _with_float_ends(level))]

    @cached_property
    def _aliases(self) -> dict[str, Label]:
        """pandas writes the interval ``(0, 4]`` as ``(0.0, 4.0]`` if a cell of its column is missing."""
        if not all(isinstance(level, str) and WHOLE_INTERVAL.fullmatch(level) for level in self.levels):
            return {}
        return {_with_float_ends(level): level for level in self.levels}

    def _level_code(self, value: Any) -> float:
        # A frame's categories that are no labels, such as intervals, are known by their text.
        if not isinstance(value, int | float):
            text = value if isinstance(value, str) else str(value)
            if (known := self.level_codes.get(self._aliases.get(text, text))) is not None:
                return known
        if isinstance(value, str | Real | Decimal):
            code = self.level_codes.get(value, UNSEEN)  # type: ignore[arg-type]
            # 7 where "7" was trained on is a misread column, not a new level.
            if code != UNSEEN or not self.levels or isinstance(value, str) in self._level_sorts:
                return code
        raise DataError(
            f"Column {self.name!r} holds {value!r}, but its levels are like {listing(self.levels, 3)}; "
            "pass values of the same type."
        )


def _with_float_ends(interval: Label) -> str:
    return re.sub(r"\d+", r"\g<0>.0", str(interval))


def as_float(number: Any, column: str) -> float:
    """A number as a float64."""
    try:
        return float(number)
    except OverflowError:
        raise DataError(f"Column {column!r} holds a number too large for a float; rescale it.") from None


def microseconds(moment: dt.date) -> int:
    """Microseconds since 1970, in UTC if the moment has a zone."""
    if not isinstance(moment, dt.datetime):
        return (moment - EPOCH.date()).days * MICROSECONDS_A_DAY
    return (moment - (EPOCH if moment.tzinfo is None else EPOCH.replace(tzinfo=dt.UTC))) // MICROSECOND


@dataclass(frozen=True)
class Schema(Cached):
    """The features of a table, its target and the target's classes (none for regression).

    ``columns`` names every column of the training table, in order, so that a table without names can be
    matched by position. It takes no part in equality.
    """

    features: tuple[Feature, ...]
    target: str = "y"
    classes: tuple[Label, ...] = ()
    columns: tuple[str, ...] = field(default=(), compare=False, repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "features", tuple(self.features))
        object.__setattr__(self, "columns", tuple(self.columns))
        object.__setattr__(self, "classes", checked_labels(self.classes, "The classes"))
        for feature in self.features:
            if not isinstance(feature, Feature):
                raise DataError(f"Schema got {feature!r} among its features; pass dt.Feature values.")
        _check_distinct(self.names, "The features")

    @property
    def task(self) -> Task:
        """``"classification"`` or ``"regression"``."""
        return "classification" if self.classes else "regression"

    @cached_property
    def names(self) -> tuple[str, ...]:
        """The features' names, in order."""
        return tuple(feature.name for feature in self.features)

    @cached_property
    def class_codes(self) -> Mapping[Label, int]:
        """The position of each class."""
        return MappingProxyType({label: code for code, label in enumerate(self.classes)})

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: position for position, name in enumerate(self.names)}

    def position(self, name: str) -> int:
        """Where a feature stands among the features."""
        try:
            return self._positions[name]
        except (KeyError, TypeError):
            raise DataError(f"There is no feature {name!r}. {suggestion(name, self.names)}") from None

    def feature(self, name: str) -> Feature:
        """The feature of this name."""
        return self.features[self.position(name)]
