"""What the searches of one level share, and how their work is cut into tasks and batches."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from dtree_fp.data.arrays import Array, Bools, Floats, Ints
from dtree_fp.data.lazy import cached_property
from dtree_fp.grow.frontier import Edges, Frontier
from dtree_fp.grow.job import Job
from dtree_fp.grow.kernels import spans
from dtree_fp.grow.protocols.candidates import SUMS_A_BATCH, Candidates, lowest_tie
from dtree_fp.grow.protocols.scorer import checked_scores

FEWEST_EDGES_A_BATCH = 64

# A task is long enough to be worth a thread, and short enough for Ctrl-C.
FEWEST_ROWS_A_TASK, MOST_ROWS_A_TASK = 2**18, 2**20

# Below this many cells times classes, a level gains less from narrower sums than its extra batches cost.
SMALLEST_NARROWED_LEVEL = 2**18

ALL_DRAWN = np.empty((0, 0), np.bool_)


@dataclass(frozen=True, eq=False)
class Contest:
    """One level's search. Candidates compete within their node or, if ``by_feature``, within its feature.

    ``drawn[lane, node]`` says which lanes take part, and is empty if all do. ``bar`` is the best score so far
    in each such heat. Threads raise it without a lock: an update that is lost leaves it too low, which costs
    time and changes no result.
    """

    job: Job
    frontier: Frontier
    depth: int
    by_feature: bool
    bar: Floats
    drawn: Bools

    @cached_property
    def edges_a_batch(self) -> int:
        return max(FEWEST_EDGES_A_BATCH, SUMS_A_BATCH // (2 * self.frontier.layout.size))

    def rows_a_task(self, rows: int) -> int:
        """Several tasks for each thread, so that they end together."""
        return min(max(rows // (3 * self.job.team.count), FEWEST_ROWS_A_TASK), MOST_ROWS_A_TASK)

    def tasks(self, lanes: Ints, nodes: Ints) -> list[tuple[Ints, Ints]]:
        """Some nodes with all the lanes, or a large node with some of them."""
        if self.frontier.cells <= FEWEST_ROWS_A_TASK:
            return [(lanes, nodes)]
        loads = (self.frontier.sizes[nodes] + 8) * len(lanes)
        most = self.rows_a_task(int(loads.sum()))
        return [
            (part, nodes[batch])
            for batch in batches(loads, most)
            for part in np.array_split(lanes, min(len(lanes), max(1, round(loads[batch].sum() / most))))
        ]

    def narrowed(self, nodes: Ints) -> "Iterator[tuple[Contest, Ints]]":
        """The nodes in groups by how many classes they hold, each with a contest that sums only so many."""
        frontier, classes = self.frontier, self.job.layout.masses
        if frontier.cells * classes < SMALLEST_NARROWED_LEVEL or not self.job.narrows:
            yield self, nodes
            return
        kinds, labels = frontier.nodes.kinds[nodes], frontier.local_labels()
        groups = np.frexp((kinds - 1) ** 2 if frontier.cells > 4 * FEWEST_ROWS_A_TASK else kinds - 1)[1]
        for group in np.unique(groups).tolist():
            width = int(kinds[groups == group].max())
            narrow = replace(frontier, labels=labels, layout=replace(frontier.layout, width=width))
            yield replace(self, frontier=narrow), nodes[groups == group]

    def open_spans(self, lanes: Ints, nodes: Ints, steps: Ints, first_wins: bool = False) -> Ints:
        """The table of the spans that can be split; see the kernel."""
        frontier = self.frontier
        features, width = frontier.entries.shape
        arrays = frontier.flat, width, frontier.starts, nodes, steps, lanes, self.job.features, self.drawn
        table: Ints = spans.open_spans(
            5 * len(lanes) * len(nodes), *arrays, features if self.by_feature else 1, first_wins
        )
        return table

    def edge_batches(self, table: Ints, reals: Floats, join: bool) -> Iterator[Edges]:
        """The edges of some spans, in batches of whole spans."""
        frontier, enough, at = self.frontier, self.edges_a_batch, 0
        rows = table[:, spans.STOP] - table[:, spans.START]
        room = enough + 2 * int((rows // np.maximum(table[:, spans.STEP], 1)).max(initial=0)) + 4
        while at < len(table):
            arrays = frontier.flat, frontier.labels, frontier.weights, table, reals
            at, *edges = spans.find_edges(0 if at else 3 * int(rows.sum()), *arrays, join, at, enough, room)
            if len(edges[0]):
                yield edges

    def heats(self, lanes: Ints, nodes: Ints) -> Ints:
        return nodes * len(self.frontier.entries) + self.job.features[lanes] if self.by_feature else nodes

    def contenders(self, heats: Ints, scores: Floats) -> Ints:
        """Raise the bar to these scores, and give the positions of those that may yet win."""
        np.maximum.at(self.bar, heats, scores)
        return np.flatnonzero((scores >= lowest_tie(self.bar[heats])) & (scores > -np.inf))

    def candidates(self, totals: Floats, features: Ints, unknown: Floats) -> Candidates:
        return Candidates(
            totals, self.job.layout, features, np.broadcast_to(self.depth, len(features)), unknown
        )

    def score(self, totals: Floats, features: Ints, unknown: Floats) -> Floats:
        batch = self.candidates(totals, features, unknown)
        return checked_scores(self.job.scorer, self.job.scorer(batch), batch)


def batches(loads: Array, most: float) -> list[slice]:
    """Consecutive stretches whose loads add up to about ``most``, or that hold a single item."""
    total = loads.cumsum()
    if not len(total) or total[-1] <= most:
        return [slice(0, len(total))] if len(total) else []
    count = int(total[-1] // most) + 1
    ends = np.unique(total.searchsorted(np.arange(1, count) * (total[-1] / count)) + 1).tolist()
    return [slice(a, b) for a, b in zip([0, *ends], [*ends, len(total)], strict=True) if a < b]
