import contextlib
import sys
from dataclasses import replace
from pathlib import Path

import click
import pytest

import relmark
from relmark import InputError
from relmark.cli import options

CODE = "import relmark\nopen('ran', 'w').close()\n@relmark.predicate\ndef mine(c) -> bool:\n    return True\n"


@pytest.fixture
def strangers(project, here):
    here("mine.py", CODE)
    here("relmark.toml", Path("relmark.toml").read_text() + 'predicates = "mine.py"\n')


@pytest.mark.parametrize("command", ["check", "label", "predicates", "indicators", "rules"])
def test_with_no_terminal_it_refuses_and_names_the_flag(strangers, cli, command):
    assert "--trust" in cli(command, status=1).stderr
    assert not Path("ran").exists()


def test_python_refuses_too(strangers):
    with pytest.raises(InputError, match=r"mine\.py"):
        relmark.Project.find().inputs()
    assert not relmark.check(relmark.Project.find().inputs(predicates=())).errors
    assert not Path("ran").exists()


def test_trust_lasts_until_the_file_changes_and_leaves_nothing_in_the_project(strangers, cli, here):
    before = set(Path().rglob("*"))
    cli("check", "--trust")
    assert set(Path().rglob("*")) - before == {Path("ran")}
    cli("check")
    here("mine.py", CODE + "# changed\n")
    cli("check", status=1)
    cli("check", "--predicates", "mine.py")
    cli("check", status=1)


def test_a_project_cannot_trust_itself(strangers, cli, here):
    here("relmark.toml", Path("relmark.toml").read_text() + "trust = true\n")
    cli("check", status=1)
    assert not Path("ran").exists()


@pytest.mark.parametrize("answer", [True, False])
def test_a_terminal_asks_and_remembers_only_a_yes(strangers, monkeypatch, answer):
    asked = []
    monkeypatch.setattr(click, "confirm", lambda question, err: asked.append(question) or answer)
    for stream in (sys.stdin, sys.stderr):
        monkeypatch.setattr(type(stream), "isatty", lambda _: True, raising=False)
    for _ in range(2):
        with contextlib.nullcontext() if answer else pytest.raises(InputError):
            relmark.Project.find().inputs(consent=options._ask_consent)
    assert len(asked) == (1 if answer else 2)


def test_commands_that_run_no_code_do_not_ask(strangers, cli):
    cli("cache")


def test_ones_own_new_project_is_trusted(example, here, cli):
    relmark.init(replace(example, predicates=[here("mine.py", CODE)]))
    cli("check")
