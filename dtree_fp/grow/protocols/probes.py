"""Spot checks of an impurity, for the properties that let the search do less."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from dtree_fp.data.arrays import Floats, frozen
from dtree_fp.data.errors import StrategyError
from dtree_fp.data.folds import mixed
from dtree_fp.grow.protocols.impurity import Impurity

PROBES = 192


def check_concave(measure: Impurity, classes: int) -> None:
    """Check the two facts that the search relies on: no cost is negative, and pooling never saves any."""
    totals, weights = _count_probes(classes) if classes else _moment_probes()
    one, other, pooled = costs = (measure.measure(totals, weights) * weights).reshape(3, -1)
    slack = 1e-9 * np.abs(costs).max()
    if costs.min() < -slack:
        at = costs.argmin()
        raise StrategyError(
            f"{measure!r} claims concave=True, but is negative at {(totals[:, at] / weights[at]).tolist()}; "
            "drop the claim, or add a constant."
        )
    if (excess := one + other - pooled).max() > slack:
        ends = [
            (totals[:, at] / weights[at]).round(4).tolist()
            for at in excess.argmax() + np.array([0, len(one)])
        ]
        raise StrategyError(
            f"{measure!r} claims concave=True, but it is not concave between {ends[0]} and {ends[1]}; "
            "drop the claim, and every candidate will be scored."
        )


def is_symmetric(measure: Impurity, classes: int) -> bool:
    """Whether the impurity minds neither the order of the classes, nor whether absent ones are there."""
    try:
        for pair in _rearranged_probes(classes):
            one, other = (measure.measure(counts, counts.sum(axis=0)) for counts in pair)
            if (np.abs(one - other) > 1e-12 * np.abs(one)).any():
                return False
    except Exception:  # It cannot do without some class. Any real fault will show on the real sums.
        return False
    return True


def _rearranged_probes(classes: int) -> Iterator[tuple[Floats, Floats]]:
    """Counts of all classes, with the same shuffled; then of a few, in every place, with the same packed."""
    dense = np.floor(99 * _draws(classes, PROBES) ** 3) + 1
    yield dense, np.take_along_axis(dense, _draws(PROBES, classes).argsort(axis=1).T, axis=0)
    for present in (2, 3):
        for first in range(0, max(classes, PROBES), PROBES):
            each = np.arange(PROBES)
            packed = np.floor(99 * _draws(present, PROBES)) + 1
            packed[0, :] += 50 * present
            sparse = np.zeros((classes, PROBES))
            stride = 1 + each // classes % (classes // present)
            sparse[(first + each + np.arange(present)[:, None] * stride) % classes, each] = packed
            yield sparse, packed


def _draws(*shape: int) -> Floats:
    """Fixed numbers in [0, 1) that look random, without the time that ``np.random`` takes to load."""
    return (mixed(np.arange(np.prod(shape), dtype=np.uint64)) / 2.0**64).reshape(shape)


@lru_cache(maxsize=8)
def _count_probes(classes: int) -> tuple[Floats, Floats]:
    """Pairs of whole counts, both far apart and near, skewed and with absent classes; then their sums."""
    sizes, skews, present = _draws(3, 2, classes, PROBES)
    one, other = np.floor(40 * sizes ** (1 + 3 * skews[0, :1])) * (present < min(0.85, 4 / classes))
    each = np.arange(PROBES)
    one[each % classes, each] += 1
    other[(each + 1) % classes, each] += 1
    other[:, ::2] = one[:, ::2] + other[:, ::2] // 8
    totals = np.concatenate([one, other, one + other], axis=1)
    return frozen(totals), frozen(totals.sum(axis=0))


@lru_cache(maxsize=1)
def _moment_probes() -> tuple[Floats, Floats]:
    means, spreads = _draws(2, 2, PROBES)
    one, other = np.stack([4 * means - 2, (4 * means - 2) ** 2 + spreads**4], axis=1)
    return frozen(np.concatenate([one, other, one + other], axis=1)), frozen(np.repeat([1.0, 1, 2], PROBES))
