"""Kernels that hand rows down to children."""

from dataclasses import dataclass

import numpy as np

from dtree_fp.data.arrays import ROUNDING, Array, Floats, Ints
from dtree_fp.grow.kernels.ranking import ROW_MASK
from dtree_fp.model.kernel import Kernel

DROPPED = -1

ROWS_IN_CACHE, ROWS_A_CHUNK = 2**18, 2**11

FROM, TO, CHILD, IS_SPREAD = range(4)


@dataclass(frozen=True, eq=False)
class Pieces:
    """Stretches of the flat entries, sorted by the child that each goes to with a ``share`` of its weight.

    ``table`` has the columns named above. A spread piece is the last of each child that has rows.
    """

    table: Ints
    shares: Floats


@Kernel
def count_classes(
    entries: Ints,
    labels: Array,
    weights: Floats,
    classes: int,
    pieces: Ints,
    shares: Floats,
    bounds: Ints,
    figures: Floats,
    kinds: Ints,
    found: Ints,
    counts: Floats,
) -> int:
    """Fill each child's weight, error and heaviest class, and list the classes ``found`` and ``counts``."""
    total, listed = np.zeros(classes), 0
    for child in range(len(bounds) - 1):
        for piece in range(bounds[child], bounds[child + 1]):
            low, high, share = np.uint64(pieces[piece, FROM]), np.uint64(pieces[piece, TO]), shares[piece]
            if len(weights) or share != 1 or classes != 2:
                for at in range(low, high):
                    row = entries[at] & ROW_MASK
                    total[labels[row]] += share * weights[row] if len(weights) else share
            else:
                seconds = 0
                for at in range(low, high):
                    seconds += int(labels[entries[at] & ROW_MASK])
                total[0] += pieces[piece, TO] - pieces[piece, FROM] - seconds
                total[1] += seconds
        first, most = listed, 0.0
        for label in range(classes):
            if total[label] > 0:
                found[listed], counts[listed], most = label, total[label], max(most, total[label])
                total[label] = 0
                listed += 1
        weight, error, heaviest = 0.0, 0.0, -1
        for each in range(first, listed):
            weight += counts[each]
            if heaviest < 0 and counts[each] >= most * (1 - ROUNDING):
                heaviest = found[each]
            else:
                error += counts[each]
        figures[0, child], figures[1, child], figures[2, child] = weight, error, heaviest
        kinds[child] = listed - first
    return listed


@Kernel
def measure_spread(
    entries: Ints,
    targets: Floats,
    weights: Floats,
    pieces: Ints,
    shares: Floats,
    bounds: Ints,
    figures: Floats,
    kinds: Ints,
) -> None:
    """Fill each child's weight, squared error and mean, and whether it has one target or ``kinds`` is 2."""
    for child in range(len(bounds) - 1):
        empty = bounds[child] == bounds[child + 1]
        # Measured from one of the targets, equal targets have exactly that mean.
        mean = 0.0 if empty else targets[entries[pieces[bounds[child], FROM]] & ROW_MASK]
        weight, squares, varies = 0.0, 0.0, False
        for _ in range(0 if empty else 2):  # The second pass measures from the mean, and so keeps its digits.
            weight, offset, squares = 0.0, 0.0, 0.0
            for piece in range(bounds[child], bounds[child + 1]):
                for at in range(np.uint64(pieces[piece, FROM]), np.uint64(pieces[piece, TO])):
                    row = entries[at] & ROW_MASK
                    mass, gap = (
                        shares[piece] * weights[row] if len(weights) else shares[piece],
                        targets[row] - mean,
                    )
                    weight += mass
                    offset += mass * gap
                    squares += mass * gap * gap
                    varies |= gap != 0
            mean += offset / weight if weight > 0 else 0.0
        figures[0, child], figures[1, child], figures[2, child] = weight, squares, mean
        kinds[child] = int(not empty) + int(varies)


@Kernel
def relabel(labels: Array, starts: Ints, kinds: Ints, found: Ints, classes: int) -> Array:
    """Each label's position among the ``kinds`` of classes that were ``found`` in its node."""
    local, positions, listed = np.empty_like(labels), np.zeros(classes, labels.dtype), 0
    for node in range(len(kinds)):
        for position in range(kinds[node]):
            positions[found[listed]] = position
            listed += 1
        for row in range(np.uint64(starts[node]), np.uint64(starts[node + 1])):
            local[row] = positions[labels[row]]
    return local


@Kernel
def renumber(
    entries: Ints,
    pieces: Ints,
    children: Ints,
    parents: Ints,
    old_starts: Ints,
    new_numbers: Array,
    old_numbers: Ints,
    starts: Ints,
    families: Ints,
) -> int:
    """Number the rows of some ``children`` in order; fill in the way there and back, and the ``starts``.

    A spread row is in several children, so it is numbered from their ends: -2 is the last row. Lists the
    ``families[start, stop, first child, end of children, is simple]`` of the ``parents``, and counts them.
    """
    number = piece = count = 0
    for node in range(len(children)):
        if not node or parents[node] != parents[node - 1]:
            families[count, 0], families[count, 1] = old_starts[parents[node]], old_starts[parents[node] + 1]
            families[count, 2] = node
            count += 1
        starts[node], spread = number, False
        while piece < len(pieces) and pieces[piece, CHILD] <= children[node]:
            low, high, spread = pieces[piece, FROM], pieces[piece, TO], pieces[piece, IS_SPREAD] != 0
            shift = DROPPED - (high - low) - number if spread else 0
            for at in range(
                np.uint64(low), np.uint64(high if pieces[piece, CHILD] == children[node] else low)
            ):
                row = entries[at] & ROW_MASK
                old_numbers[np.uint64(number)], new_numbers[row] = row, number + shift
                number += 1
            piece += 1
        families[count - 1, 3], families[count - 1, 4] = (
            node + 1,
            node - families[count - 1, 2] < 2 and not spread,
        )
    starts[len(children)] = number
    return count


@Kernel
def partition(
    entries: Ints, out: Ints, families: Ints, starts: Ints, new_numbers: Array, node_of: Array, spare: Ints
) -> None:
    """Share each feature's entries out among the new nodes, which begin at ``starts``, keeping their order.

    ``out`` may be ``entries`` unless rows are spread. Only the families that are not simple need the
    ``node_of`` each new row.
    """
    cursors, fetched = np.empty(len(starts), np.int64), np.empty(ROWS_A_CHUNK, np.int64)
    for feature in range(len(entries)):
        source, target = entries[feature], out[feature]
        for family in range(len(families)):
            low, high = np.uint64(families[family, 0]), np.uint64(families[family, 1])
            first, end = families[family, 2], families[family, 3]
            base, middle = starts[first], starts[first + 1]
            if families[family, 4]:
                # At most two children: write each entry to both, and move on in the one that takes it.
                left, right = np.uint64(base), np.uint64(0)
                for first_row in range(families[family, 0], families[family, 1], ROWS_A_CHUNK):
                    chunk = source[first_row : min(first_row + ROWS_A_CHUNK, families[family, 1])]
                    # The loop below waits for memory a row at a time. This one fetches many at once.
                    for at in range(len(chunk) if high - low > ROWS_IN_CACHE else 0):
                        fetched[at] = new_numbers[chunk[at] & ROW_MASK]
                    for at in range(len(chunk)):
                        entry = chunk[at]
                        number = np.int64(
                            fetched[at] if high - low > ROWS_IN_CACHE else new_numbers[entry & ROW_MASK]
                        )
                        target[left] = spare[right] = (entry & ~ROW_MASK) | number
                        left += np.uint64((number >= 0) & (number < middle))
                        right += np.uint64(number >= middle)
            else:
                middle = base
                for child in range(first, end):
                    cursors[child] = starts[child] - base
                for at in range(low, high):
                    rank, number = source[at] & ~ROW_MASK, np.int64(new_numbers[source[at] & ROW_MASK])
                    if number > DROPPED:
                        spare[cursors[node_of[number]]] = rank | number
                        cursors[node_of[number]] += 1
                    for child in range(first, end if number < DROPPED else first):
                        spare[cursors[child]] = rank | (starts[child + 1] + number - DROPPED)
                        cursors[child] += 1
            rest = target[middle : starts[end]]
            for at in range(len(rest)):
                rest[at] = spare[at]
