"""What many nodes would be as leaves, in arrays."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from dtree_fp.data.arrays import Array, Floats, Ints, edges, frozen, objects, owners, ranges
from dtree_fp.data.lazy import cached_property
from dtree_fp.data.schema import Schema
from dtree_fp.model.bulk import alike, many
from dtree_fp.model.nodes import Counted, Leaf, Tally


@dataclass(frozen=True, eq=False)
class Summaries:
    """Each node's ``weight``, ``error`` and ``answer`` (a class's position, or a mean).

    ``kinds`` counts a node's classes, which ``classes`` and ``counts`` list node after node. In regression it
    is 2 where the targets differ, and the lists are empty. A node without rows has no kinds.
    """

    schema: Schema
    figures: Floats
    kinds: Ints
    classes: Ints
    counts: Floats

    def __len__(self) -> int:
        return len(self.kinds)

    @property
    def weight(self) -> Floats:
        return self.figures[0]  # type: ignore[no-any-return]

    @property
    def error(self) -> Floats:
        return self.figures[1]  # type: ignore[no-any-return]

    @property
    def answer(self) -> Floats:
        return self.figures[2]  # type: ignore[no-any-return]

    @property
    def encoded(self) -> Array:
        """The answers, as a dataset holds its targets."""
        return self.answer.astype(np.int64) if self.schema.classes else self.answer

    @staticmethod
    def of(schema: Schema, nodes: Sequence[Counted]) -> "Summaries":
        codes, count = schema.class_codes, len(nodes)
        answers = [codes[node.prediction] if codes else node.prediction for node in nodes]
        figures = np.array([[node.weight for node in nodes], [node.error for node in nodes], answers], float)
        tallies = [node.tally for node in nodes]
        kinds = np.fromiter(map(len, tallies), np.int64, count) if codes else (figures[:2] > 0).sum(axis=0)
        classes = np.array([codes[label] for tally in tallies for label, _ in tally], np.int64)
        counts = np.array([count for tally in tallies for _, count in tally], float)
        return Summaries(schema, frozen(figures), kinds, classes, counts)

    @staticmethod
    def joined(parts: "Sequence[Summaries]") -> "Summaries":
        columns = zip(*((part.figures, part.kinds, part.classes, part.counts) for part in parts), strict=True)
        return Summaries(parts[0].schema, *(np.concatenate(column, axis=-1) for column in columns))

    @cached_property
    def bounds(self) -> Ints:
        """Where each node's classes are listed."""
        return edges(self.kinds)

    def dense(self) -> Floats:
        """The counts as ``[node, class]``."""
        dense = np.zeros((len(self), len(self.schema.classes)))
        dense[owners(self.kinds), self.classes] = self.counts
        return dense

    def take(self, nodes: Ints) -> "Summaries":
        kinds = self.kinds[nodes]
        listed = ranges(self.bounds[nodes], kinds) if self.schema.classes else slice(0)
        return Summaries(
            self.schema, self.figures[:, nodes], kinds, self.classes[listed], self.counts[listed]
        )

    def fields(self) -> dict[str, Sequence[Any]]:
        """The fields that leaves and branches share, as Python values."""
        weight = _tidy(self.weight)
        if not self.schema.classes:
            answers, errors, tallies = self.answer.tolist(), self.error.tolist(), [()] * len(self)
            return {"prediction": answers, "weight": weight, "error": errors, "tally": tallies}
        labels = objects(self.schema.classes)
        answers = labels.take(self.encoded).tolist()
        return {
            "prediction": answers,
            "weight": weight,
            "error": _tidy(self.error),
            "tally": self._tallies(labels),
        }

    def leaves(self) -> Array:
        """Each node as a `Leaf`. Pure ones with the same answer and weight are one object."""
        pure = self.kinds <= 1
        if len(self) < 256 or not pure.any():
            return objects(many(Leaf, **self.fields()))
        at, mixed, leaves = pure.nonzero()[0], (~pure).nonzero()[0], np.empty(len(self), object)
        if self.schema.classes:
            chosen, like = alike(self.weight[at], self.encoded[at])
        else:
            chosen, like = alike(self.answer[at], np.unique(self.weight[at], return_inverse=True)[1])
        leaves[at] = objects(many(Leaf, **self.take(at[chosen]).fields()))[like]
        leaves[mixed] = objects(many(Leaf, **self.take(mixed).fields()))
        return leaves

    def _tallies(self, labels: Array) -> list[Tally]:
        chosen, like = alike(self.counts, self.classes)
        distinct = zip(labels.take(self.classes[chosen]).tolist(), _tidy(self.counts[chosen]), strict=True)
        pairs = tuple(objects(list(distinct))[like].tolist())
        bounds = self.bounds.tolist()
        return list(map(pairs.__getitem__, map(slice, bounds, bounds[1:])))


def _tidy(weights: Floats) -> list[Any]:
    """Integers if they all are whole, as counts of rows are."""
    whole = np.minimum(weights, 2.0**53).astype(np.int64)
    return (whole if (whole == weights).all() else weights).tolist()  # type: ignore[no-any-return]
