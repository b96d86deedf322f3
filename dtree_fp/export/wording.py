"""Values, conditions and outcomes in words for people, as text and pictures show them."""

import datetime as dt
from typing import Any

from dtree_fp.data.schema import Feature
from dtree_fp.model.conditions import Condition, Interval, Levels
from dtree_fp.model.nodes import Counted


def value_text(value: Any) -> str:
    """A name, level, class or threshold, exactly. Text is quoted only where it could be misread."""
    if isinstance(value, str):
        is_plain = value and value.isprintable() and value == value.strip() and ", " not in value
        return value if is_plain else repr(value)
    if isinstance(value, dt.datetime):
        return value.isoformat(" ")
    return str(value).removesuffix(".0")


def weight_text(weight: float) -> str:
    """A count in full, or a fractional weight rounded."""
    if weight >= 1e15 or 0 < weight < 0.1:
        return f"{weight:.3g}"
    return f"{weight:.2f}".rstrip("0").removesuffix(".")


def prediction_text(node: Counted, regression: bool) -> str:
    """A class exactly, or an amount to six digits."""
    if not regression:
        return value_text(node.prediction)
    return f"{node.prediction:.0f}" if 1e5 <= abs(node.prediction) < 1e15 else f"{node.prediction:.6g}"


def outcome_text(node: Counted, regression: bool) -> str:
    """``yes (10)``, ``yes (10, 2 wrong)``, or for regression ``3.5 (10, RMSE 0.2)``."""
    detail = ""
    if node.error and node.weight:
        spread = (node.error / node.weight) ** 0.5
        detail = f", RMSE {spread:.3g}" if regression else f", {weight_text(node.error)} wrong"
    return f"{prediction_text(node, regression)} ({weight_text(node.weight)}{detail})"


def mentions_missing(condition: Condition) -> bool:
    """Whether the words for a condition end in "or missing"."""
    return condition.missing and not (condition.assumed or condition.empty or condition.full)


def condition_text(name: str, condition: Condition, feature: Feature | None = None) -> str:
    """``18 < age <= 30``, ``country in {UK, USA} or missing``, ``age is missing``.

    With its ``feature``, a set of levels is put in the shortest way that is true of the known levels.
    """
    name = value_text(name)
    if condition.empty:
        return f"{name} is missing" if condition.missing else f"{name} is nothing"
    if condition.full:
        return f"{name} is anything" if condition.missing else f"{name} is not missing"
    if isinstance(condition, Interval):
        words = _interval_text(name, condition)
    else:
        words = _levels_text(name, condition, feature)
    return f"{words} or missing" if mentions_missing(condition) else words


def _interval_text(name: str, interval: Interval) -> str:
    low, high = value_text(interval.low), value_text(interval.high)
    if interval.high is None:
        return f"{name} {'>=' if interval.low_closed else '>'} {low}"
    if interval.low == interval.high:
        return f"{name} = {low}"
    upper = f"{name} {'<=' if interval.high_closed else '<'} {high}"
    return upper if interval.low is None else f"{low} {'<=' if interval.low_closed else '<'} {upper}"


def _levels_text(name: str, condition: Levels, feature: Feature | None) -> str:
    levels, negated = list(condition.levels), condition.complement
    if feature is not None:
        others = len(feature.levels) - len(levels)
        if negated and others and (others <= len(levels) or feature.ordered):
            listed = set(levels)
            levels, negated = [level for level in feature.levels if level not in listed], False
        levels.sort(key=feature.level_codes.__getitem__)
        if feature.ordered and not negated and (stretch := _stretch_text(name, levels, feature)):
            return stretch
    if len(levels) == 1:
        return f"{name} {'!=' if negated else '='} {value_text(levels[0])}"
    return f"{name} {'not in' if negated else 'in'} {{{', '.join(map(value_text, levels))}}}"


def _stretch_text(name: str, levels: list[Any], feature: Feature) -> str | None:
    """Several neighbouring levels of an ordinal feature, by their ends."""
    first, last = feature.level_codes[levels[0]], feature.level_codes[levels[-1]]
    if len(levels) == 1 or last - first != len(levels) - 1:
        return None
    low, high = value_text(levels[0]), value_text(levels[-1])
    if first == 0:
        return f"{name} <= {high}"
    return f"{name} >= {low}" if last == len(feature.levels) - 1 else f"{low} <= {name} <= {high}"
