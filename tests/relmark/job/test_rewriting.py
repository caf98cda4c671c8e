from dataclasses import replace

import pytest

import relmark
from relmark import Inputs


@pytest.fixture
def corpus(row):
    return [row(text) for text in ("[A] {B} wed", "[C] once wed {D}", "[E] quietly and happily wed {F}")]


@pytest.mark.parametrize(
    "rule",
    [
        "-1 !WordBetween(c, w) => Label(c, r)",
        "-1 !WordBetween(c, w) ^ !WordNear(c, w) => Label(c, r)",
        "0.1 !WordBetween(c, +w) => Label(c, r)",
        "0.3 WordBetween(c, w) v Label(c, r)",
        "0.3 WordBetween(c, w) <=> Label(c, r)",
        "1 (FORALL w (WordBetween(c, w))) => Label(c, r)",
        "1 (EXIST w (!WordBetween(c, w))) => Label(c, r)",
        '1 !Match(c, "once") => Label(c, "other")',
    ],
)
def test_no_rule_depends_on_the_shard_size(corpus, here, rule):
    rules = here("r.mln", f'2 Match(c, "wed") => Label(c, "spouse")\n{rule}')
    inputs = Inputs(corpus, rules=rules, parser="none", neural=False)
    assert relmark.label(replace(inputs, shard_size=1)).rows() == relmark.label(inputs).rows()


def test_a_variable_that_stands_only_under_a_negation_means_none(corpus, here):
    rules = here("r.mln", '2 Match(c, "wed") => Label(c, "spouse")\n-5 !WordBetween(c, w) => Label(c, r)')
    rows = relmark.label(Inputs(corpus, rules=rules, parser="none", neural=False)).rows()
    assert [row["relation"] for row in rows] == ["NA", "spouse", "spouse"]


def test_a_rule_whose_body_is_all_negated_reaches_every_candidate(corpus, here):
    rules = here("r.mln", '2 !Match(c, "once") => Label(c, "spouse")')
    rows = relmark.label(Inputs(corpus, rules=rules, parser="none", neural=False)).rows()
    assert [row["relation"] for row in rows] == ["spouse", "NA", "spouse"]


@pytest.mark.parametrize("veto", ["-4 Negated(c) => Label(c, r)", "Negated(c) => !Label(c, r)."])
def test_among_rivals_a_rule_about_every_relation_spares_the_null_label(row, here, veto):
    rules = here("r.mln", f'Label(cand, rel!)\n2 Match(c, "wed") => Label(c, "spouse")\n{veto}')
    inputs = Inputs([row("[A] wed {B}"), row("[A] never wed {B}")], rules=rules, parser="none", neural=False)
    assert [row["relation"] for row in relmark.label(inputs).rows()] == ["spouse", "NA"]
