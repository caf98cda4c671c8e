"""The samplers' inner loops. They allocate nothing and hold no lock, so chains run in threads.

They share one file because Numba's cache notices changes only in the file of the function that is called.
"""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba import njit

from relmark.engine.arrays import Floats, Ints
from relmark.engine.grounding.circuit import FREE, SPLIT

NONE = -1  # the option of an optional variable to have no true atom
LONGEST_WALK = 256
_BROKEN = 1e7  # what breaking a constraint costs while a group is on its way to another state


def compiled[F: Callable[..., Any]](function: F) -> F:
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
    families: Lists  # SPLIT gates over the same variables


class Chain(NamedTuple):
    chosen: Ints  # by variable
    value: Ints  # the feature of each node
    counts: Ints  # true inputs of each gate
    wanted: Ints  # by node: the truth that the current constraints ask for, or FREE
    broken: Ints  # nodes that do not have it; the last cell says how many
    place: Ints  # of each node in `broken`, or -1
    stack: Ints
    trail: Ints  # the variables and former options of the latest walk; the last cell says how many
    saved: Ints  # the former options of a group's members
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
        regroup(model, chain, 0.0)


@compiled
def weigh_options(model: Model, chain: Chain, variable: int, tolerated: int) -> float:
    """Put each option's probability, given all else, in `chain.scores`. Returns the gain of moving about."""
    start, size = model.options.starts[variable], length(model.options, variable)
    gain, peak, total = 0.0, -math.inf, 0.0
    for step in range(size):
        gain += assign(model, chain, variable, model.options.items[start + step])
        chain.scores[step] = gain - _BROKEN * max(0, chain.broken[-1] - tolerated)
        peak = max(peak, chain.scores[step])
    for step in range(size):
        chain.scores[step] = math.exp(chain.scores[step] - peak)
        total += chain.scores[step]
    for step in range(size):
        chain.scores[step] /= total
    return gain


@compiled
def draw(chain: Chain, size: int) -> int:
    left = uniform(chain)
    for step in range(size - 1):
        left -= chain.scores[step]
        if left < 0:
            return step
    return size - 1


@compiled
def resample(model: Model, chain: Chain, variable: int, totals: Floats) -> None:
    start, size = model.options.starts[variable], length(model.options, variable)
    weigh_options(model, chain, variable, 0)
    for step in range(size):
        if model.options.items[start + step] != NONE:
            totals[model.options.items[start + step]] += chain.scores[step]
    assign(model, chain, variable, model.options.items[start + draw(chain, size)])


@compiled
def regroup(model: Model, chain: Chain, heat: float) -> None:
    """Offer some groups that agree another label to agree on, since members cannot leave one by one."""
    for family in range(len(model.families.starts) - 1):
        size = length(model.inputs, model.families.items[model.families.starts[family]])
        if uniform(chain) < min(0.75, 50 / size):  # a large group is dear to move, and seldom wants to
            offer(model, chain, family, int(uniform(chain) * (length(model.families, family) + 1)), heat)


@compiled
def settle(model: Model, chain: Chain) -> None:
    """Offer every group every label, since no burn-in is long enough to free a large one otherwise."""
    for turn in range(3):
        for family in range(len(model.families.starts) - 1):
            if turn == 0 or length(model.families, family) < 4:  # groups that are tied may free each other
                for label in range(length(model.families, family) + 1):
                    offer(model, chain, family, label, 1.0)


@compiled
def offer(model: Model, chain: Chain, family: int, label: int, heat: float) -> None:
    """Propose that the members agree on the family's gate number `label` or, past the last, on none.

    One Gibbs scan from unanimity proposes the dissenters as well. In sampling, a scan back to the present
    state gives the Metropolis-Hastings correction. In searching, which has a `heat`, the gain alone decides.
    """
    start, old = model.families.starts[family], leader(model, chain, family)
    new = model.families.items[start + label] if label < length(model.families, family) else NONE
    if new == old:
        return
    some = model.families.items[start]
    for place in range(length(model.inputs, some)):
        chain.saved[place] = chain.chosen[member(model, some, place)]
    backward = 0.0 if heat else scan(model, chain, some, old, True)[1]
    gain, forward = scan(model, chain, some, new, False)
    arrived = not chain.broken[-1] and leader(model, chain, family) == new
    if not (arrived and uniform(chain) < math.exp(gain / heat if heat else gain + backward - forward)):
        for place in range(length(model.inputs, some)):
            assign(model, chain, member(model, some, place), chain.saved[place])


@compiled
def member(model: Model, gate: int, place: int) -> int:
    return int(model.variable_of[model.inputs.items[model.inputs.starts[gate] + place] >> 1])


@compiled
def leader(model: Model, chain: Chain, family: int) -> int:
    """The family's gate with the most true members, or NONE if more are true in none of them."""
    best = model.families.items[model.families.starts[family]]
    rest = length(model.inputs, best)
    for link in range(model.families.starts[family], model.families.starts[family + 1]):
        gate = model.families.items[link]
        best, rest = gate if chain.counts[gate] > chain.counts[best] else best, rest - chain.counts[gate]
    return int(best) if chain.counts[best] >= rest else NONE


@compiled
def unite(model: Model, chain: Chain, some: int, label: int) -> float:
    """Give all members of gate `some` their atom in gate `label`, or else their last option."""
    gain = 0.0
    for place in range(length(model.inputs, some)):
        variable = member(model, some, place)
        atom = NONE if label == NONE else model.inputs.items[model.inputs.starts[label] + place] >> 1
        link = model.options.starts[variable]
        while model.options.items[link] != atom and link + 1 < model.options.starts[variable + 1]:
            link += 1
        gain += assign(model, chain, variable, model.options.items[link])
    return gain


@compiled
def scan(model: Model, chain: Chain, gate: int, label: int, to_saved: bool) -> tuple[float, float]:
    """Unite the members, and then resample each (or restore it). Returns the gain and its log-probability."""
    gain, log_chance, size = unite(model, chain, gate, label), 0.0, length(model.inputs, gate)
    for place in range(size):
        variable = member(model, gate, place)
        # What uniting broke, such as "at least one", any member may mend, and the last one must.
        gain += weigh_options(model, chain, variable, chain.broken[-1] if place + 1 < size else 0)
        start = model.options.starts[variable]
        step = 0 if to_saved else draw(chain, length(model.options, variable))
        while to_saved and model.options.items[start + step] != chain.saved[place]:
            step += 1
        gain += assign(model, chain, variable, model.options.items[start + step])
        log_chance += math.log(chain.scores[step])
    return gain, log_chance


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
        regroup(model, chain, 0.0)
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
        regroup(model, chain, heat)
