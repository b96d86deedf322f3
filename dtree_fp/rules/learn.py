"""Learning a list of rules directly from a table."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from dtree_fp.data.arrays import first_heaviest
from dtree_fp.data.dataset import Dataset
from dtree_fp.data.errors import DataError
from dtree_fp.data.folds import canonical_order
from dtree_fp.data.threads import workers
from dtree_fp.grow.protocols.scorer import Scorer
from dtree_fp.learner import Learner, training_rows
from dtree_fp.model.edit import recount
from dtree_fp.model.rules import Rule, RuleSet
from dtree_fp.rules.concept import Concept
from dtree_fp.rules.description import bits_a_test
from dtree_fp.rules.growing import SIDES, Test, foil_gain, grown_tests
from dtree_fp.rules.ripper import learn_concept
from dtree_fp.rules.rows import distinct_rows, tests_by_feature
from dtree_fp.rules.simplify import simplify
from dtree_fp.strategies.splitters import one_vs_rest
from dtree_fp.strategies.thresholds import thresholds


def learn_rules(data: Any, *, scorer: Scorer = foil_gain) -> RuleSet:
    """Learn a short list of rules from a `Dataset`, or from a table whose last column is the target.

    The method follows Cohen's RIPPER. ``scorer`` picks each next test of a rule, and sees two classes: the
    rule's own, and then all the others.

    >>> print(learn_rules({"age": range(30), "fare": ["child"] * 12 + ["adult"] * 18}))
    0. if age <= 11.5 then fare = child (12)
    1. otherwise fare = adult (18)
    """
    learner, data = Learner(scorer, thresholds() | one_vs_rest()), training_rows(data)
    if not data.schema.classes:
        raise DataError(
            f"learn_rules needs classes, but the target {data.schema.target!r} is regression; use "
            "dt.simplify(dt.fit(data)), or pass task='classification' to dt.dataset."
        )
    rows = distinct_rows(data, scorer.bind(replace(data.schema, classes=SIDES)).summed)
    costs = bits_a_test(tests_by_feature(rows), rows.weights.sum())
    with workers() as team:
        grow = partial(grown_tests, learner, tuple(costs), team)
        rules = RuleSet(tuple(_class_by_class(rows, grow, costs)), data.schema)
    # Fractions add up differently in another order.
    return recount(simplify(rules), data.take(canonical_order(data)) if (data.weights % 1).any() else data)


def _class_by_class(
    rows: Dataset, grow: Callable[[Dataset], tuple[Test, ...]], costs: Mapping[str, float]
) -> Iterator[Rule]:
    """Rules for each class but the commonest, from the rarest up, and then the rule for what they leave."""
    classes, two_sided = rows.schema.classes, replace(rows.schema, classes=SIDES)
    commonest, *others = np.argsort(-np.bincount(rows.y, rows.weights), kind="stable").tolist()
    for code in reversed(others):
        if (rows.y == code).any():
            concept = Concept(replace(rows, schema=two_sided, y=rows.y != code), grow, costs)
            drafts = learn_concept(concept)
            yield from (Rule(draft.tests, classes[code]) for draft in drafts)
            rows = rows.take(~concept.covered(drafts))
    yield Rule((), classes[first_heaviest(np.bincount(rows.y, rows.weights)) if len(rows) else commonest])
