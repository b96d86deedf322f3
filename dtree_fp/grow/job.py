"""What stays the same through one fit."""

from dataclasses import dataclass

import numpy as np

from dtree_fp.data.arrays import ROUNDING, Bools, Floats, Ints
from dtree_fp.data.dataset import Dataset
from dtree_fp.data.lazy import cached_property
from dtree_fp.data.threads import Workers
from dtree_fp.grow.protocols.candidates import TIE, Layout
from dtree_fp.grow.protocols.impurity import Impurity
from dtree_fp.grow.protocols.probes import is_symmetric
from dtree_fp.grow.protocols.scorer import GainForm, Scorer
from dtree_fp.grow.protocols.splitter import CutSplitter, GroupSplitter, Lane
from dtree_fp.grow.protocols.stop import Minimum


@dataclass(frozen=True, eq=False)
class Job:
    """The rows and the strategies, with the scorer bound. ``whole`` is the table that the rows are from."""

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
    def impurity(self) -> Impurity | None:
        return self.form.impurity if self.form else None

    @cached_property
    def concave(self) -> bool:
        return self.impurity is not None and self.impurity.concave

    @cached_property
    def sorts_levels(self) -> bool:
        """Whether, with two classes or regression, the best grouping of levels is a cut of their order."""
        return (
            self.concave and not self.minimums and self.impurity is not None and self.impurity.sorts_by_mean
        )

    @cached_property
    def joins_stretches(self) -> bool:
        """Whether cuts between rows of one class can be skipped.

        Along such rows a concave impurity's gain is convex, so it peaks at an end. But a row too light to
        change the score would tie with that end.
        """
        return self.concave and self.layout.masses > 1 and self.lightest > 10 * TIE * self.layout.weight

    @cached_property
    def even_bonus(self) -> bool:
        return self.form is not None and bool((self.form.bonus == self.form.bonus[0]).all())

    @cached_property
    def first_wins(self) -> bool:
        """Whether no gain is negative, and a node's first lane wins whenever gains are equal."""
        return self.concave and self.even_bonus and not self.minimums

    @cached_property
    def narrows(self) -> bool:
        """Whether the classes that a node lacks can be left out of its sums."""
        impurity, classes = self.impurity, self.layout.masses
        return (
            classes > 2
            and not self.layout.summed
            and impurity is not None
            and is_symmetric(impurity, classes)
        )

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

    def allows(self, weights: Floats) -> Bools:
        """Which candidates, by their ``weights[branch]``, meet the minimums."""
        allowed = np.ones(weights.shape[1], np.bool_)
        for minimum in self.minimums:
            enough = weights >= minimum.weight * (1 - ROUNDING)
            if minimum.branches is None:
                allowed &= (enough | (weights == 0)).all(axis=0)
            else:
                allowed &= enough.sum(axis=0) >= minimum.branches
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
