"""`relmark predicates`."""

import click

import relmark
from relmark.cli.console import json_option, plain, print_table
from relmark.cli.options import with_inputs
from relmark.job.inputs import Inputs


@click.command()
@click.option("--markdown", is_flag=True, help="Print the table as the manual has it.")
@json_option
@with_inputs("predicates")
def command(inputs: Inputs, markdown: bool, as_json: bool) -> None:
    """List what a rule can say."""
    rows = relmark.predicate_table(inputs)
    if not markdown:
        print_table(rows, as_json)
        return
    click.echo("| Predicate | Needs | Meaning |\n|---|---|---|")
    for row in rows:
        meaning = row["meaning"].replace("|", r"\|").replace("<", r"\<").replace("*", r"\*")
        click.echo(plain(f"| `{row['predicate']}` | {row['needs']} | {meaning} |"))
