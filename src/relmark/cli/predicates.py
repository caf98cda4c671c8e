"""`relmark predicates`."""

from __future__ import annotations

import click

import relmark
from relmark.cli.console import json_option, print_table
from relmark.cli.options import with_inputs
from relmark.inputs import Inputs


@click.command()
@json_option
@with_inputs("predicates")
def command(inputs: Inputs, as_json: bool) -> None:
    """List what a rule can say."""
    print_table(relmark.predicate_table(inputs), as_json)
