"""Marginal and MAP inference: exact for each component that allows it, and sampled for the rest."""

import math
from dataclasses import dataclass
from typing import Literal, get_args

import numpy as np
import pyarrow as pa

from relmark.engine.arrays import Floats
from relmark.engine.errors import InputError, suggest
from relmark.engine.grounding.circuit import FALSE, TRUE
from relmark.engine.grounding.network import Network, Unsatisfied
from relmark.engine.inference.exact.solver import Effort, ExactSolver
from relmark.engine.inference.sampling.convergence import Convergence

Method = Literal["auto", "exact", "gibbs", "mcsat", "map"]
_EFFORTS = {"auto": Effort(1 << 20, 100_000, 1 << 25), "exact": Effort(1 << 24, math.inf, math.inf)}


@dataclass(frozen=True, eq=False)
class Marginals:
    network: Network
    by_atom: Floats
    method: str  # "exact", "map", or the samplers that were needed
    convergence: Convergence | None = None  # None if nothing was sampled

    @property
    def converged(self) -> bool:
        return self.convergence is None or self.convergence.met

    def probabilities(self, predicate: str) -> Floats:
        literals = self.network.literals(predicate)
        values: Floats = np.append(self.by_atom, 1.0)[literals >> 1]
        values[literals == FALSE], values[literals == TRUE] = 0.0, 1.0
        return values

    def table(self, predicate: str) -> pa.Table:
        """The arguments and "probability" of each atom, in the order of its `unknown` table if given."""
        return self.network.atoms(predicate).append_column(
            "probability", pa.array(self.probabilities(predicate))
        )

    def by_text(self) -> dict[str, float]:
        """The probability of every query atom, keyed as `P(A,"b c")`: constants are spelt as in the files."""
        from relmark.engine.files.db import atom_texts  # loads the parser

        network, quoted = self.network, self.network.facts.quoted
        texts = (text for name in network.query for text in atom_texts(name, network.atoms(name), quoted))
        chances = (chance for name in network.query for chance in self.probabilities(name).tolist())
        return dict(zip(texts, chances, strict=True))


def infer(
    network: Network,
    *,
    method: Method = "auto",
    seed: int = 0,
    sweeps: int | None = None,
    tolerance: float = 0.01,
    threads: int | None = None,
) -> Marginals:
    """The probability of every query atom or, with "map", 0 or 1 for its value in the best world found.

    Sampling goes on until every standard error is within `tolerance`, or for exactly `sweeps` if given.
    The result depends on the seed, and not on the number of threads.
    """
    if method not in get_args(Method):
        raise InputError(f"there is no inference method {method}", hint=suggest(method, get_args(Method)))
    circuit, theta, required = network.circuit, network.theta, network.required
    of_variable, of_gate = circuit.components
    solver = ExactSolver(circuit, _EFFORTS[method]) if method in _EFFORTS else None
    chances, left = np.zeros(circuit.n_atoms), np.ones(len(of_variable), bool)
    if solver:
        log_totals, expected = solver.solve(theta, required)
        chances, left = expected[: circuit.n_atoms].clip(0, 1), solver.unsolved
        for component in np.flatnonzero(log_totals == -np.inf)[:1]:
            raise network.unsatisfiable(circuit.starts[:-1][of_variable == component])
    if not left.any():
        return Marginals(network, chances, "exact")
    part, nodes = circuit.part(np.flatnonzero(left[of_variable]), np.flatnonzero(left[of_gate]))
    if method == "exact":
        cause = f"{network.describe(nodes[0])} is tied to too many atoms to solve exactly"
        raise InputError(cause, hint="The method auto samples them.")
    if (
        method == "gibbs"
        and (hard := network.hard_columns[network.hard_literals >= 2 * circuit.n_atoms]).size
    ):
        rule = network.rules[hard[0]]
        raise InputError(
            f"Gibbs sampling cannot cross the hard rule {rule.name}", rule.location, "Use mcsat."
        )

    from relmark.engine.inference.sampling import sampler  # loads Numba

    atoms, model = nodes[: part.n_atoms], (part, theta[nodes], required[nodes])
    try:
        if method == "map":
            chances[atoms] = sampler.best_world(*model, seed, sweeps, threads)
            return Marginals(network, chances, "map")
        chances[atoms], convergence = sampler.marginals(*model, method, seed, sweeps, tolerance, threads)
    except Unsatisfied as error:
        raise network.unsatisfiable(nodes[[error.node]], error.proven) from None
    return Marginals(network, chances, convergence.sampler, convergence)
