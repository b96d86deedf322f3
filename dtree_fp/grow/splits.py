"""From the engine's arrays to `Split` values, all at once."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import repeat
from typing import Any

import numpy as np

from dtree_fp.data.arrays import ROUNDING, Array, Floats, Ints, edges, objects
from dtree_fp.data.schema import Feature
from dtree_fp.grow.job import Job
from dtree_fp.grow.picks import NONE_MET, Picks
from dtree_fp.grow.plan import Plan
from dtree_fp.grow.splitter import CutSplitter, GroupSplitter
from dtree_fp.model.bulk import many, unchecked
from dtree_fp.model.conditions import Condition, Interval, Levels
from dtree_fp.model.split import Split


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


def make_splits(job: Job, recipes: Recipes) -> list[Split]:
    """The split of each recipe. Missing values that met no child in training go to the heaviest."""
    _, lane, _, gap_way, _, run_count = recipes.picks.facts
    features, heaviest = job.features[lane], _heaviest(recipes.weights, recipes.arity)
    takers, assumed = np.where(gap_way < 0, heaviest, gap_way), gap_way == NONE_MET
    is_cut = (run_count == 0) & ~np.isnan(recipes.around[1])
    on_numbers = is_cut & np.array([each.kind == "number" for each in job.data.schema.features])[features]
    thresholds, conditions = np.empty(len(lane)), np.empty(len(lane), object)
    for splitter, own in job.splitters:
        if isinstance(splitter, CutSplitter) and len(at := (own[lane] & is_cut).nonzero()[0]):
            thresholds[at] = splitter.place(job.whole, features[at], *recipes.around[:, at])
            at = at[on_numbers[at]]
            pairs = _number_cuts(thresholds[at].tolist(), splitter.upper_first, takers[at], assumed[at])
            conditions[at] = np.fromiter(pairs, object, len(at))
    others = (~on_numbers).nonzero()[0]
    for at, bare in zip(
        others.tolist(), _other_conditions(job, recipes, others, thresholds, heaviest), strict=True
    ):
        conditions[at] = _taking_missing(bare, takers[at], bool(assumed[at]))
    names = objects(job.data.schema.names).take(features)
    return many(Split, len(lane), feature=names.tolist(), conditions=conditions.tolist())


def _heaviest(weights: Floats, arity: Ints) -> Ints:
    """In each family, the first child within rounding of the heaviest."""
    first = edges(arity)[:-1]
    heavy = weights >= np.maximum.reduceat(weights, first).repeat(arity) * (1 - ROUNDING)
    positions = heavy.nonzero()[0]
    return positions[positions.searchsorted(first)] - first


def _number_cuts(
    thresholds: list[float], upper_first: bool, takers: Ints, assumed: Array
) -> Iterator[tuple[Interval, Interval]]:
    """Nearly all the splits of a large tree, and so made a field at a time."""

    def side(child: int, low: Any, high: Any, low_closed: bool, high_closed: bool) -> list[Interval]:
        takes = takers == child
        ends = {
            "low": low,
            "high": high,
            "low_closed": repeat(low_closed),
            "high_closed": repeat(high_closed),
        }
        flags = {"missing": takes.tolist(), "assumed": (takes & assumed).tolist(), "empty": repeat(False)}
        return many(Interval, len(thresholds), **ends, **flags)

    lower = side(upper_first, repeat(None), thresholds, False, not upper_first)
    upper = side(not upper_first, thresholds, repeat(None), upper_first, True)
    return zip(upper, lower, strict=True) if upper_first else zip(lower, upper, strict=True)


def _other_conditions(
    job: Job, recipes: Recipes, wanted: Ints, thresholds: Floats, heaviest: Ints
) -> Iterator[Sequence[Condition]]:
    """The conditions of the splits that are not cuts of numbers, without their missing values."""
    if not len(wanted):
        return
    picks, bounds = recipes.picks, edges(recipes.picks.facts[5]).tolist()
    codes, ways = tuple(recipes.run_codes.tolist()), tuple(picks.runs[1].tolist())
    made: dict[Any, Sequence[Condition]] = {}
    for at, lane_at, heavy in zip(
        wanted.tolist(), picks.lane[wanted].tolist(), heaviest[wanted].tolist(), strict=True
    ):
        lane, runs = job.lanes[lane_at], slice(bounds[at], bounds[at + 1])
        feature, flip = job.data.schema.features[lane.feature], bool(job.upper_first[lane_at])
        if isinstance(lane.splitter, GroupSplitter) and ways[runs]:
            note = None if picks.notes is None else picks.notes[at]
            if (key := (lane_at, codes[runs], ways[runs], heavy, id(note))) not in made:
                made[key] = lane.splitter.conditions(feature, codes[runs], ways[runs], heavy, note)
            yield made[key]
        elif np.isnan(recipes.around[1, at]):
            known = (
                (Levels(complement=True), Levels())
                if feature.has_levels
                else (Interval(), Interval(empty=True))
            )
            yield known[::-1] if flip else known
        else:
            yield _cut_conditions(feature, float(thresholds[at]), flip, heavy)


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
    return [Levels(tuple(own), complement=way == rest) for way, own in enumerate(members)]


def _taking_missing(conditions: Sequence[Condition], taker: int, assumed: bool) -> tuple[Condition, ...]:
    def marked(condition: Condition, takes: bool) -> Condition:
        values = {name: getattr(condition, name) for name in condition.__match_args__}
        return unchecked(
            type(condition), *(values | {"missing": takes, "assumed": takes and assumed}).values()
        )

    return tuple(
        marked(each, way == taker) if way == taker or each.missing else each
        for way, each in enumerate(conditions)
    )
