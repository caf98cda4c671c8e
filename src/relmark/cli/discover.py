"""`relmark discover`."""

from dataclasses import asdict
from itertools import groupby
from pathlib import Path

import click

import relmark
from relmark.cli.console import json_option, note, print_json, print_table
from relmark.cli.options import PATH, with_inputs
from relmark.job.inputs import Inputs


@click.command()
@click.option("--out", type=PATH, default="discovered.mln", help="The rule file to write.")
@click.option("--generator", is_flag=True, help="Also run KGRED's graph network, over more rounds.")
@json_option
@with_inputs()
def command(inputs: Inputs, out: Path, generator: bool, as_json: bool) -> None:
    """Discover rules, and write them as a commented rule file."""
    rules = relmark.discover(inputs, out, generator=generator).rules
    rows = []
    for relation, group in groupby(rules, lambda rule: rule.relation):
        found = list(group)
        rows.append({"relation": relation, "rules": len(found), "most supported": found[0].pattern})
    print_json(list(map(asdict, rules))) if as_json else print_table(rows)
    note(f"Wrote {len(rules):,} rules to {out}")
