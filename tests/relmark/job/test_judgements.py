import json

import pytest

from relmark.job.judgements import Judgements
from relmark.knowledge.formats import read_records


@pytest.fixture
def said(here, row):
    def read(*fields):
        judgements = Judgements.of(
            read_records(here("v.jsonl", [row("[A] wed {B}", **each) for each in fields]))
        )
        return [(j.values, j.complete) for j in judgements.by_key.values()], judgements.contradictions

    return read


YES, NO = ({"relation": "r", "correct": value} for value in (True, False))


@pytest.mark.parametrize("rows", [(YES, NO), (NO, YES), ({"relation": "r"}, NO), ({"relation": "NA"}, YES)])
def test_opposite_rows_are_both_named_and_neither_is_used(said, rows):
    found, (contradiction,) = said(*rows)
    assert found == []
    assert all(place in str(contradiction) for place in ("v.jsonl:1", "v.jsonl:2"))


def test_a_correction_made_in_review_stands(said):
    assert said(YES, NO | {"reviewed": True}) == ([({"r": False}, False)], [])
    assert said({"relation": "NA"}, YES | {"reviewed": True}) == ([({"r": True}, True)], [])


def test_rows_that_agree_or_speak_of_other_relations_add_up(said):
    assert said(YES, YES, {"relation": "s", "correct": False}) == ([({"r": True, "s": False}, False)], [])


def test_a_run_and_check_report_a_contradiction(here, row, cli):
    here("v.jsonl", [row("[A] wed {B}", **each) for each in (YES, NO)])
    here("r.mln", '2 Match(c, "wed") => Label(c, "r")')
    flags = "v.jsonl", "--labels", "v.jsonl", "--rules", "r.mln", "--parser", "none", "--no-neural"
    result = cli("label", *flags, "--json")
    assert "v.jsonl:2: this row and v.jsonl:1 disagree" in result.stderr
    assert json.loads(result.stdout)["disputed"] == 1
    assert "v.jsonl:1 disagree" in cli("check", *flags).stdout
