"""The rows of the nodes that are still growing, sorted by every feature."""

from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from dtree_fp.data.arrays import Array, Bools, Floats, Ints, edges, owners, run_starts
from dtree_fp.data.dataset import Dataset
from dtree_fp.data.errors import DataError
from dtree_fp.data.lazy import cached_property
from dtree_fp.data.schema import Feature
from dtree_fp.data.table import as_column
from dtree_fp.grow import moving
from dtree_fp.grow.candidates import Layout
from dtree_fp.grow.ranking import MISSING, ROW_MASK, rank_columns
from dtree_fp.grow.spans import known_ends
from dtree_fp.grow.summaries import Summaries
from dtree_fp.grow.summing import sum_after_edges, sum_to_edges
from dtree_fp.model.kernel import Workers

Edges: TypeAlias = tuple[Ints, Ints, Ints]
"""The spans that have edges, the bounds of each one's edges, and the edges."""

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
    ``weights`` is empty if all are 1. Regression has ``targets`` and their ``deviations`` from the node's mean,
    and ``amounts[row, column]`` are the summed columns.
    """

    data: Dataset
    layout: Layout
    entries: Ints
    has_gaps: bool
    starts: Ints
    rows: Ints
    labels: Array
    weights: Floats
    targets: Floats | None
    deviations: Floats | None
    amounts: Floats | None
    nodes: Summaries

    @staticmethod
    def of(data: Dataset, layout: Layout, team: Workers) -> "Frontier":
        """All rows in one node."""
        entries = np.empty(data.codes.shape, np.int64)
        bands = _bands(len(entries), len(data))
        team.map(lambda band: rank_columns(data.codes[band], entries[band]), bands, True)
        count, regression = len(data), not data.schema.classes
        columns = [_summable(data, name) for name in layout.summed]
        frontier = Frontier(
            data,
            layout,
            entries,
            has_gaps=bool((entries[:, -1] >= MISSING).any()),
            starts=np.array([0, count]),
            rows=np.arange(count),
            labels=np.zeros(count, np.uint16) if regression else data.y.astype(np.uint16),
            weights=NOTHING if (data.weights == 1).all() else data.weights.copy(),
            targets=data.y.copy() if regression else None,
            deviations=None,
            amounts=np.column_stack(columns) if columns else None,
            nodes=None,  # type: ignore[arg-type]
        )
        whole = Pieces(np.array([[0], [count]]), np.zeros(1, np.int64), np.ones(1), np.zeros(1, np.bool_))
        nodes = frontier.summarize(whole, 1)
        return replace(frontier, nodes=nodes, deviations=data.y - nodes.answer if regression else None)

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def cells(self) -> int:
        return len(self.rows) * len(self.entries)

    @cached_property
    def flat(self) -> Ints:
        return self.entries.reshape(-1)

    @cached_property
    def sizes(self) -> Ints:
        return self.starts[1:] - self.starts[:-1]

    def span(self, features: Ints, nodes: Ints) -> tuple[Ints, Ints]:
        """Where the entries of each feature within each node start and stop."""
        start = features * self.entries.shape[1] + self.starts[nodes]
        return start, start + self.sizes[nodes]

    def known_ends(self, starts: Ints, stops: Ints) -> Ints:
        """Where the missing values begin, in these spans."""
        ends: Ints = known_ends(len(starts), self.flat, starts, stops) if self.has_gaps else stops
        return ends

    def codes_at(self, positions: Ints) -> Floats:
        """The values that entries stand for."""
        return self.data.codes[positions // self.entries.shape[1], self.rows[self.flat[positions] & ROW_MASK]]

    def sum_to_edges(self, table: Ints, edges: Edges, bases: Floats | None) -> Floats:
        """Running sums from these bases or, without any, the sums of the blocks; see the kernel."""
        kept, _, positions = edges
        running = bases is not None
        sums = np.empty((self.layout.size, 2 * len(positions) + len(kept) if running else len(positions)))
        weights, total = self.weights if len(self.weights) else None, None
        if self.amounts is not None or self.layout.masses > 2:
            # Rows without weights are counted in integers, which add faster.
            total = np.empty(len(sums), np.int64 if weights is None and self.amounts is None else np.float64)
        rows = self.flat, self.labels, weights, self.deviations, self.amounts, total
        sum_to_edges(2 * sums.size, *rows, table, *edges, NO_BASES if bases is None else bases, running, sums)
        if running:
            sum_after_edges(sums.size, kept, edges[1], bases, sums)
        return sums

    def sum_spans(self, starts: Ints, stops: Ints) -> Floats:
        """The sums of whole spans, as ``[sum, span]``."""
        each, table = np.arange(len(starts) + 1), np.ascontiguousarray(starts).reshape(-1, 1)
        return self.sum_to_edges(table, (each[:-1], each, np.ascontiguousarray(stops)), None)

    def local_labels(self) -> Array:
        """Each row's class, as a position among the classes that its node holds."""
        arrays = self.labels, self.starts, self.nodes.kinds, self.nodes.classes
        return moving.relabel(len(self.rows), *arrays, self.layout.masses)  # type: ignore[no-any-return]

    def summarize(self, pieces: Pieces, count: int) -> Summaries:
        """The ``count`` children that the pieces make up."""
        schema, turns = self.layout.schema, len(self.rows)
        figures, kinds = np.empty((3, count)), np.empty(count, np.int64)
        layout = pieces.spans, pieces.share, pieces.child.searchsorted(np.arange(count + 1)), figures, kinds
        if not schema.classes:
            moving.measure_spread(2 * turns, self.flat, self.targets, self.weights, *layout)
            return Summaries(schema, figures, kinds, kinds[:0], NOTHING)
        room = min(count * len(schema.classes), int((pieces.spans[1] - pieces.spans[0]).sum()))
        found, counts = np.empty(room, np.int64), np.empty(room)
        rows = self.flat, self.labels, self.weights, len(schema.classes)
        listed = moving.count_classes(turns + 5 * room, *rows, *layout, found, counts)
        return Summaries(schema, figures, kinds, found[:listed].copy(), counts[:listed].copy())

    def descend(self, pieces: Pieces, parents: Ints, nodes: Summaries, team: Workers) -> "Frontier":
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
        targets, amounts = (
            None if each is None else each.take(old, axis=0) for each in (self.targets, self.amounts)
        )
        deviations = None if targets is None else targets - nodes.answer.repeat(np.diff(starts))
        rows, labels = self.rows.take(old), self.labels.take(old)
        fixed = self.data, self.layout, entries, self.has_gaps
        return Frontier(*fixed, starts, rows, labels, weights, targets, deviations, amounts, nodes)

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
