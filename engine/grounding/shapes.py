"""Rules that differ only in their constants have one shape, and are grounded by one join."""

from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import count

from relmark.engine.logic.checks import variable_types
from relmark.engine.logic.program import Declaration, Rule, template_variables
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
    Term,
    Variable,
    atoms,
    children,
    map_leaves,
    map_terms,
    terms,
)


@dataclass(frozen=True, eq=False)
class Shape:
    """A formula with a variable (a parameter) in place of each constant, and the rules that fill it in."""

    key: str
    formula: Formula
    types: dict[str, str]
    parameters: dict[str, int]  # the place of each in a rule's constants
    rules: list[Rule]
    constants: list[tuple[str, ...]]

    @property
    def hard(self) -> bool:
        return self.rules[0].weight is None

    @property
    def predicates(self) -> list[str]:
        return sorted({atom.predicate for atom in atoms(self.formula)})

    @property
    def templates(self) -> list[str]:
        return template_variables(self.formula)

    def type_of(self, variable: str) -> str:
        return self.types[variable.partition("#")[0]]

    def constants_of(self, type_name: str) -> set[str]:
        places = [place for name, place in self.parameters.items() if self.types[name] == type_name]
        return {constants[place] for place in places for constants in self.constants}


def shapes_of(rules: Iterable[Rule], declarations: Mapping[str, Declaration]) -> list[Shape]:
    """Shapes, and the rules in each, come in an order that does not depend on the order given."""
    members: dict[Hashable, list[tuple[tuple[str, ...], str, Rule]]] = {}
    for rule in rules:
        places: dict[str, int] = {}
        outline = (rule.weight is None, _outline(rule.formula, places))
        members.setdefault(outline, []).append((tuple(places), rule.name, rule))
    shapes = []
    for common, alike in members.items():
        alike.sort(key=lambda member: member[:2])
        constants, _, first = alike[0]
        formula, types, parameters = _abstract(first, constants, declarations)
        key = repr((common, types))
        shapes.append(Shape(key, formula, types, parameters, [m[2] for m in alike], [m[0] for m in alike]))
    return sorted(shapes, key=lambda shape: shape.key)


def _outline(formula: Formula, places: dict[str, int]) -> tuple[object, ...]:
    if isinstance(formula, (Atom, Equal)):
        args = [
            places.setdefault(term.value, len(places))
            if isinstance(term, Constant)
            else (term.name, term.template)
            for term in terms(formula)
        ]
        return (formula.predicate if isinstance(formula, Atom) else "=", *args)
    outline = (type(formula).__name__, *[_outline(child, places) for child in children(formula)])
    if isinstance(formula, Count):
        return (*outline, formula.variables, formula.comparison, formula.number)
    return (*outline, formula.variables) if isinstance(formula, (Exists, ForAll)) else outline


def _abstract(
    rule: Rule, constants: tuple[str, ...], declarations: Mapping[str, Declaration]
) -> tuple[Formula, dict[str, str], dict[str, int]]:
    types = variable_types(rule.formula, declarations, rule.location)
    parameters: dict[str, int] = {}

    def parameter(term: Term, type_name: str) -> Variable:
        if isinstance(term, Variable):
            return term
        name = f"${constants.index(term.value)}:{type_name}"
        parameters[name], types[name] = constants.index(term.value), type_name
        return Variable(name)

    def on_atom(atom: Atom) -> Atom:
        return Atom(
            atom.predicate, tuple(map(parameter, atom.args, declarations[atom.predicate].types, strict=True))
        )

    def on_equal(equal: Equal) -> Equal:
        # An instance of `+a != +b` compares two constants, which get a type of their own.
        type_name = next((types[term.name] for term in terms(equal) if isinstance(term, Variable)), "=")
        return Equal(parameter(equal.left, type_name), parameter(equal.right, type_name))

    return map_leaves(rule.formula, on_atom, on_equal), types, parameters


def names_in(leaf: Atom | Equal) -> tuple[str, ...]:
    """The variable at each position of a shape's atom."""
    return tuple(term.name for term in terms(leaf) if isinstance(term, Variable))


def rename(formula: Formula, names: Mapping[str, str]) -> Formula:
    return map_terms(formula, lambda t: Variable(names.get(t.name, t.name)) if isinstance(t, Variable) else t)


def normal_form(formula: Formula) -> Formula:
    """An equal formula of Not, flat Or, Iff and `count >=` alone, whose bound variables are all distinct."""
    return _normal(rename(formula, {}), count())


def _normal(formula: Formula, fresh: Iterator[int]) -> Formula:
    if isinstance(formula, Atom | Equal):
        return formula
    parts = [_normal(child, fresh) for child in children(formula)]
    if isinstance(formula, Exists | ForAll | Count):
        names = {variable.name: f"{variable.name}#{next(fresh)}" for variable in formula.variables}
        some = Count(tuple(map(Variable, names.values())), rename(parts[0], names), ">=", 1)
    match formula:
        case Not():
            return _negate(parts[0])
        case And():
            return _negate(_any(map(_negate, parts)))
        case Or():
            return _any(parts)
        case Implies():
            return _any([_negate(parts[0]), parts[1]])
        case Iff():
            return Iff(*parts)
        case Exists():
            return some
        case ForAll():
            return Not(replace(some, body=_negate(some.body)))
    enough, too_many = replace(some, number=formula.number), replace(some, number=formula.number + 1)
    if formula.comparison == ">=":
        return enough
    return Not(too_many if formula.comparison == "<=" else Or((Not(enough), too_many)))


def _negate(formula: Formula) -> Formula:
    return formula.body if isinstance(formula, Not) else Not(formula)


def _any(parts: Iterable[Formula]) -> Or:
    return Or(tuple(inner for part in parts for inner in (part.parts if isinstance(part, Or) else [part])))
