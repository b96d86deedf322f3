"""The kernel that reads a batch's scores: which edges contend, and which blocks must be looked into."""

import numpy as np

from dtree_fp.data.arrays import Floats, Ints
from dtree_fp.grow.kernels.ranking import ROW_MASK
from dtree_fp.grow.kernels.spans import BONUS, HEAT, STEP
from dtree_fp.grow.protocols.candidates import TIE
from dtree_fp.model.kernel import Kernel

# Blocks that are to be searched row by row are joined with their neighbours, up to this many rows.
MOST_ROWS_JOINED = 256


@Kernel
def judge(
    entries: Ints,
    spans: Ints,
    reals: Floats,
    kept: Ints,
    bounds: Ints,
    edges: Ints,
    costs: Floats,
    weights: Floats,
    noise: Floats,
    concave: bool,
    most_edges: int,
    bar: Floats,
) -> tuple[Ints, Floats, Ints, Floats]:
    """``costs`` are laid out as the running sums are. An edge scores its bonus plus its span's fall in cost.

    A fall within the span's ``noise`` is none.

    Raises the ``bar`` of each heat. Returns the contenders ``[span, edge]`` with their scores, and the blocks
    ``[span, first edge, last edge, step]`` with the best score that each might hold.
    """
    count = len(edges)
    left, right, whole = costs[:count], costs[count : 2 * count], costs[2 * count :]

    def score(index: int, cost: float) -> float:
        fall = whole[index] - cost
        gain = (fall if abs(fall) > noise[index] else 0.0) / weights[index]
        return float(gain + reals[kept[index], BONUS])

    def dearest(index: int, to_tie: float) -> float:
        """The greatest cost that still ties with a score."""
        fall = (to_tie - TIE * abs(to_tie) - reals[kept[index], BONUS]) * weights[index]
        return float(whole[index] - fall + noise[index])

    cheapest = np.empty(len(kept))
    for index in range(len(kept)):
        least = np.inf
        for edge in range(np.uint64(bounds[index]), np.uint64(bounds[index + 1])):
            least = min(least, left[edge] + right[edge])
        heat, cheapest[index] = spans[kept[index], HEAT], least
        bar[heat] = max(bar[heat], score(index, least))

    picks, scores, picked = np.empty((len(kept), 2), np.int64), np.empty(len(kept)), 0
    blocks, hopes, listed = np.empty((count, 4), np.int64), np.empty(count), 0
    for index in range(len(kept)):
        span, first, last = kept[index], bounds[index], bounds[index + 1]
        limit = dearest(index, bar[spans[span, HEAT]])
        if cheapest[index] <= limit and cheapest[index] < np.inf:
            scores[picked], edge = score(index, cheapest[index]), first
            tie = max(dearest(index, scores[picked]), cheapest[index])
            while left[edge] + right[edge] > tie:
                edge += 1
            picks[picked, 0], picks[picked, 1] = span, edges[edge]
            picked += 1
        for edge in range(first, last - 1 if spans[span, STEP] > 1 else first):
            floor = left[edge] + right[edge + 1] if concave else -np.inf
            if floor > limit or entries[edges[edge]] ^ entries[edges[edge + 1] - 1] <= ROW_MASK:
                continue
            rows = edges[edge + 1] - edges[edge]
            step = rows // most_edges + 1
            if concave:
                # Aim at blocks whose bound falls short of their edges' cost by less than those miss the bar.
                ends = min(left[edge] + right[edge], left[edge + 1] + right[edge + 1])
                share = min(max((ends - limit) / (ends - floor), 0.0), 1.0) if ends > floor else 0.0
                aim = max(int(rows * share / 2), rows // 16)
                step = max(step, aim if aim > 2 else 1)
            hope = score(index, floor - noise[index])
            if (
                listed
                and blocks[listed - 1, 2] == edge
                and step == blocks[listed - 1, 3] == 1
                and edges[edge + 1] - edges[blocks[listed - 1, 1]] <= min(MOST_ROWS_JOINED, most_edges)
            ):
                blocks[listed - 1, 2], hopes[listed - 1] = edge + 1, max(hopes[listed - 1], hope)
            else:
                blocks[listed, 0], blocks[listed, 1], blocks[listed, 2], blocks[listed, 3] = (
                    span,
                    edge,
                    edge + 1,
                    step,
                )
                hopes[listed] = hope
                listed += 1
    return picks[:picked], scores[:picked].copy(), blocks[:listed], hopes[:listed].copy()
