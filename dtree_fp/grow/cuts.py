"""The search for the best cut of ordered features.

Large nodes are first scored only at the edges of blocks of rows. For a concave impurity, the cost of a side
never falls when rows are added, so no cut inside a block costs less than the rows before it and the rows
after it do. Only the blocks that could still win are cut finer, until none is left.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from dtree_fp.data.arrays import Array, Floats, Ints
from dtree_fp.grow import summing
from dtree_fp.grow.candidates import TIE, lowest_tie
from dtree_fp.grow.frontier import NO_BASES
from dtree_fp.grow.impurity import NOISE, gain_of
from dtree_fp.grow.job import SUMS_A_BATCH, Contest, batches
from dtree_fp.grow.picks import NONE_MET, SPREAD, Picks
from dtree_fp.grow.ranking import ROW_MASK

SOME = 5e-324  # A need that any one row meets.
SMALLEST_BLOCKED_NODE = 64
SMALLEST_BLOCKED_LEVEL = 2**15
BLOCKS_A_BLOCK = 8
FEWEST_EDGES_A_BATCH = 64
ROWS_A_BATCH = 2**20

START, STOP, STEP, NODE, LANE, GAP_SIDE = range(6)


@dataclass(frozen=True, eq=False)
class Spans:
    """Stretches of entries to search: ``table`` has the rows named above, and ``reals`` three more.

    Those are the weight that the left and the right side still need, and the weight that is on neither side.
    ``bases[span, side]`` are the sums of the rows beyond each end; it is empty if there are none.
    """

    table: Ints
    reals: Floats
    bases: Floats

    def __len__(self) -> int:
        return self.table.shape[1]

    def take(self, chosen: Array | slice) -> "Spans":
        table, reals = (np.ascontiguousarray(array[:, chosen]) for array in (self.table, self.reals))
        return Spans(table, reals, self.bases[chosen] if len(self.bases) else NO_BASES)


def search_cuts(contest: Contest, lanes: Ints, nodes: Ints, upper_first: bool) -> list[Picks]:
    """The contenders among the cuts of these lanes in these nodes."""
    picks: list[Picks] = []
    pending = list(_opening_spans(contest, lanes, nodes))
    while pending:
        tasks = [task for spans in pending for task in _tasks(contest, spans)]
        results = contest.job.team.map(partial(_scan, contest, upper_first), tasks, len(tasks) > len(pending))
        picks += [found for found, _ in results]
        pending = _hopeful(contest, [blocks for _, blocks in results if blocks is not None])
    return picks


def count_cuts(contest: Contest, lanes: Ints, nodes: Ints) -> Ints:
    """How many cuts each lane has in its node, counting each side that missing rows are tried on."""
    counts = np.zeros(len(contest.job.lanes) * len(contest.frontier), np.int64)
    for spans in _opening_spans(contest, lanes, nodes):
        spans.table[STEP] = 1
        for batch, _, room in _tasks(contest, spans):
            part = spans.take(batch)
            kept, bounds, _ = contest.frontier.find_edges(part.table, part.reals, room)
            np.add.at(
                counts,
                part.table[LANE, kept] * len(contest.frontier) + part.table[NODE, kept],
                np.diff(bounds),
            )
    return counts[lanes * len(contest.frontier) + nodes]


def _opening_spans(contest: Contest, lanes: Ints, nodes: Ints) -> Iterator[Spans]:
    """A span of the known values for each lane and node, or two where missing rows are tried on each side."""
    job, frontier = contest.job, contest.frontier
    start, stop = frontier.span(job.features[lanes], nodes)
    known = frontier.known_ends(start, stop)
    table, reals = np.empty((6, len(lanes)), np.int64), np.zeros((3, len(lanes)))
    table[START], table[STOP], table[NODE], table[LANE], table[GAP_SIDE] = (
        start,
        known,
        nodes,
        lanes,
        NONE_MET,
    )
    table[STEP] = _opening_steps(contest)[nodes]
    gapped = (known < stop).nonzero()[0] if known is not stop else nodes[:0]
    if len(gapped):
        gaps = frontier.sum_spans(known[gapped], stop[gapped])
        unknown = job.layout.weights(gaps)
        if job.spreads:
            reals[2, gapped], table[GAP_SIDE, gapped] = unknown, SPREAD
    reals[:2] = (
        np.maximum(job.least_side(frontier.figures[0, nodes] - reals[2]), SOME) if job.minimums else SOME
    )
    spans = Spans(table, reals, NO_BASES)
    if job.spreads or not len(gapped):
        yield spans
        return
    yield spans.take((known == stop).nonzero()[0])
    both = replace(spans.take(np.tile(gapped, 2)), bases=np.zeros((2 * len(gapped), 2, len(gaps))))
    for side, half in enumerate((slice(len(gapped)), slice(len(gapped), None))):
        both.table[GAP_SIDE, half], both.bases[half, side] = side, gaps.T
        # Only on the right may the missing rows stand alone, or that candidate would come twice.
        both.reals[side, half] = np.maximum(both.reals[side, half] - unknown, 0 if side else SOME)
    yield both


def _opening_steps(contest: Contest) -> Ints:
    """For each node, the rows in a block."""
    frontier, sizes = contest.frontier, contest.frontier.sizes
    steps = sizes // _edges_a_batch(contest) + 1
    work = len(frontier.rows) * len(frontier.entries) * contest.job.layout.size
    if contest.job.concave and work >= SMALLEST_BLOCKED_LEVEL:
        steps = np.maximum(
            steps, np.where(sizes < SMALLEST_BLOCKED_NODE, 1, np.sqrt(sizes) // 2).astype(np.int64)
        )
    return steps


def _edges_a_batch(contest: Contest) -> int:
    return max(FEWEST_EDGES_A_BATCH, SUMS_A_BATCH // (2 * contest.job.layout.size))


def _tasks(contest: Contest, spans: Spans) -> list[tuple[slice, Spans, int]]:
    """Batches of spans, each with the most edges that it can have."""
    table = spans.table
    rows = table[STOP] - table[START]
    edges = np.minimum(rows // table[STEP], contest.frontier.distinct[contest.job.features[table[LANE]]]) + 1
    most = _edges_a_batch(contest)
    loads = edges + rows * (most / ROWS_A_BATCH)
    return [
        (batch, spans, 2 * int(edges[batch].sum()) + 2 * (batch.stop - batch.start))
        for batch in batches(loads, most)
    ]


def _scan(
    contest: Contest, upper_first: bool, task: tuple[slice, Spans, int]
) -> tuple[Picks, tuple[Spans, Floats] | None]:
    """Score a batch at its edges. Gives the contenders, and the blocks with the best score that each allows."""
    job, frontier = contest.job, contest.frontier
    batch, spans, room = task
    spans = spans.take(batch)
    # Along rows of one class the gain is convex, so it peaks at an end; but a row too light to change the
    # score would tie with that end.
    join = job.concave and job.layout.masses > 1 and job.lightest > 10 * TIE * job.layout.weight
    found = kept, bounds, edges = frontier.find_edges(spans.table, spans.reals, room, join)
    if not len(kept):
        return Picks.joined([]), None
    sums = frontier.sum_to_edges(spans.table, found, spans.bases)
    table, unknown = spans.table.take(kept, axis=1), spans.reals[2, kept]
    features, heats = job.features[table[LANE]], contest.heats(table[LANE], table[NODE])
    rating = (_ByGain if job.form else _ByScorer)(contest, sums, bounds, features, unknown, upper_first)

    peaks = summing.greatest(len(edges), rating.values, bounds)
    scores = rating.scores(peaks, slice(None))
    best = contest.contenders(heats, scores)
    bars = np.minimum(rating.least_values(scores[best], best), peaks[best])
    at = edges[summing.first_reaching(len(best), rating.values, bounds[best], bounds[best + 1], bars)]
    side = table[GAP_SIDE, best]
    gap_way = np.where(side < 0, side, 1 - side) if upper_first else side
    picks = Picks.of_cuts(
        scores[best], table[NODE, best], table[LANE, best], 2 * at + (gap_way > 0), gap_way, at
    )
    if table[STEP].max() == 1:
        return picks, None

    sizes = bounds[1:] - bounds[:-1]
    least = np.where(table[STEP] > 1, rating.least_values(contest.bar[heats], slice(None)), np.nan)
    ceilings = rating.ceilings()
    hopeful = ceilings >= least.repeat(sizes)[:-1]
    hopeful[bounds[1:-1] - 1] = False
    first = hopeful.nonzero()[0]
    first = first[frontier.flat[edges[first]] ^ frontier.flat[edges[first + 1] - 1] > ROW_MASK]
    owner = bounds.searchsorted(first, "right") - 1
    blocks, reals = table.take(owner, axis=1), np.zeros((3, len(first)))
    blocks[START], blocks[STOP], reals[2] = edges[first], edges[first + 1], unknown[owner]
    rows = blocks[STOP] - blocks[START]
    blocks[STEP] = (
        np.where(
            rows > 2 * BLOCKS_A_BLOCK, rows // (BLOCKS_A_BLOCK if job.concave else _edges_a_batch(contest)), 0
        )
        + 1
    )
    bases = np.stack([sums.T[first], sums.T[len(edges) + first + 1]], axis=1)
    return picks, (Spans(blocks, reals, np.ascontiguousarray(bases)), rating.hopes(ceilings[first], owner))


def _hopeful(contest: Contest, parts: list[tuple[Spans, Floats]]) -> list[Spans]:
    """The blocks that can still win, now that every batch has raised the bar."""
    if not parts:
        return []
    table, reals = (
        np.concatenate([getattr(s, name) for s, _ in parts], axis=1) for name in ("table", "reals")
    )
    spans = Spans(table, reals, np.concatenate([spans.bases for spans, _ in parts]))
    bar = contest.bar[contest.heats(table[LANE], table[NODE])]
    alive = (np.concatenate([hopes for _, hopes in parts]) >= lowest_tie(bar)).nonzero()[0]
    return [spans.take(alive)] if len(alive) else []


class _ByScorer:
    """Rates the edges of a batch by any scorer. ``values`` rise with the score within each span."""

    def __init__(
        self, contest: Contest, sums: Floats, bounds: Ints, features: Ints, unknown: Floats, upper_first: bool
    ) -> None:
        count, sizes = bounds[-1], bounds[1:] - bounds[:-1]
        totals = sums[:, : 2 * count].reshape(len(sums), 2, count).transpose(1, 0, 2)
        self.values = np.array(
            contest.score(
                totals[::-1] if upper_first else totals, features.repeat(sizes), unknown.repeat(sizes)
            )
        )

    def scores(self, values: Floats, spans: Array | slice) -> Floats:
        return values

    def least_values(self, scores: Floats, spans: Array | slice) -> Floats:
        """The lowest value that ties with each score."""
        return lowest_tie(scores)  # type: ignore[no-any-return]

    def ceilings(self) -> Floats:
        """A value that no cut between each edge and the next can beat."""
        return np.full(len(self.values) - 1, np.inf)

    def hopes(self, ceilings: Floats, spans: Array) -> Floats:
        """The ceilings as scores."""
        return ceilings


class _ByGain(_ByScorer):
    """Rates edges by the cost of their two sides, and works the gain out only for each span's best."""

    def __init__(
        self, contest: Contest, sums: Floats, bounds: Ints, features: Ints, unknown: Floats, upper_first: bool
    ) -> None:
        job, count = contest.job, bounds[-1]
        assert job.form is not None and job.form.impurity is not None
        weights = job.layout.weights(sums)
        costs = job.form.impurity.cost(sums[job.layout.measured], weights)
        self.left, self.right, self.whole = costs[:count], costs[count : 2 * count], costs[2 * count :]
        self.weight, self.bonus, self.concave = (
            weights[2 * count :] + unknown,
            job.form.bonus[features],
            job.concave,
        )
        self.values = -self.left
        self.values -= self.right

    def scores(self, values: Floats, spans: Array | slice) -> Floats:
        return gain_of(self.whole[spans], -values, self.weight[spans]) + self.bonus[spans]

    def least_values(self, scores: Floats, spans: Array | slice) -> Floats:
        whole = self.whole[spans]
        return (lowest_tie(scores) - self.bonus[spans]) * self.weight[spans] - whole - NOISE * np.abs(whole)  # type: ignore[no-any-return]

    def ceilings(self) -> Floats:
        return -self.left[:-1] - self.right[1:] if self.concave else super().ceilings()

    def hopes(self, ceilings: Floats, spans: Array) -> Floats:
        return self.scores(ceilings + NOISE * np.abs(self.whole[spans]), spans)
