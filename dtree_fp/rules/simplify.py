"""Shorter rules that give every possible row the same label.

Without the training rows, counts stay true only if each old rule's rows go together to one new rule. So a
rule never takes over a part of another, even of one with the same label, unless that one has no rows to lose.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import islice

from dtree_fp.data.schema import Schema
from dtree_fp.model.bulk import collector_paused, unchecked
from dtree_fp.model.rules import Conditions, Model, Rule, RuleSet, to_rules
from dtree_fp.rules.boxes import (
    ANYTHING,
    NOTHING,
    TOP,
    Atlas,
    Box,
    Extent,
    bit_positions,
    clashes,
    contains,
    fused,
    is_covered,
    outside,
    with_extent,
)
from dtree_fp.rules.nesting import Clause, nested

# In a long list a rule is compared only with those just before it, which keeps the time linear.
MOST_PAIRS = 20_000
SHORTEST_REACH = 8
MOST_LEVELS_TRIED = 32


def simplify(model: Model) -> RuleSet:
    """Fewer and shorter rules that change the label of no possible row, missing and unseen values included.

    The result is a list in which the first match wins. Rules that are joined add up their counts, so
    probabilities may change.

    >>> from dtree_fp import fit
    >>> print(simplify(fit([[0, 0, "no"], [0, 1, "no"], [1, 0, "no"], [1, 1, "yes"]])))
    0. if x0 > 0.5 and x1 > 0.5 then x2 = yes (1)
    1. otherwise x2 = no (3)
    """
    rules = to_rules(model)
    with collector_paused():
        atlas = Atlas(rules)
        clauses = [Clause(atlas.box(rule.conditions), rule.prediction, [rule]) for rule in rules]
        clauses = [clause for clause in clauses if NOTHING not in clause.box.values()]
        # A list that does not end in a catch-all is a partition.
        clauses = _settled(nested(clauses) if clauses[-1].box else clauses)
        pooled = (_pooled(rules.schema, atlas.conditions(each.box), each.members) for each in clauses)
        return unchecked(RuleSet, tuple(pooled), rules.schema)


def _settled(clauses: list[Clause]) -> list[Clause]:
    """Join and widen until nothing changes."""
    while True:
        reach = max(SHORTEST_REACH, MOST_PAIRS // len(clauses))
        shorter = _widened(_joined(clauses, reach), reach)
        if shorter == clauses:
            return clauses
        clauses = shorter


def _joined(clauses: Sequence[Clause], reach: int) -> list[Clause]:
    """Two clauses of one label become one if their union is a box, and either can move next to the other."""
    done: list[Clause] = []
    for clause in clauses:
        done.append(clause)
        for at in reversed(range(max(0, len(done) - 1 - reach), len(done) - 1)):
            if (joint := _joint(earlier := done[at], clause)) is None:
                continue
            between = done[at + 1 : -1]
            if all(_may_precede(other, earlier) for other in between):
                done[at:] = [*between, joint]
                break
            if all(_may_precede(clause, other) for other in between):
                done[at:] = [joint, *between]
                break
    return done


def _joint(earlier: Clause, later: Clause) -> Clause | None:
    if earlier.label != later.label:
        return None
    if contains(later.box, earlier.box):
        box = later.box
    elif found := fused(earlier.box, later.box):
        box = found[1]
    else:
        return None
    return Clause(box, later.label, earlier.members + later.members)


def _may_precede(later: Clause, earlier: Clause) -> bool:
    """Whether two clauses can swap places, and no row change its label and no training row its rule."""
    if clashes(later.box, earlier.box):
        return True
    return later.label == earlier.label and not any(rule.weight for rule in earlier.members)


def _widened(clauses: Sequence[Clause], reach: int) -> list[Clause]:
    """Without the clauses that earlier ones hide, and the conditions that keep out only what those decide."""
    done: list[Clause] = []
    for clause in clauses:
        near = [other.box for other in reversed(done[-reach:]) if not clashes(other.box, clause.box, most=1)]
        if not near:
            done.append(clause)
        elif not is_covered(clause.box, near):
            done.append(replace(clause, box=_widest(clause.box, near)))
    # Whatever gets as far as the last clause matches it.
    return [*done[:-1], replace(done[-1], box={})]


def _widest(box: Box, decided: Sequence[Box]) -> Box:
    for name, values in box.items():
        if any(outside(other[name], values) for other in decided if other.get(name, values) != values):
            for wider in _wider(values):
                if all(is_covered({**box, name: part}, decided) for part in outside(wider, values)):
                    box = with_extent(box, name, wider)
                    break
    return box


def _wider(values: Extent) -> Iterator[Extent]:
    """What a condition takes when it is dropped, loses one of two bounds, or rules out one level less."""
    start, end, bits = values
    yield ANYTHING
    if start and end < TOP:
        yield from ((0, end, bits), (start, TOP, bits))
    excluded = list(islice(bit_positions(bits), MOST_LEVELS_TRIED)) if bits < 0 else []
    if len(excluded) > 1:
        yield from ((start, end, bits | 1 << position) for position in excluded)


def _pooled(schema: Schema, conditions: Conditions, members: Sequence[Rule]) -> Rule:
    """One rule with the training rows of several, which all predict the same."""
    counts: Counter[object] = Counter()
    for rule in members:
        counts.update(dict(rule.tally))
    tally = tuple(sorted(counts.items(), key=lambda pair: schema.class_codes[pair[0]]))  # type: ignore[index]
    weight, error = sum(rule.weight for rule in members), sum(rule.error for rule in members)
    prior = () if tally else members[0].prior
    return unchecked(Rule, conditions, members[0].prediction, weight, error, tally, prior)
