"""Pruners that ask about each branch from the bottom up, and a user's own."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, overload

import numpy as np

from dtree_fp.data.arrays import ROUNDING, Bools, Floats
from dtree_fp.data.dataset import Dataset
from dtree_fp.data.errors import DataError, StrategyError
from dtree_fp.grow.protocols.functions import Wrapper, checked_function
from dtree_fp.grow.protocols.pruner import Pruner, Refit
from dtree_fp.grow.protocols.stop import Part
from dtree_fp.model.bulk import collector_paused
from dtree_fp.model.nodes import Branch, Leaf, Node, fold_nodes
from dtree_fp.model.outline import Outline
from dtree_fp.model.tree import Tree
from dtree_fp.strategies.stops import verdict
from dtree_fp.strategies.validation import node_losses, validation_table


def cheapest_pruning(outline: Outline, costs: Floats, on_ties: bool) -> Bools:
    """Which branches to collapse so that the leaves' costs add up to the least."""
    best, chosen = costs.copy(), np.zeros(len(outline), np.bool_)
    for parents, children, starts in outline.upwards():
        own, below = costs[parents], np.add.reduceat(best[children], starts)
        slack = ROUNDING * np.abs(own)
        chosen[parents] = own <= below + slack if on_ties else own < below - slack
        best[parents] = np.minimum(own, below)
    return chosen


@dataclass(frozen=True, repr=False)
class ReducedError(Pruner):
    validation: Dataset

    def __call__(self, tree: Tree, data: Dataset | None = None, refit: Refit | None = None) -> Tree:
        if not len(self.validation):
            return tree
        chosen = cheapest_pruning(tree.outline, node_losses(tree, self.validation)[0], on_ties=False)
        return tree.with_root(tree.outline.collapsed(chosen))

    def within(self, part: Part) -> Pruner:
        return ReducedError(part.select(self.validation))

    def __repr__(self) -> str:
        return f"reduced_error({self.validation!r})"


def reduced_error(validation: Any) -> Pruner:
    """From the bottom up, collapse each branch where that strictly lowers the error on ``validation``."""
    return ReducedError(validation_table(validation, "reduced_error"))


def _rebuilt(tree: Tree, decide: Callable[[Branch], Node]) -> Tree:
    with collector_paused():
        root: Node = fold_nodes(
            tree.root, lambda leaf: leaf, lambda branch, below: decide(branch.with_children(below))
        )
    return tree.with_root(root)


@dataclass(frozen=True, repr=False)
class MergeRedundant(Pruner):
    def __call__(self, tree: Tree, data: Dataset | None = None, refit: Refit | None = None) -> Tree:
        return _rebuilt(tree, _merged)

    def __repr__(self) -> str:
        return "merge_redundant()"


def _merged(branch: Branch) -> Node:
    answer = branch.children[0].prediction
    for child in branch.children:
        if not isinstance(child, Leaf) or child.prediction != answer:
            return branch
    if branch.prediction == answer:
        return branch.as_leaf()
    errors = [count for label, count in branch.tally if label != answer] or [c.error for c in branch.children]
    return replace(branch.as_leaf(), prediction=answer, error=sum(errors))


def merge_redundant() -> Pruner:
    """Collapse the branches whose leaves all predict the same. No prediction changes."""
    return MergeRedundant()


@dataclass(frozen=True, repr=False)
class BottomUp(Wrapper, Pruner):
    fn: Callable[[Branch], Any]

    def __call__(self, tree: Tree, data: Dataset | None = None, refit: Refit | None = None) -> Tree:
        return _rebuilt(tree, lambda branch: branch.as_leaf() if verdict(self, self.fn(branch)) else branch)


@overload
def bottom_up(fn: Callable[[Branch], Any]) -> Pruner: ...
@overload
def bottom_up() -> Callable[[Callable[[Branch], Any]], Pruner]: ...
def bottom_up(fn: Any = None) -> Any:
    """A pruner that collapses each branch for which ``fn(branch)`` is true. Also a decorator.

    It asks about a branch after its children have been pruned.
    """
    return bottom_up if fn is None else BottomUp(checked_function(fn, "bottom_up", "branch"))


@dataclass(frozen=True, repr=False)
class Custom(Wrapper, Pruner):
    fn: Callable[[Tree, Any, Any], Tree]

    def __call__(self, tree: Tree, data: Dataset | None = None, refit: Refit | None = None) -> Tree:
        try:
            pruned = self.fn(tree, data, refit)
        except (AttributeError, TypeError, DataError) as error:
            if (data is None or refit is None) and "NoneType" in str(error):
                raise StrategyError(
                    f"{self!r} seems to need the training rows or the learner; "
                    "use dt.prune(tree, pruner, data, learner)."
                ) from error
            raise
        if not isinstance(pruned, Tree) or pruned.schema != tree.schema:
            got = "a tree with another schema" if isinstance(pruned, Tree) else f"a {type(pruned).__name__}"
            raise StrategyError(f"{self!r} returned {got}; return dt.Tree(new_root, tree.schema).")
        return pruned


@overload
def pruner(fn: Callable[[Tree, Any, Any], Tree]) -> Pruner: ...
@overload
def pruner() -> Callable[[Callable[[Tree, Any, Any], Tree]], Pruner]: ...
def pruner(fn: Any = None) -> Any:
    """Your own pruner, from ``fn(tree, data, refit) -> Tree``. Also a decorator.

    ``data`` are the training rows, and ``refit(data)`` grows the same learner's tree, unpruned.
    """
    return pruner if fn is None else Custom(checked_function(fn, "pruner", "tree", "data", "refit"))
