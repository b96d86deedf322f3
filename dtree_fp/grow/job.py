"""What stays the same through one fit, and what the searches of one level share."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dtree_fp.data.arrays import ROUNDING, Array, Bools, Floats, Ints
from dtree_fp.data.dataset import Dataset
from dtree_fp.grow.candidates import Candidates, Layout, lowest_tie
from dtree_fp.grow.frontier import Frontier
from dtree_fp.grow.scorer import GainForm, Scorer, checked_scores
from dtree_fp.grow.splitter import CutSplitter, GroupSplitter, Lane
from dtree_fp.grow.stop import Minimum
from dtree_fp.model.kernel import Workers

# A batch holds about this many sums, so that NumPy's passes over it stay in the cache.
SUMS_A_BATCH = 2**17


@dataclass(frozen=True, eq=False)
class Job:
    """The data and the strategies, with the scorer bound to the schema. ``whole`` is the table they are from."""

    data: Dataset
    whole: Dataset
    scorer: Scorer
    lanes: list[Lane]
    minimums: tuple[Minimum, ...]
    spreads: bool
    team: Workers
    tries_gaps_alone: bool = True

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.data.schema, self.scorer.summed, float(self.whole.weights.sum()))

    @cached_property
    def form(self) -> GainForm | None:
        form = self.scorer.gain_form(self.data.schema)
        return None if form is None or form.impurity is None else form

    @cached_property
    def concave(self) -> bool:
        return self.form is not None and self.form.impurity is not None and self.form.impurity.concave

    @cached_property
    def lightest(self) -> float:
        return float(self.whole.weights.min())

    @cached_property
    def features(self) -> Ints:
        """The feature of each lane."""
        return np.array([lane.feature for lane in self.lanes], np.int64)

    @cached_property
    def upper_first(self) -> Ints:
        """For each lane, 1 if the first child of its cuts takes the upper values."""
        return np.array([getattr(lane.splitter, "upper_first", False) for lane in self.lanes], np.int64)

    @cached_property
    def splitters(self) -> list[tuple[CutSplitter | GroupSplitter, Bools]]:
        """Each simple splitter, and which lanes are its own."""
        distinct = {id(lane.splitter): lane.splitter for lane in self.lanes}
        return [
            (each, np.array([lane.splitter is each for lane in self.lanes])) for each in distinct.values()
        ]

    def allows(self, weights: Floats) -> Array | bool:
        """Which candidates, by their ``weights[branch]``, meet the minimums."""
        allowed: Array | bool = True
        for minimum in self.minimums:
            enough = weights >= minimum.weight * (1 - ROUNDING)
            if minimum.branches is None:
                allowed = allowed & (enough | (weights == 0)).all(axis=0)
            else:
                allowed = allowed & (enough.sum(axis=0) >= minimum.branches)
        return allowed

    def least_side(self, known: Floats) -> Floats:
        """The weight that both sides of a cut need, given the weight that is in either."""
        least = np.zeros(len(known))
        for minimum in self.minimums:
            asked = minimum.of_cut(known, self.data.schema) if minimum.of_cut else 0
            least = np.maximum(least, np.maximum(asked, minimum.weight))
            if (minimum.branches or 0) > 2:
                least += np.inf
        return least * (1 - ROUNDING)


@dataclass(frozen=True, eq=False)
class Contest:
    """One level's search. Candidates compete within their node or, if ``by_feature``, within its feature.

    ``bar`` is the best score so far in each such heat. Threads raise it without a lock: an update that is
    lost leaves it too low, which costs time and changes no result.
    """

    job: Job
    frontier: Frontier
    depth: int
    by_feature: bool
    bar: Floats

    def heats(self, lanes: Ints, nodes: Ints) -> Ints:
        return nodes * len(self.frontier.entries) + self.job.features[lanes] if self.by_feature else nodes

    def contenders(self, heats: Ints, scores: Floats) -> Ints:
        """Raise the bar to these scores, and give the positions of those that may yet win."""
        np.maximum.at(self.bar, heats, scores)
        return ((scores >= lowest_tie(self.bar[heats])) & (scores > -np.inf)).nonzero()[0]

    def candidates(self, totals: Floats, features: Ints, unknown: Floats) -> Candidates:
        return Candidates(
            totals, self.job.layout, features, np.broadcast_to(self.depth, len(features)), unknown
        )

    def score(self, totals: Floats, features: Ints, unknown: Floats) -> Floats:
        batch = self.candidates(totals, features, unknown)
        return checked_scores(self.job.scorer, self.job.scorer(batch), batch)


def batches(loads: Array, most: float) -> list[slice]:
    """Consecutive stretches whose loads add up to about ``most``, or that hold a single item."""
    total = loads.cumsum()
    if not len(total) or total[-1] <= most:
        return [slice(0, len(total))] if len(total) else []
    count = int(total[-1] // most) + 1
    ends = np.unique(total.searchsorted(np.arange(1, count) * (total[-1] / count)) + 1).tolist()
    return [slice(a, b) for a, b in zip([0, *ends], [*ends, len(total)], strict=True) if a < b]


def width_batches(widths: Ints, size: int) -> list[Ints]:
    """Items in batches of like width, so that padding each to its batch's widest wastes little."""
    if len(widths) * int(widths.max(initial=0)) * size <= SUMS_A_BATCH // 16:
        return [np.arange(len(widths))] if len(widths) else []
    classes = np.frexp(widths - 1)[1]
    result = []
    for each in np.unique(classes).tolist():
        members = (classes == each).nonzero()[0]
        count = max(1, SUMS_A_BATCH // (size << each))
        result += [members[start : start + count] for start in range(0, len(members), count)]
    return result
