"""Splitters for categorical features, and a user's own."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, overload

import numpy as np

from dtree_fp.data.arrays import Array, Floats, Ints, frozen
from dtree_fp.data.dataset import decoded
from dtree_fp.data.errors import DataError, StrategyError
from dtree_fp.data.schema import Feature
from dtree_fp.grow.functions import Wrapper, checked_function
from dtree_fp.grow.splits import level_sets
from dtree_fp.grow.splitter import GroupSplitter, Offer, Runs, Splitter
from dtree_fp.model.conditions import Condition, Levels
from dtree_fp.model.split import Split, fitted
from dtree_fp.model.steps import Steps


@dataclass(frozen=True, repr=False)
class Multiway(GroupSplitter):
    def offers(self, runs: Runs) -> Iterator[Offer]:
        levels, columns = runs.codes.astype(np.int64), np.arange(len(runs.sizes))
        valid = runs.sizes[None] > 1
        yield Offer(columns, runs.sums[:, :, None], valid, lambda _, at: levels[:, at], children=levels)

    def arity(self, feature: Feature, note: Any) -> int:
        return len(feature.levels)

    def conditions(
        self, feature: Feature, codes: Sequence[float], ways: Sequence[int], heaviest: int, note: Any
    ) -> Sequence[Condition]:
        each = range(len(feature.levels))
        return level_sets(feature, each, each, heaviest, len(each))

    def __repr__(self) -> str:
        return "multiway()"


def multiway() -> Splitter:
    """A child for every level of a categorical feature, in order, as in ID3 and C4.5."""
    return Multiway()


@dataclass(frozen=True, repr=False)
class OneVsRest(GroupSplitter):
    def offers(self, runs: Runs) -> Iterator[Offer]:
        # Backwards, since the greatest level wins a tie.
        one, run = runs.sums[::-1].transpose(1, 0, 2), np.arange(len(runs.sums))[:, None]
        sums = np.array([one, one.sum(axis=1, keepdims=True) - one])
        valid = (run[::-1] < runs.sizes) & (runs.sizes > 1)
        yield Offer(np.arange(len(runs.sizes)), sums, valid, lambda attempts, _: 1 * (run[::-1] != attempts))

    def conditions(
        self, feature: Feature, codes: Sequence[float], ways: Sequence[int], heaviest: int, note: Any
    ) -> Sequence[Condition]:
        level = (feature.levels[int(codes[ways.index(0)])],)
        return Levels(level), Levels(level, complement=True)

    def __repr__(self) -> str:
        return "one_vs_rest()"


def one_vs_rest() -> Splitter:
    """``x == level`` against the rest, for each level of a categorical feature."""
    return OneVsRest()


@dataclass(frozen=True, eq=False)
class NodeColumn:
    """One feature within one node, as a splitter of your own gets it. Missing values are left out.

    ``values`` has each row's value, in order. ``distinct`` has each once, and ``weights`` their weights.
    """

    name: str
    values: Array
    distinct: Array
    weights: Floats


@dataclass(frozen=True, repr=False)
class Custom(Wrapper, GroupSplitter):
    fn: Callable[[NodeColumn], Any]
    kind: str

    def __post_init__(self) -> None:
        if self.kind not in ("ordered", "categorical"):
            raise StrategyError(f"splitter got kind={self.kind!r}; pass 'ordered' or 'categorical'.")

    def covers(self, feature: Feature) -> bool:
        return feature.ordered == (self.kind == "ordered")

    def offers(self, runs: Runs) -> Iterator[Offer]:
        for column in (runs.sizes > 1).nonzero()[0].tolist():
            feature, size = runs.layout.schema.features[runs.features[column]], runs.sizes[column]
            codes, sums = runs.codes[:size, column], runs.sums[:size, :, column]
            values, weights = (
                codes.repeat(np.diff(runs.reached[:size, column], prepend=0)),
                runs.layout.weights(sums, axis=1),
            )
            given = NodeColumn(
                feature.name, decoded(feature, values), decoded(feature, codes), frozen(weights)
            )
            if splits := self._checked(self.fn(given), feature):
                tests = Steps.of(runs.layout.schema, ((each.feature, each.conditions) for each in splits))
                yield _offer(column, splits, tests, codes, sums)

    def _checked(self, returned: Any, feature: Feature) -> list[Split]:
        many = isinstance(returned, Iterable) and not isinstance(returned, str)
        splits = list(returned) if many else [] if returned is None else [returned]
        for split in splits:
            if not isinstance(split, Split) or split.feature != feature.name:
                raise StrategyError(
                    f"{self!r} returned {split!r} for {feature.name!r}; return splits of that feature, "
                    "made by dt.cut(column.name, ...) or dt.group(column.name, ...)."
                )
        try:
            return [fitted(feature, split) for split in splits]
        except DataError as error:
            raise StrategyError(f"{self!r} returned a split that does not fit. {error}") from None

    def arity(self, feature: Feature, note: Any) -> int:
        return len(note.conditions)

    def conditions(
        self, feature: Feature, codes: Sequence[float], ways: Sequence[int], heaviest: int, note: Any
    ) -> Sequence[Condition]:
        return note.conditions  # type: ignore[no-any-return]


def _offer(column: int, splits: list[Split], tests: Steps, codes: Floats, sums: Floats) -> Offer:
    """One column's splits. Those that leave all its known values together do not count."""
    totals = np.zeros((max(len(split.conditions) for split in splits), sums.shape[1], len(splits), 1))
    valid = np.empty((len(splits), 1), np.bool_)
    for attempt in range(len(splits)):
        ways = tests.ways(attempt, codes)
        np.add.at(totals[:, :, attempt, 0], ways, sums)
        valid[attempt] = ways.min() < ways.max()

    def ways_of(attempts: Ints, _: Ints) -> Ints:
        return tests.ways(attempts[0], codes)[:, None]

    return Offer(np.array([column]), totals, valid, ways_of, lambda attempts, _: [splits[attempts[0]]])


Kind = Literal["ordered", "categorical"]


@overload
def splitter(fn: Callable[[NodeColumn], Any], kind: Kind = "ordered") -> Splitter: ...
@overload
def splitter(*, kind: Kind = "ordered") -> Callable[[Callable[[NodeColumn], Any]], Splitter]: ...
def splitter(fn: Any = None, kind: Kind = "ordered") -> Any:
    """Your own splitter, from a function of a `NodeColumn` that returns splits. Also a decorator.

    It covers the features of one ``kind``. The learner's policy decides where missing values go.
    """
    return partial(splitter, kind=kind) if fn is None else Custom(checked_function(fn, "splitter"), kind)
