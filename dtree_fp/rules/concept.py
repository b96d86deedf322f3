"""One class against the rest: which rows some tests cover, and how well they describe the class."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from itertools import accumulate
from typing import Any

import numpy as np

from dtree_fp.data.arrays import Bools, Floats
from dtree_fp.data.dataset import Dataset
from dtree_fp.model.steps import Steps
from dtree_fp.rules.description import minority_bits, rule_bits
from dtree_fp.rules.growing import Test

# The same tests come up again and again, but each answer takes a byte for every row.
REMEMBERED_TESTS = 256


@dataclass(frozen=True, eq=False)
class Draft:
    """A rule's tests in the order in which they grew, the rows that pass them all, and its length."""

    tests: tuple[Test, ...]
    covers: Bools
    bits: float


@dataclass(frozen=True, eq=False)
class Concept:
    """The first of two classes in ``data``. ``grow`` finds tests for some rows; ``costs`` are their bits."""

    data: Dataset
    grow: Callable[[Dataset], tuple[Test, ...]]
    costs: Mapping[str, float]

    def passing(self, tests: Sequence[Test]) -> Bools:
        """Whether each row passes each test, as ``[test, row]``."""
        return np.array([self._passes(test) for test in tests])

    @cached_property
    def _passes(self) -> Callable[[Test], Bools]:
        return lru_cache(REMEMBERED_TESTS)(partial(_passes, self.data))

    def bits(self, tests: Sequence[Test]) -> Floats:
        """The bits that name each test."""
        return np.array([self.costs[name] for name, _ in tests])

    def draft(self, tests: Sequence[Test]) -> Draft:
        covers = np.logical_and.reduce(self.passing(tests))
        return Draft(tuple(tests), covers, rule_bits(self.bits(tests))[-1])

    def covered(self, drafts: Iterable[Draft]) -> Bools:
        covers = np.zeros(len(self.data), np.bool_)
        for draft in drafts:
            covers |= draft.covers
        return covers


@dataclass(frozen=True, eq=False)
class Remainder:
    """What is left of a concept for one more rule, once other rules have ``taken`` some rows.

    A rule's *catch* is the weight that it adds to theirs: that of the class, and that of the rest.
    """

    concept: Concept
    taken: Bools

    @cached_property
    def weights(self) -> Floats:
        return np.where(self.taken, 0, self.concept.data.weights)

    @cached_property
    def _errors(self) -> float:
        data = self.concept.data
        return float((data.weights * (self.taken == data.y)).sum())

    def catches(self, groups: Any, count: int) -> Floats:
        """The catch in each group of rows, as ``[class, group]``."""
        sums = np.bincount(2 * groups + self.concept.data.y, self.weights, 2 * count)
        return np.asarray(sums, np.float64).reshape(-1, 2).T

    def catch(self, draft: Draft) -> Floats:
        return self.catches(draft.covers, 2)[:, 1]

    def saving(self, bits: Any, catch: Floats) -> Any:
        """By how much a rule with this length and this catch shortens the description."""
        whole = self.concept.data.weights.sum()
        before, after = (minority_bits(self._errors - fixed, whole) for fixed in (0, catch[0] - catch[1]))
        return before - after - bits

    def saved_by(self, draft: Draft) -> float:
        return float(self.saving(draft.bits, self.catch(draft)))

    def shortened_catches(self, passing: Bools) -> tuple[Floats, Floats]:
        """The catches of a rule's first one, two, ... tests; and of all but its first, its second, ..."""
        count, small = len(passing), np.min_scalar_type(len(passing))
        survived = np.sum(list(accumulate(passing, np.logical_and)), axis=0, dtype=small).astype(np.int64)
        beginnings = self.catches(survived, count + 1)[:, :0:-1].cumsum(axis=1)[:, ::-1]
        fails_one = passing.sum(axis=0, dtype=small) == count - 1
        freed = self.catches(np.where(fails_one, survived, count), count + 1)[:, :-1]
        return beginnings, beginnings[:, -1:] + freed


def _passes(data: Dataset, test: Test) -> Bools:
    steps = Steps.of(data.schema, [(test[0], test[1:])])
    passed: Bools = steps.ways(0, data.codes[steps.feature[0]]) == 0
    return passed
