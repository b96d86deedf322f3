"""Tables as datasets: forms, kinds, targets, weights, folds, and matching a table to a model."""

import datetime
import pickle
from collections import namedtuple
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import dtree_fp as dt

NAMES = ["size", "colour", "sold"]
ROWS = [[1.5, "red", "no"], [2, None, "no"], [None, "blue", "yes"], [4, "None", "yes"]]
COLUMNS = dict(zip(NAMES, map(list, zip(*ROWS, strict=True)), strict=True))
DAY, NOON = datetime.date(2024, 1, 2), datetime.datetime(2024, 1, 2, 12)


def one_column(cells, **keywords):
    return dt.dataset({"x": cells, "y": ["a"] * len(cells)}, **keywords)


@pytest.mark.parametrize(
    ("table", "keywords"),
    [
        (ROWS, {"names": NAMES}),
        (iter(ROWS), {"names": iter(NAMES)}),
        (np.array(ROWS, object), {"names": np.array(NAMES)}),
        ([dict(zip(NAMES, row, strict=True)) for row in ROWS], {}),
        ([{n: cell for n, cell in zip(NAMES, row, strict=True) if cell is not None} for row in ROWS], {}),
        ([namedtuple("Row", NAMES)(*row) for row in ROWS], {}),
        (dt.dataset(COLUMNS), {}),
        (COLUMNS, {"target": -1}),
    ],
)
def test_every_form_gives_the_same_dataset(table, keywords):
    data = dt.dataset(table, **keywords)
    assert data == dt.dataset(COLUMNS)
    assert data.column("colour").tolist() == ["red", None, "blue", "None"]
    assert data.labels.tolist() == COLUMNS["sold"]


@pytest.mark.parametrize(
    ("cells", "kind", "values"),
    [
        ([1, 2.5, Decimal("0.1")], "number", [1, 2.5, 0.1]),
        ([20180131, 20180132, float("inf")], "number", [20180131, 20180132, float("inf")]),
        ([2**60, 2**61], "number", [2**60, 2**61]),
        (np.array([0.5, 3], np.float16), "number", [0.5, 3]),
        ([True, False, None], "category", [True, False, None]),
        (np.array(["NA", "None"]), "category", ["NA", "None"]),
        (["a", float("nan")], "category", ["a", None]),
        (np.ma.array(["a", "b"], mask=[0, 1]), "category", ["a", None]),
        ([DAY, None], "date", [DAY, None]),
        (np.array(["2024-01", "NaT"], "M8[M]"), "date", [datetime.date(2024, 1, 1), None]),
        (list(np.array(["2024-01-02", "NaT"], "M8[D]")), "date", [DAY, None]),
        ([NOON, DAY], "datetime", [NOON, datetime.datetime(2024, 1, 2)]),
    ],
)
def test_kinds(cells, kind, values):
    data = one_column(cells)
    assert (data.schema.feature("x").kind, data.column("x").tolist()) == (kind, values)


def test_levels_and_classes_are_declared_or_sorted():
    table = {"x": [3, 1, 3], "z": ["b", "a", "b"], "y": ["q", "p", "q"]}
    plain = dt.dataset(table, categorical="x").schema
    declared = dt.dataset(table, categorical={"z": "b c a".split()}, classes=np.array(["q", "p"])).schema  # noqa: SIM905
    assert (plain.feature("x").levels, plain.feature("z").levels, plain.classes) == (
        (1, 3),
        ("a", "b"),
        ("p", "q"),
    )
    assert (declared.feature("z").levels, declared.classes) == (("b", "c", "a"), ("q", "p"))


@pytest.mark.parametrize(
    ("y", "keywords", "classes"),
    [
        ([1, 3], {}, (1, 3)),
        ([True, False], {}, (False, True)),
        ([0.5, 1], {}, ()),
        ([0.5, 1], {"task": "classification"}, (0.5, 1)),
        ([1, 3], {"task": "regression"}, ()),
        ([1, "a"], {"task": "classification"}, (1, "a")),
        (range(20), {}, tuple(range(20))),
        (np.array([[1], [3]]), {}, (1, 3)),
    ],
)
def test_the_task_follows_the_target(y, keywords, classes):
    data = dt.dataset([[0]] * len(y), y, **keywords)
    assert data.schema.classes == classes
    assert data.labels.tolist() == list(np.ravel(y) if isinstance(y, np.ndarray) else y)


@pytest.mark.parametrize(
    ("weights", "expected"),
    [("w", [1, 2, 4]), ([1, 2, 4], [1, 2, 4]), ({"b": 5}, [1, 1, 5]), ("balanced", [0.75, 0.75, 1.5])],
)
def test_weights(weights, expected):
    data = dt.dataset({"x": [0, 1, 2], "y": ["a", "a", "b"], "w": [1, 2, 4]}, weights=weights, ignore="w")
    assert (data.weights.tolist(), data.schema.names, data.schema.target) == (expected, ("x",), "y")
    assert data.column("w").tolist() == [1, 2, 4]


def test_rows_of_weight_zero_leave_no_trace():
    table = {"x": [1, 2, "stray"], "z": ["a", "b", "c"], "y": ["p", "q", None]}
    without = {name: cells[:2] for name, cells in table.items()}
    assert dt.dataset(table, weights=[1, 1, 0]) == dt.dataset(without)


def test_a_dataset_keeps_its_weights_and_ignored_columns_when_rebuilt():
    data = dt.dataset({"x": [0, 1], "cost": [3, 4], "y": ["a", "b"]}, weights=[1, 2], ignore=["cost"])
    assert dt.dataset(data) == data
    assert dt.dataset(data, categorical=["x"]).column("cost").tolist() == [3, 4]


@pytest.mark.parametrize("order", "CF")
def test_a_dataset_shares_nothing_with_its_source(order):
    matrix, y, weights = np.arange(6.0).reshape(3, 2).copy(order), np.array([0.5, 1, 2]), np.ones(3)
    data = dt.dataset(matrix, y, weights=weights)
    before = pickle.dumps(data)
    matrix[:], y[:], weights[:] = 9, 9, 9
    assert data == pickle.loads(before)
    assert not any(array.flags.writeable for array in (data.codes, data.y, data.weights))


def test_take_keeps_the_schema():
    data = dt.dataset(COLUMNS)
    for rows in ([2, 3], slice(2, None), np.array([False, False, True, True]), range(2, 4)):
        assert (data.take(rows).schema, data.take(rows).labels.tolist()) == (data.schema, ["yes", "yes"])
    assert len(data.take([])) == 0
    with pytest.raises(dt.DataError, match="positions below 4"):
        data.take([4])


@pytest.mark.parametrize(
    ("table", "keywords", "message"),
    [
        ([], {}, "empty"),
        ({"x": [], "y": []}, {}, "empty"),
        ([[1, 2], [3]], {}, "ragged: row 1"),
        ({"x": [1], "y": [1, 2]}, {}, "'y' has 2 values"),
        ([1, 2], {}, "Row 0 is 1"),
        ([np.array(1), np.array(2)], {}, "Row 0 is"),
        (np.zeros(3), {}, "reshape"),
        ("table.csv", {}, "dt.read"),
        (7, {}, "int"),
        ({"y": [1]}, {}, "no column to learn 'y'"),
        (ROWS, {"names": ["a", "a", "y"]}, "named 'a'"),
        (ROWS, {"names": ["a"]}, "1 names for 3 columns"),
        (COLUMNS, {"target": "Sold"}, "Did you mean 'sold'"),
        (COLUMNS, {"target": 3}, "target=3"),
        (COLUMNS, {"target": True}, "target=True"),
        (COLUMNS, {"ignore": ["color"]}, "Did you mean 'colour'"),
        (COLUMNS, {"ignore": 1.5}, "ignore=1.5"),
        (COLUMNS, {"y": "sold"}, "target='sold'"),
        (COLUMNS, {"y": [1]}, "1 values but the table has 4"),
        (COLUMNS, {"y": [1] * 4, "target": "sold"}, "not both"),
        (COLUMNS, {"target": "colour"}, "missing in 1 of 4 rows"),
        (COLUMNS, {"classes": ["no"]}, "holds 'yes'"),
        (COLUMNS, {"classes": "no"}, "pass a list"),
        (COLUMNS, {"classes": ["no", "yes", "no"]}, "repeat 'no'"),
        (COLUMNS, {"task": "regression"}, "holds text"),
        (COLUMNS, {"task": "ranking"}, "'classification' or 'regression'"),
        (COLUMNS, {"categorical": {"colour": ["red"]}}, "holds 'blue', 'None'"),
        (COLUMNS, {"categorical": {"colour": {"red", "blue", "None"}}}, "in the order"),
        (COLUMNS, {"weights": [1]}, "1 weights for 4 rows"),
        (COLUMNS, {"weights": [1, -1, 1, 1]}, "row 1 is -1"),
        (COLUMNS, {"weights": "size"}, "row 2 is nan"),
        (COLUMNS, {"weights": "colour"}, "more than numbers"),
        (COLUMNS, {"weights": [0] * 4}, "All weights are zero"),
        (COLUMNS, {"weights": {"maybe": 2}}, "'maybe'"),
        (COLUMNS, {"weights": "balance"}, "'balanced'"),
        ({"x": [1, 2], "y": [0.5, 1]}, {"weights": "balanced"}, "regression"),
        ({"x": [1, 2], "y": [0.5, float("inf")]}, {}, "too large"),
        ({"x": [1, 2], "y": [DAY, DAY]}, {}, "holds dates"),
        ([[0, y] for y in range(21)], {}, "task='classification' or task='regression'"),
        ([[0, f"id {y}"] for y in range(5001)], {}, "limit is 5,000"),
        (np.zeros((1, 100_001)), {}, "limit is 100,000"),
    ],
)
def test_bad_input_names_its_cause(table, keywords, message):
    with pytest.raises(dt.DataError, match=message):
        dt.dataset(table, **keywords)


@pytest.mark.parametrize(
    ("cells", "message"),
    [
        ([1, 2, "many"], "row 2 has 'many'"),
        ([2**60, 2**60 + 1, None], "too close"),
        ([float("nan"), 2**60, 2**60 + 1], "too close"),
        ([float(2**60), 2**60 + 1], "too close"),
        (np.array([2**63, 2**63 + 1], np.uint64), "too close"),
        (np.array([1, 2], "M8[ns]"), "too close"),
        (list(np.array([1, 2], "M8[ns]")), "too close"),
        ([10**400], "too large"),
        ([[1], [2]], "lists"),
        ([1j], "complex"),
        (np.array([1], "m8[s]"), "durations"),
        (list(np.array([1], "m8[ns]")), "durations"),
        ([NOON, NOON.replace(tzinfo=datetime.UTC)], "with and without a zone"),
    ],
)
def test_a_column_that_cannot_be_used_can_be_ignored(cells, message):
    with pytest.raises(dt.DataError, match=message):
        one_column(cells)
    assert dt.dataset(
        {"x": cells, "z": [0] * len(cells), "y": ["a"] * len(cells)}, ignore="x"
    ).schema.names == ("z",)


ANY_CELL = st.one_of(
    st.none(), st.booleans(), st.integers(), st.floats(), st.text(max_size=2), st.dates(), st.datetimes(),
    st.decimals(), st.fractions(), st.binary(max_size=1), st.timedeltas(), st.tuples(st.integers()),
    st.datetimes(timezones=st.just(datetime.timezone(datetime.timedelta(hours=5)))),
)  # fmt: skip


@given(
    st.lists(ANY_CELL, min_size=1, max_size=4), st.sampled_from([{}, {"categorical": "x"}, {"target": "x"}])
)
def test_any_cells_give_a_dataset_that_reads_them_again_or_a_data_error(cells, keywords):
    table = {"x": cells, "y": ["a"] * len(cells)}
    try:
        data = dt.dataset(table, **keywords)
    except dt.DataError:
        return
    tree = dt.fit(data)
    assert dt.evaluate(tree, table) == dt.evaluate(tree, data)
    assert len(data.column("x").tolist()) == len(cells)


def contents(data):
    return sorted(zip(data.column("x0").tolist(), data.labels.tolist(), strict=True))


@given(st.lists(st.tuples(st.integers(0, 9), st.sampled_from("abc")), min_size=3, max_size=30), st.randoms())
def test_folds_partition_the_rows_evenly_whatever_their_order(rows, random):
    pairs = dt.folds(rows, 3)
    assert sorted(row for _, test in pairs for row in contents(test)) == sorted(rows)
    assert all(sorted(contents(train) + contents(test)) == sorted(rows) for train, test in pairs)
    for label in "abc":
        assert np.ptp([test.labels.tolist().count(label) for _, test in pairs]) <= 1
    shuffled = dt.folds(random.sample(rows, len(rows)), 3)
    assert [contents(test) for _, test in shuffled] == [contents(test) for _, test in pairs]


def test_folds_follow_the_seed_and_spread_a_regression_target():
    rows = [[x, x + 0.5] for x in range(20)]
    assert dt.folds(rows, 2, seed=1) == dt.folds(rows, 2, seed=1) != dt.folds(rows, 2, seed=2)
    assert all(sorted(test.y // 4) == [0, 1, 2, 3, 4] for _, test in dt.folds(rows, 4))


@pytest.mark.parametrize(
    "keywords", [{"k": 1}, {"k": 5}, {"k": 2.0}, {"k": 2, "seed": -1}, {"k": 2, "seed": None}]
)
def test_bad_folds(keywords):
    with pytest.raises(dt.DataError, match=f"{max(keywords)}="):
        dt.folds(COLUMNS, **keywords)


@pytest.fixture(scope="module")
def tree():
    table = {"id": [7, 8, 9], "a": [0, 0, 1], "y": ["p", "q", "r"], "b": ["u", "v", "u"]}
    return dt.fit(dt.dataset(table, target="y", ignore=["id"]))


@pytest.mark.parametrize(
    "table",
    [
        {"b": ["v", "u"], "a": [0, 1]},
        {"b": ["v", "u"], "c": [object(), 1], "a": [0, 1]},
        [[0, "v"], [1, "u"]],
        [[7, 0, "v"], [7, 1, "u"]],
        [[7, 0, "?", "v"], [7, 1, "?", "u"]],
    ],
)
def test_columns_are_matched_by_name_or_else_by_position(tree, table):
    assert dt.predict(tree, table).tolist() == ["q", "r"]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"A": [0], "b": ["u"]}, "needs the column 'a'.*Did you mean 'A'"),
        ([[0]], "2 features"),
        ({"a": ["zero"], "b": ["u"]}, "'zero', but it held numbers"),
        ({"a": [0], "b": [1]}, "same type"),
    ],
)
def test_a_table_that_does_not_fit_the_model(tree, table, message):
    with pytest.raises(dt.DataError, match=message):
        dt.predict(tree, table)
