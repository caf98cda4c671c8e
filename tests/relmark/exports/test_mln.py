import json
from collections.abc import Mapping

import pytest

import relmark

RULES = """
-1 InKB(c, r) => Label(c, r)
2 Match(c, "HEAD , (née|of) TAIL") => Label(c, "/a/b")
0.7 Hunch(c, r) => Label(c, r)
0.4 WordBetween(c, +w) => Label(c, r)
0.6 SamePair(c, d) ^ Label(c, r) => Label(d, r)
Label(c, "x y") ^ Within(c, 1) => Label(c, "/a/b").
1.5 Fact(p, r) => EXIST c (Pair(c, p) ^ Label(c, r))
"""


@relmark.predicate
def hunch(c) -> Mapping[relmark.Rel, float]:
    return {"/a/b": len(c.between) - 1.5}


@pytest.fixture(params=["ties", "exclusive"])
def exported(request, here, row):
    """The files, and the labeler's own marginals under the names that the files use."""
    corpus = [
        row("[A] , of {B}", id="one"),
        row("[A] met {B}", id="two"),
        row("[C] and then {D}", id="three"),
    ]
    kb = here("kb.tsv", "head\trelation\ttail\nA\t/a/b\tB\nA\tx y\tB\nC\t/a/b\tD\n")
    rules = RULES if request.param == "ties" else "Label(cand, rel!)" + RULES[: RULES.index("0.6")]
    inputs = relmark.Inputs(
        corpus, kb=kb, rules=here("r.mln", rules), predicates=[hunch], parser="none", neural=False
    )
    files, run = relmark.export_mln(inputs, "out"), relmark.label(inputs).run
    spelt = {original: bare for bare, original in files.constants.items()}
    labels = [(r["id"], label) for r in corpus for label in relmark.explain(run, r["id"])[0].labels]
    return files, {
        f"Label({spelt[name]},{spelt[label.relation]})": label.probability for name, label in labels
    }


def test_the_engine_reads_back_the_same_marginals(exported, cli):
    files, expected = exported
    closed = ",".join(files.closed_world)
    found = json.loads(
        cli(
            "mln",
            "infer",
            files.rules,
            files.evidence,
            "--query",
            "Label",
            "--closed-world",
            closed,
            "--json",
        ).stdout
    )
    assert {atom: p for atom, p in found.items() if p} == pytest.approx(expected, abs=1e-6)


def test_so_does_pracmln(exported, pracmln):
    files, expected = exported
    job = {
        "rules": files.rules.read_text(),
        "evidence": files.evidence.read_text(),
        "grammar": "StandardGrammar",
    }
    (found,) = pracmln([job | {"query": ["Label"], "closed_world": files.closed_world}])
    assert {atom: p for atom, p in found.items() if p} == pytest.approx(expected, abs=1e-6)
