import random
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pytest
from scipy.special import expit, softmax

from relmark.engine import (
    Database,
    InputError,
    bindings,
    coupled_effects,
    fit,
    ground,
    implied,
    infer,
    learned_program,
    parse_formula,
    parse_program,
)
from relmark.engine.grounding import grounder
from relmark.engine.grounding.relation import Relation

from ..naive import chances, network_of, random_problem

HEAD = "Word(cand, text)\nEntails(cand, rel)\nNegated(cand)\nLabel(cand, rel)\n"
RULES = """
/// founded
2 Word(c, "founded") => Label(c, "founder")
/// born
1 Word(c, "born") => Label(c, "birth")
/// negated
-3 Negated(c) => Label(c, r)
/// entailment
0.5 Entails(c, r) => Label(c, r)
/// word
0 Word(c, +w) => Label(c, +r)
"""
FACTS = {
    "Word": pa.table(
        {"c": [7, 7, 7, 3], "w": pa.array(["founded", "born", "born", "born"]).dictionary_encode()}
    ),
    "Entails": pa.table({"c": [3, 7], "r": ["birth", "birth"], "value": [-4.0, 0.0]}),
    "Negated": pa.table({"c": ["3"]}),
}
UNKNOWN = pa.table({"cand": [7, 3, 7, 9], "rel": ["founder", "birth", "birth", "birth"]})
DATABASE = Database(FACTS, {"Label": UNKNOWN})


def labeler(rules=RULES, head=HEAD, database=DATABASE, memo=None):
    return ground(parse_program(head + rules), database, ["Label"], FACTS, memo)


def test_independent_labels_are_a_sigmoid_of_their_effects_in_the_order_given():
    network = labeler()
    effects, rules = network.effects("Label")
    table = infer(network).table("Label")
    assert table.drop_columns("probability") == UNKNOWN
    assert (effects @ rules.weights).tolist() == [2, -4, 1, 0]
    assert table["probability"].to_pylist() == pytest.approx(expit([2, -4, 1, 0]))
    row = {rules[c].name: effects[1, c] for c in effects[[1]].indices}
    assert row == {"born": 1, "negated": 1, "entailment": -4, "word[born, birth]": 1}
    assert dict(zip(rules.names, network.groundings, strict=True))["born"] == 2


def test_exclusive_labels_are_a_softmax_over_the_listed_atoms():
    found = infer(labeler(head=HEAD + "Label(cand, rel!)\n")).probabilities("Label")
    assert found == pytest.approx([softmax([2, 1])[0], 1, softmax([2, 1])[1], 1])


def test_templates_have_instances_only_where_they_ground():
    names = sorted(rule.name for rule in labeler().rules if rule.template == "word")
    assert names == [f"word[{w}, {r}]" for w in ("born", "founded") for r in ("birth", "founder")]


def test_known_and_repeated_rows_keep_their_places():
    known = pa.table({"c": [7, 3], "r": ["birth", "birth"], "value": [True, False]})
    network = labeler(database=Database(FACTS | {"Label": known}, {"Label": UNKNOWN.take([0, 1, 2, 0])}))
    assert infer(network).probabilities("Label") == pytest.approx([expit(2), 0, 1, expit(2)])
    assert network.effects("Label")[0][[1, 2]].nnz == 0


TIES = "1 Label(a, r) => Label(b, r)\nNegated(c) => EXIST r (Label(c, r)) v !Word(c, w).\n"


@pytest.mark.parametrize("mark", ["", "!"])
@pytest.mark.parametrize("rules", ["", RULES + TIES])
@pytest.mark.parametrize("rows", [0, 4])
@pytest.mark.parametrize("facts", [{}, {name: table[:0] for name, table in FACTS.items()}])
def test_empty_tables_and_no_rules(mark, rules, rows, facts):
    program = parse_program(f"{HEAD}Label(cand, rel{mark})\n{rules}")
    database = Database(facts, {"Label": UNKNOWN[:rows]})
    network = ground(program, database, ["Label"], FACTS)
    weights = fit(network, {"Label": (range(rows // 4), [True] * (rows // 4))})
    for method in ("auto", "gibbs", "map"):
        assert infer(network, method=method, sweeps=20).table("Label").num_rows == rows
    assert network.effects("Label")[0].shape == (rows, len(weights))
    assert coupled_effects(network, infer(network), "Label", competition=True)[0].shape[0] == rows
    assert learned_program(program, network, weights).text()
    assert implied(program.rules, program, database, "Label").num_rows == 0


def test_the_order_of_rules_changes_nothing():
    for seed in range(20):
        problem = random_problem(seed, hard=0)
        network = problem.network()
        program, database = network.facts.program, network.facts.database
        shuffled = replace(
            program, rules=tuple(random.Random(seed).sample(program.rules, len(program.rules)))
        )
        other = ground(shuffled, database, problem.query, problem.closed_world)
        for method in ("auto", "mcsat"):
            assert (
                infer(other, method=method, sweeps=20).by_text()
                == infer(network, method=method, sweeps=20).by_text()
            )


def test_the_memo_grounds_only_what_changed_and_is_never_stale(monkeypatch):
    grounded, real = [], grounder._ground_shape
    monkeypatch.setattr(grounder, "_ground_shape", lambda *args: grounded.append(args[1]) or real(*args))
    memo, rules = {}, RULES + '1 !Word(c, w) => Label(c, "birth")\n'
    more_words = FACTS | {"Word": pa.table({"c": [9, 9], "w": ["born", "new"]})}
    steps = [
        (rules, DATABASE, 5),
        (rules.replace("\n2 Word", "\n5 Word"), DATABASE, 0),
        (rules.replace('"born")', '"founded")'), DATABASE, 1),
        (rules.replace('"born")', '"unseen")'), DATABASE, 2),  # also the rule that ranges over all words
        (rules, Database(more_words, DATABASE.unknown), 3),
        (rules, Database(more_words, {"Label": UNKNOWN[::-1]}), 5),
    ]
    for text, database, expected in steps:
        fresh = infer(labeler(text, database=database)).by_text()
        grounded.clear()
        assert infer(labeler(text, database=database, memo=memo)).by_text() == pytest.approx(fresh)
        assert len(grounded) == expected


def test_a_broken_hard_rule_names_itself_and_the_atoms():
    rules = "A(t)\nB(t)\nC(t)\n/// needs b\nA(x) => B(x)."
    with pytest.raises(InputError, match=r'<rules>:5:1: .* needs b at A\("k 1"\), B\("k 1"\)'):
        chances(rules, 'A("k 1")\nA(M)\nB(M)', ["C"], ["B"])


@pytest.mark.parametrize(
    ("evidence", "query", "message"),
    [
        ("L(K, U)\nL(K, V)", "L", r"both L\(K, U\) and L\(K, V\)"),
        ("!L(K, U)\n!L(K, V)", "L", "all its rivals false"),
        ("0.5 L(K, U)", "L", "soft evidence is not supported"),
        ("", "l", "Did you mean L"),
    ],
)
def test_bad_evidence_and_queries(evidence, query, message):
    with pytest.raises(InputError, match=message):
        chances("L(t, u!)", evidence, query)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ({"c": [1]}, "takes 2 arguments"),
        ({"c": [1, None], "w": ["a", "b"]}, "no nulls"),
        ({"c": [1.5], "w": ["a"]}, "strings or integers"),
        ({"c": [1], "w": ["a"], "value": [np.nan]}, "finite"),
        ({"c": [1, 1], "w": ["a", "a"], "value": [1.0, 2.0]}, r"Word\(1, \"a\"\) two different values"),
    ],
)
def test_bad_tables(table, message):
    with pytest.raises(InputError, match=message):
        labeler(database=Database({"Word": pa.table(table)}, DATABASE.unknown))


def test_what_would_not_fit_is_refused_with_its_size():
    rules = "t = {1, ..., 2000}\nS(t)\nF(t, t)\nG(t, t, t, t)\n"
    with pytest.raises(InputError, match="the rule triples has at least 4,000,000 groundings"):
        network_of(rules + "/// triples\n1 S(x) ^ S(y) ^ S(z)", "", "S", max_groundings=10_000)
    with pytest.raises(InputError, match="G has 16,000,000,000,000 open atoms"):
        network_of(rules, "", "G")


def test_keys_too_wide_for_one_integer():
    rows = np.random.default_rng(0).integers(1 << 30, size=(5, 50))
    assert Relation(rows).find(list(rows[:, ::-1])).tolist() == list(range(50))[::-1]
    assert (Relation(rows).find([*rows[:2, ::-1], *rows[2:]]) == -1).all()


def test_bindings():
    program = parse_program(HEAD)

    def found(text):
        return bindings(parse_formula(text, declarations=program.declarations), program, DATABASE).to_pydict()

    assert found("Word(c, w) ^ !Negated(c)") == {"c": [7, 7], "w": ["born", "founded"]}
    assert found("!EXIST w (Word(c, w))") == {"c": [9]}
    assert found('Word(c, "founded") v Entails(c, "birth")') == {"c": [3, 7]}
    assert found('Word(c, "absent")') == {"c": []}


def test_implied_atoms():
    program = parse_program(HEAD + RULES + '1 Word(c, w) => !Label(c, "x")\n1 Label(c, r) => Label(c, "y")')
    rules = [rule for rule in program.rules if rule.weight > 0]
    found = implied(rules, program, DATABASE, "Label", memo={}).to_pydict()
    assert found == {"cand": [3, 7, 7], "rel": ["birth", "birth", "founder"]}
