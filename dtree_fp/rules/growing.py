"""Growing one rule: the engine grows a tree, of which only the most promising branch goes on."""

from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np

from dtree_fp.data.arrays import ROUNDING, Bools, first_heaviest, owners
from dtree_fp.data.dataset import Dataset
from dtree_fp.data.schema import Feature
from dtree_fp.data.threads import Workers
from dtree_fp.grow.engine import grow
from dtree_fp.grow.protocols.candidates import Candidates
from dtree_fp.grow.protocols.stop import Stop
from dtree_fp.learner import Learner, job_for
from dtree_fp.model.conditions import Condition, Levels
from dtree_fp.model.nodes import Branch, Node
from dtree_fp.model.summaries import Summaries
from dtree_fp.strategies.scorers import scorer

Test: TypeAlias = tuple[str, Condition]

SIDES = (True, False)
"""The classes while a rule grows: whether a row is of the rule's class."""

# Pruning keeps far fewer, and on noise a rule could go on shedding a row at a time.
MOST_TESTS = 32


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
    """For one fit of two-way splits: of two children, only that with the greater share of the class grows.

    A stop is not shown pure nodes, so it tells that a lone child is the lesser from its parent's ``share``.
    """

    share: float = 0.0

    def halts(self, nodes: Summaries, depth: int) -> Bools:
        shares = np.bincount(owners(nodes.kinds), nodes.counts * (nodes.classes == 0)) / nodes.weight
        best = first_heaviest(shares)
        # A split that gains nothing may yet lead to one that does, as in XOR.
        ends = depth >= MOST_TESTS or shares[best] < self.share * (1 - ROUNDING)
        self.share = float(shares[best])
        halted: Bools = (np.arange(len(nodes)) != best) | ends
        return halted


def grown_tests(
    learner: Learner, features: tuple[str, ...], team: Workers, rows: Dataset
) -> tuple[Test, ...]:
    """Tests of some features that raise the first class's share, until it is alone or no split is left."""
    if not features:
        return ()
    job = job_for(replace(learner, splitter=learner.splitter.on(*features)), rows, team)
    node, tests = grow(job, _Climb(), (), lambda settled: None).root, []
    while isinstance(node, Branch):
        name, way = node.split.feature, first_heaviest(np.array([_share(child) for child in node.children]))
        tests.append((name, _as_met(rows.schema.feature(name), node.split.conditions[way])))
        node = node.children[way]
    return tuple(tests)


def _share(node: Node) -> float:
    return dict(node.tally).get(SIDES[0], 0) / node.weight


def _as_met(feature: Feature, condition: Condition) -> Condition:
    """A tree must send every value somewhere, but a rule can leave what training never met to later rules."""
    missing = condition.missing and not condition.assumed
    excluded = condition.levels if isinstance(condition, Levels) and condition.complement else ()
    if excluded and (feature.ordered or len(feature.levels) <= 2 * len(excluded)):
        return Levels(tuple(set(feature.levels) - set(excluded)), missing=missing)
    return replace(condition, missing=missing, assumed=False)
