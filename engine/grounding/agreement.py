"""Grounds "the members of a group agree" in linear time.

`Pair(a, p) ^ Pair(b, p) ^ Label(a) => Label(b)` has a grounding for every two members of a group. With `k`
of its `n` members true, `k * (n - k)` of them are broken, so one gate on that count stands for them all.
"""

from dataclasses import dataclass
from itertools import permutations

import numpy as np

from relmark.engine.arrays import Floats, Ints
from relmark.engine.grounding.circuit import FALSE, SPLIT, TRUE
from relmark.engine.grounding.matching import RULE, Matcher
from relmark.engine.grounding.relation import Rows
from relmark.engine.grounding.shapes import names_in, rename
from relmark.engine.logic.syntax import Atom, Equal, Formula, Iff, Not, Or, Variable, atoms, free_variables


@dataclass(frozen=True)
class Agreement:
    atom: Atom  # what the members agree on
    member: str
    outsider: Or  # false for the members of a group
    directions: int  # groundings broken by each pair that disagrees

    def ground(self, matcher: Matcher) -> tuple[Rows, Ints, Floats]:
        members = matcher.where(self.outsider, False, [self.member])
        _, group = self._groups(members)
        members = members.with_column("#size", np.bincount(group)[group])
        rows = matcher.solve(matcher.can_be(self.atom, True), members, names_in(self.atom))
        literals = matcher.literals(self.atom, rows)
        first, group = self._groups(rows)
        undecided = np.flatnonzero(literals >= 0)
        n_open = np.bincount(group[undecided], minlength=len(first))
        n_true = np.bincount(group[literals == TRUE], minlength=len(first))
        n_false = rows["#size"][first] - n_open - n_true

        tied = undecided[n_open[group[undecided]] > 1]
        sizes = n_open[n_open > 1]
        gates = matcher.gates.add(
            np.full(len(sizes), SPLIT), sizes, literals[tied[np.lexsort((literals[tied], group[tied]))]]
        )
        if matcher.shape.hard:
            pulled = np.flatnonzero((n_true[group] > 0) | (n_false[group] > 0))
            wanted = literals[pulled] ^ (n_true[group[pulled]] == 0)
            own = np.where((n_true * n_false)[group[pulled]] > 0, FALSE, wanted)
            pull = np.ones(len(pulled))
        else:
            pulled = undecided[(n_true != n_false)[group[undecided]]]
            own, pull = literals[pulled], (n_true - n_false)[group[pulled]].astype(float)
        scale = self.directions * np.append(pull, np.ones(len(gates)))
        return rows.take(np.append(pulled, first[n_open > 1])), np.append(own, gates ^ 1), scale

    def _groups(self, rows: Rows) -> tuple[Ints, Ints]:
        return rows.select(name for name in rows.names if name != self.member).relation.grouped()


def find_agreement(formula: Formula, matcher: Matcher) -> Agreement | None:
    """Recognise a clause that ties one atom across two members, which it picks by the same evidence."""
    parts = formula.parts if isinstance(formula, Or) else (formula,)

    def is_evidence(part: Formula) -> bool:
        extensions = [matcher.predicates[atom.predicate] for atom in atoms(part)]
        return all(not extension.open.size and extension.values is None for extension in extensions)

    guards, ties = (
        [part for part in parts if is_evidence(part)],
        [part for part in parts if not is_evidence(part)],
    )
    match ties:
        case [Not(Atom() as one), Atom() as other] | [Atom() as other, Not(Atom() as one)]:
            directions = 1
        case [Iff(Atom() as one, Atom() as other)]:
            directions = 2
        case _:
            return None
    differing = {(a, b) for a, b in zip(names_in(one), names_in(other), strict=False) if a != b}
    if len(differing) != 1 or not matcher.predicates[one.predicate].open.size:
        return None
    ((a, b),) = differing
    reserved = {RULE, *matcher.shape.parameters, *matcher.shape.templates}
    if {a, b} & reserved or b in names_in(one) or rename(one, {a: b}) != other:
        return None
    same_member = [Equal(Variable(x), Variable(y)) for x, y in permutations((a, b))]
    guards = [guard for guard in guards if guard not in same_member]  # a member agrees with itself anyway
    own = [guard for guard in guards if b not in free_variables(guard)]
    if {*own, *(rename(guard, {a: b}) for guard in own)} != {*guards}:
        return None
    return Agreement(one, a, Or(tuple(own)), directions)
