"""Questions that the facts answer without inference. Whatever is not a fact is false."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

import numpy as np
import pyarrow as pa

from relmark.engine.grounding.encoding import Encoding, Memo
from relmark.engine.grounding.matching import Matcher, memory_limit, refusing_large
from relmark.engine.grounding.open_atoms import closed_extension
from relmark.engine.grounding.relation import Relation, Rows
from relmark.engine.grounding.shapes import Shape, names_in, normal_form, shapes_of
from relmark.engine.logic.database import Database
from relmark.engine.logic.program import Program, Rule
from relmark.engine.logic.syntax import And, Atom, Formula, Implies, atoms, free_variables


def bindings(formula: Formula, program: Program, database: Database, memo: Memo | None = None) -> pa.Table:
    """A column for each free variable, and a row for each way that the formula holds."""
    facts = Encoding(program, database, memo)
    (shape,) = shapes_of([Rule(str(formula), formula, 0.0)], program.declarations)
    rows, names = _holding(facts, shape, shape.formula), free_variables(formula)
    if not names:
        return pa.table({"holds": [True] * len(rows)}).select([])
    table = pa.table({name: facts.symbols(shape.types[name]).decode(rows[name]) for name in names})
    return table.sort_by([(name, "ascending") for name in names])


def implied(
    rules: Iterable[Rule], program: Program, database: Database, predicate: str, memo: Memo | None = None
) -> pa.Table:
    """The distinct atoms of `predicate` that head one of these implications with a true body, sorted."""
    facts = Encoding(program, database, memo)
    facts.check_declared([predicate])
    found = [Relation(np.zeros(0, np.int64) for _ in facts.types(predicate))]
    for shape in shapes_of(rules, program.declarations):
        if isinstance(rule := shape.formula, Implies):
            inputs = [shape.constants, *(facts.known(atom.predicate) for atom in atoms(rule.body))]
            heads = rule.head.parts if isinstance(rule.head, And) else (rule.head,)
            for head in heads:
                if isinstance(head, Atom) and head.predicate == predicate:
                    compute = partial(_heads, facts, shape, replace(rule, head=head))
                    found.append(facts.remember(("implied", shape.key, head), inputs, compute))
    facts.forget_unused("implied")
    table = facts.table(predicate, found[0].plus(*found[1:]).distinct())
    return table.sort_by([(name, "ascending") for name in table.column_names])


def _heads(facts: Encoding, shape: Shape, rule: Implies) -> Relation:
    assert isinstance(rule.head, Atom)
    rows = _holding(facts, shape, rule.body, names_in(rule.head))
    return Relation(rows[name] for name in names_in(rule.head))


def _holding(facts: Encoding, shape: Shape, formula: Formula, variables: Iterable[str] = ()) -> Rows:
    predicates = {atom.predicate: closed_extension(facts, atom.predicate) for atom in atoms(formula)}
    with refusing_large(shape):
        return Matcher(facts, shape, predicates, memory_limit()).where(normal_form(formula), True, variables)
