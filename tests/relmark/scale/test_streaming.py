import os
from dataclasses import replace

import pytest

import relmark
from relmark.knowledge.entities import finding
from relmark.knowledge.evidence import functions
from relmark.scale import streaming


@pytest.mark.parametrize("shard_size", [40, 100_000])
@pytest.mark.parametrize("rules", [["default"], ["default", "ties"]])
def test_two_cores_write_what_one_does(example, two_cores, monkeypatch, shard_size, rules):
    monkeypatch.setattr(finding, "_ROWS_AT_ONCE", 15)
    monkeypatch.setattr(functions, "_AT_ONCE", 15)
    inputs = replace(example, shard_size=shard_size, rules=rules)
    before = os.times().children_user
    shared = relmark.label(replace(inputs, cache="shared"))
    assert os.times().children_user > before
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert relmark.label(replace(inputs, cache="alone")).path.read_bytes() == shared.path.read_bytes()


def test_a_user_s_predicate_runs_in_the_user_s_process(example, two_cores, here, monkeypatch):
    monkeypatch.setattr(functions, "_AT_ONCE", 5)

    @relmark.predicate
    def at_home(c, home=os.getpid()) -> bool:  # noqa: B008
        return os.getpid() == home

    rules = here("home.mln", "5 InKB(c, r) ^ AtHome(c) => Label(c, r)\n")
    inputs = replace(example, labels=None, rules=rules, predicates=[at_home], shard_size=40)
    summary = relmark.label(inputs).summary
    assert summary.labelled == summary.candidates > 40


def test_many_relations_make_shards_smaller_and_change_no_label(example, monkeypatch):
    whole = relmark.label(example)
    monkeypatch.setattr(streaming, "_WIDEST_WHOLE", 300)
    monkeypatch.setattr(streaming, "_WIDEST_SHARD", 300)
    cut = relmark.label(example)
    assert cut.run.manifest["parts"] > whole.run.manifest["parts"] == 1
    assert cut.rows() == whole.rows()


def test_a_document_added_among_others_costs_only_its_own_shards(here, monkeypatch):
    for number in range(400):
        here(f"texts/{number:03}.txt", f"Ada Voss founded Kelp Labs in shed {number}.\n")
    here("kb.tsv", "head\trelation\ttail\nKelp Labs\tfounder\tAda Voss\n")
    inputs = relmark.Inputs("texts", kb="kb.tsv", parser="none", neural=False, shard_size=20, cache="cache")
    model, read, find = relmark.train(inputs).model, [], finding.CandidateFinder.find
    relmark.label(inputs, model=model)
    here("texts/020b.txt", "Ada Voss left Kelp Labs.\n")
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.setattr(finding.CandidateFinder, "find", lambda self, r: read.extend(r) or find(self, r))
    assert relmark.label(inputs, model=model).summary.candidates == 401
    assert 0 < len(read) < 100
