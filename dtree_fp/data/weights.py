"""The forms that ``weights=`` takes, as one weight for each row."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from dtree_fp.data.arrays import Floats, Ints
from dtree_fp.data.columns import Column
from dtree_fp.data.errors import DataError, listing
from dtree_fp.data.schema import Feature
from dtree_fp.data.table import as_column


def row_weights(weights: Any, target: Column) -> Floats:
    """A new array of weights. ``"balanced"`` gives ones, for it has to wait until the classes are known."""
    if weights is None or isinstance(weights, str):
        return np.ones(len(target))
    if isinstance(weights, Mapping):
        result = _by_class(weights, target.as_levels())
    else:
        result = _numbers(weights if isinstance(weights, Column) else as_column("weights", weights))
    if len(result) != len(target):
        raise DataError(f"Got {len(result)} weights for {len(target)} rows; pass one weight for each row.")
    # Weights are multiplied and squared, and must neither overflow nor vanish.
    if len(bad := np.flatnonzero(~((result == 0) | ((result >= 1e-300) & (result <= 1e100))))):
        raise DataError(
            f"The weight of row {bad[0]} is {result[bad[0]]}; weights must be 0, or from 1e-300 to 1e100."
        )
    if not result.any():
        raise DataError("All weights are zero, which leaves no rows; give some row a positive weight.")
    return result


def balanced(classes: Ints) -> Floats:
    """Weights that give each class the same total, and average 1."""
    counts = np.bincount(classes)
    weights: Floats = len(classes) / (np.count_nonzero(counts) * counts[classes])
    return weights


def _numbers(column: Column) -> Floats:
    try:
        return column.encode(Feature(column.name)).copy()
    except DataError:
        raise DataError(f"The weights ({column.name!r}) hold more than numbers; correct them.") from None


def _by_class(weights: Mapping[Any, Any], target: Column) -> Floats:
    if unknown := [label for label in weights if label not in target.levels]:
        raise DataError(
            f"weights= names {listing(unknown)}, but the classes are {listing(target.levels)}; use those."
        )
    return _numbers(as_column("weights", [*(weights.get(label, 1) for label in target.levels), 1]))[
        target.values
    ]
