"""`relmark label`."""

from dataclasses import asdict
from pathlib import Path

import click

import relmark
from relmark.cli.console import json_option, note, print_json
from relmark.cli.options import PATH, default_output, model_option, with_inputs
from relmark.cli.views import print_difference, print_summary
from relmark.job.inputs import Inputs


@click.command()
@click.option(
    "--out", type=PATH, metavar="LABELS.jsonl", help="Where to write; else the project's, or labels.jsonl."
)
@model_option
@click.option(
    "--diff", "show_diff", is_flag=True, help="Print what changed since the last run, not the totals."
)
@json_option
@with_inputs()
def command(inputs: Inputs, out: Path | None, model: Path | None, show_diff: bool, as_json: bool) -> None:
    """Label a corpus, learning first unless given a model."""
    labels = relmark.label(inputs, out or default_output(), model)
    if show_diff and (previous := labels.previous()):
        difference = relmark.diff(previous, labels.run)
        print_json(asdict(difference)) if as_json else print_difference(difference)
    elif labels.path.is_file():
        print_json(labels.summary.to_json()) if as_json else print_summary(labels.summary)
    note(f"Wrote {labels.path}")
