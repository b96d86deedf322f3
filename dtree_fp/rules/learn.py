"""Learning a list of rules directly from a table."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from dtree_fp.data.arrays import first_heaviest
from dtree_fp.data.dataset import Dataset
from dtree_fp.data.errors import DataError
from dtree_fp.grow.scorer import Scorer
from dtree_fp.learner import Learner, training_rows
from dtree_fp.model.edit import recount
from dtree_fp.model.kernel import workers
from dtree_fp.model.rules import Rule, RuleSet
from dtree_fp.rules.growing import SIDES, Test, foil_gain, grown_tests
from dtree_fp.rules.ripper import Concept, learn_concept
from dtree_fp.rules.rows import askable, distinct_rows
from dtree_fp.strategies.splitters import one_vs_rest
from dtree_fp.strategies.stops import min_leaf
from dtree_fp.strategies.thresholds import thresholds


def learn_rules(data: Any, *, scorer: Scorer = foil_gain) -> RuleSet:
    """Learn a short list of rules from a `Dataset`, or from a table whose last column is the target.

    ``scorer`` picks each next test of a rule. It sees two classes: the rule's own, and then all the others.

    >>> print(learn_rules([[x, "high" if x > 14 else "low"] for x in range(20)]))
    0. if x0 > 14.5 then x1 = high (5)
    1. otherwise x1 = low (15)
    """
    learner, data = Learner(scorer, thresholds() | one_vs_rest(), min_leaf(2)), training_rows(data)
    if not data.schema.classes:
        raise DataError(
            f"learn_rules needs classes, but the target {data.schema.target!r} is regression; use "
            "dt.to_rules(dt.fit(data)), or pass task='classification' to dt.dataset."
        )
    rows = distinct_rows(data, scorer.summed)
    names = askable(rows)
    choices = sum(
        len(np.unique(rows.codes[rows.schema.position(name)])) * (1 + rows.schema.feature(name).ordered)
        for name in names
    )
    if names:
        learner = replace(learner, splitter=learner.splitter.on(*names))
    with workers() as team:
        grow = partial(grown_tests, learner, team=team) if names else lambda _: ()
        rules = tuple(_class_by_class(rows, grow, choices))
    return recount(RuleSet(rules, data.schema), data)


def _class_by_class(
    rows: Dataset, grow: Callable[[Dataset], tuple[Test, ...]], choices: int
) -> Iterator[Rule]:
    """Rules for each class but the commonest, from the rarest up, and then the rule for what they leave."""
    classes, two_sided = rows.schema.classes, replace(rows.schema, classes=SIDES)
    for code in np.argsort(-np.bincount(rows.y, rows.weights), kind="stable")[:0:-1].tolist():
        if (rows.y == code).any():
            concept = Concept(replace(rows, schema=two_sided, y=rows.y != code), grow, choices)
            drafts = learn_concept(concept)
            yield from (Rule(draft.tests, classes[code]) for draft in drafts)
            rows = rows.take(~concept.covered(drafts))
    yield Rule((), classes[first_heaviest(np.bincount(rows.y, rows.weights, len(classes)))])
