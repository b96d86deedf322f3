"""Rules for one class against the rest, after Cohen, *Fast effective rule induction* (1995).

RIPPER grows each rule on two thirds of the rows and prunes it on the others. Here the first rules see all the
rows, and pruning goes by estimates from all of them, so much less hangs on the luck of one draw.
"""

from collections.abc import Sequence

import numpy as np

from dtree_fp.data.arrays import Floats
from dtree_fp.rules.concept import Concept, Draft, Remainder
from dtree_fp.rules.description import minority_bits, rule_bits
from dtree_fp.rules.growing import Test
from dtree_fp.rules.rows import reweighted, two_thirds

# Samples of more rows than this are so alike that a second optimisation pass finds little new.
MOST_ROWS_OPTIMISED_TWICE = 10_000

# A poor rule may be followed by good ones, so covering goes on until it is this far past its best.
SPARE_BITS = 64

# A new rule's precision is estimated as if it also covered this many average rows (Cestnik's m-estimate).
PRIOR_ROWS = 20


def learn_concept(concept: Concept) -> list[Draft]:
    """Rules that cover the class: found one by one, and then each improved in the light of the others."""
    draws = np.random.default_rng(0)
    drafts = _reduced(concept, _completed(concept, []))
    passes = 1 if len(concept.data) > MOST_ROWS_OPTIMISED_TWICE else 2
    for _ in range(passes if drafts else 0):
        drafts = _reduced(concept, _completed(concept, _optimised(concept, drafts, draws)))
    return drafts


def _completed(concept: Concept, drafts: Sequence[Draft]) -> list[Draft]:
    """With further rules for the rows that these leave."""
    drafts, left, wasted = list(drafts), Remainder(concept, concept.covered(drafts)), 0.0
    while tests := _grown(concept, (), left.weights):
        draft = _most_precise(left, tests)
        right, wrong = left.catch(draft)
        if right <= wrong:
            break
        # Where half the rows are errors, the first of many small rules saves next to nothing, however sure.
        alone = right + wrong - minority_bits(wrong, right + wrong) - draft.bits
        if (wasted := max(0.0, wasted - max(left.saved_by(draft), alone))) > SPARE_BITS:
            break
        drafts.append(draft)
        left = Remainder(concept, left.taken | draft.covers)
    return drafts


def _optimised(concept: Concept, drafts: Sequence[Draft], draws: np.random.Generator) -> list[Draft]:
    """Each rule, or a revision grown on from it, or a replacement grown afresh: whichever saves the most."""
    drafts = list(drafts)
    for at, draft in enumerate(drafts):
        left = _left_by_others(concept, drafts, at)
        revision = _grown(concept, draft.tests, left.weights * draft.covers)
        replacement = _grown(concept, (), two_thirds(concept.data, draws) * ~left.taken)
        rivals = [_pruned(left, tests) for tests in (revision, replacement) if tests]
        drafts[at] = max([draft, *rivals], key=left.saved_by)
    return drafts


def _reduced(concept: Concept, drafts: Sequence[Draft]) -> list[Draft]:
    """Without the tests and the rules that do not pay for themselves, from the last rule to the first."""
    drafts = list(drafts)
    for at in reversed(range(len(drafts))):
        left = _left_by_others(concept, drafts, at)
        draft = _pruned(left, drafts[at].tests)
        drafts[at : at + 1] = [draft] if left.saved_by(draft) > 0 else []
    return drafts


def _left_by_others(concept: Concept, drafts: list[Draft], at: int) -> Remainder:
    return Remainder(concept, concept.covered(drafts[:at] + drafts[at + 1 :]))


def _grown(concept: Concept, start: tuple[Test, ...], weights: Floats) -> tuple[Test, ...]:
    """Some first tests, and those that grow from rows with these weights, if they are of both classes."""
    mixed = np.bincount(concept.data.y, weights, 2).all()
    return start + concept.grow(reweighted(concept.data, weights)) if mixed else start


def _most_precise(left: Remainder, tests: Sequence[Test]) -> Draft:
    """A new rule, less its last tests. It stays narrow, for later rules may cover what it leaves."""
    (right, wrong), _ = left.shortened_catches(left.concept.passing(tests))
    average = np.average(left.concept.data.y == 0, weights=left.weights)
    precision = (right + PRIOR_ROWS * average) / (right + wrong + PRIOR_ROWS)
    return left.concept.draft(tests[: precision.argmax() + 1])


def _pruned(left: Remainder, tests: Sequence[Test]) -> Draft:
    """Drop the last tests, or any one, for as long as that makes the description no longer."""
    passing, bits, kept = left.concept.passing(tests), left.concept.bits(tests), np.arange(len(tests))
    while (count := len(kept)) > 1:
        beginnings, but_one = left.shortened_catches(passing[kept])
        rests = np.tile(kept, (count, 1))[~np.eye(count, dtype=np.bool_)].reshape(count, -1)
        by_end = left.saving(rule_bits(bits[kept]), beginnings)
        by_one = left.saving(rule_bits(bits[rests])[:, -1], but_one)
        if by_one.max() >= by_end.max():
            kept = rests[by_one.argmax()]
        elif by_end.argmax() < count - 1:
            kept = kept[: by_end.argmax() + 1]
        else:
            break
    return left.concept.draft([tests[at] for at in kept.tolist()])
