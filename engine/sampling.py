"""Runs chains on every core: marginals until they converge, the best world, or a few worlds for learning."""

from __future__ import annotations

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import repeat
from typing import TypeVar

import numpy as np

from relmark.engine import kernels
from relmark.engine.arrays import Bools, Floats, Ints, sums
from relmark.engine.chains import Purpose, Sampler
from relmark.engine.circuit import FREE, Circuit
from relmark.engine.convergence import Convergence
from relmark.engine.network import Unsatisfied

T = TypeVar("T")
CHAINS = 4
_BATCHES = 5  # per chain, before convergence is first judged; they merge in pairs at twice that
_PART_SIZE, _MOST_PARTS = 20_000, 32  # components are dealt into parts, which run and stop apart
# Work is counted in atoms and gate inputs visited. Small models get many sweeps, since they cost nothing.
_LEAST_WORK, _MOST_WORK = 4e6, 1e9


def marginals(
    circuit: Circuit,
    theta: Floats,
    required: Ints,
    method: str,
    seed: int,
    sweeps: int | None,
    tolerance: float,
    threads: int | None,
) -> tuple[Floats, Convergence]:
    def sample(
        sampler: Sampler, seeds: Sequence[int], pool: ThreadPoolExecutor
    ) -> tuple[Floats, Convergence]:
        chains = list(pool.map(sampler.start, repeat(seeds), range(CHAINS)))
        work = _work(sampler.circuit)
        step = -(-(sweeps or int(np.clip(_LEAST_WORK / work, 1000, 200_000))) // (CHAINS * _BATCHES))

        def batch() -> Floats:
            return np.array(list(pool.map(sampler.run, chains, repeat(step))))

        batch()  # burn-in
        means = [batch() for _ in range(_BATCHES)]
        while True:
            done = CHAINS * step * len(means)
            convergence = Convergence.of(np.array(means), sampler.purpose, done, tolerance)
            if sweeps or convergence.met or done * work >= _MOST_WORK:
                return np.mean(means, axis=(0, 1)).clip(0, 1), convergence
            if len(means) == 2 * _BATCHES:
                means, step = [(a + b) / 2 for a, b in zip(means[::2], means[1::2], strict=True)], 2 * step
            means.append(batch())

    chances, reports = _by_part(circuit, theta, required, method, (seed,), threads, sample)
    return chances, Convergence.worst(reports)


def best_world(
    circuit: Circuit, theta: Floats, required: Ints, seed: int, sweeps: int | None, threads: int | None
) -> Floats:
    """MaxWalkSAT, cooling as it goes. Each component keeps the best state that any chain reached."""

    def search(sampler: Sampler, seeds: Sequence[int], pool: ThreadPoolExecutor) -> tuple[Floats, None]:
        part, strengths = sampler.circuit, abs(sampler.theta[sampler.soft])
        component = np.append(part.components[0][part.variable_of], part.components[1])
        hottest, coolest = np.quantile(strengths, [0.9, 0.1]) if len(strengths) else (1.0, 1.0)
        total = (sweeps or int(np.clip(_LEAST_WORK / _work(part), 1000, 20_000))) // CHAINS + 1

        def climb(number: int) -> tuple[Floats, Ints]:
            chain = sampler.start(seeds, number)
            best, world = np.full(len(part.sizes), -np.inf), chain.value.copy()
            for heat in np.geomspace(hottest, coolest / 20, min(total, 250)):
                kernels.maxwalksat(sampler.model, chain, total // 250 or 1, heat, sampler.soft)
                scores = sums(component, sampler.theta * chain.value, len(best))
                np.copyto(world, chain.value, where=(scores > best)[component])
                best = np.maximum(best, scores)
            return best, world

        scores, found = map(np.array, zip(*pool.map(climb, range(CHAINS)), strict=True))
        return found[scores.argmax(0)[component[: part.n_atoms]], np.arange(part.n_atoms)], None

    return _by_part(circuit, theta, required, "map", (seed,), threads, search)[0]


def worlds(
    circuit: Circuit, theta: Floats, required: Ints, seed: Sequence[int], sweeps: int = 30
) -> list[Bools]:
    """The last world of each of a few short chains."""
    sampler = Sampler(
        circuit, theta, required, "mcsat" if (required[circuit.n_atoms :] != FREE).any() else "gibbs"
    )

    def draw(number: int) -> Bools:
        chain = sampler.start(seed, number)
        sampler.run(chain, sweeps)
        return chain.value[: circuit.n_atoms] == 1  # type: ignore[no-any-return]

    with ThreadPoolExecutor(CHAINS) as pool:
        return list(pool.map(draw, range(CHAINS)))


def _work(circuit: Circuit) -> int:
    return circuit.n_atoms + len(circuit.inputs)


def _by_part(
    circuit: Circuit,
    theta: Floats,
    required: Ints,
    method: str,
    seed: Sequence[int],
    threads: int | None,
    solve: Callable[[Sampler, Sequence[int], ThreadPoolExecutor], tuple[Floats, T]],
) -> tuple[Floats, list[T]]:
    """The parts, and so the results, depend on the circuit alone and not on the machine."""
    of_variable, of_gate = circuit.components
    sizes = sums(of_variable, circuit.sizes, len(of_variable))
    part_of = ((np.cumsum(sizes) - sizes) // max(_PART_SIZE, circuit.n_atoms / _MOST_PARTS)).astype(
        np.int64
    ) * 2
    if method == "auto":  # odd parts have hard rules, which Gibbs sampling cannot cross
        part_of[of_gate[required[circuit.n_atoms :] != FREE]] |= 1
    values, threads = np.zeros(circuit.n_atoms), threads or os.cpu_count()

    def run(number: int) -> T:
        part, nodes = circuit.part(
            np.flatnonzero(part_of[of_variable] == number), np.flatnonzero(part_of[of_gate] == number)
        )
        purpose: Purpose = (
            "map" if method == "map" else "mcsat" if method == "mcsat" or number % 2 else "gibbs"
        )
        try:
            values[nodes[: part.n_atoms]], report = solve(
                Sampler(part, theta[nodes], required[nodes], purpose), (*seed, number), workers
            )
        except Unsatisfied as error:
            raise Unsatisfied(int(nodes[error.node]), error.proven) from None
        return report

    with ThreadPoolExecutor(threads) as workers, ThreadPoolExecutor(threads) as parts:
        return values, list(parts.map(run, np.unique(part_of[of_variable]).tolist()))
