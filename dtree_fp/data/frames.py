"""pandas, Polars, Arrow and other frames. pandas holds types that Arrow lacks; the rest go through Arrow."""

import sys
from typing import Any

import narwhals as nw
import numpy as np

from dtree_fp.data.columns import Column, days_if_whole, from_array, from_cells, with_declared_levels
from dtree_fp.data.errors import DataError
from dtree_fp.data.table import Table


def from_frame(source: Any) -> Table | None:
    """The table in a frame, or None if it is not one."""
    if _is_from(source, "pandas", "DataFrame"):
        names = tuple(map(str, source.columns))
        return Table(names, len(source), len(names), lambda at, name: _pandas(name, source.iloc[:, at]))
    if _is_from(source, "pyarrow", "Table", "RecordBatch"):
        names = tuple(source.schema.names)
        return Table(names, len(source), len(names), lambda at, name: _arrow(name, source.column(at)))
    frame = nw.from_native(source, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    if not isinstance(frame, nw.DataFrame):
        return None
    keys = frame.columns
    names = tuple(map(str, keys))
    return Table(names, len(frame), len(keys), lambda at, name: _other(name, frame.get_column(keys[at])))


def from_series(name: str, source: Any) -> Column | None:
    """The column in a series or in a frame of one column, or None if it is neither."""
    if _is_from(source, "pandas", "Series", "Index", "Categorical"):
        return _pandas(name, source)
    if _is_from(source, "pyarrow", "Array", "ChunkedArray"):
        return _arrow(name, source)
    if (table := from_frame(source)) is not None:
        if table.width != 1:
            raise DataError(f"{name!r} is a frame of {table.width} columns; pass one of them.")
        return table.convert(0, name)
    series = nw.from_native(source, allow_series=True, pass_through=True)
    return _other(name, series) if isinstance(series, nw.Series) else None


def _is_from(source: Any, library: str, *types: str) -> bool:
    """A library that was never imported cannot have made the value."""
    module = sys.modules.get(library)
    return module is not None and isinstance(source, tuple(getattr(module, name) for name in types))


def _arrow(name: str, array: Any) -> Column:
    from dtree_fp.data.arrow import from_arrow

    return from_arrow(name, array)


def _other(name: str, series: nw.Series[Any]) -> Column:
    if series.dtype in (nw.Object, nw.Int128, nw.UInt128):
        return from_cells(name, series.to_list())
    return _arrow(name, series.to_arrow())


def _pandas(name: str, source: Any) -> Column:
    pandas = sys.modules["pandas"]
    cells = getattr(source, "array", source)
    if isinstance(cells, pandas.Categorical):
        if cells.categories.inferred_type in ("date", "datetime", "datetime64", "period"):
            return _as_days(_pandas(name, cells.categories.array.take(cells.codes, allow_fill=True)))
        return with_declared_levels(name, cells.codes, cells.categories.tolist(), bool(cells.ordered))
    if isinstance(cells.dtype, pandas.PeriodDtype):
        return _as_days(_pandas(name, cells.to_timestamp()))
    if isinstance(cells.dtype, pandas.DatetimeTZDtype):
        return Column(name, "datetime", np.asarray(cells.tz_convert(None)), utc=True)
    if hasattr(cells, "__arrow_array__") and not isinstance(cells.dtype, pandas.IntervalDtype):
        return _arrow(name, cells.__arrow_array__())
    values = np.asarray(cells)
    if values.dtype != object:
        return from_array(name, values)
    try:
        codes, distinct = pandas.factorize(values)
    except TypeError:  # A cell cannot be hashed.
        return from_array(name, values)
    return from_cells(name, distinct.tolist() + [None] * bool((codes < 0).any())).take(codes)


def _as_days(column: Column) -> Column:
    """Periods, and categoricals of dates. In `to_expr`, a frame can compare these only as dates."""
    if (column := days_if_whole(column)).kind == "datetime":
        raise DataError(
            f"Column {column.name!r} holds periods or categories with a time of day or a zone; make them "
            "plain times, as with .dt.to_timestamp() or .astype(column.cat.categories.dtype)."
        )
    return column
