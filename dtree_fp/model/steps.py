"""Splits and conditions as step functions of a feature's code, in flat arrays."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from dtree_fp.data.arrays import Array, Bools, Floats, Ints, edges
from dtree_fp.data.schema import Feature, Schema
from dtree_fp.model.conditions import Condition, Interval, Levels


@dataclass(frozen=True, eq=False)
class Steps:
    """For each test, the feature that it reads, and which way each stretch of codes and a missing value go.

    Test ``i`` owns the steps from ``starts[i]`` up to ``starts[i + 1]``. A code takes the first of them whose
    ``top`` it does not exceed; the last top is infinite.
    """

    feature: Ints
    starts: Ints
    top: Floats
    way: Ints
    missing: Ints

    @staticmethod
    def of(schema: Schema, tests: Iterable[tuple[str, Sequence[Condition]]]) -> "Steps":
        """Each way is the position of the condition that holds or, if none does, the number of conditions."""
        positions, sizes, missing = [], [], []
        steps: list[float] = []
        for name, conditions in tests:
            positions.append(position := schema.position(name))
            feature, before = schema.features[position], len(steps)
            steps += (_level_steps if feature.has_levels else _interval_steps)(feature, conditions)  # type: ignore[arg-type]
            sizes.append((len(steps) - before) // 2)
            for way, condition in enumerate(conditions):
                if condition.missing:
                    missing.append(way)
                    break
            else:
                missing.append(len(conditions))
        top, ways = np.array(steps, np.float64).reshape(-1, 2).T
        starts = edges(np.array(sizes, np.int64))
        return Steps(
            np.array(positions, np.int64), starts, top, ways.astype(np.int64), np.array(missing, np.int64)
        )

    @staticmethod
    def of_cuts(features: Ints, thresholds: Floats, upper_first: Ints, missing: Ints) -> "Steps":
        """The tests ``x <= t, x > t`` or, where ``upper_first`` is 1, ``x >= t, x < t``."""
        top, way = np.full(2 * len(features), np.inf), upper_first.repeat(2)
        with np.errstate(over="ignore"):
            top[::2] = np.nextafter(thresholds, np.where(upper_first, -np.inf, thresholds))
        way[1::2] ^= 1
        return Steps(features, 2 * np.arange(len(features) + 1), top, way, missing)

    def merged(self, other: "Steps", own: Bools) -> "Steps":
        """These tests in the places that are marked, and the other's in the rest."""

        def weave(ours: Array, theirs: Array, mask: Bools = own) -> Array:
            woven = np.empty(len(mask), ours.dtype)
            woven[mask], woven[~mask] = ours, theirs
            return woven

        sizes = weave(np.diff(self.starts), np.diff(other.starts))
        top, way = (
            weave(self.top, other.top, own.repeat(sizes)),
            weave(self.way, other.way, own.repeat(sizes)),
        )
        return Steps(
            weave(self.feature, other.feature), edges(sizes), top, way, weave(self.missing, other.missing)
        )

    def __len__(self) -> int:
        return len(self.feature)

    def ways(self, test: int, codes: Floats) -> Ints:
        """The way that one test sends each of some codes."""
        steps = slice(self.starts[test], self.starts[test + 1])
        tops, ways = self.top[steps], self.way[steps]
        tops, ways = tops[tops == tops], ways[tops == tops]
        return np.asarray(np.append(ways, self.missing[test])[tops.searchsorted(codes)])


def top_below(code: float) -> float:
    """The top of the step that ends just short of a code. Nothing is below -inf, and nothing is <= NaN."""
    return math.nextafter(code, -math.inf) if code > -math.inf else math.nan


def _interval_steps(feature: Feature, intervals: Sequence[Interval]) -> list[float]:
    """Tops and ways, in turn."""
    first = intervals[0]
    if len(intervals) == 2 and first.low is None and first.high_closed and type(first.high) is float:
        return [first.high, 0, math.inf, 1]  # Nearly every split of a large tree is this one.
    steps: list[float] = []
    otherwise = len(intervals)
    for _, way in sorted((each.start, way) for way, each in enumerate(intervals) if not each.empty):
        interval = intervals[way]
        if interval.low is not None and not steps:
            low = feature.encode(interval.low)
            steps += (top_below(low) if interval.low_closed else low, otherwise)
        high = math.inf if interval.high is None else feature.encode(interval.high)
        steps += (high if interval.high_closed else top_below(high), way)
    return steps if steps[-2:-1] == [math.inf] else [*steps, math.inf, otherwise]


def _level_steps(feature: Feature, sets: Sequence[Levels]) -> list[float]:
    """Tops and ways, in turn. Codes that no set lists, the unseen one among them, go with the complement."""
    codes, rest = feature.level_codes, len(sets)
    ways: dict[float, int] = {}
    for way, each in enumerate(sets):
        if each.complement:
            rest = way
            ways = dict.fromkeys(map(codes.__getitem__, each.levels), len(sets)) | ways
        else:
            ways.update(dict.fromkeys(map(codes.__getitem__, each.levels), way))
    steps: list[float] = [-1, rest]
    for code in [*sorted(ways), math.inf]:
        for top, way in ((code - 1, rest), (code, ways.get(code, rest))):
            if way == steps[-1]:
                steps[-2] = max(top, steps[-2])
            elif top > steps[-2]:
                steps += (top, way)
    return steps
