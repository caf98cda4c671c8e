import random
import re
import subprocess
import sys
from dataclasses import replace

import numpy as np
import orjson
import pytest
import safetensors.numpy

from relmark.engine.errors import InputError
from relmark.knowledge.cache import Cache
from relmark.knowledge.schema import Relation, Schema
from relmark.knowledge.text.patterns import PatternIndex
from relmark.neural import PREDICATES, Findings, NeuralLayer, SimulatedReviewer, Supervision, fitting
from relmark.neural.pretrained import models
from relmark.neural.pretrained.bundle import Pretrained
from relmark.neural.scores import Pairs
from relmark.neural.student import teaching, tuning

LABELLED = 27
NOTHING = Pairs.of([])


def values(table):
    return {(row, relation): value for row, relation, value in zip(*table.to_pydict().values(), strict=True)}


def accuracy(table, gold, rows):
    best = {row: relation for (row, relation), _ in sorted(values(table).items(), key=lambda fact: fact[1])}
    return np.mean([best.get(row) == gold[row] for row in rows])


def ruled(toy, seeds):
    index = PatternIndex.of(toy.candidates)
    return Supervision(seeds=seeds, matches=[(int(row), name) for p, name in seeds for row in index.find(p)])


@pytest.fixture(scope="module")
def fit(toy, settings, cache):
    def run(supervision=None, proposed=(), reviewer=None, schema=toy.schema, cache=cache, **changes):
        """The layer, and its facts about every row, as weight learning would get them."""
        supervision = supervision or Supervision(list(enumerate(toy.gold[:LABELLED])))
        opened = [] if proposed else list(schema.relations)
        typical = bool(supervision.examples)
        told = replace(supervision, opened=opened, verified=bool(proposed), typical=typical)
        layer, unseen = NeuralLayer.fit(
            toy.candidates, schema, told, replace(settings, **changes), cache, 0, reviewer
        )
        return layer, layer.facts(toy.candidates, Pairs.of(proposed), opened, cache, unseen)

    return run


@pytest.fixture(scope="module")
def fitted(fit):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(fitting, "_FEW_EXAMPLES", 5)  # so that the toy's examples teach by themselves
        return fit()


def test_examples_are_carried_to_the_other_rows(fitted, toy):
    _, facts = fitted
    assert set(facts) == set(PREDICATES) - {"Verifier", "Reread", "ReadsBackwards", "StudentScore"}
    for predicate in ("Classifier", "Matcher"):
        assert accuracy(facts[predicate], toy.gold, range(LABELLED, 135)) > 0.95
    assert all(abs(value) <= 6 for table in facts.values() for value in values(table).values())


def test_discovered_rules_are_right_and_true_to_their_figures(fitted, toy):
    layer, _ = fitted
    index = PatternIndex.of(toy.candidates)
    assert {rule.relation for rule in layer.findings.rules} == {"founded_by", "born_in"}
    for rule in layer.findings.rules:
        rows = index.find(rule.pattern)
        assert rule.support == len(rows)
        assert rule.example in rows
        assert {toy.gold[row] for row in rows} == {rule.relation}
        assert (rule.pattern, "belong-to", rule.relation) in layer.findings.graph


def test_labelled_rows_are_scored_out_of_fold(fit, toy, cache):
    """Random labels can be recalled but not predicted."""
    noise = random.Random(0).choices(["founded_by", "born_in", "NA"], k=60)
    layer, held_out = fit(Supervision(list(enumerate(noise))), entailment=False)
    recalled = layer.facts(toy.candidates[:60], NOTHING, toy.schema.relations, cache)
    for predicate in ("Classifier", "Matcher"):
        assert accuracy(held_out[predicate], noise, range(60)) < 0.5
    assert accuracy(recalled["Classifier"], noise, range(60)) > 0.7


def test_a_stored_layer_gives_the_same_facts_whatever_the_batch(fitted, toy):
    layer, facts = fitted
    stored, arrays = layer.state()
    stored, arrays = (
        orjson.loads(orjson.dumps(stored)),
        safetensors.numpy.load(safetensors.numpy.save(arrays)),
    )
    loaded = NeuralLayer.from_state(stored, arrays)
    assert Findings.from_state(stored) == layer.findings
    for row in (50, 97):
        for predicate, table in loaded.facts(
            [toy.candidates[row]], NOTHING, toy.schema.relations, Cache(None)
        ).items():
            together = {
                (0, name): value for (at, name), value in values(facts[predicate]).items() if at == row
            }
            exact = models.number_format("auto").startswith("int")
            assert values(table) == (together if exact else pytest.approx(together, abs=0.05))


def test_a_damaged_or_newer_state_is_refused(fitted):
    stored, arrays = fitted[0].state()
    with pytest.raises(InputError, match="format 99"):
        NeuralLayer.from_state(stored | {"format": 99}, arrays)
    with pytest.raises(InputError, match="damaged"):
        NeuralLayer.from_state(stored, {})


def test_a_warm_cache_loads_no_model_and_changes_nothing(fit, fitted, monkeypatch):
    monkeypatch.setattr(fitting, "_FEW_EXAMPLES", 5)  # as `fitted` had it
    monkeypatch.setattr(models, "load", lambda *_, **__: pytest.fail("a model was loaded"))
    assert fit()[1] == fitted[1]


def test_a_knowledge_base_alone_needs_only_entailment(settings, candidate, cache):
    texts = ["[acme] was set up by {ada moreno} in 1987 .", "[acme] has never heard of {ada moreno} ."]
    proposed = Pairs.of([(row, "/business/company/founders") for row in range(2)])
    layer, _ = NeuralLayer.fit([], Schema(), Supervision(), replace(settings, encoder="not-needed"), cache, 0)
    facts = layer.facts([candidate(text) for text in texts], proposed, [], cache)
    assert list(facts) == ["Entails", "Read"]
    first, second = facts["Entails"]["value"].to_pylist()
    assert first > 0 > second


def test_verdicts_teach_the_verifier(fit, toy):
    proposed = [
        "founded_by" if "by" in text or "founded" in text else "born_in" for text, _, _ in toy.candidates
    ]
    right = [relation == truth for relation, truth in zip(proposed, toy.gold, strict=True)]
    verdicts = Supervision(verdicts=[(row, proposed[row], right[row]) for row in range(36)])
    _, facts = fit(verdicts, list(enumerate(proposed[:54])), schema=replace(toy.schema, exclusive=False))
    assert [value > 0 for value in facts["Verifier"]["value"].to_pylist()] == right[:54]
    assert all(proposed[row] == name for table in facts.values() for row, name in values(table))


@pytest.mark.parametrize("exclusive", [True, False])
def test_rules_alone_reach_sentences_that_they_miss(fit, toy, exclusive):
    seeds = ruled(toy, [("HEAD was founded by TAIL", "founded_by"), ("HEAD was born in TAIL", "born_in")])
    _, facts = fit(seeds, schema=replace(toy.schema, exclusive=exclusive), discovery=False, tuned_depth=0)
    for words in ("set up by", "native of", "flew over"):
        rows = [row for row, one in enumerate(toy.candidates) if words in one.text]
        assert accuracy(facts["Classifier"], toy.gold, rows) > 0.7, words


@pytest.mark.parametrize("choice", ["inconsistency", "uncertainty", "random"])
def test_a_reviewer_is_asked_within_the_budget_and_never_twice(fit, toy, choice):
    places = [(text, head.start, tail.start) for text, head, tail in toy.candidates]
    gold = dict(zip(places, toy.gold, strict=True))
    layer, _ = fit(reviewer=SimulatedReviewer(gold), review_budget=3, review_choice=choice, classifier=False)
    asked = [decision.pattern for decision in layer.findings.decisions]
    assert len(asked) == len(set(asked)) == 3
    accepted = {pattern for pattern, _, answer in layer.findings.decisions if answer not in (None, "NA")}
    assert accepted
    assert not set(asked) & {question.pattern for question in layer.findings.questions}
    assert {rule.pattern for rule in layer.findings.rules if rule.reviewed} == accepted


def test_earlier_decisions_overrule_the_rounds(fit, fitted, toy):
    rejected, relabelled = [rule for rule in fitted[0].findings.rules if rule.relation == "born_in"][:2]
    decisions = {(rejected.pattern, "born_in"): None, (relabelled.pattern, "born_in"): "founded_by"}
    layer, _ = fit(Supervision(list(enumerate(toy.gold[:LABELLED])), decisions=decisions), classifier=False)
    found = {rule.pattern: rule.relation for rule in layer.findings.rules}
    assert rejected.pattern not in found
    assert found[relabelled.pattern] == "founded_by"


@pytest.mark.parametrize(
    "changes",
    [
        {"generator": "graph"},
        {"generator": "nearest-seed"},
        {"matcher": False},
        {"generator": "graph", "common_loss": False},
    ],
)
def test_discovery_runs_without_each_part(fit, changes):
    layer, facts = fit(classifier=False, entailment=False, **changes)
    assert layer.findings.rules
    assert set(facts) == ({"Discovered"} if "matcher" in changes else {"Discovered", "Matcher"})


@pytest.mark.parametrize("count", [1, 2, 3])
def test_a_handful_of_rows_is_no_fault(toy, settings, cache, count):
    examples = Supervision(list(enumerate(toy.gold[:count])), opened=list(toy.schema.relations))
    layer, unseen = NeuralLayer.fit(toy.candidates[:count], toy.schema, examples, settings, cache, 0)
    facts = layer.facts(toy.candidates[:count], NOTHING, examples.opened, cache, unseen)
    assert all(np.isfinite(value) for table in facts.values() for value in values(table).values())
    assert ("Classifier" in facts) == (count > 1)


def test_training_sees_a_bounded_sample(toy, settings, cache, monkeypatch):
    monkeypatch.setattr(fitting, "MOST_ROWS", 10)
    supervision = Supervision(list(enumerate(toy.gold[:LABELLED])))
    pretrained = Pretrained(replace(settings, sample=5), toy.schema)
    rows = fitting.Fitting(toy.candidates, supervision, pretrained, cache, 0).rows
    assert [(rows < LABELLED).sum(), (rows >= LABELLED).sum()] == [10, 5]


def test_findings_and_settings_need_no_torch():
    code = "import sys; from relmark.neural import Findings, NeuralSettings; sys.exit('torch' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


@pytest.mark.parametrize("changes", [{}, {"distilled": True, "frozen_depth": 1 / 6, "context": 2}])
def test_a_student_learns_from_guesses_at_unlabelled_rows(fit, toy, monkeypatch, changes):
    monkeypatch.setattr(teaching, "_ROWS_TO_CALIBRATE", 20)
    monkeypatch.setattr(tuning, "_MOST_STEPS", 20)
    monkeypatch.setattr(fitting, "_FEW_EXAMPLES", 5)
    layer, facts = fit(discovery=False, **changes)
    assert len(layer.classifier.tuned.known) == 135 - 20
    assert accuracy(facts["Classifier"], toy.gold, range(LABELLED, 135)) > 0.95


def test_rules_alone_work_for_relations_whose_names_say_nothing(fit, toy):
    names = {"founded_by": "kind of zorb", "born_in": "blue quux", "NA": "NA"}
    seeds = [("HEAD was founded by TAIL", names["founded_by"]), ("HEAD was born in TAIL", names["born_in"])]
    _, facts = fit(
        ruled(toy, seeds),
        schema=Schema({name: Relation(name) for name in list(names.values())[:2]}, True, "NA"),
        discovery=False,
        tuned_depth=0,
    )
    rows = [row for row, one in enumerate(toy.candidates) if re.search("founded by|born in|set up", one.text)]
    assert accuracy(facts["Classifier"], [names[relation] for relation in toy.gold], rows) > 0.9
