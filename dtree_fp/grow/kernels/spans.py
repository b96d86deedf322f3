"""Kernels that decide where a column is to be scored.

All take the entries as one flat array. A *span* is a stretch of it within one feature and one node, and an
*edge* is a position between two runs of equal rank. A table of spans has these columns:
"""

import numpy as np

from dtree_fp.data.arrays import Array, Floats, Ints
from dtree_fp.grow.kernels.ranking import MISSING, ROW_MASK
from dtree_fp.model.kernel import Kernel

START, STOP = 0, 1  # Its known values.
STEP = 2  # The most rows between two edges, unless they are one run; or TRIMMED.
END = 3  # Where its missing values stop.
NODE, LANE, HEAT = 4, 5, 6
GAP_SIDE = 7  # Where its missing rows are counted.

# And a table of floats beside it has these:
LEFT_NEEDS, RIGHT_NEEDS = 0, 1  # The weight that each side of an edge must get from the span.
UNKNOWN = 2  # The weight that is on neither side.
BONUS = 3

TRIMMED = 0  # As a step: 1, and without the first and last edge if they lie within a stretch of one class.
SOME = 5e-324  # A need that any one row meets.

# Neighbouring nodes with this many rows are searched a feature at a time, which reads memory in order.
ROWS_A_TILE = 512


@Kernel
def open_spans(
    entries: Ints,
    width: int,
    starts: Ints,
    nodes: Ints,
    steps: Ints,
    lanes: Ints,
    features: Ints,
    drawn: Array,
    heats_a_node: int,
    first_wins: bool,
) -> Ints:
    """The spans of these lanes in these nodes, but for those that hold one value or were not ``drawn``.

    With ``first_wins``, equal gains go to a node's first lane. The others then need no cut that can only tie
    at a gain of zero, and in a node of two rows none at all.
    """
    spans, count, first = np.empty((len(nodes) * len(lanes), 8), np.int64), 0, 0
    covered = np.zeros(len(nodes), np.bool_)
    while first < len(nodes):
        last, rows = first, 0
        while last < len(nodes) and rows < ROWS_A_TILE:
            rows += starts[nodes[last] + 1] - starts[nodes[last]]
            last += 1
        for lane in lanes:
            for at in range(first, last):
                node = nodes[at]
                start, end = features[lane] * width + starts[node], features[lane] * width + starts[node + 1]
                if (covered[at] and end - start == 2) or (len(drawn) and not drawn[lane, node]):
                    continue
                stop = end
                while stop > start and entries[stop - 1] >= MISSING:
                    stop -= 1
                spans[count, START], spans[count, STOP], spans[count, END] = start, stop, end
                spans[count, STEP] = TRIMMED if covered[at] and steps[at] == 1 and stop == end else steps[at]
                spans[count, NODE], spans[count, LANE], spans[count, GAP_SIDE] = node, lane, -1
                spans[count, HEAT] = node * heats_a_node + features[lane] * int(heats_a_node > 1)
                varies = entries[start] ^ entries[end - 1] > ROW_MASK
                covered[at] |= first_wins & varies & (stop == end)
                count += int(varies)
        first = last
    return spans[:count]


@Kernel
def find_edges(
    entries: Ints,
    labels: Array,
    weights: Floats,
    spans: Ints,
    reals: Floats,
    join_stretches: bool,
    span: int,
    enough: int,
    room: int,
) -> tuple[int, Ints, Ints, Ints]:
    """List the edges that meet their span's needs, from this span on and until there are ``enough``.

    A span's first and last such edge are listed, and between them one every step; at step 1 and with
    ``join_stretches``, none between rows of one class. Returns the span to go on from, the spans that have
    edges, the bounds of each one's edges, and the edges.
    """

    def entry(at: int) -> int:
        return entries[np.uint64(at)]  # type: ignore[no-any-return]

    def run_end(at: int, stop: int) -> int:
        ceiling, leap = entry(at) | ROW_MASK, 1
        while at + leap < stop and entry(at + leap) <= ceiling:
            leap *= 4
        while leap > 1:
            leap >>= 1
            at += leap * int((at + leap < stop) & (entry(min(at + leap, stop - 1)) <= ceiling))
        return at + 1

    def run_start(at: int, start: int) -> int:
        floor, leap = entry(at) & ~ROW_MASK, 1
        while at - leap >= start and entry(at - leap) >= floor:
            leap *= 4
        while leap > 1:
            leap >>= 1
            at -= leap * int((at - leap >= start) & (entry(max(at - leap, start)) >= floor))
        return at

    edges, most = np.empty(room, np.int64), min(len(spans) - span, enough)
    kept, bounds = np.empty(most, np.int64), np.empty(most + 1, np.int64)
    count = found = bounds[0] = 0
    while span < len(spans) and count < enough:
        start, stop, step = spans[span, START], spans[span, STOP], spans[span, STEP]
        first, last, left, right = start, stop, reals[span, LEFT_NEEDS], reals[span, RIGHT_NEEDS]
        span += 1
        while left > 0 and first < stop:
            left -= weights[entry(first) & ROW_MASK] if len(weights) else 1.0
            first += 1
        while right > 0 and last > start:
            last -= 1
            right -= weights[entry(last) & ROW_MASK] if len(weights) else 1.0
        if start < first < stop and entry(first - 1) ^ entry(first) <= ROW_MASK:
            first = run_end(first, stop)
        if start < last < stop and entry(last - 1) ^ entry(last) <= ROW_MASK:
            last = run_start(last, start)
        if left > 0 or right > 0 or first > last:
            continue

        edges[count] = at = first
        if step <= 1 and first < last and stop - start < 8 * ((entry(stop - 1) - entry(start)) >> 32) + 8:
            # Runs are short, so look at every position, without a branch that could be mispredicted.
            # A run `begins` here, has `begun` a row before, or `ends` after this row; an edge is
            # `joined` over if it lies between two runs of one row each, of the same class.
            at += int(step != TRIMMED)
            count += int(step != TRIMMED)
            final = min(last, stop - 1)
            before, here = entry(at - 1), entry(min(at, final))
            begun, begins = at == start + 1 or entry(at - 2) ^ before > ROW_MASK, before ^ here > ROW_MASK
            label = labels[before & ROW_MASK]
            while at < final:
                after = entry(at + 1)
                ends, joined = here ^ after > ROW_MASK, False
                if join_stretches:
                    previous, label = label, labels[here & ROW_MASK]
                    joined = begun & ends & (label == previous)
                edges[np.uint64(count)] = at
                count += int(begins > joined)
                at, here, begun, begins = at + 1, after, begins, ends
            edges[count] = final
            count += int(final < last and first < final and begins)
            edges[count] = at = last
            if step == TRIMMED and join_stretches and begun and last + 1 == stop:
                count -= int(labels[here & ROW_MASK] == label)
        count += 1
        while at < last:  # Otherwise leap a step, or to the edge of the run that the step ends in.
            to = min(at + max(step, 1), last)
            if to < last and entry(to - 1) ^ entry(to) <= ROW_MASK:
                to = run_end(to, last) if entry(at) ^ entry(to) <= ROW_MASK else run_start(to, at)
            edges[count] = at = to
            count += 1
        if count > bounds[found]:
            kept[found] = span - 1
            found += 1
            bounds[found] = count
    return span, kept[:found], bounds[: found + 1], edges[:count]
