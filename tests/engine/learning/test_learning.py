import random

import numpy as np
import pyarrow as pa
import pytest
from scipy.special import expit, logsumexp

from relmark.engine import (
    Database,
    InputError,
    fit,
    ground,
    infer,
    learn,
    learned_program,
    parse_database,
    parse_program,
)

from ..naive import Worlds, random_problem


def learned(rules, evidence, query, closed_world=(), **options):
    program = parse_program(rules)
    return learn(program, parse_database(evidence, program), query, closed_world, **options)


def weights(program):
    return {rule.name: rule.weight for rule in program.rules}


def likelihood(worlds, labels, scores):
    return logsumexp(scores[worlds.matching(labels)]) - logsumexp(scores)


def pseudo_likelihood(worlds, labels, scores):
    exclusive = worlds.program.declarations["L"].functional is not None
    variable = {atom: atom[:3] if exclusive and atom[0] == "L" else atom for atom in labels}
    rests = ({a: v for a, v in labels.items() if variable[a] != own} for own in set(variable.values()))
    return sum(
        scores[worlds.matching(labels)][0] - logsumexp(scores[worlds.matching(rest)]) for rest in rests
    )


@pytest.mark.parametrize(
    ("method", "share", "objective"),
    [("likelihood", 1, likelihood), ("auto", 0.5, likelihood), ("pseudo", 1, pseudo_likelihood)],
)
def test_weights_are_a_peak_of_the_objective_by_its_definition(method, share, objective):
    for seed in range(25):
        problem, rng = random_problem(seed), random.Random(seed)
        worlds = Worlds(problem)
        if not worlds.possible.any():
            continue
        world = rng.choice(np.flatnonzero(worlds.possible))
        labels = {atom: worlds.truth[atom][world] for atom in worlds.open if rng.random() < share}
        network = problem.network()
        labelled = {}
        for name in problem.query:
            texts = [atom for atom in worlds.queried if atom[0] == name]
            rows = [row for row, atom in enumerate(texts) if atom in labels]
            labelled[name] = (rows, [labels[texts[row]] for row in rows])
        found = dict(zip(network.rules.names, fit(network, labelled, method=method, spread=1.5), strict=True))
        for name in worlds.counts:
            up, down = (
                objective(worlds, labels, worlds.scores(found | {name: found[name] + h}))
                for h in (1e-5, -1e-5)
            )
            prior = (found[name] - weights(worlds.program)[name]) / 1.5**2
            assert (up - down) / 2e-5 == pytest.approx(prior, abs=2e-3), problem


CUES = "Cue(s)\nOk(s)\n"
SOME = "".join(f"Cue(S{i})\n{'!' * (i < 2)}Ok(S{i})\n" for i in range(10))


def test_priors_fixed_weights_and_hard_rules():
    assert weights(learned(CUES + "/// r spread=1000\n0 Cue(s) => Ok(s)", SOME, "Ok"))["r"] == pytest.approx(
        np.log(4), abs=1e-3
    )
    assert weights(learned(CUES + "/// r spread=0.001\n3 Cue(s) => Ok(s)", SOME, "Ok"))["r"] == pytest.approx(
        3, abs=1e-3
    )
    rules = CUES + "/// a\n#fixweight\n1 Ok(s)\n/// b\n0 Cue(s) => Ok(s)\n/// c\nOk(s) => Cue(s)."
    found = weights(learned(rules, SOME, "Ok", spread=1000))
    assert found == {"a": 1, "b": pytest.approx(np.log(4) - 1, abs=1e-3), "c": None}


def test_unlisted_atoms_are_false_only_where_the_file_lists_no_false_ones():
    def weight(evidence, closed_world=()):
        return (
            learned(CUES + "0 Ok(s)", "s = {A, B, C, D, E}\n" + evidence, "Ok", closed_world, spread=1000)
            .rules[0]
            .weight
        )

    assert weight("Ok(A)") == pytest.approx(np.log(1 / 4), abs=1e-3)
    assert weight("Ok(A)\n!Ok(B)") == pytest.approx(0, abs=1e-3)
    assert weight("Ok(A)\n!Ok(B)", ["Ok"]) == pytest.approx(np.log(1 / 4), abs=1e-3)
    assert weight("Ok(A)\nOk(B)\n!Ok(C)\n?Ok(D)") == pytest.approx(np.log(2), abs=1e-3)


def test_several_databases_count_like_one():
    rules = "Has(s, w)\nOk(s)\n/// word\n0 Has(s, +w) => Ok(s)"
    one, two = "Has(A, X)\nHas(A, Y)\nOk(A)\n", "Has(B, Z)\nHas(B, X)\n!Ok(B)\n"
    assert weights(learned(rules, f"{one}---\n{two}", "Ok")) == pytest.approx(
        weights(learned(rules, one + two, "Ok")), abs=1e-4
    )


@pytest.mark.parametrize(("prior", "names"), [(0, ["word[X]"]), (0.5, ["word", "word[X]"])])
def test_a_learned_file_gives_the_marginals_of_the_fitted_network(prior, names):
    program = parse_program(f"Has(s, w)\nOk(s)\n/// word spread=0.7\n{prior} Has(s, +w) => Ok(s)")
    (database,) = parse_database("Has(A, X)\nHas(B, Y)\nHas(C, X)", program)
    network = ground(program, database, "Ok", "Has")
    fitted = fit(network, {"Ok": ([0], [True])})
    again = parse_program(learned_program(program, network, fitted).text())
    assert [rule.name for rule in again.rules] == names
    assert (again.rules[-1].template, again.rules[-1].spread) == ("word", 0.7)
    expected = infer(network.with_weights(fitted)).by_text()
    assert infer(ground(again, database, "Ok", "Has")).by_text() == pytest.approx(expected)
    assert fit(network, {"Ok": ([0], [True])}, start=[5, 5]) == pytest.approx(fitted, abs=1e-3)


@pytest.mark.parametrize("share", [1, 0.6])
def test_planted_weights_are_recovered_on_a_graph_too_tangled_to_be_exact(share):
    rng, n = np.random.default_rng(0), 3000
    a, b = np.repeat(np.arange(n), 2), rng.integers(n, size=2 * n)
    cue, links = rng.random(n) < 0.5, np.unique(np.sort([a[a != b], b[a != b]], axis=0), axis=1)
    neighbours = [np.append(links[1, links[0] == i], links[0, links[1] == i]) for i in range(n)]
    state = np.zeros(n, int)
    for i in np.tile(np.arange(n), 15):
        state[i] = rng.random() < expit(-0.7 + 1.5 * cue[i] + 0.5 * (2 * state[neighbours[i]] - 1).sum())
    seen = np.flatnonzero(rng.random(n) < share)
    facts = {
        "Cue": pa.table([np.flatnonzero(cue)], ["t"]),
        "Link": pa.table(list(links), ["a", "b"]),
        "Ok": pa.table([seen, state[seen] == 1], ["t", "value"]),
    }
    rules = "Cue(t)\nLink(t, t)\nOk(t)\n0 Ok(x)\n0 Cue(x) => Ok(x)\n0 Link(x, y) => (Ok(x) <=> Ok(y))"
    found = learn(parse_program(rules), Database(facts), "Ok")
    assert list(weights(found).values()) == pytest.approx([-0.7, 1.5, 0.5], abs=0.2)
    with pytest.raises(InputError, match="tied too closely"):
        learn(parse_program(rules), Database(facts), "Ok", method="likelihood")


@pytest.mark.parametrize("method", ["auto", "pseudo"])
def test_labels_that_break_a_hard_rule_name_it(method):
    with pytest.raises(InputError, match=r"labels .* A\(K\), B\(K\): never both"):
        learned(
            "A(t)\nB(t)\n/// never both\n!(A(x) ^ B(x)).\n0 A(x)", "A(K)\nB(K)", ["A", "B"], method=method
        )


def test_instances_may_compare_two_constants():
    rules = "t = {K}\nu = {U, V}\nL(t, u)\n0 L(x, +a) ^ L(x, +b) ^ +a != +b"
    program = parse_program(learned(rules, "L(K, U)\nL(K, V)", "L").text() + '9 L(x, U) ^ "U" = V')
    both = np.exp(sum(rule.weight for rule in program.rules[:-1]))
    assert len(program.rules) == 3 and both > 1
    assert infer(ground(program, Database(), "L")).probabilities("L") == pytest.approx(
        [(1 + both) / (3 + both)] * 2
    )


def test_no_labels():
    with pytest.raises(InputError, match="nothing to learn from"):
        learned(CUES + "1 Ok(s)", "Cue(A)", "Ok")
    network = ground(parse_program(CUES + "s = {A}\n1 Ok(s)"), Database(), "Ok")
    assert fit(network, {"Ok": ([], [])}).tolist() == [1]


def test_an_anchor_counts_as_that_many_observations_at_its_prior_probability():
    program = parse_program("A(t)\nP(t)\n/// shared\n0 P(x)\n/// own\n0 A(x) => P(x)")
    atoms = pa.table({"t": [str(n) for n in range(7)]})
    network = ground(program, Database({"A": atoms.slice(0, 2)}, {"P": atoms}), ["P"], ["A"])
    anchored = fit(network, {"P": ([0, 1], [True, True])}, anchored={"P": ([2], [4.0])})
    observed = fit(network, {"P": ([0, 1, 3, 4, 5, 6], [True, True, True, True, False, False])})
    assert anchored == pytest.approx(observed, abs=1e-3)
    shared = list(network.rules.names).index("shared")
    assert anchored[shared] < fit(network, {"P": ([0, 1], [True, True])})[shared] / 2
