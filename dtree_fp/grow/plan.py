"""From picked candidates to the rows of their children."""

from dataclasses import dataclass

import numpy as np

from dtree_fp.data.arrays import Floats, Ints, edges, owners, ranges
from dtree_fp.grow.frontier import Frontier, Pieces
from dtree_fp.grow.job import Job
from dtree_fp.grow.picks import SPREAD, Picks
from dtree_fp.grow.splitter import GroupSplitter


@dataclass(frozen=True, eq=False)
class Plan:
    """The children of some picks, numbered in order: pick ``i`` has ``arity[i]``, from ``first_child[i]`` on.

    ``around[below, above]`` are the codes on both sides of a cut, where NaN above means "is missing".
    ``run_codes`` has the code of each run, and ``unknown`` the weight that each pick spreads.
    """

    picks: Picks
    arity: Ints
    first_child: Ints
    pieces: Pieces
    around: Floats
    run_codes: Floats
    unknown: Floats

    @staticmethod
    def of(job: Job, frontier: Frontier, picks: Picks) -> "Plan":
        node, lane, _, gap_way, cut, run_count = picks.facts
        start, stop = frontier.span(job.features[lane], node)
        known, arity = frontier.known_ends(start, stop), _arity(job, picks)
        first_child, flip = edges(arity), job.upper_first[lane]
        first, is_cut = first_child[:-1], run_count == 0
        cut = np.where(is_cut, cut, start + 1)
        # As rows of start, stop and child. Pieces that come out empty are dropped below.
        parts = [
            [start, np.where(is_cut, cut, start), first + flip],
            [cut, np.where(is_cut, known, cut), first + 1 - flip],
        ]
        run_codes, unknown = np.empty(0), np.zeros(len(picks))
        if picks.runs.size:
            ends, ways = picks.runs
            begins = np.roll(ends, 1)
            begins[edges(run_count)[:-1][~is_cut]] = start[~is_cut]
            parts.append([begins, ends, first.repeat(run_count) + ways])
            run_codes = frontier.codes_at(begins)
        if known is not stop and not job.spreads:
            parts.append([known, stop, first + gap_way])
        table = np.concatenate(parts, axis=1)
        table = table.compress(table[0] < table[1], axis=1)
        share = np.ones(table.shape[1])
        known_pieces = len(share)
        if job.spreads and (gap_way == SPREAD).any():
            unknown = job.layout.weights(frontier.sum_spans(known, stop))
            children, shares = _shares(job, frontier, table, first_child, (gap_way == SPREAD).nonzero()[0])
            owner = owners(arity)[children]
            table = np.concatenate([table, [known[owner], stop[owner], children]], axis=1)
            share = np.concatenate([share, shares])
        order = table[2].argsort(kind="stable")
        pieces = Pieces(table[:2].take(order, axis=1), table[2, order], share[order], order >= known_pieces)
        around = frontier.codes_at(np.array([cut - 1, cut]))
        return Plan(picks, arity, first_child, pieces, around, run_codes, unknown)


def _arity(job: Job, picks: Picks) -> Ints:
    arity = np.full(len(picks), 2)
    for at in picks.facts[5].nonzero()[0].tolist():
        lane = job.lanes[picks.lane[at]]
        assert isinstance(lane.splitter, GroupSplitter)
        note = None if picks.notes is None else picks.notes[at]
        arity[at] = lane.splitter.arity(job.data.schema.features[lane.feature], note)
    return arity


def _shares(
    job: Job, frontier: Frontier, table: Ints, first_child: Ints, spreading: Ints
) -> tuple[Ints, Floats]:
    """The children that get part of their parent's missing rows, and their shares of its known weight."""
    arity = np.diff(first_child)[spreading]
    children = ranges(first_child[spreading], arity)
    mine = np.isin(table[2], children, kind="table")
    weights = job.layout.weights(frontier.sum_spans(table[0, mine], table[1, mine]))
    known = np.bincount(table[2, mine], weights, first_child[-1])[children]
    family = np.add.reduceat(known, edges(arity)[:-1]).repeat(arity)
    return children[known > 0], known[known > 0] / family[known > 0]
