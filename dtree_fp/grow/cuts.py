"""The search for the best cut of ordered features.

Large nodes are first scored only at the edges of blocks of rows. For a concave impurity, the cost of a side
never falls when rows are added, so no cut inside a block costs less than the rows before it and the rows
after it do. Only the blocks that could still win are cut finer, until none is left.
"""

from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from operator import call

import numpy as np

from dtree_fp.data.arrays import Array, Floats, Ints
from dtree_fp.grow.contest import FEWEST_ROWS_A_TASK, Contest, batches
from dtree_fp.grow.frontier import NO_BASES, Edges
from dtree_fp.grow.kernels.judging import judge
from dtree_fp.grow.kernels.spans import (
    BONUS,
    END,
    GAP_SIDE,
    HEAT,
    LANE,
    NODE,
    SOME,
    START,
    STEP,
    STOP,
    UNKNOWN,
)
from dtree_fp.grow.picks import SPREAD, Picks
from dtree_fp.grow.protocols.candidates import lowest_tie

# Blocks pay for their extra rounds in a large node, or in smaller ones on a level of many cells times sums.
LARGE_NODE, SMALLEST_BLOCKED_NODE = 2**13, 128
SMALLEST_BLOCKED_LEVEL = 2**18

# A nearly pure node has few edges even at step 1, so up to this size it is looked at row by row.
LARGEST_UNBLOCKED_NODE = 1024


@dataclass(frozen=True, eq=False)
class Spans:
    """The two tables that `spans` describes, and the sums ``bases[span, side]`` beyond each end, if any."""

    table: Ints
    reals: Floats
    bases: Floats

    def __len__(self) -> int:
        return len(self.table)

    def take(self, chosen: Array | slice) -> "Spans":
        return Spans(
            self.table[chosen], self.reals[chosen], self.bases[chosen] if len(self.bases) else NO_BASES
        )


Blocks = list[tuple[Spans, Floats]]
"""Spans that are still to be searched, with the best score that each might hold."""


def search_cuts(contest: Contest, lanes: Ints, nodes: Ints) -> list[Picks]:
    """The contenders among the cuts of these lanes, which share a splitter, in these nodes."""
    picks: list[Picks] = []
    tasks = [
        partial(_open, narrow, *task)
        for narrow, group in contest.narrowed(nodes)
        for task in narrow.tasks(lanes, group)
    ]
    while tasks:
        waiting: dict[Contest, Blocks] = defaultdict(list)
        threaded = contest.frontier.cells > FEWEST_ROWS_A_TASK
        for task, (found, blocks) in zip(tasks, contest.job.team.map(call, tasks, threaded), strict=True):
            picks += found
            waiting[task.args[0]] += blocks
        tasks = [
            partial(_scan, narrow, [spans])
            for narrow, blocks in waiting.items()
            for spans in _hopeful(narrow, blocks)
        ]
    return picks


def count_cuts(contest: Contest, lanes: Ints, nodes: Ints) -> Ints:
    """How many cuts each ``[lane, node]`` has, counting each side that missing rows are tried on."""
    counts = np.zeros((len(contest.job.lanes), len(contest.frontier)), np.int64)
    for some_lanes, some_nodes in contest.tasks(lanes, nodes):
        for spans in _opening_spans(contest, some_lanes, some_nodes, np.ones_like(some_nodes)):
            for kept, bounds, _ in contest.edge_batches(spans.table, spans.reals, join=False):
                np.add.at(counts, (spans.table[kept, LANE], spans.table[kept, NODE]), np.diff(bounds))
    return counts


def _open(contest: Contest, lanes: Ints, nodes: Ints) -> tuple[list[Picks], Blocks]:
    return _scan(contest, _opening_spans(contest, lanes, nodes, _opening_steps(contest, nodes)))


def _opening_steps(contest: Contest, nodes: Ints) -> Ints:
    """For each node, the rows in a block."""
    job, frontier = contest.job, contest.frontier
    sizes = frontier.sizes[nodes]
    steps: Ints = sizes // contest.edges_a_batch + 1
    busy = frontier.cells * frontier.layout.size >= SMALLEST_BLOCKED_LEVEL
    if not job.concave or not (busy or len(frontier.rows) >= LARGE_NODE):
        return steps
    root, blocked = np.sqrt(sizes), sizes >= (SMALLEST_BLOCKED_NODE if busy else LARGE_NODE)
    if job.joins_stretches:
        weight, error = frontier.nodes.figures[:2, nodes]
        blocked &= (error * root > 4 * weight) | (sizes > LARGEST_UNBLOCKED_NODE)
    return np.maximum(steps, (blocked * root / 4).astype(np.int64))


def _opening_spans(contest: Contest, lanes: Ints, nodes: Ints, steps: Ints) -> list[Spans]:
    """A span of the known values for each lane and node, or two where missing rows are tried on each side."""
    job, frontier = contest.job, contest.frontier
    table = contest.open_spans(lanes, nodes, steps, job.first_wins and not contest.by_feature)
    reals = np.empty((len(table), 4))
    reals[:] = SOME, SOME, 0, 0
    if job.form:
        reals[:, BONUS] = job.form.bonus[0 if job.even_bonus else job.features[table[:, LANE]]]
    gapped = (table[:, STOP] < table[:, END]).nonzero()[0] if frontier.has_gaps else nodes[:0]
    if len(gapped):
        gaps = frontier.sum_spans(table[gapped, STOP], table[gapped, END])
        unknown = frontier.layout.weights(gaps)
        if job.spreads:
            reals[gapped, UNKNOWN], table[gapped, GAP_SIDE] = unknown, SPREAD
    if job.minimums:
        known = frontier.nodes.weight[table[:, NODE]] - reals[:, UNKNOWN]
        reals[:, :2] = np.maximum(job.least_side(known), SOME)[:, None]
    spans = Spans(table, reals, NO_BASES)
    if job.spreads or not len(gapped):
        return [spans]
    return [
        spans.take(table[:, STOP] == table[:, END]),
        _with_gaps(spans.take(gapped.repeat(2)), gaps, unknown),
    ]


def _with_gaps(pairs: Spans, gaps: Floats, weight: Floats) -> Spans:
    """Pairs of equal spans, with the missing rows left of the first and right of the second."""
    bases = np.zeros((len(pairs), 2, len(gaps)))
    for side in (0, 1):
        pairs.table[side::2, GAP_SIDE], bases[side::2, side] = side, gaps.T
        # Only on the right may the missing rows stand alone, or that candidate would come twice.
        pairs.reals[side::2, side] = np.maximum(pairs.reals[side::2, side] - weight, 0 if side else SOME)
    return Spans(pairs.table, pairs.reals, bases)


def _scan(contest: Contest, task: list[Spans]) -> tuple[list[Picks], Blocks]:
    """Score spans at their edges, a batch at a time."""
    job, frontier = contest.job, contest.frontier
    picks: list[Picks] = []
    blocks: Blocks = []
    for spans in task:
        found, scores = [], []
        for edges in contest.edge_batches(spans.table, spans.reals, job.joins_stretches):
            sums = frontier.sum_to_edges(spans.table, edges, spans.bases)
            arrays = frontier.flat, spans.table, spans.reals, *edges, *_costs(contest, spans, edges, sums)
            judged = judge(2 * len(edges[2]), *arrays, job.concave, contest.edges_a_batch, contest.bar)
            found.append(judged[0])
            scores.append(judged[1])
            if len(judged[2]):
                blocks.append((_block_spans(spans, edges[2], sums, judged[2]), judged[3]))
        if found:
            picks.append(_picks(contest, spans, np.concatenate(found), np.concatenate(scores)))
    return picks, blocks


def _costs(contest: Contest, spans: Spans, edges: Edges, sums: Floats) -> tuple[Floats, Floats, Floats]:
    """A cost for each column of the sums, and each span's weight and noise. Any score can pose as a cost."""
    (kept, bounds, positions), job, layout = edges, contest.job, contest.frontier.layout
    count = len(positions)
    if job.impurity:
        weights, totals, whole = layout.weights(sums), sums[layout.measured], slice(2 * count, None)
        costs = job.impurity.cost(totals, weights)
        noise = job.impurity.noise(totals[:, whole], weights[whole], costs[whole], job.spreads)
        return costs, weights[whole] + spans.reals[kept, UNKNOWN] if job.spreads else weights[whole], noise
    lanes, sizes = spans.table[kept, LANE], bounds[1:] - bounds[:-1]
    totals = sums[:, : 2 * count].reshape(len(sums), 2, count).transpose(1, 0, 2)
    features, unknown = job.features[lanes].repeat(sizes), spans.reals[kept, UNKNOWN].repeat(sizes)
    costs = np.zeros(sums.shape[1])
    np.negative(
        contest.score(totals[::-1] if job.upper_first[lanes[0]] else totals, features, unknown),
        out=costs[:count],
    )
    return costs, np.ones(len(kept)), np.zeros(len(kept))


def _picks(contest: Contest, spans: Spans, found: Ints, scores: Floats) -> Picks:
    table, position = spans.table.take(found[:, 0], axis=0), found[:, 1]
    gap_way = table[:, GAP_SIDE]
    if len(spans.bases):
        gap_way = np.where(gap_way < 0, gap_way, gap_way ^ contest.job.upper_first[table[:, LANE]])
    return Picks.of(
        scores, table[:, NODE], table[:, LANE], 2 * position + (gap_way > 0), gap_way, cut=position
    )


def _block_spans(spans: Spans, edges: Ints, sums: Floats, blocks: Ints) -> Spans:
    """Blocks as spans of their own. Their ends are edges, so they need no more weight on either side."""
    owner, first, last, step = blocks.T
    table, reals = spans.table.take(owner, axis=0), spans.reals.take(owner, axis=0)
    table[:, START], table[:, STOP], table[:, STEP], reals[:, :2] = edges[first], edges[last], step, 0
    bases = np.empty((len(blocks), 2, len(sums)))
    bases[:, 0], bases[:, 1] = sums.take(first, axis=1).T, sums.take(len(edges) + last, axis=1).T
    return Spans(table, reals, bases)


def _hopeful(contest: Contest, blocks: Blocks) -> list[Spans]:
    """In tasks, the blocks that can still win, now that every batch has raised the bar."""
    if not blocks:
        return []
    columns = zip(*((spans.table, spans.reals, spans.bases, hopes) for spans, hopes in blocks), strict=True)
    table, reals, bases, hopes = map(np.concatenate, columns)
    alive = hopes >= lowest_tie(contest.bar[table[:, HEAT]])
    spans = Spans(*(array.compress(alive, axis=0) for array in (table, reals, bases)))
    rows = spans.table[:, STOP] - spans.table[:, START]
    loads = rows + rows // spans.table[:, STEP] * contest.frontier.layout.size
    return [spans.take(batch) for batch in batches(loads, contest.rows_a_task(int(loads.sum())))]
