"""``dtree-fp fit``."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce
from operator import or_
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

import dtree_fp as dt
from dtree_fp.cli.apply import table_for
from dtree_fp.cli.arguments import INPUT, OUTPUT, file_argument, file_options, rules_option
from dtree_fp.cli.export import as_rules
from dtree_fp.cli.report import column_lines, counted, file_line, size_of
from dtree_fp.cli.scoring import baseline, estimate, score_lines, score_of
from dtree_fp.cli.streams import check_destination, deliver, is_watched, remark
from dtree_fp.data.files.options import Options
from dtree_fp.data.files.reading import read_dataset
from dtree_fp.export.wording import value_text
from dtree_fp.model.rules import Model

TREES = {
    "cart": ("CART", dt.CART),
    "c45": ("C4.5", dt.C45),
    "id3": ("ID3", dt.ID3),
    "treepredict": ("TREEPREDICT", dt.TREEPREDICT),
    "full": ("Entropy", dt.DEFAULT),
}
LIMITS: dict[str, Callable[[Any], dt.Stop]] = {
    "max_depth": dt.max_depth,
    "max_leaves": dt.max_leaves,
    "min_leaf": dt.min_leaf,
    "min_split": dt.min_split,
    "min_gain": dt.min_gain,
}
AMOUNT = click.FloatRange(0)


@click.command()
@file_argument
@click.option("--target", metavar="COLUMN", help="The column to predict.  [default: the last]")
@click.option(
    "--learner",
    type=click.Choice([*TREES, "rules"], case_sensitive=False),
    default="cart",
    show_default=True,
    help="cart and c45 prune their trees; rules learns a list of rules without a tree.",
)
@rules_option
@click.option("--save", type=OUTPUT, help="Write the model to this JSON file.")
@click.option("--max-depth", type=click.IntRange(0), metavar="N", help="Most questions on a path.")
@click.option("--max-leaves", type=click.IntRange(1), metavar="N", help="Most leaves.")
@click.option("--min-leaf", type=AMOUNT, metavar="N", help="Fewest rows in a leaf.")
@click.option("--min-split", type=AMOUNT, metavar="N", help="Fewest rows in a node that splits.")
@click.option("--min-gain", type=float, metavar="SCORE", help="Split only on a score above this.")
@click.option("--no-prune", is_flag=True, help="Leave the tree as it was grown.")
@click.option("--categorical", multiple=True, metavar="COLUMN", help="A column of labels; repeatable.")
@click.option("--ignore", multiple=True, metavar="COLUMN", help="A column to leave out; repeatable.")
@click.option("--weights", metavar="COLUMN", help="A column of row weights, or 'balanced'.")
@click.option("--task", type=click.Choice(["classification", "regression"]), help="What the target is.")
@click.option("--test", type=INPUT, help="Score the model on this file.")
@click.option("--folds", type=click.IntRange(0), metavar="N", help="Score by N folds; 0 skips that.")
@click.option("--seed", type=click.IntRange(0), default=0, metavar="N", help="Draws the folds for the score.")
@file_options
def fit(file: Path, options: Options, save: Path | None, test: Path | None, **given: Any) -> None:
    """Learn a tree or rules from FILE; print the model and how well it does."""
    check_destination(save, "json", file, test)
    if given["folds"] == 1 or (test and given["folds"]):
        raise click.UsageError("Pass --folds with 2 or more (or 0 for no score), or else --test.")
    title, learn = _method(given)
    data = _data(file, options, given)
    test_rows = table_for(data.schema, test, options)[0] if test else None
    model = learn(data)
    scores = [score_of("Training", model, data)]
    if test_rows is None:
        scores += estimate(learn, data, given["folds"], given["seed"])
    else:
        scores += [score_of("Test", model, test_rows, counted(len(test_rows), "row"))]
        scores += [baseline(data.schema, test_rows)]
    if save:
        deliver([dt.to_json(model)], save)
        remark(f"Saved {value_text(save)}")
    heading = f"{title} for {value_text(data.schema.target)}: {size_of(model)}"
    if click.get_current_context().get_parameter_source("learner") == ParameterSource.DEFAULT:
        heading += " (CART is the default; --learner picks another)"
    lines = [heading, "", dt.to_text(model), "", *score_lines(data.schema, scores)]
    deliver((f"{line}\n" for line in lines), None)
    if _is_pruned_bare(model, given):
        remark("No split held up under pruning; --no-prune shows the tree as it was grown.")


def _data(file: Path, options: Options, given: dict[str, Any]) -> dt.Dataset:
    keywords = {name: given[name] for name in ("target", "categorical", "ignore", "weights", "task")}
    data, reading = read_dataset(file, options, **keywords)
    remark(file_line(file, reading), *column_lines(data, reading), "")
    return data


def _method(given: dict[str, Any]) -> tuple[str, Callable[[dt.Dataset], Model]]:
    """A name for the model that the options ask for, and the function that learns it."""
    limits = [stop(given[name]) for name, stop in LIMITS.items() if given[name] is not None]
    if given["learner"] == "rules":
        if limits or given["no_prune"]:
            raise click.UsageError("Limits and --no-prune are for trees; use a tree's learner with --rules.")
        return "Rules", dt.learn_rules
    name, preset = TREES[given["learner"]]
    stops = [preset.stop, *limits] if preset.stop else limits
    pruner = None if given["no_prune"] else preset.pruner
    learner = replace(preset, stop=reduce(or_, stops) if stops else None, pruner=pruner)
    grow = partial(dt.fit, learner=learner, progress=is_watched())
    if given["rules"]:
        return f"{name} rules", lambda data: as_rules(grow(data))
    return f"{name} tree", grow


def _is_pruned_bare(model: Model, given: dict[str, Any]) -> bool:
    if not isinstance(model, dt.Tree) or given["no_prune"] or TREES[given["learner"]][1].pruner is None:
        return False
    return isinstance(model.root, dt.Leaf) and model.root.error > 0
