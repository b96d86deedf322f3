"""What each node of a finished tree costs, and how much each feature saves."""

from typing import Any

import numpy as np
from pyrsistent import PMap, pmap

from dtree_fp.data.arrays import Floats
from dtree_fp.data.errors import StrategyError
from dtree_fp.grow.protocols.candidates import SUMS_A_BATCH
from dtree_fp.grow.protocols.impurity import NOISE, Impurity
from dtree_fp.grow.protocols.scorer import quotient
from dtree_fp.model.outline import Outline
from dtree_fp.model.tree import Tree, checked_tree
from dtree_fp.strategies.impurities import gini, variance


def check_impurity(owner: str, impurity: Any) -> None:
    if impurity is not None and not isinstance(impurity, Impurity):
        raise StrategyError(f"{owner} got impurity={impurity!r}; pass one such as dt.gini, or None.")


def node_costs(tree: Tree, impurity: Impurity | None) -> Floats:
    """Each node's error, or its weight times its impurity, for each unit of the root's weight."""
    outline, schema = tree.outline, tree.schema
    if impurity is None:
        costs = outline.error
    elif not schema.classes:
        costs = impurity.bind(schema).cost(np.array([np.zeros(len(outline)), outline.error]), outline.weight)
    else:
        bound, width = impurity.bind(schema), SUMS_A_BATCH // len(schema.classes) + 1
        parts = np.split(np.arange(len(outline)), range(width, len(outline), width))
        batches = (outline.summaries.take(nodes).dense().T for nodes in parts)
        costs = np.concatenate([bound.cost(counts, counts.sum(axis=0)) for counts in batches])
    return quotient(costs, outline.weight[:1])


def falls(outline: Outline, costs: Floats) -> Floats:
    """How much less each branch's children cost than it does."""
    fall = costs - np.bincount(outline.parent[1:], costs[1:], len(outline))
    return np.where((outline.arity > 0) & (np.abs(fall) > NOISE * np.abs(costs)), fall, 0)


def importances(tree: Tree, impurity: Impurity | None = None) -> PMap[str, float]:
    """Each feature's share of what the tree's splits gained, counting each split by its weight.

    The gain is the score that the split won with, or the fall in ``impurity`` if you give one. A tree with
    splits that were made by hand is measured by Gini or variance. The shares add up to 1, or are all 0.
    """
    check_impurity("importances", impurity)
    outline, schema = checked_tree(tree).outline, tree.schema
    branches = [outline.nodes[at] for at in outline.branches.tolist()]
    if impurity is None and all(branch.score is not None for branch in branches):
        gains = np.array([branch.score * branch.weight for branch in branches])
    else:
        gains = falls(outline, node_costs(tree, impurity or (gini if schema.classes else variance)))[
            outline.branches
        ]
    features = np.array([schema.position(branch.split.feature) for branch in branches], np.int64)
    totals = np.bincount(features, np.maximum(gains, 0), len(schema.features))
    return pmap(dict(zip(schema.names, quotient(totals, totals.sum(keepdims=True)).tolist(), strict=True)))
