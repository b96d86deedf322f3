"""A file's cells in columns, before anything is known of what they mean."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from dtree_fp.data.arrays import Array
from dtree_fp.data.columns import Column, from_cells
from dtree_fp.data.errors import DataError
from dtree_fp.data.files.numerals import is_gap, numeral
from dtree_fp.data.files.spelling import folded, relabelled, tidy

if TYPE_CHECKING:
    from dtree_fp.data.files.texts import Texts

TOTALS = {
    "total",
    "totals",
    "grand total",
    "sum",
    "summe",
    "gesamt",
    "totaal",
    "totale",
    "合计",
    "总计",
    "合計",
}


@dataclass(frozen=True, eq=False)
class Grid:
    """Columns of tidy cells, or of numbers or dates where a library has parsed them already.

    ``header`` holds None for a column without a name, and is None itself if there is no header. ``place``
    says where a row stands in the file. ``notes`` say how the file was read. ``decimal`` is the mark to
    assume where no number shows it. In a ``typed`` format, text is text whatever it looks like.
    """

    header: tuple[str | None, ...] | None
    columns: tuple[Column, ...]
    place: Callable[[int], str]
    notes: tuple[str, ...] = ()
    decimal: str | None = None
    typed: bool = False

    def __len__(self) -> int:
        return len(self.columns[0]) if self.columns else 0

    def noting(self, *notes: str) -> "Grid":
        return replace(self, notes=(*self.notes, *notes))

    def take(self, rows: Array) -> "Grid":
        columns = tuple(column.take(rows) for column in self.columns)
        return replace(self, columns=columns, place=lambda row: self.place(int(rows[row])))

    def select(self, positions: Sequence[int]) -> "Grid":
        header = self.header and tuple(self.header[at] for at in positions)
        return replace(self, header=header, columns=tuple(self.columns[at] for at in positions))


def cell_column(cells: Sequence[Any]) -> Column:
    """A column of tidied cells."""
    return tidied(from_cells("", cells))


def tidied(column: Column) -> Column:
    """The column with each text tidied, and blank ones missing."""
    return relabelled(column, list(map(tidy, column.levels))) if column.has_levels else column


def texts_of(column: Column) -> "Texts | None":
    """The column's levels, if Arrow holds them."""
    levels: Any = column.levels
    return None if isinstance(levels, tuple) else levels


def cells_at(column: Column, rows: Array) -> list[Any]:
    """A few cells, without a look at the column's other levels."""
    if not column.has_levels:
        return column.take(rows).cells()
    return [None if code < 0 else column.levels[code] for code in column.values[rows].tolist()]


def header_names(cells: Iterable[Any], width: int) -> tuple[str | None, ...]:
    """A row as the names of ``width`` columns. A name that was wrapped in its cell becomes one line."""
    names = [None if cell is None else " ".join(as_text(cell).splitlines()) for cell in map(tidy, cells)]
    return (*names, *[None] * width)[:width]


def as_text(cell: Any) -> str:
    """A cell as a spreadsheet shows it: 12, not 12.0."""
    return str(int(cell) if isinstance(cell, float) and cell.is_integer() and abs(cell) < 1e16 else cell)


def trimmed(grid: Grid, skip_last: int | None) -> Grid:
    """The table itself, without empty margins, row labels or totals."""
    if not len(grid):
        raise DataError("The file has no rows of data; check that it was saved in full.")
    if skip_last is None:
        _check_no_totals(grid)
    names = grid.header or [None] * len(grid.columns)
    used = [at for at, name in enumerate(names) if name or not grid.columns[at].missing().all()]
    if not used:
        raise DataError("The file has no columns with a name or a value; check the export.")
    if grid.header is None:  # An empty column inside the table still holds its place.
        return grid.select(range(used[-1] + 1))
    first = grid.columns[used[0]]
    if names[used[0]] is None and len(used) > 1 and len(first.as_levels().levels) == len(grid):
        return grid.select(used[1:]).noting("an unnamed first column of row labels left out")
    return grid.select(used)


def _check_no_totals(grid: Grid) -> None:
    last = [cells_at(column, np.array([-1]))[0] for column in grid.columns]
    filled = [(at, cell) for at, cell in enumerate(last) if cell is not None]
    (at, label), *others = filled or [(0, None)]
    if not isinstance(label, str) or folded(label).rstrip(":") not in TOTALS or len(grid) < 3:
        return
    cells = grid.columns[at].values
    if np.count_nonzero(cells == cells[-1]) == 1 and all(numeral(cell) or is_gap(cell) for _, cell in others):
        raise DataError(
            f"The last row ({grid.place(len(grid) - 1)}) starts with {label!r} and looks like totals; "
            "pass skip_last=1 to leave it out, or skip_last=0 to keep it."
        )
