"""How well a model does on labelled rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from pyrsistent import PMap, pmap

from dtree_fp.data.arrays import Array
from dtree_fp.data.match import encode_target, labelled_table, target_column, weights_of
from dtree_fp.data.schema import Label
from dtree_fp.data.table import as_column
from dtree_fp.model.predict import predict
from dtree_fp.model.rules import Model, checked_model


@dataclass(frozen=True, slots=True)
class Evaluation:
    """``accuracy`` and ``confusion[actual, predicted]`` for classes, or ``rmse``; all by ``weight``.

    ``error`` is the misclassified weight, or the sum of squared errors.
    """

    weight: float
    error: float
    accuracy: float | None = None
    confusion: PMap[tuple[Label, Label], float] | None = None
    rmse: float | None = None

    def __str__(self) -> str:
        if self.accuracy is None:
            return f"RMSE {self.rmse:.6g}"
        return f"accuracy {self.accuracy:.1%} ({self.weight - self.error:.10g} of {self.weight:.10g})"


def evaluate(model: Model, data: Any, *, blend: bool = False) -> Evaluation:
    """Score a model on a `Dataset`, or on a table that has the target's column."""
    schema, data = checked_model(model).schema, labelled_table(data)
    actual, weights = encode_target(schema, data), weights_of(data)
    predicted = predict(model, data, blend=blend)
    weight = float(weights.sum())
    if not schema.classes:
        error = float((weights * (predicted - actual) ** 2).sum())
        return Evaluation(weight, error, rmse=(error / weight) ** 0.5)
    confusion = _confusion(target_column(schema, data), as_column("", predicted), weights, schema.classes)
    error = float(sum(count for (truth, guess), count in confusion.items() if truth != guess))
    return Evaluation(weight, error, max(0.0, (weight - error) / weight), pmap(confusion))


def _confusion(
    actual: Any, predicted: Any, weights: Array, classes: tuple[Label, ...]
) -> dict[tuple[Label, Label], float]:
    """Pairs that never occur are there with a count of 0, unless the classes are very many."""
    actual, predicted = actual.as_levels(), predicted.as_levels()
    width = len(predicted.levels)
    pairs, inverse = np.unique(actual.values.astype(np.int64) * width + predicted.values, return_inverse=True)
    listed = classes if len(classes) <= 100 else ()
    confusion: dict[tuple[Label, Label], float] = {(truth, guess): 0 for truth in listed for guess in listed}
    for pair, count in zip(pairs.tolist(), np.bincount(inverse, weights).tolist(), strict=True):
        key = actual.levels[pair // width], predicted.levels[pair % width]
        confusion[key] = int(count) if count.is_integer() else count
    return confusion
