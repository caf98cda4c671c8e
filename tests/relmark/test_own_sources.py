import json
from dataclasses import replace

import pytest

import relmark
from relmark import EvidenceSource, InputError, Inputs, Predicate

KB = [{"head": f"P{n}", "relation": "knows", "tail": f"Q{n}"} for n in range(40)]


class Shouting(EvidenceSource):
    name, version, batch_size = "shouting", "1", 2
    predicates = (Predicate("Shouts", real_valued=True),)

    def __init__(self):
        self.batches = []

    def compute(self, batch):
        self.batches.append(len(batch))
        return {"Shouts": {"cand": range(len(batch)), "value": [c.text.count("!") for c in batch.candidates]}}


@pytest.fixture
def inputs(here, row, tmp_path):
    corpus = [row(f"[P{n}] met {{Q{n}}}{'!' * n}") for n in range(3)]
    rules = here("r.mln", "-1.5 Label(c, r)\n1 Shouts(c) => Label(c, r)")
    return Inputs(corpus, kb=KB, rules=rules, parser="none", neural=False, cache=tmp_path / "cache")


def test_a_source_is_asked_in_batches_and_only_once_for_each_candidate_and_version(inputs, row):
    source = Shouting()
    inputs = replace(inputs, predicates=[source])
    assert [r["relation"] for r in relmark.label(inputs).rows()] == ["NA", "NA", "knows"]
    assert source.batches == [2, 1]
    relmark.label(replace(inputs, corpus=[row("[P9] met {Q9}"), *inputs.corpus[::-1]]))
    assert source.batches == [2, 1, 1]
    source.version = "2"
    relmark.label(inputs)
    source.version = None
    relmark.label(inputs)
    relmark.label(inputs)
    assert source.batches == [2, 1, 1] + [2, 1] * 3


@pytest.mark.parametrize(
    ("facts", "message"),
    [
        ({"Shouts": {"cand": [0]}}, "needs the columns cand, value"),
        ({"Shouts": {"cand": [7], "value": [1]}}, "not in the batch"),
        ({"Shouts": {"cand": [0], "value": [float("nan")]}}, "not finite"),
        ({"Shouts": {"cand": [0], "value": [None]}}, "empty cell"),
        ({"Shout": {}}, "not among its predicates"),
        (None, "TypeError"),
    ],
)
def test_a_faulty_answer_is_named(inputs, facts, message):
    class Faulty(Shouting):
        def compute(self, batch):
            return facts

    with pytest.raises(InputError, match=f"source shouting failed.*{message}"):
        relmark.label(replace(inputs, predicates=[Faulty()]))


def test_a_source_about_labels_sees_just_the_proposed_ones_and_proposes_none(inputs, here, row):
    class Judge(EvidenceSource):
        name, about, predicates = "judge", "labels", (Predicate("Approves", ("cand", "rel")),)

        def compute(self, batch):
            seen.extend((batch.candidates[r["cand"]].head.name, r["rel"]) for r in batch.labels.to_pylist())
            return {"Approves": batch.labels}

    seen, rules = [], here("r.mln", "1 Approves(c, r) => Label(c, r)")
    inputs = replace(inputs, corpus=["P1 met Q1 and Bo."], rules=rules, predicates=[Judge()])
    assert [row["relation"] for row in relmark.label(inputs).rows()] == ["knows"]
    assert seen == [("P1", "knows")]


class Memory(EvidenceSource):
    """Learns the words of the true labels by heart."""

    name, version, predicates, words = "memory", "1", (Predicate("Recalls"),), frozenset()

    def fit(self, batch, truth):
        true = (
            batch.contexts[row]
            for row, value in zip(batch.labels["cand"].to_pylist(), truth, strict=True)
            if value
        )
        return json.dumps(sorted({word for context in true for word in context.between})).encode()

    def loaded(self, learned):
        self.words = frozenset(json.loads(learned))
        return self

    def compute(self, batch):
        return {"Recalls": {"cand": [n for n, c in enumerate(batch.contexts) if self.words & set(c.between)]}}


@pytest.mark.parametrize("recurring", [True, False])
def test_a_source_that_learns_is_saved_and_weighed_on_pairs_that_it_has_not_seen(
    inputs, here, row, recurring
):
    verdicts = [
        row(f"[P{n}] w{n % 2 if recurring else n} {{Q{n}}}", relation="knows", correct=n % 2 == 0)
        for n in range(30)
    ]
    rules = here("r.mln", "/// recalls\n0 Recalls(c) => Label(c, r)\n0 Label(c, r)")
    inputs = replace(inputs, labels=verdicts, rules=rules, predicates=[Memory()])
    weights = {rule.name: rule.weight for rule in relmark.train(inputs, "model").model.program.rules}
    assert weights["recalls"] > 3 if recurring else weights["recalls"] == 0
    later = Inputs([row("[P33] w0 {Q33}"), row("[P34] w1 {Q34}")], predicates=[Memory()])
    assert [r["relation"] for r in relmark.label(later, model="model").rows()] == [
        "knows" if recurring else "NA",
        "NA",
    ]
