"""The arguments and options that several subcommands share."""

from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from pathlib import Path
from typing import Any

import click

from dtree_fp.data.files.options import DATE_ORDERS, Options

INPUT = click.Path(exists=True, dir_okay=False, path_type=Path)
OUTPUT = click.Path(dir_okay=False, writable=True, readable=False, path_type=Path)

model_argument = click.argument("model_file", metavar="MODEL", type=INPUT)
file_argument = click.argument("file", type=INPUT)
output_option = click.option("-o", "--output", type=OUTPUT, help="Write to this file.")
rules_option = click.option("--rules", is_flag=True, help="Turn a tree into a shortened list of rules.")
blend_option = click.option("--blend", is_flag=True, help="Spread a row with a missing value over branches.")

FILE_OPTIONS = (
    click.option("--sheet", metavar="NAME", help="The sheet of a workbook."),
    click.option("--encoding", metavar="NAME", help="Such as utf-8, cp1252 or gbk."),
    click.option("--sep", metavar="CHAR", help="What separates cells; \\t is a tab."),
    click.option("--header/--no-header", default=None, help="Whether the first row names the columns."),
    click.option("--skip", type=click.IntRange(0), metavar="N", help="Lines above the table."),
    click.option("--skip-last", type=click.IntRange(0), metavar="N", help="Rows below the table."),
    click.option("--decimal", type=click.Choice(".,"), help="The decimal mark."),
    click.option("--date-order", type=click.Choice(DATE_ORDERS), help="The order of day, month and year."),
    click.option("--missing", multiple=True, metavar="CELL", help="A cell that means missing; repeatable."),
)


def file_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a subcommand the options for reading a file, gathered in its parameter ``options``."""

    @wraps(command)
    def gathered(**given: Any) -> None:
        given["sep"] = "\t" if given["sep"] in ("\\t", "tab") else given["sep"]
        options = Options(**{each.name: given.pop(each.name) for each in fields(Options)})
        command(options=options, **given)

    for option in reversed(FILE_OPTIONS):
        option(gathered)
    return gathered
