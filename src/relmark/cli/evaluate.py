"""`relmark evaluate`."""

from pathlib import Path

import click

import relmark
from relmark.cli.console import json_option, print_json, print_table
from relmark.cli.options import PATH


@click.command()
@click.argument("labels", type=PATH)
@click.argument("gold", type=PATH)
@json_option
def command(labels: Path, gold: Path, as_json: bool) -> None:
    """Score labels against gold labels or verdicts."""
    scores = relmark.evaluate(labels, gold)
    if as_json:
        totals = {"micro": scores.micro.row(), "macro_f1": scores.macro_f1, "relations": scores.rows()[:-2]}
        print_json(totals | {"abstained": scores.abstained, "missing": scores.missing})
    else:
        print_table(scores.rows())
        click.echo(
            f"\nOf the gold's candidates, {scores.abstained:,} got no relation "
            f"and {scores.missing:,} are not in the labels."
        )
