"""Questions about the form of a rule."""

from collections.abc import Iterable, Iterator

from relmark.engine.logic.program import Program, Rule
from relmark.engine.logic.syntax import And, Atom, Constant, Formula, Implies, atoms, children
from relmark.job.rule_files import LABEL


def constants(program: Program, rules: Iterable[Rule]) -> Iterator[tuple[str, str, Atom, int]]:
    """(type, value, atom, position) of each constant."""
    for rule in rules:
        for atom in atoms(rule.formula):
            for position, term in enumerate(atom.args):
                if isinstance(term, Constant):
                    yield program.declarations[atom.predicate].types[position], term.value, atom, position


def conjuncts(formula: Formula) -> tuple[Formula, ...]:
    return (
        tuple(c for part in formula.parts for c in conjuncts(part))
        if isinstance(formula, And)
        else (formula,)
    )


def concluded_relation(rule: Rule) -> str | None:
    """The relation of a rule of the form `... => Label(c, "relation")`."""
    head = rule.formula.head if isinstance(rule.formula, Implies) else None
    is_label = isinstance(head, Atom) and head.predicate == LABEL
    return (
        head.args[1].value
        if isinstance(head, Atom) and is_label and isinstance(head.args[1], Constant)
        else None
    )


def body_of(rule: Rule) -> tuple[Formula, ...]:
    return conjuncts(rule.formula.body) if isinstance(rule.formula, Implies) else ()


def subformulas(formula: Formula) -> Iterator[Formula]:
    yield formula
    for child in children(formula):
        yield from subformulas(child)


def predicates_in(formula: Formula) -> set[str]:
    return {atom.predicate for atom in atoms(formula)}
