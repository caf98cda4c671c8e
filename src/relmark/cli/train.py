"""`relmark train`."""

from pathlib import Path

import click

import relmark
from relmark.cli.console import json_option, note, print_table
from relmark.cli.options import PATH, with_inputs
from relmark.job.inputs import Inputs


@click.command()
@click.option(
    "--model", "folder", type=PATH, metavar="DIR", required=True, help="The folder to save the model in."
)
@json_option
@with_inputs()
def command(inputs: Inputs, folder: Path, as_json: bool) -> None:
    """Learn a model and save it."""
    scores = relmark.train(inputs, folder).scores
    note(
        "Cross-validated by entity pair:"
        if scores
        else "There are no labels to score against: the written weights stand."
    )
    print_table(scores.rows() if scores else [], as_json)
    note(f"Saved {folder}; its rules.mln can be edited")
