"""The many distinct cells of a large column, left in Arrow, and reduced to a few that stand for them all."""

import math
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dtree_fp.data.arrays import Array, Floats
from dtree_fp.data.arrow import from_arrow
from dtree_fp.data.columns import Column
from dtree_fp.data.files.numerals import numeral

BATCH = 4096
ZERO, ONE = b"01"
NOT_DIGITS = bytes(set(range(256)) - set(b"0123456789"))
# With an exponent or digits of another script, a shape does not tell what a cell's digits are worth.
IRREGULAR = re.compile(r"[eE].?\d|(?![01])\d")
DAY_AND_CLOCK = r"(?is)^(?P<day>.*?)(?P<clock>(?:T|,? +)\p{Nd}{1,2}:.*)?$"


@dataclass(frozen=True, eq=False)
class Texts(Sequence[str]):
    """Distinct tidy cells, as a column's levels. They become Python's strings only if they are asked for."""

    array: Any

    def __len__(self) -> int:
        return len(self.array)

    def __getitem__(self, at: Any) -> Any:
        found = self.array[at]
        return found.to_numpy(zero_copy_only=False).tolist() if isinstance(at, slice) else found.as_py()

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(self[at : at + BATCH] for at in range(0, len(self), BATCH))

    def without(self, marks: Collection[str], column: Column) -> Column:
        """A column whose values are positions here, with some cells missing and the others for its levels."""
        kept = pc.invert(pc.is_in(self.array, pa.array(marks, pa.string()))).to_numpy(zero_copy_only=False)
        positions = np.append(np.where(kept, kept.cumsum() - 1, -1), -1)
        levels: Any = Texts(self.array.filter(kept)) if kept.any() else ()
        return replace(column, values=positions.take(column.values), levels=levels)

    def in_order(self, column: Column) -> Column:
        """Their column with a sorted tuple for its levels, of which a dataset makes short work."""
        order = pc.array_sort_indices(self.array).to_numpy()
        positions = np.full(len(self) + 1, -1)
        positions[order] = np.arange(len(self))
        return replace(
            column, values=positions.take(column.values), levels=tuple(Texts(self.array.take(order)))
        )

    def days_and_clocks(self) -> tuple[Column, Column]:
        """Each cell's part before a time of day, and the rest. Few of either make up many moments."""
        days, clocks = pc.extract_regex(self.array, DAY_AND_CLOCK).flatten()
        return from_arrow("", days), from_arrow("", pc.if_else(pc.equal(clocks, ""), None, clocks))

    def shapes(self) -> Column:
        """Each cell with 1 for every digit but a leading 0: ``$2,345.07`` is written as ``$1,111.01`` is."""
        offsets, data = contents(self.array)
        digit = data - ZERO < 10
        inner = np.roll(digit, 1)
        inner[offsets[:-1]] = False
        return from_arrow("", _array(offsets, np.where(digit & (inner | (data != ZERO)), ONE, data)))

    def numbers(self, shapes: Column, values: Sequence[float | None], decimal: str) -> Floats:
        """The cells as numbers, given those of their shapes, which show each sign and power of ten."""
        digits = [shape.encode().translate(None, NOT_DIGITS) for shape in shapes.levels]
        offsets = np.append(0, np.array(list(map(len, digits))).take(shapes.values).cumsum())
        wholes = _array(offsets, contents(self.array)[1].tobytes().translate(None, NOT_DIGITS))
        powers = pa.array(map(_power, shapes.levels, digits, values), pa.string()).take(shapes.values)
        sizes = pc.binary_join_element_wise(wholes, powers, "e").cast(pa.float64())
        signs = np.array(values, np.float64).take(shapes.values)
        numbers: Floats = np.copysign(sizes.to_numpy(zero_copy_only=False), signs)
        others = np.flatnonzero(np.isnan(numbers) & ~np.isnan(signs))
        cells = self.array.take(others).to_pylist()
        numbers[others] = [each and each.value(decimal) for each in map(numeral, cells)]
        return numbers


def contents(array: Any) -> tuple[Array, Array]:
    """Where each string of a whole, unsliced array starts and the last one ends, and their bytes."""
    _, starts, data = array.buffers()
    offsets = np.frombuffer(starts, np.int32, len(array) + 1)
    return offsets, np.frombuffer(data, np.uint8, offsets[-1])


def _array(offsets: Array, data: Any) -> Any:
    return pa.StringArray.from_buffers(len(offsets) - 1, *map(pa.py_buffer, (offsets.astype(np.int32), data)))


def _power(shape: str, digits: bytes, value: float | None) -> str | None:
    """The power of ten by which a shape's value differs from its bare digits."""
    if value is None or not 0 < len(digits) < 100 or IRREGULAR.search(shape):
        return None
    return str(round(math.log10(abs(value) / int(digits)))) if value else "0"
