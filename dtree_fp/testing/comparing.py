"""Failing a law, and when two trees count as the same."""

import math
from collections.abc import Iterator

from dtree_fp.model.nodes import Branch, Node
from dtree_fp.model.tree import Tree

Path = tuple[int, ...]


def require(holds: object, complaint: str) -> None:
    """An ``assert`` that ``python -O`` does not remove."""
    if not holds:
        raise AssertionError(complaint)


def nodes(tree: Tree) -> Iterator[tuple[Path, Node]]:
    """Every node with its path, from the top down."""
    found: list[tuple[Path, Node]] = [((), tree.root)]
    for path, node in found:  # The list grows as it is read.
        found += [((*path, way), child) for way, child in enumerate(getattr(node, "children", ()))]
    return iter(found)


def same_counts(ours: dict[object, float], theirs: dict[object, float]) -> bool:
    """Whether two tallies have the same classes, with weights that are equal but for rounding."""
    return ours.keys() == theirs.keys() and all(math.isclose(ours[key], theirs[key]) for key in ours)


def mass(node: Node) -> dict[object, float]:
    """A node's class counts or, without any, its weight."""
    return dict(node.tally) or ({"weight": node.weight} if node.weight else {})


def require_same(ours: Tree, theirs: Tree, change: str, scale: float, slack: float) -> None:
    """Fail unless the trees have equal splits and close sums. ``scale`` is the size of a regression target.

    Where the splits differ but their scores are within ``slack``, rounding chose, and all below may differ.
    """
    pairs: list[tuple[Path, Node, Node]] = [((), ours.root, theirs.root)]
    for path, one, other in pairs:
        same_answer = one.prediction == other.prediction or (
            not ours.schema.classes and abs(one.prediction - other.prediction) <= 1e-9 * scale
        )
        same = same_answer and same_counts(mass(one), mass(other)) and type(one) is type(other)
        if same and isinstance(one, Branch) and isinstance(other, Branch):
            if one.split == other.split:
                pairs += [
                    ((*path, way), *two)
                    for way, two in enumerate(zip(one.children, other.children, strict=True))
                ]
            else:
                same = slack > 0 and math.isclose(one.score or 0, other.score or 0, rel_tol=slack)
        if not same:
            raise AssertionError(
                f"{change}, the node at {path} changes. The tree was\n{ours}\nand is now\n{theirs}"
            )
