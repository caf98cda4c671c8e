"""Rules as they are written, turned into the rules that their authors mean."""

from dataclasses import replace

from relmark.engine.logic.program import Program, Rule
from relmark.engine.logic.syntax import (
    And,
    Atom,
    Constant,
    Count,
    Equal,
    Exists,
    ForAll,
    Formula,
    Iff,
    Implies,
    Not,
    Or,
    Variable,
    atoms,
    children,
    free_variables,
    map_atoms,
)
from relmark.job.formulas import body_of, conjuncts, predicates_in, subformulas
from relmark.job.rule_files import LABEL
from relmark.knowledge.evidence.built_in import BUILT_IN
from relmark.knowledge.text.folding import fold


def normalised(rule: Rule, program: Program) -> Rule:
    """Words in lower case, and SamePair as a join on the pair, which is not quadratic."""
    if rule.template:
        return rule
    in_body = body_of(rule)
    pair = Variable("samePair")

    def rewrite(atom: Atom) -> Formula:
        if atom.predicate == "SamePair":
            same = And((*(Atom("Pair", (c, pair), atom.location) for c in atom.args), Not(Equal(*atom.args))))
            only = atom in in_body and sum(a.predicate == "SamePair" for a in atoms(rule.formula)) == 1
            return same if only else Exists((pair,), same)
        takes_word = program.declarations[atom.predicate].types[-1] == "word" and atom.predicate in BUILT_IN
        if takes_word and isinstance(word := atom.args[-1], Constant):
            folded = " ".join(w if w in ("HEAD", "TAIL") else fold(w) for w in word.value.split())
            return replace(atom, args=(*atom.args[:-1], Constant(folded)))
        return atom

    formula = map_atoms(rule.formula, rewrite)
    if isinstance(formula, Implies) and isinstance(formula.body, And):
        formula = Implies(And(conjuncts(formula.body)), formula.head)
    return rule if formula == rule.formula else replace(rule, formula=formula)


def sparing_null(rule: Rule, null: str) -> Rule:
    """A rule about every relation is not about the null label, or among rivals it would cancel itself out."""
    body, formula = body_of(rule), rule.formula
    head = formula.head if isinstance(formula, Implies) else formula
    match head.body if isinstance(head, Not) else head:
        case Atom(predicate, (_, Variable(name, template=False) as relation)) if predicate == LABEL:
            if not any(name in free_variables(part) for part in body):
                real = Not(Equal(relation, Constant(null)))
                return replace(rule, formula=Implies(And((*body, real)) if body else real, head))
    return rule


def closing_loose(rule: Rule) -> Rule:
    """`!WordBetween(c, w)` means that there is no such word, when `w` stands nowhere else."""
    formula = rule.formula
    for name in sorted(loose_variables(formula) & set(free_variables(formula))):
        holders = [atom for atom in atoms(formula) if name in free_variables(atom)]
        if len(holders) == 1 and Variable(name) in holders[0].args and not _compared(formula, name):
            formula = _closed(formula, holders[0], Variable(name))
    return rule if formula is rule.formula else replace(rule, formula=formula)


def loose_variables(formula: Formula) -> set[str]:
    """Those for which a constant that only another candidate has would change the rule's say on a label."""
    loose = {
        name for name in free_variables(formula) if _given_stranger(formula, name) == "depends on labels"
    }
    for part in subformulas(formula):
        if isinstance(part, Exists | ForAll | Count):
            harmless = isinstance(part, ForAll)
            loose |= {v.name for v in part.variables if _given_stranger(part.body, v.name) is not harmless}
    return loose


def _closed(formula: Formula, holder: Atom, variable: Variable) -> Formula:
    return map_atoms(formula, lambda atom: Exists((variable,), atom) if atom == holder else atom)


def _compared(formula: Formula, name: str) -> bool:
    return any(isinstance(part, Equal) and name in free_variables(part) for part in subformulas(formula))


def _given_stranger(formula: Formula, name: str) -> bool | str:
    """The formula's truth, or what that depends on, when the variable is a constant that no atom holds of."""
    if isinstance(formula, Atom | Equal):
        if isinstance(formula, Atom) and name in free_variables(formula):
            return False
        return "depends on labels" if LABEL in predicates_in(formula) else "depends on evidence"
    parts = [_given_stranger(child, name) for child in children(formula)]
    if isinstance(formula, Not | Implies) and isinstance(parts[0], bool):
        parts[0] = not parts[0]
    decisive = isinstance(formula, Or | Implies)
    if isinstance(formula, And | Or | Implies) and decisive in parts:
        return decisive
    if open_parts := [part for part in parts if isinstance(part, str)]:
        return max(open_parts)  # labels, if any part depends on them
    return parts[0] == parts[1] if isinstance(formula, Iff) else parts[0]
