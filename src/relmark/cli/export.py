"""`relmark export`: labels in the formats that other tools read."""

from pathlib import Path

import click

from relmark.cli.console import note
from relmark.exports import FORMATS, export


@click.command()
@click.argument("labels", required=False, type=click.Path(path_type=Path))
@click.option("--format", required=True, type=click.Choice(FORMATS, case_sensitive=False))
@click.option("--out", required=True, type=click.Path(path_type=Path), help="The file to write.")
@click.option(
    "--kb",
    multiple=True,
    type=click.Path(path_type=Path),
    help="With `triples`: mark the facts that this knowledge base lacks as new.",
)
@click.option("--null", metavar="LABEL", help="The null label, if it is not NA, Other or the like.")
def command(labels: Path | None, format: str, out: Path, kb: tuple[Path, ...], null: str | None) -> None:
    """Write labels in another tool's format.

    LABELS is the output of `relmark label`. Without it, the project's labels and knowledge base are used.
    """
    if kb and format != "triples":
        raise click.UsageError("--kb goes with --format triples.")
    if labels is None:
        from relmark.job.project import Project

        project = Project.find()
        labels = project.out
        if format == "triples":
            kb = kb or project.settings.get("kb", ())
    for path in export(labels, format, out, kb=kb or None, null=null):
        note(f"Wrote {path}")
