"""Large, regular CSV files through Arrow. It parses only what has one meaning; the rest stays text."""

import re
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from dtree_fp.data.arrow import factorized, from_arrow
from dtree_fp.data.columns import Column
from dtree_fp.data.files.grid import Grid, tidied, without_empty_rows
from dtree_fp.data.files.layout import Layout
from dtree_fp.data.files.numerals import GAPS, is_gap, numeral
from dtree_fp.data.files.options import Hints, Options
from dtree_fp.data.files.source import LINE, Bytes
from dtree_fp.data.files.spelling import name_key

FRACTION = re.compile(r"-?[0-9]*\.[0-9]+(?:[eE][-+]?[0-9]+)?")
NULLS = ["", "NaN", *(spelling for gap in GAPS - {"none"} for spelling in {gap, gap.upper()})]
DAY, CLOCK = r"[12]\d{3}-\d\d-\d\d", r"[ T]\d\d:\d\d(:\d\d(\.\d{1,6})?)?"
UNMISTAKABLE = {
    r"0|-?[1-9]\d{0,14}": pa.int64(),
    DAY: pa.date32(),
    DAY + CLOCK: pa.timestamp("us"),
    DAY + CLOCK + r"(Z|[-+]\d\d:\d\d)": pa.timestamp("us", "UTC"),
}
# Fewer distinct cells than this take no time to read one by one.
MANY = 50


def read_in_bulk(text: Bytes, sep: str, layout: Layout, options: Options, hints: Hints) -> Grid | None:
    """The cells of a file, or None if some line needs a closer look."""
    if sep == " ":  # To Arrow, each space in a run is a separator.
        return None
    start = next(islice(LINE.finditer(text), layout.sample[0].line - 1, None)).start()
    parse = partial(_parsed, pa.py_buffer(text)[start:], sep, text.find(b'"', start) >= 0, layout.width)
    verbatim = _verbatim(layout, hints)
    floats = [at for at in range(layout.width) if not verbatim[at] and _has_fractions(layout, at, options)]
    if (table := parse(floats)) is None and floats:
        table = parse([])
    if table is None:
        return None
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        columns = tuple(pool.map(partial(_column, options), table.columns, verbatim))
    # Arrow takes a quote that follows a space as text.
    if any(level[0] == '"' == level[-1] for column in columns for level in column.levels):
        return None
    return without_empty_rows(Grid(layout.names, columns, str, layout.notes, "." if floats else None))


def _verbatim(layout: Layout, hints: Hints) -> list[bool]:
    if layout.names is None:
        return [bool(hints.verbatim)] * layout.width
    keys = ({at, at - layout.width, name_key(name or f"x{at}")} for at, name in enumerate(layout.names))
    return [not hints.verbatim.isdisjoint(each) for each in keys]


def _has_fractions(layout: Layout, at: int, options: Options) -> bool:
    """Whether a column starts with numbers that can only have a decimal point, and so are not codes."""
    cells = [cell for row in layout.sample if (cell := row.cell(at)) is not None and not is_gap(cell)]
    if options.decimal == "," or not all(
        cell.lstrip("-").isdecimal() or FRACTION.fullmatch(cell) for cell in cells
    ):
        return False
    return any((each := numeral(cell)) and each.with_comma is None for cell in cells)


def _parsed(buffer: Any, sep: str, quoted: bool, width: int, floats: list[int]) -> Any:
    types = dict.fromkeys(map(str, range(width)), pa.string()) | dict.fromkeys(map(str, floats), pa.float64())
    try:
        return pa.csv.read_csv(
            pa.BufferReader(buffer),
            pa.csv.ReadOptions(column_names=list(types), block_size=max(2**20, 2**12 * width)),
            pa.csv.ParseOptions(delimiter=sep, newlines_in_values=quoted),
            pa.csv.ConvertOptions(column_types=types, null_values=NULLS),
        )
    except pa.ArrowInvalid:
        return None


def _column(options: Options, cells: Any, verbatim: bool) -> Column:
    if cells.type != pa.string():
        return from_arrow("", cells)
    codes, distinct = factorized(cells)
    if not verbatim and len(distinct) > MANY and (values := _unmistakable(distinct, options)) is not None:
        return values.take(codes)
    return tidied(Column("", "category", codes, tuple(distinct.to_pylist())))


def _unmistakable(cells: Any, options: Options) -> Column | None:
    """Plain whole numbers, or dates and times as ISO 8601 writes them."""
    cells = pc.if_else(pc.is_in(cells, pa.array([*NULLS, *options.missing])), None, cells)
    for pattern, kind in UNMISTAKABLE.items():
        if all(_all_match(some, pattern) for some in (cells[:MANY], cells)):
            try:
                return _days_if_whole(from_arrow("", cells.cast(kind)))
            except pa.ArrowInvalid:  # The 30th of February, say.
                return None
    return None


def _all_match(cells: Any, pattern: str) -> bool:
    return bool(pc.all(pc.match_substring_regex(cells, f"^({pattern})$")).as_py())


def _days_if_whole(column: Column) -> Column:
    if column.kind != "datetime" or column.utc:
        return column
    days = column.values.astype("M8[D]")
    return replace(column, kind="date", values=days) if np.array_equal(days, column.values, True) else column
