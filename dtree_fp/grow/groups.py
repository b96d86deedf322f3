"""The search among the candidates that group splitters offer, from the sums of each distinct value."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np

from dtree_fp.data.arrays import ROUNDING, Floats, Ints, objects
from dtree_fp.grow.candidates import lowest_tie
from dtree_fp.grow.contest import Contest, width_batches
from dtree_fp.grow.picks import NONE_MET, SPREAD, Picks
from dtree_fp.grow.spans import END, LANE, LEFT_NEEDS, NODE, SOME, START, STOP
from dtree_fp.grow.splitter import GroupSplitter, Offer, Runs

# Trying the missing rows in every branch takes time with the square of the branches.
MOST_BRANCHES_TRIED = 64

ALONE = 2**20  # The order of "is missing" among a lane's offers.


@dataclass(frozen=True, eq=False)
class Columns:
    """What the engine knows of the columns in a `Runs`: ``ends[run, column]``, and the sums of their ``gaps``."""

    lanes: Ints
    nodes: Ints
    ends: Ints
    gaps: Floats
    unknown: Floats


def search_groups(
    contest: Contest, splitter: GroupSplitter, lanes: Ints, nodes: Ints, last_resort: bool | None
) -> list[Picks]:
    """The contenders among the columns that are a last resort, or those that are not, or (None) all."""
    scan = partial(_scan, contest, splitter, last_resort)
    return list(chain.from_iterable(contest.job.team.map(scan, contest.tasks(lanes, nodes), True)))


def _scan(
    contest: Contest, splitter: GroupSplitter, last_resort: bool | None, task: tuple[Ints, Ints]
) -> list[Picks]:
    picks: list[Picks] = []
    for runs, columns in _runs(contest, splitter, last_resort, *task):
        for order, offer in enumerate(splitter.offers(runs)):
            picks += _best_of(contest, runs, columns, offer, order + (ALONE + 1) * offer.late)
        if not contest.job.spreads and contest.job.tries_gaps_alone and columns.unknown.any():
            picks.append(_gaps_alone(contest, runs, columns))
    return picks


def _runs(
    contest: Contest, splitter: GroupSplitter, last_resort: bool | None, lanes: Ints, nodes: Ints
) -> Iterator[tuple[Runs, Columns]]:
    """The columns that hold more than one value, in batches of like width."""
    job, frontier = contest.job, contest.frontier
    spans = contest.open_spans(lanes, nodes, np.ones_like(nodes))
    reals = np.zeros((len(spans), 2))
    reals[:, LEFT_NEEDS] = SOME
    for edges in contest.edge_batches(spans, reals, join=False):
        (kept, bounds, ends), free = edges, job.sorts_levels
        table, sizes = spans[kept], bounds[1:] - bounds[:-1]
        wanted = np.arange(len(kept))
        if last_resort is not None:
            weight = frontier.nodes.weight[table[:, NODE]] / min(1, job.lightest) * (1 + ROUNDING)
            wanted = wanted[np.broadcast_to(splitter.last_resort(sizes, weight) == last_resort, len(kept))]
        if not len(wanted):
            continue
        sums, codes = frontier.sum_to_edges(spans, edges, None), frontier.codes_at(ends - 1)
        gaps = frontier.sum_spans(table[:, STOP], table[:, END])
        unknown = job.layout.weights(gaps)
        for batch in width_batches(sizes[wanted], job.layout.size):
            at = wanted[batch]
            run = np.arange(sizes[at].max())[:, None]
            index = bounds[at] + np.minimum(run, sizes[at] - 1)
            padded = (sums.take(index, axis=1) * (run < sizes[at])).transpose(1, 0, 2)
            reached = ends[index] - table[at, START]
            runs = Runs(
                padded, codes[index], reached, sizes[at], job.features[table[at, LANE]], job.layout, free
            )
            yield runs, Columns(table[at, LANE], table[at, NODE], ends[index], gaps[:, at], unknown[at])


def _best_of(contest: Contest, runs: Runs, columns: Columns, offer: Offer, order: int) -> list[Picks]:
    """Each column's best attempt in an offer, if that may yet win."""
    scores, gap_ways = _scores(contest, runs, columns, offer)
    peaks = scores.max(axis=0)
    lanes, nodes = columns.lanes[offer.columns], columns.nodes[offer.columns]
    best = contest.contenders(contest.heats(lanes, nodes), peaks)
    if not len(best):
        return []
    attempts, at = (scores[:, best] >= lowest_tie(peaks[best])).argmax(axis=0), offer.columns[best]
    gap_way = gap_ways[attempts, best]
    if offer.children is not None:
        gap_way = np.where(gap_way < 0, gap_way, offer.children[np.maximum(gap_way, 0), best])
    ways = offer.ways(attempts, best)
    real = np.arange(len(ways)) < runs.sizes[at, None]
    facts = Picks.of_cuts(peaks[best], nodes[best], lanes[best], order, gap_way, at).facts
    facts[5] = runs.sizes[at]
    ends = columns.ends[: len(ways), at].T[real]
    notes = objects(offer.notes(attempts, best)) if offer.notes else None
    return [Picks(peaks[best], facts, np.array([ends, ways.T[real]], np.int64), notes)]


def _scores(contest: Contest, runs: Runs, columns: Columns, offer: Offer) -> tuple[Floats, Ints]:
    """The score of each ``[attempt, column]``, and the branch that its missing rows do best in."""
    job, shape = contest.job, offer.valid.shape
    valid = offer.valid.ravel().nonzero()[0]
    sums = offer.sums.reshape(*offer.sums.shape[:2], -1)
    sums = sums.take(valid, axis=2) if len(valid) < sums.shape[2] else sums
    column = offer.columns[valid % shape[1]]
    features, unknown = runs.features[column], columns.unknown[column]
    scores, ways = np.full(offer.valid.size, -np.inf), np.full(offer.valid.size, NONE_MET)
    gapped = unknown > 0
    if job.spreads or not gapped.any():
        scores[valid], ways[valid[gapped]] = _allowed_scores(contest, sums, features, unknown), SPREAD
        return scores.reshape(shape), ways.reshape(shape)
    whole = ~gapped
    scores[valid[whole]] = _allowed_scores(contest, sums[..., whole], features[whole], unknown[whole])
    valid, sums, features, gaps = (
        valid[gapped],
        sums[..., gapped],
        features[gapped],
        columns.gaps[:, column[gapped]],
    )
    weights, each = job.layout.weights(sums, axis=1), np.arange(len(valid))
    branches = np.sort(np.argsort(-weights, axis=0, kind="stable")[:MOST_BRANCHES_TRIED], axis=0)
    for branch in branches:
        filled = each[weights[branch, each] > 0]
        trial = sums.take(filled, axis=2)
        trial[branch[filled], :, np.arange(len(filled))] += gaps.T[filled]
        tried = _allowed_scores(contest, trial, features[filled], np.zeros(len(filled)))
        better = lowest_tie(tried) > scores[valid[filled]]
        scores[valid[filled[better]]], ways[valid[filled[better]]] = tried[better], branch[filled[better]]
    return scores.reshape(shape), ways.reshape(shape)


def _allowed_scores(contest: Contest, sums: Floats, features: Ints, unknown: Floats) -> Floats:
    """Scores, with a veto on the candidates that a minimum rules out. The scorer never sees those."""
    job = contest.job
    if not job.minimums and len(features):
        return contest.score(sums, features, unknown)
    scores = np.full(len(features), -np.inf)
    allowed = np.ones(len(features), np.bool_) & job.allows(job.layout.weights(sums, axis=1))
    if allowed.any():
        scores[allowed] = contest.score(sums.compress(allowed, axis=2), features[allowed], unknown[allowed])
    return scores


def _gaps_alone(contest: Contest, runs: Runs, columns: Columns) -> Picks:
    """The known values against the missing ones, which is a cut after the last known value."""
    at = columns.unknown.nonzero()[0]
    sums = np.array([runs.sums[..., at].sum(axis=0), columns.gaps[:, at]])
    scores = _allowed_scores(contest, sums, runs.features[at], np.zeros(len(at)))
    best = contest.contenders(contest.heats(columns.lanes[at], columns.nodes[at]), scores)
    at = at[best]
    return Picks.of_cuts(scores[best], columns.nodes[at], columns.lanes[at], ALONE, 1, columns.ends[-1, at])
