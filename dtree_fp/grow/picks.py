"""The candidates that a search puts forward, and the choice among them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from dtree_fp.data.arrays import Array, Floats, Ints, edges, ranges
from dtree_fp.grow.protocols.candidates import TIE
from dtree_fp.model.kernel import Kernel

# Where missing rows go, if not to a child.
NONE_MET, SPREAD = -1, -2

# The rows of a table of facts.
NODE, LANE = 0, 1
ORDER = 2  # Within the lane, for ties.
GAP_WAY = 3
RUNS = 4  # How many routes it has. A cut has none.
CUT = 5  # Its position. At the end of the known values, it sets those against the missing ones.

NO_ROUTES = np.empty((2, 0), np.int64)


@dataclass(frozen=True, eq=False)
class Picks:
    """Candidates, each with its ``score`` and a column of ``facts``.

    For those that are not cuts, ``routes[end, child]`` lists where each run of entries ends and goes, pick
    after pick, and ``notes`` holds what their splitter wants back.
    """

    score: Floats
    facts: Ints
    routes: Ints
    notes: Array | None

    def __len__(self) -> int:
        return len(self.score)

    @staticmethod
    def of(
        score: Floats,
        node: Any,
        lane: Any,
        order: Any,
        gap_way: Any,
        runs: Any = 0,
        routes: Ints = NO_ROUTES,
        notes: Array | None = None,
        cut: Any = 0,
    ) -> "Picks":
        facts = np.empty((6, len(score)), np.int64)
        facts[NODE], facts[LANE], facts[ORDER] = node, lane, order
        facts[GAP_WAY], facts[RUNS], facts[CUT] = gap_way, runs, cut
        return Picks(score, facts, routes, notes)

    @staticmethod
    def joined(parts: "Sequence[Picks]") -> "Picks":
        if len(parts) <= 1:
            return parts[0] if parts else Picks.of(np.empty(0), 0, 0, 0, 0)
        notes = None
        if any(part.notes is not None for part in parts):
            notes = np.concatenate([np.full(len(p), None) if p.notes is None else p.notes for p in parts])
        columns = zip(*((part.score, part.facts, part.routes) for part in parts), strict=True)
        score, facts, routes = (np.concatenate(column, axis=-1) for column in columns)
        return Picks(score, facts, routes, notes)

    def take(self, chosen: Ints) -> "Picks":
        routes, sizes = self.routes, self.facts[RUNS]
        if routes.size:
            routes = routes.take(ranges(edges(sizes)[chosen], sizes[chosen]), axis=1)
        notes = None if self.notes is None else self.notes[chosen]
        return Picks(self.score[chosen], self.facts.take(chosen, axis=1), routes, notes)

    def winners(self, heats: Ints, count: int) -> "Picks":
        """In each of so many heats, the first pick within rounding of the best, by lane and order."""
        winner = _first_best(2 * len(self), self.score, self.facts, heats, np.full(count, -np.inf))
        return self.take(winner[winner >= 0])

    @property
    def node(self) -> Array:
        return self.facts[NODE, :]

    @property
    def lane(self) -> Array:
        return self.facts[LANE, :]


@Kernel
def _first_best(scores: Floats, facts: Ints, heats: Ints, best: Floats) -> Ints:
    winner = np.empty(len(best), np.int64)
    for heat in range(len(best)):
        winner[heat] = -1
    for pick in range(len(scores)):
        best[heats[pick]] = max(best[heats[pick]], scores[pick])
    for pick in range(len(scores)):
        top, held = best[heats[pick]], winner[heats[pick]]
        ahead = facts[LANE, held] - facts[LANE, pick] or facts[ORDER, held] - facts[ORDER, pick]
        if top > -np.inf and scores[pick] >= top - TIE * abs(top) and (held < 0 or ahead > 0):
            winner[heats[pick]] = pick
    return winner
