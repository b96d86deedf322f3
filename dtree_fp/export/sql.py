"""A model as one SQL expression: a flat ``CASE``, since databases allow few levels of nesting."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

from dtree_fp.data.errors import DataError
from dtree_fp.data.schema import Feature, Label, Schema
from dtree_fp.export.ladder import (
    ColumnType,
    Ladder,
    answer_type,
    answers,
    comparisons,
    in_groups,
    ladder_of,
    level_type,
)
from dtree_fp.model.conditions import Condition, Interval, Levels
from dtree_fp.model.rules import Conditions, Model, checked_model, to_rules

if TYPE_CHECKING:
    from dtree_fp.export.dialects import Dialect

# Nobody reads more rules than this, so past it a WHEN leaves out what the ones before it have settled.
MOST_WHOLE_RULES = 200

LONGEST_LIST = 10_000  # Snowflake may refuse an IN of over 16,384.


def to_sql(
    model: Model, dialect: str = "sqlite", *, probability_of: Label | None = None, rule_number: bool = False
) -> str:
    """An expression over the model's columns, to put in a ``SELECT``.

    It gives what `predict` does or, if asked, the ``probability_of`` one class or the ``rule_number``. The
    ``dialect`` is sqlite, duckdb, postgres, mysql, bigquery, snowflake, spark or tsql (SQL Server).

    >>> import dtree_fp as dt
    >>> branch = dt.Branch(dt.group("faq", ["yes"]), [dt.Leaf("Basic"), dt.Leaf("None")])
    >>> schema = dt.Schema([dt.Feature("faq", "category", ["no", "yes"])], "plan", ["Basic", "None"])
    >>> print(dt.to_sql(dt.Tree(branch, schema), "postgres"))
    CASE
      WHEN "faq" = 'yes' THEN 'Basic'
      ELSE 'None'
    END
    """
    from dtree_fp.export.dialects import dialect_named

    results, target = answers(checked_model(model), probability_of, rule_number), dialect_named(dialect)
    ladder = ladder_of(to_rules(model) if len(results) <= MOST_WHOLE_RULES else model)
    features = ladder.features(model.schema)
    _check_names(features, model.schema, target)
    columns = {feature.name: Column.of(feature, target) for feature in features}
    *cases, (_, otherwise) = _cases(ladder)
    _check_size(_terms(cases), target.most_terms, "names and values", target)

    result_type = answer_type(results)
    test = cache(lambda name, condition: columns[name].test(condition))
    result = cache(lambda value: _literal(value, result_type, target))
    whens = "".join(
        f"  WHEN {_conjunction([test(*pair) for pair in conditions])} THEN {result(results[number])}\n"
        for conditions, number in cases
    )
    sql = f"CASE\n{whens}  ELSE {result(results[otherwise])}\nEND" if cases else result(results[otherwise])
    _check_size(len(sql.encode()), target.most_bytes, "bytes", target)
    # PostgreSQL takes even a literal with an exponent for a decimal.
    return target.cast(sql, "DOUBLE") if result_type == "float" else sql


@dataclass(frozen=True)
class Column:
    """A feature in SQL: the ``value`` to compare, and a form that is NULL unless it is ``known``."""

    feature: Feature
    dialect: "Dialect"
    holds: ColumnType | None
    value: str
    known: str

    @staticmethod
    def of(feature: Feature, dialect: "Dialect") -> "Column":
        name = dialect.column(feature.name)
        if feature.kind in ("date", "datetime"):
            return Column(feature, dialect, None, dialect.time_column(name, feature), name)
        if (holds := level_type(feature) if feature.has_levels else "float") != "float":
            return Column(feature, dialect, holds, name, name)
        number = dialect.cast(name, "DOUBLE")
        return Column(feature, dialect, holds, number, dialect.known(number))

    def test(self, condition: Condition) -> str:
        """True where the condition holds; elsewhere false or NULL, which a WHEN treats alike."""
        if condition.empty or condition.full:
            return f"{self.known} IS {'NULL' if condition.empty else 'NOT NULL'}"
        passes = self._within(condition) if isinstance(condition, Interval) else self._among(condition)
        return f"({passes} OR {self.known} IS NULL)" if condition.missing else passes

    def _subject(self, condition: Condition) -> str:
        """The plainer ``value`` will do wherever NaN fails the test anyway, or is to pass."""
        passes_nan = condition.high is None if isinstance(condition, Interval) else condition.complement
        return self.known if self.holds == "float" and passes_nan and not condition.missing else self.value

    def _within(self, interval: Interval) -> str:
        subject = self._subject(interval)
        ends = [self.dialect.comparison(*end, self.feature) for end in comparisons(interval)]
        return " AND ".join(f"{subject} {end}" for end in ends)

    def _among(self, condition: Levels) -> str:
        subject, negated = self._subject(condition), condition.complement
        levels = list(map(self._level, self.feature.spellings(condition.levels)))
        if len(levels) == 1:
            return f"{subject} {'<>' if negated else '='} {levels[0]}"
        lists = [", ".join(levels[at : at + LONGEST_LIST]) for at in range(0, len(levels), LONGEST_LIST)]
        tests = [f"{subject} {'NOT IN' if negated else 'IN'} ({each})" for each in lists]
        return tests[0] if len(tests) == 1 else f"({(' AND ' if negated else ' OR ').join(tests)})"

    def _level(self, level: Any) -> str:
        if self.holds == "float":
            return self.dialect.comparand(float(level))
        return _literal(level, self.holds, self.dialect)


def _literal(value: Any, holds: ColumnType | None, dialect: "Dialect") -> str:
    match holds:
        case "text":
            return dialect.text(value)
        case "boolean":
            return dialect.boolean(value)
        case "integer":
            return str(int(value))
    return dialect.number(float(value))


def _cases(ladder: Ladder) -> Iterator[tuple[Conditions, int]]:
    """Each rule's number, with the conditions that pick it out once those before it have failed."""
    pending: list[tuple[Conditions, Ladder | int]] = [((), ladder)]
    while pending:
        above, item = pending.pop()
        if isinstance(item, int):
            yield above, item
        else:
            pending.append((above, item.otherwise))
            pending += [(above + conditions, inner) for conditions, inner in reversed(item.rungs)]


def _conjunction(tests: list[str]) -> str:
    return " AND ".join(in_groups(tests, lambda group: f"({' AND '.join(group)})"))


def _terms(cases: Sequence[tuple[Conditions, int]]) -> int:
    """At least as many as the names and values in the expression: a test has five at most, and its levels."""
    tests = (condition for conditions, _ in cases for _, condition in conditions)
    return len(cases) + sum(2 + len(test.levels) if isinstance(test, Levels) else 5 for test in tests)


def _check_size(size: int, most: int, unit: str, dialect: "Dialect") -> None:
    if size > most:
        raise DataError(
            f"This model takes some {size:,} {unit} of SQL, and {dialect.name} has room for {most:,}; "
            "prune it, or score with dt.predict or dt.to_expr."
        )


def _check_names(used: Sequence[Feature], schema: Schema, dialect: "Dialect") -> None:
    spellings = Counter(map(str.lower, {*schema.names, *schema.columns}))
    for feature in used if dialect.ignores_case else ():
        if spellings[feature.name.lower()] > 1:
            raise DataError(
                f"{dialect.name} cannot tell the column {feature.name!r} from one that differs only in "
                "letter case; rename one of them and fit again."
            )
