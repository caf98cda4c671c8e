"""The real pracmln 1.2.4, which `.ci/pracmln.sh` builds, as the reference."""

import re
import zipfile
from pathlib import Path

import pytest

from relmark.engine import InputError, free_variables, infer, learn, read_database, read_program
from relmark.engine.files.sources import Source

from .naive import Worlds, random_problem

EXAMPLES = Path(__file__).parents[2] / ".venv-pracmln/share/pracmln/examples"


def suits_pracmln(worlds):
    """It enumerates slowly, and a quantifier's variable overwrites a free one of the same name."""
    formulas = [rule.formula for rule in worlds.program.rules]
    shadowed = any("EXIST y" in str(formula) and "y" in free_variables(formula) for formula in formulas)
    return worlds.possible.any() and len(worlds.open) <= 8 and not shadowed


def test_marginals_on_random_models(pracmln):
    problems = [random_problem(seed, plain=True) for seed in range(60)]
    problems = [problem for problem in problems if suits_pracmln(Worlds(problem))]
    keep = "\n0 A(K) v B(K) v E(K) v F(K, K) v L(K, U)"  # pracmln forgets predicates that no rule uses
    jobs = [
        {
            "rules": re.sub(r"\b[xyzr]\b", r"?\g<0>", problem.rules + keep),
            "evidence": problem.evidence,
            "query": problem.query,
            "closed_world": problem.closed_world,
        }
        for problem in problems
    ]
    assert len(jobs) >= 20
    for problem, expected in zip(problems, pracmln(jobs), strict=True):
        assert infer(problem.network()).by_text() == pytest.approx(expected, abs=1e-9), problem


@pytest.mark.parametrize(
    ("theirs", "query"), [("BPLL", ["Smokes", "Cancer", "Friends"]), ("DPLL", ["Smokes", "Cancer"])]
)
def test_learned_weights_on_the_smokers_example(pracmln, theirs, query):
    model, training = (
        EXAMPLES / f"smokers/smokers.pracmln:{name}" for name in ("smoking.mln", "smoking-train.db")
    )
    options = {"prior_stdev": 5, "prior_mean": 0} | ({"qpreds": query} if theirs == "DPLL" else {})
    job = {"rules": Source.at(model, ".mln").read(), "evidence": Source.at(training, ".db").read()}
    (expected,) = pracmln([job | {"grammar": "StandardGrammar", "learn": theirs, "options": options}])
    program = read_program(model)
    found = learn(program, read_database(training, program), query, method="pseudo", spread=5)
    assert [rule.weight for rule in found.rules] == pytest.approx(expected, abs=2e-3)


@pytest.mark.usefixtures("pracmln")
def test_every_example_project_is_read_or_refused_by_name():
    read, refusals = 0, set()
    for archive in EXAMPLES.glob("*/*.pracmln"):
        for member in (name for name in zipfile.ZipFile(archive).namelist() if name.endswith(".mln")):
            path = Path(f"{archive}:{member}")
            try:
                read += bool(
                    read_program(
                        path,
                        grammar="prac" if re.search(r"\?\w", Source.at(path, ".mln").read()) else "standard",
                    ).rules
                )
            except InputError as error:
                refusals.update(fault.cause for fault in error.faults)
    assert read >= 15 and all(cause.endswith("not supported") for cause in refusals), refusals
