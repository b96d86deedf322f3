"""Growing one rule: the engine grows a tree, of which only the most promising branch goes on."""

from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from dtree_fp.data.arrays import ROUNDING, Bools, owners
from dtree_fp.data.dataset import Dataset
from dtree_fp.data.schema import Feature
from dtree_fp.grow.candidates import Candidates
from dtree_fp.grow.engine import grow
from dtree_fp.grow.stop import Stop
from dtree_fp.grow.summaries import Summaries
from dtree_fp.learner import Learner, job_for
from dtree_fp.model.conditions import Condition, Levels
from dtree_fp.model.kernel import Workers
from dtree_fp.model.nodes import Branch, Node
from dtree_fp.strategies.scorers import scorer

Test: TypeAlias = tuple[str, Condition]

SIDES = (True, False)
"""The classes while a rule grows: whether a row is of the rule's class."""


@scorer
def foil_gain(c: Candidates) -> Any:
    """Quinlan's FOIL gain of the best branch for the first class, in bits for each unit of the node's weight.

    It is the weight of that class in the branch, times the rise in the logarithm of its share.

    >>> foil_gain(Candidates.of([[2, 0], [2, 4]])).tolist()
    [0.25]
    """
    wanted, weight = c.counts[:, 0], c.weights.sum(axis=0)
    lift = np.where(wanted > 0, wanted / c.weights * (weight / wanted.sum(axis=0)), 1)
    return (wanted * np.log2(lift)).max(axis=0) / (weight + c.unknown)


@dataclass
class _Climb(Stop):
    """For one fit of two-way splits: a node grows only if the class's share is higher than in its parent."""

    share: float = 0.0

    def halts(self, nodes: Summaries, depth: int) -> Bools:
        shares = np.bincount(owners(nodes.kinds), nodes.counts * (nodes.classes == 0)) / nodes.weight
        halted = ~_rises(shares, self.share)
        self.share = float(shares.max())
        return halted


def grown_tests(learner: Learner, rows: Dataset, team: Workers) -> tuple[Test, ...]:
    """Tests that each raise the share of the first class, until no other is left or no test helps."""
    node, tests = grow(job_for(learner, rows, team), _Climb(), (), lambda settled: None), []
    while isinstance(node, Branch):
        condition, child = max(
            zip(node.split.conditions, node.children, strict=True), key=lambda pair: _share(pair[1])
        )
        if not _rises(_share(child), _share(node)):
            break
        tests.append((node.split.feature, _as_met(rows.schema.feature(node.split.feature), condition)))
        node = child
    return tuple(tests)


def _share(node: Node) -> float:
    return dict(node.tally).get(True, 0) / node.weight if node.weight else 0.0


def _rises(share: Any, before: float) -> Any:
    return share > before * (1 + ROUNDING)


def _as_met(feature: Feature, condition: Condition) -> Condition:
    """A tree must send every value somewhere, but a rule can leave what training never met to later rules."""
    missing = condition.missing and not condition.assumed
    excluded = condition.levels if isinstance(condition, Levels) and condition.complement else ()
    if excluded and (feature.ordered or len(feature.levels) <= 2 * len(excluded)):
        return Levels(tuple(set(feature.levels) - set(excluded)), missing=missing)
    return replace(condition, missing=missing, assumed=False)
