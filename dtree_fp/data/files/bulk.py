"""Large, regular CSV files through Arrow. It parses only what has one meaning; the rest stays text."""

import re
import unicodedata
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from dtree_fp.data.arrow import factorized, from_arrow
from dtree_fp.data.columns import Column, days_if_whole
from dtree_fp.data.files.grid import Grid, tidied
from dtree_fp.data.files.layout import Layout
from dtree_fp.data.files.numerals import GAPS, is_gap, numeral
from dtree_fp.data.files.options import Hints, Options
from dtree_fp.data.files.source import LINE, WINDOW, Bytes
from dtree_fp.data.files.spelling import PADDING, name_key
from dtree_fp.data.files.texts import Texts, contents

FRACTION = re.compile(r"-?[0-9]*\.[0-9]+(?:[eE][-+]?[0-9]+)?")
NULLS = ["", "NaN", *(spelling for gap in GAPS for spelling in {gap, gap.upper(), gap.title()})]
DAY, CLOCK = r"[12]\d{3}-\d\d-\d\d", r"[ T]\d\d:\d\d(:\d\d(\.\d{1,6})?)?"
UNMISTAKABLE = {
    r"0|-?[1-9]\d{0,14}": pa.int64(),
    DAY: pa.date32(),
    DAY + CLOCK: pa.timestamp("us"),
    DAY + CLOCK + r"(Z|[-+]\d\d:\d\d)": pa.timestamp("us", "UTC"),
}
# Fewer distinct cells than this take no time to read one by one.
MANY = 50


def read_in_bulk(
    text: Bytes, sep: str, layout: Layout, options: Options, hints: Hints, check_quotes: Callable[[], object]
) -> Grid | None:
    """The cells of a file, or None if some line needs a closer look. ``check_quotes`` reads every line."""
    if sep == " ":  # To Arrow, each space in a run is a separator.
        return None
    start = next(islice(LINE.finditer(text), layout.sample[0].line - 1, None)).start()
    if (end := _end(text, sep, options.skip_last or 0)) <= start:
        return None
    quoted = text.find(b'"', start) >= 0
    parse = partial(_parsed, pa.py_buffer(text)[start:end], sep, quoted, layout.width)
    verbatim = _verbatim(layout, hints)
    floats = [at for at in range(layout.width) if not verbatim[at] and _has_fractions(layout, at, options)]
    if (table := parse(floats)) is None and floats:
        table = parse([])
    if table is None:
        return None
    with ThreadPoolExecutor(pa.cpu_count()) as pool:
        columns = tuple(pool.map(partial(_column, options), table.columns, verbatim))
    texts = [_joined(column.levels) for column in columns] if quoted else []
    # Arrow takes a quote that follows a space as text.
    suspects = (column.levels for column, text in zip(columns, texts, strict=False) if '"' in text)
    if any(level[0] == '"' == level[-1] for levels in suspects for level in levels):
        return None
    # Nor does it notice a quote that is left open, which makes a cell of many lines.
    if any("\n" in text or "\r" in text for text in texts):
        check_quotes()
    grid = Grid(layout.names, columns, str, layout.notes, "." if floats else None)
    return _without_empty_rows(grid, lambda: parse([]))


def _without_empty_rows(grid: Grid, as_written: Callable[[], Any]) -> Grid:
    empty = np.ones(len(grid), np.bool_)
    for column in grid.columns:
        empty &= column.missing()
        if not empty.any():
            return grid
    for cells in as_written().columns:  # A parsed column does not tell NA from nothing.
        empty &= pc.equal(pc.utf8_trim(cells, PADDING), "").to_numpy()
    return grid.take(np.flatnonzero(~empty))


def _end(text: Bytes, sep: str, skip_last: int) -> int:
    """Where the rows to leave out begin, or 0 if the last lines alone do not show it."""
    end = len(text)
    for line in reversed(LINE.findall(text, max(0, end - WINDOW))[1:] if skip_last else []):
        if line.count(b'"') % 2 or b'""' in line:
            return 0
        end -= len(line)
        skip_last -= not _is_blank(line.decode(errors="replace").replace('"', ""), sep)
        if not skip_last:
            break
    return 0 if skip_last else end


def _is_blank(line: str, sep: str) -> bool:
    return not line.strip(PADDING + sep)


def _joined(levels: Sequence[str]) -> str:
    return str(contents(levels.array)[1].data, "utf-8") if isinstance(levels, Texts) else "".join(levels)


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
            pa.csv.ParseOptions(
                delimiter=sep,
                newlines_in_values=quoted,
                invalid_row_handler=lambda row: "skip" if _is_blank(row.text, sep) else "error",
            ),
            pa.csv.ConvertOptions(column_types=types, null_values=NULLS),
        )
    except pa.ArrowInvalid:
        return None


def _column(options: Options, cells: Any, verbatim: bool) -> Column:
    if cells.type != pa.string():
        return from_arrow("", cells)
    codes, distinct = factorized(cells)
    if verbatim or len(distinct) <= MANY:
        return tidied(Column("", "category", codes, tuple(distinct.to_pylist())))
    if (values := _unmistakable(distinct, options)) is not None:
        return values.take(codes)
    if not (bare := pc.utf8_trim(distinct, PADDING)).equals(distinct):
        merged, distinct = factorized(bare)
        codes = merged.take(codes)
    column = Texts(distinct).without([""], Column("", "category", codes))
    # Arrow trims as `tidy` does, and the Unicode form is nearly always the usual one already.
    return column if unicodedata.is_normalized("NFC", _joined(column.levels)) else tidied(column)


def _unmistakable(cells: Any, options: Options) -> Column | None:
    """Plain whole numbers, or dates and times as ISO 8601 writes them."""
    cells = pc.if_else(pc.is_in(cells, pa.array([*NULLS, *options.missing])), None, cells)
    for pattern, kind in UNMISTAKABLE.items():
        if all(_all_match(some, pattern) for some in (cells[:MANY], cells)):
            try:
                return days_if_whole(from_arrow("", cells.cast(kind)))
            except pa.ArrowInvalid:  # The 30th of February, say.
                return None
    return None


def _all_match(cells: Any, pattern: str) -> bool:
    return bool(pc.all(pc.match_substring_regex(cells, f"^({pattern})$")).as_py())
