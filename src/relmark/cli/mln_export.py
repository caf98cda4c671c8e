"""`relmark mln export`."""

from pathlib import Path

import click

import relmark
from relmark.cli.console import plain
from relmark.cli.options import PATH, model_option, with_inputs
from relmark.job.inputs import Inputs


@click.command("export")
@click.option("--out", type=PATH, metavar="DIR", required=True, help="The folder to write the files in.")
@model_option
@with_inputs()
def export(inputs: Inputs, out: Path, model: Path | None) -> None:
    """Write a labeling problem as .mln and .db files that pracmln loads."""
    written = relmark.export_mln(inputs, out, model)
    closed = f" --closed-world {','.join(written.closed_world)}" * bool(written.closed_world)
    click.echo(plain(f"relmark mln infer {written.rules} {written.evidence} --query Label{closed}"))
