"""Where the table stands among the rows of a text file or a sheet, and whether it has a header."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import dropwhile, islice, pairwise
from typing import Any, NamedTuple

from dtree_fp.data.errors import DataError, listing
from dtree_fp.data.files.dates import readings
from dtree_fp.data.files.grid import Grid, cell_column, header_names
from dtree_fp.data.files.numerals import is_gap, numeral
from dtree_fp.data.files.options import Options
from dtree_fp.data.files.spelling import name_key, tidy
from dtree_fp.data.table import check_size

SAMPLE_ROWS = 60
SAMPLE_COLUMNS = 100
UNIT = re.compile(r"[-$€£¥%]|[(\[]\D+[)\]]")


class Row(NamedTuple):
    """The cells of a row, with the numbers of its first and last lines."""

    line: int
    end: int
    cells: Sequence[Any]

    @property
    def filled(self) -> list[int]:
        """The positions of the cells that are not blank."""
        return [at for at, cell in enumerate(self.cells) if tidy(cell) is not None]

    def cell(self, at: int) -> Any:
        return tidy(self.cells[at]) if at < len(self.cells) else None


@dataclass(frozen=True)
class Layout:
    """The header, if any; the first rows of data; and how many cells each of those must have."""

    header: Row | None
    sample: Sequence[Row]
    width: int
    notes: tuple[str, ...]

    @property
    def names(self) -> tuple[str | None, ...] | None:
        return header_names(self.header.cells, self.width) if self.header else None

    def data(self, rows: Iterable[Row]) -> Iterator[Row]:
        """The rows of data among all of a file's rows."""
        return _not_blank(dropwhile(lambda row: row.line < self.sample[0].line, rows))


def find_layout(rows: Iterable[Row], options: Options, known: Collection[str]) -> Layout:
    """The layout that a file's first rows show. ``known`` is as in `Hints`."""
    top = list(islice(_not_blank(row for row in rows if row.line > (options.skip or 0)), SAMPLE_ROWS))
    if not top:
        raise DataError("The file is empty; check that it was saved in full.")
    check_size(len(top), max(len(row.cells) for row in top))
    first, *below = top[0 if options.skip is not None else _start(top, known) :]
    if options.header is None:
        _check_header_once(first, below)
    notes = [f"the table starts on line {first.line}"] if first is not top[0] else []
    if not (_is_header(first, below, known) if options.header is None else options.header):
        return Layout(None, [first, *below], len(first.cells), (*notes, "no header"))
    if below and _is_units(below[0], below[1:]):
        notes.append(f"the units on line {below.pop(0).line} left out")
    if not below:
        raise DataError(f"The file has a header (line {first.line}) but no rows of data; check the export.")
    return Layout(first, below, _width(first, below), tuple(notes))


def grid_of(rows: Iterable[Row], layout: Layout, skip_last: int | None, word: str) -> Grid:
    """The cells under the header, in columns. ``word`` is what the file calls a row."""
    data = list(layout.data(rows))
    data = data[: max(0, len(data) - (skip_last or 0))]
    for row in data:
        if len(row.cells) != layout.width:
            raise _ragged(row, layout)
    numbers = [row.line for row in data]
    columns = tuple(map(cell_column, zip(*(row.cells for row in data), strict=True)))
    return Grid(layout.names, columns, lambda row: f"{word} {numbers[row]}", layout.notes)


def _not_blank(rows: Iterable[Row]) -> Iterator[Row]:
    return (row for row in rows if any(tidy(cell) is not None for cell in row.cells))


def _start(rows: list[Row], known: Collection[str]) -> int:
    """The position of the table's first row, below any titles, export details and group names."""
    later = rows[len(rows) // 2 :]
    width = Counter(len(row.cells) for row in later).most_common(1)[0][0]
    used = sorted({at for row in later for at in row.filled if at < width})
    filled = [set(row.filled) for row in rows]
    gaps = [at for at in range(1, len(rows)) if rows[at].line > rows[at - 1].end + 1]
    wide = next((at for at, cells in enumerate(filled) if 2 * len(cells) > len(used)), 0)
    full = next((at for at, cells in enumerate(filled) if cells >= set(used[len(used) > 2 :])), wide)
    if len(used) == 2:  # Details such as "Author,Ann" fill such a table's width; an empty row ends them.
        full = next((at for at in gaps if full < at < min(10, len(rows) - 3) and len(filled[at]) == 2), full)
    set_apart = full > wide and (full in gaps or len(rows[full - 1].cells) >= width)
    if set_apart and not any(_data_cells(row, rows[full + 1 :], known) for row in rows[wide : full + 1]):
        return full
    if _data_cells(rows[wide], rows[wide + 1 :], known):  # Sparse rows above one of data are not titles.
        return next((at for at, cells in enumerate(filled[:wide]) if len(cells) > 1), wide)
    return wide


def _width(header: Row, below: list[Row]) -> int:
    """Separators may trail after the header or after every row, so long as they divide nothing."""
    width = len(below[0].cells)
    regular = all(len(row.cells) == width for row in below)
    empty = width > header.filled[-1] and all(row.filled[-1] < len(header.cells) for row in below)
    return width if regular and empty else len(header.cells)


def _is_value(cell: Any) -> bool:
    return numeral(cell) is not None or bool(readings(cell))


def _column(rows: list[Row], at: int) -> list[Any]:
    return [cell for row in rows if (cell := row.cell(at)) is not None and not is_gap(cell)]


def _holds_values(cells: list[Any]) -> bool:
    return 2 * sum(map(_is_value, cells)) > len(cells)


def _data_cells(row: Row, below: list[Row], known: Collection[str]) -> list[Any]:
    """The cells of a row that resemble those below them; none if a cell is clearly a column's name."""
    alike = []
    for at in row.filled[:SAMPLE_COLUMNS]:
        cell, column = row.cell(at), _column(below, at)
        values = _holds_values(column)
        if cell in column or (_is_value(cell) and (values or not column)):
            alike.append(cell)
        elif name_key(str(cell)) in known or (values and not is_gap(cell)):
            return []
    return alike


def _check_header_once(first: Row, below: list[Row]) -> None:
    """Files that were joined end to end repeat their header, which then looks like data."""
    others = [row for row in below if row.cells != first.cells]
    if len(others) < len(below) and any(
        _holds_values(_column(others, at)) and not _is_value(first.cell(at)) and not is_gap(first.cell(at))
        for at in first.filled[:SAMPLE_COLUMNS]
    ):
        again = next(row.line for row in below if row.cells == first.cells)
        raise DataError(f"Line {again} repeats the header of line {first.line}; delete each such line.")


def _is_header(row: Row, below: list[Row], known: Collection[str]) -> bool:
    alike, count = _data_cells(row, below, known), len(row.filled[:SAMPLE_COLUMNS])
    values = [cell for cell in alike if _is_value(cell)]
    if not values:
        return 2 * len(alike) <= count
    if known and {name_key(str(cell)) for cell in values} <= set(known):
        return True
    if len(values) == len(alike) and _is_sequence(values):
        return True
    if len(values) < len(alike) or len(alike) == count:
        return False
    raise DataError(
        f"Line {row.line} ({listing(map(row.cell, row.filled), 4)}) may be column names or data; "
        "say which with header=True or header=False."
    )


def _is_units(row: Row, below: list[Row]) -> bool:
    """Whether a row has only signs or brackets, as in ``$``, ``-`` and ``(kg)``, above columns of numbers."""
    return len(row.filled) < len(row.cells) and all(
        UNIT.fullmatch(str(row.cell(at))) and _holds_values(_column(below, at)) for at in row.filled
    )


def _is_sequence(cells: list[Any]) -> bool:
    """Whether cells count up as years or column numbers do."""
    numbers = [(each := numeral(cell)) and each.with_point for cell in cells]
    return len(cells) > 2 and all(a is not None and b == a + 1 for a, b in pairwise(numbers))


def _ragged(row: Row, layout: Layout) -> DataError:
    first = layout.header or layout.sample[0]
    return DataError(
        f"The rows are ragged: line {row.line} ({listing(row.cells, 4)}) has {len(row.cells)} cells, but the "
        f"table that starts on line {first.line} has {layout.width}. Correct the line, with quotes round a "
        "cell that holds the separator; or, if it is no part of the table, pass skip= or skip_last=."
    )
