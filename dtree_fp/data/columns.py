"""One column of a table, typed but not yet tied to a schema."""

import datetime as dt
from collections.abc import Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from numbers import Integral, Real
from typing import Any

import numpy as np

from dtree_fp.data.arrays import Array, Floats, objects
from dtree_fp.data.errors import DataError
from dtree_fp.data.schema import (
    MICROSECONDS_A_DAY,
    Feature,
    Kind,
    as_float,
    is_missing,
    microseconds,
    plain,
)

EXACT_INTEGERS = 2**53


@dataclass(frozen=True, eq=False)
class Column:
    """Cells of one kind. ``values`` may be the caller's own array, so it is only read.

    Numbers are floats (NaN is missing) or integers. Dates and times are ``datetime64`` (NaT is missing), in
    UTC if ``utc``. Otherwise ``values`` are positions in ``levels``, and -1 is missing. Unless ``declared``,
    the levels are just the distinct cells, in any order and of any type: they may yet turn out to be numbers.
    """

    name: str
    kind: Kind
    values: Array
    levels: tuple[Any, ...] = ()
    declared: bool = False
    utc: bool = False

    def __len__(self) -> int:
        return len(self.values)

    @property
    def has_levels(self) -> bool:
        return self.kind in ("category", "ordinal")

    def take(self, rows: Array) -> "Column":
        return replace(self, values=self.values[rows])

    def missing(self) -> Array:
        """Which cells are missing."""
        gaps: Array = self.values < 0 if self.has_levels else self.values != self.values
        return gaps

    def present(self) -> Array:
        """The positions of the levels that some cell holds."""
        held = np.zeros(len(self.levels) + 1, np.bool_)
        for part in (self.values[:16384], self.values[16384:]):  # The first rows often hold them all.
            if not held[:-1].all():
                held[part] = True
        return np.flatnonzero(held[:-1])

    def as_levels(self) -> "Column":
        """The same cells, as positions among their distinct values."""
        if self.has_levels:
            return self
        values = np.ascontiguousarray(self.values)
        if (known := values == values).all():
            distinct, codes = _distinct(values)
        else:
            codes = np.full(len(self), -1)
            distinct, codes[known] = _distinct(values[known])
        levels = tuple(map(plain, distinct)) if distinct.dtype.kind == "M" else tuple(distinct.tolist())
        if self.utc:
            levels = tuple(level.replace(tzinfo=dt.UTC) for level in levels)
        return Column(self.name, "category", codes, levels)

    def cells(self) -> list[Any]:
        """The cells as Python values, with None for a missing one."""
        column = self.as_levels()
        return list(objects((*column.levels, None)).take(column.values))

    def encode(self, feature: Feature) -> Floats:
        """The codes of the cells, as ``feature`` reads them. May be ``values`` itself."""
        if self.kind == feature.kind == "number":
            return self.values.astype(np.float64, copy=False)
        if {self.kind, feature.kind} <= {"date", "datetime"}:
            return self._encode_times(feature)
        column = self.as_levels()
        if feature.has_levels and column.levels == feature.levels:
            return np.append(np.arange(len(column.levels)), np.nan).take(column.values)
        present = column.present()
        codes = np.full(len(column.levels) + 1, np.nan)
        cells, known = map(column.levels.__getitem__, present.tolist()), feature.level_codes.get
        codes[present] = [
            code if (code := known(cell)) is not None else feature.encode(cell) for cell in cells
        ]
        return codes.take(column.values)

    def _encode_times(self, feature: Feature) -> Floats:
        gaps = self.missing()
        if self.kind == "datetime" and not gaps.all():
            feature.check_zone(self.utc)
        codes = self.values.astype("M8[us]").view(np.int64).astype(np.float64)
        codes[gaps] = np.nan
        return codes / MICROSECONDS_A_DAY if feature.kind == "date" else codes


def _distinct(values: Array) -> tuple[Array, Array]:
    """Like ``np.unique`` with its inverse, but without a sort for small whole numbers, as classes are."""
    if len(values) and values.dtype.kind in "iuf" and 0 <= values.min() <= values.max() < 2**16:
        whole = values.astype(np.int64, copy=False)
        if values.dtype.kind != "f" or np.array_equal(whole, values):
            held = np.bincount(whole) > 0
            return np.flatnonzero(held).astype(values.dtype), (held.cumsum() - 1).take(whole)
    return np.unique(values, return_inverse=True)


def from_array(name: str, array: Array) -> Column:
    """A column from a flat NumPy array."""
    if isinstance(array, np.ma.MaskedArray):
        return from_cells(name, array.tolist())
    match array.dtype.kind:
        case "f" | "i" | "u":
            return Column(name, "number", array)
        case "b":
            return Column(name, "category", array.astype(np.int8), (False, True))
        case "M":
            whole_days = np.datetime_data(array.dtype)[0] in "YMWD"
            return Column(name, "date" if whole_days else "datetime", array)
        case "m":
            raise DataError(f"Column {name!r} holds durations; turn them into a number of seconds or days.")
    return from_cells(name, array.tolist())


def from_cells(name: str, cells: Sequence[Any]) -> Column:
    """A column from Python values."""
    types = set(map(type, cells))
    if types <= {float, np.float64, type(None)}:
        return Column(name, "number", np.array(cells, np.float64))
    if types <= {int, float, np.int64, np.float64} and max(map(abs, cells)) <= EXACT_INTEGERS:
        return Column(name, "number", np.array(cells))
    if types - {type(None)} in (
        {np.datetime64},
        {np.timedelta64},
    ):  # As Python values they would lose digits.
        return from_array(name, np.array(cells, next(cell.dtype.char for cell in cells if cell is not None)))
    try:
        positions = dict.fromkeys(cells, -1)
    except TypeError:
        raise DataError(
            f"Column {name!r} holds lists or other containers; give each cell one number, text or date."
        ) from None
    levels = [cell for cell in positions if not is_missing(cell)]
    positions.update(zip(levels, range(len(levels)), strict=True))
    codes = np.fromiter(map(positions.__getitem__, cells), np.int64, len(cells))
    return Column(name, "category", codes, tuple(map(plain, levels)))


def with_declared_levels(name: str, codes: Array, levels: Sequence[Any], ordered: bool) -> Column:
    """A categorical of a frame. Levels that are no labels, such as intervals, are named by their text."""
    labels = tuple(level if isinstance(level, str | int | float) else str(level) for level in levels)
    return Column(name, "ordinal" if ordered else "category", codes, labels, declared=True)


def days_if_whole(column: Column) -> Column:
    """Times without a zone as dates, if each is midnight."""
    if column.kind != "datetime" or column.utc:
        return column
    days = column.values.astype("M8[D]")
    return replace(column, kind="date", values=days) if np.array_equal(days, column.values, True) else column


def sort_of(cell: Any) -> str:
    """What a cell is, in the words of an error message."""
    if isinstance(cell, str):
        return "text"
    if isinstance(cell, bool):
        return "booleans"
    if isinstance(cell, Real | Decimal):
        return "numbers"
    return "dates" if isinstance(cell, dt.date) else f"{type(cell).__name__} objects"


def exact_values(column: Column) -> list[Any]:
    """The distinct integers or moments in a column, if float64 might not tell them apart."""
    if column.has_levels:
        cells = [column.levels[position] for position in column.present().tolist()]
        if cells and isinstance(cells[0], dt.date):
            return list({microseconds(cell) for cell in cells})
        large = [cell for cell in cells if abs(as_float(cell, column.name)) >= EXACT_INTEGERS]
        return large if any(isinstance(cell, Integral) for cell in large) else []
    values = column.values
    if values.dtype.kind in "iu" and max(-int(values.min()), int(values.max())) > EXACT_INTEGERS:
        return list(np.unique(values).tolist())
    return []
