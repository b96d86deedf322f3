"""Two groups of levels: all groupings where that is affordable, and else the cuts of a few good orders."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from dtree_fp.data.arrays import Array, Bools, Floats, Ints, edges, frozen, ranges
from dtree_fp.data.schema import Feature
from dtree_fp.grow.kernels.summing import sum_both_ways
from dtree_fp.grow.protocols.candidates import SUMS_A_BATCH, padded
from dtree_fp.grow.protocols.scorer import quotient
from dtree_fp.grow.protocols.splitter import GroupSplitter, Offer, Runs, Splitter
from dtree_fp.grow.splits import level_sets
from dtree_fp.model.conditions import Condition

MOST_LEVELS_ENUMERATED = 12
MOST_CLASS_ORDERS = 8

# A column with more levels than this, and less weight than this for each, looks like an id.
ID_LEVELS = ID_WEIGHT = 10


@dataclass(frozen=True, repr=False)
class Subsets(GroupSplitter):
    takes_gaps = True

    def last_resort(self, levels: Ints, weight: Floats) -> Bools:
        return (levels > ID_LEVELS) & (weight < ID_WEIGHT * levels)

    def offers(self, runs: Runs) -> Iterator[Offer]:
        """One order's cuts come first, so that skipping the rest, where that is exact, changes no tie."""
        layout, everyone = runs.layout, np.arange(len(runs.sizes))
        weights = layout.weights(runs.sums)
        means, unsettled = quotient(runs.sums[layout.measured], weights), runs.sizes > 2
        if not layout.schema.classes:
            scale = np.sqrt(np.maximum.reduceat(means[1], runs.bounds[:-1]))
            yield _cuts(runs, everyone, quotient(means[0], scale.repeat(runs.sizes)))
        elif layout.masses <= 2:
            yield _cuts(runs, everyone, means[-1])
        else:
            yield from _class_orders(runs, means, weights)
        if runs.free:
            unsettled &= layout.masses > 2 and np.count_nonzero(runs.totals[: layout.masses], axis=0) > 2
        unsettled &= runs.sizes <= MOST_LEVELS_ENUMERATED
        for size in sorted(set(runs.sizes[unsettled].tolist())):
            columns, count = (
                (unsettled & (runs.sizes == size)).nonzero()[0],
                SUMS_A_BATCH // (layout.size << size) + 1,
            )
            for start in range(0, len(columns), count):
                yield _groupings(runs, columns[start : start + count], size)

    def conditions(
        self, feature: Feature, codes: Sequence[float], ways: Sequence[int], heaviest: int, note: Any
    ) -> Sequence[Condition]:
        # If the missing rows stand alone, all levels go the other way, unseen ones too.
        return level_sets(feature, codes, ways, heaviest if len(set(ways)) > 1 else ways[0], 2)

    def __repr__(self) -> str:
        return "subsets()"


def subsets() -> Splitter:
    """Two groups of a categorical feature's levels, as in CART.

    The best grouping is found for up to 12 levels in a node. It is found for any number where no minimum
    weight applies and the scorer is the gain of variance or, with two classes, of a concave impurity.
    """
    return Subsets()


def _class_orders(runs: Runs, shares: Floats, weights: Floats) -> Iterator[Offer]:
    """By the share of the heaviest class; and for too many levels to enumerate, in several more ways."""
    totals, each = runs.totals[: len(shares)], np.arange(len(weights))
    by_weight = np.argsort(-(totals / totals.max(axis=0)).round(10), axis=0, kind="stable")
    yield _cuts(runs, np.arange(len(runs.sizes)), -shares[by_weight[0].repeat(runs.sizes), each])
    classes = np.count_nonzero(totals, axis=0) * (runs.sizes > MOST_LEVELS_ENUMERATED)
    for rank in range(min(MOST_CLASS_ORDERS, classes.max())):
        if len(columns := (classes > max(rank, 2)).nonzero()[0]):
            sizes = runs.sizes[columns]
            own = ranges(runs.bounds[columns], sizes)
            keys = -shares[by_weight[rank, columns].repeat(sizes), own]
            yield _cuts(
                runs, columns, keys if rank else _principal_scores(shares[:, own], weights[own], sizes)
            )


def _cuts(runs: Runs, columns: Ints, keys: Floats) -> Offer:
    """The levels up to each place in the order of their keys (from -2 to 2), against the rest."""
    sizes = runs.sizes[columns]
    # Rounded, keys that are equal but for the order of summing stay in the order of their levels.
    ranks = ((keys + 2) * 2**33 + 0.3).astype(np.int64) + (columns << 36).repeat(sizes)
    order = ranges(runs.bounds[columns], sizes)[ranks.argsort(kind="stable")]
    bounds, place = edges(sizes - 1), np.empty(runs.bounds[-1], np.int64)
    sums = np.empty((2, len(runs.sums), bounds[-1]))
    sum_both_ways(sums.size, runs.sums, order, sizes, sums, place)

    def ways(chosen: Ints, at: Ints) -> Ints:
        return 1 * (place[ranges(runs.bounds[at], runs.sizes[at])] > chosen.repeat(runs.sizes[at]))

    return Offer.of(columns, sizes - 1, sums, ways)


def _groupings(runs: Runs, columns: Ints, size: int) -> Offer:
    sides = _all_sides(size)
    count, levels = sides.shape[2], padded(runs.sums, runs.bounds[columns], runs.sizes[columns])
    # Each side is summed for itself, so that an absent class is exactly zero.
    sums = (levels.transpose(1, 2, 0).reshape(-1, size) @ sides).reshape(2, len(runs.sums), -1)

    def ways(chosen: Ints, at: Ints) -> Ints:
        return np.asarray(sides[1].T[chosen % count], np.int64).ravel()

    return Offer.of(columns, np.full(len(columns), count), sums, ways)


@lru_cache
def _all_sides(size: int) -> Floats:
    """``[side, level, grouping]`` is 1 where the level is on that side. The first level is on the first."""
    second = (2 * np.arange(1, 2 ** (size - 1)) >> np.arange(size)[:, None]) & 1
    return frozen(np.array([1 - second, second], np.float64))


def _principal_scores(shares: Floats, weights: Floats, sizes: Ints) -> Floats:
    """Each level's place along the direction in which class shares vary most (Coppersmith et al., 1999)."""

    def by_column(values: Floats) -> Array:
        return np.add.reduceat(values, edges(sizes)[:-1], axis=-1).repeat(sizes, axis=-1)

    weights = weights / by_column(weights)
    centred = shares - by_column(shares * weights)
    scores: Floats = np.sqrt(np.arange(1, len(shares) + 1)) @ centred
    for _ in range(8):
        direction = by_column(centred * (scores * weights))
        # Where the levels do not differ, what is left is rounding noise, which must not be blown up.
        length = np.sqrt((direction**2).sum(axis=0))
        scores = quotient((centred * direction).sum(axis=0), length * (length > 1e-20))
    return scores
