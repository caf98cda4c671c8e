"""What is wrong with a rule that parses, in a given job."""

from collections.abc import Iterator, Mapping

from relmark.engine.errors import InputError, Location, suggest
from relmark.engine.logic.program import Program, Rule
from relmark.engine.logic.syntax import Constant, atoms
from relmark.job.formulas import constants
from relmark.job.rule_files import LABEL
from relmark.knowledge.parsers.universal import ARCS
from relmark.knowledge.predicates.definition import SIZES, Predicate
from relmark.knowledge.schema import Schema
from relmark.knowledge.text.patterns import compile_pattern
from relmark.neural.settings import PREDICATES as NEURAL


def faults(
    rule: Rule, program: Program, schema: Schema, predicates: Mapping[str, Predicate], parsed: bool
) -> Iterator[InputError]:
    """`predicates` are those that the job's sources give."""
    for atom in atoms(rule.formula):
        name = atom.predicate
        if name in NEURAL and name not in predicates:
            yield InputError(
                f"{name} needs the neural layer", atom.location, "Leave out --no-neural, or this rule."
            )
        elif name not in (*predicates, LABEL):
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
