"""Does a formula fit the declarations? Infers the type of each variable on the way."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from relmark.engine.errors import InputError, InputErrors, Location, suggest
from relmark.engine.logic.program import Declaration, template_variables
from relmark.engine.logic.syntax import (
    Count,
    Equal,
    Exists,
    ForAll,
    Formula,
    Variable,
    atoms,
    children,
    free_variables,
    leaves,
    terms,
)


def undeclared(predicate: str, declarations: Mapping[str, Declaration], where: Location | None) -> InputError:
    hint = suggest(predicate, declarations) or f"Declare it first, as in {predicate}(thing)."
    return InputError(f"{predicate} is not a declared predicate", where, hint)


def wrong_arity(declaration: Declaration, given: int, where: Location | None) -> InputError:
    wanted = len(declaration.types)
    cause = f"{declaration.name} takes {wanted} argument{'s' * (wanted != 1)}, not {given}"
    return InputError(cause, where, f"It is declared as {declaration}.")


def variable_types(
    formula: Formula, declarations: Mapping[str, Declaration], location: Location | None = None
) -> dict[str, str]:
    """The type of every variable, free or bound. Raises all of the formula's faults at once."""
    types: dict[str, str] = {}
    faults = list(_atom_faults(formula, declarations, types))
    faults = faults or [*_equality_faults(formula, types, location), *_quantifier_faults(formula, location)]
    if faults:
        raise InputErrors(faults)
    return types


def _atom_faults(
    formula: Formula, declarations: Mapping[str, Declaration], types: dict[str, str]
) -> Iterator[InputError]:
    for atom in atoms(formula):
        declaration = declarations.get(atom.predicate)
        if declaration is None:
            yield undeclared(atom.predicate, declarations, atom.location)
        elif len(atom.args) != len(declaration.types):
            yield wrong_arity(declaration, len(atom.args), atom.location)
        else:
            for position, (term, wanted) in enumerate(zip(atom.args, declaration.types, strict=True)):
                if isinstance(term, Variable) and types.setdefault(term.name, wanted) != wanted:
                    cause = (
                        f"{term.name} has type {wanted} here, but type {types[term.name]} earlier in the rule"
                    )
                    hint = f"Use another variable, or quote a constant. The declaration is {declaration}."
                    yield InputError(cause, atom.locate(position), hint)


def _equality_faults(formula: Formula, types: dict[str, str], where: Location | None) -> Iterator[InputError]:
    equalities = [leaf for leaf in leaves(formula) if isinstance(leaf, Equal)]
    sides = [[term.name for term in terms(leaf) if isinstance(term, Variable)] for leaf in equalities]
    while learned := {
        a: types[b] for names in sides for a in names if a not in types for b in names if b in types
    }:
        types.update(learned)
    for equal, names in zip(equalities, sides, strict=True):
        if names and names[0] not in types:
            hint = "One side must be a variable that an atom of the rule uses."
            yield InputError(f"the type of {equal} cannot be told", where, hint)
        elif names and types[names[0]] != types[names[-1]]:
            yield InputError(f"{equal} compares type {types[names[0]]} with type {types[names[-1]]}", where)


def _quantifier_faults(formula: Formula, where: Location | None) -> Iterator[InputError]:
    if isinstance(formula, Exists | ForAll | Count):
        used, templates = free_variables(formula.body), template_variables(formula.body)
        for variable in formula.variables:
            if variable.name not in used:
                yield InputError(f"{variable} is quantified, but not used inside the brackets", where)
            elif variable.name in templates:
                yield InputError(f"{replace(variable, template=True)} cannot also be quantified", where)
    for child in children(formula):
        yield from _quantifier_faults(child, where)
