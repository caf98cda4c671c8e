from pathlib import Path

import pytest

from relmark.knowledge import cores
from relmark.knowledge.cache import Cache
from relmark.knowledge.parsers import cached_parses, choose_parser

pytestmark = pytest.mark.usefixtures("needs_spacy")


@pytest.fixture(scope="module")
def parser():
    return choose_parser("spacy")


def test_spacing_and_escapes_change_only_the_offsets(parser):
    texts = [
        'The firm (co-founded by Ada Voss) wasn\'t "sold".',
        "  The firm -LRB- co-founded  by Ada\u00a0Voss -RRB- was n't `` sold '' .\n",
    ]
    printed, tokenised = parser.parse(texts)
    assert printed[2:6] == tokenised[2:6]
    word = tokenised.arcs.index("obl:by")
    assert texts[1][tokenised.starts[word] : tokenised.ends[word]] == "Ada"
    assert tokenised.lemmas[tokenised.heads[word]] == "co-found"
    assert [(texts[1][a:b], kind) for a, b, kind in tokenised.entities] == [("Ada\u00a0Voss", "PER")]


def test_found_and_find(parser):
    founded, finding = parser.parse(["Ada Voss did not found Kelp Labs.", "Ada Voss found Kelp Labs closed."])
    assert "found" in founded.lemmas
    assert "find" in finding.lemmas


def test_one_tree_for_any_text(parser):
    parses = parser.parse(["Ada left. Bo stayed. Why?", "Ada Voss" + " , who knew Bo" * 150, "!", ""])
    assert [parse.heads.count(-1) for parse in parses] == [1, 1, 1, 0]


def test_a_parse_does_not_depend_on_its_batch(parser):
    texts = (Path(__file__).parents[3] / "example" / "corpus.txt").read_text("utf-8").splitlines()[:70]
    assert parser.parse(texts) == [parser.parse([text])[0] for text in texts]


@pytest.mark.parametrize("forks", [True, False])
def test_several_processes_give_the_parses_of_one(parser, two_cores, monkeypatch, forks):
    texts = [f"Ada Voss founded {number} firms." for number in range(520)]
    monkeypatch.setattr(cores, "CAN_FORK", forks)
    assert cached_parses(parser, texts, Cache(None))[::50] == parser.parse(texts[::50])
