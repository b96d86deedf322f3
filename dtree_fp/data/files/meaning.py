"""What the cells of a column mean: numbers, dates, booleans or text."""

import datetime as dt
import re
from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, filterfalse
from typing import TYPE_CHECKING, Any

import numpy as np

from dtree_fp.data.arrays import Floats
from dtree_fp.data.columns import EXACT_INTEGERS, Column, days_if_whole
from dtree_fp.data.errors import DataError
from dtree_fp.data.files import dates
from dtree_fp.data.files.grid import Grid, as_text, texts_of
from dtree_fp.data.files.numerals import Numeral, decimal_marks, is_code, is_gap, is_money, numeral
from dtree_fp.data.files.options import Options
from dtree_fp.data.files.spelling import level_counts, matcher, name_key, relabelled, tidy, word
from dtree_fp.data.lazy import cached_property
from dtree_fp.data.schema import Feature

if TYPE_CHECKING:
    from dtree_fp.data.files.texts import Texts

BOOLEANS = {"true": True, "false": False}
FEW = 5  # So few numbers may be labels, as in 2, 3, 4, "5 or more", and lose little as such.
GLIMPSE = 1000  # As many distinct cells as it takes to see how a column is written.


@dataclass(frozen=True, eq=False)
class Interpreter:
    """Reads the columns of one file, which share their way of writing numbers and dates."""

    grid: Grid
    options: Options

    def cells(self, at: int, name: str) -> Column:
        """A column without the cells that the user calls missing."""
        column, marks = replace(self.grid.columns[at], name=name), set(map(tidy, self.options.missing))
        if not marks or column.kind in ("date", "datetime"):
            return column
        if texts := texts_of(column):
            return texts.without(marks, column)
        if column.has_levels:
            return relabelled(column, [None if as_text(cell) in marks else cell for cell in column.levels])
        return self._without_marked_numbers(column)

    def inferred(self, column: Column) -> Column:
        """The column as whatever its cells look like."""
        if self.grid.typed:
            return column
        column = self._by_cells(column)
        return self._from_serials(column) if dates.DATE_WORD.search(name_key(column.name)) else column

    def _by_cells(self, column: Column) -> Column:
        if not column.has_levels:
            return _whole_if_possible(column)
        if (whole := self._all_at_once(column)) is not None:
            return whole
        cells = partial(filterfalse, is_gap, column.levels)
        glimpse = list(filterfalse(is_gap, column.levels[:: len(column.levels) // 100 + 1]))
        if glimpse and all(str(cell).lower() in BOOLEANS for cell in chain(glimpse, cells())):
            return relabelled(column, [BOOLEANS.get(cell.lower()) for cell in column.levels])
        if any(map(dates.readings, glimpse)) and _prevail(column, found := _readings(cells())):
            return self._dates(column, found)
        if any(map(numeral, glimpse)):
            numerals = _numerals(cells())
            if _are_codes(numerals):
                return relabelled(column, [None if is_gap(cell) else as_text(cell) for cell in column.levels])
            if _prevail(column, numerals) and not _are_labels(column, numerals):
                return self._numbers(column, numerals)
        return _text(column)

    def _all_at_once(self, column: Column) -> Column | None:
        """Many cells that are all numbers, codes or dates. Any doubt is left to the reading of each one."""
        if (texts := texts_of(column)) and len(first := list(filterfalse(is_gap, texts[: 4 * FEW]))) > FEW:
            with suppress(DataError):
                if all(map(numeral, first)):
                    return self._by_shapes(column, texts)
                if all(map(dates.readings, first)):
                    return self._by_days_and_clocks(column, texts)
        return None

    def _by_shapes(self, column: Column, texts: "Texts") -> Column | None:
        shapes = texts.shapes()
        numerals, gaps = _numerals(shapes.levels), list(filter(is_gap, shapes.levels))
        if len(numerals) + len(gaps) < len(shapes.levels):
            return None
        if _are_codes(numerals):
            return texts.without(gaps, column)
        decimal, values = self._values(shapes, numerals)
        numbers = texts.numbers(shapes, list(map(values.get, shapes.levels)), decimal)
        return None if (np.abs(numbers) >= EXACT_INTEGERS).any() else self._with_numbers(column, numbers)

    def _by_days_and_clocks(self, column: Column, texts: "Texts") -> Column | None:
        days, clocks = texts.days_and_clocks()
        moments = dates.combined(self._dates(days, _readings(days.levels)), clocks)
        if moments is None:
            return None
        values = np.append(moments.values, np.datetime64("NaT")).take(column.values)
        return days_if_whole(replace(moments, name=column.name, values=values))

    def labels(self, column: Column) -> Column:
        """A column that is said to be categorical: its numbers if it has only plain ones, else its text."""
        if self.grid.typed:
            return column
        try:
            guess = self._by_cells(column)
        except DataError:
            return _text(column)
        spelled = column.levels if column.has_levels else ()
        altered = any(
            ((each := numeral(cell)) and each.unit) or str(cell).lower() == "none" for cell in spelled
        )
        numeric, guess = guess.kind == "number", guess.as_levels()
        merged = numeric and len(guess.levels) < sum(not is_gap(cell) for cell in spelled)
        if altered or merged or any(isinstance(level, dt.date) for level in guess.levels):
            return _text(column.as_levels())
        return relabelled(guess, list(map(_whole, guess.levels)))

    def as_feature(self, column: Column, feature: Feature) -> Column:
        """The column as a model knows it, whatever its cells look like."""
        if feature.has_levels:
            return self._levels(column.as_levels(), feature.levels)
        if (
            feature.kind != "number"
            and not self.grid.typed
            and all(numeral(c) or is_gap(c) for c in column.levels)
        ):
            column = self._from_serials(self._by_cells(column))
        for each in filter(None, (column, self._all_at_once(column))):
            if not each.has_levels and (each.kind == "number") == (feature.kind == "number"):
                return each
        column = column.as_levels()
        cells = list(filterfalse(is_gap, column.levels))
        if feature.kind == "number":
            return self._numbers(column, _numerals(cells), expected=True)
        return self._dates(column, _readings(cells), expected=True)

    def _levels(self, column: Column, levels: tuple[Any, ...]) -> Column:
        """Cells in the spelling of the levels. One that matches none only gets their type."""
        if len(column.levels) <= len(levels) and set(column.levels) <= set(levels):
            return column
        textual = not levels or any(isinstance(level, str) for level in levels)
        known, match = set(levels), matcher(levels, self._identity)
        numerals = {level: each for level in levels if (each := numeral(level))}
        gapped = not textual or len(numerals) == len(levels) or _are_codes(_numerals(numerals))

        def level(cell: Any) -> Any:
            if (found := match(cell)) in known:
                return found
            return None if gapped and is_gap(cell) else as_text(cell) if textual else self._identity(cell)

        cells = list(map(level, column.levels))
        if not textual:
            fit = [old for old, new in zip(column.levels, cells, strict=True) if not isinstance(new, str)]
            sort = "true or false" if isinstance(levels[0], bool) else "numbers"
            self._refuse_strays(column, set(fit), sort, expected=True)
        return replace(relabelled(column, cells), kind="category", declared=False)

    def _identity(self, cell: Any) -> Any:
        """What all spellings of a cell share. A spreadsheet turns ``007`` into 7, and ``true`` into TRUE."""
        if (each := numeral(cell)) and not each.unit:
            values = each.value(self.options.decimal or self._usual_decimal or "."), *each[:2]
            return next(value for value in values if value is not None)
        if len(moments := set(dates.readings(cell).values())) == 1:
            return moments.pop().isoformat()
        return BOOLEANS.get(text := word(str(cell)), text)

    def _numbers(self, column: Column, numerals: Mapping[Any, Numeral], expected: bool = False) -> Column:
        _, values = self._values(column, numerals, expected)
        if any(isinstance(value, int) and abs(value) > EXACT_INTEGERS for value in values.values()):
            return relabelled(column, list(map(values.get, column.levels)))
        return self._with_numbers(column, np.array(list(map(values.get, column.levels)), np.float64))

    def _values(
        self, column: Column, numerals: Mapping[Any, Numeral], expected: bool = False
    ) -> tuple[str, dict[Any, float]]:
        """The column's decimal mark, and what each numeral is with it."""
        decimal = self._decimal(column, numerals)
        values = {
            cell: value for cell, each in numerals.items() if (value := each.value(decimal)) is not None
        }
        self._refuse_strays(column, values, "numbers", expected)
        return decimal, values

    def _with_numbers(self, column: Column, numbers: Floats) -> Column:
        """The column with a number in place of each level."""
        floats = np.append(numbers, np.nan).take(column.values)
        return _whole_if_possible(self._without_marked_numbers(Column(column.name, "number", floats)))

    def _without_marked_numbers(self, column: Column) -> Column:
        marks = [
            each.with_point or 0 for each in map(numeral, self.options.missing) if each and not each.unit
        ]
        marked = np.isin(column.values, marks) if marks else None
        return column if marked is None else replace(column, values=np.where(marked, np.nan, column.values))

    def _decimal(self, column: Column, numerals: Mapping[Any, Numeral]) -> str:
        shown = Counter(decimal_marks(numerals.values()))
        if decimal := self.options.decimal or max(
            sorted(shown, reverse=True), key=shown.__getitem__, default=""
        ):
            return decimal
        doubtful = [cell for cell, each in numerals.items() if each.with_point != each.with_comma]
        if doubtful and self._usual_decimal is None:
            raise DataError(
                f"{self._cell(column, doubtful)}, which is {numerals[doubtful[0]].with_point} with a decimal "
                f"point and {numerals[doubtful[0]].with_comma} with a decimal comma; "
                "say which with decimal='.' or decimal=','."
            )
        return (self._usual_decimal if doubtful else None) or "."

    @cached_property
    def _usual_decimal(self) -> str | None:
        """The decimal mark of the file's other numbers."""
        marks: set[str] = set()
        for cells in self._glimpses:
            numerals = _numerals(cells)
            if len(numerals) == len(cells) and len(shown := set(decimal_marks(numerals.values()))) == 1:
                marks |= shown
        return marks.pop() if len(marks) == 1 else self.grid.decimal

    def _dates(self, column: Column, found: Mapping[Any, dates.Readings], expected: bool = False) -> Column:
        order = self.options.date_order or self._date_order(column, found)
        moments = {cell: each[order] for cell, each in found.items() if order in each}
        self._refuse_strays(column, moments, "dates", expected)
        times = [moment for moment in moments.values() if isinstance(moment, dt.datetime)]
        if all(time.tzinfo is None and time.time() == dt.time() for time in times):
            moments = {cell: dt.date(each.year, each.month, each.day) for cell, each in moments.items()}
        return relabelled(column, list(map(moments.get, column.levels)))

    def _from_serials(self, column: Column) -> Column:
        """Dates that lost their format in a spreadsheet, if the column's numbers can be that."""
        known = column.values[~column.missing()]
        if (
            column.kind != "number"
            or not len(known)
            or (known.astype(float).clip(*dates.SERIALS) != known).any()
        ):
            return column
        column = column.as_levels()
        return self._dates(column, {cell: dates.readings(dates.from_serial(cell)) for cell in column.levels})

    def _date_order(self, column: Column, found: Mapping[Any, dates.Readings]) -> str:
        orders = _best_orders(found)
        doubtful = [cell for cell, each in found.items() if len({each.get(order) for order in orders}) > 1]
        if doubtful and len(orders := orders & self._usual_orders or orders) > 1:
            meanings = sorted({str(found[doubtful[0]].get(order)) for order in orders} - {"None"})
            raise DataError(
                f"{self._cell(column, doubtful)}, which may be {' or '.join(meanings)}; "
                f"say which with {' or '.join(f'date_order={order!r}' for order in sorted(orders))}."
            )
        return min(orders)

    @cached_property
    def _usual_orders(self) -> set[str]:
        """The orders that make sense of all the file's columns of dates."""
        columns = [found for cells in self._glimpses if len(found := _readings(cells)) == len(cells)]
        return set(dates.ORDERS).intersection(*map(_best_orders, columns))

    @cached_property
    def _glimpses(self) -> list[list[Any]]:
        return [
            [cell for cell in column.levels[:GLIMPSE] if not is_gap(cell)] for column in self.grid.columns
        ]

    def _refuse_strays(self, column: Column, understood: Collection[Any], sort: str, expected: bool) -> None:
        strays = [cell for cell in column.levels if cell not in understood and not is_gap(cell)]
        if not strays:
            return
        if sort == "numbers" and numeral(strays[0]) and understood:
            sort = f"numbers written like {_shown(next(iter(understood)))}"
        why = f"the model knows it as {sort}" if expected else f"its other cells are {sort}"
        labels = "" if expected else f", or categorical=[{column.name!r}] if every cell is a label"
        raise DataError(
            f"{self._cell(column, strays)}, but {why}. Correct the cell, or pass "
            f"missing=[{_shown(strays[0])}] if it stands for a missing value{labels}."
        )

    def _cell(self, column: Column, cells: list[Any]) -> str:
        """The start of a message about the first of some cells."""
        row = int(np.argmax(column.values == column.levels.index(cells[0])))
        return f"Column {column.name!r} has {_shown(cells[0])} on {self.grid.place(row)}"


def _shown(cell: Any) -> str:
    text = as_text(cell)
    return repr(text if len(text) <= 80 else f"{text[:77]}...")


def _readings(cells: Iterable[Any]) -> dict[Any, dates.Readings]:
    return {cell: found for cell in cells if (found := dates.readings(cell))}


def _best_orders(found: Mapping[Any, dates.Readings]) -> set[str]:
    """The orders of day, month and year that make sense of the most cells."""
    counts = Counter(order for each in found.values() for order in each)
    orders = {order for order in dates.ORDERS if counts[order] == max(counts.values(), default=0)}
    examples = (cell for cell, each in found.items() if len(set(each.values())) > 1)
    return dates.customary(orders, next(examples, ""))


def _numerals(cells: Iterable[Any]) -> dict[Any, Numeral]:
    """The cells that are numbers in the column's usual unit."""
    found = {cell: each for cell in cells if (each := numeral(cell))}
    units = Counter(each.unit for each in found.values())
    if len(units) <= 1:
        return found
    usual = max(sorted(units), key=units.__getitem__)
    money = [unit for unit in units if is_money(unit)]
    allowed = {"", *money} if len(money) == 1 and usual in ("", *money) else {usual}
    return {cell: each for cell, each in found.items() if each.unit in allowed}


def _are_codes(numerals: Mapping[Any, Numeral]) -> bool:
    return any(map(is_code, numerals)) and all(as_text(cell).isdecimal() for cell in numerals)


def _prevail(column: Column, values: Collection[Any]) -> bool:
    """Whether a column is one of these values with some strays, and not text with some values."""
    words = [cell for cell in column.levels if cell not in values and not is_gap(cell)]
    if not words or not values:
        return bool(values)
    counts = level_counts(column)
    share = sum(map(counts.__getitem__, words)) / sum(counts[cell] for cell in (*words, *values))
    if share >= 0.1 and len({re.sub(r"\d", "", str(cell)) for cell in words}) > 2 * FEW:
        return False  # Ticket numbers, say, of which some have letters.
    return share <= 0.5 or len(values) > 2 * FEW * len(words)


def _are_labels(column: Column, numerals: Mapping[Any, Numeral]) -> bool:
    """Whether a few numbers are labels, as 3G and 4G are, or stand beside words too common for slips."""
    if len(numerals) > FEW:
        return False
    words = [n for cell, n in level_counts(column).items() if cell not in numerals and not is_gap(cell)]
    if words:
        return min(words) > 2
    return all(each.unit.isalpha() for each in numerals.values())


def _text(column: Column) -> Column:
    if texts_of(column) or set(map(type, column.levels)) <= {str}:
        return column
    return relabelled(column, list(map(as_text, column.levels)))


def _whole(cell: Any) -> Any:
    return int(cell) if isinstance(cell, float) and cell.is_integer() else cell


def _whole_if_possible(column: Column) -> Column:
    """Whole numbers as integers, so that a class reads 1 and not 1.0."""
    if column.values.dtype.kind != "f":
        return column
    for values in (column.values[:GLIMPSE], column.values):
        if not ((values == np.floor(values)) & (np.abs(values) <= EXACT_INTEGERS)).all():
            return column
    return replace(column, values=column.values.astype(np.int64))
