"""Cost-complexity pruning (Breiman et al., *Classification and Regression Trees*, 1984, chapter 3)."""

import heapq
from dataclasses import dataclass, field, replace

import numpy as np

from dtree_fp.data.arrays import ROUNDING, Floats, Ints
from dtree_fp.data.dataset import Dataset
from dtree_fp.data.errors import StrategyError
from dtree_fp.data.folds import fold_numbers
from dtree_fp.grow.protocols.candidates import TIE
from dtree_fp.grow.protocols.functions import check_number, check_whole
from dtree_fp.grow.protocols.impurity import Impurity
from dtree_fp.grow.protocols.pruner import Pruner, Refit
from dtree_fp.grow.protocols.stop import Part
from dtree_fp.model.bulk import collector_paused
from dtree_fp.model.outline import Outline
from dtree_fp.model.tree import Tree, checked_tree
from dtree_fp.strategies.costs import check_impurity, falls, node_costs
from dtree_fp.strategies.pruners import cheapest_pruning
from dtree_fp.strategies.validation import node_losses


@dataclass(frozen=True, repr=False)
class CostComplexity(Pruner):
    alpha: float
    impurity: Impurity | None = None

    def __post_init__(self) -> None:
        check_number("cost_complexity", "alpha", self.alpha, 0)
        check_impurity("cost_complexity", self.impurity)

    def __call__(self, tree: Tree, data: Dataset | None = None, refit: Refit | None = None) -> Tree:
        costs = node_costs(tree, self.impurity) + self.alpha * (1 + TIE)
        return tree.with_root(tree.outline.collapsed(cheapest_pruning(tree.outline, costs, on_ties=True)))

    def within(self, part: Part) -> Pruner:
        return replace(self, alpha=self.alpha / part.share)

    def __repr__(self) -> str:
        measure = "" if self.impurity is None else f", impurity={self.impurity!r}"
        return f"cost_complexity({self.alpha}{measure})"


def cost_complexity(alpha: float, impurity: Impurity | None = None) -> Pruner:
    """The smallest pruning that minimises its cost plus ``alpha`` for each leaf.

    The cost is the training error per unit of weight, as in rpart, or with an ``impurity`` the leaves' mean
    impurity, as with scikit-learn's ``ccp_alpha``.
    """
    return CostComplexity(alpha, impurity)


@dataclass(frozen=True)
class PruningStep:
    """The pruning that is best from ``alpha`` on: its count of ``leaves``, its ``cost``, and its ``tree``."""

    alpha: float
    leaves: int
    cost: float
    source: Tree = field(repr=False)
    impurity: Impurity | None = field(repr=False)

    @property
    def tree(self) -> Tree:
        return CostComplexity(self.alpha, self.impurity)(self.source)


def pruning_path(tree: Tree, impurity: Impurity | None = None) -> tuple[PruningStep, ...]:
    """Every tree that `cost_complexity` can give, from ``alpha=0`` to a lone leaf."""
    check_impurity("pruning_path", impurity)
    outline, costs = checked_tree(tree).outline, node_costs(tree, impurity)
    critical = critical_alphas(outline, costs)
    alphas = _distinct(critical)
    leaves, totals = (
        _sum_over_leaves(outline, critical, alphas, each) for each in (np.ones(len(costs)), costs)
    )
    steps = zip(alphas.tolist(), leaves.round().astype(int).tolist(), totals.tolist(), strict=True)
    return tuple(PruningStep(*step, tree, impurity) for step in steps)


def critical_alphas(outline: Outline, costs: Floats) -> Floats:
    """For each node, the least alpha at which it is no longer a branch.

    A branch saves some cost for some leaves. It outlives no branch above it, so from the bottom up it absorbs
    those below that save more for each leaf than it does. Each node keeps a heap of the rest.
    """
    savings, first, arity = (
        falls(outline, costs).tolist(),
        outline.first_child.tolist(),
        outline.arity.tolist(),
    )
    alphas = [0.0] * len(outline)
    heaps: dict[int, list[tuple[float, float, int]]] = {}
    with collector_paused():
        for node in outline.branches[::-1].tolist():
            heap: list[tuple[float, float, int]] = []
            for child in range(first[node], first[node] + arity[node]):
                if other := heaps.pop(child, None):
                    heap, other = (heap, other) if len(heap) >= len(other) else (other, heap)
                    for item in other:
                        heapq.heappush(heap, item)
            saved, leaves = savings[node], arity[node] - 1
            while heap and -heap[0][0] >= saved / leaves:
                _, more_saved, more_leaves = heapq.heappop(heap)
                saved, leaves = saved + more_saved, leaves + more_leaves
            alphas[node], heaps[node] = saved / leaves, heap
            heapq.heappush(heap, (-saved / leaves, saved, leaves))
    critical: Floats = np.maximum(alphas, 0)
    for level in outline.levels():
        critical[level] = np.minimum(critical[level], critical[outline.parent[level]])
    return critical


def _distinct(critical: Floats) -> Floats:
    """Zero and the other alphas, rising. The last stands for those that differ only by rounding."""
    alphas: Floats = np.unique(critical)
    return alphas.compress(np.append(alphas[1:] > alphas[:-1] * (1 + TIE), True))


def _sum_over_leaves(outline: Outline, critical: Floats, alphas: Floats, values: Floats) -> Floats:
    """For each of the rising alphas, the sum of ``values`` over the leaves of its pruning."""
    begins = alphas.searchsorted(critical * (1 - ROUNDING))
    ends = np.append(len(alphas), begins[outline.parent[1:]])
    lives = begins < ends
    size = len(alphas) + 1
    changes = np.bincount(begins[lives], values[lives], size) - np.bincount(ends[lives], values[lives], size)
    totals: Floats = np.maximum(changes.cumsum()[:-1], 0)
    return totals


@dataclass(frozen=True, repr=False)
class CrossValidated(Pruner):
    se: float = 0.5
    k: int = 10
    seed: int = 0
    impurity: Impurity | None = None

    def __post_init__(self) -> None:
        check_number("cross_validated", "se", self.se, 0)
        check_whole("cross_validated", "k", self.k, 2)
        check_whole("cross_validated", "seed", self.seed, 0)
        check_impurity("cross_validated", self.impurity)

    def __call__(self, tree: Tree, data: Dataset | None = None, refit: Refit | None = None) -> Tree:
        if data is None or refit is None:
            raise StrategyError(
                "cross_validated grows a tree for each fold, so it needs the training rows and the learner; "
                "use dt.prune(tree, pruner, data, learner)."
            )
        critical = critical_alphas(tree.outline, node_costs(tree, self.impurity))
        alphas = _distinct(critical)
        best = self._best_step(alphas, data, refit) if len(alphas) > 1 and len(data) > 1 else 0
        return tree.with_root(tree.outline.collapsed(critical <= alphas[best]))

    def _best_step(self, alphas: Floats, data: Dataset, refit: Refit) -> int:
        from joblib import Parallel, delayed

        # Each step is tried at the geometric middle of its range.
        trials = np.append(np.sqrt(alphas[:-1]) * np.sqrt(alphas[1:]), np.inf)
        numbers = fold_numbers(data, k := min(self.k, len(data)), self.seed)
        tasks = (
            delayed(_fold_losses)(data, numbers, fold, refit, trials, self.impurity) for fold in range(k)
        )
        errors, squares = np.sum(Parallel()(tasks), axis=0)
        best = (errors <= errors.min() + TIE * errors.max()).nonzero()[0][-1]
        spread = np.sqrt(max(squares[best] - errors[best] ** 2 / len(data), 0))
        return int((errors <= errors[best] + self.se * spread + TIE * errors.max()).nonzero()[0][-1])

    def __repr__(self) -> str:
        changed = [
            f"{name}={value!r}" for name, value in vars(self).items() if value != getattr(type(self), name)
        ]
        return f"cross_validated({', '.join(changed)})"


def _fold_losses(
    data: Dataset, numbers: Ints, fold: int, refit: Refit, alphas: Floats, impurity: Impurity | None
) -> list[Floats]:
    """For each alpha, the sum and the sum of squares of the errors on one fold's test rows."""
    tree = refit(data.take(numbers != fold))
    critical = critical_alphas(tree.outline, node_costs(tree, impurity))
    # A common scale, so that the squares of large errors stay finite.
    scale = float(data.weights.max()) * (1 if data.schema.classes else float(np.ptp(data.y)) ** 2) or 1
    sums = node_losses(tree, data.take(numbers == fold), scale)
    return [_sum_over_leaves(tree.outline, critical, alphas, each) for each in sums]


def cross_validated(se: float = 0.5, k: int = 10, seed: int = 0, impurity: Impurity | None = None) -> Pruner:
    """The smallest tree on the `pruning_path` within ``se`` standard errors of the best ``k``-fold error.

    The folds run through joblib, so ``joblib.parallel_config`` can send them to processes or to a cluster.
    """
    return CrossValidated(se, k, seed, impurity)
