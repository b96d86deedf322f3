"""Finding the best split of every node on a level."""

from dataclasses import replace

import numpy as np

from dtree_fp.data.arrays import Array, Floats, Ints, edges, owners, ranges, run_starts
from dtree_fp.grow.contest import ALL_DRAWN, Contest
from dtree_fp.grow.cuts import count_cuts, search_cuts
from dtree_fp.grow.frontier import Frontier
from dtree_fp.grow.groups import search_groups
from dtree_fp.grow.job import Job
from dtree_fp.grow.kernels.moving import CHILD, FROM, IS_SPREAD, TO
from dtree_fp.grow.picks import RUNS, Picks
from dtree_fp.grow.plan import Plan
from dtree_fp.grow.protocols.candidates import padded, width_batches
from dtree_fp.grow.protocols.scorer import TwoStage
from dtree_fp.grow.protocols.splitter import CutSplitter
from dtree_fp.grow.sampling import drawn_lanes


def best_splits(job: Job, frontier: Frontier, depth: int, paths: Array | None) -> Picks:
    """The winner of each node that has one, in the order of the nodes."""
    if not isinstance(job.scorer, TwoStage):
        return _search(_contest(job, frontier, depth, paths, by_feature=False), spare_last_resorts=True)
    finalists = best_of_each_feature(job, frontier, depth, paths, spare_last_resorts=True)
    return finalists.winners(finalists.node, len(frontier))


def best_of_each_feature(
    job: Job, frontier: Frontier, depth: int, paths: Array | None, spare_last_resorts: bool = False
) -> Picks:
    """Each feature's best candidate in each node, with the score of the scorer's last stage."""
    contest = _contest(job, frontier, depth, paths, by_feature=True)
    finalists = _search(contest, spare_last_resorts)
    if isinstance(job.scorer, TwoStage) and len(finalists):
        return replace(finalists, score=_second_scores(contest, job.scorer, finalists))
    return finalists


def _contest(job: Job, frontier: Frontier, depth: int, paths: Array | None, by_feature: bool) -> Contest:
    heats = len(frontier) * (len(frontier.entries) if by_feature else 1)
    drawn = ALL_DRAWN if paths is None else drawn_lanes(job, frontier, paths)
    return Contest(job, frontier, depth, by_feature, np.full(heats, -np.inf), drawn)


def _search(contest: Contest, spare_last_resorts: bool) -> Picks:
    job, count = contest.job, len(contest.frontier)
    found = _contenders(contest, np.arange(count), False if spare_last_resorts else None)
    if spare_last_resorts and not all(isinstance(splitter, CutSplitter) for splitter, _ in job.splitters):
        unsplit = np.ones(count, np.bool_)
        for picks in found:
            unsplit[picks.node] = False
        found += _contenders(contest, unsplit.nonzero()[0], True) if unsplit.any() else []
    picks = Picks.joined(found)
    return picks.winners(contest.heats(picks.lane, picks.node), len(contest.bar))


def _contenders(contest: Contest, nodes: Ints, last_resort: bool | None) -> list[Picks]:
    found: list[Picks] = []
    for splitter, own in contest.job.splitters:
        if not isinstance(splitter, CutSplitter):
            found += search_groups(contest, splitter, own.nonzero()[0], nodes, last_resort)
        elif not last_resort:
            found += search_cuts(contest, own.nonzero()[0], nodes)
    return found


def _second_scores(contest: Contest, scorer: TwoStage, finalists: Picks) -> Floats:
    job, frontier = contest.job, contest.frontier
    plan = Plan.of(job, frontier, finalists)
    # Sum the branches that hold rows, and leave the empty ones out.
    pieces = plan.pieces.table[plan.pieces.table[:, IS_SPREAD] == 0]
    firsts = run_starts(pieces[:, CHILD])
    sums = np.add.reduceat(frontier.sum_spans(pieces[:, FROM], pieces[:, TO]), firsts, axis=1)
    widths = np.bincount(owners(plan.arity)[pieces[firsts, CHILD]], minlength=len(finalists))
    offsets, features = edges(widths), job.features[finalists.lane]
    tried = np.ones(len(finalists), np.int64)
    cuts = (finalists.facts[RUNS] == 0).nonzero()[0]
    if len(cuts):
        lanes, nodes = finalists.lane[cuts], finalists.node[cuts]
        tried[cuts] = count_cuts(contest, np.unique(lanes), np.unique(nodes))[lanes, nodes]

    starts = run_starts(finalists.node)
    entrants, scores = np.diff(starts, append=len(finalists)), np.empty(len(finalists))
    for batch in width_batches(np.maximum.reduceat(widths, starts), job.layout.size * int(entrants.max())):
        at = ranges(starts[batch], entrants[batch])
        c = contest.candidates(padded(sums, offsets[at], widths[at]), features[at], plan.unknown[at])
        node = owners(entrants[batch])
        scores[at] = scorer.rescore(replace(c, score=finalists.score[at], node=node, tried=tried[at]))
    return scores
