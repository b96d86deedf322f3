"""The splitter protocols: which candidates a feature offers, and how the winner becomes a `Split`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from dtree_fp.data.arrays import Bools, Floats, Ints, edges
from dtree_fp.data.dataset import Dataset
from dtree_fp.data.errors import StrategyError, suggestion
from dtree_fp.data.lazy import cached_property
from dtree_fp.data.schema import Feature, Schema
from dtree_fp.grow.protocols.candidates import Layout
from dtree_fp.grow.protocols.functions import check_whole
from dtree_fp.model.conditions import Condition


@dataclass(frozen=True)
class Lane:
    """One feature, searched by one splitter. ``draws`` are the samples that it is under, outermost first."""

    feature: int
    splitter: "CutSplitter | GroupSplitter"
    draws: "tuple[Sampled, ...]" = ()


class Splitter(ABC):
    """Offers candidate splits. ``a | b`` offers those of both."""

    @abstractmethod
    def lanes(self, schema: Schema) -> list[Lane]:
        """The features that it covers, each with the simple splitter that does the work."""

    def left_out(self, schema: Schema) -> set[str]:
        """The features that it skips on purpose."""
        return set()

    def __or__(self, other: "Splitter") -> "Splitter":
        return Union(self, other) if isinstance(other, Splitter) else NotImplemented

    def on(self, *features: str) -> "Splitter":
        """This splitter, for the named features only."""
        return Restricted(self, features)

    def sample(self, k: int, seed: int = 0) -> "Splitter":
        """This splitter, on ``k`` of the features that vary in a node, drawn from the seed and its path."""
        return Sampled(self, k, seed)


@dataclass(frozen=True, repr=False)
class Union(Splitter):
    first: Splitter
    second: Splitter

    def lanes(self, schema: Schema) -> list[Lane]:
        return self.first.lanes(schema) + self.second.lanes(schema)

    def left_out(self, schema: Schema) -> set[str]:
        return self.first.left_out(schema) | self.second.left_out(schema)

    def __repr__(self) -> str:
        return f"({self.first!r} | {self.second!r})"


@dataclass(frozen=True, repr=False)
class Restricted(Splitter):
    inner: Splitter
    features: tuple[str, ...]

    def __post_init__(self) -> None:
        if not self.features or not all(isinstance(name, str) for name in self.features):
            raise StrategyError(f"on got {self.features!r}; pass names, as in .on('age', 'income').")

    def lanes(self, schema: Schema) -> list[Lane]:
        if unknown := sorted(set(self.features) - set(schema.names)):
            raise StrategyError(
                f"{self!r} names no feature {unknown[0]!r}. {suggestion(unknown[0], schema.names)}"
            )
        wanted = set(map(schema.position, self.features))
        return [lane for lane in self.inner.lanes(schema) if lane.feature in wanted]

    def left_out(self, schema: Schema) -> set[str]:
        return self.inner.left_out(schema) | (set(schema.names) - set(self.features))

    def __repr__(self) -> str:
        return f"{self.inner!r}.on({', '.join(map(repr, self.features))})"


@dataclass(frozen=True, repr=False)
class Sampled(Splitter):
    inner: Splitter
    k: int
    seed: int

    def __post_init__(self) -> None:
        check_whole("sample", "k", self.k, 1)
        check_whole("sample", "seed", self.seed, 0)

    def lanes(self, schema: Schema) -> list[Lane]:
        return [replace(lane, draws=(self, *lane.draws)) for lane in self.inner.lanes(schema)]

    def left_out(self, schema: Schema) -> set[str]:
        return self.inner.left_out(schema)

    def __repr__(self) -> str:
        return f"{self.inner!r}.sample({self.k}, seed={self.seed})"


class CutSplitter(Splitter):
    """Offers every cut between neighbouring values of an ordered feature. The engine finds the best."""

    @property
    def upper_first(self) -> bool:
        """Whether the children are ``x >= t`` and ``x < t``, rather than ``x <= t`` and ``x > t``."""
        return False

    @abstractmethod
    def place(self, data: Dataset, features: Ints, below: Floats, above: Floats) -> Floats:
        """The thresholds for cuts in these features, given the codes on both sides of each."""

    def lanes(self, schema: Schema) -> list[Lane]:
        return [Lane(at, self) for at, feature in enumerate(schema.features) if feature.ordered]


@dataclass(frozen=True, eq=False)
class Runs:
    """The distinct values of some columns, where a *column* is one feature within one node.

    Column ``i`` has the runs from ``bounds[i]`` up to ``bounds[i + 1]``, in rising order. ``sums[sum, run]``
    is laid out as ``layout`` says. ``free`` says that with two classes, or in regression, the best grouping
    of the runs is a cut of their order by mean.
    """

    sums: Floats
    bounds: Ints
    features: Ints
    layout: Layout
    free: bool
    look_up: Callable[[], tuple[Floats, Ints]]

    @cached_property
    def sizes(self) -> Ints:
        return self.bounds[1:] - self.bounds[:-1]

    @cached_property
    def totals(self) -> Floats:
        """The sums of each column."""
        return np.add.reduceat(self.sums, self.bounds[:-1], axis=1)

    @cached_property
    def values(self) -> tuple[Floats, Ints]:
        """The code of each run, and how many rows it has."""
        return self.look_up()


@dataclass(frozen=True, eq=False)
class Offer:
    """Candidates, as ``sums[branch, sum, candidate]``. On a tie the first wins.

    Those from ``bounds[i]`` up to ``bounds[i + 1]`` are for the column ``columns[i]``. Given some candidates
    and their columns, ``ways`` lists the child of each of their runs, and ``notes`` gives anything that
    `GroupSplitter.conditions` will want. ``children[branch, candidate]`` is the child that a branch stands
    for, if that is not its position.
    """

    columns: Ints
    bounds: Ints
    sums: Floats
    ways: Callable[[Ints, Ints], Ints]
    notes: Callable[[Ints], Sequence[Any]] | None = None
    children: Ints | None = None

    @staticmethod
    def of(columns: Ints, counts: Ints, *candidates: Any, **options: Any) -> "Offer":
        """An offer with so many candidates for each column, perhaps none."""
        return Offer(columns[counts > 0], edges(counts[counts > 0]), *candidates, **options)


class GroupSplitter(Splitter):
    """Offers ways to share a node's distinct values out among children."""

    # Whether it places missing rows itself, given them as one more run. Else the engine tries them in turn.
    takes_gaps: ClassVar[bool] = False

    def covers(self, feature: Feature) -> bool:
        return not feature.ordered

    def last_resort(self, levels: Ints, weight: Floats) -> Bools:
        """Which columns to use only if nothing else separates a node's rows."""
        return np.zeros(len(levels), np.bool_)

    @abstractmethod
    def offers(self, runs: Runs) -> Iterator[Offer]:
        """The candidates, in the order in which they win ties."""

    def arity(self, schema: Schema, features: Ints, notes: Sequence[Any]) -> Sequence[int] | int:
        """How many children each of some winners has."""
        return 2

    @abstractmethod
    def conditions(
        self, feature: Feature, codes: Sequence[float], ways: Sequence[int], heaviest: int, note: Any
    ) -> Sequence[Condition]:
        """The children's conditions, given each present value's child. Missing values are added later."""

    def lanes(self, schema: Schema) -> list[Lane]:
        return [Lane(at, self) for at, feature in enumerate(schema.features) if self.covers(feature)]


def checked_lanes(splitter: Splitter, schema: Schema) -> list[Lane]:
    """The lanes in the order in which they win ties."""
    lanes = sorted(splitter.lanes(schema), key=lambda lane: lane.feature)
    covered, left_out = {lane.feature for lane in lanes}, splitter.left_out(schema)
    for at, feature in enumerate(schema.features):
        if at not in covered and feature.name not in left_out:
            kind, fix = ("ordered", "thresholds") if feature.ordered else ("categorical", "subsets")
            raise StrategyError(
                f"The splitter {splitter!r} does not cover the {kind} feature {feature.name!r}; "
                f"add `| dt.{fix}()`, or leave the feature out with .on(...)."
            )
    return lanes
