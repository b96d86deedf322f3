"""CSV and its relatives."""

import csv
from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice

import clevercsv

from dtree_fp.data.errors import DataError
from dtree_fp.data.files.grid import Grid
from dtree_fp.data.files.layout import Layout, Row, find_layout, grid_of
from dtree_fp.data.files.options import Hints, Options
from dtree_fp.data.files.source import LARGE, Bytes, lines

SEPARATORS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}


def read_delimited(text: Bytes, options: Options, hints: Hints) -> Grid:
    """The cells of UTF-8 text."""
    sep = options.sep or _separator(text, options.skip or 0)
    layout = find_layout(_rows(text, sep, options.skip or 0), options, hints.known)
    grid = _in_bulk(text, sep, layout, options, hints) if len(text) >= LARGE else None
    if grid is None:
        grid = grid_of(_rows(text, sep, options.skip or 0), layout, options.skip_last, "line")
    # Where the comma is the decimal mark, spreadsheets separate cells with something else.
    decimal = "." if sep == "," else grid.decimal
    return replace(
        grid, notes=(f"separated by {SEPARATORS.get(sep, repr(sep))}", *grid.notes), decimal=decimal
    )


def _separator(text: Bytes, skip: int) -> str:
    top = [line.replace("\0", "").rstrip("\r\n") for line in islice(lines(text), skip, skip + 40)]
    sample = "\n".join(filter(None, top))[:8000]
    dialect = clevercsv.Detector().detect(sample, delimiters=list(SEPARATORS))
    if dialect is None:
        raise DataError("Cannot tell what separates the file's cells; say so, as in sep=';'.")
    return dialect.delimiter or ","


def _rows(text: Bytes, sep: str, skip: int) -> Iterator[Row]:
    held: list[str] = []

    def feed() -> Iterator[str]:
        for line in islice(lines(text), skip, None):
            held.append(line)
            yield line

    start = skip + 1
    try:
        for cells in csv.reader(feed(), delimiter=sep, skipinitialspace=True):
            # A quote that is left open swallows the lines after it, which only strict parsing notices.
            if len(held) > 1:
                deque(csv.reader(held, delimiter=sep, skipinitialspace=True, strict=True), 0)
            yield Row(start, start + len(held) - 1, cells)
            start += len(held)
            held.clear()
    except csv.Error as error:
        raise DataError(
            f"A cell that starts on line {start} does not end ({error}); close its quote, and write a quote "
            'inside a cell as "".'
        ) from None


def _in_bulk(text: Bytes, sep: str, layout: Layout, options: Options, hints: Hints) -> Grid | None:
    from dtree_fp.data.files.bulk import read_in_bulk  # Arrow takes longer to load than a small file to read.

    def data() -> Iterator[Row]:
        return layout.data(_rows(text, sep, options.skip or 0))

    def place(row: int) -> str:
        return f"line {next(islice(data(), row, None)).line}"

    grid = read_in_bulk(text, sep, layout, options, hints, check_quotes=lambda: deque(data(), 0))
    return None if grid is None else replace(grid, place=place)
