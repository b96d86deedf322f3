"""The laws of a learner and its trees. Each takes a subject and a table, and raises if it is broken there."""

import copy
import pickle
import re
import sys
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from dtree_fp.data.build import dataset
from dtree_fp.data.dataset import Dataset
from dtree_fp.data.schema import Feature, Schema
from dtree_fp.export.loading import from_json
from dtree_fp.export.python import to_python
from dtree_fp.export.saving import to_json
from dtree_fp.export.text import to_text
from dtree_fp.grow.protocols.scorer import TwoStage
from dtree_fp.learner import Learner, fit, prune
from dtree_fp.model.edit import collapse, recount
from dtree_fp.model.nodes import Branch
from dtree_fp.model.predict import explain, predict, predict_one, rule_numbers
from dtree_fp.model.rules import Model, Rule, RuleSet, to_rules
from dtree_fp.model.tree import Tree
from dtree_fp.strategies.missing import best_side
from dtree_fp.strategies.scorers import scorer
from dtree_fp.strategies.stops import max_depth
from dtree_fp.testing.comparing import mass, nodes, require, require_same, same_counts
from dtree_fp.testing.models import edge_rows
from dtree_fp.testing.source import arguments
from dtree_fp.testing.subject import Subject
from dtree_fp.testing.tables import made_consistent

NUMBER = re.compile(r"-?(?:inf|\d+(?:\.\d+)?(?:e[-+]?\d+)?)")


def fits(subject: Subject, data: Dataset) -> None:
    """Fitting raises no exception."""
    subject.tree(data)


def consistent(subject: Subject, data: Dataset) -> None:
    """A tree that is grown in full gets every row of consistent data right."""
    data = made_consistent(data)
    answers, truth = predict(subject.tree(data), data).tolist(), data.labels.tolist()
    require(answers == truth, f"The targets {truth} are predicted as {answers}.")


def one_answer(subject: Subject, data: Dataset) -> None:
    """Predicting, the rules and the exports agree on every row."""
    tree = subject.tree(data)
    check_answers(tree, edge_rows(tree, 20))


def check_answers(model: Model, rows: Iterable[Mapping[str, Any]]) -> None:
    """Raise `AssertionError` unless all the ways to ask a model agree on these rows.

    They are `predict`, `predict_one`, the rules, `explain`, exported Python, and the model from JSON and
    from pickle. A tree's text must also hold each threshold exactly.
    """
    rows, rules = list(rows), to_rules(model)
    exported: dict[str, Any] = {}
    exec(to_python(model), exported)
    answers = predict(model, rows).tolist()
    others = {
        "predict_one": [predict_one(model, row) for row in rows],
        "The rules": predict(rules, rows).tolist(),
        "to_python": [exported["predict"](row) for row in rows],
        "The model from JSON": predict(from_json(to_json(model)), rows).tolist(),
        "The model from pickle": predict(pickle.loads(pickle.dumps(model)), rows).tolist(),
    }
    for at, (row, number) in enumerate(zip(rows, rule_numbers(model, rows).tolist(), strict=True)):
        for name, theirs in others.items():
            require(theirs[at] == answers[at], f"{name} gives {theirs[at]!r} for {row}, not {answers[at]!r}.")
        met = [n for n, rule in enumerate(rules) if _meets(model.schema, row, rule)]
        met = met[:1] if isinstance(model, RuleSet) else met
        require(met == [number], f"The row {row} goes to rule {number}, but meets the rules {met}.")
        require(explain(model, row) == rules[number], f"explain does not give rule {number} for {row}.")
    if isinstance(model, Tree):
        _check_printed_thresholds(model)


def _meets(schema: Schema, row: Mapping[str, Any], rule: Rule) -> bool:
    def cell(feature: Feature) -> Any:
        # Centuries away from 1970, a float no longer holds every microsecond, and a model reads the nearest.
        value = row[feature.name]
        return feature.decode(feature.encode(value)) if feature.kind == "datetime" else value

    return all(cell(schema.feature(name)) in test for name, test in rule.conditions)


def _check_printed_thresholds(tree: Tree) -> None:
    printed = set(map(float, NUMBER.findall(to_text(tree))))
    for _, node in nodes(tree):
        for condition in node.split.conditions if isinstance(node, Branch) else ():
            bound = getattr(condition, "high", None)
            require(
                not isinstance(bound, float) or bound in printed, f"The text lacks the threshold {bound!r}."
            )


def unchanged(subject: Subject, data: Dataset) -> None:
    """Nothing changes its arguments, and no dataset or tree depends on the caller's arrays."""
    given = arguments(data)
    own = dataset(**given)
    grown = fit(own, subject.learner, pruner=None)
    kept = copy.deepcopy(grown)
    if subject.learner.pruner:
        prune(grown, subject.learner.pruner, own, subject.learner)
    collapse(grown, (0,) if isinstance(grown.root, Branch) else ())
    recount(grown, own.take([0]))
    require(own == data, "The dataset was changed.")
    require(dataset(**given) == data, "The caller's arrays were changed.")
    require(grown == kept, f"A tree was changed in place, from\n{kept}\nto\n{replace(grown)}")
    for array in (*given["table"].values(), given.get("weights")):
        if isinstance(array, np.ndarray):
            array[:] = np.zeros(1, array.dtype)
    require(own == data and grown == kept, "Changing the caller's arrays changed the dataset or the tree.")


def repeatable(subject: Subject, data: Dataset) -> None:
    """The same table gives the same tree and the same scores, every time."""
    first = subject.tree(data)
    for _ in range(3 if subject.own else 1):
        again = fit(data, subject.learner)
        require_same(first, again, "In another fit", scale=0, slack=0)
        ours, theirs = ([getattr(node, "score", None) for _, node in nodes(each)] for each in (first, again))
        require(ours == theirs, f"In another fit, the scores change from {ours} to {theirs}.")


def row_order(subject: Subject, data: Dataset) -> None:
    """The order of the rows does not matter."""
    learner, data = _steadied(subject, data)
    tree = subject.tree(data) if learner == subject.learner else fit(data, learner)
    order = np.arange(len(data))[::-1] if len(data) < 8 else np.random.default_rng(0).permutation(len(data))
    other = fit(data.take(order), learner)
    _require_same(subject, data, tree, other, f"With the rows in the order {order.tolist()}")


def monotone(subject: Subject, data: Dataset) -> None:
    """A strictly increasing map of an ordered feature leaves the partition of the training rows as it is."""
    codes = data.codes.copy()
    for feature, column in zip(data.schema.features, codes, strict=True):
        if not feature.has_levels and feature.name not in subject.summed:
            known = ~np.isnan(column)
            ranks = np.unique(column[known], return_inverse=True)[1]
            column[known] = ranks + np.minimum(ranks, 50) ** 3 - 9
    ours, theirs = (
        rule_numbers(fit(each, subject.learner, pruner=None), each).tolist()
        for each in (data, replace(data, codes=codes))
    )
    require(
        ours == theirs, f"The rows go to the leaves {ours}, but to {theirs} with the values {codes.tolist()}."
    )


def weights(subject: Subject, data: Dataset) -> None:
    """While growing, weight 2 is a duplicated row and weight 0 is an absent one."""
    learner, data = _steadied(subject, data)
    rows = np.arange(len(data))
    copies = np.where((data.weights == 2) | (data.weights == 3), data.weights, 2 - rows % 2).astype(np.int64)
    repeated = replace(data, weights=np.ones(len(data))).take(rows.repeat(copies))
    # The rows of weight 0 have values and targets that would change the tree if they counted.
    doubled = data.take(np.tile(rows, 2))
    shift = np.outer(
        [each.kind == "number" for each in data.schema.features], np.repeat([0, 0.25], len(data))
    )
    padded = replace(doubled, codes=doubled.codes + shift, y=np.append(data.y, data.y[::-1]))
    given: dict[str, Any] = {**arguments(padded), "weights": np.append(copies, 0 * copies)}
    weighted = dataset(**given)
    ours, theirs = (fit(each, learner, pruner=None) for each in (repeated, weighted))
    _require_same(
        subject, data, ours, theirs, f"With the weights {copies.tolist()} in place of copies of the rows"
    )


def counts(subject: Subject, data: Dataset) -> None:
    """A node's counts are the sum of its children's, and are those of the rows that reach it."""
    tree = subject.tree(data)
    for path, node in nodes(tree):
        if isinstance(node, Branch):
            below: dict[object, float] = Counter()  # type: ignore[assignment]
            for child in node.children:
                below.update(mass(child))
            require(
                same_counts(mass(node), below),
                f"The node at {path} holds {mass(node)}, but its children hold {dict(below)}.",
            )
    spread = subject.learner.missing.spreads and np.isnan(data.codes).any()
    for (path, node), (_, true) in zip(nodes(tree), nodes(recount(tree, data)), strict=True):
        if not (spread and path):
            require(
                same_counts(mass(node), mass(true)),
                f"The node at {path} holds {mass(node)}, but the rows that reach it are {mass(true)}.",
            )


def exhaustive(subject: Subject, data: Dataset) -> None:
    """The fast search picks what scoring every candidate picks."""
    learner, data = _steadied(subject, data)
    bound = learner.scorer.bind(data.schema)
    first = bound.first if isinstance(bound, TwoStage) else bound
    opaque = scorer(lambda c: first(c), sums=first.summed)  # The engine can assume nothing of a function.
    slow = replace(bound, first=opaque) if isinstance(bound, TwoStage) else opaque
    # Candidates are skipped in large nodes, which lie near the root.
    stop = learner.stop if len(data) < 500 else (learner.stop or max_depth(5)) | max_depth(5)
    ours, theirs = (fit(data, learner, scorer=each, stop=stop, pruner=None) for each in (bound, slow))
    _require_same(subject, data, ours, theirs, "With every candidate scored")


def any_depth(subject: Subject, data: Dataset) -> None:
    """Nothing recurses, so a tree of any depth can be pruned."""
    few = data.take(slice(subject.min_rows))
    subject.tree(few)  # Whatever is imported on first use is now out of the way.
    subject.tree(data)
    shallow, deep = (_tallest_stack(subject.learner, each) for each in (few, data))
    require(
        deep < shallow + 20, f"The calls nest {deep - shallow} deeper than for {len(few)} rows; use dt.fold."
    )


def _tallest_stack(learner: Learner, data: Dataset) -> int:
    height = tallest = 0

    def watch(frame: object, event: str, argument: object) -> None:
        nonlocal height, tallest
        height += (event == "call") - (event == "return")
        tallest = max(tallest, height)

    grown, before = fit(data, learner, pruner=None), sys.getprofile()
    sys.setprofile(watch)
    try:
        prune(grown, learner.pruner, data, learner)  # type: ignore[arg-type]
    finally:
        sys.setprofile(before)
    return tallest


def _steadied(subject: Subject, data: Dataset) -> tuple[Learner, Dataset]:
    """A learner and a table on which the order of summing decides nothing.

    In a user's code, a sound test such as ``weight < 2`` flips on a sum that is off in its last digit. So for
    that the weights become quarters, which add up exactly, no row is spread, and no two sets of regression
    targets have one mean.
    """
    if not subject.own:
        return subject.learner, _within_precision(subject.learner, data)
    y = data.y
    if not data.schema.classes:
        y = y + np.random.default_rng(0).random(len(y)) * (np.ptp(y) or 1) / 8
    steady = replace(data, y=y, weights=np.ceil(4 * data.weights) / 4)
    return replace(subject.learner, missing=best_side()), steady


def _within_precision(learner: Learner, data: Dataset) -> Dataset:
    """The table without differences of scale in which a float would lose some rows."""
    y = data.y if data.schema.classes else data.y * (np.abs(data.y) > 1e-100)  # Else squares underflow.
    if not data.schema.classes and learner.missing.spreads and np.isnan(data.codes).any():
        # Sums are centred on a mean that includes the spread rows, where an outlier would drown the rest.
        y = np.unique(y, return_inverse=True)[1] * np.ptp(y) / len(y)
    return replace(data, y=y, weights=np.maximum(data.weights, data.weights.max() / 1000))


def _require_same(subject: Subject, data: Dataset, ours: Tree, theirs: Tree, change: str) -> None:
    # A root in a user's formula turns the last digit of a sum into the eighth digit of a score.
    slack = 1e-6 if subject.own and not data.schema.classes else 0
    require_same(ours, theirs, change, float(np.abs(data.y).max()), slack)
