"""Keeping single sentences out of the learned rules, which people share."""

from dataclasses import replace

from relmark.engine import Program, Rule
from relmark.job.formulas import constants
from relmark.labelling.problem import Problem


def without_quotations(learned: Program, problem: Problem) -> Program:
    """Leave out the rules that a template made for a phrase which only one pair of entities has.

    Such a phrase may be all of a short sentence but the names, and one case says little about a weight.
    """
    given = problem.rulebook.program
    written = {value for _, value, _, _ in constants(given, given.rules)}
    shared: dict[tuple[str, int], set[str]] = {}

    def quotes(rule: Rule) -> bool:
        for kind, value, atom, position in constants(learned, [rule]):
            if kind == "word" and " " in value and value not in written and atom.predicate in problem.facts:
                if (column := (atom.predicate, position)) not in shared:
                    shared[column] = _of_several_pairs(problem, *column)
                if value not in shared[column]:
                    return True
        return False

    return replace(
        learned, rules=tuple(rule for rule in learned.rules if not (" " in rule.name and quotes(rule)))
    )


def _of_several_pairs(problem: Problem, predicate: str, position: int) -> set[str]:
    facts = problem.facts[predicate]
    pairs = facts.select([position]).append_column("pair", problem.shard.table["pair"].take(facts["cand"]))
    counts = pairs.group_by(facts.column_names[position]).aggregate([("pair", "count_distinct")])
    return {value for value, count in zip(*counts.to_pydict().values(), strict=True) if count > 1}
