"""Growing a tree: search every open node of a level, split them all, and go down."""

from collections.abc import Callable, Sequence

import numpy as np

from dtree_fp.data.arrays import Array, Bools, Ints, owners
from dtree_fp.grow.frontier import Frontier
from dtree_fp.grow.job import Job
from dtree_fp.grow.picks import Picks
from dtree_fp.grow.plan import Plan
from dtree_fp.grow.protocols.candidates import TIE
from dtree_fp.grow.protocols.stop import Proposal, Referee, Stop
from dtree_fp.grow.record import Record
from dtree_fp.grow.sampling import extended, path_hash
from dtree_fp.grow.search import best_of_each_feature, best_splits
from dtree_fp.grow.splits import Recipes, Splits
from dtree_fp.model.kernel import expect
from dtree_fp.model.split import Split
from dtree_fp.model.summaries import Summaries
from dtree_fp.model.tree import Tree

# About how many turns of a kernel's loop a fit takes for each cell of its table.
TURNS_A_CELL = 40


def grow(job: Job, stop: Stop, path: tuple[int, ...], report: Callable[[float], object]) -> Tree:
    """The tree below ``path``. ``report`` is told the share of the weight that has settled in leaves."""
    frontier, paths = _opening(job), path_hash(job, path)
    level = frontier.nodes
    record, depth, referees = Record([level]), len(path), stop.referees(job.data.schema)
    growing = _growing(level, stop, depth)
    while len(growing):
        picks = best_splits(job, frontier, depth, paths)
        picks = _above(picks, stop.least_score)
        if referees and len(picks):
            picks = _approved(job, frontier, picks, level, growing, referees)
        if not len(picks):
            break
        plan, children = _divide(job, frontier, picks)
        record.add(growing[picks.node], Recipes.of(plan, children.weight), children)
        level, depth = children, depth + 1
        growing = _growing(level, stop, depth)
        if record.size > stop.most_leaves:
            growing = growing[record.best_first(stop.most_leaves)[1][record.size - len(level) + growing]]
        if len(growing):
            frontier, paths = _descend(job, frontier, paths, plan, children, growing)
        report(1 - float(level.weight[growing].sum() / record.levels[0].weight[0]))
    del frontier  # Its memory is better spent on the tree.
    return record.tree(job, stop.most_leaves)


def root_splits(job: Job, path: tuple[int, ...] = ()) -> list[tuple[Split, float]]:
    """Each feature's best split of the whole table, with its score."""
    frontier, paths = _opening(job), path_hash(job, path)
    picks = best_of_each_feature(job, frontier, len(path), paths)
    if not len(picks):
        return []
    plan, children = _divide(job, frontier, picks)
    splits = Splits.of(job, Recipes.of(plan, children.weight)).values()
    return list(zip(splits, picks.score.tolist(), strict=True))


def _opening(job: Job) -> Frontier:
    expect(job.data.codes.size * TURNS_A_CELL)
    return Frontier.of(job.data, job.layout, job.team)


def _growing(level: Summaries, stop: Stop, depth: int) -> Ints:
    """The nodes that are impure, and that the stop lets grow."""
    impure = (level.kinds > 1).nonzero()[0]
    if type(stop) is Stop or not len(impure):
        return impure
    halted = np.zeros(len(impure), np.bool_) | stop.halts(level.take(impure), depth)
    return impure.compress(~halted)


def _above(picks: Picks, least: float) -> Picks:
    """The picks whose scores exceed the least by more than rounding."""
    return picks if least == -np.inf else picks.take(np.flatnonzero(picks.score > least + TIE * abs(least)))


def _divide(job: Job, frontier: Frontier, picks: Picks) -> tuple[Plan, Summaries]:
    plan = Plan.of(job, frontier, picks)
    children = frontier.summarize(plan.pieces, int(plan.first_child[-1]))
    if not children.kinds.all():  # A child without rows predicts as its parent does.
        empty = children.kinds == 0
        children.answer[empty] = frontier.nodes.answer[picks.node].repeat(plan.arity)[empty]
    return plan, children


def _approved(
    job: Job,
    frontier: Frontier,
    picks: Picks,
    level: Summaries,
    growing: Ints,
    referees: Sequence[Referee],
) -> Picks:
    """The picks that every referee approves. Each is told which those are, to follow them down."""
    plan, children = _divide(job, frontier, picks)
    tests = Splits.of(job, Recipes.of(plan, children.weight)).steps()
    proposal = Proposal(level, growing[picks.node], picks.score, children, plan.first_child, tests)
    approved: Bools = np.logical_and.reduce([referee.judge(proposal) for referee in referees])
    for referee in referees:
        referee.follow(proposal, approved)
    return picks.take(approved.nonzero()[0])


def _descend(
    job: Job, frontier: Frontier, paths: Array | None, plan: Plan, children: Summaries, growing: Ints
) -> tuple[Frontier, Array | None]:
    pick = owners(plan.arity)[growing]
    parents = plan.picks.node[pick]
    if paths is not None:
        paths = extended(paths[parents], growing - plan.first_child[pick])
    return frontier.descend(plan.pieces, growing, parents, children.take(growing), job.team), paths
