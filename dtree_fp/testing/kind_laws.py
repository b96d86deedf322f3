"""The laws of one kind of strategy: of impurities, scorers and pruners."""

import copy
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from dtree_fp.data.arrays import Floats, run_starts
from dtree_fp.data.dataset import Dataset
from dtree_fp.grow.protocols.candidates import Candidates
from dtree_fp.grow.protocols.scorer import Scorer, TwoStage
from dtree_fp.learner import fit
from dtree_fp.strategies.impurities import Formula, OfRows
from dtree_fp.strategies.scorers import scorer
from dtree_fp.testing.comparing import nodes, require
from dtree_fp.testing.subject import Subject

# How many candidates of a batch are scored alone, and how many places a table is cut in two.
TRIES = 5


def finite(subject: Subject, data: Dataset) -> None:
    """An impurity is a finite number, even where a class is absent."""
    for impurity in _impurities(subject, data):
        for totals, weights in _mixtures(impurity, data):
            impurity.measure(totals, weights)


def zero_when_pure(subject: Subject, data: Dataset) -> None:
    """An impurity is zero on a node of one class, or of one amount."""
    classes = len(data.schema.classes)
    pure = np.eye(classes)[:, np.unique(data.y)] if classes else np.zeros((2, 1))
    for impurity in _impurities(subject, data):
        for shares, value in zip(
            pure.T.tolist(), impurity.measure(pure, np.ones(pure.shape[1])), strict=True
        ):
            require(abs(value) <= 1e-6, f"{impurity!r} is {value:.6g} at {shares}.")


def concave(subject: Subject, data: Dataset) -> None:
    """An impurity that claims to be concave is so, and is never negative."""
    for impurity in filter(lambda each: each.concave, _impurities(subject, data)):
        for totals, weights in _mixtures(impurity, data):
            values, shares = impurity.measure(totals, weights), (totals / weights).T.round(4).tolist()
            slack, low = 1e-7 * max(np.abs(values).max(), 0.01), int(values.argmin())
            require(values[low] >= -slack, f"{impurity!r} is {values[low]:.6g} at {shares[low]}.")
            dips = (values[:-2] + values[2:]) / 2 - values[1:-1]
            at = int((dips > slack).argmax())
            require(
                dips[at] <= slack,
                f"{impurity!r} at {shares[at + 1]} is below its mean at {shares[at]} and {shares[at + 2]}.",
            )


def keeps_input(subject: Subject, data: Dataset) -> None:
    """An impurity does not write to what it is given."""
    for impurity in _impurities(subject, data):
        totals, weights = next(_mixtures(impurity, data))
        given: Any = [[label] for label in data.labels] if isinstance(impurity, OfRows) else totals / weights
        before = copy.deepcopy(given)
        impurity(given)
        require(np.array_equal(given, before), f"{impurity!r} changed its argument.")


def _impurities(subject: Subject, data: Dataset) -> list[Formula]:
    """The formulas that are for this table's task, without the spot check that a fit would run first."""
    formulas = [each for each in subject.holding(Formula) if each.for_regression != bool(data.schema.classes)]
    return [
        replace(each, classes=data.schema.classes) if isinstance(each, OfRows) else each for each in formulas
    ]


def _mixtures(impurity: Formula, data: Dataset) -> Iterator[tuple[Floats, Floats]]:
    """Sums and weights that go in even steps from the first rows of a table to the rest. Counts are whole."""
    data = data.take(slice(24))
    if data.schema.classes:
        rows = np.eye(len(data.schema.classes))[data.y]
    else:
        gaps = (data.y - data.y.mean()) / (np.ptp(data.y) or 1)
        rows = np.column_stack([gaps, gaps * gaps])
    steps = np.arange(9 if isinstance(impurity, OfRows) else 513)
    for cut in np.unique(np.linspace(1, max(len(rows) - 1, 1), TRIES).astype(int)).tolist():
        first, rest = rows[:cut], rows[cut:] if cut < len(rows) else rows
        ends = first.sum(axis=0) * len(rest), rest.sum(axis=0) * len(first)
        totals = np.outer(ends[0], steps[::-1]) + np.outer(ends[1], steps)
        yield totals, np.full(len(steps), float(len(first) * len(rest) * steps[-1]))


def batch(subject: Subject, data: Dataset) -> None:
    """A candidate's score does not depend on the batch that it comes in."""
    bound = subject.learner.scorer.bind(data.schema)
    first = bound.first if isinstance(bound, TwoStage) else bound
    watched: Scorer = scorer(_watching(first, _single_candidates), sums=bound.summed)
    if isinstance(bound, TwoStage):
        watched = watched.choose(_watching(bound.rescore, _single_nodes), batched=True)
    fit(data, subject.learner, scorer=watched, pruner=None)


Pieces = Iterator[tuple[slice, Candidates]]


def _watching(score: Callable[[Candidates], Floats], pieces: Callable[[Candidates], Pieces]) -> Any:
    """The function that scores a batch as ``score`` does, and checks it on pieces of that batch."""

    def watched(c: Candidates) -> Floats:
        together = np.array(score(c))
        noise = 1e-9 * np.abs(np.append(together[np.isfinite(together)], 1)).max()
        for part, piece in pieces(c):
            alone = score(piece)
            require(
                np.allclose(alone, together[part], rtol=1e-6, atol=noise),
                f"The candidate with {piece.describe(0)} scores {alone[0]:.6g} alone, "
                f"but {together[part][0]:.6g} in a batch of {len(c)}.",
            )
        return together

    return watched


def _single_candidates(c: Candidates) -> Pieces:
    """Some candidates alone, without the empty branches that pad them to the width of the batch."""
    for at in np.unique(np.linspace(0, len(c) - 1, TRIES).astype(int)).tolist():
        one = c.take([at])
        width = max(2, len(np.trim_zeros(one.weights[:, 0], "b")))
        yield slice(at, at + 1), replace(one, totals=one.totals[:width])


def _single_nodes(c: Candidates) -> Pieces:
    starts = run_starts(c.node).tolist()
    for part in list(map(slice, starts, [*starts[1:], len(c)]))[:TRIES]:
        yield part, replace(c.take(part), node=0 * c.node[part])


def never_grows(subject: Subject, data: Dataset) -> None:
    """Pruning never adds a node."""
    grown, pruned = fit(data, subject.learner, pruner=None), subject.tree(data)
    before, after = (len(list(nodes(tree))) for tree in (grown, pruned))
    require(after <= before, f"The tree had {before} nodes, and after pruning has {after}.")
