"""The tree, and the basic questions about its shape."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, TypeVar

from dtree_fp.data.errors import DataError, listing
from dtree_fp.data.lazy import Cached, cached_property
from dtree_fp.data.schema import Schema
from dtree_fp.model.bulk import unchecked
from dtree_fp.model.counts import check_counts
from dtree_fp.model.display import Displayed
from dtree_fp.model.nodes import Branch, Counted, Leaf, Node, Tally, fold_nodes, walk
from dtree_fp.model.outline import Outline, Walked
from dtree_fp.model.split import fitted

if TYPE_CHECKING:
    from dtree_fp.model.decider import Decider

Result = TypeVar("Result")

LARGEST = sys.float_info.max  # A Python integer can be finite, yet too large for a float.


@dataclass(frozen=True)
class Tree(Displayed, Cached):
    """A root node with the schema that its splits and predictions refer to."""

    root: Node
    schema: Schema

    def __post_init__(self) -> None:
        if not isinstance(self.root, Leaf | Branch) or not isinstance(self.schema, Schema):
            raise DataError("A Tree takes a Leaf or a Branch as its root, and then a Schema.")
        for node in self.outline.nodes:
            check_summary(self.schema, node)
            if isinstance(node, Branch):
                fitted(self.schema.feature(node.split.feature), node.split)
        check_counts("Node", self.outline.nodes)

    @staticmethod
    def outlined(outline: Outline) -> "Tree":
        """A tree whose nodes are built when its ``root`` is first read. Predicting needs none."""
        tree = object.__new__(Tree)
        vars(tree).update(schema=outline.schema, outline=outline)
        return tree

    if not TYPE_CHECKING:  # A type checker would take any name for an attribute.

        def __getattr__(self, name: str) -> Any:
            if name == "root" and "outline" in vars(self):
                return vars(self).setdefault(name, self.outline.nodes[0])
            return object.__getattribute__(self, name)

    def with_root(self, root: Node) -> "Tree":
        """This tree with a root that was made from its own nodes, and so needs no check."""
        return self if root is self.root else unchecked(Tree, root, self.schema)

    @cached_property
    def outline(self) -> Outline:
        """The nodes in flat arrays, for work on all of them at once."""
        return Walked.of(self.root, self.schema)

    @cached_property
    def decider(self) -> "Decider":
        """What `predict` runs."""
        from dtree_fp.model.decider import tree_decider

        return tree_decider(self.outline)


def check_summary(schema: Schema, node: Counted, prior: Tally = ()) -> None:
    """Refuse a prediction or a count that the schema has no place for."""
    if not schema.classes:
        if node.tally or prior or isinstance(node.prediction, str) or not abs(node.prediction) <= LARGEST:
            raise DataError(
                f"The schema has no classes, so the prediction {node.prediction!r} must be a finite number "
                "without class counts; for classification, give the schema its classes."
            )
        return
    for label in (node.prediction, *(label for label, _ in (*node.tally, *prior))):
        if label not in schema.class_codes:
            raise DataError(f"{label!r} is not one of the classes; choose from {listing(schema.classes)}.")


def root_of(tree: Any) -> Node:
    """The root of a tree, or a node as it is."""
    root = tree.root if isinstance(tree, Tree) else tree
    if not isinstance(root, Leaf | Branch):
        raise DataError(f"Got a {type(tree).__name__} where a tree belongs; pass a Tree, as dt.fit returns.")
    return root


def checked_tree(tree: Any) -> Tree:
    """The argument of a function that needs a whole tree."""
    if not isinstance(tree, Tree):
        raise DataError(f"Got a {type(tree).__name__} where a Tree belongs; pass what dt.fit returns.")
    return tree


def fold(
    tree: Tree | Node, leaf: Callable[[Leaf], Result], branch: Callable[[Branch, tuple[Result, ...]], Result]
) -> Result:
    """Reduce a tree to one value, by ``leaf(node)`` and ``branch(node, results of its children)``."""
    return fold_nodes(root_of(tree), leaf, branch)


def leaves(tree: Tree | Node) -> tuple[Leaf, ...]:
    """The leaves from left to right, which is the order of the tree's rules."""
    return tuple(node for node in walk(root_of(tree)) if isinstance(node, Leaf))


def depth(tree: Tree | Node) -> int:
    """The most splits on a path from the root; 0 for a lone leaf."""
    return fold(tree, lambda _: 0, lambda _, depths: 1 + max(depths))
