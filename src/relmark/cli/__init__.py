"""The `relmark` command. Each subcommand is a module here with a `command`, a thin wrapper over the API.

Modules import what is heavy inside their functions, so that `--help` stays instant.
"""

from importlib import import_module
from pkgutil import iter_modules
from typing import Any

import click

from relmark.cli.console import note
from relmark.cli.progress import showing_progress
from relmark.engine.errors import InputError
from relmark.job.bulk import collect_rarely_until_exit

_SHARED_MODULES = {"asking", "console", "mln_export", "options", "progress", "views"}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        names = (module.name for module in iter_modules(__path__))
        return sorted(name.rstrip("_") for name in names if name not in _SHARED_MODULES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.list_commands(ctx):
            return None
        module = "try_" if cmd_name == "try" else cmd_name
        command: click.Command = import_module(f"{__name__}.{module}").command
        return command

    def invoke(self, ctx: click.Context) -> Any:
        collect_rarely_until_exit()
        try:
            with showing_progress():
                return super().invoke(ctx)
        except InputError as error:
            note(f"error: {error}")
        except OSError as error:
            if isinstance(error, BrokenPipeError):  # click ends quietly on this one
                raise
            note(f"error: {f'{error.filename}: ' * bool(error.filename)}{error.strerror or error}")
        raise click.exceptions.Exit(1)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "show_default": True})
@click.version_option(package_name="relmark")
def main() -> None:
    """Label relations in text with readable rules, weighed by a Markov logic network."""
