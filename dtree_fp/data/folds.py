"""Cross-validation folds that do not depend on the order of the rows."""

from typing import Any

import numpy as np

from dtree_fp.data.arrays import Array, Ints
from dtree_fp.data.build import as_dataset
from dtree_fp.data.dataset import Dataset
from dtree_fp.data.errors import DataError


def folds(data: Any, k: int = 10, seed: int = 0) -> tuple[tuple[Dataset, Dataset], ...]:
    """``k`` stratified ``(train, test)`` pairs. Shuffling the rows changes no fold's content."""
    data = as_dataset(data)
    numbers = fold_numbers(data, k, seed)
    return tuple((data.take(numbers != fold), data.take(numbers == fold)) for fold in range(k))


def fold_numbers(data: Dataset, k: int, seed: int) -> Ints:
    """The fold in which each row is tested."""
    if not isinstance(k, int | np.integer) or not 2 <= k <= len(data):
        raise DataError(f"Got k={k!r} folds for {len(data)} rows; pass from 2 up to the number of rows.")
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise DataError(f"Got seed={seed!r}; pass a whole number, 0 or more.")
    order = canonical_order(data)
    draws = np.random.default_rng(seed).permutation(len(data))
    # For regression, each k neighbouring targets are a stratum.
    strata = data.y[order] if data.schema.classes else np.arange(len(data)) // k
    numbers = np.empty(len(data), np.int64)
    numbers[order[np.argsort(strata * len(data) + draws)]] = np.arange(len(data)) % k
    return numbers


def canonical_order(data: Dataset) -> Ints:
    """The rows by target, and then in an order that only their content decides."""
    ignored = [data.ignored[name] for name in sorted(data.ignored)]
    # Weights only order rows that are otherwise alike, so rescaling them changes no fold.
    order = np.argsort(data.weights, kind="stable")
    order = order[np.argsort(fingerprints([*data.codes, *ignored])[order], kind="stable")]
    return order[np.argsort(data.y[order], kind="stable")]


def fingerprints(columns: list[Array]) -> Array:
    """A 64-bit hash of each row of some float columns, the same in every process."""
    prints = np.zeros(len(columns[0]), np.uint64)
    for column in columns:
        # Adding zero folds -0.0 into 0.0, and NaNs come in many bit patterns.
        prints = mixed(prints ^ np.where(column == column, column + 0.0, np.nan).view(np.uint64))
    return prints


def mixed(bits: Array) -> Array:
    """Unsigned 64-bit integers scrambled one to one, as in the SplitMix64 generator."""
    bits = bits + np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    scrambled: Array = bits ^ (bits >> np.uint64(31))
    return scrambled
