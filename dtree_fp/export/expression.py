"""A model as a narwhals expression, which scores a frame where it lives."""

import datetime as dt
import operator
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache, reduce
from typing import TYPE_CHECKING, Any

from dtree_fp.data.errors import DataError
from dtree_fp.data.schema import MICROSECOND, Feature, Label, microseconds
from dtree_fp.export.ladder import (
    Ladder,
    answer_type,
    answers,
    comparisons,
    in_groups,
    ladder_of,
    level_type,
    typed,
)
from dtree_fp.model.bulk import collector_paused
from dtree_fp.model.conditions import Bound, Condition, Interval, Levels
from dtree_fp.model.rules import Conditions, Model, checked_model

if TYPE_CHECKING:
    from narwhals import Expr

OPERATORS: Mapping[str, Callable[["Expr", float], "Expr"]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


def to_expr(model: Model, *, probability_of: Label | None = None, rule_number: bool = False) -> "Expr":
    """A narwhals expression over the model's columns, for pandas, Polars, Arrow, DuckDB, Dask or Spark.

    It gives what `predict` does or, if asked, the ``probability_of`` one class or the ``rule_number``, in a
    column named ``prediction``, ``probability`` or ``rule``.

    >>> import dtree_fp as dt, narwhals as nw, polars as pl
    >>> branch = dt.Branch(dt.cut("age", 17), [dt.Leaf("child"), dt.Leaf("adult")])
    >>> tree = dt.Tree(branch, dt.Schema([dt.Feature("age")], "group", ["adult", "child"]))
    >>> nw.from_native(pl.DataFrame({"age": [9, 40]})).with_columns(dt.to_expr(tree)).rows()
    [(9, 'child'), (40, 'adult')]
    """
    import narwhals as nw

    results = answers(checked_model(model), probability_of, rule_number)
    if rule_number:
        return _decision(model, results).alias("rule")
    # Whole numbers pass through every library's nulls unchanged, as labels do not.
    codes = {result: code for code, result in enumerate(dict.fromkeys(results))}
    holds = answer_type(results)
    dtype = {"text": nw.String(), "boolean": nw.Boolean(), "integer": nw.Int64(), "float": nw.Float64()}[
        holds
    ]
    values = [typed(result, holds) for result in codes]
    decision = _decision(model, [codes[result] for result in results])
    answer = decision.replace_strict(
        list(codes.values()), values, default=nw.lit(values[0]), return_dtype=dtype
    )
    return answer.alias("prediction" if probability_of is None else "probability")


def _decision(model: Model, codes: list[int]) -> "Expr":
    """The code of the rule that decides each row: the first that is not null, rung by rung."""
    import narwhals as nw

    ladder = ladder_of(model)
    if not ladder.rungs:  # A literal alone would make one row, not one for each.
        return (nw.nth(0).is_null().cast(nw.Int64) * 0 + codes[ladder.otherwise]).cast(nw.Int64)
    columns = {feature.name: Column.of(feature) for feature in ladder.features(model.schema)}
    test = cache(lambda name, condition: columns[name].test(condition))
    literal = cache(lambda code: nw.lit(code, nw.Int64))

    def premise(conditions: Conditions) -> "Expr":
        return _all(in_groups([test(*pair) for pair in conditions], _all))

    built: dict[Ladder, Expr] = {}
    with collector_paused():
        for each in reversed(list(ladder.walk())):
            choices = [
                nw.when(premise(conditions)).then(built.pop(inner)) for conditions, inner in each.rungs
            ]
            last = literal(codes[each.otherwise])
            built[each] = nw.coalesce(in_groups([*choices, last], nw.coalesce)) if choices else last
    return built[ladder].cast(nw.Int64)


def _all(tests: list["Expr"]) -> "Expr":
    return reduce(operator.and_, tests)


@dataclass(frozen=True, eq=False)
class Column:
    """A feature in a frame: its ``value`` as `predict` compares it, and where it is ``missing``."""

    feature: Feature
    value: "Expr"
    missing: "Expr"
    holds_floats: bool = False

    @staticmethod
    def of(feature: Feature) -> "Column":
        import narwhals as nw

        column = nw.col(_checked_name(feature.name))
        if feature.kind == "date":
            return Column(feature, column.cast(nw.Datetime("us")), column.is_null())
        if feature.kind == "datetime":
            local = column.dt.convert_time_zone("UTC").dt.replace_time_zone(None) if feature.utc else column
            return Column(feature, local, column.is_null())
        match level_type(feature) if feature.has_levels else "float":
            case "text":
                return Column(feature, column.cast(nw.String), column.is_null())
            case "integer":
                return Column(feature, column, column.is_null())
        number = column.cast(nw.Float64)
        return Column(feature, number, column.is_null() | number.is_nan(), holds_floats=True)

    def test(self, condition: Condition) -> "Expr":
        """True or false, never null. Libraries disagree on how nulls and NaN compare, so neither decides."""
        if condition.empty or condition.full:
            return self.missing if condition.empty else ~self.missing
        passes = self._within(condition) if isinstance(condition, Interval) else self._among(condition)
        return passes | self.missing if condition.missing else passes & ~self.missing

    def _within(self, interval: Interval) -> "Expr":
        return _all([self._compared(sign, bound) for sign, bound in comparisons(interval)])

    def _compared(self, sign: str, bound: Bound) -> "Expr":
        if not isinstance(bound, dt.date):
            return OPERATORS[sign](self.value, bound)
        last = _moment(bound) - MICROSECOND if sign in ("<", ">=") else _moment(bound)
        # The first test is exact on a column coarser than microseconds, and the second on a finer one.
        early = (self.value <= last) | (self.value < last + MICROSECOND)
        return early if sign in ("<", "<=") else ~early

    def _among(self, condition: Levels) -> "Expr":
        levels: list[Any] = self.feature.spellings(condition.levels)
        if self.holds_floats:
            levels = [*map(float, levels), *([0.0, -0.0] if 0 in levels else [])]  # Arrow has two zeros.
        return ~self.value.is_in(levels) if condition.complement else self.value.is_in(levels)


def _checked_name(name: str) -> str:
    if name in ("", "*") or (name.startswith("^") and name.endswith("$")):
        raise DataError(f"Frames take {name!r} for a pattern, not a name; rename that column and fit again.")
    return name


def _moment(bound: dt.date) -> "Expr":
    """A time as a day plus a duration, since Spark would read a bare one in the local zone."""
    import narwhals as nw

    day = dt.date(bound.year, bound.month, bound.day)
    since_midnight = (microseconds(bound) - microseconds(day)) * MICROSECOND
    return nw.lit(day).cast(nw.Datetime("us")) + since_midnight
