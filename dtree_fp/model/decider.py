"""A tree or a list of rules in the one form that prediction runs."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from dtree_fp.data.arrays import Array, Floats, Ints, edges, owners
from dtree_fp.data.dataset import label_array
from dtree_fp.data.errors import DataError
from dtree_fp.data.lazy import cached_property
from dtree_fp.data.match import encode_features, lacking, names_by_position
from dtree_fp.data.schema import Feature, Schema
from dtree_fp.model.bulk import collector_paused
from dtree_fp.model.nodes import Counted, Leaf, Tally
from dtree_fp.model.outline import Outline
from dtree_fp.model.router import Router
from dtree_fp.model.rules import Rule, standby
from dtree_fp.model.steps import Steps
from dtree_fp.model.summaries import Summaries

FLOAT64 = np.dtype(np.float64)


@dataclass(frozen=True, eq=False)
class Decider:
    """A router whose exits are the leaves or the rules, in order.

    ``answers`` are their predictions, each a class's position or an amount. ``evidence()`` gives the
    counts that their probabilities come from.
    """

    schema: Schema
    steps: Steps
    router: Router
    entry: int
    answers: Array
    evidence: Callable[[], Summaries]

    @cached_property
    def used(self) -> Ints:
        """The features that some test reads."""
        return np.unique(self.steps.feature)

    def numbers(self, table: Any) -> Ints:
        """The number of the rule that decides each row."""
        codes, columns = encode_features(self.schema, table, self.used)
        return self.router.reading(self.used, columns).route(codes, self.entry)

    @cached_property
    def labels(self) -> Array:
        """Each rule's prediction, as the user knows it."""
        return label_array(self.schema).take(self.answers) if self.schema.classes else self.answers

    @cached_property
    def predictions(self) -> list[Any]:
        """The same, as plain Python values."""
        answers: list[Any] = self.answers.tolist()
        return list(map(self.schema.classes.__getitem__, answers)) if self.schema.classes else answers

    @cached_property
    def _shares(self) -> Summaries:
        found = self.evidence()
        totals = np.add.reduceat(found.counts, found.bounds[:-1])
        return replace(found, counts=found.counts / totals.repeat(found.kinds))

    def shares(self, numbers: Ints) -> Floats:
        """The class probabilities of these rules, as ``[rule, class]``."""
        if not self.schema.classes:
            raise DataError("A regression model has no probabilities; ask for its prediction instead.")
        if len(numbers) > len(self.answers):
            return self._shares.dense().take(numbers, axis=0)
        return self._shares.take(numbers).dense()

    @cached_property
    def _gates(self) -> Any:
        """The router as linked tuples that end in a rule's number, for walking one row in plain Python."""
        router = self.router
        gates: list[Any] = [[None, number, None, None, None] for number in range(len(router.links))]
        links, thresholds = router.links.tolist(), router.threshold.tolist()
        with collector_paused():
            for at in range(router.exits, len(gates)):
                low, high, missing, column = links[at]
                gates[at][:] = column, thresholds[at], gates[low], gates[high], gates[missing]
        return gates[self.entry]

    @cached_property
    def _readers(self) -> list[tuple[int, Feature, bool]]:
        features = self.schema.features
        return [(at, features[at], features[at].kind == "number") for at in self.used.tolist()]

    @cached_property
    def _plain_shape(self) -> tuple[int] | None:
        """The shape of a float array that is a row of codes as it stands."""
        return (len(self.schema.features),) if all(is_number for *_, is_number in self._readers) else None

    def number(self, row: Any) -> int:
        """The number of the rule that decides one row."""
        if type(row) is np.ndarray and row.dtype is FLOAT64 and row.shape == self._plain_shape:
            codes = row.tolist()
        else:
            codes = self._encode(row)
        column, threshold, low, high, missing = self._gates
        while column is not None:
            code = codes[column]
            column, threshold, low, high, missing = (
                low if code <= threshold else high if code == code else missing
            )
        number: int = threshold
        return number

    def _encode(self, row: Any) -> dict[int, float]:
        cells = row if type(row) is dict else _named_cells(self.schema, row)
        codes = {}
        for position, feature, is_number in self._readers:
            try:
                cell = cells[feature.name]
            except KeyError:
                cells = {str(name): cell for name, cell in cells.items()}
                if feature.name not in cells:
                    raise lacking(feature.name, cells) from None
                cell = cells[feature.name]
            if is_number and type(cell) is float:
                codes[position] = cell
            elif type(cell) is str and cell in feature.level_codes:
                codes[position] = feature.level_codes[cell]
            else:
                codes[position] = feature.encode(cell)
        return codes


def _named_cells(schema: Schema, row: Any) -> dict[Any, Any]:
    holds_rows = isinstance(row, list) and row and isinstance(row[0], dict | list)
    if holds_rows or len(getattr(row, "shape", ())) > 1:
        raise DataError("Got a table where one row belongs; pass one of its rows, or use dt.predict.")
    if hasattr(row, "_asdict"):
        return dict(row._asdict())
    if hasattr(row, "keys"):
        return dict(row)
    if not isinstance(row, list | tuple) and not (isinstance(row, np.ndarray) and row.ndim == 1):
        raise DataError(f"Got {row!r} for one row; pass a dict or a list of values, or use dt.predict.")
    return dict(zip(names_by_position(schema, len(row)), row, strict=True))


def tree_decider(outline: Outline) -> Decider:
    steps, leaves = outline.steps, outline.leaves
    gate = np.empty(len(outline), np.int64)
    gate[np.concatenate([leaves, outline.branches])] = np.arange(len(outline))
    first = outline.first_child[outline.branches]
    onward = gate[first.repeat(np.diff(steps.starts)) + steps.way]
    router = Router.of(steps, onward, gate[first + steps.missing], len(leaves), len(outline.tiers) - 2)
    answers = outline.summaries.encoded[leaves]
    return Decider(outline.schema, steps, router, int(gate[0]), answers, partial(_leaf_evidence, outline))


def _leaf_evidence(outline: Outline) -> Summaries:
    """Each leaf's counts or, if it has none, those of the nearest node above that has some."""
    bare, source, rows = outline.summaries.kinds == 0, np.arange(len(outline)), outline.leaves.copy()
    for level in outline.levels() if bare.any() else ():
        source[level] = np.where(bare[level], source[outline.parent[level]], source[level])
    stand_ins = [
        _stand_in(outline.nodes[at], standby(outline.nodes[at], outline.nodes[source[at]].tally))
        for at in rows[bare[rows]].tolist()
    ]
    rows[bare[rows]] = len(outline) + np.arange(len(stand_ins))
    return Summaries.joined([outline.summaries, Summaries.of(outline.schema, stand_ins)]).take(rows)


def _rule_evidence(schema: Schema, rules: Sequence[Rule]) -> Summaries:
    return Summaries.of(schema, [rule if rule.tally else _stand_in(rule, rule.prior) for rule in rules])


def _stand_in(outcome: Counted, prior: Tally) -> Leaf:
    """Without any counts to go by, the prediction is certain."""
    return Leaf.of(dict(prior) or {outcome.prediction: 1})


def rules_decider(rules: Sequence[Rule], schema: Schema) -> Decider:
    """Each condition leads on to the next of its rule if it holds, and else to the next rule."""
    # Whatever gets as far as the last rule matches it.
    sizes = np.array([*(len(rule.conditions) for rule in rules[:-1]), 0])
    steps = Steps.of(schema, ((name, (test,)) for rule in rules[:-1] for name, test in rule.conditions))
    starts, rule = edges(sizes), owners(sizes)
    entry = np.where(sizes > 0, len(rules) + starts[:-1], np.arange(len(rules)))
    following = np.arange(len(steps)) + 1
    ways = np.column_stack(
        [np.where(following < starts[rule + 1], len(rules) + following, rule), entry[rule + 1]]
    )
    onward = ways[owners(np.diff(steps.starts)), steps.way]
    router = Router.of(steps, onward, ways[following - 1, steps.missing], len(rules), len(steps))
    answers = Summaries.of(schema, rules).encoded
    return Decider(schema, steps, router, int(entry[0]), answers, partial(_rule_evidence, schema, rules))
