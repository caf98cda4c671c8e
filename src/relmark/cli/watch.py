"""`relmark watch`."""

import time
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

import click

import relmark
from relmark.cli.console import json_option, note, print_json
from relmark.cli.options import PATH, default_output, with_inputs
from relmark.cli.views import print_difference, print_summary
from relmark.engine.errors import InputError
from relmark.job.inputs import Inputs


@click.command()
@click.option(
    "--out", type=PATH, metavar="LABELS.jsonl", help="Where to write; else the project's, or labels.jsonl."
)
@json_option
@with_inputs()
def command(inputs: Inputs, out: Path | None, as_json: bool) -> None:
    """Label again at each save, and show what changed."""
    last = None
    with suppress(KeyboardInterrupt):
        for result in relmark.watch(inputs, out or default_output()):
            if isinstance(result, InputError):
                note(f"error: {result}")
            elif last is None:
                print_json(result.summary.to_json()) if as_json else print_summary(result.summary)
            else:
                difference = relmark.diff(last.run, result.run)
                print_json(asdict(difference)) if as_json else print_difference(difference)
            last = last if isinstance(result, InputError) else result
            note(f"\n--- {time.strftime('%X')} Watching for saves; Ctrl-C ends ---")
