from dataclasses import replace

import relmark
from relmark import Inputs, LiveProject

KB = [{"head": "Acme", "relation": "founded_by", "tail": "Bo"}]


def test_each_kind_of_supervision_adds_its_part(row, here):
    rules = ["default", here("r.mln", '3 Match(c, "HEAD wed TAIL") => Label(c, "spouse")')]
    labels = [row("[Al] died in {Rome}", relation="died_in")]
    plan = LiveProject(Inputs(["Bo founded Acme."], kb=KB, rules=rules, labels=labels, parser="none")).plan
    assert {name: (each.proposed_by, each.taught_by) for name, each in plan.relations.items()} == {
        "founded_by": (("facts",), ()),
        "spouse": (("rules",), ()),
        "died_in": (("examples",), ("examples",)),
    }
    assert plan.all_pairs


def test_descriptions_propose_only_if_they_are_the_users_and_nothing_else_does(here):
    schema = here("s.tsv", "relation\tdescription\nfounded_by\twho founded it\n/people/person/children\t\n")
    inputs = Inputs(["Bo founded Acme."], relations=schema, parser="none")
    assert LiveProject(inputs).plan.proposed_by("description") == ["founded_by"]
    plan = LiveProject(replace(inputs, kb=KB)).plan
    assert (plan.proposed_by("description"), plan.all_pairs) == ([], False)


def test_check_prints_it_and_a_model_saves_it(project, cli):
    shown = cli("check").stdout
    assert all(words in shown for words in ("proposed by", "facts, verdicts", "weights", "a fact links"))
    trained = relmark.train(project, "model")
    assert relmark.Model.load("model").plan == trained.model.plan == relmark.check(project).plan
