"""The rows of the nodes that are still growing, sorted by every feature."""

import threading
from collections import defaultdict
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from dtree_fp.data.arrays import Array, Floats, Ints, owners
from dtree_fp.data.dataset import Dataset
from dtree_fp.data.errors import DataError
from dtree_fp.data.lazy import cached_property
from dtree_fp.data.schema import Feature
from dtree_fp.data.table import as_column
from dtree_fp.data.threads import Workers
from dtree_fp.grow.kernels import moving
from dtree_fp.grow.kernels.moving import CHILD, FROM, IS_SPREAD, TO, Pieces
from dtree_fp.grow.kernels.ranking import MISSING, ROW_MASK, rank_columns
from dtree_fp.grow.kernels.summing import sum_after_edges, sum_to_edges
from dtree_fp.grow.protocols.candidates import Layout
from dtree_fp.model.summaries import Summaries

Edges: TypeAlias = tuple[Ints, Ints, Ints]
"""The spans that have edges, the bounds of each one's edges, and the edges."""

NOTHING = np.empty(0)
NO_BASES = np.empty((0, 2, 0))

# Less work than this is not worth handing to a thread.
ENTRIES_A_TASK = 2**17

# Spreading missing rows copies them, and can do so without end.
MOST_SPREAD_ENTRIES = 2**28


@dataclass(frozen=True, eq=False)
class Frontier:
    """Node ``i`` owns the positions from ``starts[i]`` up to ``starts[i + 1]``, in every array here.

    Rows are numbered anew on each level, so that a node's lie side by side in memory. ``entries[feature]``
    holds each node's numbers in the order of that feature, and ``rows`` leads back to the dataset.
    ``weights`` is empty if all are 1. Regression has ``targets`` and their ``deviations`` from the node's
    mean, and ``amounts[row, column]`` are the summed columns.
    """

    data: Dataset
    layout: Layout
    entries: Ints
    has_gaps: bool
    starts: Ints
    rows: Array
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
        team.map(lambda band: rank_columns(data.codes[band], entries[band]), bands)
        count, regression = len(data), not data.schema.classes
        columns = [_summable(data, name) for name in layout.summed]
        frontier = Frontier(
            data,
            layout,
            entries,
            has_gaps=bool((entries[:, -1] >= MISSING).any()),
            starts=np.array([0, count]),
            rows=np.arange(count, dtype=np.int32),
            labels=np.zeros(count, np.uint16) if regression else data.y.astype(np.uint16),
            weights=NOTHING if (data.weights == 1).all() else data.weights.copy(),
            targets=data.y.copy() if regression else None,
            deviations=None,
            amounts=np.column_stack(columns) if columns else None,
            nodes=None,  # type: ignore[arg-type]
        )
        whole = Pieces(np.array([[0, count, 0, False]]), np.ones(1))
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

    def run_values(self, starts: Ints, bounds: Ints, ends: Ints) -> tuple[Floats, Ints]:
        """The code and the length of each run, given where its span starts and where it ends."""
        begins = np.roll(ends, 1)
        begins[bounds[:-1]] = starts
        rows = self.rows[self.flat[begins] & ROW_MASK]
        return self.data.codes[begins // self.entries.shape[1], rows], ends - begins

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
        schema, turns, table = self.layout.schema, len(self.rows), pieces.table
        figures, kinds = np.empty((3, count)), np.empty(count, np.int64)
        children = table, pieces.shares, table[:, CHILD].searchsorted(np.arange(count + 1)), figures, kinds
        if not schema.classes:
            moving.measure_spread(2 * turns, self.flat, self.targets, self.weights, *children)
            return Summaries(schema, figures, kinds, kinds[:0], NOTHING)
        room = count * len(schema.classes)
        if room > 4 * turns:
            room = min(room, int((table[:, TO] - table[:, FROM]).sum()))
        found, counts = np.empty(room, np.int64), np.empty(room)
        rows = self.flat, self.labels, self.weights, len(schema.classes)
        listed = moving.count_classes(turns + 5 * room, *rows, *children, found, counts)
        return Summaries(schema, figures, kinds, found[:listed].copy(), counts[:listed].copy())

    def descend(
        self, pieces: Pieces, children: Ints, parents: Ints, nodes: Summaries, team: Workers
    ) -> "Frontier":
        """The frontier of some children, given their parents and summaries. Uses this one up."""
        parts = (
            self._row_shares(pieces, children) if self.has_gaps and pieces.table[:, IS_SPREAD].any() else None
        )
        new_numbers = np.full(len(self.rows), moving.DROPPED, np.int32)
        old = np.empty(len(self.rows if parts is None else parts), np.int64)
        starts, families = np.empty(len(children) + 1, np.int64), np.empty((len(children), 5), np.int64)
        arrays = self.flat, pieces.table, children, parents, self.starts, new_numbers, old, starts, families
        families, old = families[: moving.renumber(len(old), *arrays)], old[: starts[-1]]
        # One spare column takes the last write of a two-way partition.
        entries = self.entries if parts is None else np.empty((len(self.entries), len(old) + 1), np.int64)
        self._partition(entries, families, starts, new_numbers, team)
        weights = self.weights.take(old) if len(self.weights) else NOTHING
        if parts is not None:
            weights = parts * weights if len(weights) else parts
        targets = None if self.targets is None else self.targets.take(old)
        deviations = None if targets is None else targets - nodes.answer.repeat(starts[1:] - starts[:-1])
        amounts = None if self.amounts is None else self.amounts.take(old, axis=0)
        rows = self.rows.take(old), self.labels.take(old), weights, targets, deviations, amounts
        return Frontier(self.data, self.layout, entries, self.has_gaps, starts, *rows, nodes)

    def _row_shares(self, pieces: Pieces, children: Ints) -> Floats:
        """The share of its weight that each row of these children has."""
        table = pieces.table
        sizes = (table[:, TO] - table[:, FROM]) * np.isin(table[:, CHILD], children, kind="table")
        if sizes.sum() * len(self.entries) > max(MOST_SPREAD_ENTRIES, 8 * self.data.codes.size):
            raise DataError(
                f"Spreading missing values has made {sizes.sum():,} part-rows of {len(self.data):,} rows; "
                "add a stop such as dt.min_leaf(1), or use missing=dt.best_side()."
            )
        return pieces.shares.repeat(sizes)

    def _partition(self, out: Ints, families: Ints, starts: Ints, new_numbers: Array, team: Workers) -> None:
        node_of = starts if families[:, 4].all() else owners(starts[1:] - starts[:-1])
        spares: dict[int, Ints] = defaultdict(lambda: np.empty(starts[-1] + 1, np.int64))

        def partition(band: slice) -> None:
            source, spare = self.entries[band], spares[threading.get_ident()]
            moving.partition(
                2 * len(self.rows) * len(source),
                source,
                out[band],
                families,
                starts,
                new_numbers,
                node_of,
                spare,
            )

        team.map(partition, _bands(len(out), len(self.rows)))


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
