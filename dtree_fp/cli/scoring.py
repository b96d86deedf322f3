"""Honest scores for a way of learning, and the score to beat."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

import dtree_fp as dt
from dtree_fp.cli.report import aligned, counted, figure, measure
from dtree_fp.cli.streams import is_watched
from dtree_fp.data.arrays import Array, first_heaviest
from dtree_fp.data.folds import fold_numbers
from dtree_fp.data.match import target_column, weights_of
from dtree_fp.data.table import Table
from dtree_fp.export.wording import value_text
from dtree_fp.model.rules import Model

FOLDS = 10
HELD_OUT_ONE_IN = 5
# On a larger table, a fifth of the rows gives a steady enough score, for one more fit instead of ten.
MOST_ROWS, MOST_CELLS = 2000, 500_000


@dataclass(frozen=True)
class Score:
    """The ``error`` over rows of some ``weight``. ``kind`` and ``detail`` say how it was found."""

    kind: str
    error: float
    weight: float
    detail: str = ""


def score_of(kind: str, model: Model, rows: dt.Dataset | Table, detail: str = "") -> Score:
    """A model's score on some rows."""
    evaluation = dt.evaluate(model, rows)
    return Score(kind, evaluation.error, evaluation.weight, detail)


def estimate(
    learn: Callable[[dt.Dataset], Model], data: dt.Dataset, folds: int | None, seed: int
) -> list[Score]:
    """The score on rows that were not learned from, and the baseline for the same rows."""
    if folds == 0 or len(data) < 2:
        return [baseline(data.schema, data)]
    if folds is None and (len(data) > MOST_ROWS or data.codes.size > MOST_CELLS):
        held = fold_numbers(data, min(HELD_OUT_ONE_IN, len(data)), seed) == 0
        test = data.take(held)
        detail = f"{counted(len(test), 'row')}, learning from the rest"
        return [score_of("Held-out", learn(data.take(~held)), test, detail), baseline(data.schema, test)]
    count = min(folds or FOLDS, len(data))
    numbers = fold_numbers(data, count, seed)
    error = sum(
        dt.evaluate(learn(data.take(numbers != fold)), data.take(numbers == fold)).error
        for fold in _with_bar(range(count))
    )
    score = Score("Cross-validated", error, float(data.weights.sum()), f"{count} folds")
    return [score, baseline(data.schema, data)]


def _with_bar(folds: range) -> Iterable[int]:
    if not is_watched():
        return folds
    from tqdm import tqdm

    bar: Iterable[int] = tqdm(folds, "Scoring", leave=False, unit="fold")
    return bar


def baseline(schema: dt.Schema, rows: dt.Dataset | Table) -> Score:
    """The score of always answering with the rows' majority class, or with their mean."""
    target, weights = target_column(schema, rows), weights_of(rows)
    total = float(weights.sum())
    if not schema.classes:
        amounts: Array = target.encode(dt.Feature(schema.target))
        mean = np.average(amounts, weights=weights)
        return Score("Mean baseline", float(weights @ (amounts - mean) ** 2), total, f"always {mean:.6g}")
    target = target.as_levels()
    counts = np.bincount(target.values, weights)
    ranks = [schema.class_codes.get(label, len(schema.classes)) for label in target.levels[: len(counts)]]
    in_class_order = np.argsort(ranks, kind="stable")
    majority = int(in_class_order[first_heaviest(counts[in_class_order])])
    detail = f"always {value_text(target.levels[majority])}"
    return Score("Majority baseline", total - float(counts[majority]), total, detail)


def score_lines(schema: dt.Schema, scores: Iterable[Score]) -> list[str]:
    """Scores as a table."""
    return aligned(
        [
            (
                score.kind + f" {measure(schema)}" * (not score.kind.endswith("baseline")),
                figure(schema, score.error, score.weight).rjust(6),
                score.detail and f"({score.detail})",
            )
            for score in scores
        ]
    )
