"""pandas, Polars and Arrow tables, with each of their types."""

import datetime
from decimal import Decimal

import duckdb
import narwhals as nw
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import dtree_fp as dt

TEXT, FLAGS, COUNTS = ["NA", None, "None"], [True, None, False], [3, None, 1]
DAYS = [datetime.date(2024, 3, 1), None, datetime.date(1960, 1, 1)]
TIMES = [datetime.datetime(2024, 3, 1, 12, 0, 0, 1), None, datetime.datetime(1960, 1, 1)]
ZONED = [time and time.replace(tzinfo=datetime.UTC) for time in TIMES]
SIZES, ORDER = ["small", None, "large"], ["small", "medium", "large"]
HUGE = [2**60, None, 2**60 + 1]
Y = ["a", "b", "c"]


def frame_of(series):
    if isinstance(series, pl.Series):
        return pl.DataFrame({"x": series, "y": Y})
    if isinstance(series, pa.Array | pa.ChunkedArray):
        return pa.table({"x": series, "y": Y})
    return pd.DataFrame({"x": series, "y": Y}).set_axis([5, 5, 0])


def in_pandas(cells, *dtypes):
    return [pd.Series(cells, dtype=dtype) for dtype in (object, *dtypes)]


def in_polars(cells, *dtypes):
    return [pl.Series(cells, dtype=dtype) for dtype in dtypes]


def in_arrow(cells, *types):
    return [pa.chunked_array([cells[:1], [], cells[1:]], kind) for kind in types]


SAME_AS_LISTS = [
    (COUNTS, in_pandas(COUNTS, "Int8", "UInt64", "Float32", float, "int64[pyarrow]", "Sparse[float]")),
    (COUNTS, in_polars(COUNTS, pl.Int8, pl.UInt64, pl.Float32, pl.Int128, pl.Decimal(5, 2), pl.Object)),
    (COUNTS, in_arrow(COUNTS, pa.int8(), pa.uint64(), pa.float32(), pa.decimal128(5, 2))),
    (
        COUNTS,
        [
            pa.array([3.0, float("nan"), 1.0]),
            pd.Series([Decimal(3), pd.NA, 1]),
            pa.RunEndEncodedArray.from_arrays([1, 2, 3], COUNTS),
        ],
    ),
    (TEXT, in_pandas(TEXT, "str", "string[python]", "string[pyarrow]", "category")),
    (TEXT, in_polars(TEXT, pl.String, pl.Categorical)),
    (
        TEXT,
        in_arrow(
            TEXT, pa.string(), pa.large_string(), pa.string_view(), pa.dictionary(pa.int8(), pa.string())
        ),
    ),
    (TEXT, [pa.DictionaryArray.from_arrays([3, 1, 0], ["None", None, "unused", "NA"])]),
    (TEXT, [pa.chunked_array([pa.array(TEXT).dictionary_encode("encode").slice(at, 1) for at in range(3)])]),
    (FLAGS, [*in_pandas(FLAGS, "boolean", "bool[pyarrow]"), pl.Series(FLAGS), pa.array(FLAGS)]),
    (DAYS, [*in_pandas(DAYS, "date32[pyarrow]"), pl.Series(DAYS), *in_arrow(DAYS, pa.date32(), pa.date64())]),
    (TIMES, [*in_pandas(TIMES, "M8[ns]", "M8[us]"), pl.Series(TIMES), pa.array(TIMES)]),
    (
        ZONED,
        [pd.Series(ZONED).dt.tz_convert("Asia/Tokyo"), pl.Series(ZONED).dt.convert_time_zone("Asia/Tokyo")],
    ),
    (ZONED, in_arrow(ZONED, pa.timestamp("ns", "America/New_York"))),
    (
        [None] * 3,
        [
            *in_pandas([None] * 3, "str", "Int64"),
            pl.Series([None] * 3),
            *in_arrow([None] * 3, pa.null(), pa.string()),
        ],
    ),
]


@pytest.mark.parametrize(("cells", "series"), [(cells, one) for cells, many in SAME_AS_LISTS for one in many])
def test_a_frame_is_read_as_its_values_are(cells, series):
    frame, table = frame_of(series), {"x": cells, "y": Y}
    assert dt.dataset(frame) == dt.dataset(table)
    tree = dt.fit(table)
    assert dt.predict(tree, frame).tolist() == dt.predict(tree, table).tolist()


@pytest.mark.parametrize(
    "series",
    [
        pd.Categorical(SIZES, ORDER, ordered=True),
        pl.Series(SIZES, dtype=pl.Enum(ORDER)),
        pa.DictionaryArray.from_arrays([0, None, 2], ORDER, ordered=True),
    ],
)
def test_ordered_categoricals_keep_their_order(series):
    data = dt.dataset(frame_of(series))
    assert data.schema.feature("x") == dt.Feature("x", "ordinal", ORDER)
    assert data.column("x").tolist() == SIZES
    assert "x = large" in str(dt.fit(data))


def test_categories_of_numbers_and_intervals_are_levels():
    frame = pd.DataFrame(
        {"code": pd.Categorical([2, 1], [2, 1]), "band": pd.cut([1, 7], [0, 5, 10]), "y": Y[:2]}
    )
    assert dt.dataset(frame).schema.features == (
        dt.Feature("code", "category", (2, 1)),
        dt.Feature("band", "ordinal", ("(0, 5]", "(5, 10]")),
    )
    assert dt.predict(dt.fit(dt.dataset(frame, ignore="code")), frame).tolist() == Y[:2]


@pytest.mark.parametrize(
    "series", [*in_pandas(HUGE, "Int64", "uint64[pyarrow]"), pl.Series(HUGE), pa.array(HUGE)]
)
def test_large_integers_beside_nulls_are_not_merged(series):
    with pytest.raises(dt.DataError, match="too close"):
        dt.dataset(frame_of(series))
    assert dt.dataset(frame_of(series), categorical=["x"]).column("x").tolist() == HUGE


@pytest.mark.parametrize(
    ("series", "message"),
    [
        (pd.to_timedelta([1, 2, 3]), "durations"),
        (pl.Series([datetime.timedelta(1)] * 3), "durations"),
        (pd.Series([[1], [2], [3]]), "lists"),
        (pl.Series([[1], [2], [3]]), "lists"),
        (pa.array([datetime.time(1)] * 3), "time objects"),
        (pd.Series([1, 2, "many"]), "row 2 has 'many'"),
    ],
)
def test_unusable_types_are_named(series, message):
    with pytest.raises(dt.DataError, match=message):
        dt.dataset(frame_of(series))


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame([[1, 2, 3]], columns=["a", "a", "y"]),
        pa.table([[1], [2], [3]], names=["a", "a", "y"]),
    ],
)
def test_a_repeated_name_is_an_error(frame):
    with pytest.raises(dt.DataError, match="named 'a'"):
        dt.dataset(frame)


def test_names_that_are_not_text():
    frame = pd.DataFrame([[1, 2, "p"], [2, 1, "q"]], columns=[2020, ("a", "b"), 0])
    assert dt.dataset(frame, target=0).schema.names == ("2020", "('a', 'b')")
    assert dt.dataset(frame, ignore=[("a", "b")]).schema.names == ("2020",)
    assert dt.predict(dt.fit(frame), frame.iloc[:, ::-1]).tolist() == ["p", "q"]


@pytest.mark.parametrize(
    "y",
    [
        pd.Series(Y),
        pd.Index(Y),
        pd.Categorical(Y),
        pd.array(Y),
        pd.DataFrame({"y": Y}),
        pl.Series(Y),
        pl.DataFrame({"y": Y}),
        pa.array(Y),
    ],
)
def test_a_series_as_the_target(y):
    assert dt.dataset(np.eye(3), y).labels.tolist() == Y


def test_lazy_frames_and_batches():
    table = {"x": COUNTS, "y": Y}
    for frame in (pl.LazyFrame(table), pa.record_batch(table), duckdb.from_arrow(pa.table(table))):
        assert dt.dataset(frame) == dt.dataset(table)


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_frame_without_rows(make):
    table = {"x": TEXT, "y": Y}
    with pytest.raises(dt.DataError, match="empty"):
        dt.dataset(make(table)[:0])
    assert dt.predict(dt.fit(table), make(table)[:0]).tolist() == []


MONTHS = pd.period_range("2024-01", periods=4, freq="M")


@pytest.mark.parametrize(
    ("cells", "kind"),
    [
        (pd.cut([1, 5, 9, 13], [0, 4, 8, 12, 16]), "ordinal"),
        (pd.cut([1, 5, 9, 13], 4, ordered=True).as_unordered(), "category"),
        (pd.Categorical(map(Decimal, ["0.1", "0.2", "0.3", "0.4"])), "category"),
        (MONTHS, "date"),
        (pd.Categorical(MONTHS), "date"),
        (pd.Categorical(MONTHS.to_timestamp()), "date"),
        (pd.Categorical(MONTHS.to_timestamp().date), "date"),
    ],
)
def test_intervals_periods_and_categories_of_dates_are_the_same_to_every_export(cells, kind):
    frame = pd.DataFrame({"x": cells}).reindex(range(5)).assign(y=list("abcde"))
    tree, source, rows = dt.fit(frame), {}, frame.to_dict("records")
    exec(dt.to_python(tree), source)
    assert tree.schema.features[0].kind == kind
    assert dt.predict(tree, frame).tolist() == dt.predict(tree, rows).tolist() == list("abcde")
    assert [dt.predict_one(tree, row) for row in rows] == list(map(source["predict"], rows)) == list("abcde")
    assert nw.from_native(frame).select(dt.to_expr(tree))["prediction"].to_list() == list("abcde")


def test_an_arrow_dictionary_of_dates_is_dates():
    assert dt.dataset(frame_of(pa.array(DAYS).dictionary_encode())) == dt.dataset({"x": DAYS, "y": Y})


@pytest.mark.parametrize("dtype", ["period[us]", "category"])
def test_periods_and_categories_with_a_time_of_day_are_refused(dtype):
    with pytest.raises(dt.DataError, match="time of day"):
        dt.dataset(frame_of(pd.Series(TIMES, dtype=dtype)))
