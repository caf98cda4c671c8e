"""`relmark indicators`."""

import click

import relmark
from relmark.cli.console import json_option, print_table
from relmark.cli.options import with_inputs
from relmark.job.inputs import Inputs


@click.command()
@click.argument("names", metavar="[RELATION]...", nargs=-1)
@json_option
@with_inputs("kb", "relations", "labels", "predicates", corpus=False)
def command(inputs: Inputs, names: tuple[str, ...], as_json: bool) -> None:
    """Show each relation's indicator words, and their sources.

    Add or veto a word in the schema's `indicators` and `vetoes` columns.
    """
    print_table(relmark.indicator_table(inputs, *names), as_json)
