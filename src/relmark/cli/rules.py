"""`relmark rules`."""

import click

import relmark
from relmark.cli.console import json_option, print_json, print_table
from relmark.cli.options import with_inputs
from relmark.job.inputs import Inputs


@click.command()
@click.option(
    "--all", "everything", is_flag=True, help="Also list shipped rules that never fire or weigh nothing."
)
@click.option("--instances", is_flag=True, help="List each learned instance of a + template.")
@json_option
@with_inputs()
def command(inputs: Inputs, everything: bool, instances: bool, as_json: bool) -> None:
    """Show each rule's coverage, conflicts, precision and weight.

    Precision is the share of judged labels that the rule pushes the right way, with its 95% interval.
    """
    rows = relmark.rule_table(inputs, instances)
    if as_json:
        print_json(rows)
        return
    rows = [
        row for row in rows if everything or not row["shipped"] or (row["coverage"] and row["weight"] != 0)
    ]
    rows.sort(key=lambda row: not row["shipped"])  # the user's own end up next to the prompt
    counts = ("rule", "weight", "coverage", "overlaps", "conflicts", "judged", "precision")
    intervals = (f"{row['low']:.2f}-{row['high']:.2f}" if row["low"] is not None else None for row in rows)
    print_table(
        [
            {name: row[name] for name in counts} | {"interval": i}
            for row, i in zip(rows, intervals, strict=True)
        ]
    )
