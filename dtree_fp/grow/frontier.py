"""The rows of the nodes that are still growing, sorted by every feature."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from dtree_fp.data.arrays import Array, Bools, Floats, Ints, edges, owners, run_starts
from dtree_fp.data.dataset import Dataset
from dtree_fp.data.errors import DataError
from dtree_fp.data.schema import Feature
from dtree_fp.data.table import as_column
from dtree_fp.grow import moving, summing
from dtree_fp.grow.candidates import Layout
from dtree_fp.grow.ranking import MISSING, ROW_MASK, rank_columns
from dtree_fp.grow.summaries import Summaries
from dtree_fp.model.kernel import Workers

NOTHING = np.empty(0)
NO_BASES = np.empty((0, 2, 0))

# Less work than this is not worth handing to a thread.
ENTRIES_A_TASK = 2**17

# Spreading missing rows copies them, and can do so without end.
MOST_SPREAD_ENTRIES = 2**28


@dataclass(frozen=True, eq=False)
class Pieces:
    """Stretches ``spans[start, stop]`` of the flat entries, sorted by the ``child`` that each goes to.

    A piece with a ``share`` under 1 goes to all the children of its parent, and is the last piece of each.
    """

    spans: Ints
    child: Ints
    share: Floats
    spread: Bools

    def take(self, chosen: Array) -> "Pieces":
        return Pieces(
            self.spans.take(chosen, axis=1), self.child[chosen], self.share[chosen], self.spread[chosen]
        )


@dataclass(frozen=True, eq=False)
class Frontier:
    """Node ``i`` owns the positions from ``starts[i]`` up to ``starts[i + 1]``, in every array here.

    Rows are numbered anew on each level, so that a node's lie side by side in memory. ``entries[feature]``
    holds each node's numbers in the order of that feature, and ``rows`` leads back to the dataset.
    ``weights`` is empty if all are 1. ``values[row, column]`` are the regression target, if there is one, and
    the summed columns. Per feature, ``distinct`` counts values and ``gaps`` says whether some are missing.
    """

    data: Dataset
    layout: Layout
    entries: Ints
    distinct: Ints
    gaps: Bools
    starts: Ints
    rows: Ints
    labels: Array
    weights: Floats
    values: Floats
    figures: Floats

    @staticmethod
    def of(data: Dataset, layout: Layout, team: Workers) -> "tuple[Frontier, Summaries]":
        """All rows in one node, and that node's summary."""
        entries, distinct = np.empty(data.codes.shape, np.int64), np.empty(len(data.codes), np.int64)
        bands = _bands(*entries.shape)
        team.map(lambda band: rank_columns(data.codes[band], entries[band], distinct[band]), bands, True)
        count, regression = len(data), not data.schema.classes
        columns = [data.y] * regression + [_summable(data, name) for name in layout.summed]
        frontier = Frontier(
            data,
            layout,
            entries,
            distinct,
            gaps=entries[:, -1] >= MISSING,
            starts=np.array([0, count]),
            rows=np.arange(count),
            labels=np.zeros(count, np.uint16) if regression else data.y.astype(np.uint16),
            weights=NOTHING if (data.weights == 1).all() else data.weights.copy(),
            values=np.column_stack(columns) if columns else np.empty((count, 0)),
            figures=NOTHING,
        )
        whole = Pieces(np.array([[0], [count]]), np.zeros(1, np.int64), np.ones(1), np.zeros(1, np.bool_))
        root = frontier.summarize(whole, 1)
        return replace(frontier, figures=root.figures), root

    def __len__(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def flat(self) -> Ints:
        return self.entries.reshape(-1)

    @cached_property
    def sizes(self) -> Ints:
        return self.starts[1:] - self.starts[:-1]

    @cached_property
    def amounts(self) -> Floats:
        """What each row adds to the sums after the class weights, as `Layout` orders them."""
        amounts = self.values
        if not self.layout.schema.classes:
            amounts = np.empty((len(self.rows), self.values.shape[1] + 1))
            gap = np.subtract(self.values[:, 0], self.figures[2].repeat(self.sizes), out=amounts[:, 0])
            np.multiply(gap, gap, out=amounts[:, 1])
            amounts[:, 2:] = self.values[:, 1:]
        return amounts * self.weights[:, None] if len(self.weights) else amounts

    def span(self, features: Ints, nodes: Ints) -> tuple[Ints, Ints]:
        """Where the entries of each feature within each node start and stop."""
        start = features * self.entries.shape[1] + self.starts[nodes]
        return start, start + self.sizes[nodes]

    def known_ends(self, starts: Ints, stops: Ints) -> Ints:
        """Where the missing values begin, in these spans."""
        ends: Ints = summing.known_ends(len(starts), self.flat, starts, stops) if self.gaps.any() else stops
        return ends

    def codes_at(self, positions: Ints) -> Floats:
        """The values that entries stand for."""
        return self.data.codes[positions // self.entries.shape[1], self.rows[self.flat[positions] & ROW_MASK]]

    def find_edges(
        self, spans: Ints, needs: Floats, room: int, join: bool = False
    ) -> tuple[Ints, Ints, Ints]:
        """The spans that have edges, the bounds of their edges, and the edges; see the kernel."""
        count = spans.shape[1]
        found, bounds, kept = (
            np.empty(room + 2, np.int64),
            np.empty(count + 1, np.int64),
            np.empty(count, np.int64),
        )
        arrays = self.flat, self.labels, self.weights, spans, needs, join, found, bounds, kept
        count = summing.find_edges(2 * room + 10 * count, *arrays)
        return kept[:count], bounds[: count + 1], found[: bounds[count]]

    def sum_to_edges(self, spans: Ints, found: tuple[Ints, Ints, Ints], bases: Floats | None) -> Floats:
        """Running sums from these bases or, without any, the sums of the blocks; see the kernel."""
        kept, bounds, positions = found
        running = bases is not None
        sums = np.empty((self.layout.size, 2 * len(positions) + len(kept) if running else len(positions)))
        rows = self.flat, self.labels, self.weights, self.amounts
        bases = NO_BASES if bases is None else bases
        summing.sum_to_edges(2 * sums.size, *rows, spans, kept, positions, bounds, bases, running, sums)
        return sums

    def sum_spans(self, starts: Ints, stops: Ints) -> Floats:
        """The sums of whole spans, as ``[sum, span]``."""
        each = np.arange(len(starts) + 1)
        return self.sum_to_edges(starts.reshape(1, -1), (each[:-1], each, stops), None)

    def summarize(self, pieces: Pieces, count: int) -> Summaries:
        """The ``count`` children that the pieces make up."""
        schema, turns = self.layout.schema, len(self.rows)
        figures, kinds = np.empty((3, count)), np.empty(count, np.int64)
        layout = pieces.spans, pieces.share, pieces.child.searchsorted(np.arange(count + 1)), figures, kinds
        if not schema.classes:
            targets = np.ascontiguousarray(self.values[:, 0])
            moving.measure_spread(2 * turns, self.flat, targets, self.weights, *layout)
            return Summaries(schema, figures, kinds, kinds[:0], NOTHING)
        room = min(count * len(schema.classes), int((pieces.spans[1] - pieces.spans[0]).sum()))
        found, counts = np.empty(room, np.int64), np.empty(room)
        rows = self.flat, self.labels, self.weights, len(schema.classes)
        listed = moving.count_classes(turns + 5 * room, *rows, *layout, found, counts)
        return Summaries(schema, figures, kinds, found[:listed].copy(), counts[:listed].copy())

    def descend(self, pieces: Pieces, parents: Ints, figures: Floats, team: Workers) -> "Frontier":
        """The frontier of the children in these pieces, given each one's parent. This one is used up."""
        sizes = pieces.spans[1] - pieces.spans[0]
        bounds = edges(sizes)
        starts = bounds[np.append(run_starts(pieces.child), len(sizes))]
        count, spreads = int(starts[-1]), bool(pieces.spread.any())
        if spreads and count * len(self.entries) > max(MOST_SPREAD_ENTRIES, 8 * self.data.codes.size):
            raise DataError(
                f"Spreading missing values has made {count:,} part-rows of {len(self.data):,} rows; "
                "add a stop such as dt.min_leaf(1), or use missing=dt.best_side()."
            )
        new_numbers, old = np.full(len(self.rows), moving.DROPPED, np.int32), np.empty(count, np.int64)
        moving.renumber(count, self.flat, pieces.spans, pieces.spread, new_numbers, old)
        # One spare column takes the last write of a two-way partition.
        entries = np.empty((len(self.entries), count + 1), np.int64) if spreads else self.entries
        self._partition(entries, starts, parents, new_numbers, spreads, team)
        weights = self.weights.take(old) if len(self.weights) else NOTHING
        if spreads:
            weights = pieces.share.repeat(sizes) * (weights if len(weights) else 1)
        values = self.values.take(old, axis=0) if self.values.size else np.empty((count, 0))
        rows, labels = self.rows.take(old), self.labels.take(old)
        fixed = self.data, self.layout, entries, self.distinct, self.gaps
        return Frontier(*fixed, starts, rows, labels, weights, values, figures)

    def _partition(
        self, out: Ints, starts: Ints, parents: Ints, new_numbers: Array, spreads: bool, team: Workers
    ) -> None:
        first = run_starts(parents)
        end, parents = np.append(first[1:], len(parents)), parents[first]
        simple = (end - first <= 2) & (not spreads)
        families = np.array([self.starts[parents], self.starts[parents + 1], first, end, simple])
        node_of = owners(np.diff(starts)) if not simple.all() else first
        room, turns = int((starts[end] - starts[first]).max()) + 1, 2 * len(self.rows)

        def partition(band: slice) -> None:
            source, spare = self.entries[band], np.empty(room, np.int64)
            moving.partition(
                turns * len(source), source, out[band], families, starts, new_numbers, node_of, spare
            )

        team.map(partition, _bands(len(out), len(self.rows)), True)


def _bands(features: int, rows: int) -> list[slice]:
    """Groups of features that are each a task's worth of work."""
    width = max(1, ENTRIES_A_TASK // rows)
    return [slice(start, start + width) for start in range(0, features, width)]


def _summable(data: Dataset, name: str) -> Floats:
    try:
        values = as_column(name, data.column(name)).encode(Feature(name))
    except DataError as error:
        raise DataError(f"The scorer sums {name!r}, which must be a column of numbers. {error}") from None
    if len(bad := np.flatnonzero(~np.isfinite(values))):
        raise DataError(f"The scorer sums {name!r}, but row {bad[0]} holds {values[bad[0]]}; fill it in.")
    return values
