"""``dtree-fp show`` and ``dtree-fp export``."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

import dtree_fp as dt
from dtree_fp.cli.arguments import model_argument, output_option, rules_option
from dtree_fp.cli.streams import check_destination, deliver, format_of
from dtree_fp.data.files.spelling import folded, matcher
from dtree_fp.model.rules import Model

CODE, PICTURE = ("probability_of", "rule_number"), ("max_leaves", "max_depth")
FORMATS: dict[str, tuple[Callable[..., str], tuple[str, ...]]] = {
    "python": (dt.to_python, CODE),
    "sql": (dt.to_sql, (*CODE, "dialect")),
    "svg": (dt.to_svg, PICTURE),
    "html": (dt.to_html, PICTURE),
    "dot": (dt.to_dot, PICTURE),
    "json": (dt.to_json, ()),
    "text": (dt.to_text, ()),
}
"""Each format's function, and the options that it takes."""


def as_rules(model: Model) -> dt.RuleSet:
    """The model as a short list of rules that answers as it does."""
    return dt.simplify(dt.to_rules(model))


@click.command()
@model_argument
@rules_option
def show(model_file: Path, rules: bool) -> None:
    """Print a saved MODEL."""
    model = dt.from_json(model_file)
    deliver([dt.to_text(as_rules(model) if rules else model), "\n"], None)


@click.command()
@model_argument
@click.option("--to", type=click.Choice(list(FORMATS), case_sensitive=False), help="[default: by the suffix]")
@output_option
@rules_option
@click.option("--dialect", metavar="NAME", help="Of SQL, such as postgres.  [default: sqlite]")
@click.option("--probability-of", metavar="CLASS", help="Python or SQL that gives this class's probability.")
@click.option("--rule-number", is_flag=True, default=None, help="Python or SQL that gives the rule's number.")
@click.option("--max-leaves", type=click.IntRange(1), metavar="N", help="Most leaves in a picture.")
@click.option("--max-depth", type=click.IntRange(1), metavar="N", help="Most levels in a picture.")
def export(model_file: Path, to: str | None, output: Path | None, rules: bool, **given: Any) -> None:
    """Write a saved MODEL as code or as a picture."""
    if (name := to or (format_of(output) if output else None)) not in FORMATS:
        raise click.UsageError(f"Say what to write, with --to or a file's suffix: {', '.join(FORMATS)}.")
    check_destination(output, name, model_file)
    write, takes = FORMATS[name]
    keywords = {key: value for key, value in given.items() if value is not None}
    if strange := sorted(keywords.keys() - takes):
        raise click.UsageError(f"--{strange[0].replace('_', '-')} does not apply to {name}.")
    model = dt.from_json(model_file)
    if "probability_of" in keywords:
        label = matcher(model.schema.classes, lambda each: folded(str(each)))
        keywords["probability_of"] = label(keywords["probability_of"])
    deliver([write(as_rules(model) if rules else model, **keywords).rstrip("\n"), "\n"], output)
