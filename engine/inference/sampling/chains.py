"""Lays a circuit out for the compiled samplers, and starts chains on it."""

from collections.abc import Sequence
from typing import Literal

import numpy as np
from scipy.sparse import csr_array, vstack

from relmark.engine.arrays import Bools, Floats, Ints, groups, joined, offsets_of, sums
from relmark.engine.grounding.circuit import FREE, SPLIT, Circuit
from relmark.engine.grounding.network import Unsatisfied
from relmark.engine.inference.exact.solver import mix
from relmark.engine.inference.sampling import kernels
from relmark.engine.inference.sampling.kernels import NONE, Chain, Lists, Model

Purpose = Literal["gibbs", "mcsat", "map"]
_WALKSAT_STEPS = 100_000  # and some more for each constraint


class Sampler:
    def __init__(
        self, circuit: Circuit, theta: Floats, required: Ints, purpose: Purpose, weak: float = 0
    ) -> None:
        """MC-SAT judges moves by the weight of clauses weaker than `weak`, and slices only the others."""
        n_atoms, theta, self.purpose = circuit.n_atoms, theta.copy(), purpose
        couplings, self._nodes = csr_array((n_atoms, n_atoms)), np.arange(circuit.n_nodes)
        if purpose == "gibbs":
            pairs = _plain_pairs(circuit)
            couplings = _fold_pairs(circuit, pairs, theta)
            circuit, self._nodes = circuit.part(np.arange(len(circuit.sizes)), np.flatnonzero(~pairs))
            theta, required = theta[self._nodes], required[self._nodes]
        self.circuit, self.theta, self._required = circuit, theta, required
        options = _options(circuit, required)
        soft = (theta != 0) & (required == FREE)
        if purpose == "mcsat":  # atoms and groups keep their weights, since slicing those only slows mixing
            soft &= np.append(np.zeros(n_atoms, bool), circuit.thresholds != SPLIT) & (abs(theta) >= weak)
            theta = np.where(soft, 0.0, theta)
        self.soft = np.flatnonzero(soft)
        support = _support(
            circuit, np.diff(options.starts) > 1, (soft | (required != FREE)) & (purpose != "gibbs")
        )
        self.model = Model(
            n_atoms,
            theta,
            circuit.thresholds,
            Lists(circuit.offsets, circuit.inputs),
            _lists(circuit.inputs >> 1, 2 * circuit.gate_of_input + (circuit.inputs & 1), circuit.n_nodes),
            options,
            circuit.variable_of,
            _rows(couplings),
            couplings.data,
            _rows(support),
            _rows(csr_array(support.T)),
            _families(circuit),
        )

    def start(self, seed: Sequence[int], number: int) -> Chain:
        """A chain that keeps the hard rules. Chains 0 and 1 start at opposite extremes, others at random."""
        circuit, model, random = self.circuit, self.model, np.random.default_rng([*seed, number])
        sizes = np.diff(model.options.starts)
        step = (sizes - 1) * (1 - number) if number < 2 else random.integers(sizes)
        chosen = model.options.items[model.options.starts[:-1] + step]
        truth = np.zeros(circuit.n_atoms, bool)
        truth[chosen[chosen != NONE]] = True
        chain = Chain(
            chosen,
            *circuit.evaluate(truth),
            wanted=self._required.copy(),
            broken=np.zeros(circuit.n_nodes + 1, np.int64),
            place=np.full(circuit.n_nodes, -1),
            stack=np.zeros(1 + circuit.depth * np.diff(model.parents.starts).max(), np.int64),
            trail=np.zeros(2 * kernels.LONGEST_WALK + 1, np.int64),
            saved=np.zeros(circuit.fan_in.max(initial=0), np.int64),
            scores=np.zeros(sizes.max()),
            random=random.integers(1 << 63, size=1, dtype=np.uint64),
        )
        if constraints := int((self._required[circuit.n_atoms :] != FREE).sum()):
            broken = kernels.walksat(model, chain, _WALKSAT_STEPS + 100 * (constraints + len(sizes)))
            if broken >= 0:
                raise Unsatisfied(int(self._nodes[broken]), proven=False)
        if len(model.families.items):
            kernels.settle(model, chain)
        return chain

    def run(self, chain: Chain, sweeps: int) -> Floats:
        """Advance the chain, and return the mean of each atom over these sweeps."""
        totals = np.zeros(self.circuit.n_atoms)
        if self.purpose == "gibbs":
            kernels.gibbs(self.model, chain, sweeps, totals)
        else:
            kernels.mcsat(self.model, chain, sweeps, totals, self.soft, self.theta[self.soft])
        return totals / sweeps


def _plain_pairs(circuit: Circuit) -> Bools:
    """Gates over two different atoms that feed no other gate."""
    first, last = circuit.inputs[circuit.offsets[:-1]] >> 1, circuit.inputs[circuit.offsets[1:] - 1] >> 1
    feeds = np.bincount(circuit.inputs >> 1, minlength=circuit.n_nodes)[circuit.n_atoms :] > 0
    plain: Bools = (circuit.fan_in == 2) & (circuit.thresholds != SPLIT) & ~feeds
    plain &= (np.maximum(first, last) < circuit.n_atoms) & (first != last)
    return plain


def _fold_pairs(circuit: Circuit, pairs: Bools, theta: Floats) -> csr_array:
    """Any function of two atoms is `a*x + b*y + c*x*y`: add `a` and `b` to `theta`, and return the `c`."""
    gates = np.flatnonzero(pairs)
    x, y = circuit.inputs[circuit.offsets[gates]], circuit.inputs[circuit.offsets[gates] + 1]
    neither, only_y, only_x, both = (
        theta[circuit.n_atoms + gates] * circuit.feature(gates, ((x & 1) ^ i) + ((y & 1) ^ j))
        for i in (0, 1)
        for j in (0, 1)
    )
    theta += sums(x >> 1, only_x - neither, len(theta)) + sums(y >> 1, only_y - neither, len(theta))
    upper = csr_array((both - only_x - only_y + neither, (x >> 1, y >> 1)), shape=(circuit.n_atoms,) * 2)
    return csr_array(upper + upper.T)


def _options(circuit: Circuit, required: Ints) -> Lists:
    scores, none = circuit.state_scores(np.zeros(circuit.n_nodes), required)
    atoms, empty = np.flatnonzero(scores == 0), np.flatnonzero(none == 0)
    options = _lists(
        np.append(circuit.variable_of[atoms], empty), np.append(atoms, np.full(len(empty), NONE)), len(none)
    )
    if not (sizes := np.diff(options.starts)).all():
        raise Unsatisfied(int(circuit.starts[sizes.argmin()]), proven=True)
    return options


def _support(circuit: Circuit, movable: Bools, wanted: Bools) -> csr_array:
    """Nodes x variables: the movable variables under each wanted node."""
    atoms = np.flatnonzero(movable[circuit.variable_of])
    own = csr_array(
        (np.ones(len(atoms), bool), (atoms, circuit.variable_of[atoms])),
        shape=(circuit.n_atoms, len(movable)),
    )
    wiring = csr_array(
        (np.ones(len(circuit.inputs), bool), circuit.inputs >> 1, circuit.offsets),
        shape=(len(circuit.fan_in), circuit.n_nodes),
    )
    support = vstack([own, csr_array((len(circuit.fan_in), len(movable)), dtype=bool)], "csr")
    for _ in range(circuit.depth):
        support = vstack([own, wiring @ support], "csr")
    support.data &= np.repeat(wanted, np.diff(support.indptr))
    support.eliminate_zeros()
    return support


def _families(circuit: Circuit) -> Lists:
    gates = np.flatnonzero(circuit.thresholds == SPLIT)
    if not len(gates):
        return Lists(np.zeros(1, np.int64), gates)
    variable_of = np.append(circuit.variable_of, np.zeros(len(circuit.fan_in), np.int64))
    members = np.add.reduceat(mix(variable_of[circuit.inputs >> 1]), circuit.offsets[:-1])[gates]
    families = [gates[alike] for alike in groups(members.view(np.int64))]
    return Lists(offsets_of(np.array([len(family) for family in families])), joined(families))


def _lists(rows: Ints, items: Ints, size: int) -> Lists:
    return Lists(offsets_of(np.bincount(rows, minlength=size)), items[np.argsort(rows, kind="stable")])


def _rows(matrix: csr_array) -> Lists:
    return Lists(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int64))
