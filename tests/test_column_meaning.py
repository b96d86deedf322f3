"""What the cells of a file's column are taken to mean."""

import contextlib
import csv
import datetime
import math
from datetime import date
from unittest.mock import patch

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import dtree_fp as dt
from dtree_fp.data.files import bulk, delimited, meaning


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("columns") / "table.csv"


def read(path, cells, sep=";", name="x", other=None, **keywords):
    """The column's values, on which reading by line and in bulk must agree, as on any error."""
    with path.open("w", encoding="utf-8", newline="") as file:
        rows = zip(cells, other or [0] * len(cells), ["a"] * len(cells), strict=True)
        csv.writer(file, delimiter=sep).writerows([(name, "z", "y"), *rows])
    by_line = outcome(path, sep=sep, header=True, skip=0, **keywords)
    with patch.object(delimited, "LARGE", 0), patch.object(bulk, "MANY", 1):
        assert outcome(path, sep=sep, header=True, skip=0, **keywords) == by_line
    if isinstance(by_line, str):
        raise dt.DataError(by_line)
    return [None if value != value else value for value in by_line.column(name).tolist()]


def outcome(path, **keywords):
    try:
        return dt.read(path, **keywords)
    except dt.DataError as error:
        return str(error)


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        ("1|-2.5|+3|.5|5.|1e3|2.5E-1|-inf", [1, -2.5, 3, 0.5, 5, 1000, 0.25, -math.inf]),
        ("1.5|NA|n/a|?|NaN|null|-|#DIV/0!|None|", [1.5, *[None] * 9]),
        ("1,5|1.234|2.000.000,25", [1.5, 1234, 2000000.25]),
        ("1.5|1,234|12,34,567", [1.5, 1234, 1234567]),
        ("0.125|1.234", [0.125, 1.234]),
        ("1 234,5|1\xa0000|2\u202f000", [1234.5, 1000, 2000]),
        ("1'234.5|1’000", [1234.5, 1000]),
        ("(12.5)|3-|−4|１２", [-12.5, -3, -4, 12]),
        ("$1,200.50|-$3|$-4|($5)|6", [1200.5, -3, -4, -5, 6]),
        ("12,5 €|3 €", [12.5, 3]),
        ("7%|12.5 %|100%", [0.07, 0.125, 1]),
        ("1 kg|2 kg|3kg|4 kg|5 kg|6 kg", [1, 2, 3, 4, 5, 6]),
        ("01.5|02", [1.5, 2]),
        ("00123|10456|NA", ["00123", "10456", None]),
        ("TRUE|false|True|NA", [True, False, True, None]),
        ("Basic|basic|Basic|BASIC|Basic.|Ｂasic", ["Basic"] * 6),
        (
            "2024-01-31|2024/2/1|2024.02.02|2024年2月3日",
            [date(2024, 1, 31), *(date(2024, 2, d) for d in (1, 2, 3))],
        ),
        ("31 Jan 2024|Jan 31, 2024|31-JAN-24|Wed, 31st January 2024|?", [*[date(2024, 1, 31)] * 4, None]),
        ("03/04/2024|13/04/2024", [date(2024, 4, 3), date(2024, 4, 13)]),
        ("3/4/24|4/13/99", [date(2024, 3, 4), date(1999, 4, 13)]),
        ("03.04.2024|05.06.24", [date(2024, 4, 3), date(2024, 6, 5)]),
        ("01/01/2024|02/02/2024", [date(2024, 1, 1), date(2024, 2, 2)]),
        ("2024-03|Apr 2024", [date(2024, 3, 1), date(2024, 4, 1)]),
        ("2024-01-31 00:00:00|2024-02-01 00:00:00|", [date(2024, 1, 31), date(2024, 2, 1), None]),
        (
            "1/31/2024 12:05 AM|1/31/2024 1:05 pm",
            [datetime.datetime(2024, 1, 31, hour, 5) for hour in (0, 13)],
        ),
        (
            "2024-01-31T10:00:00Z|2024-01-31T12:00:00+01:00",
            [datetime.datetime(2024, 1, 31, h) for h in (10, 11)],
        ),
    ],
)
def test_values(path, cells, values):
    assert read(path, cells.split("|")) == values


@pytest.mark.parametrize(
    "cells",
    [
        "NA|None|?|FR",
        "NA|NA",
        "3G|4G|5G",
        "1st|2nd|3rd",
        "10-14|15-19|20-24",
        "1.2.10|1.3.11",
        "0x1F|0x20",
        "1_000|2_000",
        "12:30|13:45",
        "2|2|2|4|4|4|more|more|more",
        "00123|00456|unknown",
        'a|5" pipe|two\nlines',
        "|".join([*map(str, range(100, 130)), *(f"{letter}/5 2117" for letter in "ABCDEFGHIJKL")]),
    ],
)
def test_text_stays_as_it_is(path, cells):
    assert read(path, cells.split("|")) == cells.split("|")


@pytest.mark.parametrize(
    ("cells", "message", "keywords", "values"),
    [
        ("1|2|lots", r"'x' has 'lots' on line 4.*missing=\['lots'\]", {"missing": ["lots"]}, [1, 2, None]),
        ("1|2|lots", r"categorical=\['x'\]", {"categorical": ["x"]}, ["1", "2", "lots"]),
        ("1.5|2.5|3,5", "'3,5' on line 4", {"missing": "3,5"}, [1.5, 2.5, None]),
        ("$1|$2|€3", "'€3' on line 4", {"categorical": "x"}, ["$1", "$2", "€3"]),
        ("5%|6%|7", "'7' on line 4", {"missing": 7}, [0.05, 0.06, None]),
        ("12|1.234", r"'1.234' on line 3.*decimal='\.' or decimal=','", {"decimal": ","}, [12, 1234]),
        ("12|1,234", "decimal=", {"decimal": ","}, [12, 1.234]),
        (
            "03/04/2024",
            "2024-03-04 or 2024-04-03.*date_order='dmy'",
            {"date_order": "mdy"},
            [date(2024, 3, 4)],
        ),
        ("24-01-15", "date_order='ymd'", {"date_order": "ymd"}, [date(2024, 1, 15)]),
        ("13/01/2024|01/14/2024", "date_order=", {"categorical": "x"}, ["13/01/2024", "01/14/2024"]),
        (
            "2024-01-31|2024-02-30",
            "'2024-02-30' on line 3",
            {"missing": "2024-02-30"},
            [date(2024, 1, 31), None],
        ),
        ("AA|Aa|aa", "differ only in letter case", {"categorical": "x"}, ["AA", "Aa", "aa"]),
        (f"{2**60}|{2**60 + 1}", "too close", {"categorical": "x"}, [2**60, 2**60 + 1]),
    ],
)
def test_what_is_ambiguous_names_the_option_that_settles_it(path, cells, message, keywords, values):
    with pytest.raises(dt.DataError, match=message):
        read(path, cells.split("|"))
    assert read(path, cells.split("|"), **keywords) == values


def test_the_rest_of_the_file_settles_a_doubt(path):
    assert read(path, ["1.234"], other=["2,5"]) == read(path, ["1,234"], other=["2.5"]) == [1234]
    assert read(path, ["1,234", "1.234"], sep=",") == [1234, 1.234]
    assert read(path, ["03/04/2024"], other=["25/12/2024"]) == [date(2024, 4, 3)]


def test_a_number_can_stand_for_missing(path):
    assert read(path, ["1.5", "-999", "-999.0"], missing=[-999]) == [1.5, None, None]


def test_serial_numbers_are_dates_only_under_such_a_name(path):
    assert read(path, ["45306", ""], name="order_date") == [date(2024, 1, 15), None]
    assert read(path, ["45306"], name="updated") == read(path, ["45306", "7"], name="date")[:1] == [45306]


def test_what_comes_late_in_a_column_counts(path):
    assert read(path, [*map(str, range(10_000, 10_100)), "00123"])[-2:] == ["10099", "00123"]
    with pytest.raises(dt.DataError, match="'oops' on line 102"):
        read(path, ["0.5"] * 100 + ["oops"])


@given(st.lists(st.floats(allow_nan=False), min_size=1, max_size=6), st.sampled_from(["{!r}", "{:.17e}"]))
def test_floats_are_exact(path, values, style):
    assert read(path, list(map(style.format, values)), sep=",") == values


@given(
    st.lists(st.integers(-(10**12), 10**12), min_size=1, max_size=6),
    st.sampled_from([",.", ".,", " ,", "'.", "\xa0,"]),
)
def test_amounts_in_any_convention(path, cents, marks):
    cells = [f"{each / 100:,.2f}".translate(str.maketrans(",.", marks)) for each in cents]
    assert read(path, cells) == [each / 100 for each in cents]


@given(
    st.lists(st.dates(date(1000, 1, 1)), min_size=1, max_size=4),
    st.sampled_from(["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%m-%d-%Y", "%d %B %Y", "%b %d, %Y"]),
)
def test_dates_are_right_or_in_doubt(path, days, style):
    cells = [day.strftime(style) for day in days]
    try:
        assert read(path, cells) == days
    except dt.DataError as error:
        assert "date_order=" in str(error)
        assert read(path, cells, date_order="dmy" if style.startswith("%d") else "mdy") == days


NUMBERS = st.builds(
    lambda style, marks, values: [
        style.format(each).translate(str.maketrans(",.", marks)) for each in values
    ],
    st.sampled_from(
        ["{!r}", "{:,.0f}", "{:,.3f}", " {:+,.2f} €", "({:.1f})", "{:.2%}", "{:.2e}", "{:07.0f}", "{:.1f} m2"]
    ),
    st.sampled_from([",.", ".,", " ,"]),
    st.lists(st.floats(-1e6, 1e6) | st.integers(0, 10**5).map(float), min_size=8, max_size=12, unique=True),
)
MOMENTS = st.builds(
    lambda day, clock, values: [each.strftime(day + clock) for each in values],
    st.sampled_from(["%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%a, %d %b %Y", "%Y/%m/%d"]),
    st.sampled_from(["", " 00:00", " %H:%M", ", %I:%M:%S %p", "t%H:%M:%S.%f+02:00"]),
    st.lists(
        st.datetimes(datetime.datetime(1970, 1, 1), datetime.datetime(2060, 1, 1)), min_size=8, max_size=12
    ),
)
ODD = "|NA|None|#DIV/0!|NA 10:00|oops|-0|-inf|007|1.234|1,5|٣|1e400|9007199254740993|13/01/2024|1/2/24 25:00"


@given(
    NUMBERS | MOMENTS, st.lists(st.sampled_from(ODD.split("|")), max_size=2), st.sampled_from([(), "oops"])
)
@example(cells=[f"{n} m2" for n in range(8)], odd=["007"], missing=())
def test_many_cells_read_at_once_as_they_do_one_by_one(path, cells, odd, missing):
    with contextlib.suppress(dt.DataError):  # The helper compares results and messages.
        read(path, cells + odd, missing=missing, encoding="utf-8")


@pytest.mark.parametrize(
    ("style", "value"),
    [
        ("1.2{},5 €", lambda n: 1200.5 + n),
        ("({} kg)", lambda n: -n),
        ("00{}", "00{}".format),
        ("C-{}", "C-{}".format),
        ("{}/01/2024", lambda n: date(2024, 1, n)),
        ("1/{0}/24 1:{0} pm", lambda n: datetime.datetime(2024, 1, n, 13, n)),
    ],
)
def test_many_cells_need_no_look_at_each(path, monkeypatch, style, value):
    path.write_text("x;y\n" + "".join(f"{style.format(n)};a\n" for n in range(30, 9, -1)), encoding="utf-8")
    monkeypatch.setattr(delimited, "LARGE", 0)
    monkeypatch.setattr(bulk, "MANY", 1)
    monkeypatch.delattr(meaning, "_prevail")
    data = dt.read(path)
    assert data.column("x").tolist() == list(map(value, range(30, 9, -1)))
    assert dt.dataset(dt.read(path, like=data)) == data


PIECES = [
    *"0123456789.,-+ /:()%$e\"'\n\t;T²٣",
    "00",
    "000",
    "NA",
    "inf",
    "nan",
    "true",
    "2024-01-",
    "12:30",
    "Z",
    "kg",
    "Jan",
]
CELLS = st.lists(st.sampled_from(PIECES), max_size=5).map("".join) | st.text(
    st.characters(codec="utf-8"), max_size=3
)


@given(st.lists(CELLS, min_size=1, max_size=5), st.sampled_from(",;"), st.sampled_from([(), ["x"]]))
@example(cells=["NA", "unknown", "007"], sep=",", categorical=())
def test_any_column_reads_back_for_its_own_model_or_is_a_data_error(path, cells, sep, categorical):
    keywords = {"encoding": "utf-8", "categorical": categorical}
    try:
        read(path, cells, sep, **keywords)
    except dt.DataError:
        return
    data = dt.read(path, sep=sep, header=True, skip=0, **keywords)
    again = dt.read(path, sep=sep, header=True, skip=0, encoding="utf-8", like=data)
    assert again.convert(0, "x").encode(data.schema.feature("x")).tolist() == pytest.approx(
        data.codes[0].tolist(), rel=0, abs=0, nan_ok=True
    )


@given(
    st.binary(max_size=30)
    | st.lists(st.sampled_from([*PIECES, *",,,\n\n\r{[a"])).map("".join).map(str.encode)
)
def test_any_bytes_are_a_dataset_or_a_data_error(path, content):
    path.write_bytes(content)
    by_line = outcome(path)
    with patch.object(delimited, "LARGE", 0):
        assert outcome(path) == by_line
