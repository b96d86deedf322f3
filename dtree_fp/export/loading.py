"""A model from JSON. Nothing in the file is trusted: every value goes through the checks of its class."""

import datetime as dt
import json
import math
from collections import Counter
from collections.abc import Callable, Mapping
from os import PathLike
from pathlib import Path
from reprlib import repr as brief
from typing import Any, TypeVar

from dtree_fp.data.errors import DataError, listing, suggestion
from dtree_fp.data.schema import Feature, Schema, as_float
from dtree_fp.export.saving import FORMAT, VERSION, Record, check_size
from dtree_fp.model.bulk import collector_paused
from dtree_fp.model.conditions import Condition, Interval, Levels, check_fits
from dtree_fp.model.nodes import Branch, Leaf, Node
from dtree_fp.model.rules import Model, Rule, RuleSet
from dtree_fp.model.split import Split
from dtree_fp.model.tree import Tree

Part = TypeVar("Part")
Members = Mapping[str, tuple[type, ...]]

# The members that each kind of object may have, with their types. A dict is a spelt-out infinity.
TEXT, FLAG, WHOLE, LIST = (str,), (bool,), (int,), (list,)
AMOUNT, BOUND, LABEL = (int, float), (int, float, dict, str), (int, float, dict, str, bool)

HEADING = {"format": TEXT, "version": WHOLE, "target": TEXT, "classes": LIST, "columns": LIST}
DOCUMENT: Members = {**HEADING, "features": LIST, "nodes": LIST, "rules": LIST}
FEATURE: Members = {"name": TEXT, "kind": TEXT, "levels": LIST, "utc": FLAG}
SUMMARY: Members = {"prediction": LABEL, "weight": AMOUNT, "error": AMOUNT, "counts": LIST}
LEAF: Members = {"id": WHOLE, **SUMMARY}
BRANCH: Members = {**LEAF, "feature": TEXT, "children": LIST, "score": (*AMOUNT, dict), "fractional": FLAG}
RULE: Members = {"if": LIST, **SUMMARY, "prior": LIST}
FLAGS: Members = {"missing": FLAG, "assumed": FLAG}
INTERVAL: Members = {">": BOUND, ">=": BOUND, "<": BOUND, "<=": BOUND, "empty": FLAG, **FLAGS}
LEVELS: Members = {"in": LIST, "not in": LIST, **FLAGS}


def from_json(source: str | bytes | PathLike[str]) -> Model:
    """The tree or rules that `to_json` wrote, from the JSON itself or from a ``Path`` to it.

    Nothing in the file is run. A damaged one is a `DataError` that says where the fault is.
    """
    with collector_paused():
        document = _parsed(_content(source))
        _check_heading(document)
        try:
            return _model(document)
        except (DataError, OverflowError) as error:
            raise DataError(f"The model file is damaged. {error}") from None


def _content(source: Any) -> str | bytes:
    if isinstance(source, PathLike):
        check_size(Path(source).stat().st_size)
        return Path(source).read_bytes()
    if not isinstance(source, str | bytes):
        raise DataError(f"from_json got a {type(source).__name__}; pass the JSON text, or a Path to it.")
    check_size(len(source))
    return source.removeprefix("\ufeff") if isinstance(source, str) else source


def _parsed(content: str | bytes) -> Any:
    try:
        return json.loads(content, object_pairs_hook=_object)
    except (ValueError, RecursionError) as error:
        is_name = isinstance(content, str) and 0 < len(content) < 1000 and "{" not in content
        fix = "check that it is the model's file, and if it was cut short, save it again"
        fix = f"to read a file, pass Path({content!r})" if is_name else fix
        raise DataError(f"The model is not valid JSON ({error}); {fix}.") from None


def _object(pairs: list[tuple[str, Any]]) -> Record:
    if len(record := dict(pairs)) < len(pairs):
        raise ValueError(f"an object has {Counter(key for key, _ in pairs).most_common(1)[0][0]!r} twice")
    return record


def _check_heading(document: Any) -> None:
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise DataError(f'This JSON is no model, as it lacks "format": "{FORMAT}"; pass what to_json wrote.')
    if (version := document.get("version")) != VERSION:
        raise DataError(
            f"The model file has the format version {brief(version)}, and this release reads version "
            f"{VERSION}; if the file is newer, upgrade dtree-fp."
        )


def _model(document: Record) -> Model:
    _checked(document, DOCUMENT, "target", "classes", "features")
    columns = document.get("columns", [])
    if set(map(type, columns)) - {str} or len(set(columns)) < len(columns):
        raise DataError("'columns' must list different names.")
    features = _each("Feature", document["features"], _feature)
    schema = Schema(features, document["target"], _labels(document["classes"]), tuple(columns))
    if _one_of(document, "nodes", "rules", needed=True) == "nodes":
        return Tree(_root(document["nodes"], schema), schema)
    return RuleSet(_each("Rule", document["rules"], lambda record: _rule(record, schema)), schema)


def _each(noun: str, records: list[Any], read: Callable[[Any], Part]) -> tuple[Part, ...]:
    parts: list[Part] = []
    try:
        for record in records:
            parts.append(read(record))
    except DataError as error:
        raise DataError(f"{noun} {len(parts)}: {error}") from None
    return tuple(parts)


def _feature(record: Any) -> Feature:
    _checked(record, FEATURE, "name", "kind")
    if record.get("utc") and record["kind"] != "datetime":
        raise DataError("Only a datetime can have 'utc'.")
    levels = _labels(record.get("levels", []))
    return Feature(record["name"], record["kind"], levels, record.get("utc", False))


def _root(records: list[Any], schema: Schema) -> Node:
    """Built from the last node to the first. A parent takes its children away, so none can have two."""
    unclaimed: dict[int, Node] = {}
    for number in reversed(range(len(records))):
        try:
            unclaimed[number] = _node(records[number], schema, unclaimed)
            if records[number]["id"] != number:
                raise DataError(f"It has the id {records[number]['id']}; number the nodes in order, from 0.")
        except DataError as error:
            raise DataError(f"Node {number}: {error}") from None
    if len(unclaimed) != 1:
        raise DataError(f"Node {max(unclaimed)} is no node's child." if unclaimed else "It has no nodes.")
    return unclaimed[0]


def _node(record: Any, schema: Schema, unclaimed: dict[int, Node]) -> Node:
    if not isinstance(record, dict) or "feature" not in record:
        return Leaf(*_summary(_checked(record, LEAF, "id", "prediction")))
    _checked(record, BRANCH, "id", "prediction", "children")
    feature = schema.feature(record["feature"])
    conditions = tuple(_condition(way, feature, {"id": WHOLE}) for way in record["children"])
    try:
        children = tuple(unclaimed.pop(way["id"]) for way in record["children"])
    except KeyError as error:
        raise DataError(f"Its child {error} must be a later node that has no other parent.") from None
    score = as_float(_value(record["score"]), "score") if "score" in record else None
    split = Split(feature.name, conditions)
    return Branch(split, children, *_summary(record), score, record.get("fractional", False))


def _rule(record: Any, schema: Schema) -> Rule:
    conditions = []
    for test in _checked(record, RULE, "if", "prediction")["if"]:
        if not isinstance(test, dict) or "feature" not in test:
            raise DataError(f"The condition {brief(test)} names no 'feature'.")
        feature = schema.feature(test["feature"])
        conditions.append((feature.name, _condition(test, feature, {"feature": TEXT})))
    if len(dict(conditions)) < len(conditions):
        raise DataError("A feature has two conditions; merge them.")
    return Rule(tuple(conditions), *_summary(record), _tally(record.get("prior", [])))


def _summary(record: Record) -> tuple[Any, float, float, Any]:
    figures = record.get("weight", 0), record.get("error", 0), _tally(record.get("counts", []))
    return _value(record["prediction"]), *figures


def _tally(pairs: list[Any]) -> Any:
    if not all(type(pair) is list and len(pair) == 2 and type(pair[1]) in AMOUNT for pair in pairs):
        raise DataError(f"Got {brief(pairs)} where pairs of class and weight belong.")
    return [(_value(label), count) for label, count in pairs]


def _condition(record: Any, feature: Feature, link: Members) -> Condition:
    _checked(record, {**(LEVELS if feature.has_levels else INTERVAL), **link}, *link)
    missing, assumed = record.get("missing", False), record.get("assumed", False)
    condition: Condition
    if feature.has_levels:
        key = _one_of(record, "in", "not in", needed=True)
        condition = Levels(_labels(record[key]), key == "not in", missing, assumed)
    else:
        ends = _one_of(record, ">", ">=", "empty"), _one_of(record, "<", "<=", "empty")
        low, high = (None if key in ("", "empty") else _bound(record[key], feature) for key in ends)
        condition = Interval(
            low, high, ">=" in ends, "<=" in ends, missing, record.get("empty", False), assumed
        )
    check_fits(feature, condition)
    return condition


def _bound(value: Any, feature: Feature) -> Any:
    if feature.kind == "number":
        return _value(value)
    try:
        return (dt.date if feature.kind == "date" else dt.datetime).fromisoformat(value)
    except (TypeError, ValueError):
        raise DataError(f"Got {brief(value)} where a {feature.kind} in ISO 8601 belongs.") from None


def _labels(values: list[Any]) -> tuple[Any, ...]:
    return tuple(map(_value, values))


def _value(value: Any) -> Any:
    match value:
        case str() | int():
            return value
        case float() if math.isfinite(value):
            return value
        case {"float": "inf" | "-inf" | "nan" as spelling} if len(value) == 1:
            return float(spelling)
    raise DataError(f"Got {brief(value)} where text, a finite number or a boolean belongs.")


def _checked(record: Any, members: Members, *required: str) -> Record:
    """An object with the required members and no strange one: a misspelt member would pass for absent."""
    if not isinstance(record, dict):
        raise DataError(f"Got {brief(record)} where an object belongs.")
    for key, value in record.items():
        if key not in members:
            raise DataError(f"{brief(key)} has no meaning here. {suggestion(key, members)}")
        if type(value) not in members[key]:
            raise DataError(f"{key!r} cannot be {brief(value)}.")
    if absent := [key for key in required if key not in record]:
        raise DataError(f"It lacks {listing(absent)}.")
    return record


def _one_of(record: Record, *keys: str, needed: bool = False) -> str:
    """Which of some members that exclude each other is there, or "" if none is."""
    given = [key for key in keys if key in record]
    if len(given) > 1 or (needed and not given):
        raise DataError(f"It has {len(given)} of {listing(keys)}; give it one.")
    return given[0] if given else ""
