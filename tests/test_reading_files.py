"""Files as people save them give the dataset that the clean file gives, or a message that names the cause."""

import bz2
import datetime
import gzip
import json
import lzma
import subprocess
import sys
import unicodedata
import zipfile
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

import dtree_fp as dt
from dtree_fp.data.files import delimited, formats, source

CLEAN = """\
day,city,amount,zip,member,outcome
2024-01-15,Zürich,1250.5,00123,true,None
2024-02-20,Besançon,,00456,false,kept
2024-03-04,NA,-42.75,10456,true,None
2024-03-28,"Málaga, ES",15300,00123,false,kept
"""
TABLE = {
    "day": [datetime.date(2024, *day) for day in [(1, 15), (2, 20), (3, 4), (3, 28)]],
    "city": ["Zürich", "Besançon", "NA", "Málaga, ES"],
    "amount": [1250.5, None, -42.75, 15300],
    "zip": ["00123", "00456", "10456", "00123"],
    "member": [True, False, True, False],
    "outcome": ["None", "kept", "None", "kept"],
}
DATA = dt.dataset(TABLE)
HEADER, BODY = CLEAN.split("\n", 1)
ROWS = [list(TABLE), *map(list, zip(*TABLE.values(), strict=True))]


@pytest.fixture
def saved(tmp_path):
    def save(content, name="table.csv"):
        (path := tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture(params=["by line", "in bulk"])
def either_way(request, monkeypatch):
    if request.param == "in bulk":
        monkeypatch.setattr(delimited, "LARGE", 0)


def separated(sep):
    return CLEAN.replace(",", sep).replace(f"Málaga{sep}", "Málaga,")


VARIANTS = {
    "clean": CLEAN,
    "semicolons": separated(";"),
    "tabs": separated("\t"),
    "bars": separated("|"),
    "spaces after separators": separated(", "),
    "spaces round cells": separated(" ; ").replace('"', ""),
    "decimal commas": separated(";")
    .replace("1250.5", "1.250,5")
    .replace(".75", ",75")
    .replace("15300", "15.300"),
    "thousands commas": CLEAN.replace("1250.5", '"1,250.5"').replace("15300", '"15,300"'),
    "a gap spelled out": CLEAN.replace(",,", ",n/a,"),
    "windows line ends": CLEAN.replace("\n", "\r\n"),
    "old mac line ends": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.rstrip(),
    "empty rows": "\n" + CLEAN.replace("None\n", "None\n\n,,,,,\n") + ",,,,,\n\n",
    "a line of spaces": CLEAN.replace("None\n", "None\n  \n"),
    "a title": "Sales, by city\n\n" + CLEAN,
    "a padded title": "Sales,,,,,\n,,,,,\n" + CLEAN,
    "export details": "Exported,2024-05-01\nBy,Ann\n" + CLEAN,
    "a hint for excel": "sep=;\n" + separated(";"),
    "group names": "Order,Order,,Buyer,Buyer,\n" + CLEAN,
    "units": f"{HEADER}\n,,(EUR),,,\n{BODY}",
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators after rows": f"{HEADER}\n" + BODY.replace("\n", ",\n"),
    "an empty margin": "".join(f",{line}\n" for line in CLEAN.splitlines()),
    "row labels": "".join(f"{at or ''},{line}\n" for at, line in enumerate(CLEAN.splitlines())),
    "decomposed accents": unicodedata.normalize("NFD", CLEAN),
    "days first": CLEAN.replace("2024-01-15", "15/01/2024").replace("2024-03-04", "4/3/2024"),
    "utf-8 with a mark": CLEAN.encode("utf-8-sig"),
    "windows-1252": CLEAN.encode("cp1252"),
    "utf-16": separated("\t").encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-be"),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode()),
    "xz": lzma.compress(CLEAN.encode()),
    "json lines": "\n".join(json.dumps(dict(zip(TABLE, row, strict=True)), default=str) for row in ROWS[1:]),
    "a json list": json.dumps(
        [dict(zip(TABLE, row, strict=True)) for row in ROWS[1:]], default=str, indent=1
    ),
}


@pytest.mark.parametrize("name", VARIANTS)
def test_a_variant_reads_as_the_clean_file_does(saved, either_way, name):
    path = saved(VARIANTS[name])
    assert dt.read(path) == DATA
    assert dt.dataset(dt.read(path, like=DATA)) == DATA


def test_the_sign_ups():
    data = dt.read(Path(__file__).parents[1] / "docs/examples/signups.csv")
    assert (len(data), data.schema.classes) == (15, ("Basic", "None", "Premium"))


def test_gbk(saved):
    text = "姓名,年龄,结果\n张三,31,是\n李四,42,否\n"
    assert dt.read(saved(text.encode("gbk"))).column("姓名").tolist() == ["张三", "李四"]


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_a_first_accent_late_in_a_large_file(saved, encoding):
    data = dt.read(saved(("city,y\n" + "Bern,a\n" * 100_000 + "Zürich,b\n").encode(encoding)))
    assert data.schema.feature("city").levels == ("Bern", "Zürich")


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1251", "город Москва Казань Новосибирск"),
        ("cp1253", "πόλη Αθήνα Θεσσαλονίκη Πάτρα"),
        ("cp1255", "עיר ירושלים חיפה אשדוד"),
        ("cp1256", "المدينة القاهرة الرياض بغداد"),
        ("shift_jis", "都市 東京 さいたま市 オーストラリア"),
        ("cp949", "도시 서울 부산 대한민국"),
    ],
)
def test_another_script_is_refused_with_the_encoding_that_reads_it(saved, encoding, words):
    name, *cells = words.split()
    path = saved((f"{name},y\n" + "".join(f"{cell},a\n" for cell in cells)).encode(encoding))
    with pytest.raises(dt.DataError, match="encoding=") as refusal:
        dt.read(path)
    suggested = str(refusal.value).split("'")[1]
    assert dt.read(path, encoding=suggested, header=True).column(name).tolist() == cells


@pytest.mark.parametrize(
    ("footer", "count"),
    [
        ("End", 1),
        ("End\r\n \n,,,,,\n\n", 1),
        ('"By, Ann"\n\n1,2\n', 2),
        ('"two\nlines"\nEnd\n', 2),
        ('End\n"",""\n', 1),
    ],
)
def test_skipping_a_footer(saved, either_way, footer, count):
    text = CLEAN + BODY * 20
    assert dt.read(saved(text + footer), skip_last=count) == dt.read(saved(text))


def test_a_footer_and_lines_of_spaces_need_no_reading_by_line(saved, monkeypatch):
    monkeypatch.setattr(delimited, "LARGE", 0)
    monkeypatch.delattr(delimited, "grid_of")
    assert dt.read(saved(VARIANTS["a line of spaces"] + "End\n"), skip_last=1) == DATA


def test_a_row_of_gaps_is_not_an_empty_row(saved, either_way):
    data = dt.dataset({"x": [0.5, 1.5], "y": ["p", "q"]})
    assert len(dt.read(saved("x,z\n0.5,a\nNA,\n,\n1.5,b\n"), like=data)) == 3


def test_options_override_what_is_found(saved):
    path = saved("x:y\n1,5:é\n2:ñ\nthe end\n".encode("cp850"))
    data = dt.read(path, encoding="cp850", sep=":", skip_last=1)
    assert data == dt.dataset({"x": [1.5, 2], "y": ["é", "ñ"]})
    assert dt.read(saved('a,b\n"c,d\nx,y\n1,p\n'), skip=2) == dt.dataset({"x": [1], "y": ["p"]})


@pytest.mark.parametrize(
    ("text", "names", "rows"),
    [
        ("5.1,3,a\n4.9,2,a\n6.0,1,b\n", ("x0", "x1", "x2"), 3),
        ("5.1,3,1\n4.9,2,0\n", ("x0", "x1", "x2"), 2),
        ("x,o,yes\no,o,no\nx,x,yes\n", ("x0", "x1", "x2"), 3),
        (",,,4,b\n5.1,1,1,3,a\n4.9,1,1,2,a\n6.0,1,1,1,b\n", ("x0", "x1", "x2", "x3", "x4"), 4),
        ("0,1,2\n5.1,3,1\n4.9,2,0\n", ("0", "1", "2"), 2),
        ("2021,2022,2023,kind\n5,3,1,a\n4,2,1,b\n", ("2021", "2022", "2023", "kind"), 2),
        ("400,500,class\n5,3,1\n4,2,0\n", ("400", "500", "class"), 2),
        ("a,,y\n1,2,p\n3,4,q\n", ("a", "x1", "y"), 2),
        ("By,Ann\nFrom,CRM\n\nsky,play\nsun,yes\nrain,no\nsun,no\n", ("sky", "play"), 3),
        ("sky,play\nfog,yes\n\nsnow,no\nsun,yes\nrain,no\nsun,no\n", ("sky", "play"), 5),
        ("x,y\n1,yes\n\nNA,maybe\n2,yes\n3,no\n4,no\n", ("x", "y"), 5),
        ("x,y\nx,p\nz,q\n", ("x", "y"), 2),
        ('"two\nlines",y\n1,p\n', ("two lines", "y"), 1),
        ("Report\nBy,Ann\n\nsky,wind,play\nsunny,no,yes\nrainy,no,no\n", ("sky", "wind", "play"), 2),
    ],
)
def test_finding_the_header(saved, either_way, text, names, rows):
    data = dt.read(saved(text))
    assert (data.schema.columns, len(data)) == (names, rows)


def test_saying_whether_there_is_a_header(saved):
    path = saved("400,500,kind\n5,3,a\n4,2,b\n")
    with pytest.raises(dt.DataError, match="header=True or header=False"):
        dt.read(path)
    assert len(dt.read(path, header=True)) == len(dt.read(path, target="kind")) == 2
    data = dt.read(path, header=False, names=["a", "b", "c"])
    assert (len(data), data.schema.columns) == (3, ("a", "b", "c"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "empty"),
        (" \n,,\n", "empty"),
        ("a,b\n", "no rows"),
        ("a,b,y\n1,2,p\n3,q\n4,5,p\n", r"ragged: line 3 \('3', 'q'\) has 2 cells"),
        ("a,b,y\n1,2,p\n\n3,4,5,q\n", "ragged: line 4"),
        ("a,b,y\n1,p\n2,q\n", "ragged: line 2"),
        ("a,y\n1,2,p\n3,4,q\n", "ragged: line 2"),
        ("a,y\nu,v,p\nw,x,q\n", "ragged: line 2"),
        ("a,y\n" + "1,p\n" * 100 + "2\n", "ragged: line 102"),
        ("a,y\n" + "1,p\n" * 100 + '2,"q\n3,p\n', "starts on line 102 does not end"),
        ("a,a,y\n1,2,p\n", "named 'a'"),
        ("a,y\n1,p\n\n2,\n", r"missing in 1 of 2 rows \(first in line 4\)"),
        ("a,y\n1,p\n,\n\n2,p\noops,q\n", "'a' has 'oops' on line 6"),
        ("shop,a,y\nu,1,2\nv,2,2\nTotal,3,4\n", "skip_last=1"),
        (gzip.compress(CLEAN.encode())[:-20], "damaged"),
        (b"PK\x03\x04 and no more", "workbook"),
        (b"\xd0\xcf\x11\xe0 and no more", "workbook"),
        (b"PAR1\x15\x04", "Parquet file is damaged"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "not text"),
        ('{"a": 1, "y": 2}\n{"a": 1,\n', "Line 2 is not valid JSON"),
        ('{"a": 1, "a": 2}', "key is repeated"),
        ('{"a": 1, "y": 2}\n[1]\n', "line 2 is not an object"),
        ("{}", "no rows"),
    ],
)
def test_a_bad_file_names_its_fault(saved, either_way, content, message):
    with pytest.raises(dt.DataError, match=message):
        dt.read(saved(content))


@pytest.mark.parametrize(
    "keywords",
    [
        {"encoding": "klingon"}, {"encoding": "hex"}, {"encoding": "utf-32"}, {"sep": "::"},
        {"sheet": "Sales"}, {"header": 0}, {"skip": -1}, {"decimal": ";"}, {"date_order": "dym"},
        {"target": "price"}, {"like": "tree"},
    ],
)  # fmt: skip
def test_a_bad_keyword_is_named(saved, keywords):
    with pytest.raises(dt.DataError, match=f"{next(iter(keywords))}="):
        dt.read(saved(CLEAN), **keywords)


def test_an_unknown_keyword(saved):
    with pytest.raises(TypeError, match="Did you mean 'sheet'"):
        dt.read(saved(CLEAN), sheet_name=0)


def test_a_path_is_only_a_path(saved, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(dt.DataError, match="only local files"):
        dt.read(saved(CLEAN).as_uri())
    assert dt.read(saved(CLEAN, "[ab]*.csv")) == DATA
    with pytest.raises(dt.DataError, match="Cannot open"):
        dt.read(tmp_path)


def workbook(path, **sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)
    return path


def test_workbooks(tmp_path):
    framed = [["Sales"], [], *([None, *row] for row in ROWS)]
    other = [["x", "y"], [1, 3], ["#DIV/0!", 4], ["2.5", 3]]
    path = workbook(tmp_path / "book.xlsx", Notes=[["See the next sheet"]], Sales=framed, Other=other)
    assert dt.read(path) == dt.read(path, sheet="sales") == dt.read(path, sheet=1) == DATA
    assert dt.read(path, sheet="Other") == dt.dataset({"x": [1, None, 2.5], "y": [3, 4, 3]})
    assert list(map(type, dt.read(path, sheet=-1).schema.classes)) == [int, int]
    with pytest.raises(dt.DataError, match="Did you mean 'Sales'"):
        dt.read(path, sheet="Sale")


def test_a_stray_in_a_workbook_has_its_row_named(tmp_path):
    path = workbook(tmp_path / "book.xlsx", Sheet=[[], [], ["x", "y"], [1, "a"], [2, "a"], [True, "b"]])
    with pytest.raises(dt.DataError, match="'True' on row 6"):
        dt.read(path)


def test_parquet_keeps_its_types(tmp_path):
    frame = pd.DataFrame(
        {"code": ["1", "2"], "size": pd.Categorical(["s", "l"], ["s", "l"], True), "y": [0, 1]}
    )
    frame.assign(tags=[[1], [2]]).set_axis([7, 3]).to_parquet(path := tmp_path / "table.parquet")
    assert dt.read(path) == dt.dataset(frame)
    pd.DataFrame(TABLE).to_parquet(path)
    assert dt.read(path) == dt.dataset(dt.read(path, like=DATA)) == DATA


def test_the_limits_on_unpacking(saved, tmp_path, monkeypatch):
    monkeypatch.setattr(source, "MAX_UNPACKED_BYTES", 1000)
    monkeypatch.setattr(formats, "MAX_PACKED_CELLS", 20)
    assert dt.read(saved(gzip.compress(CLEAN.encode()))) == DATA
    with zipfile.ZipFile(book := tmp_path / "book.xlsx", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/workbook.xml", " " * 1001)
    pd.DataFrame(TABLE).to_parquet(parquet := tmp_path / "table.parquet")
    for path in (saved(gzip.compress(CLEAN.encode() * 10)), book, parquet):
        with pytest.raises(dt.DataError, match=r"unpacks to .* limit"):
            dt.read(path)


def test_a_sheet_with_a_far_cell_is_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1048576"] = "x", 1
    book.save(path := tmp_path / "book.xlsx")
    with pytest.raises(dt.DataError, match="limit"):
        dt.read(path)


def test_the_keywords_of_dataset(saved, either_way):
    path = saved("Id,Version,Grade,W,Y\n1,1.1,1,1,TRUE\nx7,1.10,2,2,FALSE\n3,1.1,NA,3,TRUE\n")
    data = dt.read(
        path, ignore=["id"], categorical=iter(["version", 2]), weights="w", classes=["TRUE", "FALSE"]
    )
    expected = {"Version": ["1.1", "1.10", "1.1"], "Grade": [1, 2, None], "Y": ["TRUE", "FALSE", "TRUE"]}
    assert data == dt.dataset(
        expected | {"W": [1, 2, 3]}, categorical=["Grade"], weights="W", classes=["TRUE", "FALSE"]
    )
    declared = dt.read(path, ignore="Id", categorical={"Grade": ["2", "1"]})
    assert declared.column("Grade").tolist() == ["1", "2", None]


def test_a_file_for_a_model_gets_its_kinds_and_spellings(saved, either_way):
    path = saved(
        "ZIP;Member; CITY ;Amount;day;note\n123;TRUE;ZU\u0308RICH;NA;45306;x\n777;no idea;Oslo;3;45342;y\n"
    )
    with pytest.raises(dt.DataError, match=r"'member' has 'no idea' on line 3.*true or false"):
        dt.read(path, like=DATA)
    table = dt.read(path, like=DATA, missing="no idea")
    assert {name: table.convert(at, name).cells() for at, name in enumerate(table.names)} == {
        "zip": ["00123", "777"],
        "member": [True, None],
        "city": ["Zürich", "Oslo"],
        "amount": [None, 3],
        "day": TABLE["day"][:2],
        "note": ["x", "y"],
    }


def test_a_spelling_that_could_be_two_levels_is_left_alone(saved):
    tree = dt.fit({"gene": ["Aa", "AA", "bb", "bb"], "y": ["p", "q", "r", "r"]}, dt.ID3)
    assert dt.predict(tree, dt.read(saved("gene\nAA\nAa\naa\nBB\n"), like=tree)).tolist() == [
        "q",
        "p",
        "r",
        "r",
    ]
    assert dt.predict(tree, {"gene": ["AA", "aA"]}).tolist() == ["q", "r"]


def test_predicting_and_evaluating_files(saved):
    tree = dt.fit(dt.read(saved("x,y\n1,no\n2,no\n8,yes\n")))
    for text in ("x\n9\n0\n", "9\n0\n", "X,y\n9,?\n0,\n", "9,no\n0,no\n"):
        assert dt.predict(tree, dt.read(saved(text), like=tree)).tolist() == ["yes", "no"]
    assert dt.evaluate(tree, dt.read(saved("Y,x\nYES,9\nmaybe,0\n"), like=tree)).accuracy == 0.5
    with pytest.raises(dt.DataError, match="'low' on line 2, but the model knows it as numbers"):
        dt.read(saved("x\nlow\nhigh\n"), like=tree)
    with pytest.raises(dt.DataError, match="like= with target="):
        dt.read(saved("x\n1\n"), like=tree, target="x")


def test_libraries_load_only_when_they_are_needed(saved):
    script = f"""
import sys, dtree_fp
print(*sorted({{"chardet", "clevercsv", "click", "csv", "gzip", "narwhals", "pyarrow"}} & set(sys.modules)))
dtree_fp.read({str(saved(CLEAN))!r})
print(*sorted({{"numba", "pandas", "pyarrow", "python_calamine"}} & set(sys.modules)))
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "\n\n"
