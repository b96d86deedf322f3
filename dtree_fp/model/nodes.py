"""Leaves and branches. No method here recurses, so depth is no limit."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import zip_longest
from typing import Any, TypeAlias, TypeVar

from pyrsistent import PMap, pmap

from dtree_fp.data.errors import DataError
from dtree_fp.data.limits import MAX_NODES
from dtree_fp.data.schema import Label, checked_labels, plain
from dtree_fp.model.bulk import unchecked
from dtree_fp.model.split import Split

Result = TypeVar("Result")

Tally: TypeAlias = tuple[tuple[Label, float], ...]
"""The weight of each class that is present, in class order."""


class Counted:
    """What leaves, branches and rules have in common: a prediction, and the training rows behind it."""

    __slots__ = ()
    prediction: Any
    weight: float
    error: float
    tally: Tally

    @property
    def counts(self) -> PMap[Label, float]:
        """The weight of each class that is present. Empty in regression."""
        return pmap(dict(self.tally))

    def _check_summary(self) -> None:
        object.__setattr__(self, "prediction", checked_labels([self.prediction], "The predictions")[0])
        object.__setattr__(self, "tally", checked_tally(self.tally))
        for name in ("weight", "error"):
            object.__setattr__(self, name, _amount(getattr(self, name), name))
        if self.tally and not math.isclose(self.weight, sum(count for _, count in self.tally), rel_tol=1e-6):
            raise DataError(f"The weight {self.weight} is not the sum of {self.tally}; use Leaf.of(counts).")


def checked_tally(counts: Any) -> Tally:
    """A mapping, or pairs of class and weight, as a tally."""
    try:
        pairs = [
            (label, count) for label, count in (counts.items() if isinstance(counts, Mapping) else counts)
        ]
    except (TypeError, ValueError):
        raise DataError(f"Got {counts!r} for class counts; pass a mapping from class to weight.") from None
    labels = checked_labels([label for label, _ in pairs], "The counts")
    amounts = [_amount(count, "count") for _, count in pairs]
    return tuple((label, amount) for label, amount in zip(labels, amounts, strict=True) if amount)


def _amount(value: Any, name: str) -> Any:
    value = plain(value)
    if not isinstance(value, int | float) or not 0 <= value < 1e308:
        raise DataError(f"Got {value!r} for a {name}; pass a finite number, 0 or more.")
    return value


@dataclass(frozen=True, slots=True)
class Leaf(Counted):
    """A prediction, with the ``weight`` of the training rows that reached it and their ``error``.

    The error is the misclassified weight, or the sum of squared errors.

    >>> Leaf.of({"yes": 3, "no": 1})
    Leaf(prediction='yes', weight=4, error=1, tally=(('yes', 3), ('no', 1)))
    """

    prediction: Any
    weight: float = 0
    error: float = 0
    tally: Tally = ()

    def __post_init__(self) -> None:
        self._check_summary()

    @staticmethod
    def of(counts: Mapping[Label, float]) -> "Leaf":
        """The leaf that predicts the heaviest class, the first on a tie."""
        if not (tally := checked_tally(counts)):
            raise DataError(f"Got counts={counts!r}; give some class a weight, or use Leaf(prediction).")
        label, most = max(tally, key=lambda pair: pair[1])
        weight = sum(count for _, count in tally)
        return Leaf(label, weight, weight - most, tally)


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Branch(Counted):
    """A split with a child for each of its conditions. It also knows what it would be as a `Leaf`.

    ``Branch(split, children)`` works that out from the children. Equality ignores ``score``, with which the
    split won, and ``fractional``, which says that training spread missing rows over all children.
    """

    split: Split
    children: "tuple[Node, ...]"
    prediction: Any = None
    weight: float = 0
    error: float = 0
    tally: Tally = ()
    score: float | None = field(default=None, compare=False)
    fractional: bool = field(default=False, compare=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "children", tuple(self.children))
        if not isinstance(self.split, Split) or not all(isinstance(c, Leaf | Branch) for c in self.children):
            raise DataError("A Branch takes a Split, and children that are each a Leaf or a Branch.")
        if len(self.children) != len(self.split.conditions):
            raise DataError(
                f"The split on {self.split.feature!r} has {len(self.split.conditions)} conditions but "
                f"{len(self.children)} children; give it one child for each."
            )
        if self.prediction is None:
            pooled = pool(self.children)
            for name in Leaf.__slots__:
                object.__setattr__(self, name, getattr(pooled, name))
        self._check_summary()

    def as_leaf(self) -> Leaf:
        """What this branch would be without its split."""
        return unchecked(Leaf, self.prediction, self.weight, self.error, self.tally)

    def with_children(self, children: "tuple[Node, ...]") -> "Branch":
        """This branch over other children, one for each of its own; itself if they are the same."""
        if all(new is old for new, old in zip(children, self.children, strict=True)):
            return self
        return unchecked(Branch, self.split, children, *self._summary(), self.score, self.fractional)

    def _summary(self) -> tuple[Any, float, float, Tally]:
        return self.prediction, self.weight, self.error, self.tally

    def _keys(self) -> Iterator[Any]:
        return (node if isinstance(node, Leaf) else (node.split, node._summary()) for node in walk(self))

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Branch):
            return NotImplemented
        return self is other or all(
            ours == theirs for ours, theirs in zip_longest(self._keys(), other._keys())
        )

    def __hash__(self) -> int:
        return hash(tuple(self._keys()))

    def __reduce__(self) -> tuple[Any, ...]:
        flat = [
            node if isinstance(node, Leaf) else (node.split, *node._summary(), node.score, node.fractional)
            for node in walk(self)
        ]
        return _unflatten, (flat,)

    def __repr__(self) -> str:
        parts: list[str] = []
        pending: list[Node | str] = [self]
        while pending:
            item = pending.pop()
            if isinstance(item, Branch):
                parts.append(f"Branch(split={item.split!r}, children=(")
                pending.append(f"), {repr(item.as_leaf()).removeprefix('Leaf(')}")
                pending += [part for child in reversed(item.children) for part in (child, ", ")][:-1]
            else:
                parts.append(item if isinstance(item, str) else repr(item))
        return "".join(parts)


Node: TypeAlias = Leaf | Branch


def walk(root: Node) -> Iterator[Node]:
    """Every node, each before its children, and those in order."""
    pending = [root]
    for _ in range(MAX_NODES + 1):
        if not pending:
            return
        yield (node := pending.pop())
        if isinstance(node, Branch):
            pending += node.children[::-1]
    raise DataError(f"The tree has over {MAX_NODES:,} nodes, which is the limit; prune it.")


def fold_nodes(
    root: Node, leaf: Callable[[Leaf], Result], branch: Callable[[Branch, tuple[Result, ...]], Result]
) -> Result:
    """Reduce the nodes from left to right, each after its children."""
    results: list[Result] = []
    pending: list[Node | tuple[Branch]] = [root]
    while pending:
        item = pending.pop()
        if isinstance(item, Leaf):
            results.append(leaf(item))
        elif isinstance(item, Branch):
            pending += ((item,), *item.children[::-1])
        else:
            first = len(results) - len(item[0].children)
            results[first:] = [branch(item[0], tuple(results[first:]))]
    return results[0]


def _unflatten(flat: list[Any]) -> Node:
    built: list[Node] = []
    for item in reversed(flat):
        if not isinstance(item, Leaf):
            children = tuple(built.pop() for _ in item[0].conditions)
            item = unchecked(Branch, item[0], children, *item[1:])
        built.append(item)
    return built[0]


def pool(children: Sequence[Counted]) -> Leaf:
    """The leaf that holds the rows of all the children."""
    counts: dict[Label, float] = {}
    for child in children:
        for label, count in child.tally:
            counts[label] = counts.get(label, 0) + count
    if counts:
        return Leaf.of(counts)
    weight = sum(child.weight for child in children)
    if not weight or not all(type(child.prediction) is float for child in children):
        return Leaf(max(children, key=lambda child: child.weight).prediction, weight)
    mean = sum(child.weight * child.prediction for child in children) / weight
    return Leaf(mean, weight, sum(c.error + c.weight * (c.prediction - mean) ** 2 for c in children))
