"""The rules of a network, one for each column of its counts, with templates expanded."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import overload

import numpy as np

from relmark.engine.arrays import Bools, Floats, Ints
from relmark.engine.logic.program import Rule, instance_name, template_variables
from relmark.engine.logic.syntax import Constant, Term, Variable, map_terms


@dataclass(frozen=True, eq=False)
class GroundRules(Sequence[Rule]):
    """Templates have many thousands of instances, so a Rule is only built when it is asked for."""

    origins: tuple[Rule, ...]  # the program's rules
    origin_of: Ints
    constants: list[tuple[str, ...]]  # for the `+` variables; empty for an ordinary rule
    weights: Floats  # 0 for a hard rule

    def __len__(self) -> int:
        return len(self.origin_of)

    @overload
    def __getitem__(self, column: int) -> Rule: ...
    @overload
    def __getitem__(self, column: slice) -> list[Rule]: ...
    def __getitem__(self, column: int | slice) -> Rule | list[Rule]:
        if isinstance(column, slice):
            return [self[each] for each in range(len(self))[column]]
        origin, constants = self.origins[int(self.origin_of[column])], self.constants[column]
        weight = None if origin.weight is None else float(self.weights[column])
        if not constants:
            return replace(origin, weight=weight)
        values = dict(zip(self._variables[self.origin_of[column]], constants, strict=True))

        def fill(term: Term) -> Term:
            return Constant(values[term.name]) if isinstance(term, Variable) and term.name in values else term

        formula = map_terms(origin.formula, fill)
        return Rule(self.name(column), formula, weight, origin.fixed, origin.spread, origin.location)

    @cached_property
    def _variables(self) -> dict[int, list[str]]:
        templates = {
            int(origin) for origin, given in zip(self.origin_of, self.constants, strict=True) if given
        }
        return {origin: template_variables(self.origins[origin].formula) for origin in templates}

    def name(self, column: int) -> str:
        name, constants = self.origins[self.origin_of[column]].name, self.constants[column]
        return instance_name(name, constants) if constants else name

    @cached_property
    def names(self) -> list[str]:
        return [self.name(column) for column in range(len(self))]

    @property
    def learnable(self) -> Bools:
        return np.array([rule.weight is not None and not rule.fixed for rule in self.origins], bool)[
            self.origin_of
        ]

    def spreads(self, default: float) -> Floats:
        return np.array([rule.spread or default for rule in self.origins], float)[self.origin_of]

    def take(self, columns: Iterable[int]) -> GroundRules:
        chosen = np.fromiter(columns, np.int64)
        constants = [self.constants[column] for column in chosen]
        return GroundRules(self.origins, self.origin_of[chosen], constants, self.weights[chosen])
