"""C4.5's error-based pruning, with subtree raising (Quinlan, *C4.5*, 1993, chapter 4)."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from dtree_fp.data.arrays import ROUNDING, Bools, ranges
from dtree_fp.data.dataset import Dataset
from dtree_fp.data.errors import StrategyError
from dtree_fp.grow.protocols.functions import check_number
from dtree_fp.grow.protocols.pruner import Pruner, Refit
from dtree_fp.model.bulk import collector_paused, unchecked
from dtree_fp.model.nodes import Branch, Leaf, Node
from dtree_fp.model.tree import Tree
from dtree_fp.strategies.raising import Pruning, prune_and_raise


@dataclass(frozen=True, repr=False)
class Pessimistic(Pruner):
    confidence: float = 0.25
    raising: bool = True

    def __post_init__(self) -> None:
        check_number("pessimistic", "confidence", self.confidence)
        if not 0 < self.confidence <= 0.5:
            raise StrategyError(f"pessimistic got confidence={self.confidence!r}; pass over 0 and up to 0.5.")

    def __call__(self, tree: Tree, data: Dataset | None = None, refit: Refit | None = None) -> Tree:
        if not tree.schema.classes:
            raise StrategyError("pessimistic counts wrong classes; for regression use dt.cross_validated().")
        if data is None:
            raise StrategyError("pessimistic needs the training rows; use dt.prune(tree, pruner, data).")
        outline = tree.outline
        # First goes every subtree that corrects no training error.
        useless = outline.totals(outline.error) >= outline.error * (1 - ROUNDING) - 1e-3
        pruning = prune_and_raise(tree, data, useless, self.confidence, self.raising)
        with collector_paused():
            return tree.with_root(_rebuilt(tree, pruning))

    def __repr__(self) -> str:
        changed = [
            f"{name}={value!r}" for name, value in vars(self).items() if value != getattr(type(self), name)
        ]
        return f"pessimistic({', '.join(changed)})"


def pessimistic(confidence: float = 0.25, raising: bool = True) -> Pruner:
    """Prune by an upper confidence bound on each leaf's training error; a lower ``confidence`` prunes more.

    With ``raising``, a branch may also be replaced by its heaviest child.
    """
    return Pessimistic(confidence, raising)


def _rebuilt(tree: Tree, pruning: Pruning) -> Node:
    """The nodes that are left. A subtree that is as it was, with the same rows, is shared."""
    outline, classes, unchanged = tree.outline, tree.schema.classes, _unchanged(tree, pruning)
    intact = unchanged & (pruning.is_leaf == (outline.arity == 0))
    in_place = pruning.standing == np.arange(len(outline))
    for parents, below, starts in outline.upwards():
        intact[parents] &= np.logical_and.reduceat(intact[below] & in_place[below], starts)

    def children(node: int) -> list[int]:
        if intact[node] or pruning.is_leaf[node]:
            return []
        return list(pruning.standing[outline.first_child[node] :][: outline.arity[node]].tolist())

    root = int(pruning.standing[0])
    order, summaries = [(root, outline.nodes[root].prediction)], {}
    for node, inherited in order:  # The list grows as it is read.
        old = outline.nodes[node]
        summaries[node] = (
            _summary(old) if unchanged[node] else _counted(classes, inherited, *pruning.counts(node))
        )
        order += [(child, summaries[node][0]) for child in children(node)]
    built: dict[int, Node] = {}
    for node, _ in reversed(order):
        old, summary = outline.nodes[node], summaries[node]
        kept = tuple(map(built.pop, children(node)))
        if kept and unchanged[node]:
            built[node] = old.with_children(kept)
        elif kept:
            built[node] = unchecked(Branch, old.split, kept, *summary, old.score, old.fractional)
        elif intact[node] or (isinstance(old, Leaf) and summary == _summary(old)):
            built[node] = old
        else:
            built[node] = unchecked(Leaf, *summary)
    return built[root]


def _unchanged(tree: Tree, pruning: Pruning) -> Bools:
    """Which nodes hold what they held before. Each class is compared, as a light one can hide in a total."""
    before, (first, last) = tree.outline.summaries, pruning.logged.T
    starts, sizes, classes, counts = before.bounds, before.kinds, before.classes, before.counts
    same: Bools = (
        (sizes > 0) & (sizes == last - first) & np.isclose(pruning.error, tree.outline.error, 1e-9, 0)
    )
    nodes = same.nonzero()[0]
    old, new = ranges(starts[nodes], sizes[nodes]), pruning.log[:, ranges(first[nodes], sizes[nodes])]
    differs = (classes[old] != new[0]) | ~np.isclose(counts[old], new[1], 1e-9, 0)
    same[nodes.repeat(sizes[nodes])[differs]] = False
    return same


def _summary(node: Node) -> tuple[Any, ...]:
    return node.prediction, node.weight, node.error, node.tally


def _counted(
    classes: tuple[Any, ...], otherwise: Any, found: list[float], counts: list[float]
) -> tuple[Any, ...]:
    if not counts:
        return otherwise, 0, 0, ()
    tally = tuple(
        (classes[int(code)], int(n) if n.is_integer() else n) for code, n in zip(found, counts, strict=True)
    )
    enough = max(counts) * (1 - ROUNDING)
    prediction = next(label for label, count in tally if count >= enough)
    wrong = sum(count for label, count in tally if label != prediction)
    return prediction, sum(count for _, count in tally), wrong, tally
