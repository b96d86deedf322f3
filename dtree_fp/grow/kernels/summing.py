"""Kernels that sum rows up to the edges of spans, and runs up to their cuts.

An argument that is None drops the branches that use it from the compiled code, so each kind of table gets a
loop without the others' work.
"""

import numpy as np

from dtree_fp.data.arrays import Array, Floats, Ints
from dtree_fp.grow.kernels.ranking import ROW_MASK
from dtree_fp.grow.kernels.spans import START, STOP
from dtree_fp.model.kernel import Kernel


@Kernel
def sum_to_edges(
    entries: Ints,
    labels: Array,
    weights: Floats | None,
    deviations: Floats | None,
    amounts: Floats | None,
    total: Array | None,
    spans: Ints,
    kept: Ints,
    bounds: Ints,
    edges: Ints,
    bases: Floats,
    running: bool,
    sums: Floats,
) -> None:
    """Sum the rows of the ``kept`` spans into ``sums[sum, column]``, as `Layout` orders them.

    If ``running``, the first columns get the rows before each edge, counting on from ``bases[span, 0]`` if
    there are any, and the last ones each whole span. Otherwise a column gets the block that ends at an edge.

    ``total`` is room for one vector of sums. Without it they are kept in registers, which hold two classes or
    the moments of a regression target's ``deviations``.
    """
    size, count = len(sums), len(edges)
    for index in range(len(kept)):
        span, last = kept[index], bounds[index + 1]
        at, one, two, three = np.uint64(spans[span, START]), 0.0, 0.0, 0.0
        if len(bases):
            one, two, three = bases[span, 0, 0], bases[span, 0, 1], bases[span, 0, min(2, size - 1)]
        if total is not None:
            for each in range(size):
                total[each] = bases[span, 0, each] if len(bases) else 0
        for edge in range(bounds[index], last + int(running)):
            to = np.uint64(edges[np.uint64(edge)] if edge < last else spans[span, STOP])
            column, rows, seconds = (
                np.uint64(edge if edge < last else 2 * count + index),
                np.int64(to - at),
                0,
            )
            while at < to:
                row = entries[at] & ROW_MASK
                at += np.uint64(1)
                mass = 1 if weights is None else weights[row]
                if deviations is not None:
                    moment = mass * deviations[row]
                    one, two, three = one + mass, two + moment, three + moment * deviations[row]
                elif total is not None:
                    total[labels[row]] += mass
                elif weights is not None:
                    one, two = one + mass * (labels[row] == 0), two + mass * labels[row]
                else:
                    seconds += int(labels[row])
                if amounts is not None and total is not None:
                    for each in range(amounts.shape[1]):
                        total[size - amounts.shape[1] + each] += mass * amounts[row, each]
            if total is not None:
                for each in range(size):
                    sums[each, column] = total[each]
                for each in range(0 if running else size):
                    total[each] = 0
            if deviations is not None:
                sums[0, column], sums[1, column], sums[2, column] = one, two, three
            elif total is None:
                if weights is None:
                    one, two = one + (rows - seconds), two + seconds
                sums[0, column], sums[1, column] = one, two
            if not running:
                one = two = three = 0.0


@Kernel
def sum_after_edges(kept: Ints, bounds: Ints, bases: Floats, sums: Floats) -> None:
    """Fill the middle columns of running sums with the rows after each edge, up to ``bases[span, 1]``.

    Taken from the same running sum, a class that has run out is exactly zero.
    """
    count = bounds[len(kept)]
    owners = np.zeros(count + 1, np.uint32)
    for index in range(len(kept)):
        owners[bounds[index + 1]] = 1
    owner = np.uint32(0)
    for edge in range(count):
        owners[edge] = owner = np.uint32(owner + owners[edge])
    for each in range(len(sums)):
        before, after, whole = sums[each, :count], sums[each, count : 2 * count], sums[each, 2 * count :]
        for edge in range(count):
            after[edge] = whole[owners[edge]] - before[edge]
        for index in range(len(kept) if len(bases) else 0):
            beyond = bases[kept[index], 1, each]
            whole[index] += beyond
            for edge in range(np.uint64(bounds[index]), np.uint64(bounds[index + 1])):
                after[edge] += beyond


@Kernel
def sum_both_ways(sums: Floats, order: Ints, sizes: Ints, sides: Floats, place: Ints) -> None:
    """Sum each column's runs up to every cut, from both ends. A run's ``place`` is the first cut after it."""
    first = 0
    for column in range(len(sizes)):
        last = first + sizes[column] - 1
        for each in range(len(sums)):
            before = after = 0.0
            for step in range(last - first):
                before += sums[each, order[first + step]]
                after += sums[each, order[last - step]]
                sides[0, each, first + step - column], sides[1, each, last - step - column - 1] = (
                    before,
                    after,
                )
        for at in range(first, last + 1):
            place[order[at]] = at - column
        first = last + 1
