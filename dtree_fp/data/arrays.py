"""Names for array types, and small array idioms that every layer uses."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Floats: TypeAlias = NDArray[np.float64]
Ints: TypeAlias = NDArray[np.int64]
Bools: TypeAlias = NDArray[np.bool_]

# Sums that differ by less than this share of their size are equal but for rounding.
ROUNDING = 1e-11


def frozen(array: Array) -> Array:
    """Mark an array that the caller owns as read-only."""
    array.flags.writeable = False
    return array


def edges(sizes: Array) -> Ints:
    """Where each of consecutive groups starts, followed by where the last one ends."""
    result = np.zeros(len(sizes) + 1, np.int64)
    sizes.cumsum(out=result[1:])
    return result


def owners(sizes: Array) -> Ints:
    """For each member of consecutive groups, the number of its group."""
    return np.arange(len(sizes)).repeat(sizes)


def ranges(starts: Array, sizes: Array) -> Ints:
    """``range(start, start + size)`` for each pair, joined."""
    bounds = edges(sizes)
    joined: Ints = np.arange(bounds[-1]) + (starts - bounds[:-1]).repeat(sizes)
    return joined


def run_starts(keys: Array) -> Ints:
    """Where each run of equal keys starts."""
    changes = np.ones(len(keys), np.bool_)
    np.not_equal(keys[1:], keys[:-1], out=changes[1:])
    return changes.nonzero()[0]


def first_heaviest(weights: Array) -> Ints:
    """Along the last axis, the first position whose weight is within rounding of the greatest."""
    position: Ints = (weights >= weights.max(axis=-1, keepdims=True) * (1 - ROUNDING)).argmax(axis=-1)
    return position


def first_reaching(values: Array, bounds: Array, bars: Array) -> Ints:
    """In each of consecutive groups, the position of the first value that reaches its bar, as one must."""
    positions = (values >= bars.repeat(bounds[1:] - bounds[:-1])).nonzero()[0]
    return positions.take(positions.searchsorted(bounds[:-1]))


def objects(values: Any) -> Array:
    """A flat array of the values as they are, even if they are tuples."""
    return np.fromiter(values, object, len(values))
