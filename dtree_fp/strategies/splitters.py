"""Splitters for categorical features, and a user's own."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal, overload

import numpy as np

from dtree_fp.data.arrays import Array, Floats, Ints, edges, frozen, ranges
from dtree_fp.data.dataset import decoded
from dtree_fp.data.errors import DataError, StrategyError
from dtree_fp.data.schema import Feature, Schema
from dtree_fp.grow.kernels.summing import sum_both_ways
from dtree_fp.grow.protocols.candidates import padded, width_batches
from dtree_fp.grow.protocols.functions import Wrapper, checked_function
from dtree_fp.grow.protocols.splitter import GroupSplitter, Offer, Runs, Splitter
from dtree_fp.grow.splits import level_sets
from dtree_fp.model.conditions import Condition, Levels
from dtree_fp.model.split import Split, fitted
from dtree_fp.model.steps import Steps


@dataclass(frozen=True, repr=False)
class Multiway(GroupSplitter):
    def offers(self, runs: Runs) -> Iterator[Offer]:
        levels, varied = runs.values[0].astype(np.int64), (runs.sizes > 1).nonzero()[0]

        def ways(chosen: Ints, at: Ints) -> Ints:
            return levels[ranges(runs.bounds[at], runs.sizes[at])]

        for batch in width_batches(runs.sizes[varied], runs.layout.size):
            starts, sizes = runs.bounds[varied[batch]], runs.sizes[varied[batch]]
            sums, children = padded(runs.sums, starts, sizes), padded(levels[None], starts, sizes)[:, 0]
            yield Offer.of(varied[batch], np.ones_like(sizes), sums, ways, children=children)

    def arity(self, schema: Schema, features: Ints, notes: Sequence[Any]) -> Sequence[int]:
        return [len(schema.features[at].levels) for at in features.tolist()]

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
        columns = (runs.sizes > 1).nonzero()[0]
        sizes = runs.sizes[columns]
        # Backwards, since the greatest level wins a tie.
        singled = -ranges(1 - runs.bounds[columns + 1], sizes)
        # The rest is summed for itself: taken from the total, a very light one would vanish.
        cuts = ranges(edges(sizes)[:-1], sizes - 1)
        sides = np.empty((2, len(runs.sums), len(cuts)))
        sum_both_ways(sides.size, runs.sums, singled, sizes, sides, np.empty(runs.bounds[-1], np.int64))
        sums = np.zeros((2, len(runs.sums), len(singled)))
        sums[0], sums[1][:, cuts] = runs.sums.take(singled, axis=1), sides[1]
        sums[1][:, cuts + 1] += sides[0]

        def ways(chosen: Ints, at: Ints) -> Ints:
            return np.where(
                ranges(runs.bounds[at], runs.sizes[at]) == singled[chosen].repeat(runs.sizes[at]), 0, 1
            )

        yield Offer.of(columns, sizes, sums, ways)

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
            feature, own = (
                runs.layout.schema.features[runs.features[column]],
                slice(*runs.bounds[column : column + 2]),
            )
            codes, rows, sums = runs.values[0][own], runs.values[1][own], runs.sums[:, own]
            values, weights = decoded(feature, codes.repeat(rows)), frozen(runs.layout.weights(sums))
            returned = self.fn(NodeColumn(feature.name, values, decoded(feature, codes), weights))
            yield _offer(runs.layout.schema, column, self._checked(returned, feature), codes, sums)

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

    def arity(self, schema: Schema, features: Ints, notes: Sequence[Any]) -> Sequence[int]:
        return [len(split.conditions) for split in notes]

    def conditions(
        self, feature: Feature, codes: Sequence[float], ways: Sequence[int], heaviest: int, note: Any
    ) -> Sequence[Condition]:
        return note.conditions  # type: ignore[no-any-return]


def _offer(schema: Schema, column: int, splits: list[Split], codes: Floats, sums: Floats) -> Offer:
    """One column's splits, but for those that leave all its known values together."""
    tests = Steps.of(schema, ((split.feature, split.conditions) for split in splits))
    totals = np.zeros((max((len(split.conditions) for split in splits), default=0), len(sums), len(splits)))
    separating = []
    for at in range(len(splits)):
        ways = tests.ways(at, codes)
        np.add.at(totals[:, :, at], ways, sums.T)
        separating += [at] if ways.min() < ways.max() else []
    return Offer.of(
        np.array([column]),
        np.array([len(separating)]),
        totals[:, :, separating],
        ways=lambda chosen, _: tests.ways(separating[chosen[0]], codes),
        notes=lambda chosen: [splits[separating[chosen[0]]]],
    )


Kind = Literal["ordered", "categorical"]


@overload
def splitter(fn: Callable[[NodeColumn], Any], kind: Kind = "ordered") -> Splitter: ...
@overload
def splitter(*, kind: Kind = "ordered") -> Callable[[Callable[[NodeColumn], Any]], Splitter]: ...
def splitter(fn: Any = None, kind: Kind = "ordered") -> Any:
    """Your own splitter, from a function of a `NodeColumn` that returns splits. Also a decorator.

    It covers the features of one ``kind``. The learner's policy decides where missing values go.
    """
    if fn is None:
        return partial(splitter, kind=kind)
    return Custom(checked_function(fn, "splitter", "column"), kind)
