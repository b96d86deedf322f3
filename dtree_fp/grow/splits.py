"""From the engine's arrays to `Split` values, all at once."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache, partial
from itertools import repeat
from typing import Any

import numpy as np

from dtree_fp.data.arrays import ROUNDING, Array, Bools, Floats, Ints, edges, first_reaching, objects
from dtree_fp.data.schema import Feature, Schema, label_order
from dtree_fp.grow.job import Job
from dtree_fp.grow.picks import GAP_WAY, LANE, NONE_MET, RUNS, Picks
from dtree_fp.grow.plan import Plan
from dtree_fp.grow.protocols.splitter import CutSplitter, GroupSplitter
from dtree_fp.model.bulk import alike, many, unchecked
from dtree_fp.model.conditions import Condition, Interval, Levels
from dtree_fp.model.split import Split
from dtree_fp.model.steps import Steps


@dataclass(frozen=True, eq=False)
class Recipes:
    """What is kept of a `Plan` to make its splits from, with the ``weights`` of its children."""

    picks: Picks
    arity: Ints
    around: Floats
    run_codes: Floats
    weights: Floats

    @staticmethod
    def of(plan: Plan, weights: Floats) -> "Recipes":
        return Recipes(plan.picks, plan.arity, plan.around, plan.run_codes, weights)

    @staticmethod
    def joined(parts: "Sequence[Recipes]") -> "Recipes":
        columns = zip(
            *((part.arity, part.around, part.run_codes, part.weights) for part in parts), strict=True
        )
        arrays = (np.concatenate(column, axis=-1) for column in columns)
        return Recipes(Picks.joined([part.picks for part in parts]), *arrays)


@dataclass(frozen=True, eq=False)
class Splits:
    """Some splits: those that are ``on_numbers`` as a column each of ``cuts``, and the ``others`` as values.

    A cut is its feature, whether its upper side comes first, the child that takes missing values, and whether
    training met none.
    """

    schema: Schema
    on_numbers: Bools
    cuts: Ints
    thresholds: Floats
    others: list[Split]

    @staticmethod
    def of(job: Job, recipes: Recipes) -> "Splits":
        """Missing values that training never met go to the heaviest child."""
        schema, (lane, gap_way, run_count) = job.data.schema, recipes.picks.facts[[LANE, GAP_WAY, RUNS]]
        features, heaviest = job.features[lane], _heaviest(recipes.weights, recipes.arity)
        takers, assumed = np.where(gap_way < 0, heaviest, gap_way), gap_way == NONE_MET
        is_cut = (run_count == 0) & ~np.isnan(recipes.around[1])
        on_numbers = is_cut & np.array([each.kind == "number" for each in schema.features])[features]
        thresholds = np.zeros(len(lane))
        for splitter, own in job.splitters:
            if isinstance(splitter, CutSplitter) and len(at := (own[lane] & is_cut).nonzero()[0]):
                thresholds[at] = splitter.place(job.whole, features[at], *recipes.around[:, at])
        at = (~on_numbers).nonzero()[0]
        details = (array[at].tolist() for array in (lane, is_cut, thresholds, heaviest, takers, assumed))
        others = _other_splits(job, recipes, at, zip(*details, strict=True)) if len(at) else []
        cuts = np.array([features, job.upper_first[lane], takers, assumed]).compress(on_numbers, axis=1)
        return Splits(schema, on_numbers, cuts, thresholds[on_numbers], others)

    def steps(self) -> Steps:
        features, upper_first, takers, _ = self.cuts
        others = Steps.of(self.schema, ((split.feature, split.conditions) for split in self.others))
        return Steps.of_cuts(features, self.thresholds, upper_first, takers).merged(others, self.on_numbers)

    def values(self) -> list[Split]:
        """Each as a `Split`. Equal ones are one object."""
        splits, places = np.empty(len(self.on_numbers), object), self.on_numbers.nonzero()[0]
        splits[~self.on_numbers] = objects(self.others)
        features, upper_first, takers, assumed = self.cuts
        for order in set(upper_first.tolist()):
            at = (upper_first == order).nonzero()[0]
            chosen, like = alike(self.thresholds[at], 4 * features[at] + 2 * takers[at] + assumed[at])
            details = (array[at[chosen]] for array in (features, self.thresholds, takers, assumed == 1))
            splits[places[at]] = objects(_number_cuts(self.schema, bool(order), *details))[like]
        return list(splits.tolist())


def _heaviest(weights: Floats, arity: Ints) -> Ints:
    """In each family, the first child within rounding of the heaviest."""
    bounds = edges(arity)
    return (
        first_reaching(weights, bounds, np.maximum.reduceat(weights, bounds[:-1]) * (1 - ROUNDING))
        - bounds[:-1]
    )


def _number_cuts(
    schema: Schema, upper_first: bool, features: Ints, thresholds: Floats, takers: Ints, assumed: Array
) -> list[Split]:
    """Nearly all the splits of a large tree, and so made in bulk."""

    def side(child: int, low: Any, high: Any, low_closed: bool, high_closed: bool) -> list[Interval]:
        takes = takers == child
        ends = {
            "low": low,
            "high": high,
            "low_closed": repeat(low_closed),
            "high_closed": repeat(high_closed),
        }
        return many(
            Interval, **ends, missing=takes.tolist(), empty=repeat(False), assumed=(takes & assumed).tolist()
        )

    bounds = thresholds.tolist()
    lower = side(upper_first, repeat(None), bounds, False, not upper_first)
    upper = side(not upper_first, bounds, repeat(None), upper_first, True)
    pairs = zip(upper, lower, strict=True) if upper_first else zip(lower, upper, strict=True)
    return many(Split, feature=objects(schema.names).take(features).tolist(), conditions=pairs)


def _other_splits(
    job: Job, recipes: Recipes, wanted: Ints, details: Iterable[tuple[Any, ...]]
) -> list[Split]:
    """The splits that are not cuts of numbers. Equal ones are made once."""
    picks, bounds = recipes.picks, edges(recipes.picks.facts[RUNS])
    codes, ways = tuple(recipes.run_codes.tolist()), tuple(picks.routes[1].tolist())
    runs = map(slice, bounds[wanted].tolist(), bounds[wanted + 1].tolist())
    notes = [None] * len(wanted) if picks.notes is None else picks.notes[wanted].tolist()
    make = cache(partial(_other_split, job))
    return [
        make(codes[own], ways[own], note, *rest) for own, note, rest in zip(runs, notes, details, strict=True)
    ]


def _other_split(
    job: Job,
    codes: tuple[float, ...],
    ways: tuple[int, ...],
    note: Any,
    lane: int,
    is_cut: bool,
    threshold: float,
    heaviest: int,
    taker: int,
    assumed: bool,
) -> Split:
    splitter, feature = job.lanes[lane].splitter, job.data.schema.features[job.lanes[lane].feature]
    upper_first = bool(job.upper_first[lane])
    if is_cut:
        conditions = _cut_conditions(feature, threshold, upper_first, heaviest)
    elif ways and isinstance(splitter, GroupSplitter):
        conditions = splitter.conditions(feature, codes, ways, heaviest, note)
    else:
        known = (
            (Levels(complement=True), Levels()) if feature.has_levels else (Interval(), Interval(empty=True))
        )
        conditions = known[::-1] if upper_first else known
    return unchecked(Split, feature.name, _taking_missing(conditions, taker, assumed))


def _cut_conditions(
    feature: Feature, threshold: float, upper_first: bool, heaviest: int
) -> Sequence[Condition]:
    if feature.has_levels:
        codes = range(len(feature.levels))
        ways = [int(code < threshold if upper_first else code > threshold) for code in codes]
        return level_sets(feature, codes, ways, heaviest, 2)
    bound = feature.decode(threshold)
    sides = Interval(high=bound, high_closed=not upper_first), Interval(low=bound, low_closed=upper_first)
    return sides[::-1] if upper_first else sides


def level_sets(
    feature: Feature, codes: Sequence[float], ways: Sequence[int], rest: int, arity: int
) -> list[Condition]:
    """Each child with its own levels, but for child ``rest``, which takes all that the others do not."""
    members: list[list[Any]] = [[] for _ in range(arity)]
    for code, way in zip(codes, ways, strict=True):
        if way != rest:
            members[way].append(feature.levels[int(code)])
    members[rest] = [level for own in members for level in own]
    return [
        unchecked(Levels, tuple(sorted(own, key=label_order)), way == rest, False, False)
        for way, own in enumerate(members)
    ]


def _taking_missing(conditions: Sequence[Condition], taker: int, assumed: bool) -> tuple[Condition, ...]:
    def marked(each: Condition, takes: bool) -> Condition:
        if isinstance(each, Levels):
            return unchecked(Levels, each.levels, each.complement, takes, takes and assumed)
        return replace(each, missing=takes, assumed=takes and assumed)

    return tuple(
        marked(each, way == taker) if way == taker or each.missing else each
        for way, each in enumerate(conditions)
    )
