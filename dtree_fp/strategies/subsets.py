"""Two groups of levels: all groupings where that is affordable, and else the cuts of a few good orders."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np

from dtree_fp.data.arrays import Array, Floats, Ints, frozen
from dtree_fp.data.schema import Feature
from dtree_fp.grow.candidates import SUMS_A_BATCH
from dtree_fp.grow.scorer import quotient
from dtree_fp.grow.splits import level_sets
from dtree_fp.grow.splitter import GroupSplitter, Offer, Runs, Splitter
from dtree_fp.model.conditions import Condition

MOST_LEVELS_ENUMERATED = 12
MOST_CLASS_ORDERS = 8

# A column with more levels than this, and less weight than this for each, looks like an id.
ID_LEVELS = ID_WEIGHT = 10


@dataclass(frozen=True, repr=False)
class Subsets(GroupSplitter):
    def last_resort(self, levels: Ints, weight: Floats) -> Array:
        return (levels > ID_LEVELS) & (weight < ID_WEIGHT * levels)

    def offers(self, runs: Runs) -> Iterator[Offer]:
        """The cuts of the first order lead, so that skipping the others, where exact, changes no tie."""
        everyone, layout = np.arange(len(runs.sizes)), runs.layout
        weights = layout.weights(runs.sums, axis=1)
        means = quotient(runs.sums[:, layout.measured], weights[:, None])
        if layout.schema.classes:
            totals = runs.sums[:, layout.measured].sum(axis=0)
            by_weight = np.argsort(-(totals / totals.max(axis=0)).round(10), axis=0, kind="stable")
            classes = np.count_nonzero(totals, axis=0)
            yield _cuts(runs, everyone, -means[:, by_weight[0], everyone])
        else:
            classes = np.full(len(everyone), 2)
            yield _cuts(runs, everyone, quotient(means[:, 0], np.sqrt(means[:, 1].max(axis=0))))

        wide = runs.sizes > MOST_LEVELS_ENUMERATED
        if len(mixed := (wide & (classes > 2)).nonzero()[0]):
            yield _cuts(runs, mixed, _principal_scores(means[..., mixed], weights[:, mixed]))
            for rank in range(1, min(MOST_CLASS_ORDERS, classes[mixed].max())):
                mixed = mixed[classes[mixed] > rank]
                yield _cuts(runs, mixed, -means[:, by_weight[rank, mixed], mixed])
        unsettled = ~wide & (runs.sizes > 2) & ((classes > 2) | (not runs.free))
        for size in np.unique(runs.sizes[unsettled]).tolist():
            columns, count = (
                (unsettled & (runs.sizes == size)).nonzero()[0],
                SUMS_A_BATCH // (layout.size << size) + 1,
            )
            for start in range(0, len(columns), count):
                yield _groupings(runs, columns[start : start + count], size)

    def conditions(
        self, feature: Feature, codes: Sequence[float], ways: Sequence[int], heaviest: int, note: Any
    ) -> Sequence[Condition]:
        return level_sets(feature, codes, ways, heaviest, 2)

    def __repr__(self) -> str:
        return "subsets()"


def subsets() -> Splitter:
    """Two groups of a categorical feature's levels, as in CART.

    The best grouping is found for up to 12 levels in a node, and for any number where the scorer is the gain
    of variance, or of a concave impurity with two classes, and there is no minimum weight.
    """
    return Subsets()


def _cuts(runs: Runs, columns: Ints, keys: Floats) -> Offer:
    """The levels up to each place in the order of their keys, against the rest."""
    run, sizes = np.arange(len(keys))[:, None], runs.sizes[columns]
    # Rounded, keys that are equal but for the order of summing stay in the order of their levels.
    order = np.argsort(np.where(run < sizes, keys.round(10), np.inf), axis=0, kind="stable")
    running = runs.sums.transpose(1, 0, 2)[:, order, columns].cumsum(axis=1)
    sums = np.array([running, running[:, -1:] - running])

    def ways(attempts: Ints, at: Ints) -> Ints:
        return 1 * (np.argsort(order[:, at], axis=0) > attempts)

    return Offer(columns, sums, run < sizes - 1, ways)


def _groupings(runs: Runs, columns: Ints, size: int) -> Offer:
    sides = _all_sides(size)
    # Each side is summed for itself, so that an absent class is exactly zero.
    sums = sides[:, None] @ runs.sums[:size, :, columns].transpose(1, 0, 2)
    valid = np.ones((sides.shape[1], len(columns)), np.bool_)
    return Offer(columns, sums, valid, lambda attempts, _: sides[1, attempts].T.astype(np.int64), late=True)


@lru_cache
def _all_sides(size: int) -> Floats:
    """``[side, grouping, level]`` is 1 where the level is on that side. The first level is on the first."""
    second = (2 * np.arange(1, 2 ** (size - 1))[:, None] >> np.arange(size)) & 1
    return frozen(np.array([1 - second, second], np.float64))


def _principal_scores(shares: Floats, weights: Floats) -> Floats:
    """Each level's place along the direction in which class shares vary most (Coppersmith et al., 1999)."""
    weights = weights / weights.sum(axis=0)
    centred = shares - (shares * weights[:, None]).sum(axis=0)
    scores: Floats = (centred * np.sqrt(np.arange(1, shares.shape[1] + 1))[:, None]).sum(axis=1)
    for _ in range(8):
        direction = np.einsum("lkc,lc->kc", centred, scores * weights)
        # Where the levels do not differ, what is left is rounding noise, which must not be blown up.
        length = np.sqrt((direction**2).sum(axis=0))
        scores = np.einsum("lkc,kc->lc", centred, quotient(direction, length * (length > 1e-20)))
    return scores
