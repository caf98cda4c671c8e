"""Why an atom has its probability, beyond the rules in which it stands alone."""

from __future__ import annotations

import math

import numpy as np

from relmark.engine.arrays import Floats, sums
from relmark.engine.circuit import SPLIT, Circuit
from relmark.engine.inference import CERTAIN, Marginals
from relmark.engine.network import Network

COMPETITION = "(competing values)"
_NEGLIGIBLE = 1e-9


def coupled_effects(network: Network, marginals: Marginals, predicate: str, row: int) -> dict[str, float]:
    """What the rules that tie this atom to others add to its log-odds, by rule name.

    With the atom's row of `effects @ weights`, the parts add up to the log-odds (of a probability kept
    within 1e-12 of 0 and 1). The split among rules is a mean-field estimate. The pull of the other values
    of a `!` argument is the part named COMPETITION.
    """
    atom = int(network.literals(predicate)[row]) >> 1
    if atom < 0:
        return {}
    part, nodes = network.circuit.around(np.array([atom]))
    own = int(np.searchsorted(nodes, atom))
    variable = part.variable_of[own]
    rivals = np.flatnonzero((part.variable_of == variable) & (np.arange(part.n_atoms) != own))
    scores, none = part.state_scores(network.theta[nodes], network.required[nodes])
    competition = -float(np.logaddexp.reduce(np.append(scores[rivals], none[variable])))
    contested = len(rivals) > 0 or not part.optional[variable]

    on, off = (marginals.by_atom[nodes[: part.n_atoms]] for _ in range(2))
    on[rivals], on[own] = 0.0, 1.0
    off[rivals], off[own] = off[rivals] / max(1 - off[own], CERTAIN), 0.0
    change = _mean_field(part, on) - _mean_field(part, off.clip(0, 1))
    gates = nodes[part.n_atoms :]
    soft = (
        (change[part.n_atoms :] @ network.counts_by_node[gates]) * network.weights
        if len(gates)
        else np.zeros(0)
    )
    parts = {network.rules.name(c): float(soft[c]) for c in np.flatnonzero(abs(soft) > _NEGLIGIBLE)}
    here = np.isin(network.hard_literals >> 1, nodes)
    moved = abs(change[np.searchsorted(nodes, network.hard_literals[here] >> 1)])
    hard = sums(network.hard_columns[here], moved, 0)
    takers = {network.rules.name(c): float(hard[c]) for c in np.flatnonzero(hard > _NEGLIGIBLE)}
    if not (len(gates) or takers) and math.isfinite(competition):
        return {COMPETITION: competition} if contested else {}

    takers = takers or {name: abs(value) for name, value in parts.items()}
    if not takers:  # the ties matter only jointly, or through a rival
        tying = np.append(network.counts_by_node[gates].indices, network.hard_columns[here])
        takers = {COMPETITION: 1.0} if contested else {network.rules.name(c): 1.0 for c in np.unique(tying)}
    if contested and math.isfinite(competition):
        parts[COMPETITION] = competition
    chance = min(max(float(marginals.by_atom[atom]), CERTAIN), 1 - CERTAIN)
    remainder = math.log(chance / (1 - chance)) - float(network.theta[atom]) - sum(parts.values())
    for name, share in takers.items():
        parts[name] = parts.get(name, 0.0) + remainder * share / sum(takers.values())
    return parts


def _mean_field(circuit: Circuit, chances: Floats) -> Floats:
    """The expected feature of every node if the inputs of each gate were independent."""
    expected, starts = np.append(chances, np.zeros(len(circuit.thresholds))), circuit.offsets[:-1]
    for _ in range(circuit.depth):
        true = abs((circuit.inputs & 1) - expected[circuit.inputs >> 1])
        mean, variance = np.add.reduceat(true, starts), np.add.reduceat(true * (1 - true), starts)
        # The normal approximation, by the logistic curve that is closest to it.
        enough = 0.5 + 0.5 * np.tanh(0.85 * (mean - circuit.thresholds + 0.5) / np.sqrt(variance + CERTAIN))
        some, split = 1 - np.multiply.reduceat(1 - true, starts), mean * (circuit.fan_in - mean) - variance
        kinds = [circuit.thresholds == 1, circuit.thresholds == SPLIT]
        expected[circuit.n_atoms :] = np.select(kinds, [some, split], enough)
    return expected
