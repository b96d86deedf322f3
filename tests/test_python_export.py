import ast
import math
from datetime import UTC, date, datetime, timedelta, timezone
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest
from awkward_models import chain, every_kind, models, outputs, stump
from hypothesis import example, given

import dtree_fp as dt
from dtree_fp.testing import edge_rows


def compiled(model, **output):
    namespace = {}
    exec(dt.to_python(model, **output), namespace)
    return namespace["predict"]


def body(model):
    return dt.to_python(model).split("\n\n\n")[0]


@given(models(mixed=True))
@example(every_kind())
def test_the_source_gives_what_predict_gives(model):
    rows = edge_rows(model)
    for output, right in outputs(model):
        found, expected = list(map(compiled(model, **output), rows)), right(model, rows).tolist()
        assert list(map(repr, found)) == list(map(repr, expected))


def test_adult(reference):
    train, test = (pd.read_csv(reference / "data" / f"adult.{part}.csv.gz") for part in ("train", "test"))
    tree = dt.fit(train)
    assert list(map(compiled(tree), test.to_dict("records"))) == dt.predict(tree, test).tolist()


def test_alternating_classes_give_source_that_compiles():
    tree = dt.fit({"x": range(120), "y": [0, 1] * 60})
    assert list(map(compiled(tree), [{"x": x} for x in range(120)])) == [0, 1] * 60


def test_an_unseen_level_goes_to_the_heavier_side():
    assert compiled(dt.fit({"x": ["a", "a", "b"], "y": [0, 0, 1]}))({"x": "z"}) == 0


def test_the_source_imports_nothing():
    source = ast.parse(dt.to_python(every_kind()))
    assert {type(statement) for statement in source.body} == {ast.FunctionDef}
    assert not any(isinstance(node, ast.Import | ast.ImportFrom) for node in ast.walk(source))


def test_a_tree_reads_as_if_and_else():
    ages = dt.Branch(dt.cut("age in years", 17, 64.5), [dt.Leaf("no"), dt.Leaf("yes"), dt.Leaf("no")])
    joined = dt.Branch(dt.cut("joined", date(2024, 3, 1)), [dt.Leaf("yes"), dt.Leaf("no")])
    features = [
        dt.Feature("class", "category", "abc"),
        dt.Feature("age in years"),
        dt.Feature("joined", "date"),
    ]
    root = dt.Branch(dt.group("class", ["a", "c"]), [ages, joined])
    assert body(dt.Tree(root, dt.Schema(features, "y", ["no", "yes"]))).splitlines() == [
        "def predict(row):",
        '    class_ = _text(row["class"])',
        '    age_in_years = _number(row["age in years"])',
        '    joined = _time(row["joined"])',
        "",
        '    if class_ in {"a", "c"}:',
        "        if 17 < age_in_years <= 64.5:",
        '            return "yes"',
        "        elif age_in_years > 64.5:",
        '            return "no"',
        "        else:",
        '            return "no"',
        '    elif joined is not None and joined > "2024-03-01":',
        '        return "no"',
        "    else:",
        '        return "yes"',
    ]


def test_rules_read_as_one_test_each():
    rules = [dt.Rule({"a": dt.Interval(high=1, missing=True), "b": dt.Interval(2)}, 1), dt.Rule({}, 3)]
    source = body(dt.RuleSet(rules, dt.Schema([dt.Feature("a"), dt.Feature("b")], "y", [1, 3])))
    assert source.endswith(
        "if (_missing(a) or a <= 1) and b > 2:\n        return 1\n    else:\n        return 3"
    )


NOON = datetime(2024, 3, 1, 12)
GAPS = [None, math.nan, np.float32("nan"), Decimal("nan"), pd.NA, pd.NaT, np.datetime64("NaT")]
ODD_CELLS = [
    (dt.Feature("x"), 0.1, [np.float32(0.1), np.float16(0.1), Decimal("0.1"), True, np.int8(0)]),
    (dt.Feature("x"), 2.0**53, [2**53 + 1, np.int64(2**53 + 1), 2**53 + 2, Decimal(2**53 + 1)]),
    (dt.Feature("x", "category", [0.1, 0.5]), [0.1], [np.float32(0.1), np.float64(0.1), Decimal("0.1")]),
    (dt.Feature("x", "category", [0, 2**53]), [2**53], [2**53 + 1, np.int64(2**53), np.float64(2**53)]),
    (dt.Feature("x", "category", ["a", "b"]), ["a"], [np.str_("a"), "A", "z"]),
    (dt.Feature("x", "date"), NOON.date(), [NOON, datetime(2024, 3, 1), np.datetime64("2024-03-02")]),
    (
        dt.Feature("x", "datetime"),
        NOON,
        [NOON.date(), pd.Timestamp(NOON) + pd.Timedelta(1), np.datetime64("2024-03-01T12:00:00.000001001")],
    ),
    (
        dt.Feature("x", "datetime", utc=True),
        NOON.replace(tzinfo=UTC),
        [
            NOON.replace(hour=14, tzinfo=timezone(timedelta(hours=2))),
            pd.Timestamp("2024-03-01 07:00:01", tz="America/New_York"),
        ],
    ),
]


@pytest.mark.parametrize(("feature", "point", "cells"), ODD_CELLS)
def test_cells_of_any_type_are_read_as_predict_reads_them(feature, point, cells):
    tree = stump((dt.group if feature.has_levels else dt.cut)("x", point), feature)
    rows = [{"x": cell} for cell in [*cells, *GAPS]]
    found = list(map(compiled(tree), rows))
    assert found == [dt.predict_one(tree, row) for row in rows]
    assert set(found) == {"left", "right"}


@pytest.mark.parametrize(("depth", "features"), [(30, 1), (120, 1), (5000, 1), (3000, 3000)])
def test_depth_is_no_limit_and_costs_a_few_lines_a_level(depth, features):
    tree = chain(depth, features)
    rows = [dict.fromkeys(tree.schema.names, x) for x in [None, *range(0, 2 * depth, depth // 10 + 1)]]
    assert list(map(compiled(tree, rule_number=True), rows)) == dt.rule_numbers(tree, rows).tolist()
    assert len(dt.to_python(tree)) < 1000 + 100 * depth


def test_thousands_of_children_or_rules_compile():
    tree = stump(dt.cut("x", *range(3999)), classes=range(4000))
    for model in (tree, dt.to_rules(tree)):
        assert [compiled(model)({"x": x}) for x in (None, 3500.5)] == [0, 3501]


@pytest.mark.parametrize(
    ("model", "output", "words"),
    [
        (every_kind(), {"probability_of": "maybe"}, "'maybe', which is not one of the classes; choose from"),
        (every_kind(), {"probability_of": "it's", "rule_number": True}, "both"),
        (dt.Tree(dt.Leaf(1.5), dt.Schema([])), {"probability_of": 1.5}, "regression"),
        ("model.json", {}, "pass a Tree or a RuleSet"),
    ],
)
@pytest.mark.parametrize("export", ["to_python", "to_sql", "to_expr"])
def test_a_request_without_meaning_is_refused(export, model, output, words):
    with pytest.raises(dt.DataError, match=words):
        getattr(dt, export)(model, **output)
