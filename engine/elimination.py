"""Exact inference by variable elimination, planned once for a shape and run on all its components at once.

Arrays have an axis for each variable, in the order of elimination, and a last axis over the components.
"""

from __future__ import annotations

import heapq
from dataclasses import dataclass, field
from math import prod

import numpy as np

from relmark.engine.arrays import Floats, Ints, log_sum_exp, shares
from relmark.engine.circuit import FREE, SPLIT, Circuit
from relmark.engine.factoring import Factors, Scope

_CELLS_AT_ONCE = 1 << 21  # a batch of tables stays within the processor's cache, or near it


@dataclass(frozen=True, eq=False)
class _Table:
    shape: tuple[int, ...]  # within its clique: 1 along the variables that it does not use
    nodes: Ints
    features: Floats  # nodes x cells
    impossible: Floats  # by cell: where a running count is wrong

    def potential(self, theta: Floats, required: Ints | None) -> Floats:
        values, broken = self.features.T @ theta[self.nodes], self.impossible
        if required is not None and ((wanted := required[self.nodes]) != FREE).any():
            broken = broken + (self.features.T == 0) @ (wanted == 1) + (self.features.T > 0) @ (wanted == 0)
        return (np.where(broken, -np.inf, values) if broken.any() else values).reshape(*self.shape, -1)


@dataclass(eq=False)
class _Clique:
    shape: tuple[int, ...]
    tables: list[_Table] = field(default_factory=list)
    children: list[tuple[int, tuple[int, ...]]] = field(default_factory=list)  # and their messages' shapes


class Elimination:
    def __init__(self, factors: Factors, cliques: dict[int, set[int]]) -> None:
        rank = {variable: place for place, variable in enumerate(cliques)}
        axes = [sorted({variable, *others}, key=rank.__getitem__) for variable, others in cliques.items()]

        def placed(scope: Scope | set[int]) -> tuple[int, tuple[int, ...]]:
            home = min(map(rank.__getitem__, scope))
            return home, tuple(factors.cardinalities[v] if v in scope else 1 for v in axes[home])

        self._cliques = [_Clique(placed(set(variables))[1]) for variables in axes]
        for child, others in enumerate(cliques.values()):
            if others:
                home, shape = placed(others)
                self._cliques[home].children.append((child, shape))
        for scope in factors.scopes:
            home, shape = placed(scope)
            self._cliques[home].tables.append(_table(factors, scope, axes[home], shape))
        self.cells = sum(prod(clique.shape) for clique in self._cliques)

    def solve(self, theta: Floats, required: Ints) -> tuple[Floats, Floats]:
        """From nodes x components: the log-partition of each component, and each node's expected feature."""
        step = max(1, _CELLS_AT_ONCE // self.cells)
        log_totals, expected = np.empty(theta.shape[1]), np.zeros(theta.shape)
        for start in range(0, theta.shape[1], step):
            batch = np.s_[..., start : start + step]
            constrained = required[batch] if (required[batch] != FREE).any() else None
            log_totals[batch] = self._pass_messages(theta[batch], constrained, expected[batch])
        return log_totals, expected

    def _pass_messages(self, theta: Floats, required: Ints | None, expected: Floats) -> Floats:
        messages: list[Floats] = []
        beliefs, width = [], theta.shape[1]
        for clique in self._cliques:
            joint = np.zeros((*clique.shape, width))
            for table in clique.tables:
                joint += table.potential(theta, required)
            for child, shape in clique.children:
                joint += messages[child].reshape(*shape, width)
            messages.append(log_sum_exp(joint, 0))
            beliefs.append(shares(joint, messages[-1]))  # conditional, until the parent's marginal comes back
        for clique in reversed(self._cliques):
            belief = beliefs.pop()
            for table in clique.tables:
                expected[table.nodes] += table.features @ _marginal(belief, table.shape).reshape(-1, width)
            for child, shape in clique.children:
                beliefs[child] *= _marginal(belief, shape).reshape(messages[child].shape)
        return messages[-1].reshape(width)


def plan_elimination(circuit: Circuit, largest: int) -> Elimination | None:
    """A plan for one connected component, or None if it needs a table of more than `largest` cells."""
    if (circuit.fan_in[circuit.thresholds == SPLIT] > largest.bit_length()).any():
        return None
    factors = Factors(circuit)
    cliques = _order(factors, largest)
    return None if cliques is None else Elimination(factors, cliques)


def _order(factors: Factors, largest: int) -> dict[int, set[int]] | None:
    """Each variable with its neighbours when it goes, always taking the one whose table is smallest."""
    neighbours: list[set[int]] = [{variable} for variable in range(len(factors.cardinalities))]
    for scope in factors.scopes:
        for variable in scope:
            neighbours[variable] |= scope

    def cost(variable: int) -> int:
        crowded = len(neighbours[variable]) > largest.bit_length()
        return largest + 1 if crowded else factors.cells(neighbours[variable])

    queue = sorted((cost(variable), variable) for variable in range(len(neighbours)))
    cliques: dict[int, set[int]] = {}
    total = 0
    while queue:
        cells, variable = heapq.heappop(queue)
        if variable in cliques or cells != cost(variable):
            continue
        total += cells
        if cells > largest or total > max(8 * largest, 1 << 25):
            return None
        cliques[variable] = others = neighbours[variable] - {variable}
        for other in others:
            neighbours[other] |= others
            neighbours[other].remove(variable)
            heapq.heappush(queue, (cost(other), other))
    return cliques


def _table(factors: Factors, scope: Scope, axes: list[int], shape: tuple[int, ...]) -> _Table:
    grids = dict(zip(axes, np.indices(shape).reshape(len(shape), -1), strict=True))
    by_node: dict[int, Ints] = {}
    for node, signal in factors.features.get(scope, ()):
        by_node[node] = by_node.get(node, 0) + signal.values(grids)
    impossible = np.zeros(prod(shape), bool)
    if scope in factors.definitions:
        variable, signal = factors.definitions[scope]
        impossible = grids[variable] != signal.values(grids)
    features = np.array(list(by_node.values()), float).reshape(len(by_node), prod(shape))
    return _Table(shape, np.array(list(by_node), np.int64), features, impossible[:, None])


def _marginal(belief: Floats, shape: tuple[int, ...]) -> Floats:
    marginal: Floats = belief.sum(tuple(axis for axis, size in enumerate(shape) if size == 1))
    return marginal
