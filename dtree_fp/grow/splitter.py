"""The splitter protocols: which candidates a feature offers, and how the winner becomes a `Split`."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from dtree_fp.data.arrays import Array, Bools, Floats, Ints
from dtree_fp.data.dataset import Dataset
from dtree_fp.data.errors import StrategyError, suggestion
from dtree_fp.data.schema import Feature, Schema
from dtree_fp.grow.candidates import Layout
from dtree_fp.grow.functions import check_whole
from dtree_fp.model.conditions import Condition


@dataclass(frozen=True)
class Lane:
    """One feature, searched by one splitter. ``draws`` are the samples that it must be drawn in."""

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
        return [replace(lane, draws=(*lane.draws, self)) for lane in self.inner.lanes(schema)]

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
    """The distinct known values of some columns, where a *column* is one feature within one node.

    ``sums[run, sum, column]`` is laid out as ``layout`` says. ``codes[run, column]`` rise, and ``reached`` counts
    the rows up to the end of each. A column has ``sizes`` runs, and zeros after those. ``free`` says that the score is the
    gain of a concave impurity, and that no minimum weight applies.
    """

    sums: Floats
    codes: Floats
    reached: Ints
    sizes: Ints
    features: Ints
    layout: Layout
    free: bool


@dataclass(frozen=True, eq=False)
class Offer:
    """Candidates for some ``columns`` of a `Runs`, as ``sums[branch, sum, attempt, column]``.

    Only the ``valid[attempt, column]`` ones count, and on a tie the first attempt wins. Given one attempt for
    each of some of the columns, ``ways(attempts, positions)`` gives the child of each ``[run, position]``, and
    ``notes`` gives anything that `GroupSplitter.conditions` will want. ``children[branch, column]`` is the child
    that a branch stands for, if that is not its position. A ``late`` offer loses ties even to "is missing".
    """

    columns: Ints
    sums: Floats
    valid: Bools
    ways: Callable[[Ints, Ints], Ints]
    notes: Callable[[Ints, Ints], Sequence[Any]] | None = None
    children: Ints | None = None
    late: bool = False


class GroupSplitter(Splitter):
    """Offers ways to share a node's distinct values out among children."""

    def covers(self, feature: Feature) -> bool:
        return not feature.ordered

    def last_resort(self, levels: Ints, weight: Floats) -> Array | bool:
        """Which columns to use only if nothing else separates a node's rows."""
        return False

    @abstractmethod
    def offers(self, runs: Runs) -> Iterator[Offer]:
        """The candidates, in the order in which they win ties."""

    def arity(self, feature: Feature, note: Any) -> int:
        """How many children a candidate has."""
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
