"""A model as the source of a Python function that needs nothing else."""

import datetime as dt
import keyword
import math
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import count
from typing import Any

from dtree_fp.data.schema import Feature, Label
from dtree_fp.export.ladder import Ladder, Way, answers, comparisons, ladder_of
from dtree_fp.model.conditions import Bound, Condition, Interval, Levels
from dtree_fp.model.rules import Conditions, Model, checked_model

# Python itself gives up at 100 levels of indentation, and at a few thousand ``elif``.
DEEPEST_NESTING = 16
LONGEST_CLIMB = 200

INDENT = "    "
RESERVED = frozenset({"row", "float", *keyword.kwlist})

HELPERS = {
    "_level": '''\
def _level(cell):
    """A plain Python value, or None if it is missing."""
    if _missing(cell):
        return None
    return cell.item() if hasattr(cell, "item") else cell
''',
    "_text": '''\
def _text(cell):
    """Text, by which a level such as an interval is known too. None if it is missing."""
    if _missing(cell):
        return None
    return cell if isinstance(cell, str) else str(cell)
''',
    "_number": '''\
def _number(cell):
    """A 64-bit float. A missing one is NaN, which fails every comparison."""
    return float("nan" if _missing(cell) else cell)
''',
    "_time": '''\
def _time(cell):
    """ISO text, which sorts as time does; in UTC if it has a zone. None if it is missing."""
    if _missing(cell):
        return None
    cell = getattr(cell, "start_time", cell)  # pandas' Period
    if hasattr(cell, "astype"):  # NumPy's datetime64
        cell = cell.astype("datetime64[us]").item()
    if not hasattr(cell, "hour"):
        return cell.isoformat()
    if cell.tzinfo is not None:
        cell = cell.replace(tzinfo=None) - cell.utcoffset()
    return cell.isoformat(" ", "microseconds").removesuffix(".000000").removesuffix(" 00:00:00")
''',
    "_missing": """\
def _missing(cell):
    try:
        return cell is None or bool(cell != cell)
    except TypeError:  # pandas.NA
        return True
""",
}


def to_python(model: Model, *, probability_of: Label | None = None, rule_number: bool = False) -> str:
    """Source that imports nothing and defines ``predict(row)``, where a row maps column names to values.

    The function returns what `predict` does or, if asked, the ``probability_of`` one class or the
    ``rule_number``. It is nested if/elif/else while that is readable, and otherwise returns early.

    >>> import dtree_fp as dt
    >>> branch = dt.Branch(dt.cut("age", 17), [dt.Leaf("child"), dt.Leaf("adult")])
    >>> tree = dt.Tree(branch, dt.Schema([dt.Feature("age")], "group", ["adult", "child"]))
    >>> print(dt.to_python(tree))  # doctest: +ELLIPSIS
    def predict(row):
        age = _number(row["age"])
    <BLANKLINE>
        if age > 17:
            return "adult"
        else:
            return "child"
    ...
    """
    results = answers(checked_model(model), probability_of, rule_number)
    ladder = ladder_of(model, _catch_all_last)
    nested = ladder.depth <= DEEPEST_NESTING and ladder.climb <= LONGEST_CLIMB
    ladder = ladder if nested else ladder_of(model)
    features = ladder.features(model.schema)
    variables = _variables(features)
    readings = [f"{INDENT}{variables[f.name]} = {_reader(f)}(row[{_literal(f.name)}])\n" for f in features]

    def premise(conditions: Conditions) -> str:
        tests = [_test(variables[name], model.schema.feature(name), each) for name, each in conditions]
        if len(tests) == 1:
            return " or ".join(tests[0])
        return " and ".join(f"({' or '.join(ways)})" if len(ways) > 1 else ways[0] for ways in tests)

    body = "".join(_statements(ladder, premise, results, nested))
    function = f"def predict(row):\n{''.join(readings)}\n{body}" if features else f"def predict(row):\n{body}"
    needed = {helper for feature in features for helper in (_reader(feature), "_missing")}
    return "\n\n".join([function, *(source for name, source in HELPERS.items() if name in needed)])


def _catch_all_last(ways: list[Way]) -> list[Way]:
    """Leave to ``else`` the child that takes unseen levels or missing numbers, which then need no mention."""

    def rank(way: Way) -> int:
        condition = way[0]
        if condition.empty:
            return -1
        return condition.complement if isinstance(condition, Levels) else condition.missing

    return sorted(ways, key=rank)


def _statements(
    ladder: Ladder, premise: Callable[[Conditions], str], results: Sequence[Any], nested: bool
) -> Iterator[str]:
    pending: list[tuple[Ladder | str, int]] = [(ladder, 1)]
    while pending:
        item, depth = pending.pop()
        if isinstance(item, str):
            yield f"{INDENT * depth}{item}\n"
            continue
        block: list[tuple[Ladder | str, int]] = []
        for conditions, inner in item.rungs:
            opening = "elif" if nested and block else "if"
            block += (f"{opening} {premise(conditions)}:", depth), (inner, depth + 1)
        ending = f"return {_literal(results[item.otherwise])}"
        block += [("else:", depth), (ending, depth + 1)] if nested and block else [(ending, depth)]
        pending += reversed(block)


def _reader(feature: Feature) -> str:
    if not feature.has_levels:
        return "_number" if feature.kind == "number" else "_time"
    return "_text" if all(isinstance(level, str) for level in feature.levels) else "_level"


def _variables(features: Sequence[Feature]) -> Mapping[str, str]:
    """A distinct identifier for each feature, as close to its name as Python allows."""
    variables: dict[str, str] = {}
    taken, suffixes = set(RESERVED), count(2)
    for feature in features:
        # Python reads identifiers in this form, so two spellings could be one variable.
        letters = unicodedata.normalize("NFKC", feature.name)
        stem = re.sub("_+", "_", "".join(c if f"x{c}".isidentifier() else "_" for c in letters)).strip("_")
        variable = stem = stem if stem.isidentifier() else f"x{stem}"
        variable += "_" if variable in RESERVED else ""
        while variable in taken:
            variable = f"{stem}_{next(suffixes)}"
        taken.add(variable)
        variables[feature.name] = variable
    return variables


def _test(variable: str, feature: Feature, condition: Condition) -> list[str]:
    """Expressions of which one holds if the condition does."""
    if feature.kind == "number":
        missing, known = f"_missing({variable})", f"not _missing({variable})"
    else:
        missing, known = f"{variable} is None", f"{variable} is not None"
    if condition.empty or condition.full:
        return [missing if condition.empty else known]
    if isinstance(condition, Levels):
        among = _among(variable, feature, condition)
        if condition.missing == condition.complement:  # None is among no levels.
            return [among]
        return [among, missing] if condition.missing else [f"{among} and {known}"]
    within = _within(variable, condition)
    if condition.missing:
        return [missing, within]
    return [within if feature.kind == "number" else f"{known} and {within}"]


def _within(variable: str, interval: Interval) -> str:
    *lower, (operator, bound) = comparisons(interval)
    opening = "".join(f"{_threshold(low)} {above.replace('>', '<')} " for above, low in lower)
    return f"{opening}{variable} {operator} {_threshold(bound)}"


def _threshold(bound: Bound) -> str:
    """A number without a needless fraction, or a time in the words of the ``_time`` helper."""
    if isinstance(bound, dt.date):
        return _literal(str(bound).removesuffix("+00:00").removesuffix(" 00:00:00"))
    return _literal(bound).removesuffix(".0")


def _among(variable: str, feature: Feature, condition: Levels) -> str:
    levels = list(map(_literal, feature.spellings(condition.levels)))
    if len(levels) == 1:
        return f"{variable} {'!=' if condition.complement else '=='} {levels[0]}"
    return f"{variable} {'not in' if condition.complement else 'in'} {{{', '.join(levels)}}}"


def _literal(value: Any) -> str:
    if isinstance(value, str):
        quoted = str.__repr__(value)  # Not an enum's own repr.
        return quoted if '"' in value else f'"{quoted[1:-1]}"'
    return f'float("{value}")' if isinstance(value, float) and math.isinf(value) else repr(value)
