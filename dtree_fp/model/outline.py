"""A tree's nodes in flat arrays, a level after a level."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, pairwise
from operator import attrgetter
from typing import Any

import numpy as np

from dtree_fp.data.arrays import Array, Bools, Floats, Ints, edges, frozen, owners
from dtree_fp.data.errors import DataError
from dtree_fp.data.lazy import cached_property
from dtree_fp.data.limits import MAX_NODES
from dtree_fp.model.bulk import collector_paused
from dtree_fp.model.nodes import Branch, Node


@dataclass(frozen=True, eq=False)
class Outline:
    """Nodes numbered level by level, so that siblings are adjacent and children follow their parents.

    ``arity`` counts each node's children. Level ``d`` is the nodes from ``tiers[d]`` up to ``tiers[d + 1]``.
    """

    nodes: tuple[Any, ...]
    arity: Ints
    tiers: tuple[int, ...]

    @staticmethod
    def of(root: Node) -> "Outline":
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
        return Outline(tuple(nodes), frozen(np.array(arity)), tuple(tiers))

    def __len__(self) -> int:
        return len(self.nodes)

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

    @cached_property
    def weight(self) -> Floats:
        return self._gather("weight")

    @cached_property
    def error(self) -> Floats:
        return self._gather("error")

    def _gather(self, name: str) -> Floats:
        return frozen(np.fromiter(map(attrgetter(name), self.nodes), np.float64, len(self)))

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
