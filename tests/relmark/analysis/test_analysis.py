import json
import math
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import sparse

import relmark
from relmark.analysis.questions import most_instructive
from relmark.analysis.rule_table import wilson

FOUNDERS, DEATH = "/business/company/founders", "/people/deceased_person/place_of_death"
VETO = '/// no_dying\n#fixweight\n-20 Match(c, "died") => Label(c, r)\n'


def test_contributions_add_up_to_the_log_odds(project):
    labels = relmark.label(project)
    for row in labels.rows()[::5]:
        for label in relmark.explain(labels.run, row["id"])[0].labels:
            total = sum(reason.contribution for reason in label.reasons)
            assert label.settled or 1 / (1 + math.exp(-total)) == pytest.approx(label.probability)


def test_they_add_up_among_rival_relations_too(row):
    examples = [row(f"[a{i}] {cue} {{b}}", relation=cue) for i in range(4) for cue in ("hit", "met", "Other")]
    run = relmark.label(
        relmark.Inputs([row("[x] hit {y}", id=1)], labels=examples, parser="none", neural=False)
    ).run
    labels = relmark.explain(run, 1)[0].labels
    assert [1 / (1 + math.exp(-label.log_odds)) for label in labels] == pytest.approx(
        [x.probability for x in labels]
    )
    assert sum(label.probability for label in labels) == pytest.approx(1)


def test_why_not(project, here, cli):
    here("rules/mine.mln", VETO)
    rows = relmark.label(project, "labels.jsonl").rows()
    refused = next(row["id"] for row in rows if " died " in row["text"] and row["relation"] == "NA")
    shown = cli("explain", refused).stdout
    assert all(part in shown for part in ("rejected", "-20.00  no_dying", "path: HEAD", "Why not?"))
    assert "Nothing proposed" in cli("explain", refused, "--relation", FOUNDERS).stdout
    assert "no candidate" in cli("explain", "nobody", status=1).stderr


def test_try(project, cli):
    shown = cli("try", "Edith Lomax died in Ashcombe.", "--parser", "none").stdout
    assert f"{DEATH}: accepted" in shown
    forced = ("--head", "Kelp", "--tail", "Ada", "--relation", FOUNDERS, "--json")
    (found,) = json.loads(cli("try", "Ada never founded Kelp.", "--parser", "none", *forced).stdout)
    assert found["labels"][0]["reasons"][0]["rule"] == "negated"


def test_diff_names_the_rule_and_agrees_with_the_outputs(project, here, cli):
    def accepted():
        return {
            (r["id"], r["relation"])
            for r in relmark.label(project, "labels.jsonl").rows()
            if r["relation"] != "NA"
        }

    before = accepted()
    shutil.copy("labels.jsonl", "old.jsonl")
    here("rules/mine.mln", VETO)
    after = accepted()
    changes = json.loads(cli("diff", "--json").stdout)
    assert (changes["gained"], changes["lost"]) == (len(after - before), len(before - after))
    assert max(changes["by_rule"], key=lambda entry: entry["lost"])["rule"] == "no_dying"
    assert changes["scores"]["recall"][1] < changes["scores"]["recall"][0]
    assert json.loads(cli("diff", "old.jsonl", "labels.jsonl", "--json").stdout) == changes
    assert "no_dying" in cli("diff").stdout


def test_watch_survives_a_half_typed_rule(project, here):
    results = relmark.watch(project, "labels.jsonl")
    first = next(results)
    here("rules/mine.mln", VETO[:-9])
    assert "mine.mln:3" in str(next(results))
    here("rules/mine.mln", VETO)
    second = next(results)
    assert "no_dying" in [entry["rule"] for entry in relmark.diff(first.run, second.run).by_rule]
    assert second.rows() == relmark.label(project).rows()
    here("example/corpus.txt", "Ms. Lomax, who was 91, died of pneumonia in Ashcombe.\n")
    assert next(results).summary.rows == 1


def test_the_rule_table_counts_as_a_person_would(here, row):
    rules = '/// wed\n#fixweight\n2 Match(c, "wed") => Label(c, "r")\n'
    rules += "/// never\n#fixweight\n-3 Negated(c) => Label(c, r)\n"
    rules += '/// twice\n#fixweight\n1 Match(c, "twice") => Label(c, "r")\n'
    corpus = [row(f"[A] {words} {{B}}") for words in ("wed", "never wed", "twice wed", "then wed", "saw")]
    verdicts = [corpus[i] | {"relation": "r", "correct": i != 1} for i in range(3)]
    inputs = relmark.Inputs(corpus, labels=verdicts, rules=here("r.mln", rules), parser="none", neural=False)
    table = {entry["rule"]: entry for entry in relmark.rule_table(inputs)}
    names = ("weight", "coverage", "overlaps", "conflicts", "judged", "precision")
    assert [table["wed"][name] for name in names] == [2, 4, 1, 1, 3, 2 / 3]
    assert [table["never"][name] for name in names] == [-3, 1, 0, 1, 1, 1]


def test_wilson_interval():
    assert wilson(8, 10) == pytest.approx({"precision": 0.8, "low": 0.490, "high": 0.943}, abs=1e-3)


def test_grep(project, cli):
    lines = [
        line for line in Path("example/corpus.txt").read_text().splitlines() if "born in" in line.lower()
    ]
    matches = relmark.grep(project, 'InKB(c, r) ^ Match(c, "born in TAIL")', limit=99)
    assert 5 < matches.count == len(matches.rows)
    assert all(found["text"] in lines for found in matches.rows)
    assert "born in {" in cli("grep", "born in TAIL").stdout
    assert "Did you mean PathWord?" in cli("grep", 'PathWrd(c, "x")', status=1).stderr


def test_grep_can_ask_what_is_labelled(kelp):
    assert relmark.grep(kelp, 'Label(c, "founder")').count == 4
    assert relmark.grep(kelp, 'InKB(c, r) ^ !Label(c, r) ^ Match(c, "(sued|founded)")').count == 4


def test_check_reports_all_faults_at_once(project, here, cli):
    here("rules/mine.mln", '1 Negatd(c) => Label(c, r)\n1 Negated(c) => Label(c, "founder")\n1 Negated(c ^\n')
    here("verdicts.jsonl", '{"text": "a", "h": {"name": "b"}, "t": {"name": "a"}, "relation": "NA"}\n')
    here("decisions.jsonl", "oops\n")
    faults = json.loads(cli("check", "--json", status=1).stdout)
    places = {(Path(fault["file"]).name, fault["line"]) for fault in faults}
    assert places == {
        ("mine.mln", 1),
        ("mine.mln", 2),
        ("mine.mln", 3),
        ("verdicts.jsonl", 1),
        ("decisions.jsonl", 1),
    }


def test_check_names_idle_rules_duplicates_and_unsupported_relations(project, here, cli):
    assert "0 errors, 0 warnings" in cli("check").stdout
    rules = '/// idle\n1 Match(c, "zzz") => Label(c, r)\n1 HeadFirst(c) ^ Negated(c) => Label(c, r)\n'
    here("rules/mine.mln", rules + "/// again\n2 Negated(x) ^ HeadFirst(x) => Label(x, y)\n")
    here("relations.tsv", Path("relations.tsv").read_text() + "spouse\n")
    shown = cli("check").stdout
    assert all(
        part in shown for part in ("idle never fires", "again repeats", "the relation spouse", "3 warnings")
    )


def test_questions_are_in_turn_doubtful_and_unlike_or_just_the_next():
    features = sparse.csr_array(np.array([[1, 0, 0]] * 5 + [[0, 1, 0]] * 4 + [[0, 0, 1]] * 9, float) * 4)
    probability = np.array([0.5] * 9 + [0.999] * 9)
    chosen = most_instructive(features, probability, np.arange(18)[::-1], np.array([], int), 3)
    assert chosen[0] < 5 <= chosen[1] < 9 and chosen[2] < 9


def test_every_second_question_is_about_how_many_labels_are_true():
    # The first two weights are far more doubtful, but each raises as many labels as it lowers.
    rows = [[5, 0, 0], [-5, 0, 0]] * 3 + [[0, 5, 0], [0, -5, 0]] * 2 + [[0, 0, 2]] * 4
    features = sparse.csr_array(np.array(rows, float))
    chosen = most_instructive(features, np.full(14, 0.5), np.arange(14), np.array([], int), 3)
    assert chosen[0] < 6 <= chosen[2] < 10 <= chosen[1]


def test_review_keeps_each_verdict_and_never_asks_twice(project):
    review = relmark.Review(project)
    first, skipped = review.label_questions(2)
    review.decide_label(first, None)
    assert json.loads(Path("verdicts.jsonl").read_text())["correct"] is False

    def asked(*questions):
        return {(q.text, tuple(q.head), tuple(q.tail), q.relation) for q in questions}

    assert not asked(first, skipped) & asked(*review.label_questions(500))
    assert asked(first, skipped) & asked(*relmark.Review(project).label_questions(500)) == asked(skipped)


def test_review_never_waits_without_a_terminal(project, cli):
    assert "needs a terminal" in cli("review", status=1).stderr


def test_evaluate(here, cli, row):
    gold = [row(f"[A] {i} {{B}}", id=i, relation=name) for i, name in enumerate(["a", "a", "b", "NA", "b"])]
    labels = [g | {"relation": name} for g, name in zip(gold, ["a", "NA", "a", "b"], strict=False)]
    scores = json.loads(cli("evaluate", here("l.jsonl", labels), here("g.jsonl", gold), "--json").stdout)
    assert scores["micro"]["f1"] == pytest.approx(200 / 7)
    assert (scores["macro_f1"], scores["abstained"], scores["missing"]) == (25, 1, 1)


def test_flags_override_the_project(project, cli):
    assert (
        json.loads(cli("label", "--json").stdout)["labelled"]
        > json.loads(cli("label", "--json", "--threshold", "0.99").stdout)["labelled"]
    )


def test_indicators_can_be_added_and_vetoed(here, cli):
    def words(schema):
        return {
            r["word"]: r["source"]
            for r in json.loads(cli("indicators", "--relations", here("s.tsv", schema), "--json").stdout)
        }

    assert "establish" in words("relation\nfounded_by\n")
    changed = words("relation\tindicators\tvetoes\nfounded_by\tspawn.v\testablish\n")
    assert ("establish" in changed, changed["spawn"]) == (False, "added in the schema")


def test_init_drafts_types_from_the_knowledge_base(example, here):
    kb = here("kb.tsv", Path("example/kb.tsv").read_text().replace(DEATH, "ended_in"))
    relmark.init(replace(example, kb=kb, labels=None), "job")
    assert "ended_in\t\t\tPER\tLOC" in Path("job/relations.tsv").read_text()
    assert not relmark.check(relmark.Project.find("job").inputs()).errors


@pytest.mark.parametrize(
    ("words", "unwanted"),
    [
        (["--help"], "numpy pyarrow"),
        (["label", "--diff"], "torch spacy stanza numba"),
        (["diff"], "scipy torch"),
    ],
)
def test_commands_import_only_what_they_need(project, cli, words, unwanted):
    cli("label")
    cli("label")
    code = f"import sys, relmark.cli; relmark.cli.main({words}, standalone_mode=False); print(*sys.modules)"
    assert not set(unwanted.split()) & set(
        subprocess.check_output([sys.executable, "-c", code], text=True).split()
    )


def test_without_a_project_the_last_run_is_explained(here, row, cli):
    here("corpus.jsonl", [row("[A] wed {B}", id="one")])
    for name, weight in (("first", 1), ("second", 2)):
        rules = here("r.mln", f'{weight} Match(c, "wed") => Label(c, "r")')
        cli("label", "corpus.jsonl", "--rules", rules, "--parser", "none", "--no-neural", "--out", name)
    assert "+2.00  log-odds" in cli("explain", "one").output


@pytest.mark.parametrize(
    "more", ["", "Label(cand, rel!)\n", "0.1 SamePair(c, d) ^ Label(c, r) => Label(d, r)\n"]
)
@pytest.mark.parametrize("sign", ["", "!"])
def test_a_hard_rule_is_the_first_reason(here, row, more, sign):
    rules = f'{more}2 Match(c, "wed") => Label(c, "r")\n/// hard\nMatch(c, "once") => {sign}Label(c, "r").\n'
    corpus = [row("[A] once wed {B}", id=1), row("[A] wed {B}", id=2)]
    inputs = relmark.Inputs(corpus, rules=here("r.mln", rules), parser="none", neural=False)
    (label,) = relmark.explain(relmark.label(inputs, "out.jsonl").run, 1, "r")[0].labels
    assert label.reasons[0].rule == "hard"
    assert label.accepted == (label.log_odds > 0) == (not sign)
    assert [rule["coverage"] for rule in relmark.rule_table(inputs) if rule["rule"] == "hard"] == [1]
