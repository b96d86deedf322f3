"""How each database spells names and values, and what it cannot hold.

sqlglot writes the names, the text and the casts. It does not look after exactness, so the rest is here.
"""

import datetime as dt
import math
import re
import sys
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

from dtree_fp.data.errors import DataError, suggestion
from dtree_fp.data.schema import Feature

try:
    from sqlglot import exp
except ImportError:
    raise ImportError('SQL needs the extra "sql"; from a checkout, run: pip install ".[sql]"') from None


@dataclass(frozen=True)
class Dialect:
    """A database, by sqlglot's name for it. In ``nan_to_null``, ``{0}`` is a float."""

    name: str
    nan_to_null: str = "NULLIF({0}, 'NaN')"
    has_infinity: bool = True
    has_booleans: bool = True
    has_nanoseconds: bool = False
    ignores_case: bool = True
    bad_in_names: str = ""
    most_bytes: int = 10**9
    most_terms: int = 10**9

    def column(self, name: str) -> str:
        if not name or set(name) & set(self.bad_in_names):
            raise DataError(f"{self.name} allows no column named {name!r}; rename it and fit again.")
        return self._quoted(self._writable(name))

    def _quoted(self, name: str) -> str:
        return exp.to_identifier(name, quoted=True).sql(self.name)

    def text(self, value: str) -> str:
        return exp.Literal.string(self._writable(value)).sql(self.name)

    def _writable(self, words: str) -> str:
        if re.search("[\0\ud800-\udfff]", words):
            raise DataError(f"SQL cannot hold the text {words!r}; remove the odd character and fit again.")
        return words

    def cast(self, sql: str, to: str) -> str:
        return exp.Cast(this=exp.Var(this=sql), to=exp.DataType.build(to)).sql(self.name)

    def known(self, number: str) -> str:
        """A float with NULL for NaN, which most databases take for the greatest number."""
        return self.nan_to_null.format(number)

    def boolean(self, value: bool) -> str:
        return str(value).upper() if self.has_booleans else str(int(value))

    def number(self, value: float) -> str:
        """A literal that is this float exactly, and a float in type: without an exponent it is a decimal."""
        if math.isfinite(value):
            return repr(value) if "e" in repr(value) else f"{value!r}e0"
        if not self.has_infinity:
            raise DataError(f"{self.name} has no {value} for a level or class; replace it and fit again.")
        return self.cast("'Infinity'" if value > 0 else "'-Infinity'", "DOUBLE")

    def comparand(self, value: float) -> str:
        """A number to compare a float with. A short decimal reads better, and converts exactly."""
        literal = self.number(value)
        is_short = literal.endswith("e0") and len(literal) <= 17
        return literal.removesuffix("e0").removesuffix(".0") if is_short else literal

    def comparison(self, operator: str, bound: Any, feature: Feature) -> str:
        """What follows a column's value, such as ``<= 2.5``."""
        if isinstance(bound, float):
            if math.isinf(bound) and not self.has_infinity:
                # Every value lies on one side of the bound, as it does of the last finite number.
                sides = ("<=", ">") if bound > 0 else ("<", ">=")
                operator, bound = sides[operator[0] == ">"], math.copysign(sys.float_info.max, bound)
            return f"{operator} {self.comparand(bound)}"
        if feature.kind == "datetime" and self.has_nanoseconds and operator in ("<=", ">"):
            # predict drops nanoseconds, so all of the bound's microsecond goes with it.
            operator, bound = "<" if operator == "<=" else ">=", bound + dt.timedelta(microseconds=1)
        return f"{operator} {self.time(bound, feature)}"

    def time(self, moment: dt.date, feature: Feature) -> str:
        to = "DATE" if feature.kind == "date" else "TIMESTAMPTZ" if feature.utc else "TIMESTAMPNTZ"
        return self.cast(f"'{moment}'", to)

    def time_column(self, column: str, feature: Feature) -> str:
        """A column's value, fit to be compared with `time`."""
        return column


class SQLite(Dialect):
    """Times are ISO text. Numbers are parsed with a little more than double precision, then rounded again."""

    def _quoted(self, name: str) -> str:
        # In double quotes, a name that matches no column would be taken for text.
        return exp.to_identifier(name, quoted=True).sql("mysql")

    def number(self, value: float) -> str:
        if math.isinf(value):
            return "9e999" if value > 0 else "-9e999"
        if 0 < abs(value) < 1e-250:  # Out here it rounds more often still, but a power of two scales exactly.
            return f"({self._safely_rounded(value * 2.0**400)} / {self._safely_rounded(2.0**400)})"
        return self._safely_rounded(value)

    def _safely_rounded(self, value: float) -> str:
        """The shortest spelling, unless that is nearly halfway to the next float."""
        gap = math.ulp(math.nextafter(value, 0))
        is_safe = abs(Fraction(repr(value)) - Fraction(value)) < Fraction(gap) * 12 / 25
        return super().number(value) if is_safe else f"{value:.17e}"

    def time(self, moment: dt.date, feature: Feature) -> str:
        if not isinstance(moment, dt.datetime):
            return f"julianday('{moment}')"
        # Without trailing zeros, this sorts before every other spelling of the same time.
        spelling = moment.replace(tzinfo=None).isoformat(" ", "microseconds")
        return f"'{spelling[:10]}{spelling[10:].rstrip('0:. ')}'"

    def time_column(self, column: str, feature: Feature) -> str:
        if feature.kind == "date":
            return f"julianday({column})"
        if not feature.utc:
            return f"replace({column}, 'T', ' ')"
        # datetime() applies the offset, but would round the fraction, which is therefore taken round it.
        tail = f"substr({column}, 20)"
        seconds = f"datetime(substr({column}, 1, 19) || ltrim({tail}, '.0123456789'))"
        return f"{seconds} || substr(printf('%.9f', '0' || {tail}), 2)"


class MySQL(Dialect):
    """A time with an offset must lie between 1970 and 2038, so the column is brought to UTC instead."""

    def time(self, moment: dt.date, feature: Feature) -> str:
        if not isinstance(moment, dt.datetime):
            return super().time(moment, feature)
        return self.cast(f"'{moment.replace(tzinfo=None)}'", "DATETIME(6)")

    def time_column(self, column: str, feature: Feature) -> str:
        # AT TIME ZONE would drop the fraction of a second.
        in_utc = f"CAST('1970-01-01' AS DATETIME(6)) + INTERVAL UNIX_TIMESTAMP({column}) SECOND"
        return f"({in_utc})" if feature.utc else column


class Spark(Dialect):
    """``${name}`` is replaced by a setting before the query is parsed, even between quotes."""

    def column(self, name: str) -> str:
        if "${" in name:
            raise DataError(
                f"Spark reads a setting into the name {name!r}; rename that column and fit again."
            )
        return super().column(name)

    def text(self, value: str) -> str:
        return super().text(value).replace("${", "$\\u007B")


class SQLServer(Dialect):
    """Text without ``N`` loses what the code page lacks, and a backslash swallows a line break after it."""

    def text(self, value: str) -> str:
        quoted = super().text
        return " + ".join(f"N{quoted(part)}" for part in re.split(r"(?<=\\)(?=[\r\n])", value))

    def number(self, value: float) -> str:
        if 0 < abs(value) < sys.float_info.min:
            raise DataError(f"SQL Server takes {value} for 0; rescale the column and fit again.")
        return super().number(value)


# The limits leave room for the query round the expression.
DIALECTS = {
    dialect.name: dialect
    for dialect in (
        SQLite("sqlite", nan_to_null="{0}", has_booleans=False, has_nanoseconds=True),
        Dialect("duckdb", has_nanoseconds=True),
        Dialect("postgres", ignores_case=False),
        MySQL("mysql", nan_to_null="{0}", has_infinity=False, most_bytes=60_000_000),
        Dialect(
            "bigquery",
            nan_to_null="IF(IS_NAN({0}), NULL, {0})",
            bad_in_names='!"$()*,./;?@[\\]^`{}~',
            most_bytes=1_000_000,
        ),
        Dialect("snowflake", has_nanoseconds=True, ignores_case=False),
        Spark("spark"),
        SQLServer(
            "tsql",
            nan_to_null="{0}",
            has_infinity=False,
            has_booleans=False,
            has_nanoseconds=True,
            most_bytes=100_000_000,
            most_terms=65_000,
        ),
    )
}
ALIASES = {"postgresql": "postgres", "sqlserver": "tsql", "mssql": "tsql"}


def dialect_named(name: str) -> Dialect:
    """The dialect that a user asks for."""
    key = str(name).lower().replace(" ", "")
    if (dialect := DIALECTS.get(ALIASES.get(key, key))) is None:
        raise DataError(f"There is no dialect {name!r}. {suggestion(name, DIALECTS)}")
    return dialect
