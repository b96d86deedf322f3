"""From picked candidates to the rows of their children."""

from dataclasses import dataclass

import numpy as np

from dtree_fp.data.arrays import Array, Floats, Ints, edges
from dtree_fp.grow.frontier import Frontier
from dtree_fp.grow.job import Job
from dtree_fp.grow.kernels.moving import CHILD, FROM, IS_SPREAD, TO, Pieces
from dtree_fp.grow.kernels.ranking import MISSING, ROW_MASK
from dtree_fp.grow.picks import CUT, GAP_WAY, LANE, NODE, RUNS, SPREAD, Picks
from dtree_fp.grow.protocols.splitter import GroupSplitter
from dtree_fp.model.kernel import Kernel


@dataclass(frozen=True, eq=False)
class Plan:
    """The children of some picks, numbered in order: pick ``i`` has ``arity[i]``, from ``first_child[i]`` on.

    ``around[below, above]`` are the codes on both sides of a cut, where NaN above means "is missing".
    ``run_codes`` has the code of each route's run, and ``unknown`` the weight that each pick spreads.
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
        count, runs, first_child = len(picks), picks.routes.shape[1], edges(arity := _arity(job, picks))
        room = 3 * count + runs + (int(first_child[-1]) if job.spreads else 0)
        table, shares, known = np.zeros((room, 4), np.int64), np.ones(room), np.zeros(first_child[-1])
        around, run_codes, unknown = np.zeros((2, count)), np.empty(runs), np.zeros(count)
        rows = frontier.entries, frontier.starts, frontier.rows, frontier.weights, job.data.codes
        choices = picks.facts, picks.routes, job.features, job.upper_first, first_child
        listed = _list_pieces(5 * room, *rows, *choices, table, shares, known, around, run_codes, unknown)
        order = table[:listed, CHILD].argsort(kind="stable")
        return Plan(
            picks,
            arity,
            first_child,
            Pieces(table.take(order, axis=0), shares[order]),
            around,
            run_codes,
            unknown,
        )


def _arity(job: Job, picks: Picks) -> Ints:
    arity = np.full(len(picks), 2)
    for splitter, own in job.splitters if picks.routes.size else ():
        if isinstance(splitter, GroupSplitter) and len(
            at := (own[picks.lane] * picks.facts[RUNS]).nonzero()[0]
        ):
            notes = () if picks.notes is None else picks.notes[at].tolist()
            arity[at] = splitter.arity(job.data.schema, job.features[picks.lane[at]], notes)
    return arity


@Kernel
def _list_pieces(
    entries: Ints,
    starts: Ints,
    rows: Array,
    weights: Floats,
    codes: Floats,
    facts: Ints,
    routes: Ints,
    features: Ints,
    upper_first: Ints,
    first_child: Ints,
    table: Ints,
    shares: Floats,
    known: Floats,
    around: Floats,
    run_codes: Floats,
    unknown: Floats,
) -> int:
    """List each pick's pieces that hold rows, its missing rows last, and look up the codes that it needs."""
    listed = route = 0
    for pick in range(facts.shape[1]):
        feature, flip, first = features[facts[LANE, pick]], upper_first[facts[LANE, pick]], first_child[pick]
        column, base, runs = entries[feature], feature * entries.shape[1], facts[RUNS, pick]
        start, end = starts[facts[NODE, pick]], starts[facts[NODE, pick] + 1]
        stop, spreads, total = end, facts[GAP_WAY, pick] == SPREAD, 0.0
        while column[stop - 1] >= MISSING:
            stop -= 1
            unknown[pick] += spreads * (weights[column[stop] & ROW_MASK] if len(weights) else 1.0)
        for part in range(runs or 2):
            if runs:
                to, child = routes[0, route] - base, first + routes[1, route]
                run_codes[route] = codes[feature, rows[column[start] & ROW_MASK]]
                route += 1
            else:
                to, child = stop if part else facts[CUT, pick] - base, first + (part ^ flip)
                around[part, pick] = codes[feature, rows[column[start if part else to - 1] & ROW_MASK]]
            table[listed, FROM], table[listed, TO], table[listed, CHILD] = base + start, base + to, child
            listed += int(start < to)
            for at in range(start, to if spreads else start):
                weight = weights[column[at] & ROW_MASK] if len(weights) else 1.0
                known[child] += weight
                total += weight
            start = to
        for child in range(first, first_child[pick + 1] if stop < end else first):
            if known[child] > 0 or child - first == facts[GAP_WAY, pick]:
                table[listed, FROM], table[listed, TO], table[listed, CHILD] = base + stop, base + end, child
                table[listed, IS_SPREAD], shares[listed] = spreads, known[child] / total if spreads else 1.0
                listed += 1
    return listed
