"""``dtree-fp predict`` and ``dtree-fp evaluate``."""

import csv
import io
import re
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Any

import click
import numpy as np

import dtree_fp as dt
from dtree_fp.cli.arguments import blend_option, file_argument, file_options, model_argument, output_option
from dtree_fp.cli.report import confusion_lines, counted, file_line
from dtree_fp.cli.scoring import Score, baseline, score_lines
from dtree_fp.cli.streams import check_destination, deliver, remark
from dtree_fp.data.errors import listing, suggestion
from dtree_fp.data.files.grid import as_text
from dtree_fp.data.files.options import Options
from dtree_fp.data.files.reading import Reading, read_for
from dtree_fp.data.files.spelling import matcher
from dtree_fp.data.table import Table

# What a spreadsheet would run as a formula. A signed number or a lone sign is none.
FORMULA = re.compile(r"(?![-+]?[\d.]*(?:\d[eE][-+]?\d+)?\Z)(?:[\t\r]|\s*[-=+@＝＋－＠])")
ROWS_A_PIECE = 10_000


@click.command()
@model_argument
@file_argument
@output_option
@click.option("--keep", multiple=True, metavar="COLUMN", help="Copy this column of FILE; repeatable.")
@click.option("--proba", is_flag=True, help="Add the probability of each class.")
@click.option("--rule", is_flag=True, help="Add the number, from 0, of the rule or leaf that decides.")
@click.option("--raw", is_flag=True, help="Put no apostrophe before text that looks like a formula.")
@blend_option
@file_options
def predict(model_file: Path, file: Path, options: Options, output: Path | None, **given: Any) -> None:
    """Write a saved MODEL's prediction for each row of FILE, as CSV."""
    check_destination(output, "csv", model_file, file)
    model, blend = dt.from_json(model_file), given["blend"]
    table, reading = table_for(model.schema, file, options, given["keep"])
    columns = [_kept(reading.cells, name) for name in given["keep"]]
    columns.append(("prediction", dt.predict(model, table, blend=blend).tolist()))
    if given["proba"]:
        shares = dt.predict_proba(model, table, blend=blend).T.tolist()
        columns += zip((f"P({label})" for label in model.schema.classes), shares, strict=True)
    if given["rule"]:
        columns.append(("rule", dt.rule_numbers(model, table).tolist()))
    written = [[name, *cells] if given["raw"] else _as_text([name, *cells]) for name, cells in columns]
    deliver(_csv(zip(*written, strict=True)), output)


@click.command()
@model_argument
@file_argument
@blend_option
@file_options
def evaluate(model_file: Path, file: Path, options: Options, blend: bool) -> None:
    """Score a saved MODEL on FILE, which has the target's column."""
    model = dt.from_json(model_file)
    table, _ = table_for(model.schema, file, options)
    result = dt.evaluate(model, table, blend=blend)
    scores = [Score("Test", result.error, result.weight, counted(len(table), "row"))]
    lines = [*score_lines(model.schema, [*scores, baseline(model.schema, table)]), *confusion_lines(result)]
    deliver((f"{line}\n" for line in lines), None)


def table_for(
    schema: dt.Schema, file: Path, options: Options, keep: Sequence[str] = ()
) -> tuple[Table, Reading]:
    """Read a file for a model, and say how."""
    table, reading = read_for(schema, file, options, verbatim=keep)
    remark(file_line(file, reading), *_unseen_lines(schema, table))
    return table, reading


def _unseen_lines(schema: dt.Schema, table: Table) -> Iterator[str]:
    features = {feature.name: feature for feature in schema.features if feature.has_levels}
    for at, name in enumerate(table.names or ()):
        if name in features:
            column = table.convert(at, name).as_levels()
            new = [code for code in column.present() if column.levels[code] not in features[name].level_codes]
            if new:
                rows = counted(int(np.isin(column.values, new).sum()), "row")
                levels = listing(column.levels[code] for code in new)
                yield f"  {name!r} has levels not seen in training, in {rows}: {levels}"


def _kept(cells: Table, wanted: str) -> tuple[str, list[Any]]:
    names = cells.names or ()
    if (name := matcher(names)(wanted)) not in names:
        raise dt.DataError(f"Got --keep {wanted!r}, but there is no such column. {suggestion(wanted, names)}")
    values = cells.convert(names.index(name), name).cells()
    return name, [None if cell is None else as_text(cell) for cell in values]


def _as_text(cells: list[Any]) -> list[Any]:
    """With an apostrophe before each text that a spreadsheet would run."""
    risky = {cell for cell in set(cells) if isinstance(cell, str) and FORMULA.match(cell)}
    return [f"'{cell}" if cell in risky else cell for cell in cells] if risky else cells


def _csv(rows: Iterator[tuple[Any, ...]]) -> Iterator[str]:
    while some := list(islice(rows, ROWS_A_PIECE)):
        piece = io.StringIO()
        # Some spreadsheets divide cells at semicolons or tabs, after which a formula could start.
        divisible = any(isinstance(cell, str) and re.search(r"[;\t\r]", cell) for cell in set().union(*some))
        csv.writer(
            piece, lineterminator="\n", quoting=csv.QUOTE_ALL if divisible else csv.QUOTE_MINIMAL
        ).writerows(some)
        yield piece.getvalue()
