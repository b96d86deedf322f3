"""What the Python, SQL and expression exports share: the tests in order, and what each rule answers.

A *ladder* is ``if ... elif ... else``: the first rung whose conditions hold decides. A list of rules is one
ladder. A branch is one too, and its last child carries on the same ladder instead of nesting in it.
"""

import datetime as dt
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import count
from typing import Any, Literal, TypeAlias, TypeVar

import numpy as np

from dtree_fp.data.columns import EXACT_INTEGERS
from dtree_fp.data.errors import DataError, listing
from dtree_fp.data.schema import MICROSECOND, Feature, Label, Schema, microseconds, plain
from dtree_fp.model.bulk import collector_paused
from dtree_fp.model.conditions import Condition, Interval
from dtree_fp.model.nodes import Branch
from dtree_fp.model.rules import Conditions, Model, RuleSet
from dtree_fp.model.tree import fold, leaves

# Probabilities come as dense rows, so a model with many classes is asked a few rules at a time.
RULES_A_BATCH = 1024

# To a parser or a planner, ``a AND b AND c`` is nested, one level for each term.
LONGEST_CHAIN = 16

Term = TypeVar("Term")
Way: TypeAlias = tuple[Condition, "Ladder"]
ColumnType: TypeAlias = Literal["text", "boolean", "integer", "float"]


@dataclass(frozen=True, slots=True, eq=False)
class Ladder:
    """Rungs that each lead to a ladder of their own, and the number of the rule that takes what is left.

    ``size`` counts its rules, ``depth`` the ladders that nest in it, and ``climb`` the most tests that a row
    can face.
    """

    rungs: "deque[tuple[Conditions, Ladder]]"
    otherwise: int
    size: int = 1
    depth: int = 0
    climb: int = 0

    def walk(self) -> "Iterator[Ladder]":
        """This ladder and those in it, each before those that it holds."""
        pending = [self]
        while pending:
            yield (ladder := pending.pop())
            pending += [inner for _, inner in reversed(ladder.rungs)]

    def features(self, schema: Schema) -> list[Feature]:
        """The features that some rung asks about, in the schema's order."""
        asked = {name for ladder in self.walk() for conditions, _ in ladder.rungs for name, _ in conditions}
        return [feature for feature in schema.features if feature.name in asked]


def largest_last(ways: list[Way]) -> list[Way]:
    """The order in which whatever nests holds at most half of the rules, so that no tree nests deeply."""
    return sorted(ways, key=lambda way: way[1].size)


def ladder_of(model: Model, order: Callable[[list[Way]], list[Way]] = largest_last) -> Ladder:
    """A model's tests, less those whose result is certain. ``order`` arranges a branch's children."""
    numbers = count()

    def branch(node: Branch, children: tuple[Ladder, ...]) -> Ladder:
        ways = order([way for way in zip(node.split.conditions, children, strict=True) if _can_pass(way[0])])
        rungs = [(((node.split.feature, condition),), inner) for condition, inner in ways[:-1]]
        return _stacked(rungs, ways[-1][1])

    with collector_paused():
        if isinstance(model, RuleSet):
            return _rule_ladder(model)
        return fold(model, lambda _: Ladder(deque(), next(numbers)), branch)


def _rule_ladder(rules: RuleSet) -> Ladder:
    rungs = []
    for number, rule in enumerate(rules):
        if all(_can_pass(condition) for _, condition in rule.conditions):
            conditions = tuple(pair for pair in rule.conditions if not (pair[1].missing and pair[1].full))
            rungs.append((conditions, Ladder(deque(), number)))
            if not conditions:
                break
    # Some rule always matches, so the last needs no test.
    return _stacked(rungs[:-1], rungs[-1][1])


def _can_pass(condition: Condition) -> bool:
    return condition.missing or not condition.empty


def _stacked(rungs: Sequence[tuple[Conditions, Ladder]], rest: Ladder) -> Ladder:
    """``rest`` with more rungs on top. It is used up: a copy would make a long chain quadratic."""
    size, depth, climb = rest.size, rest.depth, len(rungs) + rest.climb
    for tests, (_, inner) in enumerate(rungs, 1):
        size, depth, climb = size + inner.size, max(depth, inner.depth + 1), max(climb, tests + inner.climb)
    rest.rungs.extendleft(reversed(rungs))
    return Ladder(rest.rungs, rest.otherwise, size, depth, climb)


def in_groups(terms: list[Term], join: Callable[[list[Term]], Term]) -> list[Term]:
    """A few terms that mean the same as many, by joining neighbours in a shallow tree."""
    while len(terms) > LONGEST_CHAIN:
        groups = [terms[at : at + LONGEST_CHAIN] for at in range(0, len(terms), LONGEST_CHAIN)]
        terms = [join(group) if len(group) > 1 else group[0] for group in groups]
    return terms


def answers(model: Model, probability_of: Label | None, rule_number: bool) -> list[Any]:
    """What an export gives for each rule: its prediction, its probability of one class, or its number."""
    schema = model.schema
    outcomes = model.rules if isinstance(model, RuleSet) else leaves(model)
    if rule_number and probability_of is not None:
        raise DataError("Got both probability_of= and rule_number=True; an export gives one, so make two.")
    if rule_number:
        return list(range(len(outcomes)))
    if probability_of is not None:
        return _probabilities(model, plain(probability_of), len(outcomes))
    if not schema.classes:
        return [float(outcome.prediction) for outcome in outcomes]
    return [schema.classes[schema.class_codes[outcome.prediction]] for outcome in outcomes]


def _probabilities(model: Model, label: Label, rules: int) -> list[float]:
    classes = model.schema.classes
    if label not in classes:
        fix = f"choose from {listing(classes)}" if classes else "a regression model has none, so leave it out"
        raise DataError(f"Got probability_of={label!r}, which is not one of the classes; {fix}.")
    batches = np.array_split(np.arange(rules), 1 + rules // RULES_A_BATCH)
    column = classes.index(label)
    return [share for batch in batches for share in model.decider.shares(batch)[:, column].tolist()]


def answer_type(results: Sequence[Label]) -> ColumnType:
    """The type of the column that an export gives."""
    return _column_type(results, "The classes", "make them all text, or export with rule_number=True")


def level_type(feature: Feature) -> ColumnType:
    """How to compare a column with its levels. Small integers count as floats, since a gap may be a NaN."""
    found = _column_type(
        feature.levels, f"The levels of {feature.name!r}", "make them all text and fit again"
    )
    return "float" if found == "integer" and _fit_floats(feature.levels) else found


def typed(label: Any, holds: ColumnType) -> Any:
    """A label as a column of this type holds it."""
    return float(label) if holds == "float" else int(label) if holds == "integer" else label


def _column_type(labels: Sequence[Any], owner: str, fix: str) -> ColumnType:
    if all(isinstance(label, str) for label in labels):
        return "text"
    if all(isinstance(label, bool) for label in labels):
        return "boolean"
    if all(isinstance(label, int) and abs(label) < 2**63 for label in labels):
        return "integer"
    if _fit_floats(labels):
        return "float"
    raise DataError(f"{owner} ({listing(dict.fromkeys(labels))}) fit no one type of column; {fix}.")


def _fit_floats(labels: Sequence[Any]) -> bool:
    return all(isinstance(x, float) or (isinstance(x, int) and abs(x) < EXACT_INTEGERS) for x in labels)


def comparisons(interval: Interval) -> list[tuple[str, Any]]:
    """The operator and the bound for each end that an interval has, with the value on the left."""
    ends = (
        (">=" if interval.low_closed else ">", interval.low),
        ("<=" if interval.high_closed else "<", interval.high),
    )
    return [(operator, _as_predicted(operator, bound)) for operator, bound in ends if bound is not None]


def _as_predicted(operator: str, bound: Any) -> Any:
    """Centuries from 1970, `predict` takes neighbouring microseconds for the bound itself."""
    if not isinstance(bound, dt.datetime):
        return bound
    step = 1 if operator in ("<=", ">") else -1
    with suppress(OverflowError):  # No time lies before the year 1.
        while float(microseconds(bound) + step) == float(microseconds(bound)):
            bound += step * MICROSECOND
    return bound
