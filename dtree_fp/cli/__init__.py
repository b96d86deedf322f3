"""The ``dtree-fp`` command. Results go to standard output, and everything else to standard error."""

import click

from dtree_fp.cli.apply import evaluate, predict
from dtree_fp.cli.export import export, show
from dtree_fp.cli.fit import fit
from dtree_fp.cli.streams import Commands


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="dtree-fp", prog_name="dtree-fp")
def main() -> None:
    """Learn decision trees and rules from CSV, Excel, Parquet and JSON Lines files."""


for command in (fit, predict, evaluate, show, export):
    main.add_command(command)
