"""Rows that were held out of training, and the errors that nodes make on them."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from dtree_fp.data.arrays import Array, Floats, Ints
from dtree_fp.data.build import as_dataset
from dtree_fp.data.dataset import Dataset
from dtree_fp.data.errors import DataError, StrategyError
from dtree_fp.data.match import encode_features, encode_target
from dtree_fp.data.schema import Schema
from dtree_fp.model.tree import Tree


@dataclass(frozen=True, eq=False)
class Validation:
    """A table as the training schema reads it: ``codes[row, feature]``, targets and weights."""

    schema: Schema
    codes: Floats
    y: Array
    weights: Floats

    @staticmethod
    def of(schema: Schema, data: Dataset) -> "Validation":
        codes, _ = encode_features(schema, data, np.arange(len(schema.features)))
        return Validation(schema, codes[:], encode_target(schema, data), data.weights)


def validation_table(validation: Any, owner: str) -> Dataset:
    """A strategy's own copy of its validation rows."""
    try:
        data = as_dataset(validation)
    except DataError as error:
        raise StrategyError(f"{owner} needs validation rows; pass a Dataset. {error}") from None
    if not len(data):
        raise StrategyError(f"{owner} got no validation rows; pass a Dataset with at least one.")
    return data


def losses(validation: Validation, rows: Ints, answers: Array) -> Floats:
    """The weighted error of giving each row its answer: a class's position, or an amount."""
    truth = validation.y[rows]
    errors: Floats = validation.weights[rows] * (
        truth != answers if validation.schema.classes else (truth - answers) ** 2
    )
    return errors


def node_losses(tree: Tree, data: Dataset, scale: float = 1) -> Floats:
    """For each node as a leaf, the sum and the sum of squares of its rows' errors, in units of ``scale``."""
    outline, validation = tree.outline, Validation.of(tree.schema, data)
    answers = outline.summaries.encoded
    rows, nodes = np.arange(len(data)), outline.leaves[tree.decider.numbers(data)]
    sums = np.zeros((2, len(outline)))
    while len(rows):
        errors = losses(validation, rows, answers[nodes]) / scale
        np.add.at(sums[0], nodes, errors)
        np.add.at(sums[1], nodes, np.minimum(errors, 1e100) ** 2)
        rows, nodes = rows[nodes > 0], outline.parent[nodes[nodes > 0]]
    return sums
