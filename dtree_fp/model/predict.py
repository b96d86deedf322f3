"""What a model says about rows."""

from typing import Any

import numpy as np

from dtree_fp.data.arrays import Array, Floats, Ints, first_heaviest, frozen, owners, ranges
from dtree_fp.data.dataset import label_array
from dtree_fp.data.errors import DataError
from dtree_fp.data.match import encode_features
from dtree_fp.model.router import Router
from dtree_fp.model.rules import Model, Rule, RuleSet, checked_model, path_rules
from dtree_fp.model.tree import Tree

# Rows that are spread at a time, since each may reach many leaves.
ROWS_A_BLEND = 4096


def predict(model: Model, table: Any, *, blend: bool = False) -> Array:
    """The prediction for each row, as an array of the original labels.

    Columns are matched by name where the table has names, else by position. With ``blend``, a row whose value
    is missing at a split goes down every branch, in proportion to their training weights, as in C4.5.
    """
    decider = checked_model(model).decider
    if not blend:
        return frozen(decider.labels.take(decider.numbers(table)))
    if not model.schema.classes:
        return frozen(_blended(model, table)[:, 0])
    return frozen(label_array(model.schema).take(first_heaviest(_blended(model, table))))


def predict_proba(model: Model, table: Any, *, blend: bool = False) -> Floats:
    """The class probabilities as ``[row, class]``, in the order of ``model.schema.classes``."""
    decider = checked_model(model).decider
    if blend and model.schema.classes:
        return frozen(_blended(model, table))
    return frozen(decider.shares(decider.numbers(table)))


def predict_one(model: Model, row: Any, *, blend: bool = False) -> Any:
    """The prediction for one row: a mapping from name to value, or the values in order."""
    if blend:
        return predict(model, [dict(row) if hasattr(row, "keys") else row], blend=True).item()
    decider = (model if type(model) is Tree else checked_model(model)).decider
    return decider.predictions[decider.number(row)]


def rule_numbers(model: Model, table: Any) -> Ints:
    """For each row, the position in ``to_rules(model)`` of the rule that decides it."""
    return frozen(checked_model(model).decider.numbers(table))


def explain(model: Model, row: Any) -> Rule:
    """The rule that decides one row."""
    number = checked_model(model).decider.number(row)
    if isinstance(model, RuleSet):
        return model[number]
    outline = model.outline
    at, path = outline.leaves[number], []
    while at:
        path.append(int(at - outline.first_child[outline.parent[at]]))
        at = outline.parent[at]
    return next(iter(path_rules(model.root, lambda _, depth: [path[-1 - depth]])))


def _blended(tree: Model, table: Any) -> Floats:
    """For each row, the mix of the class shares (or of the one amount) of the leaves that it reaches."""
    if not isinstance(tree, Tree):
        raise DataError("blend=True spreads a row over a tree's branches; rules have none, so leave it out.")
    outline, decider = tree.outline, tree.decider
    steps, branches, leaves = decider.steps, outline.branches, outline.leaves
    # Every node is an exit here: a row leaves at a leaf, or at the branch where its value is missing.
    gate = np.arange(len(outline))
    gate[branches] = len(outline) + np.arange(len(branches))
    onward = gate[outline.first_child[branches].repeat(np.diff(steps.starts)) + steps.way]
    codes, columns = encode_features(tree.schema, table, decider.used)
    router = Router.of(steps, onward, branches, len(outline), len(outline.tiers)).reading(
        decider.used, columns
    )
    family = np.bincount(outline.parent[1:], outline.weight[1:], len(outline))[outline.parent]
    share = np.divide(
        outline.weight, family, out=1 / np.maximum(outline.arity[outline.parent], 1), where=family > 0
    )
    number = np.zeros(len(outline), np.int64)
    number[leaves] = np.arange(len(leaves))

    mix = np.zeros((len(codes), len(tree.schema.classes) or 1))
    for start in range(0, len(codes), ROWS_A_BLEND):
        band = np.array(codes[start : start + ROWS_A_BLEND], np.float64)
        rows, nodes, parts = np.arange(len(band)), np.zeros(len(band), np.int64), np.ones(len(band))
        while len(rows):
            nodes = router.route(band, gate[nodes], rows)
            arity = outline.arity[nodes]
            arrived = number[nodes[arity == 0]]
            values = decider.shares(arrived) if tree.schema.classes else decider.answers[arrived, None]
            np.add.at(mix, start + rows[arity == 0], values * parts[arity == 0, None])
            source, nodes = owners(arity), ranges(outline.first_child[nodes], arity)
            live = share[nodes] > 0
            rows, parts, nodes = rows[source][live], (parts[source] * share[nodes])[live], nodes[live]
    return mix
