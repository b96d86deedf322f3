"""Rules as a data frame."""

from importlib.util import find_spec
from typing import Any

from dtree_fp.data.errors import DataError, listing
from dtree_fp.export.ladder import answers
from dtree_fp.export.text import premises
from dtree_fp.model.rules import RuleSet

BACKENDS = ("pandas", "polars", "pyarrow")


def to_frame(rules: RuleSet, backend: Any) -> Any:
    """A row for each rule: its number, conditions, prediction, support and error, and its class counts."""
    import narwhals as nw

    if backend not in BACKENDS:
        raise DataError(f"Got backend={backend!r}; choose from {listing(BACKENDS)}.")
    if find_spec(backend) is None:
        raise ImportError(f"A {backend} frame needs that library; run: pip install {backend}")
    columns: dict[str, Any] = {
        "rule": list(range(len(rules))),
        "conditions": premises(rules),
        "prediction": _one_type(answers(rules, None, False)),
        "support": [float(rule.support) for rule in rules],
        "error": [float(rule.error) for rule in rules],
    }
    if rules.schema.classes:
        columns["confidence"] = nw.new_series(
            "confidence", [rule.confidence for rule in rules], nw.Float64, backend=backend
        )
        columns |= _counts(rules)
    return nw.from_dict(columns, backend=backend).to_native()


def _counts(rules: RuleSet) -> dict[str, list[float]]:
    classes = rules.schema.classes
    counts = {label: [0.0] * len(rules) for label in classes}
    for number, rule in enumerate(rules):
        for label, count in rule.tally:
            counts[label][number] = float(count)
    spelt = str if len(set(map(str, classes))) == len(classes) else repr
    return {f"count {spelt(label)}": column for label, column in counts.items()}


def _one_type(labels: list[Any]) -> list[Any]:
    """A column has one type, so labels of several are given as text."""
    return labels if len(set(map(type, labels))) == 1 else list(map(str, labels))
