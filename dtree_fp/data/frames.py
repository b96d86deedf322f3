"""pandas, Polars, Arrow and other frames, through narwhals."""

from typing import Any

import narwhals as nw

from dtree_fp.data.columns import Column, from_array, from_cells
from dtree_fp.data.table import Table


def from_frame(source: Any) -> Table | None:
    """The table in a frame, or None if it is not one."""
    frame = nw.from_native(source, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    if not isinstance(frame, nw.DataFrame):
        return None
    keys = frame.columns
    return Table(
        tuple(map(str, keys)),
        len(frame),
        len(keys),
        lambda at, name: _column(name, frame.get_column(keys[at])),
    )


def from_series(name: str, source: Any) -> Column | None:
    """The column in a series, or None if it is not one."""
    series = nw.from_native(source, series_only=True, pass_through=True)
    return _column(name, series) if isinstance(series, nw.Series) else None


def _column(name: str, series: nw.Series[Any]) -> Column:
    if series.dtype.is_numeric():
        return from_array(name, series.to_numpy())
    return from_cells(name, series.to_list())
