"""Reading files against pandas, and typing a frame against fitting it. Under 1, ours is the quicker."""

import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from tables import nycflights
from timing import duration, heading, in_turns, row

import dtree_fp as dt

ROWS = 1_000_000
SIGNUPS = Path(__file__).parents[2] / "docs" / "examples" / "signups.csv"
OURS = f"import dtree_fp as dt; print(dt.fit(dt.read({str(SIGNUPS)!r}), dt.TREEPREDICT))"
THEIRS = f"""
import pandas as pd
from sklearn.tree import DecisionTreeClassifier, export_text
table = pd.read_csv({str(SIGNUPS)!r}, keep_default_na=False)
X = pd.get_dummies(table.drop(columns="plan"))
print(export_text(DecisionTreeClassifier(criterion="entropy").fit(X, table.plan), feature_names=list(X)))
"""


def mixed_columns():
    rng = np.random.default_rng(0)
    columns = {f"amount {at}": rng.normal(size=ROWS).round(4) for at in range(4)}
    columns |= {"exact": rng.normal(size=ROWS), "count": rng.integers(0, 10_000, ROWS)}
    for levels in (5, 50, 1000):
        columns[f"text {levels}"] = rng.choice([f"level {at}" for at in range(levels)], ROWS)
    signal = columns["amount 0"] * columns["amount 1"] + (columns["text 5"] == "level 1")
    return columns | {"y": np.where(signal + rng.normal(size=ROWS) > 0, "yes", "no")}


def compare(name, ours, peer, theirs, rounds=3):
    mine, other = in_turns(ours, theirs, rounds=rounds)
    row(name, duration(mine), peer, duration(other), f"{mine / other:.2f}")


def files(frame):
    """Each file's name and text, our keywords, and those that pandas needs to read it as we do."""
    yield "a million mixed rows", frame.write_csv(), {}, {}
    yield "the same with its text in quotes", frame.write_csv(quote_style="non_numeric"), {}, {}
    yield "a million rows of numbers", frame.select(pl.col("^amount.*$"), "exact").write_csv(), {}, {}
    yield "nycflights13", nycflights("flights").to_csv(index=False), {"target": "origin"}, {}
    yield from untidy_files(frame[: ROWS // 2].select("amount 0", "amount 1", "count", "text 50", "y"))


def untidy_files(frame):
    rng, rows = np.random.default_rng(1), len(frame)

    def beside(cells, **options):
        return pl.DataFrame({"x": cells}).hstack(frame).write_csv(**options)

    ids = beside([f"C-{at:07}" for at in rng.permutation(rows)])
    yield "half a million text ids", ids, {}, {}
    yield "the same, ignored", ids, {"ignore": ["x"]}, {}
    amounts = rng.lognormal(8, 2, rows).round(2)
    commas = beside(amounts, separator=";", decimal_comma=True)
    yield "decimal commas", commas, {}, {"sep": ";", "decimal": ","}
    yield "thousands marks", beside([f"{each:,.2f}" for each in amounts]), {}, {"thousands": ","}
    gaps = np.where(rng.random(rows) < 0.05, rng.choice(["NA", "?", "None"], rows), amounts.astype(str))
    yield "NA, ? and None among numbers", beside(gaps), {}, {"na_values": ["?"]}
    moments = pl.Series(rng.integers(1.4e9, 1.7e9, rows).astype("M8[s]").astype("M8[ms]"))
    for name, style in {"dates": "%d/%m/%Y", "times": "%d/%m/%Y %H:%M:%S"}.items():
        parsing = {"parse_dates": ["x"], "date_format": style}
        yield f"{name} with the day first", beside(moments.dt.strftime(style)), {}, parsing
    plain = beside(amounts)
    yield "lines of spaces", plain.replace("yes\n", "yes\n  \n", 1000), {}, {}
    yield "a footer", f"{plain}End of report\n", {"skip_last": 1}, {"nrows": rows}


def compare_files(frame, path):
    for name, text, ours, theirs in files(frame):
        path.write_text(text, encoding="utf-8")
        compare(
            f"`dt.read`, {name}",
            partial(dt.read, path, **ours),
            "`read_csv`",
            partial(pd.read_csv, path, **theirs),
        )


def frames(frame):
    data, table = dt.dataset(frame), frame.to_pandas()
    texts = dict.fromkeys(table.select_dtypes(exclude="number"), object)
    kinds = {
        "pandas": table,
        "pandas objects": table.astype(texts),
        "Polars": frame,
        "Arrow": pa.table(frame),
    }
    for name, source in kinds.items():
        compare(
            f"`dt.dataset`, {name}",
            lambda source=source: dt.dataset(source),
            "depth-8 fit",
            lambda: dt.fit(data, stop=dt.max_depth(8)),
            rounds=2,
        )


def process(*arguments):
    return lambda: subprocess.run([sys.executable, *arguments], check=True, capture_output=True)


def main():
    heading("job", "time", "peer", "time", "ratio")
    frame = pl.DataFrame(mixed_columns())
    with tempfile.TemporaryDirectory() as folder:
        compare_files(frame, Path(folder) / "table.csv")
    frames(frame)
    compare("sign-ups in a new process", process("-c", OURS), "scikit-learn", process("-c", THEIRS))
    command = process("-m", "dtree_fp.cli", "fit", str(SIGNUPS), "--learner", "treepredict")
    compare("`dtree-fp fit` on the sign-ups", command, "scikit-learn", process("-c", THEIRS))


if __name__ == "__main__":
    main()
