"""The walk behind pessimistic pruning.

Each decision sends rows down a subtree that earlier decisions shaped, so it cannot be done a level at a time
in NumPy. It is one kernel, with its own stack, that returns now and then for more room and for Ctrl-C.
"""

from dataclasses import dataclass

import numpy as np

from dtree_fp.data.arrays import ROUNDING, Array, Bools, Floats, Ints
from dtree_fp.data.dataset import Dataset
from dtree_fp.model.kernel import Kernel, expect
from dtree_fp.model.tree import Tree

# A task on the stack: prune a node, weigh it up after its children, try rows on a subtree, or decide.
PRUNE, WEIGH, TRY, DECIDE = range(4)
DONE, PAUSED, NEEDS_ROWS, NEEDS_LOG = range(4)
ROWS_A_CALL = 2**23

# A simpler tree wins unless it is this many estimated errors worse.
SLACK = 0.1


@dataclass(frozen=True, eq=False)
class Pruning:
    """For each place in the outline, the node ``standing`` there; and each node's new state.

    ``log[class or count]`` holds each node's last counts, in the stretch that ``logged`` gives.
    """

    standing: Ints
    is_leaf: Bools
    error: Floats
    logged: Ints
    log: Floats

    def counts(self, node: int) -> list[list[float]]:
        start, stop = self.logged[node]
        return self.log[:, start:stop].tolist()  # type: ignore[no-any-return]


def prune_and_raise(tree: Tree, data: Dataset, is_leaf: Bools, confidence: float, raising: bool) -> Pruning:
    """Prune a tree from the bottom up, starting with these nodes as leaves."""
    from statistics import NormalDist

    outline, steps, count = tree.outline, tree.outline.steps, len(tree.outline)
    tests = np.zeros((count, 7), np.int64)
    spreads = [outline.nodes[at].fractional for at in outline.branches.tolist()]
    columns = outline.first_child[outline.branches], outline.arity[outline.branches], steps.feature
    tests[outline.branches] = np.column_stack(
        [*columns, steps.starts[:-1], steps.starts[1:], steps.missing, spreads]
    )
    standing, is_leaf, figures = np.arange(count), is_leaf | (outline.arity == 0), np.zeros((count, 4))
    logged, log = np.zeros((count, 2), np.int64), np.empty((2, 4 * count))
    rows, weights = np.resize(np.arange(len(data)), 3 * len(data)), np.resize(data.weights, 3 * len(data))
    tasks, state = np.empty((2 * count + 2, 5), np.int64), np.array([1.0, 0, 0, 0])
    tasks[0] = PRUNE, 0, 0, len(data), len(data)
    bound = confidence, NormalDist().inv_cdf(1 - confidence)
    fixed = (
        data.codes,
        data.y,
        len(data.schema.classes),
        tests,
        np.array(steps.top),
        steps.way,
        bound,
        raising,
    )
    expect(4 * len(data) * len(outline.tiers))
    while status := _walk(0, *fixed, standing, is_leaf, figures, logged, log, rows, weights, tasks, state):
        if status == NEEDS_ROWS:
            rows, weights = np.tile(rows, 2), np.tile(weights, 2)
        elif status == NEEDS_LOG:
            log = np.tile(log, 2)
    return Pruning(standing, is_leaf, figures[:, 1], logged, log)


@Kernel
def _walk(
    codes: Floats,
    y: Ints,
    classes: int,
    tests: Ints,
    tops: Floats,
    ways: Ints,
    bound: tuple[float, float],
    raising: bool,
    standing: Ints,
    is_leaf: Array,
    figures: Floats,
    logged: Ints,
    log: Floats,
    rows: Ints,
    weights: Floats,
    tasks: Ints,
    state: Floats,
) -> int:
    """``figures[node]`` are its weight, its errors, and its estimated errors as a leaf and as a subtree.

    A task is its kind, a place, its stretch of ``rows`` and ``weights``, and where the free rows begin.
    """
    confidence, z = bound
    total, widest = np.zeros(classes), tests[:, 1].max() + 1
    ends, known = np.zeros(widest, np.int64), np.zeros(widest)

    def estimate(weight: float, errors: float) -> float:
        """The upper confidence bound on a leaf's errors; below one error, a straight line up to it."""
        if weight == 0:
            return 0.0
        whole = max(errors, 1.0)
        extra = max(weight - whole, 0.0)
        if whole + 0.5 < weight:
            rate, square = (whole + 0.5) / weight, z * z / weight
            reach = z * np.sqrt(rate * (1 - rate) / weight + square / (4 * weight))
            extra = weight * (rate + square / 2 + reach) / (1 + square) - whole
        if errors < 1:
            flawless = weight * (1 - confidence ** (1 / weight))
            extra = flawless + errors * (extra - flawless)
        return errors + extra

    waiting, written, tried, to_beat, work = int(state[0]), int(state[1]), state[2], state[3], 0
    status = DONE
    while waiting:
        kind, place, low, high, free = tasks[waiting - 1]
        if kind == TRY and tried > to_beat:  # The rest of the trial could only add errors.
            waiting -= 1
            continue
        node = standing[place]
        first, arity, feature, first_step, last_step, gap_way, spreads = tests[node]
        if work > ROWS_A_CALL or written + classes > log.shape[1] or free + 2 * (high - low) > len(rows):
            status = (
                PAUSED
                if work > ROWS_A_CALL
                else NEEDS_LOG
                if written + classes > log.shape[1]
                else NEEDS_ROWS
            )
            break

        if kind in (WEIGH, DECIDE):
            heaviest, below = first, 0.0
            for child in range(first, first + arity):
                below += figures[standing[child], 3]
                if figures[standing[child], 0] >= figures[standing[heaviest], 0] * (1 - ROUNDING):
                    heaviest = child
            slack = SLACK + ROUNDING * figures[node, 0]
            if kind == WEIGH and raising and not is_leaf[standing[heaviest]]:
                tasks[waiting - 1, 0], tried, to_beat = DECIDE, 0.0, below + slack
                tasks[waiting] = TRY, heaviest, low, high, free
                waiting += 1
                continue
            raised = tried if kind == DECIDE else np.inf
            is_leaf[node] = figures[node, 2] <= min(below, raised) + slack
            figures[node, 3] = figures[node, 2] if is_leaf[node] else below
            if not is_leaf[node] and raised <= below + slack:
                standing[place], tasks[waiting - 1, 0] = standing[heaviest], PRUNE
            else:
                waiting -= 1
            continue

        work += high - low + classes
        if kind == PRUNE or is_leaf[node]:
            total[:] = 0
            for at in range(low, high):
                total[y[rows[at]]] += weights[at]
            weight = total.sum()
            errors = max(weight - total.max(), 0.0)
            if kind == TRY:
                tried += estimate(weight, errors)
            else:
                figures[node, 0], figures[node, 1], figures[node, 2:] = (
                    weight,
                    errors,
                    estimate(weight, errors),
                )
                logged[node, 0] = written
                for label in range(classes):
                    log[0, written], log[1, written] = label, total[label]
                    written += int(total[label] > 0)
                logged[node, 1] = written
        if is_leaf[node] or (kind == TRY and low == high):
            waiting -= 1
            continue

        # Sort the rows by child, with those to be spread last. The free rows hold their ways meanwhile.
        size = high - low
        ends[: arity + 1], known[: arity + 1] = 0, 0.0
        own_rows, own_weights, column = rows[low:high], weights[low:high], codes[feature]
        tagged, spare = rows[free : free + size], weights[free : free + size]
        for at in range(size):  # On their own, these waits for memory overlap.
            spare[at] = column[np.uint64(own_rows[at])]
        for at in range(size):
            code, step, steps = spare[at], first_step, last_step - first_step
            while steps > 1:
                step += (steps >> 1) * int(not code <= tops[np.uint64(step + (steps >> 1) - 1)])
                steps -= steps >> 1
            way = ways[np.uint64(step)] if code == code else arity if spreads else gap_way
            tagged[at], spare[at] = way << 32 | own_rows[at], own_weights[at]
            ends[np.uint64(way)] += 1
            known[np.uint64(way)] += own_weights[at]
        gaps, known_weight, position = ends[arity], known[:arity].sum(), low
        for way in range(arity + 1):
            position, ends[way] = position + ends[way], position
        for at in range(size):
            to = np.uint64(ends[np.uint64(tagged[at] >> 32)])
            rows[to], weights[to] = tagged[at] & 0xFFFFFFFF, spare[at]
            ends[np.uint64(tagged[at] >> 32)] += 1
        takers = np.count_nonzero(known[:arity]) if known_weight else arity
        end = free + size + gaps * (takers - 1) if gaps else free
        if end > len(rows):
            status = NEEDS_ROWS
            break

        tasks[waiting - 1, 0] = WEIGH
        waiting -= int(kind == TRY)
        for way in range(arity):
            start, stop = ends[way - 1] if way else low, ends[way]
            share = known[way] / known_weight if known_weight else 1 / arity
            if gaps and share:
                own = stop - start
                rows[free : free + own], weights[free : free + own] = rows[start:stop], weights[start:stop]
                for at in range(gaps):
                    rows[free + own + at] = rows[high - gaps + at]
                    weights[free + own + at] = weights[high - gaps + at] * share
                start, stop, free = free, free + own + gaps, free + own + gaps
            tasks[waiting] = kind, first + way, start, stop, end
            waiting += 1
    state[0], state[1], state[2], state[3] = waiting, written, tried, to_beat
    return status
