"""A tree as the engine leaves it, in arrays, and its freezing into nodes."""

from dataclasses import dataclass
from itertools import repeat
from typing import Any

import numpy as np

from dtree_fp.data.arrays import Floats, objects
from dtree_fp.data.lazy import cached_property
from dtree_fp.grow.splits import Splits
from dtree_fp.model.bulk import collector_paused, fill, many
from dtree_fp.model.nodes import Branch
from dtree_fp.model.outline import Outline
from dtree_fp.model.steps import Steps
from dtree_fp.model.summaries import Summaries


@dataclass(frozen=True, eq=False)
class Grown(Outline):
    """Building the nodes of a large tree can take as long as growing it, and many uses need none."""

    recorded: Summaries
    splits: Splits
    scores: Floats
    fractional: bool

    @cached_property
    def summaries(self) -> Summaries:
        return self.recorded

    @cached_property
    def steps(self) -> Steps:
        return self.splits.steps()

    @cached_property
    def nodes(self) -> tuple[Any, ...]:
        nodes, leaves = np.empty(len(self), object), np.flatnonzero(self.arity == 0)
        starts = self.first_child[self.branches]
        with collector_paused():
            nodes[leaves] = self.recorded.take(leaves).leaves()
            branches = many(
                Branch,
                children=repeat(()),
                split=self.splits.values(),
                score=self.scores.tolist(),
                fractional=repeat(self.fractional),
                **self.recorded.take(self.branches).fields(),
            )
            nodes[self.branches] = objects(branches)
            everyone = tuple(nodes.tolist())
            families = map(slice, starts.tolist(), (starts + self.arity[self.branches]).tolist())
            fill(Branch, "children", branches, map(everyone.__getitem__, families))
        return everyone
