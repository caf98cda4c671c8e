"""`relmark init`."""

from pathlib import Path

import click

import relmark
from relmark.cli.console import note, plain
from relmark.cli.options import PATH, with_inputs
from relmark.job.inputs import Inputs


@click.command()
@click.option("--folder", type=PATH, default=".", help="Where to make the project.")
@with_inputs(project=False)
def command(inputs: Inputs, folder: Path) -> None:
    """Make a project: settings, a drafted schema and rule files."""
    for path in sorted(relmark.init(inputs, folder)):
        click.echo(plain(path))
    note("Next, in that folder: relmark check, relmark label, relmark watch")
