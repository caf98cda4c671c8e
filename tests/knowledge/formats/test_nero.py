import pytest

from relmark.engine.errors import InputError
from relmark.knowledge.formats import read_nero


def test_rules_become_patterns(save):
    rules = [
        ["Cause(e2,e1)", "SUBJ-O is one of * Effects ( of OBJ-O"],
        ["per:title", "OBJ-TITLE 's SUBJ-PERSON"],
        ["per:title", "OBJ-O 's SUBJ-O"],
        ["no_relation", "SUBJ-PERSON and OBJ-PERSON"],
    ]
    assert read_nero(save(rules)) == [
        (r"HEAD is one of *3 effects \( of TAIL", "Cause(e2,e1)"),
        ("TAIL 's HEAD", "per:title"),
        ("HEAD and TAIL", "no_relation"),
    ]


def test_rules_that_rest_on_types_are_left_out(save):
    rules = [["a", "SUBJ-O OBJ-DATE"], ["b", "SUBJ-TITLE of OBJ-O"], ["c", "SUBJ-O of OBJ-O"]]
    assert read_nero(save(rules)) == [("HEAD of TAIL", "c")]


def test_faults_have_their_lines(save):
    with pytest.raises(InputError) as caught:
        read_nero(save('[\n["a", "SUBJ-O alone"],\n["b"]\n]'))
    assert [fault.location.line for fault in caught.value.faults] == [2, 3]
