"""`relmark explain`."""

from pathlib import Path

import click

import relmark
from relmark.cli.console import json_option
from relmark.cli.options import labels_path, run_option
from relmark.cli.views import print_explanations


@click.command()
@click.argument("candidate_id", metavar="ID")
@click.option("--relation", help="Explain this relation alone.")
@click.option("--all", "everything", is_flag=True, help="Show every label and every rule, however slight.")
@run_option
@json_option
def command(
    candidate_id: str, relation: str | None, everything: bool, labels: Path | None, as_json: bool
) -> None:
    """Show why a candidate got its labels, or why not."""
    found = relmark.explain(relmark.Run.of(labels_path(labels)), candidate_id, relation)
    print_explanations(found, relation, everything, as_json)
