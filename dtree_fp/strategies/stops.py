"""Reasons to stop growing. All measure weight, not rows."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, overload

import numpy as np

from dtree_fp.data.arrays import ROUNDING, Array, Bools, Floats
from dtree_fp.data.errors import StrategyError
from dtree_fp.data.schema import Schema
from dtree_fp.grow.protocols.functions import Wrapper, check_number, check_whole, checked_function
from dtree_fp.grow.protocols.stop import Minimum, Part, Proposal, Referee, Stop
from dtree_fp.model.nodes import Leaf
from dtree_fp.model.router import Router
from dtree_fp.model.summaries import Summaries
from dtree_fp.strategies.validation import Validation, losses, validation_table


@dataclass(frozen=True, repr=False)
class MaxDepth(Stop):
    depth: int

    def __post_init__(self) -> None:
        check_whole("max_depth", "depth", self.depth, 0)

    def halts(self, nodes: Summaries, depth: int) -> bool:
        return depth >= self.depth

    def __repr__(self) -> str:
        return f"max_depth({self.depth})"


def max_depth(depth: int) -> Stop:
    """Ask at most this many questions on any path; 0 gives one leaf."""
    return MaxDepth(depth)


@dataclass(frozen=True, repr=False)
class MaxLeaves(Stop):
    count: int

    def __post_init__(self) -> None:
        check_whole("max_leaves", "count", self.count, 1)

    def halts(self, nodes: Summaries, depth: int) -> bool:
        return self.count == 1

    @property
    def most_leaves(self) -> float:
        return self.count

    def __repr__(self) -> str:
        return f"max_leaves({self.count})"


def max_leaves(count: int) -> Stop:
    """Grow best first, by score times the node's weight, up to this many leaves."""
    return MaxLeaves(count)


@dataclass(frozen=True, repr=False)
class MinSplit(Stop):
    weight: float

    def __post_init__(self) -> None:
        check_number("min_split", "weight", self.weight, 0)

    def halts(self, nodes: Summaries, depth: int) -> Array:
        return nodes.weight < self.weight * (1 - ROUNDING)

    def __repr__(self) -> str:
        return f"min_split({self.weight})"


def min_split(weight: float) -> Stop:
    """Split only the nodes that weigh at least this much."""
    return MinSplit(weight)


@dataclass(frozen=True, repr=False)
class MinLeaf(Stop):
    minimum: Minimum

    def __post_init__(self) -> None:
        check_number("min_leaf", "weight", self.minimum.weight, 0)
        if self.minimum.branches is not None:
            check_whole("min_leaf", "branches", self.minimum.branches, 2)

    def halts(self, nodes: Summaries, depth: int) -> Array:
        return nodes.weight < 2 * self.minimum.weight * (1 - ROUNDING)

    @property
    def minimums(self) -> tuple[Minimum, ...]:
        return (self.minimum,)

    def __repr__(self) -> str:
        options = [
            f"{name}={getattr(value, '__name__', value)}"
            for name, value in vars(self.minimum).items()
            if value
        ]
        return f"min_leaf({', '.join([str(self.minimum.weight), *options[bool(self.minimum.weight) :]])})"


def min_leaf(
    weight: float, *, branches: int | None = None, of_cut: Callable[[Floats, Schema], Floats] | None = None
) -> Stop:
    """Allow only the splits whose branches weigh at least this much, empty ones aside.

    With ``branches``, it is enough that so many of them do. ``of_cut(known, schema)`` may ask more of both
    sides of a threshold, given an array of the weights that are being cut. C4.5 uses both.
    """
    if of_cut is not None:
        checked_function(of_cut, "min_leaf", "known", "schema")
    return MinLeaf(Minimum(weight, branches, of_cut))


def c45_side(known: Floats, schema: Schema) -> Floats:
    """What C4.5 asks of each side of a threshold: a tenth of the known weight per class, but at most 25."""
    return np.minimum(0.1 * known / (len(schema.classes) or 1), 25)


@dataclass(frozen=True, repr=False)
class MinGain(Stop):
    gain: float

    def __post_init__(self) -> None:
        check_number("min_gain", "gain", self.gain)

    @property
    def least_score(self) -> float:
        return self.gain

    def __repr__(self) -> str:
        return f"min_gain({self.gain})"


def min_gain(gain: float) -> Stop:
    """Split only on a score above this."""
    return MinGain(gain)


@dataclass(frozen=True, repr=False)
class Holdout(Stop):
    validation: Any

    def referees(self, schema: Schema) -> list[Referee]:
        return [_Validator(Validation.of(schema, self.validation))] if len(self.validation) else []

    def halts(self, nodes: Summaries, depth: int) -> bool:
        return not len(self.validation)

    def within(self, part: Part) -> Stop:
        return Holdout(part.select(self.validation))

    def __repr__(self) -> str:
        return f"holdout({self.validation!r})"


def holdout(validation: Any) -> Stop:
    """Split a node only if that one split strictly lowers the error on the ``validation`` rows."""
    return Holdout(validation_table(validation, "holdout"))


class _Validator:
    """Keeps the validation rows beside the growing tree: each is at a node of the last level."""

    def __init__(self, validation: Validation) -> None:
        self.validation, self.rows = validation, np.arange(len(validation.y))
        self.nodes = np.zeros(len(self.rows), np.int64)

    def judge(self, proposal: Proposal) -> Bools:
        split_of = np.full(len(proposal.parents), -1)
        split_of[proposal.nodes] = np.arange(len(proposal.nodes))
        inside = split_of[self.nodes] >= 0
        self.rows, parents = self.rows[inside], self.nodes[inside]
        router = Router.to_ways(proposal.tests, proposal.first_child[:-1], len(proposal.children))
        self.nodes = router.route(self.validation.codes, router.exits + split_of[parents], self.rows)
        before, after = (
            np.bincount(split_of[parents], losses(self.validation, self.rows, answers), len(proposal.nodes))
            for answers in (proposal.parents.answer[parents], proposal.children.answer[self.nodes])
        )
        return after < before * (1 - ROUNDING)

    def follow(self, proposal: Proposal, made: Bools) -> None:
        born = made.repeat(np.diff(proposal.first_child))
        self.rows, self.nodes = self.rows[born[self.nodes]], (born.cumsum() - 1)[self.nodes[born[self.nodes]]]


@dataclass(frozen=True, repr=False)
class Custom(Wrapper, Stop):
    fn: Callable[[Leaf, int], Any]

    def halts(self, nodes: Summaries, depth: int) -> Array:
        return np.array([verdict(self, self.fn(leaf, depth)) for leaf in nodes.leaves()], np.bool_)


def verdict(owner: object, returned: Any) -> bool:
    """What a user's predicate returned, if that is True or False."""
    if not isinstance(returned, int | np.bool_ | np.integer):
        raise StrategyError(f"{owner!r} returned {returned!r}; return True or False.")
    return bool(returned)


@overload
def stop(fn: Callable[[Leaf, int], Any]) -> Stop: ...
@overload
def stop() -> Callable[[Callable[[Leaf, int], Any]], Stop]: ...
def stop(fn: Any = None) -> Any:
    """Your own stop, from ``fn(node, depth) -> bool``, which gets the node as a `Leaf`. Also a decorator."""
    return stop if fn is None else Custom(checked_function(fn, "stop", "node", "depth"))
