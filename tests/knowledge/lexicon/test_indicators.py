from pathlib import Path

import pytest

from relmark.knowledge.formats.schemas import read_schema
from relmark.knowledge.lexicon import Indicator, indicators
from relmark.knowledge.lexicon.seeds import seeds
from relmark.knowledge.schema import Relation

NYT = read_schema(Path(__file__).parents[3] / "rules" / "nyt.tsv").relations


def words(relation):
    return {f"{word}.{pos}" for word, pos, _ in indicators(relation)}


@pytest.mark.parametrize(
    ("relation", "wanted"),
    [
        (Relation("/people/person/place_of_birth"), "birth.n"),
        (Relation("org:founded_by"), "found.v"),
        (Relation("http://example.org/ontology#marriedTo"), "marry.v"),
        (Relation("Cause-Effect(e1,e2)"), "cause.n effect.n"),
        (
            Relation("P1", aliases=("works for", "has daughters", "co-founder")),
            "work.v daughter.n co-founder.n",
        ),
        (Relation("P1", "the owner of a ship (not a boat); see also captain"), "owner.n"),
        (Relation("P1", "the subject is a person who has this item"), ""),
    ],
)
def test_seeds(relation, wanted):
    assert set(seeds(relation)) == set(wanted.split())


@pytest.mark.parametrize(
    ("relation", "wanted", "unwanted"),
    [
        (Relation("founded"), "found.v establish.v founder.n", "find.v base.v"),
        (Relation("owned by"), "own.v owner.n", "lack.v have.v"),
        (Relation("spouse", aliases=("married to",)), "marry.v marriage.n", "divorce.v"),
        (NYT["/people/person/place_of_birth"], "bear.v birth.n", "tolerate.v carry.v people.n"),
        (NYT["/people/person/children"], "son.n daughter.n", "aunt.n brother.n"),
        (NYT["/location/country/capital"], "capital.n", "uppercase.n money.n country.n"),
    ],
)
def test_expansion_does_not_drift(relation, wanted, unwanted):
    assert words(relation) >= set(wanted.split())
    assert words(relation).isdisjoint(unwanted.split())


def test_each_word_names_its_source():
    found = indicators(Relation("P1", aliases=("lives in", "resident of")))
    assert Indicator("live", "v", 'alias "lives in"') in found
    assert Indicator("dwell", "v", "FrameNet Residence, from live.v") in found


def test_additions():
    added = ("Hired", "head.n", "start", "set up.v", "blorp")
    wanted = {"hire.v", "head.n", "start.v", "start.n", "set up.v", "blorp.v", "blorp.n"}
    assert words(Relation("P1", indicators=added)) == wanted
    assert words(Relation("P1", indicators=("found.v",))) == {"found.v"}


def test_vetoes():
    assert words(Relation("founded", vetoes=("launch",))) == words(Relation("founded")) - {"launch.v"}
    assert "launch.v" in words(Relation("founded", vetoes=("launch.n",)))
    assert words(Relation("founded", vetoes=("found.v",))) == set()


def test_every_nyt_relation_has_indicators_and_hypotheses():
    assert len(NYT) == 57
    for relation in NYT.values():
        assert indicators(relation), relation.name
        assert 1 <= len(relation.hypotheses) <= 3
        assert all("{head}" in sentence and "{tail}" in sentence for sentence in relation.hypotheses)


def test_a_seed_with_no_leading_sense_still_gets_its_derivations():
    assert ("found", "v") in [(word, pos) for word, pos, _ in indicators(Relation("founder_of"))]
