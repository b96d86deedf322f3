"""The tree as it grows, a level at a time."""

import heapq
from dataclasses import dataclass, field
from itertools import accumulate

import numpy as np

from dtree_fp.data.arrays import Bools, Ints, edges, frozen
from dtree_fp.data.errors import DataError
from dtree_fp.data.limits import MAX_NODES
from dtree_fp.grow.grown import Grown
from dtree_fp.grow.job import Job
from dtree_fp.grow.splits import Recipes, Splits
from dtree_fp.model.bulk import unchecked
from dtree_fp.model.summaries import Summaries
from dtree_fp.model.tree import Tree


@dataclass
class Record:
    """Nodes are numbered level by level. ``parents`` lists those that were split, as ``recipes`` does."""

    levels: list[Summaries]
    parents: list[Ints] = field(default_factory=list)
    recipes: list[Recipes] = field(default_factory=list)
    size: int = 1

    def add(self, nodes: Ints, recipes: Recipes, children: Summaries) -> None:
        """Split these nodes of the last level."""
        self.parents.append(self.size - len(self.levels[-1]) + nodes)
        self.recipes.append(recipes)
        self.levels.append(children)
        self.size += len(children)
        if self.size > MAX_NODES:
            raise DataError(
                f"The tree has passed the limit of {MAX_NODES:,} nodes; add a stop such as dt.min_leaf(5), "
                "or leave out the columns that have very many levels."
            )

    def best_first(self, most_leaves: float) -> tuple[Bools, Bools]:
        """The splits that best-first growth makes, and the nodes that it reaches with leaves to spare."""
        parents, recipes = np.concatenate(self.parents), Recipes.joined(self.recipes)
        weights = np.concatenate([level.weight for level in self.levels])[parents]
        # Priorities that differ only by rounding tie, and the earlier node goes first.
        digits, exponent = np.frexp(recipes.picks.score * weights)
        priority = np.ldexp(digits.round(9), exponent).tolist()
        split_of = dict(zip(parents.tolist(), range(len(parents)), strict=True))
        bounds = (edges(recipes.arity) + 1).tolist()
        made, reached = np.zeros(len(parents), np.bool_), np.zeros(self.size, np.bool_)
        queue, leaves = [(-priority[0], 0)], 1
        while queue and leaves < most_leaves:
            _, split = heapq.heappop(queue)
            children = range(bounds[split], bounds[split + 1])
            if leaves + len(children) - 1 <= most_leaves:
                leaves += len(children) - 1
                made[split], reached[children.start : children.stop] = True, leaves < most_leaves
                for child in filter(split_of.__contains__, children):
                    heapq.heappush(queue, (-priority[split_of[child]], split_of[child]))
        # A wide split may yet be pushed out and free its leaves for others, so then nothing is ruled out.
        return made, reached | (recipes.arity > 2).any()

    def tree(self, job: Job, most_leaves: float) -> Tree:
        """The finished tree. It holds on to neither the job nor its rows."""
        summaries = Summaries.joined(self.levels)
        frozen(summaries.figures)
        if not self.parents:
            return unchecked(Tree, summaries.leaves()[0], summaries.schema)
        parents, recipes = np.concatenate(self.parents), Recipes.joined(self.recipes)
        arity, tiers = np.zeros(self.size, np.int64), (0, *accumulate(map(len, self.levels)))
        arity[parents] = recipes.arity
        splits, scores = Splits.of(job, recipes), recipes.picks.score
        outline = Grown(summaries.schema, frozen(arity), tiers, summaries, splits, scores, job.spreads)
        if most_leaves >= self.size:
            return Tree.outlined(outline)
        unmade = np.zeros(self.size, np.bool_)
        unmade[parents] = ~self.best_first(most_leaves)[0]
        return unchecked(Tree, outline.collapsed(unmade), summaries.schema)
