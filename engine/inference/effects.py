"""Why an atom has its probability, beyond the rules in which it stands alone."""

import numpy as np
from scipy.sparse import csr_array, diags_array, hstack

from relmark.engine.arrays import Floats
from relmark.engine.grounding.circuit import SPLIT, Circuit
from relmark.engine.grounding.network import Network
from relmark.engine.inference.exact.closed_form import softmax
from relmark.engine.inference.marginals import Marginals

COMPETITION = "(competing values)"
_CERTAIN = 1e-12
_HARD = 5.0  # a hard rule takes its share of the remainder as if it had this weight


def coupled_effects(
    network: Network, marginals: Marginals, predicate: str, *, competition: bool = False
) -> tuple[csr_array, list[str]]:
    """Atoms x parts: what each hard rule, and each rule that ties atoms, adds to the log-odds; and its name.

    With `effects @ weights` and the competition, a row adds up to the log-odds of the atom's probability
    (which for a tied atom is kept 1e-12 from 0 and 1). The split among rules is a mean-field estimate.
    The competition, under `!` or `?`, is minus the log of the summed odds that the rival values have by
    their own `effects`. If asked for, it is the last part, named COMPETITION.
    """
    circuit, atoms = network.circuit, network.literals(predicate) >> 1
    parts = csr_array((circuit.n_atoms, 0))
    names: list[str] = []
    if len(circuit.thresholds) or len(network.hard_literals):
        parts, names = _ties(network, marginals.by_atom)
    if competition:
        parts, names = (
            hstack([parts, csr_array(_competition(network)[:, None])], "csr"),
            [*names, COMPETITION],
        )
    parts.resize((circuit.n_atoms + 1, len(names)))  # an empty last row, for known atoms
    return parts[atoms], names


def _competition(network: Network) -> Floats:
    circuit = network.circuit
    scores, none = network.theta[: circuit.n_atoms], np.where(circuit.optional, 0.0, -np.inf)
    log_total, chances = softmax(scores, none, circuit.starts)
    leading = chances > 0.6  # at most one a variable; subtracting its share would lose precision
    without_leader = softmax(np.where(leading, -np.inf, scores), none, circuit.starts)[0]
    rest = log_total[circuit.variable_of] + np.log1p(-np.where(leading, 0.0, chances))
    rivals = np.where(leading, without_leader[circuit.variable_of], rest)
    return np.where((circuit.sizes > 1)[circuit.variable_of], -rivals, 0.0)


def _ties(network: Network, chances: Floats) -> tuple[csr_array, list[str]]:
    circuit, n_atoms, chances = network.circuit, network.circuit.n_atoms, chances.clip(_CERTAIN, 1 - _CERTAIN)
    tying = csr_array(network.counts[n_atoms:])
    columns = np.union1d(tying.indices, network.hard_columns)
    weights, tying = network.weights[columns], tying[:, columns]
    places = (network.hard_literals >> 1, np.searchsorted(columns, network.hard_columns))
    hard = csr_array((np.full(len(places[0]), _HARD), places), shape=(circuit.n_nodes, len(columns)))

    slopes = _slopes(circuit, chances)
    estimate = slopes @ tying @ diags_array(weights)
    claims = abs(slopes) @ (abs(tying) @ diags_array(abs(weights)) + hard[n_atoms:]) + hard[:n_atoms]
    if (circuit.sizes > 1).any():  # what favours a rival counts against this atom
        blocks = csr_array((chances, np.arange(n_atoms), circuit.starts))

        def of_rivals(own: csr_array) -> csr_array:
            others = (blocks @ own)[circuit.variable_of] - diags_array(chances) @ own
            return diags_array(1 / (1 - chances).clip(1e-6)) @ others

        estimate, claims = estimate - of_rivals(estimate), claims + abs(of_rivals(claims))
    total = claims.sum(1)
    explained = network.theta[:n_atoms] + _competition(network) + estimate.sum(1)
    remainder = np.log(chances / (1 - chances)) - explained
    parts = (
        estimate + diags_array(np.divide(remainder, total, out=np.zeros(n_atoms), where=total > 0)) @ claims
    )
    return csr_array(parts), [network.rules.name(column) for column in columns]


def _slopes(circuit: Circuit, chances: Floats) -> csr_array:
    """Atoms x gates: how the gate's expected feature moves with the atom, if all inputs were independent."""
    n_atoms, n_gates, gate = circuit.n_atoms, len(circuit.thresholds), circuit.gate_of_input
    if not n_gates:
        return csr_array((n_atoms, 0))
    expected, starts, thresholds = (
        np.append(chances, np.zeros(n_gates)),
        circuit.offsets[:-1],
        circuit.thresholds,
    )
    for _ in range(circuit.depth):
        true = abs((circuit.inputs & 1) - expected[circuit.inputs >> 1]).clip(_CERTAIN, 1 - _CERTAIN)
        mean, log_none = np.add.reduceat(true, starts), np.add.reduceat(np.log1p(-true), starts)
        width = 0.6 * np.sqrt(np.add.reduceat(true * (1 - true), starts)) + 0.1  # a logistic, for the normal
        enough = 0.5 + 0.5 * np.tanh((mean - thresholds + 0.5) / (2 * width))
        expected[n_atoms:] = np.where(thresholds == 1, -np.expm1(log_none), enough)
    split = circuit.fan_in[gate] - 1 - 2 * (mean[gate] - true)
    kinds = [thresholds[gate] == 1, thresholds[gate] == SPLIT]
    slope = np.select(
        kinds, [np.exp(log_none[gate] - np.log1p(-true)), split], (enough * (1 - enough) / width)[gate]
    )
    slope[abs(slope) < _CERTAIN] = _CERTAIN  # every tie keeps a claim on the remainder
    signed = np.where(circuit.inputs & 1, -slope, slope)
    direct = csr_array((signed, (circuit.inputs >> 1, gate)), shape=(circuit.n_nodes, n_gates))
    total = step = direct[:n_atoms]
    for _ in range(circuit.depth - 1):
        step = step @ direct[n_atoms:]
        total = total + step
    return total
