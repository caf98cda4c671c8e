"""The neural layer as users meet it, with the smallest real models."""

import json
import os
import pty
import random
import select
import signal
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import pytest

import relmark
from relmark import InputError, Inputs
from relmark.job.decisions import read_decisions
from relmark.neural.pretrained import models
from relmark.neural.pretrained.reader import Reader

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
SAID = {
    "founded_by": ["[{F}] was founded by <{P}>", "<{P}> founded [{F}]", "[{F}] was set up by <{P}>"],
    "born_in": ["[{P}] was born in <{C}>", "[{P}], a native of <{C}>, spoke"],
    "NA": ["[{P}] once visited <{C}>", "[{F}] was sued by <{P}>"],
}
NAMES = {
    "P": ["Ada Moreno", "Tom Okafor", "Li Wei", "Sara Novak", "Ivan Petrov", "Maya Singh"],
    "F": ["Acme", "Northwind", "Globex", "Initech", "Brightly"],
    "C": ["Lisbon", "Chicago", "Osaka", "Nairobi", "Perth"],
}


@pytest.fixture
def gold(row):
    draw, rows = random.Random(0), []
    for number, relation in enumerate(list(SAID) * 40):
        text = draw.choice(SAID[relation]).format(**{kind: draw.choice(NAMES[kind]) for kind in NAMES})
        marked = f"In {1850 + number}, {text}.".replace("<", "{").replace(">", "}")
        rows.append(row(marked, id=str(number), relation=relation))
    return rows


@pytest.fixture
def taught(gold, here):
    corpus = here("corpus.jsonl", [{k: v for k, v in row.items() if k != "relation"} for row in gold])
    inputs = Inputs(corpus, labels=here("examples.jsonl", gold[:30]), parser="none", encoder=ENCODER)
    relmark.init(inputs)
    return relmark.Project.find().inputs()


@pytest.fixture
def asked(monkeypatch):
    """Collects the claims that the reader is asked about."""
    found, stated = [], Reader.stated
    monkeypatch.setattr(
        Reader, "stated", lambda self, claims, *rest: found.extend(claims) or stated(self, claims, *rest)
    )
    return found


def test_examples_label_the_rest_and_a_saved_model_does_the_same(taught, gold):
    labels = relmark.label(taught, "labels.jsonl")
    assert relmark.evaluate(labels.rows()[30:], gold[30:]).micro.f1 > 95
    best = relmark.explain(labels.run, "60")[0].labels[0]
    assert {"classifier", "matcher"} <= {reason.rule for reason in best.reasons}
    relmark.train(taught, "model")
    assert relmark.label(Inputs(taught.corpus), model="model").rows() == labels.rows()
    saved = b"".join(file.read_bytes() for file in Path("model").iterdir())
    assert not [row["text"] for row in gold if row["text"].encode() in saved]


def test_editing_a_rule_that_weighs_loads_no_model(taught, here, monkeypatch):
    relmark.label(taught)
    monkeypatch.setattr(models, "load", lambda *_, **__: pytest.fail("a model was loaded"))
    here("rules/mine.mln", '#fixweight\n-30 Match(c, "founded") => Label(c, "founded_by")')
    assert "founded_by" not in {
        r["relation"] for r in relmark.label(taught).rows()[30:] if "founded" in r["text"]
    }


def test_a_new_rule_sends_only_its_own_proposals_to_the_reader(taught, here, asked):
    relmark.label(taught)
    asked.clear()
    here("rules/mine.mln", '1 Match(c, "sued") => Label(c, "founded_by")')
    relmark.label(taught)
    assert {"sued" in candidate.text for candidate, _ in asked} == {True}


def test_discovered_rules_work_alone_and_an_edited_file_is_kept(taught, gold, cli):
    cli("discover")
    text = Path("discovered.mln").read_text()
    assert all(words in text for words in ("// support", "precision", "// example:", "// argued for by:"))
    rows = relmark.label(Inputs(taught.corpus, rules="discovered.mln", parser="none", neural=False)).rows()
    assert relmark.evaluate(rows, gold).micro.f1 > 90
    Path("discovered.mln").write_text(text + "// mine\n")
    with pytest.raises(InputError, match="is not as `discover` left it"):
        relmark.discover(taught, "discovered.mln")


def test_rules_found_through_a_knowledge_base_learn_from_its_rejections_and_stay_within_it(example):
    found = relmark.discover(replace(example, neural=True, encoder=ENCODER), "discovered.mln")
    assert any(edge.target == "NA" for edge in found.evidence.findings.graph)
    labels = relmark.label(replace(example, labels=None, rules="discovered.mln"))
    assert relmark.evaluate(labels.rows(), "example/gold.jsonl").micro.precision > 80
    assert labels.summary.proposed == relmark.label(replace(example, labels=None)).summary.proposed


@contextmanager
def review_in_a_terminal():
    """Yields a function that waits for the next question, presses a key, and returns the question's rule."""
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "relmark", "review", "--what", "rules"]
    process = subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=subprocess.DEVNULL)

    def answer(key):
        shown = b""
        while b"[q]uit" not in shown:
            assert select.select([ours], [], [], 120)[0], shown
            shown += os.read(ours, 4096)
        while key and not select.select([ours], [], [], 0.5)[0]:  # a key that comes too soon is dropped
            os.write(ours, key)
        return next(line for line in shown.decode().splitlines() if "  =>  " in line)

    try:
        yield answer
    finally:
        process.send_signal(signal.SIGKILL)
        process.wait()
        os.close(ours)
        os.close(theirs)


def test_reviewed_rules_survive_a_kill_and_are_not_asked_again(taught):
    with review_in_a_terminal() as answer:
        asked = [answer(b"a"), answer(b"r")]
        answer(b"")
    (accepted, yes), (rejected, no) = read_decisions("decisions.jsonl").items()
    assert (yes, no) == (accepted[1], None)
    assert accepted[0] in asked[0] and rejected[0] in asked[1]
    again = {question.pattern for question, _ in relmark.Review(taught).rule_questions()}
    assert not again & {accepted[0], rejected[0]}
    assert rejected not in {(rule.pattern, rule.relation) for rule in relmark.discover(taught).rules}


@pytest.fixture
def founders(here, row):
    kb = here("kb.tsv", "head\trelation\ttail\nAcme\t/business/company/founders\tAda Moreno\n")
    said = ["was founded by", "was not founded by", "was found guilty of spying on", "owes its start to"]
    return Inputs([row(f"[Acme] {words} {{Ada Moreno}}.") for words in said], kb=kb, parser="none")


def test_a_knowledge_base_alone_gives_clean_labels(founders):
    found = [row["relation"] != "NA" for row in relmark.label(founders).rows()]
    assert found[:3] == [True, False, False]


def test_entailment_is_spared_what_the_rules_have_decided(founders, here, asked):
    rules = ["default", here("r.mln", '-20 Match(c, "spying") => Label(c, r)')]
    relmark.label(replace(founders, rules=rules, cache="cold"))
    assert asked
    assert not any("spying" in candidate.text for candidate, _ in asked)


@pytest.mark.parametrize(("frugal", "read"), [(True, False), (False, True)])
def test_a_match_that_the_reader_would_hardly_turn_is_read_only_by_a_model_that_did_so(
    founders, here, asked, frugal, read
):
    rules = ["default", here("r.mln", '-2 Match(c, "spying") => Label(c, r)')]
    model = relmark.train(replace(founders, rules=rules)).model
    assert model.plan.frugal
    relmark.label(
        Inputs(founders.corpus, cache="cold"), model=replace(model, plan=replace(model.plan, frugal=frugal))
    )
    assert any("spying" in candidate.text for candidate, _ in asked) is read


def test_stored_decisions_still_open():
    stored = Path(__file__).parents[1] / "stored/decisions-1.jsonl"
    answers = [json.loads(line)["answer"] for line in stored.read_text().splitlines()]
    assert list(read_decisions(stored).values()) == answers == ["founded_by", None, "born_in"]


def test_the_rule_table_and_questions_take_labels_from_inside_and_outside_the_corpus(gold, here):
    noise = random.Random(1)
    examples = [row | {"relation": noise.choice(["a", "b", "c"])} for row in gold[:60]]
    corpus = [{key: row[key] for key in ("text", "h", "t")} for row in gold[30:]]
    inputs = Inputs(corpus, labels=examples, parser="none", encoder=ENCODER, rules="neural", fast=True)
    (classifier,) = [rule for rule in relmark.rule_table(inputs) if rule["rule"] == "classifier"]
    assert classifier["coverage"] > classifier["judged"] > 150
    assert len(relmark.questions(inputs, 5)) == 5
