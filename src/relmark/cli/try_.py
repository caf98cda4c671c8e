"""`relmark try`."""

from pathlib import Path

import click

import relmark
from relmark.cli.console import json_option, note
from relmark.cli.options import model_option, with_inputs
from relmark.cli.views import print_explanations
from relmark.job.inputs import Inputs


@click.command("try")
@click.argument("text")
@click.option("--head", help="The head, as the text spells it.")
@click.option("--tail", help="The tail, as the text spells it.")
@click.option("--relation", help="Weigh this relation, even if nothing proposes it.")
@click.option("--all", "everything", is_flag=True, help="Show every label and every rule, however slight.")
@model_option
@json_option
@with_inputs(corpus=False)
def command(
    inputs: Inputs,
    text: str,
    head: str | None,
    tail: str | None,
    relation: str | None,
    everything: bool,
    model: Path | None,
    as_json: bool,
) -> None:
    """Label a typed sentence, and explain the result."""
    found = relmark.try_text(inputs, text, head=head, tail=tail, relation=relation, model=model)
    print_explanations(found, relation, everything, as_json)
    if not found:
        note(
            "No fact or rule proposes a label here. To weigh one anyway, give --head, --tail and --relation."
        )
