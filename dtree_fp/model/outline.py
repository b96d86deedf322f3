"""A tree's nodes in flat arrays, a level after a level."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, pairwise
from typing import Any

import numpy as np

from dtree_fp.data.arrays import Array, Bools, Floats, Ints, edges, frozen, owners
from dtree_fp.data.errors import DataError
from dtree_fp.data.lazy import cached_property
from dtree_fp.data.limits import MAX_NODES
from dtree_fp.data.schema import Schema
from dtree_fp.model.bulk import collector_paused
from dtree_fp.model.nodes import Branch, Node
from dtree_fp.model.steps import Steps
from dtree_fp.model.summaries import Summaries


@dataclass(frozen=True, eq=False)
class Outline(ABC):
    """Nodes numbered level by level, so that siblings are adjacent and children follow their parents.

    ``arity`` counts each node's children. Level ``d`` is the nodes from ``tiers[d]`` up to ``tiers[d + 1]``.
    A tree begins as nodes or as arrays, and its outline makes the other form when that is first needed.
    """

    schema: Schema
    arity: Ints
    tiers: tuple[int, ...]

    @cached_property
    @abstractmethod
    def nodes(self) -> tuple[Any, ...]:
        """Each node as a `Leaf` or a `Branch`."""

    @cached_property
    @abstractmethod
    def summaries(self) -> Summaries:
        """What each node would be as a leaf."""

    @cached_property
    @abstractmethod
    def steps(self) -> Steps:
        """The test of each branch."""

    def __len__(self) -> int:
        return len(self.arity)

    @cached_property
    def first_child(self) -> Ints:
        return frozen(edges(self.arity)[:-1] + 1)

    @cached_property
    def parent(self) -> Ints:
        """The root is its own parent."""
        return frozen(np.concatenate([[0], owners(self.arity)]))

    @cached_property
    def branches(self) -> Ints:
        return frozen(np.flatnonzero(self.arity))

    @property
    def weight(self) -> Floats:
        return self.summaries.weight

    @property
    def error(self) -> Floats:
        return self.summaries.error

    def levels(self) -> list[slice]:
        """The levels below the root, from the top."""
        return [slice(start, stop) for start, stop in pairwise(self.tiers[1:])]

    def upwards(self) -> Iterator[tuple[Ints, slice, Ints]]:
        """From the bottom: a level's branches, their children, and where among those each family starts."""
        bounds = np.searchsorted(self.branches, self.tiers).tolist()
        for depth, children in reversed(list(enumerate(self.levels()))):
            parents = self.branches[bounds[depth] : bounds[depth + 1]]
            yield parents, children, self.first_child[parents] - children.start

    def totals(self, values: Array) -> Array:
        """For each node, the sum of ``values`` over the leaves below it."""
        result = values.copy()
        for parents, children, starts in self.upwards():
            result[parents] = np.add.reduceat(result[children], starts)
        return result

    @cached_property
    def leaves(self) -> Ints:
        """The leaves from left to right."""
        sizes = self.totals(np.ones(len(self), np.int64))
        before = edges(sizes)
        position = before[:-1] - before[self.first_child[self.parent]]
        position[0] = 0
        for level in self.levels():
            position[level] += position[self.parent[level]]
        numbers = np.flatnonzero(self.arity == 0)
        ordered = np.empty_like(numbers)
        ordered[position[numbers]] = numbers
        return frozen(ordered)

    def collapsed(self, chosen: Bools) -> Node:
        """The root with the chosen branches made leaves. What lies beside them is shared, not copied."""
        chosen = chosen & (self.arity > 0)
        gone = np.zeros(len(self), np.bool_)
        for level in self.levels():
            gone[level] = gone[self.parent[level]] | chosen[self.parent[level]]
        changed = chosen.copy()
        for parents, children, starts in self.upwards():
            changed[parents] |= np.logical_or.reduceat(changed[children], starts)
        nodes = list(self.nodes)
        redone = np.flatnonzero(changed & ~gone)[::-1]
        with collector_paused():
            for at, first, cut in zip(
                *(a.tolist() for a in (redone, self.first_child[redone], chosen[redone])), strict=True
            ):
                node = nodes[at]
                nodes[at] = (
                    node.as_leaf()
                    if cut
                    else node.with_children(tuple(nodes[first : first + len(node.children)]))
                )
        root: Node = nodes[0]
        return root


@dataclass(frozen=True, eq=False)
class Walked(Outline):
    """The outline of nodes that exist."""

    found: tuple[Any, ...]

    @staticmethod
    def of(root: Node, schema: Schema) -> "Walked":
        nodes: list[Node] = []
        arity: list[int] = []
        level, tiers = [root], [0]
        while level:
            families = [node.children if isinstance(node, Branch) else () for node in level]
            nodes += level
            arity += map(len, families)
            tiers.append(len(nodes))
            level = list(chain.from_iterable(families))
            if len(nodes) + len(level) > MAX_NODES:
                raise DataError(f"The tree has over {MAX_NODES:,} nodes, which is the limit; prune it.")
        return Walked(schema, frozen(np.array(arity)), tuple(tiers), tuple(nodes))

    @cached_property
    def nodes(self) -> tuple[Any, ...]:
        return self.found

    @cached_property
    def summaries(self) -> Summaries:
        return Summaries.of(self.schema, self.found)

    @cached_property
    def steps(self) -> Steps:
        splits = [self.found[at].split for at in self.branches.tolist()]
        return Steps.of(self.schema, ((split.feature, split.conditions) for split in splits))
