"""The samplers' inner loops. They allocate nothing and hold no lock, so chains run in threads."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple, TypeVar

import numpy as np
from numba import njit

from relmark.engine.arrays import Floats, Ints
from relmark.engine.circuit import FREE, SPLIT

NONE = -1  # the option of an optional variable to have no true atom
LONGEST_WALK = 256
F = TypeVar("F", bound=Callable[..., Any])


def compiled(function: F) -> F:
    # Without reference counts, passing the tuples of arrays below costs nothing.
    return njit(cache=True, nogil=True, error_model="numpy", _nrt=False)(function)  # type: ignore[no-any-return]


class Lists(NamedTuple):
    """A ragged array: list `i` is `items[starts[i]:starts[i + 1]]`."""

    starts: Ints
    items: Ints


class Model(NamedTuple):
    n_atoms: int
    theta: Floats  # by node: the weights that moves are judged by
    thresholds: Ints
    inputs: Lists  # gate -> literals
    parents: Lists  # node -> 2 * gate, plus 1 where it is a negated input
    options: Lists  # variable -> the atoms, or NONE, that it may take
    variable_of: Ints
    neighbours: Lists  # atom -> atoms tied to it by a plain pairwise weight
    couplings: Floats
    support: Lists  # node -> the variables that it depends on and that can move
    clauses: Lists  # the other way round
    swaps: Lists  # SPLIT gates over the same variables


class Chain(NamedTuple):
    chosen: Ints  # by variable
    value: Ints  # the feature of each node
    counts: Ints  # true inputs of each gate
    wanted: Ints  # by node: the truth that the current constraints ask for, or FREE
    broken: Ints  # nodes that do not have it; the last cell says how many
    place: Ints  # of each node in `broken`, or -1
    stack: Ints
    trail: Ints  # the variables and former options of the latest walk; the last cell says how many
    scores: Floats
    random: Any  # one uint64


@compiled
def uniform(chain: Chain) -> float:
    """SplitMix64, in [0, 1)."""
    chain.random[0] += np.uint64(0x9E3779B97F4A7C15)
    bits = chain.random[0]
    bits = (bits ^ bits >> np.uint64(30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ bits >> np.uint64(27)) * np.uint64(0x94D049BB133111EB)
    return float(np.int64(bits >> np.uint64(11))) * 2.0**-53


@compiled
def pick(lists: Lists, row: int, chain: Chain) -> int:
    return int(lists.items[lists.starts[row] + int(uniform(chain) * length(lists, row))])


@compiled
def length(lists: Lists, row: int) -> int:
    return int(lists.starts[row + 1] - lists.starts[row])


@compiled
def track(chain: Chain, node: int) -> None:
    """Keep the list of broken constraints in step with this node."""
    is_broken = chain.wanted[node] == (chain.value[node] == 0)
    if is_broken and chain.place[node] < 0:
        chain.broken[chain.broken[-1]], chain.place[node] = node, chain.broken[-1]
        chain.broken[-1] += 1
    elif not is_broken and chain.place[node] >= 0:
        chain.broken[-1] -= 1
        last = chain.broken[chain.broken[-1]]
        chain.broken[chain.place[node]], chain.place[last] = last, chain.place[node]
        chain.place[node] = -1


@compiled
def field(model: Model, chain: Chain, atom: int) -> float:
    total = model.theta[atom]
    for link in range(model.neighbours.starts[atom], model.neighbours.starts[atom + 1]):
        total += model.couplings[link] * chain.value[model.neighbours.items[link]]
    return float(total)


@compiled
def flip(model: Model, chain: Chain, atom: int) -> float:
    """Flip an atom, carry the change up through the gates, and return the gain in log-weight."""
    gain = field(model, chain, atom) * (1 - 2 * chain.value[atom])
    chain.stack[0], top = 2 * atom + chain.value[atom], 1  # a literal: the node, and whether it fell
    chain.value[atom] ^= 1
    while top:
        top -= 1
        node, fell = chain.stack[top] >> 1, chain.stack[top] & 1
        for link in range(model.parents.starts[node], model.parents.starts[node + 1]):
            gate, negated = model.parents.items[link] >> 1, model.parents.items[link] & 1
            chain.counts[gate] += 1 - 2 * (fell ^ negated)
            count, threshold, above = chain.counts[gate], model.thresholds[gate], model.n_atoms + gate
            value = (
                count * (length(model.inputs, gate) - count)
                if threshold == SPLIT
                else int(count >= threshold)
            )
            if value != chain.value[above]:
                gain += model.theta[above] * (value - chain.value[above])
                chain.value[above] = value
                if chain.wanted[above] != FREE:
                    track(chain, above)
                if length(model.parents, above):
                    chain.stack[top], top = 2 * above + 1 - value, top + 1
    return float(gain)


@compiled
def assign(model: Model, chain: Chain, variable: int, option: int) -> float:
    old, gain = chain.chosen[variable], 0.0
    if old != option:
        chain.chosen[variable] = option
        gain += flip(model, chain, old) if old != NONE else 0.0
        gain += flip(model, chain, option) if option != NONE else 0.0
    return gain


@compiled
def other_option(model: Model, chain: Chain, variable: int) -> int:
    """One of a variable's other options, each as likely. It must have one."""
    start, others = model.options.starts[variable], length(model.options, variable) - 1
    option = model.options.items[start + int(uniform(chain) * others)]
    return int(model.options.items[start + others] if option == chain.chosen[variable] else option)


@compiled
def gibbs(model: Model, chain: Chain, sweeps: int, totals: Floats) -> None:
    """Adds each atom's conditional probability to `totals`, which is less noisy than its value."""
    options = model.options
    for _ in range(sweeps):
        for variable in range(len(chain.chosen)):
            start, atom = options.starts[variable], options.items[options.starts[variable]]
            if (
                length(options, variable) == 2
                and options.items[start + 1] == NONE
                and not length(model.parents, atom)
            ):
                chance = 1 / (1 + math.exp(-field(model, chain, atom)))
                true = int(uniform(chain) < chance)
                chain.value[atom], chain.chosen[variable] = true, true * (atom + 1) - 1
                totals[atom] += chance
            else:
                resample(model, chain, variable, totals)
        swap_groups(model, chain)


@compiled
def resample(model: Model, chain: Chain, variable: int, totals: Floats) -> None:
    start, size = model.options.starts[variable], length(model.options, variable)
    score, peak, total = 0.0, -math.inf, 0.0
    for step in range(size):
        score += assign(model, chain, variable, model.options.items[start + step])
        chain.scores[step], peak = score, max(peak, score)
    for step in range(size):
        chain.scores[step] = math.exp(chain.scores[step] - peak)
        total += chain.scores[step]
    left, drawn = uniform(chain) * total, NONE
    for step in range(size):
        option = model.options.items[start + step]
        if option != NONE:
            totals[option] += chain.scores[step] / total
        drawn, left = option if left >= 0 else drawn, left - chain.scores[step]
    assign(model, chain, variable, drawn)


@compiled
def swap_groups(model: Model, chain: Chain, heat: float = 1.0) -> None:
    """Offer each group that agrees the exchange of two labels in all members: singly, they cannot leave."""
    for family in range(len(model.swaps.starts) - 1):
        for _ in range(length(model.swaps, family)):
            one, other = pick(model.swaps, family, chain), pick(model.swaps, family, chain)
            if uniform(chain) < 0.5:  # never resting would make an unweighted group alternate
                gain = exchange(model, chain, one, other)
                if chain.broken[-1] or uniform(chain) >= math.exp(gain / heat):
                    exchange(model, chain, one, other)


@compiled
def exchange(model: Model, chain: Chain, one: int, other: int) -> float:
    """Its own inverse. A gate is exchanged with itself by exchanging it with NONE."""
    gain = 0.0
    for member in range(length(model.inputs, one)):
        first = model.inputs.items[model.inputs.starts[one] + member] >> 1
        second = model.inputs.items[model.inputs.starts[other] + member] >> 1 if other != one else NONE
        variable, allowed = model.variable_of[first], 0
        if chain.chosen[variable] == first or chain.chosen[variable] == second:
            for link in range(model.options.starts[variable], model.options.starts[variable + 1]):
                allowed += model.options.items[link] == first or model.options.items[link] == second
            if allowed == 2:
                gain += assign(model, chain, variable, first + second - chain.chosen[variable])
    return gain


@compiled
def pull(model: Model, chain: Chain, variable: int) -> float:
    """In proportion to the chance that WalkSAT moves this variable next."""
    total = 0.0
    for link in range(model.clauses.starts[variable], model.clauses.starts[variable + 1]):
        if chain.place[model.clauses.items[link]] >= 0:
            total += 1 / length(model.support, model.clauses.items[link])
    return total


@compiled
def walk(model: Model, chain: Chain, variable: int, option: int) -> tuple[float, float]:
    """Move a variable, and then WalkSAT back towards a world that keeps the constraints.

    Returns the gain, and how much likelier the reverse walk is than this one: 0 if it did not arrive.
    """
    gain, ratio, steps = 0.0, 1.0, 0
    longest = min(LONGEST_WALK, 4 / (1 - uniform(chain)))  # mostly short, and sometimes long
    while True:
        chain.trail[2 * steps], chain.trail[2 * steps + 1] = variable, chain.chosen[variable]
        chain.trail[-1] = steps = steps + 1
        gain += assign(model, chain, variable, option)
        if not chain.broken[-1]:
            return gain, ratio
        back = pull(model, chain, variable)
        if steps >= longest or back == 0:
            return gain, 0.0
        variable = pick(model.support, chain.broken[int(uniform(chain) * chain.broken[-1])], chain)
        option = other_option(model, chain, variable)
        ratio *= back / pull(model, chain, variable)


@compiled
def undo(model: Model, chain: Chain) -> None:
    for step in range(chain.trail[-1] - 1, -1, -1):
        assign(model, chain, chain.trail[2 * step], chain.trail[2 * step + 1])


@compiled
def mcsat(model: Model, chain: Chain, sweeps: int, totals: Floats, soft: Ints, weights: Floats) -> None:
    """MC-SAT: keep each satisfied soft clause with probability 1 - exp(-|w|), and move within those kept.

    The moves are WalkSAT's, with the Metropolis-Hastings correction that SampleSAT lacks.
    """
    n_variables = len(chain.chosen)
    for _ in range(sweeps):
        for index in range(len(soft)):
            node, wanted = soft[index], int(weights[index] > 0)
            kept = chain.value[node] == wanted and uniform(chain) >= math.exp(-abs(weights[index]))
            chain.wanted[node] = wanted if kept else FREE
        for _ in range(n_variables):
            variable = int(uniform(chain) * n_variables)
            if length(model.options, variable) > 1 and uniform(chain) < 0.9:
                gain, ratio = walk(model, chain, variable, other_option(model, chain, variable))
                if ratio == 0 or uniform(chain) >= ratio * math.exp(gain):
                    undo(model, chain)
        swap_groups(model, chain)
        for atom in range(model.n_atoms):
            totals[atom] += chain.value[atom]


@compiled
def distance(model: Model, chain: Chain, variable: int) -> float:
    """How many constraints are broken, and how far off the counting ones of this variable are."""
    total = float(chain.broken[-1])
    for link in range(model.clauses.starts[variable], model.clauses.starts[variable + 1]):
        node = model.clauses.items[link]
        if chain.place[node] >= 0:
            gate = node - model.n_atoms
            count, threshold = chain.counts[gate], model.thresholds[gate]
            if threshold == SPLIT:
                total += min(count, length(model.inputs, gate) - count) - 1
            else:
                total += abs(count - threshold + 0.5) - 0.5
    return total


@compiled
def walksat(model: Model, chain: Chain, steps: int) -> int:
    """Search for a world that keeps every hard rule. Returns a node that is still broken, or -1."""
    for node in range(model.n_atoms, len(chain.value)):
        track(chain, node)
    for _ in range(steps):
        if not chain.broken[-1]:
            break
        node = chain.broken[int(uniform(chain) * chain.broken[-1])]
        if not length(model.support, node):
            return int(node)
        best, best_variable, best_option = math.inf, 0, NONE
        for _ in range(1 if uniform(chain) < 0.3 else 8):  # a random move, or the best of a few
            variable = pick(model.support, node, chain)
            old, option = chain.chosen[variable], other_option(model, chain, variable)
            before = distance(model, chain, variable)
            assign(model, chain, variable, option)
            change = distance(model, chain, variable) - before
            if change < best:
                best, best_variable, best_option = change, variable, option
            assign(model, chain, variable, old)
        assign(model, chain, best_variable, best_option)
    return int(chain.broken[0]) if chain.broken[-1] else -1


@compiled
def maxwalksat(model: Model, chain: Chain, sweeps: int, heat: float, soft: Ints) -> None:
    """For each unsatisfied clause, try a random move or the best of a few. Heat lets worse worlds in."""
    for _ in range(sweeps):
        for node in soft:
            if (chain.value[node] > 0) == (model.theta[node] > 0) or not length(model.support, node):
                continue
            best, best_variable, best_option = -math.inf, 0, NONE
            for _ in range(1 if uniform(chain) < 0.5 else 3):
                variable = pick(model.support, node, chain)
                old, option = chain.chosen[variable], other_option(model, chain, variable)
                gain = assign(model, chain, variable, option)
                if gain > best:
                    best, best_variable, best_option = gain, variable, option
                assign(model, chain, variable, old)
            gain, _ = walk(model, chain, best_variable, best_option)
            if chain.broken[-1] or uniform(chain) >= math.exp(gain / heat):
                undo(model, chain)
        swap_groups(model, chain, heat)
