"""The pruner protocol."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeAlias

from dtree_fp.data.dataset import Dataset
from dtree_fp.grow.protocols.stop import Part
from dtree_fp.model.tree import Tree

Refit: TypeAlias = Callable[[Dataset], Tree]


class Pruner(ABC):
    """Makes a grown tree smaller. ``a >> b`` runs one and then the other."""

    @abstractmethod
    def __call__(self, tree: Tree, data: Dataset | None, refit: Refit | None) -> Tree:
        """``data`` are the training rows, and ``refit(data)`` grows the same learner's tree, unpruned."""

    def within(self, part: Part) -> "Pruner":
        """This pruner, for pruning only a part of a tree."""
        return self

    def __rshift__(self, other: "Pruner") -> "Pruner":
        return Chain(self, other) if isinstance(other, Pruner) else NotImplemented


@dataclass(frozen=True, repr=False)
class Chain(Pruner):
    first: Pruner
    second: Pruner

    def __call__(self, tree: Tree, data: Dataset | None, refit: Refit | None) -> Tree:
        return self.second(self.first(tree, data, refit), data, refit)

    def within(self, part: Part) -> Pruner:
        return self.first.within(part) >> self.second.within(part)

    def __repr__(self) -> str:
        return f"{self.first!r} >> {self.second!r}"
