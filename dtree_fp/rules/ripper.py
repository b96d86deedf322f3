"""Rules for one class against the rest, after Cohen, *Fast effective rule induction* (1995)."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dtree_fp.data.arrays import Bools, Floats
from dtree_fp.data.dataset import Dataset
from dtree_fp.model.steps import Steps
from dtree_fp.rules.description import exception_bits, rule_bits
from dtree_fp.rules.growing import Test
from dtree_fp.rules.rows import held_out, reweighted

OPTIMISATION_PASSES = 2

# A poor rule may be followed by good ones, so covering goes on until it is this far past its best.
SPARE_BITS = 64


@dataclass(frozen=True, eq=False)
class Draft:
    """A rule's tests in the order in which they grew, the rows that pass them all, and their length."""

    tests: tuple[Test, ...]
    covers: Bools
    bits: float


@dataclass(frozen=True, eq=False)
class Concept:
    """The first of two classes in ``data``. ``grow`` finds tests for some of its rows, among ``choices``."""

    data: Dataset
    grow: Callable[[Dataset], tuple[Test, ...]]
    choices: int

    @cached_property
    def sides(self) -> Floats:
        """``[class, row]`` is the row's weight if it is of that class."""
        return self.data.weights * (self.data.y == np.arange(2)[:, None])

    @cached_property
    def totals(self) -> tuple[float, float]:
        return self.weigh(np.ones(len(self.data), np.bool_))

    def weigh(self, rows: Bools) -> tuple[float, float]:
        """The weight of the class and of the rest among some rows."""
        wanted, others = (self.sides * rows).sum(axis=1).tolist()
        return wanted, others

    def passing(self, test: Test) -> Bools:
        steps = Steps.of(self.data.schema, [(test[0], test[1:])])
        passed: Bools = steps.ways(0, self.data.codes[steps.feature[0]]) == 0
        return passed

    def draft(self, tests: Sequence[Test], passing: Sequence[Bools]) -> Draft:
        covers = np.logical_and.reduce([np.ones(len(self.data), np.bool_), *passing])
        return Draft(tuple(tests), covers, rule_bits(len(tests), self.choices))

    def covered(self, drafts: Iterable[Draft]) -> Bools:
        covers = np.zeros(len(self.data), np.bool_)
        for draft in drafts:
            covers |= draft.covers
        return covers

    def bits(self, draft: Draft, taken: Bools) -> float:
        """The description length of a rule and of the errors left, where others have ``taken`` rows."""
        return draft.bits + exception_bits(self.weigh(taken | draft.covers), self.totals)

    def helps(self, draft: Draft, taken: Bools) -> bool:
        """Whether a rule is right about most of the rows that it adds."""
        right, wrong = self.weigh(draft.covers & ~taken)
        return bool(draft.tests) and right > wrong


def learn_concept(concept: Concept) -> list[Draft]:
    """Rules that cover the class: found one by one, and then each improved in the light of the others."""
    draws = np.random.default_rng(0)
    drafts = _reduced(concept, _completed(concept, []))
    for _ in range(OPTIMISATION_PASSES):
        drafts = _reduced(concept, _completed(concept, _optimised(concept, drafts, draws)))
    return drafts


def _completed(concept: Concept, drafts: list[Draft]) -> list[Draft]:
    """With further rules for the rows that these leave."""
    drafts, taken = list(drafts), concept.covered(drafts)
    named, shortest = 0.0, exception_bits(concept.weigh(taken), concept.totals)
    while True:
        draft = _grown(concept, (), concept.data.weights, taken)
        length = named + concept.bits(draft, taken)
        if not concept.helps(draft, taken) or length > shortest + SPARE_BITS:
            return drafts
        drafts.append(draft)
        taken, named, shortest = taken | draft.covers, named + draft.bits, min(shortest, length)


def _optimised(concept: Concept, drafts: list[Draft], draws: np.random.Generator) -> list[Draft]:
    """Each rule, or a replacement grown afresh, or a revision grown on from it: whichever describes best."""
    drafts = list(drafts)
    for at, draft in enumerate(drafts):
        taken = concept.covered(drafts[:at] + drafts[at + 1 :])
        rivals = [
            _grown(concept, start, concept.data.weights - held_out(concept.data, draws), taken)
            for start in ((), draft.tests)
        ]
        rivals = [rival for rival in rivals if rival.tests]
        drafts[at] = min([draft, *rivals], key=lambda each: concept.bits(each, taken))
    return drafts


def _reduced(concept: Concept, drafts: list[Draft]) -> list[Draft]:
    """Without the tests and the rules that do not pay for themselves, from the last rule to the first."""
    drafts = list(drafts)
    for at in reversed(range(len(drafts))):
        taken = concept.covered(drafts[:at] + drafts[at + 1 :])
        draft = _pruned(concept, drafts[at].tests, taken)
        pays = concept.bits(draft, taken) < exception_bits(concept.weigh(taken), concept.totals)
        drafts[at : at + 1] = [draft] if pays and concept.helps(draft, taken) else []
    return drafts


def _grown(concept: Concept, start: tuple[Test, ...], weights: Floats, taken: Bools) -> Draft:
    """A rule that is grown from some first tests on the rows that are not taken, and then pruned."""
    weights = weights * (concept.draft(start, [concept.passing(test) for test in start]).covers & ~taken)
    more = concept.grow(reweighted(concept.data, weights)) if weights.any() else ()
    return _pruned(concept, start + more, taken)


def _pruned(concept: Concept, tests: Sequence[Test], taken: Bools) -> Draft:
    """Drop the last tests, or any one, for as long as that makes the description no longer."""
    passing = {test: concept.passing(test) for test in tests}
    best = concept.draft(tests, list(passing.values()))
    while len(tests := best.tests) > 1:
        options = [tests[:at] for at in range(1, len(tests))]
        options += [tests[:at] + tests[at + 1 :] for at in range(len(tests) - 1)]
        drafts = (concept.draft(each, [passing[test] for test in each]) for each in options)
        shorter = min(drafts, key=lambda each: concept.bits(each, taken))
        if concept.bits(shorter, taken) > concept.bits(best, taken):
            break
        best = shorter
    return best
