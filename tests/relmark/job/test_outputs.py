"""Every command that writes, against everything that it must not write to."""

import contextlib
from pathlib import Path

import pytest

import relmark
from relmark import InputError

WRITERS = {
    "label": ("label", "--out"),
    "watch": ("watch", "--out"),
    "export": ("export", "--format", "csv", "--out"),
    "report": ("report", "--out"),
    "train": ("train", "--model"),
    "discover": ("discover", "--neural", "--out"),
    "mln learn": ("mln", "learn", "net.mln", "net.db", "-q", "P", "--out"),
}
OWNED = ["example/corpus.txt", "example/kb.tsv", "example/verdicts.jsonl", "verdicts.jsonl", "relations.tsv"]
OWNED += ["rules/lexical.mln", "relmark.toml", "model/kb.json", "model/rules.mln", "leads-out"]


def everything(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture
def labelled(project, cli, here, tmp_path_factory):
    cli("label")
    cli("train", "--model", "model")
    here("net.mln", "P(t)\n0 P(x)\n")
    here("net.db", "P(A)\n")
    outside = tmp_path_factory.mktemp("outside")
    (outside / "precious").write_text("mine")
    Path("leads-out").symlink_to(outside / "precious")
    return outside


@pytest.mark.parametrize("command", WRITERS)
def test_no_command_replaces_what_is_not_its_own(labelled, cli, command):
    before = everything(Path()) | everything(labelled)
    for path in OWNED + ["labels.jsonl"] * (command not in ("label", "watch")):
        cli(*WRITERS[command], path, status=1)
    assert everything(Path()) | everything(labelled) == before


def test_a_project_is_guarded_from_outside_its_folder_too(labelled):
    home = Path.cwd()
    with contextlib.chdir(labelled), pytest.raises(InputError, match="project's `relations` file"):
        relmark.export(
            [{"text": "a b", "head": "a", "tail": "b", "relation": "r"}], "csv", home / "relations.tsv"
        )


def test_without_a_project_the_inputs_of_the_run_are_guarded(example):
    labels = relmark.label(example, "out.jsonl")
    with pytest.raises(InputError, match="is an input"):
        relmark.export("out.jsonl", "csv", example.kb)
    with pytest.raises(InputError, match="is an input"):
        relmark.report(labels.run, example.labels)


@pytest.mark.parametrize("link", ["labels.jsonl", "labels.invalid.jsonl", ".relmark"])
def test_no_link_leads_a_runs_files_out_of_the_folder(project, cli, tmp_path_factory, link):
    outside = tmp_path_factory.mktemp("outside")
    Path(link).symlink_to(outside if link == ".relmark" else outside / "new")
    assert "is a link to" in cli("label", status=1).stderr
    assert not list(outside.iterdir())


def test_init_and_review_follow_no_link_either(example, tmp_path_factory):
    outside = tmp_path_factory.mktemp("outside")
    Path("verdicts.jsonl").symlink_to(outside / "new")
    for start in (relmark.init, relmark.Review):
        with pytest.raises(InputError, match="is a link to"):
            start(example)
    assert not list(outside.iterdir())
