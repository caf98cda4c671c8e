"""`relmark check`."""

from dataclasses import asdict

import click

import relmark
from relmark.cli.console import json_option, plain, print_json
from relmark.cli.options import with_inputs
from relmark.cli.views import print_plan
from relmark.engine.errors import InputError
from relmark.job.inputs import Inputs

_SHOWN = 100


@click.command()
@json_option
@with_inputs()
def command(inputs: Inputs, as_json: bool) -> None:
    """Show what a run would do, and report every fault in the rules, schema and data."""
    findings = relmark.check(inputs)
    kinds = {"error": findings.errors, "warning": findings.warnings}
    if as_json:
        print_json(
            [
                {"level": level, "cause": fault.cause, "hint": fault.hint}
                | (asdict(fault.location) if fault.location else {})
                for level, faults in kinds.items()
                for fault in faults
            ]
        )
    else:
        if findings.plan:
            print_plan(findings.plan)
        for level, faults in kinds.items():
            for fault in faults[:_SHOWN]:
                click.echo(plain(InputError(f"{level}: {fault.cause}", fault.location, fault.hint)))
            if len(faults) > _SHOWN:
                click.echo(f"... and {len(faults) - _SHOWN:,} more: see --json")
        click.echo(
            ", ".join(f"{len(faults):,} {level}{'s' * (len(faults) != 1)}" for level, faults in kinds.items())
        )
    if findings.errors:
        raise click.exceptions.Exit(1)
