"""The manual says what the product does."""

import os
import re
import runpy
import shlex
from dataclasses import fields, replace
from pathlib import Path

import click
import pytest

import relmark
from relmark.cli import main

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def page(name):
    return (ROOT / name).read_text("utf-8")


def blocks(text, language):
    return re.findall(rf"^```{language}\n(.*?)^```", text, re.DOTALL | re.MULTILINE)


def run_python(text, here):
    assert blocks(text, "python")
    runpy.run_path(str(here("page.py", "\n".join(blocks(text, "python")))))


def test_the_python_examples_run(example, here):
    run_python(page("docs/python.md"), here)
    assert Path("report.html").exists()


def test_the_examples_of_extraction_run(example, here, capsys):
    run_python(page("docs/extraction.md"), here)
    assert "founders" in capsys.readouterr().out


def test_snorkel_s_users_can_keep_their_functions(example, here, capsys):
    run_python(page("docs/snorkel.md"), here)
    assert "founders" in capsys.readouterr().out


def test_the_tutorial_prints_what_it_shows(example, cli, needs_spacy):
    def shape(line):
        return re.sub(r"\d+", "0", " ".join(line.split())) if rounded else " ".join(line.split())

    rounded, steps = (
        True,
        re.findall(r"(?s)(?:`([^`\s]+)`[^`]*)?\n```(\w+)\n(.*?)\n```", page("docs/tutorial.md")),
    )
    assert len(steps) > 10
    for file, language, text in steps:
        if language != "console":
            with Path(file).open("a") as added:
                added.write(text + "\n")
            continue
        for command, *shown in (step.splitlines() for step in text.split("$ ")[1:]):
            program, *words = shlex.split(command)
            if program == "cd":
                os.chdir(*words)
                rounded = False  # no model runs from here on
            else:
                printed = cli(*words).output.splitlines()
                assert {*map(shape, shown)} <= {*map(shape, printed)}, command


def test_the_engines_example_runs(here, capsys):
    text = page("docs/markov-logic.md")
    for name in ("smokers.mln", "people.db"):
        here(name, re.search(rf"`{name}`:\n\n```\n(.*?)```", text, re.DOTALL)[1])
    run_python(text, here)
    assert "Bob" in capsys.readouterr().out


def test_the_rules_shown_are_valid(example, here):
    shown = blocks(page("docs/rules.md") + page("docs/documents.md") + page("README.md"), "mln")
    assert shown
    for number, rules in enumerate(shown):
        assert relmark.label(replace(example, labels=None, rules=here(f"{number}.mln", rules))).rows()


def test_the_reference_lists_every_predicate_command_and_setting(cli, here):
    assert cli("predicates", "--markdown").output in page("docs/predicates.md")
    names = [f"`relmark {name}" for name in main.list_commands(click.Context(main))]
    names += [f"`{setting.name}`" for setting in fields(relmark.Inputs)]
    assert [name for name in names if name not in page("docs/commands.md")] == []


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", path.read_text("utf-8")):
        file = path.parent / target if target else path
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in headings]
