"""The candidates that a search puts forward."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from dtree_fp.data.arrays import Array, Floats, Ints, edges, ranges

# Where missing rows go, if not to a child.
NONE_MET, SPREAD = -1, -2


@dataclass(frozen=True, eq=False)
class Picks:
    """Candidates, each with its ``score``, a column of ``facts``, and ``runs`` of entries that go to children.

    The facts are the node, the lane, the order within the lane for ties, the child that takes missing rows,
    the position of the cut, and how many runs it has. A cut has no runs; a position at the end of the known
    values sets those against the missing ones. Otherwise ``runs[end, child]`` lists them pick after pick, and
    ``notes`` holds what the splitter wants back.
    """

    score: Floats
    facts: Ints
    runs: Ints
    notes: Array | None = None

    def __len__(self) -> int:
        return len(self.score)

    @staticmethod
    def of_cuts(score: Floats, node: Ints, lane: Ints, order: Any, gap_way: Any, position: Ints) -> "Picks":
        facts = np.zeros((6, len(score)), np.int64)
        facts[0], facts[1], facts[2], facts[3], facts[4] = node, lane, order, gap_way, position
        return Picks(score, facts, NO_RUNS)

    @staticmethod
    def joined(parts: "Sequence[Picks]") -> "Picks":
        if len(parts) <= 1:
            return parts[0] if parts else Picks(np.empty(0), np.empty((6, 0), np.int64), NO_RUNS)
        notes = None
        if any(part.notes is not None for part in parts):
            notes = np.concatenate([np.full(len(p), None) if p.notes is None else p.notes for p in parts])
        columns = zip(*((part.score, part.facts, part.runs) for part in parts), strict=True)
        score, facts, runs = (np.concatenate(column, axis=-1) for column in columns)
        return Picks(score, facts, runs, notes)

    def take(self, chosen: Ints) -> "Picks":
        runs, sizes = self.runs, self.facts[5]
        if runs.size:
            runs = runs.take(ranges(edges(sizes)[chosen], sizes[chosen]), axis=1)
        notes = None if self.notes is None else self.notes[chosen]
        return Picks(self.score[chosen], self.facts.take(chosen, axis=1), runs, notes)

    @property
    def node(self) -> Ints:
        return self.facts[0]  # type: ignore[no-any-return]

    @property
    def lane(self) -> Ints:
        return self.facts[1]  # type: ignore[no-any-return]


NO_RUNS = np.empty((2, 0), np.int64)
