"""Kernels that find the places where a column may be cut, and sum its rows up to them.

All take the entries as one flat array. A *span* is a stretch of it within one feature and one node, and an
*edge* is a position between two runs of equal rank.
"""

import numpy as np

from dtree_fp.data.arrays import Array, Floats, Ints
from dtree_fp.grow.ranking import MISSING, ROW_MASK
from dtree_fp.model.kernel import Kernel


@Kernel
def known_ends(entries: Ints, starts: Ints, stops: Ints) -> Ints:
    """Where the missing values of each span begin."""
    ends = np.empty(len(starts), np.int64)
    for span in range(len(starts)):
        end = stops[span]
        while end > starts[span] and entries[end - 1] >= MISSING:
            end -= 1
        ends[span] = end
    return ends


@Kernel
def find_edges(
    entries: Ints,
    labels: Array,
    weights: Floats,
    spans: Ints,
    needs: Floats,
    join_stretches: bool,
    edges: Ints,
    bounds: Ints,
    kept: Ints,
) -> int:
    """List edges of the ``spans[start, stop, step]`` that leave ``needs[left, right]`` of weight on each side.

    The first and last such edge are always listed. Between neighbours lie at most ``step`` rows, or one run,
    or with ``join_stretches`` rows of one class. Returns how many spans have edges: ``kept`` names those, and
    ``bounds`` delimits their edges.
    """

    def first_above(ceiling: int, low: int, high: int) -> int:
        while low < high:
            middle = (low + high) >> 1
            above = entries[np.uint64(middle)] > ceiling
            low, high = low if above else middle + 1, middle if above else high
        return low

    def same_run(at: int) -> bool:
        return (entries[np.uint64(at - 1)] ^ entries[np.uint64(at)]) <= ROW_MASK  # type: ignore[no-any-return]

    count = found = bounds[0] = 0
    for span in range(spans.shape[1]):
        start, stop, step = spans[0, span], spans[1, span], spans[2, span]
        first, last, left, right = start, stop, needs[0, span], needs[1, span]
        while left > 0 and first < stop:
            left -= weights[entries[first] & ROW_MASK] if len(weights) else 1.0
            first += 1
        while right > 0 and last > start:
            last -= 1
            right -= weights[entries[last] & ROW_MASK] if len(weights) else 1.0
        if start < first < stop and same_run(first):
            first = first_above(entries[first] | ROW_MASK, first, stop)
        if start < last < stop and same_run(last):
            last = first_above((entries[last] & ~ROW_MASK) - 1, start, last)
        if left > 0 or right > 0 or first > last:
            continue

        edges[count] = at = first
        count += 1
        if (
            step == 1
            and first < last
            and last - first < 8 * ((entries[last - 1] >> 32) - (entries[first] >> 32))
        ):
            # Runs are short, so look at every row, without a branch that could be mispredicted.
            label = labels[entries[first] & ROW_MASK]
            begun, begins = True, not same_run(first + 1)
            for at in range(first + 1, last):
                ends = not same_run(min(at + 1, last - 1))
                joined = False
                if join_stretches:
                    previous, label = label, labels[entries[np.uint64(at)] & ROW_MASK]
                    joined = begun & (ends | (at + 1 == last)) & (label == previous)
                edges[np.uint64(count)] = at
                count += int(begins & (not joined))
                begun, begins = begins, ends
            edges[count] = at = last
            count += 1
        while at < last:
            to = min(at + step, last)
            if to < last and same_run(to):
                if entries[at] ^ entries[to] <= ROW_MASK:
                    to = first_above(entries[to] | ROW_MASK, to, last)
                else:
                    to = first_above((entries[to] & ~ROW_MASK) - 1, at, to)
            edges[count] = at = to
            count += 1
        kept[found] = span
        found += 1
        bounds[found] = count
    return found


@Kernel
def sum_to_edges(
    entries: Ints,
    labels: Array,
    weights: Floats,
    amounts: Floats,
    spans: Ints,
    kept: Ints,
    edges: Ints,
    bounds: Ints,
    bases: Floats,
    running: bool,
    sums: Floats,
) -> None:
    """Sum the rows of the ``kept`` spans into ``sums[sum, column]``: class weights, then ``amounts``.

    If ``running``, the columns are the rows before each edge, the rows after each, and each whole span; the
    ``bases[span, side]``, if any, lie beyond its ends. Otherwise a column is the block that ends at an edge.
    """
    size, count = len(sums), bounds[len(kept)]
    classes = size - amounts.shape[1]
    total, whole_counts = np.zeros(size), np.zeros(classes, np.int64)
    for index in range(len(kept)):
        span, first, last = kept[index], bounds[index], bounds[index + 1]
        at = spans[0, span]
        for each in range(size):
            total[each] = bases[span, 0, each] if len(bases) else 0.0
        for edge in range(first, last + int(running)):
            to = edges[edge] if edge < last else spans[1, span]
            low, high = np.uint64(at), np.uint64(to)
            if len(weights):
                for position in range(low, high):
                    row = entries[position] & ROW_MASK
                    total[labels[row]] += weights[row]
            elif classes == 1:
                total[0] += to - at
            elif classes == 2:
                seconds = 0
                for position in range(low, high):
                    seconds += int(labels[entries[position] & ROW_MASK])
                total[0] += to - at - seconds
                total[1] += seconds
            elif to - at > 2 * classes:  # Integers add faster, where there are enough rows to pay for them.
                for position in range(low, high):
                    whole_counts[labels[entries[position] & ROW_MASK]] += 1
                for each in range(classes):
                    total[each] += whole_counts[each]
                    whole_counts[each] = 0
            else:
                for position in range(low, high):
                    total[labels[entries[position] & ROW_MASK]] += 1.0
            for each in range(0, size - classes, 2):  # In pairs, for regression has two.
                other = min(each + 1, size - classes - 1)
                one, two = total[classes + each], total[classes + other]
                for position in range(low, high):
                    row = entries[position] & ROW_MASK
                    one += amounts[row, each]
                    two += amounts[row, other]
                total[classes + each], total[classes + other] = one, two
            column = np.uint64(edge if edge < last else 2 * count + index)
            for each in range(size):
                sums[each, column] = total[each]
                total[each] *= running
            at = to
        for each in range(size if running else 0):
            # Taken from the same running sum, a class that has run out is exactly zero.
            whole, beyond = total[each], bases[span, 1, each] if len(bases) else 0.0
            for before in range(np.uint64(first), np.uint64(last)):
                sums[each, np.uint64(count) + before] = whole - sums[each, before] + beyond
            sums[each, 2 * count + index] = whole + beyond


@Kernel
def first_reaching(values: Floats, starts: Ints, stops: Ints, bars: Floats) -> Ints:
    """In each stretch of values, the position of the first that reaches its bar."""
    found = np.empty(len(starts), np.int64)
    for each in range(len(starts)):
        at = starts[each]
        while at + 1 < stops[each] and values[at] < bars[each]:
            at += 1
        found[each] = at
    return found


@Kernel
def greatest(values: Floats, bounds: Ints) -> Floats:
    """The greatest value in each stretch: ``np.maximum.reduceat``, which is slow on short ones."""
    result = np.empty(len(bounds) - 1)
    for each in range(len(result)):
        best = -np.inf
        for at in range(np.uint64(bounds[each]), np.uint64(bounds[each + 1])):
            best = max(best, values[at])
        result[each] = best
    return result
