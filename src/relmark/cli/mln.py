"""`relmark mln`: the Markov logic engine on its own, on pracmln's and Alchemy's files."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from relmark import engine
from relmark.cli.console import json_option, note, plain, print_json
from relmark.cli.mln_export import export
from relmark.engine.files.disk import write_text
from relmark.job.outputs import guard


def _names(_: click.Context, option: click.Parameter, given: tuple[str, ...]) -> list[str]:
    names = [name.strip() for names in given for name in names.split(",") if name.strip()]
    if option.required and not names:
        raise click.BadParameter("name at least one predicate")
    return names


def _problem(function: Callable[..., None]) -> Callable[..., None]:
    """The arguments and options that inference and learning share."""
    predicates: dict[str, Any] = {"multiple": True, "callback": _names, "metavar": "P,Q"}
    shared = [
        click.argument("model", type=click.Path(path_type=Path)),
        click.argument("evidence", type=click.Path(path_type=Path)),
        click.option("--query", "-q", required=True, help="The predicates to predict.", **predicates),
        click.option("--closed-world", help="Predicates whose unlisted atoms are false.", **predicates),
        click.option(
            "--grammar",
            type=click.Choice(["standard", "prac"]),
            default="standard",
            help="Variables start with a small letter (standard), or with ? (prac).",
        ),
        click.option("--seed", type=click.IntRange(0), default=0, help="Makes sampling repeatable."),
    ]
    for decorate in reversed(shared):
        function = decorate(function)
    return function


@click.group("mln")
def command() -> None:
    """Infer and learn with any Markov logic network."""


@command.command()
@_problem
@click.option(
    "--method",
    type=click.Choice(["auto", "exact", "gibbs", "mcsat", "map"]),
    default="auto",
    help="auto is exact wherever it can be, and samples the rest. map finds the most probable world.",
)
@click.option("--sweeps", type=click.IntRange(1), help="Sample this many sweeps, not until convergence.")
@click.option(
    "--tolerance",
    type=click.FloatRange(0, 1, min_open=True),
    default=0.01,
    help="The largest standard error that counts as converged.",
)
@click.option("--threads", type=click.IntRange(1), help="For sampling.  [default: every core]")
@json_option
def infer(
    model: Path,
    evidence: Path,
    query: list[str],
    closed_world: list[str],
    grammar: Any,
    as_json: bool,
    **how: Any,
) -> None:
    """Print the probability of every query atom.

    MODEL is a .mln file and EVIDENCE a .db file. Either may be in an archive, as project.pracmln:NAME.
    """
    program = engine.read_program(model, grammar=grammar)
    databases = engine.read_database(evidence, program)
    results = []
    for database in databases:
        marginals = engine.infer(engine.ground(program, database, query, closed_world), **how)
        if marginals.convergence:
            note(f"{'' if marginals.converged else 'warning: '}{marginals.convergence}")
        results.append(marginals.by_text())
    if as_json:
        print_json(results[0] if len(results) == 1 else results)
    else:
        blocks = ("".join(f"{chance:.6f}  {atom}\n" for atom, chance in result.items()) for result in results)
        click.echo(plain("---\n".join(blocks)), nl=False)


@command.command()
@_problem
@click.option(
    "--out", required=True, type=click.Path(dir_okay=False, path_type=Path), help="The learned .mln."
)
@click.option(
    "--method",
    type=click.Choice(["auto", "likelihood", "pseudo"]),
    default="auto",
    help="auto takes the conditional likelihood where it is exact, and the pseudo-likelihood elsewhere.",
)
@click.option("--spread", default=2.0, help="The standard deviation of the prior around each written weight.")
def learn(
    model: Path,
    evidence: Path,
    query: list[str],
    closed_world: list[str],
    grammar: Any,
    out: Path,
    **how: Any,
) -> None:
    """Learn the weights of MODEL from the query atoms in EVIDENCE."""
    from relmark.engine.files.sources import archive_or_file

    program = engine.read_program(model, grammar=grammar)
    guard(out, [*program.files, archive_or_file(evidence)], "network")
    databases = engine.read_database(evidence, program)
    assumed = {name for database in databases for name in engine.complete_predicates(program, database)}
    if assumed := assumed - {*closed_world}:
        note(
            f"Only true atoms are listed for {', '.join(sorted(assumed))}, so the others are taken as false."
        )
    learned = engine.learn(program, databases, query, closed_world, **how)
    write_text(out, learned.text())
    note(f"Wrote {len(learned.rules):,} rules to {out}")


command.add_command(export)
