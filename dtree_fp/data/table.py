"""Rows, dicts, arrays and frames, all seen as named columns."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sized
from dataclasses import dataclass
from itertools import chain
from os import PathLike
from typing import Any

import numpy as np

from dtree_fp.data.arrays import Array
from dtree_fp.data.columns import Column, from_array, from_cells
from dtree_fp.data.errors import DataError, listing
from dtree_fp.data.limits import MAX_COLUMNS, MAX_ROWS

FORMS = "a list of rows, a list of dicts, a dict of columns, a 2-D array or a data frame"


@dataclass(frozen=True, eq=False, repr=False)
class Table:
    """Columns that are converted only when asked for, since a model may need few of them.

    ``names`` is None where the table has none. ``matrix`` is the caller's array, if all of it is numbers.
    """

    names: tuple[str, ...] | None
    height: int
    width: int
    convert: Callable[[int, str], Column]
    matrix: Array | None = None

    def __post_init__(self) -> None:
        check_size(self.height, self.width)
        if self.names is not None and len(set(self.names)) < self.width:
            repeated = [name for name, count in Counter(self.names).items() if count > 1]
            raise DataError(f"More than one column is named {listing(repeated)}; give each its own name.")

    def __len__(self) -> int:
        return self.height

    def __repr__(self) -> str:
        return f"Table({self.height} rows, {self.width} columns)"


def check_size(height: int, width: int) -> None:
    """Refuse a table past the limits."""
    if width > MAX_COLUMNS:
        raise DataError(
            f"The table has {width:,} columns, and the limit is {MAX_COLUMNS:,}; "
            "check that rows and columns are not swapped, or select fewer columns."
        )
    if height > MAX_ROWS:
        raise DataError(f"The table has {height:,} rows; take at most {MAX_ROWS:,} of them.")


def as_table(source: Any) -> Table:
    """Any of the forms that a table may take."""
    if isinstance(source, Table):
        return source
    if hasattr(source, "as_table"):
        table: Table = source.as_table()
        return table
    if isinstance(source, np.ndarray):
        return _from_array(source)
    if isinstance(source, Mapping):
        return _from_mapping(source)
    if isinstance(source, str | bytes | PathLike):
        raise DataError(f"Got {source!r} where a table belongs; read a file with dt.read(path).")
    if not isinstance(source, list | tuple):
        from dtree_fp.data.frames import from_frame  # narwhals loads only when there may be a frame.

        if (frame := from_frame(source)) is not None:
            return frame
        if hasattr(source, "toarray"):
            raise DataError("Got a sparse matrix; make it dense with .toarray().")
        if not isinstance(source, Iterable):
            raise DataError(f"Got a {type(source).__name__} where a table belongs; pass {FORMS}.")
    return _from_rows(list(source))


def as_column(name: str, source: Any) -> Column:
    """A list, an array or a series."""
    if isinstance(source, np.ndarray):
        if source.ndim != 1 and source.shape[1:] != (1,):
            raise DataError(f"{name!r} has the shape {source.shape}; pass one value for each row.")
        return from_array(name, source.reshape(-1))
    source = _sized(name, source)
    if not isinstance(source, list | tuple | range):
        from dtree_fp.data.frames import from_series

        if (column := from_series(name, source)) is not None:
            return column
    return from_cells(name, list(source))


def _from_array(array: Array) -> Table:
    if array.dtype.names:
        return _from_mapping({name: array[name] for name in array.dtype.names})
    if array.ndim != 2:
        raise DataError(
            f"The array has the shape {array.shape}, but a table has rows and columns; "
            "use .reshape(-1, 1) for one column, or .reshape(1, -1) for one row."
        )
    masked = isinstance(array, np.ma.MaskedArray)
    cells = array if masked else np.asarray(array)
    matrix = cells if cells.dtype.kind in "fiu" and not masked else None
    return Table(None, len(cells), cells.shape[1], lambda at, name: from_array(name, cells[:, at]), matrix)


def _from_mapping(source: Mapping[Any, Any]) -> Table:
    names = tuple(map(str, source))
    if names and all(isinstance(cell, str) or not _is_many(cell) for cell in source.values()):
        raise DataError("Got one row where a table belongs; put it in a list, or use dt.predict_one.")
    columns = [_sized(name, cells) for name, cells in zip(names, source.values(), strict=True)]
    for name, cells in zip(names, columns, strict=True):
        if len(cells) != len(columns[0]):
            raise DataError(
                f"Column {name!r} has {len(cells)} values but {names[0]!r} has {len(columns[0])}; "
                "make them equally long, with None for a missing value."
            )
    height = len(columns[0]) if columns else 0
    return Table(names, height, len(names), lambda at, name: as_column(name, columns[at]))


def _sized(name: str, source: Any) -> Any:
    """The cells of a column in a form that has a length and can be read again."""
    if isinstance(source, str | bytes | Mapping | set) or not _is_many(source):
        raise DataError(f"{name!r} is {source!r}; pass a list with one value for each row.")
    return source if isinstance(source, Sized) else list(source)


def _is_many(source: Any) -> bool:
    return isinstance(source, Iterable) and getattr(source, "ndim", 1) > 0


def _from_rows(rows: list[Any]) -> Table:
    if rows and all(isinstance(row, Mapping) for row in rows):
        keys = list(dict.fromkeys(chain.from_iterable(rows)))

        def by_key(at: int, name: str) -> Column:
            return from_cells(name, [row.get(keys[at]) for row in rows])

        return Table(tuple(map(str, keys)), len(rows), len(keys), by_key)
    for number, row in enumerate(rows):
        if not isinstance(row, list | tuple | np.ndarray) or not _is_many(row):
            raise DataError(f"Row {number} is {row!r}, which is not a list of values; pass {FORMS}.")
        if len(row) != len(rows[0]):
            raise DataError(
                f"The rows are ragged: row {number} has {len(row)} values but row 0 has {len(rows[0])}; "
                "make them equally long, with None for a missing value."
            )
    width = len(rows[0]) if rows else 0
    names = getattr(rows[0], "_fields", None) if rows else None
    return Table(names, len(rows), width, lambda at, name: from_cells(name, [row[at] for row in rows]))
