"""A model as JSON: format version 1, which docs/saving.md describes. `loading` reads it back."""

import datetime as dt
import json
import math
from collections.abc import Iterable, Iterator
from typing import Any

from dtree_fp.data.errors import DataError
from dtree_fp.data.limits import MAX_MODEL_BYTES
from dtree_fp.data.schema import Feature
from dtree_fp.model.conditions import Condition, Levels
from dtree_fp.model.nodes import Branch, Counted, Tally
from dtree_fp.model.rules import Model, Rule, checked_model
from dtree_fp.model.tree import Tree

FORMAT = "dtree-fp"
VERSION = 1


Record = dict[str, Any]

_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False).encode


def to_json(model: Model) -> str:
    """Strict JSON with a line for each node or rule, from which `from_json` makes the same model.

    Save it as UTF-8.
    """
    schema = checked_model(model).schema
    heading = {
        "format": FORMAT,
        "version": VERSION,
        "target": schema.target,
        "classes": list(map(_value, schema.classes)),
        "columns": schema.columns,
    }
    members = [f'  "{key}": {_encode(value)}' for key, value in heading.items()]
    members.append(_listed("features", map(_feature, schema.features)))
    members.append(
        _listed("nodes", _nodes(model)) if isinstance(model, Tree) else _listed("rules", map(_rule, model))
    )
    # UTF-8 cannot hold half of a surrogate pair, and Python's escape for one is JSON's too.
    content = ("{\n" + ",\n".join(members) + "\n}\n").encode(errors="backslashreplace")
    check_size(len(content))
    return content.decode()


def check_size(size: int) -> None:
    """Refuse a model file past the limit."""
    if size > MAX_MODEL_BYTES:
        raise DataError(
            f"The model file has {size:,} bytes, and the limit is {MAX_MODEL_BYTES:,}; use a smaller model."
        )


def _listed(key: str, records: Iterable[Record]) -> str:
    lines = ",".join(f"\n    {_encode(record)}" for record in records)
    return f'  "{key}": [{lines}\n  ]'


def _feature(feature: Feature) -> Record:
    levels = list(map(_value, feature.levels))
    return {"name": feature.name, "kind": feature.kind, **_given(levels=levels, utc=bool(feature.utc))}


def _nodes(tree: Tree) -> Iterator[Record]:
    outline = tree.outline
    for number, (node, first) in enumerate(zip(outline.nodes, outline.first_child.tolist(), strict=True)):
        record: Record = {"id": number}
        if isinstance(node, Branch):
            ways = enumerate(node.split.conditions, first)
            record["feature"] = node.split.feature
            record["children"] = [{**_condition(condition), "id": child} for child, condition in ways]
            record |= {} if node.score is None else {"score": _value(float(node.score))}
            record |= _given(fractional=bool(node.fractional))
        yield record | _summary(node)


def _rule(rule: Rule) -> Record:
    conditions = [{"feature": name, **_condition(condition)} for name, condition in rule.conditions]
    return {"if": conditions, **_summary(rule), **_given(prior=_pairs(rule.prior))}


def _summary(part: Counted) -> Record:
    figures = {"prediction": _value(part.prediction), "weight": part.weight, "error": part.error}
    return figures | _given(counts=_pairs(part.tally))


def _condition(condition: Condition) -> Record:
    flags = _given(missing=bool(condition.missing), assumed=bool(condition.assumed))
    if isinstance(condition, Levels):
        return {"not in" if condition.complement else "in": list(map(_value, condition.levels))} | flags
    ends = {
        ">=" if condition.low_closed else ">": condition.low,
        "<=" if condition.high_closed else "<": condition.high,
    }
    bounds = {operator: _value(bound) for operator, bound in ends.items() if bound is not None}
    return bounds | _given(empty=condition.empty) | flags


def _pairs(tally: Tally) -> list[list[Any]]:
    return [[_value(label), count] for label, count in tally]


def _given(**members: Any) -> Record:
    """The members that are neither false nor empty, which is what an absent one means."""
    return {key: value for key, value in members.items() if value}


def _value(value: Any) -> Any:
    if isinstance(value, float) and not math.isfinite(value):
        return {"float": str(value)}
    return value.isoformat() if isinstance(value, dt.date) else value
