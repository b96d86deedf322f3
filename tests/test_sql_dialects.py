"""What is particular to each SQL dialect. Those with no engine at hand are parsed back."""

import math
import random
import sqlite3
import struct
import sys
from contextlib import closing
from datetime import UTC, datetime

import pyarrow as pa
import pytest
import sqlglot
from awkward_models import chain, every_kind, stump
from engines import on_sqlite
from sqlglot import exp

import dtree_fp as dt
from dtree_fp.export.dialects import DIALECTS


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_dialect_parses_back_with_its_names_and_text_intact(dialect):
    name = "it's 色" if dialect == "bigquery" else 'a"b`c]\\ 色'
    texts = ["it's", "a\\", "two\nlines", "青绿", "'; --"]
    tree = stump(dt.group(name, texts[:3]), dt.Feature(name, "category", texts), texts[3:])
    parsed = sqlglot.parse_one(dt.to_sql(tree, dialect), dialect)
    assert {column.name for column in parsed.find_all(exp.Column)} == {name}
    assert {text.this for text in parsed.find_all(exp.Literal, exp.National)} == set(texts)


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_kind_of_feature_is_one_flat_case(dialect):
    tree = dt.from_json(dt.to_json(every_kind()).replace('a\\"b', "words"))
    parsed = sqlglot.parse_one(dt.to_sql(tree, dialect, probability_of="it's"), dialect)
    assert {column.name for column in parsed.find_all(exp.Column)} == set(tree.schema.names)  # No bare inf.
    [case] = parsed.find_all(exp.Case)
    assert len(case.args["ifs"]) == len(dt.leaves(tree)) - 1


def test_a_small_model_has_each_rule_in_full_and_in_order():
    inner = dt.Branch(dt.cut("age", 30.5), [dt.Leaf(1), dt.Leaf(3)])
    root = dt.Branch(dt.cut("age", 18), [dt.Leaf(3), inner])
    assert dt.to_sql(dt.Tree(root, dt.Schema([dt.Feature("age")], "y", [1, 3])), "mysql").splitlines() == [
        "CASE",
        "  WHEN (CAST(`age` AS DOUBLE) <= 18 OR CAST(`age` AS DOUBLE) IS NULL) THEN 3",
        "  WHEN CAST(`age` AS DOUBLE) > 18 AND CAST(`age` AS DOUBLE) <= 30.5 THEN 1",
        "  ELSE 3",
        "END",
    ]


def test_a_deep_tree_costs_one_test_a_level():
    assert len(dt.to_sql(chain(2000, features=2000))) < 100 * 2000


def test_sqlite_reports_a_misspelt_column():
    with pytest.raises(sqlite3.OperationalError, match="no such column: age"):
        on_sqlite(stump(dt.cut("age", 18)), pa.table({"aeg": [1.0]}))


def test_sqlite_reads_every_float_exactly():
    draws = random.Random(0)
    numbers = [struct.unpack("d", draws.randbytes(8))[0] for _ in range(5000)]
    numbers += [round(draws.uniform(-100, 100), draws.randrange(14)) for _ in range(5000)]
    with closing(sqlite3.connect(":memory:")) as database:
        for number in [0.0, 5e-324, sys.float_info.max, math.inf, *filter(math.isfinite, numbers)]:
            assert database.execute(f"SELECT {DIALECTS['sqlite'].comparand(number)}").fetchone() == (number,)


@pytest.mark.parametrize(
    ("zone", "earlier", "later"),
    [
        (None, ["2024-03-01", "2024-03-01 10:00", "2024-03-01T10:00:00.000"], ["2024-03-01 10:00:00.5"]),
        (
            UTC,
            ["2024-03-01T10:00:00Z", "2024-03-01 12:00+02:00", "2024-03-01 10:59:59.999999+01:00"],
            ["2024-03-01 05:00:00.000001-05:00", "2024-03-01 10:00:01"],
        ),
    ],
)
def test_sqlite_reads_each_iso_spelling_of_a_time(zone, earlier, later):
    tree = stump(
        dt.cut("x", datetime(2024, 3, 1, 10, tzinfo=zone)), dt.Feature("x", "datetime", utc=bool(zone))
    )
    assert on_sqlite(tree, pa.table({"x": earlier + later})) == ["left"] * len(earlier) + ["right"] * len(
        later
    )


def test_sql_server_gets_unicode_text_and_no_booleans():
    tree = stump(dt.group("x", [True]), dt.Feature("x", "category", [False, True]), ["青", "a\\\nb"])
    assert dt.to_sql(tree, "SQL Server") == "CASE\n  WHEN [x] = 1 THEN N'青'\n  ELSE N'a\\' + N'\nb'\nEND"


@pytest.mark.parametrize("dialect", ["mysql", "tsql"])
@pytest.mark.parametrize(("bound", "words"), [(math.inf, "<= 1.797"), (-math.inf, "< -1.797")])
def test_without_infinities_the_last_finite_number_stands_in(dialect, bound, words):
    assert words in dt.to_sql(stump(dt.cut("x", bound)), dialect)


TWINS = dt.Tree(
    stump(dt.cut("a", 1)).root, dt.Schema([dt.Feature("a"), dt.Feature("A")], "y", ["left", "right"])
)


@pytest.mark.parametrize(
    ("model", "dialect", "words"),
    [
        (every_kind(), "postgress", "Did you mean 'postgres'"),
        (every_kind(), "bigquery", "allows no column named 'a.b'"),
        (stump(dt.cut("", 1)), "postgres", "allows no column named ''"),
        (stump(dt.cut("${x}", 1)), "spark", "rename"),
        (stump(dt.cut("x", 1), classes=["a\0", "b"]), "sqlite", "cannot hold the text"),
        (stump(dt.cut("x", 1), classes=[0.5, math.inf]), "mysql", "has no inf"),
        (stump(dt.cut("x", 5e-324)), "tsql", "takes 5e-324 for 0"),
        (TWINS, "duckdb", "letter case"),
        (stump(dt.cut("x", 1), classes=["a" * 2**20, "b"]), "bigquery", "has room for 1,000,000; prune"),
        (stump(dt.group("x", range(66_000)), dt.Feature("x", "category", range(66_000))), "tsql", "65,000"),
    ],
    ids=lambda part: part if isinstance(part, str) else "",
)
def test_what_a_database_cannot_hold_is_refused(model, dialect, words):
    with pytest.raises(dt.DataError, match=words):
        dt.to_sql(model, dialect)


def test_the_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "sqlglot", None)
    monkeypatch.delitem(sys.modules, "dtree_fp.export.dialects")
    with pytest.raises(ImportError, match=r'pip install "\.\[sql\]"'):
        dt.to_sql(every_kind())
