"""A Markov logic program as the labeler reads it: what it asks of the text, and what it ties together."""

import math
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import Literal

from relmark.engine import parse_program, read_program
from relmark.engine.errors import InputError, InputErrors, Location, suggest
from relmark.engine.logic.program import Declaration, Program, Rule
from relmark.engine.logic.syntax import (
    And,
    Atom,
    Constant,
    Equal,
    Exists,
    Formula,
    Implies,
    Not,
    Variable,
    atoms,
    children,
    map_atoms,
    quote,
)
from relmark.job.packs import FOLDER
from relmark.knowledge.formats import read_nero
from relmark.knowledge.parsers.universal import ARCS
from relmark.knowledge.predicates import BUILT_IN
from relmark.knowledge.predicates.definition import SIZES, Predicate
from relmark.knowledge.schema import Schema
from relmark.knowledge.text.folding import fold
from relmark.knowledge.text.patterns import compile_pattern
from relmark.neural.scores import LIMIT
from relmark.neural.settings import PREDICATES as NEURAL

LABEL = "Label"
KB_MATCHES = {"InKB", "ExactName", "ShortName", "ApproximateName"}


def declarations(predicates: Mapping[str, Predicate]) -> list[Declaration]:
    by_relation = [Declaration(name, ("cand", "rel")) for name in (LABEL, *NEURAL)]
    return by_relation + [Declaration(p.name, p.types) for p in predicates.values()]


def read_rules(
    files: Sequence[Path],
    predicates: Mapping[str, Predicate],
    on_fault: Callable[[InputError], None] | None = None,
) -> Program:
    """Rule files, and NERO's JSON lists of patterns, as one program."""
    declared = declarations(predicates)
    program = read_program(
        [file for file in files if file.suffix != ".json"], declarations=declared, on_fault=on_fault
    )
    for file in (file for file in files if file.suffix == ".json"):
        lines = (
            f"2 Match(c, {quote(p)}) => {LABEL}(c, {quote(r)})\n" for p, r in dict.fromkeys(read_nero(file))
        )
        rules = parse_program("".join(lines), str(file), declarations=declared).rules
        program = replace(program, rules=(*program.rules, *rules))
    return program


@cache
def _shipped_formulas() -> frozenset[Formula]:
    return frozenset(rule.formula for rule in read_rules(sorted(FOLDER.glob("*.mln")), BUILT_IN).rules)


def is_shipped(rule: Rule) -> bool:
    """By its formula, so that a user's copy of a pack behaves as the pack does."""
    return rule.formula in _shipped_formulas()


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


@dataclass(frozen=True)
class Rulebook:
    """`program` is ready to ground. It is not to be changed, since its analyses are kept."""

    program: Program

    @classmethod
    def checked(
        cls, program: Program, schema: Schema, predicates: Mapping[str, Predicate], parsed: bool, neural: bool
    ) -> Rulebook:
        """A shipped rule that this run cannot serve is left out; a user's is an error."""
        rules, faults = [], []
        for rule in program.rules:
            found = list(_faults(rule, program, schema, predicates, parsed, neural))
            if not found:
                rules.append(rule)
            elif not is_shipped(rule):
                faults += found
        if faults:
            raise InputErrors(faults)
        label = Declaration(LABEL, ("cand", "rel"), functional=1 if schema.exclusive else None)
        rules = [_normalised(rule, program) for rule in rules]
        return cls(Program({**program.declarations, LABEL: label}, tuple(rules)))

    def weighted(self) -> Rulebook:
        """Without the rules that cannot move a probability."""
        overriding = {rule.name for rule in self.program.rules if rule.weight != 0}
        rules = tuple(rule for rule in self.program.rules if rule.weight != 0 or rule.template in overriding)
        proposing = tuple(rule for rule in self.proposers if rule.weight == 0)
        return Rulebook(replace(self.program, rules=rules + proposing))

    @cached_property
    def wanted(self) -> dict[str, set[str]]:
        """The evidence that the rules ask for, with the constants given to Match and Within."""
        wanted: dict[str, set[str]] = {}
        for rule in self.program.rules:
            for atom in atoms(rule.formula):
                asked = wanted.setdefault(atom.predicate, set())
                if atom.predicate in ("Match", "Within") and isinstance(atom.args[1], Constant):
                    asked.add(atom.args[1].value)
        return {name: asked for name, asked in wanted.items() if name != LABEL}

    @cached_property
    def proposers(self) -> list[Rule]:
        """The rules that can put forward a label which the knowledge base does not."""
        return [rule for rule in self.program.rules if not rule.template and _proposes(rule)]

    @cached_property
    def reaches_beyond_kb(self) -> bool:
        """Whether a rule can label two mentions that no fact links."""
        return any(
            not any(isinstance(part, Atom) and part.predicate in (*KB_MATCHES, LABEL) for part in _body(rule))
            for rule in self.proposers
        )

    def neural_reach(self, scores: Container[str]) -> float:
        """The most that these neural scores can move a label's log-odds. Known only for plain rules."""
        reach = 0.0
        for rule in self.program.rules:
            if any(atom.predicate in scores for atom in atoms(rule.formula)):
                match rule.formula:
                    case Implies(Atom(_, scored), Atom(_, labelled)) if (
                        scored == labelled and rule.weight is not None
                    ):
                        reach += abs(rule.weight) * LIMIT
                    case _:
                        return math.inf
        return reach

    @cached_property
    def _shapes(self) -> list[Rule]:
        """The rules, with one instance standing for each template's."""
        return list({rule.template or rule.name: rule for rule in self.program.rules}.values())

    @cached_property
    def ties_labels(self) -> bool:
        counts = (sum(atom.predicate == LABEL for atom in atoms(rule.formula)) for rule in self._shapes)
        return self.scope != "candidate" or any(count > 1 for count in counts)

    @cached_property
    def scope(self) -> Literal["candidate", "pair", "corpus"]:
        """The most that one rule ties together, and so the least that must be labelled at once."""
        scopes = {_scope(rule, self.program) for rule in self._shapes}
        return "corpus" if "corpus" in scopes else "pair" if "pair" in scopes else "candidate"


def _body(rule: Rule) -> tuple[Formula, ...]:
    return conjuncts(rule.formula.body) if isinstance(rule.formula, Implies) else ()


def _proposes(rule: Rule) -> bool:
    head = rule.formula.head if isinstance(rule.formula, Implies) else rule.formula
    if not (isinstance(head, Atom) and head.predicate == LABEL and _body(rule)) or (rule.weight or 0) < 0:
        return False
    binding = [part for part in _body(rule) if isinstance(part, Atom) and head.args[1] in part.args]
    if any(atom.predicate in KB_MATCHES and atom.args == head.args for atom in binding):
        return False
    own = any(atom.predicate not in (*BUILT_IN, *NEURAL, LABEL) for atom in binding)
    return isinstance(head.args[1], Constant) or own


def _scope(rule: Rule, program: Program) -> str:
    found = list(atoms(rule.formula))
    typed = [
        (kind, term)
        for a in found
        for kind, term in zip(program.declarations[a.predicate].types, a.args, strict=True)
    ]
    candidates = {term for kind, term in typed if kind == "cand"}
    pairs = {term for kind, term in typed if kind == "pair"}
    quantified = {v for part in _subformulas(rule.formula) for v in getattr(part, "variables", ())}
    if len(candidates) == 1 and not candidates & quantified:
        return "candidate"
    paired = {atom.args[0] for atom in found if atom.predicate == "Pair"}
    return "pair" if len(pairs) == 1 and paired == candidates else "corpus"


def _subformulas(formula: Formula) -> Iterator[Formula]:
    yield formula
    for child in children(formula):
        yield from _subformulas(child)


def _normalised(rule: Rule, program: Program) -> Rule:
    """Words in lower case, and SamePair as a join on the pair, which is not quadratic."""
    if rule.template:
        return rule
    in_body = _body(rule)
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


def _faults(
    rule: Rule,
    program: Program,
    schema: Schema,
    predicates: Mapping[str, Predicate],
    parsed: bool,
    neural: bool,
) -> Iterator[InputError]:
    for atom in atoms(rule.formula):
        name = atom.predicate
        if name in NEURAL and not neural:
            yield InputError(
                f"{name} needs the neural layer", atom.location, "Leave out --no-neural, or this rule."
            )
        elif name not in (*predicates, *NEURAL, LABEL):
            hint = "Name the Python file that defines it with --predicates."
            yield InputError(f"nothing provides the predicate {name}", atom.location, hint)
        elif name in predicates and predicates[name].needs_parse and not parsed:
            hint = "Choose --parser spacy or stanza, or leave out this rule."
            yield InputError(f"{name} needs a parse, and this run has no parser", atom.location, hint)
        elif name in ("Match", "Within") and not isinstance(atom.args[1], Constant):
            yield InputError(f"the second argument of {name} must be a constant", atom.locate(1))
    for kind, value, atom, position in constants(program, [rule]):
        try:
            _check_constant(kind, value, schema)
        except InputError as error:
            yield InputError(error.cause, atom.locate(position) or Location(rule.name), error.hint)


def _check_constant(kind: str, value: str, schema: Schema) -> None:
    if kind == "rel" and value not in schema.relations and not (schema.exclusive and value == schema.null):
        hint = f"{suggest(value, schema.relations)} A new relation needs a row in the schema (--relations)."
        raise InputError(f"there is no relation {value}", hint=hint.strip())
    if kind == "pattern":
        compile_pattern(value)
    if kind == "number" and not (value.isascii() and value.isdigit() and len(value) < 10):
        raise InputError(f"{value} is not a number of words")
    if kind == "size" and value not in SIZES:
        raise InputError(f"{value} is not one of the ranges", hint=f"Choose from: {', '.join(SIZES)}")
    if kind in ("cand", "pair"):
        raise InputError(f"{value} stands where a variable should", hint="Variables start in lower case.")
    steps = [step for step in value.split() if step[0] in "<>"] if kind == "arcs" else []
    for arc in [value] if kind == "arc" else steps:
        if (label := arc.lstrip("<>").partition(":")[0]) not in ARCS:
            raise InputError(f"{label} is not a Universal Dependencies label", hint=suggest(label, ARCS))
