"""The search among the candidates that group splitters offer, from the sums of each distinct value."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from itertools import chain

import numpy as np

from dtree_fp.data.arrays import ROUNDING, Array, Floats, Ints, first_reaching, objects, ranges
from dtree_fp.grow.contest import Contest
from dtree_fp.grow.kernels.ranking import MISSING
from dtree_fp.grow.kernels.spans import END, LANE, LEFT_NEEDS, NODE, SOME, START, STOP
from dtree_fp.grow.picks import NONE_MET, SPREAD, Picks
from dtree_fp.grow.protocols.candidates import lowest_tie
from dtree_fp.grow.protocols.splitter import GroupSplitter, Offer, Runs

# Trying the missing rows in every branch takes time with the square of the branches.
MOST_BRANCHES_TRIED = 64

LAST = 2**30  # "Is missing" loses a tie to every offer.


@dataclass(frozen=True, eq=False)
class Columns:
    """What the engine keeps beside a `Runs`: each column's span, each run's end, and the sums of ``gaps``."""

    runs: Runs
    spans: Ints
    ends: Ints
    gaps: Floats | None
    unknown: Floats


def search_groups(
    contest: Contest, splitter: GroupSplitter, lanes: Ints, nodes: Ints, last_resort: bool | None
) -> list[Picks]:
    """The contenders among the columns that are a last resort, or those that are not, or (None) all."""
    scan = partial(_scan, contest, splitter, last_resort)
    return list(chain.from_iterable(contest.job.team.map(scan, contest.tasks(lanes, nodes))))


def _scan(
    contest: Contest, splitter: GroupSplitter, last_resort: bool | None, task: tuple[Ints, Ints]
) -> list[Picks]:
    picks: list[Picks] = []
    for columns in _columns(contest, splitter, last_resort, *task):
        for order, offer in enumerate(splitter.offers(columns.runs)):
            picks += _best_of(contest, columns, offer, order) if len(offer.columns) else []
        if columns.gaps is not None and contest.job.tries_gaps_alone and not contest.job.spreads:
            picks.append(_gaps_alone(contest, columns, columns.gaps))
    return picks


def _columns(
    contest: Contest, splitter: GroupSplitter, last_resort: bool | None, lanes: Ints, nodes: Ints
) -> Iterator[Columns]:
    """In batches, the columns that hold more than one value."""
    job, frontier = contest.job, contest.frontier
    spans = contest.open_spans(lanes, nodes, np.ones(len(nodes), np.int64))
    needs = np.zeros((len(spans), 2))
    needs[:, LEFT_NEEDS] = SOME
    reach = spans
    if gaps_are_runs := splitter.takes_gaps and not job.spreads:
        reach = spans.copy()
        reach[:, STOP] = spans[:, END]
    for kept, bounds, ends in contest.edge_batches(reach, needs, join=False):
        table, sizes = spans.take(kept, axis=0), bounds[1:] - bounds[:-1]
        gapped = table[:, STOP] < table[:, END]
        if last_resort is not None:
            weight = frontier.nodes.weight[table[:, NODE]] * ((1 + ROUNDING) / min(1, job.lightest))
            wanted = splitter.last_resort(sizes - gapped * gaps_are_runs, weight) == last_resort
            if not wanted.all():
                ends, bounds = ends.compress(wanted.repeat(sizes)), np.append(0, sizes[wanted].cumsum())
                kept, table, gapped = kept[wanted], table[wanted], gapped[wanted]
        if not len(kept):
            continue
        sums = frontier.sum_to_edges(reach, (kept, bounds, ends), None)
        look_up = partial(frontier.run_values, table[:, START], bounds, ends)
        runs = Runs(sums, bounds, job.features[table[:, LANE]], job.layout, job.sorts_levels, look_up)
        if gaps_are_runs or not gapped.any():
            yield Columns(runs, table, ends, None, np.zeros(len(kept)))
        else:
            gaps = frontier.sum_spans(table[:, STOP], table[:, END])
            yield Columns(runs, table, ends, gaps, job.layout.weights(gaps))


def _best_of(contest: Contest, columns: Columns, offer: Offer, order: int) -> list[Picks]:
    """Each column's best candidate in an offer, if that may yet win."""
    runs, spans = columns.runs, columns.spans.take(offer.columns, axis=0)
    scores, gap_ways = _scores(contest, columns, offer)
    peaks = np.maximum.reduceat(scores, offer.bounds[:-1])
    best = contest.contenders(contest.heats(spans[:, LANE], spans[:, NODE]), peaks)
    if not len(best):
        return []
    chosen, at = first_reaching(scores, offer.bounds, lowest_tie(peaks))[best], offer.columns[best]
    gap_way, sizes = gap_ways[chosen], runs.sizes[at]
    if offer.children is not None:
        gap_way = np.where(gap_way < 0, gap_way, offer.children[np.maximum(gap_way, 0), chosen])
    routes = np.array([columns.ends[ranges(runs.bounds[at], sizes)], offer.ways(chosen, at)])
    if contest.frontier.has_gaps and (of_gaps := contest.frontier.flat[routes[0] - 1] >= MISSING).any():
        gapped = of_gaps[sizes.cumsum() - 1]
        gap_way[gapped], routes, sizes = routes[1, of_gaps], routes.compress(~of_gaps, axis=1), sizes - gapped
    notes = objects(offer.notes(chosen)) if offer.notes else None
    return [Picks.of(peaks[best], spans[best, NODE], spans[best, LANE], order, gap_way, sizes, routes, notes)]


def _scores(contest: Contest, columns: Columns, offer: Offer) -> tuple[Floats, Ints]:
    """The score of each candidate, and the branch that its missing rows do best in."""
    column = offer.columns.repeat(offer.bounds[1:] - offer.bounds[:-1])
    features, unknown = columns.runs.features[column], columns.unknown[column]
    ways = np.where(unknown > 0, SPREAD, NONE_MET)
    if contest.job.spreads or columns.gaps is None:
        return _allowed_scores(contest, offer.sums, features, unknown), ways
    whole, gapped, scores = unknown == 0, unknown.nonzero()[0], np.full(len(column), -np.inf)
    scores[whole] = _allowed_scores(
        contest, offer.sums.compress(whole, axis=2), features[whole], unknown[whole]
    )
    weights = contest.job.layout.weights(offer.sums, axis=1)[:, gapped]
    for branches in np.sort(np.argsort(-weights, axis=0, kind="stable")[:MOST_BRANCHES_TRIED], axis=0):
        filled = weights[branches, np.arange(len(gapped))] > 0
        at, branch = gapped[filled], branches[filled]
        trial = offer.sums.take(at, axis=2)
        trial[branch, :, np.arange(len(at))] += columns.gaps.T[column[at]]
        tried = _allowed_scores(contest, trial, features[at], np.zeros(len(at)))
        better = lowest_tie(tried) > scores[at]
        scores[at[better]], ways[at[better]] = tried[better], branch[better]
    return scores, ways


def _allowed_scores(contest: Contest, sums: Floats, features: Ints, unknown: Floats) -> Floats:
    """Scores, with a veto on the candidates that a minimum rules out. The scorer never sees those."""
    job = contest.job
    if not job.minimums and len(features):
        return contest.score(sums, features, unknown)
    scores: Array = np.full(len(features), -np.inf)
    if (allowed := job.allows(job.layout.weights(sums, axis=1))).any():
        scores[allowed] = contest.score(sums.compress(allowed, axis=2), features[allowed], unknown[allowed])
    return scores


def _gaps_alone(contest: Contest, columns: Columns, gaps: Floats) -> Picks:
    """The known values against the missing ones, which is a cut after the last known value."""
    at, runs = columns.unknown.nonzero()[0], columns.runs
    sums = np.array([runs.totals[:, at], gaps[:, at]])
    scores, spans = _allowed_scores(contest, sums, runs.features[at], np.zeros(len(at))), columns.spans[at]
    best = contest.contenders(contest.heats(spans[:, LANE], spans[:, NODE]), scores)
    return Picks.of(scores[best], spans[best, NODE], spans[best, LANE], LAST, 1, cut=spans[best, STOP])
