"""`relmark review`."""

import sys
from contextlib import suppress
from itertools import islice
from pathlib import Path

import click

import relmark
from relmark.cli.console import note, plain
from relmark.cli.options import PATH, with_inputs
from relmark.cli.views import highlighted
from relmark.engine.errors import InputError
from relmark.job.inputs import Inputs

_REFIT_AFTER = 10  # verdicts between two rounds of learning


class _Stop(Exception):
    """The reviewer has had enough."""


@click.command()
@click.option(
    "--what", type=click.Choice(["rules", "labels"]), help="Else rules, if any are waiting, and then labels."
)
@click.option("--budget", default=20, type=click.IntRange(1), help="The most questions to ask.")
@click.option("--verdicts", type=PATH, default="verdicts.jsonl", help="The file that verdicts are added to.")
@with_inputs()
def command(inputs: Inputs, what: str | None, budget: int, verdicts: Path) -> None:
    """Check discovered rules and doubtful labels, a key each.

    Each answer is saved at once, and nothing answered is asked again.
    """
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise InputError("review needs a terminal", hint="To review elsewhere, export to Label Studio.")
    review = relmark.Review(inputs, verdicts)
    with suppress(_Stop, KeyboardInterrupt, EOFError):
        if what == "rules" or (what is None and review.plan.taught and not review.plan.proposed_by("facts")):
            for question, examples in islice(review.rule_questions(), budget):
                click.secho(plain(f"\n{question.pattern}  =>  {question.relation}"), bold=True, nl=False)
                click.echo(f"  ({question.support:,} matches)")
                for text, head, tail in examples:
                    click.echo("  " + highlighted(text, head[:2], tail[:2]))
                budget -= 1
                with suppress(_Skip):
                    review.decide_rule(
                        question, _ask(question.relation, question.alternatives, review.relations)
                    )
        while what != "rules" and budget and (batch := review.label_questions(min(budget, _REFIT_AFTER))):
            for label in batch:
                click.echo("\n" + highlighted(label.text, label.head, label.tail))
                click.secho(plain(f"[head] {label.relation} {{tail}}?"), bold=True)
                budget -= 1
                with suppress(_Skip):
                    review.decide_label(label, _ask(label.relation, [], review.relations))
    note(f"\nSaved {review.saved} answers. Later runs use them through " + review.how_to_use())


class _Skip(Exception):
    """The reviewer passes on this question."""


def _ask(relation: str, likely: list[str], relations: list[str]) -> str | None:
    """The right relation, or None for a rejection. A digit relabels; `m` shows the next nine relations."""
    others = [name for name in dict.fromkeys([*likely, *relations]) if name != relation]
    while True:
        click.echo(plain("  ".join(f"[{key}] {name}" for key, name in enumerate(others[:9], 1))))
        click.echo(
            f"[a]ccept  [r]eject  [1-9] relabel{'  [m]ore' * (len(others) > 9)}  [s]kip  [q]uit ", nl=False
        )
        answers = {
            "a": relation,
            "y": relation,
            "r": None,
            "n": None,
            **dict(zip("123456789", others, strict=False)),
        }
        while (key := click.getchar().lower()) not in (*answers, "m", "s", "q", ""):
            pass
        click.echo(key)
        if key in answers:
            return answers[key]
        if key != "m":
            raise _Skip if key == "s" else _Stop
        others = others[9:] + others[:9]
