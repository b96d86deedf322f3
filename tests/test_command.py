"""The ``dtree-fp`` command."""

import csv
import io
import os
import shutil
import sqlite3
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from click.testing import CliRunner

import dtree_fp as dt
from dtree_fp.cli import main, streams

SIGNUPS = Path(__file__).parents[1] / "docs" / "examples" / "signups.csv"
DATA = dt.read(SIGNUPS)
TREE = dt.fit(DATA, dt.TREEPREDICT)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copy(SIGNUPS, "signups.csv")
    write("model.json", dt.to_json(TREE))


def write(name, text):
    Path(name).write_text(text, encoding="utf-8")


def run(line, status=0):
    result = CliRunner().invoke(main, line, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def rows_of(text):
    return list(csv.reader(io.StringIO(text)))


def in_process(line, **keywords):
    return subprocess.run([sys.executable, "-m", "dtree_fp.cli", *line.split()], **keywords)


def test_fit_prints_the_tree_and_its_scores_and_reports_the_file_apart():
    result = run("fit signups.csv --learner treepredict")
    tested = sum(dt.evaluate(dt.fit(train, dt.TREEPREDICT), test).error for train, test in dt.folds(DATA))
    heading, tree, scores = result.stdout.split("\n\n")
    assert (heading, tree) == ("TREEPREDICT tree for plan: 5 leaves, depth 3", str(TREE))
    assert [" ".join(line.split()) for line in scores.splitlines()] == [
        "Training accuracy 100.0%",
        f"Cross-validated accuracy {1 - tested / 15:.1%} (10 folds)",
        "Majority baseline 40.0% (always Basic)",
    ]
    assert "15 rows, 5 columns (ascii; separated by commas)" in result.stderr
    assert "pages     numbers from 12 to 24" in result.stderr


def test_the_default_learner_is_cart_and_says_so():
    result = run("fit signups.csv --save cart.json --folds 0")
    assert "CART is the default" in result.stdout and "Cross-validated" not in result.stdout
    assert dt.from_json(Path("cart.json")) == dt.fit(DATA, dt.CART)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--learner C45", lambda: dt.fit(DATA, dt.C45)),
        ("--learner id3 --max-depth 1", lambda: dt.fit(DATA, dt.ID3, stop=dt.max_depth(1))),
        ("--no-prune --min-leaf 3", lambda: dt.fit(DATA, dt.CART, pruner=None, stop=dt.min_leaf(3))),
        ("--learner full --max-leaves 3", lambda: dt.fit(DATA, stop=dt.max_leaves(3))),
        (
            "--learner full --min-split 9 --min-gain 0.1",
            lambda: dt.fit(DATA, stop=dt.min_split(9) | dt.min_gain(0.1)),
        ),
        ("--learner full --rules", lambda: dt.simplify(dt.to_rules(dt.fit(DATA)))),
        ("--learner rules", lambda: dt.learn_rules(DATA)),
        (
            "--learner full --target FAQ --ignore plan --categorical pages --weights balanced",
            lambda: dt.fit(
                dt.read(SIGNUPS, target="faq", ignore="plan", categorical="pages", weights="balanced")
            ),
        ),
    ],
)
def test_options_give_the_model_that_the_library_does(options, expected):
    result = run(f"fit signups.csv {options} --folds 2 --save out.json")
    assert dt.from_json(Path("out.json")) == expected()
    assert str(expected()) in result.stdout


def test_regression_is_scored_against_the_mean():
    result = run("fit signups.csv --learner full --target pages --task regression --test signups.csv")
    spread = np.std(DATA.column("pages"))
    assert f"Mean baseline {spread:.6g} (always 19.2667)" in " ".join(result.stdout.split())
    assert "Test RMSE" in result.stdout


def test_a_large_file_is_scored_on_rows_held_out():
    noise = np.random.default_rng(0).random((2500, 2))
    write("noise.csv", "x,y\n" + "".join(f"{x},{y > 0.5}\n" for x, y in noise))
    training, held_out, _ = run("fit noise.csv --learner full --max-depth 25").stdout.splitlines()[-3:]
    assert held_out.startswith("Held-out accuracy") and "500 rows" in held_out
    assert float(held_out.split()[2][:-1]) < 56 < float(training.split()[2][:-1])


def test_a_tree_pruned_to_nothing_says_what_to_try():
    write("flat.csv", "x,y\n1,a\n2,b\n3,a\n4,b\n5,a\n6,b\n")
    assert "--no-prune" in run("fit flat.csv --folds 0").stderr


def test_a_single_row():
    write("one.csv", "x,y\n1,a\n")
    assert "1 leaf" in run("fit one.csv").stdout


def test_the_report_shows_what_was_interpreted():
    write("eu.csv", "Sales\n\nsum;y\n1.200,50 €;Kept\n3 €;kept\n?;kept\n")
    report = run("fit eu.csv --learner full").stderr
    for part in (
        "semicolons",
        "starts on line 3",
        "1 missing",
        "'1.200,50 €' read as 1200.5",
        "'Kept' read as 'kept'",
    ):
        assert part in report


def test_predict():
    write("new.csv", "Id;Pages;Referrer;FAQ\n007;22;GOOGLE;no\n1.10;22;bing;no\n")
    result = run("predict model.json new.csv --keep id --proba --rule")
    assert rows_of(result.stdout) == [
        ["Id", "prediction", "P(Basic)", "P(None)", "P(Premium)", "rule"],
        ["007", "Premium", "0.0", "0.0", "1.0", "0"],
        ["1.10", "Basic", "1.0", "0.0", "0.0", "1"],
    ]
    assert "'referrer' has levels not seen in training, in 1 row: 'bing'" in result.stderr
    assert run("predict model.json new.csv -o out.csv").stdout == ""
    assert Path("out.csv").read_text() == "prediction\nPremium\nBasic\n"


def test_cells_for_a_spreadsheet_stay_text():
    labels = ["=1+1", "@SUM(A1)", "-2+3", "+", "a;=1"]
    write("odd.csv", "=x,y\n" + "".join(f"-{at}.5,{label}\n" for at, label in enumerate(labels)))
    run("fit odd.csv --learner full --folds 0 --save odd.json")
    text = run("predict odd.json odd.csv --keep =x").stdout
    assert rows_of(text)[:2] == [["'=x", "prediction"], ["-0.5", "'=1+1"]]
    assert [row[1] for row in rows_of(text)[2:]] == ["'@SUM(A1)", "'-2+3", "+", "a;=1"]
    assert '"a;=1"' in text
    assert [row[0] for row in rows_of(run("predict odd.json odd.csv --raw").stdout)[1:]] == labels


def test_evaluate():
    write("test.csv", "referrer,faq,pages,plan\ngoogle,no,22,premium\ndigg,no,22,None\ndigg,no,1,None\n")
    assert [" ".join(line.split()) for line in run("evaluate model.json test.csv").stdout.splitlines()] == [
        "Test accuracy 66.7% (3 rows)",
        "Majority baseline 66.7% (always None)",
        "",
        "actual \\ predicted Basic None Premium",
        "Basic 0 0 0",
        "None 1 1 0",
        "Premium 0 0 1",
    ]


def test_show():
    assert run("show model.json").stdout == f"{TREE}\n"
    assert run("show model.json --rules").stdout == f"{dt.simplify(dt.to_rules(TREE))}\n"


@pytest.mark.parametrize(
    ("name", "suffix"),
    [
        ("python", "py"),
        ("sql", "sql"),
        ("svg", "SVG"),
        ("html", "html"),
        ("dot", "gv"),
        ("json", "json"),
        ("text", "txt"),
    ],
)
def test_export(name, suffix):
    run(f"export model.json -o out.{suffix}")
    expected = getattr(dt, f"to_{name}")(TREE).rstrip("\n") + "\n"
    assert (
        run(f"export model.json --to {name}").stdout == Path(f"out.{suffix}").read_text("utf-8") == expected
    )


def test_the_probability_of_a_class_that_is_not_text():
    write("flags.json", dt.to_json(dt.fit([[0, True], [0, False], [0, True], [0, True], [1, False]])))
    sql = run("export flags.json --to sql --probability-of true").stdout
    assert sqlite3.connect(":memory:").execute(f"SELECT {sql} FROM (SELECT 0 AS x0)").fetchone() == (0.75,)


@pytest.mark.parametrize(
    ("line", "status", "message"),
    [
        ("fit nowhere.csv", 2, "does not exist"),
        (
            "fit signups.csv --target plans",
            1,
            "Got --target 'plans', but there is no such column. Did you mean",
        ),
        ("fit stray.csv", 1, "--missing 'lots' if it stands for a missing value, or --categorical 'x'"),
        ("fit signups.csv --sep ab", 1, "--sep 'ab'"),
        ("fit signups.csv --folds 1", 2, "2 or more"),
        ("fit signups.csv --learner rules --max-depth 2", 2, "for trees"),
        ("fit signups.csv --min-gain nan", 1, "nan"),
        ("fit signups.csv --save ./signups.csv", 1, "is an input"),
        ("fit signups.csv --save link.csv", 1, "is an input"),
        ("fit signups.csv --save nowhere/model.json", 1, "no folder"),
        ("predict model.json signups.csv -o model.json", 1, "is an input"),
        ("predict model.json stray.csv", 1, "needs the column"),
        ("predict model.json signups.csv --keep page", 1, "Did you mean 'pages'"),
        ("predict signups.csv model.json", 1, "JSON"),
        ("export model.json", 2, "--to"),
        ("export model.json --to svg --dialect mysql", 2, "does not apply"),
        ("export model.json --to sql --dialect cobol", 1, "cobol"),
        ("export model.json --to python --probability-of Gold", 1, "Gold"),
    ],
)
def test_bad_input_is_one_message(line, status, message):
    write("stray.csv", "x,y\n1,a\n2,a\nlots,b\n")
    Path("link.csv").symlink_to("signups.csv")
    result = run(line, status)
    assert result.stdout == "" and message in result.stderr.splitlines()[-1]
    assert Path("signups.csv").read_bytes() == SIGNUPS.read_bytes()


def test_a_file_is_written_whole_or_not_at_all():
    def pieces():
        yield "half"
        raise OSError(28, "No space left on device")

    before = sorted(os.listdir())
    with pytest.raises(dt.DataError, match="No space left"):
        streams.deliver(pieces(), Path("model.json"))
    assert (sorted(os.listdir()), dt.from_json(Path("model.json"))) == (before, TREE)


def test_a_replaced_file_keeps_its_permissions():
    Path("model.json").chmod(0o600)
    run("fit signups.csv --folds 0 --learner full --save model.json")
    assert Path("model.json").stat().st_mode & 0o777 == 0o600


def test_a_missing_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "sqlglot", None)
    monkeypatch.delitem(sys.modules, "dtree_fp.export.dialects", raising=False)
    assert 'pip install ".[sql]"' in run("export model.json --to sql", 1).stderr


def test_output_is_utf8_in_any_locale():
    write("melons.csv", "色泽,好瓜\n青绿,是\n浅白,否\n")
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    result = in_process("fit melons.csv --learner id3", env=ascii_only, capture_output=True, check=True)
    assert "色泽 = 青绿: 是" in result.stdout.decode()


def test_progress_shows_only_on_a_terminal():
    pty, termios = pytest.importorskip("pty"), pytest.importorskip("termios")
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 80))
    line = "fit signups.csv --learner full --folds 2"
    result = in_process(line, stderr=terminal, stdout=subprocess.PIPE, check=True, timeout=60)
    shown = os.read(screen, 4096)
    os.close(screen), os.close(terminal)
    assert b"Growing" in shown and b"Growing" not in result.stdout
    assert "Growing" not in run(line).output


@pytest.mark.parametrize(
    "line",
    [
        "predict model.json signups.csv -o out.xlsx",
        "fit signups.csv --save out.svg",
        "export model.json --to svg -o out.PNG",
        "export model.json --to sql -o out.py",
    ],
)
def test_no_file_is_written_under_the_suffix_of_another_format(line):
    assert "names another format" in run(line, 1).stderr
    assert not list(Path().glob("out.*"))


@pytest.mark.parametrize(
    ("text", "options", "words"),
    [
        ("a,y\n1,p\n2,q\na,y\n3,p\n", "", "Line 4 repeats the header of line 1"),
        (
            "a,y\n5%,p\n10,q\n7%,p\n8%,q\n",
            "",
            "'10' on line 3, but its other cells are numbers written like '5%'",
        ),
        ("a,y\n1,p\n2,q\n", "--sep ';'", "With --sep ';' the columns run together"),
        ("a,y\n1,p\n2,\n", "", "pass --target with its name"),
        ("a,y\n1,0.5\n2,1.5\n", "--learner c45", "is regression; pass --task 'classification'."),
        ("a,y\n1,0.5\n2,1.5\n", "--learner rules", "is regression; pass --task 'classification'."),
    ],
)
def test_a_refusal_names_the_cause_in_the_commands_own_terms(text, options, words):
    write("table.csv", text)
    assert words in run(f"fit table.csv {options}", 1).stderr
