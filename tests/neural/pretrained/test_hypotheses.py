import pytest

from relmark.knowledge.schema import Relation
from relmark.neural.pretrained.hypotheses import fill, hypotheses


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("/business/company/founders", "T is one of the founders of H."),
        ("/people/person/place_lived", "H lived in T."),
        ("/location/location/contains", "H contains T."),
        ("per:city_of_birth", "T is the city of birth of H."),
        ("org:founded_by", "H was founded by T."),
        ("birthPlace", "T is the birth place of H."),
        ("http://example.org/ontology#worksFor", "H works for T."),
        ("LOCATED_IN", "H is located in T."),
        ("instance of", "H is an instance of T."),
        ("has part", "T is the part of H."),
        ("applies to jurisdiction", "H applies to jurisdiction T."),
        ("treats", "H treats T."),
        ("acquired", "H acquired T."),
        ("Cause-Effect(e2,e1)", "H is the effect and T is the cause."),
        ("P19", "H is related to T."),
        ("///", "H is related to T."),
    ],
)
def test_a_name_becomes_a_sentence(name, expected):
    assert fill(hypotheses(Relation(name))[0], "H", "T") == expected


def test_aliases_speak_for_a_name_that_is_a_code():
    relation = Relation("P19", aliases=("POB", "birthplace", "born in"))
    assert hypotheses(relation) == ("{head} was born in {tail}.", "{tail} is the birthplace of {head}.")


def test_written_hypotheses_win():
    assert hypotheses(Relation("spouse", hypotheses=("{head} wed {tail}",))) == ("{head} wed {tail}",)


def test_names_and_other_braces_stay_text():
    assert fill("{head} {0} {tail}", "{tail}", r"\1") == r"{tail} {0} \1"


@pytest.mark.parametrize(
    ("description", "expected"),
    [
        ("the person who directed this film", "{tail} directed {head}."),
        ("where this person studied (not worked)", "{head} studied in {tail}."),
        ("the head inhibits the tail; in vitro too", "{head} inhibits {tail}."),
        ("capital of this country", "{tail} is the capital of {head}."),
        ("located in", "{head} is located in {tail}."),
    ],
)
def test_a_name_that_is_a_code_gives_way_to_the_description(description, expected):
    assert hypotheses(Relation("P57", description)) == hypotheses(Relation("XQ", description)) == (expected,)
