"""Arrow arrays as columns."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from dtree_fp.data.arrays import Array
from dtree_fp.data.columns import EXACT_INTEGERS, Column, from_array, from_cells, with_declared_levels
from dtree_fp.data.schema import is_missing


def from_arrow(name: str, array: Any) -> Column:
    """A column from an Arrow array, chunked or not."""
    kind = array.type
    if pa.types.is_dictionary(kind) and pa.types.is_temporal(kind.value_type):
        return from_arrow(name, array.cast(kind.value_type))
    if pa.types.is_dictionary(kind):
        return _from_dictionary(name, array)
    if pa.types.is_floating(kind) or (pa.types.is_integer(kind) and not _loses_digits(array)):
        return from_array(name, _numpy(array))
    if pa.types.is_timestamp(kind):
        return Column(name, "datetime", _numpy(array), utc=kind.tz is not None)
    if pa.types.is_date(kind):
        return from_array(name, _numpy(array).astype("M8[D]"))
    if pa.types.is_duration(kind):
        return from_array(name, _numpy(array))
    if pa.types.is_string_view(kind):
        array = array.cast(pa.large_string())
    if array.type in (pa.string(), pa.large_string(), pa.bool_(), pa.int64(), pa.uint64()):
        codes, distinct = factorized(array)
        return Column(name, "category", codes, tuple(distinct.to_pylist()))
    return from_cells(name, array.to_pylist())


def factorized(array: Any) -> tuple[Array, Any]:
    """Each cell's position among the distinct cells (-1 for a null), and an Arrow array of those."""
    encoded = array.dictionary_encode()
    if isinstance(encoded, pa.ChunkedArray):
        encoded = encoded.combine_chunks()
    indices = encoded.indices.cast(pa.int32())
    return _numpy(indices.fill_null(-1) if indices.null_count else indices), encoded.dictionary


def _numpy(array: Any) -> Array:
    values: Array = array.to_numpy(zero_copy_only=False)
    return values


def _loses_digits(integers: Any) -> bool:
    """With a null among them, integers become floats."""
    ends = pc.min_max(integers).as_py().values() if integers.null_count else ()
    return any(abs(end or 0) > EXACT_INTEGERS for end in ends)


def _from_dictionary(name: str, array: Any) -> Column:
    """Only an ordered dictionary declares its levels: the order of any other is an accident of the rows."""
    codes, distinct = factorized(array)
    entries = distinct.to_pylist()
    if array.type.ordered:
        levels = [entry for entry in dict.fromkeys(entries) if not is_missing(entry)]
    else:
        held = Column(name, "category", codes, tuple(entries)).present().tolist()
        levels = sorted({entries[at] for at in held if not is_missing(entries[at])})
    positions = {level: position for position, level in enumerate(levels)}
    recoded = np.array([*(positions.get(entry, -1) for entry in entries), -1])
    return with_declared_levels(name, recoded.take(codes), levels, array.type.ordered)
