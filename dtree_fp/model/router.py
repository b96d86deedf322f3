"""Sending rows through tests, as a graph of two-way comparisons that one kernel walks."""

from dataclasses import dataclass, replace

import numpy as np

from dtree_fp.data.arrays import Array, Floats, Ints, owners
from dtree_fp.data.match import Stack
from dtree_fp.data.threads import workers
from dtree_fp.model.kernel import Kernel
from dtree_fp.model.steps import Steps

LANES = 16

# A call is long enough to be worth a thread, and short enough for Ctrl-C.
ROWS_A_CALL, TESTS_A_CALL = 2**16, 2**26

# Rows that must be copied first are taken in bands that stay in the cache.
CELLS_A_COPY = 2**18


@dataclass(frozen=True, eq=False)
class Router:
    """Gate ``g`` compares the code in a column with ``threshold[g]``, and ``links[g]`` says what follows.

    The links are: the next gate if the code is at most the threshold, if it is not, if it is missing; and
    last the column. The first ``exits`` gates lead to themselves, and test ``i`` starts at ``exits + i``.
    No row meets more than ``longest`` tests.
    """

    threshold: Floats
    links: Array
    exits: int
    longest: int

    @staticmethod
    def of(steps: Steps, onward: Ints, onward_missing: Ints, exits: int, longest: int) -> "Router":
        """Each test becomes a binary search of its steps. ``onward`` is the gate that each step leads to."""
        thresholds = [np.zeros(exits)]
        links = [np.column_stack([*[np.arange(exits)] * 3, np.zeros(exits, np.int64)])]
        test, first, last = np.arange(len(steps)), steps.starts[:-1], steps.starts[1:] - 1
        gates = exits
        while len(test):
            gates += len(test)
            middle = (first + last) // 2
            first = np.column_stack([first, np.minimum(middle + 1, last)]).ravel()
            last = np.column_stack([middle, last]).ravel()
            unsettled = first < last
            following = np.where(unsettled, gates + unsettled.cumsum() - 1, onward[first]).reshape(-1, 2)
            thresholds.append(steps.top[middle])
            links.append(np.column_stack([following, onward_missing[test], steps.feature[test]]))
            test, first, last = test.repeat(2)[unsettled], first[unsettled], last[unsettled]
        return Router(np.concatenate(thresholds), np.concatenate(links).astype(np.uint32), exits, longest)

    @staticmethod
    def to_ways(steps: Steps, first_exit: Ints, exits: int) -> "Router":
        """Tests that each lead straight to an exit: their ``first_exit``, plus the way."""
        onward = first_exit[owners(np.diff(steps.starts))] + steps.way
        return Router.of(steps, onward, first_exit + steps.missing, exits, 1)

    def reading(self, features: Ints, columns: Ints) -> "Router":
        """The router that finds these features, which are sorted, in those columns."""
        if np.array_equal(features, columns):
            return self
        links = self.links.copy()
        links[self.exits :, 3] = columns[np.searchsorted(features, links[self.exits :, 3])]
        return replace(self, links=links)

    def route(self, codes: Array | Stack, gates: Ints | int, rows: Ints | None = None) -> Ints:
        """The exit that each row of ``codes[row, column]``, or each of ``rows``, reaches from its gate."""
        count = len(codes) if rows is None else len(rows)
        reached = np.full(count, gates, np.int64)
        if not count or len(self.links) == self.exits:
            return reached
        in_place = rows is not None or _is_plain(codes)
        height = min(ROWS_A_CALL, TESTS_A_CALL // self.longest + LANES)
        if not in_place:
            height = min(height, CELLS_A_COPY // codes[:1].size + LANES)

        def route_band(start: int) -> None:
            band = slice(start, min(start + height, count))
            matrix = codes[:] if in_place else codes[band]
            matrix = matrix if _is_plain(matrix) else np.array(matrix, np.float64)
            first = start if in_place else 0
            picked = np.arange(first, first + band.stop - start) if rows is None else rows[band]
            row_step, column_step = (1, len(matrix)) if matrix.flags.f_contiguous else (matrix.shape[1], 1)
            cells = matrix.ravel("K").view()
            cells.flags.writeable = False  # One signature, whoever owns the array.
            links, turns = self.links.ravel(), (4 + 2 * self.longest) * len(picked)
            _route(
                turns, cells, picked * row_step, column_step, self.threshold, links, self.exits, reached[band]
            )

        with workers() as team:
            team.map(route_band, range(0, count, height))
        return reached


def _is_plain(codes: Array | Stack) -> bool:
    """Whether the kernel can read these codes where they are."""
    return (
        isinstance(codes, np.ndarray)
        and codes.dtype == np.float64
        and codes.flags.aligned
        and codes.flags.forc
    )


@Kernel
def _route(
    cells: Floats, offsets: Ints, column_step: int, threshold: Floats, links: Array, exits: int, gates: Ints
) -> None:
    """Walk several rows in step and without branches, so that their waits for memory overlap."""
    lanes = min(LANES, len(gates))
    row = np.arange(lanes).astype(np.uint64)
    gate = gates[:lanes].astype(np.uint64)
    offset = offsets[:lanes].astype(np.uint64)
    stride, four, column = np.uint64(column_step), np.uint64(4), np.uint64(3)
    waiting, walking = lanes, True
    while walking:
        for _ in range(4):
            for lane in range(lanes):
                at = gate[lane]
                code = cells[offset[lane] + links[at * four + column] * stride]
                way = np.uint64(not code <= threshold[at]) + np.uint64(code != code)
                gate[lane] = links[at * four + way]
        walking = False
        for lane in range(lanes):
            if np.int64(gate[lane]) >= exits:
                walking = True
                continue
            gates[row[lane]] = gate[lane]
            if waiting < len(gates):
                row[lane], gate[lane], offset[lane] = waiting, gates[waiting], offsets[waiting]
                waiting += 1
                walking = True
