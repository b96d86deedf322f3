"""The protocols of stops and of missing-value policies."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol

from dtree_fp.data.arrays import Array, Bools, Floats, Ints
from dtree_fp.data.dataset import Dataset
from dtree_fp.data.schema import Schema
from dtree_fp.model.steps import Steps
from dtree_fp.model.summaries import Summaries


@dataclass(frozen=True)
class Minimum:
    """A weight that ``branches`` of a candidate's branches must reach, or else all that are not empty.

    For the cuts of an ordered feature, ``of_cut(known weight, schema)`` may ask for more.
    """

    weight: float
    branches: int | None = None
    of_cut: Callable[[Floats, Schema], Floats] | None = None


@dataclass(frozen=True, eq=False)
class Proposal:
    """The winning splits of one level, which stops may yet turn down.

    Split ``i`` is that of node ``nodes[i]`` in ``parents``, and has the ``children`` from ``first_child[i]``
    up to ``first_child[i + 1]``. The children of the approved splits are the next level's parents.
    """

    parents: Summaries
    nodes: Ints
    score: Floats
    children: Summaries
    first_child: Ints
    tests: Steps


class Referee(Protocol):
    """Follows one fit from level to level, and may turn splits down."""

    def judge(self, proposal: Proposal) -> Bools:
        """Which of the splits it approves."""

    def follow(self, proposal: Proposal, made: Bools) -> None:
        """Learn which of the splits that it has just judged were made."""


@dataclass(frozen=True)
class Part:
    """A node that is grown apart from its tree: the rows of a table that reach it, and its share."""

    select: Callable[[Dataset], Dataset]
    share: float


class Stop:
    """Ends growth, at whichever of these points it overrides. ``a | b`` stops when either does."""

    def halts(self, nodes: Summaries, depth: int) -> Array | bool:
        """Which nodes stay leaves, without a search. They are impure."""
        return False

    @property
    def minimums(self) -> tuple[Minimum, ...]:
        """What a candidate's branches must weigh."""
        return ()

    @property
    def least_score(self) -> float:
        """What the winning score must exceed."""
        return -math.inf

    @property
    def most_leaves(self) -> float:
        """If finite, the tree grows best first up to this many leaves."""
        return math.inf

    def referees(self, schema: Schema) -> list[Referee]:
        """New referees, for one fit."""
        return []

    def within(self, part: Part) -> "Stop":
        """This stop, for growing only a part of a tree."""
        return self

    def __or__(self, other: "Stop") -> "Stop":
        return Either(self, other) if isinstance(other, Stop) else NotImplemented


@dataclass(frozen=True, repr=False)
class Either(Stop):
    first: Stop
    second: Stop

    def halts(self, nodes: Summaries, depth: int) -> Array | bool:
        return self.first.halts(nodes, depth) | self.second.halts(nodes, depth)

    @property
    def minimums(self) -> tuple[Minimum, ...]:
        return self.first.minimums + self.second.minimums

    @property
    def least_score(self) -> float:
        return max(self.first.least_score, self.second.least_score)

    @property
    def most_leaves(self) -> float:
        return min(self.first.most_leaves, self.second.most_leaves)

    def referees(self, schema: Schema) -> list[Referee]:
        return self.first.referees(schema) + self.second.referees(schema)

    def within(self, part: Part) -> Stop:
        return self.first.within(part) | self.second.within(part)

    def __repr__(self) -> str:
        return f"{self.first!r} | {self.second!r}"


class MissingPolicy(ABC):
    """What becomes of a row whose value is missing at a split."""

    @property
    @abstractmethod
    def spreads(self) -> bool:
        """Whether it is in no branch while scoring and then goes down all, rather than into the best one."""
