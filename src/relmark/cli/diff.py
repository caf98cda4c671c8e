"""`relmark diff`."""

from dataclasses import asdict
from pathlib import Path

import click

import relmark
from relmark.cli.console import json_option, print_json
from relmark.cli.options import PATH, labels_path
from relmark.cli.views import print_difference


@click.command()
@click.argument("outputs", metavar="[OLD.jsonl] [NEW.jsonl]", nargs=-1, type=PATH)
@click.option("--examples", default=3, type=click.IntRange(0), help="Gained and lost labels to show, each.")
@json_option
def command(outputs: tuple[Path, ...], examples: int, as_json: bool) -> None:
    """Show the labels gained and lost between two runs.

    With one output, or none in a project, these are its last two runs.
    """
    if len(outputs) > 2:
        raise click.UsageError("Give at most two outputs.")
    new = labels_path(outputs[-1] if outputs else None)
    before = relmark.Run.of(outputs[0]) if len(outputs) == 2 else relmark.Run.of(new, previous=True)
    difference = relmark.diff(before, relmark.Run.of(new), examples)
    print_json(asdict(difference)) if as_json else print_difference(difference)
