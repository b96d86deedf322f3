"""Edits that return a new model, and share with the old one what they leave alone."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from dtree_fp.data.arrays import Array, Ints
from dtree_fp.data.conform import known_target
from dtree_fp.data.dataset import Dataset
from dtree_fp.data.errors import DataError
from dtree_fp.data.match import feature_codes, labelled_table, weights_of
from dtree_fp.data.schema import Schema
from dtree_fp.model.bulk import collector_paused, unchecked
from dtree_fp.model.nodes import Branch, Counted, Leaf, Node, Tally, fold_nodes
from dtree_fp.model.rules import Rule, RuleSet, checked_model
from dtree_fp.model.steps import Steps
from dtree_fp.model.tree import Tree, checked_tree

AnyModel = TypeVar("AnyModel", Tree, RuleSet)


def nodes_along(tree: Tree, path: Any) -> list[Node]:
    """The root, and the node after each step of a path of child indexes."""
    if not isinstance(path, tuple | list):
        raise DataError(
            f"Got path={path!r}; pass a tuple of child indexes, such as (0, 1), or () for the root."
        )
    nodes = [checked_tree(tree).root]
    for depth, step in enumerate(path):
        children = getattr(nodes[-1], "children", ())
        if not isinstance(step, int | np.integer) or not 0 <= step < len(children):
            there = f"has the children 0 to {len(children) - 1}" if children else "is a leaf"
            raise DataError(f"There is no path {tuple(path)}: the node at {tuple(path[:depth])} {there}.")
        nodes.append(children[step])
    return nodes


def rows_reaching(tree: Tree, path: Any, data: Dataset, spread: bool = True) -> Dataset:
    """The rows that reach the node at a path. With ``spread``, as training sent them, perhaps in part."""
    for branch, way in zip(nodes_along(tree, path), path, strict=False):
        assert isinstance(branch, Branch)
        data = rows_by_child(branch, data, tree.schema, spread)[way]
    return data


def rows_by_child(branch: Branch, data: Dataset, schema: Schema, spread: bool = True) -> list[Dataset]:
    """The rows that go to each child."""
    steps = Steps.of(schema, [(branch.split.feature, branch.split.conditions)])
    codes = feature_codes(schema, data, steps.feature)[0]
    ways, gaps = steps.ways(0, codes), np.isnan(codes)
    if not (spread and branch.fractional and 0 < gaps.sum() < len(data)):
        return [data.take(ways == way) for way in range(len(branch.children))]
    known = np.bincount(ways[~gaps], data.weights[~gaps], len(branch.children))
    parts = [
        np.where(gaps, share, ways == way) * data.weights for way, share in enumerate(known / known.sum())
    ]
    return [replace(data.take(weights > 0), weights=weights[weights > 0]) for weights in parts]


def grafted(tree: Tree, path: Iterable[int], node: Node) -> Tree:
    """The tree with another node at a path. If that holds other rows, the counts above it follow."""
    *above, old = nodes_along(tree, path := tuple(path))
    same_rows = _same_rows(old, node)
    for branch, step in zip(above[::-1], path[::-1], strict=True):
        assert isinstance(branch, Branch)
        children = (*branch.children[:step], node, *branch.children[step + 1 :])
        node = branch.with_children(children) if same_rows else pooled(tree.schema, branch, children)
    return tree.with_root(node)


def pooled(schema: Schema, branch: Branch, children: tuple[Node, ...]) -> Branch:
    """A branch over other children, with their summary."""
    result = replace(branch, children=children, prediction=None)
    if not result.tally:
        return result
    leaf = Leaf.of(dict(sorted(result.tally, key=lambda pair: schema.class_codes[pair[0]])))
    return replace(result, prediction=leaf.prediction, tally=leaf.tally)


def _same_rows(old: Node, new: Node) -> bool:
    if [label for label, _ in old.tally] != [label for label, _ in new.tally]:
        return False
    ours, theirs = ([count for _, count in node.tally] or [node.weight, node.error] for node in (old, new))
    return bool(np.allclose(ours, theirs, rtol=1e-9, atol=0)) and bool(
        old.tally or old.prediction == new.prediction
    )


def collapse(tree: Tree, path: Iterable[int] = ()) -> Tree:
    """The tree with the node at a path of child indexes made a leaf."""
    node = nodes_along(tree, path)[-1]
    return grafted(tree, path, node.as_leaf()) if isinstance(node, Branch) else tree


def recount(model: AnyModel, data: Any) -> AnyModel:
    """The model with the counts, weights and errors of these rows. Every prediction stays as it is.

    Use it to show true counts after training with class weights, or a model's record on new rows.
    """
    schema, data = checked_model(model).schema, labelled_table(data)
    decider = model.decider
    samples = _samples(
        schema, decider.numbers(data), known_target(schema, data), weights_of(data), len(decider.answers)
    )
    with collector_paused():
        if isinstance(model, RuleSet):
            rules = (
                unchecked(Rule, rule.conditions, *_summary(schema, rule, sample), ())
                for rule, sample in zip(model, samples, strict=True)
            )
            return unchecked(type(model), tuple(rules), schema)

        def leaf(node: Leaf) -> tuple[Node, Any]:
            return unchecked(Leaf, *_summary(schema, node, sample := next(samples))), sample

        def branch(node: Branch, results: tuple[tuple[Node, Any], ...]) -> tuple[Node, Any]:
            children, parts = zip(*results, strict=True)
            sample = _pool(schema, parts)
            return unchecked(
                Branch, node.split, children, *_summary(schema, node, sample), node.score, False
            ), sample

        return model.with_root(fold_nodes(model.root, leaf, branch)[0])


def _samples(schema: Schema, numbers: Ints, y: Array, weights: Array, count: int) -> Iterator[Any]:
    """For each rule's rows: the weight of each class's position, or their weight, mean and squared error."""
    if not schema.classes:
        weight = np.bincount(numbers, weights, count)
        mean = np.bincount(numbers, weights * y, count) / np.where(weight > 0, weight, 1)
        error = np.bincount(numbers, weights * (y - mean[numbers]) ** 2, count)
        return zip(map(_tidy, weight.tolist()), mean.tolist(), error.tolist(), strict=True)
    pairs, inverse = np.unique(numbers * len(schema.classes) + y, return_inverse=True)
    samples: list[dict[int, float]] = [{} for _ in range(count)]
    for pair, weight in zip(pairs.tolist(), np.bincount(inverse, weights).tolist(), strict=True):
        samples[pair // len(schema.classes)][pair % len(schema.classes)] = _tidy(weight)
    return iter(samples)


def _tidy(weight: float) -> float:
    return int(weight) if weight.is_integer() and weight < 2**53 else weight


def _pool(schema: Schema, parts: tuple[Any, ...]) -> Any:
    if schema.classes:
        return {code: sum(part.get(code, 0) for part in parts) for code in sorted(set().union(*parts))}
    weight = sum(each for each, _, _ in parts)
    mean = sum(each * centre for each, centre, _ in parts) / (weight or 1)
    return weight, mean, sum(error + each * (centre - mean) ** 2 for each, centre, error in parts)


def _summary(schema: Schema, node: Counted, sample: Any) -> tuple[Any, float, float, Tally]:
    if not schema.classes:
        weight, mean, error = sample
        return node.prediction, weight, error + weight * (mean - node.prediction) ** 2, ()
    tally = tuple((schema.classes[code], weight) for code, weight in sample.items())
    wrong = sum(weight for label, weight in tally if label != node.prediction)
    return node.prediction, sum(sample.values()), wrong, tally
